//! Whether NetworkPolicies let a call through. Whatever cannot be told from the objects counts as allowed.

use analysis::Context;
use objects::{Object, Value, selector};

use super::Call;
use super::ports::target_port;
use crate::kubernetes::kinds::{NAMESPACE, NETWORK_POLICY, SERVICE};
use crate::kubernetes::views::{Backend, Pod};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Direction {
    Ingress,
    Egress,
}

/// The policy that comes closest to allowing a connection which none allows.
pub(crate) struct Denial<'a> {
    pub(crate) policy: &'a Object,
    pub(crate) is_egress: bool,
    pub(crate) port: String,
    /// The ports on which the policy lets the two pods talk, if it does on any.
    pub(crate) other_ports: Vec<&'a str>,
}

/// The pod at the far end of a connection. It is unknown for a name server that was not read.
#[derive(Clone, Copy)]
struct Connection<'a> {
    peer: Option<Pod<'a>>,
    server: Option<Pod<'a>>,
    port: Option<u16>,
    protocol: &'a str,
}

/// What keeps `client` from reaching the pods behind the Service that it calls.
pub(crate) fn denial<'a>(cx: &Context<'a>, client: Pod<'a>, call: &Call<'a>) -> Option<Denial<'a>> {
    let service = call.service()?;
    let server = Backend::pods(cx, service).map(Pod).find(|pod| pod.is_ready() && !pod.flag("spec.hostNetwork"))?;
    let target = call.service_port().map(|port| target_port(service, port)).unwrap_or_default();
    let port =
        target.parse().ok().or_else(|| server.ports().find(|port| port.name == Some(target)).map(|port| port.number));
    let protocol = call.service_port().and_then(|port| port.text("protocol")).unwrap_or("TCP");
    let connection = |peer| Connection { peer: Some(peer), server: Some(server), port, protocol };
    if client.flag("spec.hostNetwork") {
        return None;
    }
    refusal(cx, client, Direction::Egress, connection(server))
        .or_else(|| refusal(cx, server, Direction::Ingress, connection(client)))
}

/// What keeps `client` from reaching the cluster's name server.
pub(crate) fn denial_of_dns<'a>(cx: &Context<'a>, client: Pod<'a>) -> Option<Denial<'a>> {
    // A policy counts the port of the pod, and OpenShift's name server listens on 5353 behind its Service.
    let port =
        if cx.is_distribution() || cx.get(SERVICE, "openshift-dns", "dns-default").is_some() { 5353 } else { 53 };
    let connection = Connection { peer: None, server: None, port: Some(port), protocol: "UDP" };
    Some(client)
        .filter(|client| !client.flag("spec.hostNetwork"))
        .and_then(|client| refusal(cx, client, Direction::Egress, connection))
}

fn refusal<'a>(cx: &Context<'a>, pod: Pod<'a>, direction: Direction, connection: Connection<'a>) -> Option<Denial<'a>> {
    let (kind, rules, peers) = match direction {
        Direction::Ingress => ("Ingress", "spec.ingress", "from"),
        Direction::Egress => ("Egress", "spec.egress", "to"),
    };
    let isolates = |policy: &&Object| {
        let covers = match policy.list("spec.policyTypes") {
            [] => direction == Direction::Ingress || policy.has(rules),
            kinds => kinds.iter().any(|one| one.as_str() == kind),
        };
        covers && selector::matches(policy.at("spec.podSelector"), pod.labels())
    };
    cx.want_if_served(NETWORK_POLICY, pod.namespace());
    let policies: Vec<&'a Object> = cx.within(NETWORK_POLICY, pod.namespace()).filter(isolates).collect();
    let rules_for_peer = |policy: &'a Object| {
        let admits = move |entry: &Value| match connection.peer {
            Some(peer) => admits_peer(cx, policy, entry, peer),
            // The name server is in a namespace of its own.
            None => entry.has("namespaceSelector") || entry.has("ipBlock"),
        };
        policy.list(rules).iter().filter(move |rule| rule.list(peers).is_empty() || rule.list(peers).iter().any(admits))
    };
    let admits_port =
        |rule: &Value| rule.list("ports").is_empty() || rule.list("ports").iter().any(|entry| connection.fits(entry));
    if policies.iter().any(|policy| rules_for_peer(policy).any(admits_port)) {
        return None;
    }
    // A policy with rules is more likely meant to allow the call than one that denies all.
    let policy = policies
        .into_iter()
        .max_by_key(|policy| (rules_for_peer(policy).next().is_some(), policy.list(rules).len(), policy.created()))?;
    let other_ports =
        rules_for_peer(policy).flat_map(|rule| rule.list("ports")).filter_map(|entry| entry.text("port")).collect();
    let port = connection.port.map_or("its port".into(), |port| format!("port {port}"));
    Some(Denial { policy, is_egress: direction == Direction::Egress, port, other_ports })
}

fn admits_peer<'a>(cx: &Context<'a>, policy: &Object, entry: &Value, peer: Pod<'a>) -> bool {
    if entry.has("ipBlock") {
        return true;
    }
    let is_in_namespace = match entry.get("namespaceSelector") {
        Value::Null => peer.namespace() == policy.namespace(),
        wanted => cx.get(NAMESPACE, "", peer.namespace()).is_none_or(|namespace| {
            let mut labels = namespace.labels().clone();
            labels.set("kubernetes.io/metadata.name", namespace.name().into());
            selector::matches(wanted, &labels)
        }),
    };
    is_in_namespace && (!entry.has("podSelector") || selector::matches(entry.get("podSelector"), peer.labels()))
}

impl Connection<'_> {
    fn fits(self, entry: &Value) -> bool {
        let (Some(port), Some(wanted)) = (self.port, entry.text("port")) else {
            return entry.text("protocol").unwrap_or("TCP") == self.protocol;
        };
        let is_port = match wanted.parse::<i64>() {
            Ok(first) => (first..=entry.int("endPort").unwrap_or(first)).contains(&port.into()),
            Err(_) => self
                .server
                .is_none_or(|server| server.ports().any(|own| own.name == Some(wanted) && own.number == port)),
        };
        is_port && entry.text("protocol").unwrap_or("TCP") == self.protocol
    }
}
