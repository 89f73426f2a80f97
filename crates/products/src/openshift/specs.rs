//! What is read and kept of each kind, and what judges it.

use analysis::health::HealthCheck;
use analysis::reading::{ListOptions, UnreadBy};
use analysis::waits::WaitsFor;
use analysis::{KindSpec, Prominence};

use super::kinds::{
    API_REQUEST_COUNT, CLUSTER_OPERATOR, CLUSTER_VERSION, CONTROL_PLANE_SET, CREDENTIALS_REQUEST, DEPLOYMENT_CONFIG,
    INGRESS_CONTROLLER, MACHINE, MACHINE_CONFIG, MACHINE_HEALTH_CHECK, MACHINE_SET, POOL, ROUTE, SRIOV_NODE_STATE,
};
use super::machine_config::Pool;
use super::machines::{self, Machine};
use super::operators::resource_kinds::RESOURCES;
use super::operators::update::Version;
use super::operators::{self, credentials, ingress, resources};
use super::{health, waits};
use crate::argocd::{AwaitedBySync, AwaitsAddress, RolledOutBy, SlowToStart};
use crate::kubernetes::{Drainer, NODE, NodeHolder, parts, replicated_health};
use crate::node_tools::removal_hold;

/// Of a provider's settings, only the size and the zone are kept.
pub(super) const FIELD_GROUPS: &[(&str, &str)] = &[(
    "$MACHINE_SPEC",
    "spec{
        metadata{labels} taints{key value effect}
        providerSpec{value{instanceType vmSize machineType placement{availabilityZone}}}}",
)];

/// The kinds below, and after them the resources of the platform's operators.
pub(super) const KINDS: &[KindSpec] = &{
    let mut all = [resources::SPEC; OWN_KINDS.len() + RESOURCES.len()];
    let mut at = 0;
    while at < all.len() {
        match at.checked_sub(OWN_KINDS.len()) {
            None => all[at] = OWN_KINDS[at],
            Some(resource) => all[at].kind = RESOURCES[resource].0,
        }
        at += 1;
    }
    all
};

