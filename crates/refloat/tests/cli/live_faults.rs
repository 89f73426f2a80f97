//! Faults that the real API server and controllers make, each of which must give one cause.

use serde_json::json;
use testbed::{Bed, Controllers};

use crate::run::{blocked, on, only_cause};

/// A cluster with one node and the namespace `shop`.
pub(crate) fn bed() -> Bed {
    let bed = Bed::start(Controllers::Running).unwrap();
    bed.add_node("n1", json!({"pool": "worker"})).unwrap();
    add_namespace(&bed, "shop");
    bed
}

pub(crate) fn add_namespace(bed: &Bed, name: &str) {
    bed.kubectl(&["create", "namespace", name]).unwrap();
    bed.wait_for(name, "serviceaccount/default", "default").unwrap();
}

pub(crate) fn deployment(namespace: &str, name: &str, replicas: u32) -> serde_json::Value {
    json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name, "namespace": namespace},
        "spec": {"replicas": replicas, "selector": {"matchLabels": {"app": name}},
            "template": {"metadata": {"labels": {"app": name}}, "spec": {"containers": [{"name": "main", "image": "registry.example/app:1"}]}}}})
}

fn delete_shop(bed: &Bed, condition_text: &str) {
    bed.kubectl(&["delete", "namespace", "shop", "--wait=false"]).unwrap();
    bed.wait_for("default", "namespace/shop", condition_text).unwrap();
}

#[test]
fn a_finalizer_with_no_controller_holds_a_namespace_and_the_printed_command_frees_it() {
    let bed = bed();
    bed.define("backup.example", "Vault").unwrap();
    bed.apply("{apiVersion: backup.example/v1, kind: Vault, metadata: {name: ledger, namespace: shop, finalizers: [backup.example/keep]}}").unwrap();
    delete_shop(&bed, "SomeFinalizersRemain");
    let cause = only_cause(&bed, &[], "error finalizer-stuck Vault ledger");
    assert_eq!(blocked(&cause), ["Namespace shop"]);
    assert_eq!(cause["remedy"]["risk"], "destructive");

    let command = cause["remedy"]["steps"][1].as_str().unwrap().split('`').nth(1).unwrap();
    let shell = bed
        .client("sh")
        .unwrap()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .args(["-c", command])
        .output()
        .unwrap();
    assert!(shell.status.success(), "{shell:?}");
    bed.kubectl(&["wait", "--for=delete", "namespace/shop", "--timeout=120s"]).unwrap();
    let healthy = on(&bed, &["diagnose", "--strict"]);
    assert_eq!((healthy.code, healthy.stdout.lines().count()), (0, 1), "{healthy:#?}");
}

#[test]
fn a_dead_api_service_holds_even_an_empty_namespace() {
    let bed = bed();
    bed.apply(
        "{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.metrics.example}, spec: {group: metrics.example,
          version: v1, groupPriorityMinimum: 100, versionPriority: 100, insecureSkipTLSVerify: true, service: {namespace: gone, name: api}}}",
    )
    .unwrap();
    bed.wait_for("default", "apiservice/v1.metrics.example", "ServiceNotFound").unwrap();
    // Until the namespace controller's own discovery fails, an empty namespace just goes.
    let held = || {
        _ = bed.kubectl(&["create", "namespace", "shop"]);
        _ = bed.kubectl(&["delete", "namespace", "shop", "--wait=false"]);
        let namespace = bed.get("default", "namespace/shop")?.to_string();
        namespace.contains("DiscoveryFailed").then_some(()).ok_or(anyhow::anyhow!(namespace))
    };
    testbed::eventually(held).unwrap();
    let cause = only_cause(&bed, &[], "error api-service-unavailable APIService v1.metrics.example");
    assert_eq!(blocked(&cause), ["Namespace shop"]);
}

#[test]
fn a_dead_webhook_holds_a_namespace() {
    let bed = bed();
    bed.apply(
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: shop}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: guard}, webhooks: [{
  name: guard.policy.example, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {service: {namespace: gone, name: guard}},
  rules: [{operations: [DELETE], apiGroups: [''], apiVersions: [v1], resources: [configmaps]}]}]}",
    )
    .unwrap();
    only_cause(&bed, &[], "warning webhook-unreachable ValidatingWebhookConfiguration guard");
    delete_shop(&bed, "failed calling webhook");
    let cause = only_cause(&bed, &[], "error webhook-unreachable ValidatingWebhookConfiguration guard");
    assert_eq!(blocked(&cause), ["Namespace shop"]);
}

#[test]
fn a_full_quota_is_one_cause_for_all_that_it_refuses() {
    let bed = bed();
    bed.kubectl(&["create", "quota", "small", "-n", "shop", "--hard=pods=0"]).unwrap();
    bed.wait_for("shop", "quota/small", "used").unwrap();
    bed.apply(&format!("{}\n---\n{}", deployment("shop", "web", 3), deployment("shop", "api", 2))).unwrap();
    for name in ["deployment/web", "deployment/api"] {
        bed.wait_for("shop", name, "exceeded quota").unwrap();
    }
    only_cause(&bed, &[], "error quota-exceeded ResourceQuota small");
    let cause = only_cause(&bed, &["-n", "shop"], "error quota-exceeded ResourceQuota small");
    assert_eq!(blocked(&cause)[..2], ["Deployment api", "Deployment web"]);
}

