//! What `check` covers besides the roots, what it leaves unsaid about a lone piece, and the settings that tell it more.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::checking::{check, findings, repository};
use crate::run::{command, finish};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    files: BTreeMap<String, String>,
    /// All errors, each as `rule file`.
    #[serde(default)]
    errors: Vec<String>,
    /// Texts that must be in the output.
    #[serde(default)]
    says: Vec<String>,
    /// Settings, and all errors once they are given.
    told: Option<(String, Vec<String>)>,
}

/// The short forms that only these cases use.
const SHORT: [(&str, &str); 4] = [
    ("$CHART", "apiVersion: v2\nname: c\nversion: 1.0.0"),
    ("$FINE", "{$CORE ConfigMap, metadata: {name: fine}}"),
    ("$WRONG", "{$CORE ConfigMap, metadata: {name: wrong, labels: {a: 1}}}"),
    ("$TORN", "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: \"torn"),
];

fn written(files: &[(&str, &str)]) -> TempDir {
    let expand = |text: &str| SHORT.iter().fold(text.to_owned(), |text, (short, long)| text.replace(short, long));
    let files: Vec<_> = files.iter().map(|(name, text)| (*name, expand(text))).collect();
    repository(files.iter().map(|(name, text)| (*name, text.as_str())))
}

fn errors(folder: &Path, arguments: &[&str]) -> Vec<String> {
    let all = findings(folder, arguments);
    all.iter().filter_map(|line| Some(line.strip_prefix("error ")?.rsplit_once(':')?.0.to_owned())).collect()
}

fn git(folder: &Path, line: &str) {
    let mut git = std::process::Command::new("git");
    git.args(["-c", "user.name=a", "-c", "user.email=a@a.example"]).args(line.split(' '));
    assert!(git.current_dir(folder).output().unwrap().status.success(), "{line}");
}

#[test]
fn a_missing_file_that_git_ignores_is_for_the_user_to_make() {
    let folder = written(&[
        (".gitignore", "login.env"),
        ("a/kustomization.yaml", "secretGenerator: [{name: a, envs: [login.env]}]"),
        ("b/kustomization.yaml", "secretGenerator: [{name: b, envs: [other.env]}]"),
    ]);
    git(folder.path(), "init --quiet");
    assert_eq!(errors(folder.path(), &[]), ["path-missing b/kustomization.yaml"]);
}

