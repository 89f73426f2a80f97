//! Each part of a status that says something about the object's health.

use std::cmp::Reverse;

use jiff::Timestamp;
use objects::text::mentions;
use objects::{Object, Value};

use super::kept::{Role, role};
use super::words::{self, Tone, is_complaint};

/// The conditions that speak for a whole object, in the order in which they are asked.
const SUMMARIES: [&str; 4] = ["Ready", "Available", "Healthy", "Succeeded"];
const STATES: [&str; 6] = ["phase", "state", "status", "health", "ready", "readyToUse"];

/// How far a sign speaks for the whole object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// A condition such as `Ready`, with its place among [`SUMMARIES`].
    Summary(usize),
    /// A field such as `status.phase`.
    State,
    /// Any other condition or field at the top of the status.
    Aspect,
    /// Something further down, such as the state of one member.
    Part,
}

#[derive(Clone, Debug)]
pub struct Sign<'a> {
    /// Its path, as in `status.listeners[https].conditions[ResolvedRefs]`.
    pub field: String,
    /// A few words for a line of a report, as in `Ready=False`.
    pub label: String,
    pub reason: &'a str,
    pub message: &'a str,
    pub since: Option<Timestamp>,
    pub tone: Tone,
    pub reach: Reach,
    /// Whether it is so plain that it counts even against a status that calls the object ready.
    pub(crate) is_emphatic: bool,
    /// The generation of the object that a condition is about.
    pub(crate) generation: Option<i64>,
}

impl<'a> Sign<'a> {
    pub(crate) fn new(field: String, label: String, tone: Tone, reach: Reach) -> Self {
        Sign { field, label, reason: "", message: "", since: None, tone, reach, is_emphatic: false, generation: None }
    }

    /// All that the sign says, as evidence.
    pub fn text(&self) -> String {
        let value = self.label.rsplit('=').next().unwrap_or_default();
        let parts = [value, self.reason, self.message].into_iter().filter(|part| !part.is_empty());
        parts.collect::<Vec<_>>().join(": ")
    }

    pub(crate) fn is_condition(&self) -> bool {
        self.field.starts_with("status.conditions")
    }
}

pub fn of(object: &Object) -> Vec<Sign<'_>> {
    let mut signs = Vec::new();
    read_map(object.get("status"), "status", true, &mut signs);
    // Whoever reported on a part of an earlier spec may have nothing to do with the present one.
    let present = object.int("metadata.generation");
    signs.retain(|sign| sign.reach != Reach::Part || sign.generation.is_none_or(|seen| Some(seen) >= present));
    signs
}

/// The signs that something is amiss. One that names an error comes before one that only sums the others up.
pub fn telling(object: &Object) -> Vec<Sign<'_>> {
    let mut signs = of(object);
    signs.retain(|sign| matches!(sign.tone, Tone::Bad | Tone::Lacking | Tone::Busy));
    signs.sort_by_cached_key(|sign| {
        let is_summary = sign.reach < Reach::Aspect;
        (Reverse((is_complaint(sign.message), !sign.message.is_empty())), sign.tone, is_summary)
    });
    signs
}

fn read_map<'a>(map: &'a Value, path: &str, is_top: bool, signs: &mut Vec<Sign<'a>>) {
    let entries = map.as_map();
    let reach = if is_top { Reach::Aspect } else { Reach::Part };
    let texts =
        |wanted: Role| entries.iter().filter(move |(key, _)| role(key) == wanted).map(|(_, value)| value.as_str());
    let said = texts(Role::Error).chain(texts(Role::Message)).chain(texts(Role::Remark));
    let message = said.filter(|text| matches_text(text)).max_by_key(|text| text.len());
    let message = message.unwrap_or_default();
    let before = signs.len();
    for (key, value) in entries {
        let field = format!("{path}.{key}");
        match (role(key), value) {
            (Role::Irrelevant, _) => {}
            _ if key.to_ascii_lowercase().ends_with("conditions") => {
                read_conditions(value, &field, is_top && key == "conditions", signs)
            }
            (Role::Error, _) => signs.extend(error(key, value, field, reach)),
            (_, Value::Map(_)) if is_condition(value) => {
                signs.extend(condition(value.str("type"), value, field, false))
            }
            (_, Value::Map(_)) => read_map(value, &field, false, signs),
            (_, Value::List(items)) if items.iter().all(is_condition) => read_conditions(value, &field, false, signs),
            (_, Value::List(items)) => {
                for (index, item) in items.iter().enumerate() {
                    let name = item.text("name").map_or_else(|| index.to_string(), String::from);
                    read_map(item, &format!("{field}[{name}]"), false, signs);
                }
            }
            (Role::State, _) => {
                let reach = if is_top && STATES.contains(&key.as_str()) { Reach::State } else { reach };
                signs.extend(state(key, value, field, reach).map(|sign| Sign { message, ..sign }));
            }
            _ => {}
        }
    }
    // Some operators have nothing but a message.
    if is_top && signs.len() == before && texts(Role::Message).any(is_complaint) {
        signs.push(Sign { message, ..Sign::new("status".into(), "an error".into(), Tone::Bad, reach) });
    }
}

