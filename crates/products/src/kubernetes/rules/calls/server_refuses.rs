use std::collections::BTreeMap;

use analysis::logs::{Class, Protocol};
use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use objects::Object;

use crate::kubernetes::calls::{Call, FailedCalls};
use crate::kubernetes::kinds::{JOB, POD, SERVICE};
use crate::kubernetes::views::Backend;

pub(super) const RULE: Rule = Rule {
    id: "server-refuses",
    title: "A server refuses writes or connections",
    detects: "A log that says that a database or the like is read-only, is full, or has too many connections. The \
              server is found by the address in the log, by the workload's own addresses, or by its usual port. All \
              its clients are one cause. A client that writes to a Service for replicas is the cause itself.",
    why: "The server stays ready, and only its clients fail.",
    repair: "Make the server take writes, or call its primary. Raise its limit of connections, or shrink the pools.",
    subjects: Subjects::Unready(&[POD, JOB]),
    check: Check::One(check),
};

const REPLICA_WORDS: [&str; 9] =
    ["replica", "replicas", "read", "readonly", "ro", "slave", "follower", "secondary", "standby"];

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let failed = FailedCalls::of(cx, object)?;
    let (refuses, cure) = match failed.logged.class()? {
        Class::ReadOnlyServer => {
            ("is read-only, and refuses the writes", "make it take writes again, or point its clients at the primary")
        }
        Class::FullStore => {
            ("is full, and refuses the writes", "give it more memory or disk, or let it evict old data")
        }
        Class::FullServer => (
            "has too many connections, and refuses those",
            "raise its limit of connections (max_connections), or shrink its clients' pools",
        ),
        _ => return None,
    };
    let (pod, client) = (failed.logged.pod, cx.workload_of(object));
    if let Some(finding) = failed
        .calls
        .first()
        .filter(|_| failed.logged.class() == Some(Class::ReadOnlyServer))
        .and_then(|call| to_replica(cx, call))
    {
        return Some(failed.logged.quote(cx, finding));
    }
    let pods = failed.calls.iter().filter_map(Call::service).filter_map(|service| Backend::pods(cx, service).next());
    let servers: BTreeMap<_, _> =
        pods.map(|pod| cx.workload_of(pod)).map(|workload| (workload.id(), workload)).collect();
    let is_server = pod.ports().any(|port| Protocol::on_port(port.number).is_some());
    let server = if is_server { client } else { servers.values().next().copied().filter(|_| servers.len() == 1)? };
    let whose = if server.id() == client.id() { "its clients".into() } else { client.title() };
    let finding = Finding::on(server, format!("{} {refuses} of {whose}", server.title()))
        .stuck()
        .field(server, "status.readyReplicas");
    let finding = finding.with(failed.calls.first().filter(|_| !is_server), |finding, call| call.cite(finding));
    Some(failed.logged.quote(cx, finding).change(cure))
}

/// A replica is read-only by design, so a write to one is the caller's mistake.
fn to_replica<'a>(cx: &Context<'a>, call: &Call<'a>) -> Option<Finding<'a>> {
    let is_for_replicas = |service: &Object| service.name().split('-').any(|word| REPLICA_WORDS.contains(&word));
    let called = call.service().filter(|service| call.source.is_some() && is_for_replicas(service))?;
    let port_of = |service: &'a Object| service.list("spec.ports").first().map(|port| port.get("port"));
    let primary = cx
        .within(SERVICE, called.namespace())
        .find(|other| !is_for_replicas(other) && port_of(other) == port_of(called))?;
    let (holder, place) = call.source?;
    let summary = format!(
        "{} writes to Service {}, which leads to a read-only replica; {} may be the primary",
        call.caller.title(),
        called.name(),
        primary.name()
    );
    Some(
        call.cite(Finding::on(call.caller, summary))
            .stuck()
            .change_of(holder, format!("make {place} name the primary")),
    )
}
