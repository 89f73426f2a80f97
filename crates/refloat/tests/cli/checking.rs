//! `check`, on small repositories of our own and on the corpus, with the real kustomize and helm.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;
use tempfile::TempDir;

use crate::run::{Outcome, command, finish, refloat};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    /// All findings, each as `severity rule file:line`.
    finds: Vec<String>,
    files: BTreeMap<String, String>,
    /// The file, a text in it and its replacement, after which there is none. Without it, `--fix` must do that.
    cure: Option<[String; 3]>,
}

/// The short forms of the cases, and what they stand for.
const SHORT: [(&str, &str); 14] = [
    ("$APPSET", "apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet"),
    ("$APP", "apiVersion: argoproj.io/v1alpha1, kind: Application"),
    ("$PROJECT", "apiVersion: argoproj.io/v1alpha1, kind: AppProject"),
    ("$REPO", "repoURL: 'https://git.example/org/stack.git'"),
    ("$HERE", "project: default, destination: {server: 'https://kubernetes.default.svc', namespace: default}"),
    ("$SUB", "apiVersion: operators.coreos.com/v1alpha1, kind: Subscription"),
    ("$CATALOG", "source: redhat-operators, sourceNamespace: openshift-marketplace"),
    ("$GROUP", "apiVersion: operators.coreos.com/v1, kind: OperatorGroup"),
    ("$JOB", "apiVersion: batch/v1, kind: Job"),
    ("$RBAC", "apiVersion: rbac.authorization.k8s.io/v1, kind:"),
    ("$CORE", "apiVersion: v1, kind:"),
    ("$WAVE", "argocd.argoproj.io/sync-wave:"),
    ("$HOOK", "argocd.argoproj.io/hook"),
    ("$ONCE", "restartPolicy: Never"),
];

fn expand(text: &str) -> String {
    SHORT.iter().fold(text.to_owned(), |text, (short, long)| text.replace(short, long))
}

/// Each line that starts with a brace is a document.
pub(crate) fn repository<'a>(files: impl IntoIterator<Item = (&'a str, &'a str)>) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        let lines: Vec<_> = expand(text)
            .lines()
            .map(|line| if line.starts_with("{a") { format!("--- {line}") } else { line.into() })
            .collect();
        std::fs::write(path, (lines.join("\n") + "\n").replace("--- {", "---\n{")).unwrap();
    }
    folder
}

fn check(folder: &Path, arguments: &[&str]) -> Outcome {
    let mut command = command(&[&["check", folder.to_str().unwrap()], arguments].concat());
    finish(command.env("PATH", std::env::var_os("PATH").unwrap()), b"")
}

fn findings(folder: &Path, arguments: &[&str]) -> Vec<String> {
    let line = |cause: &Value| {
        format!("{} {} {}:{}", cause["severity"], cause["rule"], cause["location"]["file"], cause["location"]["line"])
            .replace('"', "")
    };
    check(folder, &[&["-o", "json"], arguments].concat()).json()["causes"]
        .as_array()
        .unwrap()
        .iter()
        .map(line)
        .collect()
}

fn replace(file: &Path, old: &str, new: &str) {
    let text = std::fs::read_to_string(file).unwrap();
    assert!(text.contains(old), "{old} is not in {}", file.display());
    std::fs::write(file, text.replacen(old, new, 1)).unwrap();
}

fn cases() -> BTreeMap<String, Case> {
    serde_saphyr::from_str(include_str!("../repositories.yaml")).unwrap()
}

