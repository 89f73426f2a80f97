//! Flux: its sources, Kustomizations and HelmReleases, what they have applied, and its own controllers.

mod actions;
mod applied;
mod checks;
mod controllers;
mod declared;
mod health;
mod health_checks;
mod history;
mod kinds;
mod losses;
mod messages;
mod order;
mod ownership;
mod pause;
mod push;
mod release;
mod rules;
mod sequence;
mod specs;
mod view;
mod waits;

use analysis::health::FamilyHealth;
use analysis::ownership::{Declares, Marks, Strength};
use analysis::{Health, Product};

pub use applied::{appliers, appliers_listing};
pub use controllers::is_part_of_flux;
pub use declared::{BOOTSTRAP, Keys, config_keys, owner_in, provides_config};
pub(crate) use health::resting_state;
pub use kinds::*;
pub use losses::is_spared_by_flux;
pub use messages::gist;
pub(crate) use order::depths;
pub use pause::*;
pub use release::*;
pub(crate) use sequence::Sequence;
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
        &push::EFFECTS,
        &push::SYNCS,
        &actions::ACTIONS,
        &actions::RECOVERY,
        &actions::REDEPLOYMENT,
        &rules::FIRST,
        &rules::RULES,
        &rules::LAST,
        &checks::RULES,
        &checks::DISMISSAL,
    ],
    ..Product::named("flux")
};
