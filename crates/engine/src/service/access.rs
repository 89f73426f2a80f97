//! Who a caller is, and what the API server lets them do.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use api::change::Right;
use cluster::live::User;
use futures::future::join_all;
use moka::sync::Cache;
use plan::requests::ApiError;
use sha2::{Digest, Sha256};

use super::view::View;
use super::visibility::Visibility;
use super::{Refusal, Service};

/// How long the reviews of a token and its rights are cached. A revoked right therefore still allows reads for this
/// long. Before a change, both are always reviewed again.
const REMEMBERED_FOR: Duration = Duration::from_secs(30);
const MAX_CALLERS: u64 = 1000;
const MAX_REVIEWS: usize = 1000;
const CONCURRENT_REVIEWS: usize = 8;
/// A spoke that takes longer over its reviews is hidden from the caller, so that it does not hold up the answer.
const SPOKE_PATIENCE: Duration = Duration::from_secs(3);

/// The callers whose tokens were accepted, keyed by the hash of the token.
pub(super) struct Callers {
    accepted: Cache<[u8; 32], Arc<Caller>>,
    accepted_before: Cache<[u8; 32], ()>,
}

impl Callers {
    pub(super) fn new() -> Self {
        Callers {
            accepted: Cache::builder().max_capacity(MAX_CALLERS).time_to_live(REMEMBERED_FOR).build(),
            accepted_before: Cache::new(10 * MAX_CALLERS),
        }
    }
}

fn key(token: &str) -> [u8; 32] {
    Sha256::digest(token).into()
}

#[derive(Default)]
pub struct Caller {
    token: String,
    /// `None` for the person who runs the process, who has all of its rights anyway.
    user: Option<User>,
    rights: Mutex<BTreeMap<Right, bool>>,
    /// The same caller on each spoke, with the rights that they have there.
    on_spokes: Mutex<BTreeMap<String, Arc<Caller>>>,
}

impl Caller {
    pub fn local() -> Arc<Self> {
        Arc::default()
    }

    /// The caller as a spoke is asked about them. Their token is never sent there.
    pub(super) fn on(&self, spoke: &str) -> Arc<Caller> {
        let visitor = || Arc::new(Caller { user: self.user.as_ref().map(User::as_visitor), ..Caller::default() });
        self.on_spokes
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(spoke.into())
            .or_insert_with(visitor)
            .clone()
    }

    fn known(&self) -> MutexGuard<'_, BTreeMap<Right, bool>> {
        self.rights.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn visibility<'a>(&self, view: &'a View, state_namespace: &'a str) -> Visibility<'a> {
        let rights = self.user.as_ref().map(|_| self.known().clone());
        let spokes =
            view.spokes.iter().map(|(name, spoke)| (name.as_str(), self.on(name).visibility(spoke, state_namespace)));
        Visibility::new(&view.snapshot, rights, state_namespace, spokes.collect())
    }

    pub fn name(&self) -> Option<&str> {
        self.user.as_ref().map(|user| user.username.as_str())
    }
}

impl Service {
    /// The caller with this token, if the token's review is still cached.
    pub fn cached_caller(&self, token: &str) -> Option<Arc<Caller>> {
        self.callers.accepted.get(&key(token))
    }

    /// Whether the token was accepted when it was last reviewed.
    pub fn was_accepted(&self, token: &str) -> bool {
        self.callers.accepted_before.contains_key(&key(token))
    }

    pub async fn authenticate(&self, token: &str) -> Result<Arc<Caller>, Refusal> {
        let Some(cluster) = self.view().await?.cluster.clone() else { return Ok(Caller::local()) };

        let review = tokio::time::timeout(self.options.settings.request_timeout, cluster.bearer_of(token)).await;
        let review = review.unwrap_or_else(|_| Err(ApiError::Unanswered("no answer came".into())));
        let user = review.map_err(|error| {
            tracing::warn!("a token could not be reviewed: {error}");
            Refusal::TokenNotReviewed
        })?;
        if user.is_none() {
            self.callers.accepted.invalidate(&key(token));
            self.callers.accepted_before.invalidate(&key(token));
            return Err(Refusal::TokenRejected);
        }
        let caller = Arc::new(Caller { token: token.into(), user, ..Caller::default() });
        self.callers.accepted.insert(key(token), caller.clone());
        self.callers.accepted_before.insert(key(token), ());
        Ok(caller)
    }

