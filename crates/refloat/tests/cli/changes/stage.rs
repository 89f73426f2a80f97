//! A cluster with Argo CD, and the few words that scenarios are written in.

use std::process::Command;
use std::sync::Arc;

use anyhow::ensure;
use serde_json::{Value, json};
use testbed::{ArgoCd, Background, Bed, CONTROLLER, Controllers, Request, Rest, eventually};

use crate::run::{Outcome, command, finish};

pub(super) const AGENT: &str = "refloat/";

pub(super) struct Stage {
    /// Further stand-ins.
    pub(super) controllers: Vec<Background>,
    pub(super) argo: Arc<ArgoCd>,
    pub(super) rest: Rest,
    _kubelet: [Background; 2],
    /// Last, so that it outlives its controllers.
    pub(super) bed: Arc<Bed>,
}

pub(super) fn yaml(text: &str) -> Value {
    serde_saphyr::from_str(text).unwrap()
}

pub(super) fn id(api_version: &str, kind: &str, namespace: &str, name: &str) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": Some(namespace).filter(|name| !name.is_empty())}})
}

pub(super) fn app(name: &str) -> Value {
    id("argoproj.io/v1alpha1", "Application", ArgoCd::NAMESPACE, name)
}

pub(super) fn settings(name: &str, value: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": {"value": value}})
}

/// The image's tag tells the kubelet how its pods fare.
pub(super) fn web(tag: &str) -> Value {
    json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"},
        "spec": {"replicas": 1, "selector": {"matchLabels": {"app": "web"}},
            "template": {"metadata": {"labels": {"app": "web"}}, "spec": {"containers": [{"name": "main", "image": format!("registry.example/web:{tag}")}]}}}})
}

pub(super) fn hook(tag: &str) -> Value {
    json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "migrate", "annotations": {"argocd.argoproj.io/hook": "PreSync"}},
        "spec": {"backoffLimit": 0, "template": {"spec": {"restartPolicy": "Never", "containers": [{"name": "main", "image": format!("registry.example/migrate:{tag}")}]}}}})
}

pub(super) fn within(namespace: &str, mut object: Value) -> Value {
    object["metadata"]["namespace"] = namespace.into();
    object
}

/// Auto-sync that gives up at the first failure.
pub(super) fn automatic() -> Value {
    json!({"automated": {"selfHeal": true}, "retry": {"limit": 0}})
}

pub(super) fn by_hand() -> Value {
    json!({})
}

impl Stage {
    pub(super) fn new() -> Self {
        Stage::with(|_| {})
    }

    pub(super) fn with(prepare: impl FnOnce(&Bed)) -> Self {
        let bed = Bed::start(Controllers::Absent).unwrap();
        bed.install_crds().unwrap();
        prepare(&bed);
        bed.start_controllers().unwrap();
        Stage::of(ArgoCd::start(&bed).unwrap(), bed)
    }

    /// With no Argo CD, nor its CRDs, until OpenShift GitOps is installed.
    pub(super) fn bare() -> Self {
        let bed = Bed::start(Controllers::Absent).unwrap();
        bed.install_crds_but("argoproj.io").unwrap();
        bed.start_controllers().unwrap();
        let mut stage = Stage::of(ArgoCd::absent(&bed).unwrap(), bed);
        stage.controllers.push(stage.argo.operate(&stage.bed).unwrap());
        stage
    }

    /// With no Argo CD at all, on a bed that is ready.
    pub(super) fn without_argocd(bed: Bed) -> Self {
        Stage::of(ArgoCd::absent(&bed).unwrap(), bed)
    }

    fn of(argo: ArgoCd, bed: Bed) -> Self {
        let (_kubelet, rest) = (bed.run_kubelet("n1").unwrap(), bed.rest().unwrap());
        Stage { controllers: Vec::new(), argo: argo.into(), rest, _kubelet, bed: bed.into() }
    }

    pub(super) fn add_namespace(&self, name: &str) {
        self.apply(&id("v1", "Namespace", "", name));
        self.until(&id("v1", "ServiceAccount", name, "default"), "/metadata/name", "default");
    }

    pub(super) fn apply(&self, object: &Value) {
        eventually(|| self.rest.apply(object)).unwrap();
    }

    /// Commits the folder of an app that deploys to the namespace of its own name, and returns the app.
    pub(super) fn declare(&self, name: &str, objects: &[Value], policy: Value) -> Value {
        self.add_namespace(name);
        self.commit(name, objects);
        let mut app = app(name);
        app["spec"] = json!({"project": "default", "source": {"repoURL": self.argo.repository.url(), "path": name, "targetRevision": "main"},
            "destination": {"server": "https://kubernetes.default.svc", "namespace": name}});
        if policy != by_hand() {
            app["spec"]["syncPolicy"] = policy;
        }
        app
    }

    /// The same, applied and seen by Argo CD.
    pub(super) fn deploy(&self, name: &str, objects: &[Value], policy: Value) {
        self.apply(&self.declare(name, objects, policy));
        self.refresh(name);
    }

