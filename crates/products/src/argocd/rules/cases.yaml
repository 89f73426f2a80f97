- fires: error argocd-down StatefulSet argocd/argocd-application-controller
  says: "scaled to zero"
  plan: ["ScaleUp StatefulSet disruptive?"]
  base: [app]
  given:
    StatefulSet argocd/argocd-application-controller: {spec: {replicas: 0}}
  unless:
    StatefulSet argocd/argocd-application-controller: {spec: {replicas: 1}, status: {readyReplicas: 1}}

- fires: warning argocd-down Application argocd/shop
  says: "over an hour"
  base: [app]
  given:
    Application argocd/shop: {status: {reconciledAt: 3h ago}}
  unless:
    ConfigMap argocd/argocd-cm: {data: {timeout.reconciliation: 0s}}

- fires: error unlistable-kind Application argocd/shop
  says: "Widget.x.io may not be listed by argo"
  base: [app]
  given:
    Application argocd/shop: {status: {conditions: [{type: ComparisonError, message: "failed to load initial state of resource Widget.x.io: User \"argo\" cannot list resource \"widgets\" in API group \"x.io\" at the cluster scope"}]}}
  unless:
    Application argocd/shop: {status: {conditions: [{type: ComparisonError, message: "dial tcp: i/o timeout"}]}}
  then: error app-error Application argocd/shop

- fires: error project-missing Application argocd/shop
  says: "AppProject default"
  base: [app]
  given:
    Application argocd/shop: {status: {conditions: [{type: InvalidSpecError, message: "Application referencing project default which does not exist"}]}}
  unless:
    Application argocd/shop: {status: {conditions: [{type: OrphanedResourceWarning, message: "project has a thing which does not exist"}]}}

- fires: error app-stuck-deleting Application argocd/shop
  says: "terminate-op shop"
  plan: ["Terminate Application disruptive?"]
  base: [app, syncing, hook]
  given:
    Application argocd/shop: {deleted: 1h ago, finalizers: [resources-finalizer.argocd.argoproj.io]}
  unless:
    Application argocd/shop: {deleted: null}
  then: error hook-running Job shop/migrate

- fires: error confirmation-pending Application argocd/shop
  says: "prune ConfigMap old"
  base: [app, syncing]
  given:
    Application argocd/shop: {status: {operationState: {message: "waiting for pruning confirmation of /ConfigMap/old"}}}
  unless:
    Application argocd/shop: {operation: null, status: {sync: {status: Synced}, operationState: {phase: Succeeded}}}

- fires: error operation-orphaned Application argocd/shop
  says: "argocd app sync shop"
  plan: [Sync Application safe]
  base: [app, syncing]
  given:
    Application argocd/shop: {operation: null}
  unless:
    Application argocd/shop: {operation: {sync: {}}}
  then: error sync-waiting Application argocd/shop

- fires: error project-refusal Application argocd/shop
  says: "clusterResourceWhitelist"
  plan: ["Sync Application safe?"]
  base: [app, sync-failed]
  given:
    Application argocd/shop: {status: {operationState: {syncResult: {resources: [{group: apps, kind: Deployment, namespace: shop, name: web, status: SyncFailed, message: "resource rbac.authorization.k8s.io:ClusterRole is not permitted in project default"}]}}}}
  unless:
    Application argocd/shop: {status: {sync: {status: Synced}}}

- fires: error repository-unreachable Application argocd/shop
  says: "https://git.example/shop.git: authentication required"
  plan: [Refresh Application safe]
  base: [app]
  given:
    Application argocd/shop: {status: {conditions: [{type: ComparisonError, message: "Failed to load target state: rpc error: code = Unknown desc = failed to list refs: authentication required"}]}}
  unless:
    Application argocd/shop: {status: {conditions: [{type: ComparisonError, message: "Failed to load target state: shop: app path does not exist"}]}}
  then: error render-error Application argocd/shop

- fires: error render-error Application argocd/shop
  says: "rendered: nil pointer"
  plan: [Refresh Application safe]
  base: [app]
  given:
    Application argocd/shop: {status: {conditions: [{type: ComparisonError, message: "Failed to load target state: `helm template` failed exit status 1: Error: nil pointer"}]}}
  unless:
    Application argocd/shop: {status: {conditions: null}}

