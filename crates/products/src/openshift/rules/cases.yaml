- fires: error node-config-drift Node n1
  says: "file /etc/chrony.conf"
  base: [nodes]
  given:
    Node n1: {annotations: {machineconfiguration.openshift.io/state: Degraded, machineconfiguration.openshift.io/reason: "unexpected on-disk state validating against a: content mismatch for file \"/etc/chrony.conf\""}}
  unless:
    Node n1: {annotations: {machineconfiguration.openshift.io/state: Degraded, machineconfiguration.openshift.io/reason: "machineconfig \"a\" not found"}}
  then: error node-degraded Node n1

- fires: error node-degraded Node n1
  says: "failed to drain"
  base: [nodes, web, draining]
  given:
    Node n1: {annotations: {machineconfiguration.openshift.io/state: Degraded, machineconfiguration.openshift.io/reason: "failed to drain node: n1 after 1 hour"}}
  unless:
    PodDisruptionBudget shop/web: {spec: {selector: {matchLabels: {app: web}}}, status: {disruptionsAllowed: 0, currentHealthy: 1, desiredHealthy: 1, expectedPods: 1}}
  then: error drain-blocked PodDisruptionBudget shop/web

- fires: error pool-render-failed MachineConfigPool worker
  says: "rendered: bad Ignition"
  base: [nodes]
  given:
    MachineConfigPool worker: {status: {conditions: [{type: RenderDegraded, status: "True", message: "Failed to render configuration for pool worker: bad Ignition"}]}}
  unless:
    MachineConfigPool worker: {status: {conditions: [{type: RenderDegraded, status: "False"}]}}

- fires: warning pool-paused MachineConfigPool worker
  says: "0 of 1 nodes updated"
  base: [nodes]
  given:
    MachineConfigPool worker: {spec: {paused: true}, status: {updatedMachineCount: 0}}
  unless:
    MachineConfigPool worker: {status: {updatedMachineCount: 1}}

- fires: error pool-not-updated MachineConfigPool worker
  says: "machine-config-controller"
  base: [nodes]
  given:
    MachineConfigPool worker: {status: {updatedMachineCount: 0, conditions: [{type: Updating, status: "True"}]}}
  unless:
    MachineConfigPool worker: {status: {machineCount: 0}}

- fires: error sriov-not-synced SriovNetworkNodeState sriov/n1
  says: "cannot allocate memory"
  base: [nodes]
  given:
    SriovNetworkNodeState sriov/n1: {status: {syncStatus: Failed, lastSyncError: cannot allocate memory}}
  unless:
    SriovNetworkNodeState sriov/n1: {status: {syncStatus: Succeeded, lastSyncError: null}}

- fires: error cluster-operator-unhealthy ClusterOperator dns
  says: "not available: no pods"
  base: [web, web-down, web-crashing]
  given:
    ClusterOperator dns: {status: {conditions: [{type: Available, status: "False", message: no pods}]}}
    Deployment shop/web: {status: {readyReplicas: 1}}
    ReplicaSet shop/web-1: null
    Pod shop/web-1-a: null
  unless:
    ClusterOperator dns: {status: {relatedObjects: [{resource: namespaces, name: shop}]}}
    Deployment shop/web: {status: {readyReplicas: 0}}
  then: error not-ready Deployment shop/web

- fires: warning cluster-not-upgradeable ClusterOperator dns
  says: "remove the old API"
  given:
    ClusterOperator dns: {status: {conditions: [{type: Upgradeable, status: "False", message: remove the old API}]}}
  unless:
    ClusterOperator dns: {status: {conditions: [{type: Upgradeable, status: "Unknown"}]}}

- fires: error cluster-update-stalled ClusterVersion version
  says: "cannot be verified"
  given:
    ClusterVersion version: {status: {conditions: [{type: ReleaseAccepted, status: "False", message: cannot be verified}]}}
  unless:
    ClusterVersion version: {status: {conditions: [{type: RetrievedUpdates, status: "False", reason: NoChannel}]}}

