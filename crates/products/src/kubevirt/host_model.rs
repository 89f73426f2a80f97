//! A machine with the CPU model `host-model` can migrate only to a node that offers the CPU on which it started.

use analysis::Context;
use objects::{Object, Value};

use crate::kubernetes::NODE;

const OWN_MODEL: &str = "host-model-cpu.node.kubevirt.io/";
const OWN_FEATURE: &str = "host-model-required-features.node.kubevirt.io/";
const OFFERED_MODEL: &str = "cpu-model-migration.node.kubevirt.io/";
const OFFERED_FEATURE: &str = "cpu-feature.node.kubevirt.io/";

/// The CPU model of the machine's node, if no other node offers it with all its features.
pub(super) fn unmatched<'a>(cx: &Context<'a>, instance: &'a Object) -> Option<&'a str> {
    // After a first migration the pod itself selects the model, and is rehearsed like any other.
    let has_migrated =
        cx.dependents(instance).iter().any(|pod| suffixes(pod.at("spec.nodeSelector"), OFFERED_MODEL).next().is_some());
    if instance.str("refloat.eviction.cpu") != "host-model" || has_migrated {
        return None;
    }
    let node = cx.get(NODE, "", instance.str("refloat.eviction.node"))?;
    let model = suffixes(node.labels(), OWN_MODEL).next()?;
    let offers_it = |other: &Object| {
        let has = |prefix: &str, name: &str| other.label(&format!("{prefix}{name}")).is_some();
        has(OFFERED_MODEL, model) && suffixes(node.labels(), OWN_FEATURE).all(|feature| has(OFFERED_FEATURE, feature))
    };
    (!cx.all(NODE).any(|other| other.id() != node.id() && offers_it(other))).then_some(model)
}

fn suffixes<'a>(labels: &'a Value, prefix: &'a str) -> impl Iterator<Item = &'a str> {
    labels.as_map().iter().filter_map(move |(key, _)| key.strip_prefix(prefix))
}
