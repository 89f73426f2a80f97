//! `check --base` and the formats for a pipeline, on small Git repositories with the real kustomize and helm.

mod confinement;
mod effects;
mod gate;
mod pipelines;

use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::checking::repository;
use crate::run::{Outcome, command, finish};

/// A repository whose files are committed on `main`, and a cache of its own.
struct Site {
    folder: TempDir,
    cache: TempDir,
}

impl Site {
    fn new<'a>(files: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let site = Site { folder: repository(files), cache: tempfile::tempdir().unwrap() };
        site.git("init --quiet --initial-branch main");
        site.commit();
        site
    }

    fn path(&self) -> &Path {
        self.folder.path()
    }

    fn git(&self, line: &str) -> String {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=a", "-c", "user.email=a@a.example"]).args(line.split(' '));
        let output = git.current_dir(self.path()).env("GIT_CONFIG_GLOBAL", "/dev/null").output().unwrap();
        assert!(output.status.success(), "{line}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    fn commit(&self) {
        self.git("add --all");
        self.git("commit --quiet --allow-empty --message work");
    }

    /// Writes files in the short form of `repository`. An empty text deletes a file or a folder.
    fn write<'a>(&self, files: impl IntoIterator<Item = (&'a str, &'a str)>) {
        for (name, text) in files {
            let path = self.path().join(name);
            if text.is_empty() {
                std::fs::remove_file(&path).or_else(|_| std::fs::remove_dir_all(&path)).unwrap();
                continue;
            }
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::copy(repository([("file", text)]).path().join("file"), path).unwrap();
        }
    }

    fn replace(&self, name: &str, old: &str, new: &str) {
        let text = std::fs::read_to_string(self.path().join(name)).unwrap();
        assert!(text.contains(old), "{name} lacks {old}");
        std::fs::write(self.path().join(name), text.replace(old, new)).unwrap();
    }

    fn check_in(&self, folder: &Path, arguments: &str) -> Outcome {
        let mut check = command(&Vec::from_iter(["check"].into_iter().chain(arguments.split_whitespace())));
        check.current_dir(folder).env("PATH", std::env::var_os("PATH").unwrap());
        finish(check.env("XDG_CACHE_HOME", self.cache.path()), b"")
    }

    fn check(&self, arguments: &str) -> Outcome {
        self.check_in(self.path(), arguments)
    }

    fn push(&self) -> Value {
        self.check("--base main -o json").json()["push"].take()
    }

    fn cached(&self) -> Vec<String> {
        let entries = self.cache.path().join("refloat/rendered").read_dir().unwrap();
        entries.map(|entry| std::fs::read_to_string(entry.unwrap().path()).unwrap()).collect()
    }
}

const WEB: &str = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, \
                   spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, \
                   spec: {containers: [{name: web, image: 'r.example/web:1', envFrom: [{secretRef: {name: db}}]}]}}}}";
const BROKEN: &str = "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {}}";
const CHART: (&str, &str) = ("chart/Chart.yaml", "apiVersion: v2\nname: chart\nversion: 1.0.0");

fn overlays() -> Site {
    let app = |name: &str, path: &str, more: &str| {
        format!(
            "{{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {{name: {name}}}, \
             spec: {{project: default, destination: {{name: {name}, namespace: default}}, \
             source: {{$REPO, path: {path}{more}}}}}}}\n"
        )
    };
    let apps = app("eu", "eu", "") + &app("us", "us", "") + &app("chart", "chart", ", helm: {valueFiles: [own.yaml]}");
    Site::new([
        ("root/apps.yaml", apps.as_str()),
        ("base/web.yaml", WEB),
        ("base/kustomization.yaml", "resources: [web.yaml]\nsecretGenerator: [{name: db, literals: [word=MARKER1]}]"),
        ("eu/kustomization.yaml", "resources: [../base]"),
        ("us/kustomization.yaml", "resources: [../base]\nnamePrefix: us-"),
        CHART,
        ("chart/own.yaml", "word: MARKER2"),
        (
            "chart/templates/a.yaml",
            "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData:\n  \
             word: {{ .Values.word }}\n  same: MARKER3",
        ),
    ])
}

