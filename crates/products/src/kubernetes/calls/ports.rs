//! Whether a Service sends its traffic to a port that its pods serve.
//!
//! A container need not declare the ports on which it listens. So an undeclared target port is a fault only with a
//! second witness: connections that are refused, or proof that the program listens somewhere else.

use std::collections::BTreeSet;

use analysis::Context;
use api::correction::{Answer, Edit, Form, Setting};
use objects::field::{FieldPath, Segment};
use objects::text::{enumerate, mentions};
use objects::{Object, ObjectRef, Value, selector};

use super::{is_headless, selects};
use crate::kubernetes::kinds::SERVICE;
use crate::kubernetes::logs::Logged;
use crate::kubernetes::views::{Backend, Pod, SIDE_PORTS};

/// How many workloads behind one Service are looked at.
const MAX_WORKLOADS: usize = 8;

#[derive(Clone, Debug)]
pub(crate) struct Misrouting {
    /// The Service, or the workload if it listens only on its loopback address.
    pub(crate) culprit: ObjectRef,
    pub(crate) pod: ObjectRef,
    pub(crate) summary: String,
    pub(crate) cure: String,
    /// Whether the pods may yet serve the port, without any sign of it.
    pub(crate) is_doubtful: bool,
    pub(crate) edit: Option<Edit>,
}

/// How a pod fails to serve a port.
enum Flaw {
    UnknownName,
    OtherPort(BTreeSet<u16>),
    OtherProtocol,
    OnlyLoopback,
}

/// What is wrong with one port of a Service. `is_refused` tells that a caller's log shows that it does not work.
pub(crate) fn misrouting<'a>(
    cx: &Context<'a>,
    service: &'a Object,
    port: &'a Value,
    is_refused: bool,
) -> Option<Misrouting> {
    let key = format!("{}/{}/{}/{is_refused}", service.id().path(), port.str("port"), port.str("protocol"));
    cx.remember(key, || work_out(cx, service, port, is_refused)).as_ref().clone()
}

fn work_out<'a>(cx: &Context<'a>, service: &'a Object, port: &'a Value, is_refused: bool) -> Option<Misrouting> {
    let mut owners = BTreeSet::new();
    let ready = Backend::pods(cx, service).map(Pod).filter(|pod| pod.is_ready() && pod.has("spec.containers"));
    let one_of_each =
        ready.filter(|pod| owners.insert(pod.0.main_owner_reference().map_or(pod.0.name(), |owner| owner.str("name"))));
    let verdicts: Vec<(Pod<'a>, Option<Flaw>)> =
        one_of_each.take(MAX_WORKLOADS).map(|pod| (pod, flaw(cx, service, port, pod, is_refused))).collect();
    let works_elsewhere = verdicts.iter().any(|(_, flaw)| flaw.is_none());
    // A pod that lacks a named port is left out of the Service, which does no harm while another has it.
    let is_harmful = |flaw: &&Flaw| !(works_elsewhere && matches!(flaw, Flaw::UnknownName));
    let (pod, flaw) = verdicts.iter().find_map(|(pod, flaw)| Some((*pod, flaw.as_ref().filter(is_harmful)?)))?;

    let (name, target, workload) = (service.name(), target_port(service, port), cx.workload_of(pod.0));
    let sends = format!("Service {name} sends port {} to targetPort {target}", port.str("port"));
    let is_stray = verdicts.iter().any(|(other, flaw)| flaw.is_none() && cx.workload_of(other.0).id() != workload.id());
    let (culprit, summary, cure) = match flaw {
        Flaw::OnlyLoopback => (
            workload,
            format!(
                "{} listens on port {target} only at 127.0.0.1, so Service {name} cannot reach it",
                workload.title()
            ),
            "make its program listen on 0.0.0.0".to_owned(),
        ),
        _ if is_stray => (
            service,
            format!(
                "the selector {} of Service {name} also matches the pods of {}, which do not serve port {target}",
                selector::describe(service.at("spec.selector")),
                workload.title()
            ),
            "narrow its selector to the pods that it is meant for".to_owned(),
        ),
        Flaw::UnknownName => {
            let ports = pod
                .ports()
                .map(|port| port.name.map_or(port.number.to_string(), |name| format!("{name} ({})", port.number)));
            let declared = Some(enumerate(ports)).filter(|ports| !ports.is_empty()).unwrap_or("none".into());
            (
                service,
                format!("{sends}, but its pods have no port of that name; they have {declared}"),
                "correct its targetPort".into(),
            )
        }
        Flaw::OtherPort(served) => {
            let served = enumerate(served.iter().map(u16::to_string));
            (service, format!("{sends}, but its pods listen on {served}"), format!("set its targetPort to {served}"))
        }
        Flaw::OtherProtocol => (
            service,
            format!(
                "Service {name} forwards port {} over {}, but its pods serve {target} over TCP",
                port.str("port"),
                port.str("protocol")
            ),
            "set the protocol of that port to TCP".into(),
        ),
    };
    Some(Misrouting {
        culprit: culprit.id().clone(),
        pod: pod.id().clone(),
        summary,
        cure,
        is_doubtful: !is_refused && matches!(flaw, Flaw::OtherPort(_)),
        edit: edit(service, port, pod, flaw).filter(|_| !is_stray && !is_headless(service)),
    })
}

/// The edit to the Service's port that cures the flaw.
fn edit(service: &Object, port: &Value, pod: Pod<'_>, flaw: &Flaw) -> Option<Edit> {
    let (key, form, fitting) = match flaw {
        Flaw::OnlyLoopback => return None,
        Flaw::OtherProtocol => ("protocol", Form::Word, vec!["TCP".into()]),
        Flaw::OtherPort(served) => ("targetPort", Form::Port, served.iter().map(u16::to_string).collect()),
        Flaw::UnknownName => {
            let declared = pod.ports().map(|own| own.name.map_or(own.number.to_string(), String::from));
            ("targetPort", Form::Port, declared.collect())
        }
    };
    // A port that another of the Service's ports leads to may well be meant for that one alone.
    let is_taken = |value: &String| service.list("spec.ports").iter().any(|other| other.str("targetPort") == value);
    let answer = if fitting.iter().any(is_taken) { Answer::Open(fitting) } else { Answer::sole(fitting) };
    let known_by = if port.text("name").is_some() { "name" } else { "port" };
    let item = Segment::Item { key: known_by.into(), value: port.str(known_by).into() };
    let field = FieldPath::of("spec.ports").then(item).keys(key);
    Some(Edit::Set(Setting { field, form, live: port.text(key).map(String::from), answer, worked_at: None }))
}

pub(super) fn target_port<'v>(service: &Object, port: &'v Value) -> &'v str {
    port.text("targetPort").filter(|_| !is_headless(service)).unwrap_or(port.str("port"))
}

