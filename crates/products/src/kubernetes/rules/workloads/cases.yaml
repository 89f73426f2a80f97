- fires: error unschedulable Deployment shop/web
  says: "offers nvidia.com/gpu"
  base: [web, web-down, nodes]
  given:
    Pod shop/web-1-a: {spec: {nodeName: null, containers: [{name: web, resources: {limits: {nvidia.com/gpu: 1}}}]}, status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", message: "0/1 nodes are available"}]}}
  unless:
    ClusterPolicy gpu: {status: {state: notReady}}
  then: error gpu-policy-not-ready ClusterPolicy gpu

- fires: error unschedulable Deployment shop/web
  says: "does not tolerate taint nvidia.com/gpu"
  base: [web, web-down, nodes]
  given:
    Pod shop/web-1-a: {spec: {nodeName: null, containers: [{name: web, resources: {limits: {nvidia.com/gpu: 1}}}]}, status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", message: "1 node(s) were unschedulable"}]}}
    Node n1: {spec: {taints: [{key: nvidia.com/gpu, effect: NoSchedule}]}, status: {allocatable: {nvidia.com/gpu: "8"}}}
  unless:
    Pod shop/web-1-a: {spec: {tolerations: [{key: nvidia.com/gpu, operator: Exists}]}}
    Node n1: {spec: {unschedulable: true}}
  then: error node-cordoned Node n1

- fires: error service-account-missing Deployment shop/web
  says: "ServiceAccount web does not exist"
  base: [web, web-without-pods]
  given:
    ReplicaSet shop/web-1: {status: {conditions: [{type: ReplicaFailure, status: "True", message: "error looking up service account shop/web: serviceaccount \"web\" not found"}]}}
  unless:
    ReplicaSet shop/web-1: {status: {conditions: [{type: ReplicaFailure, status: "True", message: "violates PodSecurity \"restricted\""}]}}
  then: error pods-refused Deployment shop/web

- fires: error quota-exceeded ResourceQuota shop/small
  says: "limited: pods=2"
  base: [web, web-without-pods]
  given:
    ReplicaSet shop/web-1: {status: {conditions: [{type: ReplicaFailure, status: "True", message: "pods \"x\" is forbidden: exceeded quota: small, requested: pods=1, used: pods=2, limited: pods=2"}]}}
    ResourceQuota shop/small: {}
  unless:
    ReplicaSet shop/web-1: {status: {conditions: []}}
  then: error not-ready Deployment shop/web

- fires: error pods-refused Deployment shop/web
  says: "refused: unable to validate"
  base: [web, web-without-pods]
  given:
    ReplicaSet shop/web-1: {status: {conditions: [{type: ReplicaFailure, status: "True", message: "pods \"x\" is forbidden: unable to validate against any security context constraint"}]}}
  unless:
    ReplicaSet shop/web-1: {status: {conditions: []}}
  then: error not-ready Deployment shop/web

- fires: error job-failed CronJob shop/backup
  says: "backup-1 failed: DeadlineExceeded"
  given:
    CronJob shop/backup: {}
    Job shop/backup-1: {owner: CronJob backup, status: {conditions: [{type: Failed, status: "True", reason: DeadlineExceeded}]}}
  unless:
    Job shop/backup-2: {owner: CronJob backup, created: 1h ago, status: {conditions: [{type: Complete, status: "True"}]}}

- fires: error claim-pending PersistentVolumeClaim shop/data
  says: "gp2 does not exist; did you mean gp3?"
  given:
    StorageClass gp3: {volumeBindingMode: WaitForFirstConsumer}
    PersistentVolumeClaim shop/data: {spec: {storageClassName: gp2}, status: {phase: Pending}}
  unless:
    PersistentVolumeClaim shop/data: {spec: {storageClassName: gp3}}

- fires: info rollout-advancing Deployment shop/web
  says: "is rolling out"
  base: [app, web, web-down]
  given:
    Application argocd/shop: {status: {health: {status: Progressing, lastTransitionTime: 40m ago}}}
    Pod shop/web-1-a: {created: 1m ago}
    Pod shop/web-1-b: {owner: ReplicaSet web-1, created: 3m ago, status: {conditions: [{type: Ready, status: "True"}]}}
  unless:
    Pod shop/web-1-b: {created: 40m ago}
  then: error not-ready Deployment shop/web

- fires: error unschedulable Deployment shop/web
  says: "Insufficient cpu"
  base: [web, web-down, nodes]
  given:
    Node n1: {status: {allocatable: {cpu: "8"}}}
    Pod shop/web-1-a:
      spec: {nodeName: null, containers: [{name: web, resources: {requests: {cpu: "4"}}}]}
      status: {conditions: [{type: PodScheduled, status: "False", message: "1 Insufficient cpu, 1 node(s) were unschedulable"}]}
  unless:
    Node n1: {spec: {unschedulable: true}}
  then: error node-cordoned Node n1

- fires: error unschedulable Deployment shop/web
  says: "no node matches its node affinity, zone In (b); for that label the nodes have a"
  base: &unplaced [web, web-down, nodes, web-unplaced]
  given:
    Pod shop/web-1-a:
      spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [b]}]}]}}}}
  unless: &gone {Deployment shop/web: null, ReplicaSet shop/web-1: null, Pod shop/web-1-a: null}

