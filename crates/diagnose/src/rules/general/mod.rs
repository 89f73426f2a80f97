//! What is said when no other rule speaks.

pub(crate) mod deadlock;
pub(crate) mod not_ready;

use super::Rule;

/// In order of precedence.
pub(super) const RULES: &[&Rule] = &[&deadlock::RULE, &not_ready::RULE];
