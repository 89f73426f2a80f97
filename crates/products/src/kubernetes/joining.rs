//! What pods wait for while nodes have joined only halfway.

use analysis::Context;
use analysis::waits::Awaited;
use objects::{Object, ObjectRef};

use super::kinds::{DAEMON_SET, DEPLOYMENT, NODE, POD, SIGNING_REQUEST};
use super::scheduling::lacks_a_node;
use super::signing::SigningRequest;
use super::views::{Node, Pod};

const CLOUD_MANAGER: &str = "cloud-controller-manager";

struct CloudManagers(Vec<ObjectRef>);

/// Whether the node still has the taint that the cloud controller manager removes.
pub(crate) fn awaits_cloud(node: Node<'_>) -> bool {
    node.taint_keys().any(|key| key == "node.cloudprovider.kubernetes.io/uninitialized")
}

/// The cloud controller managers that are failing, if a node waits for one.
pub(crate) fn failing_cloud_managers<'a>(cx: &Context<'a>) -> Awaited<'a> {
    let found = cx.remember(String::new(), || {
        let is_awaited = cx.all(NODE).map(Node).any(awaits_cloud);
        let workloads = cx.all(DEPLOYMENT).chain(cx.all(DAEMON_SET)).filter(|one| is_awaited && cx.is_failing(one));
        CloudManagers(workloads.filter(|one| one.name().contains(CLOUD_MANAGER)).map(|one| one.id().clone()).collect())
    });
    found.0.iter().filter_map(|id| cx.object(id)).collect()
}

pub(super) fn edges<'a>(cx: &Context<'a>, object: &'a Object) -> Awaited<'a> {
    if object.kind() != POD || object.is_terminating() {
        return Vec::new();
    }
    if object.name().contains("metrics-server") && object.phase() == "Running" {
        // It turns ready only once it has scraped a kubelet, which takes that kubelet's serving certificate.
        return cx.all(SIGNING_REQUEST).filter(|request| SigningRequest(request).is_for_serving()).collect();
    }
    let mut managers = failing_cloud_managers(cx);
    managers.retain(|_| !object.name().contains(CLOUD_MANAGER) && lacks_a_node(cx, Pod(object)));
    managers
}
