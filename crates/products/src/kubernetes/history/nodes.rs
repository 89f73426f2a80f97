//! When a node joined, booted and came back.

use std::time::Duration;

use analysis::Inventory;
use api::history::{Change, ChangeKind};
use objects::time::elapsed;
use objects::{Object, ObjectRef};

use crate::kubernetes::kinds::NODE;

/// A node that turns ready this soon after it has joined or booted does so for that reason.
const START_UP: Duration = Duration::from_secs(15 * 60);

/// The kubelet posts this Event when it finds a new boot id.
pub(super) fn boot(event: &Object) -> Option<Change> {
    let is_boot = event.str("reason") == "Rebooted" && event.str("involvedObject.kind") == NODE.name;
    let at = is_boot.then(|| event.time("lastTimestamp"))??;
    Some(Change::new(ChangeKind::NodeBoot, &ObjectRef::new(NODE, "", event.str("involvedObject.name")), at))
}

/// Events expire within hours. After that, all that is left of a reboot is the time at which the node became ready.
pub(super) fn of<'a>(inventory: &Inventory<'a>, node: &'a Object) -> Vec<Change> {
    let boots = inventory.events_about(node).iter().filter_map(|event| Some(boot(event)?.at));
    let starts: Vec<_> = boots.chain(node.created()).collect();
    let ready = node.when("Ready").and_then(|ready| ready.since());
    let back = ready.filter(|&ready| starts.iter().all(|&start| elapsed(start, ready) > START_UP));
    let times = [(ChangeKind::NodeJoined, node.created()), (ChangeKind::NodeReady, back)];
    times.into_iter().filter_map(|(kind, at)| Some(Change::new(kind, node.id(), at?))).collect()
}
