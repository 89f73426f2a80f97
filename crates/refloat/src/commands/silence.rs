//! `silence`.

use engine::{Expiry, Request};
use output::Exit;

use super::{Outcome, Run};
use crate::args::Silencing;

impl Run<'_> {
    pub(super) async fn silence(&self, action: &Silencing) -> Outcome {
        let target = self.only_target("`silence`")?;
        let silences = match action {
            Silencing::Add { id, reason, lasts, until } => {
                let expiry = until.map_or(Expiry::After(lasts.unwrap_or_default()), Expiry::At);
                let request = Request { namespace: self.cli.namespace.clone(), ..Request::default() };
                engine::add_silence(&target, &request, id, reason, expiry).await?
            }
            Silencing::List => engine::list_silences(&target, &self.settings.silences).await?,
            Silencing::Remove { id } => engine::remove_silence(&target, id).await?,
        };
        self.print(&silences, output::silences)?;
        Ok(Exit::Fine)
    }
}
