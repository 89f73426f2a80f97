//! Why no node takes a pod. The scheduler only counts nodes by reason, so its filters are run again here.

mod awaited;
mod displaced;
mod explanation;
mod filters;
mod future;
mod neighbours;
mod verdict;

use objects::Object;

pub(crate) use awaited::awaited_nodes;
pub(crate) use displaced::{Obstacle, Rehearsal};
pub(crate) use explanation::{explain, labels_on};
pub(crate) use future::{FutureNode, lacks_a_node, selects_any_node};
pub(crate) use neighbours::REPELLING_PODS;
pub(crate) use verdict::{DEFAULT_SCHEDULER, awaited_scheduler, dead_schedulers, verdict};

/// `node a` for one node, and `3 nodes` for several.
fn nodes_named(nodes: &[&Object]) -> String {
    match nodes {
        [only] => format!("node {}", only.name()),
        _ => format!("{} nodes", nodes.len()),
    }
}
