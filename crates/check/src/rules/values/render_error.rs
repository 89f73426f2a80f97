use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    id: "render-error",
    title: "An app cannot be rendered",
    detects: "A build of kustomize or helm that fails, or a manifest that is no valid YAML.",
    why: "Nothing of the app is synced.",
    repair: "Repair what the message names.",
    check,
};

fn check(rollout: &Rollout<'_>) -> Vec<Finding> {
    super::faults(rollout, model::tree::FaultKind::Build, "repair what the message names")
}
