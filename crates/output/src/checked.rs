//! What `check` found, as text.

use api::Severity;
use api::push::Impact;
use api::report::{Cause, Checked, Coverage, ProposedSettings, Unchecked};
use objects::text::{counted, enumerate, enumerate_up_to};

use crate::layout::*;
use crate::pipeline::{advice, place};

pub fn diff(diff: &str) -> String {
    let style = |line: &str| match line.chars().next() {
        Some('+') => GOOD,
        Some('-') => anstyle::AnsiColor::Red.on_default(),
        _ => PLAIN,
    };
    diff.lines().map(|line| paint(style(line), &line.replace('\t', "    ")) + "\n").collect()
}

pub fn text(checked: &Checked, layout: Layout) -> String {
    let mut page = Page::new(layout);
    if !checked.diff.is_empty() {
        page.text += &(diff(&checked.diff) + "\n");
    }
    checked.push.iter().for_each(|push| crate::push::write(&mut page, push));
    let is_in = |ids: &[String], cause: &Cause| cause.severity < Severity::Error && ids.contains(&cause.id);
    let occasions = [("Only on a fresh install", &checked.fresh_install), ("Only in a teardown", &checked.teardown)];
    for cause in checked.causes.iter().filter(|cause| occasions.iter().all(|(_, ids)| !is_in(ids, cause))) {
        finding(&mut page, checked, cause);
    }
    for (heading, ids) in occasions {
        let causes: Vec<_> = checked.causes.iter().filter(|cause| is_in(ids, cause)).collect();
        if !causes.is_empty() {
            page.line(paint(BOLD, heading) + "\n");
        }
        causes.into_iter().for_each(|cause| finding(&mut page, checked, cause));
    }
    if !checked.gaps.is_empty() {
        page.gaps(&checked.gaps);
        page.line("");
    }
    page.line(format!("{} {}", verdict(checked), clean(&scope(checked))));
    checked.coverage.iter().for_each(|counts| coverage(&mut page, counts, layout));
    page.text
}

fn finding(page: &mut Page, checked: &Checked, cause: &Cause) {
    let (file, line) = place(cause);
    page.line(crate::report::headline(cause));
    page.line(format!("  {} {}:{line}", paint(DIM, "-->"), clean(file)));
    if let Some(location) = cause.location.as_ref().filter(|location| !location.snippet.is_empty()) {
        page.line(format!("  {} {}", paint(DIM, &format!("{line:>4} |")), clean(&location.snippet)));
    }
    if !cause.blocks.is_empty() {
        page.labelled("holds", &enumerate(cause.blocks.iter().map(|app| &app.name)));
    }
    let offer = if checked.fixable.contains(&cause.id) { " --fix does that." } else { "" };
    page.labelled("remedy", &format!("{}.{offer}", advice(cause)));
    page.line("");
}

/// The closing count, and the reasons for what was not checked.
pub(crate) fn coverage_counts(counts: &Coverage) -> String {
    let Coverage { deployed, alone, unchecked, excluded, incomplete, .. } = counts;
    let mut text = format!("Manifests: {deployed} checked as deployed, {alone} alone, {unchecked} not at all.");
    if *excluded > 0 {
        text += &format!(" The settings exclude {excluded}.");
    }
    match incomplete {
        0 => {}
        1 => text += " 1 app or folder needs something that is not at hand.",
        many => text += &format!(" {many} apps or folders need something that is not at hand."),
    }
    text
}

fn coverage(page: &mut Page, counts: &Coverage, layout: Layout) {
    page.paragraph("", 0, PLAIN, &coverage_counts(counts));
    let limit = if layout.verbose { usize::MAX } else { 4 };
    let reason = |one: &Unchecked| format!("{}: {}", one.why, enumerate_up_to(limit, &one.files));
    page.list("not checked", &counts.reasons.iter().map(reason).collect::<Vec<_>>());
}

/// What `check --init` proposes.
pub fn proposed(settings: &ProposedSettings) -> String {
    settings.text.lines().map(|line| clean(line) + "\n").collect()
}

fn verdict(checked: &Checked) -> String {
    let mut counts = Vec::new();
    for (severity, noun) in [(Severity::Error, "error"), (Severity::Warning, "warning")] {
        let count = checked.causes.iter().filter(|cause| cause.severity == severity).count();
        if count > 0 {
            counts.push(counted(count, noun));
        }
    }
    let refused =
        checked.push.iter().flat_map(|push| &push.effects).filter(|one| one.impact == Impact::Refused).count();
    counts.extend((refused > 0).then(|| counted(refused, "refused change")));
    if !counts.is_empty() {
        paint(BOLD, &format!("{}.", enumerate(counts)))
    } else if checked.gaps.iter().any(|gap| gap.critical) {
        paint(severity(Severity::Warning), "No verdict: no app could be rendered.")
    } else if checked.push.is_some() {
        paint(GOOD, "No new finding.")
    } else if checked.gaps.is_empty() && checked.coverage.as_ref().is_none_or(Coverage::is_complete) {
        paint(GOOD, "Nothing found that would stall the rollout.")
    } else {
        paint(GOOD, "Nothing found in what could be rendered.")
    }
}

/// Says what was checked, and what was not.
fn scope(checked: &Checked) -> String {
    let mut text = match (checked.is_library, checked.apps) {
        (true, 1) => "There is no Application, so the folder was checked as one app".to_owned(),
        (true, apps) => format!("There is no Application, so each of {apps} folders was checked as one app"),
        (false, apps) => format!("Checked {} from {}", counted(apps, "app"), enumerate(&checked.roots)),
    };
    text += &format!(", with {}.", counted(checked.objects, "object"));
    if checked.calls_unknown > 0 {
        let (unknown, all) = (checked.calls_unknown, checked.calls_unknown + checked.calls_judged);
        text += &format!(" The rights of {unknown} of {all} calls in scripts could not be judged.");
    }
    if !checked.kinds_without_schema.is_empty() {
        let kinds = enumerate(&checked.kinds_without_schema);
        text += &format!(" There is no schema for {kinds}; --crds or --cluster-crds adds more.");
    }
    if checked.cel_rules_not_run > 0 {
        text += &format!(" {} of CRDs could not be run.", counted(checked.cel_rules_not_run, "CEL rule"));
    }
    if checked.ignored > 0 {
        text += &format!(" {} ignored.", checked.ignored);
    }
    text
}

/// What `pin` and `overlay new` did.
pub fn edited(edited: &api::outcome::Edited, layout: Layout) -> String {
    let mut page = Page::new(layout);
    if !edited.diff.is_empty() {
        page.text += &format!("{}\n", diff(&edited.diff));
    }
    edited.checked.iter().for_each(|checked| page.text += &format!("{}\n", text(checked, layout)));
    edited.notes.iter().for_each(|note| page.paragraph("", 0, PLAIN, note));
    page.line(match (edited.edited, edited.diff.is_empty()) {
        (true, _) => "The working tree is edited, and nothing is committed.",
        (false, false) => "Dry run: nothing was changed.",
        (false, true) => "Nothing was changed.",
    });
    page.text
}
