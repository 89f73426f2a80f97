//! Which pods a push restarts, and which it leaves with their old settings.

use std::collections::BTreeSet;

use api::push::Impact;
use objects::Value;
use objects::text::enumerate_up_to;

use super::change::{Change, Effect, OBJECTS, from_to};
use crate::kubernetes::kinds::{CONFIG_MAP, JOB, SECRET};
use crate::kubernetes::rollout::Manifest;

const POD_SPEC: &str = "spec.template.spec";

/// Whether the object keeps pods running from a template. Custom kinds that are shaped like a Deployment count too.
fn runs_pods(object: &Manifest) -> bool {
    object.kind() != JOB && object.at(POD_SPEC).has("containers")
}

pub(super) fn effects(change: &Change<'_>) -> Vec<Effect> {
    match change.kind() {
        _ if !change.is_edit() => Vec::new(),
        CONFIG_MAP | SECRET => readers(change),
        _ if runs_pods(change.object) => restart(change).into_iter().chain(scale(change)).collect(),
        _ => Vec::new(),
    }
}

fn containers(pod: &Value) -> impl Iterator<Item = &Value> {
    pod.list("containers").iter().chain(pod.list("initContainers"))
}

fn restart(change: &Change<'_>) -> Option<Effect> {
    let object = change.object;
    if !change.differs("spec.template") || object.int("spec.replicas") == Some(0) {
        return None;
    }
    if object.str("spec.updateStrategy.type") == "OnDelete" || object.flag("spec.paused") {
        let text = format!("Changes the pod template of {OBJECTS}. No pod restarts, as updates are paused or OnDelete");
        return Some(Effect::note("no-restart", text));
    }
    let (old, new) = change.values(POD_SPEC);
    let new_image = |container: &Value| {
        let before = containers(old).find(|other| other.get("name") == container.get("name"))?.str("image");
        (before != container.str("image")).then(|| image_step(before, container.str("image")))
    };
    let images: BTreeSet<_> = containers(new).filter_map(new_image).collect();
    let why = if images.is_empty() { String::new() } else { format!(", to take {}", enumerate_up_to(3, images)) };
    let pause = if object.str("spec.strategy.type") == "Recreate" { ". The old pods stop first" } else { "" };
    Some(Effect::disruptive("restart", format!("Restarts {OBJECTS}{why}{pause}")))
}

/// Names the image once if only its version changes.
fn image_step(old: &str, new: &str) -> String {
    fn parts(image: &str) -> (&str, &str) {
        let last = image.rsplit('/').next().unwrap_or(image);
        let (name, version) = last.split_once([':', '@']).unwrap_or((last, "latest"));
        (name, version.split_once('@').map_or(version, |(tag, _)| tag))
    }
    match (parts(old), parts(new)) {
        ((name, before), (other, after)) if name == other && before != after => {
            format!("{name} {}", from_to(before, after))
        }
        _ => format!("the image {}", from_to(old, new)),
    }
}

fn scale(change: &Change<'_>) -> Option<Effect> {
    let (old, new) = change.values("spec.replicas");
    let step = change.step("spec.replicas")?;
    let count = |value: &Value| if value.is_null() { Some(1) } else { value.as_str().parse::<u64>().ok() };
    let deletes_claims = change.object.str("spec.persistentVolumeClaimRetentionPolicy.whenScaled") == "Delete"
        && !change.object.list("spec.volumeClaimTemplates").is_empty();
    if let Some((from, to)) = count(old).zip(count(new)).filter(|(from, to)| deletes_claims && to < from) {
        let text = format!(
            "Scales {OBJECTS} from {from} to {to}. As whenScaled is Delete, that deletes the claims of the pods that \
             go, with the data"
        );
        return Some(Effect::new(Impact::Destructive, "delete-data", text));
    }
    Some(match (old.as_str(), new.as_str()) {
        ("", "1") | ("1", "") => return None,
        (_, "0") => Effect::disruptive("scale", format!("Stops all pods of {OBJECTS}")),
        (old, "") => {
            let text =
                format!("Drops the replicas of {OBJECTS}, which can fall from {old} to 1 until an autoscaler acts");
            Effect::disruptive("scale", text)
        }
        _ => Effect::note("scale", format!("Scales {OBJECTS} {step}")),
    })
}

/// What becomes of the workloads that read a ConfigMap or Secret whose content changes under the same name.
fn readers(change: &Change<'_>) -> Vec<Effect> {
    let Some((old, new)) = change.before.zip(change.after) else { return Vec::new() };
    let has_new_content =
        ["data", "binaryData"].iter().any(|part| change.differs(part)) || old.has_other_secrets_than(new);
    if !has_new_content || old.name() != new.name() {
        return Vec::new();
    }
    let keeps_template = |workload: &&Manifest| {
        let before = change.old_side.holder(&change.app.target.cluster, &workload.id);
        before.is_some_and(|(_, before)| before.at("spec.template") == workload.at("spec.template"))
    };
    let near = change.neighbours().filter(|other| other.namespace() == new.namespace() && runs_pods(other));
    let readers = near.filter(|workload| reads(workload.at(POD_SPEC), new)).filter(keeps_template);
    let is_reloaded = |workload: &&Manifest| {
        let mut annotations = workload.at("metadata.annotations").as_map().iter();
        annotations.any(|(key, value)| key.contains("reloader.stakater.com/") && value.as_str() != "false")
    };
    let (reloaded, stale): (Vec<_>, Vec<_>) = readers.partition(is_reloaded);
    let titles = |workloads: Vec<&Manifest>| {
        (!workloads.is_empty()).then(|| enumerate_up_to(4, workloads.into_iter().map(Manifest::title)))
    };
    let changes = format!("Changes {OBJECTS}");
    let reloaded =
        titles(reloaded).map(|all| Effect::disruptive("restart", format!("{changes}, so Reloader restarts {all}")));
    let stale = titles(stale).map(|all| {
        Effect::note("no-restart", format!("{changes} without restarting {all}, whose pods may keep the old values"))
    });
    reloaded.into_iter().chain(stale).collect()
}

/// Whether any part of a pod's spec refers to the ConfigMap or Secret.
fn reads(part: &Value, source: &Manifest) -> bool {
    let keys = match source.kind() {
        SECRET => ["secret", "secretRef", "secretKeyRef"],
        _ => ["configMap", "configMapRef", "configMapKeyRef"],
    };
    let names_it = |reference: &Value| reference.text("name").or(reference.text("secretName")) == Some(source.name());
    let in_entry = |key: &str, inner: &Value| (keys.contains(&key) && names_it(inner)) || reads(inner, source);
    part.as_map().iter().any(|(key, inner)| in_entry(key, inner))
        || part.as_list().iter().any(|item| reads(item, source))
}
