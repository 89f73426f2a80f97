//! Finds the roots of a repository: what a person applies by hand to start it all.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use products::kubernetes::rollout::Tree;
use rayon::prelude::*;
use walkdir::WalkDir;

use crate::instructions::Instructions;
use crate::look::Look;
use crate::render::{self, Renderer, kustomization_in};
use crate::unused::Unused;
use crate::walk::{Walked, walk};
use crate::yaml::{is_manifest_name, read_text};
use crate::{Checkout, Error, flux};

/// What a single pass over all files of the repository has found.
#[derive(Default)]
pub(crate) struct Survey {
    pub(crate) kustomizations: BTreeSet<PathBuf>,
    pub(crate) charts: BTreeSet<PathBuf>,
    /// Every file of YAML, JSON or Jsonnet.
    pub(crate) files: BTreeMap<PathBuf, Look>,
    /// The files that seem to hold an Application or an ApplicationSet.
    pub(crate) with_apps: BTreeSet<PathBuf>,
    with_manifests: BTreeSet<PathBuf>,
    pub(crate) is_unrestricted: bool,
    pub(crate) mentions_global_projects: bool,
    pub(crate) has_flux: bool,
}

/// One tree for each of `roots`, or else for each root that is found.
pub fn trees(checkout: &Checkout, roots: &[PathBuf]) -> Result<Vec<Tree>, Error> {
    let survey = Survey::of(&checkout.folder);
    let renderer = Renderer::new(checkout, survey.is_unrestricted);
    let trees = |walked: Vec<(Walked, Vec<PathBuf>)>| {
        let may_have_global_projects = survey.mentions_global_projects;
        walked.into_iter().map(|(walked, _)| Tree { may_have_global_projects, ..walked.tree }).collect()
    };
    let named = roots.iter().map(|root| Ok(vec![named_root(checkout, root)?])).collect::<Result<Vec<_>, Error>>()?;
    if !named.is_empty() {
        return Ok(trees(walk_named(&survey, &renderer, &named.concat())));
    }
    let (with_apps, others) = survey.candidates(&renderer);
    let (unused, instructions) = (Unused::of(&renderer, &survey.kustomizations), Instructions::of(&checkout.top));
    let found = find(with_apps, &survey, &renderer, &unused, &instructions);
    if !found.is_empty() {
        return Ok(trees(found));
    }
    let own = &checkout.folder;
    let has_manifests = || {
        let request = render::Request { top: Some(own.clone()), ..Default::default() };
        renderer.render(&request).is_ok_and(|found| !found.objects.is_empty())
    };
    let folders = match () {
        () if survey.kustomizations.contains(own) || survey.charts.contains(own) => vec![vec![own.clone()]],
        () if !others.is_empty() => others,
        () if has_manifests() => vec![vec![own.clone()]],
        // Each folder of plain manifests may be an app's source.
        () => survey.plain_folders(),
    };
    Ok(trees(walk_all(&renderer, without_excluded(checkout, folders))))
}

/// Follows each of the roots that the user has named, as Flux does if it is one of Flux's.
pub(crate) fn walk_named(survey: &Survey, renderer: &Renderer<'_>, roots: &[PathBuf]) -> Vec<(Walked, Vec<PathBuf>)> {
    let follow = |root: &PathBuf| {
        let of_flux = || survey.has_flux.then(|| flux::walk_named(renderer, root)).flatten();
        let parts = vec![root.clone()];
        let walked = match of_flux() {
            Some(walked) if !walked.tree.places().any(|(place, one)| place.0 == 0 && is_app_of_argo_cd(one.kind())) => {
                walked
            }
            _ => walk(renderer, &parts),
        };
        (walked, parts)
    };
    roots.par_iter().map(follow).collect()
}

fn is_app_of_argo_cd(kind: objects::Kind<'_>) -> bool {
    matches!(kind, products::argocd::APPLICATION | products::argocd::APPLICATION_SET)
}

fn walk_all(renderer: &Renderer<'_>, roots: Vec<Vec<PathBuf>>) -> Vec<(Walked, Vec<PathBuf>)> {
    roots.into_par_iter().filter(|parts| !parts.is_empty()).map(|parts| (walk(renderer, &parts), parts)).collect()
}

fn without_excluded(checkout: &Checkout, mut candidates: Vec<Vec<PathBuf>>) -> Vec<Vec<PathBuf>> {
    let is_excluded = checkout.options.given.exclusion();
    candidates.iter_mut().for_each(|parts| parts.retain(|part| !is_excluded(&checkout.shown(part))));
    candidates
}

