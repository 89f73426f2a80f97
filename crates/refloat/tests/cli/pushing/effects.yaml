# Pushes, and all that `check --base` says of each. The short forms are in effects.rs and checking.rs.

pruning minds the options of each object:
  files:
    root/a.yaml: "{$APP, metadata: {name: a}, spec: {$HERE, $PRUNES, source: {$REPO, path: a}}}"
    a/stays.yaml: $ACCOUNT
    a/goes.yaml: |
      {$CLAIM, metadata: {name: data}}
      {$CLAIM, metadata: {name: kept, annotations: {$OPTIONS: Prune=false}}}
      {$CORE Namespace, metadata: {name: shop, annotations: {$OPTIONS: Prune=confirm}}}
      {$CORE Service, metadata: {name: web}}
  writes: {a/goes.yaml: ""}
  effects:
    - "destructive delete-data: Deletes PersistentVolumeClaim default/data, with the data"
    - "destructive delete-data: Deletes Namespace shop once someone confirms"
    - "disruptive delete: Deletes Service web"
    - "note orphan: Leaves PersistentVolumeClaim kept in the cluster, since Prune=false"

an app without auto-sync waits:
  files:
    root/a.yaml: "{$APP, metadata: {name: a}, spec: {$HERE, source: {$REPO, path: a}}}"
    a/stays.yaml: $ACCOUNT
    a/goes.yaml: "{$CLAIM, metadata: {name: data}}"
  writes: {a/goes.yaml: ""}
  effects:
    - "destructive delete-data: Deletes PersistentVolumeClaim default/data once someone syncs with pruning"
    - "note waits: Nothing happens in Application a until someone syncs"

a removed app takes its objects only with the finalizer:
  files:
    root/top.yaml: "{$APP, metadata: {name: top}, spec: {$HERE, $PRUNES, source: {$REPO, path: apps}}}"
    apps/stays.yaml: $ACCOUNT
    apps/goes.yaml: |
      {$APP, metadata: {name: a, $FINAL}, spec: {$HERE, source: {$REPO, path: a}}}
      {$APP, metadata: {name: b}, spec: {$HERE, source: {$REPO, path: b}}}
      {$APP, metadata: {name: c, $FINAL}, spec: {$HERE, source: {repoURL: 'https://c.example', chart: c}}}
    a/a.yaml: |
      {$CLAIM, metadata: {name: a}}
      {$CLAIM, metadata: {name: kept, annotations: {$OPTIONS: Delete=false}}}
    b/b.yaml: "{$CLAIM, metadata: {name: b}}"
  writes: {apps/goes.yaml: ""}
  effects:
    - "destructive delete-data: Deletes PersistentVolumeClaim default/a, with the data"
    - "destructive delete-data: Deletes all that Application default/c deployed"
    - "disruptive delete: Deletes Application a, b and c"
    - "note orphan: Leaves PersistentVolumeClaim kept in the cluster, since Delete=false"
    - "note orphan: Leaves PersistentVolumeClaim b in the cluster, since the removed app has no resources finalizer"

a renamed app deletes what it hands over:
  files:
    root/top.yaml: "{$APP, metadata: {name: top}, spec: {$HERE, $PRUNES, source: {$REPO, path: apps}}}"
    apps/a.yaml: |
      {$APP, metadata: {name: old-a, $FINAL}, spec: {$HERE, $PRUNES, source: {$REPO, path: a}}}
      {$APP, metadata: {name: old-b}, spec: {$HERE, $PRUNES, source: {$REPO, path: b}}}
    a/a.yaml: "{$CLAIM, metadata: {name: a}}"
    b/b.yaml: "{$CLAIM, metadata: {name: b}}"
  edits: [[apps/a.yaml, old-, new-]]
  effects:
    - "destructive move: Moves PersistentVolumeClaim default/a from old-a to new-a. Unless new-a takes over first"
    - "note move: Moves PersistentVolumeClaim b from old-b to new-b, with nothing deleted"
    - "disruptive delete: Deletes Application old-a and old-b"

