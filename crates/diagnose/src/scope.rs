//! `--app` and `-n`. The whole cluster is always diagnosed, since a cause may lie anywhere; the scope picks the
//! causes that touch what was asked about.

use std::collections::BTreeSet;

use model::ObjectRef;
use model::kinds::{APPLICATION, NAMESPACE};
use model::views::App;

use crate::context::Context;

#[derive(Clone, Debug, Default)]
pub struct Scope {
    pub namespace: Option<String>,
    /// With their resources and child apps.
    pub apps: Vec<ObjectRef>,
}

pub(crate) struct Members<'s, 'a> {
    namespace: Option<&'s str>,
    /// The apps that deploy into that namespace.
    deploying: BTreeSet<&'a ObjectRef>,
    tree: Option<BTreeSet<&'a ObjectRef>>,
}

impl Scope {
    pub(crate) fn members<'a>(&self, cx: &Context<'a>) -> Members<'_, 'a> {
        let namespace = self.namespace.as_deref();
        let targets = |app: &App<'_>| {
            namespace.is_some() && app.text("spec.destination.namespace") == namespace && app.deploys_to(cx)
        };
        let deploying = cx.all(APPLICATION).map(App).filter(targets).map(|app| app.0.id()).collect();
        let mut pending: Vec<_> =
            self.apps.iter().filter_map(|app| cx.get(APPLICATION, &app.namespace, &app.name)).collect();
        let mut tree = BTreeSet::new();
        while let Some(object) = pending.pop() {
            if !tree.insert(object.id()) {
                continue;
            }
            pending.extend(cx.dependents(object));
            if object.kind() == APPLICATION && App(object).deploys_to(cx) {
                let rows = App(object).resources();
                pending.extend(rows.filter_map(|row| cx.get(row.kind(), row.namespace_in(cx), row.name())));
            }
        }
        Members { namespace, deploying, tree: Some(tree).filter(|_| !self.apps.is_empty()) }
    }
}

impl Members<'_, '_> {
    pub(crate) fn contains(&self, object: &ObjectRef) -> bool {
        let lives_in = |namespace| {
            object.namespace == namespace
                || (object.as_kind() == NAMESPACE && object.name == namespace)
                || self.deploying.contains(object)
        };
        self.namespace.is_none_or(lives_in) && self.tree.as_ref().is_none_or(|tree| tree.contains(object))
    }
}
