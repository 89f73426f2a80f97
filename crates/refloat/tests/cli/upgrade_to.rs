//! `diagnose --upgrade-to`. The API server, the scheduler and the controller of budgets are real. OpenShift's CRDs
//! accept any field, and their statuses are written here.

use serde_json::{Value, json};
use testbed::{Bed, Client};

use crate::live_faults::{add_namespace, bed, deployment};
use crate::mcp::{assert_fails, call};
use crate::run::{PROGRAM, command, finish, on, only_cause, refloat};

const MINOR: [&str; 2] = ["--upgrade-to", "4.18.2"];

fn last_line(text: &str) -> &str {
    text.lines().last().unwrap_or_default()
}

fn make(bed: &Bed, (group, kind): (&str, &str), name: &str, spec: Value, status: Value) {
    bed.define_version(group, "v1", kind, false).unwrap();
    let object = json!({"apiVersion": format!("{group}/v1"), "kind": kind, "metadata": {"name": name}, "spec": spec});
    bed.apply(&object.to_string()).unwrap();
    bed.set_status("shop", &format!("{}.{group}/{name}", kind.to_lowercase()), status).unwrap();
}

/// Whether the API server would evict the one pod of the namespace `shop`.
fn evicts(bed: &Bed) -> bool {
    bed.kubectl(&["drain", "-l", "pool=worker", "--dry-run=server", "--timeout=2s"]).is_ok()
}

#[test]
fn blockers_are_found_on_a_live_cluster_and_each_cure_clears_one() {
    let bed = bed();
    bed.add_node("n2", json!({"pool": "worker"})).unwrap();
    bed.apply(&deployment("shop", "web", 1).to_string()).unwrap();
    bed.start_pods("shop", 1).unwrap();
    bed.kubectl(&["create", "pdb", "web", "-n", "shop", "--selector=app=web", "--min-available=1"]).unwrap();
    only_cause(&bed, &["--upgrade-to", "1.99"], "error upgrade-budget-blocks PodDisruptionBudget web");
    assert!(!evicts(&bed));
    bed.kubectl(&["delete", "pdb", "web", "-n", "shop"]).unwrap();
    assert!(evicts(&bed));

    let status =
        json!({"desired": {"version": "4.17.3"}, "availableUpdates": [{"version": "4.17.9"}, {"version": "4.18.2"}]});
    make(&bed, ("config.openshift.io", "ClusterVersion"), "version", json!({"channel": "stable-4.18"}), status);
    let calls = json!([{"byNode": [{"byUser": [{"username": "ann", "userAgent": "old/v1", "requestCount": 5}]}]}]);
    let status = json!({"removedInRelease": "1.31", "requestCount": 5, "last24h": calls});
    make(&bed, ("apiserver.openshift.io", "APIRequestCount"), "widgets.v1beta1.apps", json!({}), status);
    for (namespace, name, data) in [
        ("openshift-config-managed", "admin-gates", json!({"ack-4.17-apis": "Some APIs go."})),
        ("openshift-config", "admin-acks", json!({})),
    ] {
        add_namespace(&bed, namespace);
        let metadata = json!({"name": name, "namespace": namespace});
        bed.apply(&json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}).to_string())
            .unwrap();
    }

    assert_eq!(on(&bed, &["diagnose", "--strict"]).code, 0);
    let is_for_update = |(_, uri): &(String, String)| uri.contains("apirequestcounts") || uri.contains("admin-");
    assert!(!bed.requests_by("refloat").unwrap().iter().any(is_for_update));
    let patch = on(&bed, &["diagnose", "--strict", "--upgrade-to", "4.17.9"]);
    assert_eq!((patch.code, patch.stdout.trim()), (0, "Nothing blocks the update from 4.17.3 to 4.17.9."));

    let minor = on(&bed, &["diagnose", "-o", "json", MINOR[0], MINOR[1]]);
    let expected = [
        "error upgrade-ack-missing ConfigMap admin-acks",
        "error upgrade-api-removed APIRequestCount widgets.v1beta1.apps",
    ];
    assert_eq!((minor.code, minor.headlines()), (1, expected.map(String::from).to_vec()));
    assert!(bed.requests_by("refloat").unwrap().iter().any(is_for_update));
    let kubeconfig = bed.kubeconfig();
    let program = [PROGRAM, "mcp", "--kubeconfig", kubeconfig.to_str().unwrap()];
    let mut client = Client::mcp(&json!({"mode": "auto", "command": program})).unwrap();
    let mut ask = || call(&mut client, "check_upgrade", json!({"version": MINOR[1], "max_bytes": 100_000}));
    assert_eq!(ask()["causes"], minor.json()["causes"]);

    let step = minor.json()["causes"][0]["remedy"]["steps"][0].as_str().unwrap().to_owned();
    let cure = step.split('`').nth(1).unwrap().replacen("oc", "kubectl", 1);
    assert!(bed.client("sh").unwrap().args(["-c", &cure]).output().unwrap().status.success());
    bed.kubectl(&["delete", "apirequestcounts", "--all"]).unwrap();
    assert_eq!(ask()["upgrade"], json!({"from": "4.17.3", "to": "4.18.2", "verdict": "clear", "unchecked": []}));

    let resources = "--resource=pods,nodes,deployments.apps,clusterversions.config.openshift.io";
    bed.kubectl(&["create", "clusterrole", "viewer", "--verb=list", resources]).unwrap();
    bed.kubectl(&["create", "clusterrolebinding", "viewer", "--clusterrole=viewer", "--user=ann"]).unwrap();
    let partial = on(&bed, &["diagnose", "--as", "ann", MINOR[0], MINOR[1]]);
    assert!(partial.code == 2 && last_line(&partial.stdout).starts_with("No verdict on the update"), "{partial:#?}");
    assert!(partial.stdout.contains("admin-gates"), "{partial:#?}");
}

