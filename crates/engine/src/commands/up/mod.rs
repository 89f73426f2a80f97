//! `up`: check the repository, compare it with its remote, clean if asked, then start the tree and follow it.

mod intent;
mod root;

use std::path::PathBuf;
use std::time::Duration;

use api::outcome::{Ending, Outcome};
use plan::workflow::down::Removal;
use plan::workflow::up::{Prepared, Refuse, Up, has_earlier_attempt, objections};

use super::check_request::CheckRequest;
use crate::error::Error;
use crate::wiring::change::Change;
pub use root::RenderedRoot;

#[derive(Clone, Debug, Default)]
pub struct UpRequest {
    /// The repository, and how it is checked.
    pub check: CheckRequest,
    pub no_check: bool,
    /// Whether to go on although the remote is not what the checkout holds.
    pub deploy_remote: bool,
    pub prerequisites: Option<PathBuf>,
    pub skip: Vec<String>,
    pub clean: bool,
    pub keep_cronjobs: bool,
    pub grace: Duration,
}

pub async fn up(change: &Change<'_>, request: &UpRequest) -> Result<Outcome, Error> {
    let mut root = RenderedRoot::of(request)?;
    root.compare_with_remotes().await;
    bring_up(change, request, &root).await
}

/// The part of `up` that concerns the cluster.
pub async fn bring_up(change: &Change<'_>, request: &UpRequest, root: &RenderedRoot) -> Result<Outcome, Error> {
    if let Some(checked) = &root.errors {
        change.front.show_findings(checked);
    }
    let (driver, tree) = (change.driver_with_grace(request.grace).await?, &root.tree);
    let differences = root.binding_differences(request, change.front);
    let objections =
        driver.ask(|seen| Ok(objections(seen.inventory, tree, root.errors.as_ref(), &differences))).await?;
    let mut outcome = Outcome { checked: root.errors.clone(), ..Outcome::default() };
    if objections.has_refusal() && !change.dry_run {
        return Ok(driver.drive(Refuse::new(objections, outcome)).await?);
    }

    let (mut intent, mut stack) = intent::of(&driver, request, root).await?;
    let cleans =
        request.clean && driver.ask(|seen| Ok(has_earlier_attempt(seen.inventory, &intent, stack.as_ref())?)).await?;
    if cleans {
        outcome =
            Outcome { checked: outcome.checked, ..driver.drive(Removal::of_earlier_attempt(intent.roots())).await? };
        if !outcome.reached && !change.dry_run {
            return Ok(outcome);
        }
        (intent, stack) = intent::of(&driver, request, root).await?;
    }

    let examples = repo::bootstrap::examples(root.sources.checkout(), tree);
    let (private, assumes_cleaned) = (root.private_remotes(), cleans && change.dry_run);
    let prepared = Prepared { tree, intent, stack, objections, examples, private, assumes_cleaned };
    let mut outcome = driver.drive(Up::new(&prepared, outcome)).await?;
    if let Some(report) = outcome.report.as_mut().filter(|_| outcome.ending != Ending::Interrupted) {
        root.sources.locate(report);
    }
    Ok(outcome)
}
