//! NVIDIA's network and GPU operators, and OpenShift AI.

mod dsc_not_ready;
mod dsci_not_ready;
mod gpu_driver_awaits_mofed;
mod gpu_nodes_missing;
mod gpu_policy_not_ready;
mod nic_policy_not_ready;
mod ofed_version_invalid;

use crate::rules::prelude::*;
use model::Condition;

/// In order of precedence.
pub(super) const RULES: &[&Rule] = &[
    &ofed_version_invalid::RULE,
    &nic_policy_not_ready::RULE,
    &gpu_driver_awaits_mofed::RULE,
    &gpu_nodes_missing::RULE,
    &gpu_policy_not_ready::RULE,
    &dsci_not_ready::RULE,
    &dsc_not_ready::RULE,
];

/// What OpenShift AI reports as wrong, single components before the conditions that sum them up.
fn failing_conditions(object: &Object) -> impl Iterator<Item = Condition<'_>> {
    let is_failing = |condition: &Condition<'_>| match condition.name() {
        "Degraded" => condition.is_true(),
        "Progressing" | "Upgradeable" => false,
        _ => condition.status() == "False" && condition.reason() != "Removed",
    };
    let is_summary = |condition: &Condition<'_>| {
        matches!(
            condition.name(),
            "Ready" | "Available" | "ComponentsReady" | "ProvisioningSucceeded" | "ReconcileComplete"
        )
    };
    let mut failing: Vec<_> = object.conditions().filter(is_failing).collect();
    failing.sort_by_key(is_summary);
    failing.into_iter()
}

/// A driver pod compiles and loads its kernel modules before it turns ready.
fn driver_build<'a>(cx: &Context<'a>, pod: Pod<'a>, policy: &'a Object, driver: &str) -> Option<Finding<'a>> {
    let is_first_try = pod.phase() == "Running" && pod.containers().all(|container| container.restarts() == 0);
    (is_first_try && cx.is_recent(pod.created())).then(|| {
        Finding::on(policy, format!("the {driver} driver is being built and loaded"))
            .residual()
            .advancing()
            .field(pod.0, "status.phase")
            .say("Wait: this is slow work")
    })
}

fn not_ready<'a>(object: &'a Object, why: &str, failing: Vec<Condition<'a>>) -> Finding<'a> {
    Finding::on(object, format!("{} is not ready: {why}", object.title()))
        .residual()
        .settling()
        .field(object, "status.phase")
        .with(failing.into_iter().take(3), |finding, condition| finding.condition(object, condition))
}
