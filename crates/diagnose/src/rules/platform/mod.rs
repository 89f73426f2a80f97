//! Nodes, the Machine Config Operator, the platform's operators and bare-metal hosts.

mod cluster_not_upgradeable;
mod cluster_operator_unhealthy;
mod cluster_update_stalled;
mod drain_blocked;
mod host_busy;
mod host_error;
mod node_certificate_pending;
mod node_config_drift;
mod node_cordoned;
mod node_degraded;
mod node_not_ready;
mod node_pressure;
mod node_updating;
mod pool_not_updated;
mod pool_paused;
mod pool_render_failed;
mod sriov_not_synced;

use crate::rules::prelude::*;

/// In order of precedence.
pub(super) const RULES: &[&Rule] = &[
    &node_config_drift::RULE,
    &node_degraded::RULE,
    &drain_blocked::RULE,
    &node_updating::RULE,
    &node_not_ready::RULE,
    &node_pressure::RULE,
    &node_cordoned::RULE,
    &pool_render_failed::RULE,
    &pool_paused::RULE,
    &pool_not_updated::RULE,
    &sriov_not_synced::RULE,
    &node_certificate_pending::RULE,
    &cluster_operator_unhealthy::RULE,
    &cluster_not_upgradeable::RULE,
    &cluster_update_stalled::RULE,
    &host_error::RULE,
    &host_busy::RULE,
];

/// The field path of one of the Machine Config Operator's node annotations.
fn annotation(name: &str) -> String {
    format!("metadata.annotations[{}]", Node::mco_key(name))
}
