//! The rules of `check` about what the API server would refuse, and what pods and scripts would miss.

mod api_not_served;
mod deadlock;
mod dependency_absent;
mod embedded_syntax;
mod field_missing;
mod field_misspelt;
mod key_absent;
mod key_repeated;
mod object_invalid;
mod placeholder_left;
mod port_unmatched;
mod refusals;
mod role_missing;
mod rule_unmatched;
mod schema_violation;
mod script_strips_finalizers;
mod selector_unmatched;
mod target_absent;

use super::rollout::{CheckRules, Item, placeholder_in, values_at};

pub(super) const RULES: CheckRules = CheckRules(&[
    &schema_violation::RULE,
    &object_invalid::RULE,
    &api_not_served::RULE,
    &field_misspelt::RULE,
    &field_missing::RULE,
    &key_repeated::RULE,
    &embedded_syntax::RULE,
    &selector_unmatched::RULE,
    &port_unmatched::RULE,
    &target_absent::RULE,
    &rule_unmatched::RULE,
    &placeholder_left::RULE,
    &role_missing::RULE,
    &script_strips_finalizers::RULE,
    &dependency_absent::RULE,
    &key_absent::RULE,
    &deadlock::RULE,
]);

/// Whether the field holds a placeholder, of which a rule of its own speaks.
fn is_placeholder_at(item: Item<'_>, pointer: &str) -> bool {
    let found = values_at(&item.manifest.body, "", pointer.trim_start_matches('/'));
    found.iter().any(|(_, value)| placeholder_in(value.as_str()).is_some())
}
