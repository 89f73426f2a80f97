use std::collections::BTreeMap;

use analysis::rules::{Check, Rule, Subjects};
use analysis::upgrade::Upgrade;
use analysis::{Context, Finding};
use objects::text::counted;

use super::drains::{displaced, drain_of, is_evicted};
use super::moved_budgets::{custom_owner, response};
use crate::kubernetes::installers::installers;
use crate::kubernetes::kinds::{BUDGET, JOB, POD};
use crate::kubernetes::platform::is_run_by_platform;
use crate::kubernetes::scheduling::Obstacle;
use crate::kubernetes::views::{Budget, Pod};

pub(super) const RULE: Rule = Rule {
    id: "upgrade-pod-cannot-move",
    title: "A pod would find no other node during a drain",
    detects: "A pod that no other node would take, going by selectors, taints, volumes, anti-affinity, host ports and \
              free room. It is an error if a budget then holds the drain, because one node has more such pods than \
              the budget lets go. It is a warning if room is lacking, or if the workload has no replica elsewhere. \
              A replica that is tied to its node while others serve is no fault.",
    why: "The pod stays Pending until its node is back. A budget that waits for it keeps that node from ever leaving.",
    repair: "Add a node for the time of the update, or loosen what ties the pod to its node.",
    subjects: Subjects::Every(&[POD]),
    check: Check::Upgrade(check),
};

fn check<'a>(cx: &Context<'a>, upgrade: &Upgrade) -> Vec<Finding<'a>> {
    let mut stranded = displaced(cx, upgrade);
    stranded.retain(|&(pod, _)| is_evicted(cx, pod));
    let budget_of = |pod: Pod<'a>| cx.within(BUDGET, pod.namespace()).map(Budget).find(|budget| budget.selects(pod));
    let key = |pod: Pod<'a>, budget: Budget<'a>| (budget.0.id(), pod.0.str("spec.nodeName"));
    let mut guarded: BTreeMap<_, usize> = BTreeMap::new();
    for (pod, budget) in stranded.iter().filter_map(|&(pod, _)| Some((pod, budget_of(pod)?))) {
        *guarded.entry(key(pod, budget)).or_default() += 1;
    }
    let judge = |(pod, obstacle): (Pod<'a>, Obstacle)| {
        let Some(budget) = budget_of(pod) else { return outage(cx, pod, &obstacle) };
        let allowed = usize::try_from(budget.count("status.disruptionsAllowed")).unwrap_or_default();
        match guarded.get(&key(pod, budget)) {
            // A budget that allows nothing has a rule of its own, and an operator sees to the pods that it moves.
            _ if allowed == 0 || response(cx, budget).is_some() => None,
            Some(&count) if count > allowed => Some(stall(cx, pod, &obstacle, budget, count)),
            _ => outage(cx, pod, &obstacle),
        }
    };
    stranded.into_iter().filter_map(judge).collect()
}

fn stall<'a>(cx: &Context<'a>, pod: Pod<'a>, obstacle: &Obstacle, budget: Budget<'a>, count: usize) -> Finding<'a> {
    let (workload, drain) = (cx.workload_of(pod.0), drain_of(cx, pod));
    let summary = format!(
        "{} will hold {}: {} there cannot move, more than budget {} lets go; {}",
        workload.title(),
        drain.title(pod.str("spec.nodeName")),
        counted(count, "pod"),
        budget.name(),
        obstacle.describe()
    );
    Finding::on(workload, summary)
        .severity(drain.if_stalled())
        .field(pod.0, "spec.nodeName")
        .field(budget.0, "status.disruptionsAllowed")
        .change(obstacle.cure())
}

/// The finding for a pod that is missing until its node is back, if that is worth a warning.
fn outage<'a>(cx: &Context<'a>, pod: Pod<'a>, obstacle: &Obstacle) -> Option<Finding<'a>> {
    let (workload, node) = (cx.workload_of(pod.0), pod.str("spec.nodeName"));
    if pod.main_owner_reference().is_some_and(|owner| owner.str("kind") == JOB.name) {
        return None;
    }
    let found = |summary: String| Finding::on(workload, summary).warning().field(pod.0, "spec.nodeName");
    let (title, why) = (workload.title(), obstacle.describe());
    match obstacle {
        Obstacle::NoOtherNode => Some(
            found(format!("{title} is down while node {node} is drained: {why}"))
                .one_per("no other node")
                .when_shared("", format!(" are down while node {node} is drained: {why}"))
                .say("Add a node for the time of the update, or plan for the downtime"),
        ),
        Obstacle::Room(_) => Some(
            found(format!("a pod of {title} would find no room while node {node} is drained: {why}"))
                .evidence(pod.0, "requests", &why)
                .one_per("no room")
                .when_shared("pods of ", " would find no room on the other nodes while theirs is drained")
                .say("Add a node for the time of the update, or lower the requests"),
        ),
        _ => {
            // An operator that makes a workload for each node, as for a disk, has tied it there on purpose.
            let is_operand = workload.id() != pod.id()
                && custom_owner(workload).is_some_and(|kind| installers().all(|installer| installer.operator != kind));
            let is_expected = is_operand || is_run_by_platform(pod.namespace()) || serves_elsewhere(cx, pod);
            (!is_expected)
                .then(|| found(format!("{title} is down while node {node} is drained: {why}")).change(obstacle.cure()))
        }
    }
}

fn serves_elsewhere<'a>(cx: &Context<'a>, pod: Pod<'a>) -> bool {
    let owner = |pod: Pod<'a>| pod.0.main_owner_reference().map(|owner| (owner.str("kind"), owner.str("name")));
    let workload = cx.workload_of(pod.0).id();
    cx.within(POD, pod.namespace()).map(Pod).any(|other| {
        other.is_ready()
            && other.str("spec.nodeName") != pod.str("spec.nodeName")
            && (owner(other) == owner(pod) || cx.workload_of(other.0).id() == workload)
    })
}
