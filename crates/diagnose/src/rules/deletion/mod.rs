//! Things that do not go away, and the dead servers that are most often behind that.

super::rules! {
    api_service_unavailable,
    webhook_unreachable,
    conversion_webhook_unreachable,
    host_deprovision_deadlock,
    claim_in_use,
    finalizer_stuck,
    pod_stuck_terminating,
    namespace_stuck_terminating,
}

use model::Value;

use crate::rules::prelude::*;

/// What is wrong with the Service behind a `{namespace, name}` reference, if anything can be seen.
fn backend_state(cx: &Context<'_>, service: &Value) -> Option<String> {
    let state = match Backend::behind(cx, service) {
        Backend::NoService => "does not exist",
        Backend::NoEndpoints(_) => "has no endpoints",
        Backend::Serving | Backend::Unknown => return None,
    };
    Some(format!("Service {}/{} {state}", service.str("namespace"), service.str("name")))
}