- fires: warning sync-window-closed Application argocd/shop
  says: "holds the auto-sync"
  base: [app]
  given:
    Application argocd/shop: {status: {sync: {status: OutOfSync}}}
    AppProject argocd/default: {spec: {syncWindows: [{kind: deny, schedule: "0 9 * * *", duration: 8h, applications: ["sh*"]}]}}
  unless:
    AppProject argocd/default: {spec: {syncWindows: [{kind: deny, schedule: "0 9 * * *", duration: 2h, applications: ["sh*"]}]}}
  then: warning app-out-of-sync Application argocd/shop

- fires: error retrying-old-commit Application argocd/shop
  says: "commit aaa, although Git has moved on to bbb"
  plan: [Terminate Application safe, Sync Application safe]
  base: [app, syncing]
  given:
    Application argocd/shop: {status: {sync: {revision: bbb}, operationState: {retryCount: 4}}}
  unless:
    Application argocd/shop: {status: {sync: {revision: aaa}}}
  then: error sync-failed Application argocd/shop

- fires: error hook-cannot-start Job shop/migrate
  says: "applied only after the hook"
  plan: ["Terminate Application disruptive?", "Sync Application safe?"]
  base: [app, syncing, hook]
  given:
    Pod shop/migrate-a: null
    Job shop/migrate: {status: {active: 0}}
    Application argocd/shop: {status: {resources: [{kind: ServiceAccount, namespace: shop, name: migrator, status: OutOfSync}]}}
  unless:
    ServiceAccount shop/migrator: {}
  then: error hook-running Job shop/migrate

- fires: error hook-forbidden Job shop/migrate
  says: "may not list nodes"
  plan: ["Terminate Application disruptive?", "Sync Application safe?"]
  base: [app, syncing, hook]
  given:
    Pod shop/migrate-a: {log: 'User "system:serviceaccount:shop:migrator" cannot list resource "nodes" in API group "" at the cluster scope'}
  unless:
    Pod shop/migrate-a: {log: still waiting}
  then: error hook-running Job shop/migrate

- fires: error hook-not-released Job shop/migrate
  says: "/metadata/finalizers/0"
  plan: [Terminate Application safe, RemoveFinalizer Job safe, Delete Job safe, Sync Application safe]
  base: [app, syncing, hook]
  given:
    Job shop/migrate: {status: {active: 0, conditions: [{type: Complete, status: "True"}]}}
  unless:
    StatefulSet argocd/argocd-application-controller: {spec: {replicas: 0}}
  then: error argocd-down StatefulSet argocd/argocd-application-controller

- fires: error hook-vanished Application argocd/shop
  says: "no longer exists"
  plan: [Terminate Application disruptive, Sync Application disruptive]
  base: [app, syncing, hook]
  given:
    Job shop/migrate: null
    Pod shop/migrate-a: null
  unless:
    Application argocd/shop: {spec: {destination: {server: "https://edge.example:6443"}}}
  then: error sync-waiting Application argocd/shop

- fires: error hook-finalizer-leaked Job shop/old
  says: "left behind"
  plan: [RemoveFinalizer Job safe]
  base: [app]
  given:
    Job shop/old: {deleted: 1h ago, finalizers: [argocd.argoproj.io/hook-finalizer]}
  unless:
    Job shop/old: {deleted: null, finalizers: null, status: {conditions: [{type: Complete, status: "True"}]}}

- fires: error hook-running Job shop/migrate
  says: "kubectl logs job/migrate -n shop"
  plan: ["Terminate Application disruptive?", "Sync Application safe?"]
  base: [app, syncing, hook]
  given: {}
  unless:
    Application argocd/shop: {operation: null, status: {sync: {status: Synced}, operationState: {phase: Succeeded}}}
  then: warning hook-finalizer-leaked Job shop/migrate

