//! How much of a repository `check` has looked at.

use schemars::JsonSchema;
use serde::Serialize;

/// Counts of files: manifests, kustomizations, patches, and the templates and values of charts.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Coverage {
    /// Those that a root leads to, which were checked together with all that is deployed beside them.
    pub deployed: usize,
    /// Those that were checked without the app that deploys them.
    pub alone: usize,
    /// Those that were not checked at all. `reasons` names them.
    pub unchecked: usize,
    pub reasons: Vec<Unchecked>,
    /// Those that the setting `exclude` leaves out.
    pub excluded: usize,
    /// How many apps and folders lack a part that is not at hand, such as a remote chart. `gaps` names them.
    pub incomplete: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Unchecked {
    pub why: String,
    pub files: Vec<String>,
}

impl Coverage {
    /// Whether everything was checked that the settings do not leave out.
    pub fn is_complete(&self) -> bool {
        self.unchecked == 0 && self.incomplete == 0
    }
}

/// What `check --init` answers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct ProposedSettings {
    pub file: String,
    pub text: String,
    /// It is false in a dry run, and if the file exists.
    pub written: bool,
}
