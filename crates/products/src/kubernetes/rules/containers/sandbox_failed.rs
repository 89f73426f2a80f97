use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use objects::Object;
use objects::text::after;

use crate::kubernetes::kinds::POD;
use crate::kubernetes::messages::gist;
use crate::kubernetes::pod_network::{is_about_network, sandbox_failure};
use crate::kubernetes::revisions::with_change;
use crate::kubernetes::views::Pod;

pub(super) const RULE: Rule = Rule {
    id: "sandbox-failed",
    title: "A node cannot set up a pod",
    detects: "A pod that waits with `FailedCreatePodSandBox`. All pods for which the network plugin fails are one \
              cause. If the node is down, or the plugin's own pod on it is failing, that is the cause instead.",
    why: "No container of the pod starts.",
    repair: "Repair the network plugin or the runtime, or correct the part of the pod that they refuse.",
    subjects: Subjects::Unready(&[POD]),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let event = sandbox_failure(cx, Pod(object))?;
    let (workload, message, node) = (cx.workload_of(object), event.str("message"), object.str("spec.nodeName"));
    let why = after(message, "failed (add): ").unwrap_or(gist(message));
    // An additional network that one pod names is that pod's own fault.
    let finding = if is_about_network(message) && !message.contains("network-attachment-definition") {
        Finding::on(workload, format!("the network plugin (CNI) fails for {} on node {node}: {why}", workload.title()))
            .one_per("network plugin")
            .when_shared("the network plugin (CNI) fails for ", "")
            .say("Repair the network plugin on that node, or give it more addresses if it has run out")
    } else {
        let finding =
            Finding::on(workload, format!("node {node} cannot set up the pod of {}: {why}", workload.title()));
        with_change(cx, object, finding)
            .change("correct what the runtime refuses, such as a sysctl or a runtimeClassName")
    };
    Some(finding.unless_waiting().may_settle().event(object, event))
}
