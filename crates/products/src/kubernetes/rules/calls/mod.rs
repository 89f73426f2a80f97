//! Faults on the way from a workload to the Services that it calls.

mod backend_scaled_to_zero;
mod dns_failing;
mod ingress_backend_missing;
mod ingress_without_address;
mod load_balancer_pending;
mod network_policy_blocks;
mod server_refuses;
mod service_port_mismatch;
mod service_quota_full;
mod service_without_endpoints;
mod wrong_address;

use analysis::rules::Rules;

pub(crate) const RULES: Rules = Rules {
    layer: "Calls",
    rank: 49,
    rules: &[
        &wrong_address::RULE,
        &dns_failing::RULE,
        &network_policy_blocks::RULE,
        &service_port_mismatch::RULE,
        &server_refuses::RULE,
        &backend_scaled_to_zero::RULE,
        &service_without_endpoints::RULE,
        &service_quota_full::RULE,
        &ingress_backend_missing::RULE,
        &ingress_without_address::RULE,
        &load_balancer_pending::RULE,
    ],
};
