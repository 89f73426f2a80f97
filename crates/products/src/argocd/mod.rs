//! Argo CD: apps, syncs, hooks and projects, on a cluster and in a repository.

mod actions;
mod app;
mod arming;
mod awaited;
mod checks;
mod declared;
mod deployer;
mod derived;
mod fleet;
mod health;
mod health_checks;
mod history;
pub mod hook;
mod indexes;
mod kinds;
mod losses;
mod order;
mod ownership;
mod pause;
mod project;
mod push;
mod remedy;
mod rules;
mod specs;
mod sync;
mod waits;
mod window;

use analysis::ownership::{Declares, Marks, Strength};
use analysis::{Product, Traits};

use crate::kubernetes::rollout::ApplyOrder;
use crate::kubernetes::{ConfigSource, Hooks, OwnParts};

pub use app::*;
pub use arming::armed_deletion;
pub(crate) use checks::{Support, Supports};
pub(crate) use declared::*;
pub use fleet::{hub_settings, is_same_destination, remote_apps};
pub(crate) use health::Pinned;
pub use health::is_only_out_of_sync;
pub use indexes::*;
pub use kinds::*;
pub use order::*;
pub use ownership::managing_app;
pub use pause::*;
pub(crate) use sync::*;
pub(crate) use waits::{RolledOutBy, apps_yet_to_apply};
pub use window::closed_window;

crate::register!(PRODUCT);

static PRODUCT: Product = Product {
    kinds: specs::KINDS,
    annotations: "argocd.argoproj.io/tracking-id argocd.argoproj.io/installation-id argocd.argoproj.io/hook
        argocd.argoproj.io/hook-delete-policy argocd.argoproj.io/sync-wave argocd.argoproj.io/sync-options
        argocd.argoproj.io/skip-reconcile argocd.argoproj.io/deletion-approved argocd.argoproj.io/refresh
        argocd.argoproj.io/ignore-healthcheck",
    field_groups: specs::FIELD_GROUPS,
    free_text: &["repoURL"],
    readable_groups: &["argoproj.io"],
    extensions: &[
        &specs::SETTINGS,
        &specs::SETTINGS_FIELDS,
        &health_checks::HEEDS,
        &health_checks::IN_SETTINGS,
        &health_checks::IN_INSTANCE,
        &derived::SOURCE_CHANGES,
        &derived::HOOK_REQUESTS,
        &derived::MADE_BY_SCRIPT,
        &derived::DRIFT,
        &history::CHRONICLE,
        &deployer::RENDERING,
        &APPS_BY_RESOURCE,
        &APPS_BY_NAME,
        &Hooks(|object| object.annotation("argocd.argoproj.io/hook").is_some()),
        &OwnParts(|object| object.label("app.kubernetes.io/part-of") == Some("argocd")),
        &waits::FINALIZERS,
        &ConfigSource(waits::app_failing_to_apply),
        &ownership::GENERATOR,
        &Marks { strength: Strength::Listed, rank: 0, claim: ownership::listed },
        &Marks { strength: Strength::GitOps("Argo CD"), rank: 0, claim: ownership::claim },
        &Marks { strength: Strength::Doubtful, rank: 0, claim: ownership::unreadable_label },
        &Marks { strength: Strength::Unmarked, rank: 1, claim: ownership::unreadable_apps },
        &Marks { strength: Strength::Unmarked, rank: 2, claim: ownership::marked_from_afar },
        &fleet::ON_HUB,
        &Traits(fleet::traits),
        &Declares(ownership::declares),
        &actions::SETTING,
        &actions::ACTIONS,
        &losses::LOSSES,
        &push::EFFECTS,
        &push::SYNCS,
        &remedy::RESYNC,
        &rules::RULES,
        &ApplyOrder { hook_types: hook::types, phase: hook::phase, wave: hook::wave },
        &DEPLOYER,
        &checks::PREINSTALLED,
        &checks::REVIEW,
        &checks::RULES,
        &checks::DISMISSAL,
    ],
    ..Product::named("argocd")
};
