//! The nodes that Machines would bring, and the pods that wait for them.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use analysis::Context;
use analysis::waits::Awaited;
use objects::text::{mentions, pattern};
use objects::{Object, ObjectRef, Value, quantity};

use super::Machine;
use super::waits::members;
use crate::kubernetes::{FutureNode, NODE, Node, Pod, lacks_a_node, selects_any_node};
use crate::openshift::kinds::{MACHINE, MACHINE_SET};

/// The labels that a node gets from its kubelet, its cloud or Node Feature Discovery.
const DISCOVERED: [&str; 5] =
    ["kubernetes.io/arch", "beta.kubernetes.io/", "topology.", "/instance-type", "feature.node."];
const GPU_LABELS: [&str; 2] = ["nvidia.com/", "amd.com/"];

/// After this long, the cluster evidently does without a Machine.
const LONG: Duration = Duration::from_secs(7 * 24 * 3600);

/// Machines or sets, each with the node that it would bring.
struct Supply(Vec<(ObjectRef, FutureNode)>);

/// The Machines whose nodes would take a pod that has none, and the sets that have yet to make such a Machine.
pub(crate) fn awaited_machines<'a>(cx: &Context<'a>, pod: Pod<'a>) -> Awaited<'a> {
    let supply = cx.remember("machines".into(), || {
        let mut seen = BTreeSet::new();
        let unready = cx.all(MACHINE).filter(|one| cx.is_unready(one) && !one.is_terminating()).map(Machine);
        // One Machine stands for all of its set that are in the same phase.
        let missing = unready.filter(|machine| machine.node(cx).is_none());
        let distinct =
            missing.filter(|machine| seen.insert((machine.set_name().unwrap_or(machine.0.name()), machine.0.phase())));
        let of_machines = distinct.map(|machine| (machine.id().clone(), future_node(cx, machine.0, machine.set(cx))));
        let is_short = |set: &&Object| cx.is_unready(set) && set.count("status.replicas") < set.count("spec.replicas");
        Supply(of_machines.chain(cx.all(MACHINE_SET).filter(is_short).map(|set| offer(cx, set))).collect())
    });
    let mut awaited = suitable(cx, pod, &supply);
    let is_long_gone =
        |machine: &Object| cx.age(cx.unready(machine).and_then(|health| health.since)).is_some_and(|age| age > LONG);
    awaited.retain(|machine| !is_long_gone(machine) || !selects_any_node(cx, pod));
    awaited
}

/// The sets with no replicas whose nodes would take a pod that has none.
pub(crate) fn empty_sets<'a>(cx: &Context<'a>, pod: Pod<'a>) -> Awaited<'a> {
    let supply = cx.remember("sets".into(), || {
        let empty = cx.all(MACHINE_SET).filter(|set| set.int("spec.replicas") == Some(0));
        Supply(empty.map(|set| offer(cx, set)).collect())
    });
    suitable(cx, pod, &supply)
}

fn offer<'a>(cx: &Context<'a>, set: &'a Object) -> (ObjectRef, FutureNode) {
    (set.id().clone(), future_node(cx, set.at("spec.template"), Some(set)))
}

fn suitable<'a>(cx: &Context<'a>, pod: Pod<'a>, supply: &Supply) -> Awaited<'a> {
    if supply.0.is_empty() || !lacks_a_node(cx, pod) {
        return Vec::new();
    }
    supply.0.iter().filter(|(_, node)| node.would_take(cx, pod)).filter_map(|(id, _)| cx.object(id)).collect()
}

/// The node of a Machine, or of the template of a set. Another node of the set shows best what it will be like.
fn future_node<'a>(cx: &Context<'a>, machine: &Value, set: Option<&'a Object>) -> FutureNode {
    let sibling = set.and_then(|set| members(cx, set).find_map(|other| Machine(other).node(cx)));
    let mut node = sibling.map_or_else(|| presumed_node(cx, machine, set), like);
    for (key, value) in machine.at("spec.metadata.labels").as_map() {
        node.labels.set(key, value.clone());
    }
    // No selector or volume can mean a host that does not exist yet.
    node.labels.set("kubernetes.io/hostname", "a new node".into());
    node.taints.extend_from_slice(machine.list("spec.taints"));
    node
}

fn like(sibling: Node<'_>) -> FutureNode {
    FutureNode { labels: sibling.labels().clone(), room: room_of(sibling.0), ..FutureNode::default() }
}

fn room_of(node: &Object) -> BTreeMap<String, f64> {
    let amounts = node.at("status.allocatable").as_map().iter();
    amounts.filter_map(|(resource, amount)| Some((resource.to_string(), quantity::parse(amount.as_str())?))).collect()
}

fn presumed_node(cx: &Context<'_>, machine: &Value, set: Option<&Object>) -> FutureNode {
    let own = |key: &str| machine.at("metadata.labels").get(&format!("machine.openshift.io/{key}"));
    let size = |key: &str| set?.annotation(&format!("machine.openshift.io/{key}"))?.parse::<f64>().ok();
    let mut node = FutureNode { open_labels: DISCOVERED.into(), ..FutureNode::default() };

    let os = if own("os-id").as_str() == "Windows" { "windows" } else { "linux" };
    node.labels.set("kubernetes.io/os", os.into());
    if own("cluster-api-machine-role").as_str() == "master" {
        node.labels.set("node-role.kubernetes.io/master", "".into());
        node.labels.set("node-role.kubernetes.io/control-plane", "".into());
        node.taints
            .push(Value::record([("key", "node-role.kubernetes.io/master".into()), ("effect", "NoSchedule".into())]));
    } else {
        node.labels.set("node-role.kubernetes.io/worker", "".into());
    }
    let provider = machine.at("spec.providerSpec.value");
    let instance_type = ["instanceType", "vmSize", "machineType"].iter().find_map(|field| provider.text(field));
    let known = [
        ("node.kubernetes.io/instance-type", instance_type),
        ("topology.kubernetes.io/zone", provider.text("placement.availabilityZone")),
    ];
    for (key, value) in known {
        value.into_iter().for_each(|value| node.labels.set(key, value.into()));
    }

    // These are the families with GPUs at AWS, Azure and Google.
    let is_gpu_type = instance_type.is_some_and(|name| pattern!(r"^(?:[gp]\d|Standard_N|a\d-)").is_match(name));
    let marks =
        format!("{} {} {}", set.map_or("", Object::name), machine.at("spec.metadata"), machine.at("spec.taints"));
    node.has_gpus = is_gpu_type || size("GPU").map_or_else(|| mentions(&marks, &["gpu"]), |count| count > 0.0);
    node.open_labels.extend(GPU_LABELS.into_iter().filter(|_| node.has_gpus));

    // With no word on its size, an ordinary node is taken to be no larger than those that exist.
    let is_ordinary = !node.has_gpus && machine.at("spec.metadata.labels").as_map().is_empty();
    for (resource, stated) in
        [("cpu", size("vCPU")), ("memory", size("memoryMb").map(|mebibytes| mebibytes * 1_048_576.0))]
    {
        let existing = cx.all(NODE).filter(|_| is_ordinary).filter_map(|other| room_of(other).remove(resource));
        node.room.extend(stated.or_else(|| existing.reduce(f64::max)).map(|amount| (resource.to_owned(), amount)));
    }
    node
}
