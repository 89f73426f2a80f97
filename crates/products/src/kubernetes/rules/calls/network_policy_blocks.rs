use analysis::logs::Class;
use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use objects::text::enumerate;
use objects::{Object, selector};

use crate::kubernetes::calls::{Call, FailedCalls, PolicyDenial, denial};
use crate::kubernetes::kinds::{JOB, POD};
use crate::kubernetes::views::Pod;

pub(super) const RULE: Rule = Rule {
    id: "network-policy-blocks",
    title: "A NetworkPolicy blocks a call",
    detects: "A failing pod that calls a Service whose pods no policy lets it reach, on the way out or on the way in. \
              With `-n` or `--app`, a ready pod with such a call is a warning. A rule for an `ipBlock` is taken to \
              allow the call.",
    why: "The packets are dropped, so calls time out while both ends look healthy.",
    repair: "Allow the caller and the port in the policy. A policy counts the pod's port, not the Service's.",
    subjects: Subjects::Every(&[POD, JOB]),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    if object.is_terminating() {
        return None;
    }
    if cx.is_unready(object)
        && let Some(failed) = FailedCalls::of(cx, object)
        && failed.logged.class().is_none_or(|class| class.is_about_reaching() && class != Class::UnresolvedName)
        && let Some(finding) = blocked(cx, failed.logged.pod, &failed.calls)
    {
        return Some(failed.logged.quote(cx, finding.stuck_unless_deploying(cx)));
    }
    let pod = Some(Pod(object)).filter(|pod| pod.kind() == POD && pod.is_ready() && cx.is_asked_about(object))?;
    let mut calls = Call::declared_by(cx, pod.template_holder(cx));
    calls.retain(|call| !call.is_optional() && !call.is_to_itself());
    Some(blocked(cx, pod, &calls)?.warning().side_note())
}

fn blocked<'a>(cx: &Context<'a>, pod: Pod<'a>, calls: &[Call<'a>]) -> Option<Finding<'a>> {
    let (call, PolicyDenial { policy, is_egress, port, other_ports }) =
        calls.iter().find_map(|call| Some((call, denial(cx, pod, call)?)))?;
    let (caller, service) = (cx.workload_of(pod.0).title(), call.service()?.name());
    let direction = if is_egress { "egress" } else { "ingress" };
    let why = match other_ports.as_slice() {
        [] if is_egress => "no egress rule allows its pods".to_owned(),
        [] => "no ingress rule allows that caller".to_owned(),
        ports => format!("it allows {direction} only on port {}", enumerate(ports)),
    };
    let summary =
        format!("NetworkPolicy {} blocks {caller} from the pods of Service {service} on {port}: {why}", policy.name());
    let finding = Finding::on(policy, summary).field(policy, &format!("spec.{direction}")).evidence(
        pod.0,
        "metadata.labels",
        selector::describe(pod.labels()),
    );
    Some(
        call.cite(finding)
            .change(format!("allow {direction} from {caller} to the pods of Service {service} on {port}")),
    )
}
