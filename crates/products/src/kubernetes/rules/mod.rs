//! The rules of `diagnose`. Those in this folder itself speak when no other rule does.

pub(super) mod calls;
pub(super) mod containers;
pub(super) mod custom;
mod deadlock;
pub(super) mod deletion;
pub(super) mod nodes;
mod not_ready;
pub(super) mod workloads;

use analysis::rules::Rules;

pub(super) const RULES: Rules = Rules { layer: "General", rank: i8::MAX, rules: &[&deadlock::RULE, &not_ready::RULE] };
