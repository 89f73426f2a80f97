//! A whole diagnosis.
//!
//! A cause is an unready object that waits for nothing else that is unready, a cycle, or a fault that a rule can
//! prove. Whatever reaches a cause is listed under it and not reported again.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use api::Gap;
use api::report::{Cause, Report};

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
    let fine = clusters.iter().zip(&members).map(|(cluster, members)| count_fine(cluster, members, &causes)).sum();

    let report = Report { causes, gaps: Vec::new(), fine, now: hub.facts.captured_at };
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

/// How many objects in scope have a state to judge, are neither failing nor pending, and are not part of any cause.
fn count_fine(Cluster { name, cx }: &Cluster<'_>, members: &Members<'_, '_>, causes: &[Cause]) -> usize {
    let own = causes.iter().flat_map(Cause::objects).filter(|id| id.cluster == *name);
    let affected: BTreeSet<_> = own.map(|id| id.in_cluster("")).collect();
    let judged = cx.objects().filter(|object| health::is_judged(cx, object) && members.contains(object.id()));
    judged
        .filter(|object| !affected.contains(object.id()) && !cx.is_failing(object) && cx.pending(object).is_none())
        .count()
}
