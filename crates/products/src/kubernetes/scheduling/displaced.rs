//! Which pods would find no other node while theirs is drained.

use std::collections::{BTreeMap, HashMap};

use analysis::Context;
use objects::text::enumerate;
use objects::{Object, quantity};

use super::filters::{affinity_terms, lasting_taints, pinned_volumes, requests, selects, terms_admit};
use super::neighbours::{self, Rival};
use crate::kubernetes::kinds::NODE;
use crate::kubernetes::views::{Node, Pod, pods_on};

/// Why no other node takes a pod.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Obstacle {
    /// The cluster has no other node that is in service.
    NoOtherNode,
    /// Its selectors, or the taints of the other nodes, leave none.
    Placement,
    Volume(String),
    /// An anti-affinity or a host port keeps it away from the pods of each other node.
    Neighbours,
    /// The nodes that suit it lack these resources, given as their amounts.
    Room(String),
}

impl Obstacle {
    /// The obstacle as a clause about the pod.
    pub(crate) fn describe(&self) -> String {
        match self {
            Obstacle::NoOtherNode => "no other node is in service".into(),
            Obstacle::Placement => "no other node in service suits its selectors and tolerations".into(),
            Obstacle::Volume(name) => format!("no other node that suits it can reach its volume {name}"),
            Obstacle::Neighbours => "an anti-affinity or a host port keeps it off the other nodes".into(),
            Obstacle::Room(amounts) => format!("no other node that suits it has {amounts} free"),
        }
    }

    /// What would remove the obstacle, as a change to the pod's workload.
    pub(crate) fn cure(&self) -> &'static str {
        match self {
            Obstacle::NoOtherNode => "add a node for the time of the update",
            Obstacle::Placement => "widen its node selector, affinity or tolerations, or add a node that suits them",
            Obstacle::Volume(_) => "run a replica elsewhere, or use storage that other nodes can reach",
            Obstacle::Neighbours => "make the anti-affinity preferred, or add a node",
            Obstacle::Room(_) => "lower its requests, or add a node for the time of the update",
        }
    }
}

/// A rival in each domain, by its topology key and value.
type Rivals<'a> = BTreeMap<(&'a str, &'a str), Rival<'a>>;

/// Places the pods of one node after another on the rest of the cluster.
pub(crate) struct Rehearsal<'c, 'a> {
    cx: &'c Context<'a>,
    in_service: Vec<&'a Object>,
    /// The rivals of the pods of each owner, by its namespace and name. Replicas all have the same.
    rivals: HashMap<(&'a str, &'a str), Rivals<'a>>,
    /// How much of each resource the pods that were moved off the present node take, by the name of their new node.
    taken: HashMap<&'a str, BTreeMap<String, f64>>,
}

impl<'c, 'a> Rehearsal<'c, 'a> {
    pub(crate) fn new(cx: &'c Context<'a>) -> Self {
        let in_service = cx.all(NODE).filter(|node| !Node(node).is_out_of_service()).collect();
        Rehearsal { cx, in_service, rivals: HashMap::new(), taken: HashMap::new() }
    }

    /// The ready pods of the node that no other node would take.
    pub(crate) fn drain(&mut self, node: &'a Object) -> Vec<(Pod<'a>, Obstacle)> {
        let moves = |pod: &Pod<'a>| {
            pod.is_ready() && !pod.is_terminating() && !pod.stays_on_its_node() && !pod.owner_references().is_empty()
        };
        let mut pods: Vec<Pod<'a>> = pods_on(self.cx, node.name()).iter().map(|&pod| Pod(pod)).filter(moves).collect();
        // The pods with the fewest choices and the largest go first, so that the order alone leaves none out.
        let order = |pod: &Pod<'a>| {
            let is_choosy = pod.has("spec.nodeSelector") || !affinity_terms(*pod).is_empty();
            let wanted = requests(pod.0);
            let [memory, cpu] = ["memory", "cpu"].map(|name| (wanted.get(name).unwrap_or(&0.0) * 1000.0) as u64);
            let has_devices = wanted.keys().any(|name| name.contains('/'));
            std::cmp::Reverse((has_devices, is_choosy || pod.claim_names().next().is_some(), memory, cpu))
        };
        pods.sort_by_cached_key(order);
        self.taken.clear();
        pods.into_iter().filter_map(|pod| Some((pod, self.place(pod, node).err()?))).collect()
    }

    fn place(&mut self, pod: Pod<'a>, home: &'a Object) -> Result<(), Obstacle> {
        let cx = self.cx;
        let owner = pod.0.main_owner_reference().map_or(pod.0.name(), |owner| owner.str("name"));
        let rivals = self.rivals.entry((pod.0.namespace(), owner)).or_insert_with(|| neighbours::rivals(cx, pod));
        let is_repelled = |node: &'a Object| {
            // A rival on the drained node leaves it too, and may be this very pod.
            rivals.iter().any(|(&(key, domain), rival)| {
                node.label(key) == Some(domain) && rival.pod.str("spec.nodeName") != home.name()
            })
        };
        let volumes = pinned_volumes(cx, pod);
        let mut wanted = requests(pod.0);
        wanted.insert("pods".into(), 1.0);

        // Of all the nodes, the one that passes the most filters tells what stands in the way.
        let mut nearest = (0, Obstacle::NoOtherNode);
        for &node in self.in_service.iter().filter(|node| node.name() != home.name()) {
            let lacks = |(resource, amount): &(&String, &f64)| {
                let taken = self.taken.get(node.name()).and_then(|taken| taken.get(*resource)).unwrap_or(&0.0);
                // The margin allows for sums of fractions of a processor.
                neighbours::free(cx, node, resource).is_some_and(|free| **amount > free - taken + 1e-6)
            };
            let found = if !selects(pod, node) || lasting_taints(pod, node).next().is_some() {
                (1, Obstacle::Placement)
            } else if let Some((volume, _)) = volumes.iter().find(|(_, terms)| !terms_admit(terms, node)) {
                (2, Obstacle::Volume(volume.name().into()))
            } else if is_repelled(node) || neighbours::port_holder(cx, pod, node).is_some() {
                (3, Obstacle::Neighbours)
            } else if !wanted.iter().any(|entry| lacks(&entry)) {
                let taken = self.taken.entry(node.name()).or_default();
                wanted.into_iter().for_each(|(resource, amount)| *taken.entry(resource).or_default() += amount);
                return Ok(());
            } else if nearest.0 < 4 {
                (4, Obstacle::Room(enumerate(wanted.iter().filter(lacks).map(describe_amount))))
            } else {
                continue;
            };
            if found.0 > nearest.0 {
                nearest = found;
            }
        }
        Err(nearest.1)
    }
}

fn describe_amount((resource, amount): (&String, &f64)) -> String {
    match resource.as_str() {
        "pods" => "a place for a pod".into(),
        _ => format!("{} of {resource}", quantity::describe(resource, *amount)),
    }
}
