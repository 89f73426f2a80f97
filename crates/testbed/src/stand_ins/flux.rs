//! A stand-in for Flux's source, kustomize and helm controllers. It has no intervals: an object is reconciled when its
//! spec, its source or its request annotation changes. A chart is a folder of plain manifests, and the commit is its
//! version.

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::{Api, is_deleted, items, minimal_crd, set_finalizer, text};
use crate::Repository;

const SOURCES: &str = "source.toolkit.fluxcd.io/v1";
const KINDS: [(&str, &str); 4] = [
    (SOURCES, "GitRepository"),
    (SOURCES, "HelmChart"),
    ("kustomize.toolkit.fluxcd.io/v1", "Kustomization"),
    ("helm.toolkit.fluxcd.io/v2", "HelmRelease"),
];
const REQUESTED_AT: &str = "reconcile.fluxcd.io/requestedAt";
/// How long an attempt waits for its Deployments.
const TIMEOUT: SignedDuration = SignedDuration::from_secs(5);

#[derive(Clone)]
pub struct Controllers {
    repository: Repository,
}

/// Installs the CRDs, and the namespace `flux`.
pub fn prepare(api: &dyn Api) -> Result<()> {
    for (api_version, kind) in KINDS {
        let (group, version) = api_version.split_once('/').unwrap_or_default();
        api.apply(&minimal_crd(group, version, kind, true))?;
    }
    api.apply(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "flux"}})).map(drop)
}

/// Whether an attempt is waiting for its objects, and will end at its timeout.
pub fn is_at_work(object: &Value) -> bool {
    ready(object)["status"] == "Unknown"
}

impl Controllers {
    pub fn new(repository: Repository) -> Self {
        Controllers { repository }
    }

    pub fn pass(&self, api: &dyn Api) -> Result<()> {
        for (api_version, kind) in KINDS {
            api.list(api_version, kind, "")?.iter().for_each(|object| _ = self.tend(api, object));
        }
        Ok(())
    }

    fn tend(&self, api: &dyn Api, object: &Value) -> Result<()> {
        if is_deleted(object) {
            return finalize(api, object);
        }
        set_finalizer(api, object, Some("finalizers.fluxcd.io"))?;
        match text(&object["kind"]) {
            _ if is_at_work(object) => end_attempt(api, object),
            _ if object["spec"]["suspend"] == true => api.set_status(object, handled(object, ready(object))),
            "GitRepository" if is_due(object) => {
                match self.repository.resolve(text(&object["spec"]["ref"]["branch"])) {
                    Ok(commit) => publish(api, object, &json!(format!("main@sha1:{commit}"))),
                    Err(_) => {
                        conclude(api, object, "False", "GitOperationFailed", "couldn't find remote ref", json!({}))
                    }
                }
            }
            "GitRepository" => Ok(()),
            "HelmChart" => match revision_of_source(api, object)? {
                revision if revision.is_null() => Ok(()),
                revision if is_due(object) || revision != object["status"]["artifact"]["revision"] => {
                    publish(api, object, &revision)
                }
                _ => Ok(()),
            },
            _ => self.begin_attempt(api, object),
        }
    }

