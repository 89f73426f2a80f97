//! The wait graph, and which findings in it are causes.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

use model::kinds::{APPLICATION, APPLICATION_SET, DEPLOYMENT, NODE, POD};
use model::views::{App, Pod};
use model::{Kind, Object, ObjectRef};
use petgraph::graph::{DiGraph, NodeIndex};

use crate::context::Context;
use crate::finding::{Finding, Standing};
use crate::rules::{self, Rule, general};
use crate::waits;

pub(crate) struct Graph<'a> {
    /// In the snapshot's order, so that indexes break ties the same way on every run.
    pub(crate) vertices: Vec<Vertex<'a>>,
    pub(crate) faults: Vec<Fault<'a>>,
}

pub(crate) struct Vertex<'a> {
    pub(crate) object: &'a Object,
    waits_for: Vec<usize>,
    awaited_by: Vec<usize>,
    /// If not empty, those of `waits_for` that account for its state. A sync is stuck on one thing, though its
    /// app may have other faults.
    stuck_on: Vec<usize>,
    /// Whether a proven finding accounts for its state.
    explained: bool,
    residual: Option<(&'static Rule, Finding<'a>)>,
}

/// All findings of one rule under one key: ten replicas with one fault are one.
pub(crate) struct Fault<'a> {
    pub(crate) rule: &'static Rule,
    pub(crate) key: String,
    /// Never empty.
    pub(crate) findings: Vec<Finding<'a>>,
    /// The vertices that wait for it directly.
    pub(crate) held: BTreeSet<usize>,
}

/// For each vertex reached, its next step towards the fault and its distance from it.
pub(crate) type Reached = BTreeMap<usize, (Option<usize>, usize)>;

/// A rule's id and a finding's key.
type FaultKey = (&'static str, String);

#[derive(Default)]
struct Faults<'a>(BTreeMap<FaultKey, Fault<'a>>);

impl<'a> Faults<'a> {
    fn add(&mut self, rule: &'static Rule, finding: Finding<'a>, held: impl IntoIterator<Item = usize>) -> FaultKey {
        let key = finding.key.clone().unwrap_or_else(|| identity(finding.object));
        let fault = self.0.entry((rule.id, key.clone()));
        let fault = fault.or_insert_with(|| Fault { rule, key, findings: Vec::new(), held: BTreeSet::new() });
        fault.findings.push(finding);
        fault.held.extend(held);
        (rule.id, fault.key.clone())
    }
}

/// What a finding is about. A pod is blamed only when its workload was not read; it then stands for that
/// workload, so that replicas still merge and ids outlive pods.
fn identity(object: &Object) -> String {
    let controller = object
        .main_owner_reference()
        .filter(|owner| object.kind() == POD && owner.flag("controller") && owner.str("kind") != NODE.name);
    let Some(owner) = controller.filter(|_| !object.is_terminating()) else {
        return format!("{}/{}", object.kind(), object.id().path());
    };
    let (kind, name) = match Pod(object).deployment_name() {
        Some(name) => (DEPLOYMENT, name),
        None => (Kind::of(owner.str("apiVersion"), owner.str("kind")), owner.str("name")),
    };
    format!("{kind}/{}/{name}", object.namespace())
}

/// Argo CD calls an app healthy without looking at most operators' kinds, so apps are followed even when ready.
fn is_followed_when_ready(object: &Object) -> bool {
    matches!(object.kind(), APPLICATION | APPLICATION_SET)
}

impl<'a> Graph<'a> {
    pub(crate) fn build(cx: &Context<'a>) -> Self {
        let mut vertices = Vec::new();
        let mut verdicts = Vec::new();
        for object in cx.objects() {
            let verdict = rules::judge(cx, object);
            if cx.is_unready(object) || is_followed_when_ready(object) || !verdict.is_empty() {
                vertices.push(Vertex {
                    object,
                    waits_for: Vec::new(),
                    awaited_by: Vec::new(),
                    stuck_on: Vec::new(),
                    explained: false,
                    residual: None,
                });
                verdicts.push(verdict);
            }
        }
        let index: HashMap<&ObjectRef, usize> =
            vertices.iter().enumerate().map(|(at, vertex)| (vertex.object.id(), at)).collect();
        let mut graph = Graph { vertices, faults: Vec::new() };
        let mut faults = Faults::default();
        for (at, verdict) in verdicts.into_iter().enumerate() {
            for (rule, finding) in verdict {
                match finding.standing {
                    Standing::Aside => _ = faults.add(rule, finding, None),
                    Standing::Residual => graph.vertices[at].residual = Some((rule, finding)),
                    Standing::Proven => {
                        let blamed = index.get(finding.object.id()).copied().filter(|_| cx.is_unready(finding.object));
                        let held = [Some(at), blamed].into_iter().flatten();
                        held.clone().for_each(|at| graph.vertices[at].explained = true);
                        faults.add(rule, finding, held);
                    }
                }
            }
        }
        graph.connect(cx, &index);
        graph.blame_the_ends(cx, &mut faults);
        graph.faults = faults.0.into_values().collect();
        graph
    }

