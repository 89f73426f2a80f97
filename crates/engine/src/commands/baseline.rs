//! The findings of `check` or `diagnose` that a team has accepted for now, so that only new ones fail a build.

use std::collections::BTreeSet;
use std::path::Path;

use api::report::{Cause, Report};
use api::{API_VERSION, Severity};
use serde_json::{Value, json};

use crate::error::{BaselineError, CommandError, Error};

const FORMAT_VERSION: u64 = 1;

/// Takes the causes that the baseline lists out of a diagnosis. With `update`, the baseline is first written anew.
pub fn apply_baseline(report: &mut Report, path: &Path, update: bool) -> Result<(), Error> {
    // One fault has the same id on every cluster.
    let key = |cause: &Cause| cause.context.as_ref().map_or(cause.id.clone(), |name| format!("{name}/{}", cause.id));
    // What is only `info` is not accepted, since it would stay hidden once it had become an error.
    let is_alarm = |cause: &Cause| cause.severity > Severity::Info;
    if update {
        let alarms = report.causes.iter().flat_map(Cause::on_each_cluster).filter(|cause| is_alarm(cause));
        save(path, &Vec::from_iter(alarms.map(|cause| Cause { id: key(cause), ..cause.clone() })))?;
    }
    let (accepted, count) = (load(path)?, report.causes.len());
    // A fault on several spokes is accepted for each of them, and is new as soon as another has it.
    report.causes.retain(|cause| !cause.on_each_cluster().iter().all(|one| accepted.contains(&key(one))));
    report.ignored = count - report.causes.len();
    if let Some(comparison) = &mut report.comparison {
        comparison.new.retain(|id| !accepted.contains(id));
    }
    Ok(())
}

/// The ids of the accepted findings.
pub(super) fn load(path: &Path) -> Result<BTreeSet<String>, Error> {
    Ok(read(path).map_err(|source| CommandError::Baseline { path: path.into(), source })?)
}

fn read(path: &Path) -> Result<BTreeSet<String>, BaselineError> {
    let text = cluster::dump::read_text(path).map_err(|why| BaselineError::Unreadable(why.into()))?;
    let baseline: Value = serde_json::from_str(&text).map_err(BaselineError::NotJson)?;
    match (baseline["formatVersion"].as_u64(), baseline["findings"].as_array()) {
        (Some(FORMAT_VERSION), Some(findings)) => {
            Ok(findings.iter().filter_map(|finding| finding["id"].as_str()).map(String::from).collect())
        }
        (Some(found), _) if found > FORMAT_VERSION => Err(BaselineError::Newer { found, known: FORMAT_VERSION }),
        _ => Err(BaselineError::Shape),
    }
}

/// Only the ids are read back. Each finding's rule and file are there for whoever reviews a change to the baseline.
pub(super) fn save(path: &Path, causes: &[Cause]) -> Result<(), Error> {
    // Whatever else is under that name is not to be overwritten.
    if path.metadata().is_ok_and(|metadata| metadata.len() > 0) {
        load(path)?;
    }
    let entry = |cause: &Cause| json!({"id": cause.id, "rule": cause.rule, "file": cause.location.as_ref().map(|place| &place.file)});
    let findings: Vec<_> = causes.iter().map(entry).collect();
    let baseline =
        json!({"apiVersion": API_VERSION, "kind": "Baseline", "formatVersion": FORMAT_VERSION, "findings": findings});
    std::fs::write(path, format!("{baseline:#}\n"))
        .map_err(|source| CommandError::NotWritten { path: path.into(), source }.into())
}
