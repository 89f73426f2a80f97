use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    id: "node-config-drift",
    title: "A node's files differ from its MachineConfig",
    detects: "A Degraded node whose reason says `unexpected on-disk state`.",
    why: "The Machine Config Operator reports drift and does not repair it. The node takes no further update, \
          so its pool stops.",
    repair: "Restore the file, or force the daemon to apply the configuration again, which reboots the node.",
    subjects: Unready(&[NODE]),
    check: One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let node = Node(object);
    let reason =
        Some(node.mco("reason")).filter(|reason| node.is_degraded() && reason.contains("unexpected on-disk state"))?;
    let what = word_after(reason, "mismatch for file").map_or("its disk".to_owned(), |file| format!("file {file}"));
    let force = cx.command("debug", node.id(), &["--", "chroot", "/host", "touch", "/run/machine-config-daemon-force"]);
    Some(
        Finding::on(object, format!("on node {}, {what} differs from its MachineConfig", node.name()))
            .evidence(object, super::annotation("reason"), reason)
            .by(Route::Through(Method::Mco), Risk::Disruptive)
            .say(format!("Restore {what} on the node, and move any wanted change into a MachineConfig"))
            .run("Or have the daemon apply its configuration again, which reboots the node", force),
    )
}
