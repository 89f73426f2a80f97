# Clusters that cases start from. The first four are healthy; the others are patches over them.
app:
  AppProject argocd/default: {}
  Application argocd/shop:
    spec:
      destination: {server: "https://kubernetes.default.svc", namespace: shop}
      source: {repoURL: "https://git.example/shop.git", path: shop}
      syncPolicy: {automated: {selfHeal: true}}
    status:
      sync: {status: Synced, revision: aaa}
      health: {status: Healthy}
      resources: [{group: apps, kind: Deployment, namespace: shop, name: web, status: Synced}]
web:
  Deployment shop/web:
    spec: {replicas: 1, template: {metadata: {labels: {app: web}}}}
    status: {replicas: 1, readyReplicas: 1}
  ReplicaSet shop/web-1: {owner: Deployment web, spec: {replicas: 1}, status: {replicas: 1, readyReplicas: 1}}
  Pod shop/web-1-a:
    owner: ReplicaSet web-1
    labels: {app: web}
    spec: {nodeName: n1, containers: [{name: web, image: "web:1", resources: {limits: {memory: 64Mi}}}]}
    status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
operator:
  OperatorGroup nfd/group: {}
  CatalogSource nfd/catalog: {status: {connectionState: {lastObservedState: READY}}}
  Subscription nfd/nfd:
    spec: {name: nfd, channel: stable, source: catalog, sourceNamespace: nfd}
    status: {state: AtLatestKnown, installedCSV: nfd.v1, currentCSV: nfd.v1, installPlanRef: {name: install-1}}
  InstallPlan nfd/install-1: {spec: {approved: true, clusterServiceVersionNames: [nfd.v1]}, status: {phase: Complete}}
  ClusterServiceVersion nfd/nfd.v1:
    spec:
      install: {spec: {deployments: [{name: nfd}]}}
      installModes: [{type: OwnNamespace, supported: true}]
      customresourcedefinitions: {owned: [{name: features.nfd.example.com, kind: Feature}]}
    status: {phase: Succeeded}
  Deployment nfd/nfd: {owner: ClusterServiceVersion nfd.v1, status: {readyReplicas: 1}}
nodes:
  Node n1:
    labels: {worker: ""}
    annotations: {machineconfiguration.openshift.io/currentConfig: a, machineconfiguration.openshift.io/desiredConfig: a}
    status: {conditions: [{type: Ready, status: "True", lastTransitionTime: 24h ago}]}
  MachineConfigPool worker:
    spec: {nodeSelector: {matchLabels: {worker: ""}}}
    status: {machineCount: 1, updatedMachineCount: 1}
# Two nodes of Kubernetes 1.30, and an OpenShift 4.17 to put over them. Both are healthy, and ready for an update.
two-nodes:
  Node n1:
    labels: {worker: "", kubernetes.io/hostname: n1}
    status: &room {allocatable: {cpu: "4", memory: 8Gi}, nodeInfo: {kubeletVersion: v1.30.4}, conditions: [{type: Ready, status: "True"}]}
  Node n2: {labels: {worker: "", kubernetes.io/hostname: n2}, status: *room}
openshift:
  ClusterVersion version:
    spec: {channel: stable-4.18}
    status:
      desired: {version: 4.17.3}
      history: [{state: Completed, version: 4.17.3}, {state: Completed, version: 4.17.1}]
      availableUpdates: [{version: 4.17.9}, {version: 4.18.2}]
  ClusterOperator dns: {status: {conditions: [{type: Available, status: "True"}]}}
  MachineConfigPool worker:
    spec: {nodeSelector: {matchLabels: {worker: ""}}}
    status: {machineCount: 2, updatedMachineCount: 2}

web-twice:
  Deployment shop/web: {spec: {replicas: 2}, status: {replicas: 2, readyReplicas: 2}}
  ReplicaSet shop/web-1: {spec: {replicas: 2}, status: {replicas: 2, readyReplicas: 2}}
  Pod shop/web-1-b:
    owner: ReplicaSet web-1
    labels: {app: web}
    spec: {nodeName: n2}
    status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
