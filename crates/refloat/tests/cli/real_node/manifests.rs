//! Turns the short form in which `faults.yaml` writes an object into its manifest.

use anyhow::{Context, Result};
use serde_json::{Map, Value, json};
use testbed::IMAGE;

const WORKLOADS: [&str; 5] = ["DaemonSet", "Deployment", "Job", "ReplicaSet", "StatefulSet"];

/// The manifests, with whatever runs pods last, so that it finds its settings, accounts and quotas in place.
pub(super) fn expand_all(given: &Map<String, Value>, namespace: &str) -> Result<Vec<Value>> {
    let manifests = given.iter().map(|(title, body)| expand(title, body.clone(), namespace));
    let mut manifests = manifests.collect::<Result<Vec<_>>>()?;
    manifests.sort_by_key(|one| one["kind"] == "Pod" || WORKLOADS.iter().any(|kind| one["kind"] == *kind));
    Ok(manifests)
}

/// `title` is a kind and a name.
pub(super) fn expand(title: &str, mut object: Value, namespace: &str) -> Result<Value> {
    let (kind, name) = title.split_once(' ').with_context(|| format!("{title} is not a kind and a name"))?;
    let pod = object.as_object_mut().with_context(|| format!("{title} is not a map"))?.remove("pod");
    default(&mut object["apiVersion"], api_version(kind));
    (object["kind"], object["metadata"]["name"]) = (kind.into(), name.into());
    if !namespace.is_empty() {
        object["metadata"]["namespace"] = namespace.into();
    }
    let labels = json!({"app": name});
    match kind {
        "Pod" => object["spec"] = pod_spec(pod.unwrap_or(object["spec"].take())),
        "Service" if object["spec"].get("selector").is_none() => object["spec"]["selector"] = labels,
        _ if WORKLOADS.contains(&kind) => {
            let spec = &mut object["spec"];
            spec["template"]["spec"] = pod_spec(pod.unwrap_or(spec["template"]["spec"].take()));
            default(&mut spec["template"]["metadata"]["labels"], labels);
            if kind == "Job" {
                default(&mut spec["template"]["spec"]["restartPolicy"], "Never");
            } else {
                let selector = json!({"matchLabels": spec["template"]["metadata"]["labels"]});
                default(&mut spec["selector"], selector);
            }
        }
        _ => {}
    }
    Ok(object)
}

fn pod_spec(mut spec: Value) -> Value {
    default(&mut spec["containers"], json!([{}]));
    // A process that is first in its container ignores SIGTERM unless it has a handler.
    default(&mut spec["terminationGracePeriodSeconds"], 1);
    for (list, name) in [("containers", "app"), ("initContainers", "init")] {
        for container in spec.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten() {
            default(&mut container["name"], name);
            default(&mut container["image"], IMAGE);
            if let Some(script) = container.as_object_mut().and_then(|fields| fields.remove("script")) {
                container["command"] = json!(["sh", "-c", script]);
            }
        }
    }
    spec
}

fn default(field: &mut Value, value: impl Into<Value>) {
    if field.is_null() {
        *field = value.into();
    }
}

fn api_version(kind: &str) -> &'static str {
    match kind {
        "DaemonSet" | "Deployment" | "ReplicaSet" | "StatefulSet" => "apps/v1",
        "CronJob" | "Job" => "batch/v1",
        "Ingress" | "NetworkPolicy" => "networking.k8s.io/v1",
        "PodDisruptionBudget" => "policy/v1",
        "StorageClass" => "storage.k8s.io/v1",
        _ => "v1",
    }
}
