//! What arrives after its user, or never.

mod claim_before_consumer;
mod deadlock;
mod dependency_absent;
mod dependency_late;
mod gpu_driver_awaits_mofed;
mod hook_awaits_later;
mod key_absent;
mod namespace_missing;
mod unknown_kind;
mod wave_does_not_wait;

use super::prelude::*;

pub(super) const RULES: &[&Rule] = &[
    &dependency_late::RULE,
    &dependency_absent::RULE,
    &key_absent::RULE,
    &hook_awaits_later::RULE,
    &namespace_missing::RULE,
    &deadlock::RULE,
    &unknown_kind::RULE,
    &claim_before_consumer::RULE,
    &wave_does_not_wait::RULE,
    &gpu_driver_awaits_mofed::RULE,
];
