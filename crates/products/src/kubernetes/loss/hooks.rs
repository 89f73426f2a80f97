//! What other products add to the search for what a deletion loses.

use analysis::{Extension, Inventory};
use api::change::Action;
use objects::{Kind, Object, ObjectRef};

use super::data::Data;

/// The objects that one step has a tool delete.
#[derive(Default)]
pub(crate) struct Deleted<'a> {
    /// Those that the step's own text names.
    pub(crate) named: Vec<&'a Object>,
    pub(crate) others: Vec<&'a Object>,
}

/// Start from [`LossHooks::NONE`]. The functions are given the index of the step at hand, and add to a list the data
/// that it puts at risk on other clusters or in objects that cannot be read.
pub(crate) struct LossHooks {
    /// What an action on an object has the product delete, if the action is the product's own.
    pub(crate) deleted_by:
        for<'a> fn(&Inventory<'a>, &'a Object, &Action, usize, &mut Vec<Data<'a>>) -> Option<Deleted<'a>>,
    /// What the product deletes along with an object, apart from the dependents of that object.
    pub(crate) cascade: for<'a> fn(&Inventory<'a>, &'a Object, usize, &mut Vec<Data<'a>>) -> Vec<&'a Object>,
    /// Whether an action keeps the product from that cascade.
    pub(crate) stops_cascade: fn(&Action) -> bool,
    /// Whether the object's own state keeps the product from that cascade.
    pub(crate) never_cascades: fn(&Object) -> bool,
    /// What an object has brought about without an owner reference to show it.
    pub(crate) by_products: fn(&Inventory<'_>, &Object) -> Vec<ObjectRef>,
    /// Whether the product puts the object into a namespace unasked, so that nobody would miss it.
    pub(crate) is_incidental: fn(&Object) -> bool,
    /// The kinds whose controller deletes all that an object applied when that object goes. The controller marks what
    /// it applies with the labels `name` and `namespace` under the kind's API group.
    pub(crate) appliers: &'static [Kind<'static>],
    /// The API groups whose controllers are known to delete nothing but what these hooks say.
    pub(crate) understood_groups: &'static [&'static str],
    /// The kinds of those groups whose objects could nonetheless own anything.
    pub(crate) open_ended: &'static [Kind<'static>],
    /// The kinds of those groups whose deletion could erase data.
    pub(crate) holders: &'static [Kind<'static>],
    /// The ends of API groups, and the names of kinds, whose objects are not stored but made up by a server.
    pub(crate) virtual_kinds: &'static [&'static str],
}
impl Extension for LossHooks {}

impl LossHooks {
    pub(crate) const NONE: LossHooks = LossHooks {
        deleted_by: |_, _, _, _, _| None,
        cascade: |_, _, _, _| Vec::new(),
        stops_cascade: |_| false,
        never_cascades: |_| false,
        by_products: |_, _| Vec::new(),
        is_incidental: |_| false,
        appliers: &[],
        understood_groups: &[],
        open_ended: &[],
        holders: &[],
        virtual_kinds: &[],
    };
}

pub(super) fn loss_hooks() -> impl Iterator<Item = &'static LossHooks> {
    crate::registry().extensions()
}

pub(super) fn is_applier(kind: Kind<'_>) -> bool {
    loss_hooks().any(|hooks| hooks.appliers.contains(&kind))
}
