use objects::schema::Misfit;

use crate::argocd::declared::SyncedRollout;
use crate::kubernetes::rollout::{CheckFinding, CheckRule, RestsOn, Rollout};

pub(super) const RULE: CheckRule = CheckRule {
    id: "self-heal-loop",
    title: "An object will stay OutOfSync",
    detects: "A default that the CRD fills in inside a list under server-side apply, unless `ignoreDifferences` covers \
              the kind.",
    why: "The live object never equals Git, so self-heal applies it again and again.",
    repair: "State the default.",
    rests_on: RestsOn::Object,
    check,
};

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let mut findings = Vec::new();
    for flaw in rollout.flaws().filter(|flaw| flaw.mismatch.misfit == Misfit::Defaulted) {
        if rollout.applies_on_server(flaw.item) && !rollout.ignores_differences(flaw.item, "") {
            let summary = format!("{} will stay OutOfSync: the CRD fills in {}", flaw.item.title(), flaw.field());
            findings.push(CheckFinding::at(flaw.item, &flaw.mismatch.pointer, summary, "state the default"));
        }
    }
    findings
}
