# Sealed Secrets, from the source of v0.36.
# The controller can be told to write no status, so a SealedSecret without one is no fault.
name: sealed-secrets
kinds:
  - group: bitnami.com
    kind: SealedSecret
    controller: [sealed-secrets, sealed-secrets-controller, "*-sealed-secrets"]
    makesSecret: "{{ self.metadata.name }}"
    health:
      - state: failed
        when: conditions.Synced.status == 'False'
        message: "{{ conditions.Synced.message }}"
    rules:
      - id: sealed-secret-wrong-key
        when: conditions.Synced.status == 'False' && conditions.Synced.message.contains('no key could decrypt')
        summary: "SealedSecret {{ self.metadata.name }} was sealed for another key, name or namespace: {{ conditions.Synced.message }}"
        remedy: seal it again with kubeseal for this cluster, name and namespace, or restore the controller's old keys and restart it
        field: spec.encryptedData
      - id: sealed-secret-target-taken
        when: conditions.Synced.status == 'False' && conditions.Synced.message.contains('is not managed by SealedSecret')
        summary: "the Secret {{ self.metadata.name }} already exists, and the controller may not overwrite it"
        remedy: annotate the Secret with sealedsecrets.bitnami.com/managed=true, then restart the controller so that it tries again
      - id: sealed-secret-target-immutable
        when: conditions.Synced.status == 'False' && conditions.Synced.message.contains('immutable')
        summary: "SealedSecret {{ self.metadata.name }} changes what cannot be changed in its Secret: {{ conditions.Synced.message }}"
        remedy: delete the Secret so that it is made anew

cases:
  - name: three ways not to unseal
    given:
      - apiVersion: bitnami.com/v1alpha1
        kind: SealedSecret
        metadata: {name: moved, namespace: shop}
        status: {conditions: [{type: Synced, status: "False", message: no key could decrypt secret (url)}]}
      - apiVersion: bitnami.com/v1alpha1
        kind: SealedSecret
        metadata: {name: taken, namespace: shop}
        status: {conditions: [{type: Synced, status: "False", message: 'failed update: Resource "taken" already exists and is not managed by SealedSecret'}]}
      - apiVersion: bitnami.com/v1alpha1
        kind: SealedSecret
        metadata: {name: fixed, namespace: shop}
        status: {conditions: [{type: Synced, status: "False", message: "Error updating shop/fixed: the target Secret is immutable."}]}
    expect:
      - {cause: SealedSecret/moved, rule: sealed-secret-wrong-key}
      - {cause: SealedSecret/taken, rule: sealed-secret-target-taken}
      - {cause: SealedSecret/fixed, rule: sealed-secret-target-immutable}
  - name: a pod waits for the Secret that is not unsealed
    given:
      - apiVersion: bitnami.com/v1alpha1
        kind: SealedSecret
        metadata: {name: db, namespace: shop}
        status: {conditions: [{type: Synced, status: "False", message: no key could decrypt secret (url)}]}
      - apiVersion: v1
        kind: Pod
        metadata: {name: web, namespace: shop}
        spec: {containers: [{name: web, image: web, envFrom: [{secretRef: {name: db}}]}]}
        status:
          phase: Pending
          containerStatuses: [{name: web, ready: false, state: {waiting: {reason: CreateContainerConfigError, message: secret "db" not found}}}]
    expect:
      - {cause: SealedSecret/db, rule: sealed-secret-wrong-key}
  - name: no status is no fault
    given:
      - {apiVersion: bitnami.com/v1alpha1, kind: SealedSecret, metadata: {name: db, namespace: shop}, spec: {encryptedData: {}}}
    expect: []
