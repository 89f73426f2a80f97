//! The answers to queries: a few objects of a kind whose server offers no watch, and whose whole list runs to many
//! megabytes. Each is asked for by name, and remembered for a while.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use analysis::{Query, Snapshot, Want};
use api::Gap;
use futures::future::join_all;
use objects::Object;

use super::Cluster;
use super::client::{Failure, JSON};
use super::listing::Listing;
use crate::dump::json;

/// How long an answer is used again. Such objects change far less often than that.
const LIFETIME: Duration = Duration::from_secs(300);
const CONCURRENT_REQUESTS: usize = 8;

type Answers = BTreeMap<Query, (Instant, Vec<Object>)>;

#[derive(Clone, Default)]
pub(super) struct Cache(Arc<Mutex<Answers>>);

impl Cache {
    fn fresh(&self) -> MutexGuard<'_, Answers> {
        let mut answers = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        answers.retain(|_, (read, _)| read.elapsed() < LIFETIME);
        answers
    }
}

impl Cluster {
    pub(super) async fn fetch_answers(&self, snapshot: &mut Snapshot, wants: &BTreeSet<Want>) {
        let mut pending: Vec<(Listing, &Query)> = Vec::new();
        for want in wants {
            if let Want::Query(query) = want {
                pending.extend(Listing::of(&snapshot.facts, query.kind.as_kind()).map(|listing| (listing, query)));
            }
        }
        for batch in pending.chunks(CONCURRENT_REQUESTS) {
            let batch: Vec<_> =
                batch.iter().filter(|(listing, _)| !snapshot.facts.was_refused(listing.kind(), "")).collect();
            let answers = join_all(batch.iter().map(|(listing, query)| self.answer(listing, query))).await;
            for ((listing, query), answer) in batch.into_iter().zip(answers) {
                match answer {
                    Ok(objects) => {
                        objects.into_iter().for_each(|object| snapshot.insert(object));
                        snapshot.facts.mark_listed(listing.kind(), &query.scope);
                    }
                    Err(failure) => {
                        snapshot.facts.mark_refused(listing.kind(), &query.scope);
                        snapshot.facts.gaps.insert(Gap::new(listing.resource.qualified_name(), failure.to_string()));
                        // A server that does not answer would cost one timeout for each batch, so the kind is given up.
                        if !matches!(failure, Failure::Forbidden) {
                            snapshot.facts.mark_refused(listing.kind(), "");
                        }
                    }
                }
            }
        }
    }

    async fn answer(&self, listing: &Listing, query: &Query) -> Result<Vec<Object>, Failure> {
        let known = self.answers.fresh().get(query).map(|(_, objects)| objects.clone());
        if let Some(objects) = known {
            return Ok(objects);
        }
        let path = listing
            .within(&query.namespace)
            .path(&[("labelSelector", &query.label_selector), ("fieldSelector", &query.field_selector)]);
        let answer = self.api.get(&path, JSON).await?;
        let resource = &listing.resource;
        let objects = json::page(&answer.body, &resource.api_version(), &resource.kind, self.checks.clone())?.objects;
        self.answers.fresh().insert(query.clone(), (Instant::now(), objects.clone()));
        Ok(objects)
    }
}
