//! A summary of one revision's pod template, by which it can be compared with another.

use objects::{Object, Value, fingerprint};

use crate::kubernetes::kinds::{CONTROLLER_REVISION, REPLICA_SET};

const CONTAINER_FIELDS: [&str; 11] = [
    "command",
    "args",
    "envFrom",
    "workingDir",
    "ports",
    "livenessProbe",
    "readinessProbe",
    "startupProbe",
    "lifecycle",
    "securityContext",
    "volumeMounts",
];
const POD_FIELDS: [&str; 12] = [
    "volumes",
    "serviceAccountName",
    "securityContext",
    "imagePullSecrets",
    "nodeSelector",
    "affinity",
    "tolerations",
    "topologySpreadConstraints",
    "dnsPolicy",
    "dnsConfig",
    "hostNetwork",
    "hostAliases",
];

/// For the pod and for each container, a map from the name of each part to its value. A value that may be secret is
/// replaced by its fingerprint.
pub(super) fn summary(revision: &Object) -> Value {
    let is_revision = matches!(revision.kind(), REPLICA_SET | CONTROLLER_REVISION);
    let Some(spec) = Some(revision).filter(|_| is_revision).and_then(super::pod_spec) else { return Value::Null };
    let namespace = revision.namespace();
    let containers =
        super::containers(spec).map(|container| (container.str("name"), of_container(namespace, container)));
    Value::record([
        ("pod", Value::record(fields(namespace, spec, &POD_FIELDS))),
        ("containers", Value::record(containers)),
    ])
}

fn fields<'n>(namespace: &str, holder: &Value, names: &[&'n str]) -> Vec<(&'n str, Value)> {
    let present = names.iter().filter(|name| holder.has(name));
    present.map(|&name| (name, fingerprint::of((namespace, name), holder.get(name)))).collect()
}

fn of_container(namespace: &str, container: &Value) -> Value {
    let variables = container.list("env").iter().map(|one| (one.str("name"), fingerprint::of(namespace, one)));
    let mut parts = fields(namespace, container, &CONTAINER_FIELDS);
    parts.extend([
        ("image", container.get("image").clone()),
        ("memory limit", container.at("resources.limits.memory").clone()),
        ("cpu limit", container.at("resources.limits.cpu").clone()),
        ("memory request", container.at("resources.requests.memory").clone()),
        ("cpu request", container.at("resources.requests.cpu").clone()),
    ]);
    Value::record([("parts", Value::record(parts)), ("variables", Value::record(variables))])
}
