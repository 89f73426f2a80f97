//! Kubernetes itself: workloads, nodes, storage, webhooks and deletion. Every other product builds on this one.

mod actions;
mod addresses;
mod calls;
mod checks;
mod corrections;
mod custom;
mod deletion;
mod derived;
mod drain;
mod health;
mod history;
pub mod hotfix;
mod identity;
mod inputs;
mod installers;
mod joining;
mod kinds;
mod logs;
pub mod loss;
mod managers;
mod messages;
mod mounts;
mod outages;
pub mod patch;
mod platform;
mod pod_network;
mod probes;
mod provisioners;
pub mod push;
mod quotas;
mod recovery;
mod refusals;
mod retention;
mod revisions;
pub mod rollout;
mod rules;
mod scheduling;
mod secret_makers;
mod signing;
mod specs;
mod traits;
pub(crate) mod upgrade;
mod views;
mod volumes;
mod waits;

use analysis::Product;
use analysis::waits::{Edges, Guesses};

pub(crate) use actions::{ownerless, undeclared};
pub use corrections::pod_spec_path;
pub(crate) use deletion::{Finalizers, terminating};
pub(crate) use derived::{MAX_PATHS, annotation_json};
pub use drain::*;
pub(crate) use health::replicated_health;
pub use installers::*;
pub(crate) use joining::{awaits_cloud, failing_cloud_managers};
pub use kinds::*;
pub(crate) use logs::clues;
pub(crate) use managers::{OwnParts, reconciler};
pub use messages::*;
pub use platform::*;
pub(crate) use recovery::{Recovery, scale_up};
pub(crate) use retention::{RetainVolumes, after_retaining};
pub(crate) use rules::nodes::Approver;
pub(crate) use scheduling::{FutureNode, Obstacle, lacks_a_node, selects_any_node};
pub(crate) use secret_makers::makers_of_secret;
pub(crate) use signing::SigningRequest;
pub(crate) use specs::is_own_event;
pub use views::*;
pub(crate) use waits::{ConfigSource, named_in_failures, parts};

crate::register!(PRODUCT);

static PRODUCT: Product = Product {
    kinds: specs::KINDS,
    annotations: "deployment.kubernetes.io/revision endpoints.kubernetes.io/last-change-trigger-time
        kubernetes.io/config.mirror kubernetes.io/service-account.name storageclass.kubernetes.io/is-default-class
        volume.kubernetes.io/selected-node volume.kubernetes.io/storage-provisioner
        volume.beta.kubernetes.io/storage-provisioner kubernetes.io/ingress.class
        ingressclass.kubernetes.io/is-default-class
        apps.open-cluster-management.io/hosting-subscription configmanagement.gke.io/managed projectsveltos.io/hash",
    field_groups: specs::FIELD_GROUPS,
    log_phrases: &[
        concat!(
            r#"User "[\w:.@-]+" cannot [a-z]+ resource "[a-z0-9/]+" in API group "[a-z0-9.-]*""#,
            r#"(?: in the namespace "[a-z0-9-]+"| at the cluster scope)?"#
        ),
        r#"no matches for kind "\w+" in version "[a-z0-9./-]+""#,
        r#"the server doesn't have a resource type "[a-z0-9.-]+""#,
        "exec format error",
        "no space left on device",
        "read-only file system",
        "certificate signed by unknown authority",
        "command not found",
    ],
    inert: &["NetworkAttachmentDefinition", "PodMonitor", "PrometheusRule", "ServiceMonitor"],
    bulk: &[
        "APIRequestCount",
        "CheckResult",
        "CiliumEndpoint",
        "CiliumEndpointSlice",
        "CiliumIdentity",
        "ConnectivityCheck",
        "Event",
        "Report",
        "UpdateRequest",
    ],
    other_resources: "LimitRange limits, PriorityClass.scheduling.k8s.io * pc,
        RuntimeClass.node.k8s.io *,
        ValidatingAdmissionPolicy.admissionregistration.k8s.io *,
        ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io *, GatewayClass.gateway.networking.k8s.io *,
        VolumeSnapshotClass.snapshot.storage.k8s.io *, ClusterIssuer.cert-manager.io *,
        NetworkAttachmentDefinition.k8s.cni.cncf.io net-attach-def",
    readable_groups: &[
        "admissionregistration.k8s.io",
        "apiextensions.k8s.io",
        "apiregistration.k8s.io",
        "apps",
        "autoscaling",
        "batch",
        "certificates.k8s.io",
        "discovery.k8s.io",
        "networking.k8s.io",
        "policy",
        "rbac.authorization.k8s.io",
        "storage.k8s.io",
    ],
    extensions: &[
        &analysis::Traits(traits::traits),
        &specs::SERVING_POD,
        &derived::DEFAULTS,
        &derived::CLUES,
        &derived::DEVICES,
        &derived::ORPHANS,
        &derived::ANNOTATION_NAMES,
        &derived::SECRETS,
        &history::EDITS,
        &history::CHRONICLE,
        &identity::MACHINE,
        &identity::IDENTITY,
        &inputs::INPUTS,
        &inputs::TEMPLATE,
        &inputs::PROBES,
        &inputs::ENDINGS,
        &inputs::PRIVATE,
        &PODS_BY_NODE,
        &PODS_BY_LABEL,
        &calls::SERVICES_BY_HOST,
        &calls::CALLERS_BY_NAME,
        &scheduling::REPELLING_PODS,
        &SLICES_BY_SERVICE,
        &HOLDERS_BY_NODE,
        &Edges(waits::installed_operator),
        &Guesses(custom::guesses),
        &signing::SUBJECT,
        &signing::APPROVALS,
        &Edges(waits::named_in_failures),
        &Edges(deletion::finalizers),
        &Edges(joining::edges),
        &managers::STATIC_POD,
        &managers::MANAGED_BY,
        &managers::RECONCILERS,
        &actions::NODE_SETTING,
        &actions::ACTIONS,
        &rules::deletion::DEAD_SERVERS,
        &rules::deletion::RULES,
        &rules::nodes::RULES,
        &rules::workloads::FIRST,
        &rules::containers::BEFORE_START,
        &rules::calls::RULES,
        &rules::containers::CRASHES,
        &rules::workloads::RULES,
        &rules::containers::WHILE_RUNNING,
        &rules::custom::OF_PACKS,
        &rules::custom::RULES,
        &rules::RULES,
        &checks::RULES,
        &upgrade::KUBERNETES,
        &upgrade::AUTHORITIES,
        &upgrade::ISSUED,
        &upgrade::RULES,
    ],
    ..Product::named("kubernetes")
};
