//! What apps and ApplicationSets say about the files that they could not be followed to.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use objects::Value;
use objects::text::glob;
use products::argocd::{APPLICATION_SET, sources};
use products::kubernetes::rollout::{Fault, FaultKind, Manifest, Spot, Tree};

use crate::Checkout;
use crate::failure::Missing;
use crate::render::hint;
use crate::revision::Revisions;
use crate::walk::Walked;

type Matcher = Box<dyn Fn(&str) -> bool + Sync>;

/// The matchers take paths from the top of the repository.
pub(super) struct Patterns {
    top: PathBuf,
    /// The folders of the apps that could not be rendered.
    unrendered: BTreeSet<PathBuf>,
    /// The paths and the value files in the templates of the sets that could not be expanded.
    folders: Vec<Matcher>,
    value_files: Vec<Matcher>,
    /// The folders that a Git generator leaves out.
    excluded: Vec<Matcher>,
}

impl Patterns {
    pub(super) fn of(checkout: &Checkout, roots: &[(Walked, Vec<PathBuf>)]) -> Self {
        let (mut folders, mut value_files, mut excluded) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        for tree in roots.iter().map(|(walked, _)| &walked.tree) {
            for (_, set) in tree.places().filter(|(_, manifest)| manifest.kind() == APPLICATION_SET) {
                add_exclusions(set.at("spec.generators"), &mut excluded);
                for source in sources(set.at("spec.template")).iter().filter(|_| is_unexpanded(tree, set)) {
                    folders.extend(source.text("path").map(as_pattern));
                    let named = source.strings("helm.valueFiles").filter_map(|name| name.split_once('/'));
                    value_files.extend(named.map(|(_, rest)| format!("*{}", as_pattern(rest))));
                }
            }
        }
        let compiled = |patterns: BTreeSet<String>, by_segment| -> Vec<Matcher> {
            let telling = patterns.iter().filter(|pattern| !pattern.trim_matches('*').starts_with('.'));
            telling.map(|pattern| Box::new(glob(pattern, by_segment)) as Matcher).collect()
        };
        Patterns {
            top: checkout.top.clone(),
            unrendered: roots.iter().flat_map(|(walked, _)| walked.unrendered.keys().cloned()).collect(),
            folders: compiled(folders, false),
            value_files: compiled(value_files, false),
            excluded: compiled(excluded, true),
        }
    }

    fn matches(&self, matchers: &[Matcher], path: &Path) -> bool {
        let path = path.strip_prefix(&self.top).unwrap_or(path).to_string_lossy();
        matchers.iter().any(|matches| matches(&path))
    }

    /// Whether an app that could not be listed or rendered may deploy the path.
    pub(super) fn leads_to(&self, path: &Path) -> bool {
        path.ancestors().any(|above| self.unrendered.contains(above) || self.matches(&self.folders, above))
    }

    pub(super) fn names_values(&self, file: &Path) -> bool {
        self.matches(&self.value_files, file)
    }

    pub(super) fn excludes(&self, path: &Path) -> bool {
        !self.excluded.is_empty() && path.ancestors().any(|above| self.matches(&self.excluded, above))
    }
}

fn is_unexpanded(tree: &Tree, set: &Manifest) -> bool {
    let title = set.title();
    tree.gaps.iter().any(|gap| gap.what == title)
}

/// A path in a template, with a wildcard for each of its parameters.
fn as_pattern(path: &str) -> String {
    let fixed: Vec<_> = path.split("{{").map(|piece| piece.rsplit("}}").next().unwrap_or(piece)).collect();
    fixed.join("*").replace("../", "").trim_start_matches("./").trim_matches('/').into()
}

fn add_exclusions(generators: &Value, into: &mut BTreeSet<String>) {
    for generator in generators.as_list() {
        let excluded = generator.list("git.directories").iter().filter(|entry| entry.flag("exclude"));
        into.extend(excluded.map(|entry| entry.str("path").to_owned()));
        ["matrix.generators", "merge.generators"].iter().for_each(|key| add_exclusions(generator.at(key), into));
    }
}

/// Adds a fault for each set that could not be expanded, and whose apps would all name the same missing path.
pub(super) fn note_missing_paths(checkout: &Checkout, revisions: &Revisions<'_>, tree: &mut Tree) {
    let mut faults = Vec::new();
    let sets = tree.places().filter(|(_, set)| set.kind() == APPLICATION_SET && !set.has("spec.templatePatch"));
    for (place, set) in sets.filter(|(_, set)| is_unexpanded(tree, set)) {
        for source in sources(set.at("spec.template")) {
            let (path, revision) = (source.str("path"), source.str("targetRevision"));
            let Some(top) = checkout.tied(source.str("repoURL")) else { continue };
            if path.contains("{{") || !revisions.is_working_tree(top, revision) {
                continue;
            }
            let folder = top.join(path.trim_start_matches('/'));
            if !folder.exists() {
                let why = Missing::SourcePath { path: path.into(), hint: hint(&folder) };
                let at = Spot::Field { place, pointer: "/spec/template/spec".into(), line: Some(path.into()) };
                let summary = format!("{}: {why}", set.title());
                faults.push(Fault { kind: FaultKind::Missing, summary, app: place.0, at });
            }
        }
    }
    tree.faults.append(&mut faults);
}
