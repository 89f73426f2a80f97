# Advanced Cluster Management, from the source of Open Cluster Management's API v1.3 and of its policy propagator.
# What a hub keeps for a managed cluster lies in the namespace of that cluster's name.
name: acm
kinds:
  - group: cluster.open-cluster-management.io
    kind: ManagedCluster
    controller: cluster-manager-registration-controller
    finalizers:
      - {name: "*open-cluster-management.io/*", does: removes the agents and their work from the managed cluster}
    health:
      - state: suspended
        when: self.spec.hubAcceptsClient == false
        message: the hub does not accept it
      # A hibernating cluster is silent too, and only its ClusterDeployment knows that.
      - state: failed
        severity: warning
        when: conditions.ManagedClusterConditionAvailable.status in ['Unknown', 'False'] && conditions.ManagedClusterJoined.status == 'True'
        message: "{{ conditions.ManagedClusterConditionAvailable.message }}"
        remedy: Check that the cluster runs, and that the klusterlet's pods there reach the hub and trust its certificate
      - state: failed
        when: conditions.ManagedClusterImportSucceeded.reason == 'ManagedClusterImportFailed'
        message: "{{ conditions.ManagedClusterImportSucceeded.message }}"
        remedy: Correct the auto-import-secret in its namespace, or apply the import manifests to the cluster
      - state: failed
        severity: warning
        when: conditions.ManagedClusterConditionClockSynced.status == 'False'
        message: "{{ conditions.ManagedClusterConditionClockSynced.message }}"
      - state: ready
        when: conditions.ManagedClusterConditionAvailable.status == 'True'
      - state: progressing
        when: conditions.?ManagedClusterJoined.?status.orValue('') != 'True'
        message: its agent has not joined the hub
        patience: 2h
    waitsFor:
      - {group: hive.openshift.io, kind: ClusterDeployment, name: "{{ self.metadata.name }}", namespace: "{{ self.metadata.name }}"}
      - {group: hypershift.openshift.io, kind: HostedCluster, name: "{{ self.metadata.name }}", namespace: "*"}

  - group: [addon.open-cluster-management.io, work.open-cluster-management.io, internal.open-cluster-management.io]
    kind: [ManagedClusterAddOn, ManifestWork, ManagedClusterInfo]
    waitsFor:
      - {group: cluster.open-cluster-management.io, kind: ManagedCluster, name: "{{ self.metadata.namespace }}"}

  - group: work.open-cluster-management.io
    kind: ManifestWork
    finalizers:
      - {name: cluster.open-cluster-management.io/manifest-work-cleanup, does: deletes what it applied from the managed cluster, keep: true}
    health:
      - state: failed
        each: self.status.resourceStatus.manifests
        when: item.conditions.exists(c, c.type == 'Applied' && c.status == 'False')
        message: "the managed cluster refuses one of its manifests: {{ item.conditions.filter(c, c.type == 'Applied')[0].message }}"
      - state: ready
        when: conditions.Applied.status == 'True' && conditions.Available.status == 'True' && !has(conditions.Degraded)

  - group: cluster.open-cluster-management.io
    kind: Placement
    controller: cluster-manager-placement-controller
    health:
      # A placement may well select no cluster yet.
      - state: failed
        severity: info
        when: conditions.PlacementSatisfied.status == 'False'
        message: "{{ conditions.PlacementSatisfied.message }}"
    rules:
      - id: placement-misconfigured
        when: conditions.PlacementMisconfigured.status == 'True'
        summary: "Placement {{ self.metadata.name }} is invalid: {{ conditions.PlacementMisconfigured.message }}"
        remedy: correct its predicates or prioritizers
      - id: placement-without-cluster-set
        severity: warning
        when: conditions.PlacementSatisfied.reason == 'NoManagedClusterSetBindings'
        summary: "Placement {{ self.metadata.name }} can select no cluster, since no cluster set is bound to its namespace"
        remedy: "add a ManagedClusterSetBinding to the namespace {{ self.metadata.namespace }}"

  - group: cluster.open-cluster-management.io
    kind: ManagedClusterSet
    health:
      - state: ready
        when: has(conditions.ClusterSetEmpty)

  - group: policy.open-cluster-management.io
    kind: Policy
    controller: grc-policy-propagator
    health:
      - state: suspended
        when: self.spec.disabled == true
      - state: failed
        severity: warning
        each: self.status.details
        when: item.compliant == 'NonCompliant'
        message: "{{ item.templateMeta.name }}: {{ item.history[0].message }}"
      - state: failed
        severity: warning
        when: self.status.compliant == 'NonCompliant'
        message: "it is violated on {{ self.status.status.filter(s, s.?compliant.orValue('') == 'NonCompliant').map(s, s.clustername).join(', ') }}"
      - state: progressing
        when: self.status.compliant == 'Pending'
        message: it waits for the policies that it depends on
      - state: ready
        when: self.status.compliant == 'Compliant'
    # The copy of a policy for each cluster holds the violation.
    waitsFor:
      - each: self.status.status
        when: item.compliant != 'Compliant'
        group: policy.open-cluster-management.io
        kind: Policy
        name: "{{ self.metadata.namespace }}.{{ self.metadata.name }}"
        namespace: "{{ item.clusternamespace }}"
      - each: self.spec.dependencies
        when: self.status.compliant == 'Pending' && item.kind == 'Policy' && !has(self.status.status)
        group: policy.open-cluster-management.io
        kind: Policy
        name: "{{ item.?namespace.orValue(self.metadata.name.split('.')[0]) }}.{{ item.name }}"

  - group: [operator.open-cluster-management.io, multicluster.openshift.io]
    kind: [MultiClusterHub, MultiClusterEngine]
    health:
      - state: ready
        when: self.status.phase in ['Running', 'Available']
  - {group: operator.open-cluster-management.io, kind: MultiClusterHub, controller: multiclusterhub-operator}
  - {group: multicluster.openshift.io, kind: MultiClusterEngine, controller: multicluster-engine-operator}