fn numbers(holder: &Object, path: &str) -> BTreeSet<u16> {
    holder.strings(path).filter_map(|number| number.parse().ok()).collect()
}

fn flaw<'a>(cx: &Context<'a>, service: &'a Object, port: &'a Value, pod: Pod<'a>, is_refused: bool) -> Option<Flaw> {
    let target = target_port(service, port);
    let protocol = port.text("protocol").unwrap_or("TCP");
    let by_name = || pod.ports().find(|port| port.name == Some(target)).map(|port| port.number);
    let Some(number) = target.parse::<u16>().ok().or_else(by_name) else { return Some(Flaw::UnknownName) };
    let holder = pod.template_holder(cx);
    let probed = numbers(holder, "refloat.inputs.probedPorts");
    let is_declared = |protocol: &str| pod.ports().any(|port| port.number == number && port.protocol == protocol);
    if protocol != "TCP" {
        let is_tcp_too = |other: &Value| {
            other.get("port") == port.get("port") && other.text("protocol").is_none_or(|name| name == "TCP")
        };
        let shows_tcp = is_refused || probed.contains(&number) || mentions(port.str("name"), &["http", "grpc", "tcp"]);
        let is_wrong = shows_tcp && !is_declared(protocol) && !service.list("spec.ports").iter().any(is_tcp_too);
        return is_wrong.then_some(Flaw::OtherProtocol);
    }
    if probed.contains(&number) || (is_declared("TCP") && !is_refused) {
        return None;
    }
    // Logs are read only once there is a complaint, so that a healthy cluster costs no request.
    let logs = if is_refused || cx.is_asked_about(pod.0) { Logged::while_ready(cx, pod) } else { Vec::new() };
    let listeners: Vec<_> = logs.iter().flat_map(|logged| &logged.listeners).collect();
    let is_told_loopback = |call: &Value| call.str("host") == "127.0.0.1" && call.int("port") == Some(number.into());
    let on_target: Vec<_> = listeners.iter().filter(|listener| listener.port == number).collect();
    let is_loopback = match on_target.is_empty() {
        true => {
            pod.list("spec.containers").len() == 1 && holder.list("refloat.inputs.calls").iter().any(is_told_loopback)
        }
        false => on_target.iter().all(|listener| listener.is_loopback),
    };
    if is_loopback && is_refused {
        return Some(Flaw::OnlyLoopback);
    }
    let told = numbers(holder, "refloat.inputs.ports");
    if !on_target.is_empty() || told.contains(&number) {
        return None;
    }
    let heard: BTreeSet<u16> = listeners.iter().map(|listener| listener.port).collect();
    let declared: BTreeSet<u16> = pod.ports().map(|port| port.number).collect();
    if is_refused {
        let served = [heard, declared, probed].into_iter().find(|ports| !ports.is_empty())?;
        return (!served.contains(&number)).then_some(Flaw::OtherPort(served));
    }
    let is_proven = |port: &u16| probed.contains(port) || told.contains(port) || heard.contains(port);
    let unused: BTreeSet<u16> =
        declared.into_iter().filter(|own| is_proven(own) && !has_own_way(cx, service, port, pod, *own)).collect();
    let is_for_monitoring = mentions(port.str("name"), &["metric"]) || mentions(service.name(), &["metric"]);
    let side_ports = numbers(holder, "refloat.inputs.sidePorts");
    let is_for_health = |own: &u16| {
        side_ports.contains(own)
            || pod.ports().any(|port| port.number == *own && mentions(port.name.unwrap_or_default(), &SIDE_PORTS))
    };
    (!is_for_monitoring && !unused.iter().all(is_for_health)).then_some(Flaw::OtherPort(unused))
}

/// Whether a port of the pod is reached through a Service's port of another number, so that the suspect port is
/// probably meant for something else.
fn has_own_way<'a>(cx: &Context<'a>, service: &'a Object, suspect: &Value, pod: Pod<'a>, number: u16) -> bool {
    let leads_there = |other: &Object, port: &Value| {
        let target = target_port(other, port);
        let is_it =
            target.parse() == Ok(number) || pod.ports().any(|own| own.number == number && own.name == Some(target));
        is_it && port.get("port") != suspect.get("port")
    };
    let mut services =
        cx.within(SERVICE, service.namespace()).filter(|other| selects(other, pod.0) && !is_headless(other));
    services.any(|other| other.list("spec.ports").iter().any(|port| leads_there(other, port)))
}
