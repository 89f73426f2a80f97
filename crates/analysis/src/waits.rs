//! What an object waits for. These are the edges of the graph, which keeps those whose target is itself in trouble.

use objects::Object;

use crate::{Context, Extension, Snapshot};

pub type Awaited<'a> = Vec<&'a Object>;

/// On a kind: what an object waits for while it is not being deleted.
pub struct WaitsFor(pub for<'a> fn(&Context<'a>, &'a Object) -> Awaited<'a>);
impl Extension for WaitsFor {}

/// On a kind: what an object waits for among workloads that are not its own, such as a server that it calls. Such a
/// wait is inferred, so a fault is never repaired unasked only because a rollout waits for it in this way.
pub struct ReliesOn(pub for<'a> fn(&Context<'a>, &'a Object) -> Awaited<'a>);
impl Extension for ReliesOn {}

/// On a kind: what an object waits for once it is being deleted.
pub struct DeletionWaitsFor(pub for<'a> fn(&Context<'a>, &'a Object) -> Awaited<'a>);
impl Extension for DeletionWaitsFor {}

/// Further edges that a product draws from objects of any kind, those of other products included.
pub struct Edges(pub for<'a> fn(&Context<'a>, &'a Object) -> Awaited<'a>);
impl Extension for Edges {}

/// Edges that are guessed for objects of any kind, the surest first. One is dropped if it would close a circle.
pub struct Guesses(pub for<'a> fn(&Context<'a>, &'a Object) -> Vec<Guess<'a>>);
impl Extension for Guesses {}

#[derive(Clone, Copy)]
pub struct Guess<'a> {
    pub target: &'a Object,
    pub ground: Ground,
}

/// Why an object is taken to wait for another, from the surest ground to the weakest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ground {
    /// A pack says so.
    Described,
    Owns,
    /// Its own message names the other.
    Says,
    /// A field of its spec names the other.
    RefersTo,
    /// The other is its operator.
    RunBy,
    /// The other seems meant to make what the object lacks.
    SuppliedBy,
}

/// On a kind: names what a finding about an object is really about, such as the workload of a pod. Findings about one
/// thing merge into one cause, and its id outlives the object.
pub struct StandsFor(pub fn(&Object) -> Option<String>);
impl Extension for StandsFor {}

/// On a kind whose objects deploy others. Such an object may call itself healthy without looking at all that it
/// deploys, so the graph follows it even when it is ready. Several that manage one another are no deadlock.
pub struct Deploys {
    /// The part of what the object waits for that accounts for its own state. If this is empty, all of it does.
    pub stuck_on: for<'a> fn(&Context<'a>, &'a Object) -> Awaited<'a>,
    /// The objects on this cluster that it deploys and does not own.
    pub members: for<'a> fn(&Context<'a>, &'a Object) -> Vec<&'a Object>,
    /// The namespace of this cluster into which it deploys.
    pub target_namespace: for<'a> fn(&Snapshot, &'a Object) -> Option<&'a str>,
    /// The health that it claims, for a report that shows it above a cause.
    pub claimed_health: fn(&Object) -> Option<&str>,
}
impl Extension for Deploys {}

impl Deploys {
    /// For a kind whose objects own all that they deploy.
    pub const THROUGH_OWNERSHIP: Deploys = Deploys {
        stuck_on: |_, _| Vec::new(),
        members: |_, _| Vec::new(),
        target_namespace: |_, _| None,
        claimed_health: |_| None,
    };
}

pub(crate) fn of<'a>(cx: &Context<'a>, object: &'a Object) -> Awaited<'a> {
    let registry = cx.registry;
    let own = match object.is_terminating() {
        true => registry.extension_of(object.kind()).map(|DeletionWaitsFor(find)| find),
        false => registry.extension_of(object.kind()).map(|WaitsFor(find)| find),
    };
    let further = registry.extensions().map(|Edges(find)| find);
    own.into_iter().chain(further).flat_map(|find| find(cx, object)).collect()
}

pub(crate) fn relied_on<'a>(cx: &Context<'a>, object: &'a Object) -> Awaited<'a> {
    let find = cx.registry.extension_of(object.kind()).filter(|_| !object.is_terminating());
    find.map(|ReliesOn(find)| find(cx, object)).unwrap_or_default()
}