web-hook:
  Namespace shop: {labels: {name: shop}}
  Service shop/hook: {spec: {selector: {app: web}}}
web-down:
  Deployment shop/web: {status: {readyReplicas: 0}}
  ReplicaSet shop/web-1: {status: {readyReplicas: 0}}
  Pod shop/web-1-a: {status: {conditions: [{type: Ready, status: "False"}]}}
web-crashing:
  Pod shop/web-1-a:
    status:
      containerStatuses:
        - {name: web, restartCount: 9, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 2}}}
web-without-pods:
  Deployment shop/web: {status: {replicas: 0, readyReplicas: 0}}
  ReplicaSet shop/web-1: {status: {replicas: 0, readyReplicas: 0}}
  Pod shop/web-1-a: null
syncing:
  Application argocd/shop:
    operation: {sync: {revision: aaa}}
    status:
      sync: {status: OutOfSync}
      operationState: {phase: Running, startedAt: 47m ago, message: waiting, syncResult: {revision: aaa}}
sync-failed:
  Application argocd/shop:
    status:
      sync: {status: OutOfSync}
      operationState: {phase: Failed, startedAt: 47m ago, message: it failed, syncResult: {revision: aaa}}
hook:
  Application argocd/shop:
    status:
      operationState:
        syncResult:
          resources: [{group: batch, kind: Job, namespace: shop, name: migrate, hookType: PreSync, hookPhase: Running}]
  Job shop/migrate:
    annotations: {argocd.argoproj.io/hook: PreSync}
    finalizers: [argocd.argoproj.io/hook-finalizer]
    spec: {template: {spec: {serviceAccountName: migrator}}}
    status: {active: 1}
  Pod shop/migrate-a:
    owner: Job migrate
    status:
      phase: Running
      conditions: [{type: Ready, status: "True"}]
      containerStatuses: [{name: run, ready: true, state: {running: {}}}]
unresolved:
  Subscription nfd/nfd: {status: {state: null, installedCSV: null, currentCSV: null, installPlanRef: null}}
  InstallPlan nfd/install-1: null
  ClusterServiceVersion nfd/nfd.v1: null
  Deployment nfd/nfd: null
pinned:
  Subscription nfd/nfd:
    spec: {installPlanApproval: Manual}
    status: {state: UpgradePending, currentCSV: nfd.v2, installPlanRef: {name: install-2}}
  InstallPlan nfd/install-2: {spec: {clusterServiceVersionNames: [nfd.v2]}, status: {phase: RequiresApproval}}
draining:
  Node n1:
    annotations:
      machineconfiguration.openshift.io/desiredConfig: b
      machineconfiguration.openshift.io/desiredDrain: drain-b
      machineconfiguration.openshift.io/state: Working
    spec: {unschedulable: true, taints: [{key: node.kubernetes.io/unschedulable, effect: NoSchedule, timeAdded: 20m ago}]}
  MachineConfigPool worker: {status: {updatedMachineCount: 0}}
namespace-going:
  Namespace shop: {deleted: 1h ago}
cordoned:
  Node n1: {spec: {unschedulable: true, taints: [{key: node.kubernetes.io/unschedulable, effect: NoSchedule, timeAdded: 20m ago}]}}
web-budget:
  PodDisruptionBudget shop/web:
    spec: {selector: {matchLabels: {app: web}}}
    status: {disruptionsAllowed: 0, currentHealthy: 1, desiredHealthy: 1, expectedPods: 1}
claim-going:
  PersistentVolumeClaim shop/data: {deleted: 1h ago, finalizers: [kubernetes.io/pvc-protection], spec: {volumeName: disk}}
  PersistentVolume disk: {spec: {persistentVolumeReclaimPolicy: Delete}}
dead-webhook:
  Namespace shop: {}
  ValidatingWebhookConfiguration guard: {webhooks: [{name: guard.example, clientConfig: {service: {namespace: shop, name: hook}}}]}
