//! Turns the causes of a diagnosis into tasks that repair them, with the lowest layer first.

use std::collections::{BTreeMap, BTreeSet};

use analysis::{Inventory, Scope};
use api::change::{Action, Journal, Plan, Step, Stored, Task, Until};
use api::outcome::{TaskResult, Verdict};
use api::ownership::Method;
use api::report::{Cause, Report};
use api::{Risk, Severity};
use objects::ObjectRef;
use objects::text::did_you_mean;
use products::argocd::{APPLICATION, App, pause_holders};
use products::kubernetes::{API_SERVICE, MUTATING_WEBHOOKS, NAMESPACE, NODE, VALIDATING_WEBHOOKS};
use products::metal3::HOST;
use products::olm::SUBSCRIPTION;
use products::openshift::{CLUSTER_OPERATOR, POOL};

use crate::reasons::{BadRequest, Refusal, Rerun, Stale};
use crate::{Policy, journal, safeguard, sync};

const JOURNALS: u8 = 0;
const NODES: u8 = 1;
/// A dead webhook or API refuses the writes of every layer above.
const PLATFORM: u8 = 2;
const OPERATORS: u8 = 3;
const APPLICATIONS: u8 = 4;
const AFTERWARDS: u8 = 5;

/// Which causes a run of `fix` is about, from one round to the next.
#[derive(Clone, Debug, Default)]
pub struct Focus {
    named: BTreeSet<String>,
    /// The objects that the named causes held up at the start.
    held: BTreeSet<ObjectRef>,
    /// The causes that were there from the start and were not named.
    others: BTreeSet<String>,
    /// Each task runs once, which is what makes the loop end.
    tried: BTreeSet<String>,
    synced: BTreeSet<ObjectRef>,
    /// Whether the repairs are part of `down`, which is then the command to run again with more allowed.
    is_within_teardown: bool,
}

impl Focus {
    pub(crate) fn within_teardown() -> Self {
        Focus { is_within_teardown: true, ..Focus::default() }
    }

    /// Each of `ids` must belong to a cause or to a journal.
    pub fn new(ids: &[String], report: &Report, stored: &Stored) -> Result<Self, BadRequest> {
        let journalled = stored.journals.iter().map(|journal| &journal.task.id);
        let known: BTreeSet<_> = report.causes.iter().map(|cause| &cause.id).chain(journalled).collect();
        if let Some(unknown) = ids.iter().find(|id| !known.contains(id)) {
            return Err(unknown_cause(unknown, report));
        }
        let (named, others): (Vec<_>, Vec<_>) = report.causes.iter().partition(|cause| ids.contains(&cause.id));
        let journalled = stored.journals.iter().filter(|journal| ids.contains(&journal.task.id));
        let held =
            named.into_iter().flat_map(Cause::objects).chain(journalled.flat_map(|journal| journal.task.targets()));
        Ok(Focus {
            named: ids.iter().cloned().collect(),
            held: held.cloned().collect(),
            others: others.into_iter().map(|cause| cause.id.clone()).collect(),
            ..Focus::default()
        })
    }

    /// If causes were named, the run covers those and the ones that come to light behind them. Otherwise it covers all.
    pub fn covers(&self, cause: &Cause) -> bool {
        let is_behind = || !self.others.contains(&cause.id) && cause.objects().any(|object| self.held.contains(object));
        self.named.is_empty() || self.named.contains(&cause.id) || is_behind()
    }

    pub fn is_named(&self, id: &str) -> bool {
        self.named.contains(id)
    }

    pub fn record(&mut self, result: &TaskResult) {
        // A journal that changed while the lock was awaited is read again.
        if !(result.task.resumed && result.verdict == Verdict::Stale) {
            self.tried.insert(result.task.attempt());
        }
        let syncs = result.written.iter().filter(|written| matches!(written.step.action, Action::Sync { .. }));
        self.synced.extend(syncs.map(|written| written.step.object.clone()));
    }

    /// What a repair needs that this run has not been given.
    fn withholds(&self, task: &Task, allow: Risk) -> Option<Refusal> {
        let mut refusal = Policy::withholds(task, allow, self.is_named(&task.id))?;
        if let Refusal::NeedsJudgement { rerun, .. } | Refusal::TooRisky { rerun, .. } = &mut refusal
            && self.is_within_teardown
            && matches!(rerun, Rerun::Fix { risk: Risk::Destructive, .. })
        {
            *rerun = Rerun::AllowDestructive;
        }
        Some(refusal)
    }