a set deletes the app of a folder that goes:
  files:
    root/set.yaml: >-
      {$APPSET, metadata: {name: set}, spec: {generators: [{git: {$REPO, directories: [{path: 'teams/*'}]}}],
      template: {metadata: {name: '{{path.basename}}'}, spec: {$HERE, source: {$REPO, path: '{{path}}'}}}}}
    teams/a/a.yaml: $ACCOUNT
    teams/b/b.yaml: "{$CLAIM, metadata: {name: b}}"
  writes: {teams/b: ""}
  effects:
    - "destructive delete-data: Deletes PersistentVolumeClaim default/b, with the data"
    - "disruptive delete: Deletes Application b"

an app that no longer renders prunes nothing:
  files:
    root/top.yaml: "{$APP, metadata: {name: top}, spec: {$HERE, $PRUNES, source: {$REPO, path: apps}}}"
    apps/a.yaml: "{$APP, metadata: {name: a, $FINAL}, spec: {$HERE, source: {$REPO, path: a}}}"
    a/a.yaml: "{$CLAIM, metadata: {name: a}}"
  writes: {apps/kustomization.yaml: "resources: [missing.yaml]"}
  effects: ["note unseen: May change more in Application top, which could not be fully rendered"]

a second file of apps is the same root:
  files:
    root/a.yaml: "{$APP, metadata: {name: a}, spec: {$HERE, $PRUNES, source: {$REPO, path: a}}}"
    a/a.yaml: "{$SUB, metadata: {name: a}, spec: {name: a, $CATALOG}}"
  writes:
    root/b.yaml: "{$APP, metadata: {name: b}, spec: {$HERE, $PRUNES, source: {$REPO, path: b}}}"
    b/b.yaml: "{$SUB, metadata: {name: b}, spec: {name: b, $CATALOG}}"
  effects: ["note operator-install: Installs operator b "]

immutable fields:
  files:
    root/a.yaml: "{$APP, metadata: {name: a}, spec: {$HERE, $PRUNES, source: {$REPO, path: a}}}"
    a/a.yaml: |
      {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: {matchLabels: {a: OLD}}, $PODS}}
      {$CLAIM, metadata: {name: forced, annotations: {$OPTIONS: 'Force=true,Replace=true'}}, spec: {storageClassName: OLD}}
      {$CLAIM, metadata: {name: shrinks}, spec: {resources: {requests: {storage: 2Gi}}}}
      {$CLAIM, metadata: {name: grows}, spec: {resources: {requests: {storage: 3Gi}}, volumeMode: Filesystem}}
      {$JOB, metadata: {name: hook, annotations: {$HOOK: PreSync}}, spec: {template: {metadata: {labels: {a: OLD}}}}}
      {$RBAC RoleBinding, metadata: {name: binding}, roleRef: {kind: Role, name: OLD}}
      {apiVersion: a.example/v1, kind: Disk, metadata: {name: disk}, spec: {zone: OLD, size: OLD}}
    a/crd.yaml: >-
      {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: disks.a.example},
      spec: {group: a.example, names: {kind: Disk}, versions: [{name: v1, schema: {openAPIV3Schema: {properties:
      {spec: {properties: {size: {}, zone: {x-kubernetes-validations: [{rule: self == oldSelf}]}}}}}}}]}}
  edits:
    - [a/a.yaml, OLD, new]
    - [a/a.yaml, 2Gi, 900Mi]
    - [a/a.yaml, "3Gi}}, volumeMode: Filesystem", "1Ti}}"]
  effects:
    - "refused immutable: Changes the immutable spec.selector of Deployment web, so the sync fails"
    - "refused immutable: Changes the immutable spec.zone of Disk disk,"
    - "refused immutable: Shrinks PersistentVolumeClaim shrinks,"
    - "destructive recreate: Deletes and recreates PersistentVolumeClaim default/forced"
    - "disruptive recreate: Deletes and recreates RoleBinding binding"
    - "note hook: Runs the hook Job hook"

