//! Which namespace a step counts as acting in, for the settings that limit namespaces.

use analysis::Inventory;
use api::change::{Action, Step};
use objects::ObjectRef;
use products::argocd::APPLICATION;
use products::flux::{Flux, is_applier};
use products::kubernetes::NAMESPACE;

/// The object for whose sake the step is taken. The pause of a parent is taken for the app below it.
pub(crate) fn subject(step: &Step) -> &ObjectRef {
    match &step.action {
        Action::Pause { holder, .. } | Action::Resume { holder, .. } => &holder.app,
        _ => &step.object,
    }
}

/// All apps live in Argo CD's namespace, so an app counts as part of the one it deploys to. So does an applier
/// of Flux that names one.
pub(crate) fn affected_namespace(inventory: &Inventory<'_>, step: &Step) -> String {
    let object = subject(step);
    let app = inventory.get(APPLICATION, &object.namespace, &object.name).filter(|_| object.as_kind() == APPLICATION);
    match app {
        Some(app) => app.str("spec.destination.namespace").into(),
        None if object.as_kind() == NAMESPACE => object.name.to_string(),
        None => {
            let applier = inventory.object(object).filter(|live| is_applier(live.kind()));
            applier.and_then(|applier| Flux(applier).target_namespace()).unwrap_or(&object.namespace).into()
        }
    }
}
