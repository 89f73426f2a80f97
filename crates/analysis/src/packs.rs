//! What the core asks of packs, and how it reads what they have said.
//!
//! A pack sees an object once, whole, while it is reduced. Only its results are kept, at `refloat.pack`.

use std::collections::BTreeSet;

use api::report::RulePage;
use api::{Gap, Severity};
use objects::{Kind, Object, Value};

/// All the packs that are in force.
pub trait Packs: Sync {
    /// The results for a whole object, in the form that [`Described`] reads.
    fn describe(&self, whole: &Object) -> Value;
    /// What the rules for repositories find in a manifest. Each expression that fails adds a gap.
    fn check(&self, manifest: &Value, gaps: &mut Vec<Gap>) -> Vec<Violation>;
    /// Whether a pack names the kind, so that it is worth reading.
    fn names(&self, kind: Kind<'_>) -> bool;
    fn may_hold_data(&self, kind: Kind<'_>) -> bool;
    /// The pages of all rules. A rule of `check` has `in_repository`.
    fn pages(&self) -> &[RulePage];
    /// The API groups that are named without a wildcard.
    fn groups(&self) -> BTreeSet<&str>;
}

#[derive(Clone, Debug)]
pub struct Violation {
    pub id: &'static str,
    pub severity: Severity,
    pub summary: String,
    pub remedy: String,
    /// The path of the field at fault, with dots.
    pub field: String,
}

/// What the packs have said about one object.
#[derive(Clone, Copy)]
pub struct Described<'a>(&'a Value);

impl<'a> Described<'a> {
    pub fn of(object: &'a Object) -> Self {
        Described(object.at("refloat.pack"))
    }

    /// It has a `state`, and may have a `message`, `remedy`, `severity` and `patience`.
    pub fn verdict(self) -> Option<&'a Value> {
        Some(self.0.get("verdict")).filter(|verdict| !verdict.is_null())
    }

    /// It has an `id`, `severity`, `summary` and `remedy`, and may have a `field` and `unlessWaiting`.
    pub fn finding(self) -> Option<&'a Value> {
        Some(self.0.get("finding")).filter(|finding| !finding.is_null())
    }

    /// The objects that it waits for, if a pack lists them. Each has a `kind`, and may have a `group`, `namespace`,
    /// `name`, `labels` and `required`.
    pub fn edges(self) -> Option<&'a [Value]> {
        self.0.flag("listsEdges").then(|| self.0.list("edges"))
    }

    /// Patterns for the names of its operator's workloads.
    pub fn controllers(self) -> impl Iterator<Item = &'a str> + Clone {
        self.0.strings("controllers")
    }

    pub fn secrets(self) -> impl Iterator<Item = &'a str> {
        self.0.strings("secrets")
    }

    pub fn series(self) -> Option<&'a str> {
        self.0.text("series")
    }

    pub fn holds_data(self) -> bool {
        self.0.flag("holdsData")
    }

    /// What is known of one of its finalizers: what it `does`, and whether to `keep` it.
    pub fn finalizer(self, name: &str) -> Option<&'a Value> {
        let known = self.0.list("finalizers").iter().filter(|known| known.str("name") == name);
        known.max_by_key(|known| known.flag("keep"))
    }

    /// The expressions that failed, each with `what` and `why`.
    pub fn failures(self) -> &'a [Value] {
        self.0.list("failures")
    }
}

/// The severity that a verdict or a finding names.
pub fn severity(entry: &Value) -> Severity {
    match entry.str("severity") {
        "info" => Severity::Info,
        "warning" => Severity::Warning,
        _ => Severity::Error,
    }
}
