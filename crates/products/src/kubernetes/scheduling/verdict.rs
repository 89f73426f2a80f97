//! What a scheduler has said about a pod, or that none has said anything.

use analysis::Context;
use analysis::waits::Awaited;
use objects::Object;

use crate::kubernetes::kinds::POD;
use crate::kubernetes::messages::Message;
use crate::kubernetes::views::Pod;

pub(crate) const DEFAULT_SCHEDULER: &str = "default-scheduler";

fn is_unplaced(pod: Pod<'_>) -> bool {
    pod.phase() == "Pending" && !pod.has("spec.nodeName")
}

/// The scheduler's reason for not placing the pod. Some schedulers write only an Event.
pub(crate) fn verdict<'a>(cx: &Context<'a>, pod: Pod<'a>) -> Option<Message<'a>> {
    if let Some(condition) = pod.unschedulable() {
        return Some(Message { field: "status.conditions[PodScheduled]".into(), text: condition.explanation() });
    }
    let event = Some(pod).filter(|&pod| is_unplaced(pod)).and_then(|pod| cx.event(pod.0, "FailedScheduling"))?;
    Some(Message { field: "events[FailedScheduling]".into(), text: event.str("message") })
}

/// The name of the scheduler that has yet to look at the pod.
pub(crate) fn awaited_scheduler<'a>(cx: &Context<'a>, pod: Pod<'a>) -> Option<&'a str> {
    let is_untouched = is_unplaced(pod) && pod.conditions().next().is_none() && pod.containers().next().is_none();
    (is_untouched && verdict(cx, pod).is_none()).then(|| pod.0.text("spec.schedulerName").unwrap_or(DEFAULT_SCHEDULER))
}

/// The pods of the scheduler that has yet to look at the pod, if none of them is ready.
pub(crate) fn dead_schedulers<'a>(cx: &Context<'a>, pod: Pod<'a>) -> Awaited<'a> {
    if awaited_scheduler(cx, pod) != Some(DEFAULT_SCHEDULER) {
        return Vec::new();
    }
    let is_scheduler = |pod: &&Object| {
        pod.label("component") == Some("kube-scheduler") || pod.label("app") == Some("openshift-kube-scheduler")
    };
    let namespaces = ["kube-system", "openshift-kube-scheduler"].into_iter();
    let schedulers: Awaited<'a> =
        namespaces.flat_map(|namespace| cx.within(POD, namespace)).filter(is_scheduler).collect();
    if schedulers.iter().all(|pod| cx.is_unready(pod)) { schedulers } else { Vec::new() }
}