#[test]
fn a_dump_that_lacks_what_matters_gives_no_verdict() {
    let node = "{apiVersion: v1, kind: Node, metadata: {name: n1}, status: {nodeInfo: {kubeletVersion: v1.30.1}}}";
    let run = |flags: &[&str]| {
        let arguments = [&["diagnose", "--from", "-", "--upgrade-to", "v1.30.2"], flags].concat();
        finish(&mut command(&arguments), node.as_bytes())
    };
    let (lenient, strict) = (run(&[]), run(&["--strict"]));
    assert_eq!((lenient.code, strict.code), (0, 2), "{lenient:#?}");
    assert_eq!(
        last_line(&lenient.stdout),
        "No verdict on the update from 1.30.1 to 1.30.2: what was not read may block it."
    );
    assert!(lenient.stdout.contains("poddisruptionbudgets"), "{lenient:#?}");
}

#[test]
fn what_is_no_version_or_only_a_part_of_the_cluster_is_refused() {
    let wrong = refloat(&["diagnose", "--demo", "--upgrade-to", "latest"]);
    assert!(wrong.code == 2 && wrong.stderr.contains("is not a version"), "{wrong:#?}");
    refloat(&["diagnose", "--demo", "--upgrade-to", "4.18", "-n", "argocd"]).assert_refused("the whole cluster");
    let mut client = Client::mcp(&json!({"mode": "auto", "command": [PROGRAM, "mcp", "--demo"]})).unwrap();
    assert_fails(&mut client, "check_upgrade", json!({"version": "latest"}), "is not a version");
}

#[test]
fn the_real_must_gathers_raise_no_false_alarm() {
    for (name, version) in [("must-gather-aws", "4.9.0"), ("must-gather-metal", "4.10.3")] {
        let Some(path) = crate::shared::dump(name) else { return };
        let report = refloat(&["diagnose", "-o", "json", "--from", path.to_str().unwrap(), "--upgrade-to", version]);
        // Neither cluster has an update channel.
        assert_eq!(report.headlines(), ["warning upgrade-not-recommended ClusterVersion version"]);
        assert_eq!(report.json()["upgrade"]["verdict"], "unknown");
    }
}
