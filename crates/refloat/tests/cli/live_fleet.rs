//! A hub and a spoke, each a real control plane. The statuses of Argo CD are written here.

use std::path::{Path, PathBuf};

use anyhow::ensure;
use serde_json::{Value, json};
use testbed::{Bed, Controllers, Fault, Served, TENANT, eventually};

use crate::fleet::app;
use crate::live_faults::{bed, deployment};
use crate::run::{Outcome, PROGRAM, command, finish};

/// A kubeconfig with the contexts `hub`, which is the current one, `prod` and `dead`. Returns it and the spoke's URL.
pub(crate) fn kubeconfig(hub: &Bed, spoke: &Bed, dead: &str) -> (PathBuf, Value) {
    let read = |bed: &Bed| serde_json::from_slice::<Value>(&std::fs::read(bed.kubeconfig()).unwrap()).unwrap();
    let (of_hub, of_spoke) = (read(hub), read(spoke));
    let both = |list: &str, key: &str| json!([{"name": "hub", key: of_hub[list][0][key]}, {"name": "prod", key: of_spoke[list][0][key]}]);
    let mut clusters = both("clusters", "cluster");
    clusters.as_array_mut().unwrap().push(json!({"name": "dead", "cluster": {"server": dead}}));
    let context = |name: &str, user: &str| json!({"name": name, "context": {"cluster": name, "user": user}});
    let whole = json!({"current-context": "hub", "clusters": clusters, "users": both("users", "user"),
        "contexts": [context("hub", "hub"), context("prod", "prod"), context("dead", "hub")]});
    let path = hub.folder().join("fleet");
    std::fs::write(&path, whole.to_string()).unwrap();
    (path, of_spoke["clusters"][0]["cluster"]["server"].clone())
}

fn run(kubeconfig: &Path, line: &str) -> Outcome {
    let words: Vec<_> = line.split(' ').collect();
    finish(command(&words).env("KUBECONFIG", kubeconfig).env("REFLOAT_GRACE", "0"), b"")
}

/// Removing a parent must not have Argo CD's cascade take the child, and with it what is on the spoke.
fn spares_the_child(hub: &Bed, kubeconfig: &Path) {
    let mut root = app("root", &json!({"name": "in-cluster"}));
    root["metadata"]["finalizers"] = json!(["resources-finalizer.argocd.argoproj.io"]);
    root["status"]["resources"] = json!([{"group": "argoproj.io", "kind": "Application", "namespace": "default", "name": "shop", "status": "Synced"}]);
    hub.apply(&root.to_string()).unwrap();
    let mark = "argocd.argoproj.io/tracking-id=root:argoproj.io/Application:default/shop";
    hub.kubectl(&["annotate", "application/shop", "-n", "default", mark]).unwrap();
    let outcome = run(kubeconfig, "down app/root --fleet --yes --timeout 1m -o json");
    let left = &outcome.json()["left"][0];
    assert!(left["why"].as_str().is_some_and(|why| why.contains("on cluster prod")), "{outcome:#?}");
    assert!(hub.get("default", "application/root").is_err(), "{outcome:#?}");
    assert!(hub.get("default", "application/shop").unwrap()["metadata"]["deletionTimestamp"].is_null());
    hub.kubectl(&["annotate", "application/shop", "-n", "default", "argocd.argoproj.io/tracking-id-"]).unwrap();
}

