//! The health checks that a cluster's own deployment tools were given.
//!
//! A product finds them while the object that declares them is reduced. They are run on whole objects as those are
//! read, and only the verdicts are kept, at `refloat.verdicts`.

use objects::reduce::{DERIVED, UNSTORED};
use objects::{Kind, Object, Value};
use serde::{Deserialize, Serialize};

use crate::Extension;

/// Finds the checks in a whole object of a kind.
pub struct DeclaresChecks {
    pub kind: Kind<'static>,
    pub find: fn(&Object) -> Vec<Check>,
}
impl Extension for DeclaresChecks {}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Check {
    /// The kinds that it judges, as `group/Kind` with wildcards.
    pub kinds: String,
    /// The labels that an object must have to be judged.
    pub labels: Value,
    /// Of the checks with one scope, only the one that names the kind most exactly judges an object.
    pub scope: String,
    pub program: Program,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Program {
    /// It finds the object in `obj`, and returns a table with a `status` and a `message`.
    Lua(String),
    /// Each finds the object's top-level fields as variables. One that is empty does not hold.
    Cel { in_progress: String, failed: String, current: String },
}

pub(crate) const DECLARED: &str = "checks";
pub const VERDICTS: &str = "verdicts";

/// The checks that a reduced object declares. A stored snapshot has none, since it has their verdicts.
pub fn declared_by(object: &Object) -> Vec<Check> {
    serde_json::from_str(object.get(DERIVED).get(UNSTORED).str(DECLARED)).unwrap_or_default()
}

/// What one check has said about an object.
#[derive(Clone, Copy)]
pub struct Verdict<'a>(&'a Value);

pub fn verdicts(object: &Object) -> impl Iterator<Item = Verdict<'_>> {
    object.get(DERIVED).list(VERDICTS).iter().map(Verdict)
}

impl<'a> Verdict<'a> {
    /// The title of the object that declares the check.
    pub fn origin(self) -> &'a str {
        self.0.str("origin")
    }

    pub fn scope(self) -> &'a str {
        self.0.str("scope")
    }

    /// `Healthy`, `Progressing`, `Suspended`, `Degraded`, `Missing` or `Unknown`. It is empty if the check failed.
    pub fn status(self) -> &'a str {
        self.0.str("status")
    }

    pub fn message(self) -> &'a str {
        self.0.str("message")
    }

    /// Whether a rollout waits for the object because of it.
    pub fn holds_back(self) -> bool {
        matches!(self.status(), "Progressing" | "Degraded" | "Missing" | "Unknown")
    }

    /// Why the check gave no verdict.
    pub fn failure(self) -> Option<&'a str> {
        self.0.text("failure")
    }
}
