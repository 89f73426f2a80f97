use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use api::Risk;
use api::ownership::{Method, Route};
use objects::Object;

use crate::openshift::kinds::MACHINE;
use crate::openshift::machines::Machine;
use crate::openshift::machines::waits::controllers;

pub(super) const RULE: Rule = Rule {
    id: "machine-not-provisioned",
    title: "A Machine is being provisioned, or stays so",
    detects: "A Machine that is Provisioning or has no phase, and no error. It is `info` for twenty minutes, on bare \
              metal for an hour. The Machines of one set are one cause. If the Machine API's controllers or its \
              BareMetalHost have a fault, that is the cause instead.",
    why: "The Machine API waits without limit for the instance to get an address.",
    repair: "Read the machine controller's log, and look at the instance in the provider's console.",
    subjects: Subjects::Unready(&[MACHINE]),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let machine = Machine(object);
    if machine.phase() == "Provisioned" {
        return None;
    }
    let stopped = controllers(cx, object).filter(|controllers| controllers.int("spec.replicas") == Some(0));
    let is_on_time = stopped.is_none() && super::is_on_time(cx, object);
    let state = match machine.phase() {
        _ if stopped.is_some() => "the Deployment machine-api-controllers is scaled to zero",
        _ if is_on_time => "the instance is being made",
        "" => "no controller has looked at it",
        _ if machine.when("InstanceExists").is_some() => "the instance exists, but has been given no address",
        _ => "the provider has made no instance, and gives no reason",
    };
    let log = ["logs", "deployment/machine-api-controllers", "-c", "machine-controller", "-n", object.namespace()];
    Some(
        Finding::on(object, format!("Machine {} is not provisioned yet: {state}", machine.name()))
            .one_per(format!("{}/{is_on_time}", machine.set_name().unwrap_or(machine.0.name())))
            .when_shared("", format!(" are not provisioned yet: {state}"))
            .unless_waiting()
            .when(is_on_time, Finding::advancing)
            .evidence(object, "status.phase", machine.text("status.phase").unwrap_or("none"))
            .with(machine.0.condition("InstanceExists"), |finding, exists| finding.condition(object, exists))
            .with(cx.events(object).into_iter().take(1), |finding, event| finding.event(object, event))
            .by(Route::Through(Method::Operator), Risk::Safe)
            .run("Read the machine controller's log", cx.client(&log))
            .when(!is_on_time, |finding| {
                finding.say("If the instance exists, open its console: it may not boot, or get no address by DHCP")
            }),
    )
}
