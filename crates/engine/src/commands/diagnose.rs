//! `diagnose`, and the commands that are views of it.

use std::ops::ControlFlow;
use std::path::Path;
use std::time::Duration;

use analysis::{Options, Snapshot};
use api::Gap;
use api::answers::Overview;
use api::readiness::Readiness;
use api::report::Report;
use api::status::Status;
use executor::Reflector;
use futures::StreamExt;

use super::history::{add_records, compared};
use crate::error::{CommandError, Error};
use crate::wiring::live::LiveCluster;
use crate::wiring::request::{Request, check_dump, options};
use crate::wiring::source::{Reading, Source, report};

const CONCURRENT_CLUSTERS: usize = 6;
/// How long to go on taking in changes after the first one, since they come in bursts.
const WATCH_QUIET: Duration = Duration::from_secs(2);
/// How long to wait for a change before diagnosing anyway. Grace periods run out, and kinds that are fetched on demand
/// change, without any event.
const WATCH_PATIENCE: Duration = Duration::from_secs(30);
const WATCH_RETRY: Duration = Duration::from_secs(5);

struct Examined {
    snapshot: Snapshot,
    cluster: Option<cluster::live::Cluster>,
    options: Options,
    report: Report,
}

/// One report over all sources. One of several clusters that cannot be read is a gap.
pub async fn diagnose(sources: &[Source], request: &Request) -> Result<Report, Error> {
    let report_of = async |source| examine(source, request).await.map(|examined| examined.report);
    if let [source] = sources {
        return report_of(source).await;
    }
    // The reports are taken in any order, so that a cluster which does not answer holds up no other.
    let paired = futures::stream::iter(sources).map(async |source| (source, report_of(source).await));
    let results: Vec<_> = paired.buffer_unordered(CONCURRENT_CLUSTERS).collect().await;
    let mut whole = Report::default();
    let mut failures = Vec::new();
    for (source, result) in results {
        let context = if let Source::Live(target) = source { target.context.clone() } else { None };
        match result {
            Ok(report) => {
                whole.causes.extend(
                    report.causes.into_iter().map(|cause| api::report::Cause { context: context.clone(), ..cause }),
                );
                whole.gaps.extend(report.gaps.into_iter().map(|gap| Gap { context: context.clone(), ..gap }));
                whole.upgrade = whole.upgrade.take().into_iter().chain(report.upgrade).reduce(Readiness::join);
                whole.fine += report.fine;
                whole.unjudged += report.unjudged;
                whole.now = whole.now.max(report.now);
            }
            Err(error) => failures.push((context, error)),
        }
    }
    failures.sort_by(|(one, _), (other, _)| one.cmp(other));
    if !failures.is_empty() && failures.len() == sources.len() {
        let (context, error) = failures.remove(0);
        let (count, context) = (sources.len(), context.unwrap_or_default());
        return Err(CommandError::NoContext { count, context, source: error.into() }.into());
    }
    for (context, error) in failures {
        if let Some(readiness) = &mut whole.upgrade {
            readiness.miss(&format!("the cluster {}", context.as_deref().unwrap_or_default()));
        }
        whole.gaps.push(Gap { context, failed: true, ..Gap::new("the whole cluster", error.to_string()) });
    }
    whole.sort();
    Ok(whole)
}

/// The diagnosis, with how it differs from that of the dump or snapshot at `earlier`.
pub async fn diagnose_since(source: &Source, request: &Request, earlier: &Path) -> Result<Report, Error> {
    let earlier = cluster::dump::read(&[earlier.into()])?;
    let Examined { mut snapshot, cluster, options, report } = examine(source, request).await?;
    add_records(cluster.as_ref(), &mut snapshot).await;
    compared(earlier, &snapshot, report, &options)
}

pub async fn status(source: &Source, request: &Request) -> Result<Status, Error> {
    let Examined { snapshot, options, report, .. } = examine(source, request).await?;
    Ok(products::status(&snapshot, &options.scope, &report))
}

/// The report and the status together, for a page.
pub async fn overview(source: &Source, request: &Request) -> Result<Overview, Error> {
    let Examined { snapshot, options, report, .. } = examine(source, request).await?;
    let status = products::status(&snapshot, &options.scope, &report);
    Ok(Overview { title: source.title(&snapshot), status, report, ..Overview::default() })
}

/// Stores all that a diagnosis reads, in a file or for `-` on standard output. Returns what was stored.
pub async fn snapshot(source: &Source, request: &Request, path: &Path) -> Result<Snapshot, Error> {
    let snapshot = read_for_storing(source, request, path).await?;
    store(&snapshot, path)?;
    Ok(snapshot)
}

/// Refuses a bad destination before the cluster is read.
pub(super) async fn read_for_storing(source: &Source, request: &Request, path: &Path) -> Result<Snapshot, Error> {
    if path != Path::new("-") {
        cluster::stored::check_destination(path)?;
    }
    let Examined { mut snapshot, cluster, .. } = examine(source, request).await?;
    add_records(cluster.as_ref(), &mut snapshot).await;
    Ok(snapshot)
}

pub(super) fn store(snapshot: &Snapshot, path: &Path) -> Result<(), cluster::Error> {
    if path != Path::new("-") {
        return cluster::stored::save(snapshot, path);
    }
    let written = cluster::stored::write(snapshot, std::io::stdout().lock());
    written.map_err(|source| cluster::Error::Write { path: "standard output".into(), source })
}

/// Diagnoses whenever the cluster changes, and hands over each report, or each failure to read it again, until
/// `on_report` breaks. Only a failure of the first reading ends it.
pub async fn watch(
    source: &Source,
    request: &Request,
    mut on_report: impl FnMut(Result<Report, Error>) -> ControlFlow<()>,
) -> Result<(), Error> {
    let Source::Live(target) = source else { return Err(CommandError::NotLive.into()) };
    let cluster = LiveCluster::connect(target, None).await?.connection();
    let mut reflector = Reflector::open(cluster.clone(), request.namespace.as_deref()).await?;
    let options = Options { looks_closer: true, ..options(&reflector.snapshot, request)? };
    loop {
        // What was fetched on demand is not watched, so each round starts from the watched lists again.
        let mut snapshot = reflector.snapshot.clone();
        snapshot.facts.captured_at = Some(cluster.now());
        if on_report(Ok(executor::report(Some(&*cluster.api), &mut snapshot, &options).await)).is_break() {
            return Ok(());
        }
        drop(snapshot);
        let mut is_current = reflector.follow(WATCH_QUIET, WATCH_PATIENCE).await;
        while !is_current {
            tokio::time::sleep(WATCH_RETRY).await;
            let reading = reflector.read(request.namespace.as_deref()).await;
            is_current = reading.is_ok();
            if reading.is_err_and(|error| on_report(Err(error.into())).is_break()) {
                return Ok(());
            }
        }
    }
}

async fn examine(source: &Source, request: &Request) -> Result<Examined, Error> {
    let Reading { mut snapshot, cluster } =
        source.read(products::registry().always_read(), request.namespace.as_deref()).await?;
    if cluster.is_none() {
        check_dump(&snapshot)?;
    }
    if request.fleet.is_followed() {
        let (options, _) = crate::fleet::gather(cluster.as_ref(), &mut snapshot, request, true).await?;
        let report = analysis::diagnose_fleet(&snapshot, &options).report;
        return Ok(Examined { snapshot, cluster, options, report });
    }
    let options = Options { looks_closer: true, ..options(&snapshot, request)? };
    let report = report(cluster.as_ref(), &mut snapshot, &options).await;
    Ok(Examined { snapshot, cluster, options, report })
}
