//! The health of sources, Kustomizations and HelmReleases.

use std::time::Duration;

use analysis::{Health, Inventory};
use api::Severity::{Error, Warning};
use jiff::Timestamp;
use objects::Object;
use objects::time::elapsed;

use super::kinds::{EXTERNAL_ARTIFACT, FLUX_RELEASE, HELM_REPOSITORY, KUSTOMIZATION, is_applier};
use super::release::FluxRelease;
use super::view::{Flux, short_revision};

/// How long an object may wait for a free worker. A controller has only a few, and each may sit in a health check.
const QUEUE: Duration = Duration::from_secs(900);

pub(super) fn of<'a>(inventory: &Inventory<'a>, object: &'a Object) -> Health {
    let flux = Flux(object);
    let has_no_status = object.kind() == HELM_REPOSITORY && object.str("spec.type") == "oci";
    let is_only_published = object.kind() == EXTERNAL_ARTIFACT && object.condition("Ready").is_none();
    let is_ready = object.when("Ready").is_some() || has_no_status || (is_only_published && flux.revision().is_some());
    let is_overdue = |since: Option<Timestamp>| {
        since.zip(inventory.facts.captured_at).is_some_and(|(then, now)| elapsed(then, now) > patience(flux))
    };
    // Flux leaves the status of a suspended object as it was.
    if flux.is_suspended() {
        return if is_ready { Health::suspended("suspended") } else { Health::held("suspended while not ready", None) };
    }
    if let Some(action) = FluxRelease(object).running_action() {
        return Health::progressing(Error, FluxRelease(object).activity(), action.since());
    }
    if is_ready {
        let Some(source) = flux.newer_source(inventory).filter(|_| is_applier(object.kind())) else {
            return Health::ready();
        };
        let reason = format!("{} is not applied", short_revision(source.str("status.artifact.revision")));
        let offered = source.time("status.artifact.lastUpdateTime");
        return if is_overdue(offered) {
            Health::progressing(Warning, reason, offered)
        } else {
            Health::pending(reason)
        };
    }
    let since = flux.unready_since();
    match flux.failure() {
        Some(_) if flux.waits_for_dependency() => Health::progressing(Error, "waiting for a dependency", since),
        Some(_) if flux.waits_for_source() => Health::progressing(Error, "waiting for its source", since),
        Some(failure) if flux.is_stalled() => Health::failed(Error, format!("{}, stalled", failure.reason()), since),
        Some(failure) => Health::failed(Error, failure.reason(), since),
        None if flux.fails_health_checks() => Health::progressing(Error, "repeating its health checks", since),
        None => match object.condition("Ready").or(object.condition("Reconciling")) {
            Some(work) if is_overdue(work.since()) => Health::progressing(Error, "still reconciling", work.since()),
            Some(_) if flux.is_checking_health() => Health::pending("running its health checks"),
            Some(_) => Health::pending("reconciling"),
            None => Health::progressing(Error, "not reconciled", object.created()),
        },
    }
}

/// The longest that a controller which works takes to end an attempt.
fn patience(flux: Flux<'_>) -> Duration {
    let timeout = match flux.kind() {
        KUSTOMIZATION => flux.duration("spec.timeout").or(flux.duration("spec.interval")),
        FLUX_RELEASE => Some(FluxRelease(flux.0).timeout()),
        _ => flux.duration("spec.timeout"),
    };
    // A Kustomization may use its timeout once to apply, and again to wait.
    timeout.unwrap_or_default().saturating_mul(2).saturating_add(QUEUE)
}

/// What `status` says of an object that is not unready.
pub(crate) fn resting_state(flux: Flux<'_>) -> String {
    match (flux.is_suspended(), flux.revision().map(short_revision)) {
        (true, Some(revision)) => format!("suspended at {revision}"),
        (true, None) => "suspended".into(),
        (false, revision) => revision.unwrap_or_else(|| "ready".into()),
    }
}
