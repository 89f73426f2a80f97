use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use objects::Object;

use crate::kubernetes::{POD, Pod, selects_any_node};
use crate::openshift::machines::future_nodes::{awaited_machines, empty_sets};

pub(super) const RULE: Rule = Rule {
    id: "machine-set-empty",
    title: "The only nodes for a pod are those of a MachineSet with no replicas",
    detects: "An unschedulable pod that asks for a GPU or for labels which no node has, when a MachineSet that is \
              scaled to zero would give it one. Without such a pod, an empty set is no fault.",
    why: "The pod stays Pending until someone, or the autoscaler, scales the set up.",
    repair: "Scale the set up, or find out why the autoscaler does not.",
    subjects: Subjects::Unready(&[POD]),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let pod = Pod(object);
    // Any worker would take an ordinary pod, so its fault is not that of one empty set.
    let is_particular = |set: &&Object| {
        let own_labels = set.at("spec.template.spec.metadata.labels").as_map().iter();
        let demands = format!("{}{}", pod.at("spec.nodeSelector"), pod.at("spec.affinity.nodeAffinity"));
        pod.gpu_request().is_some() || own_labels.into_iter().any(|(key, _)| demands.contains(&format!("\"{key}\"")))
    };
    let set = empty_sets(cx, pod).into_iter().find(is_particular)?;
    if selects_any_node(cx, pod) || !awaited_machines(cx, pod).is_empty() {
        return None;
    }
    let is_autoscaled = set.annotation("machine.openshift.io/cluster-api-autoscaler-node-group-max-size").is_some();
    let log = ["logs", "deployment/cluster-autoscaler-default", "-n", set.namespace(), "--tail=100"];
    Some(
        Finding::on(set, format!("{} is scaled to zero, and no other node suits a pod that is Pending", set.title()))
            .unless_waiting()
            .may_settle()
            .field(set, "spec.replicas")
            .field(object, "spec.nodeSelector")
            .with(pod.unschedulable(), |finding, verdict| finding.condition(object, verdict))
            .when(is_autoscaled, |finding| finding.run("Read why the autoscaler does not scale it up", cx.client(&log)))
            .change("raise spec.replicas"),
    )
}
