//! A diagnosis as text, fit to be pasted into a ticket.

use std::collections::{BTreeMap, BTreeSet};

use api::ownership::{Method, Route};
use api::report::{Cause, Report, Unjudged};
use api::{Gap, Risk, Severity};
use jiff::Timestamp;
use objects::Kind;
use objects::text::{brief, counted, enumerate, enumerate_up_to};
use objects::time::{age, elapsed};

use crate::layout::*;
use crate::owner::describe;
use crate::silences::terms;

/// Causes of severity `info` beyond this many are only counted.
const MAX_INFO_LINES: usize = 12;
/// Faults outside any rollout beyond this many are summed up.
const MAX_BACKGROUND_IN_FULL: usize = 3;

pub fn report(report: &Report, layout: Layout) -> String {
    let mut page = Page::new(layout);
    page.text = causes(report, layout, layout.verbose);
    if let Some(comparison) = &report.comparison {
        let (heading, lists) = crate::history::comparison(report, comparison, layout);
        page.line(paint(BOLD, &heading));
        lists.iter().for_each(|(label, lines)| page.list(label, lines));
        page.line("");
    }
    closing(&mut page, report);
    page.text
}

pub(crate) fn causes(report: &Report, layout: Layout, with_patches: bool) -> String {
    let mut page = Page::new(layout);
    let is_alarm = |cause: &&Cause| cause.severity > Severity::Info && cause.silenced.is_none();
    let background = report.causes.iter().filter(|cause| is_alarm(cause) && cause.background && !layout.verbose);
    let summed_up: Vec<&Cause> = background.skip(MAX_BACKGROUND_IN_FULL).collect();
    let is_summed_up: BTreeSet<_> = summed_up.iter().map(|cause| (&cause.context, &cause.id)).collect();
    let others = report.causes.iter().filter(|cause| !is_summed_up.contains(&(&cause.context, &cause.id)));
    let (full, infos): (Vec<_>, Vec<_>) = others.partition(|cause| layout.verbose || is_alarm(cause));
    for cause in full {
        in_full(&mut page, cause, report.now, with_patches);
    }
    by_namespace(&mut page, &summed_up);
    let (silenced, infos): (Vec<&Cause>, Vec<&Cause>) = infos.into_iter().partition(|cause| cause.silenced.is_some());
    in_brief(&mut page, &infos);
    in_brief(&mut page, &silenced);

    page.text
}

fn closing(page: &mut Page, report: &Report) {
    // Most dumps hold only a few kinds. If that is the only gap, a healthy dump still gets a report of one line.
    let is_routine = |gap: &Gap| gap.not_in_dump == Some(api::Extent::Everywhere) && gap.context.is_none();
    let is_one_line = page.text.is_empty() && report.gaps.iter().all(is_routine);
    if !is_one_line && !report.gaps.is_empty() {
        page.gaps(&report.gaps);
        page.line("");
    }
    let mut line = verdict(report);
    if is_one_line && !report.gaps.is_empty() {
        let kinds = enumerate_up_to(6, report.gaps.iter().map(short_name));
        line += &paint(DIM, &format!(" Not in the dump: {kinds}."));
    }
    page.line(line);
}

/// Who must act on a cause that `fix` does not repair.
pub(crate) fn whose_turn(cause: &Cause) -> String {
    match (cause.remedy.route, &cause.owner.source) {
        (Route::Git, Some(repository)) => format!("a commit to {repository}"),
        (Route::Git, None) => "a commit".into(),
        (Route::Through(Method::Helm), _) => "an upgrade of its Helm release".into(),
        (Route::Through(Method::Operator), _) => "a change through its operator".into(),
        (Route::Through(Method::Mco), _) => "a change through the Machine Config Operator".into(),
        _ => "a person".into(),
    }
}

