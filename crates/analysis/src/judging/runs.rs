//! Runs, such as builds and backups. One that has failed stops mattering once a later one of its series has finished.

use std::collections::HashMap;

use jiff::Timestamp;
use objects::text::pattern;
use objects::{Object, Value};

use crate::conventions::signs::{self, Reach};
use crate::conventions::words::{self, Tone};
use crate::inventory::Inventory;
use crate::packs::Described;

/// The last words of the kinds whose objects do one piece of work and then stay as its record.
const RUNS: [&str; 13] = [
    "backup",
    "build",
    "execution",
    "experiment",
    "job",
    "migration",
    "order",
    "request",
    "restore",
    "revision",
    "run",
    "snapshot",
    "workflow",
];
/// No real run is nested deeper, and a forged chain of owners may be a circle.
const MAX_OWNERS: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Outcome {
    Failure,
    Success,
}

/// How the latest run has ended that came after the object, or after a run that it is a part of.
pub(crate) fn successor<'a>(inventory: &Inventory<'a>, object: &'a Object) -> Option<Outcome> {
    let lineage = std::iter::successors(Some(object), |child| inventory.parent(child));
    lineage.take(MAX_OWNERS).find_map(|run| {
        let own = series(run)?;
        let latest = inventory.remember(format!("{}/{}", run.kind(), run.namespace()), || {
            let mut latest = LatestRuns::default();
            for other in inventory.within(run.kind(), run.namespace()) {
                if let Some((outcome, key)) = outcome(other).and_then(|outcome| Some((outcome, series(other)?))) {
                    let known = latest.0.entry(key).or_insert((other.created(), outcome));
                    *known = (other.created(), outcome).max(*known);
                }
            }
            latest
        });
        let &(time, outcome) = latest.0.get(&own)?;
        (run.created().is_some() && time > run.created()).then_some(outcome)
    })
}

/// When the latest finished run of each series was made, and how it has ended.
#[derive(Default)]
struct LatestRuns(HashMap<String, (Option<Timestamp>, Outcome)>);

/// What the runs of one job have in common: the name without its number, time or random ending.
fn series(run: &Object) -> Option<String> {
    if let Some(series) = Described::of(run).series() {
        return Some(series.into());
    }
    let has_end =
        |status: &Value| ["completionTime", "completionTimestamp", "finishedAt"].iter().any(|key| status.has(key));
    let is_run = words::split(run.kind().name).last().is_some_and(|word| RUNS.contains(&word.as_str()));
    if !is_run && !has_end(run.get("status")) {
        return None;
    }
    let numbered = pattern!(r"(?:-(?:[a-z]*[0-9][a-z0-9]*|[bcdfghj-np-tv-z]{5}))+$");
    let stem = run.text("refloat.spec.stem").map_or_else(|| numbered.replace(run.name(), ""), Into::into);
    // The steps of one run are siblings with numbered names too, and none of them replaces another.
    let owner = run.main_owner_reference();
    let is_step = owner
        .and_then(|owner| words::split(owner.str("kind")).pop())
        .is_some_and(|word| word == "run" || word == "workflow");
    let is_scheduled = owner.is_some_and(|owner| objects::text::mentions(owner.str("kind"), &["cron", "schedule"]));
    // People count side by side, as in `shard-1` and `shard-2`.
    let is_counted = owner.is_none() && pattern!(r"-[0-9]{1,2}$").is_match(run.name());
    (stem != run.name() && !is_counted && (!is_step || is_scheduled))
        .then(|| format!("{}/{stem}", owner.map_or("", |owner| owner.str("name"))))
}

fn outcome(run: &Object) -> Option<Outcome> {
    let leading = signs::of(run).into_iter().filter(|sign| sign.reach < Reach::Aspect).min_by_key(|sign| sign.reach);
    let tone = leading.filter(|sign| !sign.label.eq_ignore_ascii_case("running")).map(|sign| sign.tone);
    match (Described::of(run).verdict().map(|verdict| verdict.str("state")), tone) {
        (Some("ready"), _) | (None, Some(Tone::Good)) => Some(Outcome::Success),
        (Some("failed"), _) | (None, Some(Tone::Bad)) => Some(Outcome::Failure),
        _ => None,
    }
}
