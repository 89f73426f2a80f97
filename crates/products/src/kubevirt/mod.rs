//! KubeVirt, as far as it takes part in the drains of a cluster update. Its pack judges its health.

mod host_model;
mod vm_cannot_move;

use analysis::Product;
use analysis::rules::Rules;

use crate::kubernetes::upgrade::{LAYER, OwnEviction};

crate::register!(PRODUCT);

static PRODUCT: Product = Product {
    extensions: &[
        &vm_cannot_move::EVICTION,
        &vm_cannot_move::DEFAULT_EVICTION,
        &OwnEviction { applies: vm_cannot_move::serves_a_machine, lets_through: vm_cannot_move::is_shut_down },
        &Rules { layer: LAYER, rank: 0, rules: &[&vm_cannot_move::RULE] },
    ],
    ..Product::named("kubevirt")
};
