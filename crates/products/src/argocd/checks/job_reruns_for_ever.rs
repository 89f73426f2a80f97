use crate::argocd::declared::SyncOptions;
use crate::kubernetes::JOB;
use crate::kubernetes::rollout::{CheckFinding, CheckRule, Item, RestsOn, Rollout};

pub(super) const RULE: CheckRule = CheckRule {
    id: "job-reruns-for-ever",
    title: "Self-heal reruns a Job for ever",
    detects: "A Job that is no hook, with `ttlSecondsAfterFinished`, in an app with self-heal.",
    why: "The TTL deletes it, the app turns OutOfSync, and self-heal creates it again.",
    repair: "Make it a hook, or drop the TTL.",
    rests_on: RestsOn::Object,
    check,
};

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let reruns = |job: &Item<'_>| {
        !job.is_hook() && job.has("spec.ttlSecondsAfterFinished") && rollout.app_of(*job).is_some_and(|app| app.heals())
    };
    let finding = |job: Item<'_>| {
        let summary = format!(
            "{} is deleted {} s after each run, and self-heal starts it again",
            job.title(),
            job.str("spec.ttlSecondsAfterFinished")
        );
        CheckFinding::at(job, "/spec/ttlSecondsAfterFinished", summary, "make it a hook, or drop the TTL")
    };
    rollout.all(JOB).filter(reruns).map(finding).collect()
}
