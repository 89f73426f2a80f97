//! `--repo`: ties a change to its commit, and each field that it changed to the line that sets it.

use api::history::Change;
use objects::Value;
use products::kubernetes::rollout::{Place, Spot, Tree, below};
use repo::{Checkout, Sources};

/// `declared` is where the repository declares the change's object.
pub(super) fn trace(
    checkout: &Checkout,
    sources: &mut Sources<'_>,
    declared: Option<(&Tree, Place)>,
    change: &mut Change,
) {
    // What was changed by hand is not in Git.
    let is_by_hand = change.via.as_ref().is_some_and(|via| via.kind.is_direct());
    if let Some((tree, place)) = declared.filter(|_| !is_by_hand) {
        for difference in change.differences.iter_mut().filter(|difference| !difference.path.is_empty()) {
            let pointer = tree.manifest(place).and_then(|manifest| pointer(&manifest.body, &difference.path));
            difference.location =
                pointer.and_then(|pointer| sources.locate(tree, &Spot::Field { place, pointer, line: None }));
        }
    }
    let line = change.differences.iter().find_map(|difference| difference.location.as_ref());
    change.commit = change.synced().and_then(|(from, to)| repo::commits::behind_sync(checkout, from, to, line));
}

/// The JSON pointer to a field whose path has names for the items of lists, if the manifest has that field.
fn pointer(manifest: &Value, path: &[String]) -> Option<String> {
    let (mut value, mut pointer) = (manifest, String::new());
    for (depth, key) in path.iter().enumerate() {
        let has_next = |list: &str| value.list(list).iter().any(|item| Some(item.str("name")) == next(path, depth));
        let key = match (value, key.as_str()) {
            (Value::List(items), name) => items.iter().position(|item| item.str("name") == name)?.to_string(),
            (_, "containers") if has_next("initContainers") => "initContainers".into(),
            (_, "value") if value.has("valueFrom") => "valueFrom".into(),
            (_, key) => key.into(),
        };
        let item = key.parse().ok().and_then(|index: usize| value.as_list().get(index));
        value = item.unwrap_or(value.get(&key));
        pointer = below(&pointer, &key);
    }
    (!value.is_null()).then_some(pointer)
}

fn next(path: &[String], depth: usize) -> Option<&str> {
    path.get(depth + 1).map(String::as_str)
}
