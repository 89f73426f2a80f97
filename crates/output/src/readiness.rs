//! The last line of a report on an update of the cluster.

use api::readiness::{Readiness, Verdict};
use api::report::Report;
use api::{Gap, Severity};
use objects::text::{counted, enumerate};

use crate::layout::*;

/// Whether the report is on an update, and lacks something that matters to it.
pub(crate) fn is_open(report: &Report) -> bool {
    let is_unknown = |readiness: &Readiness| readiness.verdict == Verdict::Unknown;
    report.upgrade.as_ref().is_some_and(|readiness| is_unknown(readiness) || report.gaps.iter().any(Gap::bars_verdict))
}

pub(crate) fn verdict(report: &Report, readiness: &Readiness) -> String {
    let from = readiness.from.as_ref().map(|from| format!(" from {from}")).unwrap_or_default();
    let update = format!("update{from} to {}", readiness.to);
    let counts = [(report.count(Severity::Error), "error"), (report.count(Severity::Warning), "warning")];
    let counts =
        enumerate(counts.into_iter().filter(|&(count, _)| count > 0).map(|(count, noun)| counted(count, noun)));
    let counts = if counts.is_empty() { counts } else { format!(" {counts}.") };
    let (style, text) = match readiness.verdict {
        Verdict::Blocked if readiness.unchecked.is_empty() => (BOLD, format!("The {update} is blocked.")),
        Verdict::Blocked => (BOLD, format!("The {update} is blocked, and what was not read may hold more.")),
        _ if is_open(report) => {
            (severity(Severity::Warning), format!("No verdict on the {update}: what was not read may block it."))
        }
        Verdict::Clear => (GOOD, format!("Nothing blocks the {update}.")),
        _ => (BOLD, format!("Nothing blocks the {update}, but it has risks.")),
    };
    paint(style, &format!("{text}{counts}"))
}
