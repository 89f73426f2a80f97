//! Ties a cause to the app that deploys its object, and suggests `fix --branch` where that has an edit to make.

use api::Severity;
use api::correction::{Deployer, Edit};
use api::ownership::{Method, Route};
use api::report::Cause;
use objects::{Object, ObjectRef};

use crate::graph::Cluster;
use crate::{Context, Extension, Inventory, Scope};

/// On a kind that deploys from Git.
pub struct DeploysFromGit {
    /// Whether the app has the object among its own.
    pub lists: fn(&Object, &ObjectRef) -> bool,
    pub describe: for<'a> fn(&Inventory<'a>, &'a Object) -> Deployer,
}
impl Extension for DeploysFromGit {}

/// `cx` is that of the cluster on which the cause was found.
pub(crate) fn offer(clusters: &[Cluster<'_>], cx: &Context<'_>, scope: &Scope, cause: &mut Cause) {
    let is_in_git = cause.owner.method.route() == Route::Git;
    // The owner of a spoke's object may be known only to the hub.
    let may_be_in_git = is_in_git || cause.owner.method == Method::Unknown || !cause.object.cluster.is_empty();
    if may_be_in_git || !cause.remedy.corrections.is_empty() {
        cause.remedy.deployer = deployer(clusters, cause).map(Box::new);
    }
    let remedy = &mut cause.remedy;
    if remedy.deployer.is_none() && !is_in_git {
        remedy.corrections.clear();
    }
    let has_history = remedy.deployer.as_ref().is_some_and(|app| app.syncs.len() > 1);
    let is_alarm = cause.severity > Severity::Info;
    let is_worthwhile = |edit: &Edit| match edit {
        Edit::SetBack(_) => has_history && is_alarm,
        Edit::Adopt(_) => true,
        Edit::Set(_) | Edit::Readdress(_) => is_alarm,
    };
    let has_edit = remedy.corrections.iter().any(|one| is_worthwhile(&one.edit));
    if !has_edit && (remedy.patches.is_empty() || !is_alarm) {
        return;
    }
    cause.remedy.commit_command = Some(command(cx, scope, cause, &[]));
}

/// Has the command of a fault on several spokes repair them all, since the edit for one alone may be another.
pub(crate) fn offer_for_all(clusters: &[Cluster<'_>], scope: &Scope, cause: &mut Cause) {
    let names = cause.fleet.iter().flat_map(|spread| &spread.affected).map(|one| one.cluster.as_str());
    let spokes = names.filter_map(|name| clusters.iter().find(|cluster| cluster.name == name));
    if let [first, others @ ..] = Vec::from_iter(spokes.map(|spoke| &spoke.cx)).as_slice()
        && !others.is_empty()
        && cause.remedy.commit_command.is_some()
    {
        cause.remedy.commit_command = Some(command(first, scope, cause, others));
    }
}

/// Some causes are found only by a closer look, so the command asks about the same part of the cluster.
fn command(cx: &Context<'_>, scope: &Scope, cause: &Cause, others: &[&Context<'_>]) -> String {
    let branch = format!("fix/{}-{}", cause.rule, cause.id);
    let apps: Vec<String> = scope.apps.iter().map(ObjectRef::path).collect();
    let mut words = vec![cause.id.as_str(), "--repo", ".", "--branch", &branch];
    words.extend(scope.namespace.iter().flat_map(|namespace| ["-n", namespace]));
    words.extend(apps.iter().flat_map(|app| ["--app", app]));
    cx.fix_in_git(&words, others)
}

fn deployer(clusters: &[Cluster<'_>], cause: &Cause) -> Option<Deployer> {
    let object = cause.remedy.corrections.first().map_or(&cause.object, |correction| &correction.object);
    let registry = clusters.first()?.cx.registry;
    let describe = |id: &ObjectRef, is_owner: bool| {
        let deploys = registry.extension_of::<DeploysFromGit>(id.as_kind())?;
        let cx = &clusters.iter().find(|cluster| id.cluster == cluster.name)?.cx;
        let app = cx.get(id.as_kind(), &id.namespace, &id.name)?;
        (is_owner || (deploys.lists)(app, object)).then(|| (deploys.describe)(cx, app))
    };
    let chain = cause.chain.iter().rev().map(|link| &link.object);
    let listing = cause.owner.object.iter().chain(chain).chain(&cause.blocks).find_map(|id| describe(id, false));
    listing.or_else(|| describe(cause.owner.object.as_ref()?, true))
}
