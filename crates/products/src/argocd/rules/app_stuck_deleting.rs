use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding, Lookup};
use api::Risk;
use api::change::{Action, Step};
use api::ownership::{Method, Route};
use objects::Object;
use objects::text::enumerate;

use super::confirmation_pending::unconfirmed_deletion;
use crate::argocd::app::{App, Row};
use crate::argocd::kinds::APPLICATION;
use crate::argocd::sync::{argocd_command, terminate_step};
use crate::argocd::waits::is_frozen;
use crate::kubernetes::gist;

pub(super) const RULE: Rule = Rule {
    id: "app-stuck-deleting",
    title: "An Application stays Terminating",
    detects: "A deleted Application that still has an operation, has a DeletionError, or waits for nothing that \
              can be seen. If one of its objects is held by a finalizer, or a PreDelete or PostDelete hook has not \
              finished, that is the cause instead.",
    why: "Argo CD does not start deleting while an operation exists, and sets no condition while it waits. \
          Delete hooks are rendered from Git at that moment, so they need the repository.",
    repair: "Terminate the operation, or repair what the error names. Removing the app's finalizer leaves its \
             objects running with no owner.",
    subjects: Subjects::Terminating(&[APPLICATION]),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let app = App(object);
    if unconfirmed_deletion(cx, app).is_some() || is_frozen(cx, app) {
        return None;
    }
    let finding = |why: &str| {
        Finding::on(object, format!("Application {} is not being deleted: {why}", app.name()))
            .field(object, "metadata.finalizers")
    };
    if app.has("operation") {
        return Some(
            finding("a sync is still running")
                .may_settle()
                .field(object, "status.operationState.message")
                .by(Route::Through(Method::Argocd), Risk::Disruptive)
                .run("End the sync; the deletion then starts by itself", argocd_command("terminate-op", app))
                .automate(terminate_step(cx, app).map(|step| step.at_least(Risk::Disruptive))),
        );
    }
    if let Some(error) = app.condition("DeletionError") {
        return Some(
            finding(gist(error.message()))
                .unless_waiting()
                .condition(object, error)
                .say("Repair what the error names; Argo CD tries again by itself"),
        );
    }
    let is_out_of_sight = |row: Row<'a>| row.is_hook() && matches!(app.live(cx, row), Lookup::Unknown);
    if app.has_delete_hooks() && !app.is_skipped() && (!app.deploys_to(cx) || app.resources().any(is_out_of_sight)) {
        return Some(
            finding("Argo CD has delete hooks to run for it, which were not read")
                .unless_waiting()
                .may_settle()
                .run("Find its PreDelete or PostDelete hook, and let that finish", argocd_command("resources", app)),
        );
    }
    let finalizers: Vec<&str> = app.finalizers().filter(|name| name.contains("argocd.argoproj.io")).collect();
    let why = match finalizers.as_slice() {
        [] => return None,
        _ if app.is_skipped() => "it is annotated skip-reconcile".to_owned(),
        [finalizer] => format!("finalizer {finalizer} is still there"),
        several => format!("finalizers {} are still there", enumerate(several)),
    };
    let strip = |finalizer: &&str| {
        Step::new(object, Action::RemoveFinalizer { finalizer: (*finalizer).into() }, "no controller acts on it")
            .losing("its delete hooks and its cascade: the app's objects stay behind, with nothing to manage them")
            .only_if("Argo CD is gone for good")
    };
    Some(
        finding(&why)
            .unless_waiting()
            .may_settle()
            .by(Route::Person, Risk::Destructive)
            .automate(finalizers.iter().map(strip))
            .run("See what is left, and check that Argo CD's controller runs", argocd_command("resources", app))
            // The finalizers are removed from the last to the first, so that each is still at the index that its
            // command names.
            .with(finalizers.iter().rev(), |finding, finalizer| {
                finding.run(
                    "Only if Argo CD is gone for good, let the app go and leave its objects behind",
                    cx.remove_finalizer(object, finalizer),
                )
            }),
    )
}
