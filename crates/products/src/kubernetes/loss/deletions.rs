//! The objects that a step deletes, whether it does so itself or has a tool do it.

use std::collections::BTreeSet;

use analysis::Inventory;
use api::change::{Action, Step};
use objects::Object;

use super::data::Data;
use super::hooks::{Deleted, loss_hooks};

#[derive(Clone, Copy, Debug)]
pub(super) struct Deletion<'a> {
    pub(super) object: &'a Object,
    /// The index of the step.
    pub(super) cause: usize,
    /// Whether the step's own text names the object.
    pub(super) is_named: bool,
    /// False if what the object owns is left in place.
    pub(super) cascades: bool,
}

/// Whether a step with this action can make an object go.
pub fn may_delete(action: &Action) -> bool {
    matches!(
        action,
        Action::Delete { .. }
            | Action::Remove { .. }
            | Action::RemoveFinalizer { .. }
            | Action::Sync { .. }
            | Action::HelmRollback { .. }
            | Action::Reset { .. }
            | Action::ForceRelease { .. }
    )
}

/// What the steps delete. The data that they put at risk on other clusters, or in objects that cannot be read, is added
/// to `unseen`.
pub(super) fn of_steps<'a>(
    inventory: &Inventory<'a>,
    steps: &[&Step],
    unseen: &mut Vec<Data<'a>>,
) -> Vec<Deletion<'a>> {
    let leaves_objects = |step: &&&Step| {
        matches!(step.action, Action::Remove { orphan: true })
            || loss_hooks().any(|hooks| (hooks.stops_cascade)(&step.action))
    };
    let orphaning: BTreeSet<_> = steps.iter().filter(leaves_objects).map(|step| &step.object).collect();
    let mut deletions = Vec::new();
    for (cause, step) in steps.iter().enumerate().filter(|(_, step)| may_delete(&step.action)) {
        let Some(object) = inventory.find(&step.object).found().filter(|live| step.means(live)) else { continue };
        let by_tool = loss_hooks().find_map(|hooks| (hooks.deleted_by)(inventory, object, &step.action, cause, unseen));
        let Deleted { named, others } = match by_tool {
            Some(deleted) => deleted,
            // Removing a finalizer makes an object go only if it has been deleted already.
            None if matches!(step.action, Action::RemoveFinalizer { .. }) && !object.is_terminating() => continue,
            None => Deleted { named: vec![object], others: Vec::new() },
        };
        for (objects, is_named) in [(named, true), (others, false)] {
            let deletion =
                |object: &'a Object| Deletion { object, cause, is_named, cascades: !orphaning.contains(object.id()) };
            deletions.extend(objects.into_iter().map(deletion));
        }
    }
    deletions
}
