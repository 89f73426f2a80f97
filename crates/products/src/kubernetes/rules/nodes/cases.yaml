- fires: error drain-blocked PodDisruptionBudget shop/web
  says: "node n1 cannot be drained"
  base: [nodes, web, draining]
  given:
    PodDisruptionBudget shop/web: {spec: {selector: {matchLabels: {app: web}}}, status: {disruptionsAllowed: 0, currentHealthy: 1, desiredHealthy: 1, expectedPods: 1}}
  unless:
    PodDisruptionBudget shop/web: {spec: {selector: {matchLabels: {app: web}}}, status: {disruptionsAllowed: 1, currentHealthy: 2, desiredHealthy: 1, expectedPods: 2}}
  then: info node-updating Node n1

- fires: error drain-blocked PodDisruptionBudget shop/web
  says: "delete pod/web-1-a"
  base: [nodes, web, draining]
  given:
    PodDisruptionBudget shop/web: {spec: {selector: {matchLabels: {app: web}}}, status: {disruptionsAllowed: 0, currentHealthy: 1, desiredHealthy: 1, expectedPods: 2}}
    Pod shop/web-1-b: {owner: ReplicaSet web-1, labels: {app: web}, status: {conditions: [{type: PodScheduled, status: "False", message: 1 node(s) were unschedulable}]}}
  unless:
    Pod shop/web-1-b: {spec: {nodeName: n2}, status: {conditions: null, containerStatuses: [{name: web, state: {waiting: {reason: CrashLoopBackOff}}}]}}
  then: error crash-loop Deployment shop/web

- fires: info node-updating Node n1
  says: "rebooting for the Machine Config Operator"
  base: [nodes, draining]
  given:
    Node n1: {status: {conditions: [{type: Ready, status: "Unknown", lastTransitionTime: 12m ago}]}}
  unless:
    Node n1: {annotations: {machineconfiguration.openshift.io/desiredConfig: a, machineconfiguration.openshift.io/desiredDrain: null, machineconfiguration.openshift.io/state: Done}}
  then: error node-not-ready Node n1

- fires: error node-updating Node n1
  says: "for over an hour"
  base: [nodes, draining]
  given:
    Node n1: {spec: {taints: [{key: node.kubernetes.io/unschedulable, timeAdded: 3h ago}]}}
  unless:
    Node n1: {spec: {taints: [{key: node.kubernetes.io/unschedulable, timeAdded: 30m ago}]}}
  then: info node-updating Node n1

- fires: error node-not-ready Node n1
  says: "Kubelet stopped posting"
  base: [nodes, web, web-down]
  given:
    Node n1: {status: {conditions: [{type: Ready, status: "Unknown", message: Kubelet stopped posting}]}}
  unless:
    Node n1: {status: {conditions: [{type: Ready, status: "True"}]}}
  then: error not-ready Deployment shop/web

- fires: warning node-pressure Node n1
  says: "DiskPressure"
  base: [nodes]
  given:
    Node n1: {status: {conditions: [{type: DiskPressure, status: "True"}]}}
  unless:
    Node n1: {status: {conditions: [{type: DiskPressure, status: "False"}]}}

- fires: error node-cordoned Node n1
  says: "oc adm uncordon n1"
  plan: [Uncordon Node disruptive]
  base: [nodes]
  given:
    Node n1: {spec: {unschedulable: true}}
    MachineConfigPool worker: {status: {updatedMachineCount: 0}}
  unless:
    Node n1: {annotations: {sriovnetwork.openshift.io/current-state: Draining}, status: {conditions: [{type: Ready, status: "True", lastTransitionTime: 9m ago}]}}
  then: info node-updating Node n1

- fires: warning node-certificate-pending CertificateSigningRequest csr-a
  says: "serving certificate of node n1"
  base: [nodes]
  given:
    CertificateSigningRequest csr-a: {spec: {signerName: kubernetes.io/kubelet-serving, username: "system:node:n1"}}
    CertificateSigningRequest csr-b: {spec: {signerName: kubernetes.io/kubelet-serving, username: "system:node:n1"}}
  unless:
    CertificateSigningRequest csr-b: {created: 1h ago, status: {conditions: [{type: Approved, status: "True"}]}}

