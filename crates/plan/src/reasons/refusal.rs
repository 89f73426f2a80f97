//! Why something that was asked for is not done.

use std::fmt;

use api::Risk;
use objects::ObjectRef;
use objects::text::{counted, enumerate, enumerate_up_to, shell_quote};
use products::argocd::CannotPause;
use products::flux::CannotSuspend;
use products::kubernetes::loss::Medium;

use super::objection::Objection;

/// A `title` is an object's kind and name, and a `step` is a step in words.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// The object's kind, state or owner forbids the step.
    #[error("{message}")]
    Guard { message: String },
    #[error("{0}; name the checkout with --repo")]
    NeedsRepository(Box<Refusal>),
    #[error("{object} is protected by the setting protected: {pattern}")]
    Protected { object: ObjectRef, pattern: String },
    #[error("the data of {holder} would be erased, and {protection}")]
    ErasesProtected { holder: ObjectRef, protection: Box<Refusal> },
    #[error("{resource} cannot be listed, so one that the setting protected: {pattern} covers may go along")]
    ProtectedUnlisted { resource: String, pattern: String },
    #[error("{0} acts outside the setting namespaces")]
    OutsideNamespaces(ObjectRef),
    #[error(transparent)]
    Unattended(Objection),
    #[error("a step ({step}) gives up {loss}; --allow destructive accepts that")]
    Destructive { step: String, loss: String },
    #[error("only you can tell whether {}; if so, run {rerun}", enumerate(.conditions))]
    NeedsJudgement { conditions: Vec<String>, rerun: Rerun },
    #[error(
        "a step is {risk}: {step} ({}); to take it, run {rerun}",
        .loss.as_ref().map_or(.purpose.clone(), |loss| format!("it gives up {loss}"))
    )]
    TooRisky { risk: Risk, step: String, purpose: String, loss: Option<String>, rerun: Rerun },

    #[error("refloat has no repair for it")]
    NoRepair,
    #[error("{title} is paused; resume it first, or use `refloat sync`")]
    Paused { title: String },
    #[error("its spec.config.env may hold secrets, which a journal must not; reinstall it by hand")]
    SecretsInJournal,

    #[error(transparent)]
    CannotPause(CannotPause),
    #[error(transparent)]
    CannotSuspend(CannotSuspend),
    #[error(
        "Flux deletes what a revision drops without telling beforehand, and that could erase the data of {holder}; \
         --prune retains the data first, and --prune --volumes accepts the risk"
    )]
    PrunesByItself { holder: ObjectRef },
    #[error("Flux may prune {holder}: {why}")]
    MayPruneData { holder: ObjectRef, why: Unkept },
    #[error(
        "a sync by {} is running; if it is stuck, `refloat diagnose` says why",
        .by.as_deref().unwrap_or("auto-sync")
    )]
    SyncRunning { by: Option<String> },
    #[error("its sync could undo the pause that {holder} holds on {app}; resume that first")]
    WouldUndoPause { holder: String, app: String },
    #[error("its sync would delete {holder}: {why}")]
    PrunesData { holder: ObjectRef, why: Unkept },
    #[error(
        "pruning would take {} along, which is not the app's or is marked to stay; --allow destructive accepts that",
        enumerate(.0.iter().map(ToString::to_string))
    )]
    PrunesStrangers(Vec<ObjectRef>),
    #[error("it stays paused, since auto-sync prunes, and {0}")]
    ResumeWouldPrune(Box<Refusal>),
    #[error("it stays paused, since {0}")]
    StaysPaused(Box<Refusal>),
    #[error("it is paused for the sake of {}, which is what to resume", enumerate(.apps))]
    PausedForOthers { apps: Vec<String> },
    #[error(
        "{}{object} stays paused by {}; `refloat resume --force` ends their pause too",
        if *.own_hold_ended { "your hold has ended, but " } else { "" },
        enumerate(.holders)
    )]
    PausedByOthers { object: ObjectRef, holders: Vec<String>, own_hold_ended: bool },

    #[error("check finds {}; --no-check goes on regardless", counted(*.errors, "error"))]
    CheckFails { errors: usize },
    #[error("Argo CD deploys the remote, not the checkout: {message}; --deploy-remote goes on regardless")]
    RemoteDiffers { message: String },
    #[error("the service repairs no fault on a spoke; run `{command}`")]
    OnSpoke { command: String },
    #[error("the cluster has neither Argo CD nor OLM to install it with; install Argo CD first")]
    NoInstaller,
    #[error("there is no {0}, so Argo CD must be in another")]
    NoArgoCdNamespace(ObjectRef),
    #[error("it cannot be applied: {0}")]
    CannotApply(Box<Refusal>),
    #[error("it now deploys {path} of {url}; --allow disruptive replaces that")]
    ReplacesSource { path: String, url: String },
    #[error(
        "--skip cannot keep Argo CD's auto-sync from deploying it; run `refloat pause {app}` first, or turn its \
         auto-sync off in Git"
    )]
    SkippedAutoSyncs { app: String },
    #[error(
        "--skip cannot keep Argo CD's auto-sync from deploying it as soon as it is created; turn its auto-sync off in \
         Git, or drop it there"
    )]
    SkippedWillAutoSync,
    #[error("{0} is not part of this rollout")]
    OutsideRollout(ObjectRef),
    #[error("{title} would also install {package}, which the repository does not ask for")]
    InstallsUndeclared { title: String, package: String },
    #[error("it is not applied, since its kind or its namespace is not there yet")]
    NotApplicableYet,

    #[error("it holds refloat's own records; name another with --state-namespace")]
    StateNamespace,
    #[error("it has been deployed, and may be in use; --clean needs --allow destructive for that")]
    Deployed,
    #[error(
        "{} would go with it, outside the target; --allow destructive accepts that",
        enumerate_up_to(8, .0.iter().map(ToString::to_string))
    )]
    TakesOutsiders(Vec<ObjectRef>),
    #[error("Argo CD would delete it with its app, outside the setting namespaces")]
    CascadeOutsideNamespaces,
    #[error("it would undo the removal: {0}")]
    WouldRecreate(CannotPause),

    #[error("it would be synced, and is paused by {holder}")]
    PausedByAnother { holder: String },
    #[error("{message} [{rule}]; cure that first")]
    FaultFirst { message: String, rule: &'static str },
    #[error("it may be moved too; to accept that, name it: `refloat upgrade {}`", .packages.join(" "))]
    Bystander { packages: Vec<String> },
    #[error(
        "it waits for an install or an upgrade, which would be in the same plan as the old version; settle that first"
    )]
    WaitingNeighbour,
    #[error(
        "it has stored objects as {}, which {csv} does not know, so OLM would refuse to install that",
        enumerate(.versions)
    )]
    NewerStoredVersions { versions: Vec<String>, csv: String },
    #[error(
        "{csv} does not allow the value in {}, so OLM would refuse to install that; change the value first",
        enumerate(.fields)
    )]
    ValuesNotAllowed { fields: Vec<String>, csv: String },

    #[error("this refloat only recommends; a person can run {0}")]
    OnlyRecommends(Rerun),
    #[error("the plan is {risk}, and only {allowed} plans may be approved here; a person can run {rerun}")]
    NotApprovable { risk: Risk, allowed: Risk, rerun: Rerun },
    /// The message is the refusal that the plan itself carries.
    #[error("{message}")]
    PlanRefused { message: String },
    #[error("its cause has gone")]
    CauseGone,
    #[error("the cluster has changed since the plan was shown")]
    PlanChanged,
    #[error("the setting remediation.level no longer allows it")]
    NoLongerAllowed,
    #[error("it has ended or been deleted meanwhile")]
    WorkflowGone,
    #[error("the stored task {id} is no repair")]
    StoredTaskIsNoRepair { id: String },
    #[error("what is left of it is {0}, which is not allowed here")]
    RemainderTooRisky(Risk),
    #[error("it was begun, and cannot go on: {0}")]
    CannotGoOn(Box<Refusal>),
}

