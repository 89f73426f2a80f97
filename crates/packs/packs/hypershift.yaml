# HyperShift, from the source of its v1beta1 API.
# The control plane of a HostedCluster runs in another namespace, which is named for the cluster's namespace and name.
name: hypershift
kinds:
  - group: hypershift.openshift.io
    kind: [HostedCluster, HostedControlPlane, NodePool]
    holdsData: self.kind != 'NodePool'
    finalizers:
      - {name: hypershift.openshift.io/finalizer, does: deletes its machines and what it has in the cloud, keep: true}
    health:
      - state: suspended
        when: conditions.ReconciliationActive.status == 'False' && has(self.spec.pausedUntil)
    rules:
      - id: hypershift-input-refused
        each: self.status.conditions
        when: >-
          self.kind != 'HostedControlPlane' && item.status == 'False' && item.type in ['ValidConfiguration', 'ValidReleaseImage',
          'SupportedHostedCluster', 'ValidHostedControlPlaneConfiguration', 'PlatformCredentialsFound', 'ValidMachineConfig',
          'ValidTuningConfig', 'ValidPlatformImage', 'ValidArchPlatform', 'ValidMachineTemplate']
        summary: "HyperShift refuses {{ self.kind }} {{ self.metadata.name }}, since {{ item.type }} is false: {{ item.message }}"
        remedy: correct what the message names, in the spec or in the Secret or ConfigMap that it refers to

  - group: hypershift.openshift.io
    kind: [HostedCluster, HostedControlPlane]
    health:
      - state: failed
        each: self.status.conditions
        when: item.status == 'False' && item.type.matches('^Valid(OIDCConfiguration|AWSIdentityProvider|AWSKMSConfig|AzureKMSConfig|ReleaseInfo)$')
        message: "{{ item.type }}: {{ item.message }}"
      - state: failed
        severity: warning
        when: conditions.Degraded.status == 'True'
        message: "{{ conditions.Degraded.message }}"
      - state: failed
        severity: warning
        when: conditions.ReconciliationSucceeded.status == 'False'
        message: "{{ conditions.ReconciliationSucceeded.message }}"
      - state: progressing
        when: conditions.Available.status == 'False'
        message: "{{ conditions.Available.message }}"
      # A cluster without workers cannot run all of its operators, so this matters only once it has had a whole version.
      - state: progressing
        when: conditions.ClusterVersionSucceeding.status == 'False' && self.status.version.history.exists(h, h.state == 'Completed')
        message: "{{ conditions.ClusterVersionSucceeding.message }}"
        patience: 1h
      - state: ready
        when: conditions.Available.status == 'True'

  - group: hypershift.openshift.io
    kind: HostedCluster
    waitsFor:
      - {group: hypershift.openshift.io, kind: HostedControlPlane, name: "{{ self.metadata.name }}", namespace: "{{ self.metadata.namespace }}-{{ self.metadata.name }}"}
      - {group: apps, kind: Deployment, name: operator, namespace: hypershift}

  - group: hypershift.openshift.io
    kind: HostedControlPlane
    waitsFor:
      - {group: apps, kind: Deployment, name: control-plane-operator}
      - {group: apps, kind: StatefulSet, name: etcd}

  - group: hypershift.openshift.io
    kind: NodePool
    health:
      - state: suspended
        when: self.spec.replicas == 0 && self.?status.?replicas.orValue(0) == 0
      - state: progressing
        when: conditions.AllMachinesReady.status == 'False'
        message: "{{ conditions.AllMachinesReady.message }}"
      - state: progressing
        when: conditions.Ready.status == 'False' && conditions.ReachedIgnitionEndpoint.status == 'False'
        message: none of its machines has reached the ignition server
        remedy: Check DNS, routes and firewalls from the machines to the cluster's ignition endpoint
      - state: progressing
        when: conditions.UpdatingVersion.status == 'True' || conditions.UpdatingConfig.status == 'True'
        patience: 2h
      # Autoscaling and autorepair read False where they are not asked for.
      - state: ready
        when: conditions.Ready.status == 'True' && conditions.?AllNodesHealthy.?status.orValue('') != 'False'
    waitsFor:
      - {group: hypershift.openshift.io, kind: HostedCluster, name: "{{ self.spec.clusterName }}", required: true, when: "conditions.?Ready.?status.orValue('') != 'True'"}
      - {group: cluster.x-k8s.io, kind: MachineDeployment, name: "{{ self.metadata.name }}", namespace: "{{ self.metadata.namespace }}-{{ self.spec.clusterName }}"}

cases:
  - name: a pool leads through its cluster and control plane to etcd
    given:
      - apiVersion: hypershift.openshift.io/v1beta1
        kind: NodePool
        metadata: {name: workers, namespace: clusters}
        spec: {clusterName: east, replicas: 2}
        status: {conditions: [{type: Ready, status: "False"}]}
      - apiVersion: hypershift.openshift.io/v1beta1
        kind: HostedCluster
        metadata: {name: east, namespace: clusters}
        status: &down {conditions: [{type: Available, status: "False", reason: WaitingForAvailable}, {type: EtcdAvailable, status: "False"}]}
      - {apiVersion: hypershift.openshift.io/v1beta1, kind: HostedControlPlane, metadata: {name: east, namespace: clusters-east}, status: *down}
      - {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: etcd, namespace: clusters-east}, spec: {replicas: 3}, status: {replicas: 3, readyReplicas: 0}}
    expect:
      - {cause: StatefulSet/etcd}
  - name: a release that is refused
    given:
      - apiVersion: hypershift.openshift.io/v1beta1
        kind: HostedCluster
        metadata: {name: east, namespace: clusters}
        status: {conditions: [{type: Available, status: "True"}, {type: ValidReleaseImage, status: "False", reason: InvalidImage, message: the release is too new}]}
    expect:
      - {cause: HostedCluster/east, rule: hypershift-input-refused, says: too new}
  - name: features that are off, and an empty pool, are fine
    given:
      - apiVersion: hypershift.openshift.io/v1beta1
        kind: HostedCluster
        metadata: {name: east, namespace: clusters}
        status:
          conditions:
            - {type: Available, status: "True"}
            - {type: ValidAWSKMSConfig, status: Unknown}
            - {type: KubeVirtNodesLiveMigratable, status: "False"}
            - {type: ClusterVersionSucceeding, status: "False"}
      - apiVersion: hypershift.openshift.io/v1beta1
        kind: NodePool
        metadata: {name: workers, namespace: clusters}
        spec: {clusterName: east, replicas: 0}
        status: {conditions: [{type: Ready, status: "False"}, {type: AutoscalingEnabled, status: "False"}]}
    expect: []
