use crate::argocd::kinds::APPLICATION_SET;
use crate::kubernetes::rollout::{CheckFinding, CheckRule, FaultKind, Item, RestsOn, Rollout};

pub(super) const RULE: CheckRule = CheckRule {
    id: "applicationset-error",
    title: "An ApplicationSet cannot generate its apps",
    detects: "A generator or a template that fails; and as a warning, a Git generator that matches nothing.",
    why: "None of its apps is created or updated.",
    repair: "Repair the generator or the template.",
    rests_on: RestsOn::Object,
    check,
};

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let cure = "repair the generator or template that the message names";
    let is_barren = |set: &Item<'_>| {
        let is_its = |app: Item<'_>| rollout.tree.manifest(app.place).is_some_and(|maker| maker.id == set.id);
        rollout.tree.apps.get(set.place.0).is_some_and(|app| !app.is_partial)
            && set.at("spec.generators").to_string().contains("\"git\"")
            && !rollout.apps().any(is_its)
    };
    let barren = rollout.all(APPLICATION_SET).filter(is_barren).map(|set| {
        let summary = format!("{} generates no app: its Git generator matches nothing", set.title());
        CheckFinding::at(set, "/spec/generators", summary, "correct the generator's paths")
    });
    super::faults(rollout, FaultKind::Generator, cure).into_iter().chain(barren).collect()
}
