//! The health of the built-in kinds.

use std::time::Duration;

use analysis::{Health, Inventory};
use api::Severity::{Error, Info, Warning};
use jiff::Timestamp;
use objects::Object;
use objects::time::elapsed;

use super::addresses::{awaits_load_balancer, has_address};
use super::drain::{NodeHolds, held_drains, node_operators};
use super::kinds::{DEPLOYMENT, STORAGE_CLASS};
use super::views::{Backend, Budget, Container, Job, Node, Pod, Webhook};

pub(super) fn pod(inventory: &Inventory<'_>, pod: Pod<'_>) -> Health {
    if let Some(container) =
        pod.containers().find(|one| pod.is_ready() && one.is_restarting(inventory.facts.captured_at))
    {
        return Health::failed(Warning, "keeps restarting", restarting_since(pod, container));
    }
    // A failed pod that has an owner no longer matters, since the owner has either replaced it or failed itself.
    let is_history = pod.phase() == "Succeeded" || (pod.phase() == "Failed" && !pod.owner_references().is_empty());
    if is_history
        || pod.is_ready()
        || (pod.phase() == "Running"
            && pod.conditions().next().is_none()
            && pod.containers().all(|c| c.status.flag("ready")))
    {
        return Health::ready();
    }
    let since = pod.condition("Ready").and_then(|ready| ready.since()).or(pod.created());
    if let Some(scheduled) = pod.unschedulable() {
        return match scheduled.reason() {
            "SchedulingGated" => Health::held("SchedulingGated", since),
            _ => Health::failed(Warning, "unschedulable", since),
        };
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
    if pod.phase() == "Failed" || pod.containers().any(Container::is_crashing) {
        Health::failed(Warning, state, since)
    } else {
        Health::progressing(Warning, state, since)
    }
}

/// When a container began to restart. That is when its pod was made, if so many restarts can fill the pod's life.
fn restarting_since(pod: Pod<'_>, container: Container<'_>) -> Option<Timestamp> {
    const LONGEST_BACK_OFF: Duration = Duration::from_secs(300);
    let restarts = u32::try_from(container.restarts()).ok()?;
    let explained = (container.last_run()? + LONGEST_BACK_OFF).saturating_mul(restarts);
    let is_lifelong = elapsed(pod.created()?, container.started()?) <= explained;
    if is_lifelong { pod.created() } else { container.last_exit().time("startedAt") }
}

fn ready_of(ready: i64, wanted: i64) -> String {
    format!("{ready} of {wanted} ready")
}

/// The health of a workload that keeps a number of replicas and rolls changes out over them.
pub(crate) fn replicated_health(_: &Inventory<'_>, workload: &Object) -> Health {
    let wanted = workload.int("spec.replicas").unwrap_or(1);
    let ready = workload.count("status.readyReplicas").max(workload.count("status.availableReplicas"));
    let progress = workload.condition("Progressing").filter(|progress| progress.reason() != "NewReplicaSetAvailable");
    let since = workload
        .when_not("Available")
        .and_then(|available| available.since())
        .or(progress.and_then(|progress| progress.updated()));
    if ready < wanted {
        return Health::progressing(Warning, ready_of(ready, wanted), since);
    }
    let held_back = workload.flag("spec.paused")
        || workload.str("spec.updateStrategy.type") == "OnDelete"
        || workload.count("spec.updateStrategy.rollingUpdate.partition") > 0;
    // A count of zero is left out of the status; a Deployment then shows the rollout in its condition.
    let updated =
        workload.int("status.updatedReplicas").or(progress.filter(|_| workload.kind() == DEPLOYMENT).map(|_| 0));
    let outdated = updated.is_some_and(|updated| updated < wanted || updated < workload.count("status.replicas"));
    if wanted > 0 && outdated && !held_back {
        Health::progressing(Warning, "rolling out", since)
    } else {
        Health::ready()
    }
}

pub(super) fn replica_set(set: &Object) -> Health {
    let (ready, wanted) = (set.count("status.readyReplicas"), set.int("spec.replicas").unwrap_or(1));
    let since = set.when("ReplicaFailure").and_then(|failure| failure.since());
    if ready < wanted { Health::progressing(Warning, ready_of(ready, wanted), since) } else { Health::ready() }
}

pub(super) fn daemon_set(set: &Object) -> Health {
    let (ready, wanted) = (set.count("status.numberReady"), set.count("status.desiredNumberScheduled"));
    if ready < wanted { Health::progressing(Warning, ready_of(ready, wanted), None) } else { Health::ready() }
}

pub(super) fn job<'a>(inventory: &Inventory<'a>, job: Job<'a>) -> Health {
    let started = job.time("status.startTime").or(job.created());
    match (job.failure(), job.ending()) {
        (Some(_), _) if job.is_superseded(inventory) => Health::ready(),
        (Some(failure), _) => Health::failed(Warning, "Failed", failure.since()),
        (None, Some(_)) => Health::ready(),
        (None, None) if job.flag("spec.suspend") => Health::held("suspended", started),
        (None, None)
            if job.count("status.active") + job.count("status.failed") + job.count("status.succeeded") == 0
                && job.pods(inventory).is_empty() =>
        {
            Health::progressing(Warning, "no pod started", started)
        }
        (None, None) => Health::progressing(Info, "running", started),
    }
}