- fires: error unschedulable Deployment shop/web
  says: "it requests 9Gi of memory, more than any node has; the largest has 8Gi"
  base: *unplaced
  given:
    Pod shop/web-1-a: {spec: {initContainers: [{name: a, resources: {requests: {memory: 9Gi}}}]}}
  unless: *gone

- fires: error unschedulable Deployment shop/web
  says: "the most is 1, while the rollout keeps its own old pods"
  base: &rolling [web, web-down, nodes, web-unplaced, web-old-pod]
  given:
    Pod shop/web-1-a: {spec: {containers: [{name: web, resources: {requests: {cpu: "3"}}}]}}
  unless: *gone

- fires: error unschedulable Deployment shop/web
  says: "its hostPort 80 is taken on node n1 by its own old pod"
  base: *rolling
  given:
    Pod shop/web-1-a: {spec: {containers: [{name: web, ports: [{containerPort: 80, hostPort: 80}]}]}}
  unless: *gone

- fires: error unschedulable Deployment shop/web
  says: "its own old pods hold each place"
  base: *rolling
  given:
    Pod shop/web-1-a:
      spec: {affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {matchLabels: {app: web}}}]}}}
      status: {conditions: [{type: PodScheduled, status: "False", message: "1 node(s) didn't match pod anti-affinity rules"}]}
  unless: *gone

- fires: error unschedulable Deployment shop/web
  says: "maxSkew of 1 over zone; there are 1 in a and 0 in b"
  base: *rolling
  given:
    Node n2: {labels: {zone: b}, spec: {taints: [{key: dedicated, effect: NoSchedule}]}}
    Pod shop/web-1-a:
      spec: {topologySpreadConstraints: [{topologyKey: zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}]}
      status: {conditions: [{type: PodScheduled, status: "False", message: "1 node(s) didn't match pod topology spread constraints"}]}
  unless: *gone

- fires: error unschedulable Deployment shop/web
  says: "the node affinity of its volume disk asks for zone In (b)"
  base: *unplaced
  given:
    Pod shop/web-1-a: {spec: {volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]}}
    PersistentVolumeClaim shop/data: {spec: {volumeName: disk}, status: {phase: Bound}}
    PersistentVolume disk: {spec: {nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [b]}]}]}}}}
  unless: *gone

- fires: error claim-pending PersistentVolumeClaim shop/data
  says: "volume disk is too small, with 1Gi where the claim requests 3Gi, and lacks the access mode ReadWriteMany"
  base: [static-claim]
  given:
    PersistentVolumeClaim shop/data: {spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 3Gi}}}}
  unless: &bound {PersistentVolumeClaim shop/data: {status: {phase: Bound}}}

- fires: error claim-pending PersistentVolumeClaim shop/data
  says: "is Released, and its claimRef still reserves it for the deleted claim shop/data"
  base: [static-claim]
  given:
    PersistentVolume disk: {spec: {claimRef: {namespace: shop, name: data, uid: old}}, status: {phase: Released}}
  unless: *bound

- fires: error claim-pending PersistentVolumeClaim shop/data
  says: "does not match the claim's selector tier=fast, with the labels tier=slow"
  base: [static-claim]
  given:
    PersistentVolumeClaim shop/data: {spec: {selector: {matchLabels: {tier: fast}}}}
    PersistentVolume disk: {labels: {tier: slow}}
  unless: *bound

- fires: error scheduler-absent Deployment shop/web
  says: "schedulerName volcano, and no scheduler of that name is running"
  base: [web, web-down]
  given:
    Pod shop/web-1-a: {spec: {nodeName: null, schedulerName: volcano}, status: {phase: Pending, conditions: null}}
  unless:
    Pod shop/web-1-a: {spec: {schedulerName: null}}
    Pod kube-system/kube-scheduler-a:
      labels: {component: kube-scheduler}
      status: {containerStatuses: [{name: a, restartCount: 9, state: {waiting: {reason: CrashLoopBackOff}}}]}
  then: error crash-loop Pod kube-system/kube-scheduler-a

- fires: error scheduling-gated Deployment shop/web
  says: "gate example.com/approval"
  base: [web, web-down]
  given:
    Pod shop/web-1-a:
      spec: {nodeName: null, schedulingGates: [{name: example.com/approval}]}
      status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: SchedulingGated}]}
  unless: *gone

- fires: error sidecar-holds-job Job shop/migrate
  says: "the sidecar proxy keeps running"
  given:
    Job shop/migrate: {status: {active: 1}}
    Pod shop/migrate-a:
      owner: Job migrate
      status:
        phase: Running
        conditions: [{type: Ready, status: "False"}]
        containerStatuses: [{name: app, state: {terminated: {exitCode: 0}}}, {name: proxy, ready: true, state: {running: {}}}]
  unless:
    Pod shop/migrate-a: {status: {conditions: [{type: Ready, status: "True"}], containerStatuses: [{name: app, ready: true, state: {running: {}}}]}}

