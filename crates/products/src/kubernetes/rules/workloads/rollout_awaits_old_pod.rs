use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use api::Risk;
use api::ownership::Route;
use objects::Object;

use crate::kubernetes::kinds::{POD, STATEFUL_SET};
use crate::kubernetes::logs::Logged;
use crate::kubernetes::probes::Probe;
use crate::kubernetes::revisions::Change;
use crate::kubernetes::views::Pod;
use crate::kubernetes::waits::dead_node;

pub(super) const RULE: Rule = Rule {
    id: "rollout-awaits-old-pod",
    title: "A StatefulSet waits for a broken pod of an old revision",
    detects: "A StatefulSet whose template was corrected or reverted, and whose failing pod still has the template \
              from before.",
    why: "With the policy `OrderedReady`, a StatefulSet replaces no pod until all are ready. So the correction never \
          reaches the pod that needs it.",
    repair: "Delete the pod. Its claims stay, and it is made again from the present template.",
    subjects: Subjects::Unready(&[POD]),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let set = cx.parent(object).filter(|set| set.kind() == STATEFUL_SET && !set.is_unobserved())?;
    let (has, wanted) = (object.label("controller-revision-hash")?, set.text("status.updateRevision")?);
    let is_held_back = set.str("spec.updateStrategy.type") == "OnDelete"
        || set.count("spec.updateStrategy.rollingUpdate.partition") > 0;
    let state = cx.unready(object)?;
    // While a pod of the new revision is not ready, or the node is down, that is what the rollout waits for.
    let is_new_one_unready =
        |pod: &&Object| pod.label("controller-revision-hash") == Some(wanted) && cx.is_unready(pod);
    if has == wanted || is_held_back || Pod(object).is_ready() || cx.dependents(set).iter().any(is_new_one_unready) {
        return None;
    }
    if dead_node(cx, Pod(object)).is_some() || !is_broken(cx, Pod(object)) {
        return None;
    }
    let summary = format!(
        "{} has a new template, but its pod {} is stuck on an old revision ({}), and is not replaced until it is deleted",
        set.title(),
        object.name(),
        state.reason
    );
    let differences = Change::awaiting(cx, object, wanted).and_then(Change::describe);
    Some(
        Finding::on(set, summary)
            .may_settle()
            .evidence(object, "metadata.labels[controller-revision-hash]", has)
            .field(set, "status.updateRevision")
            .with(differences, |finding, differences| {
                finding.evidence(set, "changed", format!("since that pod was made: {differences}"))
            })
            .by(Route::Person, Risk::Disruptive)
            .run(
                "Delete the pod, so that it is made again from the present template",
                cx.command("delete", object.id(), &[]),
            ),
    )
}

/// Whether the pod will not get ready by itself. A database that is replaying its log will, and must not be stopped.
fn is_broken<'a>(cx: &Context<'a>, pod: Pod<'a>) -> bool {
    match pod
        .failing_container(cx.facts.captured_at)
        .filter(|container| container.is_running() && container.restarts() == 0)
    {
        Some(container) => {
            let (logged, probe) = (Logged::of(cx, pod, container), Probe::withholding(cx, pod, container));
            probe.is_some_and(|probe| {
                probe.flaw(&logged).is_some_and(|flaw| flaw.is_certain) || probe.has_odd_port(&logged)
            })
        }
        None => true,
    }
}
