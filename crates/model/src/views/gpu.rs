//! The GPU operator's ClusterPolicy.

use super::view;
use crate::kinds::GPU_POLICY;
use crate::{Object, Snapshot};

view!(GpuPolicy);

impl<'a> GpuPolicy<'a> {
    /// The policies that the operator does not ignore: at most one, once it has seen them all.
    pub fn in_force(snapshot: &'a Snapshot) -> impl Iterator<Item = &'a Object> {
        snapshot.all(GPU_POLICY).filter(|policy| policy.str("status.state") != "ignored")
    }

    /// Whether its `ready` only means that there was nothing to install.
    pub fn found_no_gpus(self) -> bool {
        self.condition("Ready").is_some_and(|ready| matches!(ready.reason(), "NoGPUNodes" | "NFDLabelsMissing"))
    }
}