- fires: warning pool-paused MachineConfigPool worker
  says: "Leave it paused"
  base: [nodes]
  given:
    MachineConfigPool worker: {annotations: {sriovnetwork.openshift.io/state: Paused}, spec: {paused: true}, status: {updatedMachineCount: 0}}
  unless: {Node n1: {annotations: {sriovnetwork.openshift.io/state: Drain_Required}, spec: {unschedulable: true, taints: [{key: node.kubernetes.io/unschedulable, timeAdded: 9m ago}]}}}
  then: info node-updating Node n1

- fires: error node-config-drift Node n1
  says: "Restore file /etc/chrony.conf"
  base: [nodes]
  given:
    Node n1: {annotations: {machineconfiguration.openshift.io/state: Degraded, machineconfiguration.openshift.io/reason: 'could not stat file "/etc/chrony.conf": no such file'}}
  unless: {Node n1: {annotations: {machineconfiguration.openshift.io/reason: "failed to pull the OS image"}}}
  then: error node-degraded Node n1

- fires: error node-config-drift Node n1
  says: "the kernel command line differs"
  base: [nodes]
  given:
    Node n1: {annotations: {machineconfiguration.openshift.io/state: Degraded, machineconfiguration.openshift.io/reason: "unexpected on-disk state validating against a: missing expected kernel arguments: [nosmt]"}}
  unless: {Node n1: {annotations: {machineconfiguration.openshift.io/state: Done}}}

- fires: info pool-image-not-built MachineConfigPool worker
  says: "is being built"
  base: [nodes]
  given:
    MachineConfigPool worker: {status: {updatedMachineCount: 0, conditions: [{type: Updating, status: "True", lastTransitionTime: 12m ago, message: "Pool is waiting for OS image build to complete (mosb: worker-b)"}]}}
  unless:
    MachineConfigPool worker: {status: {conditions: [{type: Updating, status: "True", lastTransitionTime: 12m ago}]}}
  then: error pool-not-updated MachineConfigPool worker

- fires: error pool-image-not-built MachineConfigPool worker
  says: "cannot be built: MachineOSBuild worker-b has failed"
  base: [nodes]
  given:
    MachineConfigPool worker: {status: {conditions: [{type: Degraded, status: "True"}, {type: ImageBuildDegraded, status: "True", message: MachineOSBuild worker-b has failed}]}}
  unless:
    Job openshift-machine-config-operator/build-worker-b: {labels: {machineconfiguration.openshift.io/target-machine-config-pool: worker}, status: {conditions: [{type: Failed, status: "True", reason: BackoffLimitExceeded}]}}
  then: error job-failed Job openshift-machine-config-operator/build-worker-b

- fires: info pool-image-not-built MachineConfigPool worker
  says: "is being built"
  base: [nodes]
  given:
    MachineConfigPool worker: {status: {updatedMachineCount: 0, conditions: [{type: Updating, status: "True", lastTransitionTime: 12m ago, message: Pool is waiting for OS image build to complete}]}}
    Pod openshift-machine-config-operator/build-a:
      labels: {machineconfiguration.openshift.io/target-machine-config-pool: worker}
      status: {phase: Pending, initContainerStatuses: [{name: image-build, state: {running: {}}}]}
  unless:
    MachineConfigPool worker: {status: {conditions: [{type: Updating, status: "True", lastTransitionTime: 2h ago, message: Pool is waiting for OS image build to complete}]}}
  then: error pool-image-not-built MachineConfigPool worker

# Machines

- fires: error machine-failed Machine machines/infra-a
  says: "Machine infra-a and 1 more have failed: the image does not exist"
  base: [web, web-down, web-unplaced, machines]
  given:
    Pod shop/web-1-a: {spec: {nodeSelector: {infra: ""}}}
    MachineSet machines/infra: {spec: {replicas: 2}}
    Machine machines/infra-a: {status: {phase: Failed, errorMessage: "failed to create infra-a: the image does not exist, request 11111111-2222-3333-4444-555555555555"}}
    Machine machines/infra-b: {owner: MachineSet infra, status: {phase: Failed, errorMessage: "failed to create infra-b: the image does not exist, request 66666666-7777-8888-9999-000000000000"}}
  unless: {MachineSet machines/infra: null, Machine machines/infra-a: null, Machine machines/infra-b: null}
  then: error unschedulable Deployment shop/web

