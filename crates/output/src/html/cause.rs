//! A cause, drawn as its chain, with its plan.

use std::collections::BTreeSet;

use api::answers::Overview;
use api::incident::Proposal;
use api::report::{Cause, Evidence, Link, Remedy};
use api::{Risk, Severity};
use maud::{Markup, html};
use objects::text::enumerate_up_to;
use objects::time::{age, elapsed};

use crate::owner::describe;
use crate::{Layout, clean, history};

pub(super) fn card(cause: &Cause, overview: &Overview) -> Markup {
    let plan = overview.plans.iter().find(|plan| plan.cause == cause.id && plan.id.is_some());
    let mut incidents = overview.incidents.iter().flatten();
    let is_under_way =
        incidents.any(|incident| incident.cause.as_ref() == Some(&cause.id) && incident.unfinished().is_some());
    let others = || cause.blocks.iter().filter(|object| cause.chain.iter().all(|link| link.object != **object));
    let lasting = |link: &Link| link.since.zip(overview.report.now).map(|(since, now)| age(elapsed(since, now)));
    html! {
        details.card.cause.(cause.severity) id={ "cause-" (cause.id) } open[cause.severity > Severity::Info && !cause.background && cause.silenced.is_none()] {
            summary { span.tag.(cause.severity) { (cause.severity) } " " b { (clean(&cause.summary)) } " " code.dim { (cause.rule) } }
            ol.chain {
                @for link in &cause.chain {
                    li.root[link.object == cause.object] {
                        small { (clean(&link.object.kind)) @if !link.object.cluster.is_empty() { " on " (clean(&link.object.cluster)) } @if link.object == cause.object { " · the cause" } }
                        b { (clean(&link.object.path())) }
                        span { (clean(&link.state)) @if let Some(age) = lasting(link) { " (" (age) ")" } }
                    }
                }
            }
            dl {
                @for (label, text) in cause.fleet.iter().flat_map(|spread| crate::spread::paragraphs(spread, true)) {
                    @if !label.is_empty() { dt { (objects::text::capitalised(label)) } }
                    dd { (clean(&text)) }
                }
                @if others().next().is_some() { dt { "Also holds" } dd { (clean(&enumerate_up_to(8, others().map(ToString::to_string)))) } }
                (evidence("Evidence", &cause.evidence))
                @if !cause.changed.is_empty() { dt { "Changed" } }
                @for line in history::of_cause(cause, overview.report.now, Layout::default()) { dd { (clean(&line)) } }
                @if let Some(silence) = &cause.silenced { dt { "Silenced" } dd { (clean(&crate::silences::terms(silence))) } }
                dt { "Owner" } dd { (clean(&describe(&cause.owner))) }
                @if let Some(location) = &cause.location { dt { "Source" } dd { (clean(&location.file)) ":" (location.line) } }
                @if !cause.remedy.steps.is_empty() {
                    dt { "Remedy" }
                    dd { ol { @for step in &cause.remedy.steps {
                        li { (clean(&step.text)) @if let Some(command) = &step.command { pre { (clean(command)) } } }
                    } } }
                }
                @for patch in &cause.remedy.patches {
                    dt { "Patch" }
                    dd { pre { @for line in serde_saphyr::to_string(&patch.manifest).unwrap_or_default().lines() { (clean(line)) "\n" } } }
                }
                @match (plan, &cause.remedy.command, &cause.remedy.refusal) {
                    (Some(plan), ..) => { dt { "Plan" } dd.plan { (steps(plan, is_under_way)) } }
                    (_, Some(command), _) => { dt { "Fix" } dd { pre { (clean(command)) } (warnings(&cause.remedy)) } }
                    (.., Some(why)) => { dt { "No plan" } dd { (clean(why)) } }
                    _ => {}
                }
                @if let Some(command) = &cause.remedy.commit_command { dt { "Commit" } dd { pre { (clean(command)) } } }
                @if cause.remedy.risk > Risk::Safe {
                    dt { "Risk" } dd { span.tag.(cause.remedy.risk) { (cause.remedy.risk) } }
                }
            }
        }
    }
}

/// What a person must know before running the remedy's command.
fn warnings(remedy: &Remedy) -> Markup {
    let losses: BTreeSet<_> = remedy.plan.iter().filter_map(|step| step.loses.as_ref()).collect();
    let conditions: BTreeSet<_> = remedy.plan.iter().filter_map(|step| step.only_if.as_ref()).collect();
    html! {
        @for what in losses { p { b { "It gives up " (clean(what)) "." } } }
        @for condition in conditions { p { b { "Run it only if " (clean(condition)) "." } } }
    }
}

pub(super) fn evidence(label: &str, all: &[Evidence]) -> Markup {
    html! {
        @if !all.is_empty() { dt { (label) } }
        @for item in all { dd { span.dim { (clean(&format!("{}, {}: ", item.object, item.field))) } (clean(&item.value)) } }
    }
}

fn steps(plan: &Proposal, is_under_way: bool) -> Markup {
    html! {
        ol { @for step in &plan.steps {
            li {
                (clean(&step.text)) " " span.tag.(step.risk) { (step.risk) } " " span.dim { (clean(&step.reason)) }
                @if let Some(what) = &step.loses { " " b { "It gives up " (clean(what)) "." } }
                @if let Some(condition) = &step.only_if { " " b { "Only if " (clean(condition)) "." } }
            }
        } }
        @match &plan.refusal {
            _ if is_under_way => p { b { "A workflow is under way." } },
            Some(why) => p.dim { (clean(why)) },
            None => button data-plan=[&plan.id] { "Approve this " (plan.risk) " plan" },
        }
    }
}
