# A made-up cluster for `refloat diagnose --demo`: a GPU rollout at ten past three in the morning.
# Three faults are independent of each other: an empty driver version, a hook that lacks a right, and a
# disruption budget that holds a node's drain. One operator is pinned on purpose.
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: root
  namespace: openshift-gitops
  creationTimestamp: "2026-03-10T02:05:00Z"
spec:
  project: default
  source: {repoURL: "https://git.example.com/platform/gpu-stack.git", path: clusters/gpu-east, targetRevision: main}
  destination: {server: "https://kubernetes.default.svc", namespace: openshift-gitops}
  syncPolicy: {automated: {selfHeal: true}}
operation: {sync: {revision: 4f1c9be07a5d2e8836b0c1d94a7e5f3b2c6d8e10}}
status:
  reconciledAt: "2026-03-10T03:11:00Z"
  sync: {status: OutOfSync, revision: 4f1c9be07a5d2e8836b0c1d94a7e5f3b2c6d8e10}
  health: {status: Progressing}
  resources:
    - {group: argoproj.io, kind: Application, namespace: openshift-gitops, name: node-config, status: Synced, syncWave: 1}
    - {group: argoproj.io, kind: Application, namespace: openshift-gitops, name: nfd, status: Synced, syncWave: 2}
    - {group: argoproj.io, kind: Application, namespace: openshift-gitops, name: network-operator, status: Synced, syncWave: 3}
    - {group: argoproj.io, kind: Application, namespace: openshift-gitops, name: gpu-operator, status: Synced, syncWave: 4}
    - {group: argoproj.io, kind: Application, namespace: openshift-gitops, name: openshift-ai, status: OutOfSync, syncWave: 5}
  operationState:
    phase: Running
    startedAt: "2026-03-10T02:05:00Z"
    message: waiting for healthy state of argoproj.io/Application/gpu-operator
    syncResult:
      revision: 4f1c9be07a5d2e8836b0c1d94a7e5f3b2c6d8e10
      resources:
        - {group: argoproj.io, kind: Application, namespace: openshift-gitops, name: gpu-operator, status: Synced, hookPhase: Running}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: node-config
  namespace: openshift-gitops
  creationTimestamp: "2026-03-10T02:05:00Z"
  annotations: {argocd.argoproj.io/sync-wave: "1"}
spec:
  project: default
  source: {repoURL: "https://git.example.com/platform/gpu-stack.git", path: manifests/00-node-config, targetRevision: main}
  destination: {server: "https://kubernetes.default.svc", namespace: openshift-gitops}
  syncPolicy: {automated: {selfHeal: true}}
status:
  reconciledAt: "2026-03-10T03:11:00Z"
  sync: {status: Synced, revision: 4f1c9be07a5d2e8836b0c1d94a7e5f3b2c6d8e10}
  health: {status: Healthy}
  resources:
    - {group: machineconfiguration.openshift.io, kind: MachineConfig, name: 99-worker-iommu, status: Synced}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: nfd
  namespace: openshift-gitops
  creationTimestamp: "2026-03-10T02:05:00Z"
  annotations: {argocd.argoproj.io/sync-wave: "2"}
spec:
  project: default
  source: {repoURL: "https://git.example.com/platform/gpu-stack.git", path: manifests/10-nfd, targetRevision: main}
  destination: {server: "https://kubernetes.default.svc", namespace: openshift-nfd}
  syncPolicy: {automated: {selfHeal: true}}
status:
  reconciledAt: "2026-03-10T03:11:00Z"
  sync: {status: Synced, revision: 4f1c9be07a5d2e8836b0c1d94a7e5f3b2c6d8e10}
  health: {status: Healthy}
  resources:
    - {group: operators.coreos.com, kind: Subscription, namespace: openshift-nfd, name: nfd, status: Synced}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: network-operator
  namespace: openshift-gitops
  creationTimestamp: "2026-03-10T02:05:00Z"
  annotations: {argocd.argoproj.io/sync-wave: "3"}
spec:
  project: default
  source: {repoURL: "https://git.example.com/platform/gpu-stack.git", path: manifests/20-network-operator, targetRevision: main}
  destination: {server: "https://kubernetes.default.svc", namespace: nvidia-network-operator}
  syncPolicy: {automated: {selfHeal: true}}
