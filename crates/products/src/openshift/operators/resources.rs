//! The resource through which each operator is configured, such as `Etcd/cluster`.
//!
//! Its conditions are those of the operator's single controllers, and the ClusterOperator sums them up once they have
//! lasted. So the two are one fault, and the ClusterOperator decides whether there is any.

use analysis::health::HealthCheck;
use analysis::waits::{Awaited, WaitsFor};
use analysis::{Context, Health, Inventory, KindSpec, Prominence};
use api::Severity::Warning;
use objects::{Condition, Object};

use super::resource_kinds::{RESOURCES, operator_of};
use super::{troubles, waits};
use crate::openshift::kinds::{CLUSTER_OPERATOR, REGISTRY_CONFIG};

/// What all these kinds share. Several have the name of another kind, so none is assumed on a command line.
pub(crate) const SPEC: KindSpec = KindSpec {
    is_namespaced: false,
    fields: Some("spec{managementState} status{$CONDITIONS}"),
    prominence: Prominence::Low,
    extensions: &[&HealthCheck(health), &WaitsFor(awaited)],
    // Their overrides are free text, and the registry's resource holds a secret.
    service_may_read: false,
    ..KindSpec::rare(REGISTRY_CONFIG)
};

/// The resources of a ClusterOperator that were read.
pub(crate) fn of<'a>(cx: &Context<'a>, operator: &Object) -> Vec<&'a Object> {
    let kinds = RESOURCES.iter().filter(|(_, name)| *name == operator.name());
    kinds.flat_map(|&(kind, _)| cx.all(kind)).collect()
}

/// The conditions of the controllers that have failed.
pub(crate) fn failures(resource: &Object) -> impl Iterator<Item = Condition<'_>> {
    resource.conditions().filter(|condition| match condition.status() {
        "True" => condition.name().ends_with("Degraded"),
        status => status == "False" && condition.name() == "Available",
    })
}

fn health<'a>(inventory: &Inventory<'a>, resource: &'a Object) -> Health {
    let operator = operator_of(resource.kind()).and_then(|name| inventory.get(CLUSTER_OPERATOR, "", name));
    let is_settled = operator.is_some_and(|operator| troubles(operator).next().is_none());
    match (resource.str("spec.managementState"), failures(resource).next()) {
        (state @ ("Removed" | "Unmanaged"), _) => Health::suspended(state),
        (_, Some(failure)) if !is_settled => {
            Health::failed(Warning, format!("{}={}", failure.name(), failure.status()), failure.since())
        }
        _ => Health::ready(),
    }
}

fn awaited<'a>(cx: &Context<'a>, resource: &'a Object) -> Awaited<'a> {
    let Some(name) = operator_of(resource.kind()) else { return Vec::new() };
    match cx.get(CLUSTER_OPERATOR, "", name) {
        Some(operator) => vec![operator],
        None => waits::managed(cx, name, &failures(resource).map(Condition::message).collect::<Vec<_>>().join("\n")),
    }
}
