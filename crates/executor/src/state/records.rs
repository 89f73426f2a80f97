//! Journals, holds and the other records, as ConfigMaps in the state namespace. Whoever writes one holds its lock.

use api::change::{Hold, Journal, RECORD_LABEL, Record, Stack, Stored, Teardown, Upgrade, Write};
use api::silence::Silence;
use objects::kinds::{CONFIG_MAP, NAMESPACE};
use objects::mask::mask;
use objects::{Kind, ObjectRef, Resource};
use plan::requests::{ApiError, Backoff, Selector};

use plan::workflow::RecordChange;
use serde_json::{Value, json};

use crate::cluster_api::ClusterApi;
use crate::environment::Connection;
use crate::error::Error;
use crate::resources::built_in;

pub async fn read_records(api: &dyn ClusterApi, namespace: &str) -> Result<Stored, Error> {
    let listed = api.list(&built_in(CONFIG_MAP), namespace, &Selector::Label(RECORD_LABEL.into())).await;
    let mut stored = Stored::default();
    for config_map in listed.map_err(|source| Error::RecordsUnreadable { namespace: namespace.into(), source })? {
        let read = match config_map["metadata"]["labels"][RECORD_LABEL].as_str() {
            Some(Hold::KIND) => Hold::from_config_map(&config_map).map(|hold| stored.holds.push(hold)),
            Some(Journal::KIND) => Journal::from_config_map(&config_map).map(|mut journal| {
                // The title quotes the cluster's messages, and whoever wrote it may have masked less.
                journal.task.title = mask(&journal.task.title).into_owned();
                stored.journals.push(journal);
            }),
            Some(Stack::KIND) => Stack::from_config_map(&config_map).map(|stack| stored.stacks.push(stack)),
            Some(Teardown::KIND) => Teardown::from_config_map(&config_map).map(|one| stored.teardowns.push(one)),
            Some(Upgrade::KIND) => Upgrade::from_config_map(&config_map).map(|one| stored.upgrades.push(one)),
            Some(Silence::KIND) => Silence::from_config_map(&config_map)
                .map(|one| stored.silences.push(Silence { reason: mask(&one.reason).into_owned(), ..one })),
            // A record of any other kind belongs to a command that this release does not have.
            _ => Ok(()),
        };
        let id = ObjectRef::new(CONFIG_MAP, namespace, config_map["metadata"]["name"].as_str().unwrap_or_default());
        stored.unusable.extend(read.err().map(|why| (id, why)));
    }
    Ok(stored)
}

/// Stores a record that belongs to no run, and that is whole after one write, so that it needs no lock.
pub async fn keep_record(cluster: &Connection, namespace: &str, record: &impl Record) -> Result<(), Error> {
    let change = RecordChange::Keep { name: record.name(), config_map: record.to_config_map(namespace) };
    StateNamespace { cluster: cluster.clone(), name: namespace.into() }.change(change).await
}

/// Removes a record that [`keep_record`] has stored.
pub async fn discard_record(cluster: &Connection, namespace: &str, name: String) -> Result<(), Error> {
    StateNamespace { cluster: cluster.clone(), name: namespace.into() }.change(RecordChange::Discard { name }).await
}

/// Makes the one write that `next` asks for, if any. After a conflict or a lost reply it reads the object and asks
/// again. Returns the object as it then is.
pub async fn converge(
    cluster: &Connection,
    resource: &Resource,
    id: &ObjectRef,
    next: impl Fn(Option<&Value>) -> Option<Write>,
) -> Result<Option<Value>, ApiError> {
    let mut backoff = Backoff::default();
    loop {
        let live = cluster.api.get(resource, id).await?;
        let Some(write) = next(live.as_ref()) else { return Ok(live) };
        match cluster.api.write(resource, id, &write).await {
            Ok(_) | Err(ApiError::Missing(_)) if matches!(write, Write::Delete(_)) => return Ok(None),
            Ok(written) => return Ok(Some(written)),
            Err(error) => cluster.back_off(&mut backoff, error).await?,
        }
    }
}

/// Creates an object of which it is enough that it exists.
pub(super) async fn create(cluster: &Connection, id: &ObjectRef, manifest: Value) -> Result<(), ApiError> {
    let (resource, write, mut backoff) = (built_in(id.as_kind()), Write::Create(manifest), Backoff::default());
    loop {
        match cluster.api.write(&resource, id, &write).await {
            Ok(_) | Err(ApiError::Conflict(_)) => return Ok(()),
            Err(error) => cluster.back_off(&mut backoff, error).await?,
        }
    }
}

/// Why a record could not be loaded.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Unloaded {
    #[error(transparent)]
    Request(#[from] ApiError),
    #[error(transparent)]
    Unusable(#[from] api::change::UnusableRecord),
}

#[derive(Clone)]
pub(crate) struct StateNamespace {
    pub(crate) cluster: Connection,
    pub(crate) name: String,
}

impl StateNamespace {
    pub(crate) fn id(&self, kind: Kind<'_>, name: &str) -> ObjectRef {
        ObjectRef::new(kind, &self.name, name)
    }

    /// Makes the namespace. That is done only once something has to be kept in it.
    pub(crate) async fn create(&self) -> Result<(), ApiError> {
        let manifest = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": self.name}});
        create(&self.cluster, &ObjectRef::new(NAMESPACE, "", &self.name), manifest).await
    }

    pub(crate) async fn load<R: Record>(&self, name: &str) -> Result<Option<R>, Unloaded> {
        let live = self.cluster.api.get(&built_in(CONFIG_MAP), &self.id(CONFIG_MAP, name)).await?;
        Ok(live.as_ref().map(R::from_config_map).transpose()?)
    }

    pub(crate) async fn store(&self, record: &impl Record) -> Result<(), ApiError> {
        self.put(&record.name(), &record.to_config_map(&self.name)).await
    }

    async fn put(&self, name: &str, wanted: &Value) -> Result<(), ApiError> {
        tracing::debug!(record = name, "writing a record");
        let next = |live: Option<&Value>| match live {
            None => Some(Write::Create(wanted.clone())),
            Some(live) if live["data"] == wanted["data"] => None,
            Some(live) => {
                let mut changed = live.clone();
                changed["data"] = wanted["data"].clone();
                Some(Write::Replace(changed))
            }
        };
        converge(&self.cluster, &built_in(CONFIG_MAP), &self.id(CONFIG_MAP, name), next).await.map(drop)
    }

    pub(crate) async fn forget(&self, name: &str) -> Result<(), ApiError> {
        tracing::debug!(record = name, "removing a record");
        let next = |live: Option<&Value>| live.map(|live| plan::write::deletion(live, false));
        converge(&self.cluster, &built_in(CONFIG_MAP), &self.id(CONFIG_MAP, name), next).await.map(drop)
    }

    /// A workflow's own record may be written before any lock has made the namespace.
    pub(crate) async fn change(&self, change: RecordChange) -> Result<(), Error> {
        match change {
            RecordChange::Keep { name, config_map } => {
                let mut stored = self.put(&name, &config_map).await;
                if matches!(stored, Err(ApiError::Missing(_))) {
                    _ = self.create().await;
                    stored = self.put(&name, &config_map).await;
                }
                stored.map_err(|source| Error::RecordNotWritten { name, source })
            }
            RecordChange::Discard { name } => {
                self.forget(&name).await.map_err(|source| Error::RecordNotRemoved { name, source })
            }
        }
    }
}