- fires: error drain-blocked PodDisruptionBudget shop/all
  says: "two disruption budgets, all and web"
  base: [nodes, web, draining]
  given:
    PodDisruptionBudget shop/all: {spec: {selector: {}}, status: {disruptionsAllowed: 1}}
    PodDisruptionBudget shop/web: {spec: {selector: {matchLabels: {app: web}}}, status: {disruptionsAllowed: 1}}
  unless:
    PodDisruptionBudget shop/all: null
  then: info node-updating Node n1

- fires: error drain-blocked PodDisruptionBudget shop/web
  says: "node n1 cannot be drained"
  base: [nodes, web]
  given:
    Node n1: {annotations: {sriovnetwork.openshift.io/state: Reboot_Required}, spec: {unschedulable: true}}
    PodDisruptionBudget shop/web: {spec: {selector: {}}, status: {currentHealthy: 1, desiredHealthy: 1, expectedPods: 1}}
  unless:
    Node n1: {annotations: {sriovnetwork.openshift.io/state: Idle}}
  then: warning node-cordoned Node n1

- fires: error node-updating Node n1
  says: "driver upgrade of node n1 has failed"
  base: [nodes]
  given:
    Node n1: {labels: {nvidia.com/gpu-driver-upgrade-state: upgrade-failed}}
  unless:
    Node n1: {labels: {nvidia.com/gpu-driver-upgrade-state: upgrade-done}}

# Whoever else holds a cordon or a pause is left to end it.
- fires: info node-updating Node n1
  says: "draining for the Machine API"
  base: [nodes, cordoned]
  given:
    Machine machines/m1: {deleted: 20m ago, finalizers: [machine.machine.openshift.io], status: {nodeRef: {name: n1}}}
  unless: {Machine machines/m1: {deleted: null}}
  then: warning node-cordoned Node n1

- fires: error drain-blocked PodDisruptionBudget shop/web
  says: "node n1 cannot be drained"
  base: [nodes, cordoned, web, web-budget]
  given:
    Machine.cluster.x-k8s.io machines/m1:
      deleted: 20m ago
      finalizers: [machine.cluster.x-k8s.io]
      status: {nodeRef: {name: n1}, conditions: [{type: Deleting, status: "True", message: "Drain not completed yet: cannot evict pod"}]}
  unless: {PodDisruptionBudget shop/web: null}
  then: info node-updating Node n1

- fires: error drain-blocked PodDisruptionBudget shop/web
  says: "node n1 cannot be drained"
  base: [nodes, web, web-budget]
  given:
    Node n1: {deleted: 20m ago, finalizers: [karpenter.sh/termination]}
    NodeClaim.karpenter.sh c1: {deleted: 20m ago, finalizers: [karpenter.sh/termination], status: {nodeName: n1}}
  unless: {PodDisruptionBudget shop/web: null}
  then: info node-updating Node n1

- fires: info node-updating Node n1
  says: "by NodeMaintenance bios: firmware"
  base: [nodes, cordoned]
  given:
    NodeMaintenance bios: {spec: {nodeName: n1, reason: firmware}, status: {phase: Succeeded}}
  unless: {NodeMaintenance bios: {spec: {nodeName: n2}}}
  then: warning node-cordoned Node n1

- fires: info node-updating Node n1
  says: "draining for kured"
  base: [nodes, cordoned]
  given:
    DaemonSet kube-system/kured: {annotations: {weave.works/kured-node-lock: '{"nodeID":"n1","TTL":0}'}}
  unless: {DaemonSet kube-system/kured: {annotations: {weave.works/kured-node-lock: '{"nodeID":"n10","TTL":0}'}}}
  then: warning node-cordoned Node n1

- fires: info node-updating Node n1
  says: "for an upgrade controller"
  base: [nodes, cordoned]
  given:
    Plan.upgrade.cattle.io system-upgrade/agents: {status: {applying: [n1]}}
  unless: {Plan.upgrade.cattle.io system-upgrade/agents: {status: {applying: []}}}
  then: warning node-cordoned Node n1

