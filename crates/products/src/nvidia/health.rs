//! The health of both operators' policies.

use analysis::{Health, Inventory, Origin};
use api::Severity::{Error, Warning};
use objects::Object;

use super::views::{GpuPolicy, ofed_pods};
use crate::kubernetes::{POD, Pod};

pub(super) fn nic_policy<'a>(inventory: &Inventory<'a>, policy: &'a Object) -> Health {
    match policy.str("status.state") {
        "ready" if policy.has("spec.ofedDriver") => drivers(inventory, policy),
        "ready" => Health::ready(),
        "ignore" => Health::failed(Warning, "ignored", policy.created()),
        "" => Health::progressing(Error, "not reconciled", policy.created()),
        state => Health::failed(Error, state, None),
    }
}

/// The state `ready` can also mean that nothing was installed.
pub(super) fn gpu_policy(policy: &Object) -> Health {
    let since = policy.condition("Ready").and_then(|ready| ready.since());
    if GpuPolicy(policy).found_no_gpus() {
        return Health::failed(Warning, "no GPU nodes", since);
    }
    match policy.str("status.state") {
        "ready" => Health::ready(),
        "disabled" => Health::suspended("disabled"),
        "ignored" => Health::failed(Warning, "ignored", policy.created()),
        "" => Health::progressing(Error, "not reconciled", policy.created()),
        state => Health::failed(Error, state, since),
    }
}

/// The policy can say `ready` before a node that has just been labelled has its driver.
fn drivers<'a>(inventory: &Inventory<'a>, policy: &'a Object) -> Health {
    if inventory.facts.origin == Origin::Live {
        inventory.knows(POD, "");
    }
    match ofed_pods(inventory, policy).into_iter().find(|pod| !Pod(pod).is_ready() && !Pod(pod).is_finished()) {
        Some(pod) => Health::pending(format!("the MOFED driver in {pod} is not ready")),
        None => Health::ready(),
    }
}
