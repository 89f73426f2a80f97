use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use objects::Object;

use crate::kubernetes::kinds::DEPLOYMENT;

pub(super) const RULE: Rule = Rule {
    id: "rollout-paused",
    title: "A paused Deployment has a change that is not rolled out",
    detects: "A Deployment with `spec.paused` whose pods do not all have its present template.",
    why: "It looks healthy, while the change never takes effect.",
    repair: "Resume it, unless someone has paused it on purpose. `fix` leaves that decision to you.",
    subjects: Subjects::Every(&[DEPLOYMENT]),
    check: Check::One(check),
};

fn check<'a>(_: &Context<'a>, deployment: &'a Object) -> Option<Finding<'a>> {
    let (updated, wanted) = (deployment.count("status.updatedReplicas"), deployment.int("spec.replicas").unwrap_or(1));
    let paused = deployment.condition("Progressing").filter(|progress| progress.reason() == "DeploymentPaused")?;
    if !deployment.flag("spec.paused") || updated >= wanted || deployment.is_terminating() {
        return None;
    }
    let summary =
        format!("{} is paused, and only {updated} of {wanted} pods have its present template", deployment.title());
    let has_pods = deployment.count("status.replicas") > 0;
    Some(
        Finding::on(deployment, summary)
            .warning()
            .when(has_pods, Finding::side_note)
            .may_settle()
            .since(paused.since())
            .field(deployment, "spec.paused")
            .change("remove spec.paused, unless it was paused on purpose"),
    )
}
