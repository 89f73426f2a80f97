use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use api::Risk;
use api::ownership::Route;
use objects::Object;

use crate::kubernetes::kinds::NODE;
use crate::kubernetes::views::Node;

pub(super) const RULE: Rule = Rule {
    id: "node-pressure",
    title: "A node is short of disk, memory or processes",
    detects: "`DiskPressure`, `MemoryPressure`, `PIDPressure` or `NetworkUnavailable` on a node.",
    why: "The kubelet evicts pods and takes no new ones. Disk pressure also counts against the pool's \
          `maxUnavailable`.",
    repair: "Free the resource, or add to it.",
    subjects: Subjects::Unready(&[NODE]),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let node = Node(object);
    let pressure = node.pressure()?;
    Some(
        Finding::on(object, format!("node {} has {}", node.name(), pressure.name()))
            .warning()
            .error_if_blocking()
            .unless_waiting()
            .may_settle()
            .condition(object, pressure)
            .by(Route::Person, Risk::Safe)
            .run("See what uses the node", cx.command("describe", node.id(), &[])),
    )
}
