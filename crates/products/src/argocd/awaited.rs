//! The kinds for whose health a sync waits with no settings, and what they need in order to become healthy.

use objects::text::has_word;
use objects::{Kind, Value};

use super::kinds::AwaitedBySync;
use crate::kubernetes::rollout::{Item, Rollout};

/// Argo CD has a check for a CronJob and an ApplicationSet too. They are left out, since they are healthy whatever
/// becomes of their pods and apps.
const AWAITED: [(&str, &str); 18] = [
    ("", "Pod PersistentVolumeClaim Service"),
    ("apps", "Deployment StatefulSet DaemonSet ReplicaSet"),
    ("batch", "Job"),
    ("autoscaling", "HorizontalPodAutoscaler"),
    ("networking.k8s.io", "Ingress"),
    ("apiregistration.k8s.io", "APIService"),
    ("apiextensions.k8s.io", "CustomResourceDefinition"),
    ("route.openshift.io", "Route"),
    ("argoproj.io", "Rollout Workflow AnalysisRun Experiment"),
    ("cert-manager.io", "Certificate Issuer ClusterIssuer"),
    ("external-secrets.io", "ExternalSecret ClusterExternalSecret PushSecret SecretStore ClusterSecretStore"),
    ("bitnami.com", "SealedSecret"),
    ("gateway.networking.k8s.io", "Gateway GatewayClass HTTPRoute GRPCRoute"),
    ("keda.sh", "ScaledObject ScaledJob"),
    ("kafka.strimzi.io", "Kafka KafkaBridge KafkaConnect KafkaConnector KafkaTopic KafkaUser"),
    ("postgresql.cnpg.io", "Cluster"),
    ("snapshot.storage.k8s.io", "VolumeSnapshot VolumeSnapshotContent"),
    ("ceph.rook.io", "CephCluster CephObjectStore"),
];

pub(super) fn is_awaited(kind: Kind<'_>) -> bool {
    AWAITED.iter().any(|(group, kinds)| *group == kind.group && has_word(kinds, kind.name))
        || crate::registry().extension_of::<AwaitedBySync>(kind).is_some()
}

/// A field in which an awaited kind names an object without which it is not healthy: the kinds that have the field, its
/// path, in which `*` is each item of a list, and the kind that is meant unless a `kind` stands beside the name.
const REFERENCES: [(&str, &str, &str); 14] = [
    ("HorizontalPodAutoscaler ScaledObject", "spec/scaleTargetRef/name", "Deployment"),
    ("APIService", "spec/service/name", "Service"),
    ("Certificate", "spec/issuerRef/name", "Issuer"),
    ("Issuer", "spec/ca/secretName", "Secret"),
    ("ExternalSecret", "spec/secretStoreRef/name", "SecretStore"),
    ("PushSecret", "spec/secretStoreRefs/*/name", "SecretStore"),
    ("PushSecret", "spec/selector/secret/name", "Secret"),
    ("Gateway", "spec/gatewayClassName", "GatewayClass"),
    ("Gateway", "spec/listeners/*/tls/certificateRefs/*/name", "Secret"),
    ("HTTPRoute GRPCRoute", "spec/parentRefs/*/name", "Gateway"),
    ("HTTPRoute GRPCRoute", "spec/rules/*/backendRefs/*/name", "Service"),
    ("Ingress", "spec/ingressClassName", "IngressClass"),
    ("Rollout", "spec/workloadRef/name", "Deployment"),
    ("VolumeSnapshot", "spec/source/persistentVolumeClaimName", "PersistentVolumeClaim"),
];

/// The objects that an awaited item needs, each as the pointer of the field that names it and as all that provides it.
pub(super) fn prerequisites<'a>(rollout: &Rollout<'a>, item: Item<'a>) -> Vec<(String, Vec<Item<'a>>)> {
    let mut all = Vec::new();
    for (_, path, usual) in REFERENCES.iter().filter(|(kinds, ..)| has_word(kinds, item.kind().name)) {
        let (parents, field) = path.rsplit_once('/').unwrap_or_default();
        for (pointer, reference) in below(&item.manifest.body, parents) {
            let Some(name) = reference.text(field) else { continue };
            let kind = reference.text("kind").unwrap_or(usual);
            let namespace = reference.text("namespace").unwrap_or(item.namespace());
            let provides = |other: &&Item<'_>| {
                let is_it = other.kind().name == kind && other.name() == name;
                let makes_it = kind == "Secret" && crate::kubernetes::produced_secret(other) == Some(name);
                // A kind whose name starts with Cluster, or ends with Class, has no namespace.
                let is_near = [namespace, ""].contains(&other.namespace())
                    || kind.starts_with("Cluster")
                    || kind.ends_with("Class");
                (is_it || makes_it) && is_near
            };
            all.push((format!("{pointer}/{field}"), rollout.items.iter().filter(provides).copied().collect()));
        }
    }
    all
}

/// The values at a path, each with its JSON pointer.
fn below<'v>(body: &'v Value, path: &str) -> Vec<(String, &'v Value)> {
    path.split('/').fold(vec![(String::new(), body)], |found, key| {
        let children = |(pointer, value): (String, &'v Value)| match key {
            "*" => value.as_list().iter().enumerate().map(|(at, item)| (format!("{pointer}/{at}"), item)).collect(),
            _ => vec![(format!("{pointer}/{key}"), value.get(key))],
        };
        found.into_iter().flat_map(children).collect()
    })
}
