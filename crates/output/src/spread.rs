//! Where in a fleet a fault is, in words.

use api::report::{Cause, Spread};
use objects::text::{counted, enumerate, enumerate_up_to};

/// The most clusters, and the most differences, that are named without `--verbose`.
const MAX_NAMED: usize = 8;

/// What goes before the summary: the one spoke that has the fault, or how many do.
pub(crate) fn place(cause: &Cause) -> Option<String> {
    Some(match cause.fleet.as_ref()?.affected.as_slice() {
        [only] => only.cluster.clone(),
        several => counted(several.len(), "cluster"),
    })
}

/// Paragraphs, each with its label. The label is empty where a paragraph goes on from the last.
pub(crate) fn paragraphs(spread: &Spread, is_verbose: bool) -> Vec<(&'static str, String)> {
    let limit = if is_verbose { usize::MAX } else { MAX_NAMED };
    let mut paragraphs = Vec::new();
    if let [first, _, ..] = spread.affected.as_slice() {
        let names = enumerate_up_to(limit, spread.affected.iter().map(|one| &one.cluster));
        paragraphs.push(("clusters", format!("{names}; the details are those of {}", first.cluster)));
    }
    if !spread.healthy.is_empty() {
        paragraphs.push(("fine on", enumerate_up_to(limit, &spread.healthy)));
    }
    for (index, difference) in spread.differences.iter().take(limit).enumerate() {
        let (bad, good) = (enumerate(&difference.affected), enumerate(&difference.healthy));
        paragraphs.push((
            if index == 0 { "differs in" } else { "" },
            format!("{}: {bad}; where it is fine, {good}", difference.what),
        ));
    }
    if spread.differences.len() > limit {
        paragraphs.push(("", format!("{} more; --verbose shows them", spread.differences.len() - limit)));
    }
    paragraphs
}
