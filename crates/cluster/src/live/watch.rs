//! Keeps the first lists of a snapshot current through watches.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use analysis::Snapshot;
use analysis::health_checks::declared_by;
use http_body_util::BodyExt;
use objects::{GroupKind, Object, Resource, Value};
use plan::requests::ApiError;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::Cluster;
use super::client::{Api, JSON};
use super::listing::{Listing, segment};
use super::write::collection;
use crate::health_checks::{can_declare, can_judge};

/// The server ends each watch after this long.
const WATCH_SECONDS: u64 = 240;
/// A quiet watch looks just like one whose server has frozen or whose connection is dead. So one of the watches asks
/// to be ended this soon, and the end shows that the server still answers.
const HEARTBEAT_SECONDS: u64 = 15;
/// A watch that is silent for so much longer than it was to last has lost its server.
const OVERDUE_SECONDS: u64 = 10;
const PAUSE_BEFORE_RESUMING: Duration = Duration::from_secs(1);
/// How often in a row a broken watch is resumed. That is far cheaper than listing every kind again.
const MAX_BREAKS: u32 = 3;
const PAUSE_AFTER_BREAK: Duration = Duration::from_millis(200);
/// A watch that lasts this long before it breaks has been resumed well, so its breaks are counted anew.
const STEADY: Duration = Duration::from_secs(5);

/// The kinds that are not watched are each looked at once in a round. With many of them, a round takes longer.
const SHORTEST_ROUND: Duration = Duration::from_secs(15);
const SHORTEST_PAUSE_BETWEEN_LOOKS: Duration = Duration::from_millis(250);

const MAX_OVERTIME: Duration = Duration::from_millis(500);

enum Change {
    Put(Object),
    Remove(Object),
    /// All objects of a kind in a namespace, or in the cluster, which is watched from now on.
    Listed(GroupKind, String, Vec<Object>),
    /// Events were missed, and only a new list can catch up.
    Lost,
}

enum End {
    /// The server ended it in good order.
    Closed,
    /// The server has fallen silent or forgotten the place to resume from, or nobody listens any more.
    Final,
}

/// Dropping it ends the watches.
pub struct Watch {
    changes: mpsc::Receiver<Change>,
    is_lost: Arc<AtomicBool>,
    _tasks: JoinSet<()>,
}

/// What [`Cluster::follow_whole`] reports.
pub enum Update {
    All(Vec<serde_json::Value>),
    Changed(serde_json::Value),
    Deleted(serde_json::Value),
}

impl Cluster {
    /// Follows every list of the last [`Cluster::read`] from where it ended.
    pub fn watch(&self) -> Watch {
        let (sender, changes) = mpsc::channel(1024);
        let (mut tasks, is_lost) = (JoinSet::new(), Arc::new(AtomicBool::new(false)));
        for (index, (listing, version)) in self.followed.iter().cloned().enumerate() {
            let (api, sender, is_lost) = (self.api.clone(), sender.clone(), is_lost.clone());
            let seconds = if index == 0 { HEARTBEAT_SECONDS } else { WATCH_SECONDS };
            tasks.spawn(follow_until_lost(api, listing, seconds, version, sender, is_lost));
        }
        if !self.polled.is_empty() {
            tasks.spawn(poll(self.api.clone(), self.polled.clone(), sender, is_lost.clone()));
        }
        Watch { changes, is_lost, _tasks: tasks }
    }

