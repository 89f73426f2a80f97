//! The keywords of JSON Schema that restrict a value, which `boon` judges.
//!
//! Each node of a schema is compiled by itself, when a value first reaches it. A large CRD has thousands of nodes, and
//! its objects use a few dozen.

use std::sync::OnceLock;

use boon::{Compiler, Draft, ErrorKind, SchemaIndex, Schemas, SchemeUrlLoader, ValidationError};
use objects::Value;
use objects::schema::Misfit;
use objects::text::{brief, counted, enumerate, has_word};

const LIMITS: &str = "pattern minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength \
    minItems maxItems minProperties maxProperties";
const JUNCTORS: &str = "allOf anyOf oneOf not";
/// The formats that mean the same to `boon` as to the API server.
const FORMATS: &str = "date date-time ipv4 ipv6";

pub(crate) struct Keywords {
    source: Value,
    compiled: OnceLock<Option<(Schemas, SchemaIndex)>>,
}

impl Keywords {
    pub(crate) fn of(node: &Value) -> Option<Self> {
        let is_kept = |key: &str, value: &Value| match key {
            "format" => has_word(FORMATS, value.as_str()),
            _ if has_word(JUNCTORS, key) => !node.flag("x-kubernetes-int-or-string") && !has_other_format(value),
            _ => has_word(LIMITS, key),
        };
        let kept = Vec::from_iter(node.as_map().iter().filter(|(key, value)| is_kept(key, value)).cloned());
        (!kept.is_empty()).then(|| Keywords { source: Value::map(kept), compiled: OnceLock::new() })
    }

    /// `None` for a schema that `boon` refuses, such as a pattern that only Go can read.
    fn compile(&self) -> Option<(Schemas, SchemaIndex)> {
        const ADDRESS: &str = "urn:refloat:schema";
        let (mut compiler, mut schemas) = (Compiler::new(), Schemas::new());
        compiler.set_default_draft(Draft::V4);
        // The default loader would let a `$ref` read a file.
        compiler.use_loader(Box::new(SchemeUrlLoader::new()));
        compiler.add_resource(ADDRESS, serde_json::to_value(&self.source).ok()?).ok()?;
        let index = compiler.compile(ADDRESS, &mut schemas).ok()?;
        Some((schemas, index))
    }

    pub(crate) fn misfit(&self, value: &Value) -> Option<Misfit> {
        let (schemas, index) = self.compiled.get_or_init(|| self.compile()).as_ref()?;
        let instance = serde_json::to_value(value).ok()?;
        let error = schemas.validate(&instance, *index).err()?;
        Some(explain(error.causes.first().unwrap_or(&error)))
    }
}

fn has_other_format(schema: &Value) -> bool {
    schema.text("format").is_some_and(|format| !has_word(FORMATS, format))
        || schema.as_list().iter().chain(schema.as_map().iter().map(|(_, inner)| inner)).any(has_other_format)
}

/// The validator's own messages are not used, since they quote the value, which may be secret.
fn explain(error: &ValidationError<'_, '_>) -> Misfit {
    Misfit::Refused(match &error.kind {
        ErrorKind::Pattern { want, .. } => format!("must match {}", brief(want, 120)),
        ErrorKind::Format { want, .. } => format!("must have the format {want}"),
        ErrorKind::Minimum { want, .. } => format!("must be at least {want}"),
        ErrorKind::Maximum { want, .. } => format!("must be at most {want}"),
        ErrorKind::ExclusiveMinimum { want, .. } => format!("must be above {want}"),
        ErrorKind::ExclusiveMaximum { want, .. } => format!("must be below {want}"),
        ErrorKind::MultipleOf { want, .. } => format!("must be a multiple of {want}"),
        ErrorKind::MinLength { want, .. } => format!("must have at least {}", counted(*want, "character")),
        ErrorKind::MaxLength { want, .. } => format!("must have at most {}", counted(*want, "character")),
        ErrorKind::MinItems { want, .. } => format!("must have at least {}", counted(*want, "item")),
        ErrorKind::MaxItems { want, .. } => format!("must have at most {}", counted(*want, "item")),
        ErrorKind::MinProperties { want, .. } => format!("must have at least {}", counted(*want, "field")),
        ErrorKind::MaxProperties { want, .. } => format!("must have at most {}", counted(*want, "field")),
        ErrorKind::OneOf(Some(_)) => "has fields that exclude each other".into(),
        ErrorKind::Not => "has a form that its schema rules out".into(),
        _ => {
            return Misfit::Inconsistent(match missing(error).as_slice() {
                [] => "has none of the forms that its schema allows".into(),
                names => format!("needs one of {}", enumerate(names)),
            });
        }
    })
}

fn missing<'s>(error: &ValidationError<'s, '_>) -> Vec<&'s str> {
    match &error.kind {
        ErrorKind::Required { want } => want.clone(),
        _ => error.causes.iter().flat_map(missing).collect(),
    }
}
