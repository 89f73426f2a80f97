use objects::schema::Misfit;

use crate::kubernetes::rollout::schema::Flaw;
use crate::kubernetes::rollout::{CheckFinding, CheckRule, RestsOn, Rollout};

pub(super) const RULE: CheckRule = CheckRule {
    id: "api-not-served",
    title: "No cluster serves this apiVersion and kind",
    detects: "An `apiVersion` or `kind` that is absent, a slip for a known one or of another group, and a version that \
              the cluster's release of Kubernetes has removed or does not have yet. A version that may only be newer \
              than the built-in schemas is a warning.",
    why: "Argo CD checks every kind before it applies anything, so the whole sync fails.",
    repair: "Correct `apiVersion` or `kind`, or give the cluster's version in `refloat.yaml`.",
    rests_on: RestsOn::Object,
    check,
};

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let finding = |flaw: Flaw<'_>| {
        let Misfit::Unserved(why) = &flaw.mismatch.misfit else { return None };
        let summary = format!("{} {why}", flaw.item.title().trim());
        Some(flaw.finding(rollout, summary, &format!("correct the {}", flaw.field())))
    };
    rollout.flaws().filter_map(finding).collect()
}
