use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    id: "service-account-missing",
    title: "A workload's ServiceAccount does not exist",
    detects: "A workload whose pods are refused because their ServiceAccount is missing.",
    why: "No pod is created at all, so there is nothing to look at but an event, which expires.",
    repair: "Create the ServiceAccount, or correct its name.",
    subjects: Unready(&[DEPLOYMENT, REPLICA_SET, REPLICATION_CONTROLLER, STATEFUL_SET, DAEMON_SET, JOB]),
    check: One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let missing = missing_account(cx, object)?;
    let workload = workload_of(cx, object);
    Some(
        Finding::on(
            workload,
            format!("{} cannot create pods: ServiceAccount {} does not exist", workload.title(), missing.name),
        )
        .settling()
        .one_per(format!("{}/{}", object.namespace(), missing.name))
        .evidence(object, missing.message.field, missing.message.text)
        .change(format!(
            "add ServiceAccount {} to namespace {}, or correct serviceAccountName",
            missing.name,
            object.namespace()
        )),
    )
}
