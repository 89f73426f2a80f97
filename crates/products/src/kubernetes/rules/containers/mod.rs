//! Containers that do not start, or do not stay up. Findings name the workload, which is what gets edited.

mod config_missing;
mod crash_loop;
mod errors_in_log;
mod image_pull_failed;
mod init_container_waiting;
mod mount_failed;
mod out_of_memory;
mod probe_failing;
mod probe_restarts;
mod sandbox_failed;

use analysis::rules::Rules;

/// These speak before the rules about calls, since their faults leave a program no chance to call anything.
pub(crate) const BEFORE_START: Rules = Rules {
    layer: "Workloads",
    rank: 48,
    rules: &[
        &image_pull_failed::RULE,
        &config_missing::RULE,
        &out_of_memory::RULE,
        &mount_failed::RULE,
        &sandbox_failed::RULE,
    ],
};

pub(crate) const CRASHES: Rules = Rules { layer: "Workloads", rank: 50, rules: &[&crash_loop::RULE] };

/// These speak last, since a pod that is merely starting looks the same.
pub(crate) const WHILE_RUNNING: Rules = Rules {
    layer: "Workloads",
    rank: 52,
    rules: &[&probe_failing::RULE, &init_container_waiting::RULE, &errors_in_log::RULE, &probe_restarts::RULE],
};

/// After this many restarts a container is no longer "still starting", however young its pod.
const PERSISTENT_RESTARTS: i64 = 3;
