//! A whole diagnosis.
//!
//! A cause is an unready object that waits for nothing else that is unready, a cycle, or a fault that a rule can
//! prove. Whatever reaches a cause is listed under it and not reported again.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use api::Gap;
use api::report::{Cause, Report, Unjudged};
use objects::{GroupKind, Kind};

use crate::graph::{Cluster, Graph};
use crate::{Context, Members, Scope, Snapshot, Want, causes, gaps, health};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// How long something that may still be on its way counts as `info`.
    pub grace: Duration,
    pub scope: Scope,
    /// Whether the objects in a narrowed scope get a closer look, which reads the logs of ready pods. A command that
    /// changes the cluster leaves this off, so that it repairs and waits for no more than it was asked to.
    pub looks_closer: bool,
}

#[derive(Debug)]
pub struct Diagnosis {
    pub report: Report,
    /// What more would sharpen the report. Until it is read, each want is also a gap.
    pub wants: BTreeSet<Want>,
    /// The wants of each further cluster, by its name.
    pub remote_wants: BTreeMap<String, BTreeSet<Want>>,
}

pub fn diagnose(snapshot: &Snapshot, options: &Options) -> Diagnosis {
    diagnose_fleet(snapshot, &[], options)
}

/// Diagnoses a hub and the clusters to which it deploys as one graph. Objects of a spoke carry its name.
pub fn diagnose_fleet<'a>(hub: &'a Snapshot, spokes: &[(&'a str, &'a Snapshot)], options: &Options) -> Diagnosis {
    let named = [("", hub)].into_iter().chain(spokes.iter().copied());
    let mut clusters: Vec<Cluster<'a>> =
        named.map(|(name, snapshot)| Cluster { name, cx: Context::new(snapshot, options.grace) }).collect();
    let members: Vec<Members<'_, 'a>> = clusters.iter().map(|cluster| options.scope.members(&cluster.cx)).collect();
    if options.looks_closer {
        clusters[0].cx.look_closer(|object| options.scope.is_narrowed() && members[0].contains(object.id()));
    }
    let graph = Graph::build(&clusters);
    let cause_of = |fault| causes::of(&graph, fault, &options.scope, &members[0]);
    let mut causes: Vec<Cause> = graph.faults.values().filter_map(cause_of).collect();
    causes.retain(|cause| cause.objects().any(|object| members[0].contains(object)));
    let mut report = Report { now: hub.facts.captured_at, ..Report::default() };
    for (cluster, members) in clusters.iter().zip(&members) {
        count_the_rest(cluster, members, &options.scope, &causes, &mut report);
    }
    report.causes = causes;
    let mut diagnosis = Diagnosis { report, wants: BTreeSet::new(), remote_wants: BTreeMap::new() };
    for Cluster { name, cx } in clusters {
        let snapshot: &Snapshot = **cx;
        let wants = cx.into_wants();
        let gaps = gaps::of_diagnosis(snapshot, &wants);
        if name.is_empty() {
            diagnosis.report.gaps.extend(gaps);
            diagnosis.wants = wants;
        } else {
            diagnosis.report.gaps.extend(gaps.into_iter().map(|gap| Gap { context: Some(name.into()), ..gap }));
            diagnosis.remote_wants.insert(name.into(), wants);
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
    for object in cx.objects().filter(|object| health::is_judged(cx, object) && members.contains(object.id())) {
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
