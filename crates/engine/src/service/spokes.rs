//! Watches the spokes, and joins what is known of them to each view of the hub.
//!
//! Each spoke is followed on its own, so one that does not answer is a gap and holds up nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use analysis::{Scope, Snapshot, Spoke};
use api::Gap;
use api::report::Report;
use api::status::Status;
use cluster::live::{Cluster, Target};
use executor::Reflector;
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use super::Service;
use super::view::View;
use crate::Error;
use crate::fleet::{Errand, Place, Route, visit_all};
use crate::wiring::live::LiveCluster;
use crate::wiring::source;

/// A fleet changes all the time, so its changes are taken in together.
const QUIET: Duration = Duration::from_secs(1);
const REFRESH: Duration = Duration::from_secs(10);
const RETRY: Duration = Duration::from_secs(5);
/// How long the first answer waits for live spokes.
const FIRST_PATIENCE: Duration = Duration::from_secs(5);

type Seen = Result<Arc<View>, Gap>;

#[derive(Default)]
pub(super) struct Spokes {
    /// The last view of the hub alone.
    hub: watch::Sender<Option<Arc<View>>>,
    routes: watch::Sender<Vec<Route>>,
    /// What was last seen of each spoke, by its name.
    seen: watch::Sender<BTreeMap<String, Seen>>,
}

impl Service {
    /// Gives the spokes a moment to be read, so that the first answer is not full of gaps. Dumps are waited for.
    pub(super) async fn await_spokes(&self, hub: &Snapshot) {
        let Some(atlas) = &self.options.spokes else { return };
        let mut hub = hub.clone();
        hub.links.aliases = atlas.aliases(&hub);
        let routes = atlas.routes(&hub);
        self.spokes.routes.send_replace(routes.clone());
        let has_all = |seen: &BTreeMap<String, Seen>| routes.iter().all(|route| seen.contains_key(&route.hub.spoke));
        let patience = if atlas.dump().is_some() { Duration::MAX } else { FIRST_PATIENCE };
        _ = timeout(patience, self.spokes.seen.subscribe().wait_for(has_all)).await;
    }

    /// The view of the whole fleet, given that of the hub.
    pub(super) fn with_spokes(&self, view: Arc<View>) -> Arc<View> {
        let Some(atlas) = &self.options.spokes else { return view };
        let mut hub = view.snapshot.clone();
        hub.links.aliases = atlas.aliases(&hub);
        let (routes, seen, mut views) = (atlas.routes(&hub), self.spokes.seen.borrow().clone(), BTreeMap::new());
        for route in &routes {
            let name = &route.hub.spoke;
            let snapshot = match (seen.get(name), &route.place) {
                (_, Place::Nowhere(gap)) | (Some(Err(gap)), _) => Err(gap.clone()),
                (None, _) => Err(route.failure(&crate::CommandError::SpokeNotYetRead.into())),
                (Some(Ok(view)), _) => {
                    let mut snapshot = view.snapshot.clone();
                    route.receive(&mut snapshot);
                    views.insert(name.clone(), view.clone());
                    Ok(Arc::new(snapshot))
                }
            };
            hub.links.spokes.push(Spoke { hub: route.hub.clone(), snapshot });
        }
        hub.links.is_whole = true;
        self.spokes.routes.send_replace(routes);
        self.spokes.hub.send_replace(Some(view.clone()));
        let report = analysis::diagnose_fleet(&hub, &self.diagnose_options(Scope::default())).report;
        Arc::new(View { spokes: views, ..self.view_of(view.cluster.as_ref(), hub, report, view.stored.clone()) })
    }

