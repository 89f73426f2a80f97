//! Temporary changes are recorded before they are made, and undone exactly.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use testbed::stand_ins::{is_deleted, text};

use super::violation::Violation;
use crate::store::{Actor, Change, Key, Store};

/// The fields of a kind that refloat changes only for a while.
pub(super) fn fields(kind: &str) -> &'static [&'static str] {
    match kind {
        "Application" => &["/spec/syncPolicy/automated"],
        "ApplicationSet" => &["/spec/ignoreApplicationDifferences"],
        "CronJob" | "HelmRelease" | "Kustomization" => &["/spec/suspend"],
        "Subscription" => &["/spec/installPlanApproval", "/spec/startingCSV"],
        _ => &[],
    }
}

#[derive(Clone, Default)]
pub(super) struct Temporary {
    /// The objects that are changed now, each with the values that it had before.
    originals: BTreeMap<Key, Value>,
    /// The values of the objects that refloat has deleted, for when it creates them again.
    deleted: BTreeMap<Key, Value>,
}

impl Temporary {
    pub(super) fn follow(&mut self, change: &Change, is_apply: bool) {
        let (key, pointers) = (&change.key, fields(&change.key.kind));
        if pointers.is_empty() {
            return;
        }
        let values = |object: &Value| json!(Vec::from_iter(pointers.iter().map(|pointer| object.pointer(pointer))));
        let before = change.before.as_deref().map(values).or_else(|| self.deleted.remove(key));
        let Some(after) = change.after.as_deref().filter(|after| !is_deleted(after)).map(values) else {
            let original = self.originals.remove(key).or(before);
            self.deleted.extend(original.filter(|_| change.actor == Actor::Refloat).map(|old| (key.clone(), old)));
            return;
        };
        let Some(before) = before.filter(|before| *before != after) else { return };
        let original = self.originals.remove(key).unwrap_or(before);
        // A rollback makes a Subscription again by an apply, with an approval that is not meant to last.
        let is_lasting = is_apply && key.kind != "Subscription";
        // What someone else has set since is theirs, and not for refloat to undo.
        if change.actor == Actor::Refloat && !is_lasting && original != after {
            self.originals.insert(key.clone(), original);
        }
    }

    pub(super) fn in_force(&self) -> BTreeSet<Key> {
        self.originals.keys().cloned().collect()
    }

    pub(super) fn check_records(&self, store: &Store) -> Result<(), Violation> {
        let records = store.list("", "ConfigMap", "refloat");
        for key in self.originals.keys() {
            let is_recorded = |record: &Value| {
                serde_json::from_str(text(&record["data"]["record"])).is_ok_and(|record| names(&record, key))
            };
            if !records.iter().any(|record| is_recorded(record)) {
                return Err(Violation::Unrecorded(key.clone()));
            }
        }
        Ok(())
    }
}

/// Whether a record is about the object. The holders of a pause only say for whose sake it lasts.
fn names(record: &Value, key: &Key) -> bool {
    match record {
        Value::Object(_) if Key::of_reference(record) == *key => true,
        Value::Object(fields) => fields.iter().any(|(name, field)| name != "holders" && names(field, key)),
        Value::Array(elements) => elements.iter().any(|element| names(element, key)),
        _ => false,
    }
}
