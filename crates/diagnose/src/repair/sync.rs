//! Ending and starting syncs, each at the risk that the app's state gives it.

use model::Object;
use model::change::{Action, Step};
use model::hook::{has_ended, is_a_run};
use model::report::Risk;
use model::text::mentions;
use model::views::{App, Job, Row};

use crate::context::Context;

/// Ends the running operation, if there is one.
pub(crate) fn terminate<'a>(cx: &Context<'a>, app: App<'a>) -> Option<Step> {
    let running = app.awaited().find(|&row| row.is_hook() && !app.live(cx, row).found().is_some_and(has_ended));
    let action = Action::Terminate { started: app.operation_started() };
    (app.is_syncing() && app.has("operation")).then(|| match running {
        Some(hook) => Step::new(app.0, action, format!("it is stuck; this also ends hook {}", hook.title()))
            .at_least(Risk::Disruptive),
        None => Step::new(app.0, action, "it will not end by itself, and no other can start meanwhile"),
    })
}

/// A full sync to what Git holds now.
pub(crate) fn sync<'a>(cx: &Context<'a>, app: App<'a>, reason: &str) -> Step {
    let by_hand = (!app.auto_syncs()).then_some("the app is otherwise synced by hand");
    weighed(cx, app, Action::sync(app), reason, by_hand)
}

fn weighed<'a>(cx: &Context<'a>, app: App<'a>, action: Action, reason: &str, doubt: Option<&str>) -> Step {
    // A hook that Argo CD could not release is marked as failed, however it ended.
    let has_failed = |row: Row<'a>| {
        let live = app.live(cx, row).found();
        let is_marked =
            matches!(row.0.str("hookPhase"), "Failed" | "Error") && !mentions(row.message(), &["finalizer"]);
        row.is_hook()
            && (is_marked || live.is_some_and(|hook| Job(hook).failure().is_some() || hook.phase() == "Failed"))
    };
    let doubts = [
        app.was_stopped().then_some("someone stopped the last sync"),
        (app.is_failing() && app.results().any(has_failed)).then_some("a hook that failed runs again"),
        app.replaces_objects(cx).then_some("it replaces objects"),
        cx.is_outside_window(app).then_some("its sync window lets only manual syncs through"),
        doubt,
    ];
    match doubts.into_iter().flatten().next() {
        Some(doubt) => Step::new(app.0, action, format!("{reason}; {doubt}")).at_least(Risk::Disruptive),
        None => Step::new(app.0, action, reason),
    }
}

pub(crate) fn restart<'a>(cx: &Context<'a>, app: App<'a>, reason: &str) -> Vec<Step> {
    terminate(cx, app).into_iter().chain([sync(cx, app, reason)]).collect()
}

/// For a fault whose cure lies elsewhere. A sync is no use before that, and a new commit is the only sign of it.
pub(crate) fn restart_once_changed<'a>(cx: &Context<'a>, app: App<'a>) -> Vec<Step> {
    if app.has_newer_commit() {
        return restart(cx, app, "Git has a newer commit, which may hold the cure");
    }
    let steps = restart(cx, app, "to try again").into_iter();
    steps.map(|step| step.only_if("what made it fail has been changed")).collect()
}

/// Ends a sync that has lost its way, does `between`, and starts it again. Without auto-sync, the commit stays
/// the one that a person chose.
pub(crate) fn restart_same_commit<'a>(cx: &Context<'a>, app: App<'a>, between: Vec<Step>) -> Vec<Step> {
    const REASON: &str = "to deploy what is behind it";
    let revisions: Vec<String> = app.operation_revisions().into_iter().map(String::from).collect();
    let again = if app.auto_syncs() || revisions.is_empty() {
        sync(cx, app, REASON)
    } else {
        let action = Action::sync_to(app, revisions, true);
        weighed(
            cx,
            app,
            action,
            REASON,
            app.has("refloat.sourceChanges").then_some("the app's source has changed since"),
        )
    };
    terminate(cx, app).into_iter().chain(between).chain([again]).collect()
}

/// Clears a finished hook away. Other kinds of hook, such as a Role, are left for the next sync to replace.
pub(crate) fn release_hook(hook: &Object) -> Vec<Step> {
    let is_held = hook.finalizers().any(|name| name == App::HOOK_FINALIZER);
    let unhold = Action::RemoveFinalizer { finalizer: App::HOOK_FINALIZER.into() };
    let steps = [
        is_held.then(|| Step::new(hook, unhold, "no sync needs the hook's result any more")),
        is_a_run(hook).then(|| Step::new(hook, Action::DELETE, "so that the next sync runs it afresh")),
    ];
    steps.into_iter().flatten().collect()
}
