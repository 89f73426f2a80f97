//! The difference between two versions of a rendered object, as lines for a reader.
//!
//! It goes by the structure and has no lines of context, so that one change reads the same in every app that has it.
//! Values are compared as they are, and hidden only when they are written.

mod view;

use std::collections::BTreeSet;

use objects::Value;
use products::kubernetes::rollout::Manifest;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use view::Field;

/// The most lines of one object's difference.
const MAX_LINES: usize = 400;
/// Longer lists are compared item by item, since finding the shortest edit could take very long.
const MAX_ALIGNED: usize = 5000;

/// The lines that lead from `before` to `after`. Without `before` they show the whole object, but for its identity.
pub fn difference(before: Option<&Manifest>, after: &Manifest) -> Vec<String> {
    let mut writer = Writer::default();
    let top = Field::top(after.kind());
    match before {
        Some(before) => writer.compare(&top, "", &comparable(before), &comparable(after)),
        None => {
            let mut body = comparable(after);
            body.set("metadata", without(body.get("metadata"), &["name", "namespace"]));
            let is_bare = body.get("metadata").size() == 1;
            let body = without(&body, &["apiVersion", "kind", if is_bare { "metadata" } else { "" }]);
            let lines = body.as_map().iter().flat_map(|(key, value)| top.entry(&body, key).lines(value));
            writer.lines.extend(lines.map(|line| format!("+ {line}")));
        }
    }
    if writer.lines.len() > MAX_LINES {
        let more = writer.lines.split_off(MAX_LINES - 1).len();
        writer.lines.push(format!("… {more} more lines"));
    }
    writer.lines
}

fn without(map: &Value, keys: &[&str]) -> Value {
    Value::map(map.as_map().iter().filter(|(key, _)| !keys.contains(&key.as_str())).cloned().collect())
}

/// The manifest, with a digest in the place of each value of a Secret. Like the value, that is never shown.
fn comparable(manifest: &Manifest) -> Value {
    let mut body = manifest.body.clone();
    for (place, digest) in manifest.digests.iter().filter_map(|digests| digests.open().as_object()).flatten() {
        let Some((part, key)) = place.split_once('/') else { continue };
        if let Some(value) = body.get_mut(part).and_then(|part| part.get_mut(key)) {
            *value = digest.as_str().unwrap_or_default().into();
        }
    }
    body
}

#[derive(Default)]
struct Writer {
    lines: Vec<String>,
    /// The path under which the last lines stand.
    heading: Option<String>,
}

fn joined(path: &str, key: &str) -> String {
    if path.is_empty() { key.into() } else { format!("{path}.{key}") }
}

/// Whether two values can be compared part by part.
fn is_alike(old: &Value, new: &Value) -> bool {
    matches!((old, new), (Value::Map(_), Value::Map(_)) | (Value::List(_), Value::List(_)))
}

/// The names of a list's items, if each has one of its own.
fn names(items: &[Value]) -> Option<Vec<&Value>> {
    let names: Vec<_> = items.iter().map(|item| item.get("name")).collect();
    let distinct: BTreeSet<_> = names.iter().filter(|name| !name.as_str().is_empty()).collect();
    (distinct.len() == items.len()).then_some(names)
}

impl Writer {
    fn write(&mut self, path: &str, removed: Vec<String>, mut added: Vec<String>) {
        if removed.is_empty() && added.is_empty() {
            return;
        }
        if self.heading.as_deref() != Some(path) {
            self.lines.push(format!("@@ {}", if path.is_empty() { "." } else { path }));
            self.heading = Some(path.into());
        }
        // Only hidden values tell the two apart.
        if removed == added {
            let is_only_line = added.len() == 1;
            added
                .iter_mut()
                .filter(|line| is_only_line || line.contains('…'))
                .for_each(|line| line.push_str("  (changed)"));
        }
        self.lines.extend(removed.into_iter().map(|line| format!("- {line}")));
        self.lines.extend(added.into_iter().map(|line| format!("+ {line}")));
    }

