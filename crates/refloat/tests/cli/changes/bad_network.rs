//! Every command that talks to the API server, through a proxy that fails at random. `REFLOAT_SEED` picks other
//! faults. A run may fall short, if it says why; it is then run again, as a person would.

use std::collections::HashMap;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};
use testbed::{Client, Fault, Proxy, Served, eventually};

use super::gpu_stack::{child, commit_root};
use super::interruption::expire_leases;
use super::pausing::{plant_tree, specs};
use super::service::assert_released_once;
use super::stage::*;
use super::upgrading::Site;
use crate::run::{Outcome, PROGRAM, finish};

const MAX_RUNS: usize = 25;
/// Each stall costs this much.
const REQUEST_TIMEOUT: &str = "3s";

struct Network<'a> {
    stage: &'a Stage,
    proxy: Proxy,
}

impl<'a> Network<'a> {
    /// One read in `odds` fails, and one write in four.
    fn new(stage: &'a Stage, odds: u32) -> Self {
        let mut dice = fastrand::Rng::with_seed(std::env::var("REFLOAT_SEED").map_or(1, |seed| seed.parse().unwrap()));
        let proxy = stage.bed.proxy(move |method, _| {
            let is_read = method == "GET";
            match (dice.u32(..if is_read { odds } else { 4 }), dice.u32(..20)) {
                (1.., _) => Fault::None,
                (_, 0) => Fault::Stall,
                (_, 1..4) => Fault::Reset,
                (_, 4..7) => Fault::Status(429),
                (_, 7..10) => Fault::Status(500),
                (_, 10..13) if is_read => Fault::Status(410),
                (_, ..16) => Fault::CutOff,
                _ => Fault::LostReply(Box::new(|| ())),
            }
        });
        Network { stage, proxy: proxy.unwrap() }
    }

    fn flags(&self) -> [String; 2] {
        [format!("--kubeconfig={}", self.proxy.kubeconfig()), format!("--request-timeout={REQUEST_TIMEOUT}")]
    }

    fn run(&self, arguments: &[&str]) -> Outcome {
        let outcome = finish(self.stage.command(arguments).args(self.flags()), b"");
        let said = format!("{}{}", outcome.stderr, outcome.stdout);
        if outcome.code != 0 && arguments[0] != "diagnose" {
            eprintln!("$ refloat {}\n{said}exit {}\n", arguments.join(" "), outcome.code);
        }
        // The test's own limit on a run is met only by one that hangs.
        assert!(outcome.code <= 2 && !said.trim().is_empty() && !said.contains("Timed out"), "{outcome:#?}");
        outcome
    }

    fn until_done(&self, arguments: &[&str]) -> Outcome {
        let attempt = |_| {
            expire_leases(self.stage);
            Some(self.run(arguments)).filter(|outcome| outcome.code == 0)
        };
        (0..MAX_RUNS).find_map(attempt).unwrap_or_else(|| panic!("{arguments:?} never got there"))
    }
}

/// By the audit log: no object got the same write twice in a row.
impl Drop for Network<'_> {
    fn drop(&mut self) {
        let mut last = HashMap::new();

        for mut write in self.stage.done_writes().into_iter().filter(|_| !std::thread::panicking()) {
            if let Some(metadata) = write.body.get_mut("metadata").and_then(Value::as_object_mut) {
                metadata.remove("resourceVersion");
            }
            // An ApplicationSet may undo a pause once, which is then rightly made again.
            let is_pause = write.body["spec"]["syncPolicy"]["automated"]["enabled"] == false;
            let (object, what) = ((write.resource, write.namespace, write.name), (write.verb, write.body));
            let is_repeated = last.insert(object.clone(), what.clone()).as_ref() == Some(&what);
            assert!(is_pause || !is_repeated, "twice to {object:?}: {what:?}");
        }
    }
}

