use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use objects::Object;

use crate::openshift::kinds::INGRESS_CONTROLLER;

pub(super) const RULE: Rule = Rule {
    id: "ingress-controller-degraded",
    title: "An IngressController is degraded or not available",
    detects: "An IngressController that is not admitted, not available or degraded, when neither its router nor its \
              load balancer's Service shows a fault. The report gives the one condition that tells why.",
    why: "Routes cannot be reached, so the console and logging in fail too.",
    repair: "Repair what the condition names: the load balancer, the wildcard DNS record, or the way from the cluster \
             to its own routes.",
    subjects: Subjects::Unready(&[INGRESS_CONTROLLER]),
    check: Check::One(check),
};

/// The conditions that say why when they are False, each with what to do. A fault in one makes the later ones fail too.
const CONDITIONS: [(&str, &str); 7] = [
    ("Admitted", "Correct the IngressController's spec; no two may have one domain"),
    ("PodsScheduled", "Add nodes that its nodePlacement selects, or correct that"),
    ("DeploymentAvailable", "Look at the router's pods in openshift-ingress"),
    ("DeploymentReplicasMinAvailable", "Look at the router's pods in openshift-ingress"),
    (
        "LoadBalancerReady",
        "Repair what keeps the cloud from making the load balancer, such as a quota or a subnet's tags",
    ),
    ("DNSReady", "Check the zones in dns.config/cluster, and the ingress operator's rights on them"),
    (
        "CanaryChecksSucceeding",
        "From inside the cluster, check that the wildcard name of the routes resolves, and that the load balancer, \
         firewall or proxy passes port 443 on to the routers",
    ),
];

fn check<'a>(cx: &Context<'a>, controller: &'a Object) -> Option<Finding<'a>> {
    let health = cx.unready(controller)?;
    let overall = controller.when_not("Available").or(controller.when("Degraded"));
    // What the operator does not manage is never ready.
    let is_managed = |name: &str| {
        name.strip_suffix("Ready").is_none_or(|part| controller.when_not(&format!("{part}Managed")).is_none())
    };
    let telling = CONDITIONS
        .iter()
        .filter(|(name, _)| is_managed(name))
        .find_map(|&(name, advice)| Some((controller.when_not(name)?, advice)));
    let (condition, advice) = telling.or(overall.map(|overall| (overall, "Read the ingress operator's log")))?;
    Some(
        Finding::on(controller, format!("{} is {}: {}", controller.title(), health.reason, condition.explanation()))
            .severity(health.impact)
            .unless_waiting()
            .may_settle()
            .condition(controller, condition)
            .with(overall, |finding, overall| finding.condition(controller, overall))
            .say(advice),
    )
}