pub(super) fn claim(inventory: &Inventory<'_>, claim: &Object) -> Health {
    let class = inventory.get(STORAGE_CLASS, "", claim.str("spec.storageClassName"));
    let awaits_consumer = class.is_some_and(|class| class.str("volumeBindingMode") == "WaitForFirstConsumer")
        && claim.annotation("volume.kubernetes.io/selected-node").is_none();
    match claim.phase() {
        "Pending" if awaits_consumer => Health::progressing(Info, "waiting for its first consumer", claim.created()),
        phase @ ("Pending" | "Lost") => Health::failed(Warning, phase, claim.created()),
        _ => Health::ready(),
    }
}

pub(super) fn service<'a>(inventory: &Inventory<'a>, service: &'a Object) -> Health {
    if awaits_load_balancer(service) {
        return Health::progressing(Warning, "no load balancer address", service.created());
    }
    if service.has("spec.selector") && Backend::of(inventory, service).is_dead() {
        Health::failed(Info, "no endpoints", None)
    } else {
        Health::ready()
    }
}

/// Many controllers serve an Ingress without ever writing an address into it.
pub(super) fn ingress(ingress: &Object) -> Health {
    if has_address(ingress) { Health::ready() } else { Health::progressing(Info, "no address", ingress.created()) }
}

pub(super) fn node<'a>(inventory: &Inventory<'a>, node: Node<'a>) -> Health {
    if let Some(failure) = node_operators().find_map(|operator| (operator.failure)(node)) {
        return failure;
    }
    let hold = node.maintainer(inventory);
    match (node.down(), hold) {
        (Some(ready), Some(_)) => Health::progressing(Error, "NotReady, updating", ready.since()),
        (Some(ready), None) => Health::failed(Error, "NotReady", ready.since()),
        (None, Some(hold)) => {
            let since = node.cordoned_since().or(hold.since);
            if node.is_draining(inventory) {
                Health::progressing(Error, "cordoned, draining", since)
            } else if hold.by.is_maintenance {
                Health { impact: Warning, holds_rollout: true, ..Health::held("in maintenance", since) }
            } else {
                Health::progressing(Error, "updating", since)
            }
        }
        (None, None) if let Some(pressure) = node.pressure() => {
            Health::failed(Warning, pressure.name(), pressure.since())
        }
        (None, None) if node.is_cordoned() => Health::failed(Warning, "cordoned", node.cordoned_since()),
        (None, None) => Health::ready(),
    }
}

/// A budget that allows nothing is in order until a drain runs into it.
pub(super) fn budget<'a>(inventory: &Inventory<'a>, budget: Budget<'a>) -> Health {
    if held_drains(inventory, budget).is_empty() {
        Health::ready()
    } else {
        Health::failed(Warning, "allows no eviction", None)
    }
}

pub(super) fn api_service(service: &Object) -> Health {
    let Some(available) = service.when_not("Available") else { return Health::ready() };
    Health::failed(Error, format!("not available ({})", available.reason()), available.since())
}

pub(super) fn webhooks<'a>(inventory: &Inventory<'a>, configuration: &'a Object) -> Health {
    let Some(dead) = Webhook::of(configuration).find(|webhook| webhook.is_dead(inventory)) else {
        return Health::ready();
    };
    Health::failed(Warning, "no server", Backend::behind(inventory, dead.service()).empty_since(inventory))
}

/// A new CRD is of no use until discovery lists its kind.
pub(super) fn definition(inventory: &Inventory<'_>, crd: &Object) -> Health {
    let (plural, group) = crd.name().split_once('.').unwrap_or_default();
    let served = &inventory.facts.resources;
    let cannot_tell = served.is_empty() || inventory.facts.silent_groups.contains(group);
    if cannot_tell || served.iter().any(|resource| resource.plural == plural && resource.group == group) {
        Health::ready()
    } else {
        // An app may declare a CRD that serves no version, so only a wait for the CRD itself is held up.
        Health { holds_rollout: false, ..Health::pending("not served") }
    }
}
