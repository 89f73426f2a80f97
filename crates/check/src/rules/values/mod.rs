//! Paths, builds and single fields.

mod annotation_misspelt;
mod annotation_too_long;
mod api_not_served;
mod applicationset_error;
mod autoscaler_fights_self_heal;
mod field_misspelt;
mod hook_holds_data;
mod hook_left_in_the_way;
mod ignore_differences_malformed;
mod job_reruns_for_ever;
mod object_invalid;
mod ofed_version_invalid;
mod path_missing;
mod placeholder_left;
mod project_refusal;
mod render_error;
mod schema_violation;
mod self_heal_loop;
mod shared_resource;

use super::prelude::*;

pub(super) const RULES: &[&Rule] = &[
    &path_missing::RULE,
    &render_error::RULE,
    &applicationset_error::RULE,
    &ofed_version_invalid::RULE,
    &schema_violation::RULE,
    &self_heal_loop::RULE,
    &object_invalid::RULE,
    &api_not_served::RULE,
    &field_misspelt::RULE,
    &placeholder_left::RULE,
    &annotation_misspelt::RULE,
    &hook_holds_data::RULE,
    &hook_left_in_the_way::RULE,
    &job_reruns_for_ever::RULE,
    &shared_resource::RULE,
    &project_refusal::RULE,
    &autoscaler_fights_self_heal::RULE,
    &ignore_differences_malformed::RULE,
    &annotation_too_long::RULE,
];

fn faults(rollout: &Rollout<'_>, kind: model::tree::FaultKind, cure: &str) -> Vec<Finding> {
    rollout
        .tree
        .faults
        .iter()
        .filter(|fault| fault.kind == kind)
        .map(|fault| Finding::of_fault(rollout.tree, fault, cure))
        .collect()
}

/// The text, if it is one that stands for another.
fn placeholder_in(text: &str) -> Option<&str> {
    const WORDS: [&str; 8] =
        ["patchme", "changeme", "replaceme", "fillme", "placeholder", "tobereplaced", "yourorg", "replacethis"];
    let letters: String = text.to_lowercase().chars().filter(|c| !"-_".contains(*c)).collect();
    let is_word =
        |inside: &str| inside.len() > 2 && inside.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    let is_bracketed = between(text, "<", ">").is_some_and(is_word)
        && (text.ends_with('>') || letters.contains("<your"))
        && !["</", "<none>", "<nil>"].iter().any(|other| text.contains(other));
    (!text.contains(' ') && (is_bracketed || WORDS.iter().any(|word| letters.contains(word)))).then_some(text)
}
