//! An update of the cluster to a given version, as its rules see it.
//!
//! Each rule says what it has to read, so that the verdict can tell "nothing was found" from "nothing was seen".

use std::cell::RefCell;
use std::collections::BTreeSet;

use api::readiness::Release;
use api::{Gap, Severity};
use objects::kinds::NAMESPACE;
use objects::{Kind, Object};

use crate::{Extension, Inventory, Lookup, Origin, Snapshot};

const POD: Kind<'static> = Kind::new("", "Pod");

/// A distribution of Kubernetes that numbers its own releases. Of those that apply, the one of the lowest rank counts.
pub struct Distribution {
    pub name: &'static str,
    pub rank: i8,
    /// It is given the version that was asked for, which may be the only clue in a dump.
    pub applies: fn(&Snapshot, &Release) -> bool,
    pub version: fn(&Snapshot) -> Option<Release>,
}

impl Extension for Distribution {
    fn rank(&self) -> i8 {
        self.rank
    }
}

/// The update that is asked about, and what its rules could not read.
pub struct Upgrade {
    pub from: Option<Release>,
    pub to: Release,
    distribution: &'static str,
    pub(crate) unread: RefCell<BTreeSet<Gap>>,
}

impl Upgrade {
    pub(crate) fn new(snapshot: &Snapshot, to: &Release) -> Self {
        let distribution = snapshot.registry.extensions::<Distribution>().find(|one| (one.applies)(snapshot, to));
        Upgrade {
            from: distribution.and_then(|one| (one.version)(snapshot)),
            to: to.clone(),
            distribution: distribution.map_or("", |one| one.name),
            unread: RefCell::default(),
        }
    }

    pub fn is_of(&self, distribution: &Distribution) -> bool {
        self.distribution == distribution.name
    }

    /// Whether the update leads to a later minor version. That is unknown if the cluster's own version is.
    pub fn is_minor(&self) -> Option<bool> {
        self.from.as_ref().map(|from| self.to.series() > from.series())
    }

    /// The severity of what holds back minor updates alone.
    pub fn if_minor(&self) -> Severity {
        match self.is_minor() {
            Some(true) => Severity::Error,
            Some(false) => Severity::Info,
            None => Severity::Warning,
        }
    }

    /// Notes that something which matters cannot be told from what the source holds.
    pub fn cannot_tell(&self, what: impl Into<String>, why: impl Into<String>) {
        self.unread.borrow_mut().insert(Gap::new(what, why));
    }

    /// Notes that something which matters is there, and was not read.
    pub fn missed(&self, inventory: &Inventory<'_>, what: impl Into<String>, was_refused: bool) {
        let is_live = inventory.facts.origin == Origin::Live;
        let why = match (is_live, was_refused) {
            (false, false) => "not in the dump",
            (_, true) => "the list was refused or has failed",
            (true, false) => "not read",
        };
        self.unread.borrow_mut().insert(Gap { critical: is_live, ..Gap::new(what, why) });
    }

    /// All objects of a kind that matters. A dump that holds any is taken to hold all.
    pub fn list<'a>(&self, inventory: &Inventory<'a>, kind: Kind<'_>) -> Vec<&'a Object> {
        let name = inventory.resource(kind).qualified_name();
        // A list may have been answered with objects that could not be read.
        let is_damaged = inventory.facts.gaps.iter().any(|gap| gap.what == name);
        if !inventory.is_complete_everywhere(kind) || is_damaged {
            self.missed(inventory, name, inventory.facts.was_refused(kind, ""));
        }
        inventory.list(kind, "")
    }

    /// Like [`Upgrade::list`], for a kind of which a must-gather holds only what is in the platform's namespaces.
    pub fn list_in_every_namespace<'a>(&self, inventory: &Inventory<'a>, kind: Kind<'_>) -> Vec<&'a Object> {
        let is_listed = inventory.facts.listed.contains_key(&kind.into());
        let is_partial = inventory.facts.origin == Origin::Dump && !inventory.is_complete(kind, "");
        if is_partial && is_listed && !spans_the_cluster(inventory) {
            let what = inventory.resource(kind).qualified_name();
            self.cannot_tell(what, "the dump may lack other namespaces");
            return inventory.all(kind).collect();
        }
        self.list(inventory, kind)
    }

    /// The objects of a kind that matters in some namespaces.
    pub fn list_within<'a>(&self, inventory: &Inventory<'a>, kind: Kind<'_>, namespaces: &[&str]) -> Vec<&'a Object> {
        let unread: Vec<&str> = namespaces.iter().copied().filter(|place| !inventory.knows(kind, place)).collect();
        if let Some(first) = unread.first() {
            self.missed(inventory, inventory.resource(kind).qualified_name(), inventory.facts.was_refused(kind, first));
        }
        namespaces.iter().flat_map(|place| inventory.within(kind, place)).collect()
    }

    /// The whole of an object that matters, of a kind whose lists hold only metadata.
    pub fn whole<'a>(&self, inventory: &Inventory<'a>, kind: Kind<'_>, namespace: &str, name: &str) -> Lookup<'a> {
        let (facts, path) = (&inventory.facts, format!("{namespace}/{name}"));
        // The time keeps an earlier answer from being used again, since the user may have just acted on it.
        let revision = facts.captured_at.map(|now| now.to_string()).unwrap_or_default();
        inventory.want_whole(kind, namespace, name, &revision);
        let was_read = facts.listed.get(&kind.into()).is_some_and(|scopes| scopes.contains(&path));
        match inventory.get(kind, namespace, name) {
            Some(object) if was_read || facts.resources.is_empty() => Lookup::Found(object),
            None if was_read || inventory.is_complete(kind, namespace) => Lookup::Absent,
            _ => {
                self.missed(inventory, format!("{} {path}", kind.name), facts.was_refused(kind, &path));
                Lookup::Unknown
            }
        }
    }
}

/// Whether a dump was taken of all namespaces. Every cluster has `kube-public`, which a must-gather leaves out.
fn spans_the_cluster(snapshot: &Snapshot) -> bool {
    let mut places = snapshot.all(POD).map(Object::namespace);
    let first = places.next();
    snapshot.get(NAMESPACE, "", "kube-public").is_some() && places.any(|place| Some(place) != first)
}