pub(crate) fn headline(cause: &Cause) -> String {
    let context = context_tag(crate::spread::place(cause).as_ref().or(cause.context.as_ref()));
    let style = if cause.severity == Severity::Info { PLAIN } else { BOLD };
    let (style, tag) = match cause.silenced {
        Some(_) => (PLAIN, paint(DIM, &format!("silenced[{}]", cause.rule))),
        None => (style, paint(severity(cause.severity), &format!("{}[{}]", cause.severity, cause.rule))),
    };
    format!("{tag}: {}", paint(style, &format!("{context}{}", cause.summary)))
}

fn in_full(page: &mut Page, cause: &Cause, now: Option<Timestamp>, with_patches: bool) {
    page.line(headline(cause));
    page.line("");
    tree(page, cause, now);
    page.line("");
    for (label, text) in
        cause.fleet.iter().flat_map(|spread| crate::spread::paragraphs(spread, page.layout.verbose)).collect::<Vec<_>>()
    {
        page.labelled(label, &text);
    }
    other_blocked_objects(page, cause);
    evidence(page, cause);
    page.list("changed", &crate::history::of_cause(cause, now, page.layout));
    page.list("silenced", &Vec::from_iter(cause.silenced.as_ref().map(terms)));
    page.labelled("owner", &describe(&cause.owner));
    if let Some(location) = &cause.location {
        page.labelled("source", &format!("{}:{}", location.file, location.line));
    }
    advice(page, cause);
    if with_patches {
        patches(page, cause);
    } else if !cause.remedy.patches.is_empty() {
        page.line(format!("{}{}", margin("patch"), paint(DIM, "--verbose prints it")));
    }
    if let Some(command) = &cause.remedy.command {
        let condition = cause.remedy.plan.iter().find_map(|step| step.only_if.as_ref());
        let note = condition.map(|condition| paint(DIM, &format!("  # only if {condition}"))).unwrap_or_default();
        page.line(format!("{}{}{note}", margin("fix"), paint(COMMAND, command)));
    }
    if let Some(command) = &cause.remedy.commit_command {
        page.line(format!("{}{}", margin("commit"), paint(COMMAND, command)));
    }
    if cause.remedy.risk > Risk::Safe {
        page.labelled("risk", &cause.remedy.risk.to_string());
    }
    page.line(format!("{}{}", margin("id"), paint(DIM, &cause.id)));
    page.line("");
}

/// Names what the cause blocks besides the objects of its chain: apps first, and pods last.
fn other_blocked_objects(page: &mut Page, cause: &Cause) {
    let is_shown = |object| cause.chain.iter().any(|link| &link.object == object);
    let mut others: Vec<_> = cause
        .blocks
        .iter()
        .filter(|object| !is_shown(*object) && object.as_kind() != Kind::new("apps", "ReplicaSet"))
        .collect();
    others.sort_by_key(|object| (object.kind != "Application", object.kind == "Pod"));
    if !others.is_empty() {
        let limit = if page.layout.verbose { usize::MAX } else { 5 };
        page.labelled("also holds", &enumerate_up_to(limit, others.iter().map(ToString::to_string)));
    }
}

fn evidence(page: &mut Page, cause: &Cause) {
    for (index, item) in cause.own_evidence().enumerate() {
        let subject = if item.object == cause.object {
            String::new()
        } else {
            format!("{} {}, ", item.object.kind, item.object.name)
        };
        page.labelled(if index == 0 { "evidence" } else { "" }, &format!("{subject}{}: {}", item.field, item.value));
    }
}

fn advice(page: &mut Page, cause: &Cause) {
    let steps = &cause.remedy.steps;
    for (index, step) in steps.iter().enumerate() {
        let number = if steps.len() > 1 { format!("{}. ", index + 1) } else { String::new() };
        let indent = MARGIN + number.len();
        let lead = margin(if index == 0 { "remedy" } else { "" }) + &number;
        let end = if step.command.is_some() { ":" } else { "." };
        page.paragraph(&lead, indent, PLAIN, &format!("{}{end}", step.text));
        if let Some(command) = &step.command {
            // Never wrapped, so that it can be copied.
            page.line(format!("{}{}", " ".repeat(indent + 2), paint(COMMAND, command)));
        }
    }
}

