//! What the built-in kinds wait for, and what any custom resource waits for by convention.

use analysis::waits::{Awaited, WaitsFor};
use analysis::{Context, Extension};
use objects::{Object, ObjectRef};

use super::calls;
use super::drain::NodeHolds;
use super::installers::providers;
use super::kinds::{CLAIM, DAEMON_SET, KindRole, NODE, POD, SECRET, SIGNING_REQUEST, STATEFUL_SET};
use super::messages::{FailureLog, failures, missing_config, uncallable_webhook, unconvertible_kind};
use super::pod_network::{failing_plugins, is_about_network, is_plugin, sandbox_failure};
use super::scheduling::{awaited_nodes, dead_schedulers};
use super::secret_makers::makers_of_secret;
use super::signing::SigningRequest;
use super::views::{Backend, Budget, Node, Pod, Webhook, pods_on};

/// What a controller has made for the object. Old pods on their way out do not hold it, except in a
/// StatefulSet or DaemonSet, which cannot replace one until it is gone.
pub(crate) fn parts<'a>(cx: &Context<'a>, owner: &'a Object) -> Awaited<'a> {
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
    awaited.extend(awaited_nodes(cx, pod));
    awaited
}

/// The other workloads that a pod cannot do without: those that it calls, its scheduler and its network plugin.
pub(super) fn relied_on_by_pod<'a>(cx: &Context<'a>, pod: Pod<'a>) -> Awaited<'a> {
    let mut awaited = [calls::awaited(cx, pod.0), dead_schedulers(cx, pod)].concat();
    if sandbox_failure(cx, pod).is_some_and(|event| is_about_network(event.str("message"))) {
        awaited.extend(failing_plugins(cx, pod.0.str("spec.nodeName")));
    }
    awaited
}

/// The pod's node, if that is not ready. A node that lacks only its network waits for the plugin's pod instead.
pub(crate) fn dead_node<'a>(cx: &Context<'a>, pod: Pod<'a>) -> Option<&'a Object> {
    let node = cx.get(NODE, "", pod.str("spec.nodeName"))?;
    Node(node).down().filter(|ready| !(is_about_network(ready.message()) && is_plugin(pod))).map(|_| node)
}

/// Finds an object that has failed to apply a Secret or ConfigMap which does not exist.
pub(crate) struct ConfigSource(pub(crate) for<'a> fn(&Context<'a>, &ObjectRef) -> Option<&'a Object>);
impl Extension for ConfigSource {}

/// What should be making the Secret or ConfigMap that the pod misses, and is failing to.
pub(crate) fn config_producer<'a>(cx: &Context<'a>, pod: &'a Object) -> Option<&'a Object> {
    let missing = missing_config(cx, pod)?;
    let makers = if missing.kind == SECRET { makers_of_secret(cx, pod.namespace(), missing.name) } else { Vec::new() };
    let producer = makers.into_iter().find(|producer| cx.is_unready(producer));
    let wanted = ObjectRef::new(missing.kind, pod.namespace(), missing.name);
    producer.or_else(|| cx.registry.extensions().find_map(|ConfigSource(find)| find(cx, &wanted)))
}

pub(super) fn node<'a>(cx: &Context<'a>, object: &'a Object) -> Awaited<'a> {
    let node = Node(object);
    let mut awaited = Vec::new();
    // Once the node is drained, all that is left is for its deleted Machine to go.
    let drained_for = node.holds(cx).into_iter().filter(|hold| !hold.is_evicting()).filter_map(|hold| hold.request);
    awaited.extend(drained_for.filter(|request| request.is_terminating()));
    if node.is_draining(cx) {
        let budgets = node.refusing_budgets(cx, |pod| node.is_evicting(cx, pod));
        awaited.extend(budgets.into_iter().map(|(budget, _)| budget.0));
        // A pod that is leaving within its own grace period only shows that the drain advances, so only overdue pods
        // count.
        let overdue = |pod: &&&'a Object| {
            pod.is_terminating()
                && node.is_evicting(cx, Pod(pod))
                && cx.age(pod.deleted()).is_none_or(|late| late.as_secs() > 300)
        };
        awaited.extend(pods_on(cx, node.0.name()).iter().filter(overdue).filter(|_| node.down().is_none()));
    }
    if node.down().is_some_and(|ready| is_about_network(ready.message())) {
        awaited.extend(failing_plugins(cx, object.name()));
    }
    if node.down().is_some() {
        let renewals = cx.all(SIGNING_REQUEST).filter(|request| SigningRequest(request).is_for_client());
        awaited.extend(renewals.filter(|request| SigningRequest(request).node() == Some(node.name())));
    }
    awaited
}

/// A budget waits for its unready pods if it would allow an eviction once they are ready.
pub(super) fn budget<'a>(cx: &Context<'a>, budget: Budget<'a>) -> Awaited<'a> {
    if budget.count("status.expectedPods") <= budget.count("status.desiredHealthy") {
        return Vec::new();
    }
    budget.pods(cx).map(|pod: Pod<'a>| pod.0).collect()
}

pub(super) fn webhooks<'a>(cx: &Context<'a>, configuration: &'a Object) -> Awaited<'a> {
    let dead = Webhook::of(configuration).filter(|webhook| webhook.is_dead(cx));
    dead.flat_map(|webhook| behind(cx, Backend::behind(cx, webhook.service()))).collect()
}

/// A custom resource with no waits of its own waits for the installed operator that provides its kind.
pub(super) fn installed_operator<'a>(cx: &Context<'a>, object: &'a Object) -> Awaited<'a> {
    let kind = object.kind();
    if object.is_terminating() || kind.is_built_in() || cx.registry.extension_of::<WaitsFor>(kind).is_some() {
        return Vec::new();
    }
    providers(cx, kind)
}

/// A write or a list that failed on a webhook waits for that webhook's server.
pub(crate) fn named_in_failures<'a>(cx: &Context<'a>, object: &'a Object) -> Awaited<'a> {
    let mut awaited = Vec::new();
    if !cx.is_unready(object) || !(FailureLog::of(object).is_local)(cx, object) {
        return awaited;
    }
    for message in failures(cx, object) {
        awaited.extend(uncallable_webhook(cx, message.text).map(|webhook| webhook.configuration));
        if let Some(crd) = unconvertible_kind(message.text).and_then(|kind| cx.definition(kind)) {
            awaited.extend(conversion_server(cx, crd));
        }
    }
    awaited
}

/// The workloads that should be serving a CRD's conversion webhook.
pub(crate) fn conversion_server<'a>(cx: &Context<'a>, crd: &'a Object) -> Awaited<'a> {
    cx.want_definition(crd);
    behind(cx, Backend::behind(cx, crd.at("spec.conversion.webhook.clientConfig.service")))
}
