use objects::text::mentions;
use scripts::Script;

use crate::kubernetes::rollout::{CheckFinding, CheckRule, Item, Rollout};
use crate::nvidia::kinds::{GPU_POLICY, NIC_POLICIES};

pub(super) const RULE: CheckRule = CheckRule {
    id: "gpu-driver-awaits-mofed",
    title: "Nothing orders the GPU driver after MOFED",
    detects: "A ClusterPolicy with RDMA that no Job and no health check holds back until the network driver is ready. \
              It is an error if the tree has no such driver at all.",
    why: "The GPU driver waits for MOFED without limit, and the two operators restart each other's pods meanwhile.",
    repair: "Put a hook that waits for the MOFED pods before the policy.",
    check,
};

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let nics = || NIC_POLICIES.into_iter().flat_map(|kind| rollout.all(kind));
    let unordered = |policy: Item<'_>| {
        let waits = |(job, script): &(Item<'_>, Script)| {
            rollout.holds_back(*job, policy) && mentions(&script.text, &["ofed", "nicclusterpolic", "nicnodepolic"])
        };
        if rollout.scripts.iter().any(waits) || nics().any(|nic| rollout.holds_back(nic, policy)) {
            return None;
        }
        let has_driver = nics().any(|nic| nic.has("spec.ofedDriver")) || rollout.scripts_mention("ofedDriver");
        let (why, cure) = match has_driver {
            true => (
                "nothing holds it back until MOFED is ready",
                "add a PreSync hook that waits for the pods labelled nvidia.com/ofed-driver",
            ),
            false => {
                ("nothing in the tree installs MOFED", "add a NicClusterPolicy with an ofedDriver, or set useHostMofed")
            }
        };
        let finding = CheckFinding::at(
            policy,
            "/spec/driver/rdma/enabled",
            format!("{} enables RDMA, and {why}", policy.title()),
            cure,
        );
        Some(finding.error_if(!has_driver && rollout.is_whole && !rollout.is_library))
    };
    rollout
        .all(GPU_POLICY)
        .filter(|policy| policy.flag("spec.driver.rdma.enabled") && !policy.flag("spec.driver.rdma.useHostMofed"))
        .filter_map(unordered)
        .collect()
}
