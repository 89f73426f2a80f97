- fires: error ofed-version-invalid NicClusterPolicy nic-cluster-policy
  says: "empty ofedDriver.version"
  given:
    NicClusterPolicy nic-cluster-policy: {spec: {ofedDriver: {version: ""}}, status: {state: notReady}}
    Pod net/mofed-a: {labels: {nvidia.com/ofed-driver: ""}, status: {containerStatuses: [{name: c, state: {waiting: {reason: InvalidImageName}}}]}}
    ClusterPolicy gpu: {spec: {driver: {rdma: {enabled: true}}}, status: {state: notReady, namespace: gpu}}
    DaemonSet gpu/nvidia-driver: {owner: ClusterPolicy gpu, status: {desiredNumberScheduled: 1, currentNumberScheduled: 1}}
    Pod gpu/nvidia-driver-a: {owner: DaemonSet nvidia-driver, spec: {nodeName: n1}, status: {phase: Pending, initContainerStatuses: [{name: k8s-driver-manager, state: {running: {}}}]}}
    Pod gpu/nvidia-toolkit-a: {spec: {nodeName: n1}, status: {phase: Pending, initContainerStatuses: [{name: driver-validation, state: {running: {}}}]}}
  unless:
    NicClusterPolicy nic-cluster-policy: {spec: {ofedDriver: {version: "doca3.1.0-25.07-0.9.7.0-0"}}, status: {state: notReady}}
    Pod net/mofed-a: null
  then: error nic-policy-not-ready NicClusterPolicy nic-cluster-policy

- fires: error ofed-version-invalid Application argocd/shop
  says: "alm-examples"
  plan: ["Sync Application safe?"]
  base: [app, sync-failed]
  given:
    Application argocd/shop: {status: {operationState: {syncResult: {resources: [{group: mellanox.com, kind: NicClusterPolicy, name: nic-cluster-policy, status: SyncFailed, message: "admission webhook \"vnicclusterpolicy.kb.io\" denied the request: spec.ofedDriver.version: Invalid value: \"latest\""}]}}}}
  unless:
    Application argocd/shop: {status: {sync: {status: Synced}}}

- fires: error nic-policy-not-ready NicClusterPolicy nic-cluster-policy
  says: "nvidia.com/ofed-driver"
  given:
    NicClusterPolicy nic-cluster-policy: {spec: {ofedDriver: {version: "24.10-0.7.0.0-0"}}, status: {state: notReady}}
  unless:
    NicClusterPolicy nic-cluster-policy: {spec: {ofedDriver: {version: "24.10-0.7.0.0-0"}}, status: {state: ready}}

- fires: info nic-policy-not-ready NicClusterPolicy nic-cluster-policy
  says: "being built"
  given:
    NicClusterPolicy nic-cluster-policy: {spec: {ofedDriver: {version: "24.10-0.7.0.0-0"}}, status: {state: notReady}}
    Pod net/mofed-a: {created: 15m ago, labels: {nvidia.com/ofed-driver: ""}, status: {phase: Running, containerStatuses: [{name: c, state: {running: {}}}]}}
    ClusterPolicy gpu: {spec: {driver: {rdma: {enabled: true}}}, status: {state: notReady, namespace: gpu}}
    DaemonSet gpu/nvidia-driver: {owner: ClusterPolicy gpu, status: {desiredNumberScheduled: 1, currentNumberScheduled: 1}}
    Pod gpu/nvidia-driver-a: {owner: DaemonSet nvidia-driver, spec: {nodeName: n1}, status: {phase: Pending, initContainerStatuses: [{name: k8s-driver-manager, state: {running: {}}}]}}
    Pod gpu/nvidia-toolkit-a: {spec: {nodeName: n1}, status: {phase: Pending, initContainerStatuses: [{name: driver-validation, state: {running: {}}}]}}
  unless:
    Pod net/mofed-a: {created: 2h ago}
  then: error probe-failing Pod net/mofed-a

- fires: error gpu-driver-awaits-mofed ClusterPolicy gpu
  says: "there is no NicClusterPolicy"
  given:
    ClusterPolicy gpu: {spec: {driver: {rdma: {enabled: true}}}, status: {state: notReady, namespace: gpu}}
    DaemonSet gpu/nvidia-driver: {owner: ClusterPolicy gpu, status: {desiredNumberScheduled: 1, currentNumberScheduled: 1}}
    Pod gpu/nvidia-driver-a: {owner: DaemonSet nvidia-driver, spec: {nodeName: n1}, status: {phase: Pending, initContainerStatuses: [{name: k8s-driver-manager, state: {running: {}}}]}}
    Pod gpu/nvidia-toolkit-a: {spec: {nodeName: n1}, status: {phase: Pending, initContainerStatuses: [{name: driver-validation, state: {running: {}}}]}}
  unless:
    ClusterPolicy gpu: {spec: {driver: {rdma: {enabled: false}}}}
  then: error init-container-waiting DaemonSet gpu/nvidia-driver

- fires: warning gpu-nodes-missing ClusterPolicy gpu
  says: "installed nothing"
  given:
    ClusterPolicy gpu: {status: {state: ready, conditions: [{type: Ready, status: "True", reason: NFDLabelsMissing}]}}
  unless:
    ClusterPolicy gpu: {status: {conditions: [{type: Ready, status: "True", reason: Reconciled}]}}

