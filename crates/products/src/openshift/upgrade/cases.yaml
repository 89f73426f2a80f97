- fires: error upgrade-path-refused ClusterVersion version
  says: "--upgrade-to 4.18"
  to: 4.19.0
  base: [two-nodes, openshift]
  given: {}
  unless: {}
  then_to: "4.18"
- fires: error upgrade-path-refused ClusterVersion version
  says: "cannot go back from 4.17.3 to 4.17.2"
  to: 4.17.2
  base: [two-nodes, openshift]
  given: {}
  unless: {}
  then_to: 4.17.1
  then: warning upgrade-path-refused ClusterVersion version
- fires: error upgrade-path-refused ClusterVersion version
  says: "in one step"
  to: 5.0.0
  base: [two-nodes, openshift]
  given: {}
  unless:
    ClusterVersion version: {status: {desired: {version: 4.22.1}, availableUpdates: [{version: 5.0.0}]}}
- fires: warning upgrade-not-recommended ClusterVersion version
  says: "not on offer in the channel stable-4.18"
  to: 4.18.1
  base: [two-nodes, openshift]
  given: {}
  unless: {}
  then_to: 4.18.2
- fires: warning upgrade-not-recommended ClusterVersion version
  says: "upgrade channel stable-4.18"
  to: 4.18.2
  base: [two-nodes, openshift]
  given:
    ClusterVersion version: {spec: {channel: stable-4.17}, status: {availableUpdates: [{version: 4.17.9}]}}
  unless: {}
  then_to: 4.17.9
- fires: warning upgrade-not-recommended ClusterVersion version
  says: "is not recommended for this cluster: Disks may stall"
  to: 4.18.1
  base: [two-nodes, openshift]
  given:
    ClusterVersion version:
      status:
        conditionalUpdates:
          - {release: {version: 4.18.1}, risks: [{name: Disks}], conditions: [{type: Recommended, status: "False", message: Disks may stall}]}
  unless:
    ClusterVersion version: {status: {conditionalUpdates: [{release: {version: 4.18.1}, conditions: [{type: Recommended, status: "True"}]}]}}
- fires: error upgrade-under-way ClusterVersion version
  says: "the update to 4.17.3 has not finished"
  to: 4.18.2
  base: [two-nodes, openshift]
  given:
    ClusterVersion version:
      status:
        history: [{state: Partial, version: 4.17.3}]
        conditions:
          - {type: Progressing, status: "True", reason: Working, message: "waiting on dns"}
          - {type: Upgradeable, status: "False", reason: UpdateInProgress, message: "An update is already in progress"}
  unless:
    ClusterVersion version: {status: {conditions: null}}
- fires: warning upgrade-under-way ClusterVersion version
  says: "has not finished"
  to: 4.17.9
  base: [two-nodes, openshift]
  given:
    ClusterVersion version: {status: {history: [{state: Partial}], conditions: [{type: Progressing, status: "True"}]}}
  unless: {}
  then_to: 4.17.3
  then: info upgrade-under-way ClusterVersion version
- fires: error upgrade-version-failing ClusterVersion version
  says: "was not accepted: it cannot be verified"
  to: 4.18.2
  base: [two-nodes, openshift]
  given:
    ClusterVersion version:
      spec: {desiredUpdate: {version: 4.18.2}}
      status: {conditions: [{type: ReleaseAccepted, status: "False", reason: RetrievePayload, message: "it cannot be verified"}]}
  unless: {}
  then_to: 4.17.9
- fires: error upgrade-version-failing Deployment openshift-cluster-version/cluster-version-operator
  says: "--replicas=1"
  to: 4.17.9
  base: [two-nodes, openshift]
  given:
    Deployment openshift-cluster-version/cluster-version-operator: {spec: {replicas: 0}}
  unless:
    Deployment openshift-cluster-version/cluster-version-operator: {spec: {replicas: 1}, status: {readyReplicas: 1}}
- fires: error upgrade-overrides-set ClusterVersion version
  says: "marks Deployment dns as unmanaged"
  to: 4.17.9
  base: [two-nodes, openshift]
  given:
    ClusterVersion version: {spec: {overrides: [{kind: Deployment, name: dns, unmanaged: true}]}}
  unless:
    ClusterVersion version: {spec: {overrides: [{kind: Deployment, name: dns, unmanaged: false}]}}
- fires: warning upgrade-overrides-set ClusterVersion version
  says: "old version"
  to: 4.22.2
  base: [two-nodes, openshift]
  given:
    ClusterVersion version:
      spec: {overrides: [{kind: Deployment, name: dns, unmanaged: true}]}
      status: {desired: {version: 4.22.1}, availableUpdates: [{version: 4.22.2}, {version: 5.0.0}]}
  unless: {}
  then_to: 5.0.0
  then: error upgrade-overrides-set ClusterVersion version