- fires: error claim-before-consumer PersistentVolumeClaim shop/data
  says: "sync-wave of its consumer"
  base: [app, syncing]
  given:
    Application argocd/shop: {status: {operationState: {syncResult: {resources: [{kind: PersistentVolumeClaim, namespace: shop, name: data, hookPhase: Running}]}}}}
    StorageClass gp3: {volumeBindingMode: WaitForFirstConsumer}
    PersistentVolumeClaim shop/data: {spec: {storageClassName: gp3}, status: {phase: Pending}}
  unless:
    StorageClass gp3: {volumeBindingMode: Immediate}
  then: error claim-pending PersistentVolumeClaim shop/data

- fires: error unknown-kind Application argocd/shop
  says: "Feature.nfd.example.com"
  plan: ["Sync Application safe?"]
  base: [app, sync-failed]
  given:
    Application argocd/shop: {status: {operationState: {syncResult: {resources: [{group: nfd.example.com, kind: Feature, name: x, status: SyncFailed, message: "Make sure the \"Feature\" CRD is installed on the destination cluster."}]}}}}
  unless:
    Subscription nfd/nfd: {spec: {name: nfd}}
  then: error operator-group-missing Subscription nfd/nfd

- fires: error webhook-refusal Application argocd/shop
  says: "set a limit"
  plan: ["Sync Application safe?"]
  base: [app, sync-failed]
  given:
    Application argocd/shop: {status: {operationState: {syncResult: {resources: [{group: apps, kind: Deployment, namespace: shop, name: web, status: SyncFailed, message: "admission webhook \"limits.example\" denied the request: set a limit"}]}}}}
    ValidatingWebhookConfiguration limits: {webhooks: [{name: limits.example}]}
  unless:
    ValidatingWebhookConfiguration limits: null
  then: error autosync-gave-up Application argocd/shop

- fires: error controller-forbidden Application argocd/shop
  says: "may not create deployments.apps in namespace shop"
  plan: ["Sync Application safe?"]
  base: [app, sync-failed]
  given:
    Application argocd/shop: {status: {operationState: {syncResult: {resources: [{group: apps, kind: Deployment, namespace: shop, name: web, status: SyncFailed, message: "User \"system:serviceaccount:argocd:controller\" cannot create resource \"deployments\" in API group \"apps\" in the namespace \"shop\""}]}}}}
  unless:
    Application argocd/shop: {status: {sync: {status: Synced}}}

- fires: error annotation-too-long Application argocd/shop
  says: "ServerSideApply=true"
  plan: ["Sync Application safe?"]
  base: [app, sync-failed]
  given:
    Application argocd/shop: {status: {operationState: {syncResult: {resources: [{group: apps, kind: Deployment, namespace: shop, name: web, status: SyncFailed, message: "metadata.annotations: Too long: must have at most 262144 bytes"}]}}}}
  unless:
    Application argocd/shop: {status: {operationState: {syncResult: {resources: [{group: apps, kind: Deployment, namespace: shop, name: web, status: SyncFailed, message: "metadata.labels: Too long"}]}}}}
  then: error autosync-gave-up Application argocd/shop

- fires: error immutable-field Application argocd/shop
  says: "spec.selector of Deployment web"
  plan: ["Sync Application safe?"]
  base: [app, sync-failed]
  given:
    Application argocd/shop: {status: {operationState: {syncResult: {resources: [{group: apps, kind: Deployment, namespace: shop, name: web, status: SyncFailed, message: "Deployment.apps \"web\" is invalid: spec.selector: Invalid value: x: field is immutable"}]}}}}
  unless:
    Application argocd/shop: {status: {operationState: {syncResult: {resources: [{group: apps, kind: Deployment, namespace: shop, name: web, status: SyncFailed, message: "spec.replicas: Invalid value: -1"}]}}}}
  then: error autosync-gave-up Application argocd/shop

- fires: error autosync-gave-up Application argocd/shop
  says: "before kind Feature.nfd.example.com existed"
  plan: [Sync Application safe]
  base: [app, sync-failed]
  given:
    Application argocd/shop: {status: {operationState: {syncResult: {resources: [{group: nfd.example.com, kind: Feature, name: x, status: SyncFailed, message: "Make sure the \"Feature\" CRD is installed on the destination cluster."}]}}}}
    CustomResourceDefinition features.nfd.example.com: {}
  unless:
    Application argocd/shop: {status: {sync: {status: Synced}}}

