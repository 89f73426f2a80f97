//! `history`.

use engine::HistoryRequest;
use output::Exit;

use super::{Outcome, Run};
use crate::args::History;

impl Run<'_> {
    pub(super) async fn history(&self, given: &History) -> Outcome {
        let sources = given.sources.map(&self.settings)?;
        let request = HistoryRequest {
            object: (!given.object.is_empty()).then(|| given.object.join("/")),
            namespace: self.cli.namespace.clone(),
            since: given.since,
        };
        let mut history = engine::history(&self.source(&given.input)?, &request).await?;
        sources.inspect(|sources| sources.trace(&mut history.changes));
        self.print(&history, output::history)?;
        Ok(Exit::of(0, 0, &history.gaps, api::Severity::Error))
    }
}
