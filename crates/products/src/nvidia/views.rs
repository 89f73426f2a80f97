//! The GPU operator's ClusterPolicy, and the drivers of both operators.

use analysis::{Inventory, Snapshot};
use objects::{Kind, Object, Value};

use super::kinds::{GPU_DRIVER, GPU_POLICY, NIC_NODE_POLICY, NIC_POLICY};
use crate::kubernetes::{POD, annotation_json, view};

pub(super) const WAITING_FOR_MOFED: &str = "Waiting for MOFED to be installed";

view!(
    /// A ClusterPolicy, or an NVIDIADriver.
    GpuPolicy
);

impl<'a> GpuPolicy<'a> {
    /// The policies that the operator does not ignore: at most one, once it has seen them all.
    pub fn in_force(snapshot: &'a Snapshot) -> impl Iterator<Item = &'a Object> {
        snapshot.all(GPU_POLICY).filter(|policy| policy.str("status.state") != "ignored")
    }

    /// The NVIDIADriver that runs a driver pod, or else the ClusterPolicy.
    pub(super) fn of_pod(inventory: &Inventory<'a>, pod: &'a Object) -> Option<Self> {
        maker(inventory, pod, GPU_DRIVER).or_else(|| GpuPolicy::in_force(inventory).next()).map(GpuPolicy)
    }

    /// The path of the settings for RDMA.
    pub(super) fn rdma_field(self) -> &'static str {
        if self.kind() == GPU_DRIVER { "spec.rdma" } else { "spec.driver.rdma" }
    }

    pub(super) fn wants_rdma(self) -> bool {
        self.at(self.rdma_field()).flag("enabled")
    }

    /// Whether the policy is `ready` only because there was no GPU node to install on.
    pub fn found_no_gpus(self) -> bool {
        self.condition("Ready").is_some_and(|ready| matches!(ready.reason(), "NoGPUNodes" | "NFDLabelsMissing"))
    }

    /// Whether the network driver is part of the node's own system, so that no NicClusterPolicy is needed.
    pub fn uses_host_mofed(self) -> bool {
        self.at(self.rdma_field()).flag("useHostMofed")
    }
}

/// Whether some release of the network operator accepts this as a driver's version: `24.10-0.7.0.0-0`, the same
/// behind `doca3.1.0-` or before a kernel suffix, or a digest.
pub fn is_ofed_version(version: &str) -> bool {
    let is_dotted = |part: &str| {
        part.split('.').all(|number| !number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit()))
    };
    if let Some(digest) = version.strip_prefix("sha256:") {
        return digest.len() == 64 && digest.bytes().all(|byte| byte.is_ascii_hexdigit());
    }
    let mut parts = version.split('-').skip(usize::from(version.starts_with("doca")));
    parts.next().is_some_and(|release| is_dotted(release) && release.split('.').count() == 2)
        && parts.next().is_some_and(is_dotted)
}

pub(crate) fn is_ofed_pod(pod: &Object) -> bool {
    pod.label("nvidia.com/ofed-driver").is_some()
}

pub(crate) fn is_gpu_driver_pod(pod: &Object) -> bool {
    pod.label("app.kubernetes.io/component") == Some("nvidia-driver")
        || ["nvidia-driver-", "nvidia-gpu-driver-"].iter().any(|prefix| pod.name().starts_with(prefix))
}

/// The object of this kind that has made the pod's DaemonSet.
fn maker<'a>(inventory: &Inventory<'a>, pod: &'a Object, kind: Kind<'_>) -> Option<&'a Object> {
    inventory.parent(inventory.workload_of(pod)).filter(|owner| owner.kind() == kind)
}

/// The policy whose MOFED driver a pod runs.
pub(super) fn nic_policy_of<'a>(inventory: &Inventory<'a>, pod: &'a Object) -> Option<&'a Object> {
    let owner = Some(pod).filter(|pod| is_ofed_pod(pod))?.label("ds-owner");
    maker(inventory, pod, NIC_NODE_POLICY).or_else(|| match owner.and_then(|owner| owner.strip_prefix("nnp-")) {
        Some(name) => inventory.get(NIC_NODE_POLICY, "", name),
        None => inventory.get(NIC_POLICY, "", "nic-cluster-policy"),
    })
}

/// The pods that run a policy's MOFED driver.
pub(super) fn ofed_pods<'a>(inventory: &Inventory<'a>, policy: &'a Object) -> Vec<&'a Object> {
    inventory.all(POD).filter(|pod| nic_policy_of(inventory, pod).is_some_and(|own| own.id() == policy.id())).collect()
}

/// The driver that NVIDIA's network operator suggests, which is the only "default" there is.
pub(super) fn ofed_example(csv: &Object) -> Value {
    let examples = annotation_json(csv, "alm-examples");
    let driver =
        examples.as_list().iter().map(|example| example.at("spec.ofedDriver")).find(|driver| !driver.is_null());
    let fields = ["repository", "image", "version"].into_iter();
    Value::map(fields.filter_map(|field| Some((field.into(), driver?.text(field)?.into()))).collect())
}
