//! From the many ways to name a resource on a command line to the one that RBAC uses.

use super::known;
use crate::{Kind, Resource, kinds};

/// Kinds that scripts name and `kinds` has no need of: `Kind.group`, `*` if cluster-scoped, then short names.
const MORE: &str = "LimitRange limits, HorizontalPodAutoscaler.autoscaling hpa, NetworkPolicy.networking.k8s.io netpol, \
     Ingress.networking.k8s.io ing, IngressClass.networking.k8s.io *, PriorityClass.scheduling.k8s.io * pc, \
     RuntimeClass.node.k8s.io *, CSIDriver.storage.k8s.io *, ValidatingAdmissionPolicy.admissionregistration.k8s.io \
     *, ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io *, GatewayClass.gateway.networking.k8s.io *, \
     VolumeSnapshotClass.snapshot.storage.k8s.io *, Route.route.openshift.io, Project.project.openshift.io *, \
     Group.user.openshift.io *, User.user.openshift.io *, ImageStream.image.openshift.io is, \
     BuildConfig.build.openshift.io bc, SecurityContextConstraints.security.openshift.io * scc, \
     Infrastructure.config.openshift.io *, Ingress.config.openshift.io *, Proxy.config.openshift.io *, \
     OAuth.config.openshift.io *, Console.config.openshift.io *, Console.operator.openshift.io *, \
     Network.config.openshift.io *, Network.operator.openshift.io *, DNS.config.openshift.io *, \
     Image.config.openshift.io *, APIServer.config.openshift.io *, Authentication.config.openshift.io *, \
     OperatorHub.config.openshift.io *, IngressController.operator.openshift.io, \
     Config.imageregistry.operator.openshift.io *, ConsolePlugin.console.openshift.io *, \
     ConsoleLink.console.openshift.io *, ConsoleNotification.console.openshift.io *, MachineSet.machine.openshift.io, \
     Machine.machine.openshift.io, MachineAutoscaler.autoscaling.openshift.io ma, \
     ClusterAutoscaler.autoscaling.openshift.io * ca, KubeletConfig.machineconfiguration.openshift.io *, \
     Operator.operators.coreos.com *, PackageManifest.packages.operators.coreos.com, ClusterIssuer.cert-manager.io *, \
     Subscription.apps.open-cluster-management.io appsub, ManagedCluster.cluster.open-cluster-management.io * mcl, \
     MultiClusterEngine.multicluster.openshift.io * mce, NodeFeatureDiscovery.nfd.openshift.io, \
     SriovNetworkNodePolicy.sriovnetwork.openshift.io, NetworkAttachmentDefinition.k8s.cni.cncf.io net-attach-def";

#[derive(Clone, Debug)]
pub struct Names {
    resources: Vec<Resource>,
    /// Those of which the scope is not known.
    presumed: Vec<Resource>,
}

impl Default for Names {
    /// The kinds that any OpenShift cluster has, and those of the operators that refloat knows.
    fn default() -> Self {
        let more = MORE.split(", ").map(|entry| {
            let mut words = entry.split_whitespace();
            let kind = crate::GroupKind::from(words.next().unwrap_or_default().to_owned());
            let short_names = words.filter(|word| *word != "*").map(String::from).collect();
            Resource { namespaced: !entry.contains('*'), short_names, ..Resource::presumed(kind.as_kind()) }
        });
        let mut resources: Vec<_> = kinds::known().map(Resource::presumed).chain(more).collect();
        resources
            .iter_mut()
            .filter(|resource| resource.kind == "SecurityContextConstraints")
            .for_each(|scc| scc.plural = scc.kind.to_lowercase());
        Names { resources, presumed: Vec::new() }
    }
}

impl Names {
    /// What a CRD or discovery says beats what is presumed.
    pub fn define(&mut self, resource: Resource) {
        self.resources.retain(|other| other.as_kind() != resource.as_kind());
        self.resources.push(resource);
    }

    /// Learns of kinds from objects of them, and of resources, each a group and a plural, from the roles that name them.
    pub fn presume<'a>(
        &mut self,
        kinds: impl Iterator<Item = Kind<'a>>,
        plurals: impl Iterator<Item = (&'a str, &'a str)>,
    ) {
        let from_role = |(group, plural): (&str, &str)| {
            let singular =
                plural.strip_suffix("ies").map_or(plural.trim_end_matches('s').into(), |stem| format!("{stem}y"));
            Resource { plural: plural.into(), ..Resource::presumed(Kind::new(group, &singular)) }
        };
        let named = plurals
            .filter(|(group, plural)| group.contains('.') && !group.contains('*') && !plural.contains(['*', '/']))
            .map(from_role);
        // A role that names a known resource under another group is more likely wrong than about another kind.
        let named = named.filter(|named| self.resources.iter().all(|known| known.plural != named.plural));
        let all: std::collections::BTreeSet<_> = kinds.map(Resource::presumed).chain(named).collect();
        let is_new = |new: &Resource| {
            !self
                .resources
                .iter()
                .any(|old| old.group == new.group && (old.plural == new.plural || old.kind == new.kind))
        };
        self.presumed = all.into_iter().filter(is_new).collect();
    }

    /// Those that are known, and not only presumed.
    pub fn kinds(&self) -> impl Iterator<Item = Kind<'_>> {
        self.resources.iter().map(Resource::as_kind)
    }

    pub fn get(&self, kind: Kind<'_>) -> Option<&Resource> {
        self.resources.iter().find(|resource| resource.as_kind() == kind)
    }

    /// All that the word may mean. None if that is not known.
    pub fn resolve(&self, word: &str) -> Vec<Resource> {
        let Some(word) = known(word) else { return Vec::new() };
        // `oc project` asks for the one, and failing that for the other.
        let words = if word == "project-or-namespace" { vec!["namespaces", "projects"] } else { vec![word] };
        let mut found: Vec<_> = self
            .resources
            .iter()
            .chain(&self.presumed)
            .filter(|resource| words.iter().any(|word| resource.answers_to(word)))
            .cloned()
            .collect();
        // The client prefers the core group.
        if words.len() == 1 && found.iter().any(|resource| resource.group.is_empty()) {
            found.retain(|resource| resource.group.is_empty());
        }
        found
    }
}