- fires: error machine-failed Machine machines/infra-a
  says: "gets no instance: no capacity in this zone"
  never: [delete machine]
  base: [machines]
  given:
    Machine machines/infra-a: {status: {phase: Provisioning, providerStatus: {conditions: [{reason: MachineCreationFailed, message: no capacity in this zone}]}}}
  unless: {Machine machines/infra-a: {status: {providerStatus: null}}}
  then: error machine-not-provisioned Machine machines/infra-a

- fires: error machine-failed Machine machines/master-0
  says: "replacing an etcd member"
  never: [delete machine]
  given:
    Node n1: {status: {conditions: [{type: Ready, status: Unknown}]}}
    Machine machines/master-0:
      labels: {machine.openshift.io/cluster-api-machine-role: master}
      status: {phase: Failed, nodeRef: {name: n1}, errorMessage: "can't find created instance"}
    ControlPlaneMachineSet machines/cluster: {spec: {state: Active}, status: {conditions: [{type: Available, status: "False", reason: UnavailableReplicas}]}}
    MachineHealthCheck machines/all: {spec: {selector: {}}, status: {conditions: [{type: RemediationAllowed, status: "False"}]}}
    ClusterOperator control-plane-machine-set: {status: {conditions: [{type: Available, status: "False"}]}}
    ClusterOperator dns: {status: {conditions: [{type: Progressing, status: "True", message: "Have 2 available DNS pods, want 3"}]}}
  unless: {Machine machines/master-0: {status: {phase: Running, errorMessage: null}}}
  then: error node-not-ready Node n1

- fires: warning machine-failed Machine machines/m1
  says: "Node n1 still works"
  never: [delete machine]
  base: [nodes]
  given:
    Machine machines/m1: {status: {phase: Failed, nodeRef: {name: n1}, errorMessage: "can't find created instance"}}
  unless: {Machine machines/m1: {status: {phase: Running, errorMessage: null}}}

- fires: info machine-not-provisioned Machine machines/infra-a
  says: "the instance is being made"
  base: [web, web-down, web-unplaced, machines]
  given:
    Pod shop/web-1-a: {spec: {nodeSelector: {infra: ""}}}
    Machine machines/infra-a: {created: 9m ago, status: {phase: Provisioning}}
  unless: {Deployment machines/machine-api-controllers: {spec: {replicas: 1}}}
  then: error not-ready Deployment machines/machine-api-controllers

- fires: error machine-without-node Machine machines/infra-a
  says: "port 22623"
  base: [machines]
  given: {Machine machines/infra-a: {status: {phase: Provisioned, addresses: [{type: Hostname, address: n2}]}}}
  unless:
    Node n2: {status: {conditions: [{type: Ready, status: "True"}]}}
    MachineSet machines/infra: {status: {readyReplicas: 1}}

- fires: warning node-certificate-pending CertificateSigningRequest csr-a
  says: "no Machine has n2 as its InternalDNS address"
  base: [machines, joining]
  given: {Machine machines/infra-a: {status: {phase: Provisioned}}}
  unless: {Deployment openshift-cluster-machine-approver/machine-approver: {spec: {replicas: 1}}}
  then: error not-ready Deployment openshift-cluster-machine-approver/machine-approver

- fires: warning node-certificate-pending CertificateSigningRequest csr-a
  says: "the machine approver says \"DNS name 'n1.example' not in machine names\""
  given:
    CertificateSigningRequest csr-a: {spec: {signerName: kubernetes.io/kubelet-serving, username: "system:node:n1"}}
    Pod openshift-cluster-machine-approver/machine-approver-a:
      spec: {containers: [{name: machine-approver-controller}]}
      status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
      log: "csr-a: DNS name 'n1.example' not in machine names: n1"
  unless: {CertificateSigningRequest csr-a: {status: {conditions: [{type: Approved, status: "True"}]}}}

