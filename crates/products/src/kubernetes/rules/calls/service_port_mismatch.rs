use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use objects::Object;

use crate::kubernetes::calls::{Call, FailedCalls, Misrouting, misrouting};
use crate::kubernetes::kinds::{JOB, POD, SERVICE};
use crate::kubernetes::views::Pod;

pub(super) const RULE: Rule = Rule {
    id: "service-port-mismatch",
    title: "A Service sends traffic to a port that its pods do not serve",
    detects: "A `targetPort` that is a name which the pods lack, a protocol that they do not speak, or a number on \
              which they do not listen. Since a container need not declare its ports, a number counts only if callers \
              log refused connections, or if a probe, a setting or the log shows the port that is really served. \
              Without callers' logs, `-n` or `--app` that is a warning. A program that listens only on 127.0.0.1, and \
              a selector that also matches other pods, are found too.",
    why: "Connections fail while every pod is ready and Argo CD calls the Service Healthy.",
    repair: "Correct the Service's `targetPort`, protocol or selector.",
    subjects: Subjects::Every(&[SERVICE, POD, JOB]),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    if object.is_terminating() {
        return None;
    }
    if object.kind() == SERVICE {
        return by_itself(cx, object);
    }
    let failed = Some(object).filter(|_| cx.is_unready(object)).and_then(|_| FailedCalls::of(cx, object))?;
    let is_refused = failed.cannot_connect() && (failed.are_named || failed.calls.len() == 1);
    let judge = |call: &Call<'a>| {
        let service = call.service()?;
        report(cx, service, misrouting(cx, service, call.service_port()?, is_refused)?)
    };
    Some(failed.logged.quote(cx, failed.calls.iter().find_map(judge)?))
}

/// A Service often has spare ports that lead nowhere. So one counts only if it is called, or if none works.
fn by_itself<'a>(cx: &Context<'a>, service: &'a Object) -> Option<Finding<'a>> {
    let ports = service.list("spec.ports");
    let mut faults: Vec<_> =
        ports.iter().filter_map(|port| Some((port, misrouting(cx, service, port, false)?))).collect();
    if faults.is_empty() {
        return None;
    }
    let calls = Call::to(cx, service);
    let called = faults.iter().position(|(port, _)| calls.iter().any(|call| call.service_port() == Some(port)));
    let is_wholly_broken = faults.len() == ports.len() && service.owner_references().is_empty();
    let (_, fault) = faults.swap_remove(called.or(is_wholly_broken.then_some(0))?);
    Some(report(cx, service, fault)?.side_note())
}

fn report<'a>(cx: &Context<'a>, service: &'a Object, fault: Misrouting) -> Option<Finding<'a>> {
    let pod = cx.object(&fault.pod)?;
    let declared: Vec<String> = Pod(pod).ports().map(|port| format!("{}/{}", port.number, port.protocol)).collect();
    Some(
        Finding::on(cx.object(&fault.culprit)?, fault.summary)
            .stuck_unless_deploying(cx)
            .when(fault.is_doubtful && !cx.is_asked_about(service), Finding::warning)
            .field(service, "spec.ports")
            .evidence(pod, "ports", declared.join(", "))
            .with(fault.edit, Finding::correct)
            .change(fault.cure),
    )
}
