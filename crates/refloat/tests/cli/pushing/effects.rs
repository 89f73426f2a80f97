//! Runs the cases of `effects.yaml`.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::Deserialize;

use super::Site;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    /// The files that are committed.
    files: BTreeMap<String, String>,
    /// Each edit is a file, a text in it and its replacement.
    #[serde(default)]
    edits: Vec<[String; 3]>,
    /// The files that are written anew. An empty one is deleted.
    #[serde(default)]
    writes: BTreeMap<String, String>,
    /// The beginning of every effect, as `impact id: summary`.
    effects: Vec<String>,
}

const SHORT: [(&str, &str); 8] = [
    ("$PRUNES", "syncPolicy: {automated: {prune: true}}"),
    ("$FINAL", "finalizers: [resources-finalizer.argocd.argoproj.io]"),
    ("$CLAIM", "apiVersion: v1, kind: PersistentVolumeClaim"),
    ("$ACCOUNT", "{apiVersion: v1, kind: ServiceAccount, metadata: {name: stays}}"),
    ("$FLUX", "apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization"),
    ("$OWN", "interval: 1m, sourceRef: {kind: GitRepository, name: flux-system}"),
    ("$OPTIONS", "argocd.argoproj.io/sync-options"),
    ("$PODS", "template: {spec: {containers: [{name: a, image: 'web:1', envFrom: [{configMapRef: {name: a}}]}]}}"),
];

fn expanded(files: &BTreeMap<String, String>) -> Vec<(&str, String)> {
    let document = |line: &str| {
        let line = SHORT.iter().fold(line.to_owned(), |line, (short, long)| line.replace(short, long));
        if line.starts_with('{') { format!("---\n {line}\n") } else { line + "\n" }
    };
    files.iter().map(|(name, text)| (name.as_str(), text.lines().map(document).collect())).collect()
}

fn mismatch(name: &str, case: &Case) -> Option<String> {
    let site = Site::new(expanded(&case.files).iter().map(|(name, text)| (*name, text.as_str())));
    site.write(expanded(&case.writes).iter().map(|(name, text)| (*name, text.as_str())));
    case.edits.iter().for_each(|[file, old, new]| site.replace(file, old, new));
    let push = site.push();
    let line = |effect: &serde_json::Value| {
        format!("{} {}: {}", effect["impact"], effect["id"], effect["summary"]).replace('"', "")
    };
    let found: Vec<_> = push["effects"].as_array().unwrap().iter().map(line).collect();
    let has = |expected: &String| found.iter().any(|line| line.starts_with(expected));
    (found.len() != case.effects.len() || !case.effects.iter().all(has)).then(|| format!("{name}: {found:#?}"))
}

#[test]
fn each_push_has_its_effects_and_no_others() {
    let cases: BTreeMap<String, Case> = serde_saphyr::from_str(include_str!("effects.yaml")).unwrap();
    let failures: Vec<_> = cases.par_iter().filter_map(|(name, case)| mismatch(name, case)).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn a_refused_change_fails_the_check_unless_the_user_says_otherwise() {
    let site = super::overlays();
    site.replace("base/web.yaml", "{a: b}", "{a: c}");
    let code = |more: &str| site.check(&format!("--base main {more}")).code;
    assert_eq!([code(""), code("--fail-on destructive"), code("--fail-on none")], [1, 0, 0]);
    assert!(site.check("--base main -o junit").stdout.contains("failures=\"1\""));
}
