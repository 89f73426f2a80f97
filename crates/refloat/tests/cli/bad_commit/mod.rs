//! A night on call, from a bad commit to its repair. Argo CD runs on a hub, and deploys to a spoke with a real node.

mod history;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use testbed::{ArgoCd, Bed, Controllers, RealNode, Repository, enclosed, eventually};

use crate::live_fleet::kubeconfig;
use crate::run::{Outcome, command, finish, title};
use history::{FILE, History, LINE};

const APP: &str = "application/shop-prod";
const LOG: &str = "wget: bad address 'postgress:5432'";

/// The colleague's shell, in the clone.
struct Desk<'a> {
    history: &'a History,
    kubeconfig: PathBuf,
}

impl Desk<'_> {
    /// Runs a line as it would be pasted. With `--nocapture`, the test prints what the colleague sees.
    fn run(&self, line: &str) -> Outcome {
        let outcome = self.run_quietly(line);
        println!("$ {line}\n{}{}", outcome.stderr, outcome.stdout);
        outcome
    }

    fn run_quietly(&self, line: &str) -> Outcome {
        let words = Vec::from_iter(line.split(' ').skip(1).map(|word| word.trim_matches('\'')));
        let mut command = command(&words);
        self.history.equip(&mut command).current_dir(&self.history.checkout);
        finish(command.env("KUBECONFIG", &self.kubeconfig).env("REFLOAT_GRACE", "0"), b"")
    }
}

/// Does what a forge's webhook does, and waits until Argo CD has synced the commit.
fn announce(hub: &Bed, commit: &str) -> Result<()> {
    hub.kubectl(&["annotate", APP, "-n", ArgoCd::NAMESPACE, "--overwrite", "argocd.argoproj.io/refresh=normal"])?;
    eventually(|| {
        let status = hub.get(ArgoCd::NAMESPACE, APP)?["status"].take();
        let last = status["history"].as_array().and_then(|history| history.last());
        ensure!(last.is_some_and(|sync| sync["revision"] == commit), "{status:#}");
        Ok(())
    })
}

