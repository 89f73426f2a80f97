//! The repair of one cause as a plan that can be approved later, by an id that proves what was shown.

use analysis::Inventory;
use api::Risk;
use api::change::{Action, Step, Stored, Task, highest_risk};
use api::incident::{Proposal, Proposed};
use api::report::{Cause, Report};
use objects::text::stable_hash;
use products::argocd::{APPLICATION, App};

use crate::fix::{self, Focus};
use crate::reasons::{Refusal, Rerun};
use crate::{Policy, journal};

/// What `fix ID` would do in its first round. `allow` is the highest risk that may be approved, if any.
pub fn of(inventory: &Inventory<'_>, cause: &Cause, stored: &Stored, policy: &Policy, allow: Option<Risk>) -> Proposal {
    let report = Report { causes: vec![cause.clone()], ..Report::default() };
    let focus = Focus::new(std::slice::from_ref(&cause.id), &report, stored).unwrap_or_default();
    // A plan is shown whatever its risk.
    let lenient = Policy { allow: Risk::Destructive, ..policy.clone() };
    let mut plan = fix::plan(inventory, &report, stored, &analysis::Scope::default(), &focus, &lenient);
    if !plan.changes_anything() {
        plan.tasks.clear();
    }
    let steps = || plan.tasks.iter().flat_map(|task| &task.steps);
    let risk = if plan.tasks.is_empty() { cause.remedy.risk } else { highest_risk(steps()) };
    let rerun = Rerun::Fix { cause: cause.id.clone(), risk };
    let refusal: Option<String> = match allow {
        _ if plan.tasks.is_empty() => {
            let refused = plan.left.iter().find(|left| left.refused);
            Some(refused.map_or(Refusal::NoRepair.into(), |left| left.why.clone()))
        }
        None => Some(Refusal::OnlyRecommends(rerun).into()),
        Some(allowed) if risk > allowed => Some(Refusal::NotApprovable { risk, allowed, rerun }.into()),
        Some(_) => None,
    };
    let prints: Vec<_> = steps().map(|step| fingerprint(inventory, step)).collect();
    let advice = |step: &api::report::Step| serde_json::json!(step).as_str().unwrap_or_default().to_owned();
    Proposal {
        id: (!plan.tasks.is_empty())
            .then(|| format!("{}-{}", cause.id, stable_hash(prints.iter().map(String::as_str)))),
        cause: cause.id.clone(),
        risk,
        steps: steps().map(shown).collect(),
        advice: cause.remedy.steps.iter().map(advice).collect(),
        refusal,
        tasks: plan.tasks,
    }
}

/// Only advice, for a fault on spokes. The service reads those and never changes them.
pub fn on_spokes(inventory: &Inventory<'_>, cause: &Cause, policy: &Policy) -> Proposal {
    let mut advised = cause.clone();
    (advised.remedy.plan, advised.remedy.afterwards) = Default::default();
    let proposal = of(inventory, &advised, &Stored::default(), policy, None);
    let by_hand = cause.remedy.command.clone().map(|command| Refusal::OnSpoke { command }.into());
    Proposal { refusal: by_hand.or(proposal.refusal), ..proposal }
}

pub fn cause_of(plan_id: &str) -> &str {
    plan_id.split('-').next().unwrap_or_default()
}

fn shown(step: &Step) -> Proposed {
    let Step { object, reason, risk, loses, only_if, .. } = step.clone();
    Proposed { text: step.text(), object, reason, risk, loses, only_if }
}

/// All that tells a step from another: what it does, to which object in which state, and for a sync which commit.
fn fingerprint(inventory: &Inventory<'_>, step: &Step) -> String {
    let mut action = step.action.clone();
    if let Some(at) = action.time_mut() {
        *at = None;
    }
    let live = inventory.object(&step.object);
    let state = live.filter(|_| action.writes()).map(|live| match live.kind() {
        // An Application's generation moves with every write of its status, so its spec and commits stand in.
        APPLICATION => serde_json::json!([App(live).revisions(), live.get("spec")]),
        _ => live.int("metadata.generation").into(),
    });
    let print = serde_json::json!([step.object, step.uid, action, step.risk, step.only_if, state]);
    let lost = step.erases.iter().chain(&step.takes_along);
    lost.fold(print.to_string(), |print, object| format!("{print} {object}"))
}

/// What is left of tasks that another process began. Each step knows by itself whether it is done.
///
/// They come from a stored Incident, so they are input: a repair must still match its cause when it runs, and any
/// other task may only sync.
pub fn remainder(
    inventory: &Inventory<'_>,
    tasks: &[Task],
    stored: &Stored,
    allow: Risk,
) -> Result<Vec<Task>, Refusal> {
    let only_syncs = |task: &Task| {
        task.writes().all(|step| matches!(step.action, Action::Refresh { .. } | Action::Sync { prune: false, .. }))
    };
    let mut left = Vec::new();
    for task in tasks {
        let journal = stored.journals.iter().find(|journal| journal.task.id == task.id);
        match journal.map(|journal| Task { layer: 0, ..journal::remainder(inventory, journal) }) {
            Some(rest) if rest.writes().any(|step| !step.action.is_on_pause()) || task.resumed => left.push(rest),
            // The journal holds nothing begun. Once it is cleared away, the task starts afresh.
            Some(clearing) => left.extend([clearing, Task { layer: task.layer.max(1), ..task.clone() }]),
            None if task.resumed || task.rule.is_some() || only_syncs(task) => left.push(task.clone()),
            None => return Err(Refusal::StoredTaskIsNoRepair { id: task.id.clone() }),
        }
        // A task whose cause has gone ends at once, but has worked only when what it was for has happened.
        let waits: Vec<_> = task.steps.iter().rev().take_while(|step| !step.action.writes()).cloned().collect();
        if !waits.is_empty() {
            let waiting = Task::new(format!("{} ready", task.id), &task.object, &task.title, waits);
            left.push(Task { needs: vec![task.id.clone()], layer: u8::MAX, ..waiting });
        }
    }
    match highest_risk(left.iter().flat_map(|task| &task.steps)) {
        risk if risk > allow => Err(Refusal::RemainderTooRisky(risk)),
        _ => Ok(left),
    }
}
