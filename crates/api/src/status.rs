//! What `status` answers: the cluster on one screen.

use schemars::JsonSchema;
use serde::Serialize;

use objects::ObjectRef;

use crate::Gap;

#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    /// The OpenShift release, if this is OpenShift.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    pub nodes: Vec<Item>,
    pub pools: Vec<Item>,
    pub platform: Vec<Item>,
    pub operators: Vec<Item>,
    /// In the order of their waves.
    pub applications: Vec<Item>,
    /// Flux's Kustomizations, each after those that it depends on.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub kustomizations: Vec<Item>,
    /// Flux's HelmReleases, in the same order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub releases: Vec<Item>,
    /// Flux's sources.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<Item>,
    /// The clusters to which the apps deploy, if those were followed. Each is an object of the kind `Cluster`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub spokes: Vec<Item>,
    /// The causes that lie in none of the above.
    pub causes: Vec<Item>,
    pub errors: usize,
    pub warnings: usize,
    /// The causes that are silenced. They count as neither of the above.
    pub silenced: usize,
    pub gaps: Vec<Gap>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Item {
    pub object: ObjectRef,
    pub ready: bool,
    pub state: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wave: Option<i64>,
    /// The rules of the causes that hold it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub held_by: Vec<&'static str>,
    /// Whether all of those causes are silenced.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub silenced: bool,
}
