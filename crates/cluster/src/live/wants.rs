//! Fetches what a diagnosis asked for. Each failure is noted in the snapshot, so that the diagnosis does not ask again.

use std::collections::{BTreeMap, BTreeSet};

use analysis::logs::{GONE, Source, TAIL_BYTES, TAIL_LINES};
use analysis::{Snapshot, Want};
use api::Gap;
use futures::StreamExt;
use futures::future::join_all;
use objects::GroupKind;
use products::kubernetes::CRD;

use super::Cluster;
use super::client::Failure;
use super::listing::{self, Listing, segment};
use super::reading::{MAX_OWN_NAMESPACES, add_lists};

/// Beyond this many namespaces, one list across all of them is cheaper.
const MAX_SEPARATE_LISTS: usize = 8;
/// The most logs that one diagnosis reads, over all of its rounds.
const MAX_LOGS: usize = 64;
const MAX_LOG_BYTES: usize = 4 * TAIL_BYTES;
const CONCURRENT_LOGS: usize = 16;
const MAX_DEFINITIONS: usize = 24;

impl Cluster {
    pub async fn fetch(&self, snapshot: &mut Snapshot, wants: &BTreeSet<Want>) {
        self.fetch_lists(snapshot, wants).await;
        self.fetch_definitions(snapshot, wants).await;
        self.fetch_logs(snapshot, wants).await;
        self.fetch_answers(snapshot, wants).await;
    }

    async fn fetch_lists(&self, snapshot: &mut Snapshot, wants: &BTreeSet<Want>) {
        let mut places: BTreeMap<GroupKind, Vec<String>> = BTreeMap::new();
        for want in wants {
            if let Want::List { kind, namespace } = want {
                places.entry(kind.clone()).or_default().push(namespace.clone());
            }
        }
        let mut listings = Vec::new();
        for (kind, namespaces) in &places {
            match Listing::of(&snapshot.facts, kind.as_kind()) {
                Some(listing)
                    if !listing.resource.namespaced
                        || namespaces.len() > MAX_SEPARATE_LISTS
                        || namespaces.contains(&String::new()) =>
                {
                    listings.push(listing)
                }
                Some(listing) => listings.extend(namespaces.iter().map(|namespace| listing.within(namespace))),
                None => {
                    snapshot.facts.mark_refused(kind.as_kind(), "");
                    snapshot.facts.gaps.insert(Gap::new(kind.as_kind().group, "discovery failed"));
                }
            }
        }
        let wanted_in = |listing: &Listing| {
            let namespaces = places.get(&listing.kind().into()).into_iter().flatten();
            namespaces.filter(|namespace| !namespace.is_empty()).take(MAX_OWN_NAMESPACES).cloned().collect()
        };
        let results = self.retry_by_namespace(self.list_all(listings).await, wanted_in).await;
        add_lists(snapshot, results, false);
    }

    async fn fetch_definitions(&self, snapshot: &mut Snapshot, wants: &BTreeSet<Want>) {
        let names = wants.iter().filter_map(|want| if let Want::Definition(name) = want { Some(name) } else { None });
        let names: Vec<_> = names.take(MAX_DEFINITIONS).collect();
        let resource = snapshot.resource(CRD);
        let results = join_all(names.iter().map(|name| listing::get(&self.api, &resource, name))).await;
        for (name, result) in names.into_iter().zip(results) {
            match result {
                Ok(crd) => crd.into_iter().for_each(|crd| snapshot.insert(crd)),
                Err(failure) => {
                    snapshot.facts.mark_refused(CRD, name);
                    snapshot.facts.gaps.insert(Gap::new(format!("CRD {name}"), failure.to_string()));
                }
            }
        }
    }

    async fn fetch_logs(&self, snapshot: &mut Snapshot, wants: &BTreeSet<Want>) {
        let wanted =
            wants.iter().filter_map(|want| if let Want::Log { source, .. } = want { Some(source) } else { None });
        let mut sources: Vec<Source> = wanted.cloned().collect();
        let budget = MAX_LOGS.saturating_sub(snapshot.facts.tried_logs.len());
        snapshot.facts.tried_logs.extend(sources.iter().map(Source::key));
        if sources.len() > budget {
            let why = format!("only {MAX_LOGS} logs were read; ask about one namespace with -n");
            snapshot.facts.gaps.insert(Gap::new("pods/log", why));
            sources.truncate(budget);
        }
        let reads: Vec<_> = sources.iter().map(|source| self.end_of_log(source)).collect();
        let answers: Vec<_> = futures::stream::iter(reads).buffered(CONCURRENT_LOGS).collect().await;
        let mut failed = Vec::new();
        for (source, answer) in sources.iter().zip(answers) {
            match answer {
                Ok(log) => snapshot.add_log(source, &log),
                // The run before the last is removed as a matter of course.
                Err(Failure::LogGone)
                    if source.previous && snapshot.facts.clues.contains_key(&source.container_key()) => {}
                Err(failure) => failed.push((source.container_key(), failure)),
            }
        }
        if let Some((_, failure)) = failed.first() {
            let which = objects::text::enumerate(failed.iter().map(|(key, _)| key).collect::<BTreeSet<_>>());
            snapshot.facts.gaps.insert(Gap::new("pods/log", format!("{failure} ({which})")));
        }
    }

    async fn end_of_log(&self, source: &Source) -> Result<String, Failure> {
        let (namespace, pod, container) =
            (segment(&source.namespace), segment(&source.pod), segment(&source.container));
        let query = format!("container={container}&previous={}&limitBytes={MAX_LOG_BYTES}", source.previous);
        let path = format!("/api/v1/namespaces/{namespace}/pods/{pod}/log?{query}&timestamps=true");
        let mut body = self.api.get(&format!("{path}&tailLines={TAIL_LINES}"), "*/*").await?.body;
        // The byte limit cuts off the newest lines, which matter most. So ask again for as many lines as should fit.
        if body.len() >= MAX_LOG_BYTES {
            let lines = (body.iter().filter(|&&byte| byte == b'\n').count() / 4).max(1);
            body = self.api.get(&format!("{path}&tailLines={lines}"), "*/*").await?.body;
        }
        // The kubelet has already sent status 200 when it finds that the log is gone.
        if body.starts_with(GONE.as_bytes()) {
            return Err(Failure::LogGone);
        }
        Ok(String::from_utf8_lossy(&body).into_owned())
    }
}
