//! IngressControllers, which run the routers, and the Routes that those admit.

use analysis::waits::Awaited;
use analysis::{Context, Health};
use api::Severity::{Error, Info, Warning};
use objects::{Object, Value};

use super::{complaints, dependencies};
use crate::kubernetes::{DAEMON_SET, DEPLOYMENT, SERVICE};
use crate::openshift::kinds::{CLUSTER_OPERATOR, DNS_RECORD, INGRESS_CONTROLLER};

/// Many other conditions are False by design, such as `LoadBalancerManaged`.
pub(crate) fn controller_health(controller: &Object) -> Health {
    if let Some(failure) = controller.when_not("Admitted").or(controller.when_not("Available")) {
        return Health::failed(Error, format!("not {}", failure.name().to_lowercase()), failure.since());
    }
    controller
        .when("Degraded")
        .map_or(Health::ready(), |degraded| Health::failed(Warning, "Degraded", degraded.since()))
}

pub(crate) fn awaited_by_controller<'a>(cx: &Context<'a>, controller: &'a Object) -> Awaited<'a> {
    let router = format!("router-{}", controller.name());
    let mut awaited: Awaited<'a> =
        [DEPLOYMENT, SERVICE].into_iter().filter_map(|kind| cx.get(kind, "openshift-ingress", &router)).collect();
    if controller.when_not("DNSReady").is_some() {
        awaited.extend(cx.get(DNS_RECORD, controller.namespace(), &format!("{}-wildcard", controller.name())));
    }
    if controller.when_not("CanaryChecksSucceeding").is_some() {
        awaited.extend(cx.within(DAEMON_SET, "openshift-ingress-canary"));
    }
    let operator = cx.get(CLUSTER_OPERATOR, "", "ingress");
    awaited.extend(operator.into_iter().flat_map(|operator| dependencies::of(cx, operator, &complaints(controller))));
    awaited.retain(|object| cx.is_failing(object));
    awaited
}

/// Each router's verdict on a Route, as the router's entry and its condition `Admitted`.
pub(crate) fn admissions(route: &Object) -> impl Iterator<Item = (&Value, &Value)> + Clone {
    route.list("status.ingress").iter().filter_map(|router| {
        Some((router, router.list("conditions").iter().find(|condition| condition.str("type") == "Admitted")?))
    })
}

/// A Route that no router has looked at may be meant for none, and one router's refusal leaves the others serving it.
pub(crate) fn route_health(route: &Object) -> Health {
    let is_admitted = admissions(route).any(|(_, verdict)| verdict.str("status") == "True");
    match admissions(route).find(|(_, verdict)| verdict.str("status") == "False") {
        Some((_, refusal)) => Health::failed(
            if is_admitted { Info } else { Warning },
            refusal.text("reason").unwrap_or("refused"),
            refusal.time("lastTransitionTime"),
        ),
        None if is_admitted => Health::ready(),
        None => Health::progressing(Info, "not admitted", route.created()),
    }
}

/// A Route with no verdict waits for the routers that are down.
pub(crate) fn awaited_by_route<'a>(cx: &Context<'a>, route: &'a Object) -> Awaited<'a> {
    let is_unseen = admissions(route).next().is_none();
    cx.all(INGRESS_CONTROLLER).filter(|controller| is_unseen && cx.is_broken(controller)).collect()
}
