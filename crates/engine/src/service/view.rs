//! Diagnoses the cluster whenever it changes, so that requests are answered from a ready result.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use analysis::{Inventory, Scope, Snapshot};
use api::Severity;
use api::change::{RECORD_LABEL, Stored};
use api::incident::Proposal;
use api::report::{Cause, Report};
use api::status::Status;
use cluster::live::{Cluster, Target};
use executor::{Reflector, read_records, require_central_kinds};
use objects::Object;
use products::kubernetes::CONFIG_MAP;
use tokio::time::{Instant, sleep};

use super::{Service, Staleness};
use crate::wiring::live::LiveCluster;
use crate::wiring::{protection, request, source};
use crate::{Error, Request, Source};

/// Changes come in bursts, so a diagnosis waits this long for more.
const QUIET: Duration = Duration::from_millis(250);
/// Diagnose at least this often. No event says that a grace period has ended, and objects fetched on demand are not
/// watched.
const REFRESH: Duration = Duration::from_secs(10);
const RETRY: Duration = Duration::from_secs(2);

const MAX_PLANS: usize = 200;

/// The cluster at one moment, with its diagnosis.
pub(super) struct View {
    pub(super) cluster: Option<Cluster>,
    pub(super) snapshot: Snapshot,
    pub(super) stored: Arc<Stored>,
    pub(super) report: Report,
    pub(super) status: Status,
    /// The plans for the worst causes, by cause id.
    pub(super) plans: BTreeMap<String, Proposal>,
    /// The spokes that can be read, by their names.
    pub(super) spokes: BTreeMap<String, Arc<View>>,
}

/// The objects that the last diagnosis fetched besides the watched ones. They are cached, so that a storm of updates
/// does not fetch them again each time.
struct Extras {
    fetched: Instant,
    objects: Vec<Object>,
    view: Arc<View>,
}

/// A live cluster, and the lists of it that watches keep current.
struct Watched {
    live: Arc<LiveCluster>,
    reflector: Reflector,
}

impl View {
    pub(super) fn cause(&self, id: &str) -> Option<&Cause> {
        let all = self.report.causes.iter();
        all.clone().chain(all.flat_map(Cause::on_each_cluster)).find(|cause| cause.id == id)
    }
}

impl Service {
    pub(super) async fn observe(&self) {
        let mut watched = loop {
            match self.first_reading().await {
                Ok(Some(watched)) => break watched,
                Ok(None) => return std::future::pending().await,
                Err(error) => self.note_read_error(error),
            }
            sleep(RETRY).await;
        };
        let mut extras = None;
        loop {
            watched.reflector.snapshot.facts.captured_at = Some(watched.live.cluster().now());
            let started = Instant::now();
            let view = self.diagnose_live(&watched, &mut extras).await;
            // If a watch was lost during the diagnosis, its result may be old, and is not published.
            if !watched.reflector.has_lost_watch() {
                self.publish(view);
            }

            // Pause for as long as the diagnosis took, so that on a very large cluster it uses at most half of the
            // time.
            if watched.reflector.follow(QUIET.max(started.elapsed().min(REFRESH)), REFRESH).await {
                continue;
            }
            self.current.send_modify(|current| current.outages += u64::from(watched.reflector.is_lost));
            sleep(RETRY / 2).await;
            while let Err(error) = self.read_again(&mut watched).await {
                self.note_read_error(error);
                sleep(RETRY).await;
            }
            extras = None;
        }
    }

    /// Reads the source for the first time. A dump is diagnosed here, once, and gives `None`.
    async fn first_reading(&self) -> Result<Option<Watched>, Error> {
        let namespace = self.options.namespace.as_deref();
        let asked = Request { namespace: self.options.namespace.clone(), ..Request::default() };
        if let Source::Live(target) = &self.options.source {
            let live = LiveCluster::connect(target, None).await?;
            let reflector = Reflector::open(live.connection(), namespace).await?;
            request::options(&reflector.snapshot, &asked)?;
            require_central_kinds(&reflector.snapshot)?;
            for warning in protection::warnings(&reflector.snapshot, &self.options.settings.policy) {
                tracing::warn!("{warning}");
            }
            self.await_spokes(&reflector.snapshot).await;
            return Ok(Some(Watched { live, reflector }));
        }
        let snapshot = self.options.source.read(products::registry().always_read(), namespace).await?.snapshot;
        request::options(&snapshot, &asked)?;
        request::check_dump(&snapshot)?;
        let report = analysis::diagnose(&snapshot, &self.diagnose_options(Scope::default())).report;
        self.await_spokes(&snapshot).await;
        self.publish(self.make_view(None, snapshot, report, Arc::default()));
        Ok(None)
    }

    /// Reads the cluster again. After an error the kubeconfig is read again too, since the user may have logged in
    /// again.
    async fn read_again(&self, watched: &mut Watched) -> Result<(), Error> {
        if let Some(target) =
            self.target(&watched.live.cluster()).filter(|_| self.current.borrow().read_error.is_some())
        {
            watched.live.replace(Cluster::connect(&target).await?.into());
        }
        Ok(watched.reflector.read(self.options.namespace.as_deref()).await?)
    }

    /// The target, pinned to the context in use, so that a change of the kubeconfig's current context cannot switch
    /// clusters.
    pub(super) fn target(&self, cluster: &Cluster) -> Option<Target> {
        let Source::Live(target) = &self.options.source else { return None };
        Some(Target { context: cluster.context_in_use().map(String::from), ..target.clone() })
    }

