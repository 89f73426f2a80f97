//! All that refloat knows of each product, in one folder for each. Nothing here does input or output.
//!
//! A product may use the products that it builds on. Where it needs something of a product above it, it defines an
//! extension type, and that product registers a value of the type.

pub mod argocd;
pub mod flux;
pub mod helm;
pub mod kubernetes;
pub mod kubevirt;
pub mod metal3;
pub mod node_tools;
pub mod nvidia;
pub mod olm;
pub mod openshift;
pub mod openshift_ai;
pub mod records;
mod status;

use std::sync::LazyLock;

use analysis::{Product, Registry};

pub use status::status;

/// A product's entry in the registry. Its folder makes one with [`register`].
struct Registered(&'static Product);
inventory::collect!(Registered);

macro_rules! register {
    ($product:ident) => {
        inventory::submit!($crate::Registered(&$product));
    };
}
use register;

/// The registry of all products in this crate.
pub fn registry() -> &'static Registry {
    static REGISTRY: LazyLock<Registry> =
        LazyLock::new(|| Registry::new(inventory::iter::<Registered>().map(|entry| entry.0)));
    &REGISTRY
}