- fires: error sync-failed Application argocd/shop
  says: "it failed"
  plan: [Sync Application disruptive]
  base: [app, sync-failed]
  given:
    Application argocd/shop: {spec: {syncPolicy: null}}
  unless:
    Application argocd/shop: {status: {sync: {status: Synced}}}

- fires: error sync-waiting Application argocd/shop
  says: "Deployment web, which looks ready"
  plan: ["Terminate Application safe?", "Sync Application safe?"]
  base: [app, web, syncing]
  given:
    Application argocd/shop: {status: {operationState: {syncResult: {resources: [{group: apps, kind: Deployment, namespace: shop, name: web, hookPhase: Running}]}}}}
  unless:
    Deployment shop/web: {status: {readyReplicas: 0}}
  then: error not-ready Deployment shop/web

- fires: warning shared-resource Deployment shop/web
  says: "Applications other and shop"
  base: [app, web]
  given:
    Application argocd/shop: {status: {conditions: [{type: SharedResourceWarning, message: "Deployment/web is part of applications argocd/shop and other"}]}}
  unless:
    Application argocd/shop: {status: {conditions: null}}

- fires: warning self-heal-loop Deployment shop/web
  says: "ignoreDifferences"
  base: [app, web]
  given:
    Application argocd/shop: {status: {sync: {status: OutOfSync}, resources: [{group: apps, kind: Deployment, namespace: shop, name: web, status: OutOfSync}], operationState: {phase: Succeeded, operation: {sync: {autoHealAttemptsCount: 6}}}}}
  unless:
    Application argocd/shop: {status: {sync: {status: Synced}}}

- fires: error app-error Application argocd/shop
  says: "no clusters with this name"
  base: [app]
  given:
    Application argocd/shop: {status: {conditions: [{type: InvalidSpecError, message: "there are no clusters with this name: edge"}]}}
  unless:
    Application argocd/shop: {status: {conditions: [{type: ExcludedResourceWarning, message: "excluded"}]}}

- fires: error app-not-reconciled Application argocd/shop
  says: "sourceNamespaces"
  base: [app]
  given:
    Application argocd/shop: {status: null}
  unless:
    Application argocd/shop: {annotations: {argocd.argoproj.io/skip-reconcile: "true"}}

- fires: error app-unhealthy Application argocd/shop
  says: "on cluster https://edge.example:6443"
  base: [app, web, web-down, web-crashing]
  given:
    Application argocd/shop: {spec: {destination: {server: "https://edge.example:6443"}}, status: {health: {status: Degraded}}}
    Deployment shop/web: {status: {readyReplicas: 1}}
    ReplicaSet shop/web-1: null
    Pod shop/web-1-a: null
  unless:
    Application argocd/shop: {status: {health: {status: Suspended}}}

- fires: info app-out-of-sync Application argocd/shop
  says: "synced by hand"
  plan: [Sync Application disruptive]
  base: [app]
  given:
    Application argocd/shop: {spec: {syncPolicy: null}, status: {sync: {status: OutOfSync}}}
  unless:
    Application argocd/shop: {status: {sync: {status: Synced}}}

- fires: error applicationset-error ApplicationSet argocd/all
  says: "no such key"
  given:
    ApplicationSet argocd/all: {status: {conditions: [{type: ErrorOccurred, status: "True", message: no such key}]}}
  unless:
    ApplicationSet argocd/all: {status: {conditions: [{type: ErrorOccurred, status: "False"}]}}

- fires: error sync-failed Application argocd/shop
  says: "Secret db: illegal base64"
  plan: ["Terminate Application safe?", "Sync Application safe?"]
  base: [app, web, syncing]
  given:
    Application argocd/shop: {status: {operationState: {syncResult: {resources: [
      {kind: Secret, namespace: shop, name: db, status: SyncFailed, message: illegal base64},
      {group: apps, kind: Deployment, namespace: shop, name: web, hookPhase: Running}]}}}}
  unless:
    Application argocd/shop: {status: {operationState: {syncResult: {resources: []}}}}
  then: error sync-waiting Application argocd/shop

