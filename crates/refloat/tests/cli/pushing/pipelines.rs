//! The scripts of the GitHub Action and of the GitLab job. A shell script stands in for each forge's client.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use super::{BROKEN, Site};
use crate::run::{Outcome, PROGRAM, finish};

/// It writes down its calls, and answers a listing of comments with `$COMMENTS`.
const CLIENT: &str = r#"#!/bin/sh
echo "$*" >> "$CALLS"
case "$*" in *PATCH* | *POST* | *PUT*) ;; */user) echo '{"id": 5}' ;; *) printf %s "$COMMENTS" ;; esac
"#;

fn project(file: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(file)
}

/// A repository with a new finding, and a shell in it that has refloat and the stand-ins on its PATH.
fn shell(site: &Site, comments: &str) -> Command {
    let bin = site.cache.path().join("bin");
    if std::fs::create_dir(&bin).is_ok() {
        std::os::unix::fs::symlink(PROGRAM, bin.join("refloat")).unwrap();
        for client in ["gh", "curl"] {
            std::fs::write(bin.join(client), CLIENT).unwrap();
            std::fs::set_permissions(bin.join(client), PermissionsExt::from_mode(0o755)).unwrap();
        }
        site.write([("gitops/b.yaml", BROKEN)]);
    }
    let mut bash = Command::new("/bin/bash");
    bash.current_dir(site.path()).env_clear().env("HOME", site.cache.path()).env("COMMENTS", comments);
    bash.env("CALLS", site.cache.path().join("calls"));
    bash.env("PATH", format!("{}:{}", bin.display(), std::env::var("PATH").unwrap()));
    bash
}

fn site() -> Site {
    Site::new([("gitops/a.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: a}}")])
}

fn last_call(site: &Site, outcome: &Outcome) -> String {
    let calls = std::fs::read_to_string(site.cache.path().join("calls")).unwrap_or_else(|_| panic!("{outcome:#?}"));
    calls.lines().last().unwrap().into()
}

#[test]
fn the_action_annotates_and_keeps_one_comment() {
    let site = site();
    let file = |name: &str| site.cache.path().join(name);
    let earlier = r#"[{"id": 3, "user": {"login": "ann"}, "body": "<!-- refloat check --> gitops -->"},
        {"id": 4, "user": {"login": "github-actions[bot]"}, "body": "<!-- refloat check -->\n<!-- gitops -->\n"}]"#;
    for (comments, call) in [("[]", "POST repos/o/r/issues/7/comments"), (earlier, "PATCH repos/o/r/issues/comments/4")]
    {
        let mut bash = shell(&site, comments);
        bash.arg(project("pipelines/github.sh")).env("RUNNER_TEMP", site.cache.path());
        bash.envs([("GITHUB_OUTPUT", file("output")), ("GITHUB_STEP_SUMMARY", file("summary"))]);
        bash.envs([("FOLDER", "gitops"), ("BASE", "main"), ("ARGUMENTS", "--strict\n--fail-on none")]);
        let outcome = finish(bash.envs([("GITHUB_REPOSITORY", "o/r"), ("PULL_REQUEST", "7")]), b"");
        assert!(outcome.code == 0 && outcome.stdout.contains("::error file=gitops/b.yaml"), "{outcome:#?}");
        assert!(last_call(&site, &outcome).contains(call));
    }
    let read = |name| std::fs::read_to_string(file(name)).unwrap();
    assert!(read("output").contains("status=1") && read("summary").contains("### New findings"));
}

#[test]
fn the_gitlab_job_reports_and_keeps_one_note() {
    let site = site();
    site.git("remote add origin .");
    let job: Value =
        serde_saphyr::from_str(&std::fs::read_to_string(project("pipelines/gitlab.yml")).unwrap()).unwrap();
    let script = job["refloat"]["script"][0].as_str().unwrap();
    let earlier = r#"[{"id": 4, "author": {"id": 5}, "body": "<!-- refloat check -->\n<!-- gitops -->\n"}]"#;
    for (comments, method, end) in [("[]", "POST", "/7/notes"), (earlier, "PUT", "/7/notes/4")] {
        let mut bash = shell(&site, comments);
        bash.args(["-e", "-o", "pipefail", "-c", script])
            .envs([("REFLOAT_FOLDER", "gitops"), ("GITLAB_NOTE_TOKEN", "t")]);
        bash.envs([("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "main"), ("CI_MERGE_REQUEST_IID", "7")]);
        let outcome = finish(bash.envs([("CI_API_V4_URL", "api"), ("CI_MERGE_REQUEST_PROJECT_ID", "1")]), b"");
        let call = last_call(&site, &outcome);
        assert!(outcome.code == 1 && call.contains(method) && call.ends_with(end), "{call} {outcome:#?}");
    }
    let report = std::fs::read_to_string(
        site.path().join(job["refloat"]["artifacts"]["reports"]["codequality"].as_str().unwrap()),
    );
    assert!(report.unwrap().contains("\"gitops/b.yaml\""));
}
