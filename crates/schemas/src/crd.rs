//! Reads the OpenAPI schema of a CRD.

use std::sync::Arc;

use objects::Value;

use crate::forms;
use crate::keywords::Keywords;
use crate::rules::Rule;
use crate::schema::{Field, Presence, Schema, Shape};

/// The versions that a CRD serves.
pub(crate) fn served(crd: &Value) -> impl Iterator<Item = &Value> + Clone {
    crd.list("spec.versions").iter().filter(|version| version.flag("served"))
}

pub(crate) fn read(source: &Value) -> Schema {
    let shape = match source.str("type") {
        _ if source.flag("x-kubernetes-int-or-string") => Shape::IntegerOrText,
        "object" => Shape::Object,
        "array" => Shape::List,
        "string" => Shape::Text,
        "integer" => Shape::Integer,
        "number" => Shape::Number,
        "boolean" => Shape::Boolean,
        _ => Shape::Any,
    };
    let field = |key: &str, property: &Value| {
        let is_required = source.strings("required").any(|name| name == key);
        let presence = if is_required { Presence::Required } else { Presence::Optional };
        (key.to_owned(), Field { presence, ..Field::optional(Arc::new(read(property))) })
    };
    let inner = [source.get("items"), source.get("additionalProperties")].into_iter();
    let mut schema = Schema {
        shape,
        fields: source.get("properties").as_map().iter().map(|(key, property)| field(key, property)).collect(),
        inner: inner.filter(|inner| matches!(inner, Value::Map(_))).map(|inner| Arc::new(read(inner))).next(),
        is_open: shape == Shape::Any
            || source.flag("x-kubernetes-preserve-unknown-fields")
            || source.flag("additionalProperties"),
        is_nullable: source.flag("nullable"),
        unique_by: matches!(source.str("x-kubernetes-list-type"), "set" | "map")
            .then(|| source.strings("x-kubernetes-list-map-keys").map(String::from).collect()),
        default: source.get("default").clone(),
        form: match source.str("format") {
            "byte" => forms::named("base64"),
            "cidr" => forms::named("cidr"),
            _ => None,
        },
        range: (source.str("format") == "int32").then(|| i64::from(i32::MIN)..=i64::from(i32::MAX)),
        options: source.list("enum").to_vec(),
        keywords: Keywords::of(source).map(Arc::new),
        rules: source.list("x-kubernetes-validations").iter().filter_map(Rule::of).map(Arc::new).collect(),
    };
    if source.flag("x-kubernetes-embedded-resource") {
        let anything = Field::optional(Arc::new(Schema::of(Shape::Any)));
        schema.fields.extend(["apiVersion", "kind", "metadata"].map(|key| (key.into(), anything.clone())));
    }
    schema
}
