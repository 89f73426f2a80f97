//! Removes one target: plan, stop what would recreate it, delete in order, and plan again until nothing is left.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use analysis::Scope;
use api::change::{Action, Left, Plan, Stack, Step, Stored, Task, Teardown};
use api::outcome::{Ending, Outcome, TaskResult, Verdict};
use api::report::Report;
use api::{Risk, Severity};
use objects::ObjectRef;
use products::argocd::App;
use products::kubernetes::NAMESPACE;

use crate::down::{self, Options, RELEASE, STOP, Target};
use crate::fix::{self, Focus};
use crate::reasons::{BadRequest, Refusal};
use crate::safeguard::Shown;
use crate::workflow::outcome::{confirm, confirm_and_execute, is_confirmed, note_results};
use crate::workflow::{Batch, Effect, Next, Observation, Planned, RecordChange, Workflow};

/// Only something that keeps making the target again gets this far.
const MAX_ROUNDS: usize = 12;

/// Its outcome has `reached` if the target is gone.
#[derive(Clone, Debug)]
pub struct Removal {
    target: Target,
    options: Options,
    /// Whether apps that have been deployed go only with `--allow destructive`.
    spares_deployed: bool,
    stage: Stage,
    rounds: usize,
    round: Round,
    /// The writes that the user has agreed to, and what those were shown to lose.
    confirmed: Vec<Step>,
    shown: Shown,
    /// The steps that earlier rounds have taken to keep the target from being created again.
    stopped: Vec<Step>,
    focus: Focus,
    outcome: Outcome,
}

/// What the present round has read and planned.
#[derive(Clone, Debug, Default)]
struct Round {
    stored: Arc<Stored>,
    plan: Plan,
    record: Teardown,
    /// The task that ends the teardown's pauses.
    release: Option<Task>,
    /// Whether the round only pauses, and deletes nothing.
    is_stopping: bool,
}

/// Each stage is named for the effect whose reply it reads.
#[derive(Clone, Debug)]
enum Stage {
    Planning,
    Confirming,
    Recording,
    Executing,
    /// `held` are the objects of the tasks that fell short. `is_started` if all were started without being waited for.
    CatchingUp {
        held: Vec<ObjectRef>,
        is_started: bool,
    },
    /// `kept` is what the teardown's own plan leaves, while the outcome holds that of the repairs.
    Repairing {
        report: Box<Report>,
        kept: Vec<Left>,
    },
    Releasing,
    GivingUp,
    Closing {
        is_gone: bool,
    },
}

type Turn = Planned<Next<Outcome>>;

impl Workflow for Removal {
    type Output = Outcome;
    const NAME: &'static str = "removal";

    fn next(&mut self, seen: &Observation<'_>) -> Turn {
        seen.check_reply()?;
        match std::mem::replace(&mut self.stage, Stage::Planning) {
            Stage::Planning => self.plan(seen),
            Stage::Confirming if !is_confirmed(&mut self.outcome, seen) => self.give_up(seen),
            Stage::Confirming => {
                self.confirmed.extend(self.round.plan.writes().cloned());
                self.shown.add(self.round.plan.writes());
                self.begin_round(seen)
            }
            Stage::Recording => {
                let keeps_pauses = matches!(self.target, Target::Pruned(_));
                let batch = Batch { keeps_pauses, ..Batch::of(self.round.plan.clone()) };
                self.enter(Stage::Executing, Effect::Execute(batch))
            }
            Stage::Executing => self.note_round(seen.reply.results()),
            Stage::CatchingUp { is_started: true, .. } => self.finish(true),
            Stage::CatchingUp { .. } if seen.stop.is_some() => self.stop_short(seen),
            Stage::CatchingUp { held, .. } if held.is_empty() => self.plan(seen),
            Stage::CatchingUp { held, .. } => self.repair(seen, &held),
            Stage::Repairing { report, kept } => self.after_repairs(seen, *report, kept),
            Stage::Releasing => {
                self.outcome.tasks.extend_from_slice(seen.reply.results());
                self.close(seen, seen.reply.results().iter().all(|result| result.verdict.is_good()))
            }
            Stage::GivingUp => {
                self.outcome.tasks.extend_from_slice(seen.reply.results());
                self.enter(Stage::Closing { is_gone: false }, Effect::Record(vec![seen.discard(&self.round.record)]))
            }
            Stage::Closing { is_gone } => self.finish(is_gone),
        }
    }
}

