# Older releases give each machine a budget, which is no fault.
- fires: error upgrade-vm-cannot-move VirtualMachineInstance shop/vm
  says: "cannot migrate, and will hold the drain of node n1: a disk is not shared"
  to: 4.17.9
  base: [two-nodes, openshift]
  given:
    VirtualMachineInstance.kubevirt.io shop/vm:
      spec: {evictionStrategy: LiveMigrate}
      status: {phase: Running, nodeName: n1, conditions: [{type: LiveMigratable, status: "False", message: a disk is not shared}]}
    Pod shop/virt-launcher-vm:
      owner: VirtualMachineInstance.kubevirt.io vm
      labels: {kubevirt.io: virt-launcher, kubevirt.io/created-by: a}
      spec: {nodeName: n1, containers: [{resources: {requests: {memory: 6Gi}}}]}
      status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
    PodDisruptionBudget shop/kubevirt-disruption-budget-a:
      owner: VirtualMachineInstance.kubevirt.io vm
      spec: {selector: {matchLabels: {kubevirt.io/created-by: a}}}
      status: {disruptionsAllowed: 0, currentHealthy: 1, desiredHealthy: 1, expectedPods: 1}
  unless:
    VirtualMachineInstance.kubevirt.io shop/vm: {status: {conditions: [{type: LiveMigratable, status: "True"}]}}
- fires: error upgrade-vm-cannot-move VirtualMachineInstance shop/vm
  says: "6Gi of memory free"
  to: 4.17.9
  base: [two-nodes, openshift]
  given:
    VirtualMachineInstance.kubevirt.io shop/vm:
      spec: {evictionStrategy: LiveMigrate}
      status: {phase: Running, nodeName: n1, conditions: [{type: LiveMigratable, status: "True", message: a disk is not shared}]}
    Pod shop/virt-launcher-vm:
      owner: VirtualMachineInstance.kubevirt.io vm
      labels: {kubevirt.io: virt-launcher, kubevirt.io/created-by: a}
      spec: {nodeName: n1, containers: [{resources: {requests: {memory: 6Gi}}}]}
      status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
    Node n2: {status: {allocatable: {memory: 4Gi}}}
  unless:
    Node n2: {status: {allocatable: {memory: 6Gi}}}
- fires: warning upgrade-vm-cannot-move VirtualMachineInstance shop/vm
  says: "is shut down"
  to: 4.17.9
  base: [two-nodes, openshift]
  given:
    VirtualMachineInstance.kubevirt.io shop/vm:
      spec: {evictionStrategy: LiveMigrateIfPossible}
      status: {phase: Running, nodeName: n1, conditions: [{type: LiveMigratable, status: "False", message: a disk is not shared}]}
    Pod shop/virt-launcher-vm:
      owner: VirtualMachineInstance.kubevirt.io vm
      labels: {kubevirt.io: virt-launcher, kubevirt.io/created-by: a}
      spec: {nodeName: n1, containers: [{resources: {requests: {memory: 6Gi}}}]}
      status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
  unless:
    VirtualMachineInstance.kubevirt.io shop/vm: {status: {conditions: [{type: LiveMigratable, status: "True"}]}}
- fires: error upgrade-vm-cannot-move VirtualMachineInstance shop/vm
  says: "cannot migrate"
  to: 4.17.9
  base: [two-nodes, openshift]
  given:
    VirtualMachineInstance.kubevirt.io shop/vm:
      spec: {}
      status: {phase: Running, nodeName: n1, conditions: [{type: LiveMigratable, status: "False", message: a disk is not shared}]}
    Pod shop/virt-launcher-vm:
      owner: VirtualMachineInstance.kubevirt.io vm
      labels: {kubevirt.io: virt-launcher, kubevirt.io/created-by: a}
      spec: {nodeName: n1, containers: [{resources: {requests: {memory: 6Gi}}}]}
      status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
    KubeVirt.kubevirt.io virt/kubevirt: {spec: {configuration: {evictionStrategy: LiveMigrate}}}
  unless:
    VirtualMachineInstance.kubevirt.io shop/vm: {spec: {evictionStrategy: None}}
  then: info upgrade-vm-cannot-move VirtualMachineInstance shop/vm
- fires: error upgrade-vm-cannot-move VirtualMachineInstance shop/vm
  says: "no other node offers its CPU, Icelake"
  to: 4.17.9
  base: [two-nodes, openshift]
  given:
    VirtualMachineInstance.kubevirt.io shop/vm:
      spec: {evictionStrategy: LiveMigrate, domain: {cpu: {model: host-model}}}
      status: {phase: Running, nodeName: n1, conditions: [{type: LiveMigratable, status: "True"}]}
    Pod shop/virt-launcher-vm: &launcher
      owner: VirtualMachineInstance.kubevirt.io vm
      labels: {kubevirt.io: virt-launcher, team: a}
      spec: {nodeName: n1}
      status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
    Node n1: {labels: {host-model-cpu.node.kubevirt.io/Icelake: "true", host-model-required-features.node.kubevirt.io/ss: "true"}}
    Node n2: {labels: {cpu-model-migration.node.kubevirt.io/Icelake: "true"}}
  unless:
    Node n2: {labels: {cpu-feature.node.kubevirt.io/ss: "true"}}
# A team's own budget holds a machine that is shut down, and not one that migrates.
- fires: error upgrade-budget-blocks PodDisruptionBudget shop/team
  says: "no scale subresource"
  to: 4.17.9
  base: [two-nodes, openshift]
  given:
    VirtualMachineInstance.kubevirt.io shop/vm:
      spec: {evictionStrategy: None}
      status: {phase: Scheduled, nodeName: n1, conditions: [{type: LiveMigratable, status: "True"}]}
    Pod shop/virt-launcher-vm: *launcher
    PodDisruptionBudget shop/team:
      spec: {maxUnavailable: 1, selector: {matchLabels: {team: a}}}
      status: {disruptionsAllowed: 0, currentHealthy: 0, desiredHealthy: 0, expectedPods: 0}
  unless:
    VirtualMachineInstance.kubevirt.io shop/vm: {spec: {evictionStrategy: LiveMigrate}}
