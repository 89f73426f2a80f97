//! What the policies, their operands and GPU workloads wait for.

use analysis::Context;
use analysis::waits::Awaited;
use objects::{Object, selector};

use super::driver_upgrade::upgrade_has_failed;
use super::kinds::{GPU_DRIVER, GPU_POLICY, NIC_NODE_POLICY, NIC_POLICY};
use super::views::{GpuPolicy, WAITING_FOR_MOFED, is_gpu_driver_pod, is_ofed_pod, ofed_pods};
use crate::kubernetes::{Container, DAEMON_SET, DEPLOYMENT, NODE, Node, POD, Pod, pods_on};
use crate::olm::SUBSCRIPTION;

pub(super) fn edges<'a>(cx: &Context<'a>, object: &'a Object) -> Awaited<'a> {
    match object.kind() {
        NODE if upgrade_has_failed(Node(object)) => pods_on(cx, object.name())
            .iter()
            .copied()
            .filter(|pod| is_gpu_driver_pod(pod) || is_ofed_pod(pod))
            .collect(),
        _ if object.is_terminating() => Vec::new(),
        POD => pod(cx, Pod(object)),
        _ => policy(cx, object),
    }
}

/// The init container in which a GPU driver pod waits for the network driver.
pub(crate) fn awaits_mofed<'a>(cx: &Context<'a>, pod: Pod<'a>) -> Option<Container<'a>> {
    let waiting = pod.containers().filter(|container| container.is_init && container.is_running());
    let wants_rdma = || GpuPolicy::of_pod(cx, pod.0).is_some_and(GpuPolicy::wants_rdma);
    waiting.into_iter().find(|container| match container.name() {
        "mofed-validation" => true,
        "k8s-driver-manager" => {
            cx.clues(pod.0, container.name(), false).any(|clue| clue == WAITING_FOR_MOFED) || wants_rdma()
        }
        _ => false,
    })
}

/// The NicNodePolicies that install MOFED on the pod's node. If the node was not read, all that install it count.
pub(super) fn node_policies<'a>(cx: &Context<'a>, pod: Pod<'a>) -> Awaited<'a> {
    let node = cx.get(NODE, "", pod.str("spec.nodeName"));
    let covers =
        |policy: &Object| node.is_none_or(|node| selector::has_all(policy.at("spec.nodeSelector"), node.labels()));
    cx.all(NIC_NODE_POLICY).filter(|policy| policy.has("spec.ofedDriver") && covers(policy)).collect()
}

fn pod<'a>(cx: &Context<'a>, pod: Pod<'a>) -> Awaited<'a> {
    let mut awaited = Vec::new();
    if awaits_mofed(cx, pod).is_some() && !GpuPolicy::of_pod(cx, pod.0).is_some_and(GpuPolicy::uses_host_mofed) {
        awaited = node_policies(cx, pod);
        if awaited.is_empty() {
            awaited.extend(cx.get(NIC_POLICY, "", "nic-cluster-policy"));
        }
    }
    // The GPU operator's other operands each wait in a validation container for the driver on their node.
    let validates = |container: Container<'_>| container.is_init && container.name().ends_with("-validation");
    if pod.containers().any(validates) {
        let neighbours = pods_on(cx, pod.0.str("spec.nodeName")).iter().copied();
        awaited.extend(neighbours.filter(|other| other.namespace() == pod.namespace() && is_gpu_driver_pod(other)));
    }
    let offered = |resource| cx.all(NODE).any(|node| Node(node).offers(resource));
    if pod.unschedulable().is_some()
        && pod.gpu_request().is_some_and(|resource| resource.starts_with("nvidia.com/") && !offered(resource))
    {
        awaited.extend(GpuPolicy::in_force(cx).chain(cx.all(GPU_DRIVER)));
    }
    awaited
}

fn policy<'a>(cx: &Context<'a>, object: &'a Object) -> Awaited<'a> {
    match object.kind() {
        NIC_POLICY | NIC_NODE_POLICY => ofed_pods(cx, object),
        GPU_DRIVER => cx.dependents(object).to_vec(),
        GPU_POLICY if GpuPolicy(object).found_no_gpus() => {
            let parts = [SUBSCRIPTION, DEPLOYMENT, DAEMON_SET].into_iter().flat_map(|kind| cx.all(kind));
            parts
                .filter(|part| {
                    part.name().split('-').any(|word| word == "nfd") || part.name().contains("node-feature-discovery")
                })
                .collect()
        }
        GPU_POLICY => cx
            .within(DAEMON_SET, object.str("status.namespace"))
            .filter(|set| set.name().starts_with("nvidia-"))
            .chain(cx.all(GPU_DRIVER))
            .collect(),
        _ => Vec::new(),
    }
}
