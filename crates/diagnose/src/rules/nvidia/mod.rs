//! NVIDIA's network and GPU operators, and OpenShift AI.

super::rules! {
    ofed_version_invalid,
    nic_policy_not_ready,
    gpu_driver_awaits_mofed,
    gpu_nodes_missing,
    gpu_policy_not_ready,
    dsci_not_ready,
    dsc_not_ready,
}

use model::{Condition, Object};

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
