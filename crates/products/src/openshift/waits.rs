//! What pools wait for, and the edges that the platform draws from the kinds of Kubernetes.

use analysis::Context;
use analysis::waits::Awaited;
use objects::Object;
use objects::text::names;

use super::kinds::{OS_BUILD, POOL};
use super::machine_config::{BUILD_POOL, MCO_NAMESPACE, McoNode, Pool};
use super::machines::{self, approver, future_nodes};
use super::operators;
use crate::kubernetes::{Container, DEPLOYMENT, JOB, NODE, Node, POD, Pod, SIGNING_REQUEST, pods_on};

/// The pools that have yet to roll out the MachineConfig with this name.
pub(super) fn pools_rolling_out<'a>(cx: &Context<'a>, name: &str) -> Awaited<'a> {
    cx.all(POOL).filter(|pool| Pool(pool).renders(name) && Pool(pool).has_work()).collect()
}

pub(super) fn pool<'a>(cx: &Context<'a>, pool: Pool<'a>) -> Awaited<'a> {
    let mut awaited: Awaited<'a> = pool.nodes(cx).map(|node| node.0).collect();
    // Each update of the control plane moves the controller, and a pool's age must not make that look like a fault.
    let has_long_been_down = |controller: &&Object| {
        cx.unready(controller).is_some_and(|health| cx.age(health.since).is_none_or(|age| age >= cx.grace))
    };
    let controller = cx.get(DEPLOYMENT, MCO_NAMESPACE, "machine-config-controller");
    awaited.extend(controller.filter(|_| pool.has_work()).filter(has_long_been_down));
    if let Some(build) = pool.0.when("ImageBuildDegraded").or(pool.awaited_build()) {
        let runs = cx.within(JOB, MCO_NAMESPACE).chain(cx.within(POD, MCO_NAMESPACE));
        awaited.extend(runs.filter(|run| run.label(BUILD_POOL) == Some(pool.name()) && cx.is_failing(run)));
        awaited
            .extend(cx.all(OS_BUILD).filter(|one| names(build.message(), one.name()) && one.when("Failed").is_some()));
    }
    awaited
}

pub(super) fn edges<'a>(cx: &Context<'a>, object: &'a Object) -> Awaited<'a> {
    match object.kind() {
        _ if object.is_terminating() => Vec::new(),
        POD => [future_nodes::awaited_machines(cx, Pod(object)), operators::waits::of_pod(cx, Pod(object))].concat(),
        NODE => [machines::waits::of_node(cx, Node(object)), idle_daemon(cx, Node(object))].concat(),
        SIGNING_REQUEST => approver::awaited(cx),
        _ => Vec::new(),
    }
}

/// A node that is up and has an update to make waits for the daemon that makes it, unless that is only starting.
fn idle_daemon<'a>(cx: &Context<'a>, node: Node<'a>) -> Awaited<'a> {
    let pods = pods_on(cx, node.0.name()).iter().copied().filter(|_| node.is_updating() && node.down().is_none());
    let is_stuck = |pod: Pod<'a>| {
        pod.containers().any(Container::is_crashing) || pod.waiting_for(&Container::PULL_FAILURES).is_some()
    };
    pods.filter(|pod| pod.label("k8s-app") == Some("machine-config-daemon") && is_stuck(Pod(pod))).collect()
}
