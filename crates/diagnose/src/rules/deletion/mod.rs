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

/// Brings back the server behind a registration if its workload is still there, and else removes the registration.
fn revive_or_remove<'a>(cx: &Context<'a>, registration: &'a Object, services: &[&Value], loses: &str) -> Vec<Step> {
    let backends = services.iter().map(|service| Backend::behind(cx, service));
    let behind = |backend| if let Backend::NoEndpoints(service) = backend { Some(service) } else { None };
    let workloads: Vec<_> =
        backends.clone().filter_map(behind).flat_map(|service| Backend::workloads(cx, service)).collect();
    if !workloads.is_empty() {
        let reason = format!("it serves {}", registration.title());
        return workloads.into_iter().filter_map(|workload| repair::scale_up(workload, &reason)).collect();
    }
    // With the Service gone there is no selector left, and only the name can show its server.
    let is_deserted = |service: &&Value| {
        let (namespace, name) = (service.str("namespace"), service.str("name"));
        let stem = name.split('-').next().unwrap_or(name);
        let mut neighbours =
            [DEPLOYMENT, STATEFUL_SET, DAEMON_SET].into_iter().flat_map(|kind| cx.within(kind, namespace));
        cx.is_complete(DEPLOYMENT, namespace) && !neighbours.any(|workload| workload.name().contains(stem))
    };
    let step = |reason| Step::new(registration, Action::DELETE, reason).losing(loses);
    vec![if backends.clone().all(Backend::is_dead) && services.iter().all(is_deserted) {
        step("no workload is left behind it")
    } else {
        step("its server does not answer").only_if("all that serves it is gone for good")
    }]
}

/// What is wrong with the Service behind a `{namespace, name}` reference, if anything can be seen.
fn backend_state(cx: &Context<'_>, service: &Value) -> Option<String> {
    let state = match Backend::behind(cx, service) {
        Backend::NoService => "does not exist",
        Backend::NoEndpoints(_) => "has no endpoints",
        Backend::Serving | Backend::Unknown => return None,
    };
    Some(format!("Service {}/{} {state}", service.str("namespace"), service.str("name")))
}
