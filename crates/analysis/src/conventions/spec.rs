//! What is noted of an unknown object's spec and metadata before they are dropped.

use objects::kinds::CRD;
use objects::text::pattern;
use objects::{Object, Value};

use super::words;

const MAX_REFERENCES: usize = 64;
const MAX_DEPTH: usize = 8;

/// The facts about an object that conventions need, by their names below `refloat`.
pub(crate) fn facts(object: &Object) -> Vec<(&'static str, Value)> {
    if object.kind() == CRD {
        return vec![("columns", state_columns(object))];
    }
    let spec = object.get("spec");
    let wanted =
        ["replicas", "instances"].iter().map(|key| spec.get(key)).find(|count| matches!(count, Value::Number(_)));
    let mut references = Vec::new();
    find_references(spec, "spec", 0, &mut references);
    let noted = Value::record([
        ("off", switch(object).as_deref().unwrap_or_default().into()),
        ("replicas", wanted.cloned().unwrap_or_default()),
        ("stem", object.at("metadata.generateName").clone()),
        ("references", Value::List(references.into())),
        ("nodes", nodes_of_pool(object).unwrap_or_default()),
    ]);
    vec![("spec", noted), ("writes", writes(object))]
}

/// The setting by which someone has switched the object off, as in `spec.paused is true`.
pub fn switch_of(object: &Object) -> Option<&str> {
    object.text("refloat.spec.off").or(object.flag("spec.suspend").then_some("spec.suspend is true"))
}

/// The objects that the spec names. Each has a `field` and a `name`, and may have a `group`, `kind` and `namespace`.
/// Without a kind, it has a `hint`: the start of its key, such as `issuer`.
pub fn references(object: &Object) -> &[Value] {
    object.list("refloat.spec.references")
}

/// The `labels` and `taints` of the nodes that the object makes, if it is a pool of nodes.
pub fn pooled_nodes(object: &Object) -> Option<&Value> {
    Some(object.at("refloat.spec.nodes")).filter(|nodes| nodes.flag("pooled"))
}

/// The name under which a controller last wrote the object's status.
pub fn status_writer(object: &Object) -> Option<&str> {
    object.text("refloat.writes.manager")
}

fn nodes_of_pool(object: &Object) -> Option<Value> {
    ["NodePool", "Nodepool", "NodeGroup", "Nodegroup", "MachinePool"]
        .iter()
        .find(|end| object.kind().name.ends_with(*end))?;
    let first =
        |paths: [&str; 3]| paths.map(|path| object.at(path)).into_iter().find(|found| !found.is_null()).cloned();
    let labels = first(["spec.template.metadata.labels", "spec.nodeLabels", "spec.labels"]);
    let taints = first(["spec.template.spec.taints", "spec.nodeTaints", "spec.taints"]);
    Some(Value::record([
        ("pooled", Value::Bool(true)),
        ("labels", labels.unwrap_or_default()),
        ("taints", taints.unwrap_or_default()),
    ]))
}

fn switch(object: &Object) -> Option<String> {
    const STOPS: [&str; 10] = [
        "suspend",
        "suspended",
        "pause",
        "paused",
        "stop",
        "stopped",
        "hibernate",
        "hibernated",
        "disabled",
        "shutdown",
    ];
    const MODES: [&str; 6] =
        ["runStrategy", "powerState", "managementState", "state", "desiredState", "clusterPowerState"];
    let in_spec = object.get("spec").as_map().iter().find(|(key, value)| match (key.as_str(), value) {
        ("replicas" | "instances" | "numberOfInstances", Value::Number(count)) => &**count == "0",
        ("running" | "enabled" | "apply", Value::Bool(is_on)) => !is_on,
        (key, Value::Bool(is_set)) => *is_set && STOPS.contains(&key),
        (key, Value::Text(mode)) => {
            MODES.contains(&key) && words::split(mode).len() == 1 && words::tone(mode) == Some(words::Tone::Off)
        }
        _ => false,
    });
    if let Some((key, value)) = in_spec {
        return Some(format!("spec.{key} is {value}"));
    }
    let stopping = pattern!(
        r"(?i-u)[/.](?:paused?|suspend(?:ed)?|stop(?:ped)?|hibernat(?:e|ed|ion)|(?:pause|skip|suspend)-reconcil[a-z]+|reconcil[a-z]+-paused?)$"
    );
    let mut annotations = object.at("metadata.annotations").as_map().iter();
    let is_on = |value: &Value| ["true", "on", "yes", ""].contains(&value.as_str().to_ascii_lowercase().as_str());
    annotations.find(|(key, value)| is_on(value) && stopping.is_match(key)).map(|(key, _)| format!("annotation {key}"))
}

