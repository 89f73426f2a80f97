use crate::argocd::declared::annotation_path;
use crate::argocd::kinds::SlowToStart;
use crate::kubernetes::JOB;
use crate::kubernetes::rollout::{CheckFinding, CheckRule, Item, Occasion, RestsOn, Rollout};

pub(super) const RULE: CheckRule = CheckRule {
    id: "wave-does-not-wait",
    title: "A wave is set on a kind that Argo CD does not wait for",
    detects: "An Application, a MachineConfig or a slow operator's resource with an explicit wave, later waves behind \
              it, no health check in the tree's Argo CD settings and no Job in between.",
    why: "A kind with no health check counts as done once it is applied, so the next wave follows two seconds \
          later.",
    repair: "Add a health check for the kind, or a Job that waits.",
    rests_on: RestsOn::WholeApp,
    check,
};

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let mut seen = std::collections::BTreeSet::new();
    let unawaited = |item: Item<'_>| {
        let later =
            rollout.siblings(item).filter(|other| other.stage() > item.stage() && other.phase() == item.phase());
        let next = later.min_by_key(|other| (other.stage(), other.kind() != JOB)).filter(|next| next.kind() != JOB)?;
        let summary = format!(
            "Argo CD has no health check for {}, so wave {} does not wait for {}",
            item.kind().name,
            next.wave(),
            item.name()
        );
        Some(CheckFinding::at(
            item,
            &annotation_path("sync-wave"),
            summary,
            format!("add a health check for {} to Argo CD's settings, or a Job that waits", item.kind()),
        ))
    };
    let ordered = rollout.synced().filter(|item| {
        crate::registry().extension_of::<SlowToStart>(item.kind()).is_some()
            && !item.annotation("argocd.argoproj.io/sync-wave").is_empty()
            && !rollout.is_awaited(*item)
    });
    let found = ordered.filter_map(|item| Some((item, unawaited(item)?)));
    found
        .filter(|(item, _)| seen.insert((item.place.0, item.manifest.kind())))
        .map(|(_, finding)| finding.only_for(Occasion::FreshInstall))
        .collect()
}
