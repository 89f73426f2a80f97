//! Finds the roots of a repository: what a person applies by hand to start it all.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use products::kubernetes::rollout::Tree;
use rayon::prelude::*;
use walkdir::WalkDir;

use crate::render::{self, Renderer, kustomization_in};
use crate::walk::{Walked, walk};
use crate::yaml::{is_manifest_name, read_text};
use crate::{Checkout, Error};

/// What a single pass over all files of the repository has found.
#[derive(Default)]
pub(crate) struct Survey {
    pub(crate) kustomizations: BTreeSet<PathBuf>,
    charts: BTreeSet<PathBuf>,
    /// The files that seem to hold an Application or an ApplicationSet.
    with_apps: BTreeSet<PathBuf>,
    with_manifests: BTreeSet<PathBuf>,
    pub(crate) is_unrestricted: bool,
}

/// One tree for each of `roots`, or else for each root that is found.
pub fn trees(checkout: &Checkout, roots: &[PathBuf]) -> Result<Vec<Tree>, Error> {
    let survey = Survey::of(&checkout.folder);
    let renderer = Renderer::new(checkout, survey.is_unrestricted);
    let walk_all = |roots: Vec<Vec<PathBuf>>| {
        roots.into_par_iter().map(|parts| (walk(&renderer, &parts), parts)).collect::<Vec<_>>()
    };
    let named = roots.iter().map(|root| Ok(vec![named_root(checkout, root)?])).collect::<Result<Vec<_>, Error>>()?;
    if !named.is_empty() {
        return Ok(walk_all(named).into_iter().map(|(walked, _)| walked.tree).collect());
    }

    let (with_apps, others) = survey.candidates(&renderer);
    let mut walked = walk_all(with_apps);
    walked.retain(|(walked, _)| walked.tree.apps.len() > 1 || walked.tree.apps.iter().any(|root| root.is_partial));
    if walked.is_empty() {
        let own = &checkout.folder;
        let has_manifests = |folder: &PathBuf| {
            renderer
                .render(&render::Request { top: Some(folder.clone()), ..Default::default() })
                .is_ok_and(|found| !found.objects.is_empty())
        };
        if others.is_empty()
            && !survey.kustomizations.contains(own)
            && !survey.charts.contains(own)
            && !has_manifests(own)
        {
            // Each folder of plain manifests may be an app's source.
            return Ok(walk_all(survey.plain_folders()).into_iter().map(|(walked, _)| walked.tree).collect());
        }
        let is_one_app = survey.kustomizations.contains(own) || survey.charts.contains(own) || others.is_empty();
        return Ok(walk_all(if is_one_app { vec![vec![own.clone()]] } else { others })
            .into_iter()
            .map(|(walked, _)| walked.tree)
            .collect());
    }
    Ok(independent(walked).into_iter().map(|(walked, _)| walked.tree).collect())
}

/// Leaves out the candidates that another tree leads to, since those are no roots.
pub(crate) fn independent(mut walked: Vec<(Walked, Vec<PathBuf>)>) -> Vec<(Walked, Vec<PathBuf>)> {
    // The largest trees are kept first, so that of two which lead to each other, one remains.
    walked.sort_by_cached_key(|(walked, parts)| (std::cmp::Reverse(walked.tree.apps.len()), parts.clone()));
    let mut kept: Vec<(Walked, Vec<PathBuf>)> = Vec::new();
    for (candidate, parts) in walked {
        if !kept.iter().any(|(other, _)| parts.iter().all(|part| other.reached.contains(part))) {
            kept.push((candidate, parts));
        }
    }
    kept.sort_by(|(a, _), (b, _)| a.tree.root.cmp(&b.tree.root));
    kept
}

/// The folder or file that `--root` names. A `Chart.yaml` or a kustomization file stands for its folder.
pub(crate) fn named_root(checkout: &Checkout, root: &Path) -> Result<PathBuf, Error> {
    let path = checkout.folder.join(root).canonicalize().ok().filter(|path| checkout.holds(path));
    let path = path.ok_or_else(|| Error::NoRoot { root: root.into(), folder: checkout.folder.clone() })?;
    let is_entry = path.ends_with("Chart.yaml") || path.parent().and_then(kustomization_in).as_ref() == Some(&path);
    Ok(path.parent().filter(|_| is_entry).unwrap_or(&path).to_owned())
}

