//! What is read and kept of each kind, and what judges it.

use analysis::health::{CloserLook, HealthCheck};
use analysis::reading::{ListOptions, Selector};
use analysis::reduction::{Ignore, Trim, Variant};
use analysis::waits::{DeletionWaitsFor, ReliesOn, StandsFor, WaitsFor};
use analysis::{Extension, KindSpec, MissingOwner, Prominence};
use objects::reduce::Unreduced;
use objects::{Kind, Object};

use super::deletion::terminating;
use super::health::replicated_health;
use super::kinds::{
    API_SERVICE, AUTOSCALER, BUCKET, BUCKET_CLAIM, BUDGET, CLAIM, CLUSTER_ROLE, CLUSTER_ROLE_BINDING, CONFIG_MAP,
    CONTROLLER_REVISION, CRD, CRON_JOB, CSI_DRIVER, CSI_NODE, DAEMON_SET, DEPLOYMENT, ENDPOINT_SLICE, ENDPOINTS, EVENT,
    GROUP_SNAPSHOT, GROUP_SNAPSHOT_CONTENT, INGRESS, INGRESS_CLASS, JOB, LEASE, MUTATING_WEBHOOKS, NAMESPACE,
    NETWORK_POLICY, NODE, OBJECT_BUCKET, OBJECT_BUCKET_CLAIM, POD, QUOTA, REPLICA_SET, REPLICATION_CONTROLLER, ROLE,
    ROLE_BINDING, SECRET, SERVICE, SERVICE_ACCOUNT, SIGNING_REQUEST, SNAPSHOT_CONTENT, STATEFUL_SET, STORAGE_CLASS,
    VALIDATING_WEBHOOKS, VOLUME, VOLUME_SNAPSHOT,
};
use super::signing::SigningRequest;
use super::views::{Backend, Budget, Job, Node, Pod};
use super::{addresses, calls, deletion, health, logs, provisioners, waits};

pub(super) const FIELD_GROUPS: &[(&str, &str)] = &[
    (
        "$REPLICATED",
        "spec{replicas paused serviceName selector $TEMPLATE updateStrategy{type rollingUpdate{partition}}
            strategy{rollingUpdate{maxUnavailable}}}
        status{observedGeneration replicas readyReplicas availableReplicas updatedReplicas updateRevision $CONDITIONS}",
    ),
    (
        "$TEMPLATE",
        "template{metadata{labels} spec{serviceAccountName nodeSelector initContainers{name image} containers{name image}}}",
    ),
    ("$CONTAINER_STATUS", "name ready started restartCount state{$STATE} lastState{$STATE}"),
    ("$STATE", "waiting{reason message} running{startedAt} terminated{reason exitCode startedAt finishedAt}"),
    (
        "$CONTAINER",
        "name image restartPolicy $PORTS resources{requests limits} $SECURITY
        volumeMounts{name mountPath subPath readOnly}",
    ),
    ("$PORTS", "ports{name containerPort protocol hostPort}"),
    ("$SECURITY", "securityContext{runAsUser fsGroup readOnlyRootFilesystem}"),
    ("$REQUIRED", "requiredDuringSchedulingIgnoredDuringExecution"),
    ("$BACKEND", "service{name port{name number}}"),
    ("$SERVICE", "service{namespace name}"),
    (
        "$WEBHOOKS",
        "webhooks{name failurePolicy clientConfig{url $SERVICE} namespaceSelector objectSelector matchConditions{name}
        rules{apiGroups operations resources}}",
    ),
];

const METADATA_ONLY: ListOptions = ListOptions { metadata_only: true, ..ListOptions::USUAL };
const WORKLOAD_WAITS: WaitsFor = WaitsFor(waits::parts);
const WEBHOOK_EXTENSIONS: &[&dyn Extension] = &[&HealthCheck(health::webhooks), &WaitsFor(waits::webhooks)];

