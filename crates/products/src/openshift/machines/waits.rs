//! What Machines and their sets wait for, and what waits for a Machine.

use analysis::Context;
use analysis::waits::Awaited;
use objects::{Object, selector};

use super::Machine;
use crate::kubernetes::{
    DAEMON_SET, DEPLOYMENT, Node, SIGNING_REQUEST, SigningRequest, awaits_cloud, failing_cloud_managers, node_holders,
};
use crate::metal3::HOST;
use crate::openshift::kinds::MACHINE;
use crate::openshift::machine_config::MCO_NAMESPACE;

/// The Deployment that acts on the Machines and sets of a namespace.
pub(crate) fn controllers<'a>(cx: &Context<'a>, object: &Object) -> Option<&'a Object> {
    cx.get(DEPLOYMENT, object.namespace(), "machine-api-controllers")
}

pub(crate) fn machine<'a>(cx: &Context<'a>, machine: Machine<'a>) -> Awaited<'a> {
    if machine.phase() == "Failed" {
        return Vec::new();
    }
    let host = machine.annotation("metal3.io/BareMetalHost").and_then(|path| path.split_once('/'));
    let mut awaited = Vec::from_iter(host.and_then(|(namespace, name)| cx.get(HOST, namespace, name)));
    if machine.phase() != "Provisioned" {
        awaited.extend(controllers(cx, machine.0));
        return awaited;
    }
    // An instance fetches its configuration at its first boot, and its kubelet then asks for a certificate.
    let requests = own_requests(cx, machine);
    if requests.is_empty() {
        let server = cx.get(DAEMON_SET, MCO_NAMESPACE, "machine-config-server");
        awaited.extend(server.filter(|server| server.count("status.numberReady") == 0));
    }
    [awaited, requests].concat()
}

/// The pending requests that may be those of the Machine's kubelet. The approver leaves one exactly when its name fits
/// no Machine, so those count too.
fn own_requests<'a>(cx: &Context<'a>, machine: Machine<'a>) -> Awaited<'a> {
    let pending = cx.all(SIGNING_REQUEST).filter(|request| cx.is_unready(request)).map(SigningRequest);
    let later = pending.filter(|request| request.is_for_client() && request.created() >= machine.created());
    let is_its = |request: &SigningRequest<'a>| machine.host_names().any(|name| request.node() == Some(name));
    let is_stray =
        |request: &SigningRequest<'a>| request.node().is_none_or(|name| !super::approver::is_known(cx, name));
    later.clone().find(is_its).or_else(|| later.clone().find(is_stray)).map(|request| request.0).into_iter().collect()
}

/// The Machines, and the nodes of theirs that are down.
fn with_nodes<'a>(cx: &Context<'a>, machines: impl Iterator<Item = &'a Object>) -> Awaited<'a> {
    let down = |machine| Machine(machine).node(cx).filter(|node| node.down().is_some()).map(|node| node.0);
    machines.flat_map(|machine| [Some(machine), down(machine)]).flatten().collect()
}

pub(crate) fn members<'a>(cx: &Context<'a>, set: &'a Object) -> impl Iterator<Item = &'a Object> {
    cx.within(MACHINE, set.namespace()).filter(move |machine| Machine(machine).set_name() == Some(set.name()))
}

pub(crate) fn machine_set<'a>(cx: &Context<'a>, set: &'a Object) -> Awaited<'a> {
    let mut awaited = with_nodes(cx, members(cx, set).filter(|machine| !machine.is_terminating()));
    awaited.extend(controllers(cx, set));
    if members(cx, set).filter_map(|machine| Machine(machine).node(cx)).any(awaits_cloud) {
        awaited.extend(failing_cloud_managers(cx));
    }
    awaited
}

/// This set replaces one Machine at a time, and so also waits for the old one to go.
pub(crate) fn control_plane_set<'a>(cx: &Context<'a>, set: &'a Object) -> Awaited<'a> {
    with_nodes(cx, cx.within(MACHINE, set.namespace()).filter(|machine| Machine(machine).is_control_plane()))
}

pub(crate) fn health_check<'a>(cx: &Context<'a>, check: &'a Object) -> Awaited<'a> {
    let is_selected = |machine: &&Object| selector::matches(check.at("spec.selector"), machine.labels());
    with_nodes(cx, cx.within(MACHINE, check.namespace()).filter(is_selected))
}

/// A node that is down waits for its Machine if that has failed, as it does when the instance is gone.
pub(crate) fn of_node<'a>(cx: &Context<'a>, node: Node<'a>) -> Awaited<'a> {
    let holders = node_holders(cx, node.0.name()).iter().copied().filter(|_| node.down().is_some());
    holders.filter(|holder| holder.kind() == MACHINE && holder.phase() == "Failed").collect()
}
