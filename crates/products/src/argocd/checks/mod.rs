//! The rules of `check` about apps, hooks and the order of a sync.

mod annotation_misspelt;
mod annotation_too_long;
mod applicationset_error;
mod autoscaler_fights_self_heal;
mod claim_before_consumer;
mod delete_hook_unprovided;
mod deleted_too_early;
mod dependency_late;
mod destination_invalid;
mod hook_awaits_later;
mod hook_forbidden;
mod hook_holds_data;
mod hook_left_in_the_way;
mod ignore_differences_malformed;
mod job_reruns_for_ever;
mod namespace_missing;
mod path_missing;
mod project_deleted_first;
mod project_refusal;
mod render_error;
mod script_clears_operation;
mod self_heal_loop;
mod shared_resource;
mod unknown_kind;
mod wave_does_not_wait;

use api::Gap;

use super::arming::armed_deletion;
use super::declared::SyncedRollout;
use super::kinds::{APP_PROJECT, APPLICATION, APPLICATION_SET};
use crate::kubernetes::Preinstalled;
use crate::kubernetes::rollout::{CheckFinding, CheckRules, Dismissal, FaultKind, Review, Rollout, Spot, Tree};

pub(crate) use deleted_too_early::{Support, Supports};

pub(super) const RULES: CheckRules = CheckRules(&[
    &path_missing::RULE,
    &render_error::RULE,
    &applicationset_error::RULE,
    &self_heal_loop::RULE,
    &destination_invalid::RULE,
    &annotation_misspelt::RULE,
    &hook_holds_data::RULE,
    &hook_left_in_the_way::RULE,
    &job_reruns_for_ever::RULE,
    &shared_resource::RULE,
    &project_refusal::RULE,
    &autoscaler_fights_self_heal::RULE,
    &ignore_differences_malformed::RULE,
    &annotation_too_long::RULE,
    &hook_forbidden::RULE,
    &script_clears_operation::RULE,
    &dependency_late::RULE,
    &hook_awaits_later::RULE,
    &namespace_missing::RULE,
    &unknown_kind::RULE,
    &claim_before_consumer::RULE,
    &wave_does_not_wait::RULE,
    &deleted_too_early::RULE,
    &project_deleted_first::RULE,
    &delete_hook_unprovided::RULE,
]);

/// The rules here that hold whatever deploys an app.
const OF_ANY_DEPLOYER: [&str; 4] =
    [path_missing::RULE.id, render_error::RULE.id, shared_resource::RULE.id, hook_forbidden::RULE.id];

/// The other rules are silent about what another tool deploys, unless that is one of Argo CD's own objects.
pub(super) const DISMISSAL: Dismissal = Dismissal(|rollout, rule, finding| {
    RULES.0.iter().any(|own| own.id == rule)
        && !OF_ANY_DEPLOYER.contains(&rule)
        && !matches!(finding.object.as_kind(), APPLICATION | APPLICATION_SET | APP_PROJECT)
        && rollout.tree.reconciler.is_some()
});

pub(super) const PREINSTALLED: Preinstalled = Preinstalled {
    namespaces: &["argocd", "openshift-gitops", "openshift-gitops-operator"],
    serves_group: |group| group == APPLICATION.group,
    provides: |name| name.contains("argocd-"),
    ..Preinstalled::NOTHING
};

pub(super) const REVIEW: Review = Review {
    finding: |tree, finding| unless_it_deletes(tree, where_declared(tree, finding)),
    gaps: |rollout| {
        let why = "Argo CD has global projects, which may add to what any project allows";
        Vec::from_iter(rollout.has_global_projects().then(|| Gap::new("the limits of projects", why)))
    },
};

/// Moves a finding about a generated app to the template of its set, where the field is written.
fn where_declared(tree: &Tree, mut finding: CheckFinding) -> CheckFinding {
    if let Spot::Field { place, pointer, line: None } = &mut finding.spot
        && finding.object.as_kind() == APPLICATION
        && tree.manifest(*place).is_some_and(|declared| declared.kind() == APPLICATION_SET)
        && !pointer.starts_with("/spec/template")
    {
        for edit in finding.edits.iter_mut().filter(|edit| edit.place == *place) {
            edit.pointer.insert_str(0, "/spec/template");
        }
        pointer.insert_str(0, "/spec/template");
    }
    finding
}

/// Leaves the repair to a person if it would let a sync delete data.
fn unless_it_deletes(tree: &Tree, mut finding: CheckFinding) -> CheckFinding {
    if let Some(effect) = finding.edits.iter().find_map(|edit| armed_deletion(tree, edit)) {
        finding.cure = format!("remove it, since {effect}. Only if that is meant, {}", finding.cure);
        finding.edits.clear();
    }
    finding
}

fn faults(rollout: &Rollout<'_>, kind: FaultKind, cure: &str) -> Vec<CheckFinding> {
    rollout
        .tree
        .faults
        .iter()
        .filter(|fault| fault.kind == kind)
        .map(|fault| CheckFinding::of_fault(rollout.tree, fault, cure))
        .collect()
}
