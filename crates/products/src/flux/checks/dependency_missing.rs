use super::absence::{Wanted, absence};
use crate::kubernetes::rollout::{CheckFinding, CheckRule, RestsOn, Rollout};

pub(super) const RULE: CheckRule = CheckRule {
    id: "flux-dependency-missing",
    title: "A dependency does not exist",
    detects: "An entry of `dependsOn` that names nothing of its own kind in that namespace. It is a warning if the \
              dependency could come from outside the tree.",
    why: "Flux waits for it for ever, and applies nothing meanwhile.",
    repair: "Correct the name or the namespace, or declare the dependency.",
    rests_on: RestsOn::Object,
    check,
};

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let mut findings = Vec::new();
    for app in super::apps(rollout) {
        for (at, entry) in app.manifest.list("spec.dependsOn").iter().enumerate() {
            let wanted = Wanted { kind: app.manifest.kind().name, ..Wanted::of(app, entry, "") };
            let Some(absence) = absence(rollout, app, wanted) else { continue };
            let is_sure = absence.is_slip || absence.is_tree_whole;
            findings.push(absence.finding(app, &format!("/spec/dependsOn/{at}"), "depends on", wanted, is_sure));
        }
    }
    findings
}
