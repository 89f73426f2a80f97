//! The revisions that Kustomizations have applied, and the releases that HelmReleases have made.

use analysis::Inventory;
use analysis::history::Chronicle;
use api::history::{Change, ChangeKind, ChangeState};
use jiff::Timestamp;
use objects::time::parse_duration;
use objects::{Object, Value};

use super::kinds::{FLUX_RELEASE, KUSTOMIZATION};
use super::view::Flux;

pub(super) const CHRONICLE: Chronicle = Chronicle {
    own: |inventory, object| match object.kind() {
        KUSTOMIZATION => syncs(inventory, object),
        FLUX_RELEASE => releases(object),
        _ => Vec::new(),
    },
    ..Chronicle::NONE
};

/// Flux keeps one entry for each rendered result and outcome, with the last revision that gave that result.
fn syncs<'a>(inventory: &Inventory<'a>, kustomization: &'a Object) -> Vec<Change> {
    let source = Flux(kustomization).source().and_then(|source| inventory.object(&source));
    let arrival = |revision: Option<&str>| {
        let artifact = source?.at("status.artifact");
        artifact.time("lastUpdateTime").filter(|_| artifact.text("revision") == revision)
    };
    let (mut changes, mut previous) = (Vec::<Change>::new(), None::<&Value>);
    for entry in kustomization.list("status.history").iter().rev() {
        let (revision, older) = (entry.text("metadata.revision"), previous.replace(entry));
        let from = older.and_then(|older| older.text("metadata.revision"));
        let state = (entry.str("lastReconciledStatus") != "ReconciliationSucceeded").then_some(ChangeState::Failed);
        if let Some(last) = changes.last_mut().filter(|_| from == revision) {
            // The same revision was tried again. That it fails after it has worked is no change.
            last.state = last.state.and(state);
            continue;
        }
        let Some(first) = entry.time("firstReconciled") else { continue };
        let (at, ended, to) = match (older.and_then(|older| older.time("lastReconciled")), arrival(revision)) {
            // A revert brings an old entry back, with its old time.
            (Some(superseded), arrived) if superseded > first => (arrived.unwrap_or(superseded), None, revision),
            // The revision is a later one, which changed nothing here.
            (_, Some(arrived)) if arrived > first => (start(entry, first), Some(first), None),
            (superseded, Some(arrived)) if superseded.is_some_and(|superseded| superseded <= arrived) => {
                (arrived, Some(first), revision)
            }
            _ => (start(entry, first), Some(first), revision),
        };
        changes.push(Change {
            ended,
            state,
            ..Change::new(ChangeKind::Sync, kustomization.id(), at).between(from, to)
        });
    }
    // An attempt that has not ended has no entry, and before Flux 2.7 there are none at all.
    let (tried, applied) =
        (kustomization.text("status.lastAttemptedRevision"), kustomization.text("status.lastAppliedRevision"));
    let recorded = previous.and_then(|entry| entry.text("metadata.revision"));
    if let Some(at) = arrival(tried).filter(|_| tried.is_some() && tried != recorded) {
        let sync = Change::new(ChangeKind::Sync, kustomization.id(), at);
        let state = (tried != applied).then_some(ChangeState::Unfinished);
        changes.push(Change { state, ..sync.between(recorded.or(applied.filter(|_| tried != applied)), tried) });
    }
    changes
}

/// An entry is dated at the end of its attempt.
fn start(entry: &Value, end: Timestamp) -> Timestamp {
    end.checked_sub(parse_duration(entry.str("lastReconciledDuration")).unwrap_or_default()).unwrap_or(end)
}

fn releases(release: &Object) -> Vec<Change> {
    let history = release.list("status.history");
    let change = |(index, entry): (usize, &Value)| {
        let older = history.get(index + 1);
        let made = Change::new(ChangeKind::Release, release.id(), entry.time("lastDeployed")?);
        Some(Change {
            state: (entry.str("status") == "failed").then_some(ChangeState::Failed),
            ..made.between(older.and_then(|older| older.text("chartVersion")), entry.text("chartVersion"))
        })
    };
    let mut changes: Vec<_> = history.iter().enumerate().filter_map(change).collect();
    // An attempt that fails before Helm has recorded it, as when the chart does not render, has no entry.
    let newest = history.first();
    let failure = release.when_not("Released").filter(|_| newest.is_none_or(|entry| entry.str("status") != "failed"));
    if let Some(at) = failure.and_then(|failure| failure.since()) {
        let is_recorded = changes
            .iter()
            .any(|made| made.state.is_some() && made.to.as_deref() == release.text("status.lastAttemptedRevision"));
        let attempt = Change::new(ChangeKind::Release, release.id(), at)
            .between(newest.and_then(|entry| entry.text("chartVersion")), release.text("status.lastAttemptedRevision"));
        changes.extend((!is_recorded).then_some(Change { state: Some(ChangeState::Failed), ..attempt }));
    }
    changes
}