- fires: warning machine-set-degraded MachineSet machines/infra
  says: "node n2 of Machine infra-a is gone"
  base: [nodes, machines]
  given: {Machine machines/infra-a: {status: {phase: Running, nodeRef: {name: n2}}}}
  unless: {Node n2: {status: {conditions: [{type: Ready, status: Unknown}]}}}
  then: error node-not-ready Node n2

- fires: warning machine-set-degraded ControlPlaneMachineSet machines/cluster
  says: "Give each node of the control plane its Machine again"
  given:
    ControlPlaneMachineSet machines/cluster: {spec: {state: Active}, status: {conditions: [{type: Degraded, status: "True", reason: UnmanagedNodes, message: Found 1 unmanaged node(s)}]}}
  unless: {ControlPlaneMachineSet machines/cluster: {spec: {state: Inactive}}}

- fires: error machine-set-empty MachineSet machines/gpu
  says: "is scaled to zero"
  base: [web, web-down, web-unplaced]
  given:
    Pod shop/web-1-a: {spec: {containers: [{name: web, resources: {limits: {nvidia.com/gpu: "1"}}}]}}
    MachineSet machines/gpu: {spec: {replicas: 0, template: {spec: {providerSpec: {value: {instanceType: g5.xlarge}}}}}}
  unless: {MachineSet machines/gpu: {spec: {template: {spec: {taints: [{key: reserved, effect: NoSchedule}]}}}}}
  then: error unschedulable Deployment shop/web

- fires: warning machine-remediation-stopped MachineHealthCheck machines/all
  says: "replaces no Machine: too many"
  given:
    MachineHealthCheck machines/all: {spec: {maxUnhealthy: 1}, status: {conditions: [{type: RemediationAllowed, status: "False", message: too many}]}}
  unless: {MachineHealthCheck machines/all: {annotations: {cluster.x-k8s.io/paused: ""}}}

# The platform's operators

- fires: error ingress-controller-degraded IngressController openshift-ingress-operator/default
  says: "is Degraded: canary checks are failing"
  given:
    IngressController openshift-ingress-operator/default:
      status:
        conditions:
          - {type: Degraded, status: "True"}
          - {type: DNSManaged, status: "False"}
          - {type: DNSReady, status: "False", message: there are no zones}
          - {type: CanaryChecksSucceeding, status: "False", message: canary checks are failing}
    ClusterOperator ingress: {status: {conditions: [{type: Degraded, status: "True"}]}}
    ClusterOperator authentication: {status: {conditions: [{type: Available, status: "False", message: "OAuthServerRouteEndpointAccessibleControllerAvailable: EOF"}]}}
    ClusterOperator console: {status: {conditions: [{type: Available, status: "False", message: "DeploymentAvailable: 0 replicas available"}]}}
  unless:
    Service openshift-ingress/router-default: {spec: {type: LoadBalancer}}
    EndpointSlice openshift-ingress/router: {labels: {kubernetes.io/service-name: router-default}, endpoints: [{conditions: {ready: true}}]}
  then: error load-balancer-pending Service openshift-ingress/router-default

- fires: error route-not-admitted Route shop/web
  says: "no router has admitted Route web"
  base: [app]
  given:
    Application argocd/shop: {status: {health: {status: Progressing}, resources: [{group: route.openshift.io, kind: Route, namespace: shop, name: web, status: Synced}]}}
    Route shop/web: {spec: {host: web.example}}
  unless: {Application argocd/shop: {status: {health: {status: Healthy}}}}

- fires: warning route-not-admitted Route shop/web
  says: "Give it another host or path"
  given:
    Route shop/web: {status: {ingress: [&refusal {routerName: default, conditions: [{type: Admitted, status: "False", reason: HostAlreadyClaimed, message: route old is older}]}]}}
  unless:
    Route shop/web: {status: {ingress: [*refusal, {routerName: inner, conditions: [{type: Admitted, status: "True"}]}]}}

