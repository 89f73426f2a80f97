//! The kinds on which the risk or the wording of a stored step depends.

use objects::Kind;

pub(crate) const POD: Kind<'static> = Kind::new("", "Pod");
pub(crate) const JOB: Kind<'static> = Kind::new("batch", "Job");
pub(crate) const APPLICATION: Kind<'static> = Kind::new("argoproj.io", "Application");
pub(crate) const KUSTOMIZATION: Kind<'static> = Kind::new("kustomize.toolkit.fluxcd.io", "Kustomization");
pub(crate) const FLUX_RELEASE: Kind<'static> = Kind::new("helm.toolkit.fluxcd.io", "HelmRelease");
pub(crate) const CSV: Kind<'static> = Kind::new("operators.coreos.com", "ClusterServiceVersion");
pub(crate) const INSTALL_PLAN: Kind<'static> = Kind::new("operators.coreos.com", "InstallPlan");
pub(crate) const SUBSCRIPTION: Kind<'static> = Kind::new("operators.coreos.com", "Subscription");
