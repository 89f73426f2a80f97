//! Nodes that went down together. They are one fault, such as a zone's power or network.

use std::collections::HashMap;
use std::time::Duration;

use analysis::Inventory;
use objects::Object;
use objects::time::elapsed;

use super::kinds::NODE;
use super::views::Node;

/// The longest time between two nodes going down for one reason.
const MAX_GAP: Duration = Duration::from_secs(300);

#[derive(Clone, Debug)]
pub(crate) struct Outage {
    /// The first of its nodes to go down, which stands for all.
    pub(crate) first_node: String,
    /// The zone of all of its nodes, if they share one.
    pub(crate) zone: Option<String>,
}

struct ByNode(HashMap<String, Outage>);

/// The outage of which a node is a part, unless it went down alone.
pub(crate) fn of(inventory: &Inventory<'_>, node: &Object) -> Option<Outage> {
    inventory.remember(String::new(), || all(inventory)).0.get(node.name()).cloned()
}

fn all(inventory: &Inventory<'_>) -> ByNode {
    let dated = |node| Node(node).down().and_then(|ready| Some((ready.status(), ready.reason(), ready.since()?, node)));
    let mut down: Vec<_> = inventory.all(NODE).filter_map(dated).collect();
    down.sort_by_key(|&(status, reason, since, node)| (status, reason, since, node.name()));
    let mut by_node = HashMap::new();
    for group in down.chunk_by(|one, next| (one.0, one.1) == (next.0, next.1) && elapsed(one.2, next.2) <= MAX_GAP) {
        let [(.., first), _, ..] = group else { continue };
        let zone = first.label("topology.kubernetes.io/zone");
        let is_one_zone = group.iter().all(|(.., node)| node.label("topology.kubernetes.io/zone") == zone);
        let outage = Outage { first_node: first.name().into(), zone: zone.filter(|_| is_one_zone).map(String::from) };
        by_node.extend(group.iter().map(|(.., node)| (node.name().to_owned(), outage.clone())));
    }
    ByNode(by_node)
}
