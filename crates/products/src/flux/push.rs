//! What Flux does when a push changes a Kustomization, a HelmRelease or their objects.

use api::push::Impact;

use super::kinds::{APPLIERS, FLUX_RELEASE, KUSTOMIZATION, is_applier, is_source};
use crate::kubernetes::CRD;
use crate::kubernetes::push::{Change, Effect, Fate, Foresees, OBJECTS, Syncs, Update};
use crate::kubernetes::rollout::Manifest;

pub(super) const SYNCS: Syncs = Syncs {
    app_kinds: &APPLIERS,
    cluster: |app| app.text("spec.kubeConfig.secretRef.name").or(app.text("spec.kubeConfig.configMapRef.name")),
    waits: |app| app.flag("spec.suspend").then_some("while spec.suspend is set"),
    dropped: |app, object, _| match spared(app, object) {
        Some(kept) => kept,
        None if app.kind() == KUSTOMIZATION && !app.flag("spec.prune") => Fate::Kept("spec.prune is off"),
        None if app.flag("spec.suspend") => Fate::DeletedIf("once the app is resumed"),
        None => Fate::Deleted,
    },
    no_longer_generated: |_| Fate::Deleted,
    app_deleted: |app, object| {
        object.and_then(|object| spared(app.manifest, object)).unwrap_or_else(|| cascade(app.manifest))
    },
    replaces: |_, _| false,
    update: |app, object, _| {
        let is_left_alone = ["ignore", "IfNotPresent"].iter().any(|value| is_marked(object, "ssa", value))
            || is_marked(object, "reconcile", "disabled");
        match app.kind() {
            KUSTOMIZATION if is_left_alone => Update::Skips,
            KUSTOMIZATION if app.flag("spec.force") || is_marked(object, "force", "enabled") => Update::Recreates,
            _ => Update::Fails,
        }
    },
};

pub(super) const EFFECTS: Foresees = Foresees(effects);

/// Whether a label or an annotation of the kustomize controller has this value.
fn is_marked(object: &Manifest, name: &str, value: &str) -> bool {
    let key = format!("{}/{name}", KUSTOMIZATION.group);
    ["labels", "annotations"]
        .iter()
        .any(|part| object.get("metadata").get(part).get(&key).as_str().eq_ignore_ascii_case(value))
}

/// The fate of an object that is never deleted.
fn spared(app: &Manifest, object: &Manifest) -> Option<Fate> {
    if app.kind() == KUSTOMIZATION {
        let marks = [("prune", "disabled"), ("reconcile", "disabled"), ("ssa", "ignore")];
        let is_spared = marks.iter().any(|(name, value)| is_marked(object, name, value));
        return is_spared.then_some(Fate::Kept("a label or an annotation forbids pruning"));
    }
    let is_template = object.file.as_ref().is_some_and(|file| file.iter().any(|part| part == "templates"));
    if object.kind() == CRD && !is_template {
        return Some(Fate::Kept("Helm never deletes the CRDs of a chart's folder crds"));
    }
    (object.annotation("helm.sh/resource-policy") == "keep").then_some(Fate::Kept("helm.sh/resource-policy is keep"))
}

fn cascade(app: &Manifest) -> Fate {
    match app.str("spec.deletionPolicy") {
        _ if app.flag("spec.suspend") => Fate::Kept("the removed app is suspended"),
        "Orphan" => Fate::Kept("the removed app's deletionPolicy is Orphan"),
        "Delete" | "WaitForTermination" => Fate::Deleted,
        _ if app.kind() == FLUX_RELEASE || app.flag("spec.prune") => Fate::Deleted,
        _ => Fate::Kept("spec.prune of the removed app is off"),
    }
}

/// The name of a HelmRelease's release, the namespace of its objects, and the namespace of Helm's records.
fn release(app: &Manifest) -> [String; 3] {
    let target = app.text("spec.targetNamespace");
    let usual = || target.map_or(app.name().to_owned(), |target| format!("{target}-{}", app.name()));
    let name = app.text("spec.releaseName").map_or_else(usual, String::from);
    [
        name,
        target.unwrap_or(app.namespace()).into(),
        app.text("spec.storageNamespace").unwrap_or(app.namespace()).into(),
    ]
}

fn effects(change: &Change<'_>) -> Vec<Effect> {
    let Some((old, new)) = change.before.zip(change.after) else { return Vec::new() };
    let mut effects = Vec::new();
    if is_source(change.kind()) {
        let steps = ["tag", "semver", "branch", "commit", "digest"].map(|key| change.step(&format!("spec.ref.{key}")));
        let step = steps.into_iter().flatten().next();
        effects.extend(step.map(|step| Effect::disruptive("revision", format!("Takes {OBJECTS} {step}"))));
    }
    if change.kind() == FLUX_RELEASE {
        let (chart, step) = (new.str("spec.chart.spec.chart"), change.step("spec.chart.spec.version"));
        let step = step.filter(|_| !chart.is_empty());
        effects
            .extend(step.map(|step| Effect::disruptive("chart", format!("Takes chart {chart} {step}, in {OBJECTS}"))));
        if release(old) != release(new) {
            let text =
                format!("Uninstalls and reinstalls {OBJECTS} for a new release name or namespace, claims included");
            effects.push(Effect::new(Impact::Destructive, "recreate", text));
        }
    }
    if is_applier(change.kind()) && old.flag("spec.suspend") != new.flag("spec.suspend") {
        let verb = if new.flag("spec.suspend") { "Suspends" } else { "Resumes" };
        effects.push(Effect::note("policy", format!("{verb} {OBJECTS}")));
    }
    if change.kind() == KUSTOMIZATION && !old.flag("spec.prune") && new.flag("spec.prune") {
        effects.push(Effect::note("policy", format!("Turns on pruning for {OBJECTS}")));
    }
    if is_marked(old, "prune", "disabled") && !is_marked(new, "prune", "disabled") {
        effects.push(Effect::note("policy", format!("Lets Flux prune {OBJECTS} from now on")));
    }
    effects
}
