//! A workload's rollouts, from its ReplicaSets or ControllerRevisions.

use std::time::Duration;

use analysis::Inventory;
use api::history::{Change, ChangeKind, ChangeState};
use jiff::Timestamp;
use objects::Object;
use objects::time::elapsed;

use crate::kubernetes::kinds::{CONTROLLER_REVISION, POD, REPLICA_SET};
use crate::kubernetes::revisions::{self, number};

/// The kubelet waits five minutes at most between two runs, so a container that never works restarts more often.
const SLOWEST_CRASH_LOOP: Duration = Duration::from_secs(10 * 60);

pub(super) fn of<'a>(inventory: &Inventory<'a>, workload: &'a Object) -> Vec<Change> {
    let is_revision = |one: &&Object| matches!(one.kind(), REPLICA_SET | CONTROLLER_REVISION) && number(one).is_some();
    let mut all: Vec<&Object> = inventory.dependents(workload).iter().copied().filter(is_revision).collect();
    all.sort_by_key(|revision| number(revision));
    let pods_of = |revision| pods(inventory, workload, revision);
    let is_ready = |pod: &&Object| pod.when("Ready").is_some();
    let works = |revision: &'a Object| {
        revision.count("status.readyReplicas") > 0 || pods_of(revision).any(|pod| is_ready(&pod))
    };
    let last_working = all.iter().rposition(|revision| works(revision));

    let mut changes = Vec::new();
    for (index, &new) in all.iter().enumerate() {
        let before = all.iter().take(index).copied();
        // A rollback gives an old revision a new number, so it is older than one with a lower number.
        let at = match before.clone().filter_map(Object::created).max().filter(|&latest| Some(latest) > new.created()) {
            Some(latest) => return_time(workload, pods_of(new), latest, index + 1 == all.len()),
            None => new.created(),
        };
        let Some(at) = at else { continue };
        let direct = before.last().filter(|old| number(old).map(|old| old.saturating_add(1)) == number(new));
        let old = direct.or_else(|| {
            let older = all.iter().copied().filter(|old| old.created() < Some(at) && old.id() != new.id());
            older.max_by_key(|old| old.created())
        });
        let earlier_works = last_working.is_some_and(|working| working < index);
        let has_never_worked = earlier_works || pods_of(new).any(|pod| has_always_crashed(inventory, pod, at));
        changes.push(Change {
            state: (has_never_worked && index + 1 == all.len()).then_some(ChangeState::Unfinished),
            earlier_works,
            differences: old.map(|old| revisions::Change { old, new }.differences()).unwrap_or_default(),
            ..Change::new(ChangeKind::Rollout, workload.id(), at).between(direct.and_then(number), number(new))
        });
    }
    changes
}

fn pods<'i, 'a>(
    inventory: &'i Inventory<'a>,
    workload: &'a Object,
    revision: &'a Object,
) -> impl Iterator<Item = &'a Object> + use<'i, 'a> {
    let is_set = revision.kind() == REPLICA_SET;
    let is_of_revision =
        move |pod: &Object| pod.label("controller-revision-hash").is_some_and(|hash| revision.name().ends_with(hash));
    let owned = inventory.dependents(if is_set { revision } else { workload }).iter().copied();
    owned.filter(move |pod| pod.kind() == POD && (is_set || is_of_revision(pod)))
}

/// When a workload went back to an old revision. Only the pods that were made since then tell, or the end of the
/// latest rollout.
fn return_time<'a>(
    workload: &Object,
    pods: impl Iterator<Item = &'a Object>,
    after: Timestamp,
    is_latest: bool,
) -> Option<Timestamp> {
    let progress = workload.condition("Progressing").and_then(|progress| progress.updated()).filter(|_| is_latest);
    pods.filter_map(Object::created).chain(progress).filter(|&time| time >= after).min()
}

/// Whether the pod has restarted so often that it cannot have run well for long since `start`. Its conditions are no
/// guide, since each restart renews their times.
fn has_always_crashed(inventory: &Inventory<'_>, pod: &Object, start: Timestamp) -> bool {
    let statuses = pod.list("status.containerStatuses").iter().chain(pod.list("status.initContainerStatuses"));
    let restarts = statuses.filter_map(|status| u32::try_from(status.count("restartCount")).ok()).max().unwrap_or(0);
    restarts > 0
        && inventory.now().is_some_and(|now| elapsed(start, now) <= SLOWEST_CRASH_LOOP.saturating_mul(restarts))
}
