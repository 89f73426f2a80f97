//! Dumps of one small shop, for the tests of what changed, of tickets and of silences. The time is noon.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::run::{Outcome, command, finish};

/// A folder in which refloat runs.
pub(crate) struct Desk(tempfile::TempDir);

impl Desk {
    pub(crate) fn new() -> Self {
        Desk(tempfile::tempdir().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, text: &str) {
        std::fs::create_dir_all(self.path(name).parent().unwrap_or(Path::new("."))).unwrap();
        std::fs::write(self.path(name), text).unwrap();
    }

    /// Writes a must-gather that was taken at `time`, with one file for each kind in each namespace.
    pub(crate) fn dump(&self, name: &str, time: &str, objects: &[Value]) {
        _ = std::fs::remove_dir_all(self.path(name));
        self.write(&format!("{name}/timestamp"), &at(time));
        let file = |object: &Value| {
            let kind = object["kind"].as_str().unwrap().to_lowercase();
            match object["metadata"]["namespace"].as_str() {
                Some(namespace) => format!("{name}/namespaces/{namespace}/all/{kind}s.yaml"),
                None => format!("{name}/cluster-scoped-resources/all/{kind}s.yaml"),
            }
        };
        for object in objects {
            let items = Vec::from_iter(objects.iter().filter(|other| file(other) == file(object)));
            self.write(&file(object), &json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string());
        }
    }

    pub(crate) fn run(&self, line: &str) -> Outcome {
        finish(command(&Vec::from_iter(line.split(' '))).current_dir(self.0.path()), b"")
    }
}

pub(crate) fn at(time: &str) -> String {
    format!("2026-03-02T{time}:00Z")
}

/// An object from YAML. `path` is its name, with its namespace before it if it has one.
pub(crate) fn object(api_version: &str, kind: &str, path: &str, created: &str, rest: &str) -> Value {
    let mut object = json!({"apiVersion": api_version, "kind": kind, "metadata": {"creationTimestamp": at(created)}});
    match path.split_once('/') {
        Some((namespace, name)) => {
            (object["metadata"]["namespace"], object["metadata"]["name"]) = (namespace.into(), name.into());
        }
        None => object["metadata"]["name"] = path.into(),
    }
    merge(&mut object, rest);
    object
}

/// Merges YAML into an object. In it, `@11:45` stands for that time of the day.
pub(crate) fn merge(object: &mut Value, yaml: &str) {
    fn into(target: &mut Value, patch: Value) {
        match patch {
            Value::Object(fields) => fields.into_iter().for_each(|(key, value)| into(&mut target[key], value)),
            other => *target = other,
        }
    }
    let dated = regex::Regex::new(r"@(\d\d:\d\d)").unwrap().replace_all(yaml, "'2026-03-02T$1:00Z'");
    into(object, serde_saphyr::from_str(&dated).unwrap());
}

fn owned_by(kind: &str, name: &str) -> String {
    format!("ownerReferences: [{{apiVersion: apps/v1, kind: {kind}, name: {name}, controller: true}}]")
}

pub(crate) fn revision(number: u8, created: &str, address: &str, password: &str, ready: u8) -> Value {
    let rest = format!(
        "{{metadata: {{{}, annotations: {{deployment.kubernetes.io/revision: '{number}'}}}},
          spec: {{replicas: {ready}, template: {{spec: {{containers: [{{name: web, image: 'web:1',
            env: [{{name: DB_ADDR, value: '{address}'}}, {{name: DB_PASSWORD, value: {password}}}]}}]}}}}}},
          status: {{replicas: {ready}, readyReplicas: {ready}}}}}",
        owned_by("Deployment", "web")
    );
    object("apps/v1", "ReplicaSet", &format!("shop/web-{number}"), created, &rest)
}

/// An app whose sync at `synced` has rolled out a wrong address, and whose pod has crashed since `failing`.
/// The objects are the app, its Deployment, two ReplicaSets and the pod.
pub(crate) fn shop(commits: [&str; 2], synced: &str, failing: &str) -> Vec<Value> {
    let [old, new] = commits;
    let app = format!(
        "{{spec: {{project: default, source: {{repoURL: 'https://git.acme.example/shop.git', path: web}},
            destination: {{server: 'https://kubernetes.default.svc', namespace: shop}}}},
          status: {{sync: {{status: Synced}}, health: {{status: Degraded}}, reconciledAt: @11:59,
            resources: [{{group: apps, kind: Deployment, namespace: shop, name: web, status: Synced}}],
            history: [{{revision: '{old}', deployStartedAt: @01:00, deployedAt: @01:00}},
              {{revision: '{new}', deployStartedAt: @{synced}, deployedAt: @{synced}}}]}}}}"
    );
    let deployment = format!(
        "{{metadata: {{annotations: {{argocd.argoproj.io/tracking-id: 'shop:apps/Deployment:shop/web'}}}},
          spec: {{replicas: 1}},
          status: {{replicas: 1, updatedReplicas: 1,
            conditions: [{{type: Available, status: 'False', lastTransitionTime: @{failing}}}]}}}}"
    );
    let pod = format!(
        "{{metadata: {{{}}}, spec: {{nodeName: worker-7, containers: [{{name: web, image: 'web:1'}}]}},
          status: {{phase: Running, conditions: [{{type: Ready, status: 'False', lastTransitionTime: @{failing}}}],
            containerStatuses: [{{name: web, restartCount: 4, state: {{waiting: {{reason: CrashLoopBackOff}}}},
              lastState: {{terminated: {{reason: Error, exitCode: 1, finishedAt: @11:59}}}}}}]}}}}",
        owned_by("ReplicaSet", "web-2")
    );
    let mut failing_set = revision(2, synced, "postgress:5432", "MARKER-two", 0);
    merge(&mut failing_set, "{spec: {replicas: 1}, status: {replicas: 1}}");
    vec![
        object("argoproj.io/v1alpha1", "Application", "argocd/shop", "01:00", &app),
        object("apps/v1", "Deployment", "shop/web", "01:00", &deployment),
        revision(1, "01:00", "postgres:5432", "MARKER-one", 0),
        failing_set,
        object("v1", "Pod", "shop/web-2-x", synced, &pod),
    ]
}

pub(crate) const COMMITS: [&str; 2] =
    ["aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa", "4f2a9c1ebbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb"];

/// The shop, broken by a sync a quarter of an hour ago.
pub(crate) fn broken_shop() -> Vec<Value> {
    shop(COMMITS, "11:45", "11:45")
}

#[track_caller]
pub(crate) fn assert_says(outcome: &Outcome, parts: &[&str]) {
    for part in parts {
        assert!(outcome.stdout.contains(part), "expected {part:?} in:\n{}{}", outcome.stdout, outcome.stderr);
    }
}