    fn has_tried(&self, task: &Task) -> bool {
        let is_repeated = |step: &Step| {
            matches!(step.action, Action::Refresh { .. } | Action::Sync { .. }) && self.synced.contains(&step.object)
        };
        // A sync that has just failed is worth another only after some other repair.
        task.needs.is_empty()
            && (self.tried.contains(&task.attempt())
                || (task.writes().next().is_some() && task.writes().all(is_repeated)))
    }

    fn covers_journal(&self, inventory: &Inventory<'_>, journal: &Journal, scope: &Scope) -> bool {
        let targets = journal.task.targets();
        let lies_in = |namespace: &String| {
            let deploys_there = |target: &ObjectRef| {
                let app = inventory.object(target);
                app.is_some_and(|app| app.str("spec.destination.namespace") == namespace)
            };
            targets.iter().any(|target| target.namespace == *namespace || deploys_there(target))
        };
        let is_named = self.named.contains(&journal.task.id) || targets.iter().any(|target| self.held.contains(target));
        (self.named.is_empty() || is_named)
            && scope.namespace.as_ref().is_none_or(lies_in)
            && (scope.apps.is_empty() || targets.iter().any(|target| scope.apps.contains(target)))
    }
}

fn unknown_cause(id: &str, report: &Report) -> BadRequest {
    match report.causes.iter().find(|cause| cause.rule == id || cause.object.name == id) {
        Some(cause) => BadRequest::NotACauseId {
            id: id.into(),
            meant: cause.id.clone(),
            rule: cause.rule,
            object: cause.object.clone(),
        },
        None => {
            let hint = did_you_mean(id, report.causes.iter().map(|cause| cause.id.as_str()));
            BadRequest::NoCause { id: id.into(), hint }
        }
    }
}

pub fn plan(
    inventory: &Inventory<'_>,
    report: &Report,
    stored: &Stored,
    scope: &Scope,
    focus: &Focus,
    policy: &Policy,
) -> Plan {
    let mut plan = Plan::default();
    let admit = |plan: &mut Plan, task: Task, is_asked_for: bool| {
        // `--allow` was given with the named causes in mind.
        let allow = if focus.named.is_empty() || is_asked_for { policy.allow } else { Risk::Safe };
        let why = policy.bars(inventory, &task).or_else(|| paused(inventory, &task));
        match why.or_else(|| focus.withholds(&task, allow)) {
            _ if focus.has_tried(&task) => {}
            Some(why) => plan.refuse(&task.id, &task.object, why),
            None => plan.tasks.push(task),
        }
    };

    for (record, why) in &stored.unusable {
        plan.leave(&record.name, record, why.to_string());
    }
    for journal in stored.journals.iter().filter(|journal| focus.covers_journal(inventory, journal, scope)) {
        admit(&mut plan, Task { layer: JOURNALS, ..journal::remainder(inventory, journal) }, true);
    }
    // An object on which a journal has begun gets no other repair, since only the journal can finish that one.
    let begun: BTreeSet<_> = stored.journals.iter().flat_map(|journal| journal.task.targets()).collect();
    let mut afterwards: BTreeMap<&ObjectRef, Task> = BTreeMap::new();
    for cause in report.causes.iter().filter(|cause| focus.covers(cause)) {
        let is_named = focus.named.contains(&cause.id);
        // In a fleet each cluster has a run of its own.
        if (!is_named && cause.needs_request()) || !cause.place_of_repair().is_empty() {
            continue;
        }
        let Some(task) = repair(inventory, cause).or_else(|| watch(cause).filter(|_| is_named)) else {
            match &cause.remedy.refusal {
                Some(why) => plan.refuse(&cause.id, &cause.object, Refusal::guard(why)),
                None if is_named && cause.severity == Severity::Info => {
                    plan.refuse(&cause.id, &cause.object, Refusal::NoRepair)
                }
                None => {}
            }
            continue;
        };
        if task.targets().iter().any(|target| begun.contains(target)) {
            continue;
        }
        admit(&mut plan, task, is_named);
        for step in cause.remedy.afterwards.iter().filter(|_| plan.tasks.last().is_some_and(|task| task.id == cause.id))
        {
            afterwards.entry(&step.object).or_insert_with(|| sync_again(inventory, step)).needs.push(cause.id.clone());
        }
    }
    for (app, task) in afterwards {
        if !begun.contains(app) && plan.writes().all(|step| &step.object != app) {
            // Where it is withheld, the app shows as a cause of its own once the fault is gone.
            let mut tentative = Plan::default();
            admit(&mut tentative, task, false);
            plan.tasks.append(&mut tentative.tasks);
        }
    }
    plan.tasks.sort_by_key(|task| task.layer);
    plan
}

