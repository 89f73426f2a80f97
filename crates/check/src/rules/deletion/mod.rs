//! What would go too early.

mod deleted_too_early;
mod project_deleted_first;

use super::prelude::*;

pub(super) const RULES: &[&Rule] = &[&deleted_too_early::RULE, &project_deleted_first::RULE];