status:
  reconciledAt: "2026-03-10T03:11:00Z"
  sync: {status: Synced, revision: 4f1c9be07a5d2e8836b0c1d94a7e5f3b2c6d8e10}
  health: {status: Healthy}
  resources:
    - {group: operators.coreos.com, kind: Subscription, namespace: nvidia-network-operator, name: nvidia-network-operator, status: Synced}
    - {group: mellanox.com, kind: NicClusterPolicy, name: nic-cluster-policy, status: Synced, syncWave: 1}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: gpu-operator
  namespace: openshift-gitops
  creationTimestamp: "2026-03-10T02:05:00Z"
  annotations: {argocd.argoproj.io/sync-wave: "4"}
spec:
  project: default
  source: {repoURL: "https://git.example.com/platform/gpu-stack.git", path: manifests/30-gpu-operator, targetRevision: main}
  destination: {server: "https://kubernetes.default.svc", namespace: nvidia-gpu-operator}
  syncPolicy: {automated: {selfHeal: true}}
operation: {sync: {revision: 4f1c9be07a5d2e8836b0c1d94a7e5f3b2c6d8e10}}
status:
  reconciledAt: "2026-03-10T03:11:00Z"
  sync: {status: OutOfSync, revision: 4f1c9be07a5d2e8836b0c1d94a7e5f3b2c6d8e10}
  health: {status: Missing}
  resources:
    - {group: operators.coreos.com, kind: OperatorGroup, namespace: nvidia-gpu-operator, name: gpu, status: OutOfSync}
    - {group: operators.coreos.com, kind: Subscription, namespace: nvidia-gpu-operator, name: gpu-operator-certified, status: OutOfSync}
    - {group: nvidia.com, kind: ClusterPolicy, name: gpu-cluster-policy, status: OutOfSync, syncWave: 1}
  operationState:
    phase: Running
    startedAt: "2026-03-10T02:25:00Z"
    message: waiting for completion of hook batch/Job/wait-for-mofed
    syncResult:
      revision: 4f1c9be07a5d2e8836b0c1d94a7e5f3b2c6d8e10
      resources:
        - {group: batch, kind: Job, namespace: nvidia-gpu-operator, name: wait-for-mofed, status: Synced, hookType: PreSync, hookPhase: Running}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: model-cache
  namespace: openshift-gitops
  creationTimestamp: "2026-03-10T02:05:00Z"
  annotations: {argocd.argoproj.io/sync-wave: "0"}
spec:
  project: default
  source: {repoURL: "https://git.example.com/platform/gpu-stack.git", path: apps/model-cache, targetRevision: main}
  destination: {server: "https://kubernetes.default.svc", namespace: models}
  syncPolicy: {automated: {selfHeal: true}}
status:
  reconciledAt: "2026-03-10T03:11:00Z"
  sync: {status: Synced, revision: 4f1c9be07a5d2e8836b0c1d94a7e5f3b2c6d8e10}
  health: {status: Healthy}
  resources:
    - {group: apps, kind: StatefulSet, namespace: models, name: model-cache, status: Synced}
    - {group: policy, kind: PodDisruptionBudget, namespace: models, name: model-cache, status: Synced}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: wait-for-mofed
  namespace: nvidia-gpu-operator
  creationTimestamp: "2026-03-10T02:25:00Z"
  annotations: {argocd.argoproj.io/hook: PreSync}
  finalizers: [argocd.argoproj.io/hook-finalizer]
spec: {template: {spec: {serviceAccountName: mofed-waiter}}}
status: {active: 1, startTime: "2026-03-10T02:25:00Z"}
---
apiVersion: v1
kind: Pod
metadata:
  name: wait-for-mofed-x7k2p
  namespace: nvidia-gpu-operator
  creationTimestamp: "2026-03-10T02:25:00Z"
  ownerReferences: [{apiVersion: batch/v1, kind: Job, name: wait-for-mofed, controller: true}]
spec: {nodeName: gpu-1, containers: [{name: wait, image: registry.example.com/cli:4.19}]}
status:
  phase: Running
  conditions: [{type: Ready, status: "True"}]
  containerStatuses: [{name: wait, ready: true, state: {running: {}}}]
---
apiVersion: operators.coreos.com/v1alpha1
kind: CatalogSource
metadata:
  name: operators
  namespace: openshift-marketplace
  creationTimestamp: "2026-03-10T02:05:00Z"
status: {connectionState: {lastObservedState: READY}}
---
apiVersion: operators.coreos.com/v1
kind: OperatorGroup
metadata:
  name: nfd
  namespace: openshift-nfd
  creationTimestamp: "2026-03-10T02:05:00Z"
spec: {targetNamespaces: [openshift-nfd]}
---
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata:
  name: nfd
  namespace: openshift-nfd
  creationTimestamp: "2026-03-10T02:05:00Z"
