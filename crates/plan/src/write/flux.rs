//! Requests to Flux's controllers, as its own client makes them.

use api::change::Step;
use jiff::Timestamp;
use products::flux::REQUESTED_AT;
use serde_json::{Value, json};

use super::{DONE, Decision, guarded};
use crate::reasons::Stale;

pub(super) const RESET_AT: &str = "reconcile.fluxcd.io/resetAt";
pub(super) const FORCE_AT: &str = "reconcile.fluxcd.io/forceAt";

/// Asks for a reconcile. Flux heeds the further annotation `also` only if both have the same value.
pub(super) fn request(step: &Step, live: &Value, at: Option<Timestamp>, also: Option<&str>) -> Decision {
    let keys = || [REQUESTED_AT].into_iter().chain(also);
    // Each of these annotations keeps its value until the next request of its kind.
    if live["metadata"]["annotations"][also.unwrap_or(REQUESTED_AT)] == json!(at) {
        return DONE;
    }
    if live["spec"]["suspend"] == true {
        return Decision::Stale(Stale::Suspended(step.object.clone()));
    }
    let annotations: serde_json::Map<_, _> = keys().map(|key| (key.to_owned(), json!(at))).collect();
    Decision::Write(guarded(live, json!({"metadata": {"annotations": annotations}})))
}
