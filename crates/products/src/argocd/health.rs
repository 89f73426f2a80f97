//! The health of apps, of their sets, and of Argo CD itself.

use std::time::Duration;

use analysis::health::by_convention;
use analysis::{Extension, Health, Inventory, Snapshot};
use api::Severity::{Error, Info, Warning};
use jiff::Timestamp;
use objects::Object;
use objects::time::elapsed;

use super::app::{App, Row};

/// On a kind: whether an object is held at its version on purpose, although a newer one is on offer.
pub(crate) struct Pinned(pub(crate) fn(&Snapshot, &Object) -> bool);
impl Extension for Pinned {}

/// Argo CD's own verdict. It has no health check for most operators' kinds, so the graph also follows every app
/// to its resources.
pub(super) fn application<'a>(inventory: &Inventory<'a>, app: App<'a>) -> Health {
    if app.is_skipped() {
        return Health::suspended("skip-reconcile");
    }
    if app.is_syncing() {
        return Health::progressing(
            Error,
            describe_operation(app),
            wave_started(inventory, app).or(app.operation_started()),
        );
    }
    if app.has("operation") {
        return Health::progressing(Error, "sync requested", app.time("status.reconciledAt"));
    }
    if app.has_failed() {
        return Health::failed(Error, "sync failed", app.operation_started());
    }
    if let Some(error) = app.errors().next() {
        return Health::failed(Error, error.name(), error.since());
    }
    if let Some(attempt) = app.hydration("Failed") {
        return Health::failed(Error, "hydration failed", attempt.time("finishedAt"));
    }
    if app.sync_status().is_empty() && app.health().is_empty() {
        return Health::progressing(Error, "not reconciled", app.created());
    }
    let health_since = app.time("status.health.lastTransitionTime");
    match (app.health(), app.sync_status()) {
        ("Progressing", _) if shows_only_a_pin(inventory, app) => {
            // Where health is not stored in the app, the pin is only the likeliest reason.
            let is_certain = app.resources().any(|row| row.bad_health().is_some());
            if is_certain { Health::ready() } else { Health::progressing(Warning, "Progressing", health_since) }
        }
        ("Progressing", _) => Health::progressing(Error, "Progressing", health_since),
        (health @ ("Degraded" | "Unknown"), _) => Health::failed(Error, health, health_since),
        (_, "OutOfSync") if app.auto_syncs() => Health::progressing(Warning, "OutOfSync", None),
        (_, "OutOfSync") => Health::progressing(Info, "OutOfSync, manual sync", None),
        ("Missing", _) => Health::progressing(Error, "Missing", health_since),
        _ if app.hydration("Hydrating").is_some() => Health::pending("hydrating"),
        _ => Health::ready(),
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

/// Up to 3.4 Argo CD calls a pinned operator Progressing for as long as an upgrade is on offer.
fn shows_only_a_pin<'a>(inventory: &Inventory<'a>, app: App<'a>) -> bool {
    let is_pin = |row: Row<'a>| {
        let Some(Pinned(is_pinned)) = inventory.registry.extension_of(row.kind()) else { return false };
        app.live(inventory, row).found().is_some_and(|live| is_pinned(inventory, live))
    };
    app.resources().any(is_pin) && app.resources().filter(|row| row.bad_health().is_some()).all(is_pin)
}

pub(super) fn application_set(set: &Object) -> Health {
    let Some(error) = set.when("ErrorOccurred").or(set.when_not("ParametersGenerated")) else { return Health::ready() };
    Health::failed(Error, "cannot generate its apps", error.since())
}

/// Whether the app is unready for no other reason than that it differs from Git.
pub fn is_only_out_of_sync(app: App<'_>) -> bool {
    let is_busy = app.is_terminating() || app.is_syncing() || app.has("operation");
    let has_fault = app.has_failed()
        || app.errors().next().is_some()
        || app.hydration("Failed").is_some()
        || matches!(app.health(), "Degraded" | "Progressing" | "Unknown");
    app.sync_status() == "OutOfSync" && !is_busy && !has_fault
}

/// The health of the operator's ArgoCD resource.
pub(super) fn instance(inventory: &Inventory<'_>, instance: &Object) -> Health {
    let health = by_convention(inventory, instance);
    match instance.phase() {
        _ if health.is_unready => health,
        "Available" => Health::ready(),
        "" => Health::pending("no status"),
        phase => Health::pending(phase),
    }
}
