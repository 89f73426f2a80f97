//! The custom resources that should supply what a pod or a claim lacks: a volume, a Secret or a node.

use analysis::Context;
use analysis::conventions::spec;
use analysis::packs::Described;
use objects::{Object, ObjectRef};

use super::is_left_to_guesses;
use super::mentioned::unready_named;
use crate::kubernetes::kinds::{CLAIM, POD};
use crate::kubernetes::messages::missing_config;
use crate::kubernetes::scheduling::{FutureNode, lacks_a_node, selects_any_node};
use crate::kubernetes::views::Pod;

/// Parts of the labels that the kubelet, a cloud or a device plugin gives to a node.
const GIVEN_LABELS: [&str; 6] =
    ["kubernetes.io/", "karpenter.", "nvidia.com/", "amazonaws.com/", "google.com/", "azure.com/"];

pub(super) fn of<'a>(cx: &Context<'a>, object: &'a Object) -> Vec<&'a Object> {
    match object.kind() {
        CLAIM if cx.is_failing(object) => of_volume(cx, object),
        POD if object.phase() == "Pending" && cx.is_failing(object) => {
            let pod = Pod(object);
            let claims = pod.claim_names().filter(|_| pod.awaits_kubelet());
            let claims = claims.filter_map(|name| cx.get(CLAIM, pod.namespace(), &name));
            let volumes = claims.flat_map(|claim| of_volume(cx, claim)).filter(|_| has_failed_to_mount(cx, pod));
            volumes.chain(makers_of_config(cx, object)).chain(of_node(cx, pod)).collect()
        }
        _ => Vec::new(),
    }
}

fn has_failed_to_mount<'a>(cx: &Context<'a>, pod: Pod<'a>) -> bool {
    let reasons = ["FailedAttachVolume", "FailedMount", "FailedMapVolume"];
    pod.current_events(cx).first().is_some_and(|event| reasons.contains(&event.str("reason")))
}

fn failing_named<'a>(cx: &Context<'a>, name: &str) -> Vec<&'a Object> {
    let mut found = unready_named(cx, name);
    found.retain(|object| is_left_to_guesses(cx, object) && cx.is_failing(object));
    found
}

/// A storage operator names its own record of a volume after the PersistentVolume, even before that exists.
fn of_volume<'a>(cx: &Context<'a>, claim: &'a Object) -> Vec<&'a Object> {
    let name = claim.text("spec.volumeName").map_or_else(|| format!("pvc-{}", claim.str("metadata.uid")), String::from);
    // A volume that a person has named may share that name with anything.
    if name.starts_with("pvc-") { failing_named(cx, &name) } else { Vec::new() }
}

/// An operator names the Secrets and ConfigMaps that it writes after their object, as in `orders-db-credentials`.
pub(crate) fn makers_of_config<'a>(cx: &Context<'a>, pod: &'a Object) -> Vec<&'a Object> {
    let Some(missing) = missing_config(cx, pod) else { return Vec::new() };
    let ends = missing.name.match_indices(['-', '.']).map(|(at, _)| at).chain([missing.name.len()]);
    // What shares the name of the workload is likelier its route or its autoscaler.
    let stems = ends.rev().filter_map(|end| missing.name.get(..end)).filter(|stem| !pod.name().starts_with(stem));
    let could_make_it = |maker: &&Object| {
        let names_its_secrets = maker.has("refloat.secrets") || Described::of(maker).secrets().next().is_some();
        maker.namespace() == pod.namespace() && !names_its_secrets
    };
    let mut makers = stems.map(|stem| failing_named(cx, stem).into_iter().filter(could_make_it).collect::<Vec<_>>());
    makers.find(|found| !found.is_empty()).unwrap_or_default()
}

struct Pools(Vec<(ObjectRef, FutureNode)>);

/// The failing pools whose nodes would take a pod that has none.
fn of_node<'a>(cx: &Context<'a>, pod: Pod<'a>) -> Vec<&'a Object> {
    let pools = cx.remember(String::new(), || {
        let failing = cx.objects().filter(|pool| !pool.kind().is_built_in() && cx.is_failing(pool));
        Pools(failing.filter_map(|pool| Some((pool.id().clone(), future_node(pool)?))).collect())
    });
    if pools.0.is_empty() || !lacks_a_node(cx, pod) {
        return Vec::new();
    }
    // A hub has pools whose nodes join other clusters. Those are in namespaces, and a pod has to ask for their labels.
    let is_for_pod = |id: &ObjectRef| id.namespace.is_empty() || !selects_any_node(cx, pod);
    let asks_for_labels = pod.has("spec.nodeSelector") || pod.has("spec.affinity.nodeAffinity");
    let suitable = pools.0.iter().filter(|(id, node)| {
        is_for_pod(id) && (id.namespace.is_empty() || asks_for_labels) && node.would_take(cx, pod)
    });
    suitable.filter_map(|(id, _)| cx.object(id)).collect()
}

fn future_node(pool: &Object) -> Option<FutureNode> {
    let nodes = spec::pooled_nodes(pool)?;
    let mut labels = nodes.get("labels").clone();
    // No selector or volume can mean a host that does not exist yet.
    labels.set("kubernetes.io/hostname", "a new node".into());
    labels.set("karpenter.sh/nodepool", pool.name().into());
    let open_labels = if pool.namespace().is_empty() { GIVEN_LABELS.into() } else { Vec::new() };
    Some(FutureNode { labels, open_labels, taints: nodes.list("taints").into(), has_gpus: true, ..Default::default() })
}