/// Asserts all that the report must say of the fault, and returns the command that it suggests.
fn assert_traced(report: &Value, [bad, synced]: &[String; 2]) -> String {
    let [cause] = report["causes"].as_array().unwrap().as_slice() else { panic!("{report:#}") };
    let link = |link: &Value| format!("{} on {}", title(&link["object"]), link["object"]["cluster"]);
    let chain = Vec::from_iter(cause["chain"].as_array().unwrap().iter().map(link));
    assert_eq!(chain, ["Application shop-prod on null", r#"Deployment shop on "prod""#], "{cause:#}");
    let quotes_the_log = |item: &Value| item["field"] == "log" && item["value"].as_str().unwrap().contains(LOG);
    assert!(cause["evidence"].as_array().unwrap().iter().any(quotes_the_log), "{cause:#}");

    let change = &cause["changed"][0];
    assert_eq!(change["commit"], json!({"id": bad, "author": "Bob", "subject": "Move the database"}), "{cause:#}");
    assert_eq!((&change["via"]["to"], &change["earlierWorks"]), (&json!(synced), &json!(true)), "{cause:#}");
    let address = &change["differences"][0];
    assert_eq!(cause["location"], address["location"], "{cause:#}");
    assert_eq!((&address["from"], &address["to"]), (&json!("postgres:5432"), &json!("postgress:5432")));
    assert_eq!((&address["location"]["file"], &address["location"]["line"]), (&json!(FILE), &json!(LINE)));
    cause["remedy"]["commitCommand"].as_str().unwrap().into()
}

/// Runs the suggested command, and asserts that it commits the one line. Returns the branch.
fn assert_repaired(desk: &Desk<'_>, suggested: &str) -> Result<String> {
    let outcome = desk.run(&format!("{suggested} --push --yes"));
    ensure!(outcome.code == 0 && outcome.stdout.contains("+              value: postgres:5432 "), "{outcome:#?}");
    let branch = suggested.split(' ').skip_while(|word| *word != "--branch").nth(1).context("no branch")?;
    let git = |line: &str| desk.history.git(&Vec::from_iter(line.split(' ')));
    assert_eq!(git(&format!("diff --numstat main origin/{branch}"))?, format!("1\t1\t{FILE}"));
    let wrong = std::fs::read_to_string(desk.history.checkout.join(FILE))?;
    assert!(wrong.contains("postgress") && wrong.contains("CHF"), "the working tree has changed");
    assert_eq!(git(&format!("show origin/{branch}:{FILE}"))?, wrong.replace("postgress", "postgres").trim_end());
    let message = git(&format!("log -1 --format=%an:%B origin/{branch}"))?;
    assert!(message.starts_with("Cat:Correct DB_ADDR of Deployment shop\n") && !message.contains(LOG), "{message}");
    Ok(branch.into())
}

fn record(hub: &Bed, spoke: &Bed, folder: &Path) -> Result<()> {
    spoke.must_gather("shop", &folder.join("prod"))?;
    let apps = hub.get(ArgoCd::NAMESPACE, "applications,appprojects")?;
    Ok(std::fs::write(folder.join("hub.json"), format!("{apps:#}\n"))?)
}

#[test]
fn as_the_real_programs_recorded_it() -> Result<()> {
    let (home, dumps) = (tempfile::tempdir()?, concat!(env!("CARGO_MANIFEST_DIR"), "/tests/recordings/fleet"));
    let remote = Repository::create(&home.path().join("git"))?;
    let history = History::begin(home.path(), remote.folder())?;
    let commits = history.go_wrong()?;
    // The clone names its remote as the recorded app does, and Git is told where that is now.
    let hub: Value = serde_json::from_slice(&std::fs::read(format!("{dumps}/hub.json"))?)?;
    let url = hub["items"][0]["spec"]["source"]["repoURL"].as_str().context("no app")?;
    history.git(&["remote", "set-url", "origin", url])?;
    history.git(&["config", &format!("url.{}.insteadOf", remote.url()), url])?;
    std::os::unix::fs::symlink(dumps, home.path().join("dumps"))?;

    let desk = Desk { history: &history, kubeconfig: home.path().join("none") };
    let line = "refloat diagnose --from ../dumps/hub.json --spoke prod=../dumps/prod.tar.gz --repo . -o json";
    assert_repaired(&desk, &assert_traced(&desk.run_quietly(line).json(), &commits)).map(drop)
}

#[test]
fn on_a_real_node_it_is_traced_from_the_hub_and_repaired_in_git() -> Result<()> {
    enclosed(|enclosure| {
        let node = RealNode::start(enclosure)?;
        let (spoke, hub) = (&node.bed, &Bed::start(Controllers::Absent)?);
        hub.install_crds()?;
        let argo = ArgoCd::start(hub)?;
        argo.add_cluster("prod", spoke)?;
        let history = History::begin(hub.folder(), argo.repository.folder())?;
        let desk = Desk { history: &history, kubeconfig: kubeconfig(hub, spoke, "https://127.0.0.1:1").0 };
        spoke.kubectl(&["create", "namespace", "shop"])?;
        let spec = json!({"project": "default", "destination": {"name": "prod", "namespace": "shop"},
            "source": {"repoURL": argo.repository.url(), "targetRevision": "main", "path": "overlays/prod"},
            "syncPolicy": {"automated": {}}});
        let app = json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Application",
            "metadata": {"name": "shop-prod", "namespace": ArgoCd::NAMESPACE}, "spec": spec});
        hub.apply(&app.to_string())?;
        let wait = |limit: &str| desk.run(&format!("refloat wait app/shop-prod --fleet --timeout {limit}"));
        ensure!(wait("3m").code == 0, "the first rollout has failed");

        let commits = history.go_wrong()?;
        announce(hub, &commits[1])?;
        spoke.wait_for("shop", "pods", r#""restartCount":1"#)?;
        let report = eventually(|| {
            let outcome = desk.run_quietly("refloat diagnose --fleet --repo . -o json");
            ensure!(outcome.code == 1 && outcome.stdout.contains(LOG), "{outcome:#?}");
            Ok(outcome.json())
        })?;
        if let Some(folder) = std::env::var_os("REFLOAT_RECORD") {
            record(hub, spoke, folder.as_ref())?;
        }
        desk.run("refloat diagnose --fleet --repo .");
        let suggested = assert_traced(&report, &commits);
        let branch = assert_repaired(&desk, &suggested)?;
        let waited = wait("1s");
        ensure!(waited.code == 1 && waited.stdout.contains("postgress"), "a branch is no repair: {waited:#?}");

        announce(hub, &history.merge(&branch)?)?;
        ensure!(wait("3m").code == 0, "the app has not recovered");
        // With no grace period, the last of the old pods counts until it has gone.
        eventually(|| {
            let after = desk.run_quietly("refloat diagnose --fleet --repo .");
            ensure!(after.code == 0 && after.stdout.starts_with("Nothing is stuck"), "{after:#?}");
            Ok(())
        })?;
        let variables = spoke.get("shop", "deploy/shop")?["spec"]["template"]["spec"]["containers"][0]["env"].take();
        assert_eq!(
            variables,
            json!([{"name": "DB_ADDR", "value": "postgres:5432"}, {"name": "CURRENCY", "value": "CHF"}])
        );
        Ok(())
    })
}