pub(super) const KINDS: &[KindSpec] = &[
    KindSpec {
        short_names: &["po"],
        fields: Some(
            "spec{
                nodeName serviceAccountName nodeSelector tolerations{key operator value effect} hostNetwork $SECURITY
                affinity{nodeAffinity{$REQUIRED} podAffinity{$REQUIRED} podAntiAffinity{$REQUIRED}}
                topologySpreadConstraints schedulerName schedulingGates{name} readinessGates{conditionType}
                initContainers{$CONTAINER} containers{$CONTAINER}
                volumes{
                    name persistentVolumeClaim{claimName} ephemeral{volumeClaimTemplate{metadata{name}}}
                    secret{secretName optional} configMap{name optional}}}
            status{
                phase reason message $CONDITIONS initContainerStatuses{$CONTAINER_STATUS}
                containerStatuses{$CONTAINER_STATUS}}",
        ),
        always_read: true,
        is_central: true,
        stands_for_layer: true,
        has_state: true,
        is_background: true,
        is_bulky: true,
        extensions: &[
            &Trim(trim_pod),
            &HealthCheck(|inventory, pod| health::pod(inventory, Pod(pod))),
            &CloserLook { when_asked: logs::closer_look, in_passing: calls::logged_failure },
            &WaitsFor(|cx, pod| waits::pod(cx, Pod(pod))),
            &ReliesOn(|cx, pod| waits::relied_on_by_pod(cx, Pod(pod))),
            &DeletionWaitsFor(|cx, pod| Vec::from_iter(waits::dead_node(cx, Pod(pod)))),
            &StandsFor(workload_of_replica),
        ],
        ..KindSpec::namespaced(POD, "v1")
    },
    KindSpec {
        short_names: &["deploy"],
        fields: Some("$REPLICATED"),
        always_read: true,
        is_central: true,
        is_workload: true,
        extensions: &[&HealthCheck(replicated_health), &WORKLOAD_WAITS],
        ..KindSpec::namespaced(DEPLOYMENT, "v1")
    },
    KindSpec {
        short_names: &["sts"],
        fields: Some("$REPLICATED"),
        always_read: true,
        is_workload: true,
        extensions: &[&HealthCheck(replicated_health), &WORKLOAD_WAITS],
        ..KindSpec::namespaced(STATEFUL_SET, "v1")
    },
    KindSpec {
        short_names: &["ds"],
        fields: Some(
            "spec{selector $TEMPLATE updateStrategy{type}}
            status{observedGeneration desiredNumberScheduled currentNumberScheduled numberReady}",
        ),
        always_read: true,
        is_workload: true,
        extensions: &[&HealthCheck(|_, set| health::daemon_set(set)), &WORKLOAD_WAITS],
        ..KindSpec::namespaced(DAEMON_SET, "v1")
    },
    KindSpec {
        short_names: &["rs"],
        fields: Some("spec{replicas} status{observedGeneration replicas readyReplicas $CONDITIONS}"),
        always_read: true,
        is_workload: true,
        prominence: Prominence::Hidden,
        extensions: &[
            &HealthCheck(|_, set| health::replica_set(set)),
            &WORKLOAD_WAITS,
            &MissingOwner(|snapshot, pod| snapshot.get(DEPLOYMENT, pod.namespace(), Pod(pod).deployment_name()?)),
        ],
        ..KindSpec::namespaced(REPLICA_SET, "v1")
    },
    KindSpec {
        short_names: &["rc"],
        fields: Some("spec{replicas} status{observedGeneration replicas readyReplicas $CONDITIONS}"),
        always_read: true,
        is_workload: true,
        extensions: &[&HealthCheck(|_, set| health::replica_set(set)), &WORKLOAD_WAITS],
        ..KindSpec::namespaced(REPLICATION_CONTROLLER, "v1")
    },
    KindSpec {
        fields: Some(
            "spec{suspend activeDeadlineSeconds $TEMPLATE} status{active succeeded failed startTime $CONDITIONS}",
        ),
        always_read: true,
        is_workload: true,
        extensions: &[&HealthCheck(|inventory, job| health::job(inventory, Job(job))), &WORKLOAD_WAITS, &ReliesOn(calls::awaited)],
        ..KindSpec::namespaced(JOB, "v1")
    },
    KindSpec {
        short_names: &["cj"],
        fields: Some("spec{suspend} status{lastSuccessfulTime}"),
        always_read: true,
        is_workload: true,
        extensions: &[&WORKLOAD_WAITS],
        ..KindSpec::namespaced(CRON_JOB, "v1")
    },
    KindSpec {
        short_names: &["no"],
        fields: Some(
            "spec{unschedulable taints{key value effect timeAdded}}
            status{
                allocatable nodeInfo{kubeletVersion}
                conditions{type status reason message lastTransitionTime lastHeartbeatTime}}",
        ),
        always_read: true,
        is_central: true,
        stands_for_layer: true,
        has_state: true,
        extensions: &[
            &HealthCheck(|inventory, node| health::node(inventory, Node(node))),
            &WaitsFor(waits::node),
            &DeletionWaitsFor(waits::node),
        ],
        ..KindSpec::cluster_scoped(NODE, "v1")
    },
    KindSpec {
        short_names: &["pdb"],
        fields: Some(
            "spec{selector minAvailable maxUnavailable unhealthyPodEvictionPolicy}
            status{disruptionsAllowed currentHealthy desiredHealthy expectedPods}",
        ),
        always_read: true,
        has_state: true,
        extensions: &[
            &HealthCheck(|inventory, budget| health::budget(inventory, Budget(budget))),
            &WaitsFor(|cx, budget| waits::budget(cx, Budget(budget))),
        ],
        ..KindSpec::namespaced(BUDGET, "v1")
    },
    KindSpec {
        short_names: &["csr"],
        fields: Some("spec{signerName username} status{conditions{type status}}"),
        always_read: true,
        extensions: &[&HealthCheck(|inventory, request| SigningRequest(request).health(inventory))],
        ..KindSpec::cluster_scoped(SIGNING_REQUEST, "v1")
    },
    KindSpec {
        short_names: &["ns"],
        always_read: true,
        has_state: true,
        extensions: &[&DeletionWaitsFor(deletion::namespace)],
        ..KindSpec::cluster_scoped(NAMESPACE, "v1")
    },
    KindSpec {
        short_names: &["crd", "crds"],
        fields: Some(
            "spec{
                group scope names{kind plural shortNames} conversion{strategy webhook{clientConfig{url $SERVICE}}}}
            status{$CONDITIONS storedVersions}",
        ),
        always_read: true,
        is_bulky: true,
        extensions: &[&METADATA_ONLY, &HealthCheck(health::definition), &DeletionWaitsFor(deletion::definition)],
        ..KindSpec::cluster_scoped(CRD, "v1")
    },
    KindSpec {
        fields: Some("spec{group version $SERVICE} status{$CONDITIONS}"),
        always_read: true,
        has_state: true,
        extensions: &[
            &HealthCheck(|_, service| health::api_service(service)),
            &WaitsFor(|cx, service| waits::behind(cx, Backend::behind(cx, service.at("spec.service")))),
        ],
        ..KindSpec::cluster_scoped(API_SERVICE, "v1")
    },
    KindSpec {
        fields: Some("$WEBHOOKS"),
        always_read: true,
        has_state: true,
        extensions: WEBHOOK_EXTENSIONS,
        ..KindSpec::cluster_scoped(MUTATING_WEBHOOKS, "v1")
    },
    KindSpec {
        fields: Some("$WEBHOOKS"),
        always_read: true,
        has_state: true,
        extensions: WEBHOOK_EXTENSIONS,
        ..KindSpec::cluster_scoped(VALIDATING_WEBHOOKS, "v1")
    },
    KindSpec {
        short_names: &["svc"],
        fields: Some("spec{type selector clusterIP externalName loadBalancerClass ports{name port protocol targetPort}}
            status{loadBalancer{ingress{ip hostname}}}"),
        always_read: true,
        has_state: true,
        is_background: true,
        prominence: Prominence::Low,
        extensions: &[
            &HealthCheck(health::service),
            &WaitsFor(|cx, service| {
                [waits::behind(cx, Backend::of(cx, service)), addresses::awaited_by_service(cx, service)].concat()
            }),
        ],
        ..KindSpec::namespaced(SERVICE, "v1")
    },
    KindSpec { short_names: &["ep"], fields: Some("subsets{addresses{ip}}"), ..KindSpec::namespaced(ENDPOINTS, "v1") },
    KindSpec {
        fields: Some("endpoints{conditions{ready}}"),
        always_read: true,
        ..KindSpec::namespaced(ENDPOINT_SLICE, "v1")
    },
    KindSpec {
        short_names: &["pvc"],
        fields: Some("spec{storageClassName volumeName dataSource{kind name} accessModes volumeMode selector resources{requests}}
            status{phase}"),
        always_read: true,
        has_state: true,
        is_background: true,
        extensions: &[
            &HealthCheck(health::claim),
            &WaitsFor(provisioners::awaited),
            &DeletionWaitsFor(|cx, claim| terminating(deletion::users_of_claim(cx, claim))),
        ],
        ..KindSpec::namespaced(CLAIM, "v1")
    },
    KindSpec {
        short_names: &["pv"],
        fields: Some(
            "spec{
                persistentVolumeReclaimPolicy csi{driver} claimRef{namespace name uid} local{path} hostPath{path}
                nodeAffinity capacity accessModes volumeMode storageClassName}
            status{phase}",
        ),
        extensions: &[&DeletionWaitsFor(|cx, volume| terminating(deletion::claim_of_volume(cx, volume).found()))],
        ..KindSpec::cluster_scoped(VOLUME, "v1")
    },
    KindSpec {
        short_names: &["sc"],
        fields: Some("provisioner volumeBindingMode"),
        always_read: true,
        ..KindSpec::cluster_scoped(STORAGE_CLASS, "v1")
    },
    KindSpec { fields: Some(""), ..KindSpec::cluster_scoped(CSI_DRIVER, "v1") },
    KindSpec { fields: Some("spec{drivers{name}}"), ..KindSpec::cluster_scoped(CSI_NODE, "v1") },
    KindSpec {
        short_names: &["vs"],
        fields: Some(
            "spec{source{persistentVolumeClaimName}}
            status{boundVolumeSnapshotContentName readyToUse error{message}}",
        ),
        ..KindSpec::namespaced(VOLUME_SNAPSHOT, "v1")
    },
    KindSpec {
        short_names: &["vsc"],
        fields: Some("spec{deletionPolicy volumeSnapshotRef{namespace name uid}}"),
        ..KindSpec::cluster_scoped(SNAPSHOT_CONTENT, "v1")
    },
    KindSpec {
        short_names: &["vgs"],
        fields: Some("status{boundVolumeGroupSnapshotContentName}"),
        ..KindSpec::namespaced(GROUP_SNAPSHOT, "v1beta1")
    },
    KindSpec {
        short_names: &["vgsc"],
        fields: Some("spec{deletionPolicy volumeGroupSnapshotRef{namespace name uid}}"),
        ..KindSpec::cluster_scoped(GROUP_SNAPSHOT_CONTENT, "v1beta1")
    },
    KindSpec {
        short_names: &["obc"],
        fields: Some("spec{objectBucketName} status{phase $CONDITIONS}"),
        ..KindSpec::namespaced(OBJECT_BUCKET_CLAIM, "v1alpha1")
    },
    KindSpec {
        short_names: &["ob"],
        fields: Some("spec{reclaimPolicy claimRef{namespace name uid}} status{phase $CONDITIONS}"),
        ..KindSpec::cluster_scoped(OBJECT_BUCKET, "v1alpha1")
    },
    KindSpec { fields: Some("status{bucketName}"), ..KindSpec::namespaced(BUCKET_CLAIM, "v1alpha1") },
    KindSpec {
        fields: Some("spec{deletionPolicy bucketClaim{namespace name uid}}"),
        ..KindSpec::cluster_scoped(BUCKET, "v1alpha1")
    },
    KindSpec {
        fields: Some("type"),
        is_background: true,
        extensions: &[&METADATA_ONLY],
        service_may_read: false,
        ..KindSpec::namespaced(SECRET, "v1")
    },
    KindSpec {
        short_names: &["cm"],
        fields: Some(""),
        extensions: &[&METADATA_ONLY],
        ..KindSpec::namespaced(CONFIG_MAP, "v1")
    },
    KindSpec { short_names: &["sa"], extensions: &[&METADATA_ONLY], ..KindSpec::namespaced(SERVICE_ACCOUNT, "v1") },
    KindSpec {
        short_names: &["ev"],
        fields: Some("type reason message count lastTimestamp involvedObject{apiVersion kind namespace name uid fieldPath}"),
        extensions: &[
            &ListOptions { selector: Some(Selector::Field("type=Warning")), ..ListOptions::USUAL },
            &Ignore(|event| event.str("type") == "Normal" && !is_own_event(event)),
        ],
        ..KindSpec::namespaced(EVENT, "v1")
    },
    KindSpec {
        short_names: &["quota"],
        fields: Some("status{hard used}"),
        is_background: true,
        ..KindSpec::namespaced(QUOTA, "v1")
    },
    KindSpec { short_names: &["hpa"], fields: Some("spec{scaleTargetRef{kind name}}"), ..KindSpec::namespaced(AUTOSCALER, "v2") },
    KindSpec { fields: Some("revision"), ..KindSpec::namespaced(CONTROLLER_REVISION, "v1") },
    KindSpec {
        short_names: &["netpol"],
        fields: Some("spec{podSelector policyTypes ingress egress}"),
        is_background: true,
        ..KindSpec::namespaced(NETWORK_POLICY, "v1")
    },
    KindSpec {
        short_names: &["ing"],
        fields: Some(
            "spec{ingressClassName defaultBackend{$BACKEND} rules{http{paths{backend{$BACKEND}}}}}
            status{loadBalancer{ingress{ip hostname}}}",
        ),
        is_background: true,
        extensions: &[&HealthCheck(|_, ingress| health::ingress(ingress)), &WaitsFor(addresses::awaited_by_ingress)],
        ..KindSpec::namespaced(INGRESS, "v1")
    },
    KindSpec { fields: Some("spec{controller}"), ..KindSpec::cluster_scoped(INGRESS_CLASS, "v1") },
    KindSpec { service_may_read: false, ..KindSpec::namespaced(LEASE, "v1") },
    KindSpec { fields: Some("rules"), ..KindSpec::namespaced(ROLE, "v1") },
    KindSpec { fields: Some("roleRef subjects"), ..KindSpec::namespaced(ROLE_BINDING, "v1") },
    KindSpec { fields: Some("rules"), ..KindSpec::cluster_scoped(CLUSTER_ROLE, "v1") },
    KindSpec { fields: Some("roleRef subjects"), ..KindSpec::cluster_scoped(CLUSTER_ROLE_BINDING, "v1") },
];

