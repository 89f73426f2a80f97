//! What has changed on a cluster. The JSON form is a promise: fields may be added, never changed or removed.

use jiff::Timestamp;
use objects::ObjectRef;
use schemars::JsonSchema;
use serde::Serialize;

use crate::{Gap, Location, Severity};

/// What `history` answers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct History {
    /// Where the timeline begins, if it was limited.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<Timestamp>,
    /// The newest first.
    pub changes: Vec<Change>,
    /// How many more changes are on record before `since`.
    pub earlier: usize,
    pub gaps: Vec<Gap>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum ChangeKind {
    ClusterUpdate,
    MachineConfig,
    Sync,
    Release,
    OperatorUpdate,
    Creation,
    Edit,
    Refloat,
    Rollout,
    NodeJoined,
    NodeBoot,
    NodeReady,
}

impl ChangeKind {
    /// Whether a change of this kind applies manifests, and so can be what started a rollout.
    pub fn delivers(self) -> bool {
        matches!(self, ChangeKind::Sync | ChangeKind::Release | ChangeKind::OperatorUpdate)
    }

    /// Whether a change of this kind is one write by a person or by refloat.
    pub fn is_direct(self) -> bool {
        matches!(self, ChangeKind::Creation | ChangeKind::Edit | ChangeKind::Refloat)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum ChangeState {
    /// It is under way, or what it brought has never worked.
    Unfinished,
    Failed,
}

/// One change that the cluster has on record.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Change {
    /// When it began.
    pub at: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ended: Option<Timestamp>,
    pub kind: ChangeKind,
    pub object: ObjectRef,
    /// The name of a Helm release whose `object` is only its record.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub release: Option<String>,
    /// The revision, commit or version before it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<ChangeState>,
    /// Whether an earlier revision still works, and this one does not.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub earlier_works: bool,
    /// The user, or else the program that a person used.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    /// The change that started this one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub via: Option<Via>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub differences: Vec<Difference>,
    /// What its record says in words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// Known with `--repo`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<Commit>,
}

/// A sync, release, operator update or edit that started a rollout.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Via {
    pub at: Timestamp,
    pub kind: ChangeKind,
    pub object: ObjectRef,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub release: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum How {
    Added,
    Removed,
    Changed,
}

/// One field that differs. A value that may be secret has neither `from` nor `to`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Difference {
    /// Such as `image` or `variable DB_ADDR`.
    pub field: String,
    /// Named only if the pod has several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub container: Option<String>,
    pub how: How,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<String>,
    /// The keys that lead to the field in the object's manifest. An item of a list has its name for a key.
    #[serde(skip)]
    pub path: Vec<String>,
    /// The line that sets it, known with `--repo`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<Location>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Commit {
    pub id: String,
    pub author: String,
    pub subject: String,
}

/// How a diagnosis differs from that of an earlier snapshot.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct Comparison {
    /// When the earlier snapshot was taken.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<Timestamp>,
    /// The ids of the errors and warnings that were absent then, or only `info`.
    pub new: Vec<String>,
    pub gone: Vec<FormerCause>,
    /// Earlier causes whose objects were not read this time, so that they may still be there.
    pub unknown: Vec<FormerCause>,
    /// What the cluster has recorded in between, the newest first.
    pub changes: Vec<Change>,
    /// The objects that differ in other ways. Those that a controller makes are left out.
    pub objects: Vec<ObjectDifference>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct FormerCause {
    pub id: String,
    pub rule: &'static str,
    pub severity: Severity,
    pub summary: String,
    pub object: ObjectRef,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct ObjectDifference {
    pub object: ObjectRef,
    pub how: How,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub differences: Vec<Difference>,
}

impl Change {
    pub fn new(kind: ChangeKind, object: &ObjectRef, at: Timestamp) -> Self {
        Change {
            at,
            ended: None,
            kind,
            object: object.clone(),
            release: None,
            from: None,
            to: None,
            state: None,
            earlier_works: false,
            by: None,
            via: None,
            differences: Vec::new(),
            note: None,
            commit: None,
        }
    }

    /// The same change, with the revisions before and after it.
    pub fn between(self, from: Option<impl ToString>, to: Option<impl ToString>) -> Self {
        Change { from: from.map(|from| from.to_string()), to: to.map(|to| to.to_string()), ..self }
    }

    pub fn as_via(&self) -> Via {
        let Change { at, kind, object, release, from, to, by, .. } = self.clone();
        Via { at, kind, object, release, from, to, by }
    }

    /// The revisions before and after the sync that this change is, or that started it.
    pub fn synced(&self) -> Option<(Option<&str>, &str)> {
        let (kind, from, to) = match &self.via {
            Some(via) => (via.kind, &via.from, &via.to),
            None => (self.kind, &self.from, &self.to),
        };
        Some((from.as_deref(), to.as_deref()?)).filter(|_| kind == ChangeKind::Sync)
    }
}

impl Difference {
    /// A difference whose values are not shown.
    pub fn new(field: impl Into<String>, how: How) -> Self {
        Difference { field: field.into(), container: None, how, from: None, to: None, path: Vec::new(), location: None }
    }
}

impl How {
    /// How a field differs, given whether it was there before and is there now.
    pub fn of(was_there: bool, is_there: bool) -> Self {
        match (was_there, is_there) {
            (false, _) => How::Added,
            (_, false) => How::Removed,
            _ => How::Changed,
        }
    }
}
