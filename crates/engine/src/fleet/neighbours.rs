//! What a workflow on one cluster of a fleet gets to see of the others. It only ever reads them.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use analysis::{Inventory, Options, Scope, Snapshot, Want};
use async_trait::async_trait;
use objects::ObjectRef;

use super::atlas::{Atlas, Place, Route};
use super::for_diagnosis;
use super::visit::{Errand, visit_all};
use crate::wiring::live::Neighbours;

/// A spoke sees the hub's apps as they were when the run began.
pub(crate) struct AsSpoke(pub(crate) Route);

#[async_trait]
impl Neighbours for AsSpoke {
    fn introduce(&self, snapshot: &mut Snapshot) {
        self.0.receive(snapshot);
    }

    async fn fetch(&self, _: &mut Snapshot, _: &BTreeSet<Want>) {}
}

/// Which spokes a diagnosis within a workflow reads.
pub(crate) enum Interest {
    /// Those with these names.
    Spokes(BTreeSet<String>),
    /// Those of the apps with these names, and of all apps below them.
    Apps(Vec<String>),
}

/// A hub reads a spoke afresh whenever a question wants it.
pub(crate) struct AsHub {
    atlas: Atlas,
    interest: Interest,
    /// The spokes of which the user has been told that they are not followed.
    told: Mutex<BTreeSet<String>>,
}

impl AsHub {
    pub(crate) fn new(atlas: Atlas, interest: Interest) -> Self {
        AsHub { atlas, interest, told: Mutex::default() }
    }

    fn for_diagnosis(&self, hub: &Snapshot) -> (Vec<Route>, Errand) {
        let (mut routes, mut scope) = (self.atlas.routes(hub), Scope::default());
        match &self.interest {
            Interest::Spokes(names) => routes.retain(|route| names.contains(&route.hub.spoke)),
            Interest::Apps(names) => {
                let named = hub.objects().filter(|object| names.iter().any(|name| name == object.name()));
                scope.apps.extend(named.map(|object| object.id().clone()));
                routes.retain(|_| !scope.apps.is_empty());
            }
        }
        for_diagnosis(hub, routes, &Options { scope, ..Options::default() })
    }

    /// Readiness needs only the kinds that the apps deploy, in their namespaces.
    fn for_readiness(&self, hub: &Snapshot, apps: BTreeSet<&ObjectRef>) -> (Vec<Route>, Errand) {
        let mut routes = self.atlas.routes(hub);
        routes.retain(|route| route.hub.apps.keys().any(|app| apps.contains(app)));
        for route in &routes {
            if let Place::Nowhere(gap) = &route.place
                && self.told.lock().unwrap_or_else(PoisonError::into_inner).insert(route.hub.spoke.clone())
            {
                tracing::warn!("only Argo CD's verdict counts for cluster {}: {}", route.hub.spoke, gap.why);
            }
        }
        let wants = |spoke: &Snapshot| {
            let inventory = Inventory::new(spoke);
            spoke.guests().for_each(|app| _ = plan::ready::lacks(&inventory, app));
            inventory.into_wants()
        };
        // A spoke is asked only about the apps in question, and each of those gets an answer of its own.
        for route in &mut routes {
            Arc::make_mut(&mut route.hub).apps.retain(|app, _| apps.contains(app));
        }
        (routes, Errand { kinds: &[], namespace: None, wants: Arc::new(wants) })
    }
}

#[async_trait]
impl Neighbours for AsHub {
    fn introduce(&self, snapshot: &mut Snapshot) {
        snapshot.links.aliases = self.atlas.aliases(snapshot);
        snapshot.links.reads_on_demand = true;
    }

    async fn fetch(&self, hub: &mut Snapshot, wants: &BTreeSet<Want>) {
        if wants.contains(&Want::Spoke(None)) {
            let (routes, errand) = self.for_diagnosis(hub);
            (hub.links.spokes, hub.links.is_whole) = (visit_all(&routes, &errand).await, true);
            return;
        }
        let apps: BTreeSet<&ObjectRef> =
            wants.iter().filter_map(|want| if let Want::Spoke(app) = want { app.as_ref() } else { None }).collect();
        if !apps.is_empty() {
            let (routes, errand) = self.for_readiness(hub, apps);
            // These readings are too partial for a diagnosis, which therefore has to ask again.
            hub.links.is_whole = false;
            hub.links.spokes.extend(visit_all(&routes, &errand).await);
        }
    }
}
