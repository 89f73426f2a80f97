//! Turns the graph's faults into causes: what each blocks, how old it is, and so how severe.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use api::Severity;
use api::ownership::Method;
use api::report::{Cause, Evidence, Link};
use objects::text::stable_hash;

use crate::finding::Outlook;
use crate::graph::{Fault, GUEST_MARK, Graph, Located, Paths};
use crate::{
    Finding, Health, Members, Prominence, Scope, Weight, history, ownership, provenance, remedy, silences, spread,
};

/// How many findings of one fault give evidence. Replicas would only repeat each other.
const MAX_WITNESSES: usize = 2;

/// The cause for a fault, unless the fault counts only when it blocks something and does not.
pub(crate) fn of<'g, 'a>(
    graph: &Graph<'g, 'a>,
    fault: &Fault<'g, 'a>,
    scope: &Scope,
    members: &Members<'_, 'a>,
) -> Option<Cause> {
    // The surest finding within the scope speaks for the others, whatever the order they were made in.
    let sureness = |finding: &&Finding<'a>| {
        let (id, is_side_note) = (finding.object.id(), finding.weight == Weight::SideNote);
        (!members.contains(id), Reverse(finding.severity), finding.outlook, finding.is_symptom, is_side_note, id)
    };
    let finding = fault.findings.iter().min_by_key(sureness)?;
    let (cx, object) = (&fault.cluster.cx, finding.object);
    let located = |object| Located { cluster: fault.cluster, object };
    let blamed = located(object);

    let paths = graph.suffering_from(fault);
    let suffering: Vec<Located<'g, 'a>> = paths.keys().map(|&vertex| graph.vertices[vertex].at).collect();
    let waiting: Vec<Located<'g, 'a>> =
        graph.waiting_for(fault).keys().map(|&vertex| graph.vertices[vertex].at).collect();
    // The blamed workload's own pods are symptoms, and do not count as blocked.
    let is_blocked = |other: &Located<'g, 'a>| !other.is(blamed) && !other.workload().is(blamed);
    let blocked_health: Vec<&Health> =
        suffering.iter().filter(|other| is_blocked(other)).filter_map(|other| other.unready()).collect();
    let is_blocking = blocked_health.iter().any(|health| health.is_failing());
    if finding.only_if_blocking && !is_blocking {
        tracing::debug!(rule = fault.rule.id, %object, "dropped a finding that blocks nothing");
        return None;
    }

    let symptoms_since = suffering.iter().filter_map(|other| other.unready()?.since);
    let since = fault.findings.iter().filter_map(|finding| finding.since).chain(symptoms_since).min();
    let is_asked_for = scope.namespace.as_deref() == Some(object.namespace());
    let background = !is_asked_for && waiting.iter().copied().chain([blamed]).all(is_background);
    let is_only_inferred = || {
        let surely_waiting = graph.surely_waiting_for(fault).into_keys().map(|vertex| graph.vertices[vertex].at);
        !is_asked_for && surely_waiting.chain([blamed]).all(is_background)
    };
    let lasting = blocked_health.iter().map(|health| health.impact).fold(finding.severity, Severity::max);
    let lasting = if finding.is_error_if_blocking && is_blocking { Severity::Error } else { lasting };
    let is_young = cx.age(since.or(object.created())).is_some_and(|age| age < cx.grace);
    let within_grace = finding.outlook == Outlook::MaySettle && is_young && lasting > Severity::Info;
    let severity = if within_grace || finding.outlook == Outlook::Advancing { Severity::Info } else { lasting };

    // The fault of a hub's app has one id, whether or not its spoke is read.
    let (key, spoke) = match fault.key.strip_suffix(GUEST_MARK) {
        Some(key) => (key, None),
        None => (fault.key.as_str(), cx.links.hub.as_ref().map(|hub| hub.spoke.as_str())),
    };
    let rule = finding.id.unwrap_or(fault.rule.id);
    let id = stable_hash([rule, key].into_iter().chain(spoke));
    let owner = ownership::of(cx, object).renamed(|id| fault.cluster.outside(id)).owner;
    let on_either =
        paths.keys().flat_map(|&vertex| graph.vertices[vertex].on_hub.into_iter().chain([graph.vertices[vertex].at]));
    let local = on_either.filter(|other| other.cluster.name == fault.cluster.name);
    let mut remedy = remedy::of(cx, finding, &fault.findings, local.map(|other| other.object).collect());
    if owner.method == Method::Unknown {
        remedy = remedy::for_unknown_owner(cx, remedy);
    }
    remedy.command = remedy::command(cx, &id, &remedy);
    // A step must never be taken on an object of the same name on another cluster.
    let changed = remedy.plan.iter_mut().chain(&mut remedy.afterwards).map(|step| &mut step.object);
    for id in changed.chain(remedy.patches.iter_mut().map(|patch| &mut patch.object)) {
        *id = fault.cluster.outside(id);
    }

    let held = waiting.iter().copied().chain(fault.findings.iter().map(|finding| located(finding.object)));
    let blocks: BTreeSet<_> = held.filter(is_blocked).map(Located::id).collect();
    tracing::debug!(id, rule = fault.rule.id, %object, %severity, blocks = blocks.len(), within_grace, "found a cause");
    let cause = Cause {
        id,
        rule,
        severity,
        summary: summary(finding, fault),
        object: blamed.id(),
        location: None,
        context: None,
        fleet: None,
        since,
        background,
        within_grace,
        on_request: (is_young && finding.outlook == Outlook::Stuck) || is_only_inferred(),
        is_symptom: finding.is_symptom,
        transient: finding.outlook != Outlook::Permanent,
        evidence: evidence(finding, fault, members),
        silenced: None,
        changed: Vec::new(),
        blocks: blocks.into_iter().collect(),
        chain: chain(graph, &paths, blamed),
        owner,
        remedy,
    };
    let remote = waiting.iter().find(|other| other.cluster.name != fault.cluster.name && other.deploys().is_some());
    let remote = remote.map(|other| (&*other.cluster.cx, other.cluster.name, other.object));
    // A spoke's fault has another id when the spoke is diagnosed alone, and a third when several spokes have it.
    let mut ids = vec![cause.id.clone(), stable_hash([rule, key])];
    ids.extend(cx.links.hub.as_ref().map(|hub| spread::common_id(rule, &fault.key, &hub.spoke)));
    Some(Cause {
        silenced: silences::covering(cx, &cause, &ids),
        changed: history::suspects(cx, &cause, (fault.cluster.name, object), remote),
        ..cause
    })
}