    /// Draws the edges that lead to trouble.
    fn connect(&mut self, cx: &Context<'a>, index: &HashMap<&ObjectRef, usize>) {
        let in_graph = |object: &Object| cx.is_unready(object) || is_followed_when_ready(object);
        for at in 0..self.vertices.len() {
            let object = self.vertices[at].object;
            if !in_graph(object) {
                continue;
            }
            let awaited = waits::of(cx, object).into_iter().filter(|awaited| in_graph(awaited));
            let targets: BTreeSet<usize> = awaited.filter_map(|awaited| index.get(awaited.id()).copied()).collect();
            // A root app may manage itself.
            for target in targets.into_iter().filter(|&target| target != at) {
                self.vertices[at].waits_for.push(target);
                self.vertices[target].awaited_by.push(at);
            }
        }
        let at_fault = |&at: &usize| self.vertices[at].explained || cx.is_unready(self.vertices[at].object);
        let troubled = self.reaching((0..self.vertices.len()).filter(at_fault), |_, _| true);
        for vertex in &mut self.vertices {
            vertex.waits_for.retain(|target| troubled.contains_key(target));
            if vertex.object.kind() == APPLICATION && cx.is_unready(vertex.object) {
                let decisive = waits::argocd::stuck_on(cx, App(vertex.object))
                    .into_iter()
                    .filter_map(|object| index.get(object.id()));
                vertex.stuck_on = decisive.copied().filter(|target| vertex.waits_for.contains(target)).collect();
            }
        }
    }

    /// All that waits for the fault, however indirectly.
    pub(crate) fn waiting_for(&self, fault: &Fault<'a>) -> Reached {
        self.reaching(fault.held.iter().copied(), |_, _| true)
    }

    /// The part of that whose state is due to the fault, and so says how old and how severe it is.
    pub(crate) fn suffering_from(&self, fault: &Fault<'a>) -> Reached {
        let is_due_to = |vertex: &Vertex<'a>, target| {
            !vertex.explained && (vertex.stuck_on.is_empty() || vertex.stuck_on.contains(&target))
        };
        self.reaching(fault.held.iter().copied(), is_due_to)
    }

    /// Walks the edges backwards from `starts`, over those that `passes` admits.
    fn reaching(
        &self,
        starts: impl IntoIterator<Item = usize>,
        passes: impl Fn(&Vertex<'a>, usize) -> bool,
    ) -> Reached {
        let mut queue: VecDeque<(usize, usize)> = starts.into_iter().map(|at| (at, 0)).collect();
        let mut reached: BTreeMap<_, _> = queue.iter().map(|&(at, _)| (at, (None, 0))).collect();
        while let Some((at, distance)) = queue.pop_front() {
            for &waiter in &self.vertices[at].awaited_by {
                if !reached.contains_key(&waiter) && passes(&self.vertices[waiter], at) {
                    reached.insert(waiter, (Some(at), distance + 1));
                    queue.push_back((waiter, distance + 1));
                }
            }
        }
        reached
    }

    /// The groups of vertices that wait for nothing outside the group, and that no proven finding explains.
    fn dead_ends(&self) -> Vec<Vec<usize>> {
        let mut edges = DiGraph::<(), (), usize>::default();
        self.vertices.iter().for_each(|_| _ = edges.add_node(()));
        for (at, vertex) in self.vertices.iter().enumerate() {
            edges.extend_with_edges(vertex.waits_for.iter().map(|&target| (at, target)));
        }
        let components = petgraph::algo::kosaraju_scc(&edges).into_iter();
        let groups = components.map(|component| component.into_iter().map(NodeIndex::index).collect::<BTreeSet<_>>());
        let is_dead_end = |group: &BTreeSet<usize>| {
            let mut members = group.iter().map(|&at| &self.vertices[at]);
            members.all(|vertex| !vertex.explained && vertex.waits_for.iter().all(|target| group.contains(target)))
        };
        let mut ends: Vec<Vec<usize>> = groups.filter(is_dead_end).map(Vec::from_iter).collect();
        ends.sort();
        ends
    }

    fn blame_the_ends(&mut self, cx: &Context<'a>, faults: &mut Faults<'a>) {
        let mut residuals = Vec::new();
        for mut group in self.dead_ends() {
            group.retain(|&at| cx.is_unready(self.vertices[at].object));
            let members: Vec<&'a Object> = group.iter().map(|&at| self.vertices[at].object).collect();
            // Apps that manage one another are a layout, not a deadlock.
            if !members.iter().all(|member| is_followed_when_ready(member))
                && let Some(finding) = general::deadlock::explain(cx, &members)
            {
                faults.add(&general::deadlock::RULE, finding, group);
                continue;
            }
            for at in group {
                let vertex = &mut self.vertices[at];
                let matters = cx.is_failing(vertex.object) || !vertex.awaited_by.is_empty();
                let fallback = || {
                    matters
                        .then(|| general::not_ready::explain(cx, vertex.object))?
                        .map(|finding| (&general::not_ready::RULE, finding))
                };
                residuals.extend(vertex.residual.take().or_else(fallback).map(|(rule, finding)| (rule, finding, at)));
            }
        }

        // One replica caught between two crashes is not a second cause: a residual finding joins whatever is
        // already said about its object, and the most specific rule speaks first.
        residuals.sort_by_cached_key(|(rule, ..)| rules::all().position(|(_, known)| known.id == rule.id));
        let explaining = faults.0.iter().filter(|(_, fault)| !fault.held.is_empty());
        let mut said: HashMap<String, FaultKey> = explaining
            .flat_map(|(key, fault)| fault.findings.iter().map(|finding| (identity(finding.object), key.clone())))
            .collect();
        for (rule, finding, at) in residuals {
            let about = identity(finding.object);
            match said.get(&about).filter(|(id, _)| *id != rule.id).and_then(|key| faults.0.get_mut(key)) {
                Some(fault) => _ = fault.held.insert(at),
                None => {
                    let key = faults.add(rule, finding, Some(at));
                    said.insert(about, key);
                }
            }
        }
    }
}