/// The service sees the spoke through a kubeconfig of its own, and shows a caller only what they may read there.
fn serve_both(hub: &Bed, spoke: &Bed) {
    let flag = format!("--spoke-kubeconfig=prod={}", spoke.kubeconfig().display());
    let served = Served::start(PROGRAM, &[&flag, "--grace=0"], &[("KUBECONFIG", hub.kubeconfig().into())]).unwrap();
    let ask = |token: &str, path: &str| served.ask(token, &format!("/api/v1/{path}"), None).unwrap();
    let bind = |bed: &Bed, name: &str, whom: &str| {
        bed.kubectl(&["create", "clusterrolebinding", name, "--clusterrole=cluster-admin", whom]).unwrap();
    };
    bind(hub, "tenant", &format!("--user={TENANT}"));
    bind(spoke, "tenant", &format!("--user={TENANT}"));
    let tenant = hub.token_of(TENANT).unwrap();
    let cause = eventually(|| {
        let report = ask(&tenant, "diagnosis").1;
        ensure!(report["causes"][0]["object"]["cluster"] == "prod", "{report:#}");
        Ok(report["causes"][0].clone())
    });
    let plan = ask(&tenant, &format!("plans/{}", cause.unwrap()["id"].as_str().unwrap())).1;
    assert!(plan["id"].is_null() && plan["refusal"].as_str().unwrap().contains("--spoke="), "{plan:#}");
    assert_eq!(ask(&tenant, "pods?cluster=prod&namespace=shop").1["pods"][0]["ready"], false);

    // The masters of the hub are not those of the spoke.
    let admin = hub.token_of("admin").unwrap();
    let report = ask(&admin, "diagnosis").1;
    assert!(!report["causes"].to_string().contains("prod"), "{report:#}");
    assert!(report["gaps"].to_string().contains("it holds Application default/shop"), "{report:#}");
    assert_eq!(ask(&admin, "pods?cluster=prod&namespace=shop").0, 403);
    assert_eq!(ask(&admin, "owner?cluster=prod&namespace=shop&object=deploy/web").0, 403);
}

