//! What `fix --branch` answers.

use objects::ObjectRef;
use objects::text::enumerate;
use schemars::JsonSchema;
use serde::Serialize;

use crate::Gap;
use crate::correction::Form;
use crate::report::Location;

#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GitFix {
    pub state: State,
    /// The fields that render differently after the edit. No other does.
    pub edits: Vec<FieldEdit>,
    /// The edit to the files, with `…` for each value that may be secret.
    pub diff: String,
    /// The commit's message.
    pub message: String,
    /// The commit that the edit is made on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// The remote that has the branch now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pushed_to: Option<String>,
    /// The address of the pull request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pull_request: Option<String>,
    /// The causes that the edit does not repair.
    pub left: Vec<Unrepaired>,
    pub notes: Vec<String>,
    /// What could not be read, if that is too much for a verdict.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub gaps: Vec<Gap>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    #[default]
    NoEdit,
    Proposed,
    Unconfirmed,
    Declined,
    Committed,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct FieldEdit {
    /// The id of the cause that it repairs.
    pub cause: String,
    pub app: String,
    /// The spoke on which the app has the fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster: Option<String>,
    pub object: ObjectRef,
    /// Empty for an object that is added.
    pub field: String,
    /// Such as `8081 → 8080`. For a value that may be secret it is `changed`, `added` or `removed`.
    pub change: String,
    /// The file and line of the edit, as they are in the commit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<Location>,
}

/// Each distinct change in words, with the apps and clusters in which it is made.
pub fn describe<'e>(edits: impl IntoIterator<Item = &'e FieldEdit>) -> Vec<(String, String)> {
    let mut changes: Vec<(String, Vec<String>)> = Vec::new();
    for edit in edits {
        let field = if edit.field.is_empty() { String::new() } else { format!(", {}", edit.field) };
        let what = format!("{}{field}: {}", edit.object, edit.change);
        let cluster = edit.cluster.as_ref().map(|name| format!(" on cluster {name}")).unwrap_or_default();
        let place = format!("{}{cluster}", edit.app);
        match changes.iter_mut().find(|(known, _)| *known == what) {
            Some((_, places)) => places.push(place),
            None => changes.push((what, vec![place])),
        }
    }
    changes.into_iter().map(|(what, places)| (what, format!("in {}", enumerate(places)))).collect()
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Unrepaired {
    pub cause: String,
    pub rule: &'static str,
    pub summary: String,
    pub why: String,
    /// The lines to look at.
    pub locations: Vec<Location>,
    /// The sort of value with which it can be repaired.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub needs: Option<Form>,
    /// Values that might be right.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<String>,
}
