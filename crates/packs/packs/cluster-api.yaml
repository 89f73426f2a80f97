# Cluster API and its providers, from the source of v1.14, for v1beta1 and v1beta2.
# Waiting runs against ownership here: a Machine waits for its Cluster's infrastructure, and a worker for the control plane.
name: cluster-api
kinds:
  - group: [cluster.x-k8s.io, "*.cluster.x-k8s.io"]
    kind: "*"
    health:
      - state: suspended
        when: conditions.Paused.status == 'True' || self.spec.paused == true || 'cluster.x-k8s.io/paused' in self.metadata.annotations
      - state: failed
        when: self.status.failureMessage != ''
        message: "{{ self.status.failureMessage }}"
        remedy: Cluster API does not try again. Correct the template or the account, then replace the Machine

  - group: cluster.x-k8s.io
    kind: "*"
    controller: capi-controller-manager

  - group: cluster.x-k8s.io
    kind: [Cluster, Machine, MachineSet, MachineDeployment, MachinePool]
    holdsData: self.kind == 'Cluster'
    finalizers:
      - {name: "*cluster.x-k8s.io*", does: drains and deletes its machines, keep: true}
    health:
      - state: failed
        when: self.status.phase == 'Failed'
      - state: failed
        when: conditions.TopologyReconciled.reason in ['ReconcileFailed', 'TopologyReconcileFailed']
        message: "{{ conditions.TopologyReconciled.message }}"
        remedy: Correct spec.topology or the ClusterClass
      - state: progressing
        when: self.status.phase in ['Pending', 'Provisioning'] || self.kind == 'Machine' && self.status.phase == 'Provisioned' && !has(self.status.nodeRef)
        message: >-
          {{ self.status.phase == 'Provisioned' ? 'its server runs, but no node has joined' : 'it is ' + self.status.phase }}:
          {{ conditions.?Ready.?message.orValue(conditions.?Available.?message.orValue('')) }}
        remedy: If its server runs, read the boot log there, and check that it reaches the API server and that a cloud controller sets the node's providerID
      - state: progressing
        when: conditions.RollingOut.status == 'True' && conditions.Available.status == 'True'
        patience: 2h
      - state: ready
        when: self.spec.replicas == 0 && self.?status.?replicas.orValue(0) == 0

  - group: cluster.x-k8s.io
    kind: [Cluster, Machine]
    waitsFor:
      - each: "[self.spec.?infrastructureRef.orValue({}), self.spec.?controlPlaneRef.orValue({}), self.spec.?bootstrap.?configRef.orValue({})]"
        when: has(item.name)
        group: "{{ has(item.apiGroup) ? item.apiGroup : item.apiVersion.split('/')[0] }}"
        kind: "{{ item.kind }}"
        name: "{{ item.name }}"

  - group: cluster.x-k8s.io
    kind: Machine
    rules:
      - id: cluster-api-drain-blocked
        each: self.status.conditions
        when: has(self.metadata.deletionTimestamp) && item.type in ['Deleting', 'DrainingSucceeded'] && item.message.contains('disruption budget')
        severity: warning
        summary: "a disruption budget stops the drain of Machine {{ self.metadata.name }}: {{ item.message }}"
        remedy: in the workload cluster, add a replica or relax that budget

  - group: cluster.x-k8s.io
    kind: MachineHealthCheck
    health:
      # Its counts only repeat what the Machines say.
      - state: ready
        when: conditions.RemediationAllowed.status == 'True'
    waitsFor:
      - {group: cluster.x-k8s.io, kind: Machine, labels: {cluster.x-k8s.io/cluster-name: "{{ self.spec.clusterName }}"}}

  - group: [infrastructure.cluster.x-k8s.io, bootstrap.cluster.x-k8s.io, controlplane.cluster.x-k8s.io]
    kind: "*"
    health:
      - state: failed
        each: self.status.conditions
        when: item.type != 'Ready' && item.status == 'False' && item.severity == 'Error'
        message: "{{ item.reason }}: {{ item.message }}"
      - state: progressing
        each: self.status.conditions
        when: item.status == 'False' && (item.reason.startsWith('WaitingFor') || item.message.startsWith('Waiting for Cluster'))
        message: "{{ item.?message.orValue('') == '' ? item.reason : item.message }}"

  # What says that it waits for another part of its cluster. The edges lead straight to that part, since the Cluster waits for all.
  - group: [infrastructure.cluster.x-k8s.io, bootstrap.cluster.x-k8s.io, controlplane.cluster.x-k8s.io]
    kind: "*"
    when: >-
      self.status.conditions.exists(c, c.status == 'False' &&
      (c.reason.matches('^WaitingFor(ClusterInfra|ControlPlane|BootstrapData)') || c.message.startsWith('Waiting for Cluster')))
    waitsFor:
      - {group: bootstrap.cluster.x-k8s.io, kind: KubeadmConfig, name: "{{ self.metadata.name }}", when: "self.kind.endsWith('Machine')"}
      - group: infrastructure.cluster.x-k8s.io
        kind: "{{ self.kind.replace('Machine', 'Cluster') }}"
        when: self.kind.endsWith('Machine')
        labels: &cluster {cluster.x-k8s.io/cluster-name: "{{ self.metadata.labels['cluster.x-k8s.io/cluster-name'] }}"}
      - group: controlplane.cluster.x-k8s.io
        kind: KubeadmControlPlane
        when: "!self.kind.endsWith('ControlPlane') && !('cluster.x-k8s.io/control-plane' in self.metadata.labels)"
        labels: *cluster
      - each: "['AWS', 'Azure', 'Docker', 'GCP', 'Metal3', 'OpenStack', 'VSphere']"
        when: self.kind.startsWith('Kubeadm')
        group: infrastructure.cluster.x-k8s.io
        kind: "{{ item }}Cluster"
        labels: *cluster

  - group: [infrastructure.cluster.x-k8s.io, controlplane.cluster.x-k8s.io]
    kind: ["*Cluster", "*Machine", "*MachinePool", "*ControlPlane"]
    finalizers:
      - {name: "*.cluster.x-k8s.io*", does: deletes its servers and networks from the provider, keep: true}

  - {group: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, controller: capi-kubeadm-control-plane-controller-manager, holdsData: true}
  - {group: bootstrap.cluster.x-k8s.io, kind: KubeadmConfig, controller: capi-kubeadm-bootstrap-controller-manager}
  - {group: infrastructure.cluster.x-k8s.io, kind: "AWS*", controller: capa-controller-manager}
  - {group: infrastructure.cluster.x-k8s.io, kind: "Azure*", controller: capz-controller-manager}
  - {group: infrastructure.cluster.x-k8s.io, kind: "GCP*", controller: capg-controller-manager}
  - {group: infrastructure.cluster.x-k8s.io, kind: "Metal3*", controller: capm3-controller-manager}
  - {group: infrastructure.cluster.x-k8s.io, kind: "OpenStack*", controller: capo-controller-manager}
  - {group: infrastructure.cluster.x-k8s.io, kind: "VSphere*", controller: capv-controller-manager}