#[test]
fn each_fault_is_found_at_its_line_and_gone_after_its_cure() {
    let mut failures = Vec::new();
    for (name, case) in cases() {
        let folder = repository(case.files.iter().map(|(name, text)| (name.as_str(), text.as_str())));
        let found = findings(folder.path(), &[]);
        match &case.cure {
            Some([file, old, new]) => replace(&folder.path().join(file), &expand(old), &expand(new)),
            None => _ = check(folder.path(), &["--fix"]),
        }
        let left = findings(folder.path(), &[]);
        if found != case.finds || !left.is_empty() {
            failures.push(format!("{name}: found {found:?}, and then {left:?}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn every_rule_has_a_case() {
    let covered: BTreeSet<_> = cases()
        .into_values()
        .flat_map(|case| case.finds)
        .map(|line| line.split(' ').nth(1).unwrap().to_owned())
        .collect();
    let rules = refloat(&["explain", "-o", "json"]).json();
    let own = rules["rules"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|page| page["layer"] == "Repository" || !page["inRepository"].is_null());
    assert_eq!(own.map(|page| page["id"].as_str().unwrap().to_owned()).collect::<BTreeSet<_>>(), covered);
}

const BROKEN: &str = "apiVersion: v1\nkind: Service\nmetadata: {name: 'web'}\nspec: {}";

#[test]
fn findings_can_be_accepted_and_are_printed_for_other_tools() {
    let folder = repository([("a.yaml", BROKEN)]);
    let (path, file) = (folder.path(), folder.path().join("a.yaml"));
    assert!(check(path, &["-o", "github"]).stdout.contains("a.yaml,line=4,title=object-invalid::Service web"));
    assert!(check(path, &["-o", "junit"]).stdout.contains("failures=\"1\""));
    assert_eq!(
        check(path, &["-o", "sarif"]).json()["runs"][0]["results"][0]["locations"][0]["physicalLocation"]["region"]["startLine"],
        4
    );

    let baseline = path.join("accepted").display().to_string();
    check(path, &["--baseline", &baseline]).assert_refused("--update-baseline");
    check(path, &["--baseline", file.to_str().unwrap(), "--update-baseline"]).assert_refused("no baseline");
    assert_eq!(check(path, &["--baseline", &baseline, "--update-baseline"]).code, 0);
    replace(&file, "apiVersion", "# moved down\napiVersion");
    assert_eq!((check(path, &["--baseline", &baseline]).code, check(path, &[]).code), (0, 1));
    std::fs::write(path.join("refloat.yaml"), "ignore: ['object-invalid:b*']").unwrap();
    assert_eq!(check(path, &[]).code, 1);
    replace(&file, "spec: {}", "spec: {} # refloat: ignore object-invalid");
    assert!(check(path, &[]).stdout.contains("1 ignored"));
    std::fs::write(path.join("refloat.yaml"), "ignore: object-invalud").unwrap();
    check(path, &[]).assert_refused("did you mean object-invalid?");
}

#[test]
fn what_cannot_be_rendered_here_is_a_gap_and_nothing_is_fetched_or_run() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let remote = format!("resources: ['http://{}/org/base//app?ref=v1']", listener.local_addr().unwrap());
    let plugin = "apiVersion: x/v1\nkind: Run\nmetadata: {name: a, annotations: {config.kubernetes.io/function: 'exec: {path: ./run}'}}";
    let folder = repository([
        ("remote/kustomization.yaml", remote.as_str()),
        ("plugin/kustomization.yaml", "generators: [g.yaml]"),
        ("plugin/g.yaml", plugin),
    ]);
    check(folder.path(), &[]).assert_refused("plugins are never run");
    check(repository([("values.yaml", "a: 1")]).path(), &[]).assert_refused("nothing was found to check");

    let base = repository([("app/kustomization.yaml", "resources: [a.yaml]"), ("app/a.yaml", BROKEN)]);
    let map = format!("http://{}/org/base.git={}", listener.local_addr().unwrap(), base.path().display());
    let outcome = check(folder.path(), &["--map", &map, "-o", "json"]);
    assert_eq!(
        (outcome.headlines(), &outcome.json()["gaps"][0]["what"]),
        (vec!["error object-invalid Service web".to_owned()], &"plugin".into())
    );
    listener.set_nonblocking(true).unwrap();
    assert!(listener.accept().is_err(), "something was fetched");
}

#[test]
fn no_value_of_a_secret_is_shown_or_cached() {
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: Bad}\nstringData:\n  password: MARKER";
    let folder = repository([("kustomization.yaml", "resources: [a.yaml]"), ("a.yaml", secret)]);
    let cache = tempfile::tempdir().unwrap();
    let mut command = command(&["check", folder.path().to_str().unwrap(), "-o", "json"]);
    let outcome =
        finish(command.env("PATH", std::env::var_os("PATH").unwrap()).env("XDG_CACHE_HOME", cache.path()), b"");
    let entries = cache.path().join("refloat/rendered").read_dir().unwrap();
    let cached: String = entries.map(|entry| std::fs::read_to_string(entry.unwrap().path()).unwrap()).collect();
    assert!(outcome.code == 1 && cached.contains("password") && !(outcome.stdout + &cached).contains("MARKER"));
}

#[test]
fn the_corpus_runs_and_two_known_faults_are_found_in_it() {
    let Some(corpus) = testbed::shared().map(|shared| shared.join("corpus")) else {
        return eprintln!("skipped: REFLOAT_SHARED is not set");
    };
    for entry in corpus.read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir()) {
        let outcome = check(&entry, &[]);
        assert!(outcome.code < 2 || entry.ends_with("multicloud-gitops"), "{outcome:#?}");
    }
    let scratch = tempfile::tempdir().unwrap();
    let copy = scratch.path().join("copy");
    assert!(
        std::process::Command::new("cp")
            .args(["-R", "--no-preserve=mode"])
            .arg(corpus.join("infrabric-deployer"))
            .arg(&copy)
            .status()
            .unwrap()
            .success()
    );
    let map = format!("https://github.com/bbenshab/Infrabric-deployer={}", copy.display());
    let errors = || {
        let all = findings(&copy, &["--root", "rig/baremetal/bootstrap", "--map", &map]).into_iter();
        all.filter(|line| line.starts_with("error"))
            .map(|line| line.split(':').next().unwrap().to_owned())
            .collect::<BTreeSet<_>>()
    };
    let before = errors();
    replace(
        &copy.join("manifests/28-nvidia-network-operator/kustomization.yaml"),
        "- 00-version-discovery-job.yaml",
        "- nicclusterpolicy.yaml",
    );
    replace(
        &copy.join("manifests/30-gpu-operator-nfd/00-wait-for-mofed-presync.yaml"),
        "\"mellanox.com\"",
        "\"other.example\"",
    );
    let expected = [
        "error hook-forbidden manifests/30-gpu-operator-nfd/00-wait-for-mofed-presync.yaml",
        "error ofed-version-invalid manifests/28-nvidia-network-operator/nicclusterpolicy.yaml",
    ];
    assert_eq!(errors().difference(&before).collect::<Vec<_>>(), expected);
}
