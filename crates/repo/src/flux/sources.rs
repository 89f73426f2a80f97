//! Finds the local folder that stands for one of Flux's sources.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use objects::address::normalised;
use objects::mask::scrub;
use objects::{Kind, Value};
use products::flux::{ARTIFACT_GENERATOR, BOOTSTRAP, KUSTOMIZATION, is_source};
use products::kubernetes::rollout::{Manifest, Tree};

use super::ignore::Ignore;
use super::index::Index;
use crate::Checkout;
use crate::checkout::tidied;
use crate::failure::Skipped;
use crate::process;

/// The files of a source.
#[derive(Clone)]
pub(super) struct Artifact {
    pub(super) top: PathBuf,
    pub(super) ignore: Arc<Ignore>,
    /// Why the source may have other files than the working tree, if it may.
    pub(super) doubt: Option<String>,
}

/// The last declaration of an object. An empty namespace is not known, and so matches any.
pub(super) fn find<'t>(
    tree: &'t Tree,
    is_kind: impl Fn(Kind<'_>) -> bool,
    namespace: &str,
    name: &str,
) -> Option<&'t Manifest> {
    let mut all = tree.apps.iter().rev().flat_map(|app| &app.manifests);
    all.find(|one| {
        one.name() == name
            && is_kind(one.kind())
            && (namespace.is_empty() || [namespace, ""].contains(&one.namespace()))
    })
}

/// The source that a `sourceRef` or a `chartRef` in this namespace names.
pub(super) fn source<'t>(tree: &'t Tree, reference: &Value, namespace: &str) -> Option<&'t Manifest> {
    let is_kind = |kind: Kind<'_>| is_source(kind) && kind.name == reference.str("kind");
    find(tree, is_kind, reference.text("namespace").unwrap_or(namespace), reference.str("name"))
}

pub(super) struct Locator<'a> {
    checkout: &'a Checkout,
    index: &'a Index,
    /// The tree's root.
    root: &'a Path,
    ignores: HashMap<(PathBuf, String), Arc<Ignore>>,
    /// The branch that is checked out, once it has been asked for.
    branch: Option<Option<String>>,
}

impl<'a> Locator<'a> {
    pub(super) fn new(checkout: &'a Checkout, index: &'a Index, root: &'a Path) -> Self {
        Locator { checkout, index, root, ignores: HashMap::new(), branch: None }
    }

    /// The files of the source that an object in this namespace names, and in which it looks for `path`.
    pub(super) fn artifact(
        &mut self,
        tree: &Tree,
        reference: &Value,
        namespace: &str,
        path: &str,
    ) -> Result<Artifact, Skipped> {
        let title = format!("{} {}", reference.str("kind"), reference.str("name"));
        if reference.str("kind") == "ExternalArtifact" {
            let (input, namespace, prefix) =
                generated_from(tree, reference.str("name")).ok_or(Skipped::UnknownSource { title })?;
            let whole = self.artifact(tree, input, namespace, &format!("{prefix}/{path}"))?;
            return Ok(Artifact { top: tidied(&whole.top.join(prefix)), ..whole });
        }
        let declared = source(tree, reference, namespace);
        let url = declared.and_then(|source| source.text("spec.url"));
        let top = url.and_then(|url| self.checkout.tied(url)).map(Path::to_owned);
        let top = top.or_else(|| self.guess(tree, reference, declared, path)).ok_or_else(|| match url {
            Some(url) => Skipped::UnmappedRepository { url: scrub(url).into_owned() },
            None => Skipped::UnknownSource { title },
        })?;
        let own = declared.map_or("", |source| source.str("spec.ignore"));
        let ignore = self.ignores.entry((top.clone(), own.into()));
        let ignore = ignore.or_insert_with(|| Arc::new(Ignore::of(&top, &self.index.ignore_files, own))).clone();
        Ok(Artifact { doubt: declared.and_then(|source| self.doubt(source, &top)), top, ignore })
    }

