//! Keeps the base of a snapshot current.

use std::time::Duration;

use http_body_util::BodyExt;
use model::reduce::reduce;
use model::{Object, Resource, Snapshot, Value};
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use super::api::{Api, JSON};
use super::listing::{Listing, segment};
use super::write::collection;
use super::{Cluster, WriteError};

/// The server ends each watch after this long. One that outlives it has lost its connection.
const WATCH_SECONDS: u64 = 240;
const PAUSE_BEFORE_RESUMING: Duration = Duration::from_secs(1);
/// Resuming one watch is far cheaper than listing every kind again.
const MAX_BREAKS: u32 = 3;
const PAUSE_AFTER_BREAK: Duration = Duration::from_millis(200);
/// A watch that stood for this long had been resumed well.
const STEADY: Duration = Duration::from_secs(5);

const MAX_OVERTIME: Duration = Duration::from_millis(500);

enum Change {
    Put(Object),
    Remove(Object),
    /// Events were missed, and only a new list can catch up.
    Lost,
}

enum End {
    /// The server ended it in good order.
    Closed,
    /// The server has forgotten the place to resume from, or nobody listens any more.
    Final,
}

/// Dropping it ends the watches.
pub struct Watch {
    changes: mpsc::Receiver<Change>,
    _tasks: JoinSet<()>,
}

impl Cluster {
    /// Follows every list of the last [`Cluster::read`] from where it ended.
    pub fn watch(&self) -> Watch {
        let (sender, changes) = mpsc::channel(1024);
        let mut tasks = JoinSet::new();
        for (listing, version) in self.followed.iter().cloned() {
            let (api, sender) = (self.api.clone(), sender.clone());
            tasks.spawn(async move {
                keep_following(&api, &listing, version, &sender).await;
                _ = sender.send(Change::Lost).await;
            });
        }
        Watch { changes, _tasks: tasks }
    }

    /// Hands over all whole objects of a kind, with `None`, and then each change, with whether it is a deletion.
    /// It returns when it has lost track.
    pub async fn follow_whole(
        &self,
        resource: &Resource,
        namespace: &str,
        mut on_news: impl FnMut(Vec<serde_json::Value>, Option<bool>),
    ) -> Result<(), WriteError> {
        let all = collection(resource, namespace);
        let mut list: serde_json::Value = self.api.get(&all, JSON).await?.parse()?;
        on_news(list["items"].as_array_mut().map(std::mem::take).unwrap_or_default(), None);
        let version = segment(list["metadata"]["resourceVersion"].as_str().unwrap_or_default());
        let path = format!("{all}?watch=true&resourceVersion={version}&timeoutSeconds={WATCH_SECONDS}");
        let events = async {
            let mut events = Events::open(&self.api, &path, JSON).await?;
            while let Some(mut event) = events.next::<serde_json::Value>().await? {
                let is_deletion = Some(event["type"].as_str()?).filter(|kind| *kind != "ERROR")? == "DELETED";
                on_news(vec![event["object"].take()], Some(is_deletion));
            }
            Some(())
        };
        _ = tokio::time::timeout(Duration::from_secs(WATCH_SECONDS + 30), events).await;
        Ok(())
    }
}

impl Watch {
    /// Applies changes until `quiet` after the first one, or for `patience` if none comes. False if the snapshot
    /// can no longer be kept current.
    pub async fn apply(&mut self, snapshot: &mut Snapshot, quiet: Duration, patience: Duration) -> bool {
        let mut deadline = tokio::time::Instant::now() + patience;
        while let Ok(change) = tokio::time::timeout_at(deadline, self.changes.recv()).await {
            deadline = deadline.min(tokio::time::Instant::now() + quiet);
            match change {
                Some(Change::Put(mut object)) => {
                    if let Some(old) = snapshot.get(object.kind(), object.namespace(), object.name()) {
                        object.share_with(old);
                    }
                    snapshot.insert(object);
                }
                Some(Change::Remove(object)) => _ = snapshot.remove(object.id()),
                Some(Change::Lost) | None => return false,
            }
            // A timeout never fires while changes are waiting.
            if tokio::time::Instant::now() >= deadline + MAX_OVERTIME {
                break;
            }
        }
        true
    }
}

async fn keep_following(api: &Api, listing: &Listing, mut version: String, changes: &mpsc::Sender<Change>) {
    let (limit, mut breaks) = (Duration::from_secs(WATCH_SECONDS + 30), 0);
    while breaks < MAX_BREAKS {
        let start = tokio::time::Instant::now();
        let Ok(end) = tokio::time::timeout(limit, follow(api, listing, &mut version, changes)).await else { return };
        breaks = match end {
            Some(End::Final) => return,
            Some(End::Closed) => 0,
            None if start.elapsed() > STEADY.max(api.timeout + PAUSE_AFTER_BREAK) => 1,
            None => breaks + 1,
        };
        tokio::time::sleep(if breaks == 0 { PAUSE_BEFORE_RESUMING } else { PAUSE_AFTER_BREAK * breaks }).await;
    }
}

/// One watch request, which leaves `version` at the place to resume from. `None` if it broke off.
async fn follow(api: &Api, listing: &Listing, version: &mut String, changes: &mpsc::Sender<Change>) -> Option<End> {
    let seconds = WATCH_SECONDS.to_string();
    let path = listing.path(&[
        ("watch", "true"),
        ("allowWatchBookmarks", "true"),
        ("resourceVersion", version),
        ("timeoutSeconds", &seconds),
    ]);
    let mut events = Events::open(api, &path, listing.watch_type()).await?;
    while let Some(mut event) = events.next::<Value>().await? {
        if event.str("type") == "ERROR" || changes.is_closed() {
            return Some(End::Final);
        }
        let mut object = std::mem::take(event.get_mut("object")?);
        *version = object.text("metadata.resourceVersion")?.into();
        object.set("apiVersion", listing.resource.api_version().as_str().into());
        object.set("kind", listing.resource.kind.as_str().into());
        match (event.str("type"), reduce(object)) {
            ("ADDED" | "MODIFIED", Ok(Some(object))) => changes.send(Change::Put(object)).await.ok()?,
            ("DELETED", Ok(Some(object))) => changes.send(Change::Remove(object)).await.ok()?,
            _ => {}
        }
    }
    Some(End::Closed)
}

/// The answer to a watch request: one JSON document to a line.
struct Events {
    body: kube::client::Body,
    pending: Vec<u8>,
}

impl Events {
    async fn open(api: &Api, path: &str, accept: &str) -> Option<Self> {
        let opened = tokio::time::timeout(api.timeout, api.open(path, accept)).await.ok()?;
        let response = opened.ok().filter(|response| response.status().is_success())?;
        Some(Events { body: response.into_body(), pending: Vec::new() })
    }

    /// The inner `None` is an end in good order.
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
