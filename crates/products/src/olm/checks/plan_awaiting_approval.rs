use objects::text::mentions;

use crate::kubernetes::rollout::{CheckFinding, CheckRule, RestsOn, Rollout};

pub(super) const RULE: CheckRule = CheckRule {
    id: "plan-awaiting-approval",
    title: "Nothing approves a Manual Subscription",
    detects: "A Subscription with Manual approval and no script in the tree that approves InstallPlans.",
    why: "Even its first install waits for a person, and the sync with it.",
    repair: "Use Automatic approval, add an approver Job, or run `refloat fix`.",
    rests_on: RestsOn::WholeApp,
    check,
};

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let has_approver = rollout
        .scripts
        .iter()
        .any(|(_, script)| mentions(&script.text, &["approved"]) && mentions(&script.text, &["installplan", " ip "]));
    let waiting = super::manual(rollout).filter(|_| !has_approver).map(|subscription| {
        let summary =
            format!("{} has Manual approval, and nothing in the tree approves its first install", subscription.title());
        CheckFinding::at(
            subscription,
            "/spec/installPlanApproval",
            summary,
            "set Automatic, add an approver Job, or plan to run `refloat up` or `refloat fix`",
        )
    });
    waiting.collect()
}
