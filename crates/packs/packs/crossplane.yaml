# Crossplane, from the source of v2.3 and of crossplane-runtime. It covers the claims and composites of v1 too.
# Managed resources and composites can be of any group, so they are known by their fields.
name: crossplane
kinds:
  # Managed resources.
  - group: "*"
    kind: "*"
    when: has(self.spec.forProvider)
    # Only the provider knows what is in the external resource, so each one that it would delete counts as data.
    holdsData: >-
      self.spec.?deletionPolicy.orValue('Delete') == 'Delete' && self.spec.?managementPolicies.orValue(['*']) == ['*'] ||
      'Delete' in self.spec.?managementPolicies.orValue([])
    finalizers:
      - {name: finalizer.managedresource.crossplane.io, does: deletes the external resource, keep: true}
    health:
      - &paused
        state: suspended
        when: conditions.Synced.reason == 'ReconcilePaused' || self.metadata.annotations['crossplane.io/paused'] == 'true'
      - &drifting
        state: failed
        severity: warning
        when: conditions.Synced.status == 'False' && conditions.Ready.status == 'True'
        message: "it works, but is not kept up to date: {{ conditions.Synced.message }}"
      - state: progressing
        when: conditions.Synced.status == 'False' && conditions.Synced.message.contains('referenced field was empty')
        message: "{{ conditions.Synced.message }}"
        patience: 1h
      - &unsynced
        state: failed
        when: conditions.Synced.status == 'False'
        message: "{{ conditions.Synced.message }}"
      - state: failed
        when: conditions.LastAsyncOperation.status == 'False'
        message: "{{ conditions.LastAsyncOperation.message }}"
      - &creating
        state: progressing
        when: conditions.Ready.status == 'False' && conditions.Ready.reason in ['Creating', 'Waiting']
        patience: 1h
      - state: progressing
        when: size(conditions) == 0
        message: no provider has reported on it
    rules:
      - id: crossplane-creation-unknown
        when: conditions.Synced.status == 'False' && conditions.Synced.message.contains('cannot determine creation result')
        summary: "the provider was interrupted while it created {{ self.kind }} {{ self.metadata.name }}, and does not know whether that exists"
        remedy: >-
          look for the external resource. If it exists, put its id in the annotation crossplane.io/external-name. Then remove the
          annotation crossplane.io/external-create-pending
      - id: crossplane-provider-config-missing
        when: conditions.Synced.status == 'False' && conditions.Synced.message.matches('ProviderConfig[.a-z0-9]* "[^"]+" not found')
        summary: "the ProviderConfig of {{ self.kind }} {{ self.metadata.name }} does not exist: {{ conditions.Synced.message }}"
        remedy: create it, or name another in spec.providerConfigRef
        field: spec.providerConfigRef
      - id: crossplane-change-needs-replacement
        when: conditions.Synced.status == 'False' && conditions.Synced.message.matches('requires replacing it|prevent_destroy')
        summary: "a change to {{ self.kind }} {{ self.metadata.name }} would replace the external resource: {{ conditions.Synced.message }}"
        remedy: set the field back, or make a new resource beside this one and move its data

  # Only these get edges of their own. The others keep those of convention, which lead to the resources that they refer to.
  - group: "*"
    kind: "*"
    when: has(self.spec.forProvider) && size(conditions) == 0
    waitsFor:
      - {group: pkg.crossplane.io, kind: Provider}

  # Composites and claims.
  - group: "*"
    kind: "*"
    when: >-
      has(self.spec.crossplane) || has(self.spec.compositionRef) || has(self.spec.compositionUpdatePolicy) ||
      has(self.spec.compositeDeletePolicy)
    controller: crossplane
    holdsData: has(self.spec.resourceRef) || has(self.spec.resourceRefs) || has(self.spec.crossplane) && has(self.spec.crossplane.resourceRefs)
    finalizers:
      - {name: finalizer.apiextensions.crossplane.io, does: deletes its composite resource, keep: true}
    health: [*paused, *drifting, *unsynced, *creating]
    waitsFor:
      - each: >-
          has(self.spec.resourceRef) ? [self.spec.resourceRef] :
          has(self.spec.resourceRefs) ? self.spec.resourceRefs : self.spec.crossplane.resourceRefs
        group: "{{ item.apiVersion.contains('/') ? item.apiVersion.split('/')[0] : '' }}"
        kind: "{{ item.kind }}"
        name: "{{ item.name }}"
      - {group: pkg.crossplane.io, kind: Function, when: "conditions.Synced.message.matches('FunctionRevision|cannot run Function')"}
    rules:
      - id: crossplane-no-composition
        when: conditions.Synced.status == 'False' && conditions.Synced.message.matches('no compatible Composition|cannot fetch Composition')
        summary: "{{ self.kind }} {{ self.metadata.name }} has no Composition: {{ conditions.Synced.message }}"
        remedy: install a Composition whose compositeTypeRef has this kind and version, and whose name or labels fit what is asked for

  - group: [pkg.crossplane.io, apiextensions.crossplane.io]
    kind: "*"
    controller: crossplane

  - group: pkg.crossplane.io
    kind: [Provider, Function, Configuration]
    health:
      - state: failed
        when: conditions.Installed.status == 'False' && conditions.Installed.message.contains('cannot unpack')
        message: "{{ conditions.Installed.message }}"
        remedy: Correct spec.package, or give it packagePullSecrets
      - state: failed
        when: conditions.Healthy.status == 'False'
        message: "{{ conditions.Healthy.message }}"

  - group: pkg.crossplane.io
    kind: "*Revision"
    health:
      - state: ready
        when: self.spec.desiredState == 'Inactive'
    rules:
      - id: crossplane-package-conflict
        each: self.status.conditions
        when: self.spec.desiredState == 'Active' && item.status == 'False' && item.message.matches('cannot establish control|already exists in DAG')
        summary: "{{ self.kind }} {{ self.metadata.name }} collides with another package: {{ item.message }}"
        remedy: keep only one copy of the package. A dependency installs a second one when it names another registry

  - group: apiextensions.crossplane.io
    kind: CompositeResourceDefinition
    holdsData: true
    finalizers:
      - {name: "*ed.apiextensions.crossplane.io", does: deletes every resource of the kind that it defines, keep: true}

  - group: apiextensions.crossplane.io
    kind: ManagedResourceDefinition
    health:
      - state: suspended
        when: conditions.Established.reason == 'InactiveManagedResource'

  - group: ["*.crossplane.io", "*.upbound.io"]
    kind: [ProviderConfig, ClusterProviderConfig]
    finalizers:
      - {name: in-use.crossplane.io, does: keeps the credentials while managed resources still need them, keep: true}

