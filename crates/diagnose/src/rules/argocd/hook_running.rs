use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    id: "hook-running",
    title: "The sync waits for a hook that does not end",
    detects: "A hook Job that is still running, with nothing wrong on its pod.",
    why: "There is no sync timeout by default, so a script that polls for something that never comes holds the \
          app for ever.",
    repair: "Read the hook's log to see what it waits for. Give the Job an `activeDeadlineSeconds`.",
    subjects: Unready(&[JOB]),
    check: One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let app = super::running_hook(cx, object).filter(|_| Job(object).ending().is_none())?;
    Some(
        Finding::on(
            object,
            format!("hook {} is still running, and the sync of {} waits for it", object.title(), app.name()),
        )
        .residual()
        .settling()
        .only_if_blocking()
        .field(app.0, "status.operationState.message")
        .run("See what it waits for", cx.command("logs", object.id(), &["--all-containers", "--tail=50"]))
        .run("If it can never finish, end the sync, which deletes the hook", cx.argocd("terminate-op", app))
        .automate(repair::restart_once_changed(cx, app))
        .risk(Risk::Disruptive),
    )
}
