//! A checkout of the shop with its remote, and a dump of a cluster that has deployed it.
//!
//! Git, kustomize and Helm are real. The dump is made up from what they render.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde::Deserialize;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::run::{Outcome, command, finish};

const URL: &str = "https://git.example.com/team/shop.git";

/// A file, a text in it, and what replaces that. Without a text the file is deleted, and with an empty one it is added.
pub(super) type Replacement = (String, Option<String>, String);

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct Symptoms {
    pod: String,
    pub(super) log: String,
    probe: String,
    by_hand: Vec<Value>,
    since: Option<u32>,
    pub(super) undeclared: bool,
    old_pods_work: bool,
    pub(super) in_staging_too: bool,
}

pub(super) struct Site {
    pub(super) home: TempDir,
    pub(super) folder: PathBuf,
    /// The commits that were synced, the oldest first.
    synced: Vec<String>,
    /// The flags that say which part of the dump to look at.
    scope: &'static [&'static str],
}

pub(super) fn data() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/git_fix")
}

fn minutes_ago(minutes: u32) -> String {
    let noon: jiff::Timestamp = "2026-01-01T12:00:00Z".parse().unwrap();
    (noon - jiff::SignedDuration::from_mins(minutes.into())).to_string()
}

fn printed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

impl Site {
    /// `layout` is `kustomize` or `helm`.
    pub(super) fn new(layout: &str, before: &[Replacement]) -> Self {
        let home = tempfile::tempdir().unwrap();
        let mut site = Site { folder: home.path().join("checkout"), home, synced: Vec::new(), scope: &[] };
        printed(Command::new("cp").arg("-r").arg(data().join(layout)).arg(&site.folder));
        // The remote keeps the URL that the apps name, and Git is told that it is a folder.
        let settings = format!(
            "[user]\nname = Ann\nemail = ann@example.com\n[url \"{}\"]\ninsteadOf = {URL}\n",
            site.home.path().join("remote").display()
        );
        std::fs::write(site.home.path().join(".gitconfig"), settings).unwrap();
        site.git("init --quiet --bare ../remote");
        site.git("init --quiet --initial-branch=main");
        site.git(&format!("remote add origin {URL}"));
        site.sync(before);
        site
    }

    pub(super) fn git(&self, line: &str) -> String {
        let mut git = Command::new("git");
        git.args(line.split(' ')).current_dir(&self.folder).env("HOME", self.home.path());
        printed(git.env("GIT_CONFIG_NOSYSTEM", "1").env_remove("XDG_CONFIG_HOME")).trim_end().into()
    }

    pub(super) fn replace(&self, replacements: &[Replacement]) {
        for (name, old, new) in replacements {
            let file = self.folder.join(name);
            let text = std::fs::read_to_string(&file).unwrap_or_default();
            match old {
                Some(old) => {
                    assert!(text.contains(old), "{name} lacks {old:?}");
                    std::fs::write(file, text.replacen(old, new, 1)).unwrap();
                }
                None => std::fs::remove_file(file).unwrap(),
            }
        }
    }

    pub(super) fn push(&self, replacements: &[Replacement]) {
        self.replace(replacements);
        self.git("add --all");
        self.git("commit --quiet --allow-empty --message=Change");
        self.git("push --quiet origin main");
    }

    pub(super) fn sync(&mut self, replacements: &[Replacement]) {
        self.push(replacements);
        self.synced.push(self.git("rev-parse HEAD"));
    }

    /// The app's Application, from the working tree if that has it.
    fn application(&self, environment: &str) -> Value {
        let layout = if self.folder.join("chart").exists() { "helm" } else { "kustomize" };
        let read = |top: &Path| std::fs::read_to_string(top.join(format!("apps/{environment}.yaml")));
        serde_saphyr::from_str(&read(&self.folder).or_else(|_| read(&data().join(layout))).unwrap()).unwrap()
    }

