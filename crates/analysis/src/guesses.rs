//! Chooses among the edges that were only guessed.
//!
//! Custom resources name each other in both directions, so the guesses are full of circles that are no deadlock. And a
//! failed object may well name another that is merely busy, which must not hide its own fault.

use std::collections::HashSet;

use petgraph::graph::DiGraph;

use crate::waits::Ground;

/// The vertices are given by their indexes.
#[derive(Clone, Copy)]
pub(crate) struct Candidate {
    pub(crate) from: usize,
    pub(crate) to: usize,
    pub(crate) ground: Ground,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Condition {
    /// The object is busy or switched off, which matters only if something waits for it.
    Harmless,
    Failing,
    /// The object reports a failure.
    Failed,
}

/// The candidates to add. `edges` holds the targets of each vertex's firm edges.
pub(crate) fn choose(
    mut edges: Vec<Vec<usize>>,
    conditions: &[Condition],
    mut candidates: Vec<Candidate>,
) -> Vec<Candidate> {
    if candidates.is_empty() {
        return candidates;
    }
    let is_doubtful =
        |edge: &Candidate| conditions[edge.from] == Condition::Failed && conditions[edge.to] == Condition::Harmless;
    candidates.sort_by_key(|edge| (is_doubtful(edge), edge.ground, conditions[edge.from], edge.from, edge.to));
    let said: HashSet<(usize, usize)> =
        candidates.iter().filter(|edge| edge.ground == Ground::Says).map(|edge| (edge.from, edge.to)).collect();
    let component = components(&edges, &candidates);
    let mut seen: HashSet<(usize, usize)> = pairs(&edges).collect();
    candidates.retain(|&Candidate { from, to, .. }| {
        let closes_circle = |edges: &[Vec<usize>]| {
            component[from] == component[to]
                && reachable(edges, [to], |at| component[at] == component[to]).contains(&from)
        };
        let is_kept = seen.insert((from, to)) && !closes_circle(&edges);
        edges[from].extend(is_kept.then_some(to));
        is_kept
    });

    let mut reversed = vec![Vec::new(); edges.len()];
    pairs(&edges).for_each(|(from, to)| reversed[to].push(from));
    let failing = (0..edges.len()).filter(|&at| conditions[at] > Condition::Harmless);
    let leads_to_fault = reachable(&reversed, failing, |_| true);
    candidates
        .retain(|edge| !is_doubtful(edge) || said.contains(&(edge.from, edge.to)) || leads_to_fault.contains(&edge.to));
    candidates
}

fn pairs(edges: &[Vec<usize>]) -> impl Iterator<Item = (usize, usize)> {
    edges.iter().enumerate().flat_map(|(from, targets)| targets.iter().map(move |&to| (from, to)))
}

/// For each vertex, the number of its strongly connected component if every candidate were added.
fn components(edges: &[Vec<usize>], candidates: &[Candidate]) -> Vec<usize> {
    let mut graph = DiGraph::<(), (), usize>::default();
    edges.iter().for_each(|_| _ = graph.add_node(()));
    graph.extend_with_edges(pairs(edges).chain(candidates.iter().map(|edge| (edge.from, edge.to))));
    let mut numbers = vec![0; edges.len()];
    for (number, members) in petgraph::algo::kosaraju_scc(&graph).into_iter().enumerate() {
        members.into_iter().for_each(|member| numbers[member.index()] = number);
    }
    numbers
}

fn reachable(
    edges: &[Vec<usize>],
    starts: impl IntoIterator<Item = usize>,
    passes: impl Fn(usize) -> bool,
) -> HashSet<usize> {
    let mut pending: Vec<usize> = starts.into_iter().collect();
    let mut seen: HashSet<usize> = pending.iter().copied().collect();
    while let Some(at) = pending.pop() {
        pending.extend(edges[at].iter().filter(|&&next| passes(next) && seen.insert(next)));
    }
    seen
}
