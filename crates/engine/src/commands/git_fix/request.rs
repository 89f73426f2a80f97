//! What the user asks for, and which causes that means.

use std::collections::BTreeMap;

use api::Severity;
use api::correction::Edit;
use api::report::{Cause, Report};
use objects::text::{did_you_mean, enumerate};

use super::values;
use crate::commands::check_request::CheckRequest;
use crate::error::Error;

#[derive(Clone, Debug, Default)]
pub struct GitFixRequest {
    /// The repository, and the settings with which the edit is checked.
    pub check: CheckRequest,
    /// The causes to repair. With none, it is each that has an edit.
    pub ids: Vec<String>,
    /// The value for each cause, by its id. One without an id is for the only cause that takes a value.
    pub values: Vec<(Option<String>, String)>,
    /// Whether to set back what changed, even if the fault cannot be tied to it.
    pub set_back: bool,
    /// The commit to set back to, in place of one from the app's history.
    pub earlier: Option<String>,
    /// Whether an edit may change other apps in the same way.
    pub shared: bool,
}

/// What is wrong with the request itself.
#[derive(Debug, thiserror::Error)]
pub(super) enum GitFixError {
    #[error("there is no cause with the id {id}, or it has gone{hint}")]
    NoCause { id: String, hint: String },
    #[error("none of the causes takes a value")]
    ValueUnused,
    #[error("the causes {} each take a value; name one, or write the value as ID=VALUE", enumerate(.0))]
    ValueAmbiguous(Vec<String>),
    #[error("--set-back needs the id of a cause, since there are several")]
    SetBackAmbiguous,
    /// The value is not repeated, since it may be a secret that was typed by mistake.
    #[error("the value for {id} must be {expected}")]
    BadValue { id: String, expected: &'static str },
}

impl From<GitFixError> for Error {
    fn from(error: GitFixError) -> Self {
        Error::GitFix(error.into())
    }
}

pub(super) fn has_edit(cause: &Cause) -> bool {
    !cause.remedy.corrections.is_empty() || !cause.remedy.patches.is_empty()
}

pub(super) fn is_hotfix(cause: &Cause) -> bool {
    cause.remedy.corrections.iter().any(|correction| matches!(correction.edit, Edit::Adopt(_)))
}

pub(super) fn selected<'r>(report: &'r Report, request: &GitFixRequest) -> Result<Vec<&'r Cause>, GitFixError> {
    // A fault on several spokes has an app, and so an edit, on each. The id of the whole stands for all of them.
    let parts = || report.causes.iter().flat_map(|whole| whole.on_each_cluster().iter().map(move |part| (whole, part)));
    let ids = || parts().flat_map(|(whole, part)| [whole.id.as_str(), part.id.as_str()]);
    let mut named = request.ids.iter().chain(request.values.iter().filter_map(|(id, _)| id.as_ref()));
    if let Some(id) = named.find(|id| ids().all(|known| known != *id)) {
        return Err(GitFixError::NoCause { id: id.clone(), hint: did_you_mean(id, ids()) });
    }
    let is_wanted = |(whole, cause): &(&Cause, &Cause)| match request.ids.is_empty() {
        true if cause.silenced.is_some() => false,
        true => is_hotfix(cause) || (cause.severity > Severity::Info && (has_edit(cause) || !cause.background)),
        false => request.ids.contains(&cause.id) || request.ids.contains(&whole.id),
    };
    let causes: Vec<_> = parts().filter(is_wanted).map(|(_, cause)| cause).collect();
    if request.set_back && request.ids.is_empty() && causes.len() > 1 {
        return Err(GitFixError::SetBackAmbiguous);
    }
    Ok(causes)
}

/// The values by the ids of their causes.
pub(super) fn given_values<'r>(
    report: &'r Report,
    causes: &[&'r Cause],
    request: &'r GitFixRequest,
) -> Result<BTreeMap<&'r str, &'r str>, GitFixError> {
    let takes_one = |cause: &&Cause| values::form_of(cause).is_some() && causes.iter().any(|one| one.id == cause.id);
    // Each taker with the id of its whole, since one value serves a fault on all its spokes.
    let parts = |whole: &'r Cause| whole.on_each_cluster().iter().filter(takes_one).map(|part| (&*whole.id, &*part.id));
    let takers: Vec<(&str, &str)> = report.causes.iter().flat_map(parts).collect();
    let mut values = BTreeMap::new();
    for (id, value) in &request.values {
        let is_meant = |(whole, part): &&(&str, &str)| id.as_deref().is_none_or(|id| id == *whole || id == *part);
        let (mut wholes, parts): (Vec<&str>, Vec<&str>) = takers.iter().filter(is_meant).copied().unzip();
        wholes.dedup();
        match wholes.len() {
            0 => return Err(GitFixError::ValueUnused),
            1 => values.extend(parts.into_iter().map(|part| (part, value.as_str()))),
            _ => return Err(GitFixError::ValueAmbiguous(wholes.into_iter().map(String::from).collect())),
        }
    }
    Ok(values)
}
