//! Finds the silence that covers a cause, in the settings or among the records of the cluster.

use api::report::Cause;
use api::silence::Silence;
use objects::kinds::CONFIG_MAP;

use crate::{Inventory, Snapshot};

/// The silences that the cluster stores. Anyone can make a ConfigMap in a namespace of their own, so only those of the
/// state namespace count.
pub fn stored(snapshot: &Snapshot) -> Vec<Silence> {
    let records = snapshot.within(CONFIG_MAP, &snapshot.facts.layers.state_namespace);
    let facts = records.map(|record| record.at("refloat.silence")).filter(|fact| !fact.is_null());
    facts.filter_map(|fact| serde_json::to_value(fact).and_then(serde_json::from_value).ok()).collect()
}

/// Of several silences, the one that lasts longest. `ids` holds all the ids by which a user may know the cause.
pub(crate) fn covering(inventory: &Inventory<'_>, cause: &Cause, ids: &[String]) -> Option<Silence> {
    let stored = inventory.remember(String::new(), || stored(inventory));
    let all = inventory.facts.layers.silences.iter().chain(stored.iter());
    let last =
        all.filter(|one| ids.iter().any(|id| one.covers(id, cause.rule, &cause.object))).max_by_key(|one| one.until)?;
    inventory.now().is_none_or(|now| now < last.until).then(|| last.clone())
}
