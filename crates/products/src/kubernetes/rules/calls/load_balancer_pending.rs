use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use api::Severity;
use objects::Object;

use crate::kubernetes::addresses::{awaits_load_balancer, complaint, has_address};
use crate::kubernetes::kinds::SERVICE;
use crate::kubernetes::messages::{gist, likeness};

pub(super) const RULE: Rule = Rule {
    id: "load-balancer-pending",
    title: "A Service gets no load balancer",
    detects: "A Service of the type LoadBalancer with no address. It is `info` while nothing waits for it and no \
              controller warns about it. Services that lack one for the same reason are one cause. If a known \
              controller of load balancers is down, its fault is the cause instead.",
    why: "Nothing reaches it from outside, and Argo CD and Helm wait for the address without limit.",
    repair: "Repair what the controller's warning names, install a controller such as MetalLB, or use another type.",
    subjects: Subjects::Unready(&[SERVICE]),
    check: Check::One(check),
};

/// Whether some Service with one `loadBalancerClass` has an address.
struct IsServed(bool);

fn check<'a>(cx: &Context<'a>, service: &'a Object) -> Option<Finding<'a>> {
    if !awaits_load_balancer(service) {
        return None;
    }
    let lacks = |why: &str| {
        Finding::on(service, format!("Service {} has no load balancer address: {why}", service.name()))
            .when_shared("", format!(" have no load balancer address: {why}"))
            .unless_waiting()
            .may_settle()
            .error_if_blocking()
            .field(service, "spec.type")
            .field(service, "spec.loadBalancerClass")
    };
    if let Some(event) = complaint(cx, service) {
        let fault = likeness(event.str("message"), &[&service.id().path(), service.name()]);
        let finding = lacks(gist(event.str("message"))).warning().one_per(fault).event(service, event);
        return Some(finding.say("Repair what the controller's message names; it tries again by itself"));
    }
    let class = service.str("spec.loadBalancerClass");
    let is_served = cx.remember(class.into(), || {
        IsServed(cx.all(SERVICE).any(|other| other.str("spec.loadBalancerClass") == class && has_address(other)))
    });
    let finding = match is_served.0 {
        true => lacks("other Services have one, and no controller says why this one has none")
            .say("Read the log of the controller of load balancers, and check that its addresses are not used up"),
        false => lacks("no Service in sight has one, so the cluster may have no controller that provides them")
            .one_per(format!("class {class}"))
            .change("use the type ClusterIP or NodePort, unless a controller such as MetalLB is to be installed"),
    };
    Some(finding.severity(Severity::Info))
}
