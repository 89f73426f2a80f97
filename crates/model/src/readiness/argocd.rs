use std::time::Duration;

use jiff::Timestamp;

use super::{Unready, unready};
use crate::Severity::{Error, Info, Warning};
use crate::kinds::SUBSCRIPTION;
use crate::time::elapsed;
use crate::views::{App, Row, Subscription};
use crate::{Inventory, Object};

/// Argo CD's own verdict. It has no health check for most operators' kinds, so the graph also follows every app
/// to its resources.
pub(super) fn application<'a>(inventory: &Inventory<'a>, app: App<'a>) -> Option<Unready> {
    if app.is_skipped() {
        return None;
    }
    if app.is_syncing() {
        return unready(Error, describe_operation(app), wave_started(inventory, app).or(app.operation_started()));
    }
    if app.has("operation") {
        return unready(Error, "sync requested", app.time("status.reconciledAt"));
    }
    if app.has_failed() {
        return unready(Error, "sync failed", app.operation_started());
    }
    if let Some(error) = app.errors().next() {
        return unready(Error, error.name(), error.since());
    }
    if app.sync_status().is_empty() && app.health().is_empty() {
        return unready(Error, "not reconciled", app.created());
    }
    let health_since = app.time("status.health.lastTransitionTime");
    match (app.health(), app.sync_status()) {
        ("Progressing", _) if shows_only_a_pin(inventory, app) => {
            // Where health is not stored in the app, the pin is only the likeliest reason.
            let is_certain = app.resources().any(|row| row.bad_health().is_some());
            if is_certain { None } else { unready(Warning, "Progressing", health_since) }
        }
        (health @ ("Degraded" | "Progressing" | "Unknown"), _) => unready(Error, health, health_since),
        (_, "OutOfSync") if app.auto_syncs() => unready(Warning, "OutOfSync", None),
        (_, "OutOfSync") => unready(Info, "OutOfSync, manual sync", None),
        ("Missing", _) => unready(Error, "Missing", health_since),
        _ => None,
    }
}

/// When the present wave began, if the sync is seen to have worked its way there: it made an earlier object at
/// its start, and all that it waits for since. A long first install is otherwise taken for a stuck one.
fn wave_started<'a>(inventory: &Inventory<'a>, app: App<'a>) -> Option<Timestamp> {
    const FIRST_WAVE: Duration = Duration::from_secs(120);
    let start = app.operation_started().filter(|_| !app.is_retrying() && app.deploys_to(inventory))?;
    let created = |row: Row<'a>| {
        inventory.get(row.kind(), row.namespace_in(inventory), row.name())?.created().filter(|time| *time >= start)
    };
    let mut finished = app.results().filter(|row| row.0.str("hookPhase") == "Succeeded").filter_map(created);
    finished.find(|time| elapsed(start, *time) < FIRST_WAVE)?;
    app.awaited().map(created).min()?
}

fn describe_operation(app: App<'_>) -> String {
    let awaited = app.awaited().next();
    let wave = awaited.and_then(|awaited| app.resources().find(|row| row.is(awaited))).map(Row::wave);
    let stage = match (awaited, wave) {
        _ if app.operation_phase() == "Terminating" => "terminating its sync".to_owned(),
        (None, _) if app.is_retrying() => format!("sync retry {}", app.count("status.operationState.retryCount")),
        (Some(hook), _) if hook.is_hook() => format!("{} hook", hook.0.str("hookType")),
        (Some(_), Some(wave)) => format!("sync wave {wave}"),
        _ => "syncing".to_owned(),
    };
    match app.unapplied().count() {
        0 => stage,
        count => format!("{stage}, {count} not applied"),
    }
}

/// Up to 3.4 Argo CD calls a pinned Subscription Progressing for as long as an upgrade is on offer.
fn shows_only_a_pin<'a>(inventory: &Inventory<'a>, app: App<'a>) -> bool {
    let is_pin = |row: Row<'a>| {
        row.kind() == SUBSCRIPTION
            && app.live(inventory, row).found().is_some_and(|live| Subscription(live).is_pinned(inventory))
    };
    app.resources().any(is_pin) && app.resources().filter(|row| row.bad_health().is_some()).all(is_pin)
}

pub(super) fn application_set(set: &Object) -> Option<Unready> {
    let error = set.when("ErrorOccurred").or(set.when_not("ParametersGenerated"))?;
    unready(Error, "cannot generate its apps", error.since())
}