    /// What the working tree renders for an environment, without its Secrets.
    pub(super) fn render(&self, environment: &str) -> Vec<Value> {
        let source = self.application(environment)["spec"]["source"].clone();
        let (path, settings) = (self.folder.join(source["path"].as_str().unwrap()), &source["helm"]);
        let mut renderer = Command::new(if settings.is_null() { "kustomize" } else { "helm" });
        if settings.is_null() {
            renderer.arg("build");
        } else {
            let inline = self.home.path().join("inline.yaml");
            std::fs::write(
                &inline,
                settings["values"].as_str().map_or(settings["valuesObject"].to_string(), String::from),
            )
            .unwrap();
            let listed = |key: &str| settings[key].as_array().cloned().unwrap_or_default().into_iter();
            let files = listed("valueFiles").map(|name| path.join(name.as_str().unwrap())).chain([inline]);
            renderer.args(["template", "shop"]).args(files.map(|file| format!("--values={}", file.display())));
            renderer.args(
                listed("parameters")
                    .map(|one| format!("--set={}={}", one["name"].as_str().unwrap(), one["value"].as_str().unwrap())),
            );
        }
        if !path.join("kustomization.yaml").exists() && settings.is_null() {
            let files =
                path.read_dir().into_iter().flatten().map(|entry| std::fs::read_to_string(entry.unwrap().path()));
            return files.flat_map(|text| serde_saphyr::from_multiple::<Value>(&text.unwrap()).unwrap()).collect();
        }
        let objects: Vec<Value> = serde_saphyr::from_multiple(&printed(renderer.arg(path))).unwrap();
        objects.into_iter().filter(|object| object.is_object() && object["kind"] != "Secret").collect()
    }

