//! `fix --branch`.

use std::io;

use api::commit::State;
use api::report::Report;
use engine::{CheckRequest, Delivery, Forge, Front, GitFixRequest, Proposal};

use super::{Outcome, Run};
use crate::args::{Changing, Committing, ForgeProgram, Format, Sources};
use crate::console::Console;
use crate::error::Error;
use crate::terminal;

impl Run<'_> {
    pub(super) async fn fix_in_git(
        &self,
        report: &Report,
        ids: &[String],
        sources: &Sources,
        committing: &Committing,
        changing: &Changing,
    ) -> Outcome {
        let check = CheckRequest {
            repository: sources.tree.repository(&sources.repo.clone().unwrap_or_default(), &self.settings),
            production: self.settings.production.clone(),
            ignore: self.settings.ignore.clone(),
            ..CheckRequest::default()
        };
        let request = GitFixRequest {
            check,
            ids: ids.to_vec(),
            values: committing.values.clone(),
            set_back: committing.set_back.is_some(),
            earlier: committing.set_back.clone().flatten(),
            shared: committing.shared,
        };
        let delivery = Delivery {
            branch: committing.branch.clone().unwrap_or_default(),
            push: committing.push,
            pull_request: committing.pull_request.is_some(),
            forge: committing.pull_request.flatten().map(|program| match program {
                ForgeProgram::Gh => Forge::GitHub,
                ForgeProgram::Glab => Forge::GitLab,
            }),
        };
        let (yes, dry_run, is_text) = (changing.yes, changing.dry_run, self.cli.output == Format::Text);
        let console = Console { layout: self.layout, is_text, yes, dry_run, board: Default::default() };

        let mut proposal = self.propose(report, request, console.is_attended())?;
        proposal.admits(&delivery)?;
        if proposal.fix.state == State::Proposed {
            console.present(&output::git_fix::proposal(&proposal.fix, self.layout));
        }
        if proposal.fix.state == State::Proposed && !dry_run {
            match console.confirm().await {
                Some(true) => proposal.fix = proposal.deliver(&delivery).await?,
                Some(false) => proposal.fix.state = State::Declined,
                None => proposal.fix.state = State::Unconfirmed,
            }
        }
        self.print(&proposal.fix, output::git_fix::outcome)?;
        Ok(output::git_fix::exit(&proposal.fix, dry_run))
    }

    /// If a person is there, asks for each value that is missing, and works the edit out again with the answers.
    fn propose(&self, report: &Report, mut request: GitFixRequest, is_attended: bool) -> Result<Proposal, Error> {
        let (proposal, given) = (engine::propose(report, &request)?, request.values.len());
        for cause in proposal.fix.left.iter().filter(|cause| is_attended && cause.needs.is_some()) {
            terminal::note(&output::git_fix::question(cause, self.layout));
            let answer = io::stdin().lines().next().and_then(Result::ok).filter(|answer| !answer.trim().is_empty());
            request.values.extend(answer.map(|answer| (Some(cause.cause.clone()), answer)));
        }
        if request.values.len() == given { Ok(proposal) } else { Ok(engine::propose(report, &request)?) }
    }
}
