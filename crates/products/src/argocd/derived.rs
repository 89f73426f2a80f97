//! Facts about apps and their objects that are worked out from parts which are too large or too private to keep.

use std::collections::BTreeSet;

use analysis::reduction::{Derived, DerivedFor};
use objects::reduce::DERIVED;
use objects::{Object, Value};
use scripts::{Request, UNKNOWN, scripts};

use super::kinds::APPLICATION;
use crate::kubernetes::{JOB, MAX_PATHS, annotation_json, hotfix};

pub(super) const SOURCE_CHANGES: Derived =
    Derived { name: "sourceChanges", subjects: DerivedFor::Kind(APPLICATION), value: source_changes };
pub(super) const HOOK_REQUESTS: Derived =
    Derived { name: "requests", subjects: DerivedFor::Kind(JOB), value: hook_requests };
pub(super) const MADE_BY_SCRIPT: Derived =
    Derived { name: "makes", subjects: DerivedFor::Kind(JOB), value: made_by_script };
pub(super) const DRIFT: Derived = Derived { name: "drift", subjects: DerivedFor::OrdinaryKinds, value: drift };

/// The parts in which an app's unfinished sync did not deploy what its spec names now.
fn source_changes(app: &Object) -> Value {
    let state = app.at("status.operationState");
    let is_open = !app.has(DERIVED) && state.str("phase") != "Succeeded";
    let differs = |part: &&str| match *part {
        "manifests" => state.has("operation.sync.manifests"),
        part => {
            app.get("spec").has(part)
                && state.get("syncResult").has(part)
                && state.get("syncResult").get(part) != app.get("spec").get(part)
        }
    };
    ["source", "sources", "manifests"].into_iter().filter(|_| is_open).filter(differs).collect()
}

/// The requests that the inline script of an unfinished hook cannot do without. The script itself may hold secrets, and
/// is not kept.
fn hook_requests(job: &Object) -> Value {
    if job.annotation("argocd.argoproj.io/hook").is_none() || job.when("Complete").is_some() || job.has(DERIVED) {
        return Value::Null;
    }
    let calls = scripts(job.at("spec.template.spec"), job.namespace(), &|_| None).calls;
    let vital = calls.into_iter().filter(|call| call.is_in_loop || !call.is_tested).flat_map(|call| call.requests);
    let nameless = |request: Request| Request {
        name: if request.name.is_empty() { String::new() } else { UNKNOWN.into() },
        ..request
    };
    let requests: BTreeSet<_> = vital.filter(|request| !request.is_occasional).map(nameless).take(MAX_PATHS).collect();
    serde_json::to_value(requests).and_then(serde_json::from_value).unwrap_or_default()
}

/// What the inline script of an app's Job creates.
fn made_by_script(job: &Object) -> Value {
    let marks = ["argocd.argoproj.io/hook", "argocd.argoproj.io/tracking-id"];
    if job.has(DERIVED) || marks.iter().all(|mark| job.annotation(mark).is_none()) {
        return Value::Null;
    }
    let made = scripts(job.at("spec.template.spec"), job.namespace(), &|_| None).made;
    serde_json::to_value(made).and_then(serde_json::from_value).unwrap_or_default()
}

#[derive(Default)]
struct Drift {
    added: BTreeSet<String>,
    changed: BTreeSet<String>,
    dropped: BTreeSet<String>,
}

/// The names of the fields in which an object that Argo CD tracks differs from what was last applied.
/// After a server-side apply nothing records that, and every field counts as added.
///
/// For an object that may have been changed by hand, `plain` has the fields that can be carried into Git, and
/// `withheld` names the changed ones that cannot.
fn drift(object: &Object) -> Value {
    let tracked = object.annotation("argocd.argoproj.io/tracking-id").is_some()
        || ["app.kubernetes.io/instance", "argocd.argoproj.io/instance"].iter().any(|key| object.label(key).is_some());
    let is_custom = !object.kind().is_built_in() && object.kind().group != "argoproj.io";
    if !tracked || object.has(DERIVED) {
        return Value::Null;
    }
    let applied = annotation_json(object, "kubectl.kubernetes.io/last-applied-configuration");
    let mut drift = Drift::default();
    for part in ["spec", "data"] {
        drift.compare(part, applied.get(part), object.get(part));
    }
    let is_changed = !drift.changed.is_empty();
    let is_by_kubectl = |entry: &Value| entry.str("manager").starts_with("kubectl");
    let may_be_changed =
        is_changed || applied.is_null() || object.list("metadata.managedFields").iter().any(is_by_kubectl);
    let plain = if may_be_changed { hotfix::plain_fields(object) } else { Value::Null };
    let is_compared = !applied.is_null() && (is_changed || !plain.is_null());
    let withheld = if is_compared { hotfix::withheld_fields(&applied, object, &plain) } else { Value::Null };
    if !is_custom {
        // Argo CD knows the defaults and omissions of built-in kinds.
        drift.added.clear();
        drift.dropped.clear();
    }
    let lists = [("added", drift.added), ("changed", drift.changed), ("dropped", drift.dropped)];
    let named = lists.into_iter().map(|(name, paths)| (name, paths.into_iter().take(MAX_PATHS).collect::<Value>()));
    Value::record(named.chain([("plain", plain), ("withheld", withheld)]))
}

impl Drift {
    fn compare(&mut self, path: &str, applied: &Value, live: &Value) {
        match (applied, live) {
            (Value::Null, Value::Null) => {}
            (_, Value::Null) => drop(self.dropped.insert(path.into())),
            (Value::Map(_) | Value::Null, Value::Map(entries)) => {
                let only_applied = applied.as_map().iter().filter(|(key, _)| live.get(key).is_null());
                for (key, _) in entries.iter().chain(only_applied) {
                    self.compare(&format!("{path}.{key}"), applied.get(key), live.get(key));
                }
            }
            (Value::Null, Value::List(items)) => {
                items.iter().for_each(|item| self.compare(&format!("{path}[]"), &Value::Null, item));
            }
            (Value::List(before), Value::List(now)) if before.len() == now.len() => {
                before.iter().zip(now.iter()).for_each(|(before, now)| self.compare(&format!("{path}[]"), before, now));
            }
            (Value::Null, _) => drop(self.added.insert(path.into())),
            _ if applied.to_string() != live.to_string() => drop(self.changed.insert(path.into())),
            _ => {}
        }
    }
}
