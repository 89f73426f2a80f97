//! The rules for custom resources that no product knows.

mod controller_stopped;
mod pack_rule;
mod reference_missing;
mod switched_off;

use analysis::rules::Rules;

pub(crate) const OF_PACKS: Rules = Rules { layer: "Custom resources", rank: -1, rules: &[&pack_rule::RULE] };

pub(crate) const RULES: Rules = Rules {
    layer: "Custom resources",
    rank: 100,
    rules: &[&controller_stopped::RULE, &reference_missing::RULE, &switched_off::RULE],
};
