//! The keys of a pack's file. Their comments go into the JSON schema, and so into editors.

use std::collections::BTreeMap;

use objects::Value;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::source::{Cel, Names, Scalar, Text};

/// A pack tells refloat about the custom resources of one operator.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Pack")]
pub(crate) struct File {
    /// The pack's name. That of a built-in pack replaces it.
    pub(crate) name: Scalar,
    pub(crate) kinds: Vec<Description>,
    /// What `refloat pack test` runs.
    #[serde(default)]
    pub(crate) cases: Vec<Case>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Description {
    /// One API group or several, with wildcards.
    pub(crate) group: Names,
    /// One kind or several, with wildcards.
    pub(crate) kind: Names,
    /// An expression that limits the description to some objects.
    pub(crate) when: Option<Cel>,
    /// The names of the operator's Deployments or StatefulSets, with wildcards.
    pub(crate) controller: Option<Names>,
    /// The first entry that holds speaks. If none does, convention judges the object.
    #[serde(default)]
    pub(crate) health: Vec<Verdict>,
    /// What an unready object waits for, besides what it owns and what its message names.
    pub(crate) waits_for: Option<Vec<Edge>>,
    /// The name of a Secret that the object makes.
    pub(crate) makes_secret: Option<Text>,
    /// What the runs of one job share. A failed run stops counting once a later one has finished.
    pub(crate) series: Option<Text>,
    /// Whether the operator erases data when the object is deleted.
    pub(crate) holds_data: Option<Cel>,
    #[serde(default)]
    pub(crate) finalizers: Vec<Finalizer>,
    #[serde(default)]
    pub(crate) rules: Vec<Rule>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Verdict {
    pub(crate) state: State,
    /// An expression for a list or a map. The entry holds if `when` does for any `item` of it.
    pub(crate) each: Option<Cel>,
    pub(crate) when: Option<Cel>,
    pub(crate) message: Option<Text>,
    pub(crate) remedy: Option<Text>,
    /// For `failed`.
    #[serde(default)]
    pub(crate) severity: Severity,
    /// For `progressing`: how long that is normal. The default is `30m`.
    pub(crate) patience: Option<Scalar>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum State {
    Ready,
    Progressing,
    Failed,
    Suspended,
}

#[derive(Clone, Copy, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Severity {
    #[default]
    Error,
    Warning,
    Info,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Edge {
    /// An expression for a list or a map. There is one edge for each `item` of it.
    pub(crate) each: Option<Cel>,
    pub(crate) when: Option<Cel>,
    pub(crate) kind: Text,
    pub(crate) group: Option<Text>,
    /// The default is the object's own, and `*` stands for all.
    pub(crate) namespace: Option<Text>,
    pub(crate) name: Option<Text>,
    /// In place of a name, the labels that the objects have.
    #[serde(default)]
    pub(crate) labels: BTreeMap<String, Text>,
    /// Whether a named object that does not exist is the cause.
    #[serde(default)]
    pub(crate) required: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Finalizer {
    pub(crate) name: Names,
    /// What the controller does before it removes the finalizer, such as `deletes the queue from its broker`.
    pub(crate) does: Text,
    /// Whether refloat must never offer to strip it.
    #[serde(default)]
    pub(crate) keep: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Rule {
    /// Lower-case words with hyphens, named for the fault.
    pub(crate) id: Scalar,
    /// The default is `[cluster]`.
    #[serde(rename = "in")]
    #[schemars(with = "Option<OneOrMore>")]
    pub(crate) places: Option<Names>,
    pub(crate) each: Option<Cel>,
    pub(crate) when: Option<Cel>,
    pub(crate) summary: Text,
    /// What to do, starting in lower case.
    pub(crate) remedy: Text,
    #[serde(default)]
    pub(crate) severity: Severity,
    /// The path of the field at fault, as in `spec.copies`.
    pub(crate) field: Option<Text>,
    /// Whether the rule counts only if the object waits for nothing that is unready.
    #[serde(default)]
    pub(crate) unless_waiting: bool,
    pub(crate) title: Option<String>,
    pub(crate) why: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Place {
    #[default]
    Cluster,
    Repository,
}

#[derive(JsonSchema)]
#[serde(untagged)]
#[expect(dead_code, reason = "it only describes a key in the schema")]
enum OneOrMore {
    One(Place),
    More(Vec<Place>),
}

impl Place {
    pub(crate) const ALL: [Place; 2] = [Place::Cluster, Place::Repository];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Place::Cluster => "cluster",
            Place::Repository => "repository",
        }
    }
}

impl Rule {
    pub(crate) fn applies_in(&self, place: Place) -> bool {
        self.places.as_ref().map_or(place == Place::Cluster, |places| places.exact().any(|name| name == place.name()))
    }
}

impl From<Severity> for api::Severity {
    fn from(severity: Severity) -> Self {
        match severity {
            Severity::Error => api::Severity::Error,
            Severity::Warning => api::Severity::Warning,
            Severity::Info => api::Severity::Info,
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Case {
    pub(crate) name: Scalar,
    /// The objects. Whatever is not among them does not exist.
    #[schemars(with = "Vec<serde_json::Map<String, serde_json::Value>>")]
    pub(crate) given: Vec<Value>,
    /// Every error and warning.
    pub(crate) expect: Vec<Expected>,
    #[serde(default, rename = "in")]
    pub(crate) place: Place,
    /// The time of the diagnosis. By default all that is given has lasted very long.
    pub(crate) now: Option<jiff::Timestamp>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Expected {
    /// The object, as `Kind/name`.
    pub(crate) cause: String,
    pub(crate) rule: Option<String>,
    pub(crate) severity: Option<Severity>,
    /// A part of its summary, evidence or remedy.
    pub(crate) says: Option<String>,
}