    pub(super) fn commit(&self, folder: &str, objects: &[Value]) -> String {
        self.argo.repository.commit(folder, objects).unwrap()
    }

    pub(super) fn refresh(&self, name: &str) {
        self.rest
            .patch(&app(name), json!({"metadata": {"annotations": {"argocd.argoproj.io/refresh": "normal"}}}))
            .unwrap();
        self.until(&app(name), "/metadata/annotations/argocd.argoproj.io~1refresh", Value::Null);
    }

    /// Null if the field or the object is not there.
    pub(super) fn field(&self, object: &Value, pointer: &str) -> Value {
        self.rest.get(object).unwrap().and_then(|live| live.pointer(pointer).cloned()).unwrap_or_default()
    }

    #[track_caller]
    pub(super) fn until(&self, object: &Value, pointer: &str, expected: impl Into<Value>) {
        let expected = expected.into();
        let is_there = || {
            ensure!(
                self.field(object, pointer) == expected,
                "{pointer} is not {expected} in {}",
                self.field(object, "")
            );
            Ok(())
        };
        eventually(is_there).unwrap();
    }

    #[track_caller]
    pub(super) fn until_synced(&self, name: &str) {
        self.until(&app(name), "/status/sync/status", "Synced");
        self.until(&app(name), "/operation", Value::Null);
    }

    /// Until the only cause in a namespace or an app has this rule, and returns it.
    #[track_caller]
    pub(super) fn until_diagnosed(&self, scope: &[&str], rule: &str) -> Value {
        let attempt = || {
            let outcome = self.run(&[&["diagnose", "-o", "json"], scope].concat());
            let mut causes = outcome.json()["causes"].as_array().unwrap().clone();
            causes.retain(|cause| cause["severity"] != "info");
            ensure!(causes.len() == 1 && causes[0]["rule"] == rule, "expected {rule}: {}", outcome.stdout);
            Ok(causes.remove(0))
        };
        eventually(attempt).unwrap()
    }

    /// An app whose hook has finished and whose Deployment never comes.
    ///
    /// The real Argo CD gets there because an admission policy, since lifted, kept it from removing the hook's
    /// finalizer. The stand-in is told to lose track of the hook, a state that the real one was not seen to reach
    /// while it ran.
    pub(super) fn stick_hook(&self, name: &str, policy: Value) {
        if self.argo.is_real() {
            return self.refuse_release_of_hook(name, policy);
        }
        let mut app = self.declare(name, &[hook("1"), web("1")], policy);
        app["metadata"]["annotations"] = json!({ArgoCd::LOSE_TRACK: "yes"});
        self.start(app.clone());
        self.until(&app, "/status/operationState/syncResult/resources/0/message", "lost");
        self.rest.patch(&app, json!({"metadata": {"annotations": {ArgoCd::LOSE_TRACK: null}}})).unwrap();
        self.until_diagnosed(&["--app", name], "hook-not-released");
    }

    fn start(&self, app: Value) {
        self.apply(&app);
        if app["spec"]["syncPolicy"]["automated"].is_null() {
            self.refresh(app["metadata"]["name"].as_str().unwrap());
            self.rest.patch(&app, json!({"operation": {"initiatedBy": {"username": "someone"}, "sync": {}}})).unwrap();
        }
    }

