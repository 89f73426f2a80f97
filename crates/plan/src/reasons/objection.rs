//! Why the service does not repair something by itself.

use std::time::Duration;

use api::Risk;
use objects::ObjectRef;
use objects::text::counted;
use objects::time::age;

/// A `title` is an object's kind and name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Objection {
    #[error("its cause is no error")]
    NoError,
    #[error("its cause holds up no rollout directly, or is younger than the grace period")]
    NeedsRequest,
    #[error("its cause is silenced")]
    Silenced,
    #[error("its owner is unknown")]
    UnknownOwner,
    #[error("{0} acts outside the setting remediation.automatic.namespaces")]
    OutsideNamespaces(ObjectRef),
    #[error("only a person can tell whether {condition}")]
    NeedsJudgement { condition: String },
    #[error("the plan is {risk}, and only {allowed} ones run by themselves")]
    TooRisky { risk: Risk, allowed: Risk },
    #[error("{title} is paused or synced by hand")]
    SyncedByHand { title: String },
    #[error("someone stopped the last sync of {title}")]
    StoppedByHand { title: String },
    #[error("{title} was changed by hand, and a sync would undo that")]
    ChangedByHand { title: String },
    #[error("{title} is updating")]
    Updating { title: String },
    #[error("the kind {kind} cannot be read, so an update may be under way")]
    UpdateUnknown { kind: &'static str },
    #[error("{} did not cure it, so it is left to a person", counted(*.failures, "automatic repair"))]
    TooManyFailures { failures: usize },
    #[error("it cools down for {} after a repair of the same object", age(*.0))]
    CoolingDown(Duration),
    #[error("the budget of {} an hour is spent", counted(*.repairs, "repair"))]
    BudgetSpent { repairs: usize },
}
