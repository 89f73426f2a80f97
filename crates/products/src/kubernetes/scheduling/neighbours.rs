//! The scheduler's filters that look at the pods which are placed already.

use std::collections::BTreeMap;

use analysis::{Index, Inventory};
use objects::{Object, Value, selector};

use super::filters::{Amounts, allocatable, requests};
use crate::kubernetes::kinds::{NODE, POD};
use crate::kubernetes::views::{Pod, pods_on};

const ANTI_AFFINITY: &str = "spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution";
const AFFINITY: &str = "spec.affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution";

/// The placed pods whose anti-affinity keeps others away, all under the empty key.
pub(crate) static REPELLING_PODS: Index = Index {
    entries: |snapshot| {
        let repelling = snapshot.all(POD).filter(|pod| is_placed(pod) && !pod.list(ANTI_AFFINITY).is_empty());
        repelling.map(|pod| ([""; 4], pod)).collect()
    },
};

/// A placed pod that an anti-affinity term keeps apart from the pod in question.
#[derive(Clone, Copy)]
pub(super) struct Rival<'a> {
    pub(super) pod: &'a Object,
    pub(super) term: &'a Value,
    /// Whether the term is the rival's own.
    pub(super) is_its_rule: bool,
}

fn is_placed(pod: &Object) -> bool {
    pod.has("spec.nodeName") && !Pod(pod).is_finished()
}

/// Whether a term of `owner` is about `other`. A selector of namespaces is taken to select all.
fn is_about(term: &Value, owner: &Object, other: &Object) -> bool {
    let is_in_scope = match term.list("namespaces") {
        _ if term.has("namespaceSelector") => true,
        [] => owner.namespace() == other.namespace(),
        listed => listed.iter().any(|name| name.as_str() == other.namespace()),
    };
    is_in_scope && selector::matches(term.get("labelSelector"), other.labels())
}

fn matching<'a>(inventory: &Inventory<'a>, pod: Pod<'a>, term: &Value) -> Vec<&'a Object> {
    let is_match = |other: &&'a Object| is_placed(other) && is_about(term, pod.0, other);
    match term.has("namespaceSelector") || term.has("namespaces") {
        true => inventory.all(POD).filter(is_match).collect(),
        false => inventory.within(POD, pod.namespace()).filter(is_match).collect(),
    }
}

/// The value of a term's topology key on the node of a placed pod.
fn domain_of<'a>(inventory: &Inventory<'a>, pod: &Object, term: &Value) -> Option<&'a str> {
    inventory.get(NODE, "", pod.str("spec.nodeName"))?.label(term.str("topologyKey"))
}

/// A rival in each domain, by its topology key and value.
pub(super) fn rivals<'a>(inventory: &Inventory<'a>, pod: Pod<'a>) -> BTreeMap<(&'a str, &'a str), Rival<'a>> {
    let own = pod.0.list(ANTI_AFFINITY).iter().flat_map(|term| {
        matching(inventory, pod, term).into_iter().map(move |other| Rival { pod: other, term, is_its_rule: false })
    });
    let theirs = inventory.indexed(&REPELLING_PODS, [""; 4]).iter().flat_map(|&other| {
        let terms = other.list(ANTI_AFFINITY).iter().filter(move |term| is_about(term, other, pod.0));
        terms.map(move |term| Rival { pod: other, term, is_its_rule: true })
    });
    let placed =
        |rival: Rival<'a>| Some(((rival.term.str("topologyKey"), domain_of(inventory, rival.pod, rival.term)?), rival));
    theirs.chain(own).filter_map(placed).collect()
}

/// Each affinity term of the pod with the domains in which it is met. The first pod of a group may start anywhere.
pub(super) fn companions<'a>(inventory: &Inventory<'a>, pod: Pod<'a>) -> Vec<(&'a Value, Vec<&'a str>)> {
    let domains = |term| {
        matching(inventory, pod, term)
            .into_iter()
            .filter_map(|other| domain_of(inventory, other, term))
            .collect::<Vec<_>>()
    };
    let terms = pod.0.list(AFFINITY).iter().map(|term| (term, domains(term)));
    terms.filter(|(term, domains)| !domains.is_empty() || !is_about(term, pod.0, pod.0)).collect()
}

/// How many of the pods that a spread constraint counts are in each domain of these nodes.
pub(super) fn spread<'a>(
    inventory: &Inventory<'a>,
    pod: Pod<'a>,
    constraint: &Value,
    nodes: &[&'a Object],
) -> BTreeMap<&'a str, i64> {
    let mut counts: BTreeMap<&'a str, i64> =
        nodes.iter().filter_map(|node| Some((node.label(constraint.str("topologyKey"))?, 0))).collect();
    for other in matching(inventory, pod, constraint).into_iter().filter(|other| !other.is_terminating()) {
        if let Some(count) = domain_of(inventory, other, constraint).and_then(|domain| counts.get_mut(domain)) {
            *count += 1;
        }
    }
    counts
}

/// The pod on a node that holds a host port which this pod wants, with that port.
pub(super) fn port_holder<'a>(inventory: &Inventory<'a>, pod: Pod<'a>, node: &'a Object) -> Option<(&'a Object, u16)> {
    pod.ports().find_map(|wanted| {
        let number = wanted.host_port?;
        let holds = |other: &&&'a Object| {
            is_placed(other)
                && Pod(other).ports().any(|port| port.host_port == Some(number) && port.protocol == wanted.protocol)
        };
        Some((*pods_on(inventory, node.name()).iter().find(holds)?, number))
    })
}

/// What the pods on one node request, with their number under `pods`.
struct Load(Amounts);

/// How much of a resource is left on a node.
pub(super) fn free<'a>(inventory: &Inventory<'a>, node: &'a Object, resource: &str) -> Option<f64> {
    let load = inventory.remember(node.name().into(), || {
        let mut load = Amounts::new();
        for pod in pods_on(inventory, node.name()).iter().filter(|pod| is_placed(pod)) {
            for (name, amount) in requests(pod).into_iter().chain([("pods".into(), 1.0)]) {
                *load.entry(name).or_default() += amount;
            }
        }
        Load(load)
    });
    Some((allocatable(node, resource)? - load.0.get(resource).copied().unwrap_or_default()).max(0.0))
}
