//! OpenShift: the platform's operators, the Machine Config Operator, the Machine API and SR-IOV.

mod health;
mod history;
mod identity;
mod kinds;
mod machine_config;
mod machines;
mod mirrors;
mod operators;
mod ownership;
mod platform;
mod push;
mod rules;
mod specs;
mod sriov;
mod traits;
pub(crate) mod upgrade;
mod waits;

use analysis::ownership::{Marks, OwnerKind, Strength};
use analysis::waits::Edges;
use analysis::{Client, Product};
use api::ownership::Method;

use crate::kubernetes::{ConfigSource, Finalizers};

pub use kinds::*;
pub use machine_config::*;
pub use mirrors::Mirrors;
pub use platform::is_openshift;

crate::register!(PRODUCT);

static PRODUCT: Product = Product {
    kinds: specs::KINDS,
    annotations: "machineconfiguration.openshift.io/currentConfig machineconfiguration.openshift.io/desiredConfig
        machineconfiguration.openshift.io/currentImage machineconfiguration.openshift.io/desiredImage
        machineconfiguration.openshift.io/state machineconfiguration.openshift.io/reason
        machineconfiguration.openshift.io/desiredDrain machineconfiguration.openshift.io/lastAppliedDrain
        sriovnetwork.openshift.io/state sriovnetwork.openshift.io/current-state machine.openshift.io/machine
        openshift.io/internal-registry-auth-token.service-account machine.openshift.io/vCPU
        machine.openshift.io/memoryMb machine.openshift.io/GPU metal3.io/BareMetalHost
        machine.openshift.io/cluster-api-autoscaler-node-group-max-size cluster.x-k8s.io/paused
        auth.openshift.io/certificate-not-before auth.openshift.io/certificate-not-after",
    field_groups: specs::FIELD_GROUPS,
    log_phrases: machines::approver::LOG_PHRASES,
    free_text: &["machineconfiguration.openshift.io/reason", "lastSyncError"],
    inert: &[
        // Its conditions are the steps of an update, and are False at rest. The pool and the node tell of a fault.
        "MachineConfigNode",
        "authorization.openshift.io",
        "console.openshift.io",
        "image.openshift.io",
        "security.openshift.io",
        "template.openshift.io",
        "user.openshift.io",
        "MachineConfig",
    ],
    other_resources: "Project.project.openshift.io *, Group.user.openshift.io *,
        User.user.openshift.io *, ImageStream.image.openshift.io is, BuildConfig.build.openshift.io bc,
        SecurityContextConstraints.security.openshift.io * scc, Infrastructure.config.openshift.io *,
        Ingress.config.openshift.io *, Proxy.config.openshift.io *, OAuth.config.openshift.io *,
        Console.config.openshift.io *, Console.operator.openshift.io *, Network.config.openshift.io *,
        Network.operator.openshift.io *, DNS.config.openshift.io *, Image.config.openshift.io *,
        APIServer.config.openshift.io *, Authentication.config.openshift.io *, OperatorHub.config.openshift.io *,
        Config.imageregistry.operator.openshift.io *,
        ConsolePlugin.console.openshift.io *, ConsoleLink.console.openshift.io *,
        ConsoleNotification.console.openshift.io *,
        MachineAutoscaler.autoscaling.openshift.io ma, ClusterAutoscaler.autoscaling.openshift.io * ca,
        KubeletConfig.machineconfiguration.openshift.io *, Subscription.apps.open-cluster-management.io appsub,
        ManagedCluster.cluster.open-cluster-management.io * mcl, MultiClusterEngine.multicluster.openshift.io * mce,
        NodeFeatureDiscovery.nfd.openshift.io, SriovNetworkNodePolicy.sriovnetwork.openshift.io",
    readable_groups: &["apps.openshift.io", "config.openshift.io", "sriovnetwork.openshift.io"],
    extensions: &[
        &Client { program: "oc", admin_prefix: &["adm"], applies: is_openshift },
        &history::CHRONICLE,
        &history::RENDERED,
        &identity::PLATFORM,
        &identity::IDENTITY,
        &platform::RELEASE,
        &analysis::Traits(traits::traits),
        &platform::PREINSTALLED,
        &platform::LOSSES,
        &MACHINE_CONFIG_OPERATOR,
        &POOLS_ARE_NEVER_WRITTEN,
        &sriov::OPERATOR,
        &machines::approver::APPROVER,
        &Edges(waits::edges),
        &ConfigSource(operators::credentials::source_of),
        &Finalizers { removes_instance: |object, _| object.kind() == MACHINE, ..Finalizers::NONE },
        &Marks { strength: Strength::Exclusive, rank: 0, claim: ownership::by_mco },
        &Marks { strength: Strength::Unmarked, rank: 0, claim: ownership::by_namespace },
        &OwnerKind { applies: |kind| kind == CLUSTER_VERSION, method: Method::Operator, reason: "owner reference" },
        &ownership::RELEASE_MARK,
        &push::EFFECTS,
        &rules::NODES,
        &rules::RULES,
        &upgrade::OPENSHIFT,
        &upgrade::CALLERS,
        &upgrade::CERTIFICATES,
        &upgrade::GATES,
        &upgrade::INGRESS_EXPIRY,
        &upgrade::POLICY,
        &upgrade::TOPOLOGY,
        &upgrade::RULES,
    ],
    ..Product::named("openshift")
};