fn patches(page: &mut Page, cause: &Cause) {
    for (index, patch) in cause.remedy.patches.iter().enumerate() {
        let label = margin(if index == 0 { "patch" } else { "" });
        let heading = if patch.new { "--- # add".to_owned() } else { format!("--- # merge into {}", patch.object) };
        page.line(format!("{label}{}", paint(DIM, &heading)));
        for line in serde_saphyr::to_string(&patch.manifest).unwrap_or_default().lines() {
            page.line(format!("{}{}", margin(""), paint(COMMAND, line)));
        }
    }
}

/// Draws the cause's chain, with each object's state and how long that has lasted.
fn tree(page: &mut Page, cause: &Cause, now: Option<Timestamp>) {
    let branches = staircase(cause.chain.iter().map(|link| &link.object));
    let width = widest(&branches).min(72);
    for (link, branch) in cause.chain.iter().zip(&branches) {
        let mut state = link.state.clone();
        if let Some((since, now)) = link.since.zip(now) {
            let space = if state.is_empty() { "" } else { " " };
            state += &format!("{space}({})", age(elapsed(since, now)));
        }
        if link.object == cause.object {
            let gap = if state.is_empty() { "" } else { "  " };
            page.line(format!(
                "  {}  {}{gap}{}",
                paint(BOLD, &pad(branch, width)),
                clean(&state),
                paint(severity(cause.severity), "← cause")
            ));
        } else {
            page.line(format!("  {}  {}", pad(branch, width), clean(&state)));
        }
    }
}

/// Sums up the faults outside any rollout in one line for each namespace, since a busy cluster always has some broken
/// pods.
fn by_namespace(page: &mut Page, causes: &[&Cause]) {
    let mut namespaces: BTreeMap<String, Vec<&Cause>> = BTreeMap::new();
    for &cause in causes {
        let context = context_tag(crate::spread::place(cause).as_ref().or(cause.context.as_ref()));
        namespaces.entry(format!("{context}{}", cause.object.namespace)).or_default().push(cause);
    }
    let Some(worst) = causes.iter().map(|cause| cause.severity).max() else { return };
    let count = counted(causes.len(), "more workload fault");
    let summary = format!("{count} outside any rollout; add -n NAMESPACE for the details");
    page.line(format!("{}: {}", paint(severity(worst), &worst.to_string()), paint(BOLD, &summary)));
    page.line("");
    let width = widest(namespaces.keys());
    for (namespace, causes) in &namespaces {
        let Some((first, others)) = causes.split_first() else { continue };
        let mut text = format!("{} ({})", brief(&first.summary, 120), first.rule);
        if !others.is_empty() {
            let name = |cause: &&Cause| format!("{} {} ({})", cause.object.kind, cause.object.name, cause.rule);
            text += &format!("; also {}", enumerate(others.iter().map(name)));
        }
        page.paragraph(&format!("  {}  ", pad(namespace, width)), width + 4, PLAIN, &text);
    }
    page.line("");
}

fn in_brief(page: &mut Page, infos: &[&Cause]) {
    for cause in infos.iter().take(MAX_INFO_LINES) {
        let mut notes = Vec::new();
        if !cause.object.namespace.is_empty() {
            notes.push(format!("in {}", cause.object.namespace));
        }
        if cause.within_grace {
            notes.push("within the grace period".to_owned());
        }
        notes.extend(cause.silenced.as_ref().map(terms));
        let notes = if notes.is_empty() { String::new() } else { paint(DIM, &format!(" ({})", notes.join(", "))) };
        page.line(format!("{}{notes}", headline(cause)));
    }
    if infos.len() > MAX_INFO_LINES {
        page.line(paint(DIM, &format!("{} more like these; --verbose shows them", infos.len() - MAX_INFO_LINES)));
    }
    if !infos.is_empty() {
        page.line("");
    }
}

