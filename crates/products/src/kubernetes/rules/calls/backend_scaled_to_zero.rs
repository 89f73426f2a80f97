use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use api::Severity;
use objects::Object;
use objects::text::mentions;

use crate::kubernetes::calls::Call;
use crate::kubernetes::kinds::{AUTOSCALER, SERVICE};
use crate::kubernetes::views::Backend;

pub(super) const RULE: Rule = Rule {
    id: "backend-scaled-to-zero",
    title: "A workload that others call is scaled to zero",
    detects: "A Service whose workloads all have `replicas: 0`. It is an error if a failing pod waits for it. If a \
              running workload only names it, it is `info`, or a warning with `-n` or `--app`. One that nothing calls \
              is in order.",
    why: "Its callers fail, and nothing about the workload itself looks wrong.",
    repair: "Scale it up, unless it was stopped on purpose. `fix` leaves that decision to you.",
    subjects: Subjects::Unready(&[SERVICE]),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, service: &'a Object) -> Option<Finding<'a>> {
    let workloads: Vec<&'a Object> = Backend::workloads(cx, service).collect();
    let is_parked = workloads.iter().all(|workload| workload.int("spec.replicas") == Some(0));
    let workload = *workloads.first().filter(|_| is_parked && Backend::of(cx, service).is_dead())?;
    // An autoscaler or OpenShift's idling brings such a workload back when it is called.
    let mut marks =
        workload.strings("refloat.annotations").chain(workload.labels().as_map().iter().map(|(key, _)| key.as_str()));
    let is_managed =
        marks.any(|mark| mentions(mark, &["idling", "keda", "knative"])) || !workload.owner_references().is_empty();
    let call = Call::to(cx, service).into_iter().next().filter(|_| !is_managed && !has_autoscaler(cx, workload));
    let summary = format!(
        "{} is scaled to zero replicas, so Service {} has no endpoints for its callers",
        workload.title(),
        service.name()
    );
    Some(
        Finding::on(workload, summary)
            .severity(if cx.is_asked_about(service) { Severity::Warning } else { Severity::Info })
            .error_if_blocking()
            .when(call.is_none(), Finding::only_if_blocking)
            .stuck_unless_deploying(cx)
            .field(workload, "spec.replicas")
            .with(call, |finding, call| call.cite(finding))
            .change("raise its replicas, unless it was stopped on purpose"),
    )
}

fn has_autoscaler<'a>(cx: &Context<'a>, workload: &'a Object) -> bool {
    cx.want_if_served(AUTOSCALER, workload.namespace());
    let mut targets =
        cx.within(AUTOSCALER, workload.namespace()).map(|autoscaler| autoscaler.at("spec.scaleTargetRef"));
    targets.any(|target| (target.str("kind"), target.str("name")) == (workload.kind().name, workload.name()))
}
