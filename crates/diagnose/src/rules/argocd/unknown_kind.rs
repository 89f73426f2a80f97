use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    id: "unknown-kind",
    title: "The app holds a kind that the cluster does not have",
    detects: "A sync that failed on a missing CRD or API version. If an operator that is being installed would \
              bring it, or another app declares it, the app waits for that instead. Before a bundle is unpacked \
              that link rests on the package's name.",
    why: "Argo CD checks every object of every wave against discovery before it applies anything, so one \
          unknown kind fails the whole sync, even if the app's own Subscription would install it.",
    repair: "Install the operator first, from another app. Within one app, mark the object \
             `SkipDryRunOnMissingResource=true`, put it in a later wave, and allow retries.",
    subjects: Unready(&[APPLICATION]),
    check: One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let app = App(object);
    let is_still_unknown = |row: &Row<'_>| {
        !app.deploys_to(cx) || cx.serves(row.kind()) != Some(true) || row.message().contains("could not find version")
    };
    let row = app
        .failed_results()
        .filter(|row| app.is_failing() && waits::argocd::is_unknown_kind(*row))
        .find(is_still_unknown)?;
    let kind = row.kind();
    let own_operator =
        app.resources().find(|other| other.kind() == SUBSCRIPTION && model::packages::provides(other.name(), kind));
    let package = model::packages::known_providers(kind).next().map(|name| format!(" ({name})")).unwrap_or_default();
    let finding =
        Finding::on(object, format!("Application {} holds kind {kind}, which the cluster does not serve", app.name()))
            .when(!waits::argocd::behind_failure(cx, app).is_empty(), Finding::residual)
            .when(app.is_syncing() && own_operator.is_none(), Finding::settling)
            .evidence(object, result_field(row), row.message())
            .by(Route::Git, Risk::Safe);
    let later_than = |operator: Row<'_>| {
        let declared = app.resources().find(|other| other.id() == row.id()).map(Row::wave);
        let wave = operator.wave().saturating_add(1).max(declared.unwrap_or(i64::MIN)).to_string();
        patch::annotations(&[("sync-options", "SkipDryRunOnMissingResource=true"), ("sync-wave", &wave)])
    };
    let cure = match own_operator {
        Some(operator) => format!(
            "In Git, add SkipDryRunOnMissingResource=true to the annotation argocd.argoproj.io/sync-options of {}, \
             and give it a later wave than {}: until then the sync fails before it installs that operator",
            row.title(),
            operator.title()
        ),
        None => format!("Install the operator or CRD that provides {kind}{package}, or correct the apiVersion in Git"),
    };
    let patch = own_operator.map(|operator| patch::set(cx, &row.id_in(cx), later_than(operator)));
    Some(finding.patch(patch).say(cure).resync(app))
}