workloads in a lone piece:
  files:
    a.yaml: |
      {apiVersion: apps/v1, kind: Deployment, metadata: {name: stale}, spec: {replicas: 3, $PODS}}
      {apiVersion: apps/v1, kind: Deployment, metadata: {name: reloaded, annotations: {reloader.stakater.com/auto: 'true'}}, spec: {$PODS}}
      {$CORE ConfigMap, metadata: {name: a}, data: {a: OLD}}
    b.yaml: |
      {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {$PODS}}
      {apiVersion: apps/v1, kind: DaemonSet, metadata: {name: agent}, spec: {updateStrategy: {type: OnDelete}, $PODS}}
    c.yaml: "{$CLAIM, metadata: {name: data}}"
  edits: [[a.yaml, OLD, new], [a.yaml, "replicas: 3", "replicas: 0"], [b.yaml, "web:1", "web:2"]]
  writes: {c.yaml: ""}
  effects:
    - "destructive delete-data: Deletes PersistentVolumeClaim data if what deploys the folder prunes"
    - "disruptive restart: Restarts Deployment web, to take web from 1 to 2"
    - "disruptive restart: Changes ConfigMap a, so Reloader restarts Deployment reloaded"
    - "disruptive scale: Stops all pods of Deployment stale"
    - "note no-restart: Changes ConfigMap a without restarting Deployment stale"
    - "note no-restart: Changes the pod template of DaemonSet agent"

a generated ConfigMap is changed and not deleted:
  files:
    kustomization.yaml: "resources: [a.yaml]\nconfigMapGenerator: [{name: a, literals: [a=OLD]}]"
    a.yaml: "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {$PODS}}"
  edits: [[kustomization.yaml, OLD, new]]
  effects: ["disruptive restart: Restarts Deployment web"]

pools and operators:
  files:
    a.yaml: |
      {apiVersion: machineconfiguration.openshift.io/v1, kind: MachineConfig, metadata: {name: args, labels: {machineconfiguration.openshift.io/role: gpu}}, spec: {kernelArguments: [OLD]}}
      {apiVersion: machineconfiguration.openshift.io/v1, kind: MachineConfig, metadata: {name: keys, labels: {machineconfiguration.openshift.io/role: gpu}}, spec: {config: {passwd: {users: [{name: core, sshAuthorizedKeys: [OLD]}]}}}}
      {apiVersion: machineconfiguration.openshift.io/v1, kind: KubeletConfig, metadata: {name: pods}, spec: {logLevel: OLD, machineConfigPoolSelector: {matchLabels: {pools.operator.machineconfiguration.openshift.io/worker: ''}}}}
      {apiVersion: machineconfiguration.openshift.io/v1, kind: MachineConfigPool, metadata: {name: worker}, spec: {paused: true}}
      {$SUB, metadata: {name: a}, spec: {name: a, channel: OLD, $CATALOG}}
      {$SUB, metadata: {name: b}, spec: {name: b, startingCSV: OLD, $CATALOG}}
      {$SUB, metadata: {name: c}, spec: {name: c, source: own, installPlanApproval: Manual}}
      {apiVersion: operators.coreos.com/v1alpha1, kind: CatalogSource, metadata: {name: own}, spec: {image: 'index:OLD'}}
  edits: [[a.yaml, OLD, new]]
  effects:
    - "disruptive reboot: Drains and reboots each node of pool gpu, for MachineConfig args"
    - "disruptive reboot: Drains and reboots each node of pool worker once the pause ends, for KubeletConfig pods"
    - "disruptive operator-upgrade: Upgrades operator a,"
    - "note operator-upgrade: Takes CatalogSource own from index:OLD to index:new, which can upgrade operator c. The InstallPlan waits"
    - "note no-upgrade: Changes startingCSV of Subscription b"

a remote chart gets a new version:
  files:
    root/a.yaml: "{$APP, metadata: {name: a}, spec: {$HERE, source: {repoURL: 'https://c.example', chart: db, targetRevision: 1.0.0}}}"
  edits: [[root/a.yaml, 1.0.0, 2.0.0]]
  effects:
    - "disruptive chart: Takes chart db from 1.0.0 to 2.0.0, in Application a"
    - "note unseen: May change more in Application a"

