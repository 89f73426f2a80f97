//! What is part of Kubernetes or OpenShift itself, and so is never deleted.

use crate::Object;
use crate::kinds::{NAMESPACE, NODE};

/// After `openshift-`. Many operators' namespaces start with that too, so the prefix alone says nothing.
const NAMESPACES: &str = "apiserver apiserver-operator authentication authentication-operator catalogd cloud-controller-manager \
     cloud-controller-manager-operator cloud-credential-operator cloud-network-config-controller cloud-platform-infra \
     cluster-api cluster-csi-drivers cluster-machine-approver cluster-node-tuning-operator cluster-olm-operator \
     cluster-samples-operator cluster-storage-operator cluster-version config config-managed config-operator console \
     console-operator console-user-settings controller-manager controller-manager-operator dns dns-operator etcd \
     etcd-operator host-network image-registry infra ingress ingress-canary ingress-operator insights kni-infra \
     kube-apiserver kube-apiserver-operator kube-controller-manager kube-controller-manager-operator kube-scheduler \
     kube-scheduler-operator kube-storage-version-migrator kube-storage-version-migrator-operator machine-api \
     machine-config-operator marketplace monitoring multus network-console network-diagnostics network-node-identity \
     network-operator node nutanix-infra oauth-apiserver openstack-infra operator-controller \
     operator-lifecycle-manager operators ovirt-infra ovn-kubernetes route-controller-manager sdn service-ca \
     service-ca-operator user-workload-monitoring vsphere-infra";

pub fn is_namespace(name: &str) -> bool {
    matches!(name, "default" | "openshift" | "kube-system" | "kube-public" | "kube-node-lease")
        || name.strip_prefix("openshift-").is_some_and(|name| NAMESPACES.split_whitespace().any(|own| own == name))
}

/// A repository may declare such an object, but only to change it.
pub fn owns(object: &Object) -> bool {
    let kind = object.kind();
    let is_setting = kind.group.ends_with("config.openshift.io") || kind.group.ends_with("operator.openshift.io");
    object.has("refloat.release")
        || object.label("kubernetes.io/bootstrapping").is_some()
        || kind == NODE
        || (kind == NAMESPACE && is_namespace(object.name()))
        || (is_setting && matches!(object.name(), "cluster" | "default" | "version"))
}
