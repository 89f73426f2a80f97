use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use objects::Object;
use objects::text::{after, word_after};

use crate::kubernetes::kinds::{DAEMON_SET, DEPLOYMENT, JOB, QUOTA, REPLICA_SET, REPLICATION_CONTROLLER, STATEFUL_SET};
use crate::kubernetes::messages::creation_failure;

pub(super) const RULE: Rule = Rule {
    id: "quota-exceeded",
    title: "A quota refuses new pods",
    detects: "A workload whose pods are refused by a ResourceQuota. The quota is the cause if it is full; the \
              workload is, if it leaves out a request that the quota demands.",
    why: "No pod is created. A rolling update needs room for one more pod than usual.",
    repair: "Raise the quota, or ask for less.",
    subjects: Subjects::Unready(&[DEPLOYMENT, REPLICA_SET, REPLICATION_CONTROLLER, STATEFUL_SET, DAEMON_SET, JOB]),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let failure = creation_failure(cx, object)?;
    let workload = cx.workload_of(object);
    if let Some(name) = word_after(failure.text, "failed quota:") {
        let demand = after(failure.text, &format!("failed quota: {name}: ")).unwrap_or_default();
        return Some(
            Finding::on(workload, format!("ResourceQuota {name} refuses the pods of {}: {demand}", workload.title()))
                .evidence(object, failure.field, failure.text)
                .change("give its containers the requests and limits that the quota demands"),
        );
    }
    let name = word_after(failure.text, "exceeded quota:")?;
    let quota = cx.lookup(QUOTA, object.namespace(), name).found();
    let amounts = after(failure.text, &format!("exceeded quota: {name}, ")).unwrap_or_default();
    let is_older = |set: &&Object| set.id() != object.id() && set.count("status.readyReplicas") > 0;
    let sets = cx.dependents(workload);
    let is_rolling =
        workload.kind() == DEPLOYMENT && sets.len() > 1 && sets.iter().filter(|set| !cx.is_unready(set)).any(is_older);
    let (state, way_out) = match is_rolling {
        true => (
            ", whose rollout keeps the old pods until a new one is ready",
            ", or give it maxSurge: 0 and maxUnavailable: 1",
        ),
        false => ("", ""),
    };
    Some(
        Finding::on(
            quota.unwrap_or(workload),
            format!("ResourceQuota {name} has no room for the pods of {}{state}: {amounts}", workload.title()),
        )
        .one_per(format!("{}/{name}", object.namespace()))
        .evidence(object, failure.field, failure.text)
        .change(format!("raise ResourceQuota {name}, or lower what {} asks for{way_out}", workload.title())),
    )
}
