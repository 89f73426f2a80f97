//! `check` against what Argo CD, Flux, Helm and the operators do, and the other commands on a repository of Flux.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use crate::checking::{check, findings, repository};
use crate::run::{command, finish};

#[derive(Deserialize)]
struct Case {
    story: String,
    /// A pattern for the `Kind/name` of the one finding. Without it, there must be no error.
    cause: Option<String>,
    /// Patterns that its summary must match.
    #[serde(default)]
    says: Vec<String>,
}

#[test]
fn each_repository_gets_the_verdict_of_the_real_program() {
    let cases: BTreeMap<String, Case> = serde_json::from_str(include_str!("../upstream/cases.json")).unwrap();
    let mut wrong = Vec::new();
    for (name, case) in cases {
        let scratch = tempfile::tempdir().unwrap();
        let copied =
            Command::new("cp").arg("-R").arg(Path::new("tests/upstream").join(&name)).arg(scratch.path()).status();
        assert!(copied.unwrap().success());
        let report = check(&scratch.path().join(&name), &["-o", "json"]).json();
        let matches = |pattern: &str, text: &str| Regex::new(pattern).unwrap().is_match(text);
        let is_expected = |cause: &Value| {
            let label = format!("{}/{}", cause["object"]["kind"], cause["object"]["name"]).replace('"', "");
            case.cause.as_ref().is_some_and(|pattern| matches(pattern, &label))
                && case.says.iter().all(|pattern| matches(pattern, cause["summary"].as_str().unwrap()))
        };
        let causes = report["causes"].as_array().unwrap();
        let has_other_error = causes.iter().any(|cause| cause["severity"] == "error" && !is_expected(cause));
        let has_gap = report["gaps"].as_array().is_some_and(|gaps| !gaps.is_empty());
        if has_other_error || has_gap || causes.iter().any(is_expected) != case.cause.is_some() {
            wrong.push(format!("{name}: {}\n{report:#}", case.story));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

const SYNC: (&str, &str) = ("prod/flux-system/gotk-sync.yaml", "$SYNC");

#[test]
fn flux_owns_a_finding_and_the_settings_give_its_variables() {
    let app = "{$KS web, $FLUX, path: './web/${STAGE}', postBuild: {substituteFrom: [{kind: Secret, name: s, optional: true}]}}}";
    let wrong = "{$CORE ConfigMap, metadata: {name: a, namespace: default, labels: {a: '${COUNT}'}}}";
    let folder = repository([("prod/flux-system/README", ""), ("prod/apps.yaml", app), ("web/live/a.yaml", wrong)]);
    let unknown = check(folder.path(), &[]);
    assert!(unknown.code == 0 && unknown.stdout.contains("${STAGE} has a variable"), "{}", unknown.stdout);

    std::fs::write(folder.path().join("refloat.yaml"), "variables: {STAGE: live, COUNT: '1'}").unwrap();
    for arguments in [&["-o", "json"][..], &["-o", "json", "--root", "prod"]] {
        let report = check(folder.path(), arguments).json();
        let (owner, file) = (&report["causes"][0]["owner"], &report["causes"][0]["location"]["file"]);
        assert_eq!(
            [&owner["method"], &owner["name"], &owner["path"], file],
            ["flux", "web", "web/live", "web/live/a.yaml"]
        );
    }
}

#[test]
fn the_operators_of_a_variable_are_those_of_flux() {
    let name = "${A^^}-${A,}-${#A}-${A:1:2}-${A/b/x}-${A//b/x}-${A#A}-${A%%b*}-${B:=${A}}-${A:-z}";
    let object = format!("{{$CORE ConfigMap, metadata: {{namespace: default, name: '{name}', labels: {{a: 1}}}}}}");
    let app = "{$KS web, $FLUX, path: ./web, postBuild: {substitute: {A: Abcb}}}}";
    let folder = repository([SYNC, ("prod/apps.yaml", app), ("web/a.yaml", &object)]);
    let report = check(folder.path(), &["-o", "json"]).json();
    assert_eq!(report["causes"][0]["object"]["name"], "ABCB-abcb-4-bc-Axcb-Axcx-bcb-A-Abcb-Abcb");
}

#[test]
fn an_alias_may_be_a_key() {
    let object =
        "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: &app web\n  namespace: default\n  labels:\n    *app: 1";
    let folder = repository([SYNC, ("prod/a.yaml", object)]);
    assert_eq!(findings(folder.path(), &[]), ["error object-invalid prod/a.yaml:7"]);
    check(folder.path(), &["--fix"]);
    assert!(std::fs::read_to_string(folder.path().join("prod/a.yaml")).unwrap().ends_with("    *app: \"1\"\n"));
}

#[test]
fn up_refuses_a_repository_of_flux() {
    let folder = repository([SYNC]);
    let mut up = command(&["up", folder.path().to_str().unwrap(), "--dry-run"]);
    finish(up.env("PATH", std::env::var_os("PATH").unwrap()), b"").assert_refused("Flux deploys prod");
}
