use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use objects::Object;
use objects::text::{mentions, word_after};

use crate::kubernetes::kinds::{CLAIM, DEPLOYMENT, POD};
use crate::kubernetes::messages::gist;
use crate::kubernetes::revisions::with_change;
use crate::kubernetes::views::Pod;

pub(super) const RULE: Rule = Rule {
    id: "mount-failed",
    title: "A volume cannot be attached or mounted",
    detects: "A pod that has a node, and waits for a volume with `FailedAttachVolume`, `FailedMount` or \
              `FailedMapVolume`. If another pod holds the volume on another node, the report names it.",
    why: "The pod stays in `ContainerCreating`, and has no log.",
    repair: "Correct the volume, or free it. A Deployment whose volume only one node can use needs the strategy \
             `Recreate`.",
    subjects: Subjects::Unready(&[POD]),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let pod = Pod(object);
    if !pod.awaits_kubelet() || pod.when("PodReadyToStartContainers").is_some() {
        return None;
    }
    let events = pod.current_events(cx);
    // A sandbox is made only once all volumes are mounted.
    let failures = events.into_iter().take_while(|event| event.str("reason") != "FailedCreatePodSandBox");
    let failures = failures
        .filter(|event| matches!(event.str("reason"), "FailedAttachVolume" | "FailedMount" | "FailedMapVolume"));
    let event = failures.min_by_key(|event| event.str("message").starts_with("Unable to attach or mount volumes"))?;
    let (workload, message) = (cx.workload_of(object), event.str("message"));
    let cannot = |why: &str| {
        Finding::on(workload, format!("{} cannot mount a volume: {why}", workload.title()))
            .unless_waiting()
            .may_settle()
    };

    let finding = match word_after(message, "Multi-Attach error for volume").and_then(|volume| holder(cx, pod, volume))
    {
        Some((claim, other)) if workload.kind() == DEPLOYMENT && cx.workload_of(other).id() == workload.id() => {
            let is_old = other.main_owner_reference() != pod.main_owner_reference();
            let whose = if is_old {
                "its own old pod, which the rollout keeps until a new one is ready"
            } else {
                "another replica"
            };
            cannot(&format!("claim {claim} can be attached to only one node, and is held by {whose}"))
                .when(!other.is_terminating(), Finding::stuck)
                .change("run one replica with the strategy Recreate, or use a ReadWriteMany claim")
        }
        Some((claim, other)) => cannot(&format!(
            "claim {claim} can be attached to only one node, and pod {} holds it on node {}",
            other.name(),
            other.str("spec.nodeName")
        ))
        .change("give it a claim of its own, or use a ReadWriteMany claim"),
        None if let Some(driver) =
            word_after(message, "driver name").filter(|_| message.contains("not found in the list")) =>
        {
            cannot(&format!("the CSI driver {driver} does not run on node {}", pod.str("spec.nodeName")))
                .one_per(driver)
                .when_shared(format!("the CSI driver {driver} does not run on the nodes of "), "")
                .say("Install the driver, or repair its DaemonSet")
        }
        None => cannot(gist(message))
            .when(
                mentions(message, &["non-existent config key", "non-existent secret key", "hostpath type check"]),
                Finding::stuck,
            )
            .change("correct the volume, or supply what it refers to"),
    };
    Some(with_change(cx, object, finding.event(object, event)))
}

/// The pod's claim of this volume, with a pod that uses it on another node.
fn holder<'a>(cx: &Context<'a>, pod: Pod<'a>, volume: &str) -> Option<(String, &'a Object)> {
    let is_of_volume =
        |name: &String| cx.get(CLAIM, pod.namespace(), name).is_none_or(|claim| claim.str("spec.volumeName") == volume);
    pod.claim_names().filter(is_of_volume).find_map(|claim| {
        let elsewhere =
            |other: &&Object| other.text("spec.nodeName").is_some_and(|node| node != pod.str("spec.nodeName"));
        let mut running =
            cx.within(POD, pod.namespace()).filter(|other| other.phase() == "Running" && elsewhere(other));
        running.find(|other| Pod(other).claim_names().any(|name| name == claim)).map(|other| (claim.clone(), other))
    })
}