- fires: warning node-updating Node n1
  says: "for a node remediation; nothing records for how long"
  base: [nodes]
  given:
    Node n1: {spec: {unschedulable: true, taints: [{key: medik8s.io/remediation, effect: NoExecute}]}}
  unless: {Node n1: {spec: {taints: []}}}
  then: warning node-cordoned Node n1

- fires: warning node-cordoned Node n1
  says: "it is marked acme.io/drain-requested"
  plan: ["Uncordon Node disruptive?"]
  base: [nodes, cordoned]
  given:
    Node n1: {annotations: {acme.io/drain-requested: "yes"}}
  unless: {Node n1: {spec: null}}

- fires: warning node-cordoned Node n1
  says: "its Machine east/m1 could not be read"
  plan: ["Uncordon Node disruptive?"]
  base: [nodes, cordoned]
  given:
    Node n1: {annotations: {cluster.x-k8s.io/machine: m1, cluster.x-k8s.io/cluster-namespace: east}}
  unless: {Node n1: {spec: null}}

# The SR-IOV operator evicts only pods with a virtual function, under whichever prefix, unless it has to reboot.
- fires: error drain-blocked PodDisruptionBudget shop/web
  says: "node n1 cannot be drained"
  base: [nodes, cordoned, web, web-budget]
  given:
    Node n1: {annotations: {sriovnetwork.openshift.io/state: Drain_Required}}
    SriovNetworkNodeState sriov/n1:
      annotations: {sriovnetwork.openshift.io/current-state: Draining}
      spec: {interfaces: [{vfGroups: [{resourceName: uplink}]}]}
    Pod shop/web-1-a: {spec: {containers: [{name: web, resources: {limits: {nvidia.com/uplink: 1}}}]}}
  unless: {Pod shop/web-1-a: {spec: {containers: [{name: web, resources: {limits: {example.com/dongle: 1}}}]}}}
  then: info node-updating Node n1

- fires: error drain-blocked PodDisruptionBudget shop/web
  says: "node n1 cannot be drained"
  base: [nodes, cordoned, web, web-budget]
  given:
    Node n1: {annotations: {sriovnetwork.openshift.io/state: Reboot_Required}}
    SriovNetworkNodeState sriov/n1: {annotations: {sriovnetwork.openshift.io/current-state: Draining}}
  unless: {SriovNetworkNodeState sriov/n1: {annotations: {sriovnetwork.openshift.io/current-state: DrainComplete}}}
  then: info node-updating Node n1

# A budget is not to be bypassed if an operator is behind it, or if the pod's data would go with the node.
- fires: error drain-blocked PodDisruptionBudget shop/web
  says: "the operator of Store s holds the drain on purpose"
  never: [delete pod, allow one disruption, second replica]
  base: [nodes, web, draining, web-budget]
  given: {Store.acme.io shop/s: {}, Deployment shop/web: {owner: Store.acme.io s}}
  unless: {PodDisruptionBudget shop/web: null}
  then: info node-updating Node n1

- fires: error drain-blocked PodDisruptionBudget shop/web
  says: "the operator of Store s holds the drain on purpose"
  never: [delete pod, allow one disruption, second replica]
  base: [nodes, web, draining, web-budget]
  given: {Store.acme.io shop/s: {}, PodDisruptionBudget shop/web: {owner: Store.acme.io s}}
  unless: {PodDisruptionBudget shop/web: null}
  then: info node-updating Node n1

- fires: error drain-blocked PodDisruptionBudget shop/web
  says: "allow one disruption"
  base: [nodes, web, draining, web-budget]
  given: {Rollout.argoproj.io shop/web: {}, ReplicaSet shop/web-1: {owner: Rollout.argoproj.io web}}
  unless: {PodDisruptionBudget shop/web: null}
  then: info node-updating Node n1

- fires: error drain-blocked PodDisruptionBudget shop/web
  says: "it is lost with the node"
  never: [delete pod, allow one disruption, second replica]
  base: [nodes, cordoned, web, web-budget]
  given:
    Machine machines/m1: &deleted-machine {deleted: 20m ago, finalizers: [machine.machine.openshift.io], status: {nodeRef: {name: n1}}}
    Pod shop/web-1-a: &with-claim {spec: {volumes: [{name: d, persistentVolumeClaim: {claimName: data}}]}}
    PersistentVolumeClaim shop/data: &bound {spec: {volumeName: pv}, status: {phase: Bound}}
    PersistentVolume pv: {spec: {nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: topology.topolvm.io/node, operator: In, values: [n1]}]}]}}}}
  unless: {PodDisruptionBudget shop/web: null}
  then: info node-updating Node n1

