//! How a diagnosis and its objects differ from those of an earlier snapshot.

use std::collections::BTreeSet;

use api::Severity;
use api::history::{ChangeKind, Comparison, Difference, FormerCause, How, ObjectDifference};
use api::report::{Cause, Report};
use objects::kinds::EVENT;
use objects::text::brief;
use objects::{Object, Value};

use super::timeline;
use crate::{Context, Inventory, Scope, Snapshot};

const MAX_VALUE_CHARACTERS: usize = 120;
const MAX_DIFFERENCES: usize = 12;

/// Each snapshot comes with its diagnosis in this scope.
pub fn compare(
    (earlier, earlier_report): (&Snapshot, &Report),
    (present, report): (&Snapshot, &Report),
    scope: &Scope,
) -> Comparison {
    let alarms = |report: &Report| -> Vec<Cause> {
        report.causes.iter().filter(|cause| cause.severity > Severity::Info).cloned().collect()
    };
    let (then, now) = (alarms(earlier_report), alarms(report));
    let has = |causes: &[Cause], cause: &Cause| causes.iter().any(|other| other.id == cause.id);
    let is_read = |cause: &&Cause| {
        let id = &cause.object;
        present.object(id).is_some() || present.is_complete(id.as_kind(), &id.namespace)
    };
    // A fault that is back within its grace period, as after a restart, has not gone.
    let is_young = |cause: &Cause| report.causes.iter().any(|other| other.id == cause.id && other.within_grace);
    let (gone, unknown): (Vec<_>, Vec<_>) =
        then.iter().filter(|cause| !has(&now, cause) && !is_young(cause)).partition(is_read);

    let since = Inventory::new(earlier).now();
    let (mut changes, _) = timeline(&Inventory::new(present), scope, since);
    // Records have whole seconds, so only the earlier snapshot itself can tell what it had already seen.
    let (known, _) = timeline(&Inventory::new(earlier), scope, None);
    let known: BTreeSet<_> = known.iter().map(|change| (change.at, change.kind, &change.object, &change.to)).collect();
    changes.retain(|change| !known.contains(&(change.at, change.kind, &change.object, &change.to)));
    let mut objects = differing_objects(earlier, present, scope);
    for change in changes.iter().filter(|change| change.kind == ChangeKind::Rollout) {
        for one in objects.iter_mut().filter(|one| one.object == change.object) {
            one.differences.retain(|difference| !difference.field.starts_with("spec.template."));
        }
    }
    let is_told = |one: &ObjectDifference| {
        one.how != How::Removed && one.differences.is_empty() && changes.iter().any(|other| other.object == one.object)
    };
    objects.retain(|one| !is_told(one));
    Comparison {
        since,
        new: now.iter().filter(|cause| !has(&then, cause)).map(|cause| cause.id.clone()).collect(),
        gone: gone.into_iter().map(former).collect(),
        unknown: unknown.into_iter().map(former).collect(),
        changes,
        objects,
    }
}

fn former(cause: &Cause) -> FormerCause {
    let Cause { id, rule, severity, summary, object, .. } = cause.clone();
    FormerCause { id, rule, severity, summary, object }
}

/// The objects in scope that no other has made.
fn declared<'a>(snapshot: &'a Snapshot, scope: &Scope) -> Vec<&'a Object> {
    let members = scope.members(&Context::new(snapshot, std::time::Duration::ZERO));
    let is_declared = |object: &&Object| object.kind() != EVENT && object.owner_references().is_empty();
    snapshot.objects().filter(is_declared).filter(|object| members.contains(object.id())).collect()
}

/// An object counts as added or removed only if the snapshot that lacks it has listed its kind.
fn differing_objects(earlier: &Snapshot, present: &Snapshot, scope: &Scope) -> Vec<ObjectDifference> {
    let lacks = |snapshot: &Snapshot, object: &Object| {
        snapshot.object(object.id()).is_none() && snapshot.is_complete(object.kind(), object.namespace())
    };
    let mut found = Vec::new();
    let mut note = |object: &Object, how, differences| {
        found.push(ObjectDifference { object: object.id().clone(), how, differences });
    };
    for new in declared(present, scope) {
        match earlier.object(new.id()) {
            Some(old) => changed_fields(old, new).into_iter().for_each(|fields| note(new, How::Changed, fields)),
            None if lacks(earlier, new) => note(new, How::Added, Vec::new()),
            None => {}
        }
    }
    for old in declared(earlier, scope).into_iter().filter(|old| lacks(present, old)) {
        note(old, How::Removed, Vec::new());
    }
    found.sort_by(|one, other| one.object.cmp(&other.object));
    found
}

/// The fields that differ, unless the object is unchanged. The list is empty if it changed in a field that is not kept.
fn changed_fields(old: &Object, new: &Object) -> Option<Vec<Difference>> {
    let differs = |path| old.text(path).zip(new.text(path)).map(|(old, new)| old != new);
    let is_replaced = differs("metadata.uid") == Some(true);
    let has_new_spec = differs("metadata.generation").map(|differs| differs || is_replaced);
    let mut found = Vec::new();
    // What is kept of a spec can depend on the object's health, so its generation has the last word.
    if has_new_spec != Some(false) && new.kind().name != "Pod" {
        walk("spec", old.get("spec"), new.get("spec"), &mut found);
    }
    walk("metadata.labels", old.labels(), new.labels(), &mut found);
    found.truncate(MAX_DIFFERENCES);
    (has_new_spec == Some(true) || is_replaced || !found.is_empty()).then_some(found)
}

/// Compares two reduced values. Reduction has dropped whatever may be secret, so they can be shown.
fn walk(path: &str, old: &Value, new: &Value, found: &mut Vec<Difference>) {
    match (old, new) {
        _ if old == new => {}
        (Value::Map(_) | Value::Null, Value::Map(_) | Value::Null) => {
            let keys: BTreeSet<_> = old.as_map().iter().chain(new.as_map()).map(|(key, _)| key.as_str()).collect();
            keys.into_iter().for_each(|key| walk(&format!("{path}.{key}"), old.get(key), new.get(key), found));
        }
        (Value::List(old), Value::List(new)) if old.len() == new.len() => {
            for (index, (old, new)) in old.iter().zip(new.iter()).enumerate() {
                walk(&format!("{path}[{index}]"), old, new, found);
            }
        }
        _ => {
            let shown = |value: &Value| (!value.is_null()).then(|| brief(&value.to_string(), MAX_VALUE_CHARACTERS));
            let how = How::of(!old.is_null(), !new.is_null());
            found.push(Difference { from: shown(old), to: shown(new), ..Difference::new(path, how) });
        }
    }
}
