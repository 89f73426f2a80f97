//! Where the commit goes, and what it leaves alone. The remote is a bare repository, and `gh` and `glab` are stand-ins.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::site::{Replacement, Site};
use crate::mcp::call;
use crate::run::{PROGRAM, refloat};

const OVERLAY: &str = "overlays/prod/kustomization.yaml";

fn replacement(file: &str, old: &str, new: &str) -> [Replacement; 1] {
    [(file.into(), Some(old.into()), new.into())]
}

/// Production has just been given a tag that does not exist.
fn broken() -> Site {
    let mut site = Site::new("kustomize", &[]);
    site.sync(&replacement(OVERLAY, "1.4", "1.5"));
    site.dump(&serde_json::from_value(json!({"pod": "unpulled"})).unwrap());
    site
}

/// Puts a script on PATH that notes its arguments in `asked`, and then runs `ending`.
fn stand_in(site: &Site, name: &str, ending: &str) {
    let file = site.home.path().join("bin").join(name);
    std::fs::create_dir_all(file.parent().unwrap()).unwrap();
    std::fs::write(&file, format!("#!/bin/sh\nprintf '%s\\n' {name} \"$@\" > \"$HOME/asked\"\n{ending}\n")).unwrap();
    std::fs::set_permissions(file, std::fs::Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn the_suggested_command_leaves_the_work_in_progress_alone() {
    let site = broken();
    site.replace(&replacement("base/shop.yaml", "128Mi", "1Gi"));
    site.git("commit --quiet --all --message=Unpushed");
    site.git("switch --quiet --create feature");
    site.replace(&replacement(OVERLAY, "Production", "Staged"));
    site.git("add --all");
    site.replace(&replacement(OVERLAY, "Promoted", "Unstaged"));
    let state = || {
        ["diff", "diff --cached", "rev-parse main feature", "symbolic-ref HEAD", "worktree list", "ls-remote"]
            .map(|line| site.git(line))
    };
    let before = state();

    let cause = site.run(&["diagnose", "-o", "json"]).json()["causes"][0].clone();
    let suggested = cause["remedy"]["commitCommand"].as_str().unwrap();
    let suggested = suggested.strip_suffix(&format!(" -n prod --from={}", site.dump_path().display())).unwrap();
    let words: Vec<&str> = suggested.split(' ').skip(1).collect();
    let (dry, unasked) = (site.run(&[&words[..], &["--dry-run"]].concat()), site.run(&words));
    assert!(dry.code == 0 && dry.stdout.contains("+    newTag: \"1.4\"   # Promoted by hand."), "{dry:#?}");
    assert!(unasked.code == 2 && unasked.stdout.contains("Add --yes"), "{unasked:#?}");
    assert_eq!(site.git("branch --list fix/*"), "");

    let outcome = site.run(&[&words[..], &["--yes"]].concat());
    assert_eq!((outcome.code, state()), (0, before), "{outcome:#?}");
    let branch = words.last().unwrap();
    assert_eq!(
        site.git(&format!("log --format=%an:%s origin/main..{branch}")),
        "Ann:Set back the image of Deployment shop"
    );
    assert!(site.git(&format!("log -1 --format=%b {branch}")).contains("manifest unknown"));
}

#[test]
fn a_push_makes_a_new_branch_and_moves_none() {
    let site = broken();
    site.git("push --quiet origin main:refs/heads/repair");
    let refused = site.fix(&["--yes", "--push"]);
    assert!(refused.code == 2 && refused.stderr.contains("the push to origin failed"), "{refused:#?}");
    assert_eq!(site.git("-C ../remote rev-parse repair"), site.git("rev-parse main"));

    // The same command goes on from the commit that it has made.
    let commit = site.git("rev-parse repair");
    site.git("push --quiet origin :repair");
    let answer = site.fix(&["--yes", "--push", "-o", "json"]).json();
    assert_eq!((&answer["commit"], &answer["pushedTo"]), (&json!(commit), &json!("origin")));
    assert_eq!(site.git("-C ../remote rev-parse repair"), commit);

    site.git("branch taken");
    for (name, why) in [
        ("taken", "exists with other content"),
        ("main", "is the branch that is deployed"),
        ("a..b", "not a valid name"),
    ] {
        let outcome = site.run(&["fix", "--repo", ".", "--branch", name, "--yes", "-o", "json"]);
        outcome.assert_refused(why);
    }
    assert_eq!(site.git("rev-parse taken"), site.git("rev-parse main"));
}

#[test]
fn a_pull_request_is_opened_with_the_program_of_the_forge() {
    let site = broken();
    let asked = || std::fs::read_to_string(site.home.path().join("asked")).unwrap();
    stand_in(&site, "gh", "echo https://git.example.com/team/shop/pull/7");
    stand_in(&site, "glab", "echo 'not logged in' >&2; exit 1");
    site.fix(&["--yes", "--pull-request"]).assert_refused("say --pull-request=gh");
    assert_eq!(site.git("branch --list repair"), "");

    site.fix(&["--yes", "--pull-request=glab", "-o", "json"])
        .assert_refused("glab opened no pull request: not logged in");
    let repository = "--repo=https://git.example.com/team/shop.git";
    let expected = format!(
        "glab\nmr\ncreate\n--yes\n{repository}\n--source-branch=repair\n--target-branch=main\n--title=Set back"
    );
    assert!(asked().starts_with(&expected), "{}", asked());

    let answer = site.fix(&["--yes", "--pull-request=gh", "-o", "json"]).json();
    assert_eq!(answer["pullRequest"], "https://git.example.com/team/shop/pull/7");
    assert!(asked().starts_with(&format!("gh\npr\ncreate\n{repository}\n--head=repair\n--base=main\n")), "{}", asked());
    assert!(asked().contains("manifest unknown"));
    assert_eq!(answer["commit"], site.git("-C ../remote rev-parse repair"));
}

#[test]
fn a_request_that_cannot_be_met_is_refused() {
    let site = broken();
    site.fix(&["0123456789"]).assert_refused("there is no cause with the id 0123456789");
    site.fix(&["--value", "not an image"]).assert_refused("must be an image");
    refloat(&["fix", "--demo"]).assert_refused("a dump cannot be repaired");

    site.git("reset --quiet --hard HEAD^");
    site.git("update-ref refs/remotes/origin/main HEAD");
    let behind = site.fix(&["--yes"]);
    assert!(behind.code == 1 && behind.stdout.contains("run git fetch"), "{behind:#?}");
}

#[test]
fn a_stored_snapshot_and_an_assistant_get_the_same_edit() {
    let site = broken();
    let expected = site.fix(&["--dry-run", "-o", "json"]).json();
    let stored = site.home.path().join("stored.json");
    assert_eq!(site.run(&["snapshot", stored.to_str().unwrap()]).code, 0);

    let path = format!("PATH={}", std::env::var("PATH").unwrap());
    let server = json!({"mode": "auto", "command": ["env", path, PROGRAM, "mcp", "--from", stored]});
    let mut client = testbed::Client::mcp(&server).unwrap();
    let answer =
        call(&mut client, "propose_commit", json!({"path": site.folder, "cause": expected["edits"][0]["cause"]}));
    assert_eq!((&answer["diff"], &answer["state"]), (&expected["diff"], &json!("proposed")));
    assert_eq!(site.git("branch --format=%(refname:short)"), "main");
}
