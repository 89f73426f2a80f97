//! The root that `up` brings up, rendered and checked.

use std::collections::BTreeSet;

use api::Severity;
use api::outcome::Progress;
use api::report::Checked;
use executor::Front;
use objects::ObjectRef;
use products::kubernetes::rollout::Tree;
use repo::Checkout;
use repo::remote::{Comparison, Remote};

use super::UpRequest;
use crate::commands::check::examine_rendered;
use crate::error::{CommandError, Error};
use crate::wiring::repository::refuse_flux;
use crate::wiring::source_map::SourceMap;

pub struct RenderedRoot {
    pub(super) sources: SourceMap,
    pub(super) tree: Tree,
    /// What `check` finds, if that includes errors outside the apps that are left out.
    pub(super) errors: Option<Checked>,
    pub(super) remotes: Vec<Remote>,
}

impl RenderedRoot {
    /// It reads files and runs the renderers. It does not compare the checkout with its remotes.
    pub fn of(request: &UpRequest) -> Result<Self, Error> {
        // The cache holds no Secret's values, and `up` may have to apply a Secret.
        let (checkout, trees) = request.check.repository.render_with(None)?;
        let tree = only_root(&trees)?.clone();
        let errors = if request.no_check { None } else { errors(request, &checkout, &trees)? };
        Ok(RenderedRoot { sources: SourceMap::new(checkout, trees), tree, errors, remotes: Vec::new() })
    }

    pub(super) async fn compare_with_remotes(&mut self) {
        self.remotes = repo::remote::compare(self.sources.checkout(), &self.tree).await;
    }

    /// The differences from the remotes that stop the run. The user is warned of all others.
    pub(super) fn binding_differences(&self, request: &UpRequest, front: &dyn Front) -> Vec<String> {
        let mut binding = Vec::new();
        for remote in &self.remotes {
            match &remote.comparison {
                Comparison::Same => {}
                Comparison::Differs(why) if !request.deploy_remote => binding.push(why.to_string()),
                Comparison::Differs(why) => front.progress(Progress::Warning(why.to_string())),
                Comparison::Unknown(why) => front.progress(Progress::Warning(why.to_string())),
            }
        }
        binding
    }

    /// The URLs of the remotes that cannot be read without credentials.
    pub(super) fn private_remotes(&self) -> Vec<String> {
        let private = self.remotes.iter().filter(|remote| remote.needs_credentials);
        let urls: BTreeSet<_> = private.map(|remote| objects::mask::scrub(&remote.url).into_owned()).collect();
        urls.into_iter().collect()
    }
}

fn only_root(trees: &[Tree]) -> Result<&Tree, CommandError> {
    refuse_flux(trees)?;
    let with_apps: Vec<_> = trees
        .iter()
        .filter(|tree| tree.reconciler.is_none())
        .filter(|tree| tree.apps.len() > 1 || !tree.faults.is_empty())
        .collect();
    match with_apps.as_slice() {
        [tree] if tree.apps.first().is_some_and(|root| root.is_partial) => {
            let faults = tree.faults.iter().map(|fault| &fault.summary).chain(tree.gaps.iter().map(|gap| &gap.why));
            Err(CommandError::RootUnrendered { root: tree.root.clone(), faults: faults.cloned().collect() })
        }
        [tree] => Ok(tree),
        [] => Err(CommandError::NoRoot),
        several => Err(CommandError::SeveralRoots(several.iter().map(|tree| tree.root.clone()).collect())),
    }
}

fn errors(request: &UpRequest, checkout: &Checkout, trees: &[Tree]) -> Result<Option<Checked>, Error> {
    let mut checked = examine_rendered(&request.check, checkout, trees)?.0;
    let is_skipped = |app: &ObjectRef| request.skip.iter().any(|name| app.name == *name || app.path() == *name);
    checked.causes.retain(|cause| cause.severity == Severity::Error && !cause.objects().any(is_skipped));
    Ok(Some(checked).filter(|checked| !checked.causes.is_empty()))
}