helm-pending:
  Secret shop/sh.helm.release.v1.db.v1: {labels: {owner: helm, name: db, version: "1", status: deployed}}
  Secret shop/sh.helm.release.v1.db.v2: {created: 20m ago, labels: {owner: helm, name: db, version: "2", status: pending-upgrade}}
db:
  Service shop/db: {spec: {selector: {app: db}, clusterIP: 10.96.0.7, ports: [{port: 5432, targetPort: 5432}]}}
  Deployment shop/db:
    spec: {replicas: 1, template: {metadata: {labels: {app: db}}}}
    status: {replicas: 1, readyReplicas: 1}
  ReplicaSet shop/db-1:
    owner: Deployment db
    spec: {replicas: 1, template: {spec: {containers: [{name: db, readinessProbe: {tcpSocket: {port: 5432}}}]}}}
    status: {replicas: 1, readyReplicas: 1}
  Pod shop/db-1-a:
    owner: ReplicaSet db-1
    labels: {app: db}
    spec: {nodeName: n1, containers: [{name: db, ports: [{name: sql, containerPort: 5432}]}]}
    status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
web-calls-db:
  Deployment shop/web: {spec: {template: {spec: &calls {containers: [{name: web, env: [{name: DB_ADDR, value: "db:5432"}]}]}}}}
  ReplicaSet shop/web-1: {spec: {template: {spec: *calls}}}
  Pod shop/web-1-a: {spec: *calls}
db-parked:
  Deployment shop/db: {spec: {replicas: 0}, status: {replicas: 0, readyReplicas: 0}}
  ReplicaSet shop/db-1: null
  Pod shop/db-1-a: null
web-unplaced:
  Pod shop/web-1-a:
    spec: {nodeName: null}
    status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", message: "0/1 nodes are available"}]}
  Node n1: {labels: {kubernetes.io/hostname: n1, zone: a}, status: {allocatable: {cpu: "4", memory: 8Gi}}}
web-old-pod:
  ReplicaSet shop/web-0: {owner: Deployment web, spec: {replicas: 1}, status: {replicas: 1, readyReplicas: 1}}
  Pod shop/web-0-a:
    owner: ReplicaSet web-0
    labels: {app: web}
    spec: {nodeName: n1, containers: [{name: web, ports: [{containerPort: 80, hostPort: 80}], resources: {requests: {cpu: "3"}}}]}
    status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
web-creating:
  Pod shop/web-1-a: {status: {phase: Pending, containerStatuses: [{name: web, state: {waiting: {reason: ContainerCreating}}}]}}
web-unready:
  Pod shop/web-1-a: {status: {containerStatuses: [{name: web, state: {running: {startedAt: 1h ago}}}]}}
  Event shop/probe: {type: Warning, reason: Unhealthy, count: 9, involvedObject: {kind: Pod, namespace: shop, name: web-1-a}}
static-claim:
  PersistentVolumeClaim shop/data:
    spec: {storageClassName: "", accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
    status: {phase: Pending}
  PersistentVolume disk: {spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce]}, status: {phase: Available}}
# The Machine API with a set that wants one Machine. The case says how that one fares.
machines:
  MachineSet machines/infra: {spec: {replicas: 1}, status: {replicas: 1}}
  Machine machines/infra-a:
    owner: MachineSet infra
    spec: {metadata: {labels: {infra: ""}}}
# A kubelet without a certificate asks for one for the node n2.
joining:
  CertificateSigningRequest csr-a:
    created: 1h ago
    spec:
      signerName: kubernetes.io/kube-apiserver-client-kubelet
      username: "system:serviceaccount:openshift-machine-config-operator:node-bootstrapper"
      request: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlHdk1HTUNBUUF3TURFVk1CTUdBMVVFQ2d3TWMzbHpkR1Z0T201dlpHVnpNUmN3RlFZRFZRUUREQTV6ZVhOMApaVzA2Ym05a1pUcHVNakFxTUFVR0F5dGxjQU1oQUNyanY4bFFkb1h6ZGFpR1VWK3o2cWlBSGo2d1lGbll5OEU5ClcwNEJObnYxb0FBd0JRWURLMlZ3QTBFQUVrNzFEUnA4Q3RBYzZob2ZKV2xNUXRobVVpNEtzUUZjNTNHNThmUFYKZ2oxeXpnZW9VdmNSeTVHNnAwMTFYU2ZubFZlOHlIbyt1VEtlSnZRQ0hhd0RDZz09Ci0tLS0tRU5EIENFUlRJRklDQVRFIFJFUVVFU1QtLS0tLQo=