cases:
  - name: a silent cluster is the cause of its add-ons
    given:
      - apiVersion: cluster.open-cluster-management.io/v1
        kind: ManagedCluster
        metadata: {name: east}
        spec: {hubAcceptsClient: true}
        status:
          conditions:
            - {type: ManagedClusterJoined, status: "True"}
            - {type: ManagedClusterConditionAvailable, status: Unknown, reason: ManagedClusterLeaseUpdateStopped, message: Registration agent stopped updating its lease.}
      - apiVersion: addon.open-cluster-management.io/v1alpha1
        kind: ManagedClusterAddOn
        metadata: {name: work-manager, namespace: east}
        status: {conditions: [{type: Available, status: "False", reason: ManagedClusterAddOnLeaseUpdateStopped}]}
    expect:
      - {cause: ManagedCluster/east, says: lease}
  - name: a policy leads to the copy that holds the violation
    given:
      - apiVersion: policy.open-cluster-management.io/v1
        kind: Policy
        metadata: {name: quota, namespace: rules}
        status: {compliant: NonCompliant, status: [{clustername: east, clusternamespace: east, compliant: NonCompliant}]}
      - apiVersion: policy.open-cluster-management.io/v1
        kind: Policy
        metadata: {name: rules.quota, namespace: east}
        status:
          compliant: NonCompliant
          details: [{templateMeta: {name: quota}, compliant: NonCompliant, history: [{message: "NonCompliant; violation - the quota is missing"}]}]
    expect:
      - {cause: Policy/rules.quota, says: the quota is missing}
  - name: placements that cannot select
    given:
      - apiVersion: cluster.open-cluster-management.io/v1beta1
        kind: Placement
        metadata: {name: unbound, namespace: rules}
        status: {conditions: [{type: PlacementSatisfied, status: "False", reason: NoManagedClusterSetBindings}]}
      - apiVersion: cluster.open-cluster-management.io/v1beta1
        kind: Placement
        metadata: {name: invalid, namespace: rules}
        status: {conditions: [{type: PlacementMisconfigured, status: "True", reason: Misconfigured, message: unknown prioritizer}]}
    expect:
      - {cause: Placement/unbound, rule: placement-without-cluster-set}
      - {cause: Placement/invalid, rule: placement-misconfigured}
  - name: a placement that matches no cluster, and a disabled policy, are fine
    given:
      - apiVersion: cluster.open-cluster-management.io/v1beta1
        kind: Placement
        metadata: {name: gpu, namespace: rules}
        status: {conditions: [{type: PlacementSatisfied, status: "False", reason: NoManagedClusterMatched}]}
      - apiVersion: policy.open-cluster-management.io/v1
        kind: Policy
        metadata: {name: quota, namespace: rules}
        spec: {disabled: true}
        status: {compliant: NonCompliant}
    expect: []
