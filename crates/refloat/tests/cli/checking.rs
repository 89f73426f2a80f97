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
    /// A file, a text in it and a replacement that clears every finding. If this is absent, `--fix` must clear them.
    cure: Option<[String; 3]>,
}

/// The short forms of the cases, and what they stand for.
const SHORT: [(&str, &str); 19] = [
    (
        "$SYNC",
        "{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: flux-system, namespace: \
         flux-system}, spec: {interval: 1m, url: 'https://git.example/org/stack.git'}}\n{$KS flux-system, $FLUX, \
         path: ./prod}}",
    ),
    ("$KS", "apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name:"),
    (
        "$FLUX",
        "namespace: flux-system}, spec: {interval: 1m, prune: true, sourceRef: {kind: GitRepository, name: \
         flux-system}",
    ),
    ("$RELEASE", "apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {namespace: flux-system, name:"),
    (
        "$CHARTS",
        "apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: charts, namespace: \
         flux-system}, spec: {interval: 1m,",
    ),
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

/// Each line that starts with a brace is a document, and gets a `---` above it. So the nth is on line 2n.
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

pub(crate) fn check(folder: &Path, arguments: &[&str]) -> Outcome {
    let mut command = command(&[&["check", folder.to_str().unwrap()], arguments].concat());
    finish(command.env("PATH", std::env::var_os("PATH").unwrap()), b"")
}

pub(crate) fn findings(folder: &Path, arguments: &[&str]) -> Vec<String> {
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

/// The cases in each product's `repositories.yaml`, by name. A name with "pair" is that of a fault from the corpus's README.
fn cases() -> Vec<(String, Case)> {
    let files = walkdir::WalkDir::new("../products/src").sort_by_file_name().into_iter().map(Result::unwrap);
    let texts = files
        .filter(|file| file.file_name() == "repositories.yaml")
        .map(|file| std::fs::read_to_string(file.path()).unwrap());
    texts.flat_map(|text| serde_saphyr::from_str::<BTreeMap<String, Case>>(&text).unwrap()).collect()
}

#[test]
fn each_fault_is_found_at_its_line_and_gone_after_its_cure() {
    let mut failures = Vec::new();
    for (name, case) in cases() {
        let folder = repository(case.files.iter().map(|(name, text)| (name.as_str(), text.as_str())));
        // A case leaves out the required fields that are not its point.
        let is_about_fields = case.finds.iter().any(|line| line.contains(" field-missing "));
        let relevant = || {
            let all = findings(folder.path(), &[]).into_iter();
            Vec::from_iter(all.filter(|line| is_about_fields || !line.contains(" field-missing ")))
        };
        let found = relevant();
        match &case.cure {
            Some([file, old, new]) => replace(&folder.path().join(file), &expand(old), &expand(new)),
            None => _ = check(folder.path(), &["--fix"]),
        }
        let left = relevant();
        if found != case.finds || !left.is_empty() {
            failures.push(format!("{name}: found {found:?}, and then {left:?}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn every_rule_has_a_case() {
    let covered: BTreeSet<_> = cases()
        .into_iter()
        .flat_map(|(_, case)| case.finds)
        .map(|line| line.split(' ').nth(1).unwrap().to_owned())
        .collect();
    let rules = refloat(&["explain", "-o", "json"]).json();
    let own = rules["rules"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|page| page["layer"] == "Repository" || !page["inRepository"].is_null())
        // A pack has its cases in its own file.
        .filter(|page| !page["layer"].as_str().unwrap().starts_with("Pack "));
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
    check(folder.path(), &[]).assert_refused("runs only with --kustomize-plugins");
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

const CLAIM: &str = "apiVersion: v1\nkind: PersistentVolumeClaim";

fn annotated(head: &str, key: &str, value: &str) -> String {
    format!("{head}\nmetadata:\n  name: a\n  annotations:\n    {key}: {value}")
}

#[test]
fn a_spelling_that_would_delete_data_is_reported_and_not_written() {
    let (options, hook) = ("argocd.argoproj.io/sync-options", "argocd.argoproj.io/hook");
    let app = "{$APP, metadata: {name: a}, spec: {$HERE, source: {$REPO, chart: c}, syncPolicy: {syncOptions: [Replace=True]}}}";
    let left = [
        annotated(CLAIM, options, "Replace=True,Force=true"),
        annotated(CLAIM, hook, "presync"),
        annotated(CLAIM, "helm.sh/hook", "preinstall"),
        annotated("apiVersion: v1\nkind: Namespace", hook, "Presync"),
        annotated("apiVersion: v1\nkind: Secret", hook, "presync"),
        annotated("apiVersion: db.example/v1\nkind: Database", options, "Replace=true,force=true"),
        app.into(),
    ];
    for text in left {
        let folder = repository([("a.yaml", text.as_str())]);
        let before = std::fs::read_to_string(folder.path().join("a.yaml")).unwrap();
        let outcome = check(folder.path(), &["--fix"]);
        assert!(outcome.code == 1 && outcome.stdout.contains("a sync may delete"), "{text}: {outcome:#?}");
        assert_eq!(std::fs::read_to_string(folder.path().join("a.yaml")).unwrap(), before);
    }
    let set = "{$APPSET, metadata: {name: s}, spec: {generators: [{list: {elements: [{a: b}]}}], template: {metadata: \
               {name: b}, spec: {$HERE, source: {$REPO, chart: c}, syncPolicy: {syncOptions: [CreateNamespace=True]}}}}}";
    let corrected = [
        (annotated(CLAIM, options, "Prune=False"), "Prune=false"),
        (annotated("apiVersion: v1\nkind: ServiceAccount", hook, "presync"), "PreSync"),
        (annotated("apiVersion: v1\nkind: ConfigMap\ndata: {a: b}", options, "Replace=True"), "Replace=true"),
        (set.into(), "syncOptions: [CreateNamespace=true]"),
    ];
    for (text, spelling) in corrected {
        let folder = repository([("a.yaml", text.as_str())]);
        check(folder.path(), &["--fix"]);
        let after = std::fs::read_to_string(folder.path().join("a.yaml")).unwrap();
        assert!(after.contains(spelling), "{after}");
    }
}

const NUMBERS: &str = "apiVersion: v1
kind: Pod
metadata: {name: a}
spec:
  containers:
    - name: a
      env:
        - name: DB_PASSWORD
          value: 73914682
        - name: PIN
          value: 73914683
        - name: DATABASE
          value: changeme-73914684
---
apiVersion: v1
kind: ConfigMap
metadata: {name: a}
data:
  code: 73914685
  other: x73914686
---
apiVersion: v1
kind: Secret
stringData:
  pin: 73914687
metadata: {name: a, annotations: {argocd.argoproj.io/sync-options: Prune=False}}
data: {more: NzM5MTQ2}";

#[test]
fn a_value_that_may_be_secret_is_in_no_format_and_no_diff() {
    let chart = ("Chart.yaml", "apiVersion: v2\nname: c\nversion: 1.0.0");
    let values = ("values.yaml", "code: 73914682\nword: w73914683");
    let job = "{$JOB, metadata: {name: a, namespace: a, annotations: {$HOOK: PreSync}}, spec: {template: {spec: \
               {containers: [{name: a, command: [sh, -c, 'oc create secret generic a --from-literal=code=w73914682']}]}}}}";
    let repositories = [
        vec![("a.yaml", job)],
        vec![("a.yaml", NUMBERS)],
        vec![("a.yaml", NUMBERS), ("kustomization.yaml", "resources: [a.yaml]")],
        vec![
            chart,
            values,
            (
                "templates/a.yaml",
                "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  a: {{ .Values.code }}",
            ),
        ],
        vec![
            chart,
            values,
            ("templates/a.yaml", "{{ fail (printf \"%s is too short\" .Values.word) }}"),
            ("refloat.yaml", "helm: [{chart: .}]"),
        ],
        vec![("kustomization.yaml", "secretGenerator:\n  - name: a\n    literals: [w73914682]")],
        vec![("a.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  code: w73914682: b")],
    ];
    for files in repositories {
        let folder = repository(files);
        let formats = ["text", "json", "yaml", "sarif", "junit", "github"].map(|format| vec!["-o", format]);
        for arguments in formats.into_iter().chain([vec!["--fix", "--dry-run"]]) {
            let outcome = check(folder.path(), &arguments);
            let said = format!("{}{}", outcome.stdout, outcome.stderr);
            assert!(outcome.code == 1 && !said.contains("739146") && !said.contains("NzM5"), "{arguments:?}: {said}");
        }
    }

    let folder = repository([("a.yaml", NUMBERS)]);
    let said = check(folder.path(), &["--fix"]).stdout;
    assert!(said.contains("+          value: \"…\"") && said.contains("sync-options: Prune=false"), "{said}");
    assert_eq!(std::fs::read_to_string(folder.path().join("a.yaml")).unwrap().matches("\"7391468").count(), 3);
}

/// The ids that release 0.1.0 gave the findings in `NUMBERS`.
const OLDER_IDS: [&str; 5] = ["8a9489fba2", "8a8f7a3252", "11806af49b", "89b8877a9b", "393568770d"];

#[test]
fn a_baseline_holds_no_hash_of_a_secret_and_an_older_one_still_counts() {
    let baseline_of = |text: &str| {
        let folder = repository([("a.yaml", text)]);
        let file = folder.path().join("accepted");
        check(folder.path(), &["--baseline", file.to_str().unwrap(), "--update-baseline"]);
        std::fs::read_to_string(file).unwrap()
    };
    assert_eq!(baseline_of(NUMBERS), baseline_of(&NUMBERS.replace("739146", "111111")));

    let folder = repository([("a.yaml", NUMBERS)]);
    let file = folder.path().join("accepted");
    let older = serde_json::json!({"formatVersion": 1, "findings": OLDER_IDS.map(|id| serde_json::json!({"id": id}))});
    std::fs::write(&file, older.to_string()).unwrap();
    // That release did not find these two.
    let newer = ["error object-invalid a.yaml:25", "warning field-missing a.yaml:6"];
    assert_eq!(findings(folder.path(), &["--baseline", file.to_str().unwrap()]), newer);
}

#[test]
fn junit_has_no_character_that_xml_forbids() {
    let folder = repository([("a.yaml", r#"{$CORE Service, metadata: {name: "a\uFFFE\uFFFF\x01"}}"#)]);
    let report = check(folder.path(), &["-o", "junit"]).stdout;
    assert!(report.contains(r"a\u{fffe}\u{ffff}") && !report.contains(['\u{fffe}', '\u{ffff}', '\u{1}']), "{report}");
}

#[test]
fn limits_that_global_projects_may_widen_are_a_gap() {
    let gaps = |key: &str| {
        let settings = format!("{{$CORE ConfigMap, metadata: {{name: argocd-cm}}, data: {{{key}: a}}}}");
        check(repository([("a.yaml", settings.as_str())]).path(), &[]).stdout.contains("the limits of projects")
    };
    assert_eq!([gaps("globalProjects"), gaps("url")], [true, false]);
}
