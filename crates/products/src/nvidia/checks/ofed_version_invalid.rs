use crate::argocd::SyncedRollout;
use crate::kubernetes::rollout::{CheckFinding, CheckRule, Item, RestsOn, Rollout};
use crate::nvidia::kinds::{NIC_NODE_POLICY, NIC_POLICIES, NIC_POLICY};
use crate::nvidia::views::is_ofed_version;

pub(super) const RULE: CheckRule = CheckRule {
    id: "ofed-version-invalid",
    title: "The MOFED driver version is empty or malformed",
    detects: "A NicClusterPolicy or NicNodePolicy whose `ofedDriver.version` no release of the operator accepts, \
              or an `ofedDriver` in both kinds.",
    why: "Nothing defaults it, and the operator's webhook refuses the object.",
    repair: "Take the repository, image and version from the operator's `alm-examples`.",
    rests_on: RestsOn::WholeApp,
    check,
};

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let invalid = |policy: Item<'_>| {
        let version = Some(policy.str("spec.ofedDriver.version")).filter(|version| !is_ofed_version(version))?;
        let what = if version.is_empty() {
            "an empty ofedDriver.version, and nothing defaults it".into()
        } else {
            format!("ofedDriver.version {version}, which is no driver version")
        };
        let cure = "set repository, image and version as in the alm-examples annotation of the network operator's CSV";
        Some(
            CheckFinding::at(policy, "/spec/ofedDriver/version", format!("{} has {what}", policy.title()), cure)
                .error_if(true),
        )
    };
    let policies = NIC_POLICIES.into_iter().flat_map(|kind| rollout.all(kind));
    let with_driver = policies.filter(|policy| policy.has("spec.ofedDriver"));
    with_driver.filter_map(|policy| invalid(policy).or_else(|| second_driver(rollout, policy))).collect()
}

fn second_driver(rollout: &Rollout<'_>, policy: Item<'_>) -> Option<CheckFinding> {
    let mut others = rollout.all(NIC_POLICY).filter(|_| policy.kind() == NIC_NODE_POLICY);
    let other = others.find(|other| other.has("spec.ofedDriver") && rollout.shares_cluster(policy, *other))?;
    let summary =
        format!("{} and {} both have an ofedDriver, which the operator refuses", policy.title(), other.title());
    Some(CheckFinding::at(policy, "/spec/ofedDriver", summary, "keep it in one of the two kinds").error_if(true))
}
