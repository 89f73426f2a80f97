use jiff::Timestamp;
use model::kinds::*;
use model::selector::{lasting_taints, pod_fits, pod_selects};
use model::text::mentions;
use model::views::{App, Backend, Node, Pod};
use model::{Object, ObjectRef};

use super::Awaited;
use crate::context::Context;

/// What a controller has made for the object. Old pods on their way out do not hold it, except in a
/// StatefulSet or DaemonSet, which cannot replace one until it is gone.
pub(super) fn parts<'a>(cx: &Context<'a>, owner: &'a Object) -> Awaited<'a> {
    let waits_for_leavers = matches!(owner.kind(), STATEFUL_SET | DAEMON_SET);
    let parts: Awaited<'a> =
        cx.dependents(owner).iter().copied().filter(|part| waits_for_leavers || !part.is_terminating()).collect();
    if parts.is_empty() && owner.kind().is_workload() {
        cx.knows(POD, owner.namespace());
    }
    parts
}

/// The workloads and pods that should be serving a Service that has no endpoints.
pub(crate) fn behind<'a>(cx: &Context<'a>, backend: Backend<'a>) -> Awaited<'a> {
    let Backend::NoEndpoints(service) = backend else { return Vec::new() };
    let workloads: Awaited<'a> = Backend::workloads(cx, service).filter(|workload| cx.is_unready(workload)).collect();
    if workloads.is_empty() { Backend::pods(cx, service).collect() } else { workloads }
}

pub(super) fn pod<'a>(cx: &Context<'a>, pod: Pod<'a>) -> Awaited<'a> {
    let mut awaited: Awaited<'a> = pod.claim_names().filter_map(|name| cx.get(CLAIM, pod.namespace(), &name)).collect();
    // A claim that waits for its first consumer is waiting for this pod, not the other way round.
    awaited.retain(|claim| cx.is_failing(claim));
    awaited.extend(dead_node(cx, pod).into_iter().chain(config_producer(cx, pod.0)));
    if let Some(scheduled) = pod.unschedulable() {
        let fragments = ["were unschedulable", "node.kubernetes.io/", "untolerated taint(s)"];
        if mentions(scheduled.message(), &fragments) || scheduled.message().is_empty() {
            awaited.extend(cx.all(NODE).filter(|node| {
                is_out_of_service(cx, Node(node)) && would_suit(pod, node) && !went_later(Node(node), scheduled.since())
            }));
        }
    }
    awaited
}

/// The pod's node, if its kubelet has stopped reporting.
pub(crate) fn dead_node<'a>(cx: &Context<'a>, pod: Pod<'a>) -> Option<&'a Object> {
    cx.get(NODE, "", pod.str("spec.nodeName")).filter(|node| Node(node).down().is_some())
}

fn is_out_of_service(cx: &Context<'_>, node: Node<'_>) -> bool {
    cx.is_unready(node.0) && (node.is_cordoned() || node.down().is_some() || node.pressure().is_some())
}

/// Whether the node was still in service well after the pod had found no place.
fn went_later(node: Node<'_>, unschedulable_since: Option<Timestamp>) -> bool {
    const SLACK_SECONDS: u64 = 600;
    let starts = [node.cordoned_since(), node.down().or(node.pressure()).and_then(|condition| condition.since())];
    let is_undated = node.is_cordoned() && node.cordoned_since().is_none();
    let went = starts.into_iter().flatten().min().filter(|_| !is_undated);
    unschedulable_since.zip(went).is_some_and(|(pod, node)| model::time::elapsed(pod, node).as_secs() > SLACK_SECONDS)
}

/// What should be making the Secret or ConfigMap that the pod misses, and is failing to: a controller's resource,
/// or an app whose sync had it refused.
pub(crate) fn config_producer<'a>(cx: &Context<'a>, pod: &'a Object) -> Option<&'a Object> {
    let missing = crate::messages::missing_config(cx, pod)?;
    let makes_it =
        |object: &&Object| missing.kind == SECRET && object.strings("refloat.secrets").any(|name| name == missing.name);
    let wanted = ObjectRef::new(missing.kind, pod.namespace(), missing.name);
    let was_refused =
        |app: &App<'a>| app.is_failing() && app.deploys_to(cx) && app.failed_results().any(|row| row.id() == wanted);
    let app = || cx.all(APPLICATION).map(App).find(was_refused).map(|app| app.0);
    cx.contents(pod.namespace()).filter(makes_it).find(|producer| cx.is_unready(producer)).or_else(app)
}

/// Whether the pod could run on the node once that is back in service.
fn would_suit(pod: Pod<'_>, node: &Object) -> bool {
    let has_gpus = |resource| node.has("status.allocatable") && !node.at("status.allocatable").get(resource).is_null();
    pod_selects(pod.0, node)
        && pod_fits(pod.0, node)
        && lasting_taints(pod.0, node).next().is_none()
        && pod.gpu_request().is_none_or(has_gpus)
}
