//! The drains of an update: which nodes get one, and which pods then find no place.

use std::rc::Rc;

use analysis::upgrade::Upgrade;
use analysis::{Context, Extension};
use api::Severity;
use objects::{Object, ObjectRef};

use crate::kubernetes::kinds::{CLAIM, NODE, POD, VOLUME};
use crate::kubernetes::scheduling::{Obstacle, Rehearsal};
use crate::kubernetes::views::{Node, Pod};

/// When an update drains a node. The variants are in order, from the latest to the soonest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Drain {
    Never,
    /// Someone has put off the node's update, so the cluster's update ends without it.
    Later,
    Now,
}

/// A product that updates nodes says when it drains one. By default every node is drained.
pub(crate) struct DrainPolicy(pub(crate) for<'a> fn(&Context<'a>, Node<'a>) -> Drain);
impl Extension for DrainPolicy {}

/// The pods whose evictions a product answers itself. Its own rules speak of those pods.
pub(crate) struct OwnEviction {
    pub(crate) applies: fn(Pod<'_>) -> bool,
    /// Whether it lets this pod's eviction through, so that budgets still decide.
    pub(crate) lets_through: for<'a> fn(&Context<'a>, Pod<'a>) -> bool,
}
impl Extension for OwnEviction {}

impl Drain {
    /// The drain of the node with this name. One that was not read is taken to be drained.
    pub(crate) fn of(cx: &Context<'_>, name: &str) -> Drain {
        let Some(node) = cx.get(NODE, "", name) else { return if name.is_empty() { Drain::Never } else { Drain::Now } };
        *cx.remember(name.into(), || {
            let verdicts = cx.registry.extensions().map(|DrainPolicy(policy)| policy(cx, Node(node)));
            verdicts.min().unwrap_or(Drain::Now)
        })
    }

    /// The severity of what stalls such a drain.
    pub(crate) fn if_stalled(self) -> Severity {
        if self == Drain::Now { Severity::Error } else { Severity::Warning }
    }

    /// The drain of a node, as a sentence names it.
    pub(crate) fn title(self, node: &str) -> String {
        let later = if self == Drain::Later { ", once its update is no longer put off" } else { "" };
        format!("the drain of node {node}{later}")
    }
}

pub(super) fn drain_of(cx: &Context<'_>, pod: Pod<'_>) -> Drain {
    Drain::of(cx, pod.str("spec.nodeName"))
}

/// Whether a drain evicts the pod in the usual way.
pub(super) fn is_evicted<'a>(cx: &Context<'a>, pod: Pod<'a>) -> bool {
    meets_budgets(cx, pod) && !cx.registry.extensions::<OwnEviction>().any(|own| (own.applies)(pod))
}

/// Whether a drain needs the consent of the pod's budgets.
pub(super) fn meets_budgets<'a>(cx: &Context<'a>, pod: Pod<'a>) -> bool {
    !pod.stays_on_its_node()
        && drain_of(cx, pod) != Drain::Never
        && cx.registry.extensions::<OwnEviction>().all(|own| !(own.applies)(pod) || (own.lets_through)(cx, pod))
}

/// The pods that would find no other node while theirs is drained, one node at a time.
pub(crate) fn displaced<'a>(cx: &Context<'a>, upgrade: &Upgrade) -> Vec<(Pod<'a>, Obstacle)> {
    let found: Rc<Vec<(ObjectRef, Obstacle)>> = cx.remember(String::new(), || {
        let pods = upgrade.list_in_every_namespace(cx, POD);
        if pods.iter().any(|&pod| Pod(pod).claim_names().next().is_some()) {
            upgrade.list_in_every_namespace(cx, CLAIM);
            upgrade.list(cx, VOLUME);
        }
        let mut rehearsal = Rehearsal::new(cx);
        let is_drained = |node: &&Object| Drain::of(cx, node.name()) != Drain::Never;
        let drained = upgrade.list(cx, NODE).into_iter().filter(is_drained);
        drained.flat_map(|node| rehearsal.drain(node)).map(|(pod, obstacle)| (pod.id().clone(), obstacle)).collect()
    });
    found.iter().filter_map(|(id, obstacle)| Some((Pod(cx.object(id)?), obstacle.clone()))).collect()
}
