//! What may be meant by a field that its schema does not have.

use objects::Value;
use objects::text::{has_word, is_slip};

use crate::schema::{Schema, Shape};

/// The most levels, up and down together, that a field is looked for.
const MAX_DISTANCE: usize = 4;
/// So many types have fields of these names that finding one nearby says little.
const COMMON: &str = "name namespace kind type enabled key value labels annotations image version port path url";

/// An object that encloses the unknown field.
pub(crate) struct Level<'a> {
    pub(crate) schema: &'a Schema,
    /// How many steps lead from the top to the object.
    pub(crate) depth: usize,
}

pub(crate) struct Home {
    /// The depth of the enclosing object from which `below` starts.
    pub(crate) depth: usize,
    pub(crate) below: Vec<String>,
    /// Whether it is so near that a wrong indentation is by far the likeliest reason.
    pub(crate) is_near: bool,
}

/// The field of the same object for which the key is a slip.
pub(crate) fn slip<'s>(key: &str, object: &Value, schema: &'s Schema) -> Option<&'s str> {
    let names = schema.fields.keys().map(String::as_str);
    let by_case = names.clone().find(|name| name.eq_ignore_ascii_case(key));
    by_case.or_else(|| names.into_iter().find(|name| is_slip(key, name) && object.get(name).is_null()))
}

/// The nearest object that has a field of this name, which the value would suit.
pub(crate) fn home(key: &str, value: &Value, levels: &[Level<'_>]) -> Option<Home> {
    let farthest = if has_word(COMMON, key) { 1 } else { MAX_DISTANCE };
    (1..=farthest).find_map(|distance| {
        levels.iter().rev().take(distance + 1).enumerate().find_map(|(up, level)| {
            let below = search(level.schema, key, value, distance - up)?;
            Some(Home { depth: level.depth, below, is_near: distance == 1 && !has_word(COMMON, key) })
        })
    })
}

/// The path to an object with such a field, exactly `down` levels below the schema.
fn search(schema: &Schema, key: &str, value: &Value, down: usize) -> Option<Vec<String>> {
    if down == 0 {
        return schema.fields.get(key).filter(|field| suits(value, &field.schema)).map(|_| Vec::new());
    }
    let is_of_use =
        |name: &str| !matches!(name, "status" | "ephemeralContainers" | "managedFields" | "ownerReferences");
    schema.fields.iter().filter(|(name, _)| is_of_use(name)).find_map(|(name, field)| {
        let items = field.schema.inner.as_ref().filter(|_| field.schema.shape == Shape::List);
        let mut path = search(items.unwrap_or(&field.schema), key, value, down - 1)?;
        path.insert(0, if items.is_some() { format!("{name}[]") } else { name.clone() });
        Some(path)
    })
}

fn suits(value: &Value, schema: &Schema) -> bool {
    let is_known = |key: &str| schema.fields.is_empty() || schema.fields.contains_key(key);
    value.is_null() || (schema.shape.fits(value) && value.as_map().iter().all(|(key, _)| is_known(key)))
}