cases:
  - name: a claim leads through its composite to the resource that is refused
    given:
      - apiVersion: acme.example/v1
        kind: Store
        metadata: {name: files, namespace: shop}
        spec: {compositeDeletePolicy: Background, resourceRef: {apiVersion: acme.example/v1, kind: XStore, name: files-x}}
        status: {conditions: [{type: Synced, status: "True"}, {type: Ready, status: "False", reason: Waiting}]}
      - apiVersion: acme.example/v1
        kind: XStore
        metadata: {name: files-x}
        spec: {compositionRef: {name: store}, resourceRefs: [{apiVersion: s3.aws.upbound.io/v1beta1, kind: Bucket, name: files-b}]}
        status: {conditions: [{type: Synced, status: "True"}, {type: Ready, status: "False", reason: Creating, message: "Unready resources: bucket"}]}
      - apiVersion: s3.aws.upbound.io/v1beta1
        kind: Bucket
        metadata: {name: files-b}
        spec: {forProvider: {region: eu-west-1}}
        status: {conditions: [{type: Synced, status: "False", reason: ReconcileError, message: "create failed: BucketAlreadyExists"}]}
    expect:
      - {cause: Bucket/files-b, severity: error, says: BucketAlreadyExists}
  - name: faults with a known cure
    given:
      - apiVersion: ec2.aws.upbound.io/v1beta1
        kind: VPC
        metadata: {name: a}
        spec: {forProvider: {}}
        status: {conditions: [{type: Synced, status: "False", reason: ReconcileError, message: cannot determine creation result}]}
      - apiVersion: ec2.aws.upbound.io/v1beta1
        kind: VPC
        metadata: {name: b}
        spec: {forProvider: {}}
        status: {conditions: [{type: Synced, status: "False", reason: ReconcileError, message: 'connect failed: ProviderConfig.aws.upbound.io "default" not found'}]}
      - apiVersion: ec2.aws.upbound.io/v1beta1
        kind: VPC
        metadata: {name: c}
        spec: {forProvider: {}}
        status: {conditions: [{type: Synced, status: "False", reason: ReconcileError, message: "update failed: the change requires replacing it"}]}
      - apiVersion: acme.example/v1
        kind: Store
        metadata: {name: d, namespace: shop}
        spec: {crossplane: {compositionUpdatePolicy: Automatic}}
        status: {conditions: [{type: Synced, status: "False", reason: ReconcileError, message: "cannot select Composition: no compatible Compositions found"}]}
      - apiVersion: pkg.crossplane.io/v1
        kind: ProviderRevision
        metadata: {name: e}
        spec: {desiredState: Active}
        status: {conditions: [{type: RevisionHealthy, status: "False", reason: UnhealthyPackageRevision, message: cannot establish control of object}]}
    expect:
      - {cause: VPC/a, rule: crossplane-creation-unknown}
      - {cause: VPC/b, rule: crossplane-provider-config-missing}
      - {cause: VPC/c, rule: crossplane-change-needs-replacement}
      - {cause: Store/d, rule: crossplane-no-composition}
      - {cause: ProviderRevision/e, rule: crossplane-package-conflict}
  - name: a resource without a status waits for a broken provider
    given:
      - {apiVersion: s3.aws.upbound.io/v1beta1, kind: Bucket, metadata: {name: files}, spec: {forProvider: {}}}
      - apiVersion: pkg.crossplane.io/v1
        kind: Provider
        metadata: {name: s3}
        status: {conditions: [{type: Installed, status: "False", reason: UnpackingPackage, message: "cannot unpack package: MANIFEST_UNKNOWN"}]}
    expect:
      - {cause: Provider/s3, says: MANIFEST_UNKNOWN}
  - name: what is paused or inactive is fine
    given:
      - apiVersion: s3.aws.upbound.io/v1beta1
        kind: Bucket
        metadata: {name: files}
        spec: {forProvider: {}}
        status: {conditions: [{type: Synced, status: "False", reason: ReconcilePaused}]}
      - apiVersion: pkg.crossplane.io/v1
        kind: ProviderRevision
        metadata: {name: old}
        spec: {desiredState: Inactive}
        status: {conditions: [{type: Healthy, status: "False", reason: UnhealthyPackageRevision}]}
      - apiVersion: apiextensions.crossplane.io/v1alpha1
        kind: ManagedResourceDefinition
        metadata: {name: queues.sqs.aws.upbound.io}
        status: {conditions: [{type: Established, status: "False", reason: InactiveManagedResource}]}
    expect: []
