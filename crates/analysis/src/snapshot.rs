//! Everything that was read from one cluster at one time, and what was not.

mod links;

use std::collections::{BTreeMap, BTreeSet};

use compact_str::CompactString;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use api::{Gap, Layers};
use objects::kinds::CRD;
use objects::{GroupKind, Kind, Object, ObjectRef, Resource};

use crate::Registry;
use crate::files::Files;
use crate::logs::{self, Digest, Source};
use crate::reading::UnreadBy;
pub use links::{HUB, Hub, Links, Spoke, seen_from_hub};

type By<T> = BTreeMap<CompactString, T>;

#[derive(Clone, Debug, PartialEq)]
pub struct Snapshot {
    /// The products by which the objects were reduced, and by which they are judged.
    pub registry: &'static Registry,
    /// The objects by group, kind, namespace and name. They are sorted, so that no result depends on the order of the
    /// input.
    objects: By<By<By<By<Object>>>>,
    pub facts: Facts,
    pub links: Links,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    Live,
    #[default]
    Dump,
}

/// What a snapshot knows besides its objects. This is stored in snapshot files: fields may be added, never changed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Facts {
    pub origin: Origin,
    /// The time from which every age is counted. Without it there is no grace period.
    pub captured_at: Option<Timestamp>,
    /// The API server's URL, by which an object on another cluster may name this one.
    pub server: Option<String>,
    /// The kubeconfig context, if one was asked for: suggested commands must name it too.
    pub context: Option<String>,
    /// What discovery listed. Empty for a dump.
    pub resources: Vec<Resource>,
    /// Groups that discovery could not describe, whose kinds may or may not exist.
    pub silent_groups: BTreeSet<String>,
    /// The namespaces in which each kind was listed in full; the empty name stands for all of them.
    pub listed: BTreeMap<GroupKind, BTreeSet<String>>,
    /// The lists that failed, in the same form as `listed`. Each has a gap in the report, and is not tried again.
    pub refused: BTreeMap<GroupKind, BTreeSet<String>>,
    /// The custom kinds whose list failed in the search for all that can be stuck. A rule may still ask for a part of
    /// one.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub unread: BTreeSet<GroupKind>,
    /// How many objects each custom kind has that was not read because its objects have no status.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub without_status: BTreeMap<GroupKind, usize>,
    /// The known phrases in the logs of each container that were read, by [`Source::container_key`].
    pub clues: BTreeMap<String, BTreeSet<String>>,
    /// What each log that was read says about a fault, by [`Source::key`].
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub logs: BTreeMap<String, Digest>,
    /// The keys of the logs that were asked for on a live cluster, whether or not they could be read.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub tried_logs: BTreeSet<String>,
    pub gaps: BTreeSet<Gap>,
    /// Empty unless the snapshot was read from a must-gather.
    #[serde(skip)]
    pub files: Files,
    /// The paths of the dump that was read, as the user gave them. A suggested command that works on dumps names them.
    #[serde(skip)]
    pub read_from: Vec<String>,
    /// When `wait` began. Whatever it waits for was written before then.
    #[serde(skip)]
    pub waiting_since: Option<Timestamp>,
    /// Whether the server refused the credentials for a list.
    #[serde(skip)]
    pub was_unauthorized: bool,
    /// The kinds of which RBAC has denied a list.
    #[serde(skip)]
    pub forbidden: BTreeSet<GroupKind>,
    /// The settings of whoever reads the snapshot. They are never stored with it.
    #[serde(skip)]
    pub layers: Layers,
}

fn covers(scopes: &BTreeMap<GroupKind, BTreeSet<String>>, kind: Kind<'_>, namespace: &str) -> bool {
    scopes.get(&kind.into()).is_some_and(|namespaces| namespaces.contains("") || namespaces.contains(namespace))
}

/// The key of an object among those of its kind and namespace. No name holds a slash, so a guest displaces nothing.
fn slot(id: &ObjectRef) -> CompactString {
    if id.cluster.is_empty() { id.name.clone() } else { compact_str::format_compact!("{}/{}", id.name, id.cluster) }
}

impl Facts {
    pub fn mark_listed(&mut self, kind: Kind<'_>, namespace: &str) {
        self.listed.entry(kind.into()).or_default().insert(namespace.into());
    }

