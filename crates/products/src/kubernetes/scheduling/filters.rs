//! The scheduler's filters that look only at a pod and a node.

use std::collections::BTreeMap;

use analysis::Inventory;
use objects::{Object, Value, quantity, selector};

use crate::kubernetes::kinds::{CLAIM, NODE, VOLUME};
use crate::kubernetes::views::{Node, Pod};

pub(super) type Amounts = BTreeMap<String, f64>;

pub(super) fn affinity_terms<'a>(pod: Pod<'a>) -> &'a [Value] {
    pod.0.list("spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms")
}

/// Whether any of the terms of a node affinity admits the node. No terms admit all.
pub(super) fn terms_admit(terms: &[Value], node: &Object) -> bool {
    let admits = |term: &Value| {
        selector::matches(term, node.labels())
            && term.list("matchFields").iter().all(|field| selector::meets(field, &node.name().into()))
    };
    terms.is_empty() || terms.iter().any(admits)
}

/// Whether a pod's node selector and required node affinity admit the node.
pub(super) fn selects(pod: Pod<'_>, node: &Object) -> bool {
    selector::has_all(pod.at("spec.nodeSelector"), node.labels()) && terms_admit(affinity_terms(pod), node)
}

/// The node's taints that keep the pod away, except those that Kubernetes sets while it is cordoned or unwell.
pub(super) fn lasting_taints<'a>(pod: Pod<'a>, node: &'a Object) -> impl Iterator<Item = &'a Value> {
    untolerated(pod, node.list("spec.taints"))
}

/// Like [`lasting_taints`], for a list of taints.
pub(super) fn untolerated<'a>(pod: Pod<'a>, taints: &'a [Value]) -> impl Iterator<Item = &'a Value> {
    let tolerates = |toleration: &Value, taint: &Value| {
        let agrees = |field| toleration.text(field).is_none_or(|wanted| wanted == taint.str(field));
        let any_value = toleration.str("operator") == "Exists";
        agrees("effect") && agrees("key") && (any_value || toleration.str("value") == taint.str("value"))
    };
    taints.iter().filter(move |taint| {
        taint.str("effect") != "PreferNoSchedule"
            && !taint.str("key").starts_with("node.kubernetes.io/")
            && !pod.list("spec.tolerations").iter().any(|toleration| tolerates(toleration, taint))
    })
}

/// Whether the node is out of service for this pod. Those of a DaemonSet tolerate a cordon and pressure.
pub(super) fn is_closed_to(pod: Pod<'_>, node: Node<'_>) -> bool {
    let is_for_cordon = |one: &Value| {
        one.text("key").is_none_or(|key| key == "node.kubernetes.io/unschedulable") && one.str("effect") != "NoExecute"
    };
    node.down().is_some() || (node.is_out_of_service() && !pod.list("spec.tolerations").iter().any(is_for_cordon))
}

/// The nodes that the pod is meant for. A taint keeps ordinary pods off the control plane, and some installers use a
/// cordon for that. Such a node counts only if the pod asks for it, or if there are no others.
pub(super) fn intended_nodes<'a>(inventory: &Inventory<'a>, pod: Pod<'a>) -> Vec<&'a Object> {
    let is_reserved = |node: &&'a Object| {
        Node(node).is_only_control_plane() && (Node(node).is_cordoned() || lasting_taints(pod, node).next().is_some())
    };
    let (reserved, others): (Vec<&'a Object>, Vec<&'a Object>) = inventory.all(NODE).partition(is_reserved);
    let mut requirements = affinity_terms(pod)
        .iter()
        .flat_map(|term| term.list("matchExpressions").iter().chain(term.list("matchFields")));
    let names_nodes =
        pod.has("spec.nodeSelector") || requirements.any(|one| matches!(one.str("operator"), "In" | "Exists"));
    let is_selected = |node: &&'a Object| selects(pod, node);
    let has_worker = others.iter().any(|node| !Node(node).is_only_control_plane());
    let asks_for_them = names_nodes
        && reserved.iter().any(is_selected)
        && !others.iter().any(|node| is_selected(node) && !Node(node).is_only_control_plane());
    if asks_for_them || !has_worker { inventory.all(NODE).collect() } else { others }
}

/// What a pod requests of each resource. Init containers run one at a time before the others, unless they are sidecars.
pub(super) fn requests(pod: &Object) -> Amounts {
    let of = |container: &Value| -> Amounts {
        // A limit without a request stands for the request. The later entry of a map wins.
        let amounts =
            container.at("resources.limits").as_map().iter().chain(container.at("resources.requests").as_map());
        amounts.filter_map(|(name, amount)| Some((name.to_string(), quantity::parse(amount.as_str())?))).collect()
    };
    let (sidecars, one_by_one): (Vec<&Value>, Vec<&Value>) =
        pod.list("spec.initContainers").iter().partition(|container| container.str("restartPolicy") == "Always");
    let mut total = Amounts::new();
    for (name, amount) in pod.list("spec.containers").iter().chain(sidecars).flat_map(of) {
        *total.entry(name).or_default() += amount;
    }
    for (name, amount) in one_by_one.into_iter().flat_map(of) {
        let entry = total.entry(name).or_default();
        *entry = entry.max(amount);
    }
    total.retain(|_, amount| *amount > 0.0);
    total
}

/// How much of a resource a node has for pods. An extended resource that it does not list is one that it lacks.
pub(super) fn allocatable(node: &Object, resource: &str) -> Option<f64> {
    quantity::parse(node.at("status.allocatable").get(resource).as_str()).or(resource.contains('/').then_some(0.0))
}

/// The pod's bound volumes that only some nodes can reach, each with the terms that say which.
pub(super) fn pinned_volumes<'a>(inventory: &Inventory<'a>, pod: Pod<'a>) -> Vec<(&'a Object, &'a [Value])> {
    let claims = pod.claim_names().filter_map(|name| inventory.get(CLAIM, pod.namespace(), &name));
    let volumes = claims.filter_map(|claim| inventory.lookup(VOLUME, "", claim.text("spec.volumeName")?).found());
    let with_terms = volumes.map(|volume| (volume, volume.list("spec.nodeAffinity.required.nodeSelectorTerms")));
    with_terms.filter(|(_, terms)| !terms.is_empty()).collect()
}
