//! Decides which root before a push is which root after it.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::Path;

use objects::ObjectRef;

use crate::kubernetes::rollout::{Tree, Usage};

/// All roots of a repository at one revision.
#[derive(Clone, Copy)]
pub struct Revision<'a> {
    pub trees: &'a [Tree],
    /// Whether the revision has this file or folder.
    pub has_path: &'a dyn Fn(&str) -> bool,
}

/// Examples and what has been switched off are not compared.
pub fn may_be_deployed(tree: &Tree) -> bool {
    tree.usage < Usage::Unused
}

/// An app's namespace is left out, since it may come from its parent.
fn app_names(tree: &Tree) -> BTreeSet<&str> {
    tree.apps.iter().filter_map(|app| Some(app.application.as_ref()?.name())).collect()
}

fn own_ids(tree: &Tree) -> BTreeSet<&ObjectRef> {
    tree.apps.iter().take(1).flat_map(|root| &root.manifests).map(|manifest| &manifest.id).collect()
}

impl Revision<'_> {
    /// Whether a tree that only the other revision has was there all the same, as a part of another root.
    fn includes(&self, tree: &Tree) -> bool {
        let apps = app_names(tree);
        (self.has_path)(&tree.root)
            && (apps.is_empty() || self.trees.iter().any(|other| !app_names(other).is_disjoint(&apps)))
    }
}

/// The roots before and after. One of a pair is missing if the push adds or removes the root.
pub(super) fn pairs<'a>(before: Revision<'a>, after: Revision<'a>) -> Vec<(Option<&'a Tree>, Option<&'a Tree>)> {
    let mut old: Vec<_> = before.trees.iter().filter(|tree| may_be_deployed(tree)).collect();
    let (mut pairs, mut new) = (Vec::new(), Vec::new());
    for tree in after.trees.iter().filter(|tree| may_be_deployed(tree)) {
        // Several sets of files in one folder have the same name.
        let namesakes = old.iter().enumerate().filter(|(_, other)| other.root == tree.root);
        let likeness = |(index, other): &(usize, &&Tree)| {
            (other.usage == tree.usage, own_ids(other).intersection(&own_ids(tree)).count(), Reverse(*index))
        };
        match namesakes.max_by_key(likeness) {
            Some((index, _)) => pairs.push((Some(old.remove(index)), Some(tree))),
            None => new.push(tree),
        }
    }
    for tree in new {
        let ids = own_ids(tree);
        // A root has another name if it was moved, or if its folder has gone from one file of apps to several.
        let likeness = |other: &Tree| {
            let (one, two) = (Path::new(&tree.root), Path::new(&other.root));
            let is_beside = |file: &Path, folder: &Path| file.parent() == Some(folder) || folder == Path::new(".");
            let is_regrouped = other.apps.len() > 1 && (is_beside(one, two) || is_beside(two, one));
            let theirs = own_ids(other);
            let shared = ids.intersection(&theirs).count();
            let is_moved = !(after.has_path)(&other.root) && 2 * shared >= theirs.len();
            (shared > 0 && (is_moved || is_regrouped)).then_some(shared)
        };
        let closest = old.iter().enumerate().filter_map(|(index, other)| Some((likeness(other)?, index))).max();
        match closest {
            Some((_, index)) => pairs.push((Some(old.remove(index)), Some(tree))),
            None if before.includes(tree) => {}
            None => pairs.push((None, Some(tree))),
        }
    }
    pairs.extend(old.into_iter().filter(|tree| !after.includes(tree)).map(|tree| (Some(tree), None)));
    pairs
}
