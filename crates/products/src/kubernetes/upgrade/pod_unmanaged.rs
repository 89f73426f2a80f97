use analysis::rules::{Check, Rule, Subjects};
use analysis::upgrade::Upgrade;
use analysis::{Context, Finding};

use super::drains::is_evicted;
use crate::kubernetes::kinds::POD;
use crate::kubernetes::platform::is_run_by_platform;
use crate::kubernetes::views::Pod;

pub(super) const RULE: Rule = Rule {
    id: "upgrade-pod-unmanaged",
    title: "A drain would delete a pod that nothing makes again",
    detects: "A running pod without an owner on a node that the update drains, outside the platform's own namespaces.",
    why: "OpenShift's drain deletes it for good. `kubectl drain` stops at it, unless it is given `--force`.",
    repair: "Run it from a Deployment or a StatefulSet, or delete it when it is done.",
    subjects: Subjects::Every(&[POD]),
    check: Check::Upgrade(check),
};

fn check<'a>(cx: &Context<'a>, upgrade: &Upgrade) -> Vec<Finding<'a>> {
    let is_lost = |pod: &Pod<'a>| {
        pod.owner_references().is_empty()
            && pod.phase() == "Running"
            && !pod.is_terminating()
            && !is_run_by_platform(pod.namespace())
            && is_evicted(cx, *pod)
    };
    let found = |pod: Pod<'a>| {
        Finding::on(pod.0, format!("pod {} has no controller, so a drain ends it for good", pod.name()))
            .warning()
            .one_per(pod.namespace())
            .when_shared("", " have no controller, so a drain ends them for good")
            .field(pod.0, "spec.nodeName")
            .say("Save what it holds, and run it from a Deployment or a StatefulSet if it has to come back")
    };
    upgrade.list_in_every_namespace(cx, POD).into_iter().map(Pod).filter(is_lost).map(found).collect()
}
