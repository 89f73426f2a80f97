//! What a deleted object waits for.

use analysis::waits::Awaited;
use analysis::{Context, Extension, Lookup};
use objects::text::after;
use objects::{GroupKind, Object};

use super::custom::named_by_packs;
use super::drain::{NodeHolds, nodes_named_by};
use super::installers::{product_word, providers};
use super::kinds::{API_SERVICE, CLAIM, DEPLOYMENT, NODE, POD, STATEFUL_SET};
use super::refusals;
use super::views::{Node, Pod, Webhook};
use super::waits::conversion_server;

/// What a product knows of its own finalizers. Start from [`Finalizers::NONE`].
pub(crate) struct Finalizers {
    /// What an object waits for because of a finalizer, or `None` to have the finalizer's controller searched for.
    pub(crate) waits_for: for<'a> fn(&Context<'a>, &'a Object, &str) -> Option<Awaited<'a>>,
    /// Whether the product's own rules explain why a finalizer stays on an object.
    pub(crate) has_own_rules: fn(&Object, &str) -> bool,
    /// Whether a finalizer stays until a machine has been removed, and so must never be stripped.
    pub(crate) removes_instance: fn(&Object, &str) -> bool,
}
impl Extension for Finalizers {}

impl Finalizers {
    pub(crate) const NONE: Finalizers =
        Finalizers { waits_for: |_, _, _| None, has_own_rules: |_, _| false, removes_instance: |_, _| false };
}

/// Those of the objects that are being deleted.
pub(crate) fn terminating<'a>(objects: impl IntoIterator<Item = &'a Object>) -> Awaited<'a> {
    objects.into_iter().filter(|object| object.is_terminating()).collect()
}

/// What a deleted object of any kind waits for because of its finalizers.
pub(super) fn finalizers<'a>(cx: &Context<'a>, object: &'a Object) -> Awaited<'a> {
    if !object.is_terminating() {
        return Vec::new();
    }
    let mut awaited = drained_nodes(cx, object);
    for finalizer in object.finalizers() {
        let by_product =
            cx.registry.extensions::<Finalizers>().find_map(|known| (known.waits_for)(cx, object, finalizer));
        match by_product {
            Some(objects) => awaited.extend(objects),
            None if finalizer == "foregroundDeletion" => awaited.extend(terminating(cx.dependents(object).to_vec())),
            // A controller that says why it refuses is running, so a guess at its name would only mislead.
            None if is_built_in_finalizer(finalizer) || refusals::of_deletion(cx, object).is_some() => {}
            None => awaited.extend(controllers(cx, object, finalizer)),
        }
    }
    // Removing a finalizer is an update, and passes through admission like any other.
    if object.finalizers().next().is_some() {
        let dead = Webhook::all(cx).filter(|webhook| cx.is_unready(webhook.configuration) && webhook.is_dead(cx));
        awaited.extend(
            dead.filter(|webhook| webhook.intercepts(cx, "UPDATE", object)).map(|webhook| webhook.configuration),
        );
    }
    awaited
}

/// A deleted CRD waits for its objects to go, and for the server without which they cannot be read.
pub(super) fn definition<'a>(cx: &Context<'a>, crd: &'a Object) -> Awaited<'a> {
    [terminating(instances(cx, crd)), conversion_server(cx, crd)].concat()
}

/// The nodes that are being drained because this object, such as a Machine, was deleted.
fn drained_nodes<'a>(cx: &Context<'a>, object: &'a Object) -> Awaited<'a> {
    let is_drained_for_it = |node: &&'a Object| {
        let holds = Node(node).holds(cx);
        holds.iter().any(|hold| hold.is_evicting() && hold.request.is_some_and(|by| by.id() == object.id()))
    };
    nodes_named_by(object).into_iter().filter_map(|name| cx.get(NODE, "", name)).filter(is_drained_for_it).collect()
}