/// The roots among the candidates that may hold an app, each with its parts.
pub(crate) fn find(
    candidates: Vec<Vec<PathBuf>>,
    survey: &Survey,
    renderer: &Renderer<'_>,
    unused: &Unused<'_>,
    instructions: &Instructions<'_>,
) -> Vec<(Walked, Vec<PathBuf>)> {
    let is_off = |part: &PathBuf| {
        survey.files.get(part) == Some(&Look::Template)
            || unused.is_archived(part)
            || (is_left_out_by_kustomization(part, survey, renderer, unused) && !instructions.apply(part))
    };
    let mut candidates = without_excluded(renderer.checkout, candidates);
    candidates.iter_mut().for_each(|parts| parts.retain(|part| !is_off(part)));
    let mut walked = walk_all(renderer, candidates);
    walked.retain(|(walked, _)| walked.tree.apps.len() > 1 || walked.tree.apps.iter().any(|root| root.is_partial));
    let walked = independent(walked);

    // An app that deploys a plain folder has decided which files in it are applied.
    let is_decided = |file: &PathBuf, own: &Walked| {
        let mut folders = file.ancestors().skip(1).take(2).filter(|folder| *folder != renderer.checkout.top);
        let others = walked.iter().map(|(other, _)| other).filter(|other| !std::ptr::eq(*other, own));
        file.is_file()
            && folders.any(|folder| {
                kustomization_in(folder).is_none() && others.clone().any(|it| it.reached.contains(folder))
            })
            && !has_apps_of_apps(&walk(renderer, std::slice::from_ref(file)).tree)
            && !instructions.apply(file)
    };
    let undecided: Vec<Vec<_>> = walked
        .iter()
        .map(|(own, parts)| parts.iter().filter(|part| !is_decided(part, own)).cloned().collect())
        .collect();
    let roots = walked.into_iter().zip(undecided).filter(|(_, kept)| !kept.is_empty());
    let roots = roots.map(|((walked, parts), kept)| (if kept == parts { walked } else { walk(renderer, &kept) }, kept));
    let of_flux = survey.has_flux.then(|| flux::walk_all(renderer)).into_iter().flatten();
    roots.chain(of_flux.map(|walked| (walked, Vec::new()))).collect()
}

fn has_apps_of_apps(tree: &Tree) -> bool {
    tree.apps.iter().any(|app| app.parent.is_some_and(|(parent, _)| parent > 0))
}

/// Whether a kustomization has its line for this app commented out, or lists the apps beside it and not this one. The
/// app that deploys that very kustomization is unlisted too, but is a root.
fn is_left_out_by_kustomization(part: &PathBuf, survey: &Survey, renderer: &Renderer<'_>, unused: &Unused<'_>) -> bool {
    let is_listed_beside = |other: &PathBuf| other.parent() == part.parent() && unused.listed.contains(other);
    let comment = unused.commented_out_in(part);
    if comment.is_none() && !(part.is_file() && survey.with_apps.iter().any(is_listed_beside)) {
        return false;
    }
    let alone = walk(renderer, std::slice::from_ref(part));
    match comment.and_then(Path::parent).filter(|folder| part.starts_with(folder)) {
        Some(folder) => {
            !alone.read.iter().flat_map(|files| files.iter()).any(|file| Some(file.as_path()) == comment)
                && !alone.reached.contains(folder)
        }
        None => !has_apps_of_apps(&alone.tree) && !part.parent().is_some_and(|folder| alone.reached.contains(folder)),
    }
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
            let has_global_projects = text.contains("globalProjects")
                && text.lines().any(|line| line.contains("globalProjects") && !line.trim_start().starts_with('#'));
            let look = Look::of(file.strip_prefix(folder).unwrap_or(file), &text);
            let has_app = text.contains("argoproj.io/") && text.lines().any(is_app);
            (has_app, text.contains("LoadRestrictionsNone"), has_global_projects, look, flux::is_mentioned_in(&text))
        });
        let mut survey = Survey::default();
        for (file, (has_app, is_unrestricted, has_global_projects, look, has_flux)) in
            files.iter().zip(looks.collect::<Vec<_>>())
        {
            let folder = file.parent().unwrap_or(file).to_owned();
            // Flux lets kustomize read anywhere in the repository.
            survey.is_unrestricted |= is_unrestricted || has_flux;
            survey.has_flux |= has_flux;
            survey.mentions_global_projects |= has_global_projects;
            survey.files.extend((is_manifest_name(file) || look == Look::Jsonnet).then(|| (file.clone(), look)));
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
