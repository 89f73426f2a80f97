use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use api::Risk;
use api::ownership::Route;
use objects::Object;

use crate::kubernetes::likeness;
use crate::openshift::kinds::MACHINE;
use crate::openshift::machines::Machine;

pub(super) const RULE: Rule = Rule {
    id: "machine-failed",
    title: "A Machine has failed, or its provider keeps refusing it",
    detects: "A Machine in the phase Failed, one whose instance the provider refuses again and again, or one that the \
              provider cannot be asked about. Machines with the same error are one cause. A pod that one of their \
              nodes would take waits for them.",
    why: "A Failed Machine is never tried again, and its MachineSet goes on counting it as a replica.",
    repair: "Correct the set's `providerSpec`, or the quota or credentials in the cloud. Then delete the Failed \
             Machines, so that the set makes new ones. A Machine of the control plane has a procedure of its own.",
    subjects: Subjects::Unready(&[MACHINE]),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let machine = Machine(object);
    let (is_final, error) = (machine.phase() == "Failed", machine.error(cx));
    if !is_final && error.is_none() {
        return None;
    }
    let text = error.as_ref().map_or("it gives no reason", |error| error.text);
    let (one, several, why) = match () {
        () if machine.has_lost_instance() => ("has failed", "have failed", "the provider no longer has the instance"),
        () if is_final => ("has failed", "have failed", machine.gist(text)),
        () if machine.has_joined(cx) => ("cannot be looked after", "cannot be looked after", machine.gist(text)),
        () => ("gets no instance", "get no instance", machine.gist(text)),
    };
    let finding = Finding::on(object, format!("Machine {} {one}: {why}", machine.name()))
        .one_per(likeness(text, &[machine.name(), machine.set_name().unwrap_or_default()]))
        .when_shared("", format!(" {several}: {why}"))
        .when(!is_final, Finding::may_settle)
        .when(!is_final && machine.has_joined(cx), Finding::warning)
        .field(object, "status.phase")
        .field(object, "status.errorReason")
        .with(error, |finding, error| finding.evidence(object, error.field, error.text));
    let finding = match machine.set(cx) {
        _ if machine.has_lost_instance() => {
            finding.say("Find out in the provider's audit log what removed the instance")
        }
        _ if machine.unanswered().is_some() => {
            finding.say("Repair the Machine API's credentials for the provider, or its way there")
        }
        set => finding.change_of(
            set.unwrap_or(object),
            "correct the providerSpec, unless the message is about a quota, capacity or rights in the cloud",
        ),
    };
    Some(if is_final { replace(cx, machine, finding) } else { finding })
}

fn replace<'a>(cx: &Context<'a>, machine: Machine<'a>, finding: Finding<'a>) -> Finding<'a> {
    let node = machine.node(cx);
    if let Some(node) = node.filter(|node| node.down().is_none()) {
        return finding.warning().by(Route::Person, Risk::Destructive).say(format!(
            "Node {} still works, and deleting the Machine would drain and remove it. First check that the Machine API \
             looks in the right account and place",
            node.name()
        ));
    }
    if machine.is_control_plane() && machine.has_joined(cx) {
        return finding
            .by(Route::Person, Risk::Destructive)
            .say("Back up etcd, and follow the procedure for replacing an etcd member before deleting the Machine");
    }
    let then = if machine.set_name().is_some() { "its set makes a new one" } else { "then create it again" };
    finding.risk(if machine.has_joined(cx) { Risk::Destructive } else { Risk::Disruptive }).run(
        format!("Delete each Failed Machine, which is never tried again; {then}"),
        cx.command("delete", machine.id(), &[]),
    )
}
