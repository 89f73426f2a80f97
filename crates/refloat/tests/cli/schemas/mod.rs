//! The schemas of `check`, held against a real API server and against the real CRDs of the operators.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::Path;

use serde_json::{Value, json};
use testbed::{Bed, Controllers};

use crate::checking::check;

const SCHEMA_RULES: [&str; 5] =
    ["api-not-served", "field-missing", "field-misspelt", "object-invalid", "schema-violation"];

/// Every way to break a value in one place, each with a description.
fn mutations(value: &Value, path: &str) -> Vec<(String, Value)> {
    let mut others = match value {
        Value::String(_) => vec![json!("Not Right!"), json!(7), json!(["a"])],
        Value::Number(_) => vec![json!("7x"), json!(-70000)],
        Value::Bool(_) => vec![json!("true")],
        Value::Array(items) => vec![json!({"a": "b"}), [&items[..], &items[..]].concat().into()],
        _ => vec![json!(["a"])],
    };
    others.retain(|_| !path.is_empty());
    let mut all = Vec::from_iter(others.into_iter().map(|other| (format!("{path} = {other}"), other)));
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        for (what, broken) in mutations(item, &format!("{path}/{index}")) {
            let mut whole = value.clone();
            whole[index] = broken;
            all.push((what, whole));
        }
    }
    for (key, inner) in value
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(key, _)| !path.is_empty() || !["apiVersion", "kind"].contains(&key.as_str()))
    {
        let mut without = value.clone();
        without.as_object_mut().unwrap().remove(key);
        let with = |key: &str, inner: Value| {
            let mut whole = without.clone();
            whole[key] = inner;
            whole
        };
        all.push((format!("{path}/{key} misspelt"), with(&format!("{key}x"), inner.clone())));
        all.extend(
            mutations(inner, &format!("{path}/{key}")).into_iter().map(|(what, broken)| (what, with(key, broken))),
        );
        all.push((format!("{path}/{key} removed"), without));
    }
    all
}

/// Checks each object in a file of its own. The answer has the findings of the schemas' rules, by the object's index.
fn judge(objects: &[Value], arguments: &[&str]) -> BTreeMap<usize, Vec<Value>> {
    let folder = tempfile::tempdir().unwrap();
    for (index, object) in objects.iter().enumerate() {
        std::fs::write(folder.path().join(format!("{index}.yaml")), object.to_string()).unwrap();
    }
    let checked = check(folder.path(), &[&["-o", "json", "--root", "."], arguments].concat()).json();
    let mut by_object = BTreeMap::<_, Vec<_>>::new();
    for cause in
        checked["causes"].as_array().unwrap().iter().filter(|cause| SCHEMA_RULES.iter().any(|id| cause["rule"] == *id))
    {
        let index = cause["location"]["file"].as_str().unwrap().trim_end_matches(".yaml").parse().unwrap();
        by_object.entry(index).or_default().push(cause.clone());
    }
    by_object
}

#[test]
fn check_finds_what_a_strict_dry_run_refuses_and_has_no_error_for_the_rest() {
    let bed = Bed::start(Controllers::Absent).unwrap();
    bed.apply(include_str!("queues.yaml")).unwrap();
    bed.kubectl(&["wait", "--for=condition=Established", "crd/queues.shop.example"]).unwrap();
    let rest = bed.rest().unwrap();
    let (mut labels, mut objects, mut refusals) = (Vec::new(), Vec::new(), Vec::new());
    for sample in serde_saphyr::from_multiple::<Value>(include_str!("samples.yaml")).unwrap() {
        testbed::eventually(|| rest.try_out(&sample)).unwrap();
        for (what, object) in mutations(&sample, "") {
            labels.push(format!("{} {what}", sample["kind"]));
            refusals.push(rest.try_out(&object).err());
            objects.push(object);
        }
    }
    let kubeconfig = bed.kubeconfig();
    let found = judge(&objects, &["--cluster-crds", "--kubeconfig", kubeconfig.to_str().unwrap()]);
    let mut wrong = Vec::new();
    for (index, (label, refusal)) in labels.iter().zip(&refusals).enumerate() {
        let error = found.get(&index).into_iter().flatten().find(|cause| cause["severity"] == "error");
        match refusal {
            Some(why) if !found.contains_key(&index) => wrong.push(format!("missed: {label}: {why}")),
            None => wrong.extend(error.map(|cause| format!("false: {label}: {}", cause["summary"]))),
            Some(_) => {}
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(refusals.iter().flatten().count() > 500);
}

/// A value with every field that the schema has, or with no scalars but names and those that it must be given.
fn instance(schema: &Value, is_full: bool) -> Value {
    let is_required = |key: &str| schema["required"].as_array().is_some_and(|all| all.contains(&key.into()));
    let fields = schema["properties"].as_object().into_iter().flatten();
    let fields = fields.filter(|(key, field)| {
        is_full
            || key.to_lowercase().ends_with("name")
            || (is_required(key) && field["default"].is_null())
            || field["type"] == "object"
            || field["type"] == "array"
    });
    match schema["type"].as_str() {
        _ if schema["enum"].is_array() => schema["enum"].as_array().unwrap().last().unwrap().clone(),
        Some("object") => fields.map(|(key, field)| (key.clone(), instance(field, is_full))).collect(),
        Some("array") => json!([instance(&schema["items"], is_full)]),
        Some("boolean") => json!(true),
        // A variable suits every form of string.
        Some("string") => json!("${A}"),
        _ => json!(1),
    }
}

#[test]
fn the_built_in_types_have_no_error_for_what_the_real_crds_allow() {
    let Some(shared) = testbed::shared() else {
        // The test harness captures `eprintln!` but not a direct write, and the skip must be seen.
        _ = writeln!(std::io::stderr(), "skipped: the real CRDs need REFLOAT_SHARED");
        return;
    };
    let of_flux = std::env::var_os("REFLOAT_REAL_BIN").map(|folder| Path::new(&folder).join("crds"));
    let files = [shared.join("crds")].into_iter().chain(of_flux).flat_map(walkdir::WalkDir::new).flatten();
    let mut objects = Vec::new();
    for file in files.filter(|file| file.path().extension().is_some_and(|extension| extension == "yaml")) {
        let crd: Value = serde_saphyr::from_str(&std::fs::read_to_string(file.path()).unwrap()).unwrap();
        for version in
            crd["spec"]["versions"].as_array().into_iter().flatten().filter(|version| version["served"] == true)
        {
            let api_version =
                format!("{}/{}", crd["spec"]["group"].as_str().unwrap(), version["name"].as_str().unwrap());
            objects.extend([true, false].map(|is_full| {
                let spec = instance(&version["schema"]["openAPIV3Schema"]["properties"]["spec"], is_full);
                json!({"apiVersion": api_version, "kind": crd["spec"]["names"]["kind"], "metadata": {"name": "a"}, "spec": spec})
            }));
        }
    }
    let found = judge(&objects, &[]);
    let is_wrong = |cause: &&Value| cause["severity"] == "error" || cause["rule"] == "field-missing";
    let wrong =
        BTreeSet::from_iter(found.values().flatten().filter(is_wrong).map(|cause| cause["summary"].to_string()));
    assert!(wrong.is_empty() && objects.len() > 50, "{wrong:#?}");
}
