//! `sync`, `pause` and `resume`: each makes one plan for the apps that were named, and runs it.

use std::collections::BTreeSet;
use std::time::Duration;

use analysis::Inventory;
use api::change::Plan;
use api::outcome::{Ending, Outcome, TaskResult, Verdict};
use api::report::Report;
use objects::{Object, ObjectRef};
use products::argocd::{APPLICATION, App};
use products::flux::Flux;

use super::outcome::{confirm_and_execute, note_results};
use super::{Batch, Next, Observation, Planned, Workflow};
use crate::names::{all_apps, find_app};
use crate::reasons::BadRequest;
use crate::{flux, pause, sync};

/// The apps that a command is for.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Each is `name` or `namespace/name`. An empty list stands for all apps.
    pub names: Vec<String>,
    /// The namespace of the Applications themselves.
    pub namespace: Option<String>,
}

#[derive(Clone, Copy, Debug)]
pub enum Operation {
    Sync(sync::Options),
    Pause,
    Resume(pause::Options),
}

#[derive(Clone, Debug)]
pub struct ChangeApps {
    selection: Selection,
    operation: Operation,
    is_planned: bool,
    outcome: Outcome,
}

impl Workflow for ChangeApps {
    type Output = Outcome;
    const NAME: &'static str = "apps";

    fn next(&mut self, seen: &Observation<'_>) -> Planned<Next<Outcome>> {
        if !self.is_planned {
            self.is_planned = true;
            let follows_logs = matches!(self.operation, Operation::Sync(options) if options.rerun);
            let batch = Batch { follows_logs, ..Batch::of(self.plan(seen)?) };
            return Ok(confirm_and_execute(&mut self.outcome, batch).into());
        }
        note_results(&mut self.outcome, seen);
        let is_refused = self.outcome.left.iter().any(|left| left.refused);
        self.outcome.reached = !is_refused && self.outcome.tasks.iter().all(|task| task.verdict.is_good());
        self.outcome.report = self.explain_failures(seen)?;
        Ok(Next::Finish(self.outcome.clone()))
    }
}

impl ChangeApps {
    pub fn new(selection: Selection, operation: Operation) -> Self {
        ChangeApps { selection, operation, is_planned: false, outcome: Outcome::default() }
    }

    fn plan(&self, seen: &Observation<'_>) -> Planned<Plan> {
        let (inventory, policy, selection) = (seen.inventory, &seen.settings.policy, &self.selection);
        Ok(match self.operation {
            Operation::Sync(options) => {
                let options = sync::Options { is_sweeping: selection.names.is_empty(), ..options };
                let (apps, appliers) = selection.live(inventory)?;
                let mut plan = sync::plan(inventory, &apps, options, policy);
                flux::sync::add(&mut plan, inventory, &appliers, options, policy);
                plan
            }
            Operation::Pause => {
                let (apps, appliers) = selection.live(inventory)?;
                let mut plan = pause::pause(inventory, &apps, policy);
                appliers.into_iter().for_each(|applier| flux::pause::add(&mut plan, inventory, applier, policy));
                plan
            }
            Operation::Resume(options) => {
                let stored = seen.records()?;
                // An app that was deleted while it was paused still holds its parents.
                let held = stored.holds.iter().flat_map(|hold| &hold.holders).map(|holder| &holder.app);
                let known = all_apps(inventory).map(Object::id).chain(held.clone());
                let chosen = Vec::from_iter(selection.choose(inventory, known, held)?);
                pause::resume(inventory, &chosen, &stored, options, policy)
            }
        })
    }

    /// The causes that hold the apps whose sync fell short.
    fn explain_failures(&self, seen: &Observation<'_>) -> Planned<Option<Report>> {
        let is_failed_sync = |result: &&TaskResult| {
            matches!(result.verdict, Verdict::Failed | Verdict::Unfinished)
                && !result.task.writes().any(|step| step.action.is_on_pause())
        };
        let failed: Vec<_> = self.outcome.tasks.iter().filter(is_failed_sync).map(|one| &one.task.object).collect();
        if failed.is_empty() || self.outcome.ending == Ending::Interrupted {
            return Ok(None);
        }
        let mut report = Report::clone(seen.report(Duration::ZERO)?);
        report.causes.retain(|cause| cause.objects().any(|object| failed.contains(&object)));
        Ok(Some(report).filter(|report| !report.causes.is_empty()))
    }
}

impl Selection {
    /// The named apps among `known`. If none is named, it is those of `default`.
    fn choose<'a>(
        &self,
        inventory: &Inventory<'_>,
        known: impl Iterator<Item = &'a ObjectRef>,
        default: impl Iterator<Item = &'a ObjectRef>,
    ) -> Result<BTreeSet<ObjectRef>, BadRequest> {
        let is_within = |app: &&ObjectRef| self.namespace.as_ref().is_none_or(|namespace| app.namespace == *namespace);
        if self.names.is_empty() {
            return Ok(default.filter(is_within).cloned().collect());
        }
        let (known, elsewhere): (BTreeSet<_>, BTreeSet<_>) = known.partition(is_within);
        for app in elsewhere {
            let is_named = self.names.iter().any(|name| app.name == *name);
            if is_named && known.iter().all(|other| other.name != app.name) {
                return Err(BadRequest::AppElsewhere(app.clone()));
            }
        }
        self.names.iter().map(|name| find_app(inventory, &known, name)).collect()
    }

    fn live<'a>(&self, inventory: &Inventory<'a>) -> Result<(Vec<App<'a>>, Vec<Flux<'a>>), BadRequest> {
        let all = all_apps(inventory).map(Object::id);
        let chosen = self.choose(inventory, all.clone(), all)?;
        if chosen.is_empty() {
            return Err(BadRequest::NoApps { namespace: self.namespace.clone() });
        }
        let live = all_apps(inventory).filter(|app| chosen.contains(app.id()));
        let (apps, appliers): (Vec<_>, Vec<_>) = live.partition(|app| app.kind() == APPLICATION);
        Ok((apps.into_iter().map(App).collect(), appliers.into_iter().map(Flux).collect()))
    }
}
