use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding, Origin};
use objects::Object;

use crate::flux::controllers::{deployments, name_for};
use crate::flux::kinds::ALL_KINDS;
use crate::flux::view::Flux;
use crate::kubernetes::DEPLOYMENT;

pub(super) const RULE: Rule = Rule {
    id: "flux-not-reconciled",
    title: "No controller of Flux acts on an object",
    detects: "A source, Kustomization or HelmRelease that has no status, or whose attempt has far outlasted its \
              timeout. As a warning: one that has long left a new revision of its source untried. All that one \
              controller neglects are one cause.",
    why: "The controller is not installed, hangs, or does not watch the object's namespace or shard.",
    repair: "Read the controller's log, and check `--watch-all-namespaces` and `--watch-label-selector`.",
    subjects: Subjects::Unready(&ALL_KINDS),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let (flux, health, name) = (Flux(object), cx.unready(object)?, name_for(object)?);
    if flux.is_suspended() || flux.failure().is_some() || flux.fails_health_checks() {
        return None;
    }
    let controller = deployments(cx, object, name).first().copied();
    let is_absent = controller.is_none() && cx.facts.origin == Origin::Live && cx.is_complete(DEPLOYMENT, "");
    let absence = if is_absent { format!(", and the cluster has no Deployment {name}") } else { String::new() };
    let shard = object.label("sharding.fluxcd.io/key");
    let finding = Finding::on(object, format!("Flux does not act on {} ({}){absence}", object.title(), health.reason))
        .severity(health.impact)
        .unless_waiting()
        .may_settle()
        .since(health.since)
        .one_per(format!("{name}/{}", shard.unwrap_or_default()))
        .when_shared("Flux does not act on ", absence)
        .evidence(object, "state", &health.reason)
        .with(shard, |finding, key| finding.evidence(object, "metadata.labels[sharding.fluxcd.io/key]", key));
    Some(match controller {
        Some(controller) => finding.run(
            "Read the controller's log, and check that it watches this namespace and shard",
            cx.command("logs", controller.id(), &["--tail=50"]),
        ),
        None => finding.say(format!("Check that {name} is installed and running")),
    })
}
