//! What scripts do, and may do.

mod hook_forbidden;
mod role_missing;
mod script_clears_operation;
mod script_deletes_csvs;
mod script_strips_finalizers;

use model::rights::Call;

use super::prelude::*;

pub(super) const RULES: &[&Rule] = &[
    &hook_forbidden::RULE,
    &role_missing::RULE,
    &script_strips_finalizers::RULE,
    &script_clears_operation::RULE,
    &script_deletes_csvs::RULE,
];

/// For each Job, the first of its calls that `is_it` accepts.
fn first_calls<'r, 'a>(
    rollout: &'r Rollout<'a>,
    is_it: impl Fn(Item<'a>, &Call) -> bool,
) -> impl Iterator<Item = (Item<'a>, &'r Call)> {
    rollout
        .scripts
        .iter()
        .filter_map(move |(job, script)| Some((*job, script.calls.iter().find(|call| is_it(*job, call))?)))
}
