//! A whole diagnosis.
//!
//! A cause is an unready object that waits for nothing else that is unready, a cycle, or a fault that a rule can
//! prove. Whatever reaches a cause is listed under it and not reported again.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use api::Gap;
use api::readiness::Release;
use api::report::{Cause, Report, Unjudged};
use objects::{GroupKind, Kind, ObjectRef};

use crate::graph::{Cluster, Graph};
use crate::spread::{self, Found};
use crate::{Context, HUB, Members, Scope, Snapshot, Want, causes, commits, gaps, health, readiness};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// How long something that may still be on its way counts as `info`.
    pub grace: Duration,
    pub scope: Scope,
    /// Whether the objects in a narrowed scope get a closer look, which reads the logs of ready pods. A command that
    /// changes the cluster leaves this off, so that it repairs and waits for no more than it was asked to.
    pub looks_closer: bool,
    /// With a version, the report is on what stands in the way of an update to it, and on nothing else.
    pub upgrade_to: Option<Release>,
}

#[derive(Debug)]
pub struct Diagnosis {
    pub report: Report,
    /// What more would sharpen the report. Until it is read, each want is also a gap.
    pub wants: BTreeSet<Want>,
}

/// Diagnoses a cluster, and as one graph with it the spokes that its snapshot holds. Each has causes of its own.
pub fn diagnose(snapshot: &Snapshot, options: &Options) -> Diagnosis {
    diagnose_with(snapshot, options, |found| found.into_iter().map(|found| found.cause).collect())
}

/// Like [`diagnose`], for a reader: one fault on several spokes is one cause.
pub fn diagnose_fleet(hub: &Snapshot, options: &Options) -> Diagnosis {
    diagnose_with(hub, options, |found| spread::merge(found, &hub.links.diagnosed().collect()))
}

fn diagnose_with<'a>(
    hub: &'a Snapshot,
    options: &Options,
    sum_up: impl FnOnce(Vec<Found<'a>>) -> Vec<Cause>,
) -> Diagnosis {
    if let Some(version) = &options.upgrade_to {
        let (report, wants) = readiness::assess(hub, version, options.grace);
        return Diagnosis { report, wants };
    }
    let (scope, named) = (&options.scope, [("", hub)].into_iter().chain(hub.links.diagnosed()));
    let mut clusters: Vec<Cluster<'a>> =
        named.map(|(name, snapshot)| Cluster { name, cx: Context::new(snapshot, options.grace) }).collect();
    let on_hub = scope.members(&clusters[0].cx);
    let mut members: BTreeMap<&str, Members<'_, 'a>> =
        clusters.iter().skip(1).map(|spoke| (spoke.name, scope.members_of_spoke(&spoke.cx, &on_hub))).collect();
    members.insert("", on_hub);
    for Cluster { name, cx } in clusters.iter_mut().filter(|_| options.looks_closer) {
        cx.look_closer(|object| scope.is_narrowed() && members[*name].contains(object.id()));
    }
    let graph = Graph::build(&clusters);
    let is_in_scope = |id: &ObjectRef| match members.get(id.cluster.as_str()).filter(|_| !id.cluster.is_empty()) {
        Some(on_spoke) => on_spoke.contains(&id.in_cluster("")),
        None => {
            let on_spoke = || members.get(hub.links.spoke_of(id)?.name());
            members[""].contains(id) || on_spoke().is_some_and(|spoke| spoke.contains(&id.in_cluster(HUB)))
        }
    };
    let mut found = Vec::new();
    for fault in graph.faults.values() {
        let cause = causes::of(&graph, fault, scope, &members[fault.cluster.name]);
        let mut cause = cause.filter(|cause| cause.objects().any(is_in_scope));
        cause.iter_mut().for_each(|cause| commits::offer(&clusters, &fault.cluster.cx, scope, cause));
        found.extend(cause.map(|cause| Found { cluster: fault.cluster.name, key: fault.key.clone(), cause }));
    }
    let mut report = Report { now: hub.facts.captured_at, ..Report::default() };
    let mut causes = sum_up(found);
    causes.iter_mut().for_each(|cause| commits::offer_for_all(&clusters, scope, cause));
    for cluster in &clusters {
        count_the_rest(cluster, &members[cluster.name], scope, &causes, &mut report);
    }
    report.causes = causes;
    report.cluster = crate::provenance::identify(hub);
    report.gaps.extend(hub.links.spokes.iter().filter_map(|spoke| spoke.snapshot.as_ref().err().cloned()));
    let mut diagnosis = Diagnosis { report, wants: BTreeSet::new() };
    for Cluster { name, cx } in clusters {
        let snapshot = cx.snapshot();
        let mut wants = cx.into_wants();
        wants.extend((snapshot.links.reads_on_demand && !snapshot.links.is_whole).then_some(Want::Spoke(None)));
        let gaps = gaps::of_diagnosis(snapshot, &wants);
        if name.is_empty() {
            diagnosis.report.gaps.extend(gaps);
            diagnosis.wants = wants;
        } else {
            diagnosis.report.gaps.extend(gaps.into_iter().map(|gap| Gap { context: Some(name.into()), ..gap }));
        }
    }
    diagnosis.report.sort();
    diagnosis
}

/// Counts the objects in scope that are no part of any cause: those that are fine, and those that cannot be judged.
fn count_the_rest(
    cluster: &Cluster<'_>,
    members: &Members<'_, '_>,
    scope: &Scope,
    causes: &[Cause],
    report: &mut Report,
) {
    let Cluster { name, cx } = cluster;
    let own = causes.iter().flat_map(Cause::objects).filter(|id| id.cluster == *name);
    let affected: BTreeSet<_> = own.map(|id| id.in_cluster("")).collect();
    let mut without_status: BTreeMap<Kind<'_>, usize> = BTreeMap::new();
    // A guest is counted on its hub.
    let own = cx.objects().filter(|object| object.id().cluster.is_empty());
    for object in own.filter(|object| health::is_judged(cx, object) && members.contains(object.id())) {
        let is_unfinished = cx.unready(object).is_some_and(|health| health.holds_rollout || health.is_failing());
        match affected.contains(object.id()) || is_unfinished || cx.pending(object).is_some() {
            true => {}
            // What a product knows to be a mere setting has nothing that could be judged.
            false if cx.is_unknown(object) && cx.registry.spec(object.kind()).is_some() => {}
            false if cx.is_unknown(object) => *without_status.entry(object.kind()).or_default() += 1,
            false => report.fine += 1,
        }
    }
    for (kind, &count) in cx.facts.without_status.iter().filter(|_| !scope.is_narrowed()) {
        without_status.insert(kind.as_kind(), count);
    }
    let refused = cx.facts.refused.iter().filter(|(_, scopes)| scopes.contains("")).map(|(kind, _)| kind);
    let is_unread = |kind: &&GroupKind| !cx.is_complete(kind.as_kind(), scope.namespace.as_deref().unwrap_or_default());
    let unread: BTreeSet<&GroupKind> = refused.chain(&cx.facts.unread).filter(is_unread).collect();
    report.unjudged +=
        Unjudged { objects: without_status.values().sum(), kinds: without_status.len(), unread_kinds: unread.len() };
}
