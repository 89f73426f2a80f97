//! The life of an incident: opened, updated, resolved, pruned.

use std::collections::BTreeMap;
use std::time::Duration;

use analysis::Facts;
use api::Severity;
use api::incident::{Alert, Event, Incident, Proposal, Stage, State, Workflow, WorkflowStep};
use api::report::{Cause, Evidence, Report};
use jiff::Timestamp;
use objects::ObjectRef;
use objects::text::counted;
use objects::time::elapsed;

const MAX_BLOCKS: usize = 50;
const MAX_ALERTS: usize = 30;
const MAX_WORKFLOWS: usize = 20;
/// The least time between two updates of an incident. Its summary holds counts that change all the time.
const UPDATE_EVERY: Duration = Duration::from_secs(60);
/// How long an incident is kept after a workflow, since the hourly budget counts those workflows.
const KEPT_AT_LEAST: Duration = Duration::from_secs(3600);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Timing {
    pub open_after: Duration,
    pub resolve_after: Duration,
    pub keep_for: Duration,
    pub keep_at_most: usize,
}

/// A change to an incident that is due.
#[derive(Debug, PartialEq)]
pub enum Due<'a> {
    Follow(&'a Cause),
    Resolve(String),
    Prune(String),
}

/// Remembers since when each cause has been there or gone. A new leader starts those clocks again.
#[derive(Debug, Default)]
pub struct Tracker {
    there_since: BTreeMap<String, Timestamp>,
    gone_since: BTreeMap<String, Timestamp>,
    updated: BTreeMap<String, Timestamp>,
}

/// One cause has one incident, however often it comes back and whoever opens it.
pub fn name_of(cause: &Cause) -> String {
    format!("{}-{}", cause.rule, cause.id)
}

impl Tracker {
    /// While the cluster cannot be read, nothing is known to be there or gone.
    pub fn forget(&mut self) {
        *self = Tracker::default();
    }

    /// The changes that are due. The keys of `plans` are the ids of causes, and those of `incidents` are names.
    pub fn due<'a>(
        &mut self,
        (report, plans, facts): (&'a Report, &BTreeMap<String, Proposal>, &Facts),
        incidents: &BTreeMap<&str, &Incident>,
        timing: &Timing,
        now: Timestamp,
    ) -> Vec<Due<'a>> {
        let causes: BTreeMap<_, _> = report.causes.iter().map(|cause| (name_of(cause), cause)).collect();
        self.there_since.retain(|name, _| causes.get(name).is_some_and(|cause| merits_incident(cause)));
        self.updated.retain(|name, _| causes.contains_key(name));
        let repaired: Vec<_> = incidents.values().filter(|incident| incident.unfinished().is_some()).collect();
        let mut open = incidents.values().filter(|incident| incident.state == State::Open).count();
        let mut due = Vec::new();
        for cause in &report.causes {
            let name = name_of(cause);
            if let Some(incident) = incidents.get(name.as_str()).filter(|incident| incident.state == State::Open) {
                let plan = plans.get(&cause.id);
                let has_new_plan = plan.is_some_and(|plan| incident.plan.as_ref().is_none_or(|old| old.id != plan.id));
                let may_update = self.updated.get(&name).is_none_or(|time| elapsed(*time, now) >= UPDATE_EVERY);
                let has_moved = || follow(Some((*incident).clone()), cause, plan, now) != **incident;
                if incident.unfinished().is_none() && (has_new_plan || may_update) && has_moved() {
                    self.updated.insert(name, now);
                    due.push(Due::Follow(cause));
                }
            } else if merits_incident(cause) {
                let since = self.there_since.entry(name).or_insert(now);
                // The states that a repair passes through are no news.
                let mut objects = repaired.iter().flat_map(|incident| incident.objects());
                if objects.any(|object| cause.involves(object)) {
                    *since = now;
                } else if elapsed(*since, now) >= timing.open_after && open < timing.keep_at_most {
                    open += 1;
                    due.push(Due::Follow(cause));
                }
            }
        }

        let is_gone = |incident: &Incident| {
            let is_there = |cause: &&Cause| cause.severity > Severity::Info || cause.within_grace;
            let is_out_of_sight = |object: &ObjectRef| match object.cluster.as_str() {
                "" => facts.was_refused(object.as_kind(), &object.namespace),
                spoke => report.gaps.iter().any(|gap| gap.bars_verdict() && gap.context.as_deref() == Some(spoke)),
            };
            let is_unread = incident.objects().any(is_out_of_sight) && !causes.contains_key(&incident.name);
            incident.state == State::Open
                && incident.cause.is_some()
                && incident.unfinished().is_none()
                && !causes.get(&incident.name).is_some_and(is_there)
                && !is_unread
        };
        self.gone_since.retain(|name, _| incidents.get(name.as_str()).is_some_and(|incident| is_gone(incident)));
        for incident in incidents.values().filter(|incident| is_gone(incident)) {
            if elapsed(*self.gone_since.entry(incident.name.clone()).or_insert(now), now) >= timing.resolve_after {
                due.push(Due::Resolve(incident.name.clone()));
            }
        }
        due.extend(
            outdated(incidents, timing, now).into_iter().filter(|name| !causes.contains_key(name)).map(Due::Prune),
        );
        due
    }
}

