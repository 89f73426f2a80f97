//! What a push will do, in the words that the text and the comment share, and as text.

use std::collections::{BTreeMap, BTreeSet};

use api::Severity;
use api::push::{Change, Difference, Impact, Place, Push, Target};
use objects::text::{counted, enumerate, enumerate_up_to, short_commit};

use crate::layout::*;

/// How many names a list has, and how many lines a difference, unless all is asked for.
const MAX_NAMES: usize = 6;
const MAX_LINES: usize = 30;

/// The differences that the same apps have.
pub(crate) struct Section<'a> {
    pub(crate) targets: BTreeSet<&'a Target>,
    pub(crate) differences: Vec<&'a Difference>,
}

pub(crate) fn targets(places: &[Place]) -> BTreeSet<&Target> {
    places.iter().map(|place| &place.target).collect()
}

pub(crate) fn sections(push: &Push) -> Vec<Section<'_>> {
    let mut grouped = BTreeMap::<_, Vec<_>>::new();
    for difference in &push.differences {
        grouped.entry(targets(&difference.places)).or_default().push(difference);
    }
    grouped.into_iter().map(|(targets, differences)| Section { targets, differences }).collect()
}

/// Names apps with their clusters and roots, as in `shop and web on eu (clusters/prod)`.
pub(crate) fn describe(targets: &BTreeSet<&Target>, limit: usize) -> String {
    let mut by_place = BTreeMap::<_, BTreeSet<&str>>::new();
    let mut folders = BTreeSet::new();
    for target in targets {
        match &target.app {
            Some(app) => _ = by_place.entry((&target.root, &target.cluster)).or_default().insert(&app.name),
            None => _ = folders.insert(if target.root == "." { "the checked folder" } else { target.root.as_str() }),
        }
    }
    // Roots that have the same apps are named together.
    let mut by_apps = BTreeMap::<_, Vec<&String>>::new();
    for ((root, cluster), apps) in by_place {
        by_apps.entry((apps, cluster)).or_default().push(root);
    }
    let mut parts = Vec::new();
    for ((apps, cluster), roots) in by_apps {
        let noun = if apps.len() == 1 { "app" } else { "apps" };
        let cluster = if cluster.is_empty() { String::new() } else { format!(" on {cluster}") };
        parts.push(format!("{noun} {}{cluster} from {}", enumerate_up_to(limit, apps), enumerate_up_to(limit, roots)));
    }
    parts.extend((!folders.is_empty()).then(|| enumerate_up_to(limit, folders)));
    if parts.len() > limit {
        let more = parts.split_off(limit - 1).len();
        parts.push(format!("and {more} more"));
    }
    parts.join("; ")
}

/// The word for a change, and the objects that have it.
pub(crate) fn heading(difference: &Difference, limit: usize) -> (&'static str, String) {
    let objects: BTreeSet<_> = difference.places.iter().map(|place| &place.object).collect();
    let titles: BTreeSet<_> = objects.iter().map(|object| format!("{} {}", object.kind, object.name)).collect();
    let names = match objects.first().filter(|_| objects.len() == 1) {
        Some(only) => only.to_string(),
        None => enumerate_up_to(limit, titles),
    };
    let word = match difference.change {
        Change::Removed => "removed",
        Change::Changed => "changed",
        Change::Moved => "moved here",
        Change::Added => "added",
    };
    (word, names)
}

/// The first lines of a difference, and a line that counts the others.
pub(crate) fn first_lines(diff: &[String], limit: usize) -> Vec<String> {
    if diff.len() <= limit {
        return diff.to_vec();
    }
    let shown = diff.iter().take(limit - 1).cloned();
    shown.chain([format!("… {} more lines", diff.len() + 1 - limit)]).collect()
}

/// A few sentences on the size of the push, on the findings that are left out, and on the settings that it changes.
pub(crate) fn summary(push: &Push) -> String {
    let mut counts = Vec::new();
    for (change, word) in
        [(Change::Added, "added"), (Change::Changed, "changed"), (Change::Moved, "moved"), (Change::Removed, "removed")]
    {
        let places = push.differences.iter().filter(|one| one.change == change).flat_map(|one| &one.places);
        // Two apps may declare one object.
        let count = BTreeSet::from_iter(places.map(|at| (&at.target.root, &at.target.cluster, &at.object))).len();
        let noun = if counts.is_empty() { counted(count, "object") } else { count.to_string() };
        counts.extend((count > 0).then(|| format!("{noun} {word}")));
    }
    let changes = if counts.is_empty() { "no rendered object differs".into() } else { enumerate(counts) };
    let mut text = format!("Compared with {} at {}: {changes}.", push.base, short_commit(&push.commit));
    if push.known > 0 {
        text += &format!(" Left out: {} that the base has too.", counted(push.known, "finding"));
    }
    if push.gone > 0 {
        text += &format!(" Gone: {} of the base.", counted(push.gone, "finding"));
    }
    for one in &push.loosened {
        let findings = (!one.findings.is_empty()).then(|| counted(one.findings.len(), "new finding"));
        let files =
            (!one.files.is_empty()).then(|| format!("the changes to {}", enumerate_up_to(MAX_NAMES, &one.files)));
        let hidden = enumerate(findings.into_iter().chain(files));
        let hidden = if hidden.is_empty() { "nothing of this push" } else { hidden.as_str() };
        text += &format!(" The push adds {} to {}, which counts only once it is merged.", one.entry, one.setting);
        text += &format!(" It would hide {hidden}.");
    }
    if !push.changed_settings.is_empty() {
        let keys = enumerate(push.changed_settings.iter().map(ToString::to_string));
        text += &format!(" The push changes {keys} in the settings, and both sides were checked with the new ones.");
    }
    text
}

pub(crate) fn unrendered(push: &Push, limit: usize) -> Option<String> {
    let files = enumerate_up_to(limit, &push.unrendered_files);
    (!files.is_empty()).then(|| format!("Changed, and either not deployed or not fully rendered: {files}"))
}

/// The differences and then the effects, which are thus the nearest to the end of a terminal.
pub(crate) fn write(page: &mut Page, push: &Push) {
    let (names, lines) = if page.layout.verbose { (usize::MAX, usize::MAX) } else { (MAX_NAMES, MAX_LINES) };
    for section in sections(push) {
        page.paragraph("", 0, BOLD, &format!("In {}", describe(&section.targets, names)));
        for difference in section.differences {
            let (word, objects) = heading(difference, names);
            page.labelled(word, &objects);
            for line in first_lines(&difference.diff, lines) {
                let style = match line.chars().next() {
                    Some('+') => GOOD,
                    Some('-') => anstyle::AnsiColor::Red.on_default(),
                    _ => DIM,
                };
                page.line(format!("    {}", paint(style, &line)));
            }
        }
        page.line("");
    }
    if !push.effects.is_empty() {
        page.line(paint(BOLD, "What the sync will do"));
        for effect in &push.effects {
            let style = match effect.impact {
                Impact::Note => DIM,
                Impact::Disruptive => severity(Severity::Warning),
                Impact::Refused | Impact::Destructive => severity(Severity::Error),
            };
            page.paragraph(&lead(style, &effect.impact.to_string()), MARGIN, PLAIN, &format!("{}.", effect.summary));
            page.paragraph(&margin(""), MARGIN, DIM, &format!("in {}", describe(&targets(&effect.places), names)));
        }
        page.line("");
    }
    unrendered(push, names).iter().for_each(|files| page.paragraph("", 0, PLAIN, &format!("{files}.")));
    page.paragraph("", 0, PLAIN, &summary(push));
    page.line("");
}
