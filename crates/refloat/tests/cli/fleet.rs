//! A hub and its spokes, on dumps.

use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;
use testbed::Client;

use crate::mcp::{assert_fails, call};
use crate::run::{Outcome, PROGRAM, command, finish};

const SPOKES: [&str; 3] = ["--spoke=eu=eu.json", "--spoke=us=us.json", "--spoke=https://api.ap.example:6443=ap.json"];

/// An app that deploys the Deployment `shop/web`, and that Argo CD calls healthy.
pub(crate) fn app(name: &str, destination: &Value) -> Value {
    let mut destination = destination.clone();
    destination["namespace"] = json!("shop");
    let source = json!({"repoURL": "https://git.example/shop.git", "path": "shop"});
    let row = json!({"group": "apps", "version": "v1", "kind": "Deployment", "namespace": "shop", "name": "web", "status": "Synced"});
    json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": {"name": name, "namespace": "default"},
        "spec": {"project": "default", "source": source, "destination": destination},
        "status": {"sync": {"status": "Synced"}, "health": {"status": "Healthy"}, "resources": [row]}})
}

fn workload(app: &str, image: &str, is_pulled: bool) -> Vec<Value> {
    let (ready, spec) = (u8::from(is_pulled), json!({"containers": [{"name": "main", "image": image}]}));
    let labels = json!({"app.kubernetes.io/instance": app});
    let waiting = json!({"reason": "ErrImagePull", "message": format!("{image}: manifest unknown")});
    let status = match is_pulled {
        true => json!({"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}),
        false => json!({"phase": "Pending", "containerStatuses": [{"name": "main", "state": {"waiting": waiting}}]}),
    };
    let owner =
        |kind: &str, name: &str| json!([{"apiVersion": "apps/v1", "kind": kind, "name": name, "controller": true}]);
    let counts = json!({"replicas": 1, "updatedReplicas": 1, "readyReplicas": ready, "availableReplicas": ready});
    vec![
        json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web", "namespace": "shop", "labels": labels},
            "spec": {"replicas": 1, "template": {"spec": spec}}, "status": counts}),
        json!({"apiVersion": "apps/v1", "kind": "ReplicaSet", "spec": {"replicas": 1}, "status": counts,
            "metadata": {"name": "web-1", "namespace": "shop", "ownerReferences": owner("Deployment", "web")}}),
        json!({"apiVersion": "v1", "kind": "Pod", "spec": spec, "status": status,
            "metadata": {"name": format!("web-1-{app}"), "namespace": "shop", "ownerReferences": owner("ReplicaSet", "web-1")}}),
    ]
}

/// The spokes `eu` and `ap` run an image that does not exist, and `us` runs the one before.
fn dumps() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, items: Vec<Value>| {
        std::fs::write(folder.path().join(name), json!({"kind": "List", "items": items}).to_string()).unwrap();
    };
    let by_url = app("shop-ap", &json!({"server": "https://api.ap.example:6443"}));
    write("hub.json", vec![app("shop-eu", &json!({"name": "eu"})), app("shop-us", &json!({"name": "us"})), by_url]);
    write("eu.json", workload("shop-eu", "registry.example/web:2", false));
    write("ap.json", workload("shop-ap", "registry.example/web:2", false));
    write("us.json", workload("shop-us", "registry.example/web:1", true));
    folder
}

fn run(folder: &Path, line: &str, spokes: &[&str]) -> Outcome {
    let words: Vec<_> = line.split(' ').chain(["--from=hub.json"]).chain(spokes.iter().copied()).collect();
    finish(command(&words).current_dir(folder), b"")
}

#[test]
fn one_fault_on_two_spokes_is_one_cause_with_a_chain_from_the_hub() {
    let folder = dumps();
    assert_eq!(run(folder.path(), "diagnose", &[]).code, 0);
    let outcome = run(folder.path(), "diagnose -o json", &SPOKES);
    assert_eq!((outcome.code, outcome.headlines()), (1, vec!["error image-pull-failed Deployment web".to_owned()]));
    let cause = &outcome.json()["causes"][0];
    assert_eq!((&cause["chain"][0]["object"]["name"], &cause["object"]["cluster"]), (&json!("shop-ap"), &json!("ap")));
    assert_eq!((&cause["fleet"]["affected"][1]["cluster"], &cause["fleet"]["healthy"]), (&json!("eu"), &json!(["us"])));
    assert_eq!(cause["fleet"]["differences"][0]["healthy"], json!(["registry.example/web:1"]));

    let text = run(folder.path(), "diagnose", &SPOKES).stdout;
    for part in ["[2 clusters]", "Deployment shop/web on cluster ap", "ap and eu;", "the image of container main"] {
        assert!(text.contains(part), "{part}: {text}");
    }
    assert!(run(folder.path(), "diagnose -o html", &SPOKES).stdout.contains("Differs in"));
    assert_eq!(run(folder.path(), "diagnose --app shop-us", &SPOKES).code, 0);
    assert_eq!(run(folder.path(), "diagnose -n shop", &SPOKES).code, 1);
    run(folder.path(), "diagnose -n shoq", &SPOKES).assert_refused("namespace shoq was not found");
}

