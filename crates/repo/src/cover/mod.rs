//! Renders all of a repository for `check`: first the roots, and then each piece that they do not lead to.
//!
//! ```text
//! roots ─► kustomizations and charts alone ─► the files that are left ─► the count
//! ```
//!
//! The other commands use [`crate::trees`], which has only the roots and takes them as they are written.

mod app_values;
mod filled;
mod leftovers;
mod pieces;
mod sets;
mod tally;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use api::Gap;
use api::report::Coverage;
use products::kubernetes::rollout::{Spot, Tree, Usage};

use crate::instructions::Instructions;
use crate::render::Renderer;
use crate::revision::{Revisions, git};
use crate::roots::{Survey, find, named_root, walk_named};
use crate::unused::Unused;
use crate::walk::Walked;
use crate::{Checkout, Error, Given};
use sets::Patterns;
use tally::Tally;

#[derive(Debug)]
pub struct Covered {
    /// The roots, and after them the pieces. Their `usage` tells them apart.
    pub trees: Vec<Tree>,
    pub coverage: Coverage,
    /// For each chart that no app deploys, the values that it uses and has no default for.
    pub blank_values: BTreeMap<String, BTreeSet<String>>,
    /// The entries of `exclude` and `helm` that match nothing.
    pub idle_settings: Vec<Gap>,
}

/// The state of one run.
struct Cover<'a> {
    checkout: &'a Checkout,
    renderer: &'a Renderer<'a>,
    survey: &'a Survey,
    unused: &'a Unused<'a>,
    instructions: &'a Instructions<'a>,
    /// Whether a path may be checked alone.
    is_wanted: &'a (dyn Fn(&Path) -> bool + Sync),
    /// What the apps name that could not be listed or rendered.
    patterns: &'a Patterns,
    /// The folders in which Flux's clusters are known to deploy nothing but what they lead to.
    settled: BTreeSet<PathBuf>,
    tally: Tally,
    trees: Vec<Tree>,
    missing: Vec<(PathBuf, String, Spot)>,
    blank_values: BTreeMap<String, BTreeSet<String>>,
}

/// If `roots` are named, the only pieces are those that their apps name and that could not be rendered as a part of
/// them.
pub fn everything(checkout: &Checkout, roots: &[PathBuf]) -> Result<Covered, Error> {
    let named = roots.iter().map(|root| named_root(checkout, root)).collect::<Result<Vec<_>, _>>()?;
    let (survey, revisions) = (Survey::of(&checkout.folder), Revisions::of(checkout));
    let at_revision = |folder: &Path, revision: &str| revisions.folder(folder, revision);
    let renderer = Renderer::new(checkout, survey.is_unrestricted).thorough(&at_revision);
    let candidates = named.is_empty().then(|| survey.candidates(&renderer).0);
    let (unused, instructions) = (Unused::of(&renderer, &survey.kustomizations), Instructions::of(&checkout.top));
    let walked: Vec<(Walked, Vec<PathBuf>)> = match candidates {
        Some(candidates) => find(candidates, &survey, &renderer, &unused, &instructions),
        None => walk_named(&survey, &renderer, &named),
    };

    let patterns = Patterns::of(checkout, &walked);
    let (is_excluded, ignored) = (checkout.options.given.exclusion(), ignored_by_git(&checkout.folder));
    let is_wanted = |path: &Path| {
        (named.is_empty() || patterns.leads_to(path))
            && !is_excluded(&checkout.shown(path))
            && !path.ancestors().any(|above| ignored.contains(above))
    };
    // Whoever deploys a piece may let kustomize read outside its folder, as Flux does.
    let renderer = renderer.unrestricted();
    let mut cover = Cover {
        checkout,
        renderer: &renderer,
        survey: &survey,
        unused: &unused,
        instructions: &instructions,
        is_wanted: &is_wanted,
        patterns: &patterns,
        settled: crate::flux::settled_folders(checkout, walked.iter().map(|(root, _)| root)),
        tally: Tally::default(),
        trees: Vec::new(),
        missing: Vec::new(),
        blank_values: BTreeMap::new(),
    };
    for (root, parts) in walked {
        let usage = match parts.first() {
            Some(first) if named.is_empty() && unused.is_example(first) => Usage::Unused,
            _ if root.tree.apps.len() == 1 && !named.is_empty() => Usage::Alone,
            _ => Usage::Deployed,
        };
        cover.add(root, parts.first().map(PathBuf::as_path), usage);
    }
    for tree in &mut cover.trees {
        revisions.note_absent(tree);
        sets::note_missing_paths(checkout, &revisions, tree);
    }
    cover.add_kustomizations();
    cover.add_charts();
    cover.add_paths_in_values();
    cover.add_leftovers();
    filled::note_unmade_files(&mut cover.trees, &cover.missing, checkout, &instructions);
    let coverage = cover.count(&is_excluded);
    crate::inputs::note_repeated_keys(&renderer, &mut cover.trees);
    let idle_settings = idle_settings(checkout, &survey);
    Ok(Covered { trees: cover.trees, coverage, blank_values: cover.blank_values, idle_settings })
}

fn idle_settings(checkout: &Checkout, survey: &Survey) -> Vec<Gap> {
    let given = &checkout.options.given;
    let is_idle = |pattern: &&String| {
        let matches = Given { exclude: vec![pattern.to_string()], ..Given::default() }.exclusion();
        !checkout.folder.join(pattern).exists() && !survey.files.iter().any(|(file, _)| matches(&checkout.shown(file)))
    };
    let patterns =
        given.exclude.iter().filter(is_idle).map(|it| Gap::new(format!("exclude: {it}"), "it matches no file"));
    let charts = given.charts.keys().filter(|chart| !checkout.folder.join(chart).join("Chart.yaml").is_file());
    patterns.chain(charts.map(|chart| Gap::new(format!("helm: {chart}"), "there is no such chart"))).collect()
}

impl Cover<'_> {
    /// Takes in a root or a piece. `start` is its folder or its first file.
    fn add(&mut self, walked: Walked, start: Option<&Path>, usage: Usage) {
        self.tally.note(&walked, usage);
        self.missing.extend(filled::missing_files(&walked));
        let mut tree = walked.tree;
        (tree.usage, tree.may_have_global_projects) = (usage, self.survey.mentions_global_projects);
        if self.survey.has_flux && self.survey.with_apps.is_empty() {
            tree.reconciler.get_or_insert_default();
        }
        if tree.apps.len() > 1 {
            filled::note_variables(&mut tree, self.instructions);
        }
        if let Some(chart) = start.filter(|start| self.survey.charts.contains(*start)) {
            self.note_unknown_installer(&mut tree, chart);
        }
        if let Some(root) = tree.apps.first_mut().filter(|_| usage > Usage::Alone) {
            root.is_partial = true;
        }
        self.trees.push(tree);
    }
}

/// The files and folders that Git ignores, which nothing can deploy.
fn ignored_by_git(folder: &Path) -> BTreeSet<PathBuf> {
    let listed = git(folder, &["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]);
    let paths = listed.iter().flat_map(|listed| listed.split_terminator('\0')).map(|name| folder.join(name));
    // If the checked folder is itself ignored, the user still means it.
    paths.filter(|path| path != folder).collect()
}
