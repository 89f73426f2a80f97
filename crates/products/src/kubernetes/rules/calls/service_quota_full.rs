use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use objects::Object;

use crate::kubernetes::calls::{is_called, selects};
use crate::kubernetes::kinds::{DEPLOYMENT, POD, SERVICE, STATEFUL_SET};
use crate::kubernetes::quotas;
use crate::kubernetes::views::Pod;

pub(super) const RULE: Rule = Rule {
    id: "service-quota-full",
    title: "A quota has no room for a workload's Service",
    detects: "With `-n` or `--app`, a workload that declares a port and has no Service, in a namespace whose quota of \
              Services is used up. It is a warning. If a workload calls the missing Service, `wrong-address` reports \
              it.",
    why: "The API server refuses the Service, and nothing on the cluster records that.",
    repair: "Raise the quota, and apply the Service again.",
    subjects: Subjects::Every(&[DEPLOYMENT, STATEFUL_SET]),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, workload: &'a Object) -> Option<Finding<'a>> {
    let namespace = workload.namespace();
    let has_service =
        || cx.within(SERVICE, namespace).any(|service| selects(service, workload) || service.name() == workload.name());
    let asked_about = Some(namespace).filter(|_| cx.is_asked_about(workload))?;
    let (quota, usage) = quotas::exhausted(cx, asked_about, &quotas::OF_SERVICES)?;
    if has_service() || is_called(cx, workload.name()) {
        return None;
    }
    let mut pods = cx.within(POD, namespace).filter(|pod| cx.workload_of(pod).id() == workload.id());
    let port = pods.find_map(|pod| Pod(pod).ports().next())?;
    let summary = format!(
        "{} serves port {} and has no Service, and ResourceQuota {} has no room for one: {usage}",
        workload.title(),
        port.number,
        quota.name()
    );
    Some(
        Finding::on(quota, summary)
            .warning()
            .side_note()
            .field(quota, "status.hard")
            .change("raise it, and then apply the Service again"),
    )
}
