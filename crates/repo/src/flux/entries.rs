//! Finds where Flux starts on each cluster of a repository.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use products::flux::BOOTSTRAP;

use super::index::{Declaration, Index};
use crate::checkout::tidied;
use crate::render::{Renderer, kustomization_in};

/// Words in the path of manifests that are kept but not deployed.
const SHELVED: [&str; 9] =
    ["archive", "attic", "deprecated", "disabled", "example", "sample", "template", "unused", "old"];

pub(super) struct Entry {
    /// The folder or file after which the tree is named.
    pub(super) root: PathBuf,
    /// What is applied by hand: one folder, or several files. If there is nothing, then something outside the
    /// repository has Flux reconcile `root`.
    pub(super) parts: Vec<PathBuf>,
    /// Whether all that Flux has on a cluster comes from here.
    pub(super) is_cluster: bool,
}

/// A folder or some files that hold Kustomizations of Flux, and that no kustomization file includes.
struct Start<'i> {
    folder: PathBuf,
    parts: Vec<PathBuf>,
    declarations: Vec<&'i Declaration>,
}

impl Entry {
    fn synced(root: PathBuf) -> Self {
        Entry { root, parts: Vec::new(), is_cluster: true }
    }
}

/// The folder that a path of Flux names. The path counts from the top of the repository, or in a repository of several
/// projects from a folder above the file.
fn target(top: &Path, file: &Path, path: &str) -> Option<PathBuf> {
    let mut bases: Vec<_> = file.ancestors().skip(1).take_while(|base| base.starts_with(top)).collect();
    bases.reverse();
    let folders = bases.into_iter().map(|base| tidied(&base.join(path.trim_start_matches('/'))));
    folders.filter(|folder| folder.starts_with(top) && folder.is_dir()).min_by_key(|folder| !file.starts_with(folder))
}

fn starts<'i>(renderer: &Renderer<'_>, index: &'i Index) -> Vec<Start<'i>> {
    let listings: Vec<_> = index.kustomize_folders.iter().map(|folder| (folder, renderer.listing(folder))).collect();
    let included: BTreeSet<_> = listings.iter().flat_map(|(_, one)| one.folders.iter().chain(&one.files)).collect();
    let declarations = || index.declarations.iter().filter(|one| !one.is_release);
    let mut starts = Vec::new();
    for (folder, listing) in
        listings.iter().filter(|(folder, one)| !included.contains(folder) && one.value.str("kind") != "Component")
    {
        let closure = renderer.closure(folder, listing.clone());
        let files: BTreeSet<_> = closure.iter().flat_map(|(_, one)| &one.files).collect();
        let declarations = declarations().filter(|one| files.contains(&one.file)).collect();
        starts.push(Start { folder: (*folder).clone(), parts: vec![(*folder).clone()], declarations });
    }
    let mut loose: BTreeMap<&Path, Vec<_>> = BTreeMap::new();
    for declaration in declarations().filter(|one| !included.contains(&one.file)) {
        loose.entry(declaration.file.parent().unwrap_or(&declaration.file)).or_default().push(declaration);
    }
    // A file that the kustomization beside it does not list has been switched off, unless it is applied by hand.
    for (folder, mut declarations) in loose {
        let parts = match kustomization_in(folder) {
            Some(_) => {
                declarations.retain(|one| one.body.str("metadata.name") == BOOTSTRAP);
                declarations.iter().map(|one| one.file.clone()).collect()
            }
            None => manifests_in(folder),
        };
        starts.push(Start { folder: folder.into(), parts, declarations });
    }
    starts.retain(|start| !start.declarations.is_empty() && start.folder.starts_with(&renderer.checkout.folder));
    starts
}

fn manifests_in(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let is_yaml = |file: &PathBuf| file.extension().is_some_and(|extension| extension == "yaml" || extension == "yml");
    entries
        .filter(|file| is_yaml(file) && file.is_file() && !file.is_symlink())
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect()
}