flux prunes, forces and uninstalls:
  files:
    clusters/prod/flux-system/sync.yaml: |
      {apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: flux-system, namespace: flux-system}, spec: {url: 'https://git.example/org/stack.git', interval: 1m}}
      {$FLUX, metadata: {name: flux-system, namespace: flux-system}, spec: {$OWN, path: ./clusters/prod, prune: true}}
    clusters/prod/stays.yaml: |
      {$FLUX, metadata: {name: a, namespace: flux-system}, spec: {$OWN, path: ./a, prune: true, force: true}}
      {$FLUX, metadata: {name: b, namespace: flux-system}, spec: {$OWN, path: ./b, prune: false}}
    clusters/prod/goes.yaml: |
      {$FLUX, metadata: {name: c, namespace: flux-system}, spec: {$OWN, path: ./c, prune: true}}
    a/stays.yaml: "{$JOB, metadata: {name: job, namespace: x}, spec: {$PODS}}"
    a/goes.yaml: |
      {$CLAIM, metadata: {name: a, namespace: x}}
      {$CLAIM, metadata: {name: spared, namespace: x, labels: {kustomize.toolkit.fluxcd.io/prune: disabled}}}
    b/stays.yaml: "{$JOB, metadata: {name: refused, namespace: x}, spec: {$PODS}}"
    b/goes.yaml: "{$CLAIM, metadata: {name: b, namespace: x}}"
    c/release.yaml: >-
      {apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: db, namespace: flux-system},
      spec: {interval: 1m, chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: flux-system}}}}}
    chart/Chart.yaml: "apiVersion: v2\nname: chart\nversion: 1.0.0"
    chart/templates/a.yaml: |
      {$CLAIM, metadata: {name: db}}
      {$CLAIM, metadata: {name: kept, annotations: {helm.sh/resource-policy: keep}}}
  edits: [[a/stays.yaml, "web:1", "web:2"], [b/stays.yaml, "web:1", "web:2"]]
  writes: {clusters/prod/goes.yaml: "", a/goes.yaml: "", b/goes.yaml: ""}
  effects:
    - "destructive delete-data: Deletes PersistentVolumeClaim flux-system/db and x/a, with the data"
    - "refused immutable: Changes the immutable spec.template of Job refused"
    - "disruptive recreate: Deletes and recreates Job job"
    - "disruptive delete: Deletes HelmRelease db and Kustomization c"
    - "note orphan: Leaves PersistentVolumeClaim spared in the cluster, since a label"
    - "note orphan: Leaves PersistentVolumeClaim b in the cluster, since spec.prune is off"
    - "note orphan: Leaves PersistentVolumeClaim kept in the cluster, since helm.sh/resource-policy"

a claim that gives way to a remote base may be lost:
  files:
    root/a.yaml: "{$APP, metadata: {name: a}, spec: {$HERE, $PRUNES, source: {$REPO, path: a}}}"
    a/kustomization.yaml: "resources: [stays.yaml, goes.yaml]"
    a/stays.yaml: $ACCOUNT
    a/goes.yaml: "{$CLAIM, metadata: {name: data}}"
  writes: {a/goes.yaml: ""}
  edits: [[a/kustomization.yaml, goes.yaml, "'https://other.example/other//base'"]]
  effects:
    - "destructive delete-data: May delete PersistentVolumeClaim default/data, with the data"
    - "note unseen: May change more in Application a"

a claim is recreated as a hook or by force:
  files:
    root/a.yaml: "{$APP, metadata: {name: a}, spec: {$HERE, $PRUNES, source: {$REPO, path: a}}}"
    a/a.yaml: |
      {$CLAIM, metadata: {name: hooked}}
      {$CLAIM, metadata: {name: forced}}
      {$CLAIM, metadata: {name: replaced}}
  writes:
    a/a.yaml: |
      {$CLAIM, metadata: {name: hooked, annotations: {argocd.argoproj.io/hook: PreSync}}}
      {$CLAIM, metadata: {name: forced, annotations: {$OPTIONS: 'Force=true,Replace=true'}}}
      {$CLAIM, metadata: {name: replaced, annotations: {$OPTIONS: Replace=true}}}
  effects:
    - "destructive recreate: Deletes and recreates PersistentVolumeClaim default/hooked as a hook"
    - "destructive recreate: Deletes and recreates PersistentVolumeClaim default/forced by force"
