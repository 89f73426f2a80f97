//! What a report could not take into account.

use std::collections::{BTreeMap, BTreeSet};

use api::{Extent, Gap};
use objects::Object;
use objects::kinds::CRD;
use objects::text::enumerate;

use crate::health_checks::verdicts;
use crate::packs::Described;
use crate::{Origin, Snapshot, Want};

/// The gaps of [`unanswered`], and in a dump one for each layer that it says nothing about.
pub(crate) fn of_diagnosis(snapshot: &Snapshot, wants: &BTreeSet<Want>) -> Vec<Gap> {
    let mut wants = wants.clone();
    for spec in snapshot.registry.specs().filter(|spec| spec.stands_for_layer) {
        if snapshot.facts.origin == Origin::Dump && !snapshot.is_complete_everywhere(spec.kind) {
            wants.insert(Want::List { kind: spec.kind.into(), namespace: String::new() });
        }
    }
    [unanswered(snapshot, &wants), failed_programs(snapshot)].concat()
}

/// One gap for each expression or script that has failed, on however many objects.
fn failed_programs(snapshot: &Snapshot) -> Vec<Gap> {
    let mut failures: BTreeMap<String, (&str, &Object, usize)> = BTreeMap::new();
    for object in snapshot.objects().filter(|object| !object.kind().is_built_in()) {
        let of_packs =
            Described::of(object).failures().iter().map(|failure| (failure.str("what").to_owned(), failure.str("why")));
        let of_checks = verdicts(object).filter_map(|verdict| {
            Some((format!("the health check for {} in {}", object.kind().name, verdict.origin()), verdict.failure()?))
        });
        for (what, why) in of_packs.chain(of_checks) {
            failures.entry(what).or_insert((why, object, 0)).2 += 1;
        }
    }
    let gap = |(what, (why, object, count)): (String, (&str, &Object, usize))| {
        let others = if count > 1 { format!(" and {} more", count - 1) } else { String::new() };
        Gap::new(what, format!("on {object}{others}, {why}"))
    };
    failures.into_iter().map(gap).collect()
}

/// The snapshot's own gaps, and one for each kind that was wanted and not read.
pub fn unanswered(snapshot: &Snapshot, wants: &BTreeSet<Want>) -> Vec<Gap> {
    let mut places: BTreeMap<String, BTreeSet<&str>> = BTreeMap::new();
    for want in wants {
        let (what, namespace) = match want {
            Want::List { kind, namespace } => (snapshot.resource(kind.as_kind()).qualified_name(), namespace.as_str()),
            Want::Definition(_) => (snapshot.resource(CRD).qualified_name(), ""),
            Want::Query(query) => (snapshot.resource(query.kind.as_kind()).qualified_name(), ""),
            Want::Log { source, .. } => ("pods/log".into(), source.namespace.as_str()),
            Want::Spoke(_) => ("the clusters to which apps deploy".into(), ""),
        };
        places.entry(what).or_default().insert(namespace);
    }
    let is_dump = snapshot.facts.origin == Origin::Dump;
    let reason = if is_dump { "not in the dump" } else { "not read" };
    let gap = |(what, namespaces): (String, BTreeSet<&str>)| {
        let (why, extent) = match namespaces.contains("") {
            true => (reason.to_owned(), Extent::Everywhere),
            false => (format!("{reason} for namespace {}", enumerate(namespaces)), Extent::InSomeNamespaces),
        };
        Gap { not_in_dump: is_dump.then_some(extent), ..Gap::new(what, why) }
    };
    snapshot.facts.gaps.iter().cloned().chain(places.into_iter().map(gap)).collect()
}
