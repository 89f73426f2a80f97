//! The nodes that an unschedulable pod waits for: those that would take it if they were in service.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::time::Duration;

use analysis::Context;
use analysis::waits::Awaited;
use jiff::Timestamp;
use objects::Object;
use objects::text::mentions;
use objects::time::elapsed;

use super::filters::{
    allocatable, intended_nodes, is_closed_to, lasting_taints, pinned_volumes, requests, selects, terms_admit,
};
use crate::kubernetes::kinds::NODE;
use crate::kubernetes::outages;
use crate::kubernetes::views::{Node, Pod};

/// One node is enough for a pod. Naming all would list each pod of a full cluster under each cordoned node.
const MAX_AWAITED: usize = 3;
/// How long after a pod found no place a node may have gone, and still be why.
const SLACK: Duration = Duration::from_secs(600);

struct NodeNames(Vec<String>);

pub(crate) fn awaited_nodes<'a>(cx: &Context<'a>, pod: Pod<'a>) -> Awaited<'a> {
    let Some(verdict) = pod.unschedulable().filter(|_| cx.is_failing(pod.0)) else { return Vec::new() };
    let fragments = ["were unschedulable", "node.kubernetes.io/", "untolerated taint(s)"];
    if !mentions(verdict.message(), &fragments) && !verdict.message().is_empty() {
        return Vec::new();
    }
    // In an outage thousands of pods wait, and most ask the same of a node.
    let demands =
        ["spec.nodeSelector", "spec.affinity.nodeAffinity", "spec.tolerations"].map(|path| pod.at(path).to_string());
    let claims: Vec<String> = pod.claim_names().map(|name| format!("{}/{name}", pod.namespace())).collect();
    let minute = verdict.since().map(|since| since.as_second() / 60);
    let key = format!("{demands:?} {:?} {claims:?} {minute:?}", requests(pod.0));
    let names = cx.remember(key, || NodeNames(work_out(cx, pod, verdict.since())));
    names.0.iter().filter_map(|name| cx.get(NODE, "", name)).collect()
}

fn work_out<'a>(cx: &Context<'a>, pod: Pod<'a>, unschedulable_since: Option<Timestamp>) -> Vec<String> {
    let (requests, volumes) = (requests(pod.0), pinned_volumes(cx, pod));
    let is_large_enough = |node: &Object| {
        // A node that is out of service may offer none of a device that it lists.
        let has = |resource: &str, amount: f64| match resource.contains('/') {
            true => !node.at("status.allocatable").get(resource).is_null(),
            false => allocatable(node, resource).is_none_or(|room| amount <= room),
        };
        requests.iter().all(|(resource, &amount)| has(resource, amount))
    };
    let mut selected: Vec<Node<'a>> =
        intended_nodes(cx, pod).into_iter().filter(|node| selects(pod, node)).map(Node).collect();
    selected.retain(|node| {
        is_large_enough(node.0)
            && lasting_taints(pod, node.0).next().is_none()
            && volumes.iter().all(|(_, terms)| terms_admit(terms, node.0))
    });
    let (mut gone, in_service): (Vec<Node<'a>>, Vec<Node<'a>>) =
        selected.into_iter().partition(|node| cx.is_unready(node.0) && is_closed_to(pod, *node));
    // The cluster has long done without a parked node. It is to blame only if no other could ever take the pod.
    gone.retain(|node| in_service.is_empty() || !node.is_parked(cx.facts.captured_at));
    gone.retain(|node| {
        unschedulable_since.zip(node.out_of_service_since()).is_none_or(|(pod, node)| elapsed(pod, node) <= SLACK)
    });
    gone.sort_by_key(|node| Reverse(node.out_of_service_since()));

    let mut faults = BTreeSet::new();
    let fault_of = |node: Node<'a>| outages::of(cx, node.0).map_or(node.name().to_owned(), |outage| outage.first_node);
    gone.into_iter()
        .filter(|&node| faults.insert(fault_of(node)))
        .take(MAX_AWAITED)
        .map(|node| node.name().into())
        .collect()
}
