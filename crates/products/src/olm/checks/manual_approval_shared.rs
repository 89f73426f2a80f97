use objects::text::enumerate;

use crate::kubernetes::rollout::{CheckFinding, CheckRule, Item, RestsOn, Rollout};
use crate::olm::kinds::SUBSCRIPTION;

pub(super) const RULE: CheckRule = CheckRule {
    id: "manual-approval-shared",
    title: "A Manual Subscription shares its namespace",
    detects: "A Subscription with Manual approval in `openshift-operators`, or beside an Automatic one.",
    why: "One plan holds all of a namespace. The others then wait for approval too, and approving them upgrades \
          the pinned operator.",
    repair: "Give the operator a namespace of its own.",
    rests_on: RestsOn::WholeApp,
    check,
};

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let shared = |subscription: Item<'_>| {
        let namespace = subscription.namespace();
        let neighbours = rollout
            .all(SUBSCRIPTION)
            .filter(|other| other.namespace() == namespace && other.str("spec.installPlanApproval") != "Manual");
        let others = Some(enumerate(neighbours.map(|other| other.manifest.name()))).filter(|names| !names.is_empty());
        let others = others.or((namespace == "openshift-operators").then(|| "every other operator there".into()))?;
        let summary =
            format!("the Manual approval of {} in namespace {namespace} also holds {others}", subscription.title());
        Some(CheckFinding::at(
            subscription,
            "/spec/installPlanApproval",
            summary,
            "move it to a namespace with an OperatorGroup of its own",
        ))
    };
    super::manual(rollout).filter_map(shared).collect()
}
