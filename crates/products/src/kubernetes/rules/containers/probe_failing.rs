use analysis::logs::Class;
use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use objects::Object;

use crate::kubernetes::corrections::for_program;
use crate::kubernetes::kinds::POD;
use crate::kubernetes::logs::Logged;
use crate::kubernetes::probes::{Probe, Purpose};
use crate::kubernetes::recovery::recover;
use crate::kubernetes::revisions::with_change;
use crate::kubernetes::views::Pod;

pub(super) const RULE: Rule = Rule {
    id: "probe-failing",
    title: "A container runs and does not become ready",
    detects: "A running pod with a container or a readiness gate that is not ready. The report names the probe, \
              and says whether its port, path, protocol or timing is wrong, \
              or what the log shows. A container that is within the time of its startup probe is `info`.",
    why: "It gets no traffic, and a rollout waits for it.",
    repair: "Correct the probe, or what the container waits for.",
    subjects: Subjects::Unready(&[POD]),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let pod = Pod(object);
    let mut lasting = pod.containers().filter(|container| !container.is_init || container.is_sidecar());
    let Some(container) = lasting.find(|container| container.is_running() && !container.status.flag("ready")) else {
        return closed_gate(cx, pod);
    };
    let (workload, logged) = (cx.workload_of(object), Logged::of(cx, pod, container));
    let probe = Probe::withholding(cx, pod, container);
    let startup = probe.filter(|probe| probe.purpose == Purpose::Startup && logged.class().is_none());
    if let Some(seconds) = startup.and_then(Probe::remaining_allowance) {
        let summary = format!(
            "container {} of {} is still starting, within the {seconds} s of its startup probe",
            container.name(),
            workload.title()
        );
        let finding = Finding::on(workload, summary).unless_waiting().advancing().evidence(
            object,
            container.field("started"),
            "false",
        );
        return Some(
            finding
                .with(probe.and_then(|probe| probe.failure), |finding, event| finding.event(object, event))
                .say("Wait until it has started"),
        );
    }
    let fails = format!("fails its {} probe", probe.map_or("readiness or startup", |probe| probe.purpose.name()));
    let flaw = probe.and_then(|probe| probe.flaw(&logged));
    let is_certain = flaw.as_ref().is_some_and(|flaw| flaw.is_certain);
    let has_odd_port = probe.is_some_and(|probe| probe.has_odd_port(&logged));
    let is_vague = !is_certain && !has_odd_port && logged.class().is_none_or(Class::is_about_reaching);
    let field = flaw.as_ref().filter(|_| is_certain || logged.fault().is_none()).and_then(|flaw| flaw.field.clone());
    let (what, cure) = match (flaw, logged.fault().zip(logged.cure())) {
        (Some(flaw), fault) if is_certain || fault.is_none() => (format!("{fails}, which {}", flaw.what), flaw.cure),
        (_, Some((fault, cure))) => (format!("{fails}, while {fault}"), cure.into()),
        _ => (fails, "correct the probe, or what the container waits for".into()),
    };
    let finding =
        Finding::on(workload, format!("container {} of {} runs, but {what}", container.name(), workload.title()))
            .when(is_certain, Finding::stuck)
            .when(!is_certain, |finding| finding.unless_waiting().may_settle())
            .when(is_vague, Finding::symptom)
            .evidence(object, container.field("ready"), "false")
            .with(probe.and_then(|probe| probe.failure), |finding, event| finding.event(object, event));
    let finding = for_program(cx, object, field.map(|field| field.edit(cx, object, container)), finding);
    Some(
        with_change(cx, object, logged.quote_with_sources(cx, finding))
            .change(cure)
            .when(!is_certain, |finding| {
                finding
                    .run("For more, read its log", cx.command("logs", pod.id(), &["-c", container.name(), "--tail=50"]))
            })
            .automate(recover(cx, workload, true)),
    )
}

/// The finding for a pod whose containers are all ready, and whose readiness gate is not.
fn closed_gate<'a>(cx: &Context<'a>, pod: Pod<'a>) -> Option<Finding<'a>> {
    let mut gates = pod.0.list("spec.readinessGates").iter().map(|gate| gate.str("conditionType"));
    let gate = gates.find(|gate| pod.when(gate).is_none()).filter(|_| pod.when("ContainersReady").is_some())?;
    let workload = cx.workload_of(pod.0);
    Some(
        Finding::on(
            workload,
            format!("the containers of {} are ready, but its readiness gate {gate} is not", workload.title()),
        )
        .unless_waiting()
        .may_settle()
        .field(pod.0, "spec.readinessGates")
        .with(pod.0.condition(gate), |finding, condition| finding.condition(pod.0, condition))
        .change("remove that gate, or repair the controller that sets its condition"),
    )
}
