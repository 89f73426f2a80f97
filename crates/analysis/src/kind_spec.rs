//! What a product says about one of its kinds.

use std::any::Any;

use objects::{Kind, Resource};

/// A piece of behaviour that a product hands to the registry, such as a health check or a set of rules.
///
/// The module that needs the behaviour defines the type, and asks the registry for all values of it. So neither the
/// core nor a product has to know the products that build on it.
pub trait Extension: Any + Sync {
    /// The place of this value among the others of its type, where their order matters. Lower ranks come first.
    fn rank(&self) -> i8 {
        0
    }

    /// Whether it judges the health of its kind, so that packs and convention do not.
    fn judges_health(&self) -> bool {
        false
    }
}

/// How readily a report shows an object in the chain of waits that leads to a cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prominence {
    /// The object is left out, since it only repeats what its owner says.
    Hidden,
    /// The chain starts at the object only if nothing else waits.
    Low,
    Normal,
    /// Of objects at the same distance from the cause, the chain starts at this one.
    Preferred,
    /// The chain starts at the object even if others are farther from the cause.
    Top,
}

/// The description of a kind. Start from [`KindSpec::namespaced`] or [`KindSpec::cluster_scoped`], and set the fields
/// that differ.
#[derive(Clone, Copy)]
pub struct KindSpec {
    pub kind: Kind<'static>,
    /// The API version to assume where no server can be asked. A kind without one is known only if it is served.
    pub version: Option<&'static str>,
    pub is_namespaced: bool,
    pub short_names: &'static [&'static str],
    /// The fields to keep besides the metadata, as in `spec{replicas} status{phase}`. None may be able to hold a
    /// secret. Without a list, the usual status fields are kept.
    pub fields: Option<&'static str>,
    /// Whether every diagnosis lists the kind. Other kinds are read when a rule asks for them.
    pub always_read: bool,
    /// Whether the chart lets the service read the kind. Turn this off for one that may hold credentials.
    pub service_may_read: bool,
    /// Whether the kind is needed to tell who owns an object.
    pub shows_owners: bool,
    /// Whether a diagnosis that could not read the kind must not say that all is well.
    pub is_central: bool,
    /// Whether a dump without the kind is silent about a whole layer, which its report then says.
    pub stands_for_layer: bool,
    /// Whether the kind runs pods from a template.
    pub is_workload: bool,
    /// Whether a fault in a pod of this owner is blamed on the owner, although it is no workload.
    pub makes_pods: bool,
    /// Whether objects of a built-in kind count towards the number that a report calls fine.
    pub has_state: bool,
    /// Whether a fault is repaired only on request as long as nothing but workloads and objects like this one wait for
    /// it.
    pub is_background: bool,
    /// Whether the kind is so numerous or large that only its own derived facts are worked out for it.
    pub is_bulky: bool,
    pub prominence: Prominence,
    /// The behaviour that belongs to this kind alone, such as its health check and what it waits for.
    pub extensions: &'static [&'static dyn Extension],
}

impl KindSpec {
    pub const fn namespaced(kind: Kind<'static>, version: &'static str) -> Self {
        KindSpec { version: Some(version), ..KindSpec::rare(kind) }
    }

    pub const fn cluster_scoped(kind: Kind<'static>, version: &'static str) -> Self {
        KindSpec { is_namespaced: false, ..KindSpec::namespaced(kind, version) }
    }

    /// A kind whose name must not be assumed on a command line, since few clusters have it or a commoner kind shares
    /// it.
    pub const fn rare(kind: Kind<'static>) -> Self {
        KindSpec {
            kind,
            version: None,
            is_namespaced: true,
            short_names: &[],
            fields: None,
            always_read: false,
            service_may_read: true,
            shows_owners: false,
            is_central: false,
            stands_for_layer: false,
            is_workload: false,
            makes_pods: false,
            has_state: false,
            is_background: false,
            is_bulky: false,
            prominence: Prominence::Normal,
            extensions: &[],
        }
    }

    /// The kind's extension of this type.
    pub fn extension<T: Extension>(&self) -> Option<&'static T> {
        self.extensions.iter().find_map(|&extension| (extension as &dyn Any).downcast_ref())
    }

    pub fn is_judged(&self) -> bool {
        self.extensions.iter().any(|extension| extension.judges_health())
    }

    pub(crate) fn resource(&self) -> Option<Resource> {
        Some(Resource {
            version: self.version?.into(),
            namespaced: self.is_namespaced,
            short_names: self.short_names.iter().map(|&name| name.into()).collect(),
            ..Resource::guessed(self.kind)
        })
    }
}
