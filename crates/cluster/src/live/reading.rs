//! The first reading of a cluster: discovery, and then the lists from which every diagnosis starts.

use std::collections::BTreeSet;
use std::sync::Arc;

use analysis::reading::UnreadBy;
use analysis::{Facts, Origin, Snapshot};
use api::Gap;
use futures::future::join_all;
use jiff::{SignedDuration, Timestamp};
use objects::Kind;
use objects::text::enumerate;
use products::kubernetes::{API_SERVICE, NAMESPACE, NODE, POD};
use products::openshift::PROJECT;

use super::client::Failure;
use super::custom::{self, Results};
use super::listing::{self, Listing, Purpose};
use super::{Cluster, discovery};
use crate::Error;
use crate::health_checks::{Checks, can_declare, can_judge};

/// For a user who may not list across namespaces, at most this many are read one by one.
pub(super) const MAX_OWN_NAMESPACES: usize = 25;
/// Such a user's custom kinds are read namespace by namespace only if that takes at most this many requests.
const MAX_CUSTOM_RETRIES: usize = 1000;

impl Cluster {
    /// Lists `kinds` across all namespaces. If that is forbidden, lists them in `namespace`, or without one in the
    /// user's own namespaces. A reading of all the kinds that are always read also takes in every custom kind that can
    /// be stuck.
    pub async fn read(&mut self, kinds: &[Kind<'static>], namespace: Option<&str>) -> Result<Snapshot, Error> {
        let discovered = discovery::discover(&self.api).await.map_err(|failure| self.api.fatal(failure))?;
        // The server's Date header has only whole seconds, so a small difference is ignored.
        let skew = discovered.server_time.map(|time| time.duration_since(Timestamp::now()));
        self.clock_skew = skew.filter(|skew| skew.abs() > SignedDuration::from_secs(10)).unwrap_or_default();
        let mut snapshot = Snapshot::new(products::registry());
        snapshot.facts = Facts {
            origin: Origin::Live,
            server: Some(self.api.server.clone()),
            context: self.context.clone(),
            resources: discovered.resources,
            silent_groups: discovered.silent_groups,
            ..Facts::default()
        };
        for group in snapshot.facts.silent_groups.iter().filter(|group| kinds.iter().any(|kind| kind.group == *group)) {
            snapshot.facts.gaps.insert(Gap { failed: true, ..Gap::new(group, "discovery failed") });
        }

        snapshot.apply_settings(&self.layers);
        let is_unread = |kind| {
            snapshot.registry.extension_of(kind).is_some_and(|UnreadBy(setting)| setting(&self.layers).is_some())
        };
        let wanted = kinds.iter().filter(|&&kind| !is_unread(kind));
        let listings: Vec<_> = wanted.filter_map(|&kind| Listing::base(&snapshot.facts, kind)).collect();
        let mut results = self
            .list_with_custom_kinds(
                listings,
                &snapshot,
                &discovered.with_status,
                kinds == snapshot.registry.always_read(),
            )
            .await;
        if results.iter().any(|(listing, result)| listing.is_refused(result)) {
            let namespaces = self.own_namespaces(&mut snapshot, namespace).await;
            results = self.retry_in(results, &namespaces).await;
        }
        if results.iter().any(|(_, result)| matches!(result, Err(Failure::Unauthorized))) {
            return Err(self.api.fatal(Failure::Unauthorized));
        }
        self.choose_what_to_follow(&results);
        let (mut results, of_custom_kinds): (Results, Results) =
            results.into_iter().partition(|(listing, _)| listing.purpose == Purpose::Needed);
        // The read fails if no central kind could be listed. When a namespace is asked for, nodes alone are not enough.
        let is_vital = |kind: Kind<'_>| is_central(kind) && (kind != NODE || namespace.is_none());
        let mut central = results.iter().filter(|(listing, _)| is_vital(listing.kind()));
        if kinds.contains(&POD)
            && central.all(|(_, result)| result.is_err())
            && let Some(first) = results.iter().position(|(listing, _)| is_central(listing.kind()))
            && let (_, Err(failure)) = results.remove(first)
        {
            let server = self.api.server.clone();
            return Err(match failure {
                Failure::Forbidden => Error::ListsForbidden { server },
                source => Error::Unreadable { server, source },
            });
        }
        add_lists(&mut snapshot, results, true);
        custom::add_lists(&mut snapshot, of_custom_kinds);
        snapshot.facts.captured_at = Some(self.now());
        Ok(snapshot)
    }

    /// The health checks have to be known before the objects that they judge are read. All other lists begin at once.
    async fn list_with_custom_kinds(
        &mut self,
        listings: Vec<Listing>,
        snapshot: &Snapshot,
        with_status: &BTreeSet<objects::GroupKind>,
        takes_custom_kinds: bool,
    ) -> Results {
        let is_first = |listing: &Listing| can_declare(listing.kind()) || listing.kind() == API_SERVICE;
        let (first, rest): (Vec<_>, Vec<_>) = listings.into_iter().partition(is_first);
        let (mut judged, others): (Vec<_>, Vec<_>) = rest.into_iter().partition(|listing| can_judge(listing.kind()));
        let in_two_rounds = async {
            let mut results = self.list_all(first).await;
            let objects =
                results.iter().filter_map(|(_, result)| result.as_ref().ok()).flat_map(|listed| &listed.objects);
            let checks = Arc::new(Checks::declared_in(objects));
            if takes_custom_kinds {
                judged.extend(custom::listings(snapshot, with_status, &checks, &results));
            }
            results.extend(self.list_checked(judged, &checks).await);
            (results, checks)
        };
        let ((later, checks), mut results) = futures::join!(in_two_rounds, self.list_all(others));
        self.checks = checks;
        results.extend(later);
        results
    }

    async fn retry_in(&self, results: Results, namespaces: &[String]) -> Results {
        let is_custom = |listing: &Listing| listing.purpose != Purpose::Needed;
        let refused =
            results.iter().filter(|(listing, result)| is_custom(listing) && listing.is_refused(result)).count();
        // Whoever may list the pods of all namespaces has no rights that hold in only some.
        let is_confined = results.iter().any(|(listing, result)| listing.kind() == POD && listing.is_refused(result));
        let is_affordable = is_confined && refused * namespaces.len() <= MAX_CUSTOM_RETRIES;
        let places =
            |listing: &Listing| if is_affordable || !is_custom(listing) { namespaces.to_vec() } else { Vec::new() };
        self.retry_by_namespace(results, places).await
    }

    /// A custom kind is watched only if it has objects to judge. The others are looked at again from time to time.
    fn choose_what_to_follow(&mut self, results: &Results) {
        (self.followed, self.polled) = Default::default();
        for (listing, result) in results {
            match result {
                Ok(listed) if listing.purpose == Purpose::Needed || !listed.objects.is_empty() => {
                    self.followed.push((listing.clone(), listed.version.clone()));
                }
                Err(Failure::Forbidden | Failure::NotFound | Failure::TooMany(_)) => {}
                _ if listing.purpose != Purpose::Needed => self.polled.push(listing.clone()),
                _ => {}
            }
        }
    }

    /// Makes a snapshot fit for being kept current. What is not watched may gain objects at any moment, so it no longer
    /// counts as listed, and is read afresh whenever a question needs it.
    pub fn forget_unwatched(&self, snapshot: &mut Snapshot) {
        for listing in &self.polled {
            snapshot.facts.listed.get_mut(&listing.kind().into()).map(|scopes| scopes.remove(&listing.namespace));
        }
    }

    pub(super) async fn list_all(&self, listings: Vec<Listing>) -> Results {
        self.list_checked(listings, &self.checks).await
    }

    async fn list_checked(&self, mut listings: Vec<Listing>, checks: &Arc<Checks>) -> Results {
        listings.iter_mut().for_each(|listing| listing.checks = checks.clone());
        // Separate tasks, so that pages are parsed in parallel.
        let tasks = listings.iter().cloned().map(|listing| tokio::spawn(listing.fetch(self.api.clone())));
        let results =
            join_all(tasks).await.into_iter().map(|joined| joined.unwrap_or_else(|error| Err(Failure::Aborted(error))));
        listings.into_iter().zip(results).collect()
    }

    /// Repeats each list that was forbidden across namespaces, in each of the namespaces given for it.
    pub(super) async fn retry_by_namespace(
        &self,
        mut results: Results,
        namespaces: impl Fn(&Listing) -> Vec<String>,
    ) -> Results {
        let refused = results.iter().filter(|(listing, result)| listing.is_refused(result)).map(|(listing, _)| listing);
        let narrowed = refused
            .flat_map(|listing| namespaces(listing).into_iter().map(|namespace| listing.within(&namespace)))
            .collect();
        results.extend(self.list_all(narrowed).await);
        results
    }

    /// The namespaces that a user without cluster-wide rights can probably read. Their Namespace objects are added to
    /// the snapshot.
    async fn own_namespaces(&self, snapshot: &mut Snapshot, asked: Option<&str>) -> Vec<String> {
        let mut names = vec![asked.unwrap_or(&self.default_namespace).to_owned()];
        // OpenShift lists for every user the projects that they can see.
        let visible = [PROJECT, NAMESPACE].into_iter().find_map(|kind| Listing::of(&snapshot.facts, kind));
        if let Some(listing) = visible.filter(|_| asked.is_none())
            && let Ok(listed) = listing.fetch(self.api.clone()).await
            && listed.objects.len() <= MAX_OWN_NAMESPACES
        {
            names.extend(listed.objects.iter().map(|project| project.name().to_owned()));
        }
        names.sort();
        names.dedup();
        let lookups =
            names.iter().filter_map(|name| Some(listing::get(&self.api, snapshot.facts.served(NAMESPACE)?, name)));
        for namespace in join_all(lookups).await.into_iter().flatten().flatten() {
            snapshot.insert(namespace);
        }
        names
    }
}

/// Whether a diagnosis that could not read the kind must not say that all is well.
fn is_central(kind: Kind<'_>) -> bool {
    products::registry().kind_is(kind, |spec| spec.is_central)
}

/// Adds lists to the snapshot, with one gap for each kind that could not be read in full. Only a failure in the base
/// can hide a fault: later lists merely explain what is already known to be unready.
pub(super) fn add_lists(snapshot: &mut Snapshot, results: Results, is_base: bool) {
    let mut failures = Vec::new();
    for (listing, result) in results {
        match result {
            Ok(listed) => {
                listed.objects.into_iter().for_each(|object| snapshot.insert(object));
                listing
                    .complete_kind()
                    .into_iter()
                    .for_each(|kind| snapshot.facts.mark_listed(kind, &listing.namespace));
                let what = listing.resource.qualified_name();
                snapshot
                    .facts
                    .gaps
                    .extend(listed.problems.into_iter().map(|problem| Gap::new(&what, problem.to_string())));
            }
            // The CRD was deleted after discovery.
            Err(Failure::NotFound) => snapshot.facts.mark_listed(listing.kind(), &listing.namespace),
            Err(failure) => failures.push((listing, failure)),
        }
    }
    let mut told = BTreeSet::new();
    for (listing, failure) in failures {
        listing.complete_kind().into_iter().for_each(|kind| snapshot.facts.mark_refused(kind, &listing.namespace));
        let what = listing.resource.qualified_name();
        let is_refusal = matches!(failure, Failure::Forbidden);
        snapshot.facts.was_unauthorized |= matches!(failure, Failure::Unauthorized);
        snapshot.facts.forbidden.extend(listing.complete_kind().filter(|_| is_refusal).map(Into::into));
        if !told.insert((what.clone(), is_refusal)) {
            continue;
        }
        let readable =
            listing.complete_kind().and_then(|kind| snapshot.facts.listed.get(&kind.into())).filter(|_| is_refusal);
        let why = match readable {
            _ if !listing.namespace.is_empty() => format!("{failure} in namespace {}", listing.namespace),
            Some(namespaces) => format!("{failure} outside namespace {}", enumerate(namespaces)),
            None => failure.to_string(),
        };
        let critical = !is_refusal && is_central(listing.kind());
        snapshot.facts.gaps.insert(Gap { critical, failed: is_base && !is_refusal, ..Gap::new(what, why) });
    }
}
