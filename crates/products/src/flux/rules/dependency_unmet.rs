use std::time::Duration;

use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use objects::Object;

use crate::flux::actions::sync_command;
use crate::flux::kinds::APPLIERS;
use crate::flux::view::Flux;

pub(super) const RULE: Rule = Rule {
    id: "flux-dependency-unmet",
    title: "A Kustomization or HelmRelease waits for a dependency that has no fault",
    detects: "An object that waits for its dependencies, none of which is failing. While one of them is being \
              reconciled or has just become ready, it is `info`. Otherwise a `readyExpr` is false, or the controller \
              has not looked again.",
    why: "After each commit Flux takes the dependencies in turn, and looks at those that wait every 30 seconds.",
    repair: "Wait. If a `readyExpr` is named, make the dependency meet it, or correct it.",
    subjects: Subjects::Unready(&APPLIERS),
    check: Check::One(check),
};

/// How long a controller may take to notice that a dependency has become ready.
const NOTICE: Duration = Duration::from_secs(120);

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let flux = Flux(object);
    let failure = flux.failure().filter(|_| flux.waits_for_dependency())?;
    let is_by_expression = failure.message().contains("readyExpr");
    let has_just_become_ready =
        |other: &Object| other.when("Ready").is_some_and(|ready| cx.age(ready.since()).is_none_or(|age| age < NOTICE));
    let mut dependencies = flux.dependencies().filter_map(|id| cx.object(&id));
    let is_moving =
        dependencies.any(|other| cx.pending(other).is_some() || (has_just_become_ready(other) && !is_by_expression));
    let finding = super::failed(flux, failure, format!("{} is waiting: {}", object.title(), failure.message()));
    Some(match finding.unless_waiting() {
        finding if is_moving => finding.advancing().say("Wait: Flux is working through its dependencies"),
        finding if is_by_expression => {
            finding.may_settle().change("make the dependency meet the readyExpr in spec.dependsOn, or correct that")
        }
        finding => {
            finding.may_settle().symptom().run("Have Flux look at its dependencies again", sync_command(cx, object))
        }
    })
}
