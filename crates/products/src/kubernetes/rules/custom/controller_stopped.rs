use analysis::health::State;
use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use objects::Object;

use crate::kubernetes::custom::controllers_of;

pub(super) const RULE: Rule = Rule {
    id: "controller-stopped",
    title: "An operator is scaled to zero",
    detects: "A custom resource that is still on its way, or whose latest change is not observed, while every workload \
              of its operator is scaled to zero. A pack names those workloads, or else they are told by the name \
              under which the status was written, or by the API group.",
    why: "Nothing works on the operator's objects, and their status stays as it was.",
    repair: "Find out who scaled it down and why, and then scale it up.",
    subjects: Subjects::Unready(&[]),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let health = cx.unready(object).filter(|health| health.state == State::Progressing || object.is_unobserved())?;
    if health.state == State::Suspended || !cx.registry.leaves_to_convention(object.kind()) {
        return None;
    }
    let controllers = controllers_of(cx, object);
    let first = *controllers.first().filter(|_| controllers.iter().all(|one| one.int("spec.replicas") == Some(0)))?;
    Some(
        Finding::on(
            first,
            format!("{} is scaled to zero, so nothing works on the objects of its operator", first.title()),
        )
        .warning()
        .may_settle()
        .field(first, "spec.replicas")
        .evidence(object, "state", &health.reason)
        .change("scale it up again, once you know why it was stopped"),
    )
}
