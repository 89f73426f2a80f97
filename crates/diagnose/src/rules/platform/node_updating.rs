use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    id: "node-updating",
    title: "A node is being drained or rebooted",
    detects: "A node that the Machine Config Operator, SR-IOV, a driver upgrade or the autoscaler is working on. \
              It is `info` while it has shown progress in the last hour, and an error after that.",
    why: "A drain and a reboot take many minutes, on bare metal more. Whatever waits for the node is listed \
          under it.",
    repair: "Wait. If the node does not come back, look at its console.",
    subjects: Unready(&[NODE]),
    check: One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let node = Node(object);
    let who = node.maintainer().filter(|_| !node.is_degraded())?;
    if node.driver_upgrade_has_failed() {
        return Some(
            Finding::on(object, format!("the NVIDIA driver upgrade of node {} has failed", node.name()))
                .residual()
                .evidence(object, "metadata.labels", "upgrade-failed")
                .by(Route::Through(Method::Operator), Risk::Disruptive)
                .say("Read the log of the driver pod on the node; once it is ready, the upgrade goes on by itself"),
        );
    }
    let leaving = cx.pods_on(node.0.name()).iter().filter(|_| node.down().is_none()).map(|pod| pod.deleted());
    let booted = node.condition("Ready").and_then(|ready| ready.since());
    let pool = node.pool(cx).and_then(|pool| pool.when("Updating")?.since());
    let last_sign = [node.cordoned_since(), booted, pool].into_iter().chain(leaving).max().flatten();
    let is_advancing = cx.is_recent(last_sign);
    let doing = match (node.down(), node.is_draining()) {
        (Some(_), _) => "rebooting",
        (None, true) => "draining",
        (None, false) => "updating",
    };
    let summary = if is_advancing {
        let doubt = if cx.facts.captured_at.is_none() { "; with no capture time, for how long is unknown" } else { "" };
        format!("node {} is {doing} for {who}{doubt}", node.name())
    } else {
        format!("node {} has been {doing} for {who} for over an hour", node.name())
    };
    Some(
        Finding::on(object, summary)
            .residual()
            .when(is_advancing, Finding::advancing)
            .evidence(object, super::annotation("state"), node.mco("state"))
            .with(node.down(), |finding, ready| finding.condition(object, ready))
            .by(Route::Through(Method::Mco), Risk::Safe)
            .say(if is_advancing {
                "Wait: this is slow work"
            } else {
                "Look at the node's console, and at the log of the daemon that is updating it"
            }),
    )
}
