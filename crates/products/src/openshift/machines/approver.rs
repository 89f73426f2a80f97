//! The machine approver, which approves a kubelet's certificate only if it fits a Machine.

use std::collections::HashSet;

use analysis::Context;
use analysis::waits::Awaited;
use objects::text::names;

use super::Machine;
use crate::kubernetes::{Approver, DEPLOYMENT, NODE, POD, SigningRequest};
use crate::openshift::kinds::MACHINE;

const NAMESPACE: &str = "openshift-cluster-machine-approver";

/// The reasons that the approver logs.
pub(crate) const LOG_PHRASES: &[&str] = &[
    "failed to find machine with InternalDNS matching [a-z0-9.-]+",
    "DNS name '[a-z0-9.-]+' not in machine names",
    "IP address '[0-9a-f.:]+' not in machine addresses",
    "Ignoring all CSRs as too many recent pending CSRs seen",
];

pub(crate) const APPROVER: Approver = Approver(why_pending);

struct HostNames(HashSet<String>);

/// A request waits for the approver if that is down.
pub(crate) fn awaited<'a>(cx: &Context<'a>) -> Awaited<'a> {
    Vec::from_iter(
        cx.get(DEPLOYMENT, NAMESPACE, "machine-approver").filter(|one| one.count("status.readyReplicas") == 0),
    )
}

/// Whether a node or a Machine has this name.
pub(super) fn is_known(cx: &Context<'_>, name: &str) -> bool {
    let of_machines = cx.remember(String::new(), || {
        HostNames(cx.all(MACHINE).flat_map(|machine| Machine(machine).host_names()).map(String::from).collect())
    });
    of_machines.0.contains(name) || cx.get(NODE, "", name).is_some()
}

fn why_pending<'a>(cx: &Context<'a>, request: SigningRequest<'a>) -> Option<String> {
    let approver = cx.get(DEPLOYMENT, NAMESPACE, "machine-approver");
    if approver.is_some_and(|approver| approver.int("spec.replicas") == Some(0)) {
        return Some("the machine approver is scaled to zero".into());
    }
    let node = request.node()?;
    let pods = cx.within(POD, NAMESPACE).filter(|pod| !pod.name().starts_with("machine-approver-capi"));
    let mut logged = pods.flat_map(|pod| cx.clues(pod, "machine-approver-controller", false));
    let is_about_it = |clue: &&str| match request.is_for_client() {
        _ if clue.starts_with("Ignoring all CSRs") => true,
        true => clue.contains("InternalDNS") && names(clue, node),
        false => clue.contains("not in machine"),
    };
    if let Some(clue) = logged.find(is_about_it) {
        return Some(format!("the machine approver says \"{clue}\""));
    }
    if request.is_for_client() && request.str("spec.username").ends_with("node-bootstrapper") {
        if cx.get(NODE, "", node).is_some() {
            return Some(format!("{node} has lost its certificate, and a node that exists is approved only by hand"));
        }
        let addresses = || cx.all(MACHINE).flat_map(|machine| machine.list("status.addresses"));
        let has_name = addresses().any(|one| one.str("type") == "InternalDNS" && one.str("address") == node);
        return (!has_name && cx.is_complete_everywhere(MACHINE))
            .then(|| format!("no Machine has {node} as its InternalDNS address, so the machine approver leaves it"));
    }
    let has_machine = || cx.all(MACHINE).any(|machine| machine.str("status.nodeRef.name") == node);
    (request.is_for_serving() && cx.is_complete_everywhere(MACHINE) && !has_machine())
        .then(|| format!("{node} has no Machine, so the machine approver leaves it"))
}
