//! Changes as text: those of a cause, a timeline, and a comparison with an earlier snapshot.

use api::history::{
    Change, ChangeKind, ChangeState, Comparison, Difference, FormerCause, History, How, ObjectDifference, Via,
};
use api::report::{Cause, Report};
use jiff::Timestamp;
use objects::text::{counted, short_commit};
use objects::time::{age, elapsed};

use crate::layout::*;

const MAX_DIFFERENCES: usize = 6;
/// A comparison names this many changes and as many objects, unless it is verbose.
const MAX_COMPARED: usize = 20;

pub(crate) fn time(at: Timestamp) -> String {
    at.strftime("%Y-%m-%d %H:%M:%S").to_string()
}

/// Shortens each hash in a revision such as `main@sha1:4f2a…`.
fn short(revision: &str) -> String {
    let one = |part: &str| match part.rsplit_once(':').filter(|(_, hash)| hash.len() >= 40) {
        Some((name, hash)) => {
            format!("{}{}", name.trim_end_matches("sha1").trim_end_matches("sha256"), short_commit(hash))
        }
        None if part.bytes().all(|byte| byte.is_ascii_hexdigit()) => short_commit(part).into(),
        None => part.into(),
    };
    revision.split(", ").map(one).collect::<Vec<_>>().join(", ")
}

fn phrase(before: &str, value: Option<&String>) -> String {
    value.map(|value| format!("{before}{}", short(value))).unwrap_or_default()
}

fn difference(one: &Difference) -> String {
    let field =
        format!("{}{}", one.field, one.container.as_ref().map(|name| format!(" of {name}")).unwrap_or_default());
    match (one.how, &one.from, &one.to) {
        (_, Some(from), Some(to)) => format!("{field}, {from} → {to}"),
        (How::Added, _, Some(to)) => format!("{field} added, {to}"),
        (How::Added, ..) => format!("{field} added"),
        (How::Removed, ..) => format!("{field} removed"),
        (How::Changed, ..) => format!("{field} changed"),
    }
}

fn differences(all: &[Difference], layout: Layout) -> String {
    let limit = if layout.verbose { usize::MAX } else { MAX_DIFFERENCES };
    let more = (all.len() > limit).then(|| format!("and {} more", all.len() - limit));
    all.iter().take(limit).map(difference).chain(more).collect::<Vec<_>>().join("; ")
}

/// What started a rollout, as in `by the sync to 4f2a9c1e`.
fn starter(via: &Via) -> String {
    let (to, by) = (phrase(" to ", via.to.as_ref()), via.by.as_deref().unwrap_or_default());
    match (via.kind, &via.release) {
        (ChangeKind::Sync, _) if by.is_empty() => format!("by the sync{to}"),
        (ChangeKind::Sync, _) => format!("by {by}'s sync{to}"),
        (ChangeKind::Release, Some(name)) => {
            format!("by{} of Helm release {name}", phrase(" revision ", via.to.as_ref()))
        }
        (ChangeKind::Release, None) => format!("by the release of {} {}{to}", via.object.kind, via.object.name),
        (ChangeKind::OperatorUpdate, _) => format!("by the operator's update{to}"),
        (ChangeKind::Refloat, _) => "by refloat".into(),
        _ => format!("with {by}"),
    }
}

/// What happened, without its time, its starter and its differences.
fn what(change: &Change) -> String {
    let (object, to) = (&change.object, change.to.as_ref());
    let step = match &change.from {
        Some(from) if Some(from) != to && to.is_some() => format!(" from {}{}", short(from), phrase(" to ", to)),
        Some(_) if to.is_some() => format!("{} again", phrase(" to ", to)),
        _ => phrase(" to ", to),
    };
    let with = change.by.as_ref().map(|by| format!(" with {by}")).unwrap_or_default();
    let text = match (change.kind, &change.release) {
        (ChangeKind::Sync, _) => {
            format!("sync of {object}{step}{}", change.by.as_ref().map(|by| format!(" by {by}")).unwrap_or_default())
        }
        (ChangeKind::Release, Some(name)) => {
            format!("Helm release {}/{name}{}", object.namespace, phrase(", revision ", to))
        }
        (ChangeKind::Release, None) => format!("release of {object}{step}"),
        (ChangeKind::Rollout, _) => format!("rollout of {object}{}", phrase(", revision ", to)),
        (ChangeKind::OperatorUpdate, _) if change.from.is_none() => {
            format!("install of operator{} in {}", phrase(" ", to), object.namespace)
        }
        (ChangeKind::OperatorUpdate, _) => format!("operator update{step} in {}", object.namespace),
        (ChangeKind::ClusterUpdate, _) if change.from.is_none() => format!("cluster install{}", phrase(" of ", to)),
        (ChangeKind::ClusterUpdate, _) => format!("cluster update{step}"),
        (ChangeKind::MachineConfig, _) => format!("new configuration for {object}{}", phrase(", ", to)),
        (ChangeKind::Creation, _) => format!("{object} was created{with}"),
        (ChangeKind::Edit, _) => format!("{object} was edited{with}"),
        (ChangeKind::Refloat, _) => match &change.note {
            Some(note) => return format!("refloat, for {note}"),
            None => format!("refloat changed {object}"),
        },
        (ChangeKind::NodeJoined, _) => format!("{object} joined"),
        (ChangeKind::NodeBoot, _) => format!("{object} rebooted"),
        (ChangeKind::NodeReady, _) => format!("{object} became ready again"),
    };
    match change.state {
        _ if change.earlier_works && change.kind != ChangeKind::Rollout => format!("{text} (older pods still work)"),
        _ if change.earlier_works => format!("{text} (an earlier one still works)"),
        Some(ChangeState::Failed) => format!("{text} (failed)"),
        Some(ChangeState::Unfinished) => format!("{text} (unfinished)"),
        None => text,
    }
}

