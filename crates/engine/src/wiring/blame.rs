//! `--repo`: ties a change to its commit, and each field that it changed to the line that sets it.

use api::history::{Change, Difference, How};
use api::report::Location;
use objects::Value;
use objects::field::scalars;
use products::kubernetes::CONFIG_MAP;
use products::kubernetes::rollout::{Place, Spot, Tree, below};
use repo::synced::SyncedLines;
use repo::{Checkout, Sources};

/// A field in the repository that may have led to a cause.
pub(super) struct Suspect<'a> {
    pub(super) tree: &'a Tree,
    pub(super) place: Place,
    pub(super) pointer: String,
    /// What a reader is told has changed.
    pub(super) name: String,
}

/// The keys of the ConfigMaps that an object names. A cluster keeps no record of how those have changed.
pub(super) fn settings_of(tree: &Tree, own: Place) -> Vec<Suspect<'_>> {
    let named = tree.manifest(own).map(|manifest| scalars(&manifest.body)).unwrap_or_default();
    let mut found = Vec::new();
    for (place, map) in tree.places().filter(|(place, map)| place.0 == own.0 && map.kind() == CONFIG_MAP) {
        if named.iter().any(|(_, value)| value.as_str() == map.name()) {
            found.extend(map.get("data").as_map().iter().map(|(key, _)| Suspect {
                tree,
                place,
                pointer: below("/data", key),
                name: format!("key {key} of ConfigMap {}", map.name()),
            }));
        }
    }
    found
}

/// Traces one change.
pub(super) struct Tracer<'a, 's> {
    checkout: &'a Checkout,
    sources: &'a mut Sources<'s>,
    change: &'a mut Change,
    lines: SyncedLines,
}

impl<'a, 's> Tracer<'a, 's> {
    /// Finds the lines of the change's differences. `declared` is where the repository declares its object.
    pub(super) fn new(
        checkout: &'a Checkout,
        sources: &'a mut Sources<'s>,
        declared: Option<(&Tree, Place)>,
        change: &'a mut Change,
    ) -> Self {
        let lines = match change.synced() {
            Some((Some(from), to)) => SyncedLines::between(checkout, from, to),
            _ => SyncedLines::default(),
        };
        // What was changed by hand is not in Git.
        let is_by_hand = change.via.as_ref().is_some_and(|via| via.kind.is_direct());
        let mut differences = std::mem::take(&mut change.differences);
        let mut tracer = Tracer { checkout, sources, change, lines };
        if let Some((tree, place)) = declared.filter(|_| !is_by_hand) {
            for difference in differences.iter_mut().filter(|difference| !difference.path.is_empty()) {
                let pointer = tree.manifest(place).and_then(|manifest| pointer(&manifest.body, &difference.path));
                difference.location = pointer.and_then(|pointer| {
                    let synced = tracer.synced_line(tree, place, &pointer);
                    synced.or_else(|| tracer.sources.locate(tree, &Spot::Field { place, pointer, line: None }))
                });
            }
        }
        tracer.change.differences = differences;
        tracer
    }

    /// The line by which the sync has changed a field, if it has.
    fn synced_line(&mut self, tree: &Tree, place: Place, pointer: &str) -> Option<Location> {
        if self.lines.is_empty() {
            return None;
        }
        let usual = self.sources.locate(tree, &Spot::Field { place, pointer: pointer.into(), line: None });
        usual.filter(|usual| self.lines.has(usual)).or_else(|| {
            // Only the field shows whether the line's value may be secret, so the line is not quoted.
            let found = self.sources.locate(tree, &self.lines.behind(tree, place, pointer)?)?;
            Some(Location { snippet: String::new(), ..found })
        })
    }

    /// If the sync has changed the suspect, this makes sure that the change lists it, and returns its index there.
    pub(super) fn add(&mut self, suspect: &Suspect<'_>) -> Option<usize> {
        let location = self.synced_line(suspect.tree, suspect.place, &suspect.pointer)?;
        let is_there = |own: &Location| (&own.file, own.line) == (&location.file, location.line);
        let differences = &mut self.change.differences;
        differences.iter().position(|one| one.location.as_ref().is_some_and(is_there)).or_else(|| {
            differences
                .push(Difference { location: Some(location.clone()), ..Difference::new(&*suspect.name, How::Changed) });
            Some(differences.len() - 1)
        })
    }

    /// Puts the field at fault first, if the sync has changed it, so that the commit is its own. Returns its line.
    pub(super) fn lead_with(&mut self, fault: &Suspect<'_>) -> Option<Location> {
        let index = self.add(fault)?;
        self.change.differences.get_mut(..=index)?.rotate_right(1);
        self.change.differences.first()?.location.clone()
    }

    /// Names the commit of the first line.
    pub(super) fn finish(self) {
        let line = self.change.differences.iter().find_map(|difference| difference.location.as_ref());
        let synced = self.change.synced();
        self.change.commit = synced.and_then(|(from, to)| repo::commits::behind_sync(self.checkout, from, to, line));
    }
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
