//! Cuts an object down to a list of fields. This is the only way to make an [`Object`], so whatever is not listed
//! cannot reach a report or a file.

mod shape;

use std::ops::Deref;

pub use shape::Shape;

use crate::fingerprint::Numbering;
use crate::{Kind, Object, ObjectRef, Value};

/// The top-level key for facts that were worked out from fields which are not kept.
pub const DERIVED: &str = "refloat";

/// The key below [`DERIVED`] for facts that may be shown to the user and are never stored, such as lines of a log.
pub const UNSTORED: &str = "unstored";

/// Makes objects fit for a file. One value of it must be used for all objects of that file.
#[derive(Default)]
pub struct Storing(Numbering);

impl Storing {
    /// The object without its unstored facts, and with numbers in place of its fingerprints.
    pub fn prepare(&mut self, object: &Object) -> Value {
        let mut stored = object.body.clone();
        if let Some(facts) = stored.get_mut(DERIVED) {
            let kept = facts.as_map().iter().filter(|(name, _)| name != UNSTORED).cloned();
            *facts = self.0.apply(&Value::map(kept.collect()));
        }
        stored
    }
}

/// Why a value is no Kubernetes object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Malformed {
    #[error("it is not an object")]
    NotAMap,
    #[error("it has no {0}")]
    Missing(&'static str),
}

/// An object that still has all its fields, secret ones included.
pub struct Unreduced(Object);

impl Deref for Unreduced {
    type Target = Object;

    fn deref(&self) -> &Object {
        &self.0
    }
}

impl Unreduced {
    pub fn new(mut raw: Value) -> Result<Self, Malformed> {
        if !matches!(raw, Value::Map(_)) {
            return Err(Malformed::NotAMap);
        }
        if raw.str("kind") == "Event" {
            normalise_event(&mut raw);
        }
        let required = |field| raw.text(field).ok_or(Malformed::Missing(field));
        let (name, api_version) = (required("kind")?, required("apiVersion")?);
        let id = ObjectRef::new(Kind::of(api_version, name), raw.str("metadata.namespace"), required("metadata.name")?);
        Ok(Unreduced(Object { id, body: raw }))
    }

    /// Keeps those items of the list at `path` that `keep` accepts.
    pub fn retain(&mut self, path: &str, keep: impl Fn(&Value) -> bool) {
        self.0.body.retain(path, keep);
    }

    /// Changes the name under which the object is found in a snapshot. Its metadata stays as it is.
    pub fn rename(&mut self, name: &str) {
        self.0.id.name = name.into();
    }

    /// Takes the passwords of the spec out of the status, in which an operator may quote them.
    pub fn hide_passwords(&mut self) {
        if let Some(status) = crate::sensitive::status_without_passwords(&self.0.body) {
            self.0.body.set("status", status);
        }
    }

    /// The object with only the fields of `shape`, the further fields of `status`, and the `derived` facts.
    pub fn keep(self, shape: &Shape, status: &Value, derived: Value) -> Object {
        let mut body = shape.prune(&self.0.body);
        if !status.is_null() {
            body.set("status", Value::map([body.get("status").as_map(), status.as_map()].concat()));
        }
        if !derived.is_null() {
            body.set(DERIVED, derived);
        }
        Object { id: self.0.id, body }
    }
}

impl Object {
    /// Adds a fact that was worked out from the whole object. Any text in it must have been masked.
    pub fn add_fact(&mut self, name: &str, fact: Value) {
        let mut facts = self.body.get(DERIVED).clone();
        facts.set(name, fact);
        self.body.set(DERIVED, facts);
    }
}

/// Gives an `events.k8s.io` Event the core fields, and any Event one count and one time.
fn normalise_event(event: &mut Value) {
    if event.str("apiVersion").starts_with("events.k8s.io/") {
        event.set("apiVersion", "v1".into());
        event.set("involvedObject", event.get("regarding").clone());
        event.set("message", event.get("note").clone());
    }
    if let Some(count) = ["series.count", "deprecatedCount"].iter().find(|field| event.has(field)) {
        event.set("count", event.at(count).clone());
    }
    let times = ["series.lastObservedTime", "lastTimestamp", "deprecatedLastTimestamp", "eventTime"];
    if let Some(time) = times.iter().find_map(|field| event.text(field)).map(Value::from) {
        event.set("lastTimestamp", time);
    }
}
