//! What `fix --branch` proposes and has done, as text.

use api::commit::{GitFix, State, Unrepaired, describe};
use api::{Gap, Severity};
use objects::text::{counted, short_commit};

use crate::Exit;
use crate::layout::*;

/// The edit that the user is asked to confirm.
pub fn proposal(fix: &GitFix, layout: Layout) -> String {
    let mut page = Page::new(layout);
    page.line(paint(BOLD, fix.message.lines().next().unwrap_or_default()));
    page.line("");
    for (what, apps) in describe(&fix.edits) {
        page.list("changes", &[what, apps]);
    }
    page.labelled("proof", "no other rendered field changes, and check finds no new error");
    fix.notes.iter().for_each(|note| page.labelled("note", note));
    page.line("");
    page.text += &crate::checked::diff(&fix.diff);
    page.line("");
    if layout.verbose {
        fix.message.lines().for_each(|line| page.line(format!("  {}", paint(DIM, line))));
        page.line("");
    }
    page.text
}

fn left(page: &mut Page, cause: &Unrepaired) {
    let tagged = format!("{} [{}, {}]", cause.summary, cause.rule, cause.cause);
    page.paragraph(&lead(severity(Severity::Warning), "not repaired"), MARGIN, PLAIN, &tagged);
    page.labelled("why", &cause.why);
    for location in &cause.locations {
        page.labelled("source", &format!("{}:{}", location.file, location.line));
    }
    page.line("");
}

/// The question for the value that a cause needs.
pub fn question(cause: &Unrepaired, layout: Layout) -> String {
    let mut page = Page::new(layout);
    left(&mut page, cause);
    format!("{}Type {}, or nothing to leave it: ", page.text, cause.needs.map_or("a value", |form| form.describe()))
}

/// What was left, and what became of the edit.
pub fn outcome(fix: &GitFix, layout: Layout) -> String {
    let mut page = Page::new(layout);
    fix.left.iter().for_each(|cause| left(&mut page, cause));
    page.gaps(&fix.gaps);
    let commit = short_commit(fix.commit.as_deref().unwrap_or_default());
    let branch = fix.branch.as_deref().unwrap_or_default();
    let closing = match (fix.state, &fix.pushed_to, fix.pull_request.as_deref()) {
        (State::NoEdit, ..) if fix.left.is_empty() => {
            format!("{} Nothing was committed.", crate::report::nothing_found(&fix.gaps))
        }
        (State::NoEdit | State::Declined, ..) => "Nothing was committed.".into(),
        (State::Proposed, ..) => "Dry run: nothing was committed.".into(),
        (State::Unconfirmed, ..) => {
            "Nothing was committed: there is no terminal to confirm on. Add --yes to commit, or --dry-run.".into()
        }
        (State::Committed, None, _) => {
            clean(&format!("Committed {commit} on branch {branch}. Push it, and have it merged."))
        }
        (State::Committed, Some(remote), None) => {
            clean(&format!("Committed {commit} on branch {branch}, and pushed it to {remote}."))
        }
        (State::Committed, Some(_), Some(address)) => {
            clean(&format!("Committed {commit} on branch {branch}, and opened a pull request. {address}"))
        }
    };
    let rest = if fix.left.is_empty() { String::new() } else { format!(" {} left.", counted(fix.left.len(), "cause")) };
    page.line(closing + &rest);
    page.text
}

pub fn exit(fix: &GitFix, is_dry_run: bool) -> Exit {
    match fix.state {
        State::Unconfirmed => Exit::CouldNotRun,
        State::Declined => Exit::Found,
        _ if !fix.left.is_empty() && !is_dry_run => Exit::Found,
        _ if fix.gaps.iter().any(Gap::bars_verdict) => Exit::CouldNotRun,
        _ => Exit::Fine,
    }
}
