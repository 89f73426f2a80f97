//! `fix`: repairs what it can in the cluster, and with `--repo` edits the working tree for the rest.

use api::outcome::{Ending, Outcome, Progress};
use api::report::Report;
use plan::workflow::fix::Fix;

use crate::error::Error;
use crate::wiring::change::Change;
use crate::wiring::request::Request;
use crate::wiring::source_map::SourceMap;

/// Without `ids`, it repairs every cause that is more than `info` and holds up a rollout.
pub async fn fix(
    change: &Change<'_>,
    request: &Request,
    ids: &[String],
    sources: Option<&SourceMap>,
) -> Result<Outcome, Error> {
    let mut outcome = match request.fleet.is_followed() {
        true => super::across::fix::fix(change, request, ids).await?,
        false => change.driver(request).await?.drive(Fix::new(ids)).await?,
    };
    if let Some(sources) = sources
        && let Some(mut report) = outcome.report.take()
    {
        sources.locate(&mut report);
        edit(change, sources, &report, &mut outcome).await?;
        outcome.report = Some(report);
    }
    Ok(outcome)
}

/// Makes the patches of what is left in the working tree. Committing them is for a person.
async fn edit(change: &Change<'_>, sources: &SourceMap, report: &Report, outcome: &mut Outcome) -> Result<(), Error> {
    let (changes, refused) = sources.edits(report);
    for (id, why) in refused {
        change.front.progress(Progress::Warning(format!("the patch for {id} cannot be applied: {why}")));
    }
    outcome.diff = changes.diff();
    if outcome.diff.is_empty() || !matches!(outcome.ending, Ending::Finished | Ending::DryRun) {
        return Ok(());
    }
    change.front.show_diff(&outcome.diff);
    if !change.dry_run {
        match change.front.confirm().await {
            Some(true) => outcome.edited = changes.save().map(|()| true)?,
            Some(false) => outcome.ending = Ending::Declined,
            None => outcome.ending = Ending::Unconfirmed,
        }
    }
    Ok(())
}