cases:
  - name: a server that cannot be made is the cause of its Machine and set
    given:
      - apiVersion: cluster.x-k8s.io/v1beta2
        kind: MachineSet
        metadata: {name: pool, namespace: fleet, uid: s}
        spec: {replicas: 1}
        status: {replicas: 1, readyReplicas: 0, conditions: [{type: MachinesReady, status: "False", reason: NotReady}]}
      - apiVersion: cluster.x-k8s.io/v1beta2
        kind: Machine
        metadata: {name: pool-a, namespace: fleet, ownerReferences: [{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineSet, name: pool, uid: s, controller: true}]}
        spec: {infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: AWSMachine, name: pool-a}}
        status: {phase: Provisioning, conditions: [{type: Ready, status: "False", reason: NotReady}]}
      - apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
        kind: AWSMachine
        metadata: {name: pool-a, namespace: fleet}
        status: {conditions: [{type: InstanceReady, status: "False", severity: Error, reason: InstanceProvisionFailed, message: VcpuLimitExceeded}]}
    expect:
      - {cause: AWSMachine/pool-a, severity: error, says: VcpuLimitExceeded}
  - name: a network that cannot be made is the cause of all that waits for it
    given:
      - apiVersion: cluster.x-k8s.io/v1beta1
        kind: Cluster
        metadata: {name: prod, namespace: fleet}
        spec: {infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AWSCluster, name: prod}}
        status: {phase: Provisioning, conditions: [{type: Ready, status: "False", reason: VpcReconciliationFailed}]}
      - apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
        kind: AWSCluster
        metadata: {name: prod, namespace: fleet, labels: &prod {cluster.x-k8s.io/cluster-name: prod}}
        status: {conditions: [{type: VpcReady, status: "False", severity: Error, reason: VpcReconciliationFailed, message: VpcLimitExceeded}]}
      - apiVersion: cluster.x-k8s.io/v1beta1
        kind: Machine
        metadata: {name: pool-a, namespace: fleet, labels: *prod}
        spec: {clusterName: prod, infrastructureRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AWSMachine, name: pool-a}}
        status: {phase: Pending, conditions: [{type: Ready, status: "False", reason: WaitingForClusterInfrastructure}]}
      - apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
        kind: AWSMachine
        metadata: {name: pool-a, namespace: fleet, labels: *prod}
        status: {conditions: [{type: Ready, status: "False", severity: Info, reason: WaitingForClusterInfrastructure}]}
    expect:
      - {cause: AWSCluster/prod, says: VpcLimitExceeded}
  - name: a worker's bootstrap data waits for the control plane
    given:
      - apiVersion: controlplane.cluster.x-k8s.io/v1beta2
        kind: KubeadmControlPlane
        metadata: {name: prod, namespace: fleet, labels: *prod}
        status: {conditions: [{type: Available, status: "False", reason: NotAvailable}]}
      - apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
        kind: KubeadmConfig
        metadata: {name: pool-a, namespace: fleet, labels: *prod}
        status: {conditions: [{type: DataSecretAvailable, status: "False", reason: NotAvailable, message: Waiting for Cluster control plane to be initialized}]}
    expect:
      - {cause: KubeadmControlPlane/prod}
  - name: a budget stops a drain
    given:
      - apiVersion: cluster.x-k8s.io/v1beta2
        kind: Machine
        metadata: {name: pool-a, namespace: fleet, deletionTimestamp: "2026-01-01T00:00:00Z", finalizers: [machine.cluster.x-k8s.io]}
        status:
          phase: Deleting
          conditions: [{type: Deleting, status: "True", reason: DrainingNode, message: "Drain not completed yet: The disruption budget db needs 1 healthy pods"}]
    expect:
      - {cause: Machine/pool-a, rule: cluster-api-drain-blocked}
  - name: a paused cluster and an empty pool are fine
    given:
      - apiVersion: cluster.x-k8s.io/v1beta2
        kind: Cluster
        metadata: {name: moved, namespace: fleet}
        status: {phase: Provisioned, conditions: [{type: Paused, status: "True"}, {type: Available, status: "False"}]}
      - apiVersion: cluster.x-k8s.io/v1beta2
        kind: MachineDeployment
        metadata: {name: gpu, namespace: fleet}
        spec: {replicas: 0}
        status: {phase: Running, conditions: [{type: ScalingUp, status: "False", reason: NotScalingUp}]}
    expect: []
