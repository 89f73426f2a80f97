use objects::Kind;

use super::absence::{Wanted, absence};
use crate::flux::kinds::is_flux_kind;
use crate::kubernetes::rollout::{CheckFinding, CheckRule, RestsOn, Rollout};

pub(super) const RULE: CheckRule = CheckRule {
    id: "flux-health-check-failed",
    title: "A health check names nothing",
    detects: "An entry of `healthChecks` whose object is not in the tree. A workload counts only if all that deploys \
              to its namespace was rendered.",
    why: "The Kustomization never becomes ready, and all that depends on it waits.",
    repair: "Correct the entry, or remove it.",
    rests_on: RestsOn::Object,
    check,
};

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let mut findings = Vec::new();
    // With `wait`, Flux does not look at the list.
    for app in super::apps(rollout).filter(|app| !app.flag("spec.wait")) {
        for (at, entry) in app.manifest.list("spec.healthChecks").iter().enumerate() {
            let wanted = Wanted { namespace: entry.str("namespace"), ..Wanted::of(app, entry, "") };
            let Some(absence) = absence(rollout, app, wanted) else { continue };
            let is_sure = match is_flux_kind(Kind::of(entry.str("apiVersion"), wanted.kind)) {
                true => absence.is_slip || absence.is_tree_whole,
                // An operator may make a workload that no manifest declares.
                false if rollout.covers(wanted.namespace) && !wanted.namespace.is_empty() && absence.is_slip => true,
                false => continue,
            };
            findings.push(absence.finding(app, &format!("/spec/healthChecks/{at}"), "waits for", wanted, is_sure));
        }
    }
    findings
}
