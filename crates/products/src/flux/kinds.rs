//! The kinds of Flux.

use objects::{Kind, ObjectRef};

pub const FLUX_RELEASE: Kind<'static> = Kind::new("helm.toolkit.fluxcd.io", "HelmRelease");
pub const KUSTOMIZATION: Kind<'static> = Kind::new("kustomize.toolkit.fluxcd.io", "Kustomization");

pub(super) const SOURCE_GROUP: &str = "source.toolkit.fluxcd.io";
pub(super) const GIT_REPOSITORY: Kind<'static> = Kind::new(SOURCE_GROUP, "GitRepository");
pub(super) const OCI_REPOSITORY: Kind<'static> = Kind::new(SOURCE_GROUP, "OCIRepository");
pub(super) const SOURCE_BUCKET: Kind<'static> = Kind::new(SOURCE_GROUP, "Bucket");
pub(super) const HELM_REPOSITORY: Kind<'static> = Kind::new(SOURCE_GROUP, "HelmRepository");
pub(super) const HELM_CHART: Kind<'static> = Kind::new(SOURCE_GROUP, "HelmChart");
pub(super) const EXTERNAL_ARTIFACT: Kind<'static> = Kind::new(SOURCE_GROUP, "ExternalArtifact");

pub const ARTIFACT_GENERATOR: Kind<'static> = Kind::new("source.extensions.fluxcd.io", "ArtifactGenerator");

/// The kinds that apply objects. Flux marks each such object with two labels under the kind's group.
pub const APPLIERS: [Kind<'static>; 2] = [FLUX_RELEASE, KUSTOMIZATION];

pub(crate) const SOURCES: [Kind<'static>; 6] =
    [GIT_REPOSITORY, OCI_REPOSITORY, SOURCE_BUCKET, HELM_REPOSITORY, HELM_CHART, EXTERNAL_ARTIFACT];

pub(super) const ALL_KINDS: [Kind<'static>; 8] = [
    FLUX_RELEASE,
    KUSTOMIZATION,
    GIT_REPOSITORY,
    OCI_REPOSITORY,
    SOURCE_BUCKET,
    HELM_REPOSITORY,
    HELM_CHART,
    EXTERNAL_ARTIFACT,
];

/// The finalizer that each of Flux's controllers puts on its objects.
pub(super) const FINALIZER: &str = "finalizers.fluxcd.io";

/// A new value of this annotation has a controller look at the object at once.
pub const REQUESTED_AT: &str = "reconcile.fluxcd.io/requestedAt";

pub fn is_flux_kind(kind: Kind<'_>) -> bool {
    kind.group.ends_with(".toolkit.fluxcd.io")
}

pub fn is_applier(kind: Kind<'_>) -> bool {
    APPLIERS.contains(&kind)
}

pub fn is_source(kind: Kind<'_>) -> bool {
    SOURCES.contains(&kind)
}

/// How a command line names the object. The kind is part of that, since a Kustomization and the HelmRelease in it
/// often share their name.
pub fn full_name(id: &ObjectRef) -> String {
    format!("{}/{}", id.kind.to_lowercase(), id.path())
}
