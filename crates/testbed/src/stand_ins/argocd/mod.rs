//! A stand-in for the application and ApplicationSet controllers: comparison, auto-sync and list generators.

mod clusters;
mod operation;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::{Api, items, text};
use crate::repository::Repository;
pub(crate) use clusters::SECRET_TYPE;
use clusters::{Clusters, Sides};

pub const NAMESPACE: &str = "argocd";
pub(crate) const API_VERSION: &str = "argoproj.io/v1alpha1";
pub(crate) const REFRESH: &str = "argocd.argoproj.io/refresh";
pub(crate) const LOSE_TRACK: &str = "testbed/lose-track";
const CASCADE: &str = "resources-finalizer.argocd.argoproj.io";

/// The objects of each commit and folder, or `None` if they cannot be rendered.
type Rendered = HashMap<(String, String), Option<Vec<Value>>>;

#[derive(Clone)]
pub struct Controller {
    repository: Repository,
    clusters: Clusters,
    /// The commit of each app and source. Within a test's time the real controller, too, sees a new commit only when
    /// it is asked to refresh.
    commits: HashMap<String, String>,
    /// Clones share this, since a commit never changes.
    rendered: Arc<Mutex<Rendered>>,
}

/// Makes Argo CD's namespace and its default project.
pub fn prepare(api: &dyn Api) -> Result<()> {
    api.apply(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": NAMESPACE}}))?;
    api.apply(&json!({"apiVersion": API_VERSION, "kind": "AppProject", "metadata": {"name": "default", "namespace": NAMESPACE},
        "spec": {"sourceRepos": ["*"], "destinations": [{"server": "*", "namespace": "*"}],
            "clusterResourceWhitelist": [{"group": "*", "kind": "*"}]}}))?;
    Ok(())
}

pub(crate) fn auto_syncs(app: &Value) -> bool {
    let automated = &app["spec"]["syncPolicy"]["automated"];
    !automated.is_null() && automated["enabled"] != false
}

fn annotation<'a>(object: &'a Value, name: &str) -> &'a str {
    text(&object["metadata"]["annotations"][format!("argocd.argoproj.io/{name}")])
}

fn wave(object: &Value) -> i64 {
    annotation(object, "sync-wave").parse().unwrap_or_default()
}

/// The fields that name an object in a row of an app's status.
fn row(object: &Value) -> Value {
    let (group, version) = text(&object["apiVersion"]).split_once('/').unwrap_or(("", text(&object["apiVersion"])));
    json!({"group": group, "version": version, "kind": object["kind"], "namespace": text(&object["metadata"]["namespace"]), "name": object["metadata"]["name"]})
}

fn names_same(one: &Value, other: &Value) -> bool {
    ["kind", "name", "namespace"].iter().all(|field| text(&one[field]) == text(&other[field]))
}

/// The object that a row names.
fn named(row: &Value) -> Value {
    let api_version = format!("{}/{}", text(&row["group"]), text(&row["version"]));
    json!({"apiVersion": api_version.trim_start_matches('/'), "kind": row["kind"], "metadata": {"name": row["name"], "namespace": row["namespace"]}})
}

/// Most operators' kinds have no health check, and count as healthy.
fn health(live: &Value) -> &'static str {
    let status = &live["status"];
    let has = |name: &str| {
        items(&status["conditions"]).iter().any(|condition| condition["type"] == name && condition["status"] == "True")
    };
    match text(&live["kind"]) {
        "Job" if has("Failed") => "Degraded",
        "Job" if !has("Complete") => "Progressing",
        "Deployment"
            if ["readyReplicas", "updatedReplicas", "replicas"]
                .iter()
                .any(|count| status[count] != live["spec"]["replicas"]) =>
        {
            "Progressing"
        }
        "Subscription" if status["installedCSV"].is_null() => "Progressing",
        _ => "Healthy",
    }
}

/// A field that only the live object has is no difference.
fn holds(live: &Value, declared: &Value) -> bool {
    match (live, declared) {
        (Value::Object(_), Value::Object(fields)) => fields.iter().all(|(key, field)| holds(&live[key], field)),
        (Value::Array(have), Value::Array(want)) => {
            have.len() == want.len() && have.iter().zip(want).all(|(a, b)| holds(a, b))
        }
        _ => live == declared,
    }
}

impl Controller {
    pub fn new(repository: Repository) -> Self {
        Controller { repository, clusters: Clusters::default(), commits: HashMap::new(), rendered: Arc::default() }
    }

