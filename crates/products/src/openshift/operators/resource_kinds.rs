//! The kinds through which the operators are configured.

use objects::Kind;

use crate::openshift::kinds::REGISTRY_CONFIG;

pub(crate) const fn of_operator(name: &'static str) -> Kind<'static> {
    Kind::new("operator.openshift.io", name)
}

/// Each kind, with the name of its ClusterOperator.
pub(crate) const RESOURCES: [(Kind<'static>, &str); 23] = [
    (of_operator("Authentication"), "authentication"),
    (of_operator("CloudCredential"), "cloud-credential"),
    (of_operator("ClusterCSIDriver"), "storage"),
    (of_operator("Config"), "config-operator"),
    (of_operator("Console"), "console"),
    (of_operator("CSISnapshotController"), "csi-snapshot-controller"),
    (of_operator("DNS"), "dns"),
    (of_operator("Etcd"), "etcd"),
    (of_operator("InsightsOperator"), "insights"),
    (of_operator("KubeAPIServer"), "kube-apiserver"),
    (of_operator("KubeControllerManager"), "kube-controller-manager"),
    (of_operator("KubeScheduler"), "kube-scheduler"),
    (of_operator("KubeStorageVersionMigrator"), "kube-storage-version-migrator"),
    (of_operator("MachineConfiguration"), "machine-config"),
    (of_operator("Network"), "network"),
    (of_operator("OLM"), "olm"),
    (of_operator("OpenShiftAPIServer"), "openshift-apiserver"),
    (of_operator("OpenShiftControllerManager"), "openshift-controller-manager"),
    (of_operator("ServiceCA"), "service-ca"),
    (of_operator("Storage"), "storage"),
    (REGISTRY_CONFIG, "image-registry"),
    (Kind::new(REGISTRY_CONFIG.group, "ImagePruner"), "image-registry"),
    (Kind::new("samples.operator.openshift.io", "Config"), "openshift-samples"),
];

pub(super) fn operator_of(kind: Kind<'_>) -> Option<&'static str> {
    RESOURCES.iter().find(|(known, _)| *known == kind).map(|&(_, name)| name)
}
