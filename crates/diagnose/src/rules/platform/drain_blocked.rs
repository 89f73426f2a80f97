use crate::rules::prelude::*;


pub(super) const RULE: Rule = Rule {
    id: "drain-blocked",
    title: "A disruption budget holds a drain",
    detects: "A PodDisruptionBudget that allows no eviction and selects a pod on a node that the Machine Config \
              Operator, SR-IOV, a driver upgrade or the autoscaler is draining. If the budget's other pods have a \
              fault of their own, that is the cause instead.",
    why: "The drain retries for ever. The node turns Degraded only after an hour, and the pod is named only in \
          a controller's log. Meanwhile the node stays cordoned and its pool stands still.",
    repair: "Add a replica that can run elsewhere, or relax the budget. Deleting the pod skips the budget, and \
             the protection it stands for.",
    subjects: Unready(&[BUDGET]),
    check: One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
let budget = Budget(object);
let (node, pod) = *budget.held_drains(cx).first()?;
let could_allow = budget.count("status.expectedPods") > budget.count("status.desiredHealthy");
// A replacement that has nowhere to run is waiting for this very drain to end.
let awaits_repair = could_allow && budget.pods(cx).any(|other| cx.is_unready(other.0) && other.unschedulable().is_none() && other.str("spec.nodeName") != node.name());
let counts = format!("{} healthy, {} required", budget.count("status.currentHealthy"), budget.count("status.desiredHealthy"));
let workload = workload_of(cx, pod.0);
Some(Finding::on(object, format!("PodDisruptionBudget {} allows no eviction, so node {} cannot be drained", budget.name(), node.name()))
    .when(awaits_repair, Finding::residual)
    .settling()
    .evidence(object, "status.disruptionsAllowed", format!("0 ({counts})"))
    .field(pod.0, "spec.nodeName")
    .risk(Risk::Disruptive)
    .change(format!("let the budget allow one disruption, or give {} another replica that can run on another node", workload.title()))
    .run("Or, if a short outage is acceptable, delete the pod: budgets do not gate that", cx.command("delete", pod.id(), &[])))
}

