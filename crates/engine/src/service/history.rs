//! Questions about what has changed.

use std::path::PathBuf;

use analysis::Scope;
use api::history::History;
use api::report::Report;
use plan::names::{kind_and_name, resources_named};

use super::questions::check_namespace;
use super::view::View;
use super::visibility::Visibility;
use super::{Caller, Refusal, Service};
use crate::commands::history::{compared, read_history};
use crate::{Error, HistoryRequest};

impl Service {
    pub async fn history(&self, caller: &Caller, mut request: HistoryRequest) -> Result<History, Refusal> {
        request.namespace = request.namespace.or(self.options.namespace.clone());
        let (view, namespace) = (self.view().await?, request.namespace.as_deref());
        let resources = match &request.object {
            Some(target) => kind_and_name(target).and_then(|(word, _)| resources_named(&view.snapshot, word)),
            None => Ok(Vec::new()),
        };
        let resources = resources.map_err(Error::from)?;
        let may_ask = |visibility: &Visibility<'_>, view: &View| {
            namespace.iter().try_for_each(|namespace| check_namespace(visibility, view, namespace))?;
            resources.iter().try_for_each(|resource| {
                visibility.require(&visibility.right_to_list(resource.as_kind(), namespace.unwrap_or_default()))
            })
        };
        self.answer_from(&view, caller, may_ask).await??;
        let whole = {
            let _turn = self.scoping.acquire().await;
            let mut snapshot = view.snapshot.clone();
            let read = read_history(view.cluster.as_ref(), &mut snapshot, &request).await;
            read.map_err(|error| Refusal::NotFound(error.into()))?
        };
        let cut = |visibility: &Visibility<'_>, _: &View| History {
            since: whole.since,
            changes: visibility.changes(&whole.changes),
            earlier: if visibility.is_cluster_wide() { whole.earlier } else { 0 },
            gaps: visibility.gaps(&whole.gaps),
        };
        self.answer_from(&view, caller, cut).await
    }

    /// The diagnosis, compared with that of a file. It filters nothing, so it is only for the process's own user.
    pub async fn compare(&self, earlier: PathBuf) -> Result<Report, Refusal> {
        if earlier.as_os_str() == "-" {
            return Err(Refusal::StandardInput);
        }
        let (view, options) = (self.view().await?, self.diagnose_options(Scope::default()));
        let compare = move || compared(cluster::dump::read(&[earlier])?, &view.snapshot, view.report.clone(), &options);
        Ok(tokio::task::spawn_blocking(compare).await??)
    }
}
