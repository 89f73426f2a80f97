use std::time::Duration;

use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use objects::Object;
use objects::text::mentions;

use crate::kubernetes::kinds::{JOB, NODE, POD};
use crate::kubernetes::revisions::with_change;
use crate::kubernetes::views::{Node, Pod};

pub(super) const RULE: Rule = Rule {
    id: "pod-evicted",
    title: "The kubelet evicts or rejects a workload's pods",
    detects: "A pod that was evicted in the last hour for exceeding its own limit of ephemeral storage, or for a \
              shortage on a node that is no longer under pressure. Also the pods of an unready workload that their \
              node rejects, as with `OutOfcpu` or `SysctlForbidden`.",
    why: "Each new pod starts well and meets the same end, so the workload looks healthy in between.",
    repair: "Raise the limit or the request that the message names, or make the program use less.",
    subjects: Subjects::Every(&[POD]),
    check: Check::One(check),
};

const RECENT: Duration = Duration::from_secs(3600);

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let reason = object.text("status.reason").filter(|_| Pod(object).is_finished() && !object.is_terminating())?;
    let (workload, message) = (cx.workload_of(object), object.str("status.message"));
    let is_own_limit =
        mentions(message, &["exceeds the limit", "exceeds the total limit", "exceeded its local ephemeral"]);
    let is_rejected =
        message.starts_with("Pod was rejected") && reason != "Evicted" && !message.contains("shutting down");
    let ended = object.conditions().filter_map(|condition| condition.since()).max().or(object.created());
    let is_bare = workload.id() == object.id();
    let is_current = is_bare || cx.age(ended).is_some_and(|age| age < RECENT) && !is_replaced_revision(cx, object);
    let node = cx.get(NODE, "", object.str("spec.nodeName"));
    if !is_current || (workload.kind() == JOB && !cx.is_unready(workload)) {
        return None;
    }
    let finding = match reason {
        "Evicted" if is_own_limit => Finding::on(
            workload,
            format!("pods of {} are evicted for their use of ephemeral storage: {message}", workload.title()),
        )
        .when(!is_bare && !cx.is_unready(workload) && !has_happened_before(cx, object), Finding::warning)
        .change("raise its ephemeral-storage limit or the emptyDir's sizeLimit, or make it write less"),
        "Evicted" if node.is_none_or(|node| Node(node).pressure().is_none()) => {
            Finding::on(workload, format!("pods of {} were evicted: {message}", workload.title()))
                .severity(if is_bare { api::Severity::Error } else { api::Severity::Info })
                .change("make its requests cover what it uses, or give the node more room")
        }
        _ if is_rejected && cx.is_unready(workload) => Finding::on(
            workload,
            format!(
                "node {} rejects the pods of {} ({reason}): {message}",
                object.str("spec.nodeName"),
                workload.title()
            ),
        )
        .change("correct what the node refuses, or let the scheduler choose the node"),
        _ => return None,
    };
    // The pod is history unless it has no owner. Its workload is then held up only while it has no ready pods.
    let explains = is_bare || (cx.is_unready(workload) && (is_own_limit || is_rejected));
    Some(with_change(
        cx,
        object,
        finding.stuck().since(ended).when(!explains, Finding::side_note).field(object, "status.reason"),
    ))
}

/// Whether the pod is of a revision that has since been scaled away, and so perhaps corrected.
fn is_replaced_revision<'a>(cx: &Context<'a>, pod: &'a Object) -> bool {
    cx.parent(pod).is_some_and(|owner| owner.int("spec.replicas") == Some(0))
}

fn has_happened_before<'a>(cx: &Context<'a>, pod: &'a Object) -> bool {
    let siblings = cx.parent(pod).map_or(&[][..], |owner| cx.dependents(owner));
    siblings.iter().any(|other| other.id() != pod.id() && other.str("status.reason") == "Evicted")
}
