//! The rules of `diagnose` about apps, syncs and hooks.

mod annotation_too_long;
mod app_error;
mod app_not_reconciled;
mod app_out_of_sync;
mod app_stuck_deleting;
mod app_unhealthy;
mod applicationset_error;
mod argocd_down;
mod autosync_gave_up;
mod claim_before_consumer;
mod confirmation_pending;
mod controller_forbidden;
mod health_check_holds;
mod hook_cannot_start;
mod hook_finalizer_leaked;
mod hook_forbidden;
mod hook_not_released;
mod hook_running;
mod hook_vanished;
mod hydration_failed;
mod immutable_field;
mod operation_orphaned;
mod project_missing;
mod project_refusal;
mod render_error;
mod repository_unreachable;
mod retrying_old_commit;
mod self_heal_loop;
mod shared_resource;
mod sync_failed;
mod sync_waiting;
mod sync_window_closed;
mod unknown_kind;
mod unlistable_kind;
mod webhook_refusal;

use analysis::rules::Rules;
use analysis::{Context, Finding};
use api::Risk;
use api::ownership::{Method, Route};
use objects::Object;

use super::app::{App, Row, result_field};
use super::indexes::apps_listing;
use super::sync::restart_sync;
use super::waits::{behind_failure, is_unknown_kind};
use crate::argocd::hook;
use crate::kubernetes::{gist, named_in_failures};

pub(super) const RULES: Rules = Rules {
    layer: "Argo CD",
    rank: 20,
    rules: &[
        &argocd_down::RULE,
        &unlistable_kind::RULE,
        &project_missing::RULE,
        &app_stuck_deleting::RULE,
        &confirmation_pending::RULE,
        &operation_orphaned::RULE,
        &project_refusal::RULE,
        &hydration_failed::RULE,
        &repository_unreachable::RULE,
        &render_error::RULE,
        &sync_window_closed::RULE,
        &retrying_old_commit::RULE,
        &hook_cannot_start::RULE,
        &hook_forbidden::RULE,
        &hook_not_released::RULE,
        &hook_vanished::RULE,
        &hook_finalizer_leaked::RULE,
        &hook_running::RULE,
        &claim_before_consumer::RULE,
        &unknown_kind::RULE,
        &webhook_refusal::RULE,
        &controller_forbidden::RULE,
        &annotation_too_long::RULE,
        &immutable_field::RULE,
        &autosync_gave_up::RULE,
        &sync_failed::RULE,
        &health_check_holds::RULE,
        &sync_waiting::RULE,
        &shared_resource::RULE,
        &self_heal_loop::RULE,
        &app_error::RULE,
        &app_not_reconciled::RULE,
        &app_unhealthy::RULE,
        &app_out_of_sync::RULE,
        &applicationset_error::RULE,
    ],
};

/// The app whose running sync waits for this hook.
fn running_hook<'a>(cx: &Context<'a>, hook: &'a Object) -> Option<App<'a>> {
    let is_it = |row: Row<'_>| row.is_hook() && row.kind() == hook.kind() && row.name() == hook.name();
    apps_listing(cx, hook).iter().copied().map(App).find(|app| app.awaited().any(is_it))
}

/// The steps that clear away a finished hook.
fn release<'a>(cx: &Context<'a>, finding: Finding<'a>, hook: &'a Object) -> Finding<'a> {
    let is_held = hook.finalizers().any(|name| name == App::HOOK_FINALIZER);
    finding
        .when(is_held, |finding| {
            finding.run(
                "If it is still there, remove Argo CD's finalizer and no other",
                cx.remove_finalizer(hook, App::HOOK_FINALIZER),
            )
        })
        .when(hook::is_a_run(hook), |finding| {
            finding.run("Delete the old hook", cx.command("delete", hook.id(), &["--ignore-not-found"]))
        })
}

/// The objects that the API server turned down in a sync that still counts.
fn refusals(app: App<'_>) -> impl Iterator<Item = Row<'_>> {
    app.failed_results().filter(move |_| app.is_failing())
}

/// A refusal whose cure is an edit to the app's manifests.
fn refused<'a>(app: App<'a>, row: Row<'a>, summary: String, cure: String) -> Finding<'a> {
    Finding::on(app.0, summary)
        .evidence(app.0, result_field(row), row.message())
        .by(Route::Git, Risk::Safe)
        .say(format!("In Git, {cure}"))
        .when(app.is_syncing(), |finding| finding.redeploy(app.0))
}

/// The finding for a failed sync that no other rule explains. It counts only once whatever the sync failed on is ready.
fn failed<'a>(cx: &Context<'a>, app: App<'a>, headline: String) -> Finding<'a> {
    let row = app.failed_results().next();
    let has_its_kind_now = row.is_some_and(|row| is_unknown_kind(row));
    let reason = match row {
        Some(row) if has_its_kind_now => format!("it ran before kind {} existed", row.kind()),
        _ if app.has_timed_out() => "the controller's sync timeout ended it".to_owned(),
        Some(row) => format!("{}: {}", row.title(), gist(row.message())),
        None => gist(app.operation_message()).to_owned(),
    };
    let names_a_dead_server = named_in_failures(cx, app.0).iter().any(|server| cx.is_unready(server));
    Finding::on(app.0, format!("{headline}: {reason}"))
        .when(names_a_dead_server || !behind_failure(cx, app).is_empty(), Finding::unless_waiting)
        .field(app.0, "status.operationState.message")
        .by(Route::Through(Method::Argocd), Risk::Safe)
        .when(!has_its_kind_now, |finding| {
            finding.say(match app.has_timed_out() {
                true => "Repair what the sync waited for, or if it is only slow, raise controller.sync.timeout.seconds",
                false => "Repair what the message names, if that has not been done",
            })
        })
        .when(!app.is_syncing(), |finding| finding.automate(restart_sync(cx, app, "nothing else will try again")))
        .redeploy(app.0)
}