- fires: error drain-blocked PodDisruptionBudget shop/web
  says: "delete pod/web-1-a"
  base: [nodes, cordoned, web, web-budget]
  given:
    Machine machines/m1: *deleted-machine
    Pod shop/web-1-a: *with-claim
    PersistentVolumeClaim shop/data: *bound
    PersistentVolume pv: {spec: {nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [east]}]}]}}}}
  unless: {PodDisruptionBudget shop/web: null}
  then: info node-updating Node n1

# A condition that tells of a fault or a drain is a reason for the cordon. One that only describes the node is not.
- fires: warning node-cordoned Node n1
  says: "reports KernelDeadlock=True and Terminating=True"
  never: [uncordon]
  base: [nodes, cordoned]
  given:
    Node n1: {status: {conditions: [{type: Ready, status: "True"}, {type: KernelDeadlock, status: "True"}, {type: Terminating, status: "True"}]}}
  unless: {Node n1: {spec: null}}

- fires: warning node-cordoned Node n1
  says: "uncordon n1"
  plan: [Uncordon Node disruptive]
  base: [nodes, cordoned]
  given:
    Node n1: {status: {conditions: [{type: Ready, status: "True"}, {type: KernelDeadlock, status: "False"}, {type: EtcdIsVoter, status: "True"}, {type: StorageReady, status: "True"}]}}
  unless: {Node n1: {spec: null}}

- fires: error node-not-ready Node n1
  says: "Node n1 and 1 more in zone a went down together"
  never: [delete]
  given:
    Node n1: &silent
      labels: {topology.kubernetes.io/zone: a}
      status: {conditions: [{type: Ready, status: Unknown, reason: NodeStatusUnknown, lastTransitionTime: 20m ago}]}
    Node n2: *silent
  unless: {Node n1: null, Node n2: null}

- fires: info node-cordoned Node n1
  says: "is cordoned"
  plan: [Uncordon Node disruptive]
  given:
    Node n1: {spec: {unschedulable: true, taints: [{key: node.kubernetes.io/unschedulable, effect: NoSchedule, timeAdded: 90d ago}]}}
  unless:
    Node n1: {spec: {taints: [{key: node.kubernetes.io/unschedulable, effect: NoSchedule, timeAdded: 1h ago}]}}
  then: warning node-cordoned Node n1

- fires: warning node-certificate-pending CertificateSigningRequest csr-a
  says: "serving certificates of nodes n1 and n2 wait for approval"
  given:
    CertificateSigningRequest csr-a: {spec: {signerName: kubernetes.io/kubelet-serving, username: "system:node:n1"}}
    CertificateSigningRequest csr-b: {spec: {signerName: kubernetes.io/kubelet-serving, username: "system:node:n2"}}
  unless:
    CertificateSigningRequest csr-a: {status: {conditions: [{type: Approved, status: "True"}]}}
    CertificateSigningRequest csr-b: {status: {conditions: [{type: Denied, status: "True"}]}}

- fires: error node-certificate-pending CertificateSigningRequest csr-a
  says: "n2 has lost its certificate"
  base: [joining]
  given:
    Node n2: {status: {conditions: [{type: Ready, status: Unknown}]}}
  unless: {CertificateSigningRequest csr-a: {spec: {request: bm90IGEgcmVxdWVzdA==}, status: {conditions: [{type: Denied, status: "True"}]}}}
  then: error node-not-ready Node n2

- fires: warning node-certificate-pending CertificateSigningRequest csr-a
  says: "serving certificate of node n1"
  given:
    CertificateSigningRequest csr-a: {spec: {signerName: kubernetes.io/kubelet-serving, username: "system:node:n1"}}
    Pod kube-system/metrics-server-a: {status: {phase: Running, containerStatuses: [{name: c, state: {running: {}}}]}}
  unless: {CertificateSigningRequest csr-a: null}
  then: error probe-failing Pod kube-system/metrics-server-a