impl Removal {
    pub fn new(target: Target, options: Options) -> Self {
        Removal {
            target,
            options,
            spares_deployed: false,
            stage: Stage::Planning,
            rounds: 0,
            round: Round::default(),
            confirmed: Vec::new(),
            shown: Shown::default(),
            stopped: Vec::new(),
            focus: Focus::within_teardown(),
            outcome: Outcome::default(),
        }
    }

    /// For `up --clean`, which removes an earlier attempt at a tree and leaves Argo CD.
    pub fn of_earlier_attempt(roots: BTreeSet<ObjectRef>) -> Self {
        Removal {
            spares_deployed: true,
            ..Removal::new(Target::Tree { roots, with_argocd: false }, Options::default())
        }
    }

    fn enter(&mut self, stage: Stage, effect: Effect) -> Turn {
        self.stage = stage;
        Ok(effect.into())
    }

    fn finish(&self, is_gone: bool) -> Turn {
        Ok(Next::Finish(Outcome { reached: is_gone, ..self.outcome.clone() }))
    }

    fn plan(&mut self, seen: &Observation<'_>) -> Turn {
        if self.rounds == MAX_ROUNDS {
            return Err(BadRequest::KeepsComingBack { target: self.target.to_string() }.into());
        }
        self.rounds += 1;
        let (stored, settings) = (seen.records()?, seen.settings);
        let options = Options { confirms: self.options.confirms || settings.is_attended, ..self.options };
        let (mut plan, record) = down::plan(seen.inventory, &self.target, options, &stored, &settings.policy);
        let own = ObjectRef::new(NAMESPACE, "", &settings.state_namespace);
        if plan.writes().any(|step| step.object == own) {
            plan.refuse(&own.name, &own, Refusal::StateNamespace);
        }
        if self.spares_deployed && settings.policy.allow < Risk::Destructive {
            for app in down::deployed(seen.inventory, &plan) {
                plan.refuse(&app.path(), &app, Refusal::Deployed);
            }
        }
        let needs_consent = self.rounds == 1 || plan.has_refusal() || plan.writes().any(|step| !self.is_agreed(step));
        self.round = Round { stored, plan, record, ..Round::default() };
        if needs_consent {
            let effect = confirm(&mut self.outcome, self.round.plan.clone());
            return self.enter(Stage::Confirming, effect);
        }
        self.begin_round(seen)
    }

    /// Whether the consent that has been given covers the step. It covers whatever only clears the way.
    fn is_agreed(&self, step: &Step) -> bool {
        let clears_the_way = matches!(
            step.action,
            Action::Terminate { .. } | Action::Resume { .. } | Action::RemoveFinalizer { .. } | Action::Refresh { .. }
        );
        let is_same = |known: &Step| known.object == step.object && known.action.name() == step.action.name();
        (clears_the_way || self.confirmed.iter().any(is_same)) && self.shown.covers(step)
    }

    /// A sync may have begun before a pause took hold. So a round that pauses deletes nothing, and the plan is made
    /// again after it.
    fn begin_round(&mut self, seen: &Observation<'_>) -> Turn {
        let round = &mut self.round;
        round.release = take(&mut round.plan, RELEASE);
        let is_due = |step: &Step| {
            let is_same = |done: &Step| done.object == step.object && done.action == step.action;
            matches!(step.action, Action::Terminate { .. }) || !self.stopped.iter().any(is_same)
        };
        match take(&mut round.plan, STOP).filter(|stop| stop.steps.iter().any(is_due)) {
            Some(stop) => {
                self.stopped.extend(stop.steps.iter().cloned());
                (round.plan.tasks, round.is_stopping) = (vec![stop], true);
            }
            None if round.plan.tasks.is_empty() => return self.release(seen),
            None => round.record.has_deleted = true,
        }
        let effect = match round.record.members.is_empty() {
            true => Effect::Continue,
            false => Effect::Record(vec![seen.keep(&round.record)]),
        };
        self.enter(Stage::Recording, effect)
    }

