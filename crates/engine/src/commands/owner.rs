//! `owner`: who may change an object.

mod fleet;

use std::collections::BTreeSet;

use analysis::{Inventory, Origin, Snapshot, Want, ownership};
use api::ownership::Ownership;
use cluster::live::Cluster;
use objects::text::did_you_mean;
use objects::{Object, Resource};
use plan::names::{kind_and_name, resources_named};

use crate::error::{CommandError, Error};
use crate::wiring::source::{Reading, Source, settle};
pub(crate) use fleet::as_seen_from_hub;
pub use fleet::owner_in_fleet;

/// `target` is `KIND/NAME`. Without a namespace, a live cluster is asked in the context's, and a dump in all.
pub async fn owner(source: &Source, target: &str, namespace: Option<&str>) -> Result<Ownership, Error> {
    let (word, name) = kind_and_name(target)?;
    let Reading { mut snapshot, cluster } = source.read(products::registry().showing_owners(), namespace).await?;
    let resources = resources_named(&snapshot, word)?;
    let namespace = namespace.or(cluster.as_ref().map(|cluster| cluster.default_namespace())).unwrap_or_default();
    trace(cluster.as_ref(), &mut snapshot, &resources, namespace, name).await
}

pub(crate) async fn trace(
    cluster: Option<&Cluster>,
    snapshot: &mut Snapshot,
    resources: &[Resource],
    namespace: &str,
    name: &str,
) -> Result<Ownership, Error> {
    settle(cluster, snapshot, |snapshot| ask(snapshot, resources, namespace, name)).await
}

fn ask(
    snapshot: &Snapshot,
    resources: &[Resource],
    namespace: &str,
    name: &str,
) -> (Result<Ownership, Error>, BTreeSet<Want>) {
    let inventory = Inventory::new(snapshot);
    let ownership = find(&inventory, resources, namespace, name).map(|object| ownership::of(&inventory, object));
    let wants = inventory.into_wants();
    (ownership.map(|ownership| Ownership { gaps: analysis::unanswered(snapshot, &wants), ..ownership }), wants)
}

fn find<'a>(
    inventory: &Inventory<'a>,
    resources: &[Resource],
    namespace: &str,
    name: &str,
) -> Result<&'a Object, Error> {
    let scope = |resource: &Resource| if resource.namespaced { namespace } else { "" };
    let listed = |resource: &Resource| match inventory.facts.origin {
        Origin::Dump if scope(resource).is_empty() => inventory.all(resource.as_kind()).collect(),
        _ => inventory.list(resource.as_kind(), scope(resource)),
    };
    let candidates: Vec<_> =
        resources.iter().flat_map(listed).filter(|object| object.id().cluster.is_empty()).collect();
    match candidates.iter().copied().filter(|object| object.name() == name).collect::<Vec<_>>().as_slice() {
        [object] => Ok(object),
        [] => {
            let kinds = resources.iter().map(Resource::qualified_name).collect();
            let is_unread = |resource: &&Resource| !inventory.is_complete(resource.as_kind(), scope(resource));
            let unread: Vec<_> = resources.iter().filter(is_unread).map(Resource::qualified_name).collect();
            if let Some(gap) = inventory.facts.gaps.iter().find(|gap| unread.contains(&gap.what)) {
                return Err(CommandError::KindUnreadable { kinds, why: gap.why.clone() }.into());
            }
            let namespace = resources.iter().map(scope).find(|scope| !scope.is_empty()).map(String::from);
            let hint = did_you_mean(name, candidates.iter().map(|object| object.name()));
            Err(CommandError::NoObject { name: name.into(), kinds, namespace, hint }.into())
        }
        several => {
            let candidates = several.iter().map(|object| object.id().clone()).collect();
            Err(CommandError::AmbiguousObject { name: name.into(), candidates }.into())
        }
    }
}
