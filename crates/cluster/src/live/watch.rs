//! Keeps the base of a snapshot current.

use std::time::Duration;

use http_body_util::BodyExt;
use model::reduce::reduce;
use model::{Object, Snapshot, Value};
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use super::Cluster;
use super::api::Api;
use super::listing::Listing;

/// The server ends each watch after this long. One that outlives it has lost its connection.
const WATCH_SECONDS: u64 = 240;
const PAUSE_BEFORE_RESUMING: Duration = Duration::from_secs(1);

enum Change {
    Put(Object),
    Remove(Object),
    /// Events were missed, and only a new list can catch up.
    Lost,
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
                let mut version = version;
                let limit = Duration::from_secs(WATCH_SECONDS + 30);
                while let Ok(Some(())) =
                    tokio::time::timeout(limit, follow(&api, &listing, &mut version, &sender)).await
                {
                    tokio::time::sleep(PAUSE_BEFORE_RESUMING).await;
                }
                _ = sender.send(Change::Lost).await;
            });
        }
        Watch { changes, _tasks: tasks }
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
                Some(Change::Put(object)) => snapshot.insert(object),
                Some(Change::Remove(object)) => _ = snapshot.remove(object.id()),
                Some(Change::Lost) | None => return false,
            }
        }
        true
    }
}

/// One watch request. `Some` if it ended in good order, with `version` at the place to resume from.
async fn follow(api: &Api, listing: &Listing, version: &mut String, changes: &mpsc::Sender<Change>) -> Option<()> {
    let seconds = WATCH_SECONDS.to_string();
    let path = listing.path(&[
        ("watch", "true"),
        ("allowWatchBookmarks", "true"),
        ("resourceVersion", version),
        ("timeoutSeconds", &seconds),
    ]);
    let mut body =
        api.open(&path, listing.watch_type()).await.ok().filter(|response| response.status().is_success())?.into_body();
    let mut pending = Vec::new();
    while let Some(frame) = body.frame().await {
        pending.extend_from_slice(frame.ok()?.data_ref().map_or(&[][..], |data| data));
        while let Some(end) = pending.iter().position(|&byte| byte == b'\n') {
            let line: Vec<u8> = pending.drain(..=end).collect();
            let mut event: Value = serde_json::from_slice(&line).ok()?;
            let mut object = std::mem::take(event.get_mut("object")?);
            *version = object.text("metadata.resourceVersion")?.into();
            object.set("apiVersion", listing.resource.api_version().as_str().into());
            object.set("kind", listing.resource.kind.as_str().into());
            match (event.str("type"), reduce(object)) {
                ("ADDED" | "MODIFIED", Ok(Some(object))) => changes.send(Change::Put(object)).await.ok()?,
                ("DELETED", Ok(Some(object))) => changes.send(Change::Remove(object)).await.ok()?,
                ("ERROR", _) => return None,
                _ => {}
            }
        }
    }
    Some(())
}
