//! Makes snapshots of the store. It lists what the live client lists, so that the rest has to be asked for.

use std::collections::BTreeSet;

use analysis::reading::Selector;
use analysis::{Origin, Snapshot, Want};
use objects::{Kind, Object, Resource};
use products::registry;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::store::{CRD, CRD_GROUP, Change, Key, ServedKind, Store};

pub(super) const SERVER: &str = "https://cluster.invalid";

/// One list, with the options that the registry gives its kind.
pub(crate) struct Listing<'a> {
    kind: Kind<'a>,
    selector: Option<Selector>,
    metadata_only: bool,
    /// The kind of which it shows every object.
    proves: Option<Kind<'a>>,
}

impl<'a> Listing<'a> {
    fn of(kind: Kind<'a>) -> Self {
        let options = registry().list_options(kind);
        Listing { kind, selector: options.selector, metadata_only: options.metadata_only, proves: Some(kind) }
    }

    /// What of a kind is listed before anything is known to be wrong, which may be only a part of another kind.
    fn first(kind: Kind<'a>) -> Self {
        let Some(part) = registry().part(kind) else { return Listing::of(kind) };
        let proves = part.is_tracked.then_some(part.name);
        Listing { kind: part.of, selector: Some(part.selector), metadata_only: part.metadata_only, proves }
    }

    fn reduce(&self, object: &Value) -> Option<Object> {
        let is_selected = match self.selector {
            Some(Selector::Label(selector)) => has_label(object, selector),
            Some(Selector::Field(selector)) => has_field(object, selector),
            None => true,
        };
        match (is_selected, self.metadata_only) {
            (false, _) => None,
            (true, false) => reduced(object),
            (true, true) => reduced(
                &json!({"apiVersion": object["apiVersion"], "kind": object["kind"], "metadata": object["metadata"]}),
            ),
        }
    }

    fn load(&self, store: &Store, namespace: &str, snapshot: &mut Snapshot) {
        let objects = store.list(self.kind.group, self.kind.name, namespace);
        objects.iter().filter_map(|object| self.reduce(object)).for_each(|object| snapshot.insert(object));
        self.proves.into_iter().for_each(|kind| snapshot.facts.mark_listed(kind, namespace));
    }

    /// Brings a change into the snapshot, and returns whether it concerns this list.
    pub(super) fn follow(&self, change: &Change, snapshot: &mut Snapshot) -> bool {
        if Kind::new(&change.key.group, &change.key.kind) != self.kind {
            return false;
        }
        if let Some(object) = change.after.as_ref().and_then(|after| self.reduce(after)) {
            snapshot.insert(object);
            return true;
        }
        let gone = change.before.as_ref().and_then(|before| self.reduce(before));
        gone.is_some_and(|object| snapshot.remove(object.id()).is_some())
    }
}

fn reduced(object: &Value) -> Option<Object> {
    registry().reduce(objects::Value::deserialize(object).ok()?).ok()?
}

/// The selector is `key`, `!key` or `key=value`.
pub(super) fn has_label(object: &Value, selector: &str) -> bool {
    let labels = &object["metadata"]["labels"];
    match (selector.split_once('='), selector.strip_prefix('!')) {
        (Some((key, value)), _) => labels[key] == value,
        (None, Some(key)) => labels[key].is_null(),
        (None, None) => !labels[selector].is_null(),
    }
}

/// The selector is `path=value`.
fn has_field(object: &Value, selector: &str) -> bool {
    selector.split_once('=').is_some_and(|(path, value)| *path.split('.').fold(object, |part, key| &part[key]) == value)
}

fn resource(served: &ServedKind) -> Resource {
    Resource {
        version: served.version.clone(),
        plural: served.plural.clone(),
        namespaced: served.is_namespaced,
        ..registry().resource(Kind::new(&served.group, &served.kind))
    }
}

pub(super) fn discover(store: &Store) -> Snapshot {
    let mut snapshot = Snapshot::new(registry());
    let facts = &mut snapshot.facts;
    (facts.origin, facts.server, facts.captured_at) = (Origin::Live, Some(SERVER.into()), Some(store.now));
    facts.resources = store.kinds().iter().map(resource).collect();
    facts.resources.sort();
    snapshot
}

/// The snapshot that a diagnosis starts from, and the lists that it is made of.
pub(crate) fn read(store: &Store) -> (Snapshot, Vec<Listing<'static>>) {
    let mut listings: Vec<_> = registry().always_read().iter().map(|&kind| Listing::first(kind)).collect();
    listings.retain(|listing| store.kind(listing.kind.group, listing.kind.name).is_some());
    let mut snapshot = discover(store);
    listings.iter().for_each(|listing| listing.load(store, "", &mut snapshot));
    (snapshot, listings)
}

pub(crate) fn fetch(store: &Store, snapshot: &mut Snapshot, wants: &BTreeSet<Want>) {
    for want in wants {
        match want {
            Want::List { kind, namespace } => {
                let kind = kind.as_kind();
                let is_namespaced = store.kind(kind.group, kind.name).is_some_and(|served| served.is_namespaced);
                Listing::of(kind).load(store, if is_namespaced { namespace } else { "" }, snapshot);
            }
            Want::Definition(name) => {
                let crd = store.get(&Key::new(CRD_GROUP, CRD, "", name));
                crd.and_then(|crd| reduced(crd)).into_iter().for_each(|crd| snapshot.insert(crd));
            }
            // Simulated containers log nothing that a diagnosis knows.
            Want::Log { source, .. } => _ = snapshot.facts.tried_logs.insert(source.key()),
            Want::Spoke(_) => {}
            Want::Query(query) if snapshot.facts.served(query.kind.as_kind()).is_none() => {}
            Want::Query(query) => {
                let kind = query.kind.as_kind();
                let mut found = store.list(kind.group, kind.name, &query.namespace);
                found.retain(|one| has_label(one, &query.label_selector) && has_field(one, &query.field_selector));
                found.iter().filter_map(|one| reduced(one)).for_each(|one| snapshot.insert(one));
                snapshot.facts.mark_listed(kind, &query.scope);
            }
        }
    }
}
