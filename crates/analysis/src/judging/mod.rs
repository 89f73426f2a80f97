//! The health of a custom resource that no product judges. The first of three sources that has an answer speaks: the
//! packs, the cluster's own health checks, and convention.

mod columns;
mod runs;
mod verdict;

use api::Severity;
use objects::Object;
use objects::time::parse_duration;

use crate::Extension;
use crate::conventions::{signs, spec};
use crate::health_checks::{self, Verdict};
use crate::inventory::Inventory;
use crate::packs::{self, Described};
use crate::state::{Health, State};
use runs::Outcome;
pub use verdict::by_convention;
use verdict::{on_its_way, switched_off};

/// Tells how much the cluster's health checks of one scope count for an object. It is `None` for the scopes of other
/// products too.
pub struct Heeds(pub for<'a> fn(&Inventory<'a>, &'a Object, &str) -> Option<Say>);
impl Extension for Heeds {}

/// Any tenant can declare a check, so one counts in full only for what its own tool deploys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Say {
    Decides,
    /// It speaks only if convention finds nothing to judge.
    Advises,
}

pub(crate) fn health<'a>(inventory: &Inventory<'a>, object: &'a Object) -> Health {
    let judged = by_pack(inventory, object).unwrap_or_else(|| match spec::switch_of(object) {
        Some(setting) => switched_off(object, setting),
        None => by_check(inventory, object, Say::Decides).unwrap_or_else(|| {
            let health = by_convention(inventory, object);
            let advice = (health.state == State::Unknown).then(|| by_check(inventory, object, Say::Advises));
            advice.flatten().unwrap_or(health)
        }),
    });
    let health = match Described::of(object).finding() {
        Some(finding) if !judged.is_failing() && judged.state != State::Suspended => {
            Health::failed(packs::severity(finding), "failed", judged.since)
        }
        _ => judged,
    };
    // What is ready all the same, as a database with a failed backup is, keeps no rollout waiting.
    let is_in_service =
        health.impact == Severity::Warning && health.state == State::Failed && object.when("Ready").is_some();
    match health.is_unready.then(|| runs::successor(inventory, object)).flatten() {
        // A run that someone has declared is not made good by another failure.
        Some(Outcome::Failure) if object.owner_references().is_empty() => Health { impact: Severity::Info, ..health },
        Some(_) => Health::superseded(),
        None if is_in_service && Described::of(object).verdict().is_some() => Health { holds_rollout: false, ..health },
        None => health,
    }
}

fn by_pack(inventory: &Inventory<'_>, object: &Object) -> Option<Health> {
    let verdict = Described::of(object).verdict()?;
    let state = verdict.str("state");
    if state == "ready" {
        return Some(Health::ready());
    }
    let sign = signs::telling(object).into_iter().min_by_key(|sign| sign.reach);
    let since = sign.as_ref().and_then(|sign| sign.since).or(object.time("refloat.writes.status"));
    let label = sign.as_ref().map_or(state, |sign| &sign.label);
    Some(match state {
        "suspended" => switched_off(object, verdict.text("message").or(spec::switch_of(object)).unwrap_or(state)),
        "failed" => Health::failed(packs::severity(verdict), label, since),
        _ => on_its_way(inventory, label, since.or(object.created()), parse_duration(verdict.str("patience")).ok()),
    })
}

fn by_check<'a>(inventory: &Inventory<'a>, object: &'a Object, say: Say) -> Option<Health> {
    let is_heeded =
        |scope| inventory.registry.extensions().any(|Heeds(find)| find(inventory, object, scope) == Some(say));
    let answered = health_checks::verdicts(object).filter(|one| !one.status().is_empty() && is_heeded(one.scope()));
    let verdict: Verdict<'_> = answered.max_by_key(|verdict| (verdict.status() == "Degraded", verdict.holds_back()))?;
    let since = signs::telling(object).iter().find_map(|sign| sign.since).or(object.time("refloat.writes.status"));
    Some(match verdict.status() {
        "Healthy" => Health::ready(),
        "Suspended" => switched_off(object, "Suspended"),
        "Degraded" => Health::failed(Severity::Warning, "Degraded", since),
        // Many checks call all that is not healthy progressing, so a plain fault in the status still counts.
        status => Some(by_convention(inventory, object))
            .filter(|health| health.state == State::Failed)
            .unwrap_or_else(|| on_its_way(inventory, status, since.or(object.created()), None)),
    })
}
