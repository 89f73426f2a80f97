//! Finds the way from an app's destination to a context or a dump.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use analysis::{HUB, Hub, Inventory, Snapshot, ownership};
use api::{Gap, Layers};
use cluster::live::{KnownContext, Target, known_contexts};
use objects::ObjectRef;
use objects::text::{did_you_mean, enumerate, shell_quote};
use products::argocd::{App, hub_settings, is_same_destination, remote_apps};

use crate::error::{CommandError, Error};
use crate::wiring::spokes::Fleet;

/// Where a spoke is read.
#[derive(Clone, Debug)]
pub(crate) enum Place {
    Live(Target),
    Dump(PathBuf, Layers),
    /// There is no way to it, or no reason to go there.
    Nowhere(Gap),
}

#[derive(Clone, Debug)]
pub(crate) struct Route {
    pub(crate) hub: Arc<Hub>,
    pub(crate) place: Place,
    /// The guests that the user has asked about, or that lie below such an app.
    pub(crate) asked_for: Vec<ObjectRef>,
}

/// One way to a cluster.
#[derive(Clone, Debug)]
struct Way {
    /// The name of its context, or of its file.
    label: String,
    /// The server's URL, or the path of a dump. Two ways with one address lead to one cluster.
    address: String,
    place: Place,
}

/// All the ways to other clusters that the user has given.
#[derive(Clone, Debug)]
pub struct Atlas {
    by_hand: BTreeMap<String, Way>,
    /// The contexts in which a destination is looked up.
    searched: Vec<KnownContext>,
    target: Target,
}

impl Atlas {
    /// Beside the dump of a hub, no live cluster is contacted unless it is named.
    pub fn new(fleet: &Fleet, is_hub_live: bool) -> Result<Self, Error> {
        let (target, mut by_hand) = (&fleet.target, BTreeMap::new());
        let is_dump_first = |given: &str| !is_hub_live && Path::new(given).exists();
        let searches = fleet.searches && is_hub_live;
        let needs_contexts = searches || fleet.named.iter().any(|(_, given)| !is_dump_first(given));
        let contexts = if needs_contexts { known_contexts(target)? } else { Vec::new() };
        let mut ways = Vec::new();
        for (destination, given) in &fleet.named {
            let way = match contexts.iter().find(|context| context.name == *given) {
                Some(context) if !is_dump_first(given) => live(target, context),
                _ if Path::new(given).exists() => dump(given, &target.layers),
                _ => {
                    let hint = did_you_mean(given, contexts.iter().map(|context| context.name.as_str()));
                    return Err(CommandError::NoSpoke { given: given.clone(), hint }.into());
                }
            };
            ways.push((destination, way));
        }
        for (destination, file) in &fleet.kubeconfigs {
            let target = Target { kubeconfig: Some(file.clone()), context: None, ..target.clone() };
            // A file that cannot be used yet is a gap, like a spoke that does not answer.
            let current = known_contexts(&target).unwrap_or_default().into_iter().find(|context| context.is_current);
            let address = current.map_or_else(|| file.display().to_string(), |context| context.server);
            let label = destination.split_once("://").map_or(destination.as_str(), |(_, host)| host).into();
            ways.push((destination, Way { label, address, place: Place::Live(target) }));
        }
        for (destination, way) in ways {
            if by_hand.insert(destination.clone(), way).is_some() {
                return Err(CommandError::SpokeTwice { name: destination.clone() }.into());
            }
        }
        Ok(Atlas { by_hand, searched: if searches { contexts } else { Vec::new() }, target: target.clone() })
    }

    /// The first dump among the spokes, for a command that needs them live.
    pub fn dump(&self) -> Option<&Path> {
        self.by_hand.values().find_map(|way| if let Place::Dump(path, _) = &way.place { Some(&**path) } else { None })
    }

    /// Whether a live cluster was named as a spoke.
    pub fn has_live(&self) -> bool {
        self.by_hand.values().any(|way| matches!(way.place, Place::Live(_)))
    }

    /// The names by which apps may mean the hub itself.
    pub(crate) fn aliases(&self, hub: &Snapshot) -> BTreeSet<String> {
        let Some(own) = &hub.facts.server else { return BTreeSet::new() };
        let of_contexts = self.searched.iter().flat_map(|context| [&context.name, &context.cluster]);
        let leads_home = |name: &&String| self.way_to(name).is_some_and(|way| is_same_destination(&way.address, own));
        self.by_hand.keys().chain(of_contexts).filter(leads_home).cloned().collect()
    }