updating:
  ClusterVersion version:
    status:
      desired: {version: 4.18.1}
      history: [{state: Partial, version: 4.18.1, startedTime: 3h ago}]
      conditions: [{type: Progressing, status: "True", lastTransitionTime: 3h ago, message: "Working towards 4.18.1: 700 of 900 done, waiting on dns"}]
  ClusterOperator dns: {status: {versions: [{name: operator, version: 4.17.3}], conditions: [{type: Available, status: "True", lastTransitionTime: 24h ago}]}}
ingress:
  Application argocd/shop:
    status:
      health: {status: Progressing}
      resources: [{group: networking.k8s.io, kind: Ingress, namespace: shop, name: web, status: Synced}]
  Ingress shop/web: {spec: {ingressClassName: traefik}}
  IngressClass traefik: {spec: {controller: traefik.io/ingress-controller}}
  Deployment edge/traefik: {spec: {replicas: 1, template: {metadata: {labels: {app: traefik}}}}, status: {readyReplicas: 1}}
two-claims:
  StorageClass gp2: {provisioner: kubernetes.io/aws-ebs}
  PersistentVolumeClaim shop/a: &unbound
    annotations: {volume.kubernetes.io/storage-provisioner: ebs.csi.aws.com}
    spec: {storageClassName: gp2}
    status: {phase: Pending}
  PersistentVolumeClaim shop/b: *unbound
# Flux applies the Deployment of `web`. This one is healthy too.
flux:
  Deployment flux/kustomize-controller: {spec: {replicas: 1}, status: {replicas: 1, readyReplicas: 1}}
  GitRepository flux/git:
    spec: {url: "ssh://git@git.example/fleet", secretRef: {name: key}}
    status: {artifact: {revision: "main@sha1:aaa", lastUpdateTime: 3h ago}, conditions: [{type: Ready, status: "True"}]}
  Kustomization flux/apps:
    spec: {path: ./apps, prune: true, wait: true, timeout: 5m, sourceRef: {kind: GitRepository, name: git}}
    status:
      lastAppliedRevision: "main@sha1:aaa"
      lastAttemptedRevision: "main@sha1:aaa"
      inventory: {entries: [{id: shop_web_apps_Deployment}]}
      conditions: [{type: Ready, status: "True", lastTransitionTime: 8m ago}]
flux-dependent:
  Kustomization flux/routes:
    spec: {dependsOn: [{name: apps}], sourceRef: {kind: GitRepository, name: git}}
    status: {conditions: [{type: Ready, status: "False", reason: DependencyNotReady, message: "dependency 'flux/apps' is not ready"}]}
flux-spent:
  HelmRelease shop/web:
    status:
      lastAttemptedReleaseAction: install
      conditions:
        - {type: Stalled, status: "True", reason: RetriesExceeded, message: "Failed to install after 1 attempt(s)"}
        - {type: Ready, status: "False", reason: InstallFailed, message: "Helm install failed for release shop/web with chart web@1: context deadline exceeded"}
  Deployment shop/web: {labels: {helm.toolkit.fluxcd.io/name: web, helm.toolkit.fluxcd.io/namespace: shop}}
web-unpullable:
  Deployment shop/web: {status: {readyReplicas: 0}}
  ReplicaSet shop/web-1: {status: {readyReplicas: 0}}
  Pod shop/web-1-a:
    status:
      phase: Pending
      conditions: [{type: Ready, status: "False"}]
      containerStatuses: [{name: web, image: "web:1", state: {waiting: {reason: ImagePullBackOff, message: "manifest unknown"}}}]
