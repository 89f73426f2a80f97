use crate::kubernetes::rollout::{CheckFinding, CheckRule, RestsOn, Rollout, first_calls};

pub(super) const RULE: CheckRule = CheckRule {
    id: "script-strips-finalizers",
    title: "A script removes finalizers",
    detects: "A Job or CronJob that patches `metadata.finalizers` away.",
    why: "Whatever the finalizer was to clean up is left behind, and on a timer it also hits deletions that are \
          merely slow.",
    repair: "Remove the step, and order the deletion instead.",
    rests_on: RestsOn::Object,
    check,
};

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let strips = |word: &String| {
        word.contains("finalizers") && ["null", "[]", "remove"].iter().any(|nothing| word.contains(nothing))
    };
    let found =
        first_calls(rollout, |_, call| call.words.iter().any(|word| word == "patch") && call.words.iter().any(strips));
    let cure = "remove this step, and delete objects before the operators that finalize them";
    found
        .map(|(job, call)| {
            CheckFinding::at(job, "", format!("{} strips finalizers", job.label()), cure).in_line(&call.line)
        })
        .collect()
}