/// The incidents to prune, the oldest first. Only resolved ones and those that a person reported are ever pruned.
fn outdated(incidents: &BTreeMap<&str, &Incident>, timing: &Timing, now: Timestamp) -> Vec<String> {
    let is_needed = |incident: &Incident| {
        let counts = |workflow: &Workflow| workflow.ended.is_none_or(|ended| elapsed(ended, now) < KEPT_AT_LEAST);
        (incident.state == State::Open && incident.cause.is_some()) || incident.workflows.iter().any(counts)
    };
    let last = |incident: &Incident| incident.timeline.last().map_or(incident.opened, |entry| entry.time);
    let mut spare: Vec<_> = incidents.values().filter(|incident| !is_needed(incident)).collect();
    spare.sort_by_key(|incident| (incident.state == State::Open, last(incident)));
    let surplus = incidents.len().saturating_sub(timing.keep_at_most);
    let goes = |(at, incident): &(usize, &&Incident)| *at < surplus || elapsed(last(incident), now) > timing.keep_for;
    spare.into_iter().enumerate().filter(goes).map(|(_, incident)| incident.name.clone()).collect()
}

/// The incident of a cause that is there: new, opened again, or brought up to date.
pub fn follow(old: Option<Incident>, cause: &Cause, plan: Option<&Proposal>, now: Timestamp) -> Incident {
    let mut incident = old.unwrap_or(Incident { state: State::Resolved, ..Incident::default() });
    let blocks: Vec<_> = cause.blocks.iter().take(MAX_BLOCKS).cloned().collect();
    if incident.state == State::Resolved {
        (incident.state, incident.opened, incident.resolved) = (State::Open, now, None);
        incident.occurrences = incident.occurrences.saturating_add(1);
        incident.anomalies.clear();
        let again = if incident.occurrences > 1 { "it is back: " } else { "" };
        incident.record(now, Event::Opened, format!("{again}{}", cause.summary));
    } else if blocks.len() != incident.blocks.len() {
        incident.record(now, Event::Updated, format!("it now holds {}", counted(cause.blocks.len(), "object")));
    }
    Incident {
        name: name_of(cause),
        summary: cause.summary.clone(),
        cause: Some(cause.id.clone()),
        rule: Some(cause.rule.into()),
        object: Some(cause.object.clone()),
        chain: cause.chain.clone(),
        blocks,
        evidence: without_log_lines(&cause.evidence),
        plan: plan.map(|plan| Proposal { tasks: Vec::new(), ..plan.clone() }).or(incident.plan),
        ..incident
    }
    .masked()
}

/// A busy cluster always has some broken pods, and nobody is to be called at night for those that hold up no rollout.
fn merits_incident(cause: &Cause) -> bool {
    cause.severity == Severity::Error && !cause.background && cause.silenced.is_none()
}

/// An Incident is stored and sent on, so it only tells that there is a log to read.
fn without_log_lines(evidence: &[Evidence]) -> Vec<Evidence> {
    let (lines, mut kept): (Vec<Evidence>, Vec<Evidence>) = evidence.iter().cloned().partition(Evidence::is_from_log);
    let note = |line: Evidence| Evidence { value: "the lines are not stored; a diagnosis shows them".into(), ..line };
    kept.extend(lines.into_iter().next().map(note));
    kept
}

pub fn resolve(incident: &mut Incident, now: Timestamp) {
    if incident.state == State::Open && incident.unfinished().is_none() {
        (incident.state, incident.resolved, incident.plan) = (State::Resolved, Some(now), None);
        incident.record(now, Event::Resolved, "its cause is gone");
    }
}

/// Queues the plan for the leader, unless a workflow is under way. `by` is who approved it.
pub fn queue(incident: &mut Incident, plan: &Proposal, by: Option<&str>, now: Timestamp) {
    let Some(id) = plan.id.clone().filter(|_| incident.unfinished().is_none()) else { return };
    let text = by.map_or(format!("plan {id} runs by itself"), |user| format!("{user} approved plan {id}"));
    incident.record(now, Event::Approved, text);
    let steps = plan.steps.iter().map(|step| WorkflowStep {
        text: step.text.clone(),
        object: step.object.clone(),
        written: None,
    });
    incident.workflows.push(Workflow {
        id: format!("{}-{}", plan.cause, now.as_millisecond()),
        plan: id,
        state: Stage::Queued,
        by: by.map(String::from),
        started: now,
        steps: steps.collect(),
        ..Workflow::default()
    });
    incident.workflows.drain(..incident.workflows.len().saturating_sub(MAX_WORKFLOWS));
}

/// Adds an alert to the incident once, although Alertmanager repeats itself and each of its replicas may deliver it.
pub fn attach(incident: &mut Incident, alert: &Alert, now: Timestamp) {
    if incident.alerts.len() >= MAX_ALERTS {
        incident.alerts.retain(|known| known.firing || known.fingerprint == alert.fingerprint);
    }
    let is_full = incident.alerts.len() >= MAX_ALERTS;
    match incident.alerts.iter_mut().find(|known| known.fingerprint == alert.fingerprint) {
        // News that is no newer than what is known is dropped, so that an alert ends once in whatever order it arrives.
        Some(known) if (known.since, !known.firing) >= (alert.since, !alert.firing) => return,
        Some(known) => *known = alert.clone(),
        None if !alert.firing || is_full => return,
        None => incident.alerts.push(alert.clone()),
    }
    let verb = if alert.firing { "fires" } else { "has ended" };
    incident.record(now, Event::Alert, format!("{} {verb} for {}", alert.name, alert.object));
}