fn is_background(Located { cluster, object }: Located<'_, '_>) -> bool {
    !object.is_terminating()
        && cluster.cx.registry.kind_is(object.kind(), |spec| spec.is_workload || spec.is_background)
}

fn summary(speaker: &Finding<'_>, fault: &Fault<'_, '_>) -> String {
    let Some((before, after)) = &speaker.shared_summary else { return speaker.summary.clone() };
    let objects: BTreeSet<_> = fault.findings.iter().map(|finding| finding.object.id()).collect();
    if objects.len() < 2 {
        return speaker.summary.clone();
    }
    // Only the cause's own object is named, since a reader may have no right to see the others.
    format!("{before}{} and {} more{after}", speaker.object.title(), objects.len() - 1)
}

fn evidence(speaker: &Finding<'_>, fault: &Fault<'_, '_>, members: &Members<'_, '_>) -> Vec<Evidence> {
    let mut seen = BTreeSet::new();
    let others = fault.findings.iter().filter(|finding| members.contains(finding.object.id()));
    let witnesses = std::iter::once(speaker).chain(others.take(MAX_WITNESSES));
    let mut distinct: Vec<&Evidence> = Vec::new();
    for finding in witnesses {
        // The lines of two replicas differ in their times and ids, and say the same.
        let has_log = distinct.iter().any(|item| item.is_from_log());
        let items = finding.evidence.iter().filter(|item| !(has_log && item.is_from_log()));
        distinct.extend(items.filter(|item| seen.insert((&item.field, &item.value))));
    }
    distinct
        .into_iter()
        .map(|item| Evidence {
            object: fault.cluster.outside(&item.object),
            file: provenance::file_of(&fault.cluster.cx, item),
            ..item.clone()
        })
        .collect()
}

fn prominence(at: Located<'_, '_>) -> Prominence {
    at.cluster.cx.registry.spec(at.object.kind()).map_or(Prominence::Normal, |spec| spec.prominence)
}

/// The path of waits that tells the most, from the most prominent and farthest object down to the cause.
fn chain<'g, 'a>(graph: &Graph<'g, 'a>, paths: &Paths, cause: Located<'g, 'a>) -> Vec<Link> {
    let top = paths.iter().max_by_key(|&(&vertex, path)| {
        let own = prominence(graph.vertices[vertex].at);
        (own == Prominence::Top, own != Prominence::Low, path.distance, own == Prominence::Preferred, Reverse(vertex))
    });
    let vertices = std::iter::successors(top.map(|(&vertex, _)| vertex), |vertex| paths.get(vertex)?.next);
    let above = vertices.map(|vertex| graph.vertices[vertex].at).take_while(|at| !at.is(cause));
    let shown = above.filter(|&at| prominence(at) != Prominence::Hidden && !at.workload().is(cause));
    shown.chain([cause]).map(link).collect()
}

fn link(at: Located<'_, '_>) -> Link {
    let claimed = at.deploys().and_then(|deploys| (deploys.claimed_health)(at.object));
    let (state, since) = match (at.unready(), claimed) {
        (Some(health), _) => (health.reason.clone(), health.since),
        (None, Some(claimed)) => (format!("shown as {claimed}"), None),
        (None, None) => (at.object.phase().into(), None),
    };
    Link { object: at.id(), state, since }
}
