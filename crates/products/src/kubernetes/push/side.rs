//! One root before or after a push, arranged so that its apps and objects can be looked up.

use std::collections::{BTreeMap, BTreeSet};

use api::push::{Place, Target};
use objects::text::pattern;
use objects::{Kind, ObjectRef};

use super::deployer::{Declared, Syncs, syncs};
use crate::kubernetes::kinds::{CONFIG_MAP, CRD, SECRET};
use crate::kubernetes::rollout::{Item, Manifest, Tree, Usage};

/// The name without the hash of its content that a generator of kustomize appends, and with `…` in its place. The
/// object is the same one to a reader, and a secret could be guessed from the hash.
pub fn without_hash(name: &str) -> String {
    pattern!("-[24-9bcdfghkmt]{10}$").replace(name, "-…").into_owned()
}

/// Whether something of an app could not be rendered. A piece to which an overlay may add is whole in this sense.
pub fn is_partial(tree: &Tree, app: usize) -> bool {
    let is_whole_piece = tree.usage > Usage::Alone && tree.faults.is_empty() && tree.gaps.is_empty();
    tree.apps.get(app).is_some_and(|app| app.is_partial) && !is_whole_piece
}

pub(super) fn is_hook(manifest: &Manifest) -> bool {
    Item { place: (0, 0), manifest }.is_hook()
}

/// An app, or the root itself.
pub(super) struct App<'a> {
    pub(super) target: Target,
    pub(super) declaration: Option<Declared<'a>>,
    pub(super) parent: Option<usize>,
    /// The cluster that holds the declaration, and its id. It is `None` for the root.
    key: Option<(String, ObjectRef)>,
    /// What it renders, and the apps that its generators make.
    pub(super) objects: BTreeMap<ObjectRef, Declared<'a>>,
    pub(super) is_partial: bool,
    pub(super) has_fault: bool,
}

impl<'a> App<'a> {
    pub(super) fn place(&self, object: &ObjectRef) -> Place {
        Place { target: self.target.clone(), object: object.clone() }
    }

    pub(super) fn deployer(&self) -> Option<(&'static Syncs, &'a Manifest)> {
        let manifest = self.declaration?.manifest;
        Some((syncs(manifest)?, manifest))
    }

    /// Whether an object that only `other` has may be missing here just because it could not be rendered.
    pub(super) fn is_blind_beside(&self, other: &App<'_>) -> bool {
        self.is_partial && (!other.is_partial || self.has_fault || self.objects.is_empty())
    }

    pub(super) fn name(&self) -> &str {
        self.target.app.as_ref().map_or(self.target.root.as_str(), |app| app.name.as_str())
    }
}

#[derive(Default)]
pub(super) struct Side<'a> {
    /// In the order of the tree.
    pub(super) apps: Vec<App<'a>>,
    by_key: BTreeMap<Option<(String, ObjectRef)>, usize>,
    /// The apps that hold each object, on whichever cluster.
    holders: BTreeMap<ObjectRef, Vec<usize>>,
}

/// The kinds that the trees define as cluster-scoped. Both sides must agree on them, even if only one has the CRD.
pub(super) fn cluster_scoped<'a>(trees: impl Iterator<Item = &'a Tree>) -> Vec<Kind<'a>> {
    let manifests = trees.flat_map(Tree::places).map(|(_, manifest)| manifest);
    let crds = manifests.filter(|crd| crd.kind() == CRD && crd.str("spec.scope") == "Cluster");
    crds.map(|crd| Kind::new(crd.str("spec.group"), crd.str("spec.names.kind"))).collect()
}

