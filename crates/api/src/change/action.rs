//! Everything that refloat can do to an object. Journals store these: variants and fields may be added, never changed.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use objects::kinds::CONFIG_MAP;
use objects::text::{enumerate, enumerate_up_to, short_commit};
use objects::{Kind, ObjectRef};

use crate::kinds::{CSV, FLUX_RELEASE, INSTALL_PLAN, JOB, KUSTOMIZATION, POD, SUBSCRIPTION};
use crate::{Risk, Sealed};

/// The finalizer by which Argo CD keeps a hook until it has seen the result. Removing it skips no clean-up.
pub const HOOK_FINALIZER: &str = "argocd.argoproj.io/hook-finalizer";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "action", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum Action {
    /// Writes nothing.
    Await {
        until: Until,
    },
    Refresh {
        hard: bool,
    },
    /// Ends the operation that started at this time, and no other.
    Terminate {
        started: Option<Timestamp>,
    },
    Sync {
        /// When the operation that it follows started. A later one may have done its job.
        after: Option<Timestamp>,
        /// One commit per source. If empty, what the sources point at after a refresh.
        revisions: Vec<String>,
        prune: bool,
        /// All that it may prune: what the plan showed.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        extras: Vec<ObjectRef>,
        /// Even if the app turns out to be in sync.
        always: bool,
    },
    /// On an Application, turns auto-sync off. On an ApplicationSet, stops it from turning that of the
    /// `generated` app on again. A Kustomization or a HelmRelease of Flux is suspended.
    Pause {
        holder: Holder,
        generated: Option<String>,
    },
    /// Gives up a hold, or with `everyone` all holds for the same app. The last one restores the setting.
    Resume {
        holder: Holder,
        generated: Option<String>,
        everyone: bool,
    },
    RemoveFinalizer {
        finalizer: String,
    },
    Delete {
        force: bool,
    },
    /// Approves an InstallPlan, as long as it holds exactly these.
    Approve {
        csvs: Vec<String>,
    },
    /// Creates a deleted Subscription again. The manifest is filled in when the journal is written.
    Recreate {
        manifest: Option<serde_json::Value>,
    },
    Uncordon,
    DisableCleaning,
    /// From zero to one replica.
    ScaleUp,
    /// The time is filled in when it is planned, so that a diagnosis of one state always reads the same.
    Restart {
        at: Option<Timestamp>,
    },
    /// Gives a Deployment that is still at revision `from` the template of a ReplicaSet.
    RollBack {
        from: String,
        to: String,
        replica_set: String,
    },
    /// On Helm's record of the latest revision, as long as that has this status.
    HelmRollback {
        release: String,
        status: String,
        from: u64,
        to: u64,
    },
    /// Asks Flux for a reconcile.
    Reconcile {
        at: Option<Timestamp>,
    },
    /// Has Flux forget the failures of a HelmRelease, and try again.
    Reset {
        at: Option<Timestamp>,
    },
    /// Has Flux upgrade a HelmRelease although nothing has changed.
    ForceRelease {
        at: Option<Timestamp>,
    },
    /// Creates or updates what a person would apply by hand to start a stack.
    Apply {
        #[serde(skip)]
        manifest: Sealed,
    },
    /// Of a CronJob. `false` ends the suspension.
    Suspend {
        suspend: bool,
    },
    /// Deletes a part of what `down` was asked to remove. A later step waits for it to go.
    Remove {
        /// Whether the objects that it owns stay.
        orphan: bool,
    },
    /// Takes Argo CD's cascade off an Application that is about to be deleted. For an object of Flux it only makes sure
    /// that the object is still suspended.
    StopCascade,
    /// Has a volume, a snapshot's content or a bucket outlive its claim.
    Retain,
    /// Approves an InstallPlan that may replace installed operators, as long as it holds exactly these.
    ApproveUpgrade {
        csvs: Vec<String>,
    },
    /// Sets the image of a CatalogSource, or the channel of a Subscription, that nothing manages.
    Repoint {
        to: String,
    },
    /// Gives a Subscription back the two fields that a rollback has set.
    RestoreApproval {
        approval: Option<String>,
        starting_csv: Option<String>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Until {
    /// For an app, that includes all that it deploys.
    Ready,
    Gone,
    /// The app has applied this object of its own.
    Applied(ObjectRef),
    /// The task's cause is gone.
    Cleared,
}

impl Action {
    pub const DELETE: Action = Action::Delete { force: false };
    pub const AWAIT_READY: Action = Action::Await { until: Until::Ready };

    /// Its name in Events and audit records.
    pub fn name(&self) -> &'static str {
        match self {
            Action::Await { .. } => "Await",
            Action::Refresh { .. } => "Refresh",
            Action::Terminate { .. } => "Terminate",
            Action::Sync { .. } => "Sync",
            Action::Pause { .. } => "Pause",
            Action::Resume { .. } => "Resume",
            Action::RemoveFinalizer { .. } => "RemoveFinalizer",
            Action::Delete { .. } => "Delete",
            Action::Approve { .. } => "Approve",
            Action::Recreate { .. } => "Recreate",
            Action::Uncordon => "Uncordon",
            Action::DisableCleaning => "DisableCleaning",
            Action::ScaleUp => "ScaleUp",
            Action::Restart { .. } => "Restart",
            Action::RollBack { .. } => "RollBack",
            Action::HelmRollback { .. } => "HelmRollback",
            Action::Reconcile { .. } => "Reconcile",
            Action::Reset { .. } => "Reset",
            Action::ForceRelease { .. } => "ForceRelease",
            Action::Apply { .. } => "Apply",
            Action::Suspend { .. } => "Suspend",
            Action::Remove { .. } => "Remove",
            Action::StopCascade => "StopCascade",
            Action::Retain => "Retain",
            Action::ApproveUpgrade { .. } => "ApproveUpgrade",
            Action::Repoint { .. } => "Repoint",
            Action::RestoreApproval { .. } => "RestoreApproval",
        }
    }

    pub fn writes(&self) -> bool {
        !matches!(self, Action::Await { .. })
    }

    pub fn is_on_pause(&self) -> bool {
        matches!(self, Action::Pause { .. } | Action::Resume { .. })
    }

    /// Whether it has a controller of Flux make an attempt now.
    pub fn asks_flux(&self) -> bool {
        matches!(self, Action::Reconcile { .. } | Action::Reset { .. } | Action::ForceRelease { .. })
    }

    /// The time by which its write is told from earlier ones of its kind, if it has one.
    pub fn time_mut(&mut self) -> Option<&mut Option<Timestamp>> {
        match self {
            Action::Restart { at } | Action::Reconcile { at } | Action::Reset { at } | Action::ForceRelease { at } => {
                Some(at)
            }
            _ => None,
        }
    }

    /// Whether Argo CD's API has it as an operation on an app.
    pub fn is_on_app(&self) -> bool {
        self.is_on_pause() || matches!(self, Action::Refresh { .. } | Action::Terminate { .. } | Action::Sync { .. })
    }

    /// Whether the cluster can be put back as it was before.
    pub fn can_be_undone(&self) -> bool {
        matches!(self, Action::Await { .. } | Action::Refresh { .. } | Action::Pause { .. })
    }

    /// The risk that it has whatever the circumstances. Rules raise it, and no journal can lower it.
    pub fn least_risk(&self, kind: Kind<'_>) -> Risk {
        match self {
            Action::Await { .. }
            | Action::Refresh { .. }
            | Action::Terminate { .. }
            | Action::Sync { prune: false, .. }
            | Action::Pause { .. }
            | Action::Resume { .. }
            | Action::Approve { .. }
            | Action::Suspend { suspend: false }
            | Action::Retain
            | Action::Reconcile { .. } => Risk::Safe,
            Action::RemoveFinalizer { finalizer } if finalizer == HOOK_FINALIZER => Risk::Safe,
            Action::Delete { force: false } if matches!(kind, JOB | POD | CONFIG_MAP | INSTALL_PLAN) => Risk::Safe,
            Action::Delete { force: false } if matches!(kind, CSV | SUBSCRIPTION) => Risk::Disruptive,
            Action::Recreate { .. }
            | Action::Uncordon
            | Action::ScaleUp
            | Action::Suspend { suspend: true }
            | Action::Restart { .. }
            | Action::Reset { .. }
            | Action::ForceRelease { .. }
            | Action::RollBack { .. }
            | Action::HelmRollback { .. } => Risk::Disruptive,
            Action::Sync { .. }
            | Action::RemoveFinalizer { .. }
            | Action::Delete { .. }
            | Action::DisableCleaning
            | Action::Apply { .. }
            | Action::Remove { .. }
            | Action::ApproveUpgrade { .. }
            | Action::Repoint { .. }
            | Action::RestoreApproval { .. }
            | Action::StopCascade => Risk::Destructive,
        }
    }

    pub(super) fn describe(&self, object: &ObjectRef) -> String {
        let is_of_flux = matches!(object.as_kind(), KUSTOMIZATION | FLUX_RELEASE);
        match self {
            Action::Pause { .. } if is_of_flux => format!("Suspend {object}"),
            Action::Resume { .. } if is_of_flux => format!("Resume {object}"),
            Action::StopCascade if is_of_flux => format!("Make sure that {object} is still suspended"),
            Action::Await { until: Until::Ready } => format!("Wait until {object} is ready"),
            Action::Await { until: Until::Gone } => format!("Wait until {object} is gone"),
            Action::Await { until: Until::Applied(child) } => format!("Wait until {object} has applied {child}"),
            Action::Await { until: Until::Cleared } => format!("Watch {object} until the cause is gone"),
            Action::Refresh { hard: false } => format!("Refresh {object}"),
            Action::Refresh { hard: true } => format!("Refresh {object}, past Argo CD's cache"),
            Action::Terminate { .. } => format!("End the running sync of {object}"),
            Action::Sync { revisions, prune, .. } => {
                let commits = enumerate(revisions.iter().map(|commit| short_commit(commit)));
                let to = if commits.is_empty() { commits } else { format!(" to {commits}") };
                format!("Sync {object}{to}{}", if *prune { ", and prune" } else { "" })
            }
            Action::Pause { generated: None, .. } => format!("Turn off auto-sync of {object}"),
            Action::Pause { generated: Some(app), .. } => format!("Have {object} leave the sync policy of {app} alone"),
            Action::Resume { generated: None, .. } => format!("Restore auto-sync of {object}"),
            Action::Resume { generated: Some(app), .. } => {
                format!("Have {object} manage the sync policy of {app} again")
            }
            Action::RemoveFinalizer { finalizer } => format!("Remove finalizer {finalizer} from {object}"),
            Action::Delete { force: false } => format!("Delete {object}"),
            Action::Delete { force: true } => format!("Force-delete {object}"),
            Action::Repoint { to } => format!("Point {object} at {to}"),
            Action::RestoreApproval { approval, .. } => {
                format!("Give {object} its {} approval back", approval.as_deref().unwrap_or("Automatic"))
            }
            Action::Approve { csvs } | Action::ApproveUpgrade { csvs } => {
                format!("Approve {object}, which installs {}", enumerate_up_to(usize::MAX, csvs))
            }
            Action::Recreate { manifest: None } => format!("Create {object} again, as it was"),
            Action::Recreate { manifest: Some(manifest) } => {
                format!("Create {object} again, with {}", manifest["spec"])
            }
            Action::Uncordon => format!("Uncordon {object}"),
            Action::DisableCleaning => format!("Turn off disk cleaning of {object}"),
            Action::ScaleUp => format!("Scale {object} from 0 to 1"),
            Action::Restart { .. } => format!("Restart {object}"),
            Action::RollBack { from, to, .. } => format!("Roll {object} back from revision {from} to {to}"),
            Action::HelmRollback { release, from, to, .. } if from == to => {
                format!("Have helm apply revision {to} of release {}/{release} again", object.namespace)
            }
            Action::HelmRollback { release, from, to, .. } => {
                format!("Have helm roll release {}/{release} back from revision {from} to {to}", object.namespace)
            }
            Action::Reconcile { .. } => format!("Ask Flux to reconcile {object}"),
            Action::Reset { .. } => format!("Reset the failures of {object}, so that Flux tries again"),
            Action::ForceRelease { .. } => format!("Ask Flux to upgrade {object}, even if nothing has changed"),
            Action::Apply { .. } => format!("Apply {object}"),
            Action::Suspend { suspend: true } => format!("Suspend {object}"),
            Action::Suspend { suspend: false } => format!("End the suspension of {object}"),
            Action::Remove { orphan: false } => format!("Delete {object}"),
            Action::Remove { orphan: true } => format!("Delete {object}, but not what it generated"),
            Action::StopCascade => format!("Turn off Argo CD's cascade for {object}"),
            Action::Retain => format!("Set {object} to Retain"),
        }
    }
}

/// One reason for a pause to last.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Holder {
    /// The app that was to be paused. What is above it is paused for its sake.
    pub app: ObjectRef,
    /// How far above that app the held object is.
    pub height: usize,
    /// A user's name, or what a repair calls itself. In a plan, empty stands for whoever runs it.
    pub by: String,
}

impl Holder {
    pub fn is(&self, other: &Holder) -> bool {
        self.app == other.app && self.by == other.by
    }
}