    /// Reports all objects of a kind, unreduced, and then each change. Returns when the watch ends.
    pub async fn follow_whole(
        &self,
        resource: &Resource,
        namespace: &str,
        mut on_update: impl FnMut(Update),
    ) -> Result<(), ApiError> {
        let all = collection(resource, namespace);
        let mut list: serde_json::Value = self.api.get(&all, JSON).await?.parse()?;
        on_update(Update::All(list["items"].as_array_mut().map(std::mem::take).unwrap_or_default()));
        let version = segment(list["metadata"]["resourceVersion"].as_str().unwrap_or_default());
        let path = format!("{all}?watch=true&resourceVersion={version}&timeoutSeconds={WATCH_SECONDS}");
        let events = async {
            let mut events = Events::open(&self.api, &path, JSON).await?;
            while let Some(mut event) = events.next::<serde_json::Value>().await? {
                let object = event["object"].take();
                match event["type"].as_str()? {
                    "ERROR" => return None,
                    "DELETED" => on_update(Update::Deleted(object)),
                    _ => on_update(Update::Changed(object)),
                }
            }
            Some(())
        };
        _ = timeout(Duration::from_secs(WATCH_SECONDS + OVERDUE_SECONDS), events).await;
        Ok(())
    }
}

impl Watch {
    /// Whether a watch has broken off, even if [`Watch::apply`] has not come to that yet.
    pub fn is_lost(&self) -> bool {
        self.is_lost.load(Ordering::Relaxed)
    }

    /// Applies changes until `quiet` after the first one, or for `patience` if none comes. False if the snapshot
    /// can no longer be kept current.
    pub async fn apply(&mut self, snapshot: &mut Snapshot, quiet: Duration, patience: Duration) -> bool {
        let mut deadline = tokio::time::Instant::now() + patience;
        while let Ok(change) = tokio::time::timeout_at(deadline, self.changes.recv()).await {
            deadline = deadline.min(tokio::time::Instant::now() + quiet);
            match change {
                // Every object has to be judged again by the new health checks.
                Some(Change::Put(object)) if changes_checks(snapshot, &object) => return false,
                Some(Change::Listed(kind, namespace, objects)) => {
                    objects.into_iter().for_each(|object| snapshot.insert(object));
                    snapshot.facts.mark_listed(kind.as_kind(), &namespace);
                    snapshot.facts.without_status.remove(&kind);
                }
                Some(Change::Put(mut object)) => {
                    if let Some(old) = snapshot.get(object.kind(), object.namespace(), object.name()) {
                        object.share_with(old);
                    }
                    snapshot.insert(object);
                }
                Some(Change::Remove(object)) => _ = snapshot.remove(object.id()),
                Some(Change::Lost) | None => return false,
            }
            // A timeout never fires while changes are waiting, so a steady stream of them has to be cut off here.
            if tokio::time::Instant::now() >= deadline + MAX_OVERTIME {
                break;
            }
        }
        true
    }
}

fn changes_checks(snapshot: &Snapshot, object: &Object) -> bool {
    can_declare(object.kind())
        && declared_by(object) != snapshot.object(object.id()).map(declared_by).unwrap_or_default()
}

/// Looks at the kinds in turn, and begins to watch each as soon as it has objects to judge.
async fn poll(api: Api, listings: Vec<Listing>, changes: mpsc::Sender<Change>, is_lost: Arc<AtomicBool>) {
    let (mut waiting, mut watches) = (VecDeque::from(listings), JoinSet::new());
    let pause = SHORTEST_ROUND.div_f64(waiting.len() as f64).max(SHORTEST_PAUSE_BETWEEN_LOOKS);
    while let Some(listing) = waiting.pop_front() {
        tokio::time::sleep(pause).await;
        let Some(listed) = listing.clone().fetch(api.clone()).await.ok().filter(|listed| !listed.objects.is_empty())
        else {
            waiting.push_back(listing);
            continue;
        };
        _ = changes.send(Change::Listed(listing.kind().into(), listing.namespace.clone(), listed.objects)).await;
        watches.spawn(follow_until_lost(
            api.clone(),
            listing,
            WATCH_SECONDS,
            listed.version,
            changes.clone(),
            is_lost.clone(),
        ));
    }
    watches.join_all().await;
}

