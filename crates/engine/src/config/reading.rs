//! Reads YAML with the help of the schema. That way an error can name its key, and a single name is accepted for a
//! list.

use super::error::{Expected, Mistake};
use objects::Value;
use objects::text::did_you_mean;
use serde_json::Value as Json;

pub(super) fn read(text: &str, schema: &Json) -> Result<Json, Mistake> {
    let mut value: Value = serde_saphyr::from_str(text).map_err(|error| Mistake::Yaml(error.into()))?;
    // The parser of manifests keeps a number as it is written, so that 1.30 does not become 1.3.
    for written in repo::parse_values(text).unwrap_or_default() {
        for key in ["kubernetesVersion", "openshiftVersion", "variables", "clusters"] {
            if value.has(key) {
                value.set(key, written.get(key).clone());
            }
        }
    }
    conform(&value, schema, "", text)
}

/// Converts `value` to the JSON that the schema asks for. `path` is its key, with a dot at the end.
fn conform(value: &Value, schema: &Json, path: &str, text: &str) -> Result<Json, Mistake> {
    let expected = |expected| Mistake::WrongType { key: path.strip_suffix('.').unwrap_or(path).into(), expected };
    let is = |name: &str| schema["type"] == name || schema["type"][0] == name;
    let choices: Vec<_> = schema["enum"].as_array().into_iter().flatten().filter_map(Json::as_str).collect();
    let word = value.to_string();
    match value {
        _ if needs_names(schema) && (value.is_null() || matches!(value, Value::List(items) if items.is_empty())) => {
            Err(expected(Expected::SomeName))
        }
        Value::Map(_) if schema["additionalProperties"] == true => Ok(serde_json::to_value(value)?),
        Value::Map(entries) if schema["additionalProperties"].is_object() => {
            let entry = |(key, value): &(_, Value)| {
                Ok((format!("{key}"), conform(value, &schema["additionalProperties"], &format!("{path}{key}."), text)?))
            };
            entries.iter().map(entry).collect::<Result<serde_json::Map<_, _>, _>>().map(Json::from)
        }
        Value::Map(_) | Value::Null if is("object") => section(value, &schema["properties"], path, text),
        _ if is("object") => Err(expected(Expected::Map)),
        Value::List(items) if schema["items"]["type"] == "object" => {
            items.iter().map(|item| conform(item, &schema["items"], path, text)).collect()
        }
        _ if schema["items"]["type"] == "object" => Err(expected(Expected::Entries)),
        Value::List(items) if is("array") && items.iter().all(|item| item.size() == 1) => {
            Ok(items.iter().map(Value::to_string).collect())
        }
        Value::List(_) | Value::Map(_) => Err(expected(if is("array") { Expected::List } else { Expected::Scalar })),
        _ if is("array") => Ok(vec![word].into()),
        _ if is("boolean") => {
            word.to_lowercase().parse::<bool>().map(Json::from).map_err(|_| expected(Expected::Boolean))
        }
        _ if is("integer") => word.parse::<u32>().map(Json::from).map_err(|_| expected(Expected::Integer)),
        _ => match choices.split_last() {
            Some((last, others)) if !choices.contains(&word.as_str()) => {
                let others = others.iter().map(ToString::to_string).collect();
                Err(expected(Expected::OneOf { others, last: last.to_string() }))
            }
            _ => Ok(word.into()),
        },
    }
}

/// Whether the list must not be empty. A reader would take an empty limit for "nowhere", but it would mean
/// "everywhere".
fn needs_names(schema: &Json) -> bool {
    schema["minItems"] == 1
}

fn section(value: &Value, properties: &Json, path: &str, text: &str) -> Result<Json, Mistake> {
    let mut fields = serde_json::Map::new();
    for (key, value) in value.as_map() {
        let Some(schema) = properties.get(key.as_str()) else {
            let known = properties.as_object().into_iter().flat_map(|keys| keys.keys().map(String::as_str));
            let mut lines = (1..).zip(text.lines());
            let line =
                lines.find(|(_, line)| line.trim_start().starts_with(&format!("{key}:"))).map(|(number, _)| number);
            return Err(Mistake::UnknownKey { key: format!("{path}{key}"), line, hint: did_you_mean(key, known) });
        };
        if !value.is_null() || needs_names(schema) {
            fields.insert(key.to_string(), conform(value, schema, &format!("{path}{key}."), text)?);
        }
    }
    Ok(fields.into())
}