pub(super) fn namespace<'a>(cx: &Context<'a>, namespace: &'a Object) -> Awaited<'a> {
    for kind in remaining_kinds(cx, namespace) {
        cx.knows(kind.as_kind(), namespace.name());
    }
    // Pods go by themselves unless something holds them, and then they are terminating like the rest.
    let mut awaited: Awaited<'a> = cx.contents(namespace.name()).filter(|object| object.is_terminating()).collect();
    if let Some(failure) = namespace.when("NamespaceDeletionDiscoveryFailure") {
        let is_named = |service: &&Object| {
            service
                .name()
                .split_once('.')
                .is_some_and(|(version, group)| failure.message().contains(&format!("{group}/{version}")))
        };
        awaited.extend(cx.list(API_SERVICE, "").into_iter().filter(is_named));
    }
    awaited
}

/// Reads the kinds from `Some resources are remaining: pods. has 1 resource instances, things.x.io has 2 resource
/// instances`.
fn remaining_kinds(cx: &Context<'_>, namespace: &Object) -> Vec<GroupKind> {
    let message = namespace.when("NamespaceContentRemaining").and_then(|remaining| after(remaining.message(), ": "));
    let names = message.into_iter().flat_map(|list| list.split(", ")).filter_map(|entry| entry.split_once(" has "));
    names.filter_map(|(name, _)| cx.kind_named(name.trim_end_matches('.'))).collect()
}

fn instances<'a>(cx: &Context<'a>, crd: &'a Object) -> Awaited<'a> {
    cx.want_definition(crd);
    cx.kind_named(crd.name()).map(|kind| cx.list(kind.as_kind(), "")).unwrap_or_default()
}

/// The pods that keep a claim from being deleted. Every scheduled pod that names it does, even a finished one.
pub(crate) fn users_of_claim<'a>(cx: &Context<'a>, claim: &'a Object) -> Awaited<'a> {
    let uses = |pod: &&Object| pod.has("spec.nodeName") && Pod(pod).claim_names().any(|name| name == claim.name());
    cx.list(POD, claim.namespace()).into_iter().filter(uses).collect()
}

/// The claim that a volume is bound to. A later claim of the same name is another one.
pub(crate) fn claim_of_volume<'a>(cx: &Context<'a>, volume: &'a Object) -> Lookup<'a> {
    let reference = volume.at("spec.claimRef");
    let Some(name) = reference.text("name") else { return Lookup::Absent };
    match cx.lookup(CLAIM, reference.str("namespace"), name) {
        Lookup::Found(claim) if reference.text("uid").is_some_and(|uid| uid != claim.uid()) => Lookup::Absent,
        lookup => lookup,
    }
}

/// Whether Kubernetes itself removes the finalizer, so that other rules speak for it.
pub(crate) fn is_built_in_finalizer(finalizer: &str) -> bool {
    let domain = finalizer.split('/').next().unwrap_or_default();
    matches!(finalizer, "foregroundDeletion" | "orphan" | "customresourcecleanup.apiextensions.k8s.io")
        || matches!(domain, "kubernetes.io" | "batch.kubernetes.io")
}

/// Who should remove a finalizer: the operator that owns the kind, else a controller named after the finalizer.
pub(crate) fn controllers<'a>(cx: &Context<'a>, object: &'a Object, finalizer: &str) -> Awaited<'a> {
    if is_built_in_finalizer(finalizer) {
        return Vec::new();
    }
    let operators = providers(cx, object.kind());
    if !operators.is_empty() {
        return operators;
    }
    let described = named_by_packs(cx, object);
    if !described.is_empty() {
        return described;
    }
    let own_group = Some(object.kind()).filter(|kind| !kind.is_built_in()).map(|kind| kind.group);
    let products: Vec<_> = finalizer.split('/').take(1).chain(own_group).filter_map(product_word).collect();
    let controls = |workload: &&Object| {
        ["operator", "controller", "manager", "provider"].iter().any(|role| workload.name().contains(role))
    };
    let candidates = cx.all(DEPLOYMENT).chain(cx.all(STATEFUL_SET)).filter(controls);
    let has_product = |name: &str| products.iter().any(|product| name.contains(product));
    let by_name: Awaited<'a> = candidates.clone().filter(|workload| has_product(workload.name())).collect();
    if by_name.is_empty() { candidates.filter(|workload| has_product(workload.namespace())).collect() } else { by_name }
}
