//! What `fix --branch` has to know of an app: how it is rendered, and which commits it has deployed.

use analysis::Inventory;
use analysis::commits::DeploysFromGit;
use analysis::reduction::{Derived, DerivedFor};
use api::correction::{Deployer, Deployment};
use objects::field::scalars;
use objects::reduce::DERIVED;
use objects::{Object, ObjectRef, Value};

use super::app::{App, Row, sources};
use super::kinds::APPLICATION;
use super::ownership::managing_app;

pub(super) const DEPLOYS_FROM_GIT: DeploysFromGit = DeploysFromGit { lists, describe };
pub(super) const RENDERING: Derived =
    Derived { name: "rendering", subjects: DerivedFor::Kind(APPLICATION), value: rendering };

/// The settings of each renderer that can hold no secret.
const PLAIN_SETTINGS: [(&str, &[&str]); 4] = [
    ("helm", &["valueFiles", "releaseName", "ignoreMissingValueFiles", "skipCrds", "namespace", "version"]),
    ("kustomize", &["namePrefix", "nameSuffix", "namespace", "images", "replicas", "version"]),
    ("directory", &["recurse", "include", "exclude"]),
    ("plugin", &[]),
];
/// The key that marks a source which has further settings.
const INCOMPLETE: &str = "incomplete";

/// For each source, the plain settings of its renderer.
fn rendering(app: &Object) -> Value {
    let of_source = |source: &Value| {
        let mut kept = Value::map(Vec::new());
        for (renderer, plain) in PLAIN_SETTINGS {
            // The address of a values file may hold a password.
            let (settings, others): (Vec<_>, Vec<_>) = (source.get(renderer).as_map().iter().cloned())
                .partition(|(key, value)| plain.contains(&key.as_str()) && !value.to_string().contains("://"));
            if !settings.is_empty() {
                kept.set(renderer, Value::map(settings));
            }
            let mut values = others.iter().flat_map(|(_, value)| scalars(value));
            if values.any(|(_, value)| !matches!(value.as_str(), "" | "false")) {
                kept.set(INCOMPLETE, Value::Bool(true));
            }
        }
        kept
    };
    let all: Vec<Value> = sources(app).iter().map(of_source).collect();
    if app.has(DERIVED) || all.iter().all(|kept| kept.size() == 1) { Value::Null } else { Value::List(all.into()) }
}

fn lists(app: &Object, object: &ObjectRef) -> bool {
    let is_it = |row: Row<'_>| {
        let is_there = object.namespace.is_empty() || object.namespace == row.namespace();
        row.kind() == object.as_kind() && object.name == row.name() && is_there
    };
    App(app).resources().chain(App(app).results()).any(is_it)
}

fn describe<'a>(inventory: &Inventory<'a>, object: &'a Object) -> Deployer {
    let (app, settings) = (App(object), object.list("refloat.rendering"));
    let with_settings = |(index, source): (usize, &Value)| {
        let own = settings.get(index).map_or(&[][..], Value::as_map).iter().filter(|(key, _)| key != INCOMPLETE);
        Value::map(source.as_map().iter().chain(own).cloned().collect())
    };
    let spec = Value::record([
        ("project", app.project().into()),
        ("destination", object.at("spec.destination").clone()),
        ("sources", Value::List(app.origins().iter().enumerate().map(with_settings).collect())),
    ]);
    let metadata = Value::record([("name", object.name().into()), ("namespace", object.namespace().into())]);
    // An app with only a chart from a registry has no commits. Its values are in the commits of its parent.
    let has_commits = app.origins().iter().any(|source| source.text("chart").is_none());
    let in_git = if has_commits { app } else { managing_app(inventory, object).unwrap_or(app) };
    Deployer {
        app: object.id().clone(),
        manifest: Value::record([
            ("apiVersion", "argoproj.io/v1alpha1".into()),
            ("kind", APPLICATION.name.into()),
            ("metadata", metadata),
            ("spec", spec),
        ]),
        has_own_values: settings.iter().any(|source| source.has(INCOMPLETE)),
        sources: in_git.origins().to_vec(),
        syncs: syncs(in_git),
    }
}

fn syncs(app: App<'_>) -> Vec<Deployment> {
    // A source hydrator syncs commits that it has made itself, and nobody edits those.
    if app.has("spec.sourceHydrator") {
        return Vec::new();
    }
    let recorded = app.0.list("status.history").iter().map(|entry| Deployment {
        revisions: entry.strings("revisions").chain(entry.text("revision")).map(String::from).collect(),
        started: entry.time("deployStartedAt").or(entry.time("deployedAt")),
    });
    // The history has only the syncs that succeeded.
    let revisions = app.operation_revisions().into_iter().map(String::from).collect();
    let last = Deployment { revisions, started: app.operation_started() };
    let mut all: Vec<_> = recorded.chain([last]).filter(|sync| !sync.revisions.is_empty()).collect();
    // Of several syncs of one commit in a row, the first brought its changes.
    all.dedup_by(|later, earlier| later.revisions == earlier.revisions);
    all.reverse();
    all
}
