//! Picks the changes that may have led to a fault.

use std::collections::BTreeSet;
use std::time::Duration;

use api::history::{Change, ChangeKind, ChangeState, Via};
use api::report::Cause;
use objects::Object;
use objects::time::elapsed;

use super::{around, deliveries, explain, of, recorded_in, tidy};
use crate::{Inventory, seen_from_hub};

/// A fault that began longer than this after a change had ended is not put down to it.
const REACH: Duration = Duration::from_secs(3600);
/// The same for a fault whose start is not on record, counted back from the present.
const REACH_IF_UNDATED: Duration = Duration::from_secs(24 * 3600);
/// A change may be recorded this long after the first symptom that it caused.
const SLACK: Duration = Duration::from_secs(10);
const MAX_SUSPECTS: usize = 3;

/// The changes that plausibly led to the cause, the newest first. `object` is the cause's own, with the name of its
/// cluster if that is a spoke. `remote` is an object of another cluster that deploys it. Nothing more is read for them.
pub(crate) fn suspects<'a>(
    inventory: &Inventory<'a>,
    cause: &Cause,
    (spoke, object): (&str, &'a Object),
    remote: Option<(&Inventory<'a>, &str, &'a Object)>,
) -> Vec<Change> {
    let mut from_afar = Vec::new();
    if let Some((there, cluster, deployer)) = remote {
        let delivered = recorded_in(there, deployer).into_iter().filter(|change| change.kind.delivers());
        from_afar.extend(delivered.map(|change| Change { object: change.object.in_cluster(cluster), ..change }));
    }
    let mut changes = inventory.quietly(|| {
        let mut changes = candidates(inventory, cause, object);
        changes.retain(|change| precedes(inventory, change, cause));
        changes.iter_mut().for_each(|change| explain(inventory, change, &from_afar));
        changes
    });
    // So far the objects have been named as their own cluster sees them.
    if !spoke.is_empty() {
        for change in &mut changes {
            change.object = seen_from_hub(spoke, &change.object);
            if let Some(via) = change.via.as_mut().filter(|via| from_afar.iter().all(|far| far.as_via() != **via)) {
                via.object = seen_from_hub(spoke, &via.object);
            }
        }
    }
    changes.extend(from_afar.into_iter().filter(|change| precedes(inventory, change, cause)));
    tidy(&mut changes, |_| false);
    drop_cleared(&mut changes, object);
    // Of one object's changes of one kind, the latest has superseded the others.
    let mut seen = BTreeSet::new();
    changes.retain(|change| {
        let subject = change.release.clone().unwrap_or_else(|| change.object.to_string());
        seen.insert((change.kind, subject)) || change.earlier_works
    });
    tidy(&mut changes, |_| true);
    changes.truncate(MAX_SUSPECTS);
    changes
}

/// Leaves out the changes that another one makes unlikely.
fn drop_cleared(changes: &mut Vec<Change>, object: &Object) {
    let rollout = changes.iter().find(|change| change.kind == ChangeKind::Rollout).cloned();
    changes.retain(|change| match (change.kind, &rollout) {
        // A new node is a change only for a workload that has run elsewhere.
        (ChangeKind::NodeJoined, _) if change.object.kind != object.id().kind => {
            rollout.is_none() && object.created().is_some_and(|created| created < change.at)
        }
        // What was delivered before the revision that still works has done no harm to it.
        (kind, Some(rollout)) if kind.delivers() && rollout.earlier_works && !rollout.differences.is_empty() => {
            let is_starter = |via: &Via| via.at == change.at;
            rollout.via.as_ref().is_none_or(is_starter) || change.at > rollout.at
        }
        _ => true,
    });
}

/// The changes of the cause's object and of those that its evidence is from, of what can break these, and of what
/// deploys them.
fn candidates<'a>(inventory: &Inventory<'a>, cause: &Cause, object: &'a Object) -> Vec<Change> {
    let witnesses = cause.evidence.iter().filter_map(|item| inventory.object(&item.object.in_cluster("")));
    let subjects: BTreeSet<&Object> =
        witnesses.chain([object]).flat_map(|subject| [subject, inventory.workload_of(subject)]).collect();
    let of_subject = |subject| [of(inventory, subject), around(inventory, subject)].concat();
    let mut changes: Vec<_> = subjects.into_iter().flat_map(of_subject).chain(deliveries(inventory, object)).collect();
    // An operator makes its resources' workloads anew when it is updated.
    let resource = inventory.parent(inventory.workload_of(object));
    let of_resource = resource.into_iter().flat_map(|resource| around(inventory, resource));
    changes.extend(of_resource.filter(|change| change.kind == ChangeKind::OperatorUpdate));
    changes
}

fn precedes(inventory: &Inventory<'_>, change: &Change, cause: &Cause) -> bool {
    let (onset, reach) = match (cause.since, inventory.now()) {
        _ if change.earlier_works => return true,
        (Some(since), _) => (since, REACH),
        (None, Some(now)) => (now, REACH_IF_UNDATED),
        (None, None) => return false,
    };
    let is_near =
        change.state == Some(ChangeState::Unfinished) || elapsed(change.ended.unwrap_or(change.at), onset) <= reach;
    is_near && elapsed(onset, change.at) <= SLACK
}