/// Whether a field holds words, and not a flag or a count.
fn matches_text(text: &str) -> bool {
    text.contains(char::is_alphabetic)
        && !["true", "false", "none", "null", "nil", "<nil>"].contains(&text.to_ascii_lowercase().as_str())
}

fn is_condition(value: &Value) -> bool {
    value.has("type")
        && ["true", "false", "unknown"].iter().any(|known| value.str("status").eq_ignore_ascii_case(known))
}

pub(crate) fn state<'a>(key: &str, value: &Value, field: String, reach: Reach) -> Option<Sign<'a>> {
    let word = value.as_str();
    let is_flag =
        !["phase", "state", "status", "result"].iter().any(|ending| key.to_ascii_lowercase().ends_with(ending));
    let (tone, label) = match word.to_ascii_lowercase().as_str() {
        "true" if is_flag => (Tone::Good, format!("{key}={word}")),
        "false" if key == "healthy" => (Tone::Lacking, format!("{key}={word}")),
        "false" if is_flag => (Tone::Busy, format!("{key}={word}")),
        _ if words::split(word).iter().any(|word| ["warn", "warning", "warnings"].contains(&word.as_str())) => {
            (Tone::Lacking, objects::text::brief(word, 60))
        }
        _ => (words::tone(word)?, objects::text::brief(word, 60)),
    };
    Some(Sign { is_emphatic: tone == Tone::Bad && reach == Reach::State, ..Sign::new(field, label, tone, reach) })
}

fn error<'a>(key: &str, value: &'a Value, field: String, reach: Reach) -> Option<Sign<'a>> {
    let first = value.as_list().first().unwrap_or(value);
    let inner =
        first.as_map().iter().filter(|(key, _)| matches!(role(key), Role::Message | Role::Remark | Role::Error));
    let texts = inner.map(|(_, value)| value.as_str()).chain([first.as_str()]);
    let message = texts.filter(|text| matches_text(text)).max_by_key(|text| text.len())?;
    // The last error often stays after it has cleared.
    let reach = if key.starts_with("last") { Reach::Part } else { reach };
    let is_emphatic = key.starts_with("failure") && reach == Reach::Aspect;
    Some(Sign { message, is_emphatic, ..Sign::new(field, "an error".into(), Tone::Bad, reach) })
}

fn read_conditions<'a>(conditions: &'a Value, path: &str, is_top: bool, signs: &mut Vec<Sign<'a>>) {
    let listed = conditions.as_list().iter().map(|entry| (entry.str("type"), entry));
    let keyed = conditions.as_map().iter().map(|(key, entry)| (entry.text("type").unwrap_or(key), entry));
    let all: Vec<(&'a str, &'a Value)> = listed.chain(keyed).collect();
    // Some operators add a condition for each change, and never take an old one back.
    let is_history = all.iter().all(|(_, entry)| entry.flag("status"));
    for (index, &(name, entry)) in all.iter().enumerate() {
        let is_replaced = all.iter().enumerate().any(|(at, &(other, later))| {
            let ends_fault =
                || is_history && changed(later) > changed(entry) && changed(entry).is_some() && is_recovery(other);
            if other == name {
                (changed(later), at) > (changed(entry), index)
            } else {
                ends_fault() && words::tone(name) == Some(Tone::Bad)
            }
        });
        if !is_replaced {
            signs.extend(condition(name, entry, format!("{path}[{name}]"), is_top));
        }
    }
}

fn is_recovery(name: &str) -> bool {
    ["Ready", "Running", "Succeeded", "Successful", "Success", "Completed", "Complete"].contains(&name)
}

fn changed(condition: &Value) -> Option<Timestamp> {
    condition.time("lastTransitionTime").or(condition.time("lastUpdateTime"))
}

