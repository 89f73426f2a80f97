//! The arguments of `check` for a pull request.

use std::path::PathBuf;

use api::push::Impact;
use clap::{Args, ValueEnum};

use super::Format;

#[derive(Debug, Args)]
pub(crate) struct Pipeline {
    /// Compare with the commit at which HEAD left REF: report only new findings, and show what the push will do
    #[arg(long, value_name = "REF", conflicts_with_all = ["fix", "update_baseline"])]
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub(crate) base: Option<String>,

    /// With --base, the effects that give exit status 1, separated by commas [default: refused]
    #[arg(long, value_name = "IMPACT", value_delimiter = ',')]
    fail_on: Vec<FailOn>,

    /// Also write the result to a file, in one of the formats of --output; may be repeated
    #[arg(long = "report", value_name = "FORMAT=FILE", value_parser = parse_report)]
    pub(crate) reports: Vec<(Format, PathBuf)>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum FailOn {
    None,
    Refused,
    Destructive,
    Disruptive,
}

impl Pipeline {
    pub(crate) fn failing_impacts(&self) -> Vec<Impact> {
        let impact = |named: &FailOn| match named {
            FailOn::None => None,
            FailOn::Refused => Some(Impact::Refused),
            FailOn::Destructive => Some(Impact::Destructive),
            FailOn::Disruptive => Some(Impact::Disruptive),
        };
        if self.fail_on.is_empty() { vec![Impact::Refused] } else { self.fail_on.iter().filter_map(impact).collect() }
    }

    /// It is no error, since a pipeline passes the same arguments on a push, which has no base.
    pub(crate) fn warn_of_idle_flag(&self) {
        if self.base.is_none() && !self.fail_on.is_empty() {
            tracing::warn!("--fail-on does nothing without --base, since only a comparison has effects");
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("write it as FORMAT=FILE, with text, json, yaml, markdown, sarif, github, gitlab or junit")]
struct NotAReport;

fn parse_report(text: &str) -> Result<(Format, PathBuf), NotAReport> {
    let (format, file) = text.split_once('=').filter(|(_, file)| !file.is_empty()).ok_or(NotAReport)?;
    let format = Format::from_str(format, false).ok().filter(|format| *format != Format::Html).ok_or(NotAReport)?;
    Ok((format, file.into()))
}