    pub fn pass(&mut self, api: &dyn Api) -> Result<()> {
        for set in api.list(API_VERSION, "ApplicationSet", NAMESPACE)? {
            if set["metadata"]["deletionTimestamp"].is_null() {
                _ = self.generate(api, &set);
            }
        }
        for app in api.list(API_VERSION, "Application", NAMESPACE)? {
            if annotation(&app, "skip-reconcile") != "true" {
                _ = self.reconcile(api, app);
            }
        }
        Ok(())
    }

    fn generate(&self, api: &dyn Api, set: &Value) -> Result<()> {
        for element in items(&set["spec"]["generators"][0]["list"]["elements"]) {
            let fill = |template: String, key: &str| template.replace(&format!("{{{{{key}}}}}"), text(&element[key]));
            let mut app: Value =
                serde_json::from_str(&["name", "path"].into_iter().fold(set["spec"]["template"].to_string(), fill))?;
            (app["apiVersion"], app["kind"], app["metadata"]["namespace"]) =
                (API_VERSION.into(), "Application".into(), NAMESPACE.into());
            app["metadata"]["ownerReferences"] = json!([{"apiVersion": API_VERSION, "kind": "ApplicationSet", "controller": true,
                "name": set["metadata"]["name"], "uid": set["metadata"]["uid"]}]);
            let Some(mut live) = api.get(&app)? else {
                api.apply(&app)?;
                continue;
            };
            let exempts = |rule: &Value| {
                rule["name"] == app["metadata"]["name"]
                    && items(&rule["jsonPointers"]).contains(&json!("/spec/syncPolicy"))
            };
            if items(&set["spec"]["ignoreApplicationDifferences"]).iter().any(exempts) {
                app["spec"]["syncPolicy"] = live["spec"]["syncPolicy"].clone();
            }
            if live["spec"] != app["spec"] {
                live["spec"] = app["spec"].take();
                api.replace(&live)?;
            }
        }
        Ok(())
    }

    fn resolve(&self, app: &Value) -> Result<String> {
        self.repository.resolve(app["spec"]["source"]["targetRevision"].as_str().unwrap_or("HEAD"))
    }

    /// The app's objects at a commit, in their namespace and with their tracking id.
    fn render(&self, api: &dyn Api, app: &Value, commit: &str) -> Result<Vec<Value>> {
        let key = (commit.to_owned(), text(&app["spec"]["source"]["path"]).to_owned());
        let mut rendered = self.rendered.lock().unwrap_or_else(PoisonError::into_inner);
        let known = rendered.entry(key).or_insert_with_key(|(commit, path)| self.repository.read(commit, path).ok());
        let mut objects = known.clone().context("it cannot be rendered")?;
        let home = &app["spec"]["destination"]["namespace"];
        for object in &mut objects {
            if object["metadata"]["namespace"].is_null() && api.is_namespaced(object)? != Some(false) {
                object["metadata"]["namespace"] = home.clone();
            }
            let (row, place) = (row(object), object["metadata"]["namespace"].as_str().unwrap_or(text(home)).to_owned());
            let id = format!(
                "{}:{}/{}:{place}/{}",
                text(&app["metadata"]["name"]),
                text(&row["group"]),
                text(&row["kind"]),
                text(&row["name"])
            );
            object["metadata"]["annotations"]["argocd.argoproj.io/tracking-id"] = id.into();
        }
        Ok(objects)
    }

    fn reconcile(&mut self, api: &dyn Api, mut app: Value) -> Result<()> {
        let remote = match self.clusters.of(api, &app) {
            Ok(remote) => remote,
            Err(error) => {
                let conditions = json!([{"type": "InvalidSpecError", "message": error.to_string()}]);
                let status =
                    json!({"sync": {"status": "Unknown"}, "health": {"status": "Unknown"}, "conditions": conditions});
                return api.patch(&app, json!({"status": status}));
            }
        };
        let sides = Sides { hub: api, target: remote.as_ref().map_or(api, |remote| remote as &dyn Api) };
        if !app["operation"].is_null() {
            operation::advance(self, sides, &app)?;
            app = api.get(&app)?.unwrap_or_default();
        }
        if !app["metadata"]["deletionTimestamp"].is_null() {
            return self.cascade(sides, &app);
        }
        let before = app.clone();
        let is_refresh = app["metadata"]["annotations"]
            .as_object_mut()
            .and_then(|annotations| annotations.remove(REFRESH))
            .is_some();
        let key = format!("{} {}", app["metadata"]["uid"], app["spec"]["source"]);
        if is_refresh || !self.commits.contains_key(&key) {
            self.commits.insert(key.clone(), self.resolve(&app)?);
            app["status"]["reconciledAt"] = api.time().into();
        }
        // The real controller compares the app again as soon as its operation has ended.
        if app["operation"].is_null()
            && text(&app["status"]["reconciledAt"]) < text(&app["status"]["operationState"]["finishedAt"])
        {
            app["status"]["reconciledAt"] = api.time().into();
        }
        let commit = self.commits[&key].clone();
        match self.render(sides.target, &app, &commit) {
            Ok(objects) => self.compare(sides.target, &mut app, &objects, &commit)?,
            Err(_) => {
                app["status"]["sync"] = json!({"status": "Unknown"});
                app["status"]["conditions"] = json!([{"type": "ComparisonError", "message": "Failed to load target state: app path does not exist"}]);
            }
        }
        if app["metadata"]["annotations"].is_null() {
            app["metadata"].as_object_mut().map(|metadata| metadata.remove("annotations"));
        }
        let differs = |part: &str| app[part] != before[part];
        if is_refresh || differs("status") || differs("operation") { api.replace(&app) } else { Ok(()) }
    }