spec: {name: nfd, channel: stable, source: operators, sourceNamespace: openshift-marketplace, installPlanApproval: Manual}
status: {state: UpgradePending, installedCSV: nfd.v4.19.0, currentCSV: nfd.v4.19.1, installPlanRef: {name: install-q8z4d}}
---
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: nfd.v4.19.0
  namespace: openshift-nfd
  creationTimestamp: "2026-03-10T02:05:00Z"
spec:
  install: {spec: {deployments: [{name: nfd}]}}
status: {phase: Succeeded}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: nfd
  namespace: openshift-nfd
  creationTimestamp: "2026-03-10T02:05:00Z"
  ownerReferences: [{apiVersion: operators.coreos.com/v1alpha1, kind: ClusterServiceVersion, name: nfd.v4.19.0, controller: true}]
spec: {replicas: 1}
status: {replicas: 1, readyReplicas: 1, updatedReplicas: 1}
---
apiVersion: operators.coreos.com/v1alpha1
kind: InstallPlan
metadata:
  name: install-q8z4d
  namespace: openshift-nfd
  creationTimestamp: "2026-03-10T02:12:00Z"
spec: {approval: Manual, approved: false, clusterServiceVersionNames: [nfd.v4.19.1]}
status: {phase: RequiresApproval}
---
apiVersion: operators.coreos.com/v1
kind: OperatorGroup
metadata:
  name: nvidia-network-operator
  namespace: nvidia-network-operator
  creationTimestamp: "2026-03-10T02:05:00Z"
spec: {targetNamespaces: [nvidia-network-operator]}
---
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata:
  name: nvidia-network-operator
  namespace: nvidia-network-operator
  creationTimestamp: "2026-03-10T02:05:00Z"
spec: {name: nvidia-network-operator, channel: stable, source: operators, sourceNamespace: openshift-marketplace}
status: {state: AtLatestKnown, installedCSV: nvidia-network-operator.v25.7.0, currentCSV: nvidia-network-operator.v25.7.0}
---
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: nvidia-network-operator.v25.7.0
  namespace: nvidia-network-operator
  creationTimestamp: "2026-03-10T02:05:00Z"
  annotations:
    alm-examples: >-
      [{"kind": "NicClusterPolicy", "spec": {"ofedDriver":
      {"repository": "registry.example.com/mellanox", "image": "doca-driver", "version": "doca3.1.0-25.07-0.9.7.0-0"}}}]
spec:
  install: {spec: {deployments: [{name: nvidia-network-operator}]}}
  customresourcedefinitions: {owned: [{name: nicclusterpolicies.mellanox.com, kind: NicClusterPolicy}]}
status: {phase: Succeeded}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: nvidia-network-operator
  namespace: nvidia-network-operator
  creationTimestamp: "2026-03-10T02:05:00Z"
  ownerReferences: [{apiVersion: operators.coreos.com/v1alpha1, kind: ClusterServiceVersion, name: nvidia-network-operator.v25.7.0, controller: true}]
spec: {replicas: 1}
status: {replicas: 1, readyReplicas: 1, updatedReplicas: 1}
---
apiVersion: mellanox.com/v1alpha1
kind: NicClusterPolicy
metadata:
  name: nic-cluster-policy
  creationTimestamp: "2026-03-10T02:21:00Z"
spec:
  ofedDriver: {repository: registry.example.com/mellanox, image: doca-driver, version: ""}
status:
  state: notReady
  appliedStates: [{name: state-OFED, state: notReady}]
---
apiVersion: v1
kind: Node
metadata:
  name: control-0
  creationTimestamp: "2026-03-10T00:40:00Z"
  labels: {node-role.kubernetes.io/master: ""}
  annotations:
    machineconfiguration.openshift.io/currentConfig: rendered-master-1a7c
    machineconfiguration.openshift.io/desiredConfig: rendered-master-1a7c
    machineconfiguration.openshift.io/state: Done
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata:
  name: control-1
  creationTimestamp: "2026-03-10T00:40:00Z"
  labels: {node-role.kubernetes.io/master: ""}
  annotations:
    machineconfiguration.openshift.io/currentConfig: rendered-master-1a7c
    machineconfiguration.openshift.io/desiredConfig: rendered-master-1a7c
    machineconfiguration.openshift.io/state: Done
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata:
  name: control-2
  creationTimestamp: "2026-03-10T00:40:00Z"
  labels: {node-role.kubernetes.io/master: ""}
  annotations:
    machineconfiguration.openshift.io/currentConfig: rendered-master-1a7c
    machineconfiguration.openshift.io/desiredConfig: rendered-master-1a7c
    machineconfiguration.openshift.io/state: Done
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata:
  name: gpu-1
  creationTimestamp: "2026-03-10T00:40:00Z"
  labels: {node-role.kubernetes.io/worker: ""}
  annotations:
    machineconfiguration.openshift.io/currentConfig: rendered-worker-9e42
    machineconfiguration.openshift.io/desiredConfig: rendered-worker-9e42
    machineconfiguration.openshift.io/state: Done
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata:
  name: gpu-2
  creationTimestamp: "2026-03-10T00:40:00Z"
  labels: {node-role.kubernetes.io/worker: ""}
  annotations:
    machineconfiguration.openshift.io/currentConfig: rendered-worker-5b30
    machineconfiguration.openshift.io/desiredConfig: rendered-worker-9e42
    machineconfiguration.openshift.io/state: Working
    machineconfiguration.openshift.io/desiredDrain: drain-rendered-worker-9e42
    machineconfiguration.openshift.io/lastAppliedDrain: uncordon-rendered-worker-5b30
