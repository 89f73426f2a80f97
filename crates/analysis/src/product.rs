//! Everything that one product hands to the registry.

use crate::{Extension, KindSpec};

/// A product. Start from [`Product::named`], and set the fields that it needs.
#[derive(Clone, Copy)]
pub struct Product {
    /// The name of its folder.
    pub name: &'static str,
    pub kinds: &'static [KindSpec],
    /// The annotations to keep on objects of every kind, separated by spaces.
    pub annotations: &'static str,
    /// Names such as `$TEMPLATE` that the field lists of any product may use, each with the fields it stands for.
    pub field_groups: &'static [(&'static str, &'static str)],
    /// The names of kept fields that hold free text, which is masked.
    pub free_text: &'static [&'static str],
    /// Regular expressions for the phrases that may be kept from a container's log.
    pub log_phrases: &'static [&'static str],
    /// The API groups and the kinds, as `Kind` or `Kind.group`, whose objects are mere settings, with no status worth a
    /// request.
    pub inert: &'static [&'static str],
    /// The endings of the names of kinds that are mere records, and so numerous that they are never read.
    pub bulk: &'static [&'static str],
    /// The API groups of which the chart lets the service read every kind, and not only those described here.
    pub readable_groups: &'static [&'static str],
    /// Further resources that scripts name, separated by commas: `Kind.group`, `*` if cluster-scoped, then short names.
    pub other_resources: &'static str,
    /// The behaviour that belongs to no single kind of the product, such as its rules.
    pub extensions: &'static [&'static dyn Extension],
}

impl Product {
    pub const fn named(name: &'static str) -> Self {
        Product {
            name,
            kinds: &[],
            annotations: "",
            field_groups: &[],
            free_text: &[],
            log_phrases: &[],
            inert: &[],
            bulk: &[],
            readable_groups: &[],
            other_resources: "",
            extensions: &[],
        }
    }
}
