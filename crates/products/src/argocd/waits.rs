//! What apps and their sets wait for.

use analysis::waits::{Awaited, Deploys};
use analysis::{Context, Extension};
use objects::text::mentions;
use objects::{Kind, Object, ObjectRef};

use super::app::{App, Row, result_field};
use super::hook;
use super::indexes::{apps_listing, apps_marked};
use super::kinds::{APPLICATION, APPLICATION_SET, AwaitsAddress, ComesAfter};
use super::ownership::managing_app;
use crate::kubernetes::{
    BUDGET, CLAIM, CRD, DEPLOYMENT, FailureLog, Finalizers, INGRESS, JOB, KindRole, Message, POD, STATEFUL_SET,
    condition_messages, installer_for, installers, named_in_failures, providers, terminating,
};

pub(super) const DEPLOYS: Deploys = Deploys {
    stuck_on: |cx, app| stuck_on(cx, App(app)),
    members: |cx, app| {
        let rows = App(app).resources().filter(|_| App(app).deploys_to(cx));
        rows.filter_map(|row| cx.get(row.kind(), row.namespace_in(cx), row.name())).collect()
    },
    target_namespace: |snapshot, app| app.text("spec.destination.namespace").filter(|_| App(app).deploys_to(snapshot)),
    claimed_health: |app| Some(App(app).health()),
};

pub(super) const FAILURES: FailureLog = FailureLog {
    messages: |_, app| sync_failures(App(app)),
    is_local: |snapshot, app| App(app).deploys_to(snapshot),
    is_history: |app| !App(app).is_syncing(),
};

/// Argo CD's own rules speak for all its finalizers.
pub(super) const FINALIZERS: Finalizers = Finalizers {
    waits_for: |_, _, finalizer| is_own_finalizer(finalizer).then(Vec::new),
    has_own_rules: |_, finalizer| is_own_finalizer(finalizer),
    ..Finalizers::NONE
};

/// On a kind that has no status: the objects that are still rolling out the object with this name.
pub(crate) struct RolledOutBy(pub(crate) for<'a> fn(&Context<'a>, &str) -> Awaited<'a>);
impl Extension for RolledOutBy {}

fn is_own_finalizer(finalizer: &str) -> bool {
    finalizer.split('/').next().is_some_and(|domain| domain.ends_with("argocd.argoproj.io"))
}

fn sync_failures(app: App<'_>) -> Vec<Message<'_>> {
    let mut messages = Vec::new();
    if app.is_failing() {
        messages.extend(app.failed_results().map(|row| Message { field: result_field(row), text: row.message() }));
        // An operation that ended on an error condition quotes it, and the condition may have cleared since.
        let text = app.operation_message();
        if !["InvalidSpecError", "ComparisonError"].iter().any(|name| text.starts_with(name)) {
            messages.push(Message { field: "status.operationState.message".into(), text });
        }
    }
    messages.extend(condition_messages(app.0));
    messages
}

pub(super) fn application<'a>(cx: &Context<'a>, app: App<'a>) -> Awaited<'a> {
    let mut awaited = stuck_on(cx, app);
    if !app.deploys_to(cx) || app.is_skipped() {
        return awaited;
    }
    for row in app.resources().filter(|row| !row.is_hook()) {
        let kind = row.kind();
        if let Some(RolledOutBy(find)) = cx.registry.extension_of(kind) {
            awaited.extend(find(cx, row.name()));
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
    let is_explained = awaited.iter().any(|object| cx.is_unready(object));
    awaited.extend(without_address(cx, app, is_explained));
    awaited
}

/// The Ingresses and the like for whose address Argo CD is waiting. Many instances are told to ignore those. So unless
/// the app stores the health of its objects, they count only if nothing else explains its state.
fn without_address<'a>(cx: &Context<'a>, app: App<'a>, is_explained: bool) -> Awaited<'a> {
    let is_held_by = |row: &Row<'a>| match row.0.text("health.status") {
        Some(_) => row.bad_health().is_some(),
        None => {
            !is_explained && (app.health() == "Progressing" || (app.health() == "Degraded" && row.kind() != INGRESS))
        }
    };
    let needs_one =
        |row: &Row<'a>| row.kind() == INGRESS || cx.registry.extension_of::<AwaitsAddress>(row.kind()).is_some();
    app.resources().filter(needs_one).filter(is_held_by).filter_map(|row| app.live(cx, row).found()).collect()
}

/// What the app's controller or its sync is waiting for, as opposed to all that the app consists of.
pub(crate) fn stuck_on<'a>(cx: &Context<'a>, app: App<'a>) -> Awaited<'a> {
    let awaited = app.awaited().filter_map(|row| app.live(cx, row).found()).collect();
    [own_parts(cx, app), awaited, behind_failure(cx, app), named_in_failures(cx, app.0)].concat()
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
        _ if is_unknown_kind(row) => future_providers(cx, app, row.kind()),
        // The API server refused the apply itself, so the state of the live object does not matter.
        "SyncFailed" => initializers(cx, app, row),
        _ => app.live(cx, row).found().into_iter().collect(),
    };
    app.failed_results().flat_map(behind).filter(|object| cx.is_unready(object)).collect()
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

/// The workloads of one part of the app's Argo CD instance, such as `application-controller`.
pub(crate) fn component<'a>(
    cx: &Context<'a>,
    app: App<'a>,
    part: &'static str,
) -> impl Iterator<Item = &'a Object> + use<'a> {
    let workloads = cx.within(STATEFUL_SET, app.control_plane()).chain(cx.within(DEPLOYMENT, app.control_plane()));
    // A spoke may have an Argo CD of its own, in a namespace of the same name.
    workloads.filter(move |workload| !app.is_guest() && workload.name().ends_with(part))
}

/// Whether a part of Argo CD that the app needs is failing.
pub(crate) fn is_frozen<'a>(cx: &Context<'a>, app: App<'a>) -> bool {
    let (hub, namespace) = (cx.home_of(app.id()), app.control_plane());
    let is_down = |workload: &Object| {
        needed_parts(app).any(|part| workload.name().ends_with(part))
            && workload.int("spec.replicas") != Some(0)
            && workload.count("status.readyReplicas") == 0
    };
    match app.is_guest() {
        true => hub.within(STATEFUL_SET, namespace).chain(hub.within(DEPLOYMENT, namespace)).any(is_down),
        false => !own_parts(cx, app).is_empty(),
    }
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

/// The apps that have yet to apply an object of a kind of which the cluster has none.
pub(crate) fn apps_yet_to_apply<'a>(cx: &Context<'a>, kind: Kind<'static>) -> impl Iterator<Item = &'a Object> {
    let holds_it = move |app: App<'_>| app.resources().any(|row| row.kind() == kind && row.is_out_of_sync());
    cx.all(APPLICATION).filter(move |app| !cx.has_any(kind) && App(app).deploys_to(cx) && holds_it(App(app)))
}

/// The other apps that have yet to apply what must come before an object that was refused for coming too early.
pub(crate) fn initializers<'a>(cx: &Context<'a>, app: App<'a>, refused: Row<'a>) -> Awaited<'a> {
    let Some(ComesAfter(firsts)) = cx.registry.extension_of(refused.kind()) else { return Vec::new() };
    let missed = firsts.iter().filter(|first| mentions(refused.message(), &[&first.name.to_lowercase()]));
    missed.flat_map(|&first| apps_yet_to_apply(cx, first)).filter(|other| other.id() != app.id()).collect()
}