/// Refuses a repair that would sync an app which someone else has paused, since they want nothing synced.
pub fn paused(inventory: &Inventory<'_>, task: &Task) -> Option<Refusal> {
    let synced = task.steps.iter().filter(|step| matches!(step.action, Action::Sync { .. }));
    let is_own = |by: &str| {
        task.steps.iter().any(|step| matches!(&step.action, Action::Resume { holder, .. } if holder.by == by))
    };
    let mut apps = synced.filter_map(|step| inventory.get(APPLICATION, &step.object.namespace, &step.object.name));
    let app = apps.find(|app| !pause_holders(inventory, App(app)).into_iter().all(is_own))?;
    Some(Refusal::Paused { title: app.title() })
}

fn repair(inventory: &Inventory<'_>, cause: &Cause) -> Option<Task> {
    let mut steps: Vec<Step> = cause.remedy.plan.iter().cloned().flat_map(sync::with_refresh).collect();
    for at in steps.iter_mut().filter_map(|step| step.action.time_mut()) {
        *at = inventory.facts.captured_at;
    }
    let last = steps.last()?.clone();
    // A repair has worked once what it was for has happened.
    let awaited = |object: &ObjectRef| {
        let is_going = inventory.object(object)?.is_terminating();
        let until = match object.as_kind() {
            NAMESPACE if is_going => Until::Gone,
            SUBSCRIPTION if !is_going && last.object.as_kind() != APPLICATION => Until::Ready,
            _ => return None,
        };
        Some(Step::on_name(object.clone(), Action::Await { until }, "the fault held it"))
    };
    match last.action {
        Action::Await { .. } => {}
        Action::Sync { .. } => {
            let synced = cause.remedy.plan.iter().filter(|step| matches!(step.action, Action::Sync { .. }));
            steps.extend(synced.map(|step| sync::await_ready(&step.object)));
        }
        Action::Reconcile { .. } | Action::Reset { .. } => {
            steps.push(Step::on_name(last.object, Action::AWAIT_READY, "the new attempt may fail too"))
        }
        _ => steps.extend(cause.blocks.iter().filter_map(awaited)),
    }
    Some(task_for(cause, safeguard::repair(inventory, steps)))
}

/// A task that only watches a cause. An operator, or the Machine Config Operator, makes its own repairs.
fn watch(cause: &Cause) -> Option<Task> {
    let step =
        Step::on_name(cause.object.clone(), Action::Await { until: Until::Cleared }, "only its operator may change it");
    let is_operated = matches!(cause.owner.method, Method::Operator | Method::Mco) && cause.remedy.refusal.is_none();
    is_operated.then(|| task_for(cause, vec![step]))
}

fn task_for(cause: &Cause, steps: Vec<Step>) -> Task {
    let layer_of = |object: &ObjectRef| match object.as_kind() {
        NODE | POOL | HOST => NODES,
        API_SERVICE | MUTATING_WEBHOOKS | VALIDATING_WEBHOOKS | CLUSTER_OPERATOR => PLATFORM,
        kind if kind.group == SUBSCRIPTION.group => OPERATORS,
        _ => APPLICATIONS,
    };
    let layer = cause.objects().map(layer_of).min().unwrap_or(APPLICATIONS);
    Task { rule: Some(cause.rule.into()), layer, ..Task::new(&cause.id, &cause.object, &cause.summary, steps) }
}

fn sync_again(inventory: &Inventory<'_>, step: &Step) -> Task {
    let app = &step.object;
    let steps =
        safeguard::repair(inventory, sync::with_refresh(step.clone()).chain([sync::await_ready(app)]).collect());
    Task {
        layer: AFTERWARDS,
        ..Task::new(app.path(), app, format!("Application {} has given up its sync", app.name), steps)
    }
}

/// Whether the present diagnosis still has the task's cause. `Err` if it has, but calls for other steps.
pub fn is_still_needed(task: &Task, report: &Report) -> Result<bool, Stale> {
    let Some(cause) = report.causes.iter().find(|cause| cause.id == task.id) else { return Ok(false) };
    let is_as_planned = |step: &Step| {
        let is_no_worse = |now: &Step| now.risk <= step.risk && (now.only_if.is_none() || step.only_if.is_some());
        cause.remedy.plan.iter().any(|now| now.is_like(step) && is_no_worse(now))
    };
    let mut writes = task.writes().filter(|step| !matches!(step.action, Action::Refresh { .. } | Action::Retain));
    match writes.find(|step| !is_as_planned(step)) {
        Some(step) => Err(Stale::ChangedSincePlan(step.object.clone())),
        None => Ok(true),
    }
}