    pub(super) fn diagnose_options(&self, scope: Scope) -> analysis::Options {
        let scope = Scope { namespace: scope.namespace.or(self.options.namespace.clone()), ..scope };
        analysis::Options { grace: self.options.settings.grace, scope, looks_closer: false, upgrade_to: None }
    }

    async fn diagnose_live(&self, watched: &Watched, extras: &mut Option<Extras>) -> Arc<View> {
        let options = self.diagnose_options(Scope::default());
        if let Some(Extras { objects, view, .. }) = extras.as_ref().filter(|extras| extras.fetched.elapsed() < REFRESH)
        {
            let mut snapshot = watched.reflector.snapshot.clone();
            objects.iter().cloned().for_each(|object| snapshot.insert(object));
            snapshot.facts = analysis::Facts { captured_at: snapshot.facts.captured_at, ..view.snapshot.facts.clone() };
            let diagnosis = analysis::diagnose(&snapshot, &options);
            // Cached objects may only confirm the last result. Any change must be seen in freshly fetched ones.
            let ids = |report: &Report| report.causes.iter().map(|cause| cause.id.clone()).collect::<BTreeSet<_>>();
            let is_known = ids(&diagnosis.report) == ids(&view.report) && diagnosis.report.gaps == view.report.gaps;
            if is_known && records(&snapshot).eq(records(&view.snapshot)) {
                return self.make_view(Some(&watched.live.cluster()), snapshot, diagnosis.report, view.stored.clone());
            }
        }
        let mut snapshot = watched.reflector.snapshot.clone();
        let report = source::report(Some(&watched.live.cluster()), &mut snapshot, &options).await;
        // A plan must know what its deletions would lose, which a diagnosis does not read.
        let plan_all = |snapshot: &Snapshot| {
            let inventory = Inventory::new(snapshot);
            for cause in report.causes.iter().filter(|cause| !cause.remedy.plan.is_empty()).take(MAX_PLANS) {
                self.propose(&inventory, cause, &Stored::default());
            }
            ((), inventory.into_wants())
        };
        if report.causes.iter().any(|cause| !cause.remedy.plan.is_empty()) {
            // What only a plan needed and could not read is not a gap in the diagnosis.
            let gaps = snapshot.facts.gaps.clone();
            source::settle(Some(&watched.live.cluster()), &mut snapshot, plan_all).await;
            snapshot.facts.gaps = gaps;
        }
        let is_extra = |object: &&Object| {
            watched.reflector.snapshot.get(object.kind(), object.namespace(), object.name()) != Some(object)
        };
        let objects = snapshot.objects().filter(is_extra).cloned().collect();
        let stored = match records(&snapshot).count() {
            0 => Stored::default(),
            _ => read_records(&*watched.live, &self.options.settings.state_namespace).await.unwrap_or_default(),
        };
        let view = self.make_view(Some(&watched.live.cluster()), snapshot, report, stored.into());
        extras.insert(Extras { fetched: Instant::now(), objects, view }).view.clone()
    }

    fn make_view(
        &self,
        cluster: Option<&Cluster>,
        snapshot: Snapshot,
        report: Report,
        stored: Arc<Stored>,
    ) -> Arc<View> {
        Arc::new(self.view_of(cluster, snapshot, report, stored))
    }

    pub(super) fn view_of(
        &self,
        cluster: Option<&Cluster>,
        snapshot: Snapshot,
        report: Report,
        stored: Arc<Stored>,
    ) -> View {
        let is_planned = |cause: &&Cause| {
            cause.severity == Severity::Error || (cause.severity == Severity::Warning && !cause.remedy.plan.is_empty())
        };
        let mut planned = report.causes.iter().filter(is_planned).take(MAX_PLANS).peekable();
        let mut plans = BTreeMap::new();
        if planned.peek().is_some() {
            let inventory = Inventory::new(&snapshot);
            plans.extend(planned.map(|cause| (cause.id.clone(), self.propose(&inventory, cause, &stored))));
        }
        let status = products::status(&snapshot, &self.diagnose_options(Scope::default()).scope, &report);
        View { cluster: cluster.cloned(), snapshot, stored, report, status, plans, spokes: BTreeMap::new() }
    }

    pub(super) fn propose(&self, inventory: &Inventory<'_>, cause: &Cause, stored: &Stored) -> Proposal {
        let settings = &self.options.settings;
        if !cause.object.cluster.is_empty() || !cause.place_of_repair().is_empty() || cause.on_each_cluster().len() > 1
        {
            return plan::proposal::on_spokes(inventory, cause, &settings.policy);
        }
        plan::proposal::of(inventory, cause, stored, &settings.policy, settings.approvable)
    }

    fn publish(&self, view: Arc<View>) {
        let view = self.with_spokes(view);
        if self.current.borrow().read_error.is_some() {
            tracing::info!("the cluster can be read again");
        }
        self.current.send_modify(|current| {
            (current.view, current.published, current.read_error) = (Some(view), Some(Instant::now()), None);
        });
    }

    /// Notes that the cluster cannot be read. The same error is logged only once in a row.
    fn note_read_error(&self, error: Error) {
        let read_error = Staleness::ReadFailed(error.into());
        self.current.send_modify(|current| {
            let is_repeated =
                current.read_error.as_ref().is_some_and(|last| last.to_string() == read_error.to_string());
            if current.view.is_some() && !is_repeated {
                tracing::warn!("{read_error}; trying again");
            }
            current.read_error = Some(read_error);
        });
    }
}

fn records(snapshot: &Snapshot) -> impl Iterator<Item = &Object> {
    snapshot.all(CONFIG_MAP).filter(|config_map| config_map.label(RECORD_LABEL).is_some())
}
