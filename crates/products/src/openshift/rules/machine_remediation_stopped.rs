use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use api::Risk;
use objects::Object;

use crate::openshift::kinds::MACHINE_HEALTH_CHECK;

pub(super) const RULE: Rule = Rule {
    id: "machine-remediation-stopped",
    title: "A MachineHealthCheck has stopped replacing Machines",
    detects: "`RemediationAllowed=False` on a MachineHealthCheck that is not paused. If its Machines or their nodes \
              show a fault, that is the cause instead.",
    why: "Once more Machines are unhealthy than `maxUnhealthy` allows, none is replaced.",
    repair: "Repair the Machines, or correct `maxUnhealthy` and the conditions that count as unhealthy.",
    subjects: Subjects::Unready(&[MACHINE_HEALTH_CHECK]),
    check: Check::One(check),
};

fn check<'a>(_: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let refusal = object.when_not("RemediationAllowed")?;
    Some(
        Finding::on(object, format!("{} replaces no Machine: {}", object.title(), refusal.explanation()))
            .warning()
            .unless_waiting()
            .may_settle()
            .condition(object, refusal)
            .field(object, "spec.maxUnhealthy")
            .risk(Risk::Destructive)
            .say("Find out which of its Machines it takes for unhealthy, and why")
            .change("raise maxUnhealthy, but only if all those Machines may be deleted at once"),
    )
}
