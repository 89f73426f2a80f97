//! What has changed, going by the records that a cluster keeps anyway. Each product reads its own.

mod comparison;
mod suspects;

use std::cmp::Reverse;
use std::time::Duration;

use api::history::{Change, ChangeKind, ChangeState};
use jiff::Timestamp;
use objects::Object;
use objects::time::elapsed;

use crate::{Context, Extension, Inventory, Scope, ownership};
pub use comparison::compare;
pub(crate) use suspects::suspects;

/// Two records of one write may differ by this much, since they have whole seconds and come from several programs.
const SAME_MOMENT: Duration = Duration::from_secs(5);
/// How long after a delivery has ended a controller may still start the rollout.
const ROLLOUT_LAG: Duration = Duration::from_secs(60);
/// How long a delivery is taken to last if its end is not on record.
const USUAL_DELIVERY: Duration = Duration::from_secs(300);

/// A product's records of changes. Start from [`Chronicle::NONE`], and set the fields that it needs.
pub struct Chronicle {
    /// The changes that this object records. It is asked about objects of every kind.
    pub own: for<'a> fn(&Inventory<'a>, &'a Object) -> Vec<Change>,
    /// The changes of other objects that can break this one, such as a reboot of a pod's node.
    pub around: for<'a> fn(&Inventory<'a>, &'a Object) -> Vec<Change>,
    /// Asks for the records that no diagnosis reads, in a namespace or, if that is empty, in all.
    pub want: fn(&Inventory<'_>, &str),
}
impl Extension for Chronicle {}

impl Chronicle {
    pub const NONE: Chronicle = Chronicle { own: |_, _| Vec::new(), around: |_, _| Vec::new(), want: |_, _| {} };
}

fn recorded_in<'a>(inventory: &Inventory<'a>, object: &'a Object) -> Vec<Change> {
    inventory.registry.extensions::<Chronicle>().flat_map(|chronicle| (chronicle.own)(inventory, object)).collect()
}

/// The changes of one object, including those that only an Event records.
pub fn of<'a>(inventory: &Inventory<'a>, object: &'a Object) -> Vec<Change> {
    let records = inventory.events_about(object).iter().copied().chain([object]);
    records.flat_map(|record| recorded_in(inventory, record)).collect()
}

fn around<'a>(inventory: &Inventory<'a>, object: &'a Object) -> Vec<Change> {
    inventory.registry.extensions::<Chronicle>().flat_map(|chronicle| (chronicle.around)(inventory, object)).collect()
}

/// The syncs, releases or operator updates of the nearest owner that has any.
fn deliveries<'a>(inventory: &Inventory<'a>, object: &'a Object) -> Vec<Change> {
    for link in ownership::of(inventory, object).chain {
        let Some(owner) = inventory.object(&link.object) else { break };
        let releases = around(inventory, owner).into_iter().filter(|change| change.kind == ChangeKind::Release);
        let found: Vec<_> =
            recorded_in(inventory, owner).into_iter().filter(|change| change.kind.delivers()).chain(releases).collect();
        if !found.is_empty() {
            return found;
        }
    }
    Vec::new()
}

/// Tells a rollout what started it: a direct write at the same moment, or else a delivery that was under way.
/// `remote` are the deliveries of another cluster that deploys to this one.
fn explain(inventory: &Inventory<'_>, change: &mut Change, remote: &[Change]) {
    let Some(workload) = inventory.object(&change.object).filter(|_| change.kind == ChangeKind::Rollout) else {
        return;
    };
    let has_begun = |other: &Change| elapsed(change.at, other.at) <= SAME_MOMENT;
    let is_simultaneous = |other: &Change| has_begun(other) && elapsed(other.at, change.at) <= SAME_MOMENT;
    let was_under_way = |other: &Change| match other.ended {
        Some(ended) => elapsed(ended, change.at) <= ROLLOUT_LAG,
        None => other.state == Some(ChangeState::Unfinished) || elapsed(other.at, change.at) <= USUAL_DELIVERY,
    };
    let direct = of(inventory, workload).into_iter().find(|other| other.kind.is_direct() && is_simultaneous(other));
    let starter = direct.or_else(|| {
        let all = deliveries(inventory, workload).into_iter().chain(remote.iter().cloned());
        // One that began just after the rollout counts only if there is no other.
        all.filter(|other| has_begun(other) && was_under_way(other))
            .max_by_key(|other| (other.at <= change.at, other.at))
    });
    change.via = starter.map(|starter| starter.as_via());
}

