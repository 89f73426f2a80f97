//! The state that each step waits for.

use std::time::Duration;

use analysis::{Inventory, Lookup};
use api::change::{Action, Step, Until};
use api::report::Cause;
use objects::{Object, ObjectRef};
use products::argocd::{APPLICATION, App, Row};
use products::flux::{FLUX_RELEASE, Flux, gist, is_applier};
use products::kubernetes::{JOB, KindRole};
use products::olm::INSTALL_PLAN;

use crate::ready::{lacks, operation};
use crate::reasons::{Awaited, Failure};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Goal {
    Reached,
    Waiting(Awaited),
    Missed(Failure),
    /// The write has been overwritten, and must be made again.
    Undone,
}

/// How long a controller that works may take over the step. `None` where that is as long as a rollout takes.
pub fn patience(action: &Action, is_patient: bool) -> Option<Duration> {
    match action {
        Action::Refresh { .. } if !is_patient => Some(Duration::from_secs(5)),
        Action::Await { .. } | Action::Sync { .. } => None,
        _ if action.asks_flux() => None,
        Action::Refresh { .. } => Some(Duration::from_secs(30)),
        Action::ScaleUp | Action::Restart { .. } | Action::RollBack { .. } => Some(Duration::from_secs(300)),
        _ => Some(Duration::from_secs(120)),
    }
}

/// Whether the step's goal is also the moment at which it is known to have helped or not.
pub fn shows_at_once(action: &Action) -> bool {
    matches!(action, Action::Refresh { .. })
}

/// Whether the step is done once the server has taken it.
pub fn ends_with_write(action: &Action) -> bool {
    matches!(
        action,
        Action::Apply { .. } | Action::Suspend { .. } | Action::Remove { .. } | Action::StopCascade | Action::Retain
    )
}

/// Whether the cause holds what the step waits for.
pub fn is_in_the_way(cause: &Cause, step: &Step) -> bool {
    !cause.is_own_record() && cause.involves(&step.object)
}

/// How long an error may stand in the way of a wait before the wait is given up. `can_repair` if that lets a
/// repair begin.
pub fn tolerance(obstacle: &Cause, can_repair: bool) -> Duration {
    let has_plan = obstacle.remedy.plan.first().is_some_and(|step| step.only_if.is_none());
    let kind = obstacle.object.as_kind();
    Duration::from_secs(match (has_plan && can_repair, obstacle.transient) {
        // A workload's old pods go on failing until its new ones are up.
        _ if kind.is_workload() && kind != JOB => 180,
        (true, false) => 3,
        (true, true) => 15,
        // The repository may have a Job of its own that approves it.
        (false, false) if has_plan && obstacle.object.as_kind() == INSTALL_PLAN => 45,
        (false, false) => 20,
        (false, true) => 90,
    })
}

