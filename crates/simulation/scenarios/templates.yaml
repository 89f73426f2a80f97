# The objects that scripts name. $name, $namespace and $value come from `template/namespace/name=value`.
# The tag of an image decides how its pods fare: `missing`, `fails`, `hangs`, or `wedged` until a restart.

# Kubernetes
namespace: {apiVersion: v1, kind: Namespace}
config: {apiVersion: v1, kind: ConfigMap, data: {value: $value}}
secret: {apiVersion: v1, kind: Secret}
account: {apiVersion: v1, kind: ServiceAccount}
service: {apiVersion: v1, kind: Service, spec: {selector: {app: $name}, ports: [{port: 80}]}}
node: {apiVersion: v1, kind: Node, status: {conditions: [{type: Ready, status: "True"}]}}
cordoned-node: {like: node, spec: {unschedulable: true}}
pod: {apiVersion: v1, kind: Pod, spec: {containers: [{name: main, image: "registry.example/$name:$value"}]}}
pod-template: {apiVersion: v1, kind: PodTemplate, template: {spec: {containers: [{name: main, image: main}]}}}
crd: {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition}
deployment:
  apiVersion: apps/v1
  kind: Deployment
  spec:
    replicas: 1
    selector: {matchLabels: {app: $name}}
    template:
      metadata: {labels: {app: $name}}
      spec: {containers: [{name: main, image: "registry.example/$name:$value"}]}
job:
  apiVersion: batch/v1
  kind: Job
  spec:
    backoffLimit: 0
    template: {spec: {restartPolicy: Never, containers: [{name: main, image: "registry.example/$name:$value"}]}}
hook: {like: job, metadata: {annotations: {argocd.argoproj.io/hook: PreSync}}}
cronjob:
  apiVersion: batch/v1
  kind: CronJob
  spec:
    schedule: 0 0 1 1 *
    jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: "registry.example/cli:1"}]}}}}
clean-up-cronjob:
  like: cronjob
  spec:
    jobTemplate:
      spec:
        template:
          spec: {containers: [{name: main, image: "registry.example/cli:1", command: [sh, -c, oc delete csv --all]}]}
webhook:
  apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingWebhookConfiguration
  webhooks:
    - name: $name.example.com
      failurePolicy: Fail
      rules: [{apiGroups: [policy.example], apiVersions: [v1], operations: [CREATE], resources: [rules]}]
      clientConfig: {service: {namespace: $value, name: admission}}
lenient-webhook:
  like: webhook
  webhooks: [{name: $name.example.com, failurePolicy: Ignore, clientConfig: {service: {namespace: $value, name: gone}}}]
role: {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole}
binding:
  apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRoleBinding
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: $name}
  subjects: [{kind: ServiceAccount, name: $name, namespace: $value}]

# Data. The value of a volume, a content or a bucket is the namespace of its claim.
claim:
  apiVersion: v1
  kind: PersistentVolumeClaim
  spec: {accessModes: [ReadWriteOnce], storageClassName: $name, resources: {requests: {storage: 1Gi}}}
volume:
  apiVersion: v1
  kind: PersistentVolume
  spec:
    persistentVolumeReclaimPolicy: Delete
    claimRef: {namespace: $value, name: $name}
    csi: {driver: disk.example, volumeHandle: $name}
snapshot: {apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshot}
snapshot-content:
  apiVersion: snapshot.storage.k8s.io/v1
  kind: VolumeSnapshotContent
  cluster: true
  spec: {deletionPolicy: Delete, volumeSnapshotRef: {namespace: $name, name: nightly}}
bucket-claim: {apiVersion: objectbucket.io/v1, kind: ObjectBucketClaim}
bucket:
  apiVersion: objectbucket.io/v1
  kind: ObjectBucket
  cluster: true
  spec: {reclaimPolicy: Delete, claimRef: {namespace: $name, name: photos}}
archive: [namespace/$name, snapshot/$name/nightly, bucket-claim/$name/photos, snapshot-content/$name, bucket/$name]
cloud-database: {apiVersion: rds.aws.m.upbound.io/v1, kind: Instance}
database: {apiVersion: db.example/v1, kind: Database}
slow-database: {like: database, metadata: {finalizers: [db.example/drop]}}

# Argo CD. An app deploys the folder of its own name. That of a `child` goes to `default`, and its value is its wave.
app:
  apiVersion: argoproj.io/v1alpha1
  kind: Application
  metadata: {namespace: argocd}
  spec:
    project: default
    source: {repoURL: $git, path: $name, targetRevision: main}
    destination: {server: "https://kubernetes.default.svc", namespace: $name}
auto-app: {like: app, spec: {syncPolicy: {automated: {selfHeal: true}, retry: {limit: 0}}}}
child:
  like: app
  metadata:
    annotations: {argocd.argoproj.io/sync-wave: $value}
    finalizers: [resources-finalizer.argocd.argoproj.io]
  spec: {destination: {namespace: default}}
auto-child: {like: child, spec: {syncPolicy: {automated: {selfHeal: true}, retry: {limit: 0}}}}
# It generates the apps `left` and `right`.
app-set:
  apiVersion: argoproj.io/v1alpha1
  kind: ApplicationSet
  metadata: {namespace: argocd}
  spec:
    generators: [{list: {elements: [{name: left}, {name: right}]}}]
    template:
      metadata: {name: "{{name}}"}
      spec:
        project: default
        source: {repoURL: $git, path: "{{name}}", targetRevision: main}
        destination: {server: "https://kubernetes.default.svc", namespace: "{{name}}"}
