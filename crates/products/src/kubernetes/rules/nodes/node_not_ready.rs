use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use api::Risk;
use api::ownership::Route;
use objects::Object;

use crate::kubernetes::kinds::NODE;
use crate::kubernetes::outages;
use crate::kubernetes::views::Node;

pub(super) const RULE: Rule = Rule {
    id: "node-not-ready",
    title: "A node is not ready",
    detects: "A node whose `Ready` condition is False or Unknown, outside an update. Nodes that went down in the \
              same way within minutes of each other are one cause.",
    why: "Its pods stop or stay Terminating, and it uses up its pool's `maxUnavailable`, so updates stop too.",
    repair: "Look at the machine and its kubelet. If it is gone for good, delete the Node.",
    subjects: Subjects::Unready(&[NODE]),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let node = Node(object);
    let ready = node.down()?;
    if let Some(outage) = outages::of(cx, object) {
        let place = outage.zone.map(|zone| format!(" in zone {zone}")).unwrap_or_default();
        return Some(
            Finding::on(object, format!("node {} is not ready: {}", node.name(), ready.explanation()))
                .unless_waiting()
                .may_settle()
                .one_per(format!("outage of {}", outage.first_node))
                .when_shared("", format!("{place} went down together: {}", ready.explanation()))
                .condition(object, ready)
                .by(Route::Person, Risk::Disruptive)
                .say("Look for what these machines share, such as a zone, a network or a change, and check that they can reach the API server"),
        );
    }
    let runs_etcd =
        ["master", "control-plane"].iter().any(|role| node.label(&format!("node-role.kubernetes.io/{role}")).is_some());
    Some(
        Finding::on(object, format!("node {} is not ready: {}", node.name(), ready.explanation()))
            .unless_waiting()
            .may_settle()
            .condition(object, ready)
            .by(Route::Person, Risk::Disruptive)
            .say("Check that the machine is up and can reach the API server, and read its kubelet's log")
            .when(runs_etcd, |finding| {
                finding.say(
                    "If the machine is gone for good, follow the procedure for replacing an etcd member before \
                     removing the Node",
                )
            })
            .when(!runs_etcd, |finding| {
                finding.run(
                    "If the machine is gone for good, remove the Node so that its pods can move",
                    cx.command("delete", node.id(), &[]),
                )
            }),
    )
}
