# Lines that several scripts share. $1 and $2 are the arguments.

# Has Argo CD look at Git again for the app $1.
refresh: |
  patch app/$1{metadata: {annotations: {argocd.argoproj.io/refresh: normal}}}

# Has Flux fetch the repository, as its interval would. $1 must differ from one use to the next.
fetch: |
  apply git-source/git{metadata: {annotations: {reconcile.fluxcd.io/requestedAt: $1}}}

# Makes the object $1 a dependent of $4, whose apiVersion and kind are $2 and $3 and whose name is $5.
own: |
  remember owner $4 /metadata/uid
  apply $1{metadata: {ownerReferences: [{apiVersion: $2, kind: $3, name: $5, uid: $owner, controller: true}]}}

# An app $1 whose sync has lost track of a hook that has finished, so that its Deployment never comes.
stuck-hook: |
  deploy auto-app/$1{metadata: {annotations: {testbed/lose-track: always}}} hook/migrate deployment/web
  patch app/$1{metadata: {annotations: {testbed/lose-track: null}}}
  gone deployment/$1/web

# The same, where a person has started the sync.
stuck-hook-by-hand: |
  deploy app/$1{metadata: {annotations: {testbed/lose-track: always}}} hook/migrate deployment/web
  patch app/$1{operation: {initiatedBy: {username: someone}, sync: {}}}
  patch app/$1{metadata: {annotations: {testbed/lose-track: null}}}

# A root that declares the app `direct`, and a set that generates `left` and `right`. $1 is the `automated` of all.
tree: |
  apply namespace/direct namespace/left namespace/right
  commit direct config/a
  commit left config/a
  commit right config/a
  deploy app/root{spec: {syncPolicy: {automated: $1}}} app/direct{spec: {syncPolicy: {automated: $1}}}
    app-set/sides{spec: {template: {spec: {syncPolicy: {automated: $1}}}}}
  expect config/direct/a config/left/a config/right/a

# On that tree: a pause holds against the parent and the set, and is undone exactly.
pause-and-resume: |
  refloat pause direct left --yes => 0 paused leaving root direct sides left
  commit direct config/a=2
  commit left config/a=2
  commit right config/a=2
  refresh root
  refresh direct
  refresh left
  refresh right
  expect config/direct/a{data: {value: '1'}} config/left/a{data: {value: '1'}} config/right/a{data: {value: '2'}}
  cause held pause-held left "Application left is paused by admin"
  refloat sync root --yes => 1 "could undo the pause"
  refloat sync --all --dry-run => 0 "it is paused by admin"
  refloat resume root --yes => 1 "paused for the sake of direct and left"
  refloat resume direct --yes => 0 "root stays paused for left"
  wrote "patch Application argocd/direct"
  expect config/direct/a{data: {value: '2'}} config/left/a{data: {value: '1'}}
  refloat resume --all --yes => 0 resumed
  nothing-paused
  expect config/left/a{data: {value: '2'}}
  no-records

# Has the CSV $2 in namespace $1 own a Deployment that owns a bound claim named `state`.
operator-with-claim: |
  own deployment/$1/web operators.coreos.com/v1alpha1 ClusterServiceVersion csv/$1/$2 $2
  own claim/$1/state apps/v1 Deployment deployment/$1/web web
  apply volume/state=$1

# A GPU stack for a bare cluster, with three faults in its way: an unapproved plan, a late CRD and a stuck hook.
gpu-repository: |
  define machine-config
  start olm machine-config
  commit node-preparation machine-config/99-iommu{spec: {kernelArguments: [iommu=pt]}}
  commit nfd operator/nfd/nfd=Manual
  commit nfd-instance node-discovery/nfd/nfd
  commit sriov operator/sriov/sriov-network-operator=Automatic sriov-policy/sriov/rdma{metadata: {annotations:
    {argocd.argoproj.io/sync-wave: '1', argocd.argoproj.io/sync-options: SkipDryRunOnMissingResource=true}}}
  commit network-operator operator/network/nvidia-network-operator=Automatic account/network/driver binding/driver=network
    role/driver{rules: [{apiGroups: [mellanox.com], resources: [nicclusterpolicies], verbs: [get, list, create, patch]}]}
    driver-job/network/driver
  commit gpu-operator operator/gpu/gpu-operator-certified=Automatic hook/default/migrate
    gpu-policy/gpu-cluster-policy{metadata: {annotations:
    {argocd.argoproj.io/sync-wave: '1', argocd.argoproj.io/sync-options: SkipDryRunOnMissingResource=true}}}
  commit root auto-child/node-preparation=0 auto-child/nfd=1 auto-child/nfd-instance=2
    auto-child/sriov=2{spec: {syncPolicy: {retry: {limit: 5}}}} auto-child/network-operator=3
    auto-child/gpu-operator=5{metadata: {annotations: {testbed/lose-track: automated}}}
  manifests git/bootstrap/00-prerequisites.yaml first-namespace/gitops operator-group/gitops/gitops{spec: {targetNamespaces: null}}
    subscription/gitops/openshift-gitops-operator=Manual
  file git/bootstrap/kustomization.yaml "resources: [all.yaml]"
  commit bootstrap argocd/argocd{spec: {resourceTrackingMethod: annotation}} auto-child/root=0

gpu-is-ready: |
  expect nic-policy/nic-cluster-policy{status: {state: ready}} gpu-policy/gpu-cluster-policy{status: {state: ready}}
  expect node-discovery/nfd/nfd sriov-policy/sriov/rdma argocd/argocd{spec: {resourceTrackingMethod: annotation}}
  refloat fix --dry-run => 0 not error[

# The cluster $1 of examples/openshift-ai, up and ready at version 3.0.0, without its gateway and admins.
openshift-ai: |
  start argocd olm
  define banner
  push nightly 2026-01-15 rhods-operator/stable=3.0.0
  push 3.0 2026-01-15 rhods-operator/stable=3.0.0
  example openshift-ai registry.example.com $registry https://git.example.com/platform/openshift-ai.git $git
    sha256:0000000000000000000000000000000000000000000000000000000000000000 $digest
    openshift-marketplace olm openshift-gitops argocd
    "    - name: rbac\n      path: components/rbac/overlays/$1\n" ""
    "    - name: gateway\n      path: components/gateway/overlays/$1\n" ""
    "    - name: maas\n      path: components/maas/overlays/$1\n" ""
  git git add --all
  git git commit --quiet --message Start
  git . clone $git checkout
  refloat up checkout --root clusters/$1 --yes --grace 2m => 0

# OpenShift AI runs version $1.
runs: |
  expect csv/redhat-ods-operator/rhods-operator.*{spec: {version: $1}} dsc/default-dsc{status: {release: {version: $1}}}

# The operator `widget`, outside Git, from the catalog with tag 1.
install-widget: |
  start olm
  apply catalog/own=1 own-operator/widgets/widget
  refloat wait subscription/widget -n widgets => 0
