use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use objects::Object;
use objects::text::enumerate;

use crate::kubernetes::kinds::POD;

pub(super) const RULE: Rule = Rule {
    id: "scheduling-gated",
    title: "A scheduling gate holds a pod",
    detects: "A pod that still has `schedulingGates` after the grace period. A pod in a queue of Kueue is `info`.",
    why: "The scheduler does not look at the pod until a controller has removed each gate.",
    repair: "Start the controller that removes the gate, or take the gate out of the template.",
    subjects: Subjects::Unready(&[POD]),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, pod: &'a Object) -> Option<Finding<'a>> {
    let gates: Vec<&str> = pod.list("spec.schedulingGates").iter().map(|gate| gate.str("name")).collect();
    let workload = Some(pod).filter(|_| !gates.is_empty()).map(|pod| cx.workload_of(pod))?;
    let is_queued = gates.iter().all(|gate| gate.starts_with("kueue.x-k8s.io/"));
    let summary =
        format!("{} is held by the scheduling gate {}, which nothing has removed", workload.title(), enumerate(&gates));
    Some(
        Finding::on(workload, summary)
            .may_settle()
            .when(is_queued, Finding::advancing)
            .field(pod, "spec.schedulingGates")
            .change("take the gate out of its template, or start the controller that removes it"),
    )
}
