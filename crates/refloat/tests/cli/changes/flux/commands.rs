//! One path through each command.

use serde_json::{Value, json};

use super::super::stage::*;
use super::{commit_chart, object, reconcile, start, until_ready};

fn claim(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": name},
        "spec": {"accessModes": ["ReadWriteOnce"], "storageClassName": "", "volumeName": name,
            "resources": {"requests": {"storage": "1Gi"}}}})
}

fn volume(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": name},
        "spec": {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"},
            "persistentVolumeReclaimPolicy": "Delete", "csi": {"driver": "disk.example", "volumeHandle": name}}})
}

fn portal() -> Value {
    id("apps/v1", "Deployment", "shop", "portal")
}

#[test]
fn a_release_that_has_given_up_is_followed_to_its_pod_and_reset() {
    let Some((flux, stage)) = start() else { return };
    let of = |title: &str, spec: Value| object(&flux, "shop", title, &spec);
    let apps = of("Kustomization apps", json!({"wait": true}));
    let release = of("HelmRelease portal", json!({"values": {"tag": "wedged"}}));
    stage.add_namespace("shop");
    commit_chart(&flux);
    flux.repository.commit("shop/apps", std::slice::from_ref(&release)).unwrap();
    [&of("GitRepository git", json!({})), &apps].into_iter().for_each(|one| stage.apply(one));

    stage.until(&release, "/status/conditions/0/reason", "RetriesExceeded");
    stage.until(&apps, "/status/history/0/lastReconciledStatus", "HealthCheckFailed");
    let cause = stage.until_diagnosed(&["--app", "apps"], "crash-loop");
    assert!(cause["blocks"].to_string().contains("HelmRelease"), "{cause}");
    stage.expect(&["status"], 1, "0 of 1 ready");
    let owner = format!("Flux, HelmRelease portal: shop/apps in {}", flux.url);
    stage.expect(&["owner", "deployment/portal", "-n", "shop"], 0, &owner);
    stage.expect(&["wait", "hr/portal"], 1, "crash-loop");
    stage.expect(&["sync", "portal", "--yes"], 1, "Reset the failures");
    assert_eq!(stage.field(&release, "/status/history/0/version"), 2);

    // Once the pod has recovered, only a reset gets the release going again.
    stage.bed.kubectl(&["rollout", "restart", "deployment/portal", "-n", "shop"]).unwrap();
    stage.until_diagnosed(&[], "flux-release-gave-up");
    stage.expect(&["fix", "--yes", "--allow", "disruptive"], 0, "Reset the failures of HelmRelease shop/portal");
    stage.expect(&["wait", "kustomization/apps"], 0, "");
    [&release, &apps].into_iter().for_each(|one| until_ready(&stage, one));
    let version = stage.field(&release, "/status/history/0/version");
    stage.expect(&["sync", "portal", "--rerun", "--yes"], 0, "synced");
    assert_ne!(stage.field(&release, "/status/history/0/version"), version);

    // The parent would create the release again, so it stays suspended.
    stage.expect(&["down", "hr/portal", "--yes"], 0, "Kustomization apps stays paused");
    assert!(!stage.has(&release) && !stage.has(&portal()));
    assert_eq!(stage.field(&apps, "/spec/suspend"), true);
}

#[test]
fn a_sync_ends_with_what_flux_made_of_the_new_commit() {
    let Some((flux, stage)) = start() else { return };
    let of = |title: &str, spec: Value| object(&flux, "shop", title, &spec);
    let commit = |objects: &[Value]| flux.repository.commit("shop/apps", objects).unwrap();
    let (git, apps) = (of("GitRepository git", json!({})), of("Kustomization apps", json!({})));
    stage.add_namespace("shop");
    commit_chart(&flux);
    commit(&[web("1")]);
    [&git, &apps].into_iter().for_each(|one| stage.apply(one));
    stage.expect(&["wait", "ks/apps"], 0, "");

    commit(&[web("missing")]);
    stage.expect(&["sync", "apps", "--yes", "--timeout", "30s"], 1, "image-pull-failed");
    commit(&[json!({"apiVersion": "db.example/v1", "kind": "Database", "metadata": {"name": "orders"}})]);
    stage.expect(&["sync", "apps", "--yes"], 1, "Database");
    commit(&[web("2")]);
    stage.expect(&["sync", "apps", "--yes"], 0, "synced");

    // What was changed by hand is put back on request.
    stage.bed.kubectl(&["set", "image", "deployment/web", "*=registry.example/web:missing", "-n", "shop"]).unwrap();
    let cause = stage.until_diagnosed(&[], "image-pull-failed");
    stage.expect(&["fix", cause["id"].as_str().unwrap(), "--yes"], 0, "fixed");

    // A template that fails uses up no attempt, so Flux goes on trying.
    let release = |values: Value| of("HelmRelease portal", json!({"values": values}));
    stage.apply(&release(json!({"broken": true})));
    stage.until_diagnosed(&[], "flux-release-failed");
    stage.expect(&["sync", "portal", "--yes"], 1, "database.host must be set");
    stage.apply(&release(json!({"tag": "2"})));
    stage.expect(&["wait", "hr/portal"], 0, "");

    // A new version of the chart reaches the release by way of its HelmChart.
    let chart = flux.repository.folder().join("chart/Chart.yaml");
    std::fs::write(chart, "{apiVersion: v2, name: web, version: 1.1.0}\n").unwrap();
    commit(&[web("2")]);
    stage.expect(&["sync", "portal", "--yes"], 0, "synced");
    assert_eq!(stage.field(&release(json!({})), "/status/history/0/chartVersion"), "1.1.0");

    // Flux forgets a request to upgrade if the release has to wait first.
    let portal = release(json!({}));
    stage.rest.patch(&portal, json!({"spec": {"dependsOn": [{"name": "db"}]}})).unwrap();
    stage.expect(&["sync", "portal", "--rerun", "--yes"], 1, "dropped the request to upgrade");
    stage.rest.patch(&portal, json!({"spec": {"dependsOn": null}})).unwrap();
    until_ready(&stage, &portal);
    assert_eq!(stage.field(&portal, "/status/history/0/version"), 2);

    stage.rest.patch(&git, json!({"spec": {"ref": {"branch": "nowhere"}}})).unwrap();
    stage.expect(&["sync", "apps", "--yes"], 1, "couldn't find remote ref");
}

