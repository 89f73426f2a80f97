//! The health of the platform's operators, of pools and of MachineConfigs.

use std::time::Duration;

use analysis::{Health, Inventory, Origin};
use api::Severity::{Error, Warning};
use objects::Object;
use objects::time::elapsed;

use super::kinds::POOL;
use super::machine_config::Pool;
use crate::argocd::apps_listing;

pub(super) fn pool(pool: Pool<'_>) -> Health {
    if let Some(degraded) = pool.degradation() {
        return Health::failed(Error, degraded.name(), degraded.since());
    }
    let since = pool.when_not("Updated").or(pool.when("Updating")).and_then(|condition| condition.since());
    match (pool.has_work(), pool.flag("spec.paused")) {
        (true, true) => Health::progressing(Warning, format!("paused, {}", pool.progress()), since),
        (true, false) => Health::progressing(Error, pool.progress(), since),
        // A cordoned node alone makes a pool say that it is updating.
        (false, _) if pool.count("status.unavailableMachineCount") > 0 => {
            Health::failed(Warning, "a node is unavailable", since)
        }
        (false, _) => Health::ready(),
    }
}

pub(super) fn cluster_operator(operator: &Object) -> Health {
    if let Some(unavailable) = operator.when_not("Available") {
        return Health::failed(Error, "not available", unavailable.since());
    }
    if let Some(degraded) = operator.when("Degraded") {
        return Health::failed(Warning, "Degraded", degraded.since());
    }
    match operator.when("Progressing") {
        Some(progressing) => Health::progressing(Warning, "Progressing", progressing.since()),
        None => Health::ready(),
    }
}

pub(super) fn sriov(state: &Object) -> Health {
    match state.str("status.syncStatus") {
        "" | "Succeeded" => Health::ready(),
        "Failed" => Health::failed(Error, "Failed", None),
        status => Health::progressing(Error, status, None),
    }
}

/// A MachineConfig has no status. It is ready once the pools that render it have rolled out.
pub(super) fn machine_config<'a>(inventory: &Inventory<'a>, config: &'a Object) -> Health {
    // What the operator renders for a pool is a MachineConfig too, and no pool has that among its sources.
    if config.main_owner_reference().is_some_and(|owner| owner.str("kind") == POOL.name)
        || inventory.facts.origin == Origin::Dump
    {
        return Health::ready();
    }
    let pools: Vec<Pool<'a>> =
        inventory.list(POOL, "").into_iter().map(Pool).filter(|pool| pool.renders(config.name())).collect();
    if pools.is_empty() && inventory.has_any(POOL) {
        return Health::pending("no pool has rendered it yet");
    }
    for pool in pools {
        if pool.has_work() || pool.is_unobserved() {
            return Health::pending(format!("{}: {}", pool.title(), pool.progress()));
        }
        if may_yet_render(inventory, pool, config) {
            return Health::pending(format!("{} has yet to render the edit of {}", pool.title(), config.name()));
        }
    }
    Health::ready()
}

/// Just after an edit, a pool still shows its last rollout as finished. An edit that changes nothing on the nodes is
/// never rendered, so the wait for that is short.
fn may_yet_render<'a>(inventory: &Inventory<'a>, pool: Pool<'a>, config: &'a Object) -> bool {
    const RENDERING: Duration = Duration::from_secs(20);
    let version = |object: &Object| object.int("metadata.resourceVersion");
    let syncs = apps_listing(inventory, config).iter().filter_map(|app| app.time("status.operationState.finishedAt"));
    let edited_by = syncs.chain(inventory.facts.waiting_since).max();
    let is_recent =
        edited_by.zip(inventory.facts.captured_at).is_some_and(|(then, now)| elapsed(then, now) < RENDERING);
    config.count("metadata.generation") > 1 && version(pool.0) < version(config) && is_recent
}
