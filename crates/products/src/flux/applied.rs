//! What a Kustomization or a HelmRelease has applied.

use analysis::{Index, Inventory, Snapshot};
use objects::{Kind, Object, ObjectRef, Value};

use super::kinds::{APPLIERS, FLUX_RELEASE, KUSTOMIZATION};
use super::view::Flux;
use crate::kubernetes::KindRole;

/// The appliers of this cluster, by each id in their inventories.
pub(super) static APPLIERS_BY_ENTRY: Index = Index {
    entries: |snapshot| {
        let local = appliers(snapshot).filter(|applier| Flux(applier).is_local());
        local.flat_map(|applier| entries(applier).map(move |id| ([id, "", "", ""], applier))).collect()
    },
};

/// The objects with the labels of a HelmRelease. Only since Flux 2.8 does a HelmRelease have an inventory.
pub(super) static OBJECTS_BY_RELEASE: Index = Index {
    entries: |snapshot| {
        if snapshot.all(FLUX_RELEASE).all(|release| release.has("status.inventory")) {
            return Vec::new();
        }
        let entry = |object| {
            let (namespace, name) = marks(object, FLUX_RELEASE)?;
            // Operators copy the labels of a resource to what they make for it.
            object.owner_references().is_empty().then_some(([namespace, name, "", ""], object))
        };
        snapshot.objects().filter_map(entry).collect()
    },
};

/// All Kustomizations and HelmReleases.
pub fn appliers(snapshot: &Snapshot) -> impl Iterator<Item = &Object> + Clone {
    APPLIERS.into_iter().flat_map(|kind| snapshot.all(kind))
}

/// The namespace and the name of the applier of this kind that has labelled the object.
pub(super) fn marks<'a>(object: &'a Object, kind: Kind<'_>) -> Option<(&'a str, &'a str)> {
    let [namespace, name] = match kind {
        KUSTOMIZATION => ["kustomize.toolkit.fluxcd.io/namespace", "kustomize.toolkit.fluxcd.io/name"],
        _ => ["helm.toolkit.fluxcd.io/namespace", "helm.toolkit.fluxcd.io/name"],
    };
    let name = object.label(name)?;
    Some((object.label(namespace).unwrap_or(object.namespace()), name))
}

fn entries(applier: &Object) -> impl Iterator<Item = &str> {
    applier.list("status.inventory.entries").iter().map(|entry: &Value| entry.str("id"))
}

/// Reads `namespace_name_group_Kind`. A colon in the name, as RBAC allows it, is written as two underscores.
fn parse_entry(id: &str) -> Option<ObjectRef> {
    let (namespace, rest) = id.split_once('_')?;
    let mut parts = rest.rsplitn(3, '_');
    let (kind, group, name) = (parts.next()?, parts.next()?, parts.next()?);
    Some(ObjectRef::new(Kind::new(group, kind), namespace, &name.replace("__", ":")))
}

/// The appliers that have applied this very object.
pub fn appliers_listing<'a>(inventory: &Inventory<'a>, object: &'a Object) -> Vec<&'a Object> {
    let id = object.id();
    let entry = format!("{}_{}_{}_{}", id.namespace, id.name.replace(':', "__"), id.group, id.kind);
    let mut listing = inventory.find_indexed(&APPLIERS_BY_ENTRY, &entry);
    let labelled =
        marks(object, FLUX_RELEASE).and_then(|(namespace, name)| inventory.get(FLUX_RELEASE, namespace, name));
    let has_no_inventory = |release: &&Object| !release.has("status.inventory") && Flux(release).is_local();
    listing.extend(labelled.filter(has_no_inventory).filter(|_| object.owner_references().is_empty()));
    listing
}

impl<'a> Flux<'a> {
    /// The objects that it has applied to this cluster. For a HelmRelease without an inventory, those are the ones with
    /// its labels among all that has been read.
    pub fn applied(self, inventory: &Inventory<'a>) -> Vec<ObjectRef> {
        if !self.is_local() {
            return Vec::new();
        }
        if self.kind() == FLUX_RELEASE && !self.has("status.inventory") {
            let labelled = inventory.indexed(&OBJECTS_BY_RELEASE, [self.0.namespace(), self.0.name(), "", ""]);
            return labelled.iter().map(|object| object.id().clone()).collect();
        }
        self.entries().collect()
    }

    /// The objects in its inventory, on whichever cluster they are.
    pub(super) fn entries(self) -> impl Iterator<Item = ObjectRef> + 'a {
        entries(self.0).filter_map(parse_entry)
    }

    /// Those of its objects that have been read. Only kinds with a status are worth a request.
    pub fn members(self, inventory: &Inventory<'a>) -> Vec<&'a Object> {
        let live = |id: ObjectRef| match id.as_kind().is_inert() {
            true => inventory.object(&id),
            false => inventory.find(&id).found(),
        };
        self.applied(inventory).into_iter().filter_map(live).collect()
    }

    /// The objects whose health a Kustomization waits for. With `wait`, Flux ignores the list `healthChecks`.
    pub(super) fn health_checked(self, inventory: &Inventory<'a>) -> Vec<ObjectRef> {
        let named = |check: &Value| {
            // Flux takes a check without an API version for one on a workload.
            let kind = Kind::of(check.text("apiVersion").unwrap_or("apps/v1"), check.str("kind"));
            ObjectRef::new(kind, check.str("namespace"), check.str("name"))
        };
        let mut checked = match self.flag("spec.wait") || !self.is_local() {
            true => self.applied(inventory),
            false => self.list("spec.healthChecks").iter().map(named).collect(),
        };
        checked.retain(|id| id != self.id());
        checked
    }

    /// Whether the object's labels still name this applier. Flux deletes no object that another has taken over.
    pub fn has_marked(self, object: &Object) -> bool {
        marks(object, self.kind()) == Some((self.namespace(), self.name()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_may_lack_a_namespace_or_a_group_and_have_colons() {
        let read = |id| parse_entry(id).map(|id| format!("{} {}", id.as_kind(), id.path()));
        assert_eq!(read("shop_web_apps_Deployment").as_deref(), Some("Deployment.apps shop/web"));
        assert_eq!(read("_shop__Namespace").as_deref(), Some("Namespace shop"));
        let role = read("_system__shop__reader_rbac.authorization.k8s.io_ClusterRole");
        assert_eq!(role.as_deref(), Some("ClusterRole.rbac.authorization.k8s.io system:shop:reader"));
        assert_eq!(read("shop_web"), None);
    }
}