pub(super) const SERVING_POD: Variant = Variant {
    kind: POD,
    applies: |pod| Pod(pod).is_serving(),
    fields: "spec{
            nodeName hostNetwork volumes{persistentVolumeClaim{claimName}} nodeSelector
            tolerations{key operator value effect} affinity{nodeAffinity{$REQUIRED} podAntiAffinity{$REQUIRED}}
            initContainers{restartPolicy $PORTS resources{requests}} containers{name $PORTS resources{requests}}}
        status{phase conditions{type status}}",
};

/// Whether refloat has posted the Event, as the record of a write.
pub(crate) fn is_own_event(event: &Object) -> bool {
    event.name().starts_with("refloat.") && event.str("reason").starts_with("Refloat")
}

fn trim_pod(pod: &mut Unreduced) {
    if Pod(pod).is_serving() {
        pod.retain("status.conditions", |condition| condition.str("type") == "Ready");
        pod.retain("spec.volumes", |volume| volume.has("persistentVolumeClaim"));
        pod.retain("spec.initContainers", |container| container.has("restartPolicy"));
        // Its placement matters only if it has to move, and every pod tolerates the taints of a node that is unwell.
        let moves = !Pod(pod).stays_on_its_node();
        pod.retain("spec.tolerations", |one| moves && !one.str("key").starts_with("node.kubernetes.io/"));
        let terms = "spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms";
        pod.retain(terms, |_| moves);
    }
}

/// A pod is blamed only when its workload was not read. It then stands for that workload.
fn workload_of_replica(pod: &Object) -> Option<String> {
    let owner = pod.main_owner_reference().filter(|_| !pod.is_terminating())?;
    if !owner.flag("controller") || owner.str("kind") == NODE.name {
        return None;
    }
    let (kind, name) = match Pod(pod).deployment_name() {
        Some(name) => (DEPLOYMENT, name),
        None => (Kind::of(owner.str("apiVersion"), owner.str("kind")), owner.str("name")),
    };
    Some(format!("{kind}/{}/{name}", pod.namespace()))
}
