//! The checkout that an upgrade or a rollback commits to.

use std::collections::BTreeSet;

use analysis::Inventory;
use api::change::Upgrade;
use api::outcome::Progress;
use async_trait::async_trait;
use executor::{Driver, Front, SourceControl};
use plan::reasons::ActionError;
use plan::workflow::GitChange;
use products::argocd::{APPLICATION, sources};
use products::kubernetes::rollout::{Manifest, Tree};
use repo::git::Branch;
use repo::{Checkout, Draft};

use crate::error::{CommandError, Error};
use crate::wiring::change::Change;
use crate::wiring::repository::{Repository, refuse_flux};

pub(super) struct WorkingCopy<'a> {
    checkout: Checkout,
    pub(super) branch: Branch,
    /// The root that the cluster deploys.
    pub(super) tree: Tree,
    /// The roots that an edit may change: the tree's own, and the others that were named.
    pub(super) roots: Vec<String>,
    pub(super) draft: Draft,
    front: &'a dyn Front,
}

impl<'a> WorkingCopy<'a> {
    /// `pushed` is a commit that an earlier run may have pushed without living to bring the checkout up to it.
    pub(super) async fn open(
        change: &Change<'a>,
        driver: &Driver<'_>,
        repository: &Repository,
        record: &Upgrade,
        pushed: Option<&str>,
    ) -> Result<Self, Error> {
        let (mut checkout, mut trees) = repository.render()?;
        refuse_flux(&trees)?;
        let mut branch = Branch::of(&checkout).await?;
        if let Some(commit) = pushed.filter(|_| !change.dry_run)
            && !branch.has(commit).await
            && branch.follow(commit).await
        {
            (checkout, trees) = repository.render()?;
        }
        let is_named = !repository.roots.is_empty();
        let tree = driver.ask(|seen| Ok(deployed_root(seen.inventory, &trees, record, is_named))).await??.clone();
        let others = trees.into_iter().map(|other| other.root).filter(|root| is_named && *root != tree.root);
        let roots = [tree.root.clone()].into_iter().chain(others).collect();
        let draft = Draft::of(&checkout)?;
        Ok(WorkingCopy { checkout, branch, tree, roots, draft, front: change.front })
    }

    /// Checks that a push would bring Argo CD this one commit, and no other.
    pub(super) async fn compare(&self, record: &Upgrade) -> Result<(), Error> {
        let sources: Vec<_> = declarers(&self.tree, record).flat_map(|app| sources(app)).collect();
        // A chart from a registry has only its values in Git.
        let key = if sources.iter().any(|one| one.has("path")) { "path" } else { "ref" };
        let origins =
            sources.iter().filter(|one| one.has(key)).map(|one| (one.str("repoURL"), one.str("targetRevision")));
        for (url, revision) in origins.collect::<BTreeSet<_>>() {
            self.branch.leads_to(&self.checkout, url, revision).await?;
        }
        Ok(self.branch.is_level().await?)
    }

    pub(super) fn apps(&self) -> BTreeSet<String> {
        self.tree.apps.iter().filter_map(|app| Some(app.application.as_ref()?.name().into())).collect()
    }

    pub(super) fn place(&self) -> String {
        format!("{} of {}", self.branch.name, self.branch.remote)
    }
}

#[async_trait]
impl SourceControl for WorkingCopy<'_> {
    async fn perform(&self, change: GitChange) -> Result<Option<String>, ActionError> {
        match change {
            GitChange::Commit { message } => {
                self.branch.commit(&self.draft, &message).await.map(Some).map_err(ActionError::new)
            }
            GitChange::Branch { name, commit } => {
                self.branch.fork(&name, &commit).await.map(|()| None).map_err(ActionError::new)
            }
            GitChange::Push { commit } => {
                if let Some(warning) = self.branch.push(&commit).await.map_err(ActionError::new)? {
                    self.front.progress(Progress::Warning(warning.to_string()));
                }
                Ok(None)
            }
        }
    }
}

/// The apps that declare the catalog and the Subscription.
fn declarers<'t>(tree: &'t Tree, record: &Upgrade) -> impl Iterator<Item = &'t Manifest> {
    let ids = [&record.catalog, &record.subscription];
    let apps = tree.apps.iter().filter(move |app| app.manifests.iter().any(|one| ids.contains(&&one.id)));
    apps.filter_map(|app| app.application.as_ref())
}

/// How many of the tree's apps the cluster has, with the same path. It is zero if the operator's own are not among
/// them.
fn live_apps(inventory: &Inventory<'_>, tree: &Tree, record: &Upgrade) -> usize {
    let is_live = |app: &Manifest| {
        let path = |app| sources(app).first().map(|source| source.str("path"));
        inventory.all(APPLICATION).any(|live| live.name() == app.name() && path(live) == path(app))
    };
    if !declarers(tree, record).all(is_live) {
        return 0;
    }
    tree.apps.iter().filter_map(|app| app.application.as_ref()).filter(|app| is_live(app)).count()
}

/// The root with the most apps that are the cluster's. Among roots that were named, the first of those wins.
fn deployed_root<'t>(
    inventory: &Inventory<'_>,
    trees: &'t [Tree],
    record: &Upgrade,
    is_named: bool,
) -> Result<&'t Tree, CommandError> {
    let best = trees.iter().map(|tree| live_apps(inventory, tree, record)).max().unwrap_or_default();
    let mut candidates: Vec<_> = trees.iter().filter(|tree| live_apps(inventory, tree, record) == best).collect();
    if candidates.len() > 1 && !is_named {
        candidates.retain(|tree| record.root.as_ref().is_none_or(|root| *root == tree.root));
    }
    let roots = candidates.iter().map(|tree| tree.root.clone()).collect();
    match candidates.as_slice() {
        _ if best == 0 => Err(CommandError::OtherRoot(roots)),
        [tree] => Ok(tree),
        [first, ..] if is_named => Ok(first),
        _ => Err(CommandError::AmbiguousRoot(roots)),
    }
}
