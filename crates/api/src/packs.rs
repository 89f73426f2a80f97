//! What `pack list` and `pack test` answer.

use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct PackSummary {
    pub name: String,
    /// It is missing for a built-in pack.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The API groups that it describes.
    pub groups: Vec<String>,
    pub rules: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct CaseOutcome {
    pub file: String,
    pub line: u64,
    pub name: String,
    /// How the answer differs from the expected one. The case has passed if this is empty.
    pub mismatches: Vec<String>,
    pub objects: Vec<Observation>,
}

/// What the packs make of one object of a case.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Observation {
    /// As `Kind/name`.
    pub object: String,
    pub results: serde_json::Value,
    /// The expressions that gave no answer for it, and why.
    pub notes: Vec<String>,
}
