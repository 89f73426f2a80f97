//! Why a cause is left as it is.

use api::commit::Unrepaired;
use api::correction::Form;
use api::report::{Cause, Location};
use objects::text::{enumerate, enumerate_up_to, short_commit};
use repo::repair::Obstacle;

/// A `field` reads as in `spec.replicas of Deployment shop`.
#[derive(Debug, thiserror::Error)]
pub(super) enum Reason {
    #[error("no edit in Git is known to repair it; `refloat diagnose` says what to do")]
    NoEdit,
    #[error("a change that was made by hand is committed only by itself; name its id")]
    NotNamed,
    #[error("it is deployed from {0}; if this checkout is that repository, say so with --map")]
    OtherRepository(String),
    #[error(
        "Flux deploys it, and edits are proven only for Argo CD; `refloat diagnose --repo` names the line to change"
    )]
    Flux,
    #[error("it is deployed from another branch than the first cause; name its id to repair it by itself")]
    OtherBranch,
    #[error("Git has that repair already, so the app needs only a sync")]
    AlreadyInGit,
    #[error("Git has another value for {field} than the cluster; sync the app, and see whether the fault lasts")]
    GitDiffers { field: String },
    #[error("the manifest has no {field}, so something on the cluster adds it")]
    NotInManifest { field: String },
    #[error(
        "{field} has no one right value; --value takes {}{}",
        .form.describe(),
        if .choices.is_empty() { String::new() } else { format!(" (perhaps {})", .choices.join(" or ")) }
    )]
    NeedsValue { field: String, form: Form, choices: Vec<String> },
    #[error("the value must be {}", .0.describe())]
    BadValue(Form),
    #[error("the container ran out of memory with {had}, so the value must be higher than that")]
    NoMoreMemory { had: String },
    #[error("a memory request must not be above the limit, and the other of the two is {other}")]
    RequestAboveLimit { other: String },
    #[error("no earlier sync of its app is recorded; --set-back=COMMIT names a commit to go back to")]
    NoHistory,
    #[error("no recorded sync has changed what could cause it")]
    NoChange,
    #[error(
        "{} changed after commit {}, and any of them may be the cause; --set-back takes all back",
        enumerate_up_to(8, .fields),
        short_commit(.commit)
    )]
    SeveralChanges { commit: String, fields: Vec<String> },
    #[error(
        "{} changed after commit {}, but nothing shows that the fault began with that; --set-back takes it back anyway",
        enumerate_up_to(8, .fields),
        short_commit(.commit)
    )]
    NotLinked { commit: String, fields: Vec<String> },
    #[error("the value for {field} may be secret, and is never committed; edit it yourself")]
    Secret { field: String },
    #[error(
        "what was changed by hand in {} may be secret and is not read; commit all of the change yourself, since a part \
         of it would start a sync that undoes the rest",
        enumerate(.fields)
    )]
    Withheld { fields: Vec<String> },
    #[error("what was changed by hand is in no field that is read; commit it yourself")]
    NothingToAdopt,
    /// `effect` says what the edit would have Argo CD delete.
    #[error("{effect}, so that edit is left to you")]
    WouldDelete { effect: String },
    #[error("cannot {edit}: {obstacle}")]
    Unmade { edit: String, obstacle: Obstacle },
    #[error("with the edit, check finds a new error: {summary} [{rule}]")]
    CheckFails { rule: &'static str, summary: String },
    #[error(transparent)]
    Obstacle(#[from] Obstacle),
    #[error(transparent)]
    Git(#[from] repo::git::Error),
}

/// A reason, with the lines that it is about.
#[derive(Debug)]
pub(super) struct Stop {
    pub(super) reason: Reason,
    pub(super) locations: Vec<Location>,
}

impl From<Reason> for Stop {
    fn from(reason: Reason) -> Self {
        Stop { reason, locations: Vec::new() }
    }
}

impl From<Obstacle> for Stop {
    fn from(obstacle: Obstacle) -> Self {
        Reason::from(obstacle).into()
    }
}

pub(super) fn unrepaired(cause: &Cause, stop: Stop) -> Unrepaired {
    let (needs, choices) = match &stop.reason {
        Reason::NeedsValue { form, choices, .. } => (Some(*form), choices.clone()),
        _ => (None, Vec::new()),
    };
    let (id, summary, why) =
        (cause.id.clone(), cause.summary.clone(), objects::mask::scrub(&stop.reason.to_string()).into_owned());
    Unrepaired { cause: id, rule: cause.rule, summary, why, locations: stop.locations, needs, choices }
}