/// Whatever would bring the kind's CRD: an operator that is being installed, or another app that declares it.
fn future_providers<'a>(cx: &Context<'a>, app: App<'a>, kind: Kind<'a>) -> Awaited<'a> {
    let crd = cx.resource(kind).qualified_name();
    let brings_it = |row: Row<'a>| match installer_for(row.kind()) {
        Some(installer) => {
            (installer.package_brings)(row.name(), kind) && cx.get(row.kind(), row.namespace(), row.name()).is_none()
        }
        None => row.kind() == CRD && row.name() == crd,
    };
    let mut awaited = providers(cx, kind);
    awaited.extend(installers().flat_map(|installer| (installer.requests_for)(cx, kind)));
    for other in cx.all(APPLICATION).map(App).filter(|other| other.id() != app.id() && other.deploys_to(cx)) {
        if other.resources().any(|row| row.is_out_of_sync() && brings_it(row)) {
            awaited.push(other.0);
        }
    }
    awaited
}

/// The app whose sync had this object refused.
pub(super) fn app_failing_to_apply<'a>(cx: &Context<'a>, wanted: &ObjectRef) -> Option<&'a Object> {
    let was_refused =
        |app: &App<'a>| app.is_failing() && app.deploys_to(cx) && app.failed_results().any(|row| row.id() == *wanted);
    cx.all(APPLICATION).map(App).find(was_refused).map(|app| app.0)
}

pub(super) fn deleted_application<'a>(cx: &Context<'a>, app: App<'a>) -> Awaited<'a> {
    let resources = app.resources().chain(app.results()).filter_map(|row| app.live(cx, row).found());
    [terminating(resources), delete_hooks(cx, app), own_parts(cx, app)].concat()
}

/// The PreDelete and PostDelete hooks of a deleted app. They run with no operation, and set no condition.
fn delete_hooks<'a>(cx: &Context<'a>, app: App<'a>) -> Awaited<'a> {
    if !app.has_delete_hooks() || !app.deploys_to(cx) {
        return Vec::new();
    }
    // The app's resource list may be older than its hooks.
    let listed = app.resources().filter(|row| row.is_hook()).filter_map(|row| app.live(cx, row).found());
    let candidates = listed.chain(cx.all(JOB)).chain(cx.all(POD));
    candidates.filter(|hook| app_deleted_with(cx, hook).is_some_and(|own| own.id() == app.id())).collect()
}

/// The app whose deletion runs this hook.
pub(crate) fn app_deleted_with<'a>(cx: &Context<'a>, object: &'a Object) -> Option<App<'a>> {
    if !hook::runs_on_deletion(object) {
        return None;
    }
    let listing = apps_listing(cx, object).iter().copied().map(App);
    let labelled = object.label("app.kubernetes.io/instance").into_iter().flat_map(|name| apps_marked(cx, name));
    managing_app(cx, object).into_iter().chain(listing).chain(labelled).find(|app| app.has_delete_hooks())
}
