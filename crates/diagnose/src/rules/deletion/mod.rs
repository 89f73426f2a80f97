//! Things that do not go away, and the dead servers that are most often behind that.

mod api_service_unavailable;
mod claim_in_use;
mod conversion_webhook_unreachable;
mod finalizer_stuck;
mod host_deprovision_deadlock;
mod namespace_stuck_terminating;
mod pod_stuck_terminating;
mod webhook_unreachable;

use crate::rules::prelude::*;
use model::Value;

/// In order of precedence.
pub(super) const RULES: &[&Rule] = &[
    &api_service_unavailable::RULE,
    &webhook_unreachable::RULE,
    &conversion_webhook_unreachable::RULE,
    &host_deprovision_deadlock::RULE,
    &claim_in_use::RULE,
    &finalizer_stuck::RULE,
    &pod_stuck_terminating::RULE,
    &namespace_stuck_terminating::RULE,
];

/// What is wrong with the Service behind a `{namespace, name}` reference, if anything can be seen.
fn backend_state(cx: &Context<'_>, service: &Value) -> Option<String> {
    let state = match Backend::behind(cx, service) {
        Backend::NoService => "does not exist",
        Backend::NoEndpoints(_) => "has no endpoints",
        Backend::Serving | Backend::Unknown => return None,
    };
    Some(format!("Service {}/{} {state}", service.str("namespace"), service.str("name")))
}
