//! What each kind waits for. The graph keeps the edges whose target is itself in trouble.

pub(crate) mod argocd;
pub(crate) mod deletion;
mod nvidia;
pub(crate) mod olm;
mod platform;
pub(crate) mod workloads;

use model::Object;
use model::kinds::*;
use model::views::{App, Backend, Budget, Csv, Node, Plan, Pod, Pool, Subscription, Webhook};

use crate::context::Context;
use crate::messages;

pub(crate) use nvidia::{awaits_mofed, is_gpu_driver_pod, is_ofed_pod};

pub(crate) type Awaited<'a> = Vec<&'a Object>;

pub(crate) fn of<'a>(cx: &Context<'a>, object: &'a Object) -> Awaited<'a> {
    let mut awaited = if object.is_terminating() { deletion::terminating(cx, object) } else { by_kind(cx, object) };
    awaited.extend(named_in_failures(cx, object));
    awaited
}

fn by_kind<'a>(cx: &Context<'a>, object: &'a Object) -> Awaited<'a> {
    match object.kind() {
        APPLICATION => argocd::application(cx, App(object)),
        APPLICATION_SET => argocd::application_set(cx, object),

        SUBSCRIPTION => olm::subscription(cx, Subscription(object)),
        INSTALL_PLAN => olm::plan(cx, Plan(object)),
        CSV => olm::csv(cx, Csv(object)),
        CATALOG_SOURCE => olm::catalog(cx, object),
        CLUSTER_EXTENSION => olm::extension(cx, object),

        NODE => platform::node(cx, Node(object)),
        POOL => Pool(object).nodes(cx).map(|node| node.0).collect(),
        BUDGET => platform::budget(cx, Budget(object)),
        CLUSTER_OPERATOR => platform::cluster_operator(cx, object),
        CLUSTER_VERSION => platform::cluster_version(cx, object),
        SRIOV_NODE_STATE => cx.get(NODE, "", object.name()).into_iter().collect(),
        API_SERVICE => workloads::behind(cx, Backend::behind(cx, object.at("spec.service"))),
        MUTATING_WEBHOOKS | VALIDATING_WEBHOOKS => {
            let dead = Webhook::of(object).filter(|webhook| webhook.is_dead(cx));
            dead.flat_map(|webhook| workloads::behind(cx, Backend::behind(cx, webhook.service()))).collect()
        }

        POD => [workloads::pod(cx, Pod(object)), nvidia::pod(cx, Pod(object))].concat(),
        SERVICE => workloads::behind(cx, Backend::of(cx, object)),
        kind if kind.is_workload() => workloads::parts(cx, object),
        kind if kind.is_built_in() => Vec::new(),
        _ => [custom_resource(cx, object), nvidia::resource(cx, object)].concat(),
    }
}

/// A custom resource waits for its operator and for what that has made for it.
fn custom_resource<'a>(cx: &Context<'a>, object: &'a Object) -> Awaited<'a> {
    let mut awaited = workloads::parts(cx, object);
    awaited.retain(|part| cx.is_failing(part));
    awaited.extend(cx.providers(object.kind()));
    awaited
}

/// A write or a list that failed on a webhook waits for that webhook's server.
pub(crate) fn named_in_failures<'a>(cx: &Context<'a>, object: &'a Object) -> Awaited<'a> {
    let mut awaited = Vec::new();
    // Another cluster's refusals name that cluster's webhooks.
    if !cx.is_unready(object) || (object.kind() == APPLICATION && !App(object).deploys_to(cx)) {
        return awaited;
    }
    for message in messages::failures(cx, object) {
        awaited.extend(messages::uncallable_webhook(cx, message.text).map(|webhook| webhook.configuration));
        if let Some(crd) = messages::unconvertible_kind(message.text).and_then(|kind| cx.definition(kind)) {
            awaited.extend(deletion::conversion_server(cx, crd));
        }
    }
    awaited
}
