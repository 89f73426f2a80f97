//! What a report could not take into account.

use std::collections::{BTreeMap, BTreeSet};

use api::{Extent, Gap};
use objects::kinds::CRD;
use objects::text::enumerate;

use crate::{Origin, Snapshot, Want};

/// The gaps of [`unanswered`], and in a dump one for each layer that it says nothing about.
pub(crate) fn of_diagnosis(snapshot: &Snapshot, wants: &BTreeSet<Want>) -> Vec<Gap> {
    let mut wants = wants.clone();
    for spec in snapshot.registry.specs().filter(|spec| spec.stands_for_layer) {
        if snapshot.facts.origin == Origin::Dump && !snapshot.is_complete_everywhere(spec.kind) {
            wants.insert(Want::List { kind: spec.kind.into(), namespace: String::new() });
        }
    }
    unanswered(snapshot, &wants)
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
