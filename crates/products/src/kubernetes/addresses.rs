//! The addresses of Ingresses and of Services of the type LoadBalancer, and the controllers that hand them out.

use analysis::waits::Awaited;
use analysis::{Context, Lookup};
use objects::text::mentions;
use objects::{Object, ObjectRef};

use super::calls::selects;
use super::kinds::{DAEMON_SET, DEPLOYMENT, EVENT, INGRESS_CLASS, SERVICE};

/// A part of the `controller` of an IngressClass, or else of the class's name, and parts of the names of its workloads.
const INGRESS_CONTROLLERS: [(&str, &[&str]); 10] = [
    ("traefik", &["traefik"]),
    ("nginx", &["ingress-nginx", "nginx-ingress"]),
    ("haproxy", &["haproxy-ingress", "kubernetes-ingress"]),
    ("alb", &["aws-load-balancer-controller"]),
    ("kong", &["kong"]),
    ("contour", &["contour"]),
    ("istio", &["istiod"]),
    ("cilium", &["cilium-operator"]),
    ("application-gateway", &["ingress-appgw", "ingress-azure"]),
    ("openshift", &["route-controller-manager"]),
];

/// Parts of the names of workloads that give load balancers their addresses.
const BALANCER_CONTROLLERS: [&str; 5] = [
    "metallb-controller",
    "metallb-system/controller",
    "cloud-controller-manager",
    "kube-vip",
    "load-balancer-controller",
];

struct IngressControllers(Vec<ObjectRef>);
struct BalancerControllers(Vec<ObjectRef>);

pub(super) fn has_address(object: &Object) -> bool {
    !object.list("status.loadBalancer.ingress").is_empty()
}

pub(super) fn awaits_load_balancer(service: &Object) -> bool {
    service.str("spec.type") == "LoadBalancer" && !has_address(service)
}

/// The newest warning about an object. A dump without Events has no gap for that, since most of these objects are fine.
pub(super) fn complaint<'a>(cx: &Context<'a>, object: &'a Object) -> Option<&'a Object> {
    cx.want_if_served(EVENT, object.namespace());
    cx.within(EVENT, object.namespace()).next()?;
    cx.events(object).first().copied()
}

/// The name of the class that an Ingress asks for.
pub(super) fn class_name(ingress: &Object) -> Option<&str> {
    ingress.text("spec.ingressClassName").or(ingress.annotation("kubernetes.io/ingress.class"))
}

/// The class that an Ingress asks for, or else the default class.
pub(super) fn class_of<'a>(cx: &Context<'a>, ingress: &'a Object) -> Lookup<'a> {
    cx.want_if_served(INGRESS_CLASS, "");
    let is_it = |class: &&Object| match class_name(ingress) {
        Some(name) => class.name() == name,
        None => class.annotation("ingressclass.kubernetes.io/is-default-class") == Some("true"),
    };
    match cx.all(INGRESS_CLASS).find(is_it) {
        Some(class) => Lookup::Found(class),
        None if cx.is_complete(INGRESS_CLASS, "") => Lookup::Absent,
        None => Lookup::Unknown,
    }
}

/// The workloads that seem to be the controller of an Ingress: those that were installed together with its class, or
/// else those with the usual name.
pub(super) fn ingress_controllers<'a>(cx: &Context<'a>, ingress: &'a Object) -> Awaited<'a> {
    let class = class_of(cx, ingress).found();
    let name = class.map(Object::name).or(class_name(ingress)).unwrap_or_default();
    let found = cx.remember(name.into(), || {
        let workloads = || cx.all(DEPLOYMENT).chain(cx.all(DAEMON_SET));
        let shares = |workload: &Object, key| {
            class.and_then(|class| class.label(key)).is_some_and(|own| workload.label(key) == Some(own))
        };
        let is_sibling =
            |one: &&Object| shares(one, "app.kubernetes.io/name") && shares(one, "app.kubernetes.io/instance");
        let mut own: Vec<_> = workloads().filter(is_sibling).collect();
        let product = class.and_then(|class| class.text("spec.controller")).unwrap_or(name);
        if let Some((_, names)) = INGRESS_CONTROLLERS.iter().find(|(part, _)| own.is_empty() && product.contains(part))
        {
            own.extend(workloads().filter(|workload| mentions(workload.name(), names)));
        }
        IngressControllers(own.into_iter().map(|workload| workload.id().clone()).collect())
    });
    found.0.iter().filter_map(|id| cx.object(id)).collect()
}

/// An Ingress gets its address from its controller, which usually copies that of its own Service.
pub(super) fn awaited_by_ingress<'a>(cx: &Context<'a>, ingress: &'a Object) -> Awaited<'a> {
    let mut awaited = Vec::new();
    for controller in ingress_controllers(cx, ingress) {
        awaited.extend(Some(controller).filter(|controller| is_down(controller)));
        let services = cx.within(SERVICE, controller.namespace());
        awaited.extend(services.filter(|service| awaits_load_balancer(service) && selects(service, controller)));
    }
    awaited
}

/// A Service without an address waits for the controllers of load balancers that are down.
pub(super) fn awaited_by_service<'a>(cx: &Context<'a>, service: &'a Object) -> Awaited<'a> {
    if !awaits_load_balancer(service) {
        return Vec::new();
    }
    let found = cx.remember(String::new(), || {
        let down = cx.all(DEPLOYMENT).chain(cx.all(DAEMON_SET)).filter(|one| cx.is_failing(one) && is_down(one));
        let is_controller = |id: &&ObjectRef| mentions(&id.path(), &BALANCER_CONTROLLERS);
        BalancerControllers(down.map(Object::id).filter(is_controller).cloned().collect())
    });
    found.0.iter().filter_map(|id| cx.object(id)).collect()
}

fn is_down(workload: &Object) -> bool {
    workload.count("status.readyReplicas") + workload.count("status.numberReady") == 0
}