    fn note_round(&mut self, results: &[TaskResult]) -> Turn {
        let failed = results.iter().filter(|result| matches!(result.verdict, Verdict::Failed | Verdict::Unfinished));
        let held = failed.flat_map(|result| &result.task.steps).map(|step| step.object.clone()).collect();
        let is_started = !self.round.is_stopping
            && results.iter().any(|result| result.verdict == Verdict::Started)
            && results.iter().all(|result| result.verdict.is_good());
        // A task that runs in several rounds is reported once, with all that it has written.
        let tasks = &mut self.outcome.tasks;
        for result in results {
            let earlier = tasks.iter().position(|old| old.task.id == result.task.id);
            let mut written = earlier.map(|at| tasks.remove(at).written).unwrap_or_default();
            written.extend_from_slice(&result.written);
            tasks.push(TaskResult { written, ..result.clone() });
        }
        self.enter(Stage::CatchingUp { held, is_started }, Effect::CatchUp)
    }

    /// Repairs what holds a deletion, as far as `--allow` goes.
    fn repair(&mut self, seen: &Observation<'_>, held: &[ObjectRef]) -> Turn {
        // A diagnosis does not read every kind by itself. Looking the objects up has their kinds fetched first.
        for id in held {
            seen.inventory.find(id);
        }
        let mut report = Report::clone(seen.report(Duration::ZERO)?);
        report.causes.retain(|cause| cause.objects().any(|object| held.contains(object)));
        for cause in &mut report.causes {
            (cause.background, cause.severity) = (false, Severity::Error);
        }
        let (stored, scope) = (Stored::default(), Scope::default());
        let mut plan = fix::plan(seen.inventory, &report, &stored, &scope, &self.focus, &seen.settings.policy);
        plan.tasks.retain(|task| {
            task.writes().all(|step| !matches!(step.action, Action::Sync { .. }) && !step.action.asks_flux())
        });
        for task in &mut plan.tasks {
            // A task with a rule is checked against a fresh diagnosis, which may not read the object's kind and would
            // then take the cause for gone.
            if task.writes().all(|step| matches!(step.action, Action::RemoveFinalizer { .. } | Action::Retain)) {
                task.rule = None;
            }
        }
        let kept = std::mem::take(&mut self.outcome.left);
        let effect = confirm_and_execute(&mut self.outcome, Batch::of(plan));
        self.enter(Stage::Repairing { report: Box::new(report), kept }, effect)
    }

    fn after_repairs(&mut self, seen: &Observation<'_>, report: Report, kept: Vec<Left>) -> Turn {
        let goes_on = note_results(&mut self.outcome, seen);
        self.outcome.left.extend(kept);
        for result in seen.reply.results() {
            self.focus.record(result);
        }
        let has_helped = goes_on && seen.reply.results().iter().any(|result| result.verdict.is_good());
        self.outcome.report = Some(report).filter(|report| !has_helped && !report.causes.is_empty());
        if has_helped { self.plan(seen) } else { self.stop_short(seen) }
    }

    /// Ends the pauses, now that nothing is left to delete.
    fn release(&mut self, seen: &Observation<'_>) -> Turn {
        // A deletion that fell short in an earlier round has taken effect by now.
        for result in self.outcome.tasks.iter_mut().filter(|one| one.task.rule.is_none() && !one.verdict.is_good()) {
            (result.verdict, result.notes) = (Verdict::Done, Vec::new());
        }
        if let Some(release) = self.round.release.clone() {
            return self.enter(Stage::Releasing, Effect::Undo(release));
        }
        let Round { stored, record, .. } = &self.round;
        let is_begun = stored.teardowns.iter().any(|begun| begun.target == record.target);
        let has_stack = stored.stacks.iter().any(|stack| self.removes(stack));
        if !is_begun && !has_stack && self.outcome.tasks.is_empty() {
            return self.finish(true);
        }
        self.close(seen, true)
    }

