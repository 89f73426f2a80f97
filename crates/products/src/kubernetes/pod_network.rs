//! The network plugin, without which no pod on a node starts and the node itself is not ready.

use analysis::Context;
use analysis::waits::Awaited;
use objects::Object;
use objects::text::mentions;

use super::views::{Pod, pods_on};

/// Parts of the names of the DaemonSets that run a network plugin.
const PLUGINS: [&str; 13] = [
    "calico-node",
    "canal",
    "cilium",
    "flannel",
    "weave-net",
    "antrea-agent",
    "kube-router",
    "kindnet",
    "aws-node",
    "ovnkube-node",
    "sdn",
    "multus",
    "cni",
];

/// The kubelet's report that it cannot make the sandbox for which a pod still waits.
pub(crate) fn sandbox_failure<'a>(cx: &Context<'a>, pod: Pod<'a>) -> Option<&'a Object> {
    let is_waiting = pod.awaits_kubelet() && pod.when("PodReadyToStartContainers").is_none();
    let events = if is_waiting { pod.current_events(cx) } else { Vec::new() };
    events.into_iter().find(|event| matches!(event.str("reason"), "FailedCreatePodSandBox" | "NetworkNotReady"))
}

pub(crate) fn is_about_network(message: &str) -> bool {
    mentions(
        message,
        &["setup network for", "pod network sandbox", "network plugin", "networkpluginnotready", "cni plugin"],
    )
}

pub(crate) fn is_plugin(pod: Pod<'_>) -> bool {
    let set = pod.main_owner_reference().filter(|owner| owner.str("kind") == "DaemonSet");
    set.is_some_and(|set| mentions(set.str("name"), &PLUGINS) && !set.str("name").contains("termination"))
}

/// The unready pods of the network plugin on a node.
pub(crate) fn failing_plugins<'a>(cx: &Context<'a>, node: &'a str) -> Awaited<'a> {
    pods_on(cx, node).iter().copied().filter(|pod| cx.is_unready(pod) && is_plugin(Pod(pod))).collect()
}