    /// Writes the dump of a cluster that runs production as the working tree has it.
    pub(super) fn dump(&mut self, symptoms: &Symptoms) {
        let (mut objects, mut rows) = (Vec::new(), Vec::new());
        for mut object in self.render("prod") {
            let (kind, name) = (object["kind"].as_str().unwrap().to_owned(), object["metadata"]["name"].clone());
            let group = if kind == "Deployment" { "apps" } else { "" };
            object["metadata"]["annotations"] = json!({
                "kubectl.kubernetes.io/last-applied-configuration": object.to_string(),
                "argocd.argoproj.io/tracking-id": format!("shop-prod:{group}/{kind}:prod/{}", name.as_str().unwrap()),
            });
            let is_edited = kind == "Deployment" && !symptoms.by_hand.is_empty();
            let status = if is_edited { "OutOfSync" } else { "Synced" };
            rows.push(json!({"group": group, "kind": kind, "namespace": "prod", "name": name, "status": status}));
            if kind == "Deployment" {
                let patch: json_patch::Patch = serde_json::from_value(json!(symptoms.by_hand)).unwrap();
                json_patch::patch(&mut object, &patch).unwrap();
                objects.extend(running(&mut object, symptoms));
            }
            objects.push(object);
        }
        for object in &mut objects {
            object["metadata"]["namespace"] = "prod".into();
            object["metadata"]["uid"] =
                format!("{}-{}", object["kind"].as_str().unwrap(), object["metadata"]["name"].as_str().unwrap()).into();
            let is_new = symptoms.old_pods_work && object["metadata"]["name"] == "shop-1";
            object["metadata"]["creationTimestamp"] = minutes_ago(if is_new { 10 } else { 1440 }).into();
        }
        let started = |at: usize| minutes_ago(if at == 0 { 1440 } else { 10 });
        let history =
            self.synced.iter().enumerate().map(
                |(at, commit)| json!({"revision": commit, "deployStartedAt": started(at), "deployedAt": started(at)}),
            );
        let (latest, last_start) = (self.synced.last(), started(self.synced.len() - 1));
        let mut app = self.application("prod");
        app["status"] = json!({
            "history": history.collect::<Vec<_>>(), "resources": rows, "reconciledAt": minutes_ago(0),
            "sync": {"status": if symptoms.by_hand.is_empty() { "Synced" } else { "OutOfSync" }, "revision": latest},
            "health": {"status": if symptoms.pod.is_empty() { "Healthy" } else { "Degraded" }},
            "operationState": {"phase": "Succeeded", "startedAt": last_start, "finishedAt": last_start,
            "syncResult": {"revision": latest}},
        });
        objects.push(app);
        if symptoms.in_staging_too {
            let copy = json!(objects).to_string().replace("prod", "staging").replace(r#""uid":""#, r#""uid":"other-"#);
            objects.extend(serde_json::from_str::<Vec<Value>>(&copy).unwrap());
        } else {
            self.scope = &["-n", "prod"];
        }

        let (dump, logs) = (self.dump_path(), self.dump_path().join("namespaces/prod/pods/shop-1-a/web/web/logs"));
        std::fs::create_dir_all(&logs).unwrap();
        std::fs::write(dump.join("timestamp"), "2026-01-01 12:00:00.000 +0000 UTC m=+0.1\n").unwrap();
        std::fs::write(
            dump.join("objects.json"),
            json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string(),
        )
        .unwrap();
        for name in ["current.log", "previous.log"] {
            std::fs::write(logs.join(name), format!("{}\n", symptoms.log)).unwrap();
        }
    }

    pub(super) fn dump_path(&self) -> PathBuf {
        self.home.path().join("dump")
    }

    /// Runs a command on the dump. The programs in the home's `bin` come first on PATH.
    pub(super) fn run(&self, arguments: &[&str]) -> Outcome {
        let path = format!("{}:{}", self.home.path().join("bin").display(), std::env::var("PATH").unwrap());
        let mut command = command(arguments);
        command.args(self.scope).arg("--from").arg(self.dump_path()).current_dir(&self.folder);
        finish(command.env("HOME", self.home.path()).env("PATH", path).env("GIT_CONFIG_NOSYSTEM", "1"), b"")
    }

    pub(super) fn fix(&self, arguments: &[&str]) -> Outcome {
        self.run(&[&["fix", "--repo", ".", "--branch", "repair"], arguments].concat())
    }
}

/// Gives the Deployment a status, and returns its ReplicaSet, its pod and any Event about that.
fn running(deployment: &mut Value, symptoms: &Symptoms) -> Vec<Value> {
    let (since, is_ready) = (minutes_ago(symptoms.since.unwrap_or(9)), symptoms.pod.is_empty());
    let (replicas, template) = (deployment["spec"]["replicas"].clone(), deployment["spec"]["template"].clone());
    let condition = |name: &str| {
        json!({"type": name, "status": if is_ready { "True" } else { "False" },
        "lastTransitionTime": since})
    };
    let ready = if is_ready { replicas.clone() } else { json!(0) };
    let status =
        json!({"replicas": replicas, "updatedReplicas": replicas, "readyReplicas": ready, "availableReplicas": ready});
    deployment["status"] = status.clone();
    deployment["status"]["conditions"] = json!([condition("Available")]);

    let ended = |reason: &str, code: u8| {
        json!({"terminated": {"reason": reason, "exitCode": code,
        "startedAt": minutes_ago(2), "finishedAt": minutes_ago(2)}})
    };
    let backing_off = json!({"waiting": {"reason": "CrashLoopBackOff"}});
    let (state, last, restarts) = match symptoms.pod.as_str() {
        "" | "unready" => (json!({"running": {"startedAt": since}}), json!({}), 0),
        "crashing" => (backing_off, ended("Error", 1), 6),
        "starved" => (backing_off, ended("OOMKilled", 137), 6),
        "unpulled" => (json!({"waiting": {"reason": "ErrImagePull", "message": "manifest unknown"}}), json!({}), 0),
        other => panic!("there is no state {other}"),
    };
    let metadata = |name: &str, kind: &str, owner: &str| {
        let owner = json!({"apiVersion": "apps/v1", "kind": kind, "name": owner, "uid": format!("{kind}-{owner}"),
            "controller": true});
        json!({"name": name, "labels": template["metadata"]["labels"], "ownerReferences": [owner]})
    };
    let container = json!({"name": "web", "ready": is_ready, "started": true, "restartCount": restarts,
        "state": state, "lastState": last});
    let mut objects = vec![
        json!({"apiVersion": "apps/v1", "kind": "ReplicaSet", "metadata": metadata("shop-1", "Deployment", "shop"),
            "spec": deployment["spec"], "status": status}),
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata("shop-1-a", "ReplicaSet", "shop-1"),
            "spec": template["spec"],
            "status": {"phase": "Running", "conditions": [condition("Ready")], "containerStatuses": [container]}}),
    ];
    if symptoms.old_pods_work {
        let (metadata, status) = (
            metadata("shop-0", "Deployment", "shop"),
            json!({"replicas": 1, "readyReplicas": 1, "availableReplicas": 1}),
        );
        objects.push(json!({"apiVersion": "apps/v1", "kind": "ReplicaSet", "metadata": metadata,
            "spec": {"replicas": 1}, "status": status}));
    }
    if !symptoms.probe.is_empty() {
        let pod = json!({"kind": "Pod", "namespace": "prod", "name": "shop-1-a", "uid": "Pod-shop-1-a",
            "fieldPath": "spec.containers{web}"});
        objects.push(json!({"apiVersion": "v1", "kind": "Event", "metadata": {"name": "probe"}, "involvedObject": pod,
            "type": "Warning", "reason": "Unhealthy", "message": symptoms.probe, "count": 50,
            "lastTimestamp": minutes_ago(0)}));
    }
    objects
}
