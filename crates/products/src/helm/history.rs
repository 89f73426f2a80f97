//! The revisions of Helm's releases.

use analysis::Inventory;
use analysis::history::Chronicle;
use api::history::{Change, ChangeKind, ChangeState};
use objects::Object;

use super::release::{HelmRevision, RunsHelm};
use crate::kubernetes::SECRET;

pub(super) const CHRONICLE: Chronicle = Chronicle {
    own: |inventory, object| Vec::from_iter(HelmRevision::of(object).and_then(|one| change(inventory, one))),
    around,
    ..Chronicle::NONE
};

fn change(inventory: &Inventory<'_>, revision: HelmRevision<'_>) -> Option<Change> {
    // A controller that runs Helm tells of the same revisions, and knows their charts.
    let is_told_by_controller = inventory.registry.kinds_with::<RunsHelm>().any(|(kind, controller)| {
        let keeps = |keeper: &&Object| (controller.keeps)(keeper, revision.record.namespace(), revision.release);
        inventory.all(kind).find(keeps).is_some_and(|keeper| keeper.has("status.history"))
    });
    let at = revision.record.created().filter(|_| !is_told_by_controller)?;
    let state = match revision.status {
        "failed" => Some(ChangeState::Failed),
        status => status.starts_with("pending").then_some(ChangeState::Unfinished),
    };
    let before = revision.number.checked_sub(1).filter(|&number| number > 0);
    let made = Change::new(ChangeKind::Release, revision.record.id(), at).between(before, Some(revision.number));
    Some(Change { release: Some(revision.release.into()), state, ..made })
}

/// The revisions of the release that has installed the object.
fn around<'a>(inventory: &Inventory<'a>, object: &'a Object) -> Vec<Change> {
    let Some(release) = object.annotation("meta.helm.sh/release-name") else { return Vec::new() };
    let namespace = object.annotation("meta.helm.sh/release-namespace").unwrap_or(object.namespace());
    let revisions = inventory.within(SECRET, namespace).filter_map(HelmRevision::of);
    revisions.filter(|one| one.release == release).filter_map(|one| change(inventory, one)).collect()
}
