//! Nodes, and the drains that take them out of service.

mod drain_blocked;
mod node_certificate_pending;
mod node_cordoned;
mod node_not_ready;
mod node_pressure;
mod node_updating;

use analysis::rules::Rules;

pub(crate) use node_certificate_pending::Approver;

pub(crate) const RULES: Rules = Rules {
    layer: "Nodes and platform",
    rank: 41,
    rules: &[
        &drain_blocked::RULE,
        &node_updating::RULE,
        &node_not_ready::RULE,
        &node_pressure::RULE,
        &node_cordoned::RULE,
        &node_certificate_pending::RULE,
    ],
};
