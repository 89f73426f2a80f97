//! What `check --base` answers: how a push changes what is deployed, and what the sync will then do.

use std::fmt;

use objects::ObjectRef;
use schemars::JsonSchema;
use serde::Serialize;

#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Push {
    /// The revision as it was given.
    pub base: String,
    /// The commit that was compared with, which is the merge base of `base` and `HEAD`.
    pub commit: String,
    /// How many findings are left out because the base has them too.
    pub known: usize,
    /// How many findings only the base has.
    pub gone: usize,
    /// The gravest come first.
    pub effects: Vec<Effect>,
    pub differences: Vec<Difference>,
    /// The changed files that may hold manifests or values, and that are not deployed or were not fully rendered.
    pub unrendered_files: Vec<String>,
    /// How many apps, folders and files could not be checked, and are not like that in the base.
    pub newly_unchecked: usize,
    /// The entries that the push adds to `exclude` and `ignore`. They were not obeyed.
    pub loosened: Vec<Loosened>,
    /// The other settings that the push changes, and that decide what is rendered or found. They were obeyed.
    pub changed_settings: Vec<&'static str>,
}

/// An entry of the settings that would hide a part of the push that adds it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Loosened {
    /// `exclude` or `ignore`.
    pub setting: &'static str,
    pub entry: String,
    /// The ids of the new findings that it would hide.
    pub findings: Vec<String>,
    /// The changed files that it would leave out.
    pub files: Vec<String>,
}

/// Something that the sync will do, to one object or to many.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Effect {
    /// The kind of effect, such as `delete-data` or `restart`.
    pub id: &'static str,
    pub impact: Impact,
    pub summary: String,
    pub places: Vec<Place>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Impact {
    Note,
    /// It restarts, removes or interrupts something.
    Disruptive,
    /// The API server will refuse the change, so the sync fails.
    Refused,
    /// It can lose data.
    Destructive,
}

impl fmt::Display for Impact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Impact::Note => "note",
            Impact::Disruptive => "disruptive",
            Impact::Refused => "refused",
            Impact::Destructive => "destructive",
        })
    }
}

/// One difference, with all the places that have it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Difference {
    pub change: Change,
    /// Lines that start with `+` or `-`, below lines that start with `@@` and give the field's path. A value that may
    /// be secret is `…`.
    pub diff: Vec<String>,
    pub places: Vec<Place>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    Removed,
    Changed,
    /// Another app had the object before.
    Moved,
    Added,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct Place {
    #[serde(flatten)]
    pub target: Target,
    pub object: ObjectRef,
}

/// What deploys an object, and where to.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct Target {
    pub root: String,
    /// Empty for the cluster to which the root is applied.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub cluster: String,
    /// Missing for the root's own objects, and for a piece that no app leads to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub app: Option<ObjectRef>,
}