fn sentence(change: &Change, layout: Layout) -> String {
    let via = change.via.as_ref().map(|via| format!(", {}", starter(via))).unwrap_or_default();
    let colon = if change.differences.is_empty() { "" } else { ": " };
    format!("{}{via}{colon}{}", what(change), differences(&change.differences, layout))
}

/// What the repository adds to a change: its commit, and the lines that it changed.
fn in_git(change: &Change) -> Option<String> {
    // Without a line, the commit is only the last of those that the sync brought.
    let has_line = change.differences.iter().any(|difference| difference.location.is_some());
    let lead = if has_line { "commit" } else { "up to commit" };
    let commit = change
        .commit
        .as_ref()
        .map(|commit| format!("{lead} {} by {}, \"{}\"", short_commit(&commit.id), commit.author, commit.subject));
    let places = change.differences.iter().filter_map(|difference| difference.location.as_ref());
    let mut lines = places.take(MAX_DIFFERENCES).map(|place| format!("{}:{}", place.file, place.line));
    // The commit is that of the first line. The others may be from other commits of the same sync.
    let (first, others) = (Vec::from_iter(commit.into_iter().chain(lines.next())).join(", "), Vec::from_iter(lines));
    let others = if others.is_empty() { String::new() } else { format!("; also {}", others.join(", ")) };
    Some(first + &others).filter(|text| !text.is_empty())
}

/// One or two lines for each change that may have led to the cause.
pub(crate) fn of_cause(cause: &Cause, now: Option<Timestamp>, layout: Layout) -> Vec<String> {
    let mut lines = Vec::new();
    for change in &cause.changed {
        let ago = |now| format!("{} ago", age(elapsed(change.at, now)));
        let when = now.map_or_else(|| format!("{} UTC", time(change.at)), ago);
        lines.push(match &change.via {
            Some(via) if change.object == cause.object && !change.differences.is_empty() => {
                let works = if change.earlier_works { " (an earlier revision still works)" } else { "" };
                format!("{when}, {}: {}{works}", starter(via), differences(&change.differences, layout))
            }
            _ => format!("{when}, {}", sentence(change, layout)),
        });
        lines.extend(in_git(change));
    }
    lines
}

/// The timeline has the newest change last, where a terminal leaves it in sight.
pub fn history(history: &History, layout: Layout) -> String {
    let mut page = Page::new(layout);
    for change in history.changes.iter().rev() {
        let time = time(change.at);
        let indent = time.len() + 2;
        page.paragraph(&format!("{}  ", paint(DIM, &time)), indent, PLAIN, &sentence(change, layout));
        in_git(change).inspect(|line| page.paragraph(&" ".repeat(indent), indent, DIM, line));
    }
    if !history.changes.is_empty() {
        page.line("");
    }
    page.gaps(&history.gaps);
    let since = history.since.map(|since| format!(" since {}", time(since))).unwrap_or_default();
    let earlier = match history.earlier {
        0 => String::new(),
        count => format!(" {count} more before that; --since 0 shows all."),
    };
    page.line(format!("{} on record{since}. Times are in UTC.{earlier}", counted(history.changes.len(), "change")));
    page.text
}

fn object_difference(one: &ObjectDifference, layout: Layout) -> String {
    match one.how {
        How::Added => format!("{} was added", one.object),
        How::Removed => format!("{} was removed", one.object),
        How::Changed if one.differences.is_empty() => format!("{} changed", one.object),
        How::Changed => format!("{}: {}", one.object, differences(&one.differences, layout)),
    }
}

/// The heading of a comparison, and its lines under their labels.
pub(crate) fn comparison(
    report: &Report,
    compared: &Comparison,
    layout: Layout,
) -> (String, [(&'static str, Vec<String>); 5]) {
    let limited = |mut lines: Vec<String>| {
        if !layout.verbose && lines.len() > MAX_COMPARED {
            let more = lines.split_off(MAX_COMPARED).len();
            lines.push(format!("and {more} more; --verbose shows them"));
        }
        lines
    };
    let former = |causes: &[FormerCause]| {
        Vec::from_iter(causes.iter().map(|cause| format!("{}[{}]: {}", cause.severity, cause.rule, cause.summary)))
    };
    let new = report.causes.iter().filter(|cause| compared.new.contains(&cause.id));
    let new: Vec<_> = new.map(|cause| format!("{}[{}]: {}", cause.severity, cause.rule, cause.summary)).collect();
    let mut changes = Vec::new();
    for change in &compared.changes {
        let in_git = in_git(change).map(|text| format!("; {text}")).unwrap_or_default();
        changes.push(format!("{}  {}{in_git}", time(change.at), sentence(change, layout)));
    }
    let objects = compared.objects.iter().map(|one| object_difference(one, layout)).collect();
    let since = compared.since.map_or("the snapshot".into(), |since| format!("{} UTC", time(since)));
    let count = counted(compared.changes.len() + compared.objects.len(), "change");
    let heading = format!("Since {since}: {}, {} gone, {count}.", counted(new.len(), "new cause"), compared.gone.len());
    let lines = [
        ("new", new),
        ("gone", former(&compared.gone)),
        ("not read", former(&compared.unknown)),
        ("changed", limited(changes)),
        ("objects", limited(objects)),
    ];
    (heading, lines)
}