    pub async fn require(&self, caller: &Caller, right: &Right) -> Result<(), Refusal> {
        self.answer_for(caller, |visibility, _| visibility.require(right)).await?
    }

    /// Computes an answer that shows only what the caller may read. `question` must have no side effects: it runs once
    /// to find which rights matter, and again after the API server has reviewed them.
    pub(super) async fn answer_for<T>(
        &self,
        caller: &Caller,
        question: impl Fn(&Visibility<'_>, &View) -> T,
    ) -> Result<T, Refusal> {
        let view = self.view().await?;
        self.answer_from(&view, caller, question).await
    }

    /// Like [`Service::answer_for`], but from a given view.
    pub(super) async fn answer_from<T>(
        &self,
        view: &View,
        caller: &Caller,
        question: impl Fn(&Visibility<'_>, &View) -> T,
    ) -> Result<T, Refusal> {
        let mut reviews = 0;
        loop {
            let (unreviewed, on_spokes) = {
                let visibility = caller.visibility(view, &self.options.settings.state_namespace);
                let answer = question(&visibility, view);
                match visibility.into_unreviewed() {
                    (unreviewed, on_spokes) if unreviewed.is_empty() && on_spokes.is_empty() => return Ok(answer),
                    unreviewed => unreviewed,
                }
            };
            reviews += unreviewed.len().max(on_spokes.values().map(BTreeSet::len).max().unwrap_or(0));
            if reviews > MAX_REVIEWS {
                return Err(Refusal::TooManyReviews);
            }
            let elsewhere: Vec<_> =
                on_spokes.into_iter().map(|(name, rights)| review_on_spoke(view, caller, name, rights)).collect();
            let (verdicts, _) = futures::join!(review(view, caller, unreviewed), join_all(elsewhere));
            caller.known().extend(verdicts?);
        }
    }

    /// Reviews the token and the rights again, bypassing the cache. Every change goes through this.
    pub(super) async fn require_now(&self, caller: &Caller, rights: BTreeSet<Right>) -> Result<(), Refusal> {
        let caller = if caller.user.is_some() { self.authenticate(&caller.token).await? } else { Caller::local() };
        let verdicts = review(&*self.view().await?, &caller, rights).await?;
        let missing: Vec<_> =
            verdicts.into_iter().filter(|(_, is_allowed)| !is_allowed).map(|(right, _)| right).collect();
        if missing.is_empty() { Ok(()) } else { Err(Refusal::MissingRights(missing)) }
    }
}

/// A right that the spoke does not confirm counts as denied, for as long as reviews are remembered.
async fn review_on_spoke(view: &View, caller: &Caller, name: String, rights: BTreeSet<Right>) {
    let (visitor, mut verdicts) = (caller.on(&name), Vec::new());
    if let Some(spoke) = view.spokes.get(&name) {
        match tokio::time::timeout(SPOKE_PATIENCE, review(spoke, &visitor, rights.clone())).await {
            Ok(Ok(reviewed)) => verdicts = reviewed,
            Ok(Err(error)) => tracing::warn!("cluster {name}: {error}"),
            Err(_) => tracing::warn!("cluster {name} did not review a caller's rights in time"),
        }
    }
    visitor.known().extend(rights.into_iter().map(|right| (right, false)).chain(verdicts));
}

async fn review(view: &View, caller: &Caller, rights: BTreeSet<Right>) -> Result<Vec<(Right, bool)>, Refusal> {
    let rights: Vec<_> = rights.into_iter().collect();
    let Some((cluster, user)) = view.cluster.as_ref().zip(caller.user.as_ref()) else {
        return Ok(rights.into_iter().map(|right| (right, true)).collect());
    };
    let mut verdicts = Vec::new();
    for batch in rights.chunks(CONCURRENT_REVIEWS) {
        let reviews: Vec<_> = batch.iter().map(|right| cluster.allows(user, right)).collect();
        for verdict in join_all(reviews).await {
            verdicts.push(verdict.map_err(Refusal::RightsNotReviewed)?);
        }
    }
    Ok(rights.into_iter().zip(verdicts).collect())
}