#[test]
fn a_fault_is_accepted_only_on_the_spokes_that_were_meant() {
    let folder = dumps();
    let cause = run(folder.path(), "diagnose -o json", &SPOKES).json()["causes"][0].clone();
    let codes = |id: &Value| {
        let silence = format!("silences: [{{cause: {id}, reason: known, until: 2999-01-01}}]");
        std::fs::write(folder.path().join("s.yaml"), silence).unwrap();
        [&SPOKES[..], &SPOKES[..2]].map(|spokes| run(folder.path(), "diagnose --config s.yaml", spokes).code)
    };
    let affected = &cause["fleet"]["affected"];
    assert_eq!([&cause["id"], &affected[0]["id"], &affected[1]["id"]].map(codes), [[0, 0], [1, 1], [1, 0]]);

    assert_eq!(run(folder.path(), "diagnose --baseline eu --update-baseline", &SPOKES[..2]).code, 0);
    assert_eq!(run(folder.path(), "diagnose --baseline eu", &SPOKES).code, 1);
    assert_eq!(run(folder.path(), "diagnose --baseline both --update-baseline", &SPOKES).code, 0);
    assert_eq!(run(folder.path(), "diagnose --baseline both", &SPOKES[..2]).code, 0);

    assert_eq!(run(folder.path(), "diagnose", &["--spoke=ue=eu.json"]).code, 2);
    assert!(run(folder.path(), "diagnose --compare hub.json", &SPOKES).stderr.contains("cannot be used with"));
}

#[test]
fn status_has_a_row_for_each_spoke_and_holds_the_apps_to_them() {
    let status = run(dumps().path(), "status -o json", &SPOKES).json();
    let ready = |list: &str| Vec::from_iter(status[list].as_array().unwrap().iter().map(|row| row["ready"] == true));
    assert_eq!((ready("spokes"), ready("applications")), (vec![false, false, true], vec![false, false, true]));
    assert_eq!((&status["errors"], &status["spokes"][1]["heldBy"]), (&json!(1), &json!(["image-pull-failed"])));
}

#[test]
fn the_owner_of_a_spoke_s_pod_is_the_hub_s_app() {
    let folder = dumps();
    let found = run(folder.path(), "owner pod/web-1-shop-eu -o json", &SPOKES).json();
    assert_eq!((&found["owner"]["method"], &found["object"]["cluster"]), (&json!("argocd"), &json!("eu")));
    let top = &found["chain"][3];
    assert_eq!((&top["name"], &top["cluster"]), (&json!("shop-eu"), &Value::Null));
    run(folder.path(), "owner deploy/web", &SPOKES)
        .assert_refused("on the clusters ap, eu and us; choose one with --on");
    assert_eq!(run(folder.path(), "owner deploy/web --on us -o json", &SPOKES).json()["owner"]["name"], "shop-us");
    assert_eq!(run(folder.path(), "owner app/shop-eu", &SPOKES).code, 0);
    run(folder.path(), "owner deploy/web --on uk", &SPOKES).assert_refused("the fleet has no cluster uk");
    run(folder.path(), "owner deploy/cart", &SPOKES).assert_refused("cart was not found");
    run(folder.path(), "owner deploy/web --on us", &[]).assert_refused("needs --fleet or --spoke");
}

#[test]
fn a_spoke_that_cannot_be_read_is_a_gap_and_a_mistake_in_its_flag_is_refused() {
    let folder = dumps();
    std::fs::write(folder.path().join("eu.json"), "").unwrap();
    let outcome =
        run(folder.path(), "diagnose -o json", &["--spoke=eu=eu.json", "--spoke=us=us.json", "--spoke=pa=ap.json"]);
    let gaps = outcome.json()["gaps"].as_array().unwrap().clone();
    let gap =
        |name: &str| gaps.iter().find(|gap| gap["context"] == name && gap["what"] == "the whole cluster").unwrap();
    assert_eq!((outcome.code, &gap("eu")["failed"]), (2, &json!(true)));
    assert!(gap("pa")["why"].as_str().unwrap().contains("no app has this destination"));
    assert!(gap("https://api.ap.example:6443")["why"].as_str().unwrap().contains("add --spoke"));

    run(folder.path(), "diagnose", &["--spoke=eu=nowhere"]).assert_refused("nowhere is neither a context");
    run(folder.path(), "diagnose", &["--spoke=eu=us.json", "--spoke=eu=ap.json"]).assert_refused("given twice");
    assert!(run(folder.path(), "diagnose", &["--spoke=eu"]).stderr.contains("then =, then where to read it"));
}

#[test]
fn an_assistant_follows_the_fault_to_the_spoke() {
    let folder = dumps();
    let path = |name: &str| folder.path().join(name).display().to_string();
    let spokes = ["eu", "us"].map(|name| format!("--spoke={name}={}", path(&format!("{name}.json"))));
    let command = json!([PROGRAM, "mcp", "--from", path("hub.json"), spokes[0], spokes[1]]);
    let mut client = Client::mcp(&json!({"mode": "legacy", "command": command})).unwrap();
    let report = call(&mut client, "diagnose", json!({"app": "shop-eu", "max_bytes": 30000}));
    assert_eq!(report["causes"][0]["fleet"]["affected"][0]["cluster"], "eu");
    let owner = call(&mut client, "get_owner", json!({"object": "deploy/web", "namespace": "shop", "cluster": "eu"}));
    assert_eq!(owner["owner"]["name"], "shop-eu");
    assert_eq!(call(&mut client, "list_pods", json!({"cluster": "us"}))["pods"][0]["name"], "web-1-shop-us");
    let resource = &call(&mut client, "get_application", json!({"name": "shop-eu"}))["resources"][0];
    assert!(resource["object"]["cluster"] == "eu" && resource["trouble"].is_string(), "{resource}");
    assert_fails(&mut client, "list_pods", json!({"cluster": "uk"}), "no cluster uk");
}
