//! What stalls or breaks the update of any cluster: its drains, its webhooks and its certificates.

mod budget_blocks;
mod certificate_expiring;
mod drains;
mod expiry;
mod moved_budgets;
mod pod_cannot_move;
mod pod_unmanaged;
mod pod_will_not_end;
mod version_skew;
mod webhook_fragile;

use analysis::rules::Rules;

pub(crate) use certificate_expiring::{Certificates, Expiring};
pub(crate) use drains::{Drain, DrainPolicy, OwnEviction, displaced};
pub(crate) use expiry::expiries;
pub(super) use expiry::{AUTHORITIES, ISSUED};
pub(super) use version_skew::KUBERNETES;

/// The heading of these rules, and of those that other products add.
pub(crate) const LAYER: &str = "Before a cluster update";

pub(super) const RULES: Rules = Rules {
    layer: LAYER,
    rank: 0,
    rules: &[
        &version_skew::RULE,
        &budget_blocks::RULE,
        &pod_cannot_move::RULE,
        &pod_unmanaged::RULE,
        &pod_will_not_end::RULE,
        &webhook_fragile::RULE,
        &certificate_expiring::RULE,
    ],
};
