//! The rules of `check` about Kustomizations, HelmReleases and what they name.

mod absence;
mod applied_too_early;
mod apply_failed;
mod config_missing;
mod dependency_cycle;
mod dependency_missing;
mod deploys_only_itself;
mod health_check_failed;
mod namespace_missing;
mod source_failed;
mod source_missing;
mod variable_unfilled;

use objects::{Value, pointer_segments};

use super::kinds::{FLUX_RELEASE, KUSTOMIZATION};
use crate::kubernetes::rollout::{CheckFinding, CheckRules, Dismissal, Item, Rollout, Spot};

pub(super) const RULES: CheckRules = CheckRules(&[
    &source_missing::RULE,
    &source_failed::RULE,
    &dependency_missing::RULE,
    &dependency_cycle::RULE,
    &config_missing::RULE,
    &health_check_failed::RULE,
    &variable_unfilled::RULE,
    &deploys_only_itself::RULE,
    &apply_failed::RULE,
    &namespace_missing::RULE,
    &applied_too_early::RULE,
]);

/// A value that is encrypted, or that has a variable whose value is not known, cannot be judged.
pub(super) const DISMISSAL: Dismissal = Dismissal(|rollout, rule, finding| {
    rollout.tree.reconciler.is_some()
        && ![variable_unfilled::RULE.id, apply_failed::RULE.id].contains(&rule)
        && is_about_unknown_value(rollout, rule, finding)
});

/// The largest part of an object that counts as unknown if one value in it is.
const SMALL_PART: usize = 12;

/// The rules whose findings hold whatever the variables in the field stand for.
const ABOUT_STRUCTURE: [&str; 3] = ["embedded-syntax", "field-misspelt", "key-repeated"];

fn is_about_unknown_value(rollout: &Rollout<'_>, rule: &str, finding: &CheckFinding) -> bool {
    let (Spot::Field { pointer, .. }, Some(place)) = (&finding.spot, finding.place) else { return false };
    let Some(manifest) = rollout.tree.manifest(place) else { return false };
    let step = |value: &'_ Value, key: String| {
        key.parse().ok().and_then(|at: usize| value.as_list().get(at)).unwrap_or(value.get(&key)).clone()
    };
    let value = pointer_segments(pointer).fold(manifest.body.clone(), |value, key| step(&value, key));
    let text = if value.size() <= SMALL_PART { value.to_string() } else { String::new() };
    let holds = |mark: &str| text.contains(mark) || finding.statement().contains(mark);
    let app = rollout.tree.apps.get(place.0).and_then(|app| app.application.as_ref());
    let is_literal =
        app.is_some_and(|app| app.kind() == KUSTOMIZATION && !app.has("spec.postBuild") && !app.files.is_empty());
    let mut reported = rollout.tree.reconciler.iter().flat_map(|reconciler| &reconciler.variables);
    let is_reported = reported.any(|one| one.place == place && one.pointer == *pointer);
    let has_variable = holds("${") && (!is_literal || is_reported) && !ABOUT_STRUCTURE.contains(&rule);
    pointer.starts_with("/sops") || holds("ENC[") || has_variable
}

/// The objects of a tree that Flux was followed through. A folder that is checked alone has none, since what it names
/// may be anywhere.
fn followed<'a>(rollout: &Rollout<'a>) -> impl Iterator<Item = Item<'a>> {
    let is_followed = rollout.tree.reconciler.is_some() && rollout.tree.apps.len() > 1;
    rollout.items.iter().copied().filter(move |_| is_followed)
}

/// The Kustomizations and HelmReleases among those.
fn apps<'a>(rollout: &Rollout<'a>) -> impl Iterator<Item = Item<'a>> {
    followed(rollout).filter(|item| matches!(item.kind(), KUSTOMIZATION | FLUX_RELEASE))
}
