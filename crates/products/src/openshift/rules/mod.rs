//! The rules of `diagnose` about the platform's operators, its Machines, its pools, its Routes and SR-IOV.

mod cloud_credentials_failing;
mod cluster_not_upgradeable;
mod cluster_operator_unhealthy;
mod cluster_update_stalled;
mod ingress_controller_degraded;
mod machine_failed;
mod machine_not_provisioned;
mod machine_remediation_stopped;
mod machine_set_degraded;
mod machine_set_empty;
mod machine_without_node;
mod node_config_drift;
mod node_degraded;
mod operator_setting_invalid;
mod pool_image_not_built;
mod pool_not_updated;
mod pool_paused;
mod pool_render_failed;
mod route_not_admitted;
mod sriov_not_synced;

use std::time::Duration;

use analysis::Context;
use analysis::rules::Rules;
use objects::Object;

use super::machine_config::mco_key;

const LAYER: &str = "Nodes and platform";

/// These know more about a node than the rules of Kubernetes do, and so are asked before those.
pub(super) const NODES: Rules =
    Rules { layer: LAYER, rank: 40, rules: &[&node_config_drift::RULE, &node_degraded::RULE] };

pub(super) const RULES: Rules = Rules {
    layer: LAYER,
    rank: 42,
    rules: &[
        &pool_render_failed::RULE,
        &pool_paused::RULE,
        &pool_image_not_built::RULE,
        &pool_not_updated::RULE,
        &sriov_not_synced::RULE,
        &machine_failed::RULE,
        &machine_not_provisioned::RULE,
        &machine_without_node::RULE,
        &machine_set_degraded::RULE,
        &machine_set_empty::RULE,
        &machine_remediation_stopped::RULE,
        &ingress_controller_degraded::RULE,
        &route_not_admitted::RULE,
        &cloud_credentials_failing::RULE,
        &operator_setting_invalid::RULE,
        &cluster_operator_unhealthy::RULE,
        &cluster_not_upgradeable::RULE,
        &cluster_update_stalled::RULE,
    ],
};

/// The field path of one of the Machine Config Operator's node annotations.
fn annotation(name: &str) -> String {
    format!("metadata.annotations[{}]", mco_key(name))
}

/// Whether a Machine is no older than it may well be when its node joins. A bare-metal host is inspected and imaged
/// first, and Windows is set up over SSH.
fn is_on_time(cx: &Context<'_>, machine: &Object) -> bool {
    const USUAL: Duration = Duration::from_secs(20 * 60);
    let is_slow = machine.annotation("metal3.io/BareMetalHost").is_some()
        || machine.label("machine.openshift.io/os-id") == Some("Windows");
    cx.is_recent(machine.created()) && (is_slow || cx.age(machine.created()).is_none_or(|age| age < USUAL))
}
