//! The order in which Flux takes the objects of one kind.

use std::collections::BTreeMap;

use analysis::Snapshot;
use objects::{Kind, ObjectRef};
use petgraph::graphmap::DiGraphMap;

use super::view::Flux;

/// For each object of the kind, the length of the longest chain of dependencies before it.
pub(crate) fn depths<'a>(snapshot: &'a Snapshot, kind: Kind<'_>) -> BTreeMap<&'a ObjectRef, usize> {
    let mut graph = DiGraphMap::<_, ()>::new();
    for object in snapshot.all(kind) {
        graph.add_node(object.id());
        for dependency in Flux(object).dependencies().filter_map(|id| snapshot.object(&id)) {
            graph.add_edge(object.id(), dependency.id(), ());
        }
    }
    let mut depths = BTreeMap::new();
    // The components come with the dependencies first, and a circle does not stop them.
    for id in petgraph::algo::kosaraju_scc(&graph).into_iter().flatten() {
        let deepest = graph.neighbors(id).filter_map(|other| depths.get(other)).max();
        depths.insert(id, deepest.map_or(0, |depth| depth + 1));
    }
    depths
}
