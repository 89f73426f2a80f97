use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use api::Risk;
use api::ownership::Route;
use objects::Object;

use crate::openshift::kinds::MACHINE;
use crate::openshift::machines::Machine;

pub(super) const RULE: Rule = Rule {
    id: "machine-without-node",
    title: "A Machine has its instance, and no node joins",
    detects: "A Machine that is Provisioned. It is `info` for twenty minutes, on bare metal for an hour. The Machines \
              of one set are one cause. If its kubelet's certificate is pending or the machine config server is down, \
              that is the cause instead.",
    why: "The instance is paid for and runs nothing. It never got as far as asking for a certificate, so the fault \
          lies in its boot or its network.",
    repair: "Read the instance's console. Check its boot image, its user data, and its way to the API's internal \
             address on the ports 22623 and 6443.",
    subjects: Subjects::Unready(&[MACHINE]),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let machine = Some(Machine(object)).filter(|machine| machine.phase() == "Provisioned")?;
    let is_on_time = super::is_on_time(cx, object);
    let state = match is_on_time {
        true => "no node yet: the instance is booting",
        false => "no node has joined, and no certificate request for one is in sight",
    };
    Some(
        Finding::on(object, format!("Machine {} is Provisioned, but {state}", machine.name()))
            .one_per(format!("{}/{is_on_time}", machine.set_name().unwrap_or(machine.0.name())))
            .when_shared("", format!(" are Provisioned, but {state}"))
            .unless_waiting()
            .when(is_on_time, Finding::advancing)
            .field(object, "status.phase")
            .field(object, "status.addresses")
            .by(Route::Person, Risk::Safe)
            .say(match is_on_time {
                true => "Wait: this is slow work",
                false => {
                    "Read the instance's console. Ignition must reach the API's internal address on port 22623 and \
                     trust it, with the set's user data and a boot image that is new enough"
                }
            }),
    )
}
