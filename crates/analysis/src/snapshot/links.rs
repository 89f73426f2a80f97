//! How the snapshot of a hub and those of its spokes refer to each other.
//!
//! An app on a hub deploys to a spoke, so neither cluster alone can judge it. The spoke's snapshot therefore takes in a
//! copy of the app, which is called a *guest*. Rules then find the app beside its objects, as they do on one cluster.
//! A guest's identity names [`HUB`] as its cluster, so it is never taken for an object of the spoke.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use api::Gap;
use api::ownership::Ownership;
use objects::{Object, ObjectRef};

use super::Snapshot;

/// The cluster of a guest, within a spoke's snapshot.
pub const HUB: &str = "hub";

/// None of this is stored with a snapshot.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Links {
    /// On a spoke: what it knows of its hub.
    pub hub: Option<Arc<Hub>>,
    /// On a hub: the spokes that were read, or could not be.
    pub spokes: Vec<Spoke>,
    /// Whether `spokes` holds all that a diagnosis needs, and not only the answers to single questions.
    pub is_whole: bool,
    /// Whether spokes are read when a question wants them.
    pub reads_on_demand: bool,
    /// The destinations of apps that turn out to be this very cluster.
    pub aliases: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Hub {
    /// The name under which the spoke is reported.
    pub spoke: String,
    /// What the hub's apps call the spoke.
    pub destinations: BTreeSet<String>,
    /// The hub's objects that govern its apps, and its kubeconfig context.
    pub settings: Arc<Snapshot>,
    /// The apps that deploy to the spoke, each with its owners, by their identity on the hub.
    pub apps: BTreeMap<ObjectRef, (Object, Ownership)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Spoke {
    pub hub: Arc<Hub>,
    /// It holds the guests of `hub`.
    pub snapshot: Result<Arc<Snapshot>, Gap>,
}

impl Spoke {
    pub fn name(&self) -> &str {
        &self.hub.spoke
    }
}

impl Links {
    /// The spokes that are part of a diagnosis, by their names.
    pub fn diagnosed(&self) -> impl Iterator<Item = (&str, &Snapshot)> {
        let spokes = self.spokes.iter().filter(|_| self.is_whole);
        spokes.filter_map(|spoke| Some((spoke.name(), &**spoke.snapshot.as_ref().ok()?)))
    }

    pub fn spoke_of(&self, app: &ObjectRef) -> Option<&Spoke> {
        self.spokes.iter().find(|spoke| spoke.hub.apps.contains_key(app))
    }
}

/// An identity from the snapshot of the spoke with this name, as the hub knows it.
pub fn seen_from_hub(spoke: &str, id: &ObjectRef) -> ObjectRef {
    id.in_cluster(if id.cluster.is_empty() { spoke } else { "" })
}

impl Snapshot {
    /// Takes in the hub's apps as guests, in place of any earlier ones.
    pub fn host(&mut self, hub: Arc<Hub>) {
        for id in self.links.hub.take().iter().flat_map(|earlier| earlier.apps.keys()) {
            self.remove(&id.in_cluster(HUB));
        }
        for (app, _) in hub.apps.values() {
            // A spoke that lacks the kind has none of its own, which its guests must not put in doubt.
            if self.serves(app.kind()) == Some(false) {
                self.facts.mark_listed(app.kind(), "");
            }
            self.insert(app.in_cluster(HUB));
        }
        self.links.hub = Some(hub);
    }

    pub fn guests(&self) -> impl Iterator<Item = &Object> {
        let ids = self.links.hub.iter().flat_map(|hub| hub.apps.keys());
        ids.filter_map(|id| self.object(&id.in_cluster(HUB)))
    }

    /// Where the settings that govern an object are found: on the hub for a guest, and else here.
    pub fn home_of(&self, object: &ObjectRef) -> &Snapshot {
        self.links.hub.as_ref().filter(|_| !object.cluster.is_empty()).map_or(self, |hub| &hub.settings)
    }

    /// The owners of a guest, as they were found on the hub.
    pub(crate) fn owners_of_guest(&self, guest: &ObjectRef) -> Option<Ownership> {
        let hub = self.links.hub.as_ref().filter(|_| !guest.cluster.is_empty())?;
        Some(hub.apps.get(&guest.in_cluster(""))?.1.clone().renamed(|id| id.in_cluster(HUB)))
    }
}
