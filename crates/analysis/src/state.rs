//! The states in which an object can be, and what each means for those who wait for it.

use api::Severity;
use jiff::Timestamp;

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

    pub(crate) fn unready(state: State, impact: Severity, reason: impl Into<String>, since: Option<Timestamp>) -> Self {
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

    /// The object is a run that a later one has replaced.
    pub fn superseded() -> Self {
        Health::at_rest(State::Ready, "superseded")
    }

    pub fn unknown() -> Self {
        Health::at_rest(State::Unknown, "no status to judge")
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