impl Refusal {
    pub(crate) fn guard(message: impl ToString) -> Self {
        Refusal::Guard { message: message.to_string() }
    }
}

/// The command with which a person takes a step that was withheld.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Rerun {
    Fix {
        cause: String,
        risk: Risk,
    },
    /// The command that is running, with `--allow destructive`.
    AllowDestructive,
}

impl fmt::Display for Rerun {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Rerun::Fix { cause, risk: Risk::Safe } => write!(f, "`refloat fix {}`", shell_quote(cause)),
            Rerun::Fix { cause, risk } => write!(f, "`refloat fix {} --allow {risk}`", shell_quote(cause)),
            Rerun::AllowDestructive => f.write_str("this again with --allow destructive"),
        }
    }
}

/// Why data that has not been given up cannot be retained either.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unkept {
    pub medium: Medium,
    /// The object that stores the data, if it is known but cannot be read.
    pub unread_store: Option<ObjectRef>,
}

impl Unkept {
    /// The flags that give up data on this medium.
    pub fn flags(medium: Medium) -> &'static str {
        match medium {
            Medium::Volume => "--volumes",
            Medium::Snapshot | Medium::Bucket | Medium::Service => "--volumes --allow destructive",
            Medium::OtherCluster => "--allow destructive",
        }
    }
}

impl fmt::Display for Unkept {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.medium, &self.unread_store) {
            (Medium::OtherCluster, _) => {
                f.write_str("it may hold data on another cluster, where refloat cannot retain that")
            }
            (Medium::Service, _) => {
                f.write_str("its controller would delete what it stands for, with the data in that")
            }
            (_, Some(store)) => write!(f, "its data cannot be retained, since {store} cannot be read"),
            (_, None) => f.write_str("it cannot be read, and may hold data"),
        }?;
        write!(f, "; {} gives that up", Unkept::flags(self.medium))
    }
}
