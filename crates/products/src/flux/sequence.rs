//! The order in which Flux gets through the apps of a repository.

use std::collections::{BTreeSet, HashMap};

use objects::{ObjectRef, Value};
use petgraph::algo::{has_path_connecting, kosaraju_scc};
use petgraph::graphmap::DiGraphMap;

use super::declared::{BOOTSTRAP, config_references, provides_config, source_reference};
use super::kinds::{FLUX_RELEASE, KUSTOMIZATION, is_source};
use crate::kubernetes::rollout::{Item, Manifest, Tree};

/// A moment in the life of the app with this index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Step {
    Applied(usize),
    Ready(usize),
}

/// Why one step needs another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Link {
    /// An app is ready only once it is applied.
    Own,
    /// The entry of `dependsOn` with this index.
    DependsOn(usize),
    /// Its parent declares it.
    Parent,
    /// It has `wait`, or a health check on the other.
    Awaits,
    /// The other declares its source, variables or values.
    Input,
}

pub(crate) struct Sequence<'t> {
    tree: &'t Tree,
    /// Each edge leads from a step to one that must come before it.
    needs: DiGraphMap<Step, Link>,
}

/// Whether an app is ready only once this object of it is.
fn awaits(app: &Manifest, object: &Manifest) -> bool {
    let is_it = |check: &Value| check.str("kind") == object.kind().name && check.str("name") == object.name();
    match app.kind() {
        FLUX_RELEASE => object.kind().is_built_in() && !app.flag("spec.install.disableWait"),
        _ => app.flag("spec.wait") || app.list("spec.healthChecks").iter().any(is_it),
    }
}

/// The one app that declares an input of `app`, for each input that the bootstrap does not bring.
fn suppliers(tree: &Tree, app: &Manifest) -> Vec<usize> {
    let only = |is_it: &dyn Fn(&Manifest) -> bool| {
        let apps: BTreeSet<_> = tree.places().filter(|(_, one)| is_it(one)).map(|(place, _)| place.0).collect();
        apps.first().copied().filter(|first| *first > 0 && apps.len() == 1)
    };
    let source =
        source_reference(app).map(|(_, one)| one).filter(|one| one.str("name") != BOOTSTRAP).and_then(|reference| {
            only(&|one| {
                is_source(one.kind()) && one.kind().name == reference.str("kind") && one.name() == reference.str("name")
            })
        });
    let required = config_references(app).1.iter().filter(|entry| !entry.flag("optional"));
    let configs = required
        .filter_map(|entry| only(&|one| provides_config(one, entry.str("kind"), app.namespace(), entry.str("name"))));
    configs.chain(source).collect()
}

impl<'t> Sequence<'t> {
    pub(crate) fn of(tree: &'t Tree) -> Self {
        let apps = || {
            tree.apps
                .iter()
                .enumerate()
                .filter_map(|(index, app)| Some((index, app.application.as_ref()?, app.parent?.0)))
        };
        let by_id: HashMap<&ObjectRef, usize> = apps().map(|(index, app, _)| (&app.id, index)).collect();
        let mut needs = DiGraphMap::new();
        for (index, app, parent) in apps().filter(|_| tree.reconciler.is_some()) {
            needs.add_edge(Step::Ready(index), Step::Applied(index), Link::Own);
            // What a person applies by hand comes with its inputs.
            for supplier in suppliers(tree, app).into_iter().filter(|_| parent > 0) {
                needs.add_edge(Step::Applied(index), Step::Applied(supplier), Link::Input);
            }
            if let Some(above) = tree.apps.get(parent).and_then(|one| one.application.as_ref()) {
                needs.add_edge(Step::Applied(index), Step::Applied(parent), Link::Parent);
                if above.kind() == KUSTOMIZATION && awaits(above, app) {
                    needs.add_edge(Step::Ready(parent), Step::Ready(index), Link::Awaits);
                }
            }
            for (at, entry) in app.list("spec.dependsOn").iter().enumerate() {
                let id =
                    ObjectRef::new(app.kind(), entry.text("namespace").unwrap_or(app.namespace()), entry.str("name"));
                // An expression takes the place of readiness, and may be content with anything.
                if let Some(other) = by_id.get(&id).filter(|_| !entry.has("readyExpr")) {
                    needs.add_edge(Step::Applied(index), Step::Ready(*other), Link::DependsOn(at));
                }
            }
        }
        Sequence { tree, needs }
    }

    pub(super) fn needs(&self, later: Step, first: Step) -> bool {
        self.needs.contains_node(later)
            && self.needs.contains_node(first)
            && has_path_connecting(&self.needs, later, first, None)
    }

    /// Whether `later` is applied only once `first` is healthy.
    pub(crate) fn holds_back(&self, first: Item<'_>, later: Item<'_>) -> bool {
        let app = self.tree.apps.get(first.place.0).and_then(|app| app.application.as_ref());
        app.is_some_and(|app| awaits(app, &first))
            && self.needs(Step::Applied(later.place.0), Step::Ready(first.place.0))
    }

    /// One shortest circle in each group of steps that need each other, as its edges in order.
    pub(super) fn circles(&self) -> Vec<Vec<(Step, Step, Link)>> {
        let circle = |group: Vec<Step>| {
            let edges = group.iter().flat_map(|step| self.needs.edges(*step)).filter(|(_, to, _)| group.contains(to));
            let written = edges.filter(|(.., link)| matches!(link, Link::DependsOn(_) | Link::Input));
            let (from, to, link) = written.min_by_key(|(from, to, link)| (**link == Link::Input, *from, *to))?;
            let (_, path) = petgraph::algo::astar(&self.needs, to, |step| step == from, |_| 1, |_| 0)?;
            let back = path.iter().zip(path.iter().skip(1));
            let back = back.filter_map(|(one, next)| Some((*one, *next, *self.needs.edge_weight(*one, *next)?)));
            Some([(from, to, *link)].into_iter().chain(back).collect())
        };
        kosaraju_scc(&self.needs).into_iter().filter_map(circle).collect()
    }
}
