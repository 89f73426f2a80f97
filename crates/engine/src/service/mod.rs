//! The core of `serve` and `mcp`: a diagnosis that stays current, incidents, and approved plans.
//!
//! ```text
//! watches ─► view ─► answers, each filtered by its caller's rights
//!              └───► leader: incidents ─► workflows ─► the executor
//! ```
//!
//! Replicas share only what is stored in the cluster. Any replica answers questions and queues workflows, but only the
//! leader runs them.

mod access;
mod alerts;
mod approving;
mod history;
mod incidents;
mod leader;
mod lookups;
mod proposing;
mod questions;
mod readiness;
mod refusal;
mod signals;
mod spokes;
mod store;
mod view;
mod visibility;
mod workflow;

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use api::answers::Plot;
use cluster::live::ArgoCdTarget;
use jiff::Timestamp;
use metrics::Prometheus;
use tokio::sync::watch;
use tokio::time::Instant;

use crate::{Settings, Source};
pub use access::Caller;
pub use alerts::Delivery;
pub use incidents::{IncidentsError, stored_incidents};
pub use lookups::LogRequest;
pub use questions::Statistics;
pub use refusal::{Refusal, RefusalKind, Staleness, StoreError};
use store::Store;
use view::View;

/// An older view is out of date. While the watches work, a new one is made at least every ten seconds.
const MAX_VIEW_AGE: Duration = Duration::from_secs(45);

pub struct Options {
    pub source: Source,
    /// The settings, with the flags applied. Incidents are stored in their state namespace.
    pub settings: Settings,
    /// Limits the diagnosis to one namespace, as `diagnose -n` does.
    pub namespace: Option<String>,
    pub argocd: Option<ArgoCdTarget>,
    pub prometheus: Option<Prometheus>,
    /// True for `serve`. `mcp` only reads the stored Incidents, and runs its own workflows as its user.
    pub keeps_incidents: bool,
    /// The ways to the clusters that are watched besides.
    pub spokes: Option<crate::Atlas>,
}

#[derive(Clone, Default)]
struct Current {
    view: Option<Arc<View>>,
    /// When that view was made.
    published: Option<Instant>,
    /// Why the cluster cannot be read just now.
    read_error: Option<Staleness>,
    /// Counts the times that the watches were lost.
    outages: u64,
}

impl Current {
    /// Why the view is out of date, if it is. Its age is checked too, because a request can take longer to time out.
    fn staleness(&self) -> Option<Staleness> {
        let is_live = self.view.as_ref().is_some_and(|view| view.cluster.is_some());
        let is_overdue = is_live && self.published.is_some_and(|time| time.elapsed() > MAX_VIEW_AGE);
        self.read_error.clone().or(is_overdue.then_some(Staleness::Overdue))
    }
}

pub struct Service {
    options: Options,
    current: watch::Sender<Current>,
    memory: Store,
    stored: Store,
    /// Whether Incidents can be read from the cluster. `None` until that is known.
    has_stored: watch::Sender<Option<bool>>,
    /// Why they cannot be read, if the cluster may have some.
    stored_gap: Mutex<Option<api::Gap>>,
    /// Limits how many scoped diagnoses run at once, since each takes a core and keeps a view in memory.
    scoping: tokio::sync::Semaphore,
    callers: access::Callers,
    waiting_alerts: Mutex<alerts::Waiting>,
    plots: watch::Sender<Vec<Plot>>,
    is_leader: AtomicBool,
    spokes: spokes::Spokes,
}

impl Service {
    pub fn new(options: Options) -> Self {
        Service {
            current: watch::Sender::default(),
            memory: Store::in_memory(),
            stored: Store::within(&options.settings.state_namespace),
            has_stored: watch::Sender::new(None),
            stored_gap: Mutex::default(),
            scoping: tokio::sync::Semaphore::new(2),
            callers: access::Callers::new(),
            waiting_alerts: Mutex::default(),
            plots: watch::Sender::default(),
            is_leader: AtomicBool::new(false),
            spokes: spokes::Spokes::default(),
            options,
        }
    }

    /// Runs the background work until `stop` turns true. Each diagnosis briefly blocks the thread that this runs on.
    pub async fn run(&self, stop: watch::Receiver<bool>) {
        let background = async {
            tokio::join!(
                self.observe(),
                self.follow_stored(),
                self.measure(),
                self.keep_attaching_alerts(),
                self.follow_spokes()
            )
        };
        tokio::select! {
            _ = background => {}
            () = self.run_election(stop) => {}
        }
    }

    /// Waits for the first diagnosis and the stored incidents. Fails if the cluster cannot be read.
    pub async fn ready(&self) -> Result<(), Refusal> {
        self.view().await?;
        self.has_stored().await;
        Ok(())
    }

    pub fn is_live(&self) -> bool {
        matches!(self.options.source, Source::Live(_))
    }

    pub fn takes_approvals(&self) -> bool {
        self.options.settings.approvable.is_some()
    }

    /// A note for callers that says why the answers are out of date, if they are.
    pub fn staleness_note(&self) -> Option<String> {
        let current = self.current.borrow();
        let (time, why) = (current.view.as_ref()?.report.now?, current.staleness()?);
        Some(format!("this is the state of {time:.0}, since the cluster cannot be read: {why}"))
    }

    /// Returns when any answer may have changed.
    pub fn changed(&self) -> impl Future<Output = ()> + use<> {
        let (mut view, mut plots) = (self.current.subscribe(), self.plots.subscribe());
        let (mut memory, mut stored) = (self.memory.subscribe(), self.stored.subscribe());
        async move {
            tokio::select! {
                _ = view.changed() => {}
                _ = plots.changed() => {}
                _ = memory.changed() => {}
                _ = stored.changed() => {}
            }
        }
    }

    async fn view(&self) -> Result<Arc<View>, Refusal> {
        _ = self.current.subscribe().wait_for(|current| current.view.is_some() || current.read_error.is_some()).await;
        let Current { view, read_error, .. } = self.current.borrow().clone();
        view.ok_or(Refusal::NoDiagnosis(read_error.unwrap_or(Staleness::Overdue)))
    }

    /// The view, if it is up to date.
    fn current_view(&self) -> Option<Arc<View>> {
        let current = self.current.borrow();
        current.view.clone().filter(|_| current.staleness().is_none())
    }

    /// The time on the API server's clock, which all replicas share.
    pub fn now(&self) -> Timestamp {
        let current = self.current.borrow();
        let cluster = current.view.as_ref().and_then(|view| view.cluster.as_ref());
        cluster.map_or_else(Timestamp::now, |cluster| cluster.now())
    }
}
