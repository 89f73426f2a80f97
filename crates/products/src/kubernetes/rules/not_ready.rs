use std::cmp::Reverse;

use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use api::Severity;
use objects::text::mentions;
use objects::{Condition, Object};

use crate::kubernetes::kinds::{KindRole, POD};

pub(super) const RULE: Rule = Rule {
    id: "not-ready",
    title: "An object is not ready, and no rule knows why",
    detects: "An unready object that waits for nothing else that is unready. Custom resources are read by `Ready`, \
              `Available`, `Healthy`, `Synced`, `Degraded`, `Stalled`, `Failed` and `observedGeneration`.",
    why: "It is where the waiting ends, so it is the place to look.",
    repair: "Start from its conditions and events, which are given as evidence.",
    subjects: Subjects::AnyUnready(&[]),
    check: Check::DeadEnd(check),
};

/// Parts of the names of conditions for which True is the bad state.
const BAD_WHEN_TRUE: &[&str] =
    &["degraded", "fail", "error", "stalled", "pending", "unpacking", "unhealthy", "pressure", "unavailable"];
/// Parts of the names of conditions that tell what a controller is doing, and are as good False as True.
const ACTIVITIES: &[&str] =
    &["progressing", "reconciling", "issuing", "updating", "paused", "suspended", "upgrad", "deleting"];
const FAULT_WORDS: &[&str] = &[
    "error",
    "fail",
    "cannot",
    "could not",
    "unable",
    "denied",
    "forbidden",
    "not found",
    "invalid",
    "refused",
    "timed out",
    "missing",
];

fn is_bad(condition: &Condition<'_>) -> bool {
    // Whether an object can be migrated or resized is no part of its health.
    let is_ability =
        condition.name().ends_with("able") && !mentions(condition.name(), &["available", "reachable", "schedulable"]);
    match mentions(condition.name(), ACTIVITIES) {
        _ if is_ability => false,
        true => {
            mentions(condition.message(), FAULT_WORDS) || mentions(condition.reason(), &["fail", "error", "exceeded"])
        }
        false => mentions(condition.name(), BAD_WHEN_TRUE) == condition.is_true(),
    }
}

/// How well a condition explains a fault. One that names an error beats one that only sums the others up.
fn tellingness(condition: &Condition<'_>) -> impl Ord + use<> {
    let is_summary = matches!(condition.name(), "Ready" | "Available" | "Healthy" | "ContainersReady");
    (
        mentions(condition.message(), FAULT_WORDS),
        !condition.message().is_empty(),
        condition.status() != "Unknown",
        !is_summary,
    )
}

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let unready = cx.unready(object)?;
    let workload = if object.is_terminating() { object } else { cx.workload_of(object) };
    let mut conditions: Vec<_> = object.conditions().filter(is_bad).collect();
    conditions.sort_by_key(|condition| Reverse(tellingness(condition)));
    conditions.truncate(3);
    let events = cx.events(object);
    let best = conditions.first().filter(|condition| !condition.message().is_empty());
    let is_plain = |condition: &&Condition<'_>| mentions(condition.message(), FAULT_WORDS) && object.kind() != POD;
    let why = (best.filter(is_plain).map(|condition| condition.message()))
        .or(events.first().map(|event| event.str("message")))
        .or(best.map(|condition| condition.message()))
        .or(object.text("status.message"));
    let subject = if workload.id() == object.id() {
        object.title()
    } else {
        format!("{} of {}", object.title(), workload.title())
    };
    let is_workload = workload.kind().is_workload() || workload.kind() == POD;
    Some(
        Finding::on(
            workload,
            format!(
                "{subject} is not ready ({}){}",
                unready.reason,
                why.map(|why| format!(": {why}")).unwrap_or_default()
            ),
        )
        .severity(if is_workload { Severity::Error } else { unready.impact })
        .unless_waiting()
        .symptom()
        .may_settle()
        .when(unready.impact == Severity::Info, Finding::only_if_blocking)
        .evidence(object, "state", &unready.reason)
        .with(conditions, |finding, condition| finding.condition(object, condition))
        .with(events.into_iter().take(2), |finding, event| finding.event(object, event))
        .run("Look at it", cx.command("describe", object.id(), &[])),
    )
}
