//! Writes by people and by refloat, from `managedFields`. It has the last write of each program, and no user's name.

use analysis::reduction::{Derived, DerivedFor};
use api::history::{Change, ChangeKind};
use objects::mask::mask;
use objects::text::{brief, has_word};
use objects::{Object, Value};

pub(in crate::kubernetes) const EDITS: Derived =
    Derived { name: "edits", subjects: DerivedFor::EveryKind, value: direct_writes };

const OWN_MANAGER: &str = "refloat";
/// The field managers of programs that people work with. A web console has its browser's name.
const CLIENTS: &str = "kubectl oc Mozilla k9s headlamp dashboard node-fetch";

fn is_direct(manager: &str) -> bool {
    let is_kubectl = manager.starts_with("kubectl-") && manager != "kubectl-last-applied";
    is_kubectl || manager == OWN_MANAGER || has_word(CLIENTS, manager)
}

fn direct_writes(object: &Object) -> Value {
    let entries = object.list("metadata.managedFields").iter();
    let direct = entries.filter(|entry| entry.str("subresource") != "status" && is_direct(entry.str("manager")));
    let write = |entry: &Value| {
        let (manager, time) = (brief(&mask(entry.str("manager")), 60), entry.time("time")?.to_string());
        Some(Value::record([("by", manager.as_str().into()), ("at", time.as_str().into())]))
    };
    Value::List(direct.filter_map(write).collect())
}

pub(super) fn of(object: &Object) -> Vec<Change> {
    let change = |write: &Value| {
        let at = write.time("at")?;
        let (kind, by) = match write.str("by") {
            OWN_MANAGER => (ChangeKind::Refloat, None),
            by if object.created() == Some(at) => (ChangeKind::Creation, Some(by)),
            by => (ChangeKind::Edit, Some(by)),
        };
        let by = by.map(|by| if by == "Mozilla" { "a web console" } else { by }.to_owned());
        Some(Change { by, ..Change::new(kind, object.id(), at) })
    };
    object.list("refloat.edits").iter().filter_map(change).collect()
}