- fires: error immutable-field Application argocd/shop
  says: "replacing this one would lose its data"
  plan: ["Sync Application safe?"]
  base: [app, sync-failed]
  given:
    Application argocd/shop: {status: {operationState: {syncResult: {resources: [
      {kind: PersistentVolumeClaim, namespace: shop, name: data, status: SyncFailed, message: spec is immutable after creation}]}}}}
  unless:
    Application argocd/shop: {status: {sync: {status: Synced}}}

# What raises the risk of a sync, and what forbids one.
- fires: error hook-not-released Job shop/migrate
  says: "has finished"
  plan: [Terminate Application safe, RemoveFinalizer Job safe, Delete Job safe, Sync Application disruptive]
  base: [app, syncing, hook]
  given:
    Job shop/migrate: {status: {active: 0, conditions: [{type: Complete, status: "True"}]}}
    Application argocd/shop: {spec: {syncPolicy: {syncOptions: [Replace=true]}}}
  unless: {Application argocd/shop: null, Job shop/migrate: null, Pod shop/migrate-a: null}

- fires: error autosync-gave-up Application argocd/shop
  says: "it failed"
  base: [app, sync-failed]
  given:
    AppProject argocd/default: {spec: {syncWindows: [{kind: deny, schedule: "0 11 * * *", duration: 2h, applications: ["*"]}]}}
  unless: {Application argocd/shop: null}

- fires: error autosync-gave-up Application argocd/shop
  says: "it failed"
  plan: [Sync Application disruptive]
  base: [app, sync-failed]
  given:
    AppProject argocd/default: {spec: {syncWindows: [{kind: deny, schedule: "0 11 * * *", duration: 2h, applications: ["*"], manualSync: true}]}}
  unless: {Application argocd/shop: null}

- fires: error app-out-of-sync Application argocd/setup
  says: "Sync shop again"
  plan: [Sync Application disruptive, Sync Application safe]
  base: [app, sync-failed]
  given:
    Application argocd/shop: {status: {operationState: {syncResult: {resources: [{group: datasciencecluster.opendatahub.io, kind: DataScienceCluster, name: default-dsc, status: SyncFailed, message: "admission webhook \"dsc.example\" denied the request: no DSCInitialization exists"}]}}}}
    ValidatingWebhookConfiguration dsc: {webhooks: [{name: dsc.example}]}
    Application argocd/setup:
      status: {sync: {status: OutOfSync}, health: {status: Missing}, resources: [{group: dscinitialization.opendatahub.io, kind: DSCInitialization, name: default-dsci, status: OutOfSync}]}
  unless: {Application argocd/setup: null}
  then: error webhook-refusal Application argocd/shop

- fires: error autosync-gave-up Application argocd/shop
  says: "it failed"
  base: [app, sync-failed]
  given:
    AppProject argocd/default: {labels: {tier: prod}}
    AppProject argocd/freeze: {spec: {syncWindows: [{kind: deny, schedule: "0 11 * * *", duration: 2h, applications: ["*"]}]}}
    ConfigMap argocd/argocd-cm: {data: {globalProjects: "- {projectName: freeze, labelSelector: {matchLabels: {tier: prod}}}"}}
  unless: {Application argocd/shop: null}

- fires: error hook-not-released Job shop/migrate
  says: "has finished"
  plan: [Terminate Application safe, RemoveFinalizer Job safe, Delete Job safe, Sync Application disruptive]
  base: [app, syncing, hook]
  given:
    Job shop/migrate: {status: {active: 0, conditions: [{type: Complete, status: "True"}]}}
    Application argocd/shop: {spec: {syncPolicy: null}, status: {operationState: {syncResult: {source: {repoURL: "https://git.example/shop.git", path: older}}}}}
  unless: {Application argocd/shop: null, Job shop/migrate: null, Pod shop/migrate-a: null}