#[test]
fn a_difference_that_many_apps_have_is_shown_once() {
    let site = overlays();
    site.replace("base/web.yaml", "web:1", "web:2");
    let said = site.check("--base main").stdout;
    let expected = "In app eu on eu from root/apps.yaml; app us on us from root/apps.yaml
  changed     Deployment us-web and Deployment web
    @@ spec.template.spec.containers[web]
    - image: r.example/web:1
    + image: r.example/web:2
";
    assert!(said.starts_with(expected), "{said}");
    assert!(said.contains("Restarts Deployment us-web and web, to take web from 1 to 2."), "{said}");
}

#[test]
fn the_base_is_built_from_the_cache_which_still_tells_secrets_apart() {
    let site = overlays();
    site.check("");
    let builds = site.cached().len();
    assert_eq!((site.push()["differences"].to_string(), site.cached().len()), ("[]".into(), builds));

    site.replace("chart/own.yaml", "MARKER2", "MARKER4");
    for _ in ["built", "cached"] {
        let push = site.push();
        assert_eq!(
            push["differences"][0]["diff"].to_string(),
            r#"["@@ stringData","- word: …","+ word: …  (changed)"]"#
        );
        assert_eq!((push["differences"].as_array().unwrap().len(), site.cached().len()), (1, builds + 1));
    }
    // The digests of `MARKER3` would be equal in the chart's two entries, were they not sealed.
    let digest = regex::Regex::new(r#""stringData/same":"(\w+)""#).unwrap();
    let digests: Vec<_> =
        site.cached().iter().filter_map(|entry| Some(digest.captures(entry)?[1].to_owned())).collect();
    assert!(digests.len() == 2 && digests[0] != digests[1] && !site.cached().concat().contains("MARKER"));
}

#[test]
fn a_fresh_build_equals_its_entry_in_the_cache() {
    let template = "apiVersion: a.example/v1\nkind: File\nmetadata: {name: a}\nspec: {mode: 0644, share: 1.50}";
    let site = Site::new([CHART, ("chart/templates/a.yaml", template)]);
    assert_eq!(site.push()["differences"].to_string(), "[]");
}

#[test]
fn no_value_that_may_be_secret_is_in_a_difference() {
    let site = overlays();
    let secrets = include_str!("secrets.yaml");
    site.replace("base/kustomization.yaml", "MARKER1", "MARKER5");
    site.write([("loose/a.yaml", secrets), ("loose/kustomization.yaml", "resources: [a.yaml]")]);
    for word in ["added", "changed"] {
        for format in ["text -v", "json", "markdown", "github", "junit"] {
            let said = site.check(&format!("--base main --root loose --root eu -o {format}")).stdout;
            assert!(!said.contains("MARKER") && !said.contains("TUFSS0VS"), "{said}");
            assert!(format != "text -v" || (said.contains(word) && said.matches("SHOWN").count() >= 5), "{said}");
        }
        site.commit();
        site.write([("loose/a.yaml", secrets.replace("MARKER", "MARKERS").replace("SHOWN", "SHOWN2").as_str())]);
    }
}

#[test]
fn only_findings_that_the_merge_base_lacks_are_reported() {
    let site = Site::new([("a.yaml", BROKEN)]);
    site.git("switch --quiet --create work");
    site.git("switch --quiet main");
    site.write([("later.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: later}}")]);
    site.commit();
    site.git("switch --quiet work");
    site.git("mv a.yaml moved.yaml");
    let outcome = site.check("--base main -o json");
    let push = &outcome.json()["push"];
    assert!(outcome.code == 0 && push["known"] != 0 && push["differences"] == serde_json::json!([]), "{outcome:#?}");

    site.write([("b.yaml", BROKEN.replace("web", "other").as_str())]);
    let outcome = site.check("--base main -o json");
    assert!(
        outcome.code == 1 && outcome.headlines().iter().all(|line| line.ends_with("Service other")),
        "{outcome:#?}"
    );
}

#[test]
fn a_base_that_cannot_be_had_is_refused_with_its_cure() {
    let site = Site::new([("a.yaml", BROKEN)]);
    site.check("--base mian").assert_refused("no branch, tag or commit mian");
    site.git("switch --quiet --create work");
    site.commit();
    let (clone, url) = (site.cache.path().join("clone"), format!("file://{}", site.path().display()));
    site.git(&format!("clone --quiet --depth 1 --no-single-branch {url} {}", clone.display()));
    site.check_in(&clone, "--base main").assert_refused("the clone is shallow");
    site.git(&format!("-C {} fetch --quiet --unshallow", clone.display()));
    assert_eq!(site.check_in(&clone, "--base main").code, 0);
    std::fs::remove_dir_all(clone.join(".git")).unwrap();
    std::fs::write(clone.join(".git"), "").unwrap();
    site.check_in(&clone, "--base main").assert_refused("is not a Git checkout");
}

#[test]
fn the_base_is_read_without_filters_attributes_or_writes() {
    let site = Site::new([("a.yaml", BROKEN), (".gitattributes", "*.yaml filter=mark export-ignore")]);
    std::os::unix::fs::symlink("../a.yaml", {
        std::fs::create_dir(site.path().join("linked")).unwrap();
        site.path().join("linked/a.yaml")
    })
    .unwrap();
    site.commit();
    let (mark, settings) = (site.cache.path().join("mark"), site.path().join(".git/config"));
    let filter = format!("[filter \"mark\"]\nsmudge = touch {0}\nclean = touch {0}\n", mark.display());
    std::fs::write(&settings, std::fs::read_to_string(&settings).unwrap() + &filter).unwrap();
    let state = || {
        let files = walkdir::WalkDir::new(site.path()).sort_by_file_name().into_iter().flatten();
        Vec::from_iter(files.map(|file| (file.metadata().unwrap().modified().unwrap(), file.into_path())))
    };
    let before = state();
    let push = site.check("--base main --root linked -o json").json()["push"].take();
    assert!(push["differences"] == serde_json::json!([]) && push["known"] != 0, "{push}");
    assert!(!mark.exists() && state() == before);
}

#[test]
fn paths_for_a_forge_start_at_the_top_of_the_repository() {
    let site = Site::new([("gitops/base/a.yaml", BROKEN), ("gitops/base/kustomization.yaml", "resources: [a.yaml]")]);
    site.write([("gitops/prod/kustomization.yaml", "resources: [../base]")]);
    let inner = site.path().join("gitops/prod");
    for (folder, argument) in [(inner.as_path(), "."), (site.cache.path(), inner.to_str().unwrap())] {
        let check = |format| site.check_in(folder, &format!("{argument} -o {format}"));
        let result = &check("sarif").json()["runs"][0]["results"][0];
        assert_eq!(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "gitops/base/a.yaml");
        assert!(result["partialFingerprints"]["primaryLocationLineHash"].is_string());
        assert_eq!(check("gitlab").json()[0]["location"]["path"], "gitops/base/a.yaml");
        assert!(check("github").stdout.contains(" file=gitops/base/a.yaml,"));
    }
}

#[test]
fn a_comment_fits_and_holds_no_markup_of_the_repository() {
    let site = Site::new([("a.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: a}}")]);
    let object = |number: usize| {
        format!(
            "{{apiVersion: a.example/v1, kind: Note, metadata: {{name: 'n{number} @ann <img>'}}, \
             spec: {{text: \"```\\n</details> @ann {}\"}}}}\n",
            "word ".repeat(40)
        )
    };
    site.write([("b.yaml", (0..400).map(object).collect::<String>().as_str())]);
    let comment = site.check("--base main -o markdown").stdout;
    assert!(comment.len() < 65_536 && comment.starts_with("<!-- refloat check -->") && comment.contains("No room for"));
    let code = regex::Regex::new(r"(?ms)^````diff$.*?^````$|`[^`\n]+`").unwrap();
    let outside = code.replace_all(&comment, "");
    assert!(comment.contains("@ann") && !outside.contains('@') && !outside.contains("<img"), "{outside}");
    assert_eq!(outside.matches("<details").count(), outside.matches("</details>").count());
}
