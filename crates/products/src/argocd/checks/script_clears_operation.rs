use crate::kubernetes::rollout::{CheckFinding, CheckRule, RestsOn, Rollout, first_calls};

pub(super) const RULE: CheckRule = CheckRule {
    id: "script-clears-operation",
    title: "A script clears Argo CD's operation state",
    detects: "A Job or CronJob that removes `operation` or `status.operationState` from an Application.",
    why: "That orphans a running sync, skips the clean-up of its hooks, and makes terminating it fail.",
    repair: "Terminate the sync instead, or let `refloat fix` do so.",
    rests_on: RestsOn::Object,
    check,
};

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let clears = |word: &String| {
        let word = word.replace(' ', "");
        ["\"operation\":null", "\"operationState\":null"].iter().any(|part| word.contains(part))
            || (word.contains("remove") && word.contains("/operation"))
    };
    let found = first_calls(rollout, |_, call| call.words.iter().any(clears));
    let cure = "remove this step: a sync is ended by setting its phase to Terminating";
    found
        .map(|(job, call)| {
            CheckFinding::at(job, "", format!("{} clears the operation of an Application", job.label()), cure)
                .in_line(&call.line)
        })
        .collect()
}
