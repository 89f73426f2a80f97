//! The wait graph of one or more clusters, and which findings in it are causes.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

use objects::{Object, ObjectRef};
use petgraph::graph::{DiGraph, NodeIndex};

use crate::guesses::{self, Candidate, Condition};
use crate::rules::{self, Check, Rule};
use crate::state::State;
use crate::waits::{self, Deploys, Ground, Guesses, StandsFor};
use crate::{Context, Finding, Health, Weight, seen_from_hub};

/// A cluster in the graph. The name of the first is empty.
pub(crate) struct Cluster<'a> {
    pub(crate) name: &'a str,
    pub(crate) cx: Context<'a>,
}

impl Cluster<'_> {
    /// An identity from this cluster's snapshot, as it is known among all clusters.
    pub(crate) fn outside(&self, id: &ObjectRef) -> ObjectRef {
        if self.name.is_empty() { id.clone() } else { seen_from_hub(self.name, id) }
    }
}

/// An object together with its cluster.
#[derive(Clone, Copy)]
pub(crate) struct Located<'g, 'a> {
    pub(crate) cluster: &'g Cluster<'a>,
    pub(crate) object: &'a Object,
}

impl<'g, 'a> Located<'g, 'a> {
    /// The identity of the object among all clusters.
    pub(crate) fn id(self) -> ObjectRef {
        self.cluster.outside(self.object.id())
    }

    pub(crate) fn is(self, other: Located<'_, '_>) -> bool {
        self.key() == other.key()
    }

    pub(crate) fn unready(self) -> Option<&'g Health> {
        self.cluster.cx.unready(self.object)
    }

    pub(crate) fn deploys(self) -> Option<&'static Deploys> {
        self.cluster.cx.registry.extension_of(self.object.kind())
    }

    pub(crate) fn workload(self) -> Self {
        self.beside(self.cluster.cx.workload_of(self.object))
    }

    fn beside(self, object: &'a Object) -> Self {
        Located { object, ..self }
    }

    pub(crate) fn is_guest(self) -> bool {
        !self.object.id().cluster.is_empty()
    }

    /// A guest has the key of the app on the hub, so that the two are one vertex.
    fn key(self) -> VertexKey<'a> {
        let id = self.object.id();
        let cluster = match self.cluster.name {
            "" => id.cluster.as_str(),
            _ if self.is_guest() => "",
            spoke => spoke,
        };
        [cluster, id.group.as_str(), id.kind.as_str(), id.namespace.as_str(), id.name.as_str()]
    }

    fn has_edges(self) -> bool {
        self.unready().is_some() || self.deploys().is_some()
    }

    /// What a finding about the object is about.
    fn subject(self) -> String {
        let object = self.object;
        let other = self.cluster.cx.registry.extension_of(object.kind()).and_then(|StandsFor(name)| name(object));
        let mark = if self.is_guest() { GUEST_MARK } else { "" };
        other.unwrap_or_else(|| format!("{}/{}{mark}", object.kind(), object.id().path()))
    }
}

/// The name of a cluster, and an object's identity in it.
type VertexKey<'a> = [&'a str; 5];

/// What ends the subject of a guest, since its spoke may have an object of the same name.
pub(crate) const GUEST_MARK: &str = " of the hub";

pub(crate) struct Graph<'g, 'a> {
    /// In the order of the snapshots, so that indexes break ties the same way on every run.
    pub(crate) vertices: Vec<Vertex<'g, 'a>>,
    pub(crate) faults: Faults<'g, 'a>,
    index: HashMap<VertexKey<'a>, usize>,
    rules: Vec<&'static Rule>,
}