spec:
  unschedulable: true
  taints: [{key: node.kubernetes.io/unschedulable, effect: NoSchedule, timeAdded: "2026-03-10T02:19:00Z"}]
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfigPool
metadata:
  name: master
  creationTimestamp: "2026-03-10T00:40:00Z"
spec: {nodeSelector: {matchLabels: {node-role.kubernetes.io/master: ""}}}
status: {machineCount: 3, updatedMachineCount: 3}
---
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfigPool
metadata:
  name: worker
  creationTimestamp: "2026-03-10T00:40:00Z"
spec:
  nodeSelector: {matchLabels: {node-role.kubernetes.io/worker: ""}}
  configuration: {name: rendered-worker-9e42, source: [{name: 99-worker-iommu}]}
status:
  machineCount: 2
  updatedMachineCount: 1
  unavailableMachineCount: 1
  conditions: [{type: Updating, status: "True", lastTransitionTime: "2026-03-10T02:06:00Z"}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: model-cache
  namespace: models
  creationTimestamp: "2026-03-10T01:10:00Z"
spec: {replicas: 1}
status: {replicas: 1, readyReplicas: 1, updatedReplicas: 1}
---
apiVersion: v1
kind: Pod
metadata:
  name: model-cache-0
  namespace: models
  creationTimestamp: "2026-03-10T01:10:00Z"
  labels: {app: model-cache}
  ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: model-cache, controller: true}]
spec: {nodeName: gpu-2}
status:
  phase: Running
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: model-cache
  namespace: models
  creationTimestamp: "2026-03-10T01:10:00Z"
spec: {minAvailable: 1, selector: {matchLabels: {app: model-cache}}}
status: {disruptionsAllowed: 0, currentHealthy: 1, desiredHealthy: 1, expectedPods: 1}
---
apiVersion: config.openshift.io/v1
kind: ClusterOperator
metadata:
  name: authentication
  creationTimestamp: "2026-03-10T00:40:00Z"
status: {conditions: [{type: Available, status: "True"}, {type: Degraded, status: "False"}]}
---
apiVersion: config.openshift.io/v1
kind: ClusterOperator
metadata:
  name: etcd
  creationTimestamp: "2026-03-10T00:40:00Z"
status: {conditions: [{type: Available, status: "True"}, {type: Degraded, status: "False"}]}
---
apiVersion: config.openshift.io/v1
kind: ClusterOperator
metadata:
  name: ingress
  creationTimestamp: "2026-03-10T00:40:00Z"
status: {conditions: [{type: Available, status: "True"}, {type: Degraded, status: "False"}]}
---
apiVersion: config.openshift.io/v1
kind: ClusterOperator
metadata:
  name: kube-apiserver
  creationTimestamp: "2026-03-10T00:40:00Z"
status: {conditions: [{type: Available, status: "True"}, {type: Degraded, status: "False"}]}
---
apiVersion: config.openshift.io/v1
kind: ClusterOperator
metadata:
  name: machine-config
  creationTimestamp: "2026-03-10T00:40:00Z"
status: {conditions: [{type: Available, status: "True"}, {type: Degraded, status: "False"}]}
---
apiVersion: config.openshift.io/v1
kind: ClusterOperator
metadata:
  name: network
  creationTimestamp: "2026-03-10T00:40:00Z"
status: {conditions: [{type: Available, status: "True"}, {type: Degraded, status: "False"}]}
---
apiVersion: config.openshift.io/v1
kind: ClusterVersion
metadata:
  name: version
  creationTimestamp: "2026-03-10T00:40:00Z"
status: {desired: {version: 4.19.12}, conditions: [{type: Available, status: "True"}]}
