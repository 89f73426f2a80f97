use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use api::Risk;
use api::ownership::Route;
use objects::Object;
use objects::text::mentions;

use crate::argocd::app::{App, Row, result_field};
use crate::argocd::hook;
use crate::argocd::kinds::APPLICATION;
use crate::argocd::sync::{argocd_command, release_hook, restart_same_commit};
use crate::argocd::waits;
use crate::kubernetes::{Denial, Job, admission_denial};

pub(super) const RULE: Rule = Rule {
    id: "hook-not-released",
    title: "A hook has finished, and the sync has not moved on",
    detects: "The operation still waits for a Job that is Complete or Failed, or it failed because Argo CD could \
              not remove its hook finalizer.",
    why: "Argo CD puts a finalizer on every hook and removes it with a full update, which needs the `update` \
          verb and passes through admission. Until then nothing behind the hook deploys.",
    repair: "In this order: repair the cause, terminate the sync, remove that one finalizer, delete the hook, \
             sync. Removing the finalizer first can leave the sync waiting for a hook that has vanished.",
    subjects: Subjects::Unready(&[APPLICATION]),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let app = App(object);
    let is_refused =
        |row: &Row<'_>| app.is_failing() && mentions(row.message(), &["hook finalizer", "remove finalizer"]);
    let has_ended = |row: &Row<'a>| app.live(cx, *row).found().is_some_and(hook::has_ended);
    let is_frozen = waits::is_frozen(cx, app);
    let refused = app.results().filter(|row| row.is_hook()).find(is_refused);
    let row = refused.or_else(|| app.awaited().filter(|row| row.is_hook() && !is_frozen).find(has_ended))?;
    let hook = app.live(cx, row).found();
    let why = match refused.map(|row| (admission_denial(row.message()), Denial::parse(row.message()))) {
        Some((Some((who, _)), _)) => format!("{who} refuses to let Argo CD remove its finalizer"),
        Some((_, Some(denial))) => format!("Argo CD may not {} to remove its finalizer", denial.action()),
        Some(_) => "Argo CD cannot remove its finalizer".to_owned(),
        None => format!("the sync of {} still waits for it", app.name()),
    };
    Some(
        Finding::on(hook.unwrap_or(object), format!("hook {} has finished, but {why}", row.title()))
            .when(refused.is_none(), |finding| finding.may_settle().field(object, "status.operationState.message"))
            .when(refused.is_some(), |finding| {
                finding
                    .evidence(object, result_field(row), row.message())
                    .say("Let Argo CD's controller update the hook, or every sync will end here")
            })
            .with(hook.and_then(|hook| Some((hook, Job(hook).ending()?))), |finding, (hook, ending)| {
                finding.condition(hook, ending)
            })
            .by(Route::Direct, Risk::Safe)
            .automate(restart_same_commit(cx, app, hook.map(release_hook).unwrap_or_default()))
            .when(app.is_syncing(), |finding| {
                finding.run("End the sync, and wait until its operation is gone", argocd_command("terminate-op", app))
            })
            .with(hook, |finding, hook| super::release(cx, finding, hook))
            .run("Start a full sync", argocd_command("sync", app)),
    )
}
