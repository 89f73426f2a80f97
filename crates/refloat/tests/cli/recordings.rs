//! States that real programs wrote: Argo CD, OLM, Flux and the kubelet. `../recordings/README.md` tells their origin.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;

use crate::real_node::Fault;
use crate::run::{diagnose_dump, refloat};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/recordings");

/// Each row of the README's tables: the file, and its causes.
fn answers() -> Vec<(String, Vec<String>)> {
    let rows = include_str!("../recordings/README.md").lines().filter(|line| line.starts_with("| `"));
    let quoted = |cell: &str| cell.split('`').skip(1).step_by(2).map(String::from).collect::<Vec<_>>();
    rows.map(|row| row.split(" | ").collect::<Vec<_>>())
        .map(|cells| (quoted(cells[0]).remove(0), quoted(cells[2])))
        .collect()
}

#[test]
fn each_gives_its_answer_and_so_does_its_snapshot() {
    let scratch = tempfile::tempdir().unwrap();
    let snapshot = scratch.path().join("snapshot.json");
    let mut wrong = Vec::new();
    for (name, expected) in answers() {
        let path = format!("{FOLDER}/{name}.json");
        let outcome = diagnose_dump(Path::new(&path));
        if outcome.headlines() != expected {
            wrong.push(format!("{name}: expected {expected:?}, got {:?}", outcome.headlines()));
        }
        for cause in outcome.json()["causes"].as_array().unwrap() {
            let steps = cause["remedy"]["steps"].as_array().unwrap().iter();
            assert!(steps.filter(|step| step.as_str().unwrap().contains("argocd app sync")).count() <= 1, "{name}");
        }
        assert_eq!(refloat(&["snapshot", "--from", &path, snapshot.to_str().unwrap()]).code, 0);
        assert_eq!(diagnose_dump(&snapshot).without_source(), outcome.without_source(), "{name}");
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn none_lacks_an_answer() {
    let count = |folder| std::fs::read_dir(format!("{FOLDER}/{folder}")).unwrap().count();
    assert_eq!(answers().len(), count("argocd") + count("flux") + count("olm"));
}

#[test]
fn each_fault_of_a_real_node_is_named_and_its_snapshot_holds_no_line_of_a_log() {
    let faults: BTreeMap<String, Fault> = serde_json::from_str(include_str!("../recordings/node/cases.json")).unwrap();
    assert_eq!(faults.len() + 1, std::fs::read_dir(format!("{FOLDER}/node")).unwrap().count());
    let scratch = tempfile::tempdir().unwrap();
    let snapshot = scratch.path().join("snapshot.json").display().to_string();
    let mut wrong = Vec::new();
    for (name, fault) in &faults {
        let (path, scope) =
            (format!("{FOLDER}/node/{name}.tar.gz"), Vec::from_iter(fault.args.iter().map(String::as_str)));
        let diagnose = |path: &str| refloat(&[&["diagnose", "-o", "json", "--from", path], &scope[..]].concat());
        let outcome = diagnose(&path);
        wrong.extend(fault.judge(&outcome).err().map(|why| format!("{name}: {why}")));

        let report = outcome.json();
        let evidence =
            report["causes"].as_array().unwrap().iter().flat_map(|cause| cause["evidence"].as_array().unwrap());
        let lines =
            Vec::from_iter(evidence.filter(|item| item["field"] == "log").map(|item| item["value"].to_string()));
        if lines.is_empty() {
            continue;
        }
        assert_eq!(refloat(&["snapshot", "--from", &path, &snapshot]).code, 0);
        let stored = std::fs::read_to_string(&snapshot).unwrap();
        assert_eq!(lines.iter().find(|line| stored.contains(line.trim_matches('"'))), None, "{name}");
        let summaries = |report: Value| {
            Vec::from_iter(report["causes"].as_array().unwrap().iter().map(|cause| cause["summary"].clone()))
        };
        assert_eq!(summaries(diagnose(&snapshot).json()), summaries(report), "{name}");
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
