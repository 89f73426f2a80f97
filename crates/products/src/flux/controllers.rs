//! Flux's own controllers.

use analysis::waits::Awaited;
use analysis::{Context, Index, Inventory};
use objects::Object;

use super::kinds::{EXTERNAL_ARTIFACT, FLUX_RELEASE, KUSTOMIZATION, is_applier};
use crate::kubernetes::DEPLOYMENT;

const SOURCE: &str = "source-controller";
const KUSTOMIZE: &str = "kustomize-controller";
const HELM: &str = "helm-controller";
const SHARD: &str = "sharding.fluxcd.io/key";

/// The Deployments by the controller that they run. That of a shard has the shard's key behind its name.
pub(super) static CONTROLLERS: Index = Index {
    entries: |snapshot| {
        let entry = |deployment| {
            let name = [SOURCE, KUSTOMIZE, HELM].into_iter().find(|name| runs(deployment, name))?;
            Some(([name, "", "", ""], deployment))
        };
        snapshot.all(DEPLOYMENT).filter_map(entry).collect()
    },
};

fn runs(deployment: &Object, controller: &str) -> bool {
    deployment.name() == controller || (deployment.name().contains(controller) && is_part_of_flux(deployment))
}

/// Whether the object belongs to the installation of Flux itself.
pub fn is_part_of_flux(object: &Object) -> bool {
    object.label("app.kubernetes.io/part-of") == Some("flux")
}

/// The name of the controller that reconciles the object. Any third party may publish an ExternalArtifact.
pub(super) fn name_for(object: &Object) -> Option<&'static str> {
    match object.kind() {
        KUSTOMIZATION => Some(KUSTOMIZE),
        FLUX_RELEASE => Some(HELM),
        EXTERNAL_ARTIFACT => None,
        _ => Some(SOURCE),
    }
}

/// The Deployments of a controller that may serve the object.
pub(super) fn deployments<'a>(inventory: &Inventory<'a>, object: &Object, controller: &str) -> Vec<&'a Object> {
    let mut all = inventory.find_indexed(&CONTROLLERS, controller);
    let is_its = |deployment: &&Object| match object.label(SHARD) {
        Some(key) => deployment.name().ends_with(&format!("{controller}-{key}")),
        None => deployment.name().ends_with(controller),
    };
    if all.iter().any(is_its) {
        all.retain(is_its);
    }
    all
}

/// The controllers without which the object cannot move. Each artifact is downloaded from the source controller.
pub(super) fn needed_by(object: &Object) -> impl Iterator<Item = &'static str> {
    let downloads = is_applier(object.kind()) && !object.is_terminating();
    name_for(object).into_iter().chain(downloads.then_some(SOURCE))
}

/// Those of them that have no ready replica.
pub(super) fn down<'a>(cx: &Context<'a>, object: &'a Object) -> Awaited<'a> {
    let is_down = |all: &Awaited<'a>| all.iter().all(|deployment| deployment.count("status.readyReplicas") == 0);
    let stopped = needed_by(object).map(|name| deployments(cx, object, name)).filter(is_down).flatten();
    stopped.filter(|deployment| cx.is_unready(deployment)).collect()
}
