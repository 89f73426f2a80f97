//! NVIDIA's network operator and GPU operator.

mod checks;
mod driver_upgrade;
mod health;
mod kinds;
mod push;
mod rules;
mod views;
mod waits;

use analysis::health::HealthCheck;
use analysis::reduction::{Derived, DerivedFor};
use analysis::waits::Edges;
use analysis::{Extension, KindSpec, Product};

use crate::argocd::{ComesAfter, SlowToStart};
use crate::kubernetes::NodeHolder;
use crate::node_tools::maintenance_hold;
use crate::olm::CSV;

pub use kinds::*;
pub use views::*;

crate::register!(PRODUCT);

const GPU_EXTENSIONS: &[&dyn Extension] =
    &[&HealthCheck(|_, policy| health::gpu_policy(policy)), &SlowToStart, &ComesAfter(&NIC_POLICIES)];

static PRODUCT: Product = Product {
    kinds: &[
        KindSpec {
            short_names: &["ncp"],
            fields: Some(
                "spec{ofedDriver{repository image version}} status{state reason appliedStates{name state message}}",
            ),
            always_read: true,
            extensions: &[&HealthCheck(health::nic_policy), &SlowToStart],
            ..KindSpec::cluster_scoped(NIC_POLICY, "v1alpha1")
        },
        KindSpec {
            short_names: &["nnp", "nicnode"],
            fields: Some(
                "spec{nodeSelector ofedDriver{repository image version}}
                status{state reason appliedStates{name state message}}",
            ),
            always_read: true,
            extensions: &[&HealthCheck(health::nic_policy), &SlowToStart],
            ..KindSpec::cluster_scoped(NIC_NODE_POLICY, "v1alpha1")
        },
        KindSpec {
            short_names: &["nvd", "nvdriver", "nvdrivers"],
            fields: Some("spec{rdma{enabled useHostMofed}} status{state namespace $CONDITIONS}"),
            always_read: true,
            extensions: GPU_EXTENSIONS,
            ..KindSpec::cluster_scoped(GPU_DRIVER, "v1alpha1")
        },
        KindSpec {
            fields: Some("spec{driver{enabled rdma{enabled useHostMofed}}} status{state namespace $CONDITIONS}"),
            always_read: true,
            extensions: GPU_EXTENSIONS,
            ..KindSpec::cluster_scoped(GPU_POLICY, "v1")
        },
        KindSpec {
            fields: Some("$MAINTENANCE"),
            extensions: &[&NodeHolder {
                nodes: |request| Vec::from_iter(request.text("spec.nodeName")),
                hold: maintenance_hold,
            }],
            ..KindSpec::rare(NVIDIA_MAINTENANCE)
        },
    ],
    log_phrases: &[WAITING_FOR_MOFED],
    readable_groups: &["mellanox.com", "nvidia.com"],
    extensions: &[
        &Derived { name: "ofedExample", subjects: DerivedFor::Kind(CSV), value: ofed_example },
        &driver_upgrade::OPERATOR,
        &Edges(waits::edges),
        &push::EFFECTS,
        &rules::RULES,
        &checks::RULES,
    ],
    ..Product::named("nvidia")
};
