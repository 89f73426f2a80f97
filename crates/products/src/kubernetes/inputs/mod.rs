//! What a pod is given to run with, reduced to facts that hold no secret.
//!
//! Environment values, arguments and the data of ConfigMaps are never kept. What is kept of them is the addresses that
//! they name, the ports that they mention, and whether they differ from one revision to the next.

mod addresses;
mod endings;
mod probes;
mod template;

use std::collections::BTreeSet;

use analysis::reduction::{Derived, DerivedFor};
use objects::mask::PodSecrets;
use objects::reduce::{DERIVED, UNSTORED};
use objects::{Object, Value};

use super::kinds::{CONFIG_MAP, CONTROLLER_REVISION, KindRole, POD, REPLICA_SET};
use super::views::Pod;

pub(super) const INPUTS: Derived = Derived { name: "inputs", subjects: DerivedFor::EveryKind, value: inputs };
pub(super) const TEMPLATE: Derived =
    Derived { name: "template", subjects: DerivedFor::OrdinaryKinds, value: template::summary };
pub(super) const PROBES: Derived = Derived {
    name: "probes",
    subjects: DerivedFor::Kind(POD),
    value: |pod| pod_spec(pod).map(probes::of_pod).unwrap_or_default(),
};
pub(super) const ENDINGS: Derived =
    Derived { name: "endings", subjects: DerivedFor::Kind(POD), value: |pod| endings::of(pod, endings::facts) };
pub(super) const PRIVATE: Derived = Derived { name: UNSTORED, subjects: DerivedFor::EveryKind, value: private };

/// The spec of a pod or of a pod template, if facts are to be worked out from it. A pod that is fine is asked about
/// through the template of its owner, and an object from a stored snapshot has its facts already.
fn pod_spec(object: &Object) -> Option<&Value> {
    let has_template = |owner: &Value| matches!(owner.str("kind"), "ReplicaSet" | "StatefulSet" | "DaemonSet");
    let spec = match object.kind() {
        POD if object.main_owner_reference().is_some_and(has_template) && Pod(object).is_serving() => return None,
        POD if object.phase() == "Succeeded" => return None,
        POD => object.get("spec"),
        CONTROLLER_REVISION => object.at("data.spec.template.spec"),
        kind if kind.is_workload() => object.at("spec.template.spec"),
        _ => return None,
    };
    (!spec.is_null() && !object.has(DERIVED)).then_some(spec)
}

fn containers(spec: &Value) -> impl Iterator<Item = &Value> {
    spec.list("initContainers").iter().chain(spec.list("containers"))
}

fn inputs(object: &Object) -> Value {
    if object.kind() == CONFIG_MAP {
        return Value::record([("calls", addresses::in_config_map(object.get("data")))]);
    }
    let Some(spec) = pod_spec(object) else { return Value::Null };
    // A cluster holds ten old revisions for each running one, and they are only ever compared with it.
    let is_history = object.kind() == CONTROLLER_REVISION
        || (object.kind() == REPLICA_SET && object.int("spec.replicas") == Some(0));
    let mut found = addresses::Found::default();
    for container in containers(spec) {
        found.add_variables(container.list("env"));
        if !is_history {
            found.add_arguments(container);
        }
    }
    // A name that the pod's own hosts file defines is no Service's.
    let aliases: Vec<&str> = spec.list("hostAliases").iter().flat_map(|alias| alias.strings("hostnames")).collect();
    let calls = ("calls", found.calls(&aliases));
    if is_history {
        return Value::record([calls]);
    }
    let probed = containers(spec).flat_map(probes::ports).map(|port| port.to_string());
    Value::record([
        calls,
        ("ports", found.ports.iter().map(u16::to_string).collect()),
        ("sidePorts", found.side_ports.iter().map(u16::to_string).collect()),
        ("probedPorts", probed.collect::<BTreeSet<_>>().into_iter().collect()),
        ("configMaps", sources(spec, "configMap", "name")),
        ("secrets", sources(spec, "secret", "secretName")),
        ("dns", own_dns(spec).unwrap_or_default().into()),
    ])
}

/// The setting by which a pod does without the cluster's name server.
fn own_dns(spec: &Value) -> Option<&'static str> {
    match spec.str("dnsPolicy") {
        "Default" => Some("dnsPolicy Default"),
        "None" => Some("dnsPolicy None"),
        "" | "ClusterFirst" if spec.flag("hostNetwork") => Some("hostNetwork and dnsPolicy ClusterFirst"),
        _ => None,
    }
}

/// The ConfigMaps or Secrets from which a pod takes settings, as `name` for a whole one and `name/key` for a single
/// key. `kind` is how the fields of a pod call them, and `volume_field` holds their name in a volume.
fn sources(spec: &Value, kind: &str, volume_field: &str) -> Value {
    let (whole, single) = (format!("{kind}Ref"), format!("{kind}KeyRef"));
    let mut used: BTreeSet<String> = BTreeSet::new();
    for container in containers(spec) {
        used.extend(
            container.list("envFrom").iter().filter_map(|from| from.get(&whole).text("name")).map(String::from),
        );
        let keys = container.list("env").iter().map(|variable| variable.get("valueFrom").get(&single));
        used.extend(keys.filter_map(|key| Some(format!("{}/{}", key.text("name")?, key.str("key")))));
    }
    used.extend(spec.list("volumes").iter().filter_map(|volume| volume.get(kind).text(volume_field)).map(String::from));
    used.into_iter().collect()
}

/// The lines of termination messages, and what it takes to hide the pod's own secrets in those and in its log.
fn private(object: &Object) -> Value {
    let Some(spec) = pod_spec(object) else { return Value::Null };
    Value::record([("secrets", PodSecrets::of(spec).fingerprints()), ("endings", endings::of(object, endings::lines))])
}
