//! A snapshot with indexes, which remembers every question that it could not answer.
//!
//! Those questions are what a diagnosis *wants*. On a live cluster the engine fetches them and asks again, and in
//! a dump they become gaps.

use std::any::{Any, TypeId};
use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;
use std::ops::Deref;
use std::rc::Rc;

use jiff::Timestamp;
use objects::kinds::{CRD, EVENT};
use objects::{GroupKind, Kind, Object, ObjectRef, Value};

use crate::logs::{Digest, Source};
use crate::{Extension, Origin, Snapshot, Spoke};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Want {
    /// All objects of a kind in a namespace, or in the cluster if that is empty.
    List {
        kind: GroupKind,
        namespace: String,
    },
    /// The whole of a CRD, of which lists hold only the metadata.
    Definition(String),
    /// The logs of failing containers come first in the order of wants, and so within any budget.
    Log {
        is_ready: bool,
        source: Source,
    },
    Query(Query),
    /// The cluster to which an app deploys. Without an app, all such clusters that a diagnosis needs.
    Spoke(Option<ObjectRef>),
}

/// A few objects of a kind that cannot be watched, and whose whole list is too large to read.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Query {
    pub kind: GroupKind,
    pub namespace: String,
    pub label_selector: String,
    pub field_selector: String,
    /// What stands in for a namespace where a snapshot records that the query was answered or refused.
    pub scope: String,
    /// An answer is remembered for a while. A query with another value here is asked afresh.
    pub revision: String,
}

/// The answer to "is it there?". What was not read is unknown, never absent.
#[derive(Clone, Copy, Debug)]
pub enum Lookup<'a> {
    Found(&'a Object),
    Absent,
    Unknown,
}

impl<'a> Lookup<'a> {
    pub fn found(self) -> Option<&'a Object> {
        if let Lookup::Found(object) = self { Some(object) } else { None }
    }

    pub fn is_absent(self) -> bool {
        matches!(self, Lookup::Absent)
    }
}

/// The key of an [`Index`]. Parts that an index does not need are empty.
pub type IndexKey<'a> = [&'a str; 4];

/// A product's table for finding objects by something other than their name. It must be a `static`.
pub struct Index {
    pub entries: for<'a> fn(&'a Snapshot) -> Vec<(IndexKey<'a>, &'a Object)>,
}
impl Extension for Index {}

/// On a kind of owner: finds the object that stands in for such an owner when a dump has left it out. It is given
/// the dependent.
pub struct MissingOwner(pub for<'a> fn(&'a Snapshot, &Object) -> Option<&'a Object>);
impl Extension for MissingOwner {}

type Table<'a, K> = HashMap<K, Vec<&'a Object>>;

pub struct Inventory<'a> {
    snapshot: &'a Snapshot,
    dependents: Table<'a, &'a ObjectRef>,
    /// By the kind, namespace and name of the object that they are about.
    events: Table<'a, (&'a str, &'a str, &'a str)>,
    indexes: Vec<(&'static Index, Table<'a, IndexKey<'a>>)>,
    remembered: RefCell<HashMap<(TypeId, String), Rc<dyn Any>>>,
    wants: RefCell<BTreeSet<Want>>,
    latest_time: OnceCell<Option<Timestamp>>,
}

impl<'a> Deref for Inventory<'a> {
    type Target = &'a Snapshot;

    fn deref(&self) -> &&'a Snapshot {
        &self.snapshot
    }
}

fn table<'a, K: Eq + Hash>(entries: impl IntoIterator<Item = (K, &'a Object)>) -> Table<'a, K> {
    let mut table = Table::new();
    for (key, object) in entries {
        let objects = table.entry(key).or_default();
        if objects.last().is_none_or(|last| !std::ptr::eq(*last, object)) {
            objects.push(object);
        }
    }
    table
}

