//! Why something is left as it is, where that is no shortfall of the command.

use objects::ObjectRef;
use objects::text::enumerate;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Skip {
    #[error("it is synced by hand, so there is nothing to pause")]
    NothingToPause,
    #[error("it is not paused")]
    NotPaused,
    #[error("refloat holds no pause on it; it is synced by hand, and stays so")]
    NoHold,
    #[error("it is paused by {}", enumerate(.holders))]
    Paused { holders: Vec<String> },
    #[error("it is suspended")]
    Suspended,
    #[error("it was suspended without refloat, and stays so until whoever did that resumes it")]
    SuspendedByOthers,
    #[error("it is not asked to fetch, so its last artifact is what is applied: {message}")]
    NotFetched { message: String },
    #[error("it is not ready and is not being synced, although {} needs it: {message}", .needed_by.name)]
    UnreadyPrerequisite { needed_by: ObjectRef, message: String },
    #[error("it keeps the data of {0}")]
    KeepsData(ObjectRef),

    #[error("it is already in sync, and was left alone; `refloat sync --rerun` runs its hooks anyway")]
    InSync,
    #[error("it is already in sync but for objects that only --prune removes, and was left alone")]
    InSyncButForExtras,
    #[error("another sync had just started, and was followed instead")]
    OtherSyncFollowed,
    #[error("its cause had gone")]
    CauseGone,
    #[error("{0} was changed while it was paused, and is left as it is now")]
    ChangedWhilePaused(ObjectRef),
    #[error("{object} stays paused for {}", enumerate(.apps))]
    StaysPausedFor { object: ObjectRef, apps: Vec<String> },

    #[error("it is not applied: refloat approves first installs itself, and no upgrade")]
    ApproverJob,
    #[error("--skip leaves it out")]
    SkipFlag,
    #[error("only a run that waits for the rollout applies it")]
    AppliedAfterRollout,
    #[error("{set} would generate it again, so it stays, empty and paused; drop it from the set")]
    Regenerated { set: String },
    /// Without a `head`, what the catalog offers could not be seen.
    #[error(
        "{subscription} stays at Manual approval, since {}. If Git says Automatic, change it there.",
        .head.as_ref().map_or(
            "what the catalog offers could not be seen".into(),
            |head| format!("the catalog still offers {head}")
        )
    )]
    StaysManual { subscription: ObjectRef, head: Option<String> },
}