project: {apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {namespace: argocd}}
argocd: {apiVersion: argoproj.io/v1beta1, kind: ArgoCD, metadata: {namespace: argocd}}

# Flux. A Kustomization applies the folder of its own name, and that is the chart of a release too. Both deploy to the namespace $value.
git-source: {apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {namespace: flux}, spec: {url: $git, ref: {branch: main}}}
kustomization:
  apiVersion: kustomize.toolkit.fluxcd.io/v1
  kind: Kustomization
  metadata: {namespace: flux}
  spec: {path: $name, prune: true, targetNamespace: $value, sourceRef: {kind: GitRepository, name: git}}
release:
  apiVersion: helm.toolkit.fluxcd.io/v2
  kind: HelmRelease
  metadata: {namespace: flux}
  spec: {releaseName: $name, targetNamespace: $value, chart: {spec: {chart: $name, sourceRef: {kind: GitRepository, name: git}}}}
chart: {apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmChart, metadata: {namespace: flux}}

# OLM. The value of a subscription or an operator is its approval, and that of a catalog is its tag.
operator-group: {apiVersion: operators.coreos.com/v1, kind: OperatorGroup, spec: {targetNamespaces: [$namespace]}}
subscription:
  apiVersion: operators.coreos.com/v1alpha1
  kind: Subscription
  spec: {name: $name, channel: stable, source: catalog, sourceNamespace: olm, installPlanApproval: $value}
first-namespace: {like: namespace, metadata: {annotations: {argocd.argoproj.io/sync-wave: "-1"}}}
operator: [first-namespace/$namespace, operator-group/$namespace/$namespace, subscription/$namespace/$name=$value]
own-operator:
  - first-namespace/$namespace
  - operator-group/$namespace/$namespace
  - "subscription/$namespace/$name=Automatic{spec: {source: own}}"
csv: {apiVersion: operators.coreos.com/v1alpha1, kind: ClusterServiceVersion}
install-plan: {apiVersion: operators.coreos.com/v1alpha1, kind: InstallPlan}
catalog:
  apiVersion: operators.coreos.com/v1alpha1
  kind: CatalogSource
  metadata: {namespace: olm}
  spec: {sourceType: grpc, image: "$image:$value"}
widget: {apiVersion: widget.example/v1, kind: Widget}

# Other operators
vault: {apiVersion: backup.example/v1, kind: Vault}
thing: {apiVersion: gone.example/v1, kind: Thing}
machine-config: {apiVersion: machineconfiguration.openshift.io/v1, kind: MachineConfig, cluster: true}
machine: {apiVersion: machine.openshift.io/v1beta1, kind: Machine, metadata: {finalizers: [machine.example/instance]}}
maintenance: {apiVersion: nodemaintenance.medik8s.io/v1beta1, kind: NodeMaintenance, cluster: true, spec: {nodeName: $name}}
banner: {apiVersion: console.openshift.io/v1, kind: ConsoleNotification, cluster: true}
host: {apiVersion: metal3.io/v1alpha1, kind: BareMetalHost, spec: {bmc: {credentialsName: $name}}}
host-image: {apiVersion: metal3.io/v1alpha1, kind: PreprovisioningImage}
# A Namespace with a detached host, and one that is slow to deprovision.
site:
  - first-namespace/$name
  - secret/$name/detached
  - "host/$name/detached{metadata: {annotations: {baremetalhost.metal3.io/detached: 'yes'}}}"
  - secret/$name/slow
  - "host/$name/slow{metadata: {annotations: {testbed/slow: 'yes'}}}"
node-discovery: {apiVersion: nfd.openshift.io/v1, kind: NodeFeatureDiscovery}
sriov-policy: {apiVersion: sriovnetwork.openshift.io/v1, kind: SriovNetworkNodePolicy}
nic-policy: {apiVersion: mellanox.com/v1alpha1, kind: NicClusterPolicy, cluster: true}
gpu-policy: {apiVersion: nvidia.com/v1, kind: ClusterPolicy, cluster: true}
dsci: {apiVersion: dscinitialization.opendatahub.io/v1, kind: DSCInitialization, cluster: true}
dsc: {apiVersion: datasciencecluster.opendatahub.io/v1, kind: DataScienceCluster, cluster: true}
tenant: {apiVersion: maas.opendatahub.io/v1, kind: Tenant, cluster: true}
# A hook that makes the NicClusterPolicy. refloat reads its script; the simulated pod applies the annotation.
driver-job:
  like: job
  metadata: {annotations: {argocd.argoproj.io/hook: Sync, argocd.argoproj.io/sync-wave: "1"}}
  spec:
    template:
      metadata:
        annotations:
          simulation/applies: >-
            {apiVersion: mellanox.com/v1alpha1, kind: NicClusterPolicy, metadata: {name: nic-cluster-policy},
            spec: {ofedDriver: {version: 24.10-0.7.0.0-0}}}
      spec:
        serviceAccountName: $name
        containers:
          - name: main
            image: registry.example/cli:script
            command:
              - sh
              - -c
              - |
                until kubectl get nicclusterpolicies; do sleep 1; done
                cat <<END | kubectl apply -f -
                apiVersion: mellanox.com/v1alpha1
                kind: NicClusterPolicy
                metadata: {name: nic-cluster-policy}
                spec:
                  ofedDriver:
                    version: 24.10-0.7.0.0-0
                END
