//! What an empty OpenShift cluster with Argo CD already has.

use model::Kind;

const GROUPS: &str = "apps authorization autoscaling build cloudcredential config console helm image \
                      imageregistry.operator ingress.operator machine machineconfiguration monitoring network oauth \
                      operator performance project quota route samples.operator security template tuned user";
const OTHER_GROUPS: &str = "argoproj.io operators.coreos.com monitoring.coreos.com metal3.io k8s.cni.cncf.io \
                            k8s.ovn.org snapshot.storage.k8s.io gateway.networking.k8s.io olm.operatorframework.io \
                            pipelines.openshift.io";

fn lists(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|entry| entry == word)
}

pub(crate) fn is_platform_kind(kind: Kind<'_>) -> bool {
    kind.is_built_in()
        || lists(OTHER_GROUPS, kind.group)
        || kind.group.strip_suffix(".openshift.io").is_some_and(|group| lists(GROUPS, group))
}

pub(crate) fn is_platform_namespace(name: &str) -> bool {
    model::platform::is_namespace(name)
        || matches!(name, "argocd" | "openshift-gitops" | "openshift-gitops-operator")
        || name.starts_with("kube-")
}

/// Whether every namespace gets an object of this name, or the platform's operators make one.
pub(crate) fn is_provided(name: &str) -> bool {
    lists("default builder deployer pipeline kube-root-ca.crt openshift-service-ca.crt", name)
        || name.contains("argocd-")
}