#[test]
fn data_outlasts_a_sync_a_pause_and_a_teardown() {
    let Some((flux, stage)) = start() else { return };
    let of = |title: &str, spec: Value| object(&flux, "shop", title, &spec);
    let commit = |name: &str, objects: &[Value]| flux.repository.commit(&format!("shop/{name}"), objects).unwrap();
    let (git, root) = (of("GitRepository git", json!({})), of("Kustomization root", json!({})));
    let base = of("Kustomization base", json!({"suspend": false}));
    let apps = of("Kustomization apps", json!({"dependsOn": [{"name": "base"}], "wait": true}));
    let release = of("HelmRelease portal", json!({}));
    let (value, data) = (within("shop", settings("a", "")), within("shop", claim("data")));
    stage.add_namespace("shop");
    commit_chart(&flux);
    commit("root", &[base.clone(), apps.clone()]);
    commit("base", &[settings("a", "1"), claim("data")]);
    commit("apps", std::slice::from_ref(&release));
    [&volume("data"), &volume("kept"), &git, &root].into_iter().for_each(|one| stage.apply(one));
    stage.expect(&["wait", "kustomization/root"], 0, "");
    assert!(stage.has(&portal()));

    commit("base", &[settings("a", "2"), claim("data")]);
    stage.expect(&["sync", "base", "--yes"], 1, "could erase the data of PersistentVolumeClaim shop/data");
    stage.expect(&["sync", "base", "apps", "--prune", "--volumes", "--yes"], 0, "synced");
    assert_eq!(stage.field(&value, "/data/value"), "2");

    // A parent leaves a suspension alone, unless it declares the field.
    stage.expect(&["pause", "apps", "--yes"], 0, "paused");
    reconcile(&stage, &root, "while-paused");
    assert_eq!([&apps, &root].map(|one| stage.field(one, "/spec/suspend")), [json!(true), Value::Null]);
    stage.expect(&["pause", "base", "--yes"], 0, "Suspend Kustomization shop/root");
    commit("base", &[settings("a", "3"), claim("kept")]);
    reconcile(&stage, &git, "while-paused");
    stage.expect(&["diagnose"], 0, "Kustomization base is paused by admin");
    stage.expect(&["resume", "--all", "--yes"], 0, "Set PersistentVolume data to Retain");
    stage.until(&value, "/data/value", "3");
    stage.until(&data, "", Value::Null);
    assert_eq!(stage.field(&volume("data"), "/spec/persistentVolumeReclaimPolicy"), "Retain");
    assert_eq!([&apps, &base].map(|one| stage.field(one, "/spec/suspend")), [Value::Null, json!(false)]);
    stage.assert_no_records();

    until_ready(&stage, &apps);
    stage.expect(&["down", "kustomization/root", "--yes"], 0, "volumes stay without --volumes");
    for gone in [&root, &base, &apps, &release, &value, &portal()] {
        assert!(!stage.has(gone), "{gone}");
    }
    assert_eq!(stage.field(&within("shop", claim("kept")), "/metadata/deletionTimestamp"), Value::Null);
    assert!(stage.has(&within("shop", claim("kept"))));
    assert_eq!(stage.rest.list("v1", "Secret", "shop").unwrap(), Vec::<Value>::new());
    stage.assert_no_records();
}