- fires: error upgrade-ack-missing ConfigMap openshift-config/admin-acks
  says: "Some APIs go"
  to: 4.18.2
  base: [two-nodes, openshift]
  given:
    ConfigMap openshift-config-managed/admin-gates: {data: {ack-4.17-apis: Some APIs go., ack-4.16-old: That was last time.}}
    ConfigMap openshift-config/admin-acks: {data: {ack-4.17-apis: "yes"}}
    ClusterVersion version: {status: {conditions: [{type: Upgradeable, status: "False", reason: AdminAckRequired, message: "Some APIs go."}]}}
  unless:
    ConfigMap openshift-config/admin-acks: {data: {ack-4.17-apis: "true"}}
    ClusterVersion version: {status: {conditions: null}}
- fires: error upgrade-ack-missing ConfigMap openshift-config-managed/admin-gates
  says: "ack-4.17-apis"
  to: 4.18.2
  base: [two-nodes, openshift]
  given:
    ConfigMap openshift-config-managed/admin-gates: {data: {ack-4.17-apis: Some APIs go., ack-4.16-old: That was last time.}}
  unless: {}
  then_to: 4.17.9
- fires: error upgrade-held-back ClusterOperator dns
  says: "holds back the update to 4.18.2: a setting is old"
  to: 4.18.2
  base: [two-nodes, openshift]
  given:
    ClusterOperator dns: {status: {conditions: [{type: Upgradeable, status: "False", reason: Old, message: "a setting is old"}]}}
    ClusterVersion version: {status: {conditions: [{type: Upgradeable, status: "False", reason: Old, message: "Cluster operator dns objects"}]}}
  unless: {}
  then_to: 4.17.9
  then: info upgrade-held-back ClusterOperator dns
- fires: error upgrade-held-back ClusterVersion version
  says: "4.18.2: resource deletions are in progress"
  to: 4.18.2
  base: [two-nodes, openshift]
  given:
    ClusterVersion version:
      status:
        conditions:
          - {type: Upgradeable, status: "False", reason: MultipleReasons, message: "There are several reasons: A,B\n* Several operators object:\n* resource deletions are in progress"}
  unless:
    ClusterVersion version: {status: {conditions: [{type: Upgradeable, status: Unknown}]}}
- fires: error upgrade-operator-unhealthy ClusterOperator dns
  says: "which is degraded"
  to: 4.17.9
  base: [two-nodes, openshift]
  given:
    ClusterOperator dns: {status: {conditions: [{type: Degraded, status: "True", lastTransitionTime: 2h ago}]}}
  unless:
    ClusterOperator dns: {status: {conditions: [{type: Progressing, status: "True", lastTransitionTime: 2h ago}]}}
# What the operator says about the pool is no second cause.
- fires: error upgrade-pool-stalled MachineConfigPool worker
  says: "a file differs"
  to: 4.18.2
  base: [two-nodes, openshift]
  given:
    MachineConfigPool worker: {status: {conditions: [{type: NodeDegraded, status: "True", reason: Drift, message: "a file differs"}]}}
    ClusterOperator machine-config:
      status:
        conditions:
          - {type: Upgradeable, status: "False", reason: DegradedPool, message: "One is degraded"}
          - {type: Degraded, status: "True", reason: RequiredPoolsFailed, message: "One is not ready"}
  unless:
    MachineConfigPool worker: {status: {conditions: null}}
    ClusterOperator machine-config: null
- fires: error upgrade-pool-stalled MachineConfigPool worker
  says: "will update no node: n1 is cordoned"
  to: 4.17.9
  base: [two-nodes, openshift]
  given:
    Node n1: {spec: {unschedulable: true}}
  unless:
    MachineConfigPool worker: {spec: {maxUnavailable: 100%}}
  then: warning upgrade-pool-stalled MachineConfigPool worker
- fires: warning upgrade-pool-paused MachineConfigPool worker
  says: "its 2 nodes will not be updated"
  to: 4.18.2
  base: [two-nodes, openshift]
  given:
    MachineConfigPool worker: {spec: {paused: true}}
  unless:
    MachineConfigPool worker: {status: {machineCount: 0, updatedMachineCount: 0}}
- fires: error upgrade-pool-paused MachineConfigPool worker
  says: "cannot finish without it"
  to: 4.17.9
  base: [two-nodes, openshift]
  given:
    MachineConfigPool worker: {labels: {operator.machineconfiguration.openshift.io/required-for-upgrade: ""}, spec: {paused: true}}
  unless:
    MachineConfigPool worker: {spec: {paused: false}}
# With a control plane of one node, no node is drained.
- fires: error upgrade-budget-blocks PodDisruptionBudget shop/web
  says: "will hold the drain"
  to: 4.17.9
  base: [two-nodes, openshift, web, web-budget]
  given:
    Node n1: {labels: {node-role.kubernetes.io/master: ""}}
  unless:
    Infrastructure.config.openshift.io cluster: {status: {controlPlaneTopology: SingleReplica}}