#[test]
fn each_case_has_its_errors_and_no_others() {
    let cases: BTreeMap<String, Case> = serde_saphyr::from_str(include_str!("covering.yaml")).unwrap();
    let mut failures = Vec::new();
    for (name, case) in cases {
        let folder = written(&Vec::from_iter(case.files.iter().map(|(name, text)| (name.as_str(), text.as_str()))));
        let (found, said) = (errors(folder.path(), &[]), check(folder.path(), &[]).stdout);
        if found != case.errors || !case.says.iter().all(|text| said.contains(text)) {
            failures.push(format!("{name}: {found:?}\n{said}"));
        }
        let Some((settings, expected)) = case.told else { continue };
        std::fs::write(folder.path().join("refloat.yaml"), settings).unwrap();
        if errors(folder.path(), &[]) != expected {
            failures.push(format!("{name}, once told: {}", check(folder.path(), &[]).stdout));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// These are cut down from public repositories on which `check` once was wrong.
#[test]
fn whole_repositories_have_their_errors_and_no_others() {
    let faults = BTreeMap::from([
        ("cover-generator-clusters", "object-invalid apps/agent/daemonset.yaml"),
        ("cover-remote-base", "render-error apps/queue/tuning.yaml"),
        ("cover-remote-dependency", "object-invalid charts/uploads/templates/limits.yaml"),
        ("cover-unreached-chart", "render-error charts/relay/templates/settings.yaml"),
        ("cover-unreached-overlay", "path-missing services/billing/overlays/prod/kustomization.yaml"),
    ]);
    for entry in Path::new("tests/repositories").read_dir().unwrap().map(Result::unwrap) {
        let (scratch, name) = (tempfile::tempdir().unwrap(), entry.file_name().into_string().unwrap());
        let mut copy = std::process::Command::new("cp");
        assert!(copy.arg("-R").arg(entry.path()).arg(scratch.path()).status().unwrap().success());
        let expected = Vec::from_iter(faults.get(name.as_str()).copied());
        assert_eq!(errors(&scratch.path().join(&name), &[]), expected, "{name}");
    }
}

const APP: &str = "{$APP, metadata: {name: web}, spec: {$HERE, source: {$REPO, path: web, targetRevision: main}}}";

#[test]
fn every_manifest_is_counted_and_strict_fails_on_those_that_were_not_checked() {
    let template = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ name }}";
    let folder = written(&[
        ("root.yaml", APP),
        ("web/a.yaml", "$FINE"),
        ("other/kustomization.yaml", "resources: [a.yaml]"),
        ("other/a.yaml", "$FINE"),
        ("ansible/a.yaml", template),
        ("ci.yaml", "jobs: [\n"),
    ]);
    let coverage =
        |arguments: &[&str]| check(folder.path(), &[&["-o", "json"], arguments].concat()).json()["coverage"].clone();
    let reasons = json!([{"why": "templates of another tool", "files": ["ansible/a.yaml"]}]);
    let expected =
        json!({"deployed": 2, "alone": 2, "unchecked": 1, "reasons": reasons, "excluded": 0, "incomplete": 0});
    assert_eq!(coverage(&[]), expected);
    assert_eq!(coverage(&["--root", "root.yaml"])["alone"], 0);
    assert!(check(folder.path(), &[]).stdout.contains("2 checked as deployed, 2 alone, 1 not at all."));
    let codes =
        [&[][..], &["--strict"], &["--strict", "--exclude", "ansible"]].map(|flags| check(folder.path(), flags).code);
    assert_eq!(codes, [0, 1, 0]);
}

#[test]
fn a_plugin_runs_only_from_a_flag_or_a_named_file() {
    let app = "{$APP, metadata: {name: web}, spec: {$HERE, source: {$REPO, path: web, plugin: {name: fill, env: \
               [{name: WORD, value: \"7'; touch injected; '\"}]}}}}";
    let settings = "plugins: {fill: 'touch ran; test -n \"$ARGOCD_ENV_WORD\"; cat object.txt'}";
    let folder = written(&[("root.yaml", app), ("web/object.txt", "$WRONG"), ("refloat.yaml", settings)]);
    let (path, outcome) = (folder.path(), check(folder.path(), &[]));
    assert!(outcome.stderr.contains("name the file with --config") && !path.join("web/ran").exists(), "{outcome:#?}");
    assert_eq!(errors(path, &["--plugin", "fill=cat object.txt"]).len(), 1);
    assert_eq!(errors(path, &["--config", path.join("refloat.yaml").to_str().unwrap()]).len(), 1);
    assert!(path.join("web/ran").exists() && !path.join("web/injected").exists());

    let function = "apiVersion: x/v1\nkind: Run\nmetadata: {name: a, annotations: {config.kubernetes.io/function: 'exec: {path: ./run}'}}";
    let folder = written(&[
        ("kustomization.yaml", "resources: [a.yaml]\ngenerators: [g.yaml]"),
        ("a.yaml", "$FINE"),
        ("g.yaml", function),
        ("run", "#!/bin/sh\nprintf 'apiVersion: v1\\nkind: Service\\nmetadata: {name: made}\\n'"),
        ("refloat.yaml", "kustomizePlugins: true"),
    ]);
    std::fs::set_permissions(folder.path().join("run"), std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    assert_eq!([errors(folder.path(), &[]).len(), errors(folder.path(), &["--kustomize-plugins"]).len()], [0, 1]);
}

#[test]
fn an_app_is_checked_at_its_revision() {
    let folder = written(&[("root.yaml", APP), ("web/a.yaml", "$FINE")]);
    let path = folder.path();
    ["init -b main", "add .", "commit -m start", "tag v1", "switch -c release-7"]
        .iter()
        .for_each(|line| git(path, line));
    std::fs::copy(written(&[("a", "$WRONG")]).path().join("a"), path.join("web/wrong.yaml")).unwrap();
    ["add .", "commit -m break", "switch main", "switch -c topic"].iter().for_each(|line| git(path, line));
    let original = std::fs::read_to_string(path.join("root.yaml")).unwrap();
    let at = |revision: &str, arguments: &[&str]| {
        std::fs::write(path.join("root.yaml"), original.replace("main", revision)).unwrap();
        check(path, arguments)
    };
    let broken = at("release-7", &["--fix"]);
    assert!(broken.code == 1 && broken.stdout.contains("(at revision release-7)"), "{broken:#?}");
    assert!(broken.stdout.contains("--> web/wrong.yaml:2") && !path.join("web/wrong.yaml").exists());
    assert!(at("release-8", &[]).stdout.contains("targetRevision release-8 is not in the checkout"));

    // The working tree stands for the default branch, into which it will be merged.
    std::fs::rename(path.join("web"), path.join("moved")).unwrap();
    git(path, "remote add origin https://git.example/org/stack.git");
    assert_eq!(["main", "HEAD", "topic", "v1"].map(|revision| at(revision, &[]).code), [1, 1, 1, 0]);
}

#[test]
fn init_proposes_settings_that_can_be_used_and_overwrites_nothing() {
    let set = "{$APPSET, metadata: {name: s}, spec: {generators: [{clusters: {selector: {matchLabels: {tier: edge}}}}], \
               template: {metadata: {name: '{{name}}'}, spec: {$HERE, source: {$REPO, path: 'sites/{{name}}'}}}}}";
    let folder = written(&[
        ("root.yaml", set),
        (
            "sites/east/a.yaml",
            "{apiVersion: config.openshift.io/v1, kind: ClusterVersion, metadata: {name: version}, spec: {channel: stable-4.20}}",
        ),
        ("chart/Chart.yaml", "$CHART"),
        ("chart/templates/a.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a{{ .Values.site.name }}"),
    ]);
    let (path, file) = (folder.path(), folder.path().join("refloat.yaml"));
    let proposed = check(path, &["--init", "--dry-run"]).stdout;
    for part in ["\nopenshiftVersion: \"4.20\"", r#"{"tier":"edge"}"#, "chart: chart", r#"{"site":{"name":""}}"#] {
        assert!(proposed.contains(part) && !file.exists(), "{part}: {proposed}");
    }
    assert_eq!(check(path, &["--init"]).code, 0);
    assert_eq!(std::fs::read_to_string(&file).unwrap(), proposed);

    let filled = ["#   ", "# clusters", "# helm"]
        .iter()
        .fold(proposed, |text, start| text.replace(start, start.trim_start_matches("# ")));
    std::fs::write(&file, filled.replace("cluster-1", "east")).unwrap();
    assert_eq!(check(path, &["-o", "json"]).json()["gaps"], Value::Array(Vec::new()));
    assert!(check(path, &["--init"]).stderr.contains("left as it is"));
    std::fs::write(&file, "kubernetesVersion: latest").unwrap();
    check(path, &[]).assert_refused("kubernetesVersion: \"latest\" is not a version such as 1.31");
}

#[test]
fn an_overlay_that_builds_on_its_sibling_is_another_cluster_whatever_their_folder_is_called() {
    let catalog = "apiVersion: operators.coreos.com/v1alpha1\nkind: CatalogSource\nmetadata: {name: ai, namespace: a}\n\
                   spec:\n  image: registry.example/index:v1";
    let folder = written(&[
        ("core/kustomization.yaml", "resources: [a.yaml]"),
        ("core/a.yaml", "$FINE"),
        ("regions/east/kustomization.yaml", "resources: [../../core, catalog.yaml]\nnamespace: a"),
        ("regions/east/catalog.yaml", catalog),
        ("regions/west/kustomization.yaml", "resources: [../east]"),
    ]);
    let pin = |root| {
        let image = format!("registry.example/index@sha256:{}", "a".repeat(64));
        let repository = folder.path().to_str().unwrap();
        let mut command = command(&["pin", "ai", "--repo", repository, "--root", root, "--to", &image, "--dry-run"]);
        finish(command.env("PATH", std::env::var_os("PATH").unwrap()), b"")
    };
    pin("regions/east").assert_refused("also decides it for regions/west");
    let patched = pin("regions/west");
    assert!(patched.code == 0 && !patched.stdout.contains("regions/east/catalog.yaml"), "{patched:#?}");
}
