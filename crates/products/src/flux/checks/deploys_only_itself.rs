use crate::flux::declared::BOOTSTRAP;
use crate::flux::kinds::KUSTOMIZATION;
use crate::kubernetes::rollout::{CheckFinding, CheckRule, Item, Rendered, RestsOn, Rollout};

pub(super) const RULE: CheckRule = CheckRule {
    id: "flux-deploys-only-itself",
    title: "A Kustomization's path holds nothing but itself",
    detects: "A Kustomization that another declares, and whose own path gives no object but that Kustomization.",
    why: "Flux calls it ready, while what it was meant to deploy is never applied, or is pruned.",
    repair: "Point `path` at the folder of the manifests.",
    rests_on: RestsOn::Object,
    check,
};

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let finding = |app: &Rendered| {
        let item = Item { place: app.parent.filter(|place| place.0 > 0)?, manifest: app.application.as_ref()? };
        let is_alone = matches!(app.manifests.as_slice(), [only] if only.id == item.id) && !app.is_partial;
        let summary =
            format!("path {} of {} holds nothing but that Kustomization", item.str("spec.path"), item.title());
        (is_alone && item.kind() == KUSTOMIZATION && item.name() != BOOTSTRAP)
            .then(|| CheckFinding::at(item, "/spec/path", summary, "point it at the folder of the manifests"))
    };
    rollout.tree.apps.iter().filter_map(finding).collect()
}
