//! The changes that Kubernetes itself records: rollouts, reboots and hand edits.

mod edits;
mod nodes;
mod rollouts;

use analysis::Inventory;
use analysis::history::{self, Chronicle};
use api::history::{Change, ChangeKind};
use objects::Object;

use super::kinds::{CONFIG_MAP, CONTROLLER_REVISION, DAEMON_SET, DEPLOYMENT, EVENT, NODE, POD, SECRET, STATEFUL_SET};
pub(super) use edits::EDITS;

pub(super) const CHRONICLE: Chronicle = Chronicle { own, around, want };

fn own<'a>(inventory: &Inventory<'a>, object: &'a Object) -> Vec<Change> {
    let mut changes = match object.kind() {
        DEPLOYMENT | STATEFUL_SET | DAEMON_SET => rollouts::of(inventory, object),
        NODE => nodes::of(inventory, object),
        EVENT => Vec::from_iter(nodes::boot(object)),
        _ => Vec::new(),
    };
    changes.extend(edits::of(object));
    changes
}

/// A pod can be broken by a reboot or a change of its node, and by an edit of the settings that it is given.
fn around<'a>(inventory: &Inventory<'a>, object: &'a Object) -> Vec<Change> {
    let node = inventory.get(NODE, "", object.str("spec.nodeName")).filter(|_| object.kind() == POD);
    let mut changes = node.map(|node| history::of(inventory, node)).unwrap_or_default();
    changes.retain(|change| matches!(change.kind, ChangeKind::NodeBoot | ChangeKind::NodeJoined));
    for (kind, path) in [(CONFIG_MAP, "refloat.inputs.configMaps"), (SECRET, "refloat.inputs.secrets")] {
        let names = object.strings(path).filter_map(|source| source.split('/').next());
        let sources = names.filter_map(|name| inventory.get(kind, object.namespace(), name));
        let edits = sources.flat_map(edits::of).filter(|change| change.kind != ChangeKind::Creation);
        changes.extend(edits.map(|edit| Change { earlier_works: is_untried(inventory, object, &edit), ..edit }));
    }
    changes
}

/// An edit of settings takes effect when a container starts, which may be days later. It has never been seen to work if
/// this pod fails, and all its replicas that work are older than the edit.
fn is_untried<'a>(inventory: &Inventory<'a>, pod: &'a Object, edit: &Change) -> bool {
    let is_ready = |pod: &Object| pod.kind() == POD && pod.when("Ready").is_some();
    let Some(owner) = inventory.parent(pod).filter(|_| pod.kind() == POD && !is_ready(pod)) else { return false };
    let working = inventory.dependents(owner).iter().filter(|replica| is_ready(replica));
    working.filter_map(|replica| replica.created()).max().is_some_and(|newest| newest < edit.at)
}

fn want(inventory: &Inventory<'_>, namespace: &str) {
    inventory.want_if_served(CONTROLLER_REVISION, namespace);
    inventory.want_if_served(CONFIG_MAP, namespace);
    if namespace.is_empty() {
        // The Events about nodes are kept in this namespace.
        inventory.want_if_served(EVENT, "default");
    }
}
