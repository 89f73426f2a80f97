//! `--app` and `-n`. The whole cluster is always diagnosed, since a cause may lie anywhere. The scope then picks the
//! causes that touch what was asked about.

use std::collections::BTreeSet;

use objects::kinds::NAMESPACE;
use objects::{Object, ObjectRef};

use crate::waits::Deploys;
use crate::{Context, Snapshot};

#[derive(Clone, Debug, Default)]
pub struct Scope {
    pub namespace: Option<String>,
    /// Each of these stands for itself and for all that it deploys, however indirectly.
    pub apps: Vec<ObjectRef>,
}

/// The objects of one cluster that are in a scope.
pub struct Members<'s, 'a> {
    namespace: Option<&'s str>,
    /// The objects that deploy into that namespace.
    deploying: BTreeSet<&'a ObjectRef>,
    /// The apps that were asked for and all below them, or `None` if none were asked for.
    tree: Option<BTreeSet<&'a ObjectRef>>,
}

impl Scope {
    pub fn is_narrowed(&self) -> bool {
        self.namespace.is_some() || !self.apps.is_empty()
    }

    pub fn members<'a>(&self, cx: &Context<'a>) -> Members<'_, 'a> {
        self.members_below(cx, self.apps.iter().filter_map(|app| cx.object(app)).collect())
    }

    /// The members on a spoke, where the apps that were asked for are its guests.
    pub(crate) fn members_of_spoke<'a>(&self, cx: &Context<'a>, on_hub: &Members<'_, '_>) -> Members<'_, 'a> {
        let spoke: &'a Snapshot = cx.snapshot();
        let is_asked_for = |id: ObjectRef| on_hub.tree.as_ref().is_some_and(|tree| tree.contains(&id));
        self.members_below(cx, spoke.guests().filter(|guest| is_asked_for(guest.id().in_cluster(""))).collect())
    }

    fn members_below<'a>(&self, cx: &Context<'a>, apps: Vec<&'a Object>) -> Members<'_, 'a> {
        let namespace = self.namespace.as_deref();
        let mut deploying = BTreeSet::new();
        for (kind, deploys) in cx.registry.kinds_with::<Deploys>().filter(|_| namespace.is_some()) {
            let targeting = cx.all(kind).filter(|object| (deploys.target_namespace)(cx, object) == namespace);
            deploying.extend(targeting.map(|object| object.id()));
        }
        Members { namespace, deploying, tree: (!self.apps.is_empty()).then(|| Scope::tree(cx, apps)) }
    }

    fn tree<'a>(cx: &Context<'a>, mut pending: Vec<&'a Object>) -> BTreeSet<&'a ObjectRef> {
        let mut tree = BTreeSet::new();
        while let Some(object) = pending.pop() {
            if !tree.insert(object.id()) {
                continue;
            }
            pending.extend(cx.dependents(object));
            if let Some(deploys) = cx.registry.extension_of::<Deploys>(object.kind()) {
                pending.extend((deploys.members)(cx, object));
            }
        }
        tree
    }
}

impl Members<'_, '_> {
    pub fn contains(&self, object: &ObjectRef) -> bool {
        let lives_in = |namespace| {
            object.namespace == namespace
                || (object.as_kind() == NAMESPACE && object.name == namespace)
                || self.deploying.contains(object)
        };
        self.namespace.is_none_or(lives_in) && self.tree.as_ref().is_none_or(|tree| tree.contains(object))
    }
}
