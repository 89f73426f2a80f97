use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use api::Risk;
use api::ownership::{Method, Route};
use objects::Object;

use crate::kubernetes::NODE;
use crate::openshift::kinds::{CONTROL_PLANE_SET, MACHINE_SET};
use crate::openshift::machines::waits::members;

pub(super) const RULE: Rule = Rule {
    id: "machine-set-degraded",
    title: "A set lacks Machines, and no Machine shows why",
    detects: "A MachineSet with too few ready replicas, or an active ControlPlaneMachineSet that is degraded or is \
              replacing Machines, when none of their Machines or nodes is unready. A replacement is `info` for \
              an hour.",
    why: "The cluster has less capacity than it asked for. A degraded ControlPlaneMachineSet replaces nothing, and \
          degrades its ClusterOperator.",
    repair: "Repair what the message names. Replace a Machine whose node is gone.",
    subjects: Subjects::Unready(&[MACHINE_SET, CONTROL_PLANE_SET]),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, set: &'a Object) -> Option<Finding<'a>> {
    let finding = if set.kind() == MACHINE_SET { of_workers(cx, set)? } else { of_control_plane(cx, set)? };
    Some(finding.warning().unless_waiting().by(Route::Through(Method::Operator), Risk::Disruptive))
}

fn of_workers<'a>(cx: &Context<'a>, set: &'a Object) -> Option<Finding<'a>> {
    let state = &cx.unready(set)?.reason;
    let short = |why: &str| {
        Finding::on(set, format!("{} has {state}: {why}", set.title())).may_settle().evidence(
            set,
            "status.readyReplicas",
            set.count("status.readyReplicas").to_string(),
        )
    };
    let has_lost_node = |machine: &&Object| {
        machine.text("status.nodeRef.name").is_some_and(|name| cx.lookup(NODE, "", name).is_absent())
    };
    if let Some(machine) = members(cx, set).filter(|machine| !machine.is_terminating()).find(has_lost_node) {
        return Some(
            short(&format!("node {} of Machine {} is gone", machine.str("status.nodeRef.name"), machine.name()))
                .field(machine, "status.nodeRef.name")
                .say("Restart the instance, so that its kubelet registers again, or replace the Machine"),
        );
    }
    let event = cx.events(set).into_iter().next();
    let why = set.text("status.errorMessage").or(event.map(|event| event.str("message")));
    let log = ["logs", "deployment/machine-api-controllers", "-c", "machineset-controller", "-n", set.namespace()];
    Some(
        short(why.unwrap_or("no Machine in sight shows why"))
            .when(why.is_none(), Finding::symptom)
            .with(event, |finding, event| finding.event(set, event))
            .run("Read the log of the sets' controller", cx.client(&log)),
    )
}

fn of_control_plane<'a>(cx: &Context<'a>, set: &'a Object) -> Option<Finding<'a>> {
    let failure = set.when("Error").or(set.when("Degraded")).or(set.when_not("Available"));
    let condition = failure.or(set.when("Progressing"))?;
    let state = if failure.is_some() { "is degraded" } else { "is replacing Machines" };
    let advice = match condition.reason() {
        "UnmanagedNodes" => "Give each node of the control plane its Machine again, or remove the Node if it is gone",
        "NoReadyMachines" => {
            "Check that the control plane's Machines have the set's labels, and are linked to their nodes"
        }
        "ExcessIndexes" | "ExcessUpdatedReplicas" => {
            "Find the Machine that is one too many, and check etcd before removing it"
        }
        _ => "Read the log of control-plane-machine-set-operator",
    };
    Some(
        Finding::on(set, format!("{} {state}: {}", set.title(), condition.explanation()))
            .may_settle()
            .when(failure.is_none() && cx.is_recent(condition.since()), Finding::advancing)
            .condition(set, condition)
            .say(advice),
    )
}
