//! What is part of OpenShift itself, and so is never deleted and need not be declared.

use analysis::Snapshot;
use analysis::reduction::{Derived, DerivedFor};
use objects::text::has_word;
use objects::{Kind, Object, Value};

use super::kinds::PROJECT;
use crate::kubernetes::loss::{LossHooks, is_among};
use crate::kubernetes::{CONFIG_MAP, Preinstalled, ROLE_BINDING, SECRET, SERVICE_ACCOUNT};

/// The platform's namespaces, after `openshift-`. Many operators' namespaces start with that too, so the prefix alone
/// says nothing.
const NAMESPACES: &str = "apiserver apiserver-operator authentication authentication-operator catalogd \
     cloud-controller-manager \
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

/// The API groups of a new cluster, before `.openshift.io`.
const GROUPS: &str = "apps authorization autoscaling build cloudcredential config console helm image \
                      imageregistry.operator ingress.operator machine machineconfiguration monitoring network oauth \
                      operator performance project quota route samples.operator security template tuned user";

const OTHER_GROUPS: [&str; 4] = ["monitoring.coreos.com", "k8s.cni.cncf.io", "k8s.ovn.org", "pipelines.openshift.io"];

/// What OpenShift and its pipelines put into every namespace, by kind.
const IN_EVERY_NAMESPACE: [(Kind<'static>, &str); 3] = [
    (SERVICE_ACCOUNT, "builder deployer pipeline"),
    (CONFIG_MAP, "openshift-service-ca.crt config-trusted-cabundle config-service-cabundle"),
    (
        ROLE_BINDING,
        "system:image-pullers system:image-builders system:deployers \
         openshift-pipelines-edit pipelines-scc-rolebinding",
    ),
];

pub(super) const RELEASE: Derived = Derived {
    name: "release",
    subjects: DerivedFor::EveryKind,
    value: |object| Value::from_iter(is_in_release(object).then_some("yes")),
};

pub(super) const PREINSTALLED: Preinstalled = Preinstalled {
    owns,
    owns_namespace: |name| {
        name == "openshift" || name.strip_prefix("openshift-").is_some_and(|rest| has_word(NAMESPACES, rest))
    },
    open_namespaces: &["openshift-operators"],
    serves_group: |group| {
        OTHER_GROUPS.contains(&group) || group.strip_suffix(".openshift.io").is_some_and(|rest| has_word(GROUPS, rest))
    },
    provides: |name| matches!(name, "builder" | "deployer" | "pipeline" | "openshift-service-ca.crt"),
    ..Preinstalled::NOTHING
};

pub(super) const LOSSES: LossHooks = LossHooks {
    is_incidental: |object| {
        let is_pull_secret = object.kind() == SECRET
            && object.annotation("openshift.io/internal-registry-auth-token.service-account").is_some();
        is_pull_secret || is_among(object, &IN_EVERY_NAMESPACE)
    },
    understood_groups: &["route.openshift.io"],
    virtual_kinds: &["authorization.openshift.io", PROJECT.group, "ImageStreamTag", "ImageTag"],
    ..LossHooks::NONE
};

pub fn is_openshift(snapshot: &Snapshot) -> bool {
    let served = snapshot.facts.resources.iter().map(|resource| resource.group.as_str());
    served.chain(snapshot.kinds().map(|kind| kind.group)).any(|group| group.ends_with(".openshift.io"))
}

fn owns(object: &Object) -> bool {
    let group = object.kind().group;
    let is_setting = group.ends_with("config.openshift.io") || group.ends_with("operator.openshift.io");
    object.has("refloat.release") || (is_setting && matches!(object.name(), "cluster" | "default" | "version"))
}

/// Whether the Cluster Version Operator applies the object.
fn is_in_release(object: &Object) -> bool {
    let mut keys = object.at("metadata.annotations").as_map().iter().map(|(key, _)| key.as_str());
    keys.any(|key| key.starts_with("include.release.openshift.io/") || key == "release.openshift.io/create-only")
}
