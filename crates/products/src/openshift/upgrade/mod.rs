//! What stalls or breaks an update of OpenShift: the preconditions of the Cluster Version Operator, and the pools.

mod ack_missing;
mod api_removed;
mod certificates;
mod drains;
mod gates;
mod held_back;
mod not_recommended;
mod operator_unhealthy;
mod overrides_set;
mod path_refused;
mod pool_paused;
mod pool_stalled;
mod release;
mod under_way;
mod version_failing;

use analysis::rules::Rules;

pub(super) use api_removed::CALLERS;
pub(super) use certificates::{CERTIFICATES, INGRESS_EXPIRY};
pub(super) use drains::{POLICY, TOPOLOGY};
pub(super) use gates::GATES;
pub(crate) use held_back::ExplainsHold;
pub(crate) use release::{OPENSHIFT, place_in_line};

pub(super) const RULES: Rules = Rules {
    layer: crate::kubernetes::upgrade::LAYER,
    rank: 0,
    rules: &[
        &path_refused::RULE,
        &not_recommended::RULE,
        &under_way::RULE,
        &version_failing::RULE,
        &overrides_set::RULE,
        &ack_missing::RULE,
        &held_back::RULE,
        &operator_unhealthy::RULE,
        &pool_stalled::RULE,
        &pool_paused::RULE,
        &api_removed::RULE,
    ],
};