- fires: warning cloud-credentials-failing CredentialsRequest cloud/ingress
  says: "and 1 more are not met: the key is not valid"
  given:
    ClusterOperator cloud-credential: {status: {conditions: [{type: Degraded, status: "True"}]}}
    CredentialsRequest cloud/ingress: &unmet {status: {conditions: [{type: CredentialsProvisionFailure, status: "True", message: the key is not valid}]}}
    CredentialsRequest cloud/registry: *unmet
  unless: {CredentialsRequest cloud/ingress: {status: {conditions: [{type: Ignored, status: "True"}]}}, CredentialsRequest cloud/registry: null}
  then: warning cluster-operator-unhealthy ClusterOperator cloud-credential

- fires: error operator-setting-invalid ConfigMap openshift-monitoring/cluster-monitoring-config
  says: "cannot use ConfigMap cluster-monitoring-config: unknown field retension"
  given:
    ClusterOperator monitoring: {status: {conditions: [{type: Available, status: "False", reason: InvalidConfiguration, message: unknown field retension}]}}
    ConfigMap openshift-monitoring/cluster-monitoring-config: {}
  unless: {ClusterOperator monitoring: {status: {conditions: [{type: Available, status: "False", reason: UpdatingPrometheusFailed}]}}}
  then: error cluster-operator-unhealthy ClusterOperator monitoring

- fires: warning operator-setting-invalid ClusterOperator authentication
  says: "cannot use OAuth cluster: OAuthServerConfigObservationDegraded: error validating secret"
  given:
    ClusterOperator authentication: {status: {conditions: [{type: Degraded, status: "True", message: "OAuthServerConfigObservationDegraded: error validating secret openshift-config/users: not found"}]}}
    Authentication.operator.openshift.io cluster: {status: {conditions: [{type: OAuthServerConfigObservationDegraded, status: "True"}]}}
  unless: {ClusterOperator authentication: {status: {conditions: [{type: Degraded, status: "False"}]}}}

- fires: warning cluster-operator-unhealthy ClusterOperator etcd
  says: "status.conditions[DefragControllerDegraded]"
  given:
    ClusterOperator etcd: {status: {conditions: [{type: Degraded, status: "True", message: a member is slow}]}}
    Etcd.operator.openshift.io cluster: {status: {conditions: [{type: DefragControllerDegraded, status: "True"}]}}
    ClusterOperator kube-apiserver: {status: {conditions: [{type: Degraded, status: "True", message: "etcdserver: request timed out"}]}}
  unless:
    Pod openshift-etcd/etcd-n1:
      status: {phase: Running, containerStatuses: [{name: etcd, restartCount: 9, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 2}}}]}
    Pod openshift-etcd/etcd-guard-n1: {labels: {app: guard}, status: {phase: Running, containerStatuses: [{name: guard, state: {running: {}}}]}}
  then: error crash-loop Pod openshift-etcd/etcd-n1

# Updates of the cluster

- fires: error cluster-update-stalled ClusterVersion version
  says: "Read the log of the dns operator, which has not reported the new version"
  base: [updating]
  given: {}
  unless: {Deployment openshift-dns-operator/dns-operator: {spec: {replicas: 1}}}
  then: error not-ready Deployment openshift-dns-operator/dns-operator

- fires: warning cluster-update-stalled ClusterVersion version
  says: "Set managementState of DNS default to Managed"
  base: [updating]
  given:
    ClusterVersion version: {status: {conditions: [{type: Failing, status: Unknown, reason: SlowClusterOperator, message: waiting on dns over 30 minutes which is longer than expected}]}}
    DNS.operator.openshift.io default: {spec: {managementState: Unmanaged}}
  unless: {ClusterVersion version: {status: {conditions: [{type: Progressing, status: "True", lastTransitionTime: 10m ago}]}}}
  then: info cluster-update-stalled ClusterVersion version

