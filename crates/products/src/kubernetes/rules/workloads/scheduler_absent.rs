use std::time::Duration;

use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use objects::Object;

use crate::kubernetes::kinds::POD;
use crate::kubernetes::scheduling::{DEFAULT_SCHEDULER, awaited_scheduler};
use crate::kubernetes::views::Pod;

pub(super) const RULE: Rule = Rule {
    id: "scheduler-absent",
    title: "No scheduler looks at a pod",
    detects: "A pod that has neither a node nor a verdict, although a scheduler gives one within seconds. All pods of \
              one `schedulerName` are one cause. If the scheduler's own pods are failing, they are the cause instead.",
    why: "The pod stays Pending without any Event.",
    repair: "Correct `schedulerName`, or bring the scheduler back.",
    subjects: Subjects::Unready(&[POD]),
    check: Check::One(check),
};

const PATIENCE: Duration = Duration::from_secs(15);

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let name =
        awaited_scheduler(cx, Pod(object)).filter(|_| cx.age(object.created()).is_none_or(|age| age >= PATIENCE))?;
    let workload = cx.workload_of(object);
    let finding = match name {
        DEFAULT_SCHEDULER => Finding::on(
            workload,
            format!("the scheduler is not running: it has never looked at the pod of {}", workload.title()),
        )
        .when_shared("the scheduler is not running: it has never looked at the pods of ", "")
        .say("Bring back kube-scheduler on the control plane"),
        _ => Finding::on(
            workload,
            format!("{} has the schedulerName {name}, and no scheduler of that name is running", workload.title()),
        )
        .when_shared("", format!(" have the schedulerName {name}, and no scheduler of that name is running"))
        .change(format!("correct or remove its schedulerName, or start {name}")),
    };
    Some(finding.unless_waiting().may_settle().one_per(name).evidence(
        object,
        "status",
        "Pending, with no node and no PodScheduled condition",
    ))
}