    /// Takes a source for this repository if a path that is asked of it is here. That covers forks, mirrors, sources
    /// that the bootstrap makes, and artifacts that a pipeline pushes.
    fn guess(&self, tree: &Tree, reference: &Value, declared: Option<&Manifest>, path: &str) -> Option<PathBuf> {
        let is_tied = |one: &Manifest| {
            is_source(one.kind()) && self.checkout.tied(one.str("spec.url")) == Some(&self.checkout.top)
        };
        let is_bootstrap = reference.str("name") == BOOTSTRAP;
        let is_git = reference.str("kind") == "GitRepository";
        if is_git && declared.is_some() && !is_bootstrap && tree.places().any(|(_, one)| is_tied(one)) {
            return None;
        }
        let is_alike = |other: &Value| ["kind", "name"].iter().all(|key| other.get(key) == reference.get(key));
        let users = tree
            .places()
            .map(|(_, one)| one)
            .filter(|one| one.kind() == KUSTOMIZATION && is_alike(one.at("spec.sourceRef")));
        let paths = [path].into_iter().chain(users.map(|one| one.str("spec.path")));
        let mut bases: Vec<_> = self.root.ancestors().take_while(|base| base.starts_with(&self.checkout.top)).collect();
        bases.reverse();
        let is_telling = |path: &&str| match tidied(Path::new(path.trim_start_matches('/'))).components().count() {
            _ if is_bootstrap => true,
            0 => declared.is_some_and(|source| is_git && self.checkout.guessed(source.str("spec.url"), "").is_some()),
            1 => declared.is_none_or(|source| is_git && self.checkout.guessed(source.str("spec.url"), path).is_some()),
            _ => true,
        };
        let folder = |base: &Path, path: &str| tidied(&base.join(path.trim_start_matches('/')));
        let found = paths.filter(is_telling).flat_map(|path| bases.iter().map(move |base| (*base, folder(base, path))));
        let best = found.filter(|(_, folder)| folder.is_dir()).min_by_key(|(_, folder)| !self.root.starts_with(folder));
        best.map(|(base, _)| base.to_owned())
    }

    fn doubt(&mut self, source: &Manifest, top: &Path) -> Option<String> {
        if source.id.kind != "GitRepository" {
            return None;
        }
        if source.has("spec.include") || source.flag("spec.recurseSubmodules") {
            return Some(format!("{} includes other repositories", source.title()));
        }
        let revision = source.at("spec.ref");
        let pinned = ["commit", "semver", "tag"].into_iter().find_map(|key| revision.text(key));
        let branch =
            revision.text("name").map(|name| name.trim_start_matches("refs/heads/")).or(revision.text("branch"));
        let is_other = |branch: &&str| {
            let current = || checked_out_branch(top);
            !matches!(*branch, "main" | "master")
                && source.name() != BOOTSTRAP
                && self.branch.get_or_insert_with(current).as_deref().is_some_and(|own| own != *branch)
        };
        let other = pinned.or(branch.filter(is_other)).filter(|_| top.starts_with(&self.checkout.top))?;
        Some(format!("{} is at {other}, and the working tree was checked in its place", source.title()))
    }

    /// Whether a repository that is not at hand may be one of the team's own, which could declare more of Flux's
    /// objects.
    pub(super) fn may_be_own(&self, tree: &Tree, source: Option<&Manifest>) -> bool {
        let owner = |url: &str| normalised(url).split('/').nth(1).map(String::from);
        let bootstrap = find(tree, is_source, "", BOOTSTRAP).map(|own| own.str("spec.url"));
        let mut own = self.checkout.remotes.iter().map(String::as_str).chain(bootstrap).peekable();
        let Some(url) = source.and_then(|source| source.text("spec.url")) else { return source.is_some() };
        let is_release = source.is_some_and(|source| source.has("spec.ref.tag") || source.has("spec.ref.semver"));
        (own.peek().is_none() && !is_release) || url.contains("${") || own.any(|own| owner(own) == owner(url))
    }
}

fn checked_out_branch(top: &Path) -> Option<String> {
    let mut git = std::process::Command::new("git");
    let output = process::output(git.arg("-C").arg(top).args(["symbolic-ref", "--quiet", "--short", "HEAD"])).ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().into())
}

/// For an artifact that an ArtifactGenerator copies from below one folder of one source: the reference to that source,
/// the generator's namespace, and the folder.
fn generated_from<'t>(tree: &'t Tree, name: &str) -> Option<(&'t Value, &'t str, &'t str)> {
    let mut generators = tree.places().map(|(_, one)| one).filter(|one| one.kind() == ARTIFACT_GENERATOR);
    let (generator, artifact) = generators.find_map(|one| {
        Some((one, one.list("spec.artifacts").iter().find(|artifact| artifact.str("name") == name)?))
    })?;
    let origin = |copy: &'t Value| {
        let (alias, from) = copy.str("from").strip_prefix('@')?.strip_suffix("**")?.split_once('/')?;
        let to = copy.str("to").strip_prefix("@artifact/")?.trim_end_matches('/');
        let prefix = from.trim_end_matches('/').strip_suffix(to)?;
        (to.is_empty() || prefix.is_empty() || prefix.ends_with('/')).then(|| (alias, prefix.trim_end_matches('/')))
    };
    let origins = artifact.list("copy").iter().map(origin).collect::<Option<Vec<_>>>()?;
    let (alias, prefix) = *origins.first().filter(|first| origins.iter().all(|other| other == *first))?;
    let input = generator.list("spec.sources").iter().find(|source| source.str("alias") == alias)?;
    (input.str("kind") != "ExternalArtifact").then_some((input, generator.namespace(), prefix))
}