    fn begin_attempt(&self, api: &dyn Api, object: &Value) -> Result<()> {
        let (status, is_release) = (&object["status"], object["kind"] == "HelmRelease");
        let revision = revision_of_source(api, object)?;
        if revision.is_null() {
            let reason = if is_release { "SourceNotReady" } else { "ArtifactFailed" };
            return conclude(api, object, "False", reason, "Source artifact not found", json!({}));
        }
        let is_new = revision != status["lastAttemptedRevision"] || has_new_spec(object);
        let was_waiting = is_waiting(ready(object));
        if !is_new && !was_waiting && !is_due(object) {
            return Ok(());
        }
        if let Some(name) = unready_dependency(api, object, &revision)? {
            return conclude(
                api,
                object,
                "False",
                "DependencyNotReady",
                &format!("dependency '{name}' is not ready"),
                json!({}),
            );
        }
        let annotations = &object["metadata"]["annotations"];
        let is_asked =
            |key: &str| is_due(object) && !annotations[key].is_null() && annotations[key] == annotations[REQUESTED_AT];
        let is_stalled = items(&status["conditions"]).iter().any(|one| one["type"] == "Stalled");
        let is_pressed =
            is_asked("reconcile.fluxcd.io/forceAt") || (is_stalled && is_asked("reconcile.fluxcd.io/resetAt"));
        if is_release && !is_new && !was_waiting && !is_pressed {
            return api.set_status(object, handled(object, ready(object)));
        }
        let tried = json!({"lastAttemptedRevision": revision});
        let folder = text(if is_release { &object["spec"]["chart"]["spec"]["chart"] } else { &object["spec"]["path"] });
        let Ok(manifests) = self.repository.read(text(&revision).rsplit(':').next().unwrap_or_default(), folder) else {
            return conclude(api, object, "False", "BuildFailed", "kustomize build failed: no such file", tried);
        };
        let entries = match manifests.into_iter().map(|one| apply(api, object, one)).collect::<Result<Vec<_>>>() {
            Ok(entries) => entries,
            Err(error) => return conclude(api, object, "False", "ReconciliationFailed", &error.to_string(), tried),
        };
        let dropped = items(&status["inventory"]["entries"]).iter().filter(|entry| !entries.contains(entry));
        delete_all(api, object, dropped.filter(|_| is_release || object["spec"]["prune"] == true))?;
        // After an install that has failed, the next attempt is an upgrade.
        let action = if status["lastAttemptedReleaseAction"].is_null() { "install" } else { "upgrade" };
        let running = format!("Running '{action}' action with timeout of 5s");
        let work = if is_release { &running } else { "Running health checks" };
        let conditions = [("Ready", "Unknown"), ("Reconciling", "True")];
        let conditions = conditions.map(|(name, state)| condition(api, object, [name, state, "Progressing", work]));
        api.set_status(
            object,
            json!({"conditions": conditions, "lastAttemptedRevision": revision, "inventory": {"entries": entries},
                "lastAttemptedReleaseAction": is_release.then_some(action)}),
        )
    }
}

fn ready(object: &Value) -> &Value {
    items(&object["status"]["conditions"]).iter().find(|one| one["type"] == "Ready").unwrap_or(&Value::Null)
}

fn is_waiting(ready: &Value) -> bool {
    matches!(text(&ready["reason"]), "DependencyNotReady" | "ArtifactFailed" | "SourceNotReady")
}

/// The status by which a controller says that it has looked at the object. A Kustomization takes its spec for observed
/// only once it is ready, and a HelmRelease not while it waits.
fn handled(object: &Value, ready: &Value) -> Value {
    let is_observed = match text(&object["kind"]) {
        "Kustomization" => ready["status"] == "True",
        _ => object["spec"]["suspend"] == true || !is_waiting(ready),
    };
    let before = object["status"]["observedGeneration"].as_i64().unwrap_or(-1);
    json!({"observedGeneration": if is_observed { object["metadata"]["generation"].clone() } else { before.into() },
        "lastHandledReconcileAt": object["metadata"]["annotations"][REQUESTED_AT]})
}

fn has_new_spec(object: &Value) -> bool {
    ready(object)["observedGeneration"] != object["metadata"]["generation"]
}

fn is_due(object: &Value) -> bool {
    has_new_spec(object)
        || object["metadata"]["annotations"][REQUESTED_AT] != object["status"]["lastHandledReconcileAt"]
}

fn beside(object: &Value, api_version: &str, kind: &str, name: &str) -> Value {
    json!({"apiVersion": api_version, "kind": kind,
        "metadata": {"name": name, "namespace": object["metadata"]["namespace"]}})
}

