use crate::kubernetes::rollout::{CheckFinding, CheckRule, Item, Rollout};
use crate::nvidia::kinds::NIC_POLICIES;
use crate::nvidia::views::is_ofed_version;

pub(super) const RULE: CheckRule = CheckRule {
    id: "ofed-version-invalid",
    title: "The MOFED driver version is empty or malformed",
    detects: "A NicClusterPolicy or NicNodePolicy whose `ofedDriver.version` no release of the operator accepts.",
    why: "Nothing defaults it, and the operator's webhook refuses the object.",
    repair: "Take the repository, image and version from the operator's `alm-examples`.",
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
    policies.filter(|policy| policy.has("spec.ofedDriver")).filter_map(invalid).collect()
}