#[test]
fn a_fault_on_a_spoke_is_traced_awaited_and_repaired_from_the_hub() {
    let (hub, spoke) = (Bed::start(Controllers::Absent).unwrap(), bed());
    hub.install_crds().unwrap();
    let dead = hub.proxy(|_, _| Fault::Stall).unwrap();
    let (kubeconfig, server) = kubeconfig(&hub, &spoke, &dead.url);
    let run = |line: &str| run(&kubeconfig, line);
    let mut shop = app("shop", &json!({"server": server}));
    let claim = json!({"version": "v1", "kind": "PersistentVolumeClaim", "namespace": "shop", "name": "data", "status": "Synced"});
    shop["status"]["resources"].as_array_mut().unwrap().push(claim);
    hub.apply(&shop.to_string()).unwrap();
    // The hub has a cordoned node of the same name, on which nothing waits.
    hub.apply("{apiVersion: v1, kind: Node, metadata: {name: n1}, spec: {unschedulable: true}}").unwrap();
    spoke.kubectl(&["cordon", "n1"]).unwrap();
    let mut web = deployment("shop", "web", 1);
    web["metadata"]["labels"] = json!({"app.kubernetes.io/instance": "shop"});
    spoke.apply(&web.to_string()).unwrap();
    let size = "accessModes: [ReadWriteOnce], storageClassName: ''";
    spoke
        .apply(&format!(
            "{{apiVersion: v1, kind: PersistentVolume, metadata: {{name: disk}},
  spec: {{{size}, capacity: {{storage: 1Gi}}, persistentVolumeReclaimPolicy: Delete, csi: {{driver: disk.example, volumeHandle: a}}}}}}
---
{{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {{name: data, namespace: shop}}, spec: {{{size}, resources: {{requests: {{storage: 1Gi}}}}}}}}"
        ))
        .unwrap();
    spoke.wait_for("shop", "pvc/data", "Bound").unwrap();
    spoke.wait_for("shop", "pods", "were unschedulable").unwrap();

    let outcome = run("diagnose --fleet --app shop -o json");
    assert_eq!(outcome.headlines(), ["error node-cordoned Node n1"], "{outcome:#?}");
    let cause = &outcome.json()["causes"][0];
    let clusters: Vec<_> = cause["chain"].as_array().unwrap().iter().map(|link| &link["object"]["cluster"]).collect();
    assert_eq!(json!(clusters), json!([null, "prod", "prod", "prod"]));
    assert!(cause["remedy"]["steps"].to_string().contains("kubectl --context=prod uncordon n1"), "{cause:#}");

    let method = |line: &str| run(line).json()["owner"]["method"].clone();
    assert_eq!(method("owner deploy/web -n shop --fleet -o json"), "argocd");
    assert_eq!(method("owner deploy/web -n shop --context prod -o json"), "unknown");

    // Argo CD calls the app healthy, and only the spoke shows that it is not.
    assert_eq!(run("wait app/shop --timeout 1s").code, 0);
    let waited = run("wait app/shop --fleet --timeout 1s -o json");
    assert!(waited.json()["objects"][0]["lacks"].as_str().unwrap().ends_with("on cluster prod"), "{waited:#?}");
    assert_eq!((waited.code, &waited.json()["report"]["causes"][0]["rule"]), (1, &json!("node-cordoned")));

    let refused = run("down app/shop --fleet --yes --volumes --allow destructive");
    assert!(refused.code == 1 && refused.stderr.contains("data of PersistentVolumeClaim shop/data"), "{refused:#?}");
    assert!(hub.get("default", "application/shop").unwrap()["metadata"]["deletionTimestamp"].is_null());

    spares_the_child(&hub, &kubeconfig);

    serve_both(&hub, &spoke);

    let planned = run("fix --fleet --allow disruptive --dry-run -o json").json();
    let places: Vec<_> = planned["tasks"].as_array().unwrap().iter().map(|task| &task["object"]["cluster"]).collect();
    assert_eq!(json!(places), json!(["prod", null]), "{planned:#}");

    // The command that the report suggests repairs the spoke, and leaves the hub's node alone.
    let suggested = cause["remedy"]["command"].as_str().unwrap().strip_prefix("refloat ").unwrap().replace('\'', "");
    let fixed = run(&format!("{suggested} --yes -o json"));
    assert_eq!(fixed.json()["tasks"][0]["written"][0]["object"]["cluster"], "prod", "{fixed:#?}");
    let is_cordoned = |bed: &Bed| bed.get("default", "node/n1").unwrap()["spec"]["unschedulable"] == true;
    assert_eq!((fixed.code, is_cordoned(&hub), is_cordoned(&spoke)), (0, true, false), "{fixed:#?}");
    spoke.start_pods("shop", 1).unwrap();
    assert_eq!(run("wait app/shop --fleet --timeout 2m").code, 0);

    // A sync that has given up is the hub's to start again, although its app is judged on the spoke.
    let failed = json!({"phase": "Failed", "message": "it failed", "startedAt": "2020-01-01T00:00:00Z",
        "operation": {"sync": {}}, "syncResult": {"revision": "aaa"}});
    shop["status"]["operationState"] = failed;
    shop["status"]["sync"] = json!({"status": "OutOfSync", "revision": "bbb"});
    hub.apply(&shop.to_string()).unwrap();
    let id = run("diagnose --fleet --app shop -o json").json()["causes"][0]["id"].clone();
    let planned = run(&format!("fix {} --fleet --allow disruptive --dry-run -o json", id.as_str().unwrap())).json();
    let task = &planned["tasks"][0];
    assert!(task["object"]["cluster"].is_null() && task["steps"].to_string().contains(r#""sync""#), "{planned:#}");
    run("fix 0123456789 --fleet --yes").assert_refused("0123456789");

    // A spoke that never answers is a gap, and the other is read all the same.
    hub.apply(&app("far", &json!({"name": "dead"})).to_string()).unwrap();
    let status = run("status --fleet --request-timeout 5s -o json").json();
    let rows: Vec<_> = status["spokes"].as_array().unwrap().iter().map(|row| &row["state"]).collect();
    assert_eq!(json!(rows), json!(["1 app, not read", "1 app, 1 of 1 node ready"]), "{status:#}");
    assert_eq!((&status["gaps"][0]["context"], &status["gaps"][0]["failed"]), (&json!("dead"), &json!(true)));
}
