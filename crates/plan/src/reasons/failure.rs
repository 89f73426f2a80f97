//! Why something that was under way has not reached its goal.

use std::error::Error;
use std::sync::Arc;

use objects::ObjectRef;
use objects::text::{brief, enumerate};

/// Why the driver could not do what a workflow asked of it. A workflow only passes this on, or shows it.
#[derive(Clone, Debug, thiserror::Error)]
#[error(transparent)]
pub struct ActionError(Arc<dyn Error + Send + Sync>);

impl ActionError {
    pub fn new(source: impl Into<Box<dyn Error + Send + Sync>>) -> Self {
        ActionError(Arc::from(source.into()))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    #[error("{0} cannot be read")]
    Unreadable(ObjectRef),
    #[error("{0} has been deleted")]
    Deleted(ObjectRef),
    #[error("{}", brief(&format!("the sync of {} failed: {message}", .app.name), 400))]
    Sync { app: ObjectRef, message: String },
    #[error("Flux has failed on {object}: {message}")]
    Reconcile { object: ObjectRef, message: String },
    #[error("{0} has been suspended")]
    Suspended(ObjectRef),
    /// A task has failed. The message is its last note.
    #[error("{message}")]
    Task { message: String },
    /// A cause has been in the way for too long. The message is its summary.
    #[error("{message}")]
    Cause { message: String },

    #[error("it is still not in sync after its sync")]
    StillOutOfSync,
    #[error("it is paused by {}; `refloat resume {}` ends that", enumerate(.holders), .app.name)]
    Paused { app: ObjectRef, holders: Vec<String> },

    #[error("the cluster has changed since the plan was made: {task}")]
    ClusterChanged { task: String },
    #[error("this keeps being undone or overtaken: {task}")]
    Repeating { task: String },
    #[error("{0} could not be synced")]
    NotSynced(ObjectRef),
    #[error("the sync has not changed the catalog or the channel")]
    NotDeployed,
    #[error(
        "{plan} would also install {}, and is approved whole or not at all; name that package too",
        enumerate(.csvs)
    )]
    OtherOperators { plan: ObjectRef, csvs: Vec<String> },
}

/// Why an upgrade or a rollback goes no further, although nothing is broken.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Idle {
    #[error("no upgrade edge leads on from {installed} to {head}, the head of channel {channel}")]
    NoFurtherEdge { installed: String, head: String, channel: String },
    #[error(
        "no upgrade edge leads from {installed} to {head}, the head of channel {channel}; OLM never moves backwards, \
         and skips nothing unless the catalog says so"
    )]
    NoEdge { installed: String, head: String, channel: String },
    #[error("the catalog has no channel {channel} of {package}, only {}", enumerate(.offered))]
    NoChannel { package: String, channel: String, offered: Vec<String> },
    #[error("the catalog has no package {package}")]
    NoPackage { package: String },
    #[error(
        "the head of channel {channel} is the same version, {installed}; OLM never replaces a CSV with one of the same \
         name, whatever its content"
    )]
    SameVersion { installed: String, channel: String },
    #[error("OLM offers nothing newer than {installed}, and no PackageManifest tells why")]
    NothingNewer { installed: String },
    #[error("{csv} is not on offer in channel {channel}, whose head is {head}")]
    OldVersionGone { csv: String, channel: String, head: String },
    #[error("no PackageManifest of {catalog} shows channel {channel} of {package}")]
    OldChannelGone { catalog: ObjectRef, channel: String, package: String },
    #[error("the older CRDs would not keep {}, which the plan did not show", enumerate(.fields))]
    UnshownMisfits { fields: Vec<String> },
}
