//! The path of one field in an object, and the fields in which two objects differ.
//!
//! Unlike a JSON pointer, a path finds the item of a list by its name. So it means the same in a manifest and in the
//! live object, whose lists may have more items.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Value;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Segment {
    Key(String),
    Index(usize),
    /// The first item of a list that has this value under this key.
    Item {
        key: String,
        value: String,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct FieldPath(pub Vec<Segment>);

/// A field in which two objects differ. A side that lacks the field has null.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    pub field: FieldPath,
    pub old: Value,
    pub new: Value,
}

impl Segment {
    /// Where the item that the segment stands for is in the list.
    pub fn position(&self, list: &Value) -> Option<usize> {
        match self {
            Segment::Key(_) => None,
            Segment::Index(index) => Some(*index).filter(|index| *index < list.as_list().len()),
            Segment::Item { key, value } => list.as_list().iter().position(|item| item.get(key).as_str() == value),
        }
    }

    pub fn get<'v>(&self, holder: &'v Value) -> &'v Value {
        static NULL: Value = Value::Null;
        match self {
            Segment::Key(key) => holder.get(key),
            _ => self.position(holder).and_then(|index| holder.as_list().get(index)).unwrap_or(&NULL),
        }
    }

    /// The key in a map. It is empty for the item of a list.
    pub fn as_key(&self) -> &str {
        if let Segment::Key(key) = self { key } else { "" }
    }
}

impl FieldPath {
    /// The path of keys that are separated by dots.
    pub fn of(keys: &str) -> Self {
        FieldPath::default().keys(keys)
    }

    pub fn keys(&self, keys: &str) -> Self {
        keys.split('.').fold(self.clone(), |path, key| path.then(Segment::Key(key.into())))
    }

    /// The path of the item with this name, in the list at this path.
    pub fn named(&self, name: &str) -> Self {
        self.then(Segment::Item { key: "name".into(), value: name.into() })
    }

    pub fn then(&self, segment: Segment) -> Self {
        self.join(&[segment])
    }

    pub fn join(&self, below: &[Segment]) -> Self {
        FieldPath([&self.0, below].concat())
    }

    pub fn parent(&self) -> Self {
        FieldPath(self.0.split_last().map_or(Vec::new(), |(_, above)| above.to_vec()))
    }

    /// The last key on the path.
    pub fn last_key(&self) -> &str {
        self.0.iter().rev().map(Segment::as_key).find(|key| !key.is_empty()).unwrap_or_default()
    }

    pub fn has_key(&self, key: &str) -> bool {
        self.0.iter().any(|segment| segment.as_key() == key)
    }

    pub fn get<'v>(&self, whole: &'v Value) -> &'v Value {
        self.0.iter().fold(whole, |holder, segment| segment.get(holder))
    }

    /// The object with this field set. Null removes the field.
    pub fn set(&self, whole: &Value, value: &Value) -> Value {
        with(whole, &self.0, value)
    }

    /// Whether the object has every item of a list that the path leads through.
    pub fn has_items_in(&self, whole: &Value) -> bool {
        let last_item = self.0.iter().rposition(|segment| !matches!(segment, Segment::Key(_)));
        last_item.is_none_or(|last| !self.0.iter().take(last + 1).fold(whole, |at, next| next.get(at)).is_null())
    }

    /// The keys and indexes that lead as far along the path as the object goes.
    pub fn steps_in(&self, whole: &Value) -> Vec<String> {
        let (mut steps, mut holder) = (Vec::new(), whole);
        for segment in &self.0 {
            if segment.get(holder).is_null() {
                break;
            }
            steps.push(segment.position(holder).map_or(segment.as_key().into(), |index| index.to_string()));
            holder = segment.get(holder);
        }
        steps
    }

    /// Whether the field's place alone shows that its value may be secret.
    pub fn is_sensitive(&self) -> bool {
        let word = |segment: &Segment| if let Segment::Key(key) = segment { key.clone() } else { "0".into() };
        crate::sensitive::is_sensitive(&self.0.iter().map(word).collect::<Vec<_>>())
    }
}

/// As in `spec.containers[web].image`.
impl fmt::Display for FieldPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(at, segment)| match segment {
            Segment::Key(key) => write!(f, "{}{key}", if at == 0 { "" } else { "." }),
            Segment::Index(index) => write!(f, "[{index}]"),
            Segment::Item { value, .. } => write!(f, "[{value}]"),
        })
    }
}

fn with(holder: &Value, path: &[Segment], value: &Value) -> Value {
    let Some((segment, rest)) = path.split_first() else { return value.clone() };
    if value.is_null() && segment.get(holder).is_null() {
        return holder.clone();
    }
    let mut inner = with(segment.get(holder), rest, value);
    if let Segment::Key(key) = segment {
        let others = holder.as_map().iter().filter(|(other, _)| other != key).cloned();
        return Value::map(others.chain((!inner.is_null()).then(|| (key.into(), inner))).collect());
    }
    let mut items = holder.as_list().to_vec();
    match segment.position(holder) {
        Some(index) => _ = items.splice(index..=index, (!inner.is_null()).then_some(inner)),
        None => {
            if let Segment::Item { key, value } = segment
                && inner.get(key).is_null()
            {
                inner.set(key, value.as_str().into());
            }
            items.push(inner);
        }
    }
    Value::List(items.into())
}

