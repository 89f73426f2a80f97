use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding, Lookup};
use objects::Object;

use crate::kubernetes::{POD, Pod};
use crate::nvidia::kinds::{NIC_NODE_POLICY, NIC_POLICY};
use crate::nvidia::views::GpuPolicy;
use crate::nvidia::waits::{awaits_mofed, node_policies};

pub(super) const RULE: Rule = Rule {
    id: "gpu-driver-awaits-mofed",
    title: "The GPU driver waits for a network driver that nothing installs",
    detects: "A GPU driver pod that waits for MOFED in its init container. If the NicClusterPolicy, or the \
              NicNodePolicy of its node, is not ready, that policy's fault is the cause instead.",
    why: "With `driver.rdma.enabled` the pod waits without limit, and every other GPU operand waits for the \
          driver.",
    repair: "Install the MOFED driver through the network operator, use the host's own, or turn RDMA off.",
    subjects: Subjects::Unready(&[POD]),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let pod = Pod(object);
    let container = awaits_mofed(cx, pod)?;
    let policy = GpuPolicy::of_pod(cx, object);
    let rdma = policy.map_or("spec.driver.rdma", GpuPolicy::rdma_field);
    let (why, cure) = match cx.lookup(NIC_POLICY, "", "nic-cluster-policy") {
        _ if policy.is_some_and(GpuPolicy::uses_host_mofed) => (
            "and the node has not loaded its own module mlx5_core",
            format!(
                "turn {rdma}.useHostMofed off and have the network operator install MOFED, unless the node can load it"
            ),
        ),
        nic if nic.found().is_some_and(|nic| nic.has("spec.ofedDriver")) || !node_policies(cx, pod).is_empty() => (
            "which has not been loaded on its node",
            format!("turn {rdma}.enabled off, unless the node is meant to get a MOFED pod and that can be repaired"),
        ),
        _ if cx.all(NIC_NODE_POLICY).any(|other| other.has("spec.ofedDriver")) => (
            "and no NicNodePolicy with an ofedDriver selects its node",
            format!("turn {rdma}.enabled off, or make the nodeSelector of a NicNodePolicy take in the node"),
        ),
        nic => (
            match nic {
                Lookup::Found(_) => "and the NicClusterPolicy has no ofedDriver",
                Lookup::Absent => "and there is no NicClusterPolicy to install it",
                Lookup::Unknown => "and no NicClusterPolicy is in sight (this could not be checked)",
            },
            format!(
                "add a NicClusterPolicy with an ofedDriver, or set {rdma}.useHostMofed if the host has the driver, or \
                 turn {rdma}.enabled off"
            ),
        ),
    };
    let blamed = policy.map_or(cx.workload_of(object), |policy| policy.0);
    Some(
        Finding::on(blamed, format!("the GPU driver waits for MOFED, {why}"))
            .unless_waiting()
            .may_settle()
            .evidence(object, container.field("state"), "running")
            .field(blamed, rdma)
            .change(cure),
    )
}
