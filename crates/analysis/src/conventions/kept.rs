//! The parts of an unknown status that are kept: those that could tell the object's health.
//!
//! A status may hold a password under any name. So a text is kept only as a masked message, as a few words under a key
//! for a state, or as a word of a fixed vocabulary.

use compact_str::CompactString;
use objects::Value;
use objects::mask::scrub;

use super::words::{self, Tone};

const MAX_DEPTH: usize = 6;
/// Of a longer list or map, only the parts that tell of a fault are kept.
const MAX_PARTS: usize = 48;
const MAX_STATE_CHARACTERS: usize = 80;
const MAX_SENTENCE_CHARACTERS: usize = 1000;

/// What a key of a status is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// A word such as `Failed`, or whether the object is ready.
    State,
    /// An error's text, which is empty or missing while there is none.
    Error,
    Message,
    /// A text that is a message in some kinds, and anything at all in others.
    Remark,
    /// A number or a time.
    Figure,
    /// What is past or merely wanted, or a copy of something else.
    Irrelevant,
    Other,
}

pub(super) fn role(key: &str) -> Role {
    let key = key.to_ascii_lowercase();
    let ends = |endings: &[&str]| endings.iter().any(|ending| key.ends_with(ending));
    let starts = |starts: &[&str]| starts.iter().any(|start| key.starts_with(start));
    match key.as_str() {
        "atprovider" | "laststate" | "events" | "inventory" | "results" | "outputs" => Role::Irrelevant,
        _ if ends(&["history", "spec", "template", "templates"]) || starts(&["previous", "prior"]) => Role::Irrelevant,
        _ if ends(&["replicas", "instances", "generation", "time", "timestamp", "finishedat"]) => Role::Figure,
        _ if starts(&["desired", "expected", "target"]) && ends(&["state", "phase", "status"]) => Role::Irrelevant,
        _ if starts(&["err", "failure"]) && ends(&["err", "message", "msg", "reason", "description"]) => Role::Error,
        _ if ends(&["error", "errors"]) => Role::Error,
        "msg" => Role::Message,
        "description" | "detail" | "details" => Role::Remark,
        _ if ends(&["message", "reason"]) => Role::Message,
        "ready" | "healthy" | "available" | "readytouse" | "compliant" | "result" | "condition" => Role::State,
        _ if ends(&["phase", "state", "status", "health"]) => Role::State,
        _ => Role::Other,
    }
}

/// What is kept of a status. Doing this twice changes nothing.
pub(crate) fn of_status(status: &Value) -> Value {
    keep(status, Role::Other, 0).unwrap_or_default()
}

fn keep(value: &Value, role: Role, depth: usize) -> Option<Value> {
    match value {
        _ if role == Role::Irrelevant || depth > MAX_DEPTH => None,
        Value::Null => None,
        Value::List(items) => {
            let kept = items.iter().filter_map(|item| keep(item, role, depth + 1)).collect();
            Some(thinned(kept, |item| item)).filter(|kept| !kept.is_empty()).map(|kept| Value::List(kept.into()))
        }
        Value::Map(entries) => keep_map(entries, depth),
        Value::Bool(_) | Value::Number(_) => {
            (role != Role::Other || (depth == 1 && *value == Value::Bool(false))).then(|| value.clone())
        }
        Value::Text(text) => keep_text(text, role, depth),
    }
}

fn keep_map(entries: &[(CompactString, Value)], depth: usize) -> Option<Value> {
    let names_it = |key: &str| matches!(key, "type" | "name" | "kind" | "severity");
    let telling = entries.iter().filter(|(key, _)| !names_it(key));
    let kept = telling.filter_map(|(key, value)| Some((key.clone(), keep(value, role(key), depth + 1)?))).collect();
    let mut kept = if depth == 0 { kept } else { thinned(kept, |(_, value)| value) };
    if kept.is_empty() {
        return None;
    }
    for (key, value) in entries.iter().filter(|(key, value)| names_it(key) && !value.as_str().is_empty()) {
        kept.push((key.clone(), scrub(value.as_str()).as_ref().into()));
    }
    Some(Value::map(kept))
}

fn keep_text(text: &str, role: Role, depth: usize) -> Option<Value> {
    let is_wordy =
        || text.len() <= MAX_STATE_CHARACTERS && text.chars().all(|c| c.is_ascii_alphabetic() || " _-".contains(c));
    let is_kept = match role {
        _ if text.is_empty() => false,
        Role::Error | Role::Message => true,
        Role::Remark => is_wordy() || words::is_complaint(text),
        Role::State => is_wordy() || (depth == 1 && text.len() <= MAX_SENTENCE_CHARACTERS && words::is_sentence(text)),
        Role::Figure => text.parse::<i64>().is_ok() || text.parse::<jiff::Timestamp>().is_ok(),
        // A printer column may show any field.
        Role::Other => depth <= 2 && is_wordy() && words::split(text).len() == 1 && words::tone(text).is_some(),
        Role::Irrelevant => false,
    };
    is_kept.then(|| scrub(text).as_ref().into())
}

fn thinned<T>(mut parts: Vec<T>, value_of: fn(&T) -> &Value) -> Vec<T> {
    if parts.len() > MAX_PARTS {
        parts.retain(|part| {
            let value = value_of(part);
            value.has("type") || tells_of_fault(value)
        });
        parts.sort_by_key(|part| !tells_of_fault(value_of(part)));
        parts.truncate(MAX_PARTS);
    }
    parts
}

fn tells_of_fault(value: &Value) -> bool {
    match value {
        Value::List(items) => items.iter().any(tells_of_fault),
        Value::Map(entries) => entries.iter().any(|(_, value)| tells_of_fault(value)),
        scalar => words::tone(scalar.as_str()).is_some_and(|tone| tone <= Tone::Lacking),
    }
}
