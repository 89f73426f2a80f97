use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding, Lookup};
use objects::Object;
use objects::text::{did_you_mean, enumerate};

use crate::kubernetes::addresses::{class_name, class_of, complaint, has_address, ingress_controllers};
use crate::kubernetes::kinds::{INGRESS, INGRESS_CLASS};
use crate::kubernetes::messages::{gist, likeness};

pub(super) const RULE: Rule = Rule {
    id: "ingress-without-address",
    title: "An Ingress gets no address",
    detects: "An Ingress with no address in its status, if an app waits for it or its controller warns about it. The \
              Ingresses of one class are one cause. If the controller is down, or its own Service has no address, that \
              is the cause instead.",
    why: "Argo CD calls the Ingress Progressing until it has an address, even if requests get through.",
    repair: "Name a class that exists, and have its controller publish its address.",
    subjects: Subjects::Unready(&[INGRESS]),
    check: Check::One(check),
};

/// Whether some Ingress of a class has an address.
struct Publishes(bool);

fn check<'a>(cx: &Context<'a>, ingress: &'a Object) -> Option<Finding<'a>> {
    let (name, class, event) = (class_name(ingress), class_of(cx, ingress), complaint(cx, ingress));
    let lacks = |why: &str| {
        Finding::on(ingress, format!("Ingress {} has no address: {why}", ingress.name()))
            .when_shared("", format!(" have no address: {why}"))
            .warning()
            .unless_waiting()
            .may_settle()
            .evidence(ingress, "status.loadBalancer.ingress", "none")
            .field(ingress, "spec.ingressClassName")
    };
    if let Some(event) = event {
        let fault = likeness(event.str("message"), &[ingress.name()]);
        let finding = lacks(gist(event.str("message"))).one_per(fault).event(ingress, event);
        return Some(finding.say("Repair what its controller's message names"));
    }
    let publishes = cx.remember(name.unwrap_or_default().into(), || {
        Publishes(cx.all(INGRESS).any(|other| class_name(other) == name && has_address(other)))
    });
    let classes = || cx.all(INGRESS_CLASS).map(Object::name);
    let controller = ingress_controllers(cx, ingress).into_iter().next();
    let finding = match (class, name, controller) {
        _ if publishes.0 => lacks("its controller has given one to other Ingresses, and passes this one over")
            .say("Read the controller's log, and check which namespaces it watches"),
        (.., Some(workload)) if workload.int("spec.replicas") == Some(0) => {
            lacks(&format!("its controller, {}, is scaled to zero", workload.title()))
                .say(format!("Scale {workload} up"))
        }
        (Lookup::Absent, Some(name), _) => {
            lacks(&format!("IngressClass {name} does not exist{}", did_you_mean(name, classes())))
                .evidence(ingress, "classes in sight", enumerate(classes()))
                .change("name a class that exists, or install a controller for this one")
        }
        (Lookup::Absent, None, _) => lacks("it names no IngressClass, and none is the default")
            .evidence(ingress, "classes in sight", enumerate(classes()))
            .change("set ingressClassName, or mark a class as the default"),
        (.., Some(workload)) => lacks(&format!("its controller, {}, runs but publishes none", workload.title()))
            .change_of(workload, how_to_publish(workload)),
        (.., None) => lacks("no controller has published one").say(
            "Check that the controller of its class runs, and have it publish its address in the status of Ingresses",
        ),
    };
    Some(finding.only_if_blocking().one_per(format!("class {}", name.unwrap_or_default())))
}

fn how_to_publish(controller: &Object) -> &'static str {
    match controller.name() {
        name if name.contains("traefik") => {
            "set providers.kubernetesIngress.ingressEndpoint.publishedService to Traefik's own Service, or in its \
             chart turn on providers.kubernetesIngress.publishedService.enabled"
        }
        name if name.contains("ingress-nginx") => "give the controller --publish-service or --publish-status-address",
        _ => "have the controller publish its address in the status of Ingresses",
    }
}