# Its loop hides the error, so the log says nothing.
- fires: error hook-forbidden Job shop/migrate
  says: "may not get nicclusterpolicies.mellanox.com"
  plan: ["Terminate Application disruptive?", "Sync Application safe?"]
  base: [app, syncing, hook]
  given:
    Job shop/migrate: {spec: {template: {spec: {containers: [{name: wait, command: [sh, -c, "until oc get ncp x &>/dev/null; do sleep 5; done"]}]}}}}
    ClusterRoleBinding waiter: {roleRef: {kind: ClusterRole, name: waiter}, subjects: [{kind: ServiceAccount, namespace: shop, name: migrator}]}
    ClusterRole waiter: {rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]}
  unless:
    ClusterRole waiter: {rules: [{apiGroups: [mellanox.com], resources: [nicclusterpolicies], verbs: [get]}]}
  then: error hook-running Job shop/migrate

- fires: error render-error Application argocd/shop
  says: "charts.example"
  plan: [Refresh Application safe]
  base: [app]
  given:
    Application argocd/shop: {status: {conditions: [{type: ComparisonError, message: "Failed to load target state: `helm dependency build` failed exit status 1: Error: failed to fetch https://charts.example/redis-1.0.0.tgz : 404 Not Found"}]}}
  unless:
    Application argocd/shop: {status: {conditions: null}}

# A change that was made by hand is never undone as safe.
- fires: warning app-out-of-sync Application argocd/shop
  says: "selfHeal is off: Deployment web seems to have been changed by hand"
  plan: [Sync Application disruptive]
  base: [app]
  given:
    Application argocd/shop:
      spec: {syncPolicy: {automated: {selfHeal: false}}}
      status:
        sync: {status: OutOfSync}
        resources: [{group: apps, kind: Deployment, namespace: shop, name: web, status: OutOfSync}]
        operationState: {phase: Succeeded, finishedAt: 1h ago, syncResult: {revision: aaa}}
  unless: {Application argocd/shop: {status: {sync: {status: Synced}}}}

- fires: error autosync-gave-up Application argocd/shop
  says: "undoes what was changed by hand in Deployment web"
  plan: [Sync Application disruptive]
  base: [app, web, sync-failed]
  given:
    Application argocd/shop: {status: {resources: [{group: apps, kind: Deployment, namespace: shop, name: web, status: OutOfSync}]}}
    Deployment shop/web:
      annotations: {argocd.argoproj.io/tracking-id: "shop:apps/Deployment:shop/web", kubectl.kubernetes.io/last-applied-configuration: '{"spec":{"replicas":3}}'}
  unless: {Application argocd/shop: {status: {sync: {status: Synced}}}}

# A newer commit is no reason to stop a hook that is at work, but it is for one that cannot start.
- fires: error hook-running Job shop/migrate
  says: "is still running"
  plan: ["Terminate Application disruptive?", Sync Application safe]
  base: [app, syncing, hook]
  given:
    Application argocd/shop: {status: {sync: {revision: bbb}}}
  unless:
    Pod shop/migrate-a: {status: {phase: Pending, conditions: [], containerStatuses: [{name: run, state: {waiting: {reason: ImagePullBackOff}}}]}}
  then: error image-pull-failed Job shop/migrate

- fires: error sync-waiting Application argocd/shop
  says: "waits for hook Job migrate on cluster"
  plan: ["Terminate Application disruptive?", Sync Application safe]
  base: [app, syncing, hook]
  given:
    Application argocd/shop: {spec: {destination: {server: "https://east.example"}}, status: {sync: {revision: bbb}}}
    Job shop/migrate: null
    Pod shop/migrate-a: null
  unless: {Application argocd/shop: null}

# A deleted app waits for its delete hooks, Helm's included.
- fires: error hook-running Job shop/migrate
  says: "the deletion of shop waits for it"
  base: [app, hook]
  given:
    Application argocd/shop: {deleted: 1h ago, finalizers: [resources-finalizer.argocd.argoproj.io, pre-delete-finalizer.argocd.argoproj.io]}
    Job shop/migrate: {finalizers: [], annotations: {argocd.argoproj.io/hook: null, helm.sh/hook: pre-delete, argocd.argoproj.io/tracking-id: "shop:batch/Job:shop/migrate"}}
  unless: {Job shop/migrate: null, Pod shop/migrate-a: null}
  then: error app-stuck-deleting Application argocd/shop

