use crate::kubernetes::rollout::{CheckFinding, CheckRule, FaultKind, Occasion, RestsOn, Rollout};

pub(super) const RULE: CheckRule = CheckRule {
    id: "path-missing",
    title: "A path or file does not exist",
    detects: "An app's path or value file, or a kustomization's resource, component, patch or generator input, that is \
              not there. It is a warning for a `source.path` in the values of a chart that could not be rendered.",
    why: "The app cannot be rendered, so nothing of it is synced.",
    repair: "Correct the path, or add the file.",
    rests_on: RestsOn::Object,
    check,
};

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let mut findings = super::faults(rollout, FaultKind::Missing, "correct the path, or add what it names");
    let unmade = super::faults(rollout, FaultKind::Unmade, "make the file as the repository's script or example shows");
    findings.extend(unmade.into_iter().map(|finding| finding.only_for(Occasion::FreshInstall)));
    let presumed = super::faults(rollout, FaultKind::Presumed, "correct the path, or add what it names");
    findings.extend(presumed.into_iter().map(|finding| finding.doubted("the chart that reads it was not rendered")));
    findings
}
