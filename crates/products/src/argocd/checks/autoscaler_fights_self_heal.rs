use crate::argocd::declared::{SyncOptions, SyncedRollout};
use crate::kubernetes::rollout::{CheckFinding, CheckRule, Item, RestsOn, Rollout};

pub(super) const RULE: CheckRule = CheckRule {
    id: "autoscaler-fights-self-heal",
    title: "An autoscaler and self-heal fight over replicas",
    detects: "A workload that declares `replicas` and has an autoscaler, in an app with self-heal that does not ignore \
              the field.",
    why: "Each undoes the other's change.",
    repair: "Drop `replicas` from the manifest.",
    rests_on: RestsOn::Object,
    check,
};

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let fight = |scaler: Item<'_>| {
        let target = scaler.at("spec.scaleTargetRef");
        let is_it = |other: &Item<'_>| {
            other.kind().name == target.text("kind").unwrap_or("Deployment")
                && other.name() == target.str("name")
                && other.namespace() == scaler.namespace()
        };
        let workload = rollout
            .synced()
            .find(is_it)
            .filter(|workload| workload.has("spec.replicas") && !rollout.ignores_differences(*workload, "replicas"))?;
        let summary =
            format!("{} declares its replicas, and self-heal undoes what {} sets", workload.title(), scaler.title());
        rollout
            .app_of(workload)?
            .heals()
            .then(|| CheckFinding::at(workload, "/spec/replicas", summary, "drop replicas from the manifest"))
    };
    let scalers = rollout
        .synced()
        .filter(|item| matches!(item.kind().name, "HorizontalPodAutoscaler" | "ScaledObject" | "MachineAutoscaler"));
    scalers.filter_map(fight).collect()
}