    pub(super) fn refuse_release_of_hook(&self, name: &str, policy: Value) {
        self.bed.apply(&format!(
            "{{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {{name: keep}}, spec: {{
                matchConstraints: {{resourceRules: [{{apiGroups: [batch, ''], apiVersions: [v1], operations: [UPDATE], resources: [jobs, configmaps]}}]}},
                validations: [{{expression: \"request.userInfo.username != '{CONTROLLER}' || has(object.metadata.finalizers)\"}}]}}}}\n---\n\
             {{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {{name: keep}},
                spec: {{policyName: keep, validationActions: [Deny], matchResources: {{namespaceSelector: {{matchLabels: {{keep: finalizers}}}}}}}}}}"
        )).unwrap();
        let application = self.declare(name, &[hook("1"), web("1")], policy);
        let probe = within(name, settings("probe", ""));
        self.apply(&probe);
        let set_refusal = |label: Value| {
            self.rest
                .patch(&id("v1", "Namespace", "", name), json!({"metadata": {"labels": {"keep": label}}}))
                .unwrap();
            let is_in_force = || {
                ensure!(self.rest.patch(&probe, json!({})).is_ok() == label.is_null());
                Ok(())
            };
            eventually(is_in_force).unwrap();
        };
        set_refusal("finalizers".into());
        self.start(application);
        self.until(&app(name), "/status/operationState/phase", "Failed");
        set_refusal(Value::Null);
        self.until_diagnosed(&["--app", name], "hook-not-released");
    }

    pub(super) fn command(&self, arguments: &[&str]) -> Command {
        let mut command = command(arguments);
        command
            .env("KUBECONFIG", self.bed.kubeconfig())
            .env("HOME", self.bed.folder())
            .env("PATH", std::env::var_os("PATH").unwrap());
        // The limit only ends a test that has failed.
        command.env("REFLOAT_GRACE", "0").env("REFLOAT_TIMEOUT", "4m");
        command
    }

    pub(super) fn run(&self, arguments: &[&str]) -> Outcome {
        let outcome = finish(&mut self.command(arguments), b"");
        if arguments[0] != "diagnose" {
            eprintln!("$ refloat {}\n{}{}exit {}\n", arguments.join(" "), outcome.stderr, outcome.stdout, outcome.code);
        }
        outcome
    }

    /// Runs a command, which must end with this status and say this.
    #[track_caller]
    pub(super) fn expect(&self, arguments: &[&str], code: i32, says: &str) -> Outcome {
        let outcome = self.run(arguments);
        assert!(
            outcome.code == code && format!("{}{}", outcome.stdout, outcome.stderr).contains(says),
            "expected {code} and {says:?}: {outcome:#?}"
        );
        outcome
    }

    /// What refloat has changed of users' objects, each as `verb resource name`.
    pub(super) fn changes(&self) -> Vec<String> {
        self.done_writes().iter().map(|write| format!("{} {} {}", write.verb, write.resource, write.name)).collect()
    }

    /// The same in full. A request to refresh changes nothing.
    pub(super) fn done_writes(&self) -> Vec<Request> {
        let writes = self.users_writes().into_iter().filter(|write| write.succeeded);
        let is_refresh =
            |write: &Request| !write.body["metadata"]["annotations"]["argocd.argoproj.io/refresh"].is_null();
        writes.filter(|write| !is_refresh(write)).collect()
    }

    fn users_writes(&self) -> Vec<Request> {
        let mut writes = self.bed.writes_by(AGENT).unwrap();
        writes.retain(|write| {
            let is_own = write.namespace == "refloat"
                || write.name == "refloat"
                || ["events", "leases"].contains(&write.resource.as_str());
            !is_own && !write.resource.ends_with("reviews")
        });
        writes
    }

    pub(super) fn has(&self, object: &Value) -> bool {
        self.rest.get(object).unwrap().is_some()
    }

    #[track_caller]
    pub(super) fn assert_no_records(&self) {
        let mut records = self.rest.list("v1", "ConfigMap", "refloat").unwrap();
        records.retain(|record| !record["metadata"]["labels"]["refloat.dev/record"].is_null());
        assert_eq!(records, Vec::<Value>::new());
    }
}

/// The paths of the fields that a merge patch sets.
fn fields(patch: &Value, path: &str) -> Vec<String> {
    match patch.as_object().filter(|entries| !entries.is_empty()) {
        Some(entries) => entries.iter().flat_map(|(key, value)| fields(value, &format!("{path}/{key}"))).collect(),
        None => vec![path.into()],
    }
}

/// Holds every scenario, by the API server's audit log, to what refloat promises never to write.
impl Drop for Stage {
    fn drop(&mut self) {
        const NEVER_IN_GIT: [&str; 7] = [
            "/spec/suspend",
            "/metadata/uid",
            "/metadata/resourceVersion",
            "/metadata/finalizers",
            "/metadata/annotations/argocd.argoproj.io/refresh",
            "/operation/",
            "/status/",
        ];
        const PAUSES: [&str; 2] = ["/spec/syncPolicy/automated", "/spec/ignoreApplicationDifferences"];
        if std::thread::panicking() {
            return;
        }
        let apps = self.rest.list("argoproj.io/v1alpha1", "Application", "").unwrap();
        let declared: Vec<_> = apps.iter().flat_map(|app| app["status"]["resources"].as_array()).flatten().collect();
        let has_journalled = self.bed.writes_by(AGENT).unwrap().iter().any(|write| write.name.starts_with("pause-"));
        // `up` applies the root, as a person would.
        let is_start = |write: &Request| {
            (write.name == "root" && write.body["kind"] == "Application") || write.body["kind"] == "ApplicationSet"
        };
        let is_rollback = |write: &Request| {
            let spec = write.body["spec"].as_object().into_iter().flat_map(|spec| spec.keys());
            write.resource == "subscriptions"
                && (write.body["spec"]["startingCSV"].is_string() || spec.eq(["installPlanApproval", "startingCSV"]))
        };
        for write in self.users_writes() {
            assert!(!write.resource.starts_with("machineconfig"), "{write:?}");
            let is_in_git = write.resource.starts_with("application")
                || declared.iter().any(|row| {
                    row["name"] == write.name && row["namespace"].as_str().unwrap_or_default() == write.namespace
                });
            let is_allowed = |field: &String| {
                NEVER_IN_GIT
                    .iter()
                    .chain(PAUSES.iter().filter(|_| has_journalled))
                    .any(|allowed| field.starts_with(allowed))
            };
            assert!(
                !is_in_git
                    || write.verb == "delete"
                    || is_start(&write)
                    || is_rollback(&write)
                    || fields(&write.body, "").iter().all(is_allowed),
                "{write:?}"
            );
        }
    }
}