/// Compares as JSON, since a renderer may write the same number in another form.
pub fn is_same(one: &Value, other: &Value) -> bool {
    one == other || serde_json::to_value(one).ok() == serde_json::to_value(other).ok()
}

/// The names of a list's items, if each has one of its own.
fn names(list: &Value) -> Option<Vec<&str>> {
    let names: Vec<_> = list.as_list().iter().map(|item| item.text("name")).collect::<Option<_>>()?;
    (BTreeSet::from_iter(&names).len() == names.len()).then_some(names)
}

/// The entries of a map or the items of a list, each with the segment that leads to it.
pub fn children(value: &Value) -> Vec<(Segment, &Value)> {
    let is_named = names(value).is_some();
    let items = value.as_list().iter().enumerate().map(|(index, item)| match is_named {
        true => (Segment::Item { key: "name".into(), value: item.str("name").into() }, item),
        false => (Segment::Index(index), item),
    });
    items.chain(value.as_map().iter().map(|(key, inner)| (Segment::Key(key.to_string()), inner))).collect()
}

/// Every value within this one, itself included, with its path.
pub fn parts(value: &Value) -> Vec<(FieldPath, &Value)> {
    let (mut found, mut next) = (vec![(FieldPath::default(), value)], 0);
    while let Some((path, value)) = found.get(next).cloned() {
        found.extend(children(value).into_iter().map(|(segment, inner)| (path.then(segment), inner)));
        next += 1;
    }
    found
}

/// Every text, number and boolean within the value, with its path.
pub fn scalars(value: &Value) -> Vec<(FieldPath, &Value)> {
    parts(value).into_iter().filter(|(_, part)| is_scalar(part)).collect()
}

pub fn is_scalar(value: &Value) -> bool {
    matches!(value, Value::Text(_) | Value::Number(_) | Value::Bool(_))
}

/// The smallest fields below `path` in which two values differ. The order of named items does not count.
pub fn differences(path: &FieldPath, old: &Value, new: &Value) -> Vec<Difference> {
    let is_comparable = match (old, new) {
        _ if old == new => return Vec::new(),
        (Value::Map(_), Value::Map(_)) => true,
        (Value::List(before), Value::List(after)) => match (names(old), names(new)) {
            (Some(_), Some(_)) => true,
            (None, None) => before.len() == after.len(),
            _ => false,
        },
        _ if is_same(old, new) => return Vec::new(),
        _ => false,
    };
    if !is_comparable {
        return vec![Difference { field: path.clone(), old: old.clone(), new: new.clone() }];
    }
    let segments: BTreeSet<_> = children(old).into_iter().chain(children(new)).map(|(segment, _)| segment).collect();
    segments.into_iter().flat_map(|one| differences(&path.then(one.clone()), one.get(old), one.get(new))).collect()
}

/// Whether named items that both values have come in another order in some list.
pub fn is_reordered(old: &Value, new: &Value) -> bool {
    if old == new {
        return false;
    }
    let in_other_order = names(old).zip(names(new)).is_some_and(|(before, after)| {
        before.iter().filter(|name| after.contains(name)).ne(after.iter().filter(|name| before.contains(name)))
    });
    in_other_order || children(old).into_iter().any(|(segment, inner)| is_reordered(inner, segment.get(new)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn value(text: &str) -> Value {
        serde_saphyr::from_str(text).unwrap()
    }

    #[test]
    fn applying_the_differences_gives_the_other_object() {
        let old = value("{env: [{name: a, value: x}, {name: b}], args: [p, q], ports: [1], gone: {c: 1}}");
        let new = value("{env: [{name: a, value: z}, {name: d, value: w}], args: [p, r], ports: [1, 2]}");
        let found = differences(&FieldPath::default(), &old, &new);
        let fields: Vec<_> = found.iter().map(|one| one.field.to_string()).collect();
        assert_eq!(fields, ["args[1]", "env[a].value", "env[b]", "env[d]", "gone", "ports"]);
        assert_eq!(found.iter().fold(old, |whole, one| one.field.set(&whole, &one.new)), new);
    }

    #[test]
    fn order_is_judged_apart() {
        let (old, new) = (value("{l: [{name: a}, {name: b}]}"), value("{l: [{name: b}, {name: a}]}"));
        assert!(differences(&FieldPath::default(), &old, &new).is_empty() && is_reordered(&old, &new));
        assert!(!is_reordered(&old, &value("{l: [{name: a}, {name: c}, {name: b}]}")));
    }
}