- fires: error upgrade-api-removed APIRequestCount widgets.v1beta1.apps
  says: "7 by system:serviceaccount:openshift-operators:old with old/v1"
  to: 4.18.2
  base: [two-nodes, openshift]
  given:
    APIRequestCount widgets.v1beta1.apps:
      status:
        removedInRelease: "1.31"
        requestCount: 7
        last24h:
          - byNode: [{byUser: [{username: "system:serviceaccount:openshift-operators:old", userAgent: old/v1 (linux), requestCount: 3, byVerb: [{verb: create}]}]}]
          - byNode: [{byUser: [{username: "system:serviceaccount:openshift-operators:old", userAgent: old/v1 (linux), requestCount: 4, byVerb: [{verb: create}]}]}]
  unless:
    APIRequestCount widgets.v1beta1.apps:
      status:
        removedInRelease: "1.31"
        requestCount: 7
        last24h:
          - byNode: [{byUser: [{username: "system:serviceaccount:kube-system:generic-garbage-collector", userAgent: gc/v1, requestCount: 3, byVerb: [{verb: create}]}]}]
          - byNode: [{byUser: [{username: "system:serviceaccount:kube-system:generic-garbage-collector", userAgent: gc/v1, requestCount: 4, byVerb: [{verb: create}]}]}]
- fires: error upgrade-api-removed APIRequestCount widgets.v1beta1.apps
  says: "still requested by ann"
  to: 4.18.2
  base: [two-nodes, openshift]
  given:
    APIRequestCount widgets.v1beta1.apps:
      status:
        removedInRelease: "1.31"
        requestCount: 7
        last24h:
          - byNode: [{byUser: [{username: "ann", userAgent: oc/4.9, requestCount: 3, byVerb: [{verb: create}]}]}]
          - byNode: [{byUser: [{username: "ann", userAgent: oc/4.9, requestCount: 4, byVerb: [{verb: create}]}]}]
  unless:
    APIRequestCount widgets.v1beta1.apps: {status: {removedInRelease: "1.32"}}
- fires: warning upgrade-api-removed APIRequestCount widgets.v1beta1.apps
  says: "is gone in 4.18.2"
  to: 4.18.2
  base: [two-nodes, openshift]
  given:
    APIRequestCount widgets.v1beta1.apps:
      status:
        removedInRelease: "1.31"
        requestCount: 7
        last24h:
          - byNode: [{byUser: [{username: "argo", userAgent: argocd-application-controller/v0, requestCount: 3, byVerb: [{verb: watch}]}]}]
          - byNode: [{byUser: [{username: "argo", userAgent: argocd-application-controller/v0, requestCount: 4, byVerb: [{verb: watch}]}]}]
  unless: {}
  then_to: 4.17.9
# A certificate that lives for a day is always about to expire, and is renewed in time.
- fires: error upgrade-certificate-expiring Secret openshift-etcd/etcd-client
  says: "whose renewal is overdue, expires in 12h"
  to: 4.17.9
  base: [two-nodes, openshift]
  given:
    Secret openshift-etcd/etcd-client:
      annotations: {auth.openshift.io/certificate-not-before: 30d ago, auth.openshift.io/certificate-not-after: "2026-01-02T00:00:00Z"}
  unless:
    Secret openshift-etcd/etcd-client: {annotations: {auth.openshift.io/certificate-not-before: 12h ago}}
- fires: error upgrade-certificate-expiring ConfigMap openshift-config-managed/default-ingress-cert
  says: "the default ingress certificate expires in 6h"
  to: 4.17.9
  base: [two-nodes, openshift]
  given:
    ConfigMap openshift-config-managed/default-ingress-cert:
      data:
        ca-bundle.crt: "-----BEGIN CERTIFICATE-----\nMIHYMIGLoAMCAQICAQEwBQYDK2VwMA0xCzAJBgNVBAMMAmNhMB4XDTI1MDEwMTAw\nMDAwMFoXDTI2MDEwMTE4MDAwMFowDTELMAkGA1UEAwwCY2EwKjAFBgMrZXADIQAm\nn8BJKTmMRsBOyJyF2nUa/QxuBnIUzOiTODoBS3iQPaMQMA4wDAYDVR0TBAUwAwEB\n/zAFBgMrZXADQQB33ghCnHTnWjejWoBbsllHEXt9FgaISVQ6B14gGu6Bz/XOdwmv\nE9FVOwN6zi3gPlaOqtfob6mohz2T06RlkNsJ\n-----END CERTIFICATE-----\n"
  unless:
    ConfigMap openshift-config-managed/default-ingress-cert:
      data:
        ca-bundle.crt: "-----BEGIN CERTIFICATE-----\nMIHYMIGLoAMCAQICAQIwBQYDK2VwMA0xCzAJBgNVBAMMAmNhMB4XDTI1MDEwMTAw\nMDAwMFoXDTM2MDEwMTAwMDAwMFowDTELMAkGA1UEAwwCY2EwKjAFBgMrZXADIQAm\nn8BJKTmMRsBOyJyF2nUa/QxuBnIUzOiTODoBS3iQPaMQMA4wDAYDVR0TBAUwAwEB\n/zAFBgMrZXADQQDHz+MW1NcbEyhGBKnx2rfEC5pOuntTc+gLVKaEWYQsJTCLCAF7\nOwysijr6rPGfGqnSAToITCCgpy0ePTSzjecC\n-----END CERTIFICATE-----\n"