    pub fn mark_refused(&mut self, kind: Kind<'_>, namespace: &str) {
        self.refused.entry(kind.into()).or_default().insert(namespace.into());
    }

    pub fn was_refused(&self, kind: Kind<'_>, namespace: &str) -> bool {
        covers(&self.refused, kind, namespace)
    }

    pub fn served(&self, kind: Kind<'_>) -> Option<&Resource> {
        self.resources.iter().find(|resource| resource.as_kind() == kind)
    }
}

impl Snapshot {
    pub fn new(registry: &'static Registry) -> Self {
        Snapshot { registry, objects: By::new(), facts: Facts::default(), links: Links::default() }
    }

    /// Records the settings, and takes out the kinds that they leave unread.
    pub fn apply_settings(&mut self, layers: &Layers) {
        self.facts.layers = layers.clone();
        for (kind, UnreadBy(setting)) in self.registry.kinds_with() {
            let Some(setting) = setting(layers).filter(|_| self.serves(kind) == Some(true)) else { continue };
            let ids: Vec<ObjectRef> = self.all(kind).map(Object::id).cloned().collect();
            for id in &ids {
                self.remove(id);
            }
            self.facts.listed.remove(&kind.into());
            self.facts.mark_refused(kind, "");
            let gap =
                Gap::new(self.resource(kind).qualified_name(), format!("the setting {setting} leaves them unread"));
            self.facts.gaps.insert(gap);
        }
    }

    /// Adds an object. If another version of it is there, the newer one stays, or of equally new ones the fuller.
    pub fn insert(&mut self, object: Object) {
        let rank = |object: &Object| (object.int("metadata.resourceVersion"), object.created(), object.size());
        let id = object.id();
        let kinds = self.objects.entry(id.group.clone()).or_default();
        let names = kinds.entry(id.kind.clone()).or_default().entry(id.namespace.clone()).or_default();
        let slot = slot(id);
        if names.get(&slot).is_none_or(|old| (rank(old), old) < (rank(&object), &object)) {
            names.insert(slot, object);
        }
    }

    /// Takes in the end of a log. Only its digest and its known phrases are kept.
    pub fn add_log(&mut self, source: &Source, tail: &str) {
        // The kubelet answers so, with status 200, for a run whose log it has removed.
        let tail = if tail.starts_with(logs::GONE) { "" } else { tail };
        self.facts.clues.entry(source.container_key()).or_default().extend(self.registry.clues_in(tail));
        self.facts.logs.insert(source.key(), Digest::of(tail));
    }

    pub fn remove(&mut self, id: &ObjectRef) -> Option<Object> {
        self.objects.get_mut(&id.group)?.get_mut(&id.kind)?.get_mut(&id.namespace)?.remove(&slot(id))
    }

    fn namespaces(&self, kind: Kind<'_>) -> Option<&By<By<Object>>> {
        self.objects.get(kind.group)?.get(kind.name)
    }

    pub fn get(&self, kind: Kind<'_>, namespace: &str, name: &str) -> Option<&Object> {
        self.namespaces(kind)?.get(namespace)?.get(name)
    }

    /// An object of another cluster is here only as a guest, even if this cluster has one of the same name.
    pub fn object(&self, id: &ObjectRef) -> Option<&Object> {
        match id.cluster.is_empty() {
            true => self.get(id.as_kind(), &id.namespace, &id.name),
            false => self.get(id.as_kind(), &id.namespace, &slot(id)),
        }
    }

    pub fn objects(&self) -> impl Iterator<Item = &Object> {
        self.objects.values().flat_map(By::values).flat_map(By::values).flat_map(By::values)
    }