    /// All at once, since the tests give what they delete no waves.
    fn cascade(&self, Sides { hub, target }: Sides<'_>, app: &Value) -> Result<()> {
        let (own, others): (Vec<_>, Vec<_>) =
            items(&app["metadata"]["finalizers"]).iter().partition(|finalizer| text(finalizer).starts_with(CASCADE));
        if own.is_empty() {
            return Ok(());
        }
        let mut is_empty = true;
        for row in items(&app["status"]["resources"]).iter().filter(|row| row["kind"] != "CustomResourceDefinition") {
            let is_due = |live: &Value| {
                let is_kept = annotation(live, "sync-options").contains("Delete=false")
                    || live["metadata"]["annotations"]["helm.sh/resource-policy"] == "keep";
                !is_kept && live["metadata"]["uid"] != app["metadata"]["uid"]
            };
            if let Some(live) = target.get(&named(row))?.filter(is_due) {
                target.delete(&live)?;
                is_empty = false;
            }
        }
        if is_empty { hub.patch(app, json!({"metadata": {"finalizers": others}})) } else { Ok(()) }
    }

    fn compare(&self, api: &dyn Api, app: &mut Value, objects: &[Value], commit: &str) -> Result<()> {
        let (mut rows, mut worst) = (Vec::new(), "Healthy");
        for object in objects.iter().filter(|object| annotation(object, "hook").is_empty()) {
            let (live, mut row) = (api.get(object)?, row(object));
            row["status"] =
                if live.as_ref().is_some_and(|live| holds(live, object)) { "Synced" } else { "OutOfSync" }.into();
            row["syncWave"] = wave(object).into();
            worst = live.as_ref().map(health).filter(|health| *health != "Healthy").unwrap_or(worst);
            rows.push(row);
        }
        for mut extra in items(&app["status"]["resources"]).iter().cloned() {
            if !rows.iter().any(|row| names_same(row, &extra)) && api.get(&named(&extra))?.is_some() {
                (extra["status"], extra["requiresPruning"]) = ("OutOfSync".into(), true.into());
                rows.push(extra);
            }
        }
        let automated = app["spec"]["syncPolicy"]["automated"].clone();
        let differing = rows.iter().filter(|row| row["status"] == "OutOfSync");
        let status = if differing.clone().count() == 0 { "Synced" } else { "OutOfSync" };
        let to_apply: Vec<_> = differing.filter(|row| automated["prune"] == true || row["requiresPruning"] != true)
            .map(|row| json!({"group": row["group"], "kind": row["kind"], "namespace": row["namespace"], "name": row["name"]})).collect();

        let last = &app["status"]["operationState"];
        let is_attempted = last["syncResult"]["revision"] == commit;
        // After a failure it never tries the same commit again.
        let is_due = !is_attempted || (last["phase"] == "Succeeded" && automated["selfHeal"] == true);
        if auto_syncs(app) && is_due && !to_apply.is_empty() && app["operation"].is_null() && last["phase"] != "Running"
        {
            let policy = &app["spec"]["syncPolicy"];
            app["operation"] = json!({"initiatedBy": {"automated": true},
                "retry": if policy["retry"].is_null() { json!({"limit": 5}) } else { policy["retry"].clone() },
                "sync": {"revision": commit, "prune": automated["prune"] == true, "resources": if is_attempted { to_apply } else { Vec::new() }}});
            app["status"].as_object_mut().map(|status| status.remove("operationState"));
        }
        let status_of = &mut app["status"];
        (status_of["sync"], status_of["health"]) =
            (json!({"status": status, "revision": commit}), json!({"status": worst}));
        (status_of["resources"], status_of["conditions"]) = (rows.into(), json!([]));
        Ok(())
    }
}
