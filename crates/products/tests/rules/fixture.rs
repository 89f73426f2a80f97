//! A short way to write a cluster: a map from `Kind namespace/name` to the rest of the object.
//!
//! The keys `labels`, `annotations`, `finalizers`, `created`, `deleted` and `owner` (as `Kind name`) go into the
//! metadata. A kind that refloat does not know is written `Kind.group`. The time is noon on 2026-01-01, and a text such
//! as `3m ago` is a time before it. `log` is the log of a pod's first container. Objects are a day old, and every kind
//! has been listed.

use std::time::Duration;

use analysis::logs::Source;
use analysis::{Options, Origin, Scope, Snapshot, diagnose};
use api::report::Report;
use jiff::Timestamp;
use objects::{Kind, Resource};
use refloat_products::registry;
use serde_json::{Value, json};

pub(crate) fn yaml(text: &str) -> Value {
    let options = serde_saphyr::options! { budget: None };
    serde_saphyr::from_str_with_options(text, options).unwrap()
}

fn now() -> Timestamp {
    "2026-01-01T12:00:00Z".parse().unwrap()
}

/// A JSON merge patch.
pub(crate) fn merge(target: &mut Value, patch: &Value) {
    let (Value::Object(fields), Value::Object(changes)) = (&mut *target, patch) else {
        return *target = patch.clone();
    };
    for (key, change) in changes {
        match change {
            Value::Null => _ = fields.remove(key),
            _ => merge(fields.entry(key).or_insert(Value::Null), change),
        }
    }
}

fn resolve_times(value: &mut Value) {
    match value {
        Value::String(text) => {
            if let Some(Ok(ago)) = text.strip_suffix(" ago").map(objects::time::parse_duration) {
                *text = (now() - ago).to_string();
            }
        }
        Value::Array(items) => items.iter_mut().for_each(resolve_times),
        Value::Object(fields) => fields.values_mut().for_each(resolve_times),
        _ => {}
    }
}

fn resource(name: &str) -> Resource {
    let custom = name.split_once('.').map(|(name, group)| Kind::new(group, name));
    registry().resource(
        custom.or_else(|| registry().known_kinds().find(|kind| kind.name == name)).unwrap_or_else(|| panic!("{name}?")),
    )
}

fn object(title: &str, body: &Value) -> Value {
    let (kind, path) = title.split_once(' ').unwrap();
    let (namespace, name) = path.split_once('/').unwrap_or(("", path));
    let kind = resource(kind);
    let mut object = json!({"apiVersion": kind.api_version(), "kind": kind.kind,
        "metadata": {"name": name, "namespace": namespace, "creationTimestamp": "24h ago"}});
    merge(&mut object, body);
    let moves = [("created", "creationTimestamp"), ("deleted", "deletionTimestamp")];
    for (from, to) in ["labels", "annotations", "finalizers"].map(|key| (key, key)).into_iter().chain(moves) {
        if let Some(value) = body.get(from) {
            object["metadata"][to] = value.clone();
        }
    }
    if let Some((kind, name)) = body["owner"].as_str().and_then(|owner| owner.split_once(' ')) {
        let kind = resource(kind);
        object["metadata"]["ownerReferences"] =
            json!([{"apiVersion": kind.api_version(), "kind": kind.kind, "name": name, "controller": true}]);
    }
    resolve_times(&mut object);
    object
}

pub(crate) fn snapshot(cluster: &Value) -> Snapshot {
    let mut snapshot = Snapshot::new(registry());
    snapshot.facts.origin = Origin::Live;
    snapshot.facts.captured_at = Some(now());
    for (title, body) in cluster.as_object().unwrap() {
        let object = registry().reduce(serde_json::from_value(object(title, body)).unwrap()).unwrap().unwrap();
        snapshot.facts.mark_listed(object.kind(), "");
        if let Some(log) = body["log"].as_str() {
            let containers = [
                &body["status"]["initContainerStatuses"],
                &body["status"]["containerStatuses"],
                &body["spec"]["containers"],
            ];
            let container = containers.iter().find_map(|list| list[0]["name"].as_str()).unwrap();
            for previous in [false, true] {
                snapshot.add_log(&Source::new(object.namespace(), object.name(), container, previous), log);
            }
        }
        snapshot.insert(object);
    }
    registry().known_kinds().for_each(|kind| snapshot.facts.mark_listed(kind, ""));
    snapshot
}

pub(crate) fn options() -> Options {
    Options { grace: Duration::from_secs(300), ..Options::default() }
}

pub(crate) fn report(cluster: &Value) -> Report {
    diagnose(&snapshot(cluster), &options()).report
}

/// The report of `diagnose -n`.
pub(crate) fn report_on(cluster: &Value, namespace: &str) -> Report {
    let scope = Scope { namespace: Some(namespace.into()), apps: Vec::new() };
    diagnose(&snapshot(cluster), &Options { scope, looks_closer: true, ..options() }).report
}

/// The report of `diagnose --upgrade-to`.
pub(crate) fn report_before(cluster: &Value, version: &str) -> Report {
    diagnose(&snapshot(cluster), &Options { upgrade_to: version.parse().ok(), ..options() }).report
}

/// Each cause as `severity rule Kind namespace/name`.
pub(crate) fn headlines(report: &Report) -> Vec<String> {
    report.causes.iter().map(|cause| format!("{} {} {}", cause.severity, cause.rule, cause.object)).collect()
}
