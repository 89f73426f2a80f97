# External Secrets Operator, from the source of v2.9.
# Its conditions are vague on purpose, so that they cannot leak a value. The provider's own error is in the object's Events.
name: external-secrets
kinds:
  - group: external-secrets.io
    kind: "*"
    controller: [external-secrets, "*-external-secrets"]

  - group: external-secrets.io
    kind: ExternalSecret
    makesSecret: "{{ self.spec.?target.?name.orValue(self.metadata.name) }}"
    finalizers:
      - {name: externalsecrets.external-secrets.io/externalsecret-cleanup, does: deletes the Secret that it made}
    health:
      - state: ready
        when: conditions.Ready.reason == 'SecretDeleted'
      - state: failed
        severity: warning
        when: conditions.Ready.reason == 'SecretMissing'
        message: it only merges into its Secret, which does not exist
        remedy: Create the Secret, or set spec.target.creationPolicy to Owner
      - state: failed
        when: conditions.Ready.status == 'False' && conditions.Ready.message.contains('from provider')
        message: "{{ conditions.Ready.message }}"
        remedy: Check that each remote key and property exists in the store, and that the store's identity may read it
      - state: failed
        when: conditions.Ready.status == 'False'
        message: "{{ conditions.Ready.message }}"
      - state: progressing
        when: size(conditions) == 0
        message: the operator has not reported on it
    waitsFor:
      - group: external-secrets.io
        kind: "{{ self.spec.secretStoreRef.?kind.orValue('SecretStore') }}"
        name: "{{ self.spec.secretStoreRef.name }}"
        required: true
      - each: self.spec.?data.orValue([]) + self.spec.?dataFrom.orValue([])
        when: has(item.sourceRef.storeRef)
        group: external-secrets.io
        kind: "{{ item.sourceRef.storeRef.?kind.orValue('SecretStore') }}"
        name: "{{ item.sourceRef.storeRef.name }}"
    rules:
      - id: external-secret-target-taken
        when: conditions.Ready.status == 'False' && conditions.Ready.message.matches('owned by another|take ownership')
        summary: "the Secret of ExternalSecret {{ self.metadata.name }} has another owner: {{ conditions.Ready.message }}"
        remedy: choose another spec.target.name, or set spec.target.creationPolicy to Merge
        field: spec.target
      - id: external-secret-target-immutable
        when: conditions.Ready.status == 'False' && conditions.Ready.message.contains('target is immutable')
        summary: "ExternalSecret {{ self.metadata.name }} has new values, but its Secret is immutable"
        remedy: delete the Secret so that it is made anew, or choose another spec.target.name

  - group: external-secrets.io
    kind: [SecretStore, ClusterSecretStore]
    health:
      - state: ready
        when: conditions.Ready.reason == 'ValidationUnknown'
      - state: failed
        when: conditions.Ready.status == 'False'
        message: "{{ conditions.Ready.reason }}: {{ conditions.Ready.message }}"
        remedy: Check the address and the credentials in spec.provider, and that the provider is reachable and unsealed

  - group: external-secrets.io
    kind: PushSecret
    holdsData: self.spec.?deletionPolicy.orValue('None') == 'Delete'
    finalizers:
      - {name: pushsecret.externalsecrets.io/finalizer, does: deletes the pushed values from the provider}
    waitsFor:
      - each: self.spec.secretStoreRefs
        group: external-secrets.io
        kind: "{{ item.?kind.orValue('SecretStore') }}"
        name: "{{ item.name }}"
        required: true
      - {kind: Secret, name: "{{ self.spec.selector.secret.name }}"}

  - group: external-secrets.io
    kind: ClusterExternalSecret
    health:
      - state: failed
        each: self.status.failedNamespaces
        message: "it fails in the namespace {{ item.namespace }}: {{ item.reason }}"

cases:
  - name: a broken store is the cause of its secrets
    given:
      - apiVersion: external-secrets.io/v1
        kind: ClusterSecretStore
        metadata: {name: vault}
        status: {conditions: [{type: Ready, status: "False", reason: InvalidProviderConfig, message: unable to create client}]}
      - &failing
        apiVersion: external-secrets.io/v1
        kind: ExternalSecret
        metadata: {name: db, namespace: shop}
        spec: {secretStoreRef: {kind: ClusterSecretStore, name: vault}}
        status: {conditions: [{type: Ready, status: "False", reason: SecretSyncedError, message: could not get secret data from provider}]}
    expect:
      - {cause: ClusterSecretStore/vault, severity: error}
  - name: a store that does not exist
    given: [*failing]
    expect:
      - {cause: ExternalSecret/db, rule: reference-missing, says: vault}
  - name: a Secret with another owner, and one that is immutable
    given:
      - apiVersion: external-secrets.io/v1
        kind: ExternalSecret
        metadata: {name: db, namespace: shop}
        status: {conditions: [{type: Ready, status: "False", reason: SecretSyncedError, message: target is owned by another ExternalSecret}]}
      - apiVersion: external-secrets.io/v1
        kind: ExternalSecret
        metadata: {name: mail, namespace: shop}
        status: {conditions: [{type: Ready, status: "False", reason: SecretSyncedError, message: "could not update secret, target is immutable"}]}
    expect:
      - {cause: ExternalSecret/db, rule: external-secret-target-taken}
      - {cause: ExternalSecret/mail, rule: external-secret-target-immutable}
  - name: a store that cannot be validated, and a Secret that was deleted by policy, are fine
    given:
      - apiVersion: external-secrets.io/v1
        kind: SecretStore
        metadata: {name: cloud, namespace: shop}
        status: {conditions: [{type: Ready, status: "True", reason: ValidationUnknown, message: could not determine validation status}]}
      - apiVersion: external-secrets.io/v1
        kind: ExternalSecret
        metadata: {name: old, namespace: shop}
        spec: {secretStoreRef: {name: cloud}}
        status: {conditions: [{type: Ready, status: "True", reason: SecretDeleted, message: secret deleted due to DeletionPolicy=Delete}]}
    expect: []