/// The kustomization files that lead to `file`, but not through the folder `except`.
pub(crate) fn builders_on(checkout: &Checkout, file: &Path, except: Option<&Path>) -> Vec<PathBuf> {
    let renderer = Renderer::new(checkout, false);
    let builds_on_it = |folder: &&PathBuf| {
        let listings = renderer.closure(folder, renderer.listing(folder));
        listings.iter().any(|(_, listing)| listing.files.iter().any(|one| one == file))
            && listings.iter().all(|(one, _)| Some(one.as_path()) != except)
    };
    let folders = Survey::of(&checkout.top).kustomizations;
    folders.iter().filter(builds_on_it).filter_map(|folder| kustomization_in(folder)).collect()
}

impl Survey {
    pub(crate) fn of(folder: &Path) -> Self {
        let is_hidden = |entry: &walkdir::DirEntry| {
            entry.depth() > 0
                && entry.file_name().to_str().is_some_and(|name| name.starts_with('.') || name == "node_modules")
        };
        let entries = WalkDir::new(folder).into_iter().filter_entry(|entry| !is_hidden(entry)).flatten();
        let files: Vec<_> =
            entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path).collect();
        let looks = files.par_iter().map(|file| {
            let text = if is_manifest_name(file) { read_text(file).unwrap_or_default() } else { String::new() };
            let is_app = |line: &str| {
                line.split(['{', ',']).any(|part| {
                    matches!(
                        part.trim_matches([' ', '-', '\r']).replace(['"', '\'', ' '], "").as_str(),
                        "kind:Application" | "kind:ApplicationSet"
                    )
                })
            };
            (text.contains("argoproj.io/") && text.lines().any(is_app), text.contains("LoadRestrictionsNone"))
        });
        let mut survey = Survey::default();
        for (file, (has_app, is_unrestricted)) in files.iter().zip(looks.collect::<Vec<_>>()) {
            let folder = file.parent().unwrap_or(file).to_owned();
            survey.is_unrestricted |= is_unrestricted;
            survey.with_manifests.extend(is_manifest_name(file).then(|| folder.clone()));
            match file.file_name().and_then(|name| name.to_str()).unwrap_or_default() {
                "kustomization.yaml" | "kustomization.yml" | "Kustomization" => {
                    _ = survey.kustomizations.insert(folder)
                }
                "Chart.yaml" => _ = survey.charts.insert(folder),
                name if has_app && !name.contains("example") => _ = survey.with_apps.insert(file.clone()),
                _ => {}
            }
        }
        survey
    }

    fn plain_folders(&self) -> Vec<Vec<PathBuf>> {
        let is_plain = |folder: &&PathBuf| {
            !folder.ancestors().any(|above| self.charts.contains(above) || self.kustomizations.contains(above))
        };
        self.with_manifests.iter().filter(is_plain).map(|folder| vec![folder.clone()]).collect()
    }

    /// The possible roots, which are what nothing else includes. The first list has those that may hold an Application,
    /// and the second has the other kustomizations.
    pub(crate) fn candidates(&self, renderer: &Renderer<'_>) -> (Vec<Vec<PathBuf>>, Vec<Vec<PathBuf>>) {
        let listings: Vec<_> =
            self.kustomizations.par_iter().map(|folder| (folder, renderer.listing(folder))).collect();
        let included: BTreeSet<_> =
            listings.iter().flat_map(|(_, listing)| listing.folders.iter().chain(&listing.files)).collect();
        let (mut with_apps, mut others) = (Vec::new(), Vec::new());
        for (folder, listing) in listings
            .iter()
            .filter(|(folder, listing)| !included.contains(folder) && listing.value.str("kind") != "Component")
        {
            let has_app = renderer
                .closure(folder, listing.clone())
                .iter()
                .any(|(_, one)| one.files.iter().any(|file| self.with_apps.contains(file)));
            (if has_app { &mut with_apps } else { &mut others }).push(vec![(*folder).clone()]);
        }
        let mut loose: BTreeMap<&Path, Vec<PathBuf>> = BTreeMap::new();
        for file in self.with_apps.iter().filter(|file| !included.contains(file)) {
            match file.ancestors().filter(|folder| self.charts.contains(*folder)).last() {
                Some(chart) => with_apps.push(vec![chart.into()]),
                None => loose.entry(file.parent().unwrap_or(file)).or_default().push(file.clone()),
            }
        }
        // The files of a folder are applied together, unless they are variants of one app.
        for files in loose.into_values() {
            let objects = files.iter().flat_map(|file| render::file(file).unwrap_or_default().objects);
            let names: Vec<_> = objects
                .map(|object| format!("{} {}", object.body.str("kind"), object.body.str("metadata.name")))
                .collect();
            if BTreeSet::from_iter(&names).len() == names.len() {
                with_apps.push(files)
            } else {
                with_apps.extend(files.into_iter().map(|file| vec![file]))
            }
        }
        with_apps.sort();
        with_apps.dedup();
        (with_apps, others)
    }
}
