//! The report on what would stall or break an update of the cluster.
//!
//! Only the rules with a [`Check::Upgrade`] are asked, and an ordinary diagnosis never asks them.

use std::collections::BTreeSet;
use std::time::Duration;

use api::Severity;
use api::readiness::{Readiness, Release, Verdict};
use api::report::{Cause, Remedy, Report};

use crate::graph::{Cluster, Graph};
use crate::rules::{self, Check};
use crate::upgrade::Upgrade;
use crate::{Context, Origin, Scope, Snapshot, Want, causes};

pub(crate) fn assess(snapshot: &Snapshot, to: &Release, grace: Duration) -> (Report, BTreeSet<Want>) {
    let upgrade = Upgrade::new(snapshot, to);
    let cluster = Cluster { name: "", cx: Context::new(snapshot, grace) };
    let mut findings = Vec::new();
    for rule in rules::all(snapshot.registry) {
        if let Check::Upgrade(check) = rule.check {
            findings.extend(check(&cluster.cx, &upgrade).into_iter().map(|finding| (rule, finding)));
        }
    }
    let (graph, scope) = (Graph::of_findings(&cluster, findings), Scope::default());
    let members = scope.members(&cluster.cx);
    let causes = graph.faults.values().filter_map(|fault| causes::of(&graph, fault, &scope, &members));
    let mut report =
        Report { causes: causes.map(for_a_person).collect(), now: snapshot.facts.captured_at, ..Report::default() };
    report.cluster = crate::provenance::identify(snapshot);
    conclude(&mut report, snapshot, upgrade);
    report.sort();
    (report, cluster.cx.into_wants())
}

/// `fix` does not know these causes, and a workload that holds up an update is no background noise.
fn for_a_person(cause: Cause) -> Cause {
    let remedy = Remedy { plan: Vec::new(), afterwards: Vec::new(), command: None, ..cause.remedy };
    Cause { background: false, remedy, ..cause }
}

/// Adds the gaps and the verdict.
fn conclude(report: &mut Report, snapshot: &Snapshot, upgrade: Upgrade) {
    let verdict = match report.causes.iter().filter(|cause| cause.silenced.is_none()).map(|cause| cause.severity).max()
    {
        Some(Severity::Error) => Verdict::Blocked,
        Some(Severity::Warning) => Verdict::Risky,
        _ => Verdict::Clear,
    };
    let (from, to) = (upgrade.from.map(|from| from.to_string()), upgrade.to.to_string());
    let mut readiness = Readiness { from, to, verdict, unchecked: Vec::new() };
    report.gaps.extend(snapshot.facts.gaps.iter().cloned());
    // A damaged file of a dump may have held anything.
    for gap in report.gaps.iter().filter(|gap| gap.bars_verdict() || snapshot.facts.origin == Origin::Dump) {
        readiness.miss(&gap.what);
    }
    for gap in upgrade.unread.into_inner() {
        readiness.miss(&gap.what);
        // The reading has the server's own reason.
        match report.gaps.iter_mut().find(|known| known.what == gap.what) {
            Some(known) => known.critical |= gap.critical,
            None => report.gaps.push(gap),
        }
    }
    report.upgrade = Some(readiness);
}
