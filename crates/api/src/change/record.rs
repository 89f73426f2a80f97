//! What cannot be derived from the cluster again, kept in ConfigMaps. A release must read what earlier ones wrote.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use objects::text::stable_hash;
use objects::{GroupKind, ObjectRef};

use super::{Holder, Task};
use crate::silence::Silence;

pub const DEFAULT_STATE_NAMESPACE: &str = "refloat";
/// Its value is the [`Record::KIND`].
pub const RECORD_LABEL: &str = "refloat.dev/record";
const FORMAT_VERSION: &str = "1";

#[derive(Clone, Debug, thiserror::Error)]
#[error("ConfigMap {namespace}/{name} cannot be used: {problem}")]
pub struct UnusableRecord {
    pub namespace: String,
    pub name: String,
    pub problem: RecordProblem,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum RecordProblem {
    #[error("its format version is {0:?}, and this refloat reads {FORMAT_VERSION}")]
    OtherVersion(String),
    #[error(transparent)]
    Malformed(std::sync::Arc<serde_json::Error>),
    #[error("it holds the record {0}")]
    OtherName(String),
}

pub trait Record: Serialize + DeserializeOwned {
    const KIND: &'static str;

    /// The name of its ConfigMap.
    fn name(&self) -> String;

    fn to_config_map(&self, namespace: &str) -> Value {
        json!({"apiVersion": "v1", "kind": "ConfigMap",
            "metadata": {"name": self.name(), "namespace": namespace, "labels": {RECORD_LABEL: Self::KIND}},
            "data": {"formatVersion": FORMAT_VERSION, "record": format!("{:#}", json!(self))}})
    }

    fn from_config_map(config_map: &Value) -> Result<Self, UnusableRecord> {
        let text = |part: &str, key: &str| config_map[part][key].as_str().unwrap_or_default();
        let (namespace, name) = (text("metadata", "namespace"), text("metadata", "name"));
        let unusable = |problem| UnusableRecord { namespace: namespace.into(), name: name.into(), problem };
        let version = text("data", "formatVersion");
        if version != FORMAT_VERSION {
            return Err(unusable(RecordProblem::OtherVersion(version.into())));
        }
        let record: Self = serde_json::from_str(text("data", "record"))
            .map_err(|error| unusable(RecordProblem::Malformed(error.into())))?;
        if record.name() != name {
            return Err(unusable(RecordProblem::OtherName(record.name())));
        }
        Ok(record)
    }
}

/// A task that has begun. It is written before the first change and removed after the last.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Journal {
    pub user: String,
    pub task: Task,
}

impl Journal {
    pub fn name_of(task: &Task) -> String {
        format!("repair-{}", stable_hash([task.id.as_str()]))
    }
}

impl Record for Journal {
    const KIND: &'static str = "repair";

    fn name(&self) -> String {
        Journal::name_of(&self.task)
    }
}

/// What `up` knows of a tree that Argo CD does not. It stays until `down --all`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Stack {
    pub id: String,
    /// The Applications and ApplicationSets that start the tree.
    pub roots: BTreeSet<ObjectRef>,
    /// What the root declares or the tree's Jobs make, and was not there before.
    pub created: BTreeSet<ObjectRef>,
    /// The objects that install Argo CD, and were not there before.
    pub prerequisites: BTreeSet<ObjectRef>,
    /// The Jobs that were seen Complete. A TTL may have removed them since.
    pub done: BTreeSet<ObjectRef>,
}

impl Record for Stack {
    const KIND: &'static str = "stack";

    fn name(&self) -> String {
        format!("stack-{}", self.id)
    }
}

/// A `down` that has begun. What led to an object, such as the Subscription of a CSV, may be deleted before it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Teardown {
    /// As on the command line.
    pub target: String,
    /// Whether anything has been deleted yet. From then on its pauses stay until it is finished.
    #[serde(default, rename = "hasDeleted")]
    pub has_deleted: bool,
    /// The UIDs of all that is to go, by kind and namespace.
    pub members: BTreeMap<GroupKind, BTreeMap<String, BTreeSet<String>>>,
}

impl Record for Teardown {
    const KIND: &'static str = "teardown";

    fn name(&self) -> String {
        format!("teardown-{}", stable_hash([self.target.as_str()]))
    }
}

/// The pause of one Application, one app's exemption from its ApplicationSet, or the suspension of an object of Flux.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Hold {
    pub object: ObjectRef,
    pub uid: Option<String>,
    pub generated: Option<String>,
    /// `spec.syncPolicy.automated`, a set's `spec.ignoreApplicationDifferences` or Flux's `spec.suspend`, as it was.
    pub original: Value,
    /// Whether `automated` had to go, since Argo CD before 3.1 has no `enabled`.
    pub removed: bool,
    pub since: Timestamp,
    pub holders: Vec<Holder>,
}

impl Hold {
    pub fn name_of(object: &ObjectRef, generated: Option<&str>) -> String {
        format!("pause-{}", stable_hash([object.to_string().as_str(), generated.unwrap_or_default()]))
    }
}

impl Record for Hold {
    const KIND: &'static str = "pause";

    fn name(&self) -> String {
        Hold::name_of(&self.object, self.generated.as_deref())
    }
}

impl Record for Silence {
    const KIND: &'static str = "silence";

    fn name(&self) -> String {
        format!("silence-{}", self.cause.as_deref().unwrap_or_default())
    }
}
