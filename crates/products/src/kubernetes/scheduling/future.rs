//! Whether a node that does not exist yet would take a pod.

use std::collections::BTreeMap;

use analysis::Context;
use objects::text::mentions;
use objects::{Value, selector};

use super::filters::{affinity_terms, lasting_taints, pinned_volumes, requests, selects, untolerated};
use super::verdict::verdict;
use crate::kubernetes::kinds::NODE;
use crate::kubernetes::views::{Node, Pod};

/// What is known of a node before it has joined.
#[derive(Clone, Debug, Default)]
pub(crate) struct FutureNode {
    pub(crate) labels: Value,
    /// Parts of the keys of further labels that the node will get, with values that are not known.
    pub(crate) open_labels: Vec<&'static str>,
    pub(crate) taints: Vec<Value>,
    /// How much it will have of each resource, where that is known.
    pub(crate) room: BTreeMap<String, f64>,
    pub(crate) has_gpus: bool,
}

impl FutureNode {
    pub(crate) fn would_take<'a>(&self, cx: &Context<'a>, pod: Pod<'a>) -> bool {
        let has_room = |(resource, amount): (String, f64)| match self.room.get(&resource) {
            Some(&room) => amount <= room,
            None if resource.contains('/') => self.has_gpus && mentions(&resource, &["gpu", "nvidia.com/"]),
            None => true,
        };
        let is_selected = pod.at("spec.nodeSelector").as_map().iter().all(|(key, wanted)| {
            self.label(key).is_none_or(|label| !label.is_null() && label.as_str() == wanted.as_str())
        });
        is_selected
            && self.meets(affinity_terms(pod))
            && untolerated(pod, &self.taints).next().is_none()
            && requests(pod.0).into_iter().all(has_room)
            && pinned_volumes(cx, pod).iter().all(|(_, terms)| self.meets(terms))
    }

    /// The value of a label, which is null if the node will lack it, and `None` if that cannot be told.
    fn label(&self, key: &str) -> Option<&Value> {
        Some(self.labels.get(key)).filter(|label| !label.is_null() || !mentions(key, &self.open_labels))
    }

    /// Whether the node may meet one of the terms of a node affinity. A term that names nodes means existing ones.
    fn meets(&self, terms: &[Value]) -> bool {
        let holds = |one: &Value| self.label(one.str("key")).is_none_or(|label| selector::meets(one, label));
        let admits =
            |term: &Value| term.list("matchFields").is_empty() && term.list("matchExpressions").iter().all(holds);
        terms.is_empty() || terms.iter().any(admits)
    }
}

/// Whether the scheduler has found no node for the pod, as opposed to waiting for one of its claims.
pub(crate) fn lacks_a_node<'a>(cx: &Context<'a>, pod: Pod<'a>) -> bool {
    let about_claims = ["persistentvolumeclaim", "persistent volumes", "volumebinding"];
    cx.is_failing(pod.0) && verdict(cx, pod).is_some_and(|verdict| !mentions(verdict.text, &about_claims))
}

/// Whether the pod is meant for one of the nodes that exist, whatever room is left there.
pub(crate) fn selects_any_node<'a>(cx: &Context<'a>, pod: Pod<'a>) -> bool {
    let has_gpu = |node| pod.gpu_request().is_none_or(|resource| Node(node).offers(resource));
    cx.all(NODE).any(|node| selects(pod, node) && lasting_taints(pod, node).next().is_none() && has_gpu(node))
}
