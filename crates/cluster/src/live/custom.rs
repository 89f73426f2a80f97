//! Chooses the custom kinds that a diagnosis reads besides those that the products know, and adds their lists.
//!
//! Each kind costs one request. A kind that declares no status gets a small first page, which shows whether its objects
//! have one all the same.

use std::collections::{BTreeMap, BTreeSet};

use analysis::Snapshot;
use api::Gap;
use objects::text::{counted, enumerate};
use objects::{GroupKind, Object};
use products::kubernetes::API_SERVICE;

use super::client::Failure;
use super::listing::{Listed, Listing, Purpose};
use crate::health_checks::Checks;

pub(super) type Results = Vec<(Listing, Result<Listed, Failure>)>;

/// `first` holds the lists of the first round, which show the API groups that other servers provide.
pub(super) fn listings(
    snapshot: &Snapshot,
    with_status: &BTreeSet<GroupKind>,
    checks: &Checks,
    first: &Results,
) -> Vec<Listing> {
    let registry = snapshot.registry;
    let services =
        first.iter().find(|(listing, _)| listing.kind() == API_SERVICE).and_then(|(_, listed)| listed.as_ref().ok());
    let is_remote = |service: &&Object| service.has("spec.service");
    let remote: Option<BTreeSet<&str>> = services
        .map(|listed| listed.objects.iter().filter(is_remote).map(|service| service.str("spec.group")).collect());
    let choose = |resource: &objects::Resource| {
        let kind = resource.as_kind();
        let is_spoken_for = registry.always_read().contains(&kind);
        if kind.is_built_in() || is_spoken_for || registry.is_inert(kind) || registry.is_bulk(kind) {
            return None;
        }
        let is_named = || checks.name(kind) || registry.packs().is_some_and(|packs| packs.names(kind));
        // Another server's kinds without a status are views, or hold such things as tokens.
        let is_defined_by_crd = remote.as_ref().is_some_and(|remote| !remote.contains(kind.group));
        let purpose = match with_status.contains(&kind.into()) || is_named() {
            true => Purpose::Custom,
            false => is_defined_by_crd.then_some(Purpose::Probe)?,
        };
        Some(Listing::custom(resource, purpose))
    };
    snapshot.facts.resources.iter().filter_map(choose).collect()
}

/// Adds the lists. Kinds that fail for one reason are one gap, since a user with few rights may be refused hundreds.
pub(super) fn add_lists(snapshot: &mut Snapshot, results: Results) {
    let mut failures: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    let read_somewhere: BTreeSet<GroupKind> =
        results.iter().filter(|(_, result)| result.is_ok()).map(|(listing, _)| listing.kind().into()).collect();
    for (listing, result) in results {
        let (kind, name) = (listing.kind(), listing.resource.qualified_name());
        match result {
            Ok(Listed { without_status: Some(count), .. }) => {
                *snapshot.facts.without_status.entry(kind.into()).or_default() += count
            }
            Ok(listed) => {
                listed.objects.into_iter().for_each(|object| snapshot.insert(object));
                snapshot.facts.mark_listed(kind, &listing.namespace);
                snapshot.facts.gaps.extend(listed.problems.iter().map(|problem| Gap::new(&name, problem.to_string())));
            }
            // The CRD was deleted after discovery.
            Err(Failure::NotFound) => snapshot.facts.mark_listed(kind, &listing.namespace),
            Err(failure) => {
                let is_partial = matches!(failure, Failure::Forbidden) && read_somewhere.contains(&kind.into());
                if !is_partial || listing.namespace.is_empty() {
                    let why = if is_partial { "forbidden outside your namespaces".into() } else { failure.to_string() };
                    failures.entry(why).or_default().insert(name);
                }
                snapshot.facts.unread.insert(kind.into());
            }
        }
    }
    for (why, names) in failures {
        let what = match names.len() {
            1 => enumerate(&names),
            count => format!("{} ({})", counted(count, "custom kind"), enumerate(&names)),
        };
        snapshot.facts.gaps.insert(Gap::new(what, why));
    }
}