- fires: error gpu-policy-not-ready ClusterPolicy gpu
  says: "state-dcgm"
  given:
    ClusterPolicy gpu: {status: {state: notReady, conditions: [{type: Error, status: "True", message: "states not ready: state-dcgm"}]}}
  unless:
    ClusterPolicy gpu: {status: {state: ready}}

- fires: info gpu-policy-not-ready ClusterPolicy gpu
  says: "GPU driver is being built"
  given:
    ClusterPolicy gpu: {status: {state: notReady}}
    Pod gpu/nvidia-driver-a: {owner: ClusterPolicy gpu, created: 8m ago, status: {phase: Running, containerStatuses: [{name: c, state: {running: {}}}]}}
  unless:
    Pod gpu/nvidia-driver-a: {created: 2h ago}
  then: error probe-failing Pod gpu/nvidia-driver-a

- fires: error gpu-driver-awaits-mofed ClusterPolicy gpu
  says: "has not loaded its own module mlx5_core"
  given:
    ClusterPolicy gpu: {spec: {driver: {rdma: {enabled: true, useHostMofed: true}}}, status: {state: notReady, namespace: gpu}}
    DaemonSet gpu/nvidia-driver: {owner: ClusterPolicy gpu, status: {desiredNumberScheduled: 1, currentNumberScheduled: 1}}
    Pod gpu/nvidia-driver-a: {owner: DaemonSet nvidia-driver, spec: {nodeName: n1}, status: {phase: Pending, initContainerStatuses: [{name: k8s-driver-manager, state: {running: {}}}]}}
  unless:
    ClusterPolicy gpu: {spec: {driver: {rdma: {enabled: false}}}}
  then: error init-container-waiting DaemonSet gpu/nvidia-driver

- fires: error nic-policy-not-ready NicNodePolicy gpus
  says: "is not ready: state-OFED"
  given:
    NicNodePolicy gpus: &node-policy
      spec: {nodeSelector: {pool: gpu}, ofedDriver: {version: "24.10-0.7.0.0-0"}}
      status: {state: notReady, appliedStates: [{name: state-OFED, state: notReady}]}
  unless: {NicNodePolicy gpus: {status: {state: ready}}}

- fires: error ofed-version-invalid NicNodePolicy gpus
  says: "MOFED driver image doca:1 cannot be pulled"
  given:
    NicNodePolicy gpus: *node-policy
    NicClusterPolicy nic-cluster-policy: {status: {state: ready}}
    Pod net/mofed-a:
      labels: {nvidia.com/ofed-driver: "", ds-owner: nnp-gpus}
      spec: {containers: [{name: c, image: "doca:1"}]}
      status: {containerStatuses: [{name: c, state: {waiting: {reason: ImagePullBackOff, message: not found}}}]}
    NVIDIADriver default: &driver {spec: {rdma: {enabled: true}}, status: {state: notReady}}
    DaemonSet gpu/nvidia-gpu-driver: &driver-set {owner: NVIDIADriver default, status: {desiredNumberScheduled: 1, currentNumberScheduled: 1}}
    Pod gpu/nvidia-gpu-driver-a: &driver-pod
      owner: DaemonSet nvidia-gpu-driver
      spec: {nodeName: n1}
      status: {phase: Pending, initContainerStatuses: [{name: k8s-driver-manager, state: {running: {}}}]}
  unless:
    Pod net/mofed-a: {created: 15m ago, status: {phase: Running, containerStatuses: [{name: c, state: {running: {}}}]}}
  then: info nic-policy-not-ready NicNodePolicy gpus

- fires: error gpu-driver-awaits-mofed NVIDIADriver default
  says: "no NicNodePolicy with an ofedDriver selects its node"
  never: [add a NicClusterPolicy]
  given:
    Node n1: {labels: {pool: other}}
    NicNodePolicy gpus: {spec: {nodeSelector: {pool: gpu}, ofedDriver: {version: "24.10-0.7.0.0-0"}}, status: {state: ready}}
    NVIDIADriver default: *driver
    DaemonSet gpu/nvidia-gpu-driver: *driver-set
    Pod gpu/nvidia-gpu-driver-a: *driver-pod
  unless:
    Node n1: {labels: {pool: gpu}}
    NicNodePolicy gpus: *node-policy
  then: error nic-policy-not-ready NicNodePolicy gpus

- fires: info gpu-policy-not-ready NVIDIADriver default
  says: "GPU driver is being built"
  given:
    ClusterPolicy gpu: {status: {state: notReady}}
    NVIDIADriver default: {status: {state: notReady}}
    DaemonSet gpu/nvidia-gpu-driver: *driver-set
    Pod gpu/nvidia-gpu-driver-a: {owner: DaemonSet nvidia-gpu-driver, created: 8m ago, status: {phase: Running, containerStatuses: [{name: c, state: {running: {}}}]}}
  unless: {Pod gpu/nvidia-gpu-driver-a: {created: 2h ago}}
  then: error probe-failing DaemonSet gpu/nvidia-gpu-driver