#[test]
fn a_job_with_no_service_account_is_named_from_its_event() {
    let bed = bed();
    bed.apply(
        "{apiVersion: batch/v1, kind: Job, metadata: {name: migrate, namespace: shop}, spec: {template: {spec: {
          serviceAccountName: migrator, restartPolicy: Never, containers: [{name: run, image: registry.example/migrate:1}]}}}}",
    )
    .unwrap();
    bed.wait_for("shop", "events", "FailedCreate").unwrap();
    let cause = only_cause(&bed, &["-n", "shop"], "error service-account-missing Job migrate");
    assert_eq!(cause["evidence"][0]["field"], "events[FailedCreate]");
    only_cause(&bed, &["-n", "shop", "--grace", "1h"], "info service-account-missing Job migrate");
}

#[test]
fn a_killed_helm_leaves_its_release_locked() {
    let bed = bed();
    let chart = bed.folder().join("chart");
    std::fs::create_dir_all(chart.join("templates")).unwrap();
    std::fs::write(chart.join("Chart.yaml"), "{apiVersion: v2, name: db, version: 1.0.0}").unwrap();
    std::fs::write(chart.join("templates/db.yaml"), format!("{:#}", deployment("shop", "db", 1))).unwrap();
    // There is no kubelet, so Helm waits for its pod until it is killed.
    let mut helm =
        bed.client("helm").unwrap().args(["install", "db", "-n", "shop", "--wait"]).arg(&chart).spawn().unwrap();
    let applied = bed.wait_for("shop", "deployment/db", "Helm");
    helm.kill().unwrap();
    helm.wait().unwrap();
    applied.unwrap();
    bed.start_pods("shop", 1).unwrap();
    only_cause(&bed, &["-n", "shop"], "error helm-release-pending Secret sh.helm.release.v1.db.v1");
    let owner = on(&bed, &["owner", "deploy/db", "-n", "shop", "-o", "json"]).json();
    assert_eq!((&owner["owner"]["method"], &owner["owner"]["name"]), (&json!("helm"), &json!("db")));
}

#[test]
fn a_patch_for_git_adds_to_the_sync_options_that_protect_an_object() {
    let guarded = "{$CORE ConfigMap, metadata: {name: big, namespace: shop, annotations: {argocd.argoproj.io/sync-options: 'Prune=false,Delete=false'}}}";
    let (checkout, bed) = (crate::checking::repository([("a.yaml", guarded)]), bed());
    bed.install_crds().unwrap();
    let row = json!({"group": "", "version": "v1", "kind": "ConfigMap", "namespace": "shop", "name": "big", "status": "SyncFailed",
        "message": "metadata.annotations: Too long: must have at most 262144 bytes"});
    let app = json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": {"name": "shop", "namespace": "shop"},
        "spec": {"project": "default", "destination": {"name": "in-cluster"}},
        "status": {"sync": {"status": "OutOfSync", "revision": "aaa"}, "operationState": {"phase": "Failed", "operation": {},
            "startedAt": "2026-01-01T00:00:00Z", "syncResult": {"revision": "aaa", "resources": [row]}}}});
    bed.apply(&app.to_string()).unwrap();
    let fix = crate::run::on(&bed, &["fix", "--repo", checkout.path().to_str().unwrap(), "--dry-run"]);
    assert!(fix.stdout.contains("'Prune=false,Delete=false,ServerSideApply=true'"), "{fix:#?}");

    // The repair for a hook deletes it at each sync, which loses nothing only if Git has all its content.
    let fix_hook = |group: &str, kind: &str| {
        let mut app = app.clone();
        app["status"]["operationState"]["syncResult"]["resources"][0] = json!({"group": group, "version": "v1", "kind": kind,
            "namespace": "shop", "name": "big", "status": "SyncFailed", "hookType": "PreSync", "hookPhase": "Failed",
            "message": "big is invalid: data: Forbidden: field is immutable"});
        bed.apply(&app.to_string()).unwrap();
        let hook = json!({"apiVersion": format!("{group}/v1").trim_start_matches('/'), "kind": kind, "data": {"code": "MARKER"},
            "metadata": {"name": "big", "namespace": "shop", "annotations": {"argocd.argoproj.io/hook": "PreSync"}}});
        let checkout = crate::checking::repository([("a.yaml", hook.to_string().as_str())]);
        let fix = crate::run::on(&bed, &["fix", "--repo", checkout.path().to_str().unwrap(), "--dry-run"]);
        fix.stdout + &fix.stderr
    };
    let (images, settings) = (fix_hook("image.openshift.io", "ImageStream"), fix_hook("", "ConfigMap"));
    assert!(images.contains("a sync may delete ImageStream big") && !images.contains("+++"), "{images}");
    assert!(settings.contains("+++ b/a.yaml") && !settings.contains("MARKER"), "{settings}");
}
