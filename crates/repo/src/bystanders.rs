//! Finds the other clusters in a repository, which an edit for the named roots must not change.
//!
//! Not every cluster is a root: a hub may deploy every cluster's overlay, and one overlay may build on another.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use objects::text::mentions;
use products::kubernetes::rollout::{Manifest, Rendered, Tree};
use rayon::prelude::*;

use crate::Checkout;
use crate::render::{Renderer, kustomization_in};
use crate::roots::Survey;
use crate::walk::{Walked, walk};

/// Where what the kustomizations do leaves it open, a folder whose name contains one of these words is taken to have a
/// subfolder for each cluster.
const PER_CLUSTER: [&str; 5] = ["cluster", "overlay", "env", "site", "stage"];
/// A folder that its siblings build on does not stand for a cluster if its name contains one of these words.
const SHARED: [&str; 5] = ["base", "common", "shared", "default", "template"];
/// The keys with which an overlay makes what it includes its own.
const ADAPTING: [&str; 9] = [
    "patches",
    "patchesStrategicMerge",
    "patchesJson6902",
    "replacements",
    "images",
    "replicas",
    "namespace",
    "namePrefix",
    "nameSuffix",
];

pub(crate) struct Bystanders {
    named: Vec<PathBuf>,
    /// For each other cluster: the files or the folder that are applied together, and their rendering before the edit.
    trees: Vec<(Vec<PathBuf>, Tree)>,
    /// For each named root, the overlays of other clusters beside it.
    peers: Vec<Vec<PathBuf>>,
    is_unrestricted: bool,
}

/// The overlays beside `named` that stand for other clusters: those that adapt what `named` builds on, or `named`
/// itself, and those that `named` builds on and that are overlays themselves.
pub(crate) fn peers(renderer: &Renderer<'_>, survey: &Survey, named: &Path) -> Vec<PathBuf> {
    let is_called =
        |folder: &Path, words| folder.file_name().is_some_and(|name| mentions(&name.to_string_lossy(), words));
    // A folder's own files are among its inputs, so one that builds on another shares those.
    let inputs = |folder: &Path| -> BTreeSet<PathBuf> {
        let listings = renderer.closure(folder, renderer.listing(folder));
        listings.iter().flat_map(|(_, listing)| listing.files.clone()).collect()
    };
    let siblings = survey.kustomizations.iter().filter(|folder| folder.parent() == named.parent());
    let siblings: Vec<_> = siblings.map(|folder| (folder, inputs(folder))).collect();
    let (own, is_among_clusters) = (inputs(named), named.parent().is_some_and(|it| is_called(it, &PER_CLUSTER)));
    let is_peer = |(folder, read): &&(&PathBuf, BTreeSet<PathBuf>)| {
        let listing = renderer.listing(folder);
        let uses_it = |(other, read): &(&PathBuf, BTreeSet<PathBuf>)| {
            other != folder && listing.files.first().is_some_and(|entry| read.contains(entry))
        };
        let is_overlay = !listing.folders.is_empty() && ADAPTING.iter().any(|key| listing.value.has(key));
        match siblings.iter().any(uses_it) {
            _ if listing.value.str("kind") == "Component" => false,
            true => !is_called(folder, &SHARED) && (is_overlay || is_among_clusters),
            false => is_among_clusters || (*folder != named && !read.is_disjoint(&own)),
        }
    };
    siblings.iter().filter(is_peer).map(|(folder, _)| (*folder).clone()).collect()
}

impl Bystanders {
    /// Renders every cluster other than `roots`. It searches the whole repository, even if the user gave only a folder
    /// of it.
    pub(crate) fn of(checkout: &Checkout, roots: &[&str]) -> Self {
        let named: Vec<_> = roots.iter().filter_map(|root| checkout.folder.join(root).canonicalize().ok()).collect();
        let survey = Survey::of(&checkout.top);
        let renderer = Renderer::new(checkout, survey.is_unrestricted);
        let walk_all = |all: BTreeSet<Vec<PathBuf>>| -> Vec<(Vec<PathBuf>, Walked)> {
            all.into_par_iter().map(|parts| (parts.clone(), walk(&renderer, &parts))).collect()
        };
        let (with_apps, without) = survey.candidates(&renderer);
        let peers: Vec<_> = named.iter().map(|own| peers(&renderer, &survey, own)).collect();
        let beside = peers.iter().flatten().map(|folder| vec![folder.clone()]);
        let mut others = walk_all(with_apps.into_iter().chain(beside).collect());
        if others.iter().all(|(_, other)| other.tree.apps.len() == 1) {
            others.extend(walk_all(without.into_iter().collect()));
        }
        let own = walk_all(named.iter().map(|root| vec![root.clone()]).collect());
        others.retain(|(parts, other)| {
            let covers = |(_, own): &(_, Walked)| {
                own.tree.root == other.tree.root || parts.iter().all(|part| own.reached.contains(part))
            };
            !own.iter().any(covers)
        });
        let trees = others.into_iter().map(|(parts, other)| (parts, other.tree)).collect();
        Bystanders { named, trees, peers, is_unrestricted: survey.is_unrestricted }
    }

    /// The roots of the other clusters that now render differently than before the edit.
    pub(crate) fn changed(&self, checkout: &Checkout) -> BTreeSet<&str> {
        let renderer = Renderer::new(checkout, self.is_unrestricted);
        let has_changed = |(parts, before): &&(Vec<PathBuf>, Tree)| {
            let now = walk(&renderer, parts).tree;
            let contents = |tree| self.foreign(parts, tree).map(|one| (&one.id, &one.body));
            !contents(before).eq(contents(&now))
        };
        self.trees.par_iter().filter(has_changed).map(|(_, tree)| tree.root.as_str()).collect()
    }

    /// The tree's objects, except those that come from a named root. Those may change: a user who names a component's
    /// overlay means to change the clusters that use it.
    fn foreign<'t>(&'t self, parts: &'t [PathBuf], tree: &'t Tree) -> impl Iterator<Item = &'t Manifest> {
        let comes_from = move |app: &Rendered, (root, peers): (&PathBuf, &Vec<PathBuf>)| {
            let entry = kustomization_in(root).filter(|_| !parts.iter().any(|part| peers.contains(part)));
            app.manifests.iter().any(|one| {
                one.files.first().is_some_and(|first| first == root || first.parent() == Some(root))
                    || entry.as_ref().is_some_and(|entry| one.files.contains(entry))
            })
        };
        let is_foreign = move |app: &&'t Rendered| {
            let mut line = std::iter::successors(Some(*app), |app| tree.apps.get(app.parent?.0));
            !line.any(|app| self.named.iter().zip(&self.peers).any(|root| comes_from(app, root)))
        };
        tree.apps.iter().filter(is_foreign).flat_map(|app| &app.manifests)
    }
}
