use analysis::rules::{Check, Rule, Subjects};
use analysis::upgrade::Upgrade;
use analysis::{Context, Finding};

use super::drains::{Drain, drain_of};
use crate::kubernetes::kinds::POD;
use crate::kubernetes::views::Pod;

pub(super) const RULE: Rule = Rule {
    id: "upgrade-pod-will-not-end",
    title: "A pod that is stuck in its deletion would hold a drain",
    detects: "A pod on a node that the update drains, which is past its deletion time by more than the grace period.",
    why: "A drain waits until each pod is gone.",
    repair: "Remove what holds the pod, which an ordinary diagnosis names.",
    subjects: Subjects::Every(&[POD]),
    check: Check::Upgrade(check),
};

fn check<'a>(cx: &Context<'a>, upgrade: &Upgrade) -> Vec<Finding<'a>> {
    let judge = |pod: Pod<'a>| {
        cx.age(pod.deleted()).filter(|age| *age > cx.grace && !pod.stays_on_its_node())?;
        let drain = Some(drain_of(cx, pod)).filter(|drain| *drain != Drain::Never)?;
        let place = drain.title(pod.str("spec.nodeName"));
        Some(
            Finding::on(pod.0, format!("pod {} is stuck in its deletion, and will hold {place}", pod.name()))
                .severity(drain.if_stalled())
                .since(pod.deleted())
                .one_per(format!("{}/{}", pod.namespace(), pod.str("spec.nodeName")))
                .when_shared("", format!(" are stuck in their deletion, and will hold {place}"))
                .field(pod.0, "metadata.deletionTimestamp")
                .field(pod.0, "metadata.finalizers")
                .run("Before the update, find out what holds it", cx.refloat(&["diagnose", "-n", pod.namespace()])),
        )
    };
    upgrade.list_in_every_namespace(cx, POD).into_iter().map(Pod).filter_map(judge).collect()
}
