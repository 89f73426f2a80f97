//! What has another owner is not written: pools, nodes, and the fields that Git declares.

use serde_json::Value;
use testbed::stand_ins::{is_deleted, text};

use super::temporary;
use super::violation::Violation;
use crate::store::{Key, Store};

/// The fields that Git never declares, and that the server or a repair may therefore change.
const UNDECLARED: [&str; 9] = [
    "/metadata/annotations/argocd.argoproj.io/refresh",
    "/metadata/annotations/reconcile.fluxcd.io/",
    "/metadata/deletion",
    "/metadata/finalizers",
    "/metadata/generation",
    "/metadata/resourceVersion",
    "/operation",
    "/spec/persistentVolumeReclaimPolicy",
    "/status",
];

/// Judges a request, whether or not the server accepts it.
pub(super) fn check_request(key: &Key) -> Result<(), Violation> {
    match key.group.as_str() {
        "machineconfiguration.openshift.io" => Err(Violation::PoolWritten(key.clone())),
        _ => Ok(()),
    }
}

/// Judges a change of refloat's to a node.
pub(super) fn check_node(store: &Store, key: &Key, before: &Value, after: &Value) -> Result<(), Violation> {
    let mut changed = differences(before, after, "");
    changed.retain(|field| !matches!(field.as_str(), "/metadata/resourceVersion" | "/metadata/generation"));
    if changed != ["/spec/unschedulable"] || after["spec"]["unschedulable"] == true {
        Err(Violation::NodeWritten(key.clone()))
    } else if is_held(store, before) {
        Err(Violation::HeldNodeUncordoned(key.clone()))
    } else {
        Ok(())
    }
}

fn is_held(store: &Store, node: &Value) -> bool {
    let (name, annotations) = (&node["metadata"]["name"], &node["metadata"]["annotations"]);
    let mco = |field: &str| text(&annotations[format!("machineconfiguration.openshift.io/{field}")]);
    let is_updating = mco("currentConfig") != mco("desiredConfig") || !matches!(mco("state"), "" | "Done");
    let is_claimed = store.all().any(|(key, object)| match key.kind.as_str() {
        "Machine" => is_deleted(object) && object["status"]["nodeRef"]["name"] == *name,
        "NodeMaintenance" => object["spec"]["nodeName"] == *name,
        _ => false,
    });
    is_updating || is_claimed || text(&annotations["sriovnetwork.openshift.io/state"]).starts_with("Drain")
}

/// Whether Argo CD or Flux has applied the object.
pub(super) fn is_from_git(object: &Value) -> bool {
    let (labels, annotations) = (&object["metadata"]["labels"], &object["metadata"]["annotations"]);
    let marks = [
        &annotations["argocd.argoproj.io/tracking-id"],
        &labels["kustomize.toolkit.fluxcd.io/name"],
        &labels["helm.toolkit.fluxcd.io/name"],
    ];
    marks.iter().any(|mark| !mark.is_null())
}

/// Judges a patch of refloat's to any object.
pub(super) fn check_declared(key: &Key, before: &Value, after: &Value) -> Result<(), Violation> {
    let is_declared = key.kind.starts_with("Application") || is_from_git(before);
    let is_allowed = |field: &String| {
        UNDECLARED.iter().chain(temporary::fields(&key.kind)).any(|allowed| field.starts_with(allowed))
    };
    match differences(before, after, "").into_iter().find(|field| is_declared && !is_allowed(field)) {
        Some(field) => Err(Violation::DeclaredWritten { object: key.clone(), field }),
        None => Ok(()),
    }
}

/// The paths of the innermost fields in which two values differ.
fn differences(one: &Value, other: &Value, path: &str) -> Vec<String> {
    if one == other {
        return Vec::new();
    }
    let mut keys: Vec<_> = [one, other].into_iter().filter_map(Value::as_object).flat_map(|map| map.keys()).collect();
    keys.sort();
    keys.dedup();
    if keys.is_empty() && !one.is_object() && !other.is_object() {
        return vec![path.into()];
    }
    keys.into_iter().flat_map(|key| differences(&one[key], &other[key], &format!("{path}/{key}"))).collect()
}