- fires: error app-stuck-deleting Application argocd/shop
  says: "has delete hooks to run"
  base: [app]
  given:
    Application argocd/shop: {deleted: 1h ago, finalizers: [post-delete-finalizer.argocd.argoproj.io], spec: {destination: {server: "https://east.example"}}}
  unless: {Application argocd/shop: {deleted: null}}

# What holds data is not replaced.
- fires: error immutable-field Application argocd/shop
  says: "delete statefulset/db -n shop --cascade=orphan"
  plan: ["Sync Application safe?"]
  base: [app, sync-failed]
  given:
    Application argocd/shop: {status: {operationState: {syncResult: {resources: [
      {group: apps, kind: StatefulSet, namespace: shop, name: db, status: SyncFailed, message: "updates to statefulset spec for fields other than 'replicas' are forbidden"}]}}}}
  unless: {Application argocd/shop: {status: {sync: {status: Synced}}}}

- fires: error immutable-field Application argocd/shop
  says: "whatever it stands for, data included"
  plan: ["Sync Application safe?"]
  base: [app, sync-failed]
  given:
    Application argocd/shop: {status: {operationState: {syncResult: {resources: [
      {group: db.example, kind: Database, namespace: shop, name: db, status: SyncFailed, message: "engine is immutable"}]}}}}
  unless: {Application argocd/shop: {status: {sync: {status: Synced}}}}

- fires: error autosync-gave-up Application argocd/shop
  says: "it failed"
  plan: [Sync Application destructive]
  base: [app, sync-failed]
  given:
    Application argocd/shop: {status: {resources: [{kind: PersistentVolumeClaim, namespace: shop, name: data, status: OutOfSync}]}}
    PersistentVolumeClaim shop/data: {annotations: {argocd.argoproj.io/sync-options: "Force=true,Replace=true"}}
  unless: {Application argocd/shop: {status: {sync: {status: Synced}}}}

- fires: error immutable-field Application argocd/shop
  says: "would lose its data"
  plan: [Sync Application destructive]
  base: [app, sync-failed]
  given:
    Application argocd/shop: {status: {sync: {revision: bbb}, operationState: {syncResult: {resources: [
      {kind: PersistentVolumeClaim, namespace: shop, name: data, status: SyncFailed, message: spec is immutable after creation}]}}}}
  unless: {Application argocd/shop: {status: {sync: {status: Synced}}}}

- fires: info hook-running Job shop/migrate
  says: "is still running"
  plan: ["Terminate Application disruptive?", "Sync Application safe?"]
  base: [app, syncing, hook]
  given:
    Job shop/migrate: {spec: {activeDeadlineSeconds: 7200}, status: {startTime: 47m ago}}
  unless: {Job shop/migrate: {spec: {activeDeadlineSeconds: 600}}}
  then: error hook-running Job shop/migrate

# Nor is a running Job replaced, or a Service with a load balancer.
- fires: error immutable-field Application argocd/shop
  says: "it is still running"
  never: [Force=true]
  plan: ["Sync Application safe?"]
  base: [app, sync-failed]
  given:
    Application argocd/shop: {status: {operationState: {syncResult: {resources: [
      {group: batch, kind: Job, name: migrate, namespace: shop, status: SyncFailed, message: "field is immutable"}]}}}}
    Job shop/migrate: {status: {active: 1, startTime: 2m ago}}
  unless: {Application argocd/shop: {status: {sync: {status: Synced}}}}

- fires: error immutable-field Application argocd/shop
  says: "Force=true"
  plan: ["Sync Application safe?"]
  base: [app, sync-failed]
  given:
    Application argocd/shop: {status: {operationState: {syncResult: {resources: [
      {group: batch, kind: Job, name: migrate, namespace: shop, status: SyncFailed, message: "field is immutable"}]}}}}
    Job shop/migrate: {status: {conditions: [{type: Complete, status: "True"}]}}
  unless: {Application argocd/shop: {status: {sync: {status: Synced}}}}

- fires: error immutable-field Application argocd/shop
  says: "its address is lost"
  never: [Force=true]
  plan: ["Sync Application safe?"]
  base: [app, sync-failed]
  given:
    Application argocd/shop: {status: {operationState: {syncResult: {resources: [
      {kind: Service, name: edge, namespace: shop, status: SyncFailed, message: "field is immutable"}]}}}}
    Service shop/edge: {spec: {type: LoadBalancer}, status: {loadBalancer: {ingress: [{ip: 203.0.113.9}]}}}
  unless: {Application argocd/shop: {status: {sync: {status: Synced}}}}