fn condition<'a>(name: &str, entry: &'a Value, field: String, is_top: bool) -> Option<Sign<'a>> {
    let (status, reason, message) = (entry.str("status"), entry.str("reason"), entry.str("message"));
    let summary = SUMMARIES.iter().position(|known| known.eq_ignore_ascii_case(name));
    let reach = if is_top { summary.map_or(Reach::Aspect, Reach::Summary) } else { Reach::Part };
    let (tone, is_emphatic) = match status.to_ascii_lowercase().as_str() {
        "true" => when_true(name, reason, message)?,
        "false" => when_false(name, reason, message, summary.is_some())?,
        // A type with no status is a state in itself.
        "" => (words::tone(name)?, false),
        "unknown" if summary.is_some() || words::tone(name) == Some(Tone::Good) => {
            let has_fault = words::tone(reason) == Some(Tone::Bad)
                && (is_complaint(message) || mentions(reason, &["fail", "error"]));
            (if has_fault { Tone::Bad } else { Tone::Busy }, false)
        }
        other => (words::tone(other)?, false),
    };
    let is_minor = ["Info", "Warning"].contains(&entry.str("severity")) && summary.is_none();
    if tone <= Tone::Lacking && summary.is_none() && entry.str("severity") == "Info" {
        return None;
    }
    let label = if status.is_empty() || status == "True" { name.to_owned() } else { format!("{name}={status}") };
    let generation = entry.int("observedGeneration");
    let is_emphatic = is_emphatic && is_top && !is_minor;
    Some(Sign {
        reason,
        message,
        since: changed(entry),
        is_emphatic,
        generation,
        ..Sign::new(field, label, tone, reach)
    })
}

/// The tone of a condition that holds, and whether that is emphatic.
fn when_true(name: &str, reason: &str, message: &str) -> Option<(Tone, bool)> {
    let is_only_error = reason.is_empty() && mentions(message, &["error", "exception", "denied"]);
    let names_fault = (is_only_error || words::tone(reason) == Some(Tone::Bad)) && is_complaint(message);
    match words::tone(name) {
        _ if mentions(name, &["warning", "deprecat"]) => None,
        // A type may name a feature that is about faults, as `FailureDomainsReady` does.
        Some(Tone::Bad) if words::split(name).last().is_some_and(|last| words::tone(last) == Some(Tone::Good)) => {
            Some((Tone::Good, false))
        }
        Some(Tone::Bad) if words::tone(reason) == Some(Tone::Good) && !is_complaint(message) => None,
        Some(Tone::Bad) => Some((Tone::Bad, true)),
        Some(Tone::Lacking) => Some((if names_fault { Tone::Bad } else { Tone::Lacking }, name == "NotReady")),
        Some(Tone::Good) if !(names_fault && mentions(reason, &["fail"])) => Some((Tone::Good, false)),
        _ if names_fault => Some((Tone::Bad, false)),
        // Many controllers leave `Progressing` true once they are done.
        Some(Tone::Busy) if words::tone(reason) == Some(Tone::Good) => None,
        Some(Tone::Off) if words::split(name).len() > 1 && !mentions(name, &["reconcil"]) => None,
        tone => Some((tone?, false)),
    }
}

fn when_false(name: &str, reason: &str, message: &str, is_summary: bool) -> Option<(Tone, bool)> {
    let (of_name, of_reason) = (words::tone(name), words::tone(reason));
    let is_explained = is_complaint(message);
    // Whether an object can be migrated or resized is no part of its health.
    let is_ability = of_name.is_none() && name.ends_with("able");
    let ends_well = words::split(name).last().is_some_and(|last| words::tone(last) == Some(Tone::Good));
    let is_wanted = is_summary || ends_well || (of_name == Some(Tone::Good) && !mentions(name, &["active", "enabled"]));
    match of_reason {
        _ if is_ability || (!ends_well && matches!(of_name, Some(Tone::Bad | Tone::Lacking | Tone::Off))) => None,
        Some(Tone::Off) if !is_explained || !is_summary => is_wanted.then_some((Tone::Off, false)),
        // A run that has ended well is no longer ready.
        Some(Tone::Good) if mentions(reason, &["complete", "succeeded", "finished"]) && !is_explained => {
            is_summary.then_some((Tone::Good, false))
        }
        Some(Tone::Bad) if is_wanted => Some((Tone::Bad, mentions(reason, &["fail", "err"]) || name == "Synced")),
        Some(Tone::Bad) if name == "Progressing" || mentions(reason, &["fail", "err", "invalid", "exceeded"]) => {
            Some((Tone::Bad, name == "Progressing"))
        }
        _ if !is_wanted => None,
        _ if is_explained => Some((Tone::Bad, name == "Synced")),
        Some(Tone::Busy) => Some((Tone::Busy, false)),
        _ if reason.starts_with("Dependenc") => Some((Tone::Busy, false)),
        _ if !is_summary && mentions(name, &["complete", "finished", "done", "running"]) => None,
        _ => Some((Tone::Lacking, name == "Synced")),
    }
}
