use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    id: "node-pressure",
    title: "A node is short of disk, memory or processes",
    detects: "`DiskPressure`, `MemoryPressure`, `PIDPressure` or `NetworkUnavailable` on a node.",
    why: "The kubelet evicts pods and takes no new ones. Disk pressure also counts against the pool's \
          `maxUnavailable`.",
    repair: "Free the resource, or add to it.",
    subjects: Unready(&[NODE]),
    check: One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let node = Node(object);
    let pressure = node.pressure()?;
    Some(
        Finding::on(object, format!("node {} has {}", node.name(), pressure.name()))
            .warning()
            .residual()
            .settling()
            .condition(object, pressure)
            .by(Route::Person, Risk::Safe)
            .run("See what uses the node", cx.command("describe", node.id(), &[])),
    )
}