pub(crate) struct Vertex<'g, 'a> {
    pub(crate) at: Located<'g, 'a>,
    /// For a guest, the app on the hub.
    pub(crate) on_hub: Option<Located<'g, 'a>>,
    waits_for: Vec<usize>,
    awaited_by: Vec<usize>,
    /// The part of `waits_for` that is inferred.
    relies_on: Vec<usize>,
    /// The part of `waits_for` that accounts for the object's state. If this is empty, all of it does.
    stuck_on: Vec<usize>,
    /// Whether a proven finding accounts for the object's state.
    is_explained: bool,
    /// The finding that counts if the waiting ends here.
    fallback: Option<(&'static Rule, Finding<'a>)>,
}

/// All findings of one rule under one key. Ten replicas with the same problem are one fault.
pub(crate) struct Fault<'g, 'a> {
    pub(crate) cluster: &'g Cluster<'a>,
    pub(crate) rule: &'static Rule,
    pub(crate) key: String,
    /// There is always at least one.
    pub(crate) findings: Vec<Finding<'a>>,
    /// The vertices that wait for the fault directly.
    held: BTreeSet<usize>,
}

/// The name of a cluster, a rule's id and a finding's key.
type FaultKey<'a> = (&'a str, &'static str, String);
type Faults<'g, 'a> = BTreeMap<FaultKey<'a>, Fault<'g, 'a>>;

/// How a vertex reaches a fault.
#[derive(Clone, Copy)]
pub(crate) struct Path {
    /// The next vertex on the way, unless this one waits for the fault directly.
    pub(crate) next: Option<usize>,
    pub(crate) distance: usize,
}

pub(crate) type Paths = BTreeMap<usize, Path>;

