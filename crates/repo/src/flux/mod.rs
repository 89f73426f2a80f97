//! A repository as Flux reconciles it.
//!
//! ```text
//! index ─► entries ─► follow ─► sources ─► build, release ─► variables ─► tree
//! ```
//!
//! Each Kustomization and HelmRelease becomes an app of the tree, and the root is what bootstraps a cluster.

mod build;
mod entries;
mod envsubst;
mod follow;
mod ignore;
mod index;
mod release;
mod sources;
mod variables;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::Checkout;
use crate::render::Renderer;
use crate::walk::Walked;
use entries::Entry;
use index::Index;

/// Whether a file's text has one of the objects by which Flux deploys, or from which it is set up.
pub(crate) fn is_mentioned_in(text: &str) -> bool {
    ["kustomize.toolkit.fluxcd.io/v", "helm.toolkit.fluxcd.io/v", "kind: FluxInstance"]
        .iter()
        .any(|mark| text.contains(mark))
}

/// One tree for each cluster of the repository.
pub(crate) fn walk_all(renderer: &Renderer<'_>) -> Vec<Walked> {
    let index = Index::of(renderer.checkout);
    let (mut kept, is_excluded) = (Vec::<Walked>::new(), renderer.checkout.options.given.exclusion());
    let mut entries = entries::find(renderer, &index);
    entries.retain(|entry| !is_excluded(&renderer.checkout.shown(&entry.root)));
    let (clusters, others): (Vec<_>, Vec<_>) = entries.into_iter().partition(|one| one.is_cluster);
    for entries in [clusters, others] {
        let is_reached = |entry: &Entry, kept: &[Walked]| {
            !entry.parts.is_empty()
                && kept.iter().any(|other| entry.parts.iter().all(|part| other.reached.contains(part)))
        };
        let open: Vec<_> = entries.into_iter().filter(|entry| !is_reached(entry, &kept)).collect();
        let mut walked: Vec<_> =
            open.into_par_iter().map(|entry| (follow::walk(renderer, &index, &entry), entry)).collect();
        // The largest trees are kept first, so that of two which lead to each other, one remains.
        walked.sort_by_key(|(walked, _)| std::cmp::Reverse(walked.tree.apps.len()));
        for (walked, entry) in walked {
            if !is_reached(&entry, &kept) {
                kept.push(walked);
            }
        }
    }
    kept.sort_by(|one, other| one.tree.root.cmp(&other.tree.root));
    kept
}

/// The tree of a root that the user has named, unless that root is none of Flux's.
pub(crate) fn walk_named(renderer: &Renderer<'_>, root: &Path) -> Option<Walked> {
    let index = Index::of(renderer.checkout);
    let entry = entries::named(renderer, &index, root)?;
    Some(follow::walk(renderer, &index, &entry))
}

/// The folders at the top of the repository from which Flux deploys, if all of its clusters were followed to their
/// ends. What lies there and was not reached is deployed by nothing.
pub(crate) fn settled_folders<'w>(
    checkout: &Checkout,
    roots: impl Iterator<Item = &'w Walked> + Clone,
) -> BTreeSet<PathBuf> {
    let is_whole =
        |root: &Walked| root.tree.reconciler.as_ref().is_some_and(|one| one.is_cluster && !one.has_unread_folder);
    if !roots.clone().all(is_whole) {
        return BTreeSet::new();
    }
    let reached =
        roots.flat_map(|root| &root.reached).filter_map(|path| path.strip_prefix(&checkout.top).ok()?.iter().next());
    reached.map(|first| checkout.top.join(first)).collect()
}
