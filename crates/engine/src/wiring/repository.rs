//! The repository that a command is given, rendered.

use std::path::PathBuf;

use products::kubernetes::rollout::Tree;
use repo::{Checkout, Covered};

use crate::error::{CommandError, Error};

/// A repository, and how to read it.
#[derive(Clone, Debug, Default)]
pub struct Repository {
    pub folder: PathBuf,
    /// The roots, relative to the folder. If none is given, they are looked for.
    pub roots: Vec<PathBuf>,
    pub maps: Vec<(String, PathBuf)>,
    pub fetch: bool,
    pub given: repo::Given,
}

impl Repository {
    pub(crate) fn options(&self, cache: Option<PathBuf>) -> repo::Options {
        repo::Options {
            maps: self.maps.clone(),
            fetch: self.fetch,
            cache,
            given: self.given.clone(),
            ..Default::default()
        }
    }

    pub(crate) fn render(&self) -> Result<(Checkout, Vec<Tree>), Error> {
        self.render_with(usual_cache())
    }

    /// The path to the folder from the top of its Git repository, which is where a forge starts its paths. Outside a
    /// repository it starts at the working folder.
    pub fn path_from_top(&self) -> String {
        let folder = self.folder.canonicalize().unwrap_or_else(|_| self.folder.clone());
        let top = folder.ancestors().find(|above| above.join(".git").exists()).map(PathBuf::from);
        let start = top.or_else(|| std::env::current_dir().ok());
        let within = start.and_then(|start| folder.strip_prefix(start).ok());
        within.unwrap_or(&self.folder).to_string_lossy().replace('\\', "/")
    }

    pub(crate) fn render_with(&self, cache: Option<PathBuf>) -> Result<(Checkout, Vec<Tree>), Error> {
        let checkout = Checkout::open(&self.folder, self.options(cache))?;
        let trees = repo::trees(&checkout, &self.roots)?;
        self.require_content(&trees)?;
        Ok((checkout, trees))
    }

    /// The roots and all that they do not lead to. That is only for finding mistakes, since parts are rendered with
    /// stand-ins.
    pub(crate) fn render_everything(&self) -> Result<(Checkout, Covered), Error> {
        let checkout = self.open()?;
        let covered = repo::everything(&checkout, &self.roots)?;
        Ok((checkout, covered))
    }

    pub(crate) fn open(&self) -> Result<Checkout, Error> {
        Ok(Checkout::open(&self.folder, self.options(usual_cache()))?)
    }

    pub(crate) fn require_content(&self, trees: &[Tree]) -> Result<(), Error> {
        if trees.iter().all(|tree| tree.places().next().is_none() && tree.faults.is_empty()) {
            let gap = trees.iter().flat_map(|tree| &tree.gaps).next().cloned();
            return Err(CommandError::NothingToCheck { folder: self.folder.clone(), gap }.into());
        }
        Ok(())
    }
}

/// Refuses a repository that has apps of Flux and none of Argo CD, for a command that drives Argo CD.
pub(crate) fn refuse_flux(trees: &[Tree]) -> Result<(), CommandError> {
    let has_argo_cd = trees.iter().any(|tree| tree.reconciler.is_none() && tree.apps.len() > 1);
    match trees.iter().find(|tree| tree.reconciler.is_some() && !has_argo_cd) {
        Some(tree) => Err(CommandError::RootOfFlux(tree.root.clone())),
        None => Ok(()),
    }
}

fn usual_cache() -> Option<PathBuf> {
    let named = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    named.or_else(|| Some(std::env::home_dir()?.join(".cache"))).map(|folder| folder.join("refloat/rendered"))
}
