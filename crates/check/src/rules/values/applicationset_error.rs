use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    id: "applicationset-error",
    title: "An ApplicationSet cannot generate its apps",
    detects: "A generator or a template that fails.",
    why: "None of its apps is created or updated.",
    repair: "Repair the generator or the template.",
    check,
};

fn check(rollout: &Rollout<'_>) -> Vec<Finding> {
    super::faults(rollout, model::tree::FaultKind::Generator, "repair the generator or template that the message names")
}
