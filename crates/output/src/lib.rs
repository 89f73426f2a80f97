//! Turns results into text for people, and into JSON or YAML for scripts. The caller prints them.
//!
//! The text has ANSI styles, which the caller strips if they are not wanted. All text from a cluster goes through
//! [`clean`] first.

pub mod change;
pub mod checked;
pub mod comment;
mod ending;
mod explain;
pub mod git_fix;
mod history;
pub mod html;
pub mod incidents;
mod layout;
pub mod markdown;
mod owner;
pub mod packs;
pub mod pipeline;
mod push;
mod readiness;
mod report;
pub mod series;
mod silences;
mod spread;
pub mod stack;
mod status;
mod step;

use api::outcome::{Ending, Outcome};
use api::report::Report;
use api::{API_VERSION, Gap, Severity};
use serde::Serialize;

pub use explain::{rule_list, rule_page, rules_markdown};
pub use history::history;
pub use layout::{Layout, clean};
pub use owner::ownership;
pub use report::report;
pub use silences::silences;
pub use status::status;

/// The program's exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Fine = 0,
    /// Errors were found. With `--strict`, warnings count too.
    Found = 1,
    CouldNotRun = 2,
}

impl Exit {
    /// `failing_from` is the lowest severity that makes the command fail.
    pub fn of(errors: usize, warnings: usize, gaps: &[Gap], failing_from: Severity) -> Self {
        if errors > 0 || (warnings > 0 && failing_from <= Severity::Warning) {
            Exit::Found
        } else if gaps.iter().any(Gap::bars_verdict) {
            Exit::CouldNotRun
        } else {
            Exit::Fine
        }
    }

    pub fn of_outcome(outcome: &Outcome, failing_from: Severity) -> Self {
        match outcome.ending {
            Ending::DryRun => Exit::Fine,
            Ending::Unconfirmed | Ending::MissingRights => Exit::CouldNotRun,
            _ if !outcome.reached => Exit::Found,
            _ => outcome.report.as_ref().map_or(Exit::Fine, |report| Exit::of_report(report, failing_from)),
        }
    }

    pub fn of_report(report: &Report, failing_from: Severity) -> Self {
        match Exit::of(report.count(Severity::Error), report.count(Severity::Warning), &report.gaps, failing_from) {
            Exit::Fine if failing_from <= Severity::Warning && readiness::is_open(report) => Exit::CouldNotRun,
            exit => exit,
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Versioned<'a, T> {
    api_version: &'static str,
    #[serde(flatten)]
    body: &'a T,
}

fn versioned<T: Serialize>(body: &T) -> Versioned<'_, T> {
    Versioned { api_version: API_VERSION, body }
}

#[derive(Debug, thiserror::Error)]
pub enum FormatError {
    #[error("the result cannot be written as JSON: {0}")]
    Json(#[from] serde_json::Error),
    #[error("the result cannot be written as YAML: {0}")]
    Yaml(#[source] Box<dyn std::error::Error + Send + Sync>),
}

pub fn json(result: &impl Serialize) -> Result<String, FormatError> {
    Ok(serde_json::to_string_pretty(&versioned(result))? + "\n")
}

/// JSON on one line, for a stream of results.
pub fn json_line(result: &impl Serialize) -> Result<String, FormatError> {
    Ok(serde_json::to_string(&versioned(result))? + "\n")
}

pub fn yaml(result: &impl Serialize) -> Result<String, FormatError> {
    serde_saphyr::to_string(&versioned(result)).map_err(|error| FormatError::Yaml(error.into()))
}

/// The error message of a command that could not run.
pub fn error(message: &str) -> String {
    format!("{}: {}\n", layout::paint(layout::severity(Severity::Error), "error"), clean(message))
}
