//! Nodes, the Machine Config Operator, the platform's operators and bare-metal hosts.

super::rules! {
    node_config_drift,
    node_degraded,
    drain_blocked,
    node_updating,
    node_not_ready,
    node_pressure,
    node_cordoned,
    pool_render_failed,
    pool_paused,
    pool_not_updated,
    sriov_sync_failed,
    node_certificate_pending,
    cluster_operator_unhealthy,
    cluster_not_upgradeable,
    cluster_update_stalled,
    host_error,
    host_busy,
}

use jiff::Timestamp;

use crate::rules::prelude::*;

/// The time after which the Machine Config Operator itself gives up on a drain.
const SLOW_WORK_SECONDS: u64 = 3600;

/// Whether slow work has shown a sign of life lately. With no time to go by, it gets the benefit of the doubt.
fn is_recent(cx: &Context<'_>, last_sign: Option<Timestamp>) -> bool {
    cx.age(last_sign).is_none_or(|age| age.as_secs() < SLOW_WORK_SECONDS)
}

/// The field path of one of the Machine Config Operator's node annotations.
fn annotation(name: &str) -> String {
    format!("metadata.annotations[{}]", Node::mco_key(name))
}
