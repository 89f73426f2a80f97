//! Pods and what makes them. Findings name the workload, which outlives its pods and is what gets edited.

super::rules! {
    image_pull_failed,
    config_missing,
    out_of_memory,
    crash_loop,
    unschedulable,
    probe_failing,
    service_account_missing,
    quota_exceeded,
    pods_refused,
    job_failed,
    claim_pending,
    service_without_endpoints,
    helm_release_pending,
}

/// After this many restarts a container is no longer "still starting", however young its pod.
const PERSISTENT_RESTARTS: i64 = 3;
