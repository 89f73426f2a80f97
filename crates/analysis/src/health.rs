//! The one definition of "ready", which every command and the service use.

use api::Severity;
use objects::Object;

pub use crate::judging::{Heeds, Say, by_convention};
pub use crate::state::{Health, State};
use crate::{Extension, Inventory, Snapshot, judging};

/// On a kind: judges an object that is not being deleted. Other kinds are left to packs and conventions.
pub struct HealthCheck(pub for<'a> fn(&Inventory<'a>, &'a Object) -> Health);

impl Extension for HealthCheck {
    fn judges_health(&self) -> bool {
        true
    }
}

/// Judges the objects of a whole family of kinds that have no check of their own. `None` leaves one to convention.
pub struct FamilyHealth(pub fn(&Object) -> Option<Health>);
impl Extension for FamilyHealth {}

/// On a kind: judges a ready object more closely, at a cost that is worth paying only for what the user has asked
/// about.
pub struct CloserLook {
    pub when_asked: for<'a> fn(&Inventory<'a>, &'a Object) -> Option<Health>,
    /// For the other objects of a dump with logs. Looking costs nothing there, but nobody has a complaint about them.
    pub in_passing: for<'a> fn(&Inventory<'a>, &'a Object) -> Option<Health>,
}
impl Extension for CloserLook {}

/// Picks objects that have a state to judge although their kind has none.
pub struct HasState(pub fn(&Object) -> bool);
impl Extension for HasState {}

const NOT_OBSERVED: &str = "latest change not observed";

pub fn of<'a>(inventory: &Inventory<'a>, object: &'a Object) -> Health {
    if object.is_terminating() {
        // A pod's deletion time is the end of its own grace period, and may still lie ahead.
        let is_on_time = inventory.facts.captured_at.is_some_and(|now| object.deleted() > Some(now));
        let impact = if is_on_time { Severity::Info } else { Severity::Error };
        return Health::unready(State::Terminating, impact, "Terminating", object.deleted());
    }
    let registry = inventory.registry;
    let health = match registry.extension_of(object.kind()) {
        Some(HealthCheck(check)) => check(inventory, object),
        None if object.kind().is_built_in() => Health::ready(),
        None if !registry.leaves_to_convention(object.kind()) => Health::unknown(),
        None => {
            let by_family = registry.extensions().find_map(|FamilyHealth(check)| check(object));
            by_family.unwrap_or_else(|| judging::health(inventory, object))
        }
    };
    // A status that is older than the spec says nothing about that spec.
    match (object.is_unobserved(), health.is_unready) {
        (true, true) => Health { holds_rollout: true, ..health },
        (true, false) if health.state == State::Suspended => {
            Health { state: State::Suspended, ..Health::pending("suspended, and its latest change is not applied") }
        }
        (true, false) => Health::pending(NOT_OBSERVED),
        (false, _) => health,
    }
}

/// The object's health if there is something to wait for, and `None` otherwise.
pub fn unready<'a>(inventory: &Inventory<'a>, object: &'a Object) -> Option<Health> {
    Some(of(inventory, object)).filter(|health| health.is_unready)
}

/// Whether the object has a state to judge, unlike an Event or a ConfigMap.
pub fn is_judged(snapshot: &Snapshot, object: &Object) -> bool {
    let registry = snapshot.registry;
    registry.kind_is(object.kind(), |spec| spec.is_workload || spec.has_state)
        || !(registry.is_inert(object.kind()) || registry.is_bulk(object.kind()))
        || object.is_terminating()
        || registry.extensions().any(|HasState(applies)| applies(object))
}