- fires: error cluster-update-stalled Deployment openshift-cluster-version/cluster-version-operator
  says: "cannot reach version 4.18.2: Deployment cluster-version-operator is scaled to zero"
  given:
    ClusterVersion version: {spec: {desiredUpdate: {version: 4.18.2}}, status: {desired: {version: 4.18.1}}}
    Deployment openshift-cluster-version/cluster-version-operator: {spec: {replicas: 0}}
  unless: {ClusterVersion version: {spec: null}}

- fires: error cluster-update-stalled ClusterVersion version
  says: "Look for an admission webhook"
  base: [updating]
  given:
    ClusterVersion version: {status: {conditions: [{type: Progressing, status: "True"}, {type: Failing, status: "True", message: 'Could not update deployment "shop/web" (5 of 900): the server has forbidden updates to this resource'}]}}
  unless: {Deployment shop/web: {spec: {replicas: 1}}}
  then: error not-ready Deployment shop/web

- fires: error cluster-update-stalled ClusterVersion version
  says: "version 4.18.1: Unable to download"
  base: [updating]
  given:
    ClusterVersion version: {status: {conditions: [{type: ReleaseAccepted, status: "False", reason: RetrievePayload, message: 'Retrieving payload failed version="4.18.1" image="r@sha256:0" failure=Unable to download and prepare the update'}]}}
  unless:
    Pod openshift-cluster-version/version-a:
      spec: {containers: [{name: payload, image: "r:1"}]}
      status: {containerStatuses: [{name: payload, state: {waiting: {reason: ImagePullBackOff}}}]}
  then: error image-pull-failed Pod openshift-cluster-version/version-a

- fires: error cluster-not-upgradeable ClusterOperator dns
  says: "holds back the update to 4.18.1: remove the old API"
  base: [updating]
  given:
    ClusterVersion version: {status: {conditions: [{type: ReleaseAccepted, status: "False", reason: PreconditionChecks, message: Cluster operator dns should not be upgraded between minor versions}]}}
    ClusterOperator dns: {status: {conditions: [{type: Upgradeable, status: "False", message: remove the old API}]}}
  unless:
    ClusterVersion version: {status: {conditions: [{type: ReleaseAccepted, status: "False", reason: PreconditionChecks, message: AdminAckRequired}]}}
    ClusterOperator dns: null
  then: error cluster-update-stalled ClusterVersion version

- fires: error crash-loop Pod openshift-machine-config-operator/daemon-a
  says: "container daemon"
  base: [nodes, draining]
  given:
    Pod openshift-machine-config-operator/daemon-a:
      labels: {k8s-app: machine-config-daemon}
      spec: {nodeName: n1}
      status: {phase: Running, containerStatuses: [{name: daemon, restartCount: 9, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 2}}}]}
  unless: {Pod openshift-machine-config-operator/daemon-a: null}
  then: info node-updating Node n1

- fires: warning machine-set-degraded MachineSet machines/infra
  says: "has 0 of 1 ready: the template is refused"
  base: [web, web-down, web-unplaced]
  given:
    Pod shop/web-1-a: {spec: {nodeSelector: {infra: ""}}}
    MachineSet machines/infra: {spec: {replicas: 1, template: {spec: {metadata: {labels: {infra: ""}}}}}}
    Event machines/a: {type: Warning, reason: ReconcileError, involvedObject: {kind: MachineSet, namespace: machines, name: infra}, message: the template is refused}
  unless: {MachineSet machines/infra: {spec: {replicas: 0}}}
  then: error machine-set-empty MachineSet machines/infra

- fires: error not-ready Deployment cloud/vsphere-cloud-controller-manager
  says: "0 of 1 ready"
  base: [web, web-down, web-unplaced, machines]
  given:
    Node n1: {spec: {taints: [{key: node.cloudprovider.kubernetes.io/uninitialized, effect: NoSchedule}]}}
    Machine machines/infra-a: {status: {phase: Provisioned, addresses: [{type: Hostname, address: n1}]}}
    Deployment cloud/vsphere-cloud-controller-manager: {spec: {replicas: 1}}
  unless: {Deployment cloud/vsphere-cloud-controller-manager: null, MachineSet machines/infra: null}
  then: error unschedulable Deployment shop/web
