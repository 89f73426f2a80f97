//! The cluster on one screen.

use api::Severity;
use api::status::{Item, Status};
use objects::ObjectRef;
use objects::text::{counted, enumerate};

use crate::layout::*;

/// A longer section shows only what is not ready.
const MAX_ROWS: usize = 20;

pub fn status(status: &Status, layout: Layout) -> String {
    let mut page = Page::new(layout);
    let platform = status.version.as_ref().map_or("Platform".to_owned(), |version| format!("OpenShift {version}"));
    let sections = [
        ("Nodes", &status.nodes, false),
        ("Pools", &status.pools, true),
        (platform.as_str(), &status.platform, false),
        ("Operators", &status.operators, true),
        ("Applications", &status.applications, true),
        ("Spokes", &status.spokes, true),
        ("Flux sources", &status.sources, false),
        ("Kustomizations", &status.kustomizations, true),
        ("HelmReleases", &status.releases, true),
    ];
    for (title, items, lists_ready) in sections.into_iter().filter(|(_, items, _)| !items.is_empty()) {
        let ready = items.iter().filter(|item| item.ready).count();
        page.line(format!("{}  {ready} of {} ready", paint(BOLD, title), items.len()));
        let lists_ready = layout.verbose || (lists_ready && items.len() <= MAX_ROWS);
        let mut shown: Vec<_> = items.iter().filter(|item| lists_ready || !item.ready).collect();
        let hidden = if layout.verbose { 0 } else { shown.split_off(shown.len().min(MAX_ROWS)).len() };
        // Sources are of several kinds, whose names often agree.
        let is_mixed = *items == status.sources;
        table(&mut page, &shown, if is_mixed { ToString::to_string } else { ObjectRef::path });
        if hidden > 0 {
            page.line(paint(DIM, &format!("    and {hidden} more that are not ready; --verbose shows them")));
        }
        page.line("");
    }
    if !status.causes.is_empty() {
        page.line(paint(BOLD, "Causes elsewhere"));
        table(&mut page, &status.causes.iter().take(MAX_ROWS).collect::<Vec<_>>(), ToString::to_string);
        page.line("");
    }
    if !status.gaps.is_empty() {
        page.gaps(&status.gaps);
        page.line("");
    }
    page.line(match status.errors + status.warnings {
        0 if status.silenced > 0 => {
            crate::report::nothing_else(&status.gaps) + &crate::report::accepted(status.silenced, 0)
        }
        0 => crate::report::nothing_found(&status.gaps),
        _ => format!(
            "{} and {}: refloat diagnose explains them.",
            counted(status.errors, "error"),
            counted(status.warnings, "warning")
        ),
    });
    page.text
}

fn table(page: &mut Page, items: &[&Item], name_of: fn(&ObjectRef) -> String) {
    let name = |item: &Item| name_of(&item.object);
    let wave = |item: &Item| item.wave.map(|wave| format!("wave {wave}  ")).unwrap_or_default();
    let (names, waves) = (widest(items.iter().map(|item| name(item))), widest(items.iter().map(|item| wave(item))));
    let states = widest(items.iter().map(|item| &item.state));
    for item in items {
        let mark = match (item.ready, item.held_by.is_empty()) {
            (true, _) => paint(GOOD, "✓"),
            (false, true) => paint(severity(Severity::Info), "…"),
            (false, false) if item.silenced => paint(DIM, "✗"),
            (false, false) => paint(severity(Severity::Error), "✗"),
        };
        let held = if item.held_by.is_empty() {
            String::new()
        } else {
            paint(DIM, &format!("← {}{}", enumerate(&item.held_by), if item.silenced { ", silenced" } else { "" }))
        };
        page.line(format!(
            "  {mark} {}{}  {}  {held}",
            pad(&wave(item), waves),
            pad(&name(item), names),
            pad(&item.state, states)
        ));
    }
}
