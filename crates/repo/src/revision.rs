//! Finds the files that an app's `targetRevision` stands for. No remote is asked.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};

use api::Gap;
use products::kubernetes::rollout::{FaultKind, Spot, Tree};

use crate::checkout::Exported;
use crate::{Checkout, Options, process};

#[derive(Clone, PartialEq, Eq)]
enum Found {
    WorkingTree,
    /// The folder that stands for the repository's, in a copy of that revision.
    Copy(PathBuf),
    Absent,
}

pub(crate) struct Revisions<'a> {
    checkout: &'a Checkout,
    found: Mutex<BTreeMap<(PathBuf, String), Found>>,
}

impl<'a> Revisions<'a> {
    pub(crate) fn of(checkout: &'a Checkout) -> Self {
        Revisions { checkout, found: Mutex::default() }
    }

    /// The folder to render for a repository's folder at a revision. The working tree stands in for a revision that the
    /// checkout lacks.
    pub(crate) fn folder(&self, folder: &Path, revision: &str) -> PathBuf {
        match self.find(folder, revision) {
            Found::Copy(copy) => copy,
            Found::WorkingTree | Found::Absent => folder.into(),
        }
    }

    pub(crate) fn is_working_tree(&self, folder: &Path, revision: &str) -> bool {
        self.find(folder, revision) == Found::WorkingTree
    }

    /// Adds a gap for each app whose revision the checkout lacks. What such an app names may exist at that revision, so
    /// it is not reported as missing.
    pub(crate) fn note_absent(&self, tree: &mut Tree) {
        for (index, app) in tree.apps.iter().enumerate().filter_map(|(at, app)| Some((at, app.application.as_ref()?))) {
            for source in products::argocd::sources(app).iter().filter(|source| source.text("chart").is_none()) {
                let (url, revision) = (source.str("repoURL"), source.str("targetRevision"));
                let folder = self.checkout.tied(url).or_else(|| self.checkout.guessed(url, source.str("path")));
                if folder.is_some_and(|folder| self.find(folder, revision) == Found::Absent) {
                    let why = "is not in the checkout, so the working tree was checked instead; fetch it to check it";
                    tree.gaps.push(Gap::new(app.title(), format!("targetRevision {revision} {why}")));
                    tree.faults.retain(|fault| {
                        fault.app != index || fault.kind != FaultKind::Missing || matches!(fault.at, Spot::Line(..))
                    });
                }
            }
        }
    }

    fn find(&self, folder: &Path, revision: &str) -> Found {
        let name = revision.trim_start_matches("refs/heads/").trim_start_matches("refs/tags/");
        let base = self.checkout.options.given.base.as_deref().filter(|_| folder.starts_with(&self.checkout.top));
        if matches!(name, "" | "HEAD") || base.is_some_and(|base| base.trim_start_matches("origin/") == name) {
            return Found::WorkingTree;
        }
        let mut found = self.found.lock().unwrap_or_else(PoisonError::into_inner);
        found.entry((folder.into(), name.into())).or_insert_with(|| self.look_up(folder, name)).clone()
    }

    fn look_up(&self, folder: &Path, name: &str) -> Found {
        let real = &self.checkout.with_history(folder);
        let has_history = git(real, &["ls-tree", "HEAD"]).is_some_and(|files| !files.is_empty());
        if !has_history || is_working_branch(real, name) {
            return Found::WorkingTree;
        }
        let Some(commit) = commit_named(real, name) else { return Found::Absent };
        if real == folder && equals_working_tree(real, &commit) {
            return Found::WorkingTree;
        }
        let repository = Checkout::open(real, Options::default()).ok();
        let Some(export) = repository.and_then(|repository| crate::git::export(&repository, &commit).ok()) else {
            return Found::Absent;
        };
        let (copy, top) = (export.checkout.folder.clone(), export.checkout.top.clone());
        let original = folder.ancestors().nth(copy.ancestors().take_while(|above| *above != top).count());
        let original = original.unwrap_or(folder).into();
        self.checkout.keep(Exported { top, original, revision: name.into(), _files: Box::new(export) });
        Found::Copy(copy)
    }
}

/// Whether this is the branch that is checked out, or the default branch, into which changes are merged.
fn is_working_branch(folder: &Path, name: &str) -> bool {
    let target = |reference| git(folder, &["symbolic-ref", "--quiet", "--short", reference]);
    if target("HEAD").as_deref() == Some(name) {
        return true;
    }
    match target("refs/remotes/origin/HEAD") {
        Some(default) => default.strip_prefix("origin/") == Some(name),
        // The checkout of a pipeline does not know the remote's default branch.
        None => {
            name == "main" || (name == "master" && ["main", name].iter().any(|it| commit_named(folder, it).is_none()))
        }
    }
}

/// The name comes from a manifest, so it reaches Git only behind a prefix or as hexadecimal digits.
fn commit_named(folder: &Path, name: &str) -> Option<String> {
    let mut references = ["remotes/origin", "heads", "tags"].map(|kind| format!("refs/{kind}/{name}")).to_vec();
    references.extend(name.bytes().all(|byte| byte.is_ascii_hexdigit()).then(|| name.to_owned()));
    references.iter().find_map(|name| git(folder, &["rev-parse", "--verify", "--quiet", &format!("{name}^{{commit}}")]))
}

fn equals_working_tree(folder: &Path, commit: &str) -> bool {
    let prints_nothing = |arguments: &[&str]| git(folder, arguments).is_some_and(|listed| listed.is_empty());
    prints_nothing(&["diff", "--name-only", "--no-renames", commit, "--"])
        && prints_nothing(&["ls-files", "--others", "--exclude-standard"])
}

pub(crate) fn git(folder: &Path, arguments: &[&str]) -> Option<String> {
    let mut git = Command::new("git");
    git.arg("-C").arg(folder).args(["--no-optional-locks", "-c", "core.fsmonitor=false"]).args(arguments);
    // A partial clone would otherwise fetch what it lacks.
    let output = process::output(git.env("GIT_ALLOW_PROTOCOL", "none")).ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim_end_matches('\n').into())
}
