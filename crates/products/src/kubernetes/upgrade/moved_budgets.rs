//! The budgets that allow no disruption at rest, and that their operators move or lift once a node is drained.

use std::time::Duration;

use analysis::Context;
use objects::{Kind, Object};

use crate::kubernetes::kinds::{POD, VALIDATING_WEBHOOKS};
use crate::kubernetes::views::{Budget, Pod, Webhook};

/// Ceph is not expected to heal by itself once it has tried for this long.
const CEPH_HEALING: Duration = Duration::from_secs(24 * 3600);

/// What an operator does about its budget during a drain.
#[derive(Clone, Copy, Debug)]
pub(super) enum Response<'a> {
    /// It makes way.
    Yields,
    /// It makes way only after something else has happened, which this clause names.
    YieldsOnce(&'static str),
    /// It waits for a pod that has been down for too long to come back by itself.
    Stalled { on: &'a Object, cure: &'static str },
    /// It would make way, and cannot. This is the change that lets it.
    Cannot(&'static str),
}

/// `None` stands for a budget that no operator is known to move.
pub(super) fn response<'a>(cx: &Context<'a>, budget: Budget<'a>) -> Option<Response<'a>> {
    let operators = [cloud_native_pg, rook, zalando, longhorn, strimzi, kubevirt];
    operators.into_iter().find_map(|operator| operator(cx, budget))
}

/// The kind of the custom resource that the object was made for.
pub(super) fn custom_owner(object: &Object) -> Option<Kind<'_>> {
    let reference = object.main_owner_reference()?;
    Some(Kind::of(reference.str("apiVersion"), reference.str("kind"))).filter(|kind| !kind.is_built_in())
}

fn selected<'a>(budget: Budget<'a>, label: &str) -> Option<&'a str> {
    Some(budget.0.at("spec.selector.matchLabels").get(label).as_str()).filter(|value| !value.is_empty())
}

/// The operator switches the primary over to a replica as soon as its node is cordoned.
fn cloud_native_pg<'a>(cx: &Context<'a>, budget: Budget<'a>) -> Option<Response<'a>> {
    let name = budget.0.name().strip_suffix("-primary")?;
    let owner = custom_owner(budget.0).filter(|kind| kind.name == "Cluster" && kind.group.starts_with("postgresql."));
    let label =
        ["cnpg.io/cluster", "k8s.enterprisedb.io/cluster"].into_iter().find(|key| selected(budget, key).is_some());
    owner.map(drop).or(label.map(drop))?;
    let is_instance =
        |pod: &&Object| pod.label(label.unwrap_or("cnpg.io/cluster")) == Some(name) && Pod(pod).is_ready();
    let has_replica = cx.within(POD, budget.namespace()).filter(is_instance).count() > 1
        || cx.parent(budget.0).is_some_and(|cluster| cluster.count("status.readyInstances") > 1);
    Some(match has_replica {
        true => Response::Yields,
        false => Response::Cannot(
            "give the database a second ready instance to switch over to, or set spec.enablePDB to false and accept \
             its downtime",
        ),
    })
}

/// Once one OSD is down, Rook frees the rest of its failure domain and blocks the others until Ceph has healed.
fn rook<'a>(cx: &Context<'a>, budget: Budget<'a>) -> Option<Response<'a>> {
    budget.name().strip_prefix("rook-ceph-osd")?;
    let is_down = |pod: &&Object| pod.label("app") == Some("rook-ceph-osd") && cx.is_unready(pod);
    let down = cx.within(POD, budget.namespace()).find(is_down);
    // The budgets of single failure domains are made when an OSD goes down.
    let is_old = budget.name() != "rook-ceph-osd" && cx.age(budget.created()).is_some_and(|age| age > CEPH_HEALING);
    if let Some(on) = down.filter(|_| is_old) {
        return Some(Response::Stalled { on, cure: "Repair that OSD or purge it, and leave the budget to Rook" });
    }
    let is_unwell = down.is_some() || cx.parent(budget.0).is_some_and(|cluster| cx.is_failing(cluster));
    Some(if is_unwell { Response::YieldsOnce("Ceph has healed") } else { Response::Yields })
}

/// The operator moves the master off a node that is cordoned.
fn zalando<'a>(_: &Context<'a>, budget: Budget<'a>) -> Option<Response<'a>> {
    selected(budget, "spilo-role").map(|_| Response::Yields)
}

/// Longhorn deletes an instance manager's budget once its node is cordoned and its volumes can do without it.
fn longhorn<'a>(_: &Context<'a>, budget: Budget<'a>) -> Option<Response<'a>> {
    (selected(budget, "longhorn.io/component") == Some("instance-manager")).then_some(Response::Yields)
}

/// The Drain Cleaner hears of each eviction, and has the operator restart the pod.
fn strimzi<'a>(cx: &Context<'a>, budget: Budget<'a>) -> Option<Response<'a>> {
    selected(budget, "strimzi.io/cluster")?;
    let mut webhooks = cx.all(VALIDATING_WEBHOOKS).flat_map(Webhook::of);
    webhooks.any(|webhook| webhook.name().starts_with("strimzi-drain-cleaner")).then_some(Response::Yields)
}

/// The budget of a virtual machine only keeps it running until it has migrated. Whether it can is judged apart.
fn kubevirt<'a>(_: &Context<'a>, budget: Budget<'a>) -> Option<Response<'a>> {
    let is_owned = custom_owner(budget.0).is_some_and(|kind| kind.group == "kubevirt.io" && kind.name != "KubeVirt");
    (is_owned || selected(budget, "kubevirt.io/created-by").is_some()).then_some(Response::Yields)
}
