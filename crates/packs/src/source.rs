//! The values in a pack that have to be compiled: expressions, texts with expressions in them, and patterns for names.
//!
//! Each is compiled when it is first used, so that a run pays only for the operators that its cluster has.

use std::borrow::Cow;
use std::sync::OnceLock;

use objects::Value;
use objects::text::has_wildcard;
use sandbox::{Error, Expression};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, de};
use serde_saphyr::Spanned;

/// A scalar of the file, with its line.
#[derive(Debug)]
pub(crate) struct Scalar {
    pub(crate) text: String,
    pub(crate) line: u64,
}

impl<'de> Deserialize<'de> for Scalar {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Spanned { value, referenced, .. } = Spanned::<Value>::deserialize(deserializer)?;
        if matches!(value, Value::Map(_) | Value::List(_)) {
            return Err(de::Error::custom(
                "expected a text; put quotes around one that starts with {{ or [, or holds \": \"",
            ));
        }
        Ok(Scalar { text: value.as_str().trim().into(), line: referenced.line() })
    }
}

#[derive(Debug, Deserialize)]
#[serde(from = "Scalar")]
pub(crate) struct Cel {
    pub(crate) source: Scalar,
    compiled: OnceLock<Result<Expression, Error>>,
}

impl From<Scalar> for Cel {
    fn from(source: Scalar) -> Self {
        Cel { source, compiled: OnceLock::new() }
    }
}

impl Cel {
    pub(crate) fn compiled(&self) -> Result<&Expression, Error> {
        self.compiled.get_or_init(|| Expression::compile(&self.source.text)).as_ref().map_err(Error::clone)
    }
}

/// A text in which each `{{ … }}` is an expression.
#[derive(Debug, Deserialize)]
#[serde(from = "Scalar")]
pub(crate) struct Text {
    /// Each literal part with the expression that follows it.
    pub(crate) parts: Vec<(String, Option<Cel>)>,
    pub(crate) source: Scalar,
}

impl From<Scalar> for Text {
    fn from(source: Scalar) -> Self {
        let (mut parts, mut rest) = (Vec::new(), source.text.as_str());
        while let Some((before, (inside, after))) =
            rest.split_once("{{").and_then(|(a, b)| Some((a, b.split_once("}}")?)))
        {
            parts.push((before.to_owned(), Some(Scalar { text: inside.trim().into(), line: source.line }.into())));
            rest = after;
        }
        parts.push((rest.to_owned(), None));
        Text { parts, source }
    }
}

impl Text {
    pub(crate) fn expressions(&self) -> impl Iterator<Item = &Cel> {
        self.parts.iter().filter_map(|(_, expression)| expression.as_ref())
    }

    pub(crate) fn has_open_braces(&self) -> bool {
        self.parts.last().is_some_and(|(rest, _)| rest.contains("{{"))
    }

    /// The text with `…` for each expression, for a page that is about no object.
    pub(crate) fn outline(&self) -> String {
        self.parts
            .iter()
            .map(|(text, expression)| format!("{text}{}", if expression.is_some() { "…" } else { "" }))
            .collect()
    }
}

type Matcher = Box<dyn Fn(&str) -> bool + Send + Sync>;

/// One name or a list of names, with wildcards.
#[derive(Default)]
pub(crate) struct Names {
    pub(crate) patterns: Vec<String>,
    pub(crate) line: u64,
    matchers: OnceLock<Vec<Matcher>>,
}

impl<'de> Deserialize<'de> for Names {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Spanned { value, referenced, .. } = Spanned::<Value>::deserialize(deserializer)?;
        let items = if let Value::List(items) = &value { &items[..] } else { std::slice::from_ref(&value) };
        if items.iter().any(|item| item.size() > 1) {
            return Err(de::Error::custom("expected a name or a list of names"));
        }
        let patterns = items.iter().map(|item| item.as_str().to_owned()).collect();
        Ok(Names { patterns, line: referenced.line(), matchers: OnceLock::new() })
    }
}

impl Names {
    pub(crate) fn exact(&self) -> impl Iterator<Item = &str> {
        self.patterns.iter().map(String::as_str).filter(|pattern| !has_wildcard(pattern))
    }

    pub(crate) fn matches(&self, name: &str) -> bool {
        let compile = || {
            let wild = self.patterns.iter().filter(|pattern| has_wildcard(pattern));
            wild.map(|pattern| Box::new(objects::text::glob(pattern, false)) as Matcher).collect()
        };
        self.patterns.iter().any(|pattern| pattern == name || pattern == "*")
            || self.matchers.get_or_init(compile).iter().any(|matches| matches(name))
    }
}

macro_rules! schema {
    ($($type:ident: $schema:tt),*) => {$(
        impl JsonSchema for $type {
            fn schema_name() -> Cow<'static, str> {
                stringify!($type).into()
            }

            fn inline_schema() -> bool {
                true
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!($schema)
            }
        }
    )*};
}

schema!(
    Scalar: { "type": "string" },
    Cel: { "type": ["string", "boolean"] },
    Text: { "type": "string" },
    Names: { "type": ["string", "array"], "items": { "type": "string" } }
);