fn entries<'s, 'a, K: Eq + Hash>(table: &'s Table<'a, K>, key: &K) -> &'s [&'a Object] {
    table.get(key).map_or(&[], Vec::as_slice)
}

/// The object that an owner reference of `object` points at.
fn resolve<'a>(snapshot: &'a Snapshot, object: &Object, reference: &Value) -> Option<&'a Object> {
    let kind = Kind::of(reference.str("apiVersion"), reference.str("kind"));
    let name = reference.str("name");
    let owner = snapshot.get(kind, object.namespace(), name).or_else(|| snapshot.get(kind, "", name));
    if owner.is_none()
        && let Some(MissingOwner(stand_in)) = snapshot.registry.extension_of(kind)
    {
        return stand_in(snapshot, object);
    }
    // An owner that was deleted and made again under its name is another object.
    owner.filter(|owner| owner.text("metadata.uid").zip(reference.text("uid")).is_none_or(|(now, then)| now == then))
}

impl<'a> Inventory<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        let owned = snapshot.objects().flat_map(|object| {
            let owners = object.owner_references().iter();
            owners.filter_map(move |reference| Some((resolve(snapshot, object, reference)?.id(), object)))
        });
        let events = snapshot.all(EVENT).map(|event| {
            let about = event.at("involvedObject");
            ((about.str("kind"), about.str("namespace"), about.str("name")), event)
        });
        let indexes = snapshot.registry.extensions::<Index>().map(|index| (index, table((index.entries)(snapshot))));
        Inventory {
            snapshot,
            dependents: table(owned),
            events: table(events),
            indexes: indexes.collect(),
            remembered: RefCell::default(),
            wants: RefCell::default(),
            latest_time: OnceCell::new(),
        }
    }

    pub fn snapshot(&self) -> &'a Snapshot {
        self.snapshot
    }

    /// The time of the snapshot. A dump with no capture time was taken no earlier than the latest time in it.
    pub fn now(&self) -> Option<Timestamp> {
        let latest = || *self.latest_time.get_or_init(|| self.objects().filter_map(latest_time_in).max());
        self.facts.captured_at.or_else(latest)
    }

    /// The objects under a key of an index, which its product must have among its extensions.
    pub fn indexed(&self, index: &'static Index, key: IndexKey<'a>) -> &[&'a Object] {
        self.table_of(index).map_or(&[], |table| entries(table, &key))
    }

    /// Like [`Inventory::indexed`], for an index with keys of one part, and a key that is not from the snapshot.
    pub fn find_indexed(&self, index: &'static Index, key: &str) -> Vec<&'a Object> {
        self.table_of(index).map_or(Vec::new(), |table| entries(table, &[key, "", "", ""]).to_vec())
    }

    fn table_of(&self, index: &'static Index) -> Option<&Table<'a, IndexKey<'a>>> {
        let built = self.indexes.iter().find(|(known, _)| std::ptr::eq(*known, index));
        debug_assert!(built.is_some(), "the index is not registered");
        built.map(|(_, table)| table)
    }

    /// The result of `work`, which is done only once for each key and type of result. Ten thousand replicas would
    /// otherwise each ask the same costly question.
    pub fn remember<T: Any>(&self, key: String, work: impl FnOnce() -> T) -> Rc<T> {
        let key = (TypeId::of::<T>(), key);
        let known = self.remembered.borrow().get(&key).cloned();
        known.and_then(|known| known.downcast().ok()).unwrap_or_else(|| {
            let result = Rc::new(work());
            self.remembered.borrow_mut().insert(key, result.clone());
            result
        })
    }

    pub fn into_wants(self) -> BTreeSet<Want> {
        self.wants.into_inner()
    }

    /// The result of `work`, which has to make do with what was read. Whatever more it asks for is not wanted.
    pub fn quietly<T>(&self, work: impl FnOnce() -> T) -> T {
        let wants = self.wants.take();
        let result = work();
        self.wants.replace(wants);
        result
    }

    /// Whether the kind was listed in the namespace. If not, it is wanted.
    pub fn knows(&self, kind: Kind<'_>, namespace: &str) -> bool {
        let complete = self.is_complete(kind, namespace);
        if !complete && !self.facts.was_refused(kind, namespace) {
            self.wants.borrow_mut().insert(Want::List { kind: kind.into(), namespace: namespace.into() });
        }
        complete
    }

    /// Looks for one object. The namespace is empty for a cluster-scoped kind.
    pub fn lookup(&self, kind: Kind<'_>, namespace: &str, name: &str) -> Lookup<'a> {
        match self.get(kind, namespace, name) {
            Some(object) => Lookup::Found(object),
            None if self.knows(kind, namespace) => Lookup::Absent,
            None => Lookup::Unknown,
        }
    }

    pub fn find(&self, id: &ObjectRef) -> Lookup<'a> {
        match id.cluster.is_empty() {
            true => self.lookup(id.as_kind(), &id.namespace, &id.name),
            false => self.snapshot.object(id).map_or(Lookup::Unknown, Lookup::Found),
        }
    }

    /// The other cluster to which an app deploys. It is wanted if it was not read, and spokes are read on demand.
    pub fn spoke_of(&self, app: &ObjectRef) -> Option<&'a Spoke> {
        let spoke = self.snapshot.links.spoke_of(app);
        if spoke.is_none() && self.links.reads_on_demand {
            self.wants.borrow_mut().insert(Want::Spoke(Some(app.clone())));
        }
        spoke
    }

    /// The objects of a kind that are here. If the kind was not listed, it is also wanted.
    pub fn list(&self, kind: Kind<'_>, namespace: &str) -> Vec<&'a Object> {
        self.knows(kind, namespace);
        if namespace.is_empty() { self.all(kind).collect() } else { self.within(kind, namespace).collect() }
    }

    /// Asks for a list that only adds detail. A dump without it has no gap for that.
    pub fn want_if_served(&self, kind: Kind<'_>, namespace: &str) {
        if self.facts.served(kind).is_some() {
            self.knows(kind, namespace);
        }
    }

    /// Asks for the whole of an object whose list holds only metadata. It is fetched anew whenever `revision` changes.
    pub fn want_whole(&self, kind: Kind<'_>, namespace: &str, name: &str, revision: &str) {
        let scope = format!("{namespace}/{name}");
        let was_read = self.facts.listed.get(&kind.into()).is_some_and(|scopes| scopes.contains(&scope));
        if !was_read && self.facts.served(kind).is_some() && !self.facts.was_refused(kind, &scope) {
            self.wants.borrow_mut().insert(Want::Query(Query {
                kind: kind.into(),
                namespace: namespace.into(),
                label_selector: String::new(),
                field_selector: format!("metadata.name={name}"),
                scope,
                revision: revision.into(),
            }));
        }
    }

    /// Asks for the spec and status of a CRD that has only its metadata.
    pub fn want_definition(&self, crd: &Object) {
        if !crd.has("spec") && !self.facts.was_refused(CRD, crd.name()) {
            self.wants.borrow_mut().insert(Want::Definition(crd.name().into()));
        }
    }

    /// Asks for the answer to a query, unless that has been tried or there is no server to ask.
    pub fn want_answer(&self, query: Query) {
        let kind = query.kind.as_kind();
        let can_be_read = self.facts.origin == Origin::Live && self.facts.served(kind).is_some();
        // The list of a kind that has a selector may lack what the query asks for.
        let was_read = match self.registry.list_options(kind).selector {
            Some(_) => self.facts.listed.get(&query.kind).is_some_and(|scopes| scopes.contains(&query.scope)),
            None => self.is_complete(kind, &query.scope),
        };
        let was_tried = was_read || self.facts.was_refused(kind, &query.scope);
        if can_be_read && !was_tried {
            self.wants.borrow_mut().insert(Want::Query(query));
        }
    }

    /// The digest of a container's log, which is wanted if it was not read.
    pub fn log(&self, pod: &Object, container: &str, previous: bool) -> Option<&'a Digest> {
        let (facts, source) = (&self.snapshot.facts, Source::new(pod.namespace(), pod.name(), container, previous));
        let digest = facts.logs.get(&source.key());
        // A dump that has one run of a container and not the other has all that there was.
        let was_tried = facts.tried_logs.contains(&source.key())
            || (facts.tried_logs.is_empty() && facts.clues.contains_key(&source.container_key()));
        let is_ready = pod.when("Ready").is_some();
        // Few dumps have logs, and nothing says that a ready pod's would have shown anything.
        if digest.is_none() && !was_tried && (facts.origin == Origin::Live || !is_ready) {
            self.wants.borrow_mut().insert(Want::Log { is_ready, source });
        }
        digest
    }

    /// The known phrases in a container's log, which is wanted if it was not read.
    pub fn clues(&self, pod: &Object, container: &str, previous: bool) -> impl Iterator<Item = &'a str> + use<'a> {
        self.log(pod, container, previous);
        let key = Source::new(pod.namespace(), pod.name(), container, previous).container_key();
        self.snapshot.facts.clues.get(&key).into_iter().flatten().map(String::as_str)
    }

    /// All Events that were read about any object of this kind and name.
    pub fn events_about(&self, object: &'a Object) -> &[&'a Object] {
        entries(&self.events, &(object.kind().name, object.namespace(), object.name()))
    }

    /// The warnings about an object, newest first.
    pub fn events(&self, object: &'a Object) -> Vec<&'a Object> {
        self.knows(EVENT, if object.namespace().is_empty() { "default" } else { object.namespace() });
        let mut events = self.events_about(object).to_vec();
        events.retain(|event| event.str("type") != "Normal");
        events.retain(|event| {
            event.text("involvedObject.uid").zip(object.text("metadata.uid")).is_none_or(|(a, b)| a == b)
        });
        events.sort_by_key(|event| std::cmp::Reverse(event.time("lastTimestamp")));
        events
    }

    /// The newest warning about an object with this reason.
    pub fn event(&self, object: &'a Object, reason: &str) -> Option<&'a Object> {
        self.events(object).into_iter().find(|event| event.str("reason") == reason)
    }

    /// The objects that name this one in an owner reference.
    pub fn dependents(&self, owner: &'a Object) -> &[&'a Object] {
        entries(&self.dependents, &owner.id())
    }

    pub fn resolve_owner(&self, object: &Object, reference: &Value) -> Option<&'a Object> {
        resolve(self.snapshot, object, reference)
    }

    /// The object's controller, or failing that its first owner.
    pub fn parent(&self, object: &Object) -> Option<&'a Object> {
        self.resolve_owner(object, object.main_owner_reference()?)
    }

    /// The object whose template made this one, or else the object itself. It is what a person edits, and it outlives
    /// each pod.
    pub fn workload_of(&self, object: &'a Object) -> &'a Object {
        /// No real chain is longer than pod, ReplicaSet, Deployment, and a forged one may be a circle.
        const MAX_LINKS: usize = 4;
        let makes_pods =
            |owner: &&Object| self.registry.kind_is(owner.kind(), |spec| spec.is_workload || spec.makes_pods);
        let owners = std::iter::successors(Some(object), |child| self.parent(child).filter(makes_pods));
        owners.take(MAX_LINKS).last().unwrap_or(object)
    }
}

fn latest_time_in(object: &Object) -> Option<Timestamp> {
    let mut times = vec![object.created(), object.time("status.reconciledAt"), object.time("lastTimestamp")];
    for condition in object.list("status.conditions") {
        times.extend([condition.time("lastTransitionTime"), condition.time("lastHeartbeatTime")]);
    }
    times.into_iter().max().flatten()
}