const OWN_KINDS: &[KindSpec] = &[
    KindSpec {
        short_names: &["dc"],
        fields: Some("$REPLICATED"),
        always_read: true,
        is_workload: true,
        extensions: &[&HealthCheck(replicated_health), &WaitsFor(parts), &AwaitedBySync],
        ..KindSpec::namespaced(DEPLOYMENT_CONFIG, "v1")
    },
    KindSpec {
        short_names: &["co"],
        fields: Some("status{$CONDITIONS relatedObjects{group resource namespace name} versions{name version}}"),
        always_read: true,
        shows_owners: true,
        stands_for_layer: true,
        extensions: &[
            &HealthCheck(|_, operator| health::cluster_operator(operator)),
            &WaitsFor(operators::waits::cluster_operator),
        ],
        ..KindSpec::cluster_scoped(CLUSTER_OPERATOR, "v1")
    },
    KindSpec {
        fields: Some(
            "spec{clusterID channel desiredUpdate{version} overrides{kind namespace name unmanaged}}
            status{
                $CONDITIONS desired{version} history{state version startedTime completionTime} availableUpdates{version}
                conditionalUpdates{release{version} risks{name} conditions{type status message}}}",
        ),
        always_read: true,
        extensions: &[
            &HealthCheck(|inventory, version| Version(version).health(inventory)),
            &WaitsFor(|cx, version| Version(version).awaited(cx)),
        ],
        ..KindSpec::cluster_scoped(CLUSTER_VERSION, "v1")
    },
    KindSpec {
        fields: Some("status{removedInRelease requestCount}"),
        is_bulky: true,
        // Each holds a day's requests by hour, node and user.
        extensions: &[&ListOptions { page_size: 50, ..ListOptions::USUAL }],
        ..KindSpec::cluster_scoped(API_REQUEST_COUNT, "v1")
    },
    KindSpec {
        short_names: &["mc"],
        extensions: &[&HealthCheck(health::machine_config), &RolledOutBy(waits::pools_rolling_out), &SlowToStart],
        service_may_read: false,
        ..KindSpec::cluster_scoped(MACHINE_CONFIG, "v1")
    },
    KindSpec {
        short_names: &["mcp"],
        fields: Some(
            "spec{paused nodeSelector maxUnavailable configuration{name source{name}}}
            status{
                observedGeneration configuration{name} machineCount updatedMachineCount unavailableMachineCount
                degradedMachineCount $CONDITIONS}",
        ),
        always_read: true,
        shows_owners: true,
        stands_for_layer: true,
        extensions: &[
            &UnreadBy(|layers| (!layers.reads_pools).then_some("remediation.mco_integration")),
            &HealthCheck(|_, pool| health::pool(Pool(pool))),
            &WaitsFor(|cx, pool| waits::pool(cx, Pool(pool))),
            &SlowToStart,
        ],
        ..KindSpec::cluster_scoped(POOL, "v1")
    },
    KindSpec {
        fields: Some(
            "$MACHINE_SPEC
            status{
                $CONDITIONS phase errorReason errorMessage lastUpdated nodeRef{name uid} addresses{type address}
                providerStatus{conditions{reason message}}}",
        ),
        always_read: true,
        extensions: &[
            &HealthCheck(|inventory, machine| machines::health::machine(inventory, Machine(machine))),
            &WaitsFor(|cx, machine| machines::waits::machine(cx, Machine(machine))),
            &NodeHolder {
                nodes: |machine| Vec::from_iter(machine.text("status.nodeRef.name")),
                hold: |node, machine| removal_hold(node, machine, Drainer::removing("the Machine API")),
            },
        ],
        ..KindSpec::namespaced(MACHINE, "v1beta1")
    },
    KindSpec {
        fields: Some(
            "spec{replicas template{metadata{labels} $MACHINE_SPEC}}
            status{$CONDITIONS observedGeneration replicas readyReplicas errorReason errorMessage}",
        ),
        always_read: true,
        extensions: &[
            &HealthCheck(|_, set| machines::health::machine_set(set)),
            &WaitsFor(machines::waits::machine_set),
        ],
        ..KindSpec::namespaced(MACHINE_SET, "v1beta1")
    },
    KindSpec {
        fields: Some("spec{state strategy{type}} status{$CONDITIONS}"),
        always_read: true,
        extensions: &[
            &HealthCheck(|_, set| machines::health::control_plane_set(set)),
            &WaitsFor(machines::waits::control_plane_set),
        ],
        ..KindSpec::namespaced(CONTROL_PLANE_SET, "v1")
    },
    KindSpec {
        short_names: &["mhc", "mhcs"],
        fields: Some("spec{selector maxUnhealthy} status{$CONDITIONS}"),
        always_read: true,
        prominence: Prominence::Low,
        extensions: &[
            &HealthCheck(|_, check| machines::health::health_check(check)),
            &WaitsFor(machines::waits::health_check),
        ],
        ..KindSpec::namespaced(MACHINE_HEALTH_CHECK, "v1beta1")
    },
    KindSpec {
        fields: Some("status{$CONDITIONS observedGeneration}"),
        always_read: true,
        extensions: &[
            &HealthCheck(|_, controller| ingress::controller_health(controller)),
            &WaitsFor(ingress::awaited_by_controller),
        ],
        ..KindSpec::namespaced(INGRESS_CONTROLLER, "v1")
    },
    KindSpec {
        fields: Some("spec{host} status{ingress{routerName $CONDITIONS}}"),
        // A Route may hold its private key.
        service_may_read: false,
        is_background: true,
        extensions: &[
            &HealthCheck(|_, route| ingress::route_health(route)),
            &WaitsFor(ingress::awaited_by_route),
            &AwaitsAddress,
        ],
        ..KindSpec::namespaced(ROUTE, "v1")
    },
    KindSpec {
        fields: Some("spec{secretRef{namespace name}} status{$CONDITIONS}"),
        extensions: &[&HealthCheck(|_, request| credentials::health(request)), &WaitsFor(|_, _| Vec::new())],
        ..KindSpec::namespaced(CREDENTIALS_REQUEST, "v1")
    },
    KindSpec {
        fields: Some("spec{interfaces{vfGroups{resourceName}}} status{syncStatus lastSyncError}"),
        always_read: true,
        extensions: &[
            &HealthCheck(|_, state| health::sriov(state)),
            &WaitsFor(|cx, state| Vec::from_iter(cx.get(NODE, "", state.name()))),
            &NodeHolder { nodes: |state| vec![state.name()], hold: |_, _| None },
        ],
        ..KindSpec::namespaced(SRIOV_NODE_STATE, "v1")
    },
];
