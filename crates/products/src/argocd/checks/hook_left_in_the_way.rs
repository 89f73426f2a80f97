use crate::argocd::declared::{SyncOptions, annotation_path};
use crate::kubernetes::JOB;
use crate::kubernetes::rollout::{CheckFinding, CheckRule, Item, RestsOn, Rollout};

pub(super) const RULE: CheckRule = CheckRule {
    id: "hook-left-in-the-way",
    title: "A failed hook would stay in the way",
    detects: "A hook Job with a fixed name whose delete policy is HookSucceeded alone.",
    why: "Giving any policy turns off the default, BeforeHookCreation. After a failure the next sync finds the old \
          Job, and takes its result or fails on an immutable field.",
    repair: "Use `BeforeHookCreation,HookSucceeded`.",
    rests_on: RestsOn::Object,
    check,
};

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let is_left = |job: &Item<'_>| {
        // Argo CD deletes a delete hook that has failed, and creates it again.
        job.is_hook()
            && (job.phase().is_some() || !crate::argocd::hook::runs_on_deletion(job))
            && job.has("metadata.name")
            && job.annotation("argocd.argoproj.io/hook-delete-policy").trim() == "HookSucceeded"
    };
    let finding = |job: Item<'_>| {
        let summary = format!("if {} fails, it stays, and the next sync does not run it again", job.label());
        let finding = CheckFinding::at(
            job,
            &annotation_path("hook-delete-policy"),
            summary,
            "use BeforeHookCreation,HookSucceeded",
        );
        finding.fixed_by([job.annotating("hook-delete-policy", "BeforeHookCreation,HookSucceeded")])
    };
    rollout.all(JOB).filter(is_left).map(finding).collect()
}
