//! What a cluster has before anyone deploys to it. That is never deleted, and a repository need not declare it.

use analysis::Extension;
use objects::{Kind, Object};

use super::kinds::{NAMESPACE, NODE};

/// What one product puts into a cluster. Start from [`Preinstalled::NOTHING`].
pub(crate) struct Preinstalled {
    /// Whether an object is part of the platform itself.
    pub(crate) owns: fn(&Object) -> bool,
    /// Whether a namespace is part of the platform itself.
    pub(crate) owns_namespace: fn(&str) -> bool,
    /// Those of its namespaces into which users install things.
    pub(crate) open_namespaces: &'static [&'static str],
    /// Further namespaces that a repository may take for granted.
    pub(crate) namespaces: &'static [&'static str],
    /// Whether a repository may take an API group for granted.
    pub(crate) serves_group: fn(&str) -> bool,
    /// Whether a ServiceAccount, ConfigMap or Secret of this name is there without being declared.
    pub(crate) provides: fn(&str) -> bool,
}
impl Extension for Preinstalled {}

impl Preinstalled {
    pub(crate) const NOTHING: Preinstalled = Preinstalled {
        owns: |_| false,
        owns_namespace: |_| false,
        open_namespaces: &[],
        namespaces: &[],
        serves_group: |_| false,
        provides: |_| false,
    };
}

fn preinstalled() -> impl Iterator<Item = &'static Preinstalled> {
    crate::registry().extensions()
}

pub fn is_system_namespace(name: &str) -> bool {
    matches!(name, "default" | "kube-system" | "kube-public" | "kube-node-lease")
        || preinstalled().any(|product| (product.owns_namespace)(name))
}

/// Whether all that runs in the namespace comes with a distribution's release, and is updated with it.
pub(crate) fn is_run_by_platform(name: &str) -> bool {
    preinstalled().any(|product| (product.owns_namespace)(name) && !product.open_namespaces.contains(&name))
}

/// Whether the object is part of the platform. A repository may declare such an object, but only to change it.
pub fn belongs_to_platform(object: &Object) -> bool {
    object.label("kubernetes.io/bootstrapping").is_some()
        || object.kind() == NODE
        || (object.kind() == NAMESPACE && is_system_namespace(object.name()))
        || preinstalled().any(|product| (product.owns)(object))
}

/// Whether an empty cluster serves the kind.
pub(crate) fn is_platform_kind(kind: Kind<'_>) -> bool {
    kind.is_built_in()
        || matches!(kind.group, "snapshot.storage.k8s.io" | "gateway.networking.k8s.io")
        || preinstalled().any(|product| (product.serves_group)(kind.group))
}

/// Whether an empty cluster has the namespace.
pub(crate) fn is_platform_namespace(name: &str) -> bool {
    is_system_namespace(name)
        || name.starts_with("kube-")
        || preinstalled().any(|product| product.namespaces.contains(&name))
}

/// Whether every namespace gets an object of this name, or the platform's operators make one.
pub(crate) fn is_provided(name: &str) -> bool {
    matches!(name, "default" | "kube-root-ca.crt") || preinstalled().any(|product| (product.provides)(name))
}