- fires: error immutable-field Application argocd/shop
  says: "Force=true"
  plan: ["Sync Application safe?"]
  base: [app, sync-failed]
  given:
    Application argocd/shop: {status: {operationState: {syncResult: {resources: [
      {kind: Service, name: edge, namespace: shop, status: SyncFailed, message: "field is immutable"}]}}}}
    Service shop/edge: {spec: {type: ClusterIP}}
  unless: {Application argocd/shop: {status: {sync: {status: Synced}}}}

# The verdict is as a snapshot holds it. The tests of the command line run real scripts.
- fires: error health-check-holds Queue shop/orders
  says: "calls Queue orders Progressing: no consumer yet"
  given:
    Application argocd/shop:
      spec: {destination: {name: in-cluster, namespace: shop}}
      status:
        sync: {status: Synced}
        health: {status: Progressing}
        resources: [{group: mq.example, kind: Queue, namespace: shop, name: orders, status: Synced}]
    Queue.mq.example shop/orders:
      refloat:
        pack: {verdict: {state: ready}}
        verdicts: [{origin: ConfigMap argocd/argocd-cm, scope: argocd, status: Progressing, message: no consumer yet}]
  unless:
    Queue.mq.example shop/orders: {annotations: {argocd.argoproj.io/ignore-healthcheck: "true"}}
  then: error app-unhealthy Application argocd/shop

- fires: warning self-heal-loop Deployment shop/web
  says: "again and again"
  base: [app, web]
  given:
    Application argocd/shop: {status: {sync: {status: OutOfSync}, resources: [{group: apps, kind: Deployment, namespace: shop, name: web, status: OutOfSync}], operationState: {phase: Succeeded, finishedAt: 4m ago, operation: {sync: {autoHealAttemptsCount: 3}}}}}
  unless:
    Application argocd/shop: {status: {operationState: {finishedAt: 48h ago}}}
  then: warning app-out-of-sync Application argocd/shop

- fires: error hydration-failed Application argocd/shop
  says: "cannot be hydrated: apps/shop: app path does not exist"
  base: [app, web]
  given:
    Application argocd/shop:
      spec: &hydrated {source: null, sourceHydrator: {drySource: {repoURL: "https://git.example/dry.git", path: apps/shop}}}
      status: {sourceHydrator: {currentOperation: {phase: Failed, message: "Failed to hydrate: rpc error: code = Unknown desc = apps/shop: app path does not exist"}}}
    Application argocd/admin:
      spec: *hydrated
      status: {sourceHydrator: {currentOperation: {phase: Failed, message: "Failed to hydrate: cannot hydrate because application argocd/shop has an error"}}}
  unless:
    Application argocd/shop: {status: {sourceHydrator: {currentOperation: {phase: Hydrated}}}}
    Application argocd/admin: null

- fires: error repository-unreachable Application argocd/shop
  says: "cannot fetch https://git.example/dry.git"
  plan: [Refresh Application safe]
  base: [app, web]
  given:
    Application argocd/shop:
      spec: *hydrated
      status: {conditions: [{type: ComparisonError, message: "failed to list refs: authentication required"}]}
  unless: {Application argocd/shop: {status: {conditions: null}}}

- fires: error autosync-gave-up Application argocd/shop
  says: "the controller's sync timeout ended it"
  plan: [Sync Application safe]
  base: [app, web, sync-failed]
  given:
    Application argocd/shop: {status: {operationState: {message: "Operation terminated, triggered by controller sync timeout"}}}
  unless: {Application argocd/shop: {status: {sync: {status: Synced}}}}

- fires: error app-not-reconciled Application argocd/new
  says: "Application new"
  given:
    Application argocd/new: {annotations: {argocd.argoproj.io/skip-reconcile: "yes"}}
    AppProject argocd/default: {}
  unless: {Application argocd/new: {annotations: {argocd.argoproj.io/skip-reconcile: "True"}}}
