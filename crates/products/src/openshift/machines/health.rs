//! The health of Machines, of their sets and of their health checks.

use analysis::{Health, Inventory};
use api::Severity::{Error, Warning};
use objects::Object;

use super::Machine;

/// A Machine that has its node is ready, since the node speaks for itself from then on.
pub(crate) fn machine<'a>(inventory: &Inventory<'a>, machine: Machine<'a>) -> Health {
    if machine.when("Paused").is_some() {
        return Health::suspended("left to Cluster API");
    }
    if machine.phase() == "Failed" {
        return Health::failed(Error, "Failed", machine.time("status.lastUpdated"));
    }
    if let Some(unanswered) = machine.unanswered() {
        return Health::failed(Warning, "its provider does not answer", unanswered.since());
    }
    match machine.phase() {
        _ if machine.has_joined(inventory) => Health::ready(),
        "" => Health::progressing(Warning, "not reconciled", machine.created()),
        "Provisioned" => Health::progressing(Warning, "Provisioned, no node", machine.created()),
        phase => Health::progressing(Warning, phase, machine.created()),
    }
}

pub(crate) fn machine_set(set: &Object) -> Health {
    let (ready, wanted) = (set.count("status.readyReplicas"), set.int("spec.replicas").unwrap_or(1));
    match set.text("status.errorReason") {
        _ if set.when("Paused").is_some() => Health::suspended("left to Cluster API"),
        Some(reason) => Health::failed(Error, reason, None),
        None if ready < wanted => Health::progressing(Warning, format!("{ready} of {wanted} ready"), None),
        None => Health::ready(),
    }
}

pub(crate) fn control_plane_set(set: &Object) -> Health {
    if set.str("spec.state") == "Inactive" {
        return Health::suspended("Inactive");
    }
    if let Some(failure) = set.when("Error").or(set.when("Degraded")).or(set.when_not("Available")) {
        return Health::failed(Warning, failure.reason(), failure.since());
    }
    match set.when("Progressing") {
        Some(_) if set.str("spec.strategy.type") == "OnDelete" => Health::suspended("updated on delete"),
        Some(progressing) => Health::progressing(Warning, "replacing Machines", progressing.since()),
        None => Health::ready(),
    }
}

pub(crate) fn health_check(check: &Object) -> Health {
    match check.when_not("RemediationAllowed") {
        _ if check.annotation("cluster.x-k8s.io/paused").is_some() => Health::suspended("paused"),
        Some(refusal) => Health::failed(Warning, "too many unhealthy Machines", refusal.since()),
        None => Health::ready(),
    }
}