    pub fn all<'a>(&'a self, kind: Kind<'_>) -> impl Iterator<Item = &'a Object> + Clone + use<'a> {
        self.namespaces(kind).into_iter().flat_map(By::values).flat_map(By::values)
    }

    pub fn within<'a>(&'a self, kind: Kind<'_>, namespace: &str) -> impl Iterator<Item = &'a Object> + Clone + use<'a> {
        self.namespaces(kind).and_then(|namespaces| namespaces.get(namespace)).into_iter().flat_map(By::values)
    }

    /// Objects of every kind in one namespace.
    pub fn contents<'a>(&'a self, namespace: &'a str) -> impl Iterator<Item = &'a Object> {
        let kinds = self.objects.values().flat_map(By::values);
        kinds.filter_map(move |namespaces| namespaces.get(namespace)).flat_map(By::values)
    }

    pub fn kinds(&self) -> impl Iterator<Item = Kind<'_>> {
        self.objects.iter().flat_map(|(group, kinds)| kinds.keys().map(|name| Kind::new(group, name)))
    }

    pub fn has_any(&self, kind: Kind<'_>) -> bool {
        self.all(kind).next().is_some()
    }

    /// Whether the cluster has the kind at all, where that is known.
    pub fn serves(&self, kind: Kind<'_>) -> Option<bool> {
        if self.facts.served(kind).is_some() || self.has_any(kind) || self.definition(kind).is_some() {
            return Some(true);
        }
        let discovered = !self.facts.resources.is_empty() && !self.facts.silent_groups.contains(kind.group);
        (discovered && !self.registry.part(kind).is_some_and(|part| part.is_tracked)).then_some(false)
    }

    /// Whether an object of this kind that is not here is not in the cluster either.
    pub fn is_complete(&self, kind: Kind<'_>, namespace: &str) -> bool {
        covers(&self.facts.listed, kind, namespace) || self.serves(kind) == Some(false)
    }

    /// Whether the kind was read in every namespace. A dump cannot show that, so one that holds the kind is
    /// taken at its word.
    pub fn is_complete_everywhere(&self, kind: Kind<'_>) -> bool {
        self.is_complete(kind, "") || (self.facts.origin == Origin::Dump && self.has_any(kind))
    }

    /// The CRD of a kind.
    pub fn definition(&self, kind: Kind<'_>) -> Option<&Object> {
        if kind.is_built_in() {
            return None;
        }
        let resource = self.facts.served(kind).cloned().unwrap_or_else(|| self.registry.resource(kind));
        self.get(CRD, "", &resource.qualified_name()).or_else(|| {
            self.all(CRD).find(|crd| crd.str("spec.names.kind") == kind.name && crd.str("spec.group") == kind.group)
        })
    }

    /// How to address a kind: by discovery, else by its CRD, else by presumption.
    pub fn resource(&self, kind: Kind<'_>) -> Resource {
        if let Some(served) = self.facts.served(kind) {
            return served.clone();
        }
        let mut resource = self.registry.resource(kind);
        if let Some(crd) = self.definition(kind).filter(|crd| crd.has("spec.names.plural")) {
            resource.plural = crd.str("spec.names.plural").into();
            resource.short_names = crd.strings("spec.names.shortNames").map(String::from).collect();
            resource.namespaced = crd.str("spec.scope") != "Cluster";
        }
        if let Some(object) = self.all(kind).next() {
            resource.namespaced = !object.namespace().is_empty();
        }
        resource
    }

    /// The id as the server knows it, which for a cluster-scoped kind has no namespace.
    pub fn placed(&self, id: &ObjectRef) -> ObjectRef {
        let is_namespaced = self.resource(id.as_kind()).namespaced;
        if is_namespaced { id.clone() } else { ObjectRef { namespace: CompactString::default(), ..id.clone() } }
    }

    /// Every resource that can be named in this snapshot.
    pub fn resources(&self) -> Vec<Resource> {
        if !self.facts.resources.is_empty() {
            return self.facts.resources.clone();
        }
        let defined = self.all(CRD).map(|crd| Kind::new(crd.str("spec.group"), crd.str("spec.names.kind")));
        let mut all: BTreeSet<Kind<'_>> = self.kinds().chain(defined).filter(|kind| !kind.name.is_empty()).collect();
        for kind in self.registry.known_kinds() {
            all.insert(kind);
        }
        all.into_iter().map(|kind| self.resource(kind)).collect()
    }

    /// The kind behind a `plural.group` name.
    pub fn kind_named(&self, qualified_name: &str) -> Option<GroupKind> {
        let resources = self.resources();
        let found = resources.iter().find(|resource| resource.qualified_name() == qualified_name);
        found.map(|resource| resource.as_kind().into())
    }
}