    fn removes(&self, stack: &Stack) -> bool {
        matches!(&self.target, Target::Tree { roots, .. } if !roots.is_disjoint(&stack.roots))
    }

    /// Brings the records up to date. While a pause could not be ended, the teardown stays on record.
    fn close(&mut self, seen: &Observation<'_>, is_released: bool) -> Turn {
        let stacks = &self.round.stored.stacks;
        let mut changes: Vec<_> =
            stacks.iter().map(|stack| seen.keep(&down::surviving(seen.inventory, stack))).collect();
        if is_released {
            changes.extend(stacks.iter().filter(|stack| self.removes(stack)).map(|stack| self.clear(seen, stack)));
            changes.push(seen.discard(&self.round.record));
        }
        self.enter(Stage::Closing { is_gone: is_released }, Effect::Record(changes))
    }

    /// While Argo CD stays, a tree's record has to remember what installed it.
    fn clear(&self, seen: &Observation<'_>, stack: &Stack) -> RecordChange {
        if matches!(self.target, Target::Tree { with_argocd: true, .. }) {
            return seen.discard(stack);
        }
        let Stack { id, roots, prerequisites, .. } = stack.clone();
        seen.keep(&Stack { id, roots, prerequisites, ..Stack::default() })
    }

    fn stop_short(&mut self, seen: &Observation<'_>) -> Turn {
        self.outcome.ending = seen.stop.unwrap_or(self.outcome.ending);
        self.give_up(seen)
    }

    /// Ends the pauses of a teardown that does not finish. They stay once something is deleted, since Argo CD would
    /// bring half of the target back. They also stay if auto-sync would prune the target with none of its data
    /// retained.
    fn give_up(&mut self, seen: &Observation<'_>) -> Turn {
        let has_written = self.outcome.tasks.iter().any(|result| !result.written.is_empty());
        let release = self.round.release.take().or_else(|| take(&mut self.round.plan, RELEASE));
        let Some(release) = release.filter(|_| has_written && self.outcome.ending != Ending::DryRun) else {
            return self.finish(false);
        };
        if !self.round.record.has_deleted && !self.would_be_pruned(seen)? {
            return self.enter(Stage::GivingUp, Effect::Undo(release));
        }
        let paused: BTreeSet<_> = release.steps.into_iter().map(|step| step.object).collect();
        for stop in self.outcome.tasks.iter_mut().filter(|result| result.task.id == STOP) {
            stop.left_paused = paused.iter().cloned().collect();
        }
        self.finish(false)
    }

    fn would_be_pruned(&self, seen: &Observation<'_>) -> Planned<bool> {
        let Target::Pruned(id) = &self.target else { return Ok(false) };
        let stored = seen.try_records()?.unwrap_or_default();
        let app = seen.inventory.object(id).map(App);
        let may_have_dropped = |app: App<'_>| app.dropped().next().is_some() || self.has_open_refresh(id);
        Ok(app.is_some_and(|app| crate::pause::prunes(app, &stored) && may_have_dropped(app)))
    }

    /// Whether the app was asked to look at Git, and the run stopped before it saw what the app found there.
    fn has_open_refresh(&self, app: &ObjectRef) -> bool {
        let unfinished = self.outcome.tasks.iter().filter(|result| !result.verdict.is_good());
        let mut steps = unfinished.flat_map(|result| &result.written).map(|written| &written.step);
        steps.any(|step| step.object == *app && matches!(step.action, Action::Refresh { .. }))
    }
}

fn take(plan: &mut Plan, id: &str) -> Option<Task> {
    Some(plan.tasks.remove(plan.tasks.iter().position(|task| task.id == id)?))
}
