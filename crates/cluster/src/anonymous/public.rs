//! The domains that stay. They name API groups, labels and public registries, which rules depend on.

use std::collections::BTreeSet;

use analysis::Registry;

/// These stay with all names below them. None of them gives out names to customers.
const PROJECTS: &str = "amd.com amq.io ansible.com apache.org apicur.io argoproj.io aws.com bitnami.com cattle.io \
    ceph.com cert-manager.io cilium.io cloud.google.com cncf.io cnpg.io coreos.com crossplane.io crunchydata.com \
    csi.azure.com devfile.io docker.io elastic.co external-secrets.io externalsecrets.io \
    flatcar-linux.net fluxcd.io gatekeeper.sh gke.io grafana.com hashicorp.com helm.sh integreatly.org \
    istio.io jaegertracing.io k14s.io k8s.aws k8s.io karpenter.azure.com karpenter.sh keda.sh keycloak.org \
    kiegroup.org knative.dev kruise.io kserve.io kuadrant.io kubernetes.azure.com kubernetes.io kubevirt.io \
    kyverno.io longhorn.io maistra.io mariadb.com medik8s.io mellanox.com metal3.io metallb.io nats.io netobserv.io \
    noobaa.io nvidia.com objectbucket.io open-cluster-management.io opendatahub.io openshift.io opentelemetry.io \
    operatorframework.io ovn.org projectcalico.org projectsveltos.io prometheus.io rabbitmq.com rancher.io \
    redhat.io refloat.dev rook.io sailoperator.io serviceoperator.azure.com solo.io stackrox.io strimzi.io tekton.dev \
    topolvm.io upbound.io velero.io x-k8s.io";

/// These stay only as they are written.
const HOSTS: &str = "bitbucket.org eks.amazonaws.com gcr.io ghcr.io github.com gitlab.com nvcr.io quay.io \
    registry.access.redhat.com registry.connect.redhat.com";

pub(super) struct Public(BTreeSet<&'static str>);

impl Public {
    /// Whatever API group a product or a pack describes is public too.
    pub(super) fn new(registry: &'static Registry) -> Self {
        let groups = registry.specs().map(|spec| spec.kind.group).chain(registry.read_rights().into_keys());
        Public(PROJECTS.split_whitespace().chain(groups.filter(|group| group.contains('.'))).collect())
    }

    /// `name` is in lower case.
    pub(super) fn has(&self, name: &str) -> bool {
        let mut suffixes = std::iter::successors(Some(name), |name| Some(name.split_once('.')?.1));
        objects::text::has_word(HOSTS, name) || suffixes.any(|suffix| self.0.contains(suffix))
    }
}
