# Karpenter, from the source of its v1 API.
name: karpenter
kinds:
  - group: [karpenter.sh, karpenter.k8s.aws, karpenter.azure.com]
    kind: "*"
    controller: [karpenter, "*-karpenter"]
    finalizers:
      - {name: karpenter.*/termination, does: drains its nodes and ends their instances, keep: true}

  - group: [karpenter.k8s.aws, karpenter.azure.com]
    kind: "*NodeClass"
    health:
      - state: failed
        each: self.status.conditions
        when: item.type != 'Ready' && item.status == 'False'
        message: "{{ item.reason }}: {{ item.message }}"
        remedy: Make its selector terms match subnets, security groups and images that exist, and check the controller's rights

  - group: karpenter.sh
    kind: NodePool
    health:
      - state: failed
        when: conditions.Ready.status == 'False'
      - state: failed
        severity: warning
        when: conditions.NodeRegistrationHealthy.status == 'False'
        message: "its nodes do not start or join: {{ conditions.NodeRegistrationHealthy.message }}"
        remedy: &join Check that the node role may join the cluster, that the image fits its user data, and that the subnet reaches the API server
      # NodeRegistrationHealthy is Unknown until the pool has launched a node.
      - state: ready
        when: conditions.Ready.status == 'True'
    waitsFor:
      - group: "{{ self.spec.template.spec.nodeClassRef.group }}"
        kind: "{{ self.spec.template.spec.nodeClassRef.kind }}"
        name: "{{ self.spec.template.spec.nodeClassRef.name }}"
        required: true

  - group: karpenter.sh
    kind: NodeClaim
    health:
      # A node that has drifted or could be consolidated still works.
      - state: ready
        when: conditions.Ready.status == 'True'
      - state: failed
        severity: warning
        when: conditions.Launched.status != 'True' && conditions.Launched.reason != 'AwaitingReconciliation'
        message: "its instance was not launched: {{ conditions.Launched.message }}"
      - state: progressing
        when: conditions.Registered.status != 'True'
        message: its node has not joined the cluster
        remedy: *join
        patience: 10m
      - state: progressing
        when: conditions.Initialized.status != 'True'
        message: "{{ conditions.Initialized.message }}"

cases:
  - name: a pool waits for its class
    given:
      - apiVersion: karpenter.sh/v1
        kind: NodePool
        metadata: {name: spot}
        spec: {template: {spec: {nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: main}}}}
        status: {conditions: [{type: Ready, status: "False", reason: UnhealthyDependents, message: NodeClassReady=False}]}
      - apiVersion: karpenter.k8s.aws/v1
        kind: EC2NodeClass
        metadata: {name: main}
        status: {conditions: [{type: Ready, status: "False"}, {type: SubnetsReady, status: "False", reason: SubnetsNotFound}]}
    expect:
      - {cause: EC2NodeClass/main, says: SubnetsNotFound}
  - name: a node that never joins
    given:
      - apiVersion: karpenter.sh/v1
        kind: NodeClaim
        metadata: {name: spot-a}
        status: {conditions: [{type: Launched, status: "True"}, {type: Registered, status: Unknown, reason: NodeNotFound}, {type: Ready, status: Unknown}]}
    expect:
      - {cause: NodeClaim/spot-a, says: not joined}
  - name: a drifted node is fine
    given:
      - apiVersion: karpenter.sh/v1
        kind: NodeClaim
        metadata: {name: spot-a}
        status: {conditions: [{type: Ready, status: "True"}, {type: Drifted, status: "True", reason: AMIDrift}]}
    expect: []
