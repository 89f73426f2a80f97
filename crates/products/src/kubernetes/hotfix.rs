//! What can be carried into Git of a change that was made by hand. Those are the fields that can hold no secret.

use objects::field::{Difference, FieldPath, Segment, children, differences, is_same, is_scalar, scalars};
use objects::mask::is_name_of_secret;
use objects::text::pattern;
use objects::{Object, Value, quantity};

use super::derived::MAX_PATHS;
use super::kinds::{CRON_JOB, DAEMON_SET, DEPLOYMENT, SERVICE, STATEFUL_SET};

const PROBES: [&str; 3] = ["livenessProbe", "readinessProbe", "startupProbe"];
/// The settings of a probe, each with the value that the API server fills in.
const PROBE_DEFAULTS: [(&str, &str); 8] = [
    ("initialDelaySeconds", "0"),
    ("periodSeconds", "10"),
    ("timeoutSeconds", "1"),
    ("failureThreshold", "3"),
    ("successThreshold", "1"),
    ("scheme", "HTTP"),
    ("path", "/"),
    ("port", ""),
];

/// Whether the value of this field is safe to keep and to commit.
fn is_plain(field: &FieldPath, value: &Value) -> bool {
    let keys: Vec<&str> = field.0.iter().map(Segment::as_key).collect();
    let in_container = keys.iter().position(|key| matches!(*key, "containers" | "initContainers"));
    match in_container.and_then(|at| keys.get(at + 2..)).unwrap_or(&keys) {
        ["spec", "replicas" | "schedule" | "suspend"] | ["spec", "selector", _] | ["image"] => true,
        ["spec", "ports", _, "port" | "targetPort"] | ["ports", _, "containerPort"] => true,
        ["resources", "limits" | "requests", _] | ["spec", .., "nodeSelector", _] => true,
        [probe, .., key] if PROBES.contains(probe) => {
            PROBE_DEFAULTS.iter().any(|(known, _)| known == key) && !value.as_str().contains('?')
        }
        ["env", _, "value"] => {
            let Some(Segment::Item { value: name, .. }) = field.0.iter().rev().nth(1) else { return false };
            pattern!(r"(?i)(?:host|hostname|addr|address|endpoint|url|uri)$").is_match(name)
                && !is_name_of_secret(name)
                && pattern!(r"^(?:[a-z]+://)?[a-z][a-z0-9.-]*(?::[0-9]{2,5})?$").is_match(value.as_str())
        }
        _ => false,
    }
}

/// The plain fields of a whole object's spec, in their places.
pub(crate) fn plain_fields(object: &Object) -> Value {
    if !matches!(object.kind(), DEPLOYMENT | STATEFUL_SET | DAEMON_SET | CRON_JOB | SERVICE) {
        return Value::Null;
    }
    kept(&mut FieldPath::of("spec"), object.get("spec"))
}

fn kept(field: &mut FieldPath, value: &Value) -> Value {
    if is_scalar(value) {
        return if is_plain(field, value) { value.clone() } else { Value::Null };
    }
    let (mut entries, mut items) = (Vec::new(), Vec::new());
    for (segment, inner) in children(value) {
        field.0.push(segment);
        let mut inner = kept(field, inner);
        match field.0.pop() {
            // An item without a name is known by its index, so it keeps its place even if it is empty.
            Some(Segment::Index(_)) => items.push(inner),
            Some(Segment::Key(key)) if !inner.is_null() => entries.push((key.into(), inner)),
            Some(Segment::Item { key, value }) if !inner.is_null() => {
                inner.set(&key, value.as_str().into());
                items.push(inner);
            }
            _ => {}
        }
    }
    match () {
        () if !entries.is_empty() => Value::map(entries),
        () if items.iter().all(Value::is_null) => Value::Null,
        () => Value::List(items.into()),
    }
}

/// The fields that differ from what was last applied, and whose values are not among the plain ones.
pub(crate) fn withheld_fields(applied: &Value, object: &Object, plain_spec: &Value) -> Value {
    let plain = Value::record([("spec", plain_spec.clone())]);
    let compare = |part| differences(&FieldPath::of(part), applied.get(part), object.get(part));
    let is_by_hand = |one: &Difference| match (&one.old, &one.new) {
        // The API server adds defaults, but no items, and it drops what is empty.
        (Value::Null, _) => matches!(one.field.0.last(), Some(Segment::Item { .. })) || one.field.has_key("data"),
        (old, Value::Null) => scalars(old).iter().any(|(_, value)| !matches!(value.as_str(), "" | "0" | "false")),
        _ => true,
    };
    let is_withheld = |one: &Difference| one.new.is_null() || !is_same(one.field.get(&plain), &one.new);
    let changed = ["spec", "data"].into_iter().flat_map(compare).filter(is_by_hand).filter(is_withheld);
    let fields: Vec<_> = changed.map(|one| one.field).take(MAX_PATHS).collect();
    serde_json::to_value(fields).and_then(serde_json::from_value).unwrap_or_default()
}

/// The plain fields in which a live object differs from its manifest, other than by what the API server fills in.
pub fn changed_by_hand(declared: &Value, live: &Value) -> Vec<Difference> {
    let change = |(field, new): (FieldPath, &Value)| {
        let old = field.get(declared);
        let amount = |value: &Value| quantity::parse(value.as_str()).filter(|_| field.has_key("resources"));
        let is_equal = |(one, other): (f64, f64)| (one - other).abs() <= one.abs() * 1e-9;
        if !is_plain(&field, new) || old.as_str() == new.as_str() || amount(old).zip(amount(new)).is_some_and(is_equal)
        {
            return None;
        }
        let holder = field.parent();
        let was_added = match () {
            () if PROBES.iter().any(|probe| field.has_key(probe)) => {
                !holder.get(declared).is_null() && !PROBE_DEFAULTS.contains(&(field.last_key(), new.as_str()))
            }
            () if field.has_key("env") => {
                holder.parent().parent().has_items_in(declared) && holder.get(declared).is_null()
            }
            () => {
                ["resources", "selector", "nodeSelector"].iter().any(|key| field.has_key(key))
                    && field.has_items_in(declared)
            }
        };
        (!old.is_null() || was_added).then(|| Difference { old: old.clone(), new: new.clone(), field })
    };
    scalars(live).into_iter().filter_map(change).collect()
}
