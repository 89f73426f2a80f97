use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use objects::Object;

use crate::argocd::app::App;
use crate::argocd::health::is_only_out_of_sync;
use crate::argocd::kinds::APPLICATION;
use crate::argocd::sync::argocd_command;

pub(super) const RULE: Rule = Rule {
    id: "app-unhealthy",
    title: "Argo CD calls the app unhealthy",
    detects: "An app that is Degraded, Progressing or Unknown while none of its objects that were read is unready. \
              For an app on another cluster, this is all that can be said without `--fleet`.",
    why: "The fault lies in an object that was not read, or in a custom health check.",
    repair: "Look at the app's resource tree, or follow it to its cluster with `--fleet`.",
    subjects: Subjects::Unready(&[APPLICATION]),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let app = App(object);
    let state = cx.unready(object).filter(|_| !is_only_out_of_sync(app))?;
    let row = app.resources().find(|row| row.bad_health().is_some_and(|health| health != "Missing"));
    let culprit =
        row.map(|row| format!(": {} is {}", row.title(), row.bad_health().unwrap_or_default())).unwrap_or_default();
    let place = if app.deploys_to(cx) { String::new() } else { format!(" on cluster {}", app.destination()) };
    Some(
        Finding::on(object, format!("Application {} is {}{place}{culprit}", app.name(), app.health()))
            .severity(state.impact)
            .unless_waiting()
            .may_settle()
            .field(object, "status.health.status")
            .with(row, |finding, row| {
                finding.evidence(
                    object,
                    format!("status.resources[{}].health", row.name()),
                    row.0.str("health.message"),
                )
            })
            .run("See which object Argo CD means", format!("{} --output tree=detailed", argocd_command("get", app)))
            .when(!app.deploys_to(cx) && cx.links.spoke_of(object.id()).is_none(), |finding| {
                finding.say("Run refloat diagnose with --fleet, which follows the app to that cluster")
            }),
    )
}