/// The last line of a report: how many errors and warnings there are, and how many objects they block.
pub(crate) fn verdict(report: &Report) -> String {
    if let Some(readiness) = &report.upgrade {
        return crate::readiness::verdict(report, readiness);
    }
    let (errors, warnings) = (report.count(Severity::Error), report.count(Severity::Warning));
    let fine =
        |noun: &str| format!("{} {} fine", counted(report.fine, noun), if report.fine == 1 { "is" } else { "are" });
    let young = report.causes.iter().filter(|cause| cause.within_grace).count();
    let young = if young > 0 {
        format!(" {} within the grace period; --grace 0 ends it.", counted(young, "finding"))
    } else {
        String::new()
    };
    let rest = accepted(report.silenced(), report.ignored) + &unjudged(report.unjudged);
    if errors + warnings == 0 {
        // Objects are not counted for a caller who may see only some of them.
        let count = if report.fine > 0 { format!(" {}.", fine("object")) } else { String::new() };
        let verdict = if report.silenced() + report.ignored > 0 { nothing_else } else { nothing_found };
        return format!("{}{count}{rest}{young}", verdict(&report.gaps));
    }
    let serious = report.causes.iter().filter(|cause| cause.severity > Severity::Info && cause.silenced.is_none());
    let held: BTreeSet<_> =
        serious.flat_map(|cause| cause.blocks.iter().map(|object| (&cause.context, object))).collect();
    let counts = [(errors, "error"), (warnings, "warning")].into_iter().filter(|&(count, _)| count > 0);
    let counts = enumerate(counts.map(|(count, noun)| counted(count, noun)));
    let holding = match (held.len(), errors + warnings) {
        (0, _) => String::new(),
        (held, 1) => format!(" holds {}", counted(held, "object")),
        (held, _) => format!(" hold {}", counted(held, "object")),
    };
    let others = if report.fine > 0 { format!(" {}.", fine("other")) } else { String::new() };
    format!("{}{others}{rest}{young}", paint(BOLD, &format!("{counts}{holding}.")))
}

fn unjudged(Unjudged { objects, kinds, unread_kinds }: Unjudged) -> String {
    let mut text = String::new();
    if objects > 0 {
        let verb = if objects == 1 { "has" } else { "have" };
        text += &format!(" {} of {} {verb} no status to judge.", counted(objects, "object"), counted(kinds, "kind"));
    }
    if unread_kinds > 0 {
        text += &format!(" {} could not be read.", counted(unread_kinds, "kind"));
    }
    text
}

/// The verdict when no fault was found. It claims less if something could not be read.
pub(crate) fn nothing_found(gaps: &[Gap]) -> String {
    if gaps.iter().any(Gap::bars_verdict) {
        return paint(severity(Severity::Warning), "No verdict: too much could not be read.");
    }
    let is_partial = gaps.iter().any(|gap| gap.not_in_dump.is_none());
    paint(GOOD, if is_partial { "Nothing is stuck in what could be read." } else { "Nothing is stuck." })
}

/// The verdict when every fault that was found is known and accepted.
pub(crate) fn nothing_else(gaps: &[Gap]) -> String {
    match gaps.iter().find(|gap| gap.not_in_dump.is_none()) {
        _ if gaps.iter().any(Gap::bars_verdict) => nothing_found(gaps),
        Some(_) => paint(GOOD, "Nothing else is stuck in what could be read."),
        None => paint(GOOD, "Nothing else is stuck."),
    }
}

pub(crate) fn accepted(silenced: usize, ignored: usize) -> String {
    let sentence = |(count, state): (usize, &str)| {
        format!(" {} {} {state}.", counted(count, "cause"), if count == 1 { "is" } else { "are" })
    };
    [(silenced, "silenced"), (ignored, "in the baseline")]
        .into_iter()
        .filter(|(count, _)| *count > 0)
        .map(sentence)
        .collect()
}