    pub(super) async fn follow_spokes(&self) {
        let (mut routes, mut seen) = (self.spokes.routes.subscribe(), self.spokes.seen.subscribe());
        routes.mark_changed();
        let following = async {
            let (mut tasks, mut followed) = (FuturesUnordered::new(), BTreeSet::new());
            loop {
                tokio::select! {
                    Ok(()) = routes.changed() => {}
                    Some(name) = tasks.next() => drop(followed.take::<String>(&name)),
                    else => break,
                }
                let names: Vec<String> = routes.borrow().iter().map(|route| route.hub.spoke.clone()).collect();
                tasks.extend(
                    names.into_iter().filter(|name| followed.insert(name.clone())).map(|name| self.follow(name)),
                );
            }
        };
        let publishing = async {
            while seen.changed().await.is_ok() {
                let started = tokio::time::Instant::now();
                let hub = self.spokes.hub.borrow().clone();
                if let Some(view) = hub.map(|hub| self.with_spokes(hub)) {
                    self.current.send_modify(|current| current.view = Some(view));
                }
                sleep(QUIET.max(started.elapsed())).await;
            }
        };
        tokio::join!(following, publishing);
    }

    fn route(&self, name: &str) -> Option<Route> {
        self.spokes.routes.borrow().iter().find(|route| route.hub.spoke == name).cloned()
    }

    fn note(&self, name: &str, seen: Seen) {
        self.spokes.seen.send_modify(|all| {
            if let Err(gap) = &seen
                && gap.failed
                && all.get(name).is_none_or(|last| last.as_ref().err() != Some(gap))
            {
                tracing::warn!("cluster {name}: {}; trying again", gap.why);
            }
            all.insert(name.into(), seen);
        });
    }

    /// Follows a spoke for as long as there is a route to it, and then returns its name.
    async fn follow(&self, name: String) -> String {
        while let Some(route) = self.route(&name) {
            match &route.place {
                Place::Live(target) => {
                    if let Err(Some(error)) = self.follow_live(&name, target).await {
                        self.note(&name, Err(route.failure(&error)));
                    }
                }
                _ if self.spokes.seen.borrow().contains_key(&name) => {}
                _ => {
                    let kinds = products::registry().always_read();
                    let errand = Errand { kinds, namespace: None, wants: Arc::new(|_| BTreeSet::new()) };
                    for spoke in visit_all(std::slice::from_ref(&route), &errand).await {
                        let view = |snapshot| view_of_spoke(None, Arc::unwrap_or_clone(snapshot), Report::default());
                        self.note(&name, spoke.snapshot.map(view));
                    }
                }
            }
            sleep(RETRY).await;
        }
        self.spokes.seen.send_modify(|all| _ = all.remove(&name));
        name
    }

    /// It ends with an error when the spoke cannot be read, and without one when no app deploys there any more. The
    /// next call reads the kubeconfig again, whose token may have been renewed.
    async fn follow_live(&self, name: &str, target: &Target) -> Result<Infallible, Option<Error>> {
        let namespace = self.options.namespace.as_deref();
        let live = LiveCluster::connect(target, None).await.map_err(Error::from)?;
        let mut reflector = Reflector::open(live.connection(), namespace).await.map_err(Error::from)?;
        while let Some(route) = self.route(name).filter(|route| matches!(route.place, Place::Live(_))) {
            let (cluster, mut snapshot) = (live.cluster(), reflector.snapshot.clone());
            snapshot.facts.captured_at = Some(cluster.now());
            route.receive(&mut snapshot);
            let report = source::report(Some(&cluster), &mut snapshot, &self.diagnose_options(Scope::default())).await;
            self.note(name, Ok(view_of_spoke(Some(&cluster), snapshot, report)));
            if !reflector.follow(QUIET, REFRESH).await {
                sleep(QUIET).await;
                reflector.read(namespace).await.map_err(Error::from)?;
            }
        }
        Err(None)
    }
}

/// A spoke's own view serves for looking things up. Causes and plans come from the view of the fleet.
fn view_of_spoke(cluster: Option<&Cluster>, snapshot: Snapshot, report: Report) -> Arc<View> {
    let (stored, plans, spokes) = Default::default();
    Arc::new(View { cluster: cluster.cloned(), snapshot, stored, report, status: Status::default(), plans, spokes })
}
