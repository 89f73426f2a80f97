//! Pods that are not made or not placed, and the rollouts and Jobs above them. Findings name the workload, which
//! outlives its pods and is what gets edited.

mod claim_pending;
mod daemon_set_selects_nothing;
mod job_failed;
mod pod_evicted;
mod pods_refused;
mod quota_exceeded;
mod rollout_advancing;
mod rollout_awaits_old_pod;
mod rollout_paused;
mod scheduler_absent;
mod scheduling_gated;
mod service_account_missing;
mod sidecar_holds_job;
mod unschedulable;

use analysis::rules::Rules;

/// These speak before the rules about containers, since the fault of a container is then no longer what to repair.
pub(crate) const FIRST: Rules =
    Rules { layer: "Workloads", rank: 47, rules: &[&rollout_awaits_old_pod::RULE, &pod_evicted::RULE] };

pub(crate) const RULES: Rules = Rules {
    layer: "Workloads",
    rank: 51,
    rules: &[
        &scheduling_gated::RULE,
        &unschedulable::RULE,
        &rollout_advancing::RULE,
        &scheduler_absent::RULE,
        &sidecar_holds_job::RULE,
        &service_account_missing::RULE,
        &quota_exceeded::RULE,
        &pods_refused::RULE,
        &job_failed::RULE,
        &claim_pending::RULE,
        &rollout_paused::RULE,
        &daemon_set_selects_nothing::RULE,
    ],
};
