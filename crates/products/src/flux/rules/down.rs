use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use objects::Object;

use crate::flux::controllers::{deployments, needed_by};
use crate::flux::kinds::ALL_KINDS;
use crate::flux::view::Flux;
use crate::kubernetes::scale_up;

pub(super) const RULE: Rule = Rule {
    id: "flux-down",
    title: "A controller of Flux is not running",
    detects: "The source, kustomize or helm controller is scaled to zero, and an object needs it. If the controller \
              has a failing pod, that pod's fault is the cause instead, and it blocks those objects.",
    why: "Without its controller an object's status is frozen: it can show Ready while nothing is fetched, applied \
          or deleted.",
    repair: "Scale the controller up again by hand. If Flux manages itself, it cannot undo that while it is down.",
    subjects: Subjects::Every(&ALL_KINDS),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    if Flux(object).is_suspended() && !object.is_terminating() {
        return None;
    }
    let mut needed = needed_by(object).map(|name| deployments(cx, object, name));
    let controller = needed.find_map(|all| {
        all.first().copied().filter(|_| all.iter().all(|deployment| deployment.int("spec.replicas") == Some(0)))
    })?;
    let step =
        scale_up(controller, "nothing moves without it").map(|step| step.only_if("Flux was not stopped on purpose"));
    Some(
        Finding::on(controller, format!("Flux is down: {} is scaled to zero", controller.title()))
            .field(controller, "spec.replicas")
            .automate(step)
            .run(
                "Unless it was stopped on purpose, scale it up",
                cx.command("scale", controller.id(), &["--replicas=1"]),
            ),
    )
}
