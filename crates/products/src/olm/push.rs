//! What OLM does when a push changes a Subscription, a catalog or a ClusterExtension.

use std::collections::BTreeSet;

use objects::text::enumerate_up_to;

use super::kinds::{CATALOG_SOURCE, CLUSTER_EXTENSION, SUBSCRIPTION};
use crate::kubernetes::push::{Change, Effect, Foresees, OBJECTS};
use crate::kubernetes::rollout::Manifest;

pub(super) const EFFECTS: Foresees = Foresees(|change| match change.kind() {
    SUBSCRIPTION => subscription(change),
    CATALOG_SOURCE => catalog(change),
    CLUSTER_EXTENSION => Vec::from_iter(extension(change)),
    _ => Vec::new(),
});

fn is_manual(subscription: &Manifest) -> bool {
    subscription.str("spec.installPlanApproval") == "Manual"
}

/// An upgrade is disruptive, unless it waits for a person.
fn upgrade(is_manual: bool, text: String) -> Effect {
    match is_manual {
        true => Effect::note("operator-upgrade", format!("{text}. The InstallPlan waits for approval")),
        false => Effect::disruptive("operator-upgrade", text),
    }
}

fn subscription(change: &Change<'_>) -> Vec<Effect> {
    let (object, package) = (change.object, change.object.str("spec.name"));
    let Some(old) = change.before else {
        let wait = if is_manual(object) { ", once the InstallPlan is approved" } else { "" };
        return vec![Effect::note("operator-install", format!("Installs operator {package} through {OBJECTS}{wait}"))];
    };
    if change.after.is_none() {
        let text = format!("Without {OBJECTS}, operator {package} keeps running and gets no more updates");
        return vec![Effect::note("operator-remove", text)];
    }
    let mut effects = Vec::new();
    for (path, noun) in [("spec.channel", "channel"), ("spec.source", "catalog")] {
        let text = |step| format!("Upgrades operator {package}, as far as the new {noun} leads: {OBJECTS} goes {step}");
        effects.extend(change.step(path).map(|step| upgrade(is_manual(object), text(step))));
    }
    if is_manual(old) && !is_manual(object) {
        effects.push(upgrade(false, format!("Lets operator {package} upgrade without approval, through {OBJECTS}")));
    }
    if effects.is_empty() && change.edits("spec.startingCSV") {
        let text = format!("Changes startingCSV of {OBJECTS}, which does nothing where the operator is installed");
        effects.push(Effect::note("no-upgrade", text));
    }
    if change.edits("spec.config") {
        effects
            .push(Effect::disruptive("restart", format!("Restarts operator {package}, for the config of {OBJECTS}")));
    }
    effects
}

fn catalog(change: &Change<'_>) -> Vec<Effect> {
    let Some(step) = change.step("spec.image") else { return Vec::new() };
    let uses_it = |other: &&Manifest| other.kind() == SUBSCRIPTION && other.str("spec.source") == change.object.name();
    let (manual, automatic): (Vec<_>, Vec<_>) = change.neighbours().filter(uses_it).partition(|one| is_manual(one));
    let takes = format!("Takes {OBJECTS} {step}");
    if manual.is_empty() && automatic.is_empty() {
        return vec![upgrade(false, format!("{takes}, which can upgrade each operator that comes from there"))];
    }
    let effect = |(is_manual, subscriptions): (bool, Vec<&Manifest>)| {
        let packages = enumerate_up_to(6, BTreeSet::from_iter(subscriptions.iter().map(|one| one.str("spec.name"))));
        (!packages.is_empty()).then(|| upgrade(is_manual, format!("{takes}, which can upgrade operator {packages}")))
    };
    [(false, automatic), (true, manual)].into_iter().filter_map(effect).collect()
}

fn extension(change: &Change<'_>) -> Option<Effect> {
    let package = change.object.str("spec.source.catalog.packageName");
    Some(match (change.before, change.after) {
        (None, _) => Effect::note("operator-install", format!("Installs operator {package} through {OBJECTS}")),
        (_, None) => {
            let text = format!("Deleting {OBJECTS} uninstalls operator {package}, with its CRDs and all their objects");
            Effect::new(api::push::Impact::Destructive, "delete-data", text)
        }
        _ => {
            let channels = change.differs("spec.source.catalog.channels").then(|| "to other channels".into());
            let step = change.step("spec.source.catalog.version").or(channels)?;
            upgrade(false, format!("Upgrades operator {package}: {OBJECTS} goes {step}"))
        }
    })
}
