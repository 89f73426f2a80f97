//! What OLM holds against an update of OpenShift.

mod operator_incompatible;

use analysis::rules::Rules;

pub(super) use operator_incompatible::{EXPLAINS_HOLD, LIMITS};

pub(super) const RULES: Rules =
    Rules { layer: crate::kubernetes::upgrade::LAYER, rank: 0, rules: &[&operator_incompatible::RULE] };
