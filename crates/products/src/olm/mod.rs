//! The Operator Lifecycle Manager, in its versions 0 and 1.

mod actions;
mod checks;
pub mod csv_version;
mod derived;
mod extras;
mod health;
mod history;
mod installer;
mod kinds;
mod losses;
mod ownership;
pub mod packages;
mod push;
mod rules;
mod specs;
mod traits;
mod upgrade;
mod views;
mod waits;

use analysis::Product;
use analysis::ownership::{Marks, OwnerKind, Strength};
use api::ownership::Method;

use crate::kubernetes::Preinstalled;

pub use extras::extras;
pub use installer::package_manifest;
pub use kinds::*;
pub use views::*;

crate::register!(PRODUCT);

static PRODUCT: Product = Product {
    kinds: specs::KINDS,
    // An Operator only repeats the conditions of its parts.
    inert: &[
        "Operator.operators.coreos.com",
        "OperatorCondition.operators.coreos.com",
        "OperatorGroup",
        "PackageManifest",
    ],
    annotations: "operatorframework.io/managed-by olm.generated-by olm.operatorNamespace
        olm.operatorframework.io/exclude-global-namespace-resolution",
    other_resources: "Operator.operators.coreos.com *, PackageManifest.packages.operators.coreos.com",
    readable_groups: &["olm.operatorframework.io", "operators.coreos.com"],
    extensions: &[
        &analysis::Traits(traits::traits),
        &derived::PACKAGE,
        &derived::DEFINITIONS,
        &derived::DEPENDENCIES,
        &derived::PROGRESS,
        &history::CHRONICLE,
        &installer::CSVS_BY_KIND,
        &installer::INSTALLER,
        &Marks { strength: Strength::AboveReferences, rank: 0, claim: ownership::plan_claim },
        &Marks { strength: Strength::Operator, rank: 0, claim: ownership::claim },
        &OwnerKind { applies: |kind| kind.group == CSV.group, method: Method::Operator, reason: "owner reference" },
        &ownership::MANAGED_BY,
        &actions::ACTIONS,
        &losses::LOSSES,
        &push::EFFECTS,
        &rules::RULES,
        &Preinstalled {
            serves_group: |group| [CSV.group, CLUSTER_EXTENSION.group].contains(&group),
            ..Preinstalled::NOTHING
        },
        &checks::RULES,
        &upgrade::LIMITS,
        &upgrade::EXPLAINS_HOLD,
        &upgrade::RULES,
    ],
    ..Product::named("olm")
};
