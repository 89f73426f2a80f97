//! Following a hub's apps to the clusters that they deploy to.
//!
//! ```text
//! hub ─► destinations ─► routes ─► each spoke, read on its own ─► one graph
//! ```
//!
//! A spoke is reached only with the user's own kubeconfig. Argo CD's cluster Secrets are never read.

mod atlas;
mod neighbours;
mod visit;

use std::sync::Arc;
use std::time::Duration;

use analysis::{Context, HUB, Options, Scope, Snapshot};
use cluster::live::Cluster;

pub use atlas::Atlas;
pub(crate) use atlas::{Place, Route};
pub(crate) use neighbours::{AsHub, AsSpoke, Interest};
pub(crate) use visit::{Errand, visit_all};

use crate::error::Error;
use crate::wiring::request::{Request, check_namespace, options};
use crate::wiring::source::report;

/// Reads the spokes into the hub's snapshot, with all that a diagnosis wants of each cluster. Returns the options for
/// that diagnosis, and the routes that were taken.
pub(crate) async fn gather(
    cluster: Option<&Cluster>,
    hub: &mut Snapshot,
    request: &Request,
    looks_closer: bool,
) -> Result<(Options, Vec<Route>), Error> {
    let atlas = Atlas::new(&request.fleet, cluster.is_some())?;
    hub.links.aliases = atlas.aliases(hub);
    // The namespace may exist only on a spoke, so it is checked once those are read.
    let mut options = Options { looks_closer, ..options(hub, &Request { namespace: None, ..request.clone() })? };
    options.scope.namespace = request.namespace.clone();
    let (routes, errand) = for_diagnosis(hub, atlas.routes(hub), &options);
    let (spokes, _) = futures::join!(visit_all(&routes, &errand), report(cluster, hub, &options));
    (hub.links.spokes, hub.links.is_whole) = (spokes, true);
    if let Some(namespace) = &request.namespace
        && hub.links.diagnosed().all(|(_, spoke)| check_namespace(spoke, namespace).is_err())
        && hub.links.spokes.iter().all(|spoke| spoke.snapshot.is_ok())
    {
        check_namespace(hub, namespace)?;
    }
    Ok((options, routes))
}

/// The routes that lead to something in scope, and what a diagnosis reads there.
fn for_diagnosis(hub: &Snapshot, mut routes: Vec<Route>, options: &Options) -> (Vec<Route>, Errand) {
    if !options.scope.apps.is_empty() {
        let scope = Scope { namespace: None, apps: options.scope.apps.clone() };
        let members = scope.members(&Context::new(hub, Duration::ZERO));
        for route in &mut routes {
            let asked_for = route.hub.apps.keys().filter(|app| members.contains(app));
            route.asked_for = asked_for.map(|app| app.in_cluster(HUB)).collect();
        }
        routes.retain(|route| !route.asked_for.is_empty());
    }
    let apps = routes.iter().flat_map(|route| route.asked_for.iter().cloned()).collect();
    let on_spoke = Options { scope: Scope { apps, ..options.scope.clone() }, ..options.clone() };
    let errand = Errand {
        kinds: products::registry().always_read(),
        namespace: options.scope.namespace.clone(),
        wants: Arc::new(move |spoke| analysis::diagnose(spoke, &on_spoke).wants),
    };
    (routes, errand)
}
