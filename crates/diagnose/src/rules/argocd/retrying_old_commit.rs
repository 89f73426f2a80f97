use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    id: "retrying-old-commit",
    title: "A sync keeps retrying a commit that has been replaced",
    detects: "An operation in retry whose revision is no longer the one that the source points at.",
    why: "Retries keep their commit unless `retry.refresh` is set, so a pushed repair is never tried. With a \
          negative retry limit that lasts for ever.",
    repair: "Terminate the operation and sync. From Argo CD 3.2, `retry.refresh: true` prevents it.",
    subjects: Unready(&[APPLICATION]),
    check: One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let app = App(object);
    let refreshes = app.flag("status.operationState.operation.retry.refresh");
    let short = |commits: Vec<&str>| enumerate(commits.iter().map(|commit| short_commit(commit)));
    (app.is_retrying() && app.has_newer_commit() && !refreshes).then(|| {
        Finding::on(
            object,
            format!(
                "Application {} keeps retrying commit {}, although Git has moved on to {}",
                app.name(),
                short(app.operation_revisions()),
                short(app.revisions())
            ),
        )
        .field(object, "status.operationState.message")
        .field(object, "status.operationState.retryCount")
        .by(Route::Through(Method::Argocd), Risk::Safe)
        .automate(repair::restart(cx, app, "a new sync takes the newer commit"))
        .resync(app)
    })
}
