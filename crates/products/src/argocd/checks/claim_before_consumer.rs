use crate::argocd::declared::{SyncOptions, annotation_path};
use crate::kubernetes::rollout::{CheckFinding, CheckRule, Item, RestsOn, Rollout};
use crate::kubernetes::{CLAIM, STORAGE_CLASS};

pub(super) const RULE: CheckRule = CheckRule {
    id: "claim-before-consumer",
    title: "A claim is in an earlier wave than its pod",
    detects: "A PersistentVolumeClaim in an earlier wave than all workloads that mount it. It is an error if its class \
              is in the tree and binds on first use, and a warning if the class is not known.",
    why: "Most classes bind only when a pod uses the claim, and the sync waits for it to bind first.",
    repair: "Give the claim the wave of its consumer.",
    rests_on: RestsOn::WholeApp,
    check,
};

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let early = |claim: Item<'_>| {
        let users = rollout
            .needs
            .iter()
            .filter(|need| need.providers.iter().any(|provider| provider.place == claim.place))
            .map(|need| need.user);
        let first = users.min_by_key(|user| user.stage()).filter(|user| rollout.holds_back(claim, *user))?;
        let is_its = |class: &Item<'_>| {
            claim
                .text("spec.storageClassName")
                .map_or(class.annotation("storageclass.kubernetes.io/is-default-class") == "true", |name| {
                    name == class.name()
                })
        };
        let waits = rollout
            .all(STORAGE_CLASS)
            .find(is_its)
            .map(|class| class.str("volumeBindingMode") == "WaitForFirstConsumer");
        let summary = format!(
            "the sync waits for claim {} to bind, and {} comes only in {}",
            claim.name(),
            first.title(),
            first.stage_name()
        );
        let edit = (first.phase() == claim.phase()).then(|| claim.annotating("sync-wave", &first.wave().to_string()));
        let finding = CheckFinding::at(
            claim,
            &annotation_path("sync-wave"),
            summary,
            format!("give the claim sync-wave {}", first.wave()),
        );
        (waits != Some(false)).then(|| finding.error_if(waits.is_some()).fixed_by(edit))
    };
    rollout.all(CLAIM).filter(|claim| !claim.has("spec.volumeName")).filter_map(early).collect()
}
