//! Helm: its records of releases, the objects that it installs, and rollbacks.

mod history;
mod ownership;
mod release;
mod rollback;
mod rules;

use analysis::Product;
use analysis::health::HasState;
use analysis::ownership::{Marks, Strength};
use analysis::reading::{Part, Selector};

use crate::kubernetes::{Hooks, SECRET};

pub use release::*;

crate::register!(PRODUCT);

static PRODUCT: Product = Product {
    annotations: "helm.sh/resource-policy helm.sh/hook helm.sh/hook-weight \
                  meta.helm.sh/release-name meta.helm.sh/release-namespace",
    extensions: &[
        &Part {
            name: HELM_RELEASE,
            of: SECRET,
            selector: Selector::Label("owner=helm"),
            metadata_only: true,
            is_tracked: true,
            shows_owners: true,
            only_with: None,
        },
        &HasState(is_helm_release),
        &Hooks(|object| object.annotation("helm.sh/hook").is_some()),
        &Marks { strength: Strength::Installer, rank: 0, claim: ownership::claim },
        &history::CHRONICLE,
        &rollback::ACTIONS,
        &rollback::RECOVERY,
        &rollback::LOSSES,
        &rules::RULES,
    ],
    ..Product::named("helm")
};