    /// Compares two maps or two lists.
    fn compare(&mut self, field: &Field, path: &str, old: &Value, new: &Value) {
        if let (Value::List(old), Value::List(new)) = (old, new) {
            return self.compare_lists(field, path, old, new);
        }
        let keys: BTreeSet<_> = old.as_map().iter().chain(new.as_map()).map(|(key, _)| key.as_str()).collect();
        for key in keys.into_iter().filter(|key| old.get(key) != new.get(key)) {
            let (from, to) = (field.entry(old, key), field.entry(new, key));
            let (before, after) = (old.get(key), new.get(key));
            // What is hidden in one version is hidden in both, though a neighbouring field may have changed.
            let inner = to.no_laxer_than(&from);
            let below = joined(path, &inner.label());
            let parsed = inner.embedded(before).zip(inner.embedded(after));
            match parsed {
                Some(((_, before), (inner, after))) if is_alike(&before, &after) && before != after => {
                    self.compare(&inner, &below, &before, &after);
                }
                Some(((_, before), (_, after))) if before == after => {
                    self.write(&below, Vec::new(), vec!["… (only comments or layout changed)".into()]);
                }
                _ if is_alike(before, after) => self.compare(&inner, &below, before, after),
                _ => {
                    let lines = |value: &Value| if value.is_null() { Vec::new() } else { inner.lines(value) };
                    self.replace(path, &below, lines(before), lines(after));
                }
            }
        }
    }

    /// Writes one entry in its two versions. Of a long text, only the lines that differ are written.
    fn replace(&mut self, path: &str, below: &str, old: Vec<String>, new: Vec<String>) {
        if old.len() < 2 || new.len() < 2 || old.len() + new.len() > MAX_ALIGNED {
            return self.write(path, old, new);
        }
        if old == new {
            return self.write(below, Vec::new(), vec!["…  (changed)".into()]);
        }
        for step in capture_diff_slices(Algorithm::Myers, &old, &new).iter().filter(|step| step.tag() != DiffTag::Equal)
        {
            let part = |lines: &[String], range| lines.get(range).map(<[String]>::to_vec).unwrap_or_default();
            self.write(below, part(&old, step.old_range()), part(&new, step.new_range()));
        }
    }

    fn compare_lists(&mut self, field: &Field, path: &str, old: &[Value], new: &[Value]) {
        let item = field.item();
        let by_name = names(old).zip(names(new));
        let is_named = by_name.is_some();
        let (old_keys, new_keys) = by_name.unwrap_or_else(|| (old.iter().collect(), new.iter().collect()));
        let steps: Vec<_> = match old.len() + new.len() > MAX_ALIGNED {
            true => vec![(DiffTag::Replace, 0..old.len(), 0..new.len())],
            false => capture_diff_slices(Algorithm::Myers, &old_keys, &new_keys)
                .iter()
                .map(|step| step.as_tag_tuple())
                .collect(),
        };
        for (tag, old_range, new_range) in steps {
            let first = new_range.start;
            let (old, new) = (old.get(old_range).unwrap_or_default(), new.get(new_range).unwrap_or_default());
            let is_edit =
                !is_named && old.len() == new.len() && old.iter().zip(new).all(|(old, new)| is_alike(old, new));
            if tag != DiffTag::Equal && !is_edit {
                let lines = |items: &[Value]| items.iter().flat_map(|value| item.lines(value)).collect();
                self.write(path, lines(old), lines(new));
                continue;
            }
            for (index, (old, new)) in (first..).zip(old.iter().zip(new)).filter(|(_, (old, new))| old != new) {
                let name = is_named.then(|| item.entry(new, "name").scalar(new.get("name")));
                self.compare(&item, &format!("{path}[{}]", name.unwrap_or(index.to_string())), old, new);
            }
        }
    }
}
