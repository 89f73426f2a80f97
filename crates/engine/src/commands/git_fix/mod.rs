//! `fix --branch`: repairs causes with one commit on a new branch. It writes nothing to a cluster.
//!
//! ```text
//! corrections ─► wishes ─► edits on a scratch copy ─► proof and check ─► commit
//! ```

mod edits;
mod message;
mod planning;
mod reason;
mod request;
mod set_back;
mod values;

use api::Gap;
use api::commit::{GitFix, State};
use api::report::{Cause, Report};
use objects::Value;
use objects::text::enumerate;
use repo::git::{Deployed, Forge, Start};
use repo::repair::{Wanted, Workshop};
use repo::{Checkout, Draft};

use crate::error::Error;
use planning::Planner;
use reason::{Reason, Stop, unrepaired};
pub use request::GitFixRequest;
use request::{GitFixError, given_values, has_edit, is_hotfix, selected};

/// Where a repair is to go.
#[derive(Clone, Debug)]
pub struct Delivery {
    pub branch: String,
    pub push: bool,
    pub pull_request: bool,
    /// The forge for the pull request, if the remote's URL does not tell.
    pub forge: Option<Forge>,
}

/// A proven edit that has yet to be committed.
pub struct Proposal {
    pub fix: GitFix,
    ready: Option<(Start, Draft)>,
}

/// The index of the source that the cause's app has in this repository.
fn own_source<'c>(checkout: &Checkout, cause: &'c Cause) -> Option<(usize, &'c Value)> {
    let is_own = |(_, source): &(usize, &Value)| {
        source.text("chart").is_none() && checkout.is_source(source.str("repoURL"), source.str("path"))
    };
    cause.remedy.deployer.as_ref()?.sources.iter().enumerate().find(is_own)
}

/// The commit that a repair of this cause would start from.
fn start_of(checkout: &Checkout, cause: &Cause) -> Result<Start, Reason> {
    let Some(deployer) = &cause.remedy.deployer else {
        let other = cause
            .owner
            .source
            .as_ref()
            .filter(|url| !checkout.is_source(url, cause.owner.path.as_deref().unwrap_or_default()));
        return other.map_or_else(|| Ok(Start::of(checkout, None)?), |url| Err(Reason::OtherRepository(url.clone())));
    };
    let other = || Reason::OtherRepository(cause.owner.source.clone().unwrap_or("another repository".into()));
    let (index, source) = own_source(checkout, cause).ok_or_else(other)?;
    let commit = deployer.syncs.first().and_then(|sync| sync.revisions.get(index)).map(String::as_str);
    Ok(Start::of(
        checkout,
        Some(Deployed { url: source.str("repoURL"), target: source.str("targetRevision"), commit }),
    )?)
}

/// Works out the edit for the causes of a diagnosis, and proves it. Nothing in the repository is changed.
pub fn propose(report: &Report, request: &GitFixRequest) -> Result<Proposal, Error> {
    let repository = &request.check.repository;
    let options = repository.options(None);
    let checkout = Checkout::open(&repository.folder, options)?;
    Start::of(&checkout, None)?;
    let earlier = request.earlier.as_deref().map(|name| repo::git::resolve(&checkout, name)).transpose()?;
    let request = &GitFixRequest { earlier, ..request.clone() };
    let causes = selected(report, request)?;
    let values = given_values(report, &causes, request)?;
    let gaps = report.gaps.iter().filter(|gap| Gap::bars_verdict(gap)).cloned().collect();
    let mut fix = GitFix { gaps, ..GitFix::default() };

    // A change by hand is a decision, so it is not committed in passing with other repairs.
    let may_adopt = !request.ids.is_empty() || causes.iter().filter(|cause| has_edit(cause)).count() == 1;
    let (mut start, mut open): (Option<Start>, _) = (None, Vec::new());
    for cause in causes {
        let own = match () {
            () if !has_edit(cause) && !request.set_back => Err(Reason::NoEdit),
            () if cause.owner.method == api::ownership::Method::Flux => Err(Reason::Flux),
            () if is_hotfix(cause) && !may_adopt => Err(Reason::NotNamed),
            () => start_of(&checkout, cause),
        };
        match own {
            Ok(own) if *start.get_or_insert_with(|| own.clone()) == own => open.push(cause),
            Ok(_) => fix.left.push(unrepaired(cause, Reason::OtherBranch.into())),
            Err(reason) => fix.left.push(unrepaired(cause, reason.into())),
        }
    }
    let Some(start) = start else { return Ok(Proposal { fix, ready: None }) };

    let mut workshop = Workshop::open(&checkout, &start.commit, &repository.roots, request.shared)?;
    let mut plans = Vec::new();
    for cause in open {
        let object = cause.remedy.corrections.first().map_or(&cause.object, |correction| &correction.object);
        let wanted = Wanted { object, deployer: cause.remedy.deployer.as_deref(), path: cause.owner.path.as_deref() };
        let source = own_source(&checkout, cause).map_or(0, |(index, _)| index);
        let value = values.get(cause.id.as_str()).copied();
        let planned = workshop.find(wanted).map_err(Stop::from);
        match planned.and_then(|app| Planner { workshop: &mut workshop, request, cause, app, source, value }.plan()) {
            Ok(plan) => plans.push((cause, plan)),
            Err(Stop { reason: Reason::BadValue(form), .. }) => {
                return Err(GitFixError::BadValue { id: cause.id.clone(), expected: form.describe() }.into());
            }
            Err(stop) => fix.left.push(unrepaired(cause, stop)),
        }
    }
    let repaired = edits::make(&mut workshop, &request.check, &plans, &mut fix)?;
    if repaired.is_empty() {
        return Ok(Proposal { fix, ready: None });
    }
    if !workshop.sharers().is_empty() {
        fix.notes.push(format!("The edit also reaches {}.", enumerate(workshop.sharers())));
    }
    if start.branch.is_none() {
        fix.notes
            .push("No branch is deployed, so the edit takes effect only once the app is given a new revision.".into());
    }
    fix.message = message::of(&repaired, &fix);
    let harmless = Vec::from_iter(repaired.iter().flat_map(|(_, plan)| message::harmless(plan, &workshop)));
    let draft = workshop.into_draft();
    fix.diff = draft.changes().diff_showing(&harmless);
    (fix.state, fix.base) = (State::Proposed, Some(start.commit.clone()));
    Ok(Proposal { fix, ready: Some((start, draft)) })
}

impl Proposal {
    /// Checks all that can be known before the commit: the branch's name, the remote and the forge's program.
    pub fn admits(&self, delivery: &Delivery) -> Result<(), Error> {
        let Some((start, _)) = &self.ready else { return Ok(()) };
        start.admits(&delivery.branch)?;
        if delivery.pull_request {
            Forge::of(start, delivery.forge)?;
        } else if delivery.push {
            start.url()?;
        }
        Ok(())
    }

    pub async fn deliver(&self, delivery: &Delivery) -> Result<GitFix, Error> {
        self.admits(delivery)?;
        let mut fix = self.fix.clone();
        let Some((start, draft)) = &self.ready else { return Ok(fix) };
        let branch = &delivery.branch;
        fix.commit = Some(start.commit(draft, &fix.message, branch).await?);
        (fix.state, fix.branch) = (State::Committed, Some(branch.clone()));
        if delivery.push || delivery.pull_request {
            start.push(branch).await?;
            fix.pushed_to = Some(start.remote.clone());
        }
        if delivery.pull_request {
            fix.pull_request = Some(Forge::of(start, delivery.forge)?.open(start, branch, &fix.message).await?);
        }
        Ok(fix)
    }
}
