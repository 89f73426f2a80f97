use model::kinds::*;
use model::text::mentions;
use model::views::{App, Pool, Row, Subscription};
use model::{Kind, Object};

use super::Awaited;
use crate::context::Context;

pub(super) fn application<'a>(cx: &Context<'a>, app: App<'a>) -> Awaited<'a> {
    let mut awaited = stuck_on(cx, app);
    if !app.deploys_to(cx) || app.is_skipped() {
        return awaited;
    }
    for row in app.resources().filter(|row| !row.is_hook()) {
        let kind = row.kind();
        if kind == MACHINE_CONFIG {
            let renders_it = |pool: &&Object| {
                pool.list("spec.configuration.source").iter().any(|source| source.str("name") == row.name())
            };
            awaited.extend(cx.all(POOL).filter(renders_it).filter(|pool| Pool(pool).has_work()));
        }
        // Only kinds with a status are worth a request.
        let live =
            if kind.is_inert() { cx.get(kind, row.namespace_in(cx), row.name()) } else { app.live(cx, row).found() };
        // Argo CD calls an app Progressing for a running Job or an unbound claim; otherwise those are normal.
        let matters = |live: &&Object| match live.kind() {
            JOB | CLAIM if app.health() == "Progressing" => true,
            // A budget that holds a drain is doing what its app asked for.
            BUDGET => false,
            APPLICATION | APPLICATION_SET => cx.is_failing(live) || !cx.is_unready(live),
            _ => cx.is_failing(live),
        };
        awaited.extend(live.filter(matters));
    }
    awaited
}

/// What the app's controller or its sync is waiting for, as opposed to all that the app consists of.
pub(crate) fn stuck_on<'a>(cx: &Context<'a>, app: App<'a>) -> Awaited<'a> {
    let awaited = app.awaited().filter_map(|row| app.live(cx, row).found()).collect();
    [own_parts(cx, app), awaited, behind_failure(cx, app), super::named_in_failures(cx, app.0)].concat()
}

pub(super) fn application_set<'a>(cx: &Context<'a>, set: &'a Object) -> Awaited<'a> {
    cx.dependents(set).iter().copied().filter(|app| cx.is_failing(app) || !cx.is_unready(app)).collect()
}

/// What made the last sync fail, and is still not ready.
pub(crate) fn behind_failure<'a>(cx: &Context<'a>, app: App<'a>) -> Awaited<'a> {
    if !app.is_failing() || !app.deploys_to(cx) {
        return Vec::new();
    }
    let behind = |row: Row<'a>| match row.0.str("status") {
        _ if is_unknown_kind(row) => providers(cx, app, row.kind()),
        // The apply itself was refused: the state of the live object is beside the point.
        "SyncFailed" => initializers(cx, app, row),
        _ => app.live(cx, row).found().into_iter().collect(),
    };
    app.failed_results().flat_map(behind).filter(|object| cx.is_unready(object)).collect()
}

/// The apps that have yet to apply the DSCInitialization that a DataScienceCluster needs.
pub(crate) fn dsci_apps<'a>(cx: &Context<'a>) -> impl Iterator<Item = &'a Object> {
    let holds_it = |app: App<'_>| app.resources().any(|row| row.kind() == DSCI && row.is_out_of_sync());
    cx.all(APPLICATION).filter(move |app| !cx.has_any(DSCI) && App(app).deploys_to(cx) && holds_it(App(app)))
}

/// The same, for a DataScienceCluster that was refused for that reason.
pub(crate) fn initializers<'a>(cx: &Context<'a>, app: App<'a>, refused: Row<'a>) -> Awaited<'a> {
    let is_too_early = refused.kind() == DSC && mentions(refused.message(), &["dscinitialization"]);
    dsci_apps(cx).filter(|other| is_too_early && other.id() != app.id()).collect()
}

pub(crate) fn is_unknown_kind(row: Row<'_>) -> bool {
    let fragments = [
        "could not find the requested resource",
        "crd is installed on the destination cluster",
        "could not find version",
        "no matches for kind",
    ];
    mentions(row.message(), &fragments)
}

/// Whatever would bring the kind's CRD: an operator being installed, or another app that declares it.
fn providers<'a>(cx: &Context<'a>, app: App<'a>, kind: Kind<'a>) -> Awaited<'a> {
    let crd = cx.resource(kind).qualified_name();
    let brings_it = |row: Row<'a>| match row.kind() {
        CRD => row.name() == crd,
        SUBSCRIPTION => {
            model::packages::provides(row.name(), kind) && cx.get(SUBSCRIPTION, row.namespace(), row.name()).is_none()
        }
        _ => false,
    };
    let others = cx.all(APPLICATION).map(App).filter(|other| other.id() != app.id() && other.deploys_to(cx));
    let apps =
        others.filter(|other| other.resources().any(|row| row.is_out_of_sync() && brings_it(row))).map(|other| other.0);
    let subscriptions =
        super::olm::subscriptions_providing(cx, kind).into_iter().map(|subscription: Subscription<'a>| subscription.0);
    cx.providers(kind).iter().copied().chain(subscriptions).chain(apps).collect()
}

/// The workloads of one part of the app's Argo CD instance, such as `application-controller`.
pub(crate) fn component<'a>(
    cx: &Context<'a>,
    app: App<'a>,
    part: &'static str,
) -> impl Iterator<Item = &'a Object> + use<'a> {
    let workloads = cx.within(STATEFUL_SET, app.control_plane()).chain(cx.within(DEPLOYMENT, app.control_plane()));
    workloads.filter(move |workload| workload.name().ends_with(part))
}

/// The parts of Argo CD that the app needs and that have no ready replica.
pub(crate) fn own_parts<'a>(cx: &Context<'a>, app: App<'a>) -> Awaited<'a> {
    let needed = needed_parts(app).flat_map(|part| component(cx, app, part));
    needed.filter(|workload| cx.is_unready(workload) && workload.count("status.readyReplicas") == 0).collect()
}

pub(crate) fn needed_parts(app: App<'_>) -> impl Iterator<Item = &'static str> {
    let complains_of = |fragments| app.errors().any(|error| mentions(error.message(), fragments));
    let parts = [
        ("application-controller", true),
        ("repo-server", complains_of(&[":8081", "repo-server", "code = unavailable"])),
        ("redis", complains_of(&[":6379", "redis"])),
    ];
    parts.into_iter().filter_map(|(part, needed)| needed.then_some(part))
}
