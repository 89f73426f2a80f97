//! The kinds of Kubernetes, and of the storage APIs that extend it.

use objects::Kind;

pub use objects::kinds::{CONFIG_MAP, CRD, EVENT, NAMESPACE, SECRET, SERVICE_ACCOUNT};

pub const ENDPOINTS: Kind<'static> = Kind::new("", "Endpoints");
pub const NODE: Kind<'static> = Kind::new("", "Node");
pub const CLAIM: Kind<'static> = Kind::new("", "PersistentVolumeClaim");
pub const VOLUME: Kind<'static> = Kind::new("", "PersistentVolume");
pub const POD: Kind<'static> = Kind::new("", "Pod");
pub const REPLICATION_CONTROLLER: Kind<'static> = Kind::new("", "ReplicationController");
pub const QUOTA: Kind<'static> = Kind::new("", "ResourceQuota");
pub const SERVICE: Kind<'static> = Kind::new("", "Service");
pub const DAEMON_SET: Kind<'static> = Kind::new("apps", "DaemonSet");
pub const DEPLOYMENT: Kind<'static> = Kind::new("apps", "Deployment");
pub const REPLICA_SET: Kind<'static> = Kind::new("apps", "ReplicaSet");
pub const STATEFUL_SET: Kind<'static> = Kind::new("apps", "StatefulSet");
pub const CONTROLLER_REVISION: Kind<'static> = Kind::new("apps", "ControllerRevision");
pub const INGRESS: Kind<'static> = Kind::new("networking.k8s.io", "Ingress");
pub const INGRESS_CLASS: Kind<'static> = Kind::new("networking.k8s.io", "IngressClass");
pub const NETWORK_POLICY: Kind<'static> = Kind::new("networking.k8s.io", "NetworkPolicy");
pub const CRON_JOB: Kind<'static> = Kind::new("batch", "CronJob");
pub const JOB: Kind<'static> = Kind::new("batch", "Job");
pub const AUTOSCALER: Kind<'static> = Kind::new("autoscaling", "HorizontalPodAutoscaler");
pub const BUDGET: Kind<'static> = Kind::new("policy", "PodDisruptionBudget");
pub const MUTATING_WEBHOOKS: Kind<'static> = Kind::new("admissionregistration.k8s.io", "MutatingWebhookConfiguration");
pub const VALIDATING_WEBHOOKS: Kind<'static> =
    Kind::new("admissionregistration.k8s.io", "ValidatingWebhookConfiguration");
pub const API_SERVICE: Kind<'static> = Kind::new("apiregistration.k8s.io", "APIService");
pub const SIGNING_REQUEST: Kind<'static> = Kind::new("certificates.k8s.io", "CertificateSigningRequest");
pub const LEASE: Kind<'static> = Kind::new("coordination.k8s.io", "Lease");
pub const ENDPOINT_SLICE: Kind<'static> = Kind::new("discovery.k8s.io", "EndpointSlice");
pub const ROLE: Kind<'static> = Kind::new("rbac.authorization.k8s.io", "Role");
pub const ROLE_BINDING: Kind<'static> = Kind::new("rbac.authorization.k8s.io", "RoleBinding");
pub const CLUSTER_ROLE: Kind<'static> = Kind::new("rbac.authorization.k8s.io", "ClusterRole");
pub const CLUSTER_ROLE_BINDING: Kind<'static> = Kind::new("rbac.authorization.k8s.io", "ClusterRoleBinding");
pub const STORAGE_CLASS: Kind<'static> = Kind::new("storage.k8s.io", "StorageClass");
pub const CSI_DRIVER: Kind<'static> = Kind::new("storage.k8s.io", "CSIDriver");
pub const CSI_NODE: Kind<'static> = Kind::new("storage.k8s.io", "CSINode");
pub const VOLUME_SNAPSHOT: Kind<'static> = Kind::new("snapshot.storage.k8s.io", "VolumeSnapshot");
pub const SNAPSHOT_CONTENT: Kind<'static> = Kind::new("snapshot.storage.k8s.io", "VolumeSnapshotContent");
pub const GROUP_SNAPSHOT: Kind<'static> = Kind::new("groupsnapshot.storage.k8s.io", "VolumeGroupSnapshot");
pub const GROUP_SNAPSHOT_CONTENT: Kind<'static> =
    Kind::new("groupsnapshot.storage.k8s.io", "VolumeGroupSnapshotContent");
pub const OBJECT_BUCKET_CLAIM: Kind<'static> = Kind::new("objectbucket.io", "ObjectBucketClaim");
pub const OBJECT_BUCKET: Kind<'static> = Kind::new("objectbucket.io", "ObjectBucket");
pub const BUCKET_CLAIM: Kind<'static> = Kind::new("objectstorage.k8s.io", "BucketClaim");
pub const BUCKET: Kind<'static> = Kind::new("objectstorage.k8s.io", "Bucket");

pub const RBAC: [Kind<'static>; 4] = [ROLE, ROLE_BINDING, CLUSTER_ROLE, CLUSTER_ROLE_BINDING];

#[easy_ext::ext(KindRole)]
#[allow(clippy::wrong_self_convention, reason = "clippy cannot see through the trait that the type is `Copy`")]
pub impl Kind<'_> {
    /// Whether the kind runs pods from a template.
    fn is_workload(self) -> bool {
        crate::registry().is_workload(self)
    }

    /// Whether objects of the kind are built in or mere settings, so that no request is worth making for their status.
    fn is_inert(self) -> bool {
        crate::registry().is_inert(self)
    }
}

/// The workloads that a person declares to run for good, as opposed to Jobs and to what other workloads make.
pub(crate) fn lasting_workloads() -> impl Iterator<Item = Kind<'static>> {
    let workloads = crate::registry().specs().filter(|spec| spec.is_workload).map(|spec| spec.kind);
    workloads.filter(|&kind| !matches!(kind, JOB | CRON_JOB | REPLICA_SET | REPLICATION_CONTROLLER))
}
