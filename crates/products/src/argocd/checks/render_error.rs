use crate::kubernetes::rollout::{CheckFinding, CheckRule, FaultKind, RestsOn, Rollout};

pub(super) const RULE: CheckRule = CheckRule {
    id: "render-error",
    title: "An app cannot be rendered",
    detects: "A build of kustomize or helm that fails, or a manifest that is no valid YAML.",
    why: "Nothing of the app is synced.",
    repair: "Repair what the message names.",
    rests_on: RestsOn::Object,
    check,
};

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let faults = |kind| super::faults(rollout, kind, "repair what the message names");
    [FaultKind::Syntax, FaultKind::Build].into_iter().flat_map(faults).collect()
}