/// The id by which an object is recognised on the other side.
fn lasting_id(manifest: &Manifest, cluster_scoped: &[Kind<'_>]) -> ObjectRef {
    let kind = manifest.kind();
    let seems_cluster_scoped =
        kind.name.starts_with("Cluster") && kind.name != "Cluster" && !manifest.has("metadata.namespace");
    let namespace = if seems_cluster_scoped || cluster_scoped.contains(&kind) { "" } else { manifest.namespace() };
    match kind {
        CONFIG_MAP | SECRET => ObjectRef::new(kind, namespace, &without_hash(manifest.name())),
        _ => ObjectRef::new(kind, namespace, manifest.name()),
    }
}

impl<'a> Side<'a> {
    /// `root` is the name under which the root is reported.
    pub(super) fn of(tree: &'a Tree, root: &str, cluster_scoped: &[Kind<'_>]) -> Self {
        let mut apps: Vec<App<'a>> = Vec::new();
        for (index, rendered) in tree.apps.iter().enumerate() {
            let declarer = rendered.parent.and_then(|place| tree.manifest(place));
            let declaration = rendered.application.as_ref().map(|manifest| Declared {
                manifest,
                generator: declarer.filter(|declarer| declarer.kind() != manifest.kind()),
            });
            let parent = rendered.parent.map(|(parent, _)| parent).filter(|parent| *parent < index);
            let mut home = String::new();
            if let Some(parent) = parent.and_then(|parent| apps.get_mut(parent)) {
                home.clone_from(&parent.target.cluster);
                let generated = declaration.filter(|app| app.generator.is_some());
                parent.objects.extend(generated.map(|app| (app.manifest.id.clone(), app)));
            }
            let remote = rendered.application.as_ref().and_then(|app| (syncs(app)?.cluster)(app));
            let cluster = remote.map_or(home.clone(), |name| objects::mask::scrub(name).into_owned());
            let id = rendered.application.as_ref().map(|app| app.id.clone());
            let entry = |manifest| (lasting_id(manifest, cluster_scoped), Declared { manifest, generator: None });
            apps.push(App {
                key: id.clone().map(|id| (home, id)),
                target: Target { root: root.into(), cluster, app: id },
                declaration,
                parent,
                objects: rendered.manifests.iter().map(entry).collect(),
                is_partial: is_partial(tree, index),
                has_fault: tree.faults.iter().any(|fault| fault.app == index),
            });
        }
        Side::indexed(apps)
    }

    fn indexed(mut apps: Vec<App<'a>>) -> Self {
        // What is applied by hand and then managed by an app counts as that app's.
        if let Some((root, others)) = apps.split_first_mut() {
            let local = others.iter().filter(|app| app.target.cluster.is_empty());
            let managed: BTreeSet<_> = local.flat_map(|app| app.objects.keys()).collect();
            root.objects.retain(|id, _| !managed.contains(id));
        }
        let by_key: BTreeMap<_, _> = apps.iter().enumerate().map(|(index, app)| (app.key.clone(), index)).collect();
        let mut holders = BTreeMap::<_, Vec<_>>::new();
        for (index, app) in apps.iter().enumerate().filter(|(index, app)| by_key.get(&app.key) == Some(index)) {
            app.objects.keys().for_each(|id| holders.entry(id.clone()).or_default().push(index));
        }
        Side { apps, by_key, holders }
    }

    /// Each app once, although two parents may declare it.
    pub(super) fn distinct_apps(&self) -> impl Iterator<Item = &App<'a>> {
        self.by_key.values().filter_map(|index| self.apps.get(*index))
    }

    /// This side's version of an app of the other side.
    pub(super) fn counterpart(&self, app: &App<'_>) -> Option<&App<'a>> {
        self.apps.get(*self.by_key.get(&app.key)?)
    }

    pub(super) fn parent(&self, app: &App<'_>) -> Option<&App<'a>> {
        self.apps.get(app.parent?)
    }

    /// An app that has the object on that cluster, and the object.
    pub(super) fn holder(&self, cluster: &str, id: &ObjectRef) -> Option<(&App<'a>, &'a Manifest)> {
        let mut apps = self.holders.get(id)?.iter().filter_map(|index| self.apps.get(*index));
        let app = apps.find(|app| app.target.cluster == cluster)?;
        Some((app, app.objects.get(id)?.manifest))
    }

    /// Whether `app`, which is of the side `other`, may be missing here only because a parent could not be rendered.
    pub(super) fn may_hide(&self, app: &App<'_>, other: &Side<'_>) -> bool {
        let mut ancestors = std::iter::successors(other.parent(app), |app| other.parent(app));
        ancestors.find_map(|theirs| Some(self.counterpart(theirs)?.is_blind_beside(theirs))).unwrap_or(false)
    }
}
