//! A compact JSON tree whose accessors never fail.
//!
//! Operators change field types between releases and people edit dumps by hand, so a missing or mistyped field
//! reads as empty instead of rejecting the object.

use std::fmt;
use std::sync::Arc;

use compact_str::CompactString;
use jiff::Timestamp;
use serde::de::{self, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    /// Kept as written, so that an unquoted `name: 123` still reads as text.
    Number(Box<str>),
    Text(CompactString),
    List(Arc<[Value]>),
    /// Sorted by key, without duplicates.
    Map(Arc<[(CompactString, Value)]>),
}

static NULL: Value = Value::Null;

impl Value {
    /// A map of the entries. Of two with one key, the later wins.
    pub fn map(mut entries: Vec<(CompactString, Value)>) -> Self {
        entries.reverse();
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        entries.dedup_by(|a, b| a.0 == b.0);
        Value::Map(entries.into())
    }

    /// A map of those entries that hold something.
    pub fn record<'k>(entries: impl IntoIterator<Item = (&'k str, Value)>) -> Self {
        let filled = entries.into_iter().filter(|(_, value)| value.size() > 1 || !value.as_str().is_empty());
        Value::map(filled.map(|(key, value)| (key.into(), value)).collect())
    }

    /// The entry under one key, which may hold dots.
    pub fn get(&self, key: &str) -> &Value {
        self.as_map().iter().find(|(name, _)| name == key).map_or(&NULL, |(_, value)| value)
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Value> {
        let Value::Map(entries) = self else { return None };
        Arc::make_mut(entries).iter_mut().find(|(name, _)| name == key).map(|(_, value)| value)
    }

    /// Keeps those items of the list at `path` that `keep` accepts.
    pub(crate) fn retain(&mut self, path: &str, keep: impl Fn(&Value) -> bool) {
        if let Some(Value::List(items)) = path.split('.').try_fold(self, Value::get_mut) {
            *items = items.iter().filter(|item| keep(item)).cloned().collect();
        }
    }

    /// Sets one key, turning anything that is not a map into one.
    pub fn set(&mut self, key: &str, value: Value) {
        let mut entries = self.as_map().to_vec();
        entries.push((key.into(), value));
        *self = Value::map(entries);
    }

    /// The value at a dotted path such as `status.sync.revision`.
    pub fn at(&self, path: &str) -> &Value {
        path.split('.').fold(self, Value::get)
    }

    /// Any scalar as text; empty for everything else.
    pub fn as_str(&self) -> &str {
        match self {
            Value::Text(text) => text,
            Value::Number(text) => text,
            Value::Bool(true) => "true",
            Value::Bool(false) => "false",
            _ => "",
        }
    }

    pub fn as_list(&self) -> &[Value] {
        if let Value::List(items) = self { items } else { &[] }
    }

    pub fn as_map(&self) -> &[(CompactString, Value)] {
        if let Value::Map(entries) = self { entries } else { &[] }
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Value::Null)
    }

    pub fn has(&self, path: &str) -> bool {
        !self.at(path).is_null()
    }

    pub fn str(&self, path: &str) -> &str {
        self.at(path).as_str()
    }

    /// Like [`Value::str`], with `None` in place of the empty string.
    pub fn text(&self, path: &str) -> Option<&str> {
        Some(self.str(path)).filter(|text| !text.is_empty())
    }

    pub fn int(&self, path: &str) -> Option<i64> {
        self.str(path).parse().ok()
    }

    /// A counter. Kubernetes leaves out those that are zero.
    pub fn count(&self, path: &str) -> i64 {
        self.int(path).unwrap_or(0)
    }

    pub fn flag(&self, path: &str) -> bool {
        self.str(path).eq_ignore_ascii_case("true")
    }

    pub fn time(&self, path: &str) -> Option<Timestamp> {
        self.text(path)?.parse().ok()
    }

    pub fn list(&self, path: &str) -> &[Value] {
        self.at(path).as_list()
    }

    pub fn strings<'a>(&'a self, path: &str) -> impl Iterator<Item = &'a str> + Clone + use<'a> {
        self.list(path).iter().map(Value::as_str)
    }

    /// Points every part that equals the same part of `other` at that one.
    pub(crate) fn share_with(&mut self, other: &Value) {
        match self {
            _ if self == other => *self = other.clone(),
            Value::Map(entries) => {
                Arc::make_mut(entries).iter_mut().for_each(|(key, value)| value.share_with(other.get(key)))
            }
            _ => {}
        }
    }

    /// How many values the tree holds.
    pub fn size(&self) -> usize {
        let items = self.as_list().iter().map(Value::size);
        1 + items.chain(self.as_map().iter().map(|(_, value)| value.size())).sum::<usize>()
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Value::Text(text.into())
    }
}

