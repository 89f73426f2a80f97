# Hive, from the source of its v1 API.
# A ClusterDeployment has some twenty conditions of either polarity, many of which are False or Unknown on a healthy cluster.
name: hive
kinds:
  - group: [hive.openshift.io, hiveinternal.openshift.io]
    kind: [ClusterDeployment, ClusterProvision, ClusterDeprovision, ClusterPool, ClusterClaim, DNSZone]
    controller: hive-controllers

  - group: hive.openshift.io
    kind: ClusterDeployment
    holdsData: "!self.spec.?preserveOnDelete.orValue(false)"
    finalizers:
      - {name: hive.openshift.io/deprovision, does: destroys the cluster and all that it has in the cloud, keep: true}
    health:
      - state: failed
        when: self.status.powerState.startsWith('FailedTo') || conditions.Hibernating.reason.startsWith('FailedTo')
      - state: suspended
        when: self.spec.installed == true && self.spec.powerState == 'Hibernating'
      - state: failed
        each: self.status.conditions
        when: >-
          item.status == 'True' && item.type in ['AuthenticationFailure', 'DeprovisionLaunchError'] ||
          !self.spec.?installed.orValue(false) && (item.status == 'False' && item.type == 'RequirementsMet' ||
          item.status == 'True' && item.type in ['InstallLaunchError', 'InstallerImageResolutionFailed', 'InstallImagesNotResolved'])
        message: "{{ item.type }}, {{ item.reason }}: {{ item.message }}"
      - state: failed
        severity: warning
        when: "!self.spec.?installed.orValue(false) && conditions.ProvisionFailed.status == 'True'"
        message: "an attempt to install it failed with {{ conditions.ProvisionFailed.reason }}: {{ conditions.ProvisionFailed.message }}"
      - state: progressing
        when: "!self.spec.?installed.orValue(false)"
        message: it is being installed
        patience: 2h
      - state: progressing
        when: self.status.powerState.matches('^(Resuming|Starting|Waiting|Pausing)')
        message: "it is waking up: {{ self.status.powerState }}"
        remedy: If its nodes do not return, approve their pending certificate requests
      - state: failed
        severity: warning
        each: self.status.conditions
        when: item.status == 'True' && item.type.matches('^Unreachable$|CertificateNotFound$|^(SyncSet|Relocation|AWSPrivateLink|PrivateLink)Failed$')
        message: "{{ item.type }}: {{ item.message }}"
      - state: ready
    waitsFor:
      - {group: hiveinternal.openshift.io, kind: ClusterSync, name: "{{ self.metadata.name }}", when: "conditions.SyncSetFailed.status == 'True'"}
      - group: hive.openshift.io
        kind: ClusterImageSet
        when: conditions.RequirementsMet.reason == 'ClusterImageSetNotFound'
        name: "{{ self.spec.provisioning.imageSetRef.name }}"
        required: true
      - {kind: "{{ self.spec.clusterInstallRef.kind }}", name: "{{ self.spec.clusterInstallRef.name }}", when: has(self.spec.clusterInstallRef)}
    rules:
      - id: hive-install-stopped
        when: "!self.spec.?installed.orValue(false) && conditions.ProvisionStopped.status == 'True'"
        summary: "Hive has given up installing {{ self.metadata.name }}: {{ conditions.ProvisionFailed.reason }}: {{ conditions.ProvisionFailed.message }}"
        remedy: remove the fault that the install pod's log names, then delete the ClusterDeployment and create it again

  # Each attempt stays as history, and the ClusterDeployment repeats its reason.
  - group: hive.openshift.io
    kind: ClusterProvision
    series: "{{ self.spec.clusterDeploymentRef.name }}"
    health:
      - state: failed
        severity: info
        when: self.spec.stage == 'failed'
        message: "{{ conditions.ClusterProvisionFailed.reason }}: {{ conditions.ClusterProvisionFailed.message }}"
      - state: ready
        when: self.spec.stage == 'complete'

  - group: hiveinternal.openshift.io
    kind: ClusterSync
    controller: hive-clustersync
    health:
      - state: failed
        severity: warning
        each: self.status.?syncSets.orValue([]) + self.status.?selectorSyncSets.orValue([])
        when: item.result == 'Failure'
        message: "the sync set {{ item.name }} fails: {{ item.failureMessage }}"

  - group: hive.openshift.io
    kind: [ClusterPool, ClusterClaim]
    holdsData: true
    finalizers:
      - {name: hive.openshift.io/*, does: destroys its clusters, keep: true}
    health:
      - state: failed
        when: conditions.MissingDependencies.status == 'True'
        message: "{{ conditions.MissingDependencies.message }}"
      - state: progressing
        when: conditions.Pending.status == 'True'
        patience: 2h
      # The clusters of a pool hibernate, so few of them are ready. Each reports for itself.
      - state: ready
        when: has(self.status)

cases:
  - name: an install that has given up
    given:
      - apiVersion: hive.openshift.io/v1
        kind: ClusterDeployment
        metadata: {name: east, namespace: east}
        spec: {installed: false}
        status:
          conditions:
            - {type: ProvisionStopped, status: "True", reason: InstallAttemptsLimitReached}
            - {type: ProvisionFailed, status: "True", reason: AWSVPCLimitExceeded, message: AWS VPC limit exceeded}
    expect:
      - {cause: ClusterDeployment/east, rule: hive-install-stopped, says: VPC limit}
  - name: a cluster leads to the sync set that fails
    given:
      - apiVersion: hive.openshift.io/v1
        kind: ClusterDeployment
        metadata: {name: east, namespace: east}
        spec: {installed: true}
        status: {conditions: [{type: SyncSetFailed, status: "True", reason: SyncSetApplyFailure}]}
      - apiVersion: hiveinternal.openshift.io/v1alpha1
        kind: ClusterSync
        metadata: {name: east, namespace: east}
        status: {syncSets: [{name: login, result: Failure, failureMessage: failed to apply resource 0}]}
    expect:
      - {cause: ClusterSync/east, says: login}
  - name: a hibernating cluster and a running one are fine
    given:
      - apiVersion: hive.openshift.io/v1
        kind: ClusterDeployment
        metadata: {name: east, namespace: east}
        spec: {installed: true, powerState: Hibernating}
        status: {powerState: Hibernating, conditions: [{type: Ready, status: "False"}, {type: Unreachable, status: "True"}]}
      - apiVersion: hive.openshift.io/v1
        kind: ClusterDeployment
        metadata: {name: west, namespace: west}
        spec: {installed: true}
        status: {powerState: Running, conditions: [{type: AWSPrivateLinkReady, status: Unknown, reason: Initialized}, {type: DNSNotReady, status: "False"}]}
    expect: []
