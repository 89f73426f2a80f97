//! Flux's real controllers: one path through each command, and the faults from which the recordings are made.

mod commands;
mod faults;

use serde_json::{Value, json};
use testbed::{Bed, Controllers, Flux};

use super::stage::{Stage, id};

/// A cluster with Flux and without Argo CD, unless Flux's controllers are not at hand.
fn start() -> Option<(Flux, Stage)> {
    if !Flux::is_at_hand().unwrap() {
        eprintln!("skipped: REFLOAT_REAL_BIN does not hold the controllers of Flux");
        return None;
    }
    let bed = Bed::start(Controllers::Absent).unwrap();
    let flux = Flux::start(&bed).unwrap();
    bed.start_controllers().unwrap();
    Some((flux, Stage::without_argocd(bed)))
}

/// Fills in an object of Flux from `Kind name` and its spec. Nothing happens by an interval within a test.
fn object(flux: &Flux, namespace: &str, title: &str, spec: &Value) -> Value {
    let (kind, name) = title.split_once(' ').unwrap();
    let source = json!({"kind": "GitRepository", "name": "git"});
    let (api_version, mut usual) = match kind {
        "Kustomization" => (
            "kustomize.toolkit.fluxcd.io/v1",
            json!({"path": format!("{namespace}/{name}"), "prune": true, "targetNamespace": namespace,
                "timeout": "30s", "sourceRef": source}),
        ),
        "HelmRelease" => (
            "helm.toolkit.fluxcd.io/v2",
            json!({"timeout": "20s", "chart": {"spec": {"chart": "./chart", "sourceRef": source}}}),
        ),
        "GitRepository" => ("source.toolkit.fluxcd.io/v1", json!({"url": flux.url, "ref": {"branch": "main"}})),
        _ => ("source.toolkit.fluxcd.io/v1", json!({})),
    };
    usual["interval"] = "1h".into();
    merge(&mut usual, spec);
    let mut object = id(api_version, kind, namespace, name);
    object["spec"] = usual;
    object
}

fn merge(target: &mut Value, patch: &Value) {
    let (Some(fields), Some(changes)) = (target.as_object_mut(), patch.as_object()) else {
        return *target = patch.clone();
    };
    for (key, change) in changes {
        match change {
            Value::Null => _ = fields.remove(key),
            _ => merge(fields.entry(key).or_insert(Value::Null), change),
        }
    }
}

/// Commits a chart with one Deployment. Its values give the image's tag, and may add objects or break the rendering.
fn commit_chart(flux: &Flux) {
    let folder = flux.repository.folder().join("chart");
    std::fs::create_dir_all(folder.join("templates")).unwrap();
    std::fs::write(folder.join("Chart.yaml"), "{apiVersion: v2, name: web, version: 1.0.0}\n").unwrap();
    std::fs::write(folder.join("values.yaml"), "{tag: '1', app: web, hookAt: pre-install}\n").unwrap();
    std::fs::write(folder.join("templates/all.yaml"), include_str!("chart.yaml.txt")).unwrap();
    flux.repository.commit("empty", &[]).unwrap();
}

fn until_ready(stage: &Stage, object: &Value) {
    let attempt = || {
        let live = stage.field(object, "");
        let mut conditions = live["status"]["conditions"].as_array().into_iter().flatten();
        let is_ready = |one: &Value| {
            one["type"] == "Ready"
                && one["status"] == "True"
                && one["observedGeneration"] == live["metadata"]["generation"]
        };
        anyhow::ensure!(conditions.any(is_ready), "it is not ready: {live}");
        Ok(())
    };
    testbed::eventually(attempt).unwrap();
}

/// Asks for a reconcile as a person would, and waits until it has ended.
fn reconcile(stage: &Stage, object: &Value, mark: &str) {
    stage.rest.patch(object, json!({"metadata": {"annotations": {"reconcile.fluxcd.io/requestedAt": mark}}})).unwrap();
    stage.until(object, "/status/lastHandledReconcileAt", mark);
}