impl<T: AsRef<str>> FromIterator<T> for Value {
    fn from_iter<I: IntoIterator<Item = T>>(texts: I) -> Self {
        Value::List(texts.into_iter().map(|text| text.as_ref().into()).collect())
    }
}

/// Scalars are shown as they are, and lists and maps as JSON.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Value::List(_) | Value::Map(_) => f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?),
            scalar => f.write_str(scalar.as_str()),
        }
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Value::Null => serializer.serialize_unit(),
            Value::Bool(value) => serializer.serialize_bool(*value),
            Value::Number(text) => match crate::number::number(text) {
                Some(number) => number.serialize(serializer),
                None => serializer.serialize_str(text),
            },
            Value::Text(text) => serializer.serialize_str(text),
            Value::List(items) => serializer.collect_seq(items.iter()),
            Value::Map(entries) => serializer.collect_map(entries.iter().map(|(key, value)| (key, value))),
        }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ValueVisitor)
    }
}

struct ValueVisitor;

impl<'de> Visitor<'de> for ValueVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any JSON value")
    }

    fn visit_unit<E: de::Error>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E: de::Error>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<Value, E> {
        Ok(Value::Bool(value))
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<Value, E> {
        Ok(Value::Number(value.to_string().into()))
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<Value, E> {
        Ok(Value::Number(value.to_string().into()))
    }

    // Some tools rewrite 3 as 3.0. Formatting the float turns that back into 3.
    fn visit_f64<E: de::Error>(self, value: f64) -> Result<Value, E> {
        Ok(Value::Number(value.to_string().into()))
    }

    fn visit_str<E: de::Error>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = access.next_element()? {
            items.push(item);
        }
        Ok(Value::List(items.into()))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut entries = Vec::new();
        while let Some(key) = access.next_key::<CompactString>()? {
            // The lists of managed fields are often half of an object. Only who wrote them and when is of use.
            if key == "fieldsV1" {
                access.next_value::<IgnoredAny>()?;
            } else {
                entries.push((key, access.next_value()?));
            }
        }
        Ok(Value::map(entries))
    }
}

/// The keys of a JSON pointer, from the top down.
pub fn pointer_segments(pointer: &str) -> impl Iterator<Item = String> {
    pointer.split('/').skip(1).map(|segment| segment.replace("~1", "/").replace("~0", "~"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mistyped_fields_read_as_empty() {
        let value: Value = serde_json::from_str(r#"{"status": "oops", "spec": {"replicas": "3", "n": 2.0}}"#).unwrap();
        assert_eq!(value.str("status.phase"), "");
        assert!(value.list("status").is_empty());
        assert_eq!(value.int("spec.replicas"), Some(3));
        assert_eq!(value.int("spec.n"), Some(2));
    }

    #[test]
    fn the_later_of_two_keys_wins() {
        let value: Value = serde_json::from_str(r#"{"b": 1, "a": 2, "b": 3}"#).unwrap();
        assert_eq!(value.to_string(), r#"{"a":2,"b":3}"#);
    }
}
