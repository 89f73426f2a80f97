use objects::text::mentions;
use scripts::Script;

use crate::flux::Sequence;
use crate::kubernetes::rollout::{CheckFinding, CheckRule, Item, RestsOn, Rollout};
use crate::nvidia::kinds::{GPU_POLICY, NIC_POLICIES};

pub(super) const RULE: CheckRule = CheckRule {
    id: "gpu-driver-awaits-mofed",
    title: "Nothing orders the GPU driver after MOFED",
    detects: "A ClusterPolicy with RDMA that no Job and no health check holds back until the network driver is ready. \
              It is an error if the tree has no such driver at all.",
    why: "The GPU driver waits for MOFED without limit, and the two operators restart each other's pods meanwhile.",
    repair: "Put a hook that waits for the MOFED pods before the policy.",
    rests_on: RestsOn::WholeApp,
    check,
};

fn check<'a>(rollout: &Rollout<'a>) -> Vec<CheckFinding> {
    let nics = || NIC_POLICIES.into_iter().flat_map(|kind| rollout.all(kind));
    let of_flux = Sequence::of(rollout.tree);
    let holds_back =
        |first: Item<'a>, later: Item<'a>| rollout.holds_back(first, later) || of_flux.holds_back(first, later);
    let unordered = |policy: Item<'a>| {
        let waits = |(job, script): &(Item<'a>, Script)| {
            holds_back(*job, policy) && mentions(&script.text, &["ofed", "nicclusterpolic", "nicnodepolic"])
        };
        if rollout.scripts.iter().any(waits) || nics().any(|nic| holds_back(nic, policy)) {
            return None;
        }
        let has_driver = nics().any(|nic| nic.has("spec.ofedDriver")) || rollout.scripts_mention("ofedDriver");
        let (why, cure) = match has_driver {
            true if rollout.tree.reconciler.is_some() => (
                "nothing holds it back until MOFED is ready",
                "make its Kustomization depend on one that waits for the network operator's policy",
            ),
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
        // With the driver disabled, the operator runs no pod that could wait.
        .filter(|policy| policy.str("spec.driver.enabled") != "false")
        .filter_map(unordered)
        .collect()
}
