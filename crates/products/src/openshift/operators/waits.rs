//! What a ClusterOperator waits for.

use std::collections::BTreeSet;

use analysis::Context;
use analysis::waits::Awaited;
use objects::text::{mentions, names};
use objects::{Kind, Object, Value};

use super::{complaints, dependencies, resource_kinds};
use crate::kubernetes::{
    DAEMON_SET, DEPLOYMENT, JOB, NODE, Node, POD, Pod, SIGNING_REQUEST, STATEFUL_SET, SigningRequest,
};
use crate::openshift::kinds::{CLUSTER_OPERATOR, CONTROL_PLANE_SET, CREDENTIALS_REQUEST, INGRESS_CONTROLLER, POOL};

pub(crate) fn cluster_operator<'a>(cx: &Context<'a>, operator: &'a Object) -> Awaited<'a> {
    let complaints = complaints(operator);
    let mut awaited = managed(cx, operator.name(), &complaints);
    awaited.extend(cx.all(NODE).filter(|node| cx.is_unready(node) && names(&complaints, node.name())));
    if mentions(&complaints, &["tls: internal error"]) {
        // That is a kubelet's answer while it has no serving certificate.
        awaited.extend(cx.all(SIGNING_REQUEST).filter(|request| SigningRequest(request).is_for_serving()));
    }
    if awaited.iter().all(|object| !cx.is_unready(object)) {
        awaited.extend(nodes_without_replica(cx, &complaints));
    }
    awaited.extend(dependencies::of(cx, operator, &complaints));
    awaited
}

/// What is failing of all that the operator with this name manages.
pub(super) fn managed<'a>(cx: &Context<'a>, name: &str, complaints: &str) -> Awaited<'a> {
    let related = cx.get(CLUSTER_OPERATOR, "", name).map_or(&[][..], |operator| operator.list("status.relatedObjects"));
    let listed = related.iter().filter(|entry| entry.str("resource") == "namespaces").map(|entry| entry.str("name"));
    // An operator that has never run lists nothing.
    let base = name.trim_start_matches("openshift-");
    let usual = [
        format!("openshift-{base}"),
        format!("openshift-{base}-operator"),
        format!("openshift-cluster-{base}-operator"),
    ];
    let namespaces: BTreeSet<&str> = listed.chain(usual.iter().map(String::as_str)).collect();

    let kinds = [DEPLOYMENT, DAEMON_SET, STATEFUL_SET, POD];
    let contents =
        namespaces.iter().flat_map(|namespace| kinds.into_iter().flat_map(|kind| cx.within(kind, namespace)));
    // Only objects that no other workload or catalog has made count. A pod is reached through its own workload.
    let mut awaited: Awaited<'a> = contents.filter(|object| cx.workload_of(object).id() == object.id()).collect();
    if mentions(complaints, &["job"]) {
        awaited.extend(namespaces.iter().flat_map(|namespace| cx.within(JOB, namespace)));
    }
    awaited.extend(related.iter().flat_map(|entry| meant_by(cx, entry, &namespaces, complaints)));
    match name {
        "machine-config" => awaited.extend(cx.all(POOL)),
        "ingress" => awaited.extend(cx.all(INGRESS_CONTROLLER)),
        "control-plane-machine-set" => awaited.extend(cx.all(CONTROL_PLANE_SET)),
        "cloud-credential" => {
            cx.want_if_served(CREDENTIALS_REQUEST, "");
            awaited.extend(cx.all(CREDENTIALS_REQUEST));
        }
        _ => {}
    }
    awaited.retain(|object| cx.is_failing(object));
    awaited
}

/// The objects behind an entry of `relatedObjects`. An entry without a name lists a whole kind for must-gather, such as
/// all nodes. Of those, only the operator's own count, and those that it complains of.
fn meant_by<'a>(cx: &Context<'a>, entry: &Value, namespaces: &BTreeSet<&str>, complaints: &str) -> Awaited<'a> {
    let (group, resource) = (entry.str("group"), entry.str("resource"));
    // Some operators give the kind in place of its plural.
    let is_it =
        |kind: &Kind<'_>| kind.group == group && (kind.name == resource || cx.resource(*kind).plural == resource);
    // An operator's own resource waits for the ClusterOperator, and a connectivity check is a mere measurement.
    let is_managed =
        |kind: &Kind<'_>| resource_kinds::operator_of(*kind).is_none() && kind.name != "PodNetworkConnectivityCheck";
    let Some(kind) = cx.kinds().find(is_it).filter(is_managed) else { return Vec::new() };
    let is_meant = |object: &&Object| match entry.text("name") {
        Some(name) => object.name() == name && ["", entry.str("namespace")].contains(&object.namespace()),
        None if object.namespace().is_empty() => group.ends_with(".openshift.io") || names(complaints, object.name()),
        None => namespaces.contains(object.namespace()) || object.namespace() == entry.str("namespace"),
    };
    cx.all(kind).filter(|object| cx.is_failing(object)).filter(is_meant).collect()
}

/// The nodes that are down, if the operator misses one of the pods that it runs on each node. A dump may lack
/// those pods.
fn nodes_without_replica<'a>(cx: &Context<'a>, complaints: &str) -> Awaited<'a> {
    let on_each_node = mentions(complaints, &["daemonset", "daemon set", "available dns pods", "node-resolver"]);
    let on_control_plane = mentions(complaints, &["requested instances are unavailable", "members are available"]);
    let runs_one =
        |node: &Object| on_each_node || (on_control_plane && node.label("node-role.kubernetes.io/master").is_some());
    cx.all(NODE).filter(|node| Node(node).down().is_some() && runs_one(node)).collect()
}

/// The platform's pods that fail only because another part does.
pub(crate) fn of_pod<'a>(cx: &Context<'a>, pod: Pod<'a>) -> Awaited<'a> {
    if !pod.namespace().starts_with("openshift-") || pod.phase() != "Running" {
        return Vec::new();
    }
    // The console turns ready only once it has reached the OAuth server, through that one's route.
    if pod.namespace() == "openshift-console" && pod.label("component") == Some("ui") {
        let authentication = cx.get(CLUSTER_OPERATOR, "", "authentication");
        return Vec::from_iter(authentication.filter(|operator| operator.when_not("Available").is_some()));
    }
    // A guard's only work is to probe the static pod on its node.
    let guarded = pod.name().split_once("-guard-").filter(|_| pod.label("app") == Some("guard"));
    Vec::from_iter(guarded.and_then(|(operand, node)| cx.get(POD, pod.namespace(), &format!("{operand}-{node}"))))
}
