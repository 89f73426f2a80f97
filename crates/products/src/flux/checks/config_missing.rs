use objects::Value;
use objects::text::{enumerate_up_to, mentions, names};

use super::absence::{Wanted, absence, one_for_each};
use crate::flux::declared::{config_keys, config_references, provides_config};
use crate::flux::kinds::FLUX_RELEASE;
use crate::kubernetes::rollout::{CheckFinding, CheckRule, Item, RestsOn, Rollout};

pub(super) const RULE: CheckRule = CheckRule {
    id: "flux-config-missing",
    title: "A source of values or variables does not exist",
    detects: "An entry of `valuesFrom` or `substituteFrom` that is not optional, and whose ConfigMap, Secret or key \
              the tree lacks. It is a warning if the object may well be made by hand.",
    why: "Flux applies nothing of the app without it.",
    repair: "Correct the name or the key, or declare the object in the app's own namespace.",
    rests_on: RestsOn::Object,
    check,
};

/// How many characters kustomize's hash adds to the name of a generated object, with its dash.
const HASH_LENGTH: usize = 11;

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let (mut absent, mut findings) = (Vec::new(), Vec::new());
    for app in super::apps(rollout) {
        let (list, entries) = config_references(app.manifest);
        for (at, entry) in entries.iter().enumerate().filter(|(_, entry)| !entry.flag("optional")) {
            let (pointer, wanted) = (format!("{list}/{at}"), Wanted::of(app, entry, ""));
            let provides = |item: &&Item<'_>| provides_config(item, wanted.kind, wanted.namespace, wanted.name);
            match rollout.items.iter().find(provides) {
                Some(provider) => findings.extend(missing_key(app, &pointer, entry, *provider)),
                None => absent.extend(missing_object(rollout, app, &pointer, wanted).map(|finding| (wanted, finding))),
            }
        }
    }
    findings.extend(one_for_each(absent));
    findings
}

fn missing_key(app: Item<'_>, pointer: &str, entry: &Value, provider: Item<'_>) -> Option<CheckFinding> {
    let (key, keys) = (entry.text("valuesKey").unwrap_or("values.yaml"), config_keys(provider.manifest));
    if app.kind() != FLUX_RELEASE || !keys.is_complete || keys.names.contains(&key) {
        return None;
    }
    let summary = format!(
        "{} reads key {key} of {}, which has {}",
        app.title(),
        provider.title(),
        enumerate_up_to(6, keys.names)
    );
    Some(
        CheckFinding::at(app, &format!("{pointer}/valuesKey"), summary, "correct valuesKey, or add the key")
            .error_if(!app.flag("spec.suspend")),
    )
}

fn missing_object(rollout: &Rollout<'_>, app: Item<'_>, pointer: &str, wanted: Wanted<'_>) -> Option<CheckFinding> {
    let mut absence = absence(rollout, app, wanted)?;
    let is_hashed = |item: &Item<'_>| {
        let suffix = item.name().strip_prefix(wanted.name).filter(|suffix| suffix.starts_with('-'));
        item.kind().name == wanted.kind
            && suffix.is_some_and(|suffix| suffix.len() == HASH_LENGTH && suffix.matches('-').count() == 1)
    };
    if let Some(hashed) = rollout.siblings(app).find(is_hashed) {
        absence.why = format!("which kustomize renames to {}", hashed.name());
        let cure = "set disableNameSuffixHash for its generator, or add a nameReference for this field";
        return Some(CheckFinding { cure: cure.into(), ..absence.finding(app, pointer, "reads", wanted, true) });
    }
    // Operators make such objects, and copy them between namespaces.
    let may_make = |item: &Item<'_>| match item.kind().name {
        "ConfigMap" | "Secret" => {
            item.name() == wanted.name && mentions(&item.get("metadata").to_string(), &["reflect", "replicat", "sync"])
        }
        "Kustomization" | "HelmRelease" => false,
        _ => {
            !item.kind().is_built_in()
                && (item.name() == wanted.name || names(&item.get("spec").to_string(), wanted.name))
        }
    };
    let is_cluster = rollout.tree.reconciler.as_ref().is_some_and(|reconciler| reconciler.is_cluster);
    if rollout.items.iter().any(may_make) || rollout.scripts_mention(wanted.name) || !(is_cluster || absence.is_slip) {
        return None;
    }
    let is_forgotten = absence.is_left_out && absence.is_tree_whole && app.kind() == FLUX_RELEASE;
    Some(absence.finding(app, pointer, "reads", wanted, absence.is_slip || is_forgotten))
}