fn chart_of(release: &Value) -> Value {
    beside(release, SOURCES, "HelmChart", &format!("flux-{}", text(&release["metadata"]["name"])))
}

fn revision_of_source(api: &dyn Api, object: &Value) -> Result<Value> {
    let source = if object["kind"] == "HelmRelease" {
        let mut chart = chart_of(object);
        api.set_status(object, json!({"helmChart": format!("flux/{}", text(&chart["metadata"]["name"]))}))?;
        chart["spec"] = object["spec"]["chart"]["spec"].clone();
        Some(api.apply(&chart)?)
    } else {
        api.get(&beside(object, SOURCES, "GitRepository", text(&object["spec"]["sourceRef"]["name"])))?
    };
    Ok(source.unwrap_or_default()["status"]["artifact"]["revision"].clone())
}

fn unready_dependency(api: &dyn Api, object: &Value, revision: &Value) -> Result<Option<String>> {
    for name in items(&object["spec"]["dependsOn"]).iter().map(|entry| text(&entry["name"])) {
        let other =
            api.get(&beside(object, text(&object["apiVersion"]), text(&object["kind"]), name))?.unwrap_or_default();
        if ready(&other)["status"] != "True" || other["status"]["lastAppliedRevision"] != *revision {
            return Ok(Some(format!("flux/{name}")));
        }
    }
    Ok(None)
}

fn condition(api: &dyn Api, object: &Value, [name, status, reason, message]: [&str; 4]) -> Value {
    let old = items(&object["status"]["conditions"]).iter().find(|one| one["type"] == name && one["status"] == status);
    let since = old.map_or_else(|| json!(api.time()), |old| old["lastTransitionTime"].clone());
    json!({"type": name, "status": status, "reason": reason, "message": message, "lastTransitionTime": since,
        "observedGeneration": object["metadata"]["generation"]})
}

/// Ends a reconcile. `more` are further fields of the status. A release whose action has failed is stalled at once.
fn conclude(api: &dyn Api, object: &Value, status: &str, reason: &str, message: &str, more: Value) -> Result<()> {
    let ready = condition(api, object, ["Ready", status, reason, message]);
    let mut ended = handled(object, &ready);
    let aftermath: &[_] = match reason {
        "InstallFailed" | "UpgradeFailed" => &[
            ["Stalled", "True", "RetriesExceeded", "Failed after 1 attempt(s)"],
            ["Released", status, reason, message],
        ],
        "HealthCheckFailed" => &[["Reconciling", "True", "ProgressingWithRetry", "Running health checks"]],
        _ => &[],
    };
    ended["conditions"] = [ready].into_iter().chain(aftermath.iter().map(|one| condition(api, object, *one))).collect();
    more.as_object().into_iter().flatten().for_each(|(key, value)| ended[key] = value.clone());
    api.set_status(object, ended)
}

fn publish(api: &dyn Api, source: &Value, revision: &Value) -> Result<()> {
    let is_new = *revision != source["status"]["artifact"]["revision"];
    let more =
        if is_new { json!({"artifact": {"revision": revision, "lastUpdateTime": api.time()}}) } else { json!({}) };
    conclude(api, source, "True", "Succeeded", "stored artifact", more)
}

fn label(applier: &Value, part: &str) -> String {
    format!("{}/{part}", text(&applier["apiVersion"]).split('/').next().unwrap_or_default())
}

/// Applies one manifest with the applier's labels, and returns its entry in the inventory.
fn apply(api: &dyn Api, applier: &Value, mut manifest: Value) -> Result<Value> {
    for part in ["name", "namespace"] {
        manifest["metadata"]["labels"][label(applier, part)] = applier["metadata"][part].clone();
    }
    if manifest["metadata"]["namespace"].is_null() && api.is_namespaced(&manifest)? == Some(true) {
        manifest["metadata"]["namespace"] = applier["spec"]["targetNamespace"].clone();
    }
    api.apply(&manifest)?;
    let (metadata, api_version) = (&manifest["metadata"], text(&manifest["apiVersion"]));
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    let id = [text(&metadata["namespace"]), text(&metadata["name"]), group, text(&manifest["kind"])].join("_");
    Ok(json!({"id": id, "v": version}))
}

