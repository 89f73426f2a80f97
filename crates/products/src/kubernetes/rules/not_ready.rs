use std::collections::HashMap;

use analysis::conventions::signs::{self, Sign};
use analysis::conventions::words::is_complaint;
use analysis::health_checks::verdicts;
use analysis::packs::Described;
use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use api::Severity;
use objects::Object;
use objects::text::pattern;

use crate::kubernetes::kinds::{KindRole, POD};

pub(super) const RULE: Rule = Rule {
    id: "not-ready",
    title: "An object is not ready, and no rule knows why",
    detects: "An unready object that waits for nothing else that is unready. Custom resources are judged by packs, by \
              the cluster's own health checks, and [by convention](operators.md). Those of one kind that fail with the \
              same words are one cause.",
    why: "It is where the waiting ends, so it is the place to look.",
    repair: "Start from its conditions and events, which are given as evidence.",
    subjects: Subjects::AnyUnready(&[]),
    check: Check::DeadEnd(check),
};

const MAX_SIGNS: usize = 3;

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let unready = cx.unready(object)?;
    let workload = if object.is_terminating() { object } else { cx.workload_of(object) };
    let mut signs = signs::telling(object);
    // The state of each container only repeats the pod's conditions.
    signs.retain(|sign| !object.kind().is_built_in() || sign.field.starts_with("status.conditions"));
    signs.truncate(MAX_SIGNS);
    let why = reason(cx, object, &signs);
    let state = format!("not ready ({}){}", unready.reason, why.map(|why| format!(": {why}")).unwrap_or_default());
    let subject = if workload.id() == object.id() {
        object.title()
    } else {
        format!("{} of {}", object.title(), workload.title())
    };
    let is_workload = workload.kind().is_workload() || workload.kind() == POD;
    let is_explained = !object.kind().is_built_in() && why.is_some_and(is_complaint);
    let remedy = Described::of(object).verdict().and_then(|verdict| verdict.text("remedy"));
    let objecting = verdicts(object).find(|verdict| verdict.holds_back());
    Some(
        Finding::on(workload, format!("{subject} is {state}"))
            .severity(if is_workload { Severity::Error } else { unready.impact })
            .unless_waiting()
            .when(!is_explained, Finding::symptom)
            .may_settle()
            .when(unready.impact == Severity::Info, Finding::only_if_blocking)
            .with(shared_fault(cx, object), |finding, key| {
                finding.one_per(key).when_shared("", format!(" are {state}"))
            })
            .when(signs.is_empty() || object.kind().is_built_in(), |finding| {
                finding.evidence(object, "state", &unready.reason)
            })
            .with(&signs, |finding, sign| finding.evidence(object, &sign.field, sign.text()))
            .with(objecting, |finding, verdict| {
                finding.evidence(
                    object,
                    format!("health check in {}", verdict.origin()),
                    format!("{} {}", verdict.status(), verdict.message()),
                )
            })
            .with(cx.events(object).into_iter().take(2), |finding, event| finding.event(object, event))
            .with(remedy, Finding::say)
            .run("Look at it", cx.command("describe", object.id(), &[])),
    )
}

/// The words that say best why the object is not ready.
fn reason<'a>(cx: &Context<'a>, object: &'a Object, signs: &[Sign<'a>]) -> Option<&'a str> {
    let of_pack = Described::of(object).verdict().and_then(|verdict| verdict.text("message"));
    let best = signs.first().map(|sign| sign.message).filter(|message| !message.is_empty());
    let of_check = verdicts(object).find(|verdict| verdict.holds_back()).map(|verdict| verdict.message());
    of_pack
        .or(best.filter(|message| is_complaint(message) && object.kind() != POD))
        .or_else(|| cx.events(object).first().map(|event| event.str("message")))
        .or(of_check.filter(|message| !message.is_empty()))
        .or(best)
        .or(object.text("status.message"))
        .or(signs.first().map(|sign| sign.reason).filter(|reason| !reason.is_empty() && !object.kind().is_built_in()))
}

/// How many failing objects of a kind have each [`signature`].
struct Alike(HashMap<String, usize>);

/// The key of a fault that other objects of the kind report in the same words.
fn shared_fault<'a>(cx: &Context<'a>, object: &'a Object) -> Option<String> {
    let own = signature(cx, object)?;
    let alike = cx.remember(object.kind().to_string(), || {
        let mut alike = Alike(HashMap::new());
        for other in cx.all(object.kind()).filter_map(|other| signature(cx, other)) {
            *alike.0.entry(other).or_default() += 1;
        }
        alike
    });
    (alike.0.get(&own) > Some(&1)).then(|| format!("{} {own}", object.kind()))
}

/// What a failing custom resource and its newest warning say, without its own name and without ids and times.
fn signature<'a>(cx: &Context<'a>, object: &'a Object) -> Option<String> {
    if object.kind().is_built_in() || object.is_terminating() || !cx.is_failing(object) {
        return None;
    }
    let why = reason(cx, object, &signs::telling(object)).filter(|why| is_complaint(why))?;
    let warning = cx.events(object).first().map_or("", |event| event.str("message"));
    let words = format!("{why} {warning}");
    let tokens = words.split(|c: char| !c.is_alphanumeric() && !"-.:".contains(c));
    let changing = pattern!(r"(?-u)[0-9a-f]{8}|[0-9]{2}:[0-9]{2}|[0-9]{5}");
    let lasting =
        tokens.filter(|token| token.trim_end_matches(['.', ':']) != object.name() && !changing.is_match(token));
    Some(lasting.collect::<Vec<_>>().join(" "))
}
