//! A tree of field names to keep, written `spec{replicas selector} status{phase}`.
//!
//! Lists are transparent, and a name without braces keeps all that is below it.

use compact_str::CompactString;

use super::scrub;
use crate::Value;

/// Keys whose text is free, so that it may quote a credential or a whole manifest.
const FREE_TEXT: [&str; 10] = [
    "phase",
    "state",
    "message",
    "reason",
    "errorMessage",
    "lastSyncError",
    "repoURL",
    "server",
    "url",
    "machineconfiguration.openshift.io/reason",
];

#[derive(Debug, Default)]
pub(super) struct Shape(Vec<(String, Shape)>);

impl Shape {
    pub(super) fn parse(text: &str) -> Shape {
        let spaced = text.replace('{', " { ").replace('}', " } ");
        Shape::parse_fields(&mut spaced.split_whitespace())
    }

    fn parse_fields<'a>(tokens: &mut impl Iterator<Item = &'a str>) -> Shape {
        let mut fields: Vec<(String, Shape)> = Vec::new();
        while let Some(token) = tokens.next() {
            match (token, fields.last_mut()) {
                ("}", _) => break,
                ("{", Some((_, below))) => *below = Shape::parse_fields(tokens),
                (name, _) => fields.push((name.into(), Shape::default())),
            }
        }
        Shape(fields)
    }

    fn below(&self, key: &str) -> Option<&Shape> {
        self.0.iter().find(|(name, _)| name == key).map(|(_, shape)| shape)
    }

    pub(super) fn prune(&self, value: &Value) -> Value {
        let field = |(key, value): &(CompactString, Value)| {
            let shape = self.below(key).filter(|_| !value.is_null())?;
            let is_free = shape.0.is_empty() && FREE_TEXT.contains(&key.as_str());
            Some((key.clone(), if is_free { scrub(value.as_str()).as_ref().into() } else { shape.prune(value) }))
        };
        match value {
            _ if self.0.is_empty() => value.clone(),
            Value::List(items) => Value::List(items.iter().map(|item| self.prune(item)).collect()),
            // A scalar where fields were expected has none of them.
            _ => Value::Map(value.as_map().iter().filter_map(field).collect()),
        }
    }
}