- fires: error job-failed Job shop/migrate
  says: "has failed 4 times: its connection to 10.96.0.7:5432 is refused"
  base: [db]
  given:
    Job shop/migrate: {status: {failed: 4}}
    Pod shop/migrate-a:
      owner: Job migrate
      log: "error: dial tcp 10.96.0.7:5432: connect: connection refused"
      status: {phase: Failed, containerStatuses: [{name: app, state: {terminated: {exitCode: 1}}}]}
  unless:
    Job shop/migrate: {status: {failed: 1}}

- fires: warning pod-evicted Deployment shop/web
  says: 'emptyDir volume "cache" exceeds the limit "10Mi"'
  base: [web]
  given:
    Pod shop/web-1-b:
      owner: ReplicaSet web-1
      created: 5m ago
      status: {phase: Failed, reason: Evicted, message: 'Usage of emptyDir volume "cache" exceeds the limit "10Mi".'}
  unless:
    Pod shop/web-1-b: {created: 5h ago}

- fires: error rollout-awaits-old-pod StatefulSet shop/log
  says: "kubectl delete pod/log-0"
  given:
    StatefulSet shop/log: {spec: {replicas: 1}, status: {replicas: 1, updateRevision: log-good}}
    Pod shop/log-0:
      owner: StatefulSet log
      labels: {controller-revision-hash: log-bad}
      status: {containerStatuses: [{name: log, restartCount: 9, state: {waiting: {reason: CrashLoopBackOff}}}]}
  unless:
    StatefulSet shop/log: {status: {updateRevision: log-bad}}
  then: error crash-loop StatefulSet shop/log

- fires: warning rollout-paused Deployment shop/web
  says: "only 0 of 1 pods have its present template"
  base: [web]
  given:
    Deployment shop/web: {spec: {paused: true}, status: {conditions: [{type: Progressing, status: Unknown, reason: DeploymentPaused}]}}
  unless:
    Deployment shop/web: {status: {updatedReplicas: 1}}

- fires: warning daemon-set-selects-nothing DaemonSet shop/agent
  says: "for that label the nodes have linux"
  given:
    Node n1: {labels: {kubernetes.io/os: linux}}
    DaemonSet shop/agent: {spec: {template: {spec: {nodeSelector: {kubernetes.io/os: Linux}}}}, status: {desiredNumberScheduled: 0}}
  unless:
    DaemonSet shop/agent: {spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}}}}}

# This rollout may stop an old pod, so its surge pod is only waiting for that.
- fires: info unschedulable Deployment shop/web
  says: "its hostPort 80 is taken on node n1, by Deployment web"
  base: *rolling
  given:
    Deployment shop/web: {spec: {strategy: {rollingUpdate: {maxUnavailable: 1}}}}
    Pod shop/web-1-a: {created: 10s ago, spec: {containers: [{name: web, ports: [{containerPort: 80, hostPort: 80}]}]}}
  unless:
    Deployment shop/web: {spec: {strategy: null}}
  then: error unschedulable Deployment shop/web

- fires: error claim-pending PersistentVolumeClaim shop/a
  says: "and 1 more are Pending: the provisioner ebs.csi.aws.com of StorageClass gp2 is not installed"
  base: [two-claims]
  given:
    CSIDriver efs.csi.aws.com: {}
    Deployment kube-system/efs-csi-controller: {spec: {replicas: 0}}
  unless: {PersistentVolumeClaim shop/a: {status: {phase: Bound}}, PersistentVolumeClaim shop/b: null}

- fires: error claim-pending PersistentVolumeClaim shop/a
  says: "does not run, since Deployment ebs-csi-controller is scaled to zero"
  base: [two-claims]
  given:
    CSIDriver ebs.csi.aws.com: {}
    Deployment kube-system/ebs-csi-controller: {spec: {replicas: 0}}
  unless: {Deployment kube-system/ebs-csi-controller: {spec: {replicas: 2}}}
  then: error not-ready Deployment kube-system/ebs-csi-controller

- fires: error claim-pending PersistentVolumeClaim shop/a
  says: "and 1 more are Pending: could not create volume"
  never: [not installed]
  base: [two-claims]
  given:
    Event shop/a: {type: Warning, reason: ProvisioningFailed, involvedObject: {kind: PersistentVolumeClaim, namespace: shop, name: a}, message: "could not create volume pvc-11111111-2222-3333-4444-555555555555: UnauthorizedOperation"}
    Event shop/b: {type: Warning, reason: ProvisioningFailed, involvedObject: {kind: PersistentVolumeClaim, namespace: shop, name: b}, message: "could not create volume pvc-66666666-7777-8888-9999-000000000000: UnauthorizedOperation"}
  unless: {PersistentVolumeClaim shop/a: {status: {phase: Bound}}, PersistentVolumeClaim shop/b: null}
