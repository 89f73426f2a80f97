//! Turns the graph's faults into causes: what each blocks, how old it is, and so how severe.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use model::kinds::*;
use model::report::{Cause, Evidence, Link};
use model::views::{App, workload_of};
use model::{Object, Severity, ownership};

use crate::context::Context;
use crate::finding::{Finding, Pace};
use crate::graph::{Fault, Graph, Reached};
use crate::{Options, remedy};

/// Replicas repeat themselves.
const MAX_WITNESSES: usize = 2;

pub(crate) fn causes<'a>(cx: &Context<'a>, graph: &Graph<'a>, options: &Options) -> Vec<Cause> {
    graph.faults.iter().filter_map(|fault| cause(cx, graph, fault, options)).collect()
}

fn cause<'a>(cx: &Context<'a>, graph: &Graph<'a>, fault: &Fault<'a>, options: &Options) -> Option<Cause> {
    // The surest finding speaks for the others, whatever the order they were made in.
    let finding = fault.findings.iter().min_by_key(|finding| {
        (std::cmp::Reverse(finding.severity), finding.pace != Pace::Final, finding.object.id())
    })?;
    let object = finding.object;
    let waiting = graph.waiting_for(fault);
    let paths = graph.suffering_from(fault);
    let suffering: Vec<&Object> = paths.keys().map(|&at| graph.vertices[at].object).collect();

    // The blamed workload's own pods are its symptoms, not its victims.
    let is_victim = |other: &&'a Object| other.id() != object.id() && workload_of(cx, other).id() != object.id();
    let held =
        waiting.keys().map(|&at| graph.vertices[at].object).chain(fault.findings.iter().map(|finding| finding.object));
    let victims: BTreeMap<_, _> = held.filter(is_victim).map(|victim| (victim.id(), victim)).collect();
    if finding.needs_a_victim && !suffering.iter().copied().filter(is_victim).any(|victim| cx.is_failing(victim)) {
        return None;
    }

    let states = || suffering.iter().filter_map(|object| cx.unready(object));
    let own_since = fault.findings.iter().filter_map(|finding| finding.since);
    let since = own_since.chain(states().filter_map(|state| state.since)).min();
    let is_asked_for = options.scope.namespace.as_deref() == Some(object.namespace());
    let is_contained = waiting.keys().map(|&at| graph.vertices[at].object).chain([object]).all(is_plain_workload);
    let background = is_contained && !is_asked_for;

    let impacts = suffering.iter().copied().filter(is_victim).filter_map(|victim| cx.unready(victim));
    let lasting = impacts.map(|state| state.impact).fold(finding.severity, Severity::max);
    let lasting = if background { lasting.min(Severity::Warning) } else { lasting };
    let is_young = cx.age(since.or(object.created())).is_some_and(|age| age < cx.grace);
    let within_grace = finding.pace == Pace::Settling && is_young && lasting > Severity::Info;
    let severity = if within_grace || finding.pace == Pace::Advancing { Severity::Info } else { lasting };

    let owner = ownership::of(cx, object).owner;
    let apps: Vec<App<'a>> = suffering.iter().copied().filter(|held| held.kind() == APPLICATION).map(App).collect();
    let id = model::text::stable_hash([fault.rule.id, &fault.key]);
    let mut remedy = remedy::of(cx, finding, &fault.findings, &apps);
    if owner.method == ownership::Method::Unknown {
        remedy = remedy::for_unknown_owner(cx, remedy);
    }
    remedy.command = remedy::command(cx, &id, &remedy);
    Some(Cause {
        id,
        rule: fault.rule.id,
        severity,
        summary: finding.summary.clone(),
        object: object.id().clone(),
        location: None,
        context: None,
        since,
        background,
        within_grace,
        transient: finding.pace != Pace::Final,
        evidence: evidence(finding, &fault.findings),
        blocks: victims.into_keys().cloned().collect(),
        chain: chain(cx, graph, &paths, object),
        owner,
        remedy,
    })
}

/// Anything but an Application, an operator's object, a node or a deletion.
fn is_plain_workload(object: &Object) -> bool {
    let kind = object.kind();
    !object.is_terminating() && (kind.is_workload() || matches!(kind, POD | CLAIM | SERVICE | SECRET | QUOTA))
}

fn evidence(speaker: &Finding<'_>, all: &[Finding<'_>]) -> Vec<Evidence> {
    let mut seen = BTreeSet::new();
    let witnesses = std::iter::once(speaker).chain(all.iter().take(MAX_WITNESSES));
    witnesses
        .flat_map(|finding| &finding.evidence)
        .filter(|item| seen.insert((&item.field, &item.value)))
        .cloned()
        .collect()
}

/// From the farthest Application that waits, or else the farthest object, down to the cause.
fn chain<'a>(cx: &Context<'a>, graph: &Graph<'a>, waiting: &Reached, cause: &'a Object) -> Vec<Link> {
    let top = waiting.iter().max_by_key(|&(&at, &(_, distance))| {
        let object = graph.vertices[at].object;
        (
            object.kind() == APPLICATION,
            object.kind() != SERVICE,
            distance,
            object.kind() == SUBSCRIPTION,
            std::cmp::Reverse(at),
        )
    });
    let path =
        std::iter::successors(top.map(|(&at, _)| at), |at| waiting.get(at)?.0).map(|at| graph.vertices[at].object);
    let above = path.take_while(|object| object.id() != cause.id());
    let telling = above.filter(|object| object.kind() != REPLICA_SET && workload_of(cx, object).id() != cause.id());
    telling.chain([cause]).map(|object| link(cx, object)).collect()
}

fn link<'a>(cx: &Context<'a>, object: &'a Object) -> Link {
    let (state, since): (String, Option<Timestamp>) = match cx.unready(object) {
        Some(unready) => (unready.state.clone(), unready.since),
        None if object.kind() == APPLICATION => (format!("shown as {}", App(object).health()), None),
        None => (object.phase().into(), None),
    };
    Link { object: object.id().clone(), state, since }
}
