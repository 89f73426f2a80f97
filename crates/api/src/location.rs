//! A line of a repository.

use schemars::JsonSchema;
use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Location {
    /// Relative to the folder that was checked.
    pub file: String,
    pub line: usize,
    /// That line, with `…` for a value that may be secret. Empty in a Secret.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub snippet: String,
}
