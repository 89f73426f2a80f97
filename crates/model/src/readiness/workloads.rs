use super::{Unready, unready};
use crate::Severity::{Info, Warning};
use crate::kinds::{DEPLOYMENT, STORAGE_CLASS};
use crate::views::{Backend, Job, Pod};
use crate::{Inventory, Object};

pub(super) fn pod(pod: Pod<'_>) -> Option<Unready> {
    // A failed pod that has an owner is history: the owner has replaced it, or has failed itself.
    let is_history = pod.phase() == "Succeeded" || (pod.phase() == "Failed" && !pod.owner_references().is_empty());
    if is_history
        || pod.is_ready()
        || (pod.phase() == "Running"
            && pod.conditions().next().is_none()
            && pod.containers().all(|c| c.status.flag("ready")))
    {
        return None;
    }
    let since = pod.condition("Ready").and_then(|ready| ready.since()).or(pod.created());
    if let Some(scheduled) = pod.unschedulable() {
        let gated = scheduled.reason() == "SchedulingGated";
        return unready(
            if gated { Info } else { Warning },
            if gated { "SchedulingGated" } else { "unschedulable" },
            since,
        );
    }
    let initialising = pod
        .containers()
        .find(|container| container.is_init && container.is_running() && !container.status.flag("ready"));
    let waiting = pod.containers().map(|container| container.waiting_reason()).find(|reason| !reason.is_empty());
    let state = match (initialising, waiting, pod.phase()) {
        (Some(container), ..) => format!("in init container {}", container.name()),
        (_, Some(reason), _) => reason.into(),
        (.., "Running") => "running, not ready".into(),
        (.., "") => "Pending".into(),
        (.., phase) => phase.into(),
    };
    unready(Warning, state, since)
}

fn ready_of(ready: i64, wanted: i64) -> String {
    format!("{ready} of {wanted} ready")
}

pub(super) fn replicated(workload: &Object) -> Option<Unready> {
    let wanted = workload.int("spec.replicas").unwrap_or(1);
    let ready = workload.count("status.readyReplicas").max(workload.count("status.availableReplicas"));
    let progress = workload.condition("Progressing").filter(|progress| progress.reason() != "NewReplicaSetAvailable");
    let since = workload
        .when_not("Available")
        .and_then(|available| available.since())
        .or(progress.and_then(|progress| progress.updated()));
    if ready < wanted {
        return unready(Warning, ready_of(ready, wanted), since);
    }
    let held_back = workload.flag("spec.paused")
        || workload.str("spec.updateStrategy.type") == "OnDelete"
        || workload.count("spec.updateStrategy.rollingUpdate.partition") > 0;
    // A count of zero is left out of the status; a Deployment then shows the rollout in its condition.
    let updated =
        workload.int("status.updatedReplicas").or(progress.filter(|_| workload.kind() == DEPLOYMENT).map(|_| 0));
    let outdated = updated.is_some_and(|updated| updated < wanted || updated < workload.count("status.replicas"));
    if wanted > 0 && outdated && !held_back { unready(Warning, "rolling out", since) } else { None }
}

pub(super) fn replica_set(set: &Object) -> Option<Unready> {
    let (ready, wanted) = (set.count("status.readyReplicas"), set.int("spec.replicas").unwrap_or(1));
    let since = set.when("ReplicaFailure").and_then(|failure| failure.since());
    if ready < wanted { unready(Warning, ready_of(ready, wanted), since) } else { None }
}

pub(super) fn daemon_set(set: &Object) -> Option<Unready> {
    let (ready, wanted) = (set.count("status.numberReady"), set.count("status.desiredNumberScheduled"));
    if ready < wanted { unready(Warning, ready_of(ready, wanted), None) } else { None }
}

pub(super) fn job<'a>(inventory: &Inventory<'a>, job: Job<'a>) -> Option<Unready> {
    let started = job.time("status.startTime").or(job.created());
    match (job.failure(), job.ending()) {
        (Some(_), _) if job.is_superseded(inventory) => None,
        (Some(failure), _) => unready(Warning, "Failed", failure.since()),
        (None, Some(_)) => None,
        (None, None) if job.flag("spec.suspend") => unready(Info, "suspended", started),
        (None, None)
            if job.count("status.active") + job.count("status.failed") + job.count("status.succeeded") == 0
                && job.pods(inventory).is_empty() =>
        {
            unready(Warning, "no pod started", started)
        }
        (None, None) => unready(Info, "running", started),
    }
}

pub(super) fn claim(inventory: &Inventory<'_>, claim: &Object) -> Option<Unready> {
    let class = inventory.get(STORAGE_CLASS, "", claim.str("spec.storageClassName"));
    let awaits_consumer = class.is_some_and(|class| class.str("volumeBindingMode") == "WaitForFirstConsumer")
        && claim.annotation("volume.kubernetes.io/selected-node").is_none();
    match claim.phase() {
        "Pending" if awaits_consumer => unready(Info, "waiting for its first consumer", claim.created()),
        phase @ ("Pending" | "Lost") => unready(Warning, phase, claim.created()),
        _ => None,
    }
}

pub(super) fn service<'a>(inventory: &Inventory<'a>, service: &'a Object) -> Option<Unready> {
    if service.str("spec.type") == "LoadBalancer" && service.list("status.loadBalancer.ingress").is_empty() {
        return unready(Warning, "no load balancer address", service.created());
    }
    if service.has("spec.selector") && Backend::of(inventory, service).is_dead() {
        unready(Info, "no endpoints", None)
    } else {
        None
    }
}
