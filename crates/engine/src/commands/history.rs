//! `history`, and `diagnose --compare`.

use std::time::Duration;

use analysis::history::{compare, timeline, want_records};
use analysis::provenance::identify;
use analysis::{Inventory, Options, Scope, Snapshot, Want};
use api::history::History;
use api::report::Report;
use cluster::live::Cluster;
use plan::names::{kind_and_name, resources_named};

use super::owner;
use crate::error::{CommandError, Error};
use crate::wiring::request::{Request, check_dump, options};
use crate::wiring::source::{Reading, Source, settle};

#[derive(Clone, Debug, Default)]
pub struct HistoryRequest {
    /// `KIND/NAME`. Without it, the timeline is that of the namespace or the whole cluster.
    pub object: Option<String>,
    pub namespace: Option<String>,
    /// How far to look back. Zero stands for all that is on record.
    pub since: Duration,
}

pub async fn history(source: &Source, request: &HistoryRequest) -> Result<History, Error> {
    let namespace = request.namespace.as_deref();
    let Reading { mut snapshot, cluster } = source.read(products::registry().always_read(), namespace).await?;
    if cluster.is_none() {
        check_dump(&snapshot)?;
    }
    options(&snapshot, &Request { namespace: request.namespace.clone(), ..Request::default() })?;
    read_history(cluster.as_ref(), &mut snapshot, request).await
}

pub(crate) async fn read_history(
    cluster: Option<&Cluster>,
    snapshot: &mut Snapshot,
    request: &HistoryRequest,
) -> Result<History, Error> {
    let namespace = request.namespace.as_deref();
    let (scope, place) = match &request.object {
        Some(target) => {
            let (word, name) = kind_and_name(target)?;
            let resources = resources_named(snapshot, word)?;
            let id = owner::trace(cluster, snapshot, &resources, namespace.unwrap_or_default(), name).await?.object;
            // An app deploys into other namespaces than its own.
            let is_app = plan::names::all_apps(snapshot).any(|app| *app.id() == id);
            let place = if is_app { String::new() } else { id.namespace.to_string() };
            (Scope { namespace: None, apps: vec![id] }, place)
        }
        None => {
            (Scope { namespace: request.namespace.clone(), apps: Vec::new() }, namespace.unwrap_or_default().into())
        }
    };
    let ask = |snapshot: &Snapshot| {
        let inventory = Inventory::new(snapshot);
        want_records(&inventory, &place);
        let now = inventory.now().filter(|_| !request.since.is_zero());
        let since = now.and_then(|now| now.checked_sub(request.since).ok());
        let (changes, earlier) = timeline(&inventory, &scope, since);
        let wants = inventory.into_wants();
        let gaps = analysis::unanswered(snapshot, &wants);
        (History { since, changes, earlier, gaps }, wants)
    };
    Ok(settle(cluster, snapshot, ask).await)
}

/// Adds the records of Kubernetes' own kinds that only a timeline reads. Those of other kinds could change the
/// diagnosis, and what cannot be read is no gap in it.
pub(crate) async fn add_records(cluster: Option<&Cluster>, snapshot: &mut Snapshot) {
    let (gaps, refused) = (snapshot.facts.gaps.clone(), snapshot.facts.refused.clone());
    let ask = |snapshot: &Snapshot| {
        let inventory = Inventory::new(snapshot);
        want_records(&inventory, "");
        let mut wants = inventory.into_wants();
        wants.retain(|want| match want {
            Want::List { kind, .. } => kind.as_kind().is_built_in() && kind.as_kind() != objects::kinds::CONFIG_MAP,
            _ => true,
        });
        ((), wants)
    };
    settle(cluster, snapshot, ask).await;
    (snapshot.facts.gaps, snapshot.facts.refused) = (gaps, refused);
}

pub(crate) fn compared(
    mut earlier: Snapshot,
    present: &Snapshot,
    report: Report,
    options: &Options,
) -> Result<Report, Error> {
    check_dump(&earlier)?;
    let known = |snapshot: &Snapshot| identify(snapshot).and_then(|cluster| Some((cluster.id?, cluster.distribution)));
    // A distribution has an id of its own, which says nothing beside that of plain Kubernetes.
    if let Some(((then, _), _)) = known(&earlier).zip(known(present)).filter(|(a, b)| a.1 == b.1 && a.0 != b.0) {
        return Err(CommandError::ComparedWithOther(then).into());
    }
    earlier.apply_settings(&present.facts.layers);
    if let Some((then, now)) = earlier.facts.captured_at.zip(present.facts.captured_at).filter(|(then, now)| then > now)
    {
        return Err(CommandError::ComparedWithLater { then, now }.into());
    }
    let earlier_report = analysis::diagnose(&earlier, options).report;
    let comparison = compare((&earlier, &earlier_report), (present, &report), &options.scope);
    Ok(Report { comparison: Some(comparison), ..report })
}
