//! The commit's message. It has the evidence, but no line of a log and no value that may be secret.

use std::collections::BTreeSet;

use api::commit::{GitFix, describe};
use api::report::Cause;
use objects::Value;
use objects::field::{FieldPath, is_scalar, scalars};
use objects::mask::mask;
use objects::text::{brief, capitalised, counted, enumerate, short_commit};
use repo::repair::{Objects, Wish, Workshop};

use super::planning::{Ground, Plan};

const MAX_SUBJECT: usize = 72;
const WIDTH: usize = 72;
const MAX_EVIDENCE: usize = 8;

fn is_harmless(field: &FieldPath, value: &Value) -> bool {
    let text = value.as_str();
    is_scalar(value) && !field.is_sensitive() && !text.contains('\n') && mask(text) == text
}

fn may_be_shown(wish: &Wish, value: &Value) -> bool {
    is_harmless(&wish.field, value)
}

/// How a field changes, as in `8081 → 8080`.
pub(super) fn change(wish: &Wish, before: &Objects, address: Option<&(String, String)>) -> String {
    let old = before.find(&wish.object).map(|(_, body)| wish.field.get(body).clone()).unwrap_or_default();
    let (shows_old, shows_new) = (may_be_shown(wish, &old), may_be_shown(wish, &wish.value));
    match address {
        Some((wrong, right)) => format!("{wrong} → {right}"),
        None if old.is_null() && shows_new => format!("added: {}", wish.value),
        None if old.is_null() => "added".into(),
        None if wish.value.is_null() => "removed".into(),
        None if shows_old && shows_new => format!("{old} → {}", wish.value),
        None => "changed".into(),
    }
}

/// The values of a plan that the diff may show. Those are what [`change`] shows, and the plain fields of a new object.
pub(super) fn harmless(plan: &Plan, workshop: &Workshop<'_>) -> Vec<String> {
    let mut found = Vec::from_iter(plan.address.iter().flat_map(|(wrong, right)| [wrong.clone(), right.clone()]));
    for wish in &plan.wishes {
        let before = workshop.original(wish.app);
        let old = before.find(&wish.object).map(|(_, body)| wish.field.get(body));
        for (below, value) in old.into_iter().chain([&wish.value]).flat_map(scalars) {
            if is_harmless(&wish.field.join(&below.0), value) {
                found.push(value.as_str().into());
            }
        }
    }
    found
}

/// The edit as an order, as in `set spec.replicas of Deployment shop to 3`.
pub(super) fn wish(wish: &Wish) -> String {
    let field = format!("{} of {} {}", wish.field, wish.object.kind, wish.object.name);
    match &wish.value {
        Value::Null => format!("remove {field}"),
        value if may_be_shown(wish, value) => format!("set {field} to {value}"),
        _ => format!("change {field}"),
    }
}

/// A field by the few words that people call it.
fn short_name(wish: &Wish) -> String {
    let (field, key) = (&wish.field, wish.field.last_key());
    let probe = ["liveness", "readiness", "startup"].into_iter().find(|kind| field.has_key(&format!("{kind}Probe")));
    let variable = field.to_string().split_once("env[").and_then(|(_, rest)| Some(rest.split_once(']')?.0.to_owned()));
    match () {
        () if let Some(name) = variable => name,
        () if let Some(kind) = probe => format!("the {kind} probe"),
        () if field.has_key("limits") => format!("the {key} limit"),
        () if field.has_key("requests") => format!("the {key} request"),
        () if field.has_key("selector") => "the selector".into(),
        () if field.has_key("data") => key.into(),
        () => format!("the {key}"),
    }
}

fn subject(plan: &Plan) -> String {
    let own = plan.wishes.iter().filter(|wish| !wish.is_optional);
    let Some(first) = own.clone().next() else { return String::new() };
    let object = format!("{} {}", first.object.kind, first.object.name);
    let names: BTreeSet<_> = own.map(short_name).collect();
    let what = if names.len() == 1 { short_name(first) } else { counted(names.len(), "field") };
    match plan.ground {
        _ if first.is_addition() => format!("Add {object}"),
        Ground::Commit(_) => format!("Set back {what} of {object}"),
        Ground::Cluster => format!("Adopt the hotfix to {object}"),
        Ground::Diagnosis | Ground::User => format!("Correct {what} of {object}"),
    }
}

/// Text from a cluster on one line, without the characters that a terminal would act on.
fn plain(text: &str) -> String {
    brief(&mask(text).replace(|c: char| c.is_control(), " "), 400)
}

fn wrapped(text: &str, indent: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split(' ') {
        match lines.last_mut().filter(|line| line.chars().count() + word.chars().count() < WIDTH) {
            Some(line) => *line += &format!(" {word}"),
            None => lines.push(format!("{indent}{word}")),
        }
    }
    lines.join("\n")
}

/// What comes from the cluster is indented. A forge then shows it as code, and takes no word in it for a mention or a
/// command.
pub(super) fn of(repaired: &[&(&Cause, Plan)], fix: &GitFix) -> String {
    // One fault on several clusters has a plan for each.
    let mut subjects: BTreeSet<String> = repaired.iter().map(|(_, plan)| subject(plan)).collect();
    let subject = match subjects.pop_first() {
        Some(subject) if subjects.is_empty() => subject,
        _ => {
            let apps: BTreeSet<_> = fix.edits.iter().map(|edit| &edit.app).collect();
            format!("Repair {} in {}", counted(repaired.len(), "fault"), enumerate(apps))
        }
    };
    let mut paragraphs = vec![brief(&plain(&subject), MAX_SUBJECT)];
    for (cause, plan) in repaired {
        paragraphs.push(format!("The fault ({} {}):", cause.rule, cause.id));
        paragraphs.push(wrapped(&capitalised(&plain(&cause.summary)), "    "));
        let evidence = cause.evidence.iter().filter(|item| !item.is_from_log()).take(MAX_EVIDENCE);
        let evidence =
            evidence.map(|item| format!("    {}", plain(&format!("{}, {}: {}", item.object, item.field, item.value))));
        paragraphs.push(evidence.collect::<Vec<_>>().join("\n"));
        paragraphs.push(match &plan.ground {
            Ground::Diagnosis => "The edit follows from that evidence:".into(),
            Ground::User => "The edit has the value that the author chose:".into(),
            Ground::Commit(commit) => format!("The edit goes back to what commit {} had:", short_commit(commit)),
            Ground::Cluster => "The edit has the values that were set by hand on the cluster:".into(),
        });
        let edits = describe(fix.edits.iter().filter(|edit| edit.cause == cause.id)).into_iter().map(|(what, apps)| {
            let clean = |text: String| text.replace(|c: char| c.is_control(), " ");
            format!("    {}\n{}", clean(what), wrapped(&clean(apps), "      "))
        });
        paragraphs.push(edits.collect::<Vec<_>>().join("\n"));
    }
    let proof = "refloat has rendered the repository before and after. No other field changes, and \
                 `refloat check` finds no new error.";
    paragraphs.push(wrapped(proof, ""));
    paragraphs.extend(fix.notes.iter().map(|note| wrapped(&plain(note), "    ")));
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    paragraphs.join("\n\n")
}