fn object_of(entry: &Value) -> Value {
    let [namespace, name, group, kind] = Vec::from_iter(text(&entry["id"]).split('_'))[..] else { return Value::Null };
    let api_version = format!("{group}/{}", text(&entry["v"]));
    json!({"apiVersion": api_version.trim_start_matches('/'), "kind": kind,
        "metadata": {"name": name, "namespace": Some(namespace).filter(|name| !name.is_empty())}})
}

fn end_attempt(api: &dyn Api, object: &Value) -> Result<()> {
    let is_release = object["kind"] == "HelmRelease";
    let mut unhealthy = Vec::new();
    for entry in items(&object["status"]["inventory"]["entries"]) {
        let live = api.get(&object_of(entry))?.unwrap_or_default();
        let is_healthy = match text(&live["kind"]) {
            "Deployment" => {
                live["status"]["readyReplicas"] == live["status"]["replicas"]
                    && live["status"]["observedGeneration"] == live["metadata"]["generation"]
                    && !live["status"]["readyReplicas"].is_null()
            }
            "Kustomization" | "HelmRelease" => ready(&live)["status"] == "True",
            _ => true,
        };
        if !is_healthy && (is_release || object["spec"]["wait"] == true) {
            let [kind, namespace, name] =
                [&live["kind"], &live["metadata"]["namespace"], &live["metadata"]["name"]].map(text);
            unhealthy.push(format!("{kind}/{namespace}/{name} status: 'InProgress'"));
        }
    }
    if unhealthy.is_empty() {
        let applied = json!({"lastAppliedRevision": object["status"]["lastAttemptedRevision"]});
        return conclude(api, object, "True", "ReconciliationSucceeded", "Applied revision", applied);
    }
    if api.now() < text(&ready(object)["lastTransitionTime"]).parse::<Timestamp>()? + TIMEOUT {
        return Ok(());
    }
    let reason = match text(&object["status"]["lastAttemptedReleaseAction"]) {
        "install" => "InstallFailed",
        "upgrade" => "UpgradeFailed",
        _ => "HealthCheckFailed",
    };
    conclude(api, object, "False", reason, &format!("timeout waiting for: [{}]", unhealthy.join(", ")), json!({}))
}

fn delete_all<'e>(api: &dyn Api, applier: &Value, entries: impl Iterator<Item = &'e Value>) -> Result<()> {
    for entry in entries {
        let Some(live) = api.get(&object_of(entry))? else { continue };
        let (labels, annotations) = (&live["metadata"]["labels"], &live["metadata"]["annotations"]);
        let is_spared = match text(&applier["kind"]) {
            "HelmRelease" => annotations["helm.sh/resource-policy"] == "keep",
            _ => annotations["kustomize.toolkit.fluxcd.io/prune"] == "disabled",
        };
        if labels[label(applier, "name")] == applier["metadata"]["name"] && !is_spared {
            api.delete(&live)?;
        }
    }
    Ok(())
}

fn finalize(api: &dyn Api, object: &Value) -> Result<()> {
    let (spec, is_release) = (&object["spec"], object["kind"] == "HelmRelease");
    let cascades =
        spec["suspend"] != true && spec["deletionPolicy"] != "Orphan" && (is_release || spec["prune"] == true);
    if cascades {
        delete_all(api, object, items(&object["status"]["inventory"]["entries"]).iter())?;
    }
    if cascades && is_release {
        api.delete(&chart_of(object))?;
    }
    set_finalizer(api, object, None)
}
