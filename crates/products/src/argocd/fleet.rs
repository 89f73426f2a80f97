//! Apps that deploy to other clusters, and what those clusters must know of the hub to judge them.

use std::collections::BTreeSet;

use analysis::Snapshot;
use analysis::rules::JudgedOnHub;
use objects::Object;
use objects::text::short_commit;

use super::app::{App, is_same_server};
use super::kinds::{APP_PROJECT, APPLICATION, ARGO_CD};
use crate::kubernetes::{CONFIG_MAP, DEPLOYMENT, STATEFUL_SET};

/// These rules are about Argo CD itself, its projects and its repositories, and not about what an app deploys.
pub(super) const ON_HUB: JudgedOnHub = JudgedOnHub(&[
    "argocd-down",
    "project-missing",
    "project-refusal",
    "hydration-failed",
    "repository-unreachable",
    "render-error",
    "sync-window-closed",
    "app-error",
    "app-not-reconciled",
    "finalizer-stuck",
]);

pub fn remote_apps(hub: &Snapshot) -> impl Iterator<Item = App<'_>> {
    hub.all(APPLICATION).map(App).filter(|app| !app.deploys_to(hub))
}

/// Whether two destinations, each a name or a server's URL, are the same.
pub fn is_same_destination(one: &str, other: &str) -> bool {
    is_same_server(one, other)
}

/// The objects of a hub that govern its apps: projects, settings and Argo CD's own workloads.
pub fn hub_settings(hub: &Snapshot) -> Snapshot {
    let mut settings = Snapshot::new(hub.registry);
    settings.facts.context = hub.facts.context.clone();
    settings.facts.read_from = hub.facts.read_from.clone();
    for namespace in remote_apps(hub).map(App::control_plane).collect::<BTreeSet<_>>() {
        let own =
            [APP_PROJECT, ARGO_CD, DEPLOYMENT, STATEFUL_SET].into_iter().flat_map(|kind| hub.within(kind, namespace));
        own.chain(hub.get(CONFIG_MAP, namespace, "argocd-cm")).for_each(|object| settings.insert(object.clone()));
    }
    settings
}

/// What the app that deploys the object takes from Git.
pub(super) fn traits(spoke: &Snapshot, object: &Object) -> Vec<(String, String)> {
    let deploys_it = |app: &App<'_>| {
        let mut named = app.resources().filter(|row| row.name() == object.name() && row.kind() == object.kind());
        app.id() == object.id() || named.any(|row| row.namespace() == object.namespace())
    };
    let Some(app) = spoke.all(APPLICATION).map(App).find(deploys_it) else { return Vec::new() };
    let of_sources = |field| app.origins().iter().filter_map(|source| source.text(field)).collect::<Vec<_>>();
    let facts = [
        ("the app's commit", app.revisions().into_iter().map(short_commit).collect()),
        ("the app's target revision", of_sources("targetRevision")),
        ("the app's path", of_sources("path")),
        ("the app's repository", of_sources("repoURL")),
    ];
    let known = facts.into_iter().filter(|(_, values)| !values.is_empty());
    known.map(|(what, values)| (what.into(), values.join(", "))).collect()
}
