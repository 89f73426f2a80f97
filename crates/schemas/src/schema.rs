//! A structural schema, in the one form into which both CRDs and the built-in tables are read.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use objects::Value;

use crate::forms::Form;
use crate::keywords::Keywords;
use crate::rules::Rule;

#[derive(Clone, Default)]
pub(crate) struct Schema {
    pub(crate) shape: Shape,
    pub(crate) fields: BTreeMap<String, Field>,
    /// The schema of a list's items, or of a map's values.
    pub(crate) inner: Option<Arc<Schema>>,
    /// Whether fields that it does not list are kept.
    pub(crate) is_open: bool,
    pub(crate) is_nullable: bool,
    /// The fields that tell a list's items apart. With none, the whole items must differ.
    pub(crate) unique_by: Option<Vec<String>>,
    pub(crate) default: Value,
    /// The form of a text, or of a map's keys.
    pub(crate) form: Option<&'static Form>,
    pub(crate) range: Option<RangeInclusive<i64>>,
    pub(crate) options: Vec<Value>,
    pub(crate) keywords: Option<Arc<Keywords>>,
    pub(crate) rules: Vec<Arc<Rule>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Shape {
    #[default]
    Any,
    Object,
    List,
    Text,
    Integer,
    Number,
    Boolean,
    IntegerOrText,
    NumberOrText,
}

#[derive(Clone)]
pub(crate) struct Field {
    pub(crate) schema: Arc<Schema>,
    pub(crate) presence: Presence,
    /// The minor version of Kubernetes that brought it, or 0.
    pub(crate) since: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Presence {
    Optional,
    Required,
    /// The published schema requires it, but the API server may do without it.
    Expected,
    /// The same, up to this minor version of Kubernetes.
    ExpectedUntil(u32),
}

impl Field {
    pub(crate) fn optional(schema: Arc<Schema>) -> Self {
        Field { schema, presence: Presence::Optional, since: 0 }
    }
}

impl Shape {
    pub(crate) fn fits(self, value: &Value) -> bool {
        match (self, value) {
            (Shape::Any, _) | (Shape::Object, Value::Map(_)) | (Shape::List, Value::List(_)) => true,
            (Shape::Text | Shape::IntegerOrText | Shape::NumberOrText, Value::Text(_)) => true,
            (Shape::Number | Shape::NumberOrText, Value::Number(_)) | (Shape::Boolean, Value::Bool(_)) => true,
            (Shape::Integer | Shape::IntegerOrText, Value::Number(text)) => {
                objects::number(text).is_some_and(|number| !number.is_f64())
            }
            _ => false,
        }
    }

    pub(crate) fn of(value: &Value) -> Self {
        match value {
            Value::Null => Shape::Any,
            Value::Bool(_) => Shape::Boolean,
            Value::Number(_) => Shape::Number,
            Value::Text(_) => Shape::Text,
            Value::List(_) => Shape::List,
            Value::Map(_) => Shape::Object,
        }
    }

    pub(crate) fn noun(self) -> &'static str {
        match self {
            Shape::Any => "empty",
            Shape::Object => "a map",
            Shape::List => "a list",
            Shape::Text => "a string",
            Shape::Integer => "an integer",
            Shape::Number => "a number",
            Shape::Boolean => "a boolean",
            Shape::IntegerOrText => "an integer or a string",
            Shape::NumberOrText => "a number or a string",
        }
    }
}

impl Schema {
    pub(crate) fn of(shape: Shape) -> Self {
        Schema { shape, is_open: shape == Shape::Any, ..Schema::default() }
    }

    /// The value as the API server holds it when it validates: without what is null or unknown, and with defaults.
    /// `rename` gives the key under which a field is put.
    pub(crate) fn settled(&self, value: &Value, rename: fn(&str) -> String) -> Value {
        match (value, &self.inner) {
            (Value::List(items), Some(inner)) => {
                Value::List(items.iter().map(|item| inner.settled(item, rename)).collect())
            }
            (Value::Map(entries), _) => {
                let others = entries.iter().filter(|(key, own)| !own.is_null() && !self.fields.contains_key(&**key));
                let others = others.filter_map(|(key, own)| match &self.inner {
                    Some(inner) => Some((key.clone(), inner.settled(own, rename))),
                    None => self.is_open.then(|| (key.clone(), own.clone())),
                });
                let listed = self.fields.iter().filter_map(|(key, field)| {
                    let own = [value.get(key), &field.schema.default].into_iter().find(|own| !own.is_null())?;
                    Some((rename(key).into(), field.schema.settled(own, rename)))
                });
                Value::map(others.chain(listed).collect())
            }
            // A number is kept as it was written, and YAML has several ways to write one.
            (Value::Number(text), _) => match objects::number(text) {
                Some(number) if self.shape == Shape::Number && !number.is_f64() => {
                    Value::Number(format!("{number}.0").into())
                }
                Some(number) => Value::Number(number.to_string().into()),
                None => value.clone(),
            },
            _ => value.clone(),
        }
    }
}
