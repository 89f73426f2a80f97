//! What is said when no other rule speaks, and what refloat itself has left behind.

pub(crate) mod deadlock;
mod journal_unfinished;
pub(crate) mod not_ready;
mod pause_held;

use model::change::{DEFAULT_STATE_NAMESPACE, RECORD_LABEL};
use model::{Kind, Object, Value};

use super::Rule;
use crate::context::Context;

/// In order of precedence.
pub(super) const RULES: &[&Rule] = &[&journal_unfinished::RULE, &pause_held::RULE, &deadlock::RULE, &not_ready::RULE];

/// The brief of one of refloat's records of this kind, and the object that it is about if that still exists.
fn record<'a>(cx: &Context<'a>, config_map: &'a Object, kind: &str) -> Option<(&'a Value, Option<&'a Object>)> {
    config_map.label(RECORD_LABEL).filter(|label| *label == kind)?;
    let record = config_map.at("refloat.record");
    let id = record.get("object");
    Some((record, cx.get(Kind::new(id.str("group"), id.str("kind")), id.str("namespace"), id.str("name"))))
}

/// A command on the records of the ConfigMap's namespace.
fn command(cx: &Context<'_>, config_map: &Object, words: &[&str]) -> String {
    let place = ["--state-namespace", config_map.namespace()];
    cx.refloat(&[words, if config_map.namespace() == DEFAULT_STATE_NAMESPACE { &[] } else { &place }].concat())
}