    /// What the user has said counts first. A URL then needs a context with that server, and a name needs a context of
    /// that name, or one whose cluster has it.
    fn way_to(&self, destination: &str) -> Option<Way> {
        let is_it = |other: &str| is_same_destination(other, destination);
        let named = self.by_hand.iter().find(|(name, _)| is_it(name)).map(|(_, way)| way);
        if let Some(way) =
            named.or_else(|| self.by_hand.values().find(|way| is_url(destination) && is_it(&way.address)))
        {
            return Some(way.clone());
        }
        let by_name = self.searched.iter().find(|context| context.name == destination);
        let by_cluster =
            || self.searched.iter().find(|context| is_it(&context.server) || context.cluster == destination);
        by_name.or_else(by_cluster).map(|context| live(&self.target, context))
    }

    /// One route for each cluster to which the hub deploys, and for each that was named in vain.
    pub(crate) fn routes(&self, hub: &Snapshot) -> Vec<Route> {
        let mut apps: BTreeMap<&str, Vec<App<'_>>> = BTreeMap::new();
        for app in remote_apps(hub) {
            apps.entry(app.destination()).or_default().push(app);
        }
        let named = self.by_hand.keys().map(String::as_str).filter(|name| !hub.links.aliases.contains(*name));
        let mut destinations: Vec<&str> =
            apps.keys().copied().chain(named).collect::<BTreeSet<_>>().into_iter().collect();
        // The first destination of a cluster gives it its name and its way.
        destinations.sort_by_key(|destination| (!self.by_hand.contains_key(*destination), is_url(destination)));
        let mut clusters: Vec<(Option<Way>, Vec<&str>)> = Vec::new();
        for destination in destinations {
            let way = self.way_to(destination);
            let is_same =
                |other: &Way| way.as_ref().is_some_and(|way| is_same_destination(&way.address, &other.address));
            match clusters.iter_mut().find(|(other, _)| other.as_ref().is_some_and(is_same)) {
                Some((_, known)) => known.push(destination),
                None => clusters.push((way, vec![destination])),
            }
        }

        let (inventory, settings) = (Inventory::new(hub), Arc::new(hub_settings(hub)));
        let (mut routes, mut taken) = (Vec::new(), BTreeSet::from([HUB.to_owned()]));
        let has_unreached = clusters.iter().any(|(way, _)| way.is_none());
        for (way, destinations) in clusters {
            let Some(&first) = destinations.first() else { continue };
            let plain = way.as_ref().filter(|_| is_url(first)).map_or(first, |way| &way.label);
            let mut names = [plain.to_owned()].into_iter().chain((2..).map(|number| format!("{plain}-{number}")));
            let Some(spoke) = names.find(|name| taken.insert(name.clone())) else { continue };
            let own: Vec<App<'_>> = destinations.iter().filter_map(|name| apps.get(name)).flatten().copied().collect();
            // A name that no app has, beside a destination that nothing reaches, is likely a slip.
            let failed = way.is_some() && has_unreached;
            let gap = |why: String| {
                Place::Nowhere(Gap { context: Some(spoke.clone()), failed, ..Gap::new("the whole cluster", why) })
            };
            let place = match way {
                Some(_) if own.is_empty() && apps.is_empty() => gap("no app deploys to another cluster".into()),
                Some(_) if own.is_empty() => {
                    gap(format!("no app has this destination; they deploy to {}", enumerate(apps.keys())))
                }
                Some(way) => way.place,
                None => gap(format!("no way to it is known; add --spoke {}=CONTEXT_OR_DUMP", shell_quote(first))),
            };
            let guest = |app: &App<'_>| Some((app.id().clone(), hub.object(app.id())?));
            let guests =
                own.iter().filter_map(guest).map(|(id, app)| (id, (app.clone(), ownership::of(&inventory, app))));
            let destinations = destinations.into_iter().map(String::from).collect();
            let hub = Hub { spoke, destinations, settings: settings.clone(), apps: guests.collect() };
            routes.push(Route { hub: Arc::new(hub), place, asked_for: Vec::new() });
        }
        routes.sort_by(|one, other| one.hub.spoke.cmp(&other.hub.spoke));
        routes
    }
}

fn is_url(destination: &str) -> bool {
    destination.contains("://")
}

fn live(like: &Target, context: &KnownContext) -> Way {
    let target = Target { context: Some(context.name.clone()), ..like.clone() };
    Way { label: context.name.clone(), address: context.server.clone(), place: Place::Live(target) }
}

fn dump(given: &str, layers: &Layers) -> Way {
    let path = PathBuf::from(given);
    let label = path.file_stem().map_or(given.into(), |stem| stem.to_string_lossy().into_owned());
    Way { label, address: given.into(), place: Place::Dump(path, layers.clone()) }
}
