//! Flux: its sources, Kustomizations and HelmReleases, what they have applied, and its own controllers.

mod actions;
mod applied;
mod controllers;
mod health;
mod health_checks;
mod history;
mod kinds;
mod losses;
mod messages;
mod order;
mod ownership;
mod pause;
mod release;
mod rules;
mod specs;
mod view;
mod waits;

use analysis::health::FamilyHealth;
use analysis::ownership::{Declares, Marks, Strength};
use analysis::{Health, Product};

pub use applied::{appliers, appliers_listing};
pub use controllers::is_part_of_flux;
pub(crate) use health::resting_state;
pub use kinds::*;
pub use losses::is_spared_by_flux;
pub use messages::gist;
pub(crate) use order::depths;
pub use pause::*;
pub use release::*;
pub use view::*;

crate::register!(PRODUCT);

static PRODUCT: Product = Product {
    kinds: specs::KINDS,
    annotations:
        "kustomize.toolkit.fluxcd.io/reconcile kustomize.toolkit.fluxcd.io/prune kustomize.toolkit.fluxcd.io/ssa
        kustomize.toolkit.fluxcd.io/force reconcile.fluxcd.io/requestedAt",
    field_groups: specs::FIELD_GROUPS,
    free_text: &["endpoint"],
    readable_groups: &[FLUX_RELEASE.group, KUSTOMIZATION.group, SOURCE_GROUP],
    extensions: &[
        // This is for Flux's other kinds, such as those of image automation. They too keep their status when suspended.
        &FamilyHealth(|object| {
            (is_flux_kind(object.kind()) && object.flag("spec.suspend")).then(|| Health::suspended("suspended"))
        }),
        &applied::APPLIERS_BY_ENTRY,
        &applied::OBJECTS_BY_RELEASE,
        &controllers::CONTROLLERS,
        &health_checks::HEEDS,
        &health_checks::IN_KUSTOMIZATION,
        &health_checks::IN_RELEASE,
        &history::CHRONICLE,
        &waits::FINALIZERS,
        &Marks { strength: Strength::GitOps("Flux"), rank: 0, claim: ownership::claim },
        &Declares(ownership::declares),
        &losses::LOSSES,
        &actions::ACTIONS,
        &actions::RECOVERY,
        &actions::REDEPLOYMENT,
        &rules::FIRST,
        &rules::RULES,
        &rules::LAST,
    ],
    ..Product::named("flux")
};