impl Start<'_> {
    /// The entry of a cluster, if this holds the Kustomization by which Flux manages itself. `is_deployed` says
    /// that it lies in the path of another Kustomization.
    fn as_cluster(&self, index: &Index, renderer: &Renderer<'_>, is_deployed: bool) -> Option<Entry> {
        let top = renderer.checkout.top.as_path();
        let own_folder = |one: &Declaration| {
            target(top, &one.file, one.body.str("spec.path")).filter(|folder| one.file.starts_with(folder))
        };
        let has_source_beside = |one: &Declaration| {
            let title = format!("{} {}", one.body.str("spec.sourceRef.kind"), one.body.str("spec.sourceRef.name"));
            let mut files = index.titles.get(&title).into_iter().flatten();
            files.any(|file| tidied(&renderer.checkout.folder.join(file)).parent() == one.file.parent())
        };
        let is_bootstrap = |one: &&&Declaration| {
            let is_as_generated = one.body.str("metadata.name") == BOOTSTRAP && self.folder.ends_with(BOOTSTRAP);
            // Another name counts only with a path that says something, since `./` fits any repository.
            let is_self_made = |folder: PathBuf| folder != top && !is_deployed && has_source_beside(one);
            let is_own = || {
                own_folder(one).is_some_and(|folder| one.body.str("metadata.name") == BOOTSTRAP || is_self_made(folder))
            };
            is_as_generated || one.file.ends_with("gotk-sync.yaml") || is_own()
        };
        let bootstrap = self.declarations.iter().find(is_bootstrap)?;
        let named = own_folder(bootstrap)
            .filter(|folder| self.folder.starts_with(folder) && folder.starts_with(&renderer.checkout.folder));
        Some(Entry { root: named.unwrap_or(self.folder.clone()), parts: self.parts.clone(), is_cluster: true })
    }

    /// Whether this is a folder such as `clusters/prod`, which is there for Flux to be pointed at.
    fn is_named_as_cluster(&self, top: &Path) -> bool {
        let leads_below = |one: &&Declaration| {
            target(top, &one.file, one.body.str("spec.path")).is_some_and(|folder| folder.starts_with(&self.folder))
        };
        let is_bootstrapped = self.declarations.iter().any(|one| one.body.str("spec.sourceRef.name") == BOOTSTRAP);
        self.folder.join(BOOTSTRAP).is_dir()
            || (self.folder.parent().is_some_and(|above| above.ends_with("clusters"))
                && is_bootstrapped
                && !self.declarations.iter().any(leads_below))
    }
}

fn is_shelved(checked: &Path, folder: &Path) -> bool {
    let path = folder.strip_prefix(checked).unwrap_or(folder).to_string_lossy().to_lowercase();
    let mut words = path.split(|c: char| !c.is_ascii_alphabetic());
    words.any(|word| SHELVED.iter().any(|stem| matches!(word.strip_prefix(stem), Some("" | "s" | "d"))))
}

/// The entries of the clusters, and then the other places from which a person may start Flux.
pub(super) fn find(renderer: &Renderer<'_>, index: &Index) -> Vec<Entry> {
    let (top, checked) = (&renderer.checkout.top, &renderer.checkout.folder);
    let starts = starts(renderer, index);
    let deployed: Vec<_> = index
        .declarations
        .iter()
        .filter_map(|one| Some((&one.file, target(top, &one.file, one.body.text("spec.path")?)?)))
        .filter(|(_, folder)| folder != top)
        .collect();
    let is_deployed = |start: &Start<'_>| {
        let is_own = |file: &PathBuf| start.declarations.iter().any(|one| one.file == *file);
        deployed.iter().any(|(file, folder)| start.folder.starts_with(folder) && !is_own(file))
    };
    let mut entries: Vec<_> =
        starts.iter().filter_map(|start| start.as_cluster(index, renderer, is_deployed(start))).collect();
    let by_operator = index.synced_paths.iter().filter_map(|(file, path)| target(top, file, path));
    let by_name = starts.iter().filter(|start| !is_deployed(start) && start.is_named_as_cluster(top));
    for folder in by_operator.chain(by_name.map(|start| start.folder.clone())) {
        if folder.starts_with(checked)
            && entries.iter().all(|entry| !entry.root.starts_with(&folder) && !folder.starts_with(&entry.root))
        {
            entries.push(Entry::synced(folder));
        }
    }
    if entries.iter().any(|entry| !is_shelved(checked, &entry.root)) {
        entries.retain(|entry| !is_shelved(checked, &entry.root));
    }
    // Beside real clusters, any other start is a part that is switched off, unless it lies where they do.
    let is_entry = |start: &&Start<'_>| {
        let is_beside = entries.iter().any(|entry| entry.root.parent() == start.folder.parent());
        let is_within = entries.iter().any(|entry| start.folder.starts_with(&entry.root));
        let is_of_clusters =
            start.folder.strip_prefix(top).is_ok_and(|path| path.iter().any(|part| part == "clusters"));
        (entries.is_empty() || is_beside || is_of_clusters)
            && !is_within
            && !is_deployed(start)
            && !is_shelved(checked, &start.folder)
    };
    let others: Vec<_> = starts
        .iter()
        .filter(is_entry)
        .map(|start| Entry { root: start.folder.clone(), parts: start.parts.clone(), is_cluster: false })
        .collect();
    entries.extend(others);
    entries
}

/// The entry for a root that the user has named, if that holds a Kustomization or a HelmRelease.
pub(super) fn named(renderer: &Renderer<'_>, index: &Index, root: &Path) -> Option<Entry> {
    if let Some(entry) = find(renderer, index).into_iter().find(|entry| entry.root == root || entry.parts == [root]) {
        return Some(Entry { root: root.into(), ..entry });
    }
    let (parts, files) = match kustomization_in(root) {
        Some(_) => {
            let closure = renderer.closure(root, renderer.listing(root));
            (vec![root.to_owned()], closure.iter().flat_map(|(_, listing)| listing.files.clone()).collect())
        }
        None if root.is_dir() => (manifests_in(root), manifests_in(root)),
        None => (vec![root.to_owned()], vec![root.to_owned()]),
    };
    let has_app = index.declarations.iter().any(|one| files.contains(&one.file));
    has_app.then(|| Entry { root: root.into(), parts, is_cluster: false })
}
