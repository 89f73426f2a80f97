//! States that real Argo CD and OLM programs wrote. `../recordings/README.md` says how they were made.

use std::path::Path;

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
        assert_eq!(diagnose_dump(&snapshot).stdout, outcome.stdout, "{name}");
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn none_lacks_an_answer() {
    let count = |folder| std::fs::read_dir(format!("{FOLDER}/{folder}")).unwrap().count();
    assert_eq!(answers().len(), count("argocd") + count("olm"));
}