/// Puts the newest first, and drops what is told twice. `is_implied` picks what a rollout's `via` tells well enough.
fn tidy(changes: &mut Vec<Change>, is_implied: fn(ChangeKind) -> bool) {
    changes.sort_by_cached_key(|change| {
        (Reverse((change.at, change.kind)), change.object.clone(), change.to.clone(), change.note.clone())
    });
    changes.dedup_by(|one, kept| {
        let is_same = *kept == Change { earlier_works: kept.earlier_works, ..one.clone() };
        kept.earlier_works |= is_same && one.earlier_works;
        is_same
    });
    // refloat's Event says more about a write than the name of its field manager does.
    let is_ours = |change: &&Change| change.kind == ChangeKind::Refloat && change.note.is_some();
    let events: Vec<_> = changes.iter().filter(is_ours).map(|change| (change.object.clone(), change.at)).collect();
    let has_event = |change: &Change| {
        let is_near = |at: Timestamp| elapsed(at, change.at).max(elapsed(change.at, at)) <= SAME_MOMENT;
        change.kind == ChangeKind::Refloat && events.iter().any(|(id, at)| *id == change.object && is_near(*at))
    };
    let vias = changes.iter().filter_map(|change| change.via.as_ref()).filter(|via| is_implied(via.kind));
    let implied: std::collections::BTreeSet<_> = vias.map(|via| (via.at, via.kind, via.object.clone())).collect();
    changes.retain(|change| {
        change.note.is_some()
            || !(has_event(change) || implied.contains(&(change.at, change.kind, change.object.clone())))
    });
}

/// Asks for all records that a timeline of the namespace is made from.
pub fn want_records(inventory: &Inventory<'_>, namespace: &str) {
    for chronicle in inventory.registry.extensions::<Chronicle>() {
        (chronicle.want)(inventory, namespace);
    }
}

/// The changes in a scope from `since` on, the newest first, and the number of those before it.
///
/// The timeline of an object that the scope names takes in what deploys it, and what can break it.
pub fn timeline(inventory: &Inventory<'_>, scope: &Scope, since: Option<Timestamp>) -> (Vec<Change>, usize) {
    let mut changes: Vec<Change> = inventory.objects().flat_map(|object| recorded_in(inventory, object)).collect();
    if scope.is_narrowed() {
        let cx = Context::new(inventory, Duration::ZERO);
        let members = scope.members(&cx);
        changes.retain(|change| members.contains(&change.object));
        if !scope.apps.is_empty() {
            let inside = inventory.objects().filter(|object| members.contains(object.id()));
            changes.extend(inside.flat_map(|object| around(inventory, object)));
        }
        for named in scope.apps.iter().filter_map(|id| inventory.object(id)) {
            changes.extend(deliveries(inventory, named));
            changes.extend(of(inventory, inventory.workload_of(named)));
        }
    }
    let is_shown = |change: &Change| since.is_none_or(|since| change.ended.unwrap_or(change.at) >= since);
    let (mut shown, mut earlier): (Vec<_>, Vec<_>) = changes.into_iter().partition(is_shown);
    // Who started a rollout only adds detail, so nothing is read for it, and a dump has no gap for it.
    inventory.quietly(|| shown.iter_mut().for_each(|change| explain(inventory, change, &[])));
    tidy(&mut shown, ChangeKind::is_direct);
    tidy(&mut earlier, ChangeKind::is_direct);
    (shown, earlier.len())
}
