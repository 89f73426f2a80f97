use analysis::logs::Class;
use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use objects::Object;

use crate::kubernetes::calls::{Call, FailedCalls, denial_of_dns, name_servers};
use crate::kubernetes::kinds::{JOB, POD};
use crate::kubernetes::revisions::with_change;
use crate::kubernetes::views::Backend;

pub(super) const RULE: Rule = Rule {
    id: "dns-failing",
    title: "A pod cannot resolve the name of a Service that exists",
    detects: "A log that says so. The cause is the target of an `ExternalName`, the pod's \
              `dnsPolicy`, or a NetworkPolicy that keeps it from the name \
              server. Failing those, all such pods are one cause. If the name server's own pods are down, they are the \
              cause instead.",
    why: "The pod can call nothing by name.",
    repair: "Use the cluster's DNS, allow egress to it, or repair it.",
    subjects: Subjects::Unready(&[POD, JOB]),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let failed = FailedCalls::of(cx, object).filter(|failed| failed.logged.class() == Some(Class::UnresolvedName))?;
    if name_servers(cx).any(|service| Backend::of(cx, service).is_dead()) {
        return None;
    }
    let mut called =
        failed.calls.iter().filter(|_| failed.are_named || failed.calls.len() == 1).filter_map(Call::service);
    if let Some((service, name)) = called.find_map(|service| Some((service, service.text("spec.externalName")?))) {
        let summary = format!("Service {} is an ExternalName for {name}, which does not resolve", service.name());
        let finding = Finding::on(service, summary)
            .may_settle()
            .field(service, "spec.externalName")
            .change("correct its externalName");
        return Some(failed.logged.quote(cx, finding));
    }
    let (pod, workload) = (failed.logged.pod, cx.workload_of(object));
    let spec = pod.template_holder(cx).get("refloat").get("inputs");
    let service = failed.unresolved_service();
    let cannot = format!(
        "{} cannot resolve {}",
        workload.title(),
        service.map_or("host names".into(), |service| format!("Service {}", service.name()))
    );
    let finding = match (spec.text("dns").filter(|_| service.is_some()), denial_of_dns(cx, pod)) {
        (Some(setting), _) => {
            let right = if setting.contains("hostNetwork") { "ClusterFirstWithHostNet" } else { "ClusterFirst" };
            let finding = Finding::on(workload, format!("{cannot}: with {setting} it does not use the cluster's DNS"));
            with_change(cx, pod.0, finding).stuck().change(format!("set its dnsPolicy to {right}"))
        }
        (None, Some(denial)) => Finding::on(
            denial.policy,
            format!("{cannot}: NetworkPolicy {} allows it no egress to DNS ({})", denial.policy.name(), denial.port),
        )
        .stuck_unless_deploying(cx)
        .change("allow egress to the cluster's name server, over UDP and TCP"),
        (None, None) => Finding::on(
            workload,
            format!("{cannot}, although Service {} exists: DNS fails", service?.name()),
        )
        .may_settle()
        .one_per("cluster DNS")
        .when_shared("the cluster's DNS fails: ", " cannot resolve Services that exist")
        .say("Check the pods and the settings of the cluster's name server, and the way to it from this pod's node"),
    };
    Some(
        failed
            .logged
            .quote(cx, finding.evidence(pod.0, "spec.dnsPolicy", spec.text("dns").unwrap_or("the cluster's DNS"))),
    )
}