#[test]
fn what_only_reads_never_calls_a_broken_cluster_healthy() {
    let stage = Stage::new();
    // Only the list of pools shows this fault, and that is no central kind.
    let mut pool = id("machineconfiguration.openshift.io/v1", "MachineConfigPool", "", "worker");
    pool["spec"] = json!({});
    stage.apply(&pool);
    let degraded = |kind| json!({"type": kind, "status": "True", "message": "it cannot be rendered"});
    stage.rest.set_status(&pool, json!({"conditions": [degraded("Degraded"), degraded("RenderDegraded")]})).unwrap();
    stage.deploy("shop", &[web("1")], automatic());
    stage.until(&within("shop", web("1")), "/status/readyReplicas", 1);
    stage.until_synced("shop");
    stage.until(&app("shop"), "/status/health/status", "Healthy");
    let expected = stage.run(&["diagnose", "-o", "json", "--strict"]);
    assert_eq!((expected.code, expected.headlines().len()), (1, 1), "{expected:#?}");

    let blind =
        stage.bed.proxy(|_, uri| if uri.contains("/machineconfigpools") { Fault::Status(500) } else { Fault::None });
    stage.expect(&["diagnose", "--kubeconfig", &blind.as_ref().unwrap().kubeconfig()], 2, "No verdict");

    let (network, file) = (Network::new(&stage, 3), stage.bed.folder().join("snapshot.json").display().to_string());
    for _ in 0..4 {
        let diagnosed = network.run(&["diagnose", "-o", "json", "--strict"]);
        assert!(diagnosed.code == 2 || diagnosed.headlines() == expected.headlines(), "{diagnosed:#?}");
        assert_ne!(network.run(&["status", "--strict"]).code, 0);
        network.until_done(&["snapshot", &file]);
        assert_ne!(crate::run::refloat(&["diagnose", "--strict", "--from", &file]).code, 0);
    }
    let network = Network::new(&stage, 10);
    let watch = || {
        let mut command = stage.command(&["diagnose", "--watch", "-o", "json"]);
        let mut child = command.args(network.flags()).stdout(Stdio::piped()).spawn()?;
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let mut reports = lines.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        let whole = reports.find(|report| !report["gaps"].to_string().contains(r#""failed":true"#));
        child.kill().and_then(|()| child.wait())?;
        whole.ok_or(anyhow::anyhow!("it could not start"))
    };
    assert_eq!(eventually(watch).unwrap()["causes"][0]["id"], expected.json()["causes"][0]["id"]);
    let owner = network.until_done(&["owner", "deploy/web", "-n", "shop", "-o", "json"]).json();
    assert!(["argocd", "unknown"].contains(&owner["owner"]["method"].as_str().unwrap()), "{owner:#}");
    network.until_done(&["wait", "deploy/web", "-n", "shop"]);
    assert_eq!(stage.changes(), Vec::<String>::new());
}

#[test]
fn fix_sync_pause_and_resume_get_there() {
    let stage = Stage::new();
    stage.stick_hook("shop", automatic());
    let network = Network::new(&stage, 10);
    network.until_done(&["fix", "--yes"]);
    assert_released_once(&stage);

    stage.deploy("manual", &[web("1")], by_hand());
    network.until_done(&["sync", "manual", "--yes"]);
    assert_eq!(stage.changes().iter().filter(|change| change.ends_with("manual")).count(), 1);
    assert_eq!(stage.field(&within("manual", web("1")), "/status/readyReplicas"), 1);

    let tree = plant_tree(&stage, json!({"selfHeal": true}));
    let before = specs(&stage, &tree);
    network.until_done(&["pause", "left", "--yes"]);
    stage.expect(&["diagnose"], 0, "Application left is paused by admin");
    network.until_done(&["resume", "left", "--yes"]);
    assert_eq!(specs(&stage, &tree), before);
    stage.assert_no_records();
}

#[test]
fn up_and_down_get_there() {
    let stage = Stage::new();
    let (first, second) = (within("default", web("1")), within("default", settings("second", "1")));
    let apps = [(&first, "first", 0, automatic()), (&second, "second", 1, by_hand())]
        .map(|(object, name, wave, policy)| child(&stage, name, wave, std::slice::from_ref(object), policy));
    commit_root(&stage, &apps, &[]);
    let network = Network::new(&stage, 10);
    network.until_done(&["up", stage.argo.repository.folder().to_str().unwrap(), "--yes", "--grace=2m"]);
    assert!(stage.has(&second) && stage.field(&first, "/status/readyReplicas") == 1);
    network.until_done(&["down", "--all", "--yes", "--grace=2m"]);
    assert!([app("root"), app("first"), app("second"), first, second].iter().all(|object| !stage.has(object)));
    stage.assert_no_records();
}

#[test]
fn upgrade_and_rollback_get_there() {
    let site = Site::example("prod");
    let (network, policies) = (Network::new(&site.stage, 10), site.policies());
    site.offer_3_1();
    for (arguments, version) in [(site.upgrade(&["--to", "3.1"]), "3.1.0"), (site.rollback().into(), "3.0.0")] {
        network.until_done(&arguments);
        site.assert_runs(version);
        assert_eq!(site.policies(), policies);
    }
    assert_eq!(site.git(&["log", "--format=%s"]).lines().count(), 3);
}

#[test]
fn mcp_sees_the_fault_and_the_service_repairs_it_once() {
    let stage = Stage::new();
    stage.stick_hook("shop", automatic());
    stage.add_namespace("refloat");
    stage.bed.kubectl(&["apply", "-f", &format!("{}/crds", crate::serving::CHART)]).unwrap();
    stage.bed.wait_for("default", "crd/incidents.refloat.dev", "Established").unwrap();
    let network = Network::new(&stage, 10);
    let [kubeconfig, timeout] = network.flags();

    let command = json!({"mode": "auto", "command": [PROGRAM, "mcp", "--grace=0", kubeconfig, timeout]});
    let mut assistant = Client::mcp(&command).unwrap();
    let is_seen = || {
        let answer = assistant.call("call_tool", json!(["get_cluster_health", {}]))?;
        assert_ne!(answer["structuredContent"]["state"], "healthy");
        anyhow::ensure!(answer["structuredContent"]["state"] == "failing", "{answer}");
        Ok(())
    };
    eventually(is_seen).unwrap();
    drop(assistant);

    let settings = stage.bed.folder().join("refloat.yaml");
    let automatic =
        "{level: automatic, automatic: {namespaces: [shop], cooldown: 1s, max_failures: 25, budget_per_hour: 25}}";
    std::fs::write(
        &settings,
        format!("{{grace: 0s, incidents: {{open_after: 1s, resolve_after: 1s}}, remediation: {automatic}}}"),
    )
    .unwrap();
    let arguments = [&kubeconfig, &timeout, "--config", settings.to_str().unwrap()];
    let _service = eventually(|| Served::start(PROGRAM, &arguments, &[])).unwrap();
    super::service::until_incident(&stage, "shop", super::service::RESOLVED);
    assert_released_once(&stage);
    assert!(network.until_done(&["incidents", "--all"]).stdout.contains("resolved"));
}