impl<'g, 'a> Graph<'g, 'a> {
    pub(crate) fn build(clusters: &'g [Cluster<'a>]) -> Self {
        let all = clusters.first().into_iter().flat_map(|cluster| rules::all(cluster.cx.registry));
        let rules = all.filter(|rule| !matches!(rule.check, Check::Upgrade(_))).collect();
        let mut graph = Graph { vertices: Vec::new(), faults: Faults::new(), index: HashMap::new(), rules };
        let mut findings = Vec::new();
        let spokes = clusters.iter().skip(1);
        let hosted: BTreeSet<ObjectRef> =
            spokes.flat_map(|spoke| spoke.cx.guests().map(|guest| spoke.outside(guest.id()))).collect();
        for cluster in clusters {
            let is_hosted = |object: &Object| cluster.name.is_empty() && hosted.contains(object.id());
            for object in cluster.cx.snapshot().objects().filter(|object| !is_hosted(object)) {
                let at = Located { cluster, object };
                let hub = clusters.first().filter(|_| at.is_guest() && !cluster.name.is_empty());
                let on_hub =
                    hub.and_then(|hub| Some(Located { cluster: hub, object: hub.cx.snapshot().object(&at.id())? }));
                let found =
                    rules::judge(&cluster.cx, &graph.rules, object, on_hub.map(|at| (&at.cluster.cx, at.object)));
                if at.has_edges() || !found.is_empty() {
                    let vertex = graph.add_vertex(at, on_hub);
                    findings.extend(found.into_iter().map(|(rule, finding)| (vertex, rule, finding)));
                }
            }
        }
        for (vertex, rule, finding) in findings {
            graph.add_finding(vertex, rule, finding);
        }
        graph.add_edges();
        graph.add_guessed_edges();
        graph.keep_edges_to_trouble();
        graph.blame_dead_ends();
        graph
    }

    /// A graph without edges, for findings about what has yet to happen. Nothing waits for those.
    pub(crate) fn of_findings(cluster: &'g Cluster<'a>, findings: Vec<(&'static Rule, Finding<'a>)>) -> Self {
        let mut graph = Graph { vertices: Vec::new(), faults: Faults::new(), index: HashMap::new(), rules: Vec::new() };
        for (rule, finding) in findings {
            let vertex = graph.add_vertex(Located { cluster, object: finding.object }, None);
            graph.add_fault(vertex, rule, finding, []);
        }
        graph
    }

    fn add_vertex(&mut self, at: Located<'g, 'a>, on_hub: Option<Located<'g, 'a>>) -> usize {
        let (waits_for, awaited_by, relies_on, stuck_on) = Default::default();
        self.index.insert(at.key(), self.vertices.len());
        self.vertices.push(Vertex {
            at,
            on_hub,
            waits_for,
            awaited_by,
            relies_on,
            stuck_on,
            is_explained: false,
            fallback: None,
        });
        self.vertices.len() - 1
    }

    /// The object of a finding that a rule has made about a vertex, on the cluster where the rule has looked.
    fn blamed(&self, vertex: usize, rule: &Rule, finding: &Finding<'a>) -> Located<'g, 'a> {
        let Vertex { at, on_hub, .. } = self.vertices[vertex];
        on_hub.filter(|hub| rules::is_judged_on_hub(hub.cluster.cx.registry, rule)).unwrap_or(at).beside(finding.object)
    }

    fn add_finding(&mut self, vertex: usize, rule: &'static Rule, finding: Finding<'a>) {
        match finding.weight {
            Weight::SideNote => _ = self.add_fault(vertex, rule, finding, []),
            Weight::UnlessWaiting => self.vertices[vertex].fallback = Some((rule, finding)),
            Weight::Proven => {
                let blamed = self.blamed(vertex, rule, &finding);
                let blamed = self.index.get(&blamed.key()).copied().filter(|_| blamed.unready().is_some());
                let held: Vec<usize> = blamed.into_iter().chain([vertex]).collect();
                for &held in &held {
                    self.vertices[held].is_explained = true;
                }
                self.add_fault(vertex, rule, finding, held);
            }
        }
    }

    /// `vertex` is the one that the rule looked at.
    fn add_fault(
        &mut self,
        vertex: usize,
        rule: &'static Rule,
        finding: Finding<'a>,
        held: impl IntoIterator<Item = usize>,
    ) -> FaultKey<'a> {
        let blamed = self.blamed(vertex, rule, &finding);
        let (cluster, key) = (blamed.cluster, finding.key.clone().unwrap_or_else(|| blamed.subject()));
        let fault_key = (cluster.name, finding.id.unwrap_or(rule.id), key.clone());
        let new = || Fault { cluster, rule, key, findings: Vec::new(), held: BTreeSet::new() };
        let fault = self.faults.entry(fault_key.clone()).or_insert_with(new);
        fault.findings.push(finding);
        fault.held.extend(held);
        fault_key
    }

    fn add_edges(&mut self) {
        for vertex in 0..self.vertices.len() {
            let Vertex { at, on_hub, .. } = self.vertices[vertex];
            if !at.has_edges() {
                continue;
            }
            let awaited_from = |at: Located<'g, 'a>| {
                waits::of(&at.cluster.cx, at.object).into_iter().map(move |object| at.beside(object))
            };
            let awaited = on_hub.into_iter().chain([at]).flat_map(awaited_from).filter(|awaited| awaited.has_edges());
            let mut targets: BTreeSet<usize> =
                awaited.filter_map(|awaited| self.index.get(&awaited.key()).copied()).collect();
            let relied_on = waits::relied_on(&at.cluster.cx, at.object).into_iter().map(|object| at.beside(object));
            let inferred =
                relied_on.filter(|other| other.has_edges()).filter_map(|other| self.index.get(&other.key()).copied());
            self.vertices[vertex].relies_on = inferred.filter(|&target| targets.insert(target)).collect();
            // An object that deploys others may deploy itself too.
            targets.remove(&vertex);
            for target in targets {
                self.vertices[vertex].waits_for.push(target);
                self.vertices[target].awaited_by.push(vertex);
            }
        }
    }

    fn add_guessed_edges(&mut self) {
        let mut candidates = Vec::new();
        for (from, Vertex { at, .. }) in self.vertices.iter().enumerate().filter(|(_, vertex)| vertex.at.has_edges()) {
            let cx = &at.cluster.cx;
            for guess in cx.registry.extensions().flat_map(|Guesses(find)| find(cx, at.object)) {
                let to = self.index.get(&at.beside(guess.target).key()).filter(|&&to| self.vertices[to].at.has_edges());
                candidates.extend(to.map(|&to| Candidate { from, to, ground: guess.ground }));
            }
        }
        let condition = |vertex: &Vertex<'g, 'a>| match vertex.at.unready() {
            Some(health) if health.state == State::Failed => Condition::Failed,
            health if vertex.is_explained || health.is_some_and(Health::is_failing) => Condition::Failing,
            _ => Condition::Harmless,
        };
        let conditions: Vec<Condition> = self.vertices.iter().map(condition).collect();
        let firm = self.vertices.iter().map(|vertex| vertex.waits_for.clone()).collect();
        for Candidate { from, to, ground } in guesses::choose(firm, &conditions, candidates) {
            self.vertices[from].waits_for.push(to);
            self.vertices[from].relies_on.extend((ground != Ground::Owns).then_some(to));
            self.vertices[to].awaited_by.push(from);
        }
    }

    /// A ready object that deploys others is worth waiting for only if something below it is in trouble.
    fn keep_edges_to_trouble(&mut self) {
        let is_at_fault =
            |&vertex: &usize| self.vertices[vertex].is_explained || self.vertices[vertex].at.unready().is_some();
        let troubled = self.paths_to((0..self.vertices.len()).filter(is_at_fault), |_, _| true);
        for vertex in &mut self.vertices {
            let at = vertex.at;
            vertex.waits_for.retain(|target| troubled.contains_key(target));
            if let Some(deploys) = at.deploys().filter(|_| at.unready().is_some()) {
                let stuck_on = |at: Located<'g, 'a>| {
                    (deploys.stuck_on)(&at.cluster.cx, at.object).into_iter().map(move |object| at.beside(object))
                };
                let decisive = vertex.on_hub.into_iter().chain([at]).flat_map(stuck_on);
                let decisive = decisive.filter_map(|other| self.index.get(&other.key()).copied());
                vertex.stuck_on = decisive.filter(|target| vertex.waits_for.contains(target)).collect();
            }
        }
    }

    /// All that waits for the fault, however indirectly.
    pub(crate) fn waiting_for(&self, fault: &Fault<'g, 'a>) -> Paths {
        self.paths_to(fault.held.iter().copied(), |_, _| true)
    }

    /// Like [`Graph::waiting_for`], without the waits that are only inferred.
    pub(crate) fn surely_waiting_for(&self, fault: &Fault<'g, 'a>) -> Paths {
        self.paths_to(fault.held.iter().copied(), |vertex, target| !vertex.relies_on.contains(&target))
    }

    /// The waiting objects whose own state is due to the fault. Only they say how old and how severe it is.
    pub(crate) fn suffering_from(&self, fault: &Fault<'g, 'a>) -> Paths {
        let is_due_to = |vertex: &Vertex<'g, 'a>, target| {
            !vertex.is_explained && (vertex.stuck_on.is_empty() || vertex.stuck_on.contains(&target))
        };
        self.paths_to(fault.held.iter().copied(), is_due_to)
    }

    /// Walks backwards from `ends`, over the edges that `passes` admits.
    fn paths_to(
        &self,
        ends: impl IntoIterator<Item = usize>,
        passes: impl Fn(&Vertex<'g, 'a>, usize) -> bool,
    ) -> Paths {
        let mut queue: VecDeque<(usize, usize)> = ends.into_iter().map(|end| (end, 0)).collect();
        let mut paths: Paths = queue.iter().map(|&(end, _)| (end, Path { next: None, distance: 0 })).collect();
        while let Some((vertex, distance)) = queue.pop_front() {
            for &waiter in &self.vertices[vertex].awaited_by {
                if !paths.contains_key(&waiter) && passes(&self.vertices[waiter], vertex) {
                    paths.insert(waiter, Path { next: Some(vertex), distance: distance + 1 });
                    queue.push_back((waiter, distance + 1));
                }
            }
        }
        paths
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
            members.all(|vertex| !vertex.is_explained && vertex.waits_for.iter().all(|target| group.contains(target)))
        };
        let mut ends: Vec<Vec<usize>> = groups.filter(is_dead_end).map(Vec::from_iter).collect();
        ends.sort();
        ends
    }

    /// Finds a cause wherever the waiting ends without a proven finding.
    fn blame_dead_ends(&mut self) {
        let mut fallbacks = Vec::new();
        for mut group in self.dead_ends() {
            group.retain(|&vertex| self.vertices[vertex].at.unready().is_some());
            if !self.blame_cycle(&group) {
                fallbacks.extend(group.into_iter().filter_map(|vertex| Some((vertex, self.take_fallback(vertex)?))));
            }
        }

        // A replica that was caught between two crashes is not a second cause. So such a finding joins whatever is
        // already said about its subject, and the most specific rule speaks first.
        fallbacks.sort_by_cached_key(|(_, (rule, _))| self.rules.iter().position(|known| known.id == rule.id));
        let mut said = self.faults_by_subject();
        for (vertex, (rule, finding)) in fallbacks {
            let blamed = self.blamed(vertex, rule, &finding);
            let subject = (blamed.cluster.name, blamed.subject());
            match said
                .get(&subject)
                .filter(|(_, id, _)| *id != finding.id.unwrap_or(rule.id))
                .and_then(|key| self.faults.get_mut(key))
            {
                Some(fault) => _ = fault.held.insert(vertex),
                None => _ = said.insert(subject, self.add_fault(vertex, rule, finding, [vertex])),
            }
        }
    }

    /// Reports the vertices as waiting for each other, if they do. Returns whether it did.
    fn blame_cycle(&mut self, group: &[usize]) -> bool {
        let members: Vec<Located<'g, 'a>> = group.iter().map(|&vertex| self.vertices[vertex].at).collect();
        // Objects that deploy one another are a layout, and no deadlock.
        let Some(first) = members.iter().position(|member| member.deploys().is_none()) else { return false };
        let cluster = members[first].cluster;
        let local = members.iter().filter(|member| member.cluster.name == cluster.name);
        let objects: Vec<&'a Object> = local.map(|member| member.object).collect();
        let explain = |&rule: &&'static Rule| match rule.check {
            Check::Cycle(check) => Some((rule, check(&cluster.cx, &objects)?)),
            _ => None,
        };
        let Some((rule, finding)) = self.rules.iter().find_map(explain) else { return false };
        self.add_fault(group[first], rule, finding, group.iter().copied());
        true
    }

    /// The finding for a vertex at which the waiting ends. An object that is not failing needs one only if it is
    /// awaited.
    fn take_fallback(&mut self, vertex: usize) -> Option<(&'static Rule, Finding<'a>)> {
        let vertex = &mut self.vertices[vertex];
        let Located { cluster, object } = vertex.at;
        if vertex.fallback.is_some() || (vertex.awaited_by.is_empty() && !cluster.cx.is_failing(object)) {
            return vertex.fallback.take();
        }
        self.rules.iter().find_map(|&rule| match rule.check {
            Check::DeadEnd(check) => Some((rule, check(&cluster.cx, object)?)),
            _ => None,
        })
    }

    /// The faults that explain something, by the name of their cluster and the subjects of their findings.
    fn faults_by_subject(&self) -> HashMap<(&'a str, String), FaultKey<'a>> {
        let mut by_subject = HashMap::new();
        for (key, fault) in self.faults.iter().filter(|(_, fault)| !fault.held.is_empty()) {
            for finding in &fault.findings {
                let blamed = Located { cluster: fault.cluster, object: finding.object };
                by_subject.insert((fault.cluster.name, blamed.subject()), key.clone());
            }
        }
        by_subject
    }
}
