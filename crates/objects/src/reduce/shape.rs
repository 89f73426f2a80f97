//! A tree of field names to keep, written `spec{replicas selector} status{phase}`.
//!
//! Lists are transparent, and a name without braces keeps all that is below it.

use compact_str::CompactString;

use crate::Value;
use crate::mask::scrub;

#[derive(Debug, Default)]
pub struct Shape {
    /// The fields to keep. If there are none, the whole value is kept.
    fields: Vec<(String, Shape)>,
    /// Whether the value is free text, which may quote a credential or a whole manifest and so has to be masked.
    is_free_text: bool,
}

impl Shape {
    /// `free_text` holds the names of the fields whose values are masked.
    pub fn parse(text: &str, free_text: &[&str]) -> Shape {
        let spaced = text.replace('{', " { ").replace('}', " } ");
        Shape::parse_fields(&mut spaced.split_whitespace(), free_text)
    }

    fn parse_fields<'a>(tokens: &mut impl Iterator<Item = &'a str>, free_text: &[&str]) -> Shape {
        let mut fields: Vec<(String, Shape)> = Vec::new();
        while let Some(token) = tokens.next() {
            match (token, fields.last_mut()) {
                ("}", _) => break,
                ("{", Some((_, below))) => *below = Shape::parse_fields(tokens, free_text),
                (name, _) => {
                    fields.push((name.into(), Shape { fields: Vec::new(), is_free_text: free_text.contains(&name) }))
                }
            }
        }
        Shape { fields, is_free_text: false }
    }

    /// Whether the shape names this field below that top-level one.
    pub fn lists(&self, top: &str, field: &str) -> bool {
        let below = self.fields.iter().filter(|(name, _)| name == top).flat_map(|(_, shape)| &shape.fields);
        below.into_iter().any(|(name, _)| name == field)
    }

    pub(super) fn prune(&self, value: &Value) -> Value {
        match value {
            _ if self.is_free_text => scrub(value.as_str()).as_ref().into(),
            _ if self.fields.is_empty() => value.clone(),
            Value::List(items) => Value::List(items.iter().map(|item| self.prune(item)).collect()),
            // A scalar in a place where fields were expected becomes an empty map.
            _ => Value::Map(value.as_map().iter().filter_map(|(key, value)| self.prune_field(key, value)).collect()),
        }
    }

    fn prune_field(&self, key: &CompactString, value: &Value) -> Option<(CompactString, Value)> {
        let (_, shape) = self.fields.iter().find(|(name, _)| name == key)?;
        (!value.is_null()).then(|| (key.clone(), shape.prune(value)))
    }
}