async fn follow_until_lost(
    api: Api,
    listing: Listing,
    seconds: u64,
    version: String,
    changes: mpsc::Sender<Change>,
    is_lost: Arc<AtomicBool>,
) {
    keep_following(&api, &listing, seconds, version, &changes).await;
    is_lost.store(true, Ordering::Relaxed);
    _ = changes.send(Change::Lost).await;
}

async fn keep_following(
    api: &Api,
    listing: &Listing,
    seconds: u64,
    mut version: String,
    changes: &mpsc::Sender<Change>,
) {
    let mut breaks = 0;
    while breaks < MAX_BREAKS {
        let start = tokio::time::Instant::now();
        breaks = match follow(api, listing, seconds, &mut version, changes).await {
            Some(End::Final) => return,
            Some(End::Closed) => 0,
            None if start.elapsed() > STEADY.max(api.timeout + PAUSE_AFTER_BREAK) => 1,
            None => breaks + 1,
        };
        tokio::time::sleep(if breaks == 0 { PAUSE_BEFORE_RESUMING } else { PAUSE_AFTER_BREAK * breaks }).await;
    }
}

/// One watch request, which leaves `version` at the place to resume from. `None` if it broke off.
async fn follow(
    api: &Api,
    listing: &Listing,
    seconds: u64,
    version: &mut String,
    changes: &mpsc::Sender<Change>,
) -> Option<End> {
    let path = listing.path(&[
        ("watch", "true"),
        ("allowWatchBookmarks", "true"),
        ("resourceVersion", version),
        ("timeoutSeconds", &seconds.to_string()),
    ]);
    let longest_silence = Duration::from_secs(seconds + OVERDUE_SECONDS);
    let Ok(opened) = timeout(longest_silence, Events::open(api, &path, listing.watch_type())).await else {
        return Some(End::Final);
    };
    let mut events = opened?;
    loop {
        let Ok(event) = timeout(longest_silence, events.next::<Value>()).await else { return Some(End::Final) };
        let Some(mut event) = event? else { return Some(End::Closed) };
        if event.str("type") == "ERROR" || changes.is_closed() {
            return Some(End::Final);
        }
        let mut object = std::mem::take(event.get_mut("object")?);
        *version = object.text("metadata.resourceVersion")?.into();
        object.set("apiVersion", listing.resource.api_version().as_str().into());
        object.set("kind", listing.resource.kind.as_str().into());
        let whole = (!listing.checks.is_empty() && can_judge(listing.kind())).then(|| object.clone());
        match (event.str("type"), products::registry().reduce(object)) {
            ("ADDED" | "MODIFIED", Ok(Some(mut object))) => {
                whole.iter().for_each(|whole| listing.checks.judge(whole, &mut object));
                changes.send(Change::Put(object)).await.ok()?;
            }
            ("DELETED", Ok(Some(object))) => changes.send(Change::Remove(object)).await.ok()?,
            _ => {}
        }
    }
}

/// The answer to a watch request: one JSON document to a line.
struct Events {
    body: kube::client::Body,
    pending: Vec<u8>,
}

impl Events {
    async fn open(api: &Api, path: &str, accept: &str) -> Option<Self> {
        let opened = timeout(api.timeout, api.open(path, accept)).await.ok()?;
        let response = opened.ok().filter(|response| response.status().is_success())?;
        Some(Events { body: response.into_body(), pending: Vec::new() })
    }

    /// Returns `Some(None)` if the server has ended the watch in good order, and `None` if it broke off.
    async fn next<T: serde::de::DeserializeOwned>(&mut self) -> Option<Option<T>> {
        loop {
            if let Some(end) = self.pending.iter().position(|&byte| byte == b'\n') {
                return serde_json::from_slice(self.pending.drain(..=end).as_slice()).ok().map(Some);
            }
            let Some(frame) = self.body.frame().await else { return Some(None) };
            self.pending.extend_from_slice(frame.ok()?.data_ref().map_or(&[][..], |data| data));
        }
    }
}