/// Who wrote the status last and when, and when anything else was last written.
fn writes(object: &Object) -> Value {
    let latest = |of_status: bool| {
        let entries = object.list("metadata.managedFields").iter();
        entries
            .filter(|entry| (entry.str("subresource") == "status") == of_status)
            .max_by_key(|entry| entry.str("time"))
    };
    let field = |entry: Option<&Value>, key| entry.map(|entry| entry.get(key).clone()).unwrap_or_default();
    Value::record([
        ("manager", field(latest(true), "manager")),
        ("status", field(latest(true), "time")),
        ("spec", field(latest(false), "time")),
    ])
}

fn find_references(value: &Value, path: &str, depth: usize, found: &mut Vec<Value>) {
    // What a template or a chart's values name is needed by something else, and perhaps on another cluster.
    let is_foreign = |key: &str| {
        ["values", "manifest", "manifests", "resources", "remoteRef", "fieldRef"].contains(&key)
            || key.ends_with("emplates")
    };
    for (key, value) in value.as_map().iter().filter(|(key, _)| depth < MAX_DEPTH && !is_foreign(key)) {
        let items = if let Value::List(items) = value { &items[..] } else { std::slice::from_ref(value) };
        for item in items {
            if found.len() == MAX_REFERENCES {
                return;
            }
            match reference(key, item, path) {
                Some(reference) if !found.contains(&reference) => found.push(reference),
                Some(_) => {}
                None if matches!(item, Value::Map(_)) => {
                    find_references(item, &format!("{path}.{key}"), depth + 1, found)
                }
                None => {}
            }
        }
    }
}

fn reference(key: &str, value: &Value, path: &str) -> Option<Value> {
    let stem = |endings: &[&str]| endings.iter().find_map(|ending| key.strip_suffix(ending));
    let (hint, name) = match value {
        Value::Map(_) => {
            let is_plain =
                value.has("kind") || key == "dependsOn" || key.ends_with("ecret") || key.ends_with("onfigMap");
            let hint = stem(&["KeyRef", "Refs", "Ref", "ref", "References", "Reference"]).or(is_plain.then_some(key))?;
            (hint, value.text("name").or(value.text("from.name"))?)
        }
        // A bare `secret` or `secretRef` may be the secret itself, so only a key that ends in `Name` is trusted.
        Value::Text(name) => (stem(&["Name", "Names"]).or((key == "dependsOn").then_some(key))?, name.as_str()),
        _ => return None,
    };
    let is_name = |text: &str| text.len() <= 253 && pattern!(r"^[a-z0-9][a-z0-9.:-]*$").is_match(text);
    let is_account =
        ["user", "login", "host", "db", "common", "dns", "domain"].iter().any(|word| hint.eq_ignore_ascii_case(word));
    // These name what the object makes, and not what it needs.
    let is_output = ["write", "publish", "output", "destination"].iter().any(|word| hint.starts_with(word));
    if !is_name(name) || is_account || is_output {
        return None;
    }
    let of_version = value.text("apiVersion").and_then(|version| version.split_once('/')).map(|(group, _)| group);
    let checked = |text: Option<&str>| Value::from(text.filter(|text| is_name(text)).unwrap_or_default());
    Some(Value::record([
        ("field", format!("{path}.{key}").as_str().into()),
        ("name", name.into()),
        ("namespace", checked(value.text("namespace"))),
        ("group", checked(value.text("group").or(value.text("apiGroup")).or(of_version))),
        (
            "kind",
            value
                .text("kind")
                .filter(|kind| kind.chars().all(|c| c.is_ascii_alphanumeric()))
                .unwrap_or_default()
                .into(),
        ),
        ("hint", hint.into()),
    ]))
}

/// The paths of the columns in which `kubectl get` shows the state of a CRD's objects.
fn state_columns(crd: &Object) -> Value {
    const HEADINGS: [&str; 6] = ["ready", "healthy", "status", "state", "phase", "health"];
    let columns = crd.list("spec.versions").iter().flat_map(|version| version.list("additionalPrinterColumns"));
    let of_state = columns.filter(|column| HEADINGS.iter().any(|known| column.str("name").eq_ignore_ascii_case(known)));
    let paths = of_state.map(|column| column.str("jsonPath")).filter(|path| path.starts_with(".status."));
    paths.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}
