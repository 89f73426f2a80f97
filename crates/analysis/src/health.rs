//! The one definition of "ready", which every command and the service use.

use api::Severity;
use jiff::Timestamp;
use objects::Object;

use crate::{Extension, Inventory, Snapshot};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Ready,
    /// The object is on its way, or at least has not given up.
    Progressing,
    /// Someone has switched the object off on purpose.
    Suspended,
    Failed,
    Terminating,
    /// The object has no status by which it could be judged.
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Health {
    pub state: State,
    /// A few words for a line of a report. They are only ever shown, and no code may read them.
    pub reason: String,
    /// When the state began, where the object records that.
    pub since: Option<Timestamp>,
    /// How bad the state is if it lasts. `Info` is for one that is normal unless something waits for it to end, such
    /// as a running Job.
    pub impact: Severity,
    /// Whether someone who waits for this very object has to go on waiting.
    pub is_unready: bool,
    /// Whether someone who waits for a rollout that includes the object has to go on waiting.
    pub holds_rollout: bool,
    /// Whether the object is unready only because its latest change has yet to take effect. Nothing dates that state or
    /// shows a fault in it, so such an object is neither a cause nor counted as fine.
    pub is_pending: bool,
}

impl Health {
    fn at_rest(state: State, reason: impl Into<String>) -> Self {
        Health {
            state,
            reason: reason.into(),
            since: None,
            impact: Severity::Info,
            is_unready: false,
            holds_rollout: false,
            is_pending: false,
        }
    }

    fn unready(state: State, impact: Severity, reason: impl Into<String>, since: Option<Timestamp>) -> Self {
        Health {
            state,
            reason: reason.into(),
            since,
            impact,
            is_unready: true,
            holds_rollout: impact > Severity::Info,
            is_pending: false,
        }
    }

    pub fn ready() -> Self {
        Health::at_rest(State::Ready, "")
    }

    /// The object is switched off, and nobody waits for that to change.
    pub fn suspended(reason: impl Into<String>) -> Self {
        Health::at_rest(State::Suspended, reason)
    }

    /// The object is held back on purpose before it has done its work, as a suspended Job is.
    pub fn held(reason: impl Into<String>, since: Option<Timestamp>) -> Self {
        Health::unready(State::Suspended, Severity::Info, reason, since)
    }

    pub fn progressing(impact: Severity, reason: impl Into<String>, since: Option<Timestamp>) -> Self {
        Health::unready(State::Progressing, impact, reason, since)
    }

    /// The object's latest change has yet to take effect. That is no fault, but a rollout is not finished before.
    pub fn pending(reason: impl Into<String>) -> Self {
        Health { holds_rollout: true, is_pending: true, ..Health::progressing(Severity::Info, reason, None) }
    }

    pub fn failed(impact: Severity, reason: impl Into<String>, since: Option<Timestamp>) -> Self {
        Health::unready(State::Failed, impact, reason, since)
    }

    /// Whether the state is wrong even if nothing waits for the object.
    pub fn is_failing(&self) -> bool {
        self.is_unready && self.impact > Severity::Info
    }
}

/// On a kind: judges an object that is not being deleted. Kinds without one are judged [`by_convention`].
pub struct HealthCheck(pub for<'a> fn(&Inventory<'a>, &'a Object) -> Health);
impl Extension for HealthCheck {}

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
        None => {
            registry.extensions().find_map(|FamilyHealth(check)| check(object)).unwrap_or_else(|| by_convention(object))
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

/// Judges an object by the conditions that most controllers write.
pub fn by_convention(object: &Object) -> Health {
    const SWITCHED_OFF: [&str; 6] = ["Removed", "Disabled", "Suspended", "Paused", "Stopped", "Completed"];
    let verdict = ["Ready", "Available", "Healthy", "Synced"].iter().find_map(|name| object.condition(name));
    if let Some(verdict) = verdict.filter(|verdict| !verdict.is_true()) {
        let reason = format!("{}={}", verdict.name(), verdict.status());
        return match verdict.status() {
            _ if SWITCHED_OFF.contains(&verdict.reason()) => Health::suspended(verdict.reason()),
            "Unknown" => Health::progressing(Severity::Warning, reason, verdict.since()),
            _ => Health::failed(Severity::Warning, reason, verdict.since()),
        };
    }
    if let Some(bad) = ["Degraded", "Stalled", "Failed"].iter().find_map(|name| object.when(name)) {
        return Health::failed(Severity::Warning, bad.name(), bad.since());
    }
    if object.is_unobserved() {
        return Health::progressing(Severity::Warning, NOT_OBSERVED, None);
    }
    if verdict.is_some() {
        return Health::ready();
    }
    let phases = [object.phase(), object.str("status.state")];
    match phases.into_iter().find(|phase| matches!(phase.to_lowercase().as_str(), "failed" | "error")) {
        Some(phase) => Health::failed(Severity::Warning, phase, None),
        None => Health::at_rest(State::Unknown, "no status to judge"),
    }
}

/// Whether the object has a state to judge, unlike an Event or a ConfigMap.
pub fn is_judged(snapshot: &Snapshot, object: &Object) -> bool {
    let registry = snapshot.registry;
    registry.kind_is(object.kind(), |spec| spec.is_workload || spec.has_state)
        || !registry.is_inert(object.kind())
        || object.is_terminating()
        || registry.extensions().any(|HasState(applies)| applies(object))
}