/// Whether the step has taken effect. `written` is the object's version after the step's write; an older version
/// says nothing about that yet.
pub fn of(inventory: &Inventory<'_>, step: &Step, written: Option<i64>) -> Goal {
    let id = &step.object;
    let lookup = || inventory.find(id);
    let is_meant = |object: &&Object| step.means(object);
    let waiting = |what: Option<Awaited>| what.map_or(Goal::Reached, Goal::Waiting);
    let object = match &step.action {
        Action::Await { until: Until::Gone } if matches!(lookup(), Lookup::Unknown) => {
            let kind = inventory.resource(id.as_kind()).qualified_name();
            let gap = inventory.facts.gaps.iter().find(|gap| gap.what == kind);
            return Goal::Waiting(Awaited::ListedObject {
                object: id.clone(),
                message: gap.map(|gap| gap.why.clone()),
            });
        }
        Action::Delete { .. } | Action::Await { until: Until::Gone } => {
            return waiting(lookup().found().filter(is_meant).map(|_| Awaited::Deletion(id.clone())));
        }
        Action::Await { until: Until::Ready | Until::Applied(_) }
        | Action::Refresh { .. }
        | Action::Terminate { .. }
        | Action::Sync { .. }
        | Action::ScaleUp
        | Action::Restart { .. }
        | Action::RollBack { .. }
        | Action::Reconcile { .. }
        | Action::Reset { .. }
        | Action::ForceRelease { .. } => match lookup() {
            Lookup::Found(object) if is_meant(&object) => object,
            Lookup::Absent if step.uid.is_none() && id.as_kind() != APPLICATION => {
                return Goal::Waiting(Awaited::Creation(id.clone()));
            }
            // The end of its sync was all that its deletion waited for.
            _ if matches!(step.action, Action::Terminate { .. }) => return Goal::Reached,
            Lookup::Unknown => return Goal::Missed(Failure::Unreadable(id.clone())),
            _ => return Goal::Missed(Failure::Deleted(id.clone())),
        },
        _ => return Goal::Reached,
    };
    if written.zip(object.int("metadata.resourceVersion")).is_some_and(|(written, seen)| seen < written) {
        return Goal::Waiting(Awaited::OwnWrite(id.clone()));
    }
    let app = App(object);
    match &step.action {
        Action::Refresh { .. } => waiting(app.annotation(App::REFRESH).map(|_| Awaited::Refresh(id.clone()))),
        Action::Terminate { started } => {
            let is_running = app.has("operation") && app.is_syncing() && app.operation_started() == *started;
            // When an attempt fails and is to be retried, the controller writes Running without a look at what is
            // there.
            if is_running && app.operation_phase() == "Running" {
                return Goal::Undone;
            }
            waiting(is_running.then(|| Awaited::Termination(id.clone())))
        }

        Action::Sync { .. } if app.has("operation") => Goal::Waiting(Awaited::readiness(operation(app))),
        Action::ForceRelease { .. } => forced(Flux(object)),
        action if action.asks_flux() => reconciled(Flux(object)),
        Action::Await { .. } if is_applier(object.kind()) && has_given_up(Flux(object)) => reconciled(Flux(object)),
        _ if object.kind() == APPLICATION && !app.has("operation") && app.has_failed() && !is_applied_goal(step) => {
            failure(app)
        }
        Action::Sync { .. } if matches!(app.operation_phase(), "Failed" | "Error") && written.is_some() => failure(app),
        Action::Sync { .. } => Goal::Reached,
        Action::Await { until: Until::Applied(child) } => applied(app, child),
        _ => waiting(lacks(inventory, object).map(Awaited::readiness)),
    }
}

/// Whether Flux has stopped trying, and has nothing new to try.
pub(crate) fn has_given_up(flux: Flux<'_>) -> bool {
    flux.is_stalled() && !flux.has_open_request() && !flux.is_unobserved()
}

/// Whether Flux has ended the attempt that it was asked for. What that attempt only waits for is no failure of it.
fn reconciled(flux: Flux<'_>) -> Goal {
    let id = flux.id().clone();
    // Flux marks a request as handled even when it skips the object for being suspended.
    if flux.is_suspended() {
        return Goal::Missed(Failure::Suspended(id));
    }
    if flux.has_open_request() {
        return Goal::Waiting(Awaited::Reconcile(id));
    }
    let will_retry = flux.kind() == FLUX_RELEASE && !flux.is_stalled();
    let is_waiting = flux.waits_for_dependency() || flux.waits_for_source() || will_retry;
    match flux.failure().filter(|_| !is_waiting) {
        Some(failure) => Goal::Missed(Failure::Reconcile { object: id, message: gist(failure.message()) }),
        None => Goal::Reached,
    }
}

/// Flux heeds a request to upgrade only in the next attempt. If that attempt only waits, the request is lost.
fn forced(flux: Flux<'_>) -> Goal {
    let obstacle = flux.failure().filter(|_| flux.waits_for_dependency() || flux.waits_for_source());
    match (reconciled(flux), obstacle) {
        (Goal::Reached, Some(obstacle)) => Goal::Missed(Failure::Reconcile {
            object: flux.id().clone(),
            message: format!("it has dropped the request to upgrade: {}", gist(obstacle.message())),
        }),
        (goal, _) => goal,
    }
}

fn is_applied_goal(step: &Step) -> bool {
    matches!(step.action, Action::Await { until: Until::Applied(_) })
}

fn applied(parent: App<'_>, child: &ObjectRef) -> Goal {
    let is_done = |row: Row<'_>| {
        let is_it = row.kind() == child.as_kind()
            && row.name() == child.name
            && (child.namespace.is_empty() || row.namespace() == child.namespace);
        is_it && row.0.str("status") == "Synced"
    };
    if parent.resources().any(is_done) || (parent.is_syncing() && parent.results().any(is_done)) {
        return Goal::Reached;
    }
    Goal::Waiting(Awaited::ParentToApply { parent: parent.id().clone(), child: child.clone() })
}

fn failure(app: App<'_>) -> Goal {
    let row = app.failed_results().next().filter(|row| !app.operation_message().contains(row.message()));
    let detail = row.map(|row| format!(" ({}: {})", row.title(), row.message())).unwrap_or_default();
    Goal::Missed(Failure::Sync { app: app.id().clone(), message: format!("{}{detail}", app.operation_message()) })
}
