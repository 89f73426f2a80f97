//! A real API server with 10,000 pods and 1,000 Applications.

use anyhow::Result;
use serde_json::{Value, json};
use testbed::{Bed, Controllers, Write};

pub(crate) const NAMESPACES: usize = 100;
pub(crate) const APPS: usize = 1000;
pub(crate) const REPLICAS: usize = 10;
/// Every hundredth app's pods are in a crash loop.
pub(crate) const BROKEN_EVERY: usize = 100;

pub(crate) fn start() -> Result<Bed> {
    let bed = Bed::start(Controllers::Absent)?;
    bed.install_crds()?;
    bed.create_all((0..NAMESPACES).map(|index| {
        write("/api/v1/namespaces".into(), json!({"metadata": {"name": format!("team-{index}")}}), None)
    }))?;
    let account = |index| {
        write(
            format!("/api/v1/namespaces/team-{index}/serviceaccounts"),
            json!({"metadata": {"name": "default"}}),
            None,
        )
    };
    bed.create_all((0..NAMESPACES).map(account))?;
    bed.create_all((0..APPS).flat_map(app))?;

    Ok(bed)
}

fn write(collection: String, object: Value, status: Option<Value>) -> Write {
    Write { collection, object, status, dependents: Vec::new() }
}

/// An Application with twelve resources, its Deployment and ReplicaSet, and their pods.
pub(crate) fn app(index: usize) -> Vec<Write> {
    let (name, namespace) = (format!("service-{index}"), format!("team-{}", index % NAMESPACES));
    let is_broken = index.is_multiple_of(BROKEN_EVERY);
    let labels = json!({"app.kubernetes.io/name": name, "app.kubernetes.io/part-of": namespace, "pod-template-hash": "7c9d5f6b8d"});
    let variables: Vec<_> =
        (0..8).map(|n| json!({"name": format!("SETTING_{n}"), "value": "a value of an ordinary length"})).collect();
    let container = json!({"name": "main", "image": "registry.example/service:1.2.3", "env": variables, "ports": [{"containerPort": 8080}],
        "resources": {"limits": {"memory": "256Mi"}}, "readinessProbe": {"httpGet": {"path": "/ready", "port": 8080}}});
    let spec = json!({"replicas": REPLICAS, "selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": {"containers": [container]}}});
    let ready = if is_broken { 0 } else { REPLICAS };
    let counts = json!({"replicas": REPLICAS, "readyReplicas": ready, "availableReplicas": ready});
    let set = format!("{name}-7c9d5f6b8d");
    let apps = |plural| format!("/apis/apps/v1/namespaces/{namespace}/{plural}");
    let pod = |replica| {
        let pod = json!({"metadata": {"name": format!("{set}-{replica}"), "labels": labels},
            "spec": {"nodeName": format!("node-{}", (index + replica) % 50), "containers": [container]}});
        write(format!("/api/v1/namespaces/{namespace}/pods"), pod, Some(pod_status(is_broken)))
    };
    let workload = |name: &str| json!({"metadata": {"name": name, "labels": labels}, "spec": spec});
    let replica_set = Write {
        dependents: (0..REPLICAS).map(pod).collect(),
        ..write(apps("replicasets"), workload(&set), Some(counts.clone()))
    };
    vec![
        application(&name, &namespace),
        Write { dependents: vec![replica_set], ..write(apps("deployments"), workload(&name), Some(counts)) },
    ]
}

pub(crate) fn pod_status(is_broken: bool) -> Value {
    let time = "2026-01-01T00:00:00Z";
    let holds = |kind: &str| if is_broken && kind.ends_with("Ready") { "False" } else { "True" };
    let kinds = ["PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled"];
    let conditions = kinds.map(|kind| json!({"type": kind, "status": holds(kind), "lastTransitionTime": time}));
    let state = if is_broken {
        json!({"waiting": {"reason": "CrashLoopBackOff"}})
    } else {
        json!({"running": {"startedAt": time}})
    };
    let digest = "0123456789abcdef".repeat(4);
    json!({"phase": "Running", "startTime": time, "conditions": conditions, "containerStatuses": [{"name": "main", "ready": !is_broken,
        "restartCount": 5, "state": state, "image": "registry.example/service:1.2.3",
        "imageID": format!("registry.example/service@sha256:{digest}"), "containerID": format!("cri-o://{digest}")}]})
}

fn application(name: &str, namespace: &str) -> Write {
    let revision = "0123456789".repeat(4);
    let row = |group: &str, kind: &str, name: &str| json!({"group": group, "version": "v1", "kind": kind, "namespace": namespace, "name": name, "status": "Synced"});
    let resources: Vec<_> = (0..11)
        .map(|n| row("", "ConfigMap", &format!("{name}-{n}")))
        .chain([row("apps", "Deployment", name)])
        .collect();
    let result = |row: &Value| {
        let mut result = row.clone();
        (result["hookPhase"], result["syncPhase"], result["message"]) =
            (json!("Running"), json!("Sync"), json!(format!("configmap/{name} configured")));
        result
    };
    let source =
        json!({"repoURL": "https://git.example/platform/services.git", "path": name, "targetRevision": "main"});
    let history: Vec<_> = (0..10)
        .map(|id| json!({"id": id, "revision": revision, "deployedAt": "2026-01-01T00:00:00Z", "source": source}))
        .collect();
    let object = json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": {"name": name},
        "spec": {"project": "default", "source": source, "destination": {"name": "in-cluster", "namespace": namespace}},
        "status": {"sync": {"status": "Synced", "revision": revision}, "health": {"status": "Healthy"}, "resources": resources, "history": history,
            "operationState": {"phase": "Succeeded", "startedAt": "2026-01-01T00:00:00Z", "operation": {"sync": {}},
                "syncResult": {"revision": revision, "resources": resources.iter().map(result).collect::<Vec<_>>()}}}});
    write("/apis/argoproj.io/v1alpha1/namespaces/default/applications".into(), object, None)
}
