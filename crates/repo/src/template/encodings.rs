//! The functions that encode, decode and hash.

use data_encoding::{BASE32, BASE64, Encoding, HEXLOWER};
use gotmpl::Value;
use ring::digest;

use super::call::{Function, Outcome, Stop, bytes, text};
use super::values::{decoded, shown};
use crate::yaml;

pub(super) const FUNCTIONS: &[Function] = &[
    ("b64enc", "s", |a| text(BASE64.encode(a.str(0).as_bytes()))),
    ("b32enc", "s", |a| text(BASE32.encode(a.str(0).as_bytes()))),
    ("b64dec", "s", |a| decode(&BASE64, a.str(0))),
    ("b32dec", "s", |a| decode(&BASE32, a.str(0))),
    ("sha1sum", "s", |a| hash(&digest::SHA1_FOR_LEGACY_USE_ONLY, a.str(0))),
    ("sha256sum", "s", |a| hash(&digest::SHA256, a.str(0))),
    ("sha512sum", "s", |a| hash(&digest::SHA512, a.str(0))),
    ("adler32sum", "s", |a| text(adler2::adler32_slice(a.str(0).as_bytes()).to_string())),
    ("toRawJson mustToRawJson", "a", |a| text(to_json(a.any(0)).to_string())),
    ("toJson mustToJson", "a", |a| safe_in_html(&to_json(a.any(0)).to_string())),
    ("toPrettyJson mustToPrettyJson", "a", |a| safe_in_html(&format!("{:#}", to_json(a.any(0))))),
    ("fromJson", "s", |a| from_json(a.str(0)).or(Ok(Value::Nil))),
    ("mustFromJson", "s", |a| from_json(a.str(0))),
    ("toYaml", "a", |a| text(to_yaml(a.any(0), "").trim_start_matches('\n'))),
    ("fromYaml", "s", |a| from_yaml(a.str(0), Value::Map(Default::default()))),
    ("fromYamlArray", "s", |a| from_yaml(a.str(0), Value::List(Default::default()))),
];

/// For a text that is not valid, Sprig gives the words of Go's error as its result.
fn decode(encoding: &Encoding, encoded: &str) -> Outcome {
    bytes(&encoding.decode(encoded.replace(['\r', '\n'], "").as_bytes()).map_err(|_| Stop::Unsupported)?)
}

fn hash(algorithm: &'static digest::Algorithm, content: &str) -> Outcome {
    text(HEXLOWER.encode(digest::digest(algorithm, content.as_bytes()).as_ref()))
}

fn is_whole(number: f64) -> bool {
    number.fract() == 0.0 && number.abs() < 1e18
}

fn to_json(value: &Value) -> serde_json::Value {
    match value {
        Value::Nil => serde_json::Value::Null,
        Value::Bool(flag) => (*flag).into(),
        Value::Int(number) => (*number).into(),
        Value::Uint(number) => (*number).into(),
        Value::Float(number) if is_whole(*number) => (*number as i64).into(),
        Value::Float(number) => (*number).into(),
        Value::List(items) => items.iter().map(to_json).collect(),
        Value::Map(entries) => entries.iter().map(|(key, value)| (key.to_string(), to_json(value))).collect(),
        other => other.to_string().into(),
    }
}

fn safe_in_html(json: &str) -> Outcome {
    text(json.replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026"))
}

fn from_json(json: &str) -> Outcome {
    Ok(decoded(&serde_json::from_str(json).map_err(|_| Stop::Fails)?))
}

/// The first document, which must be of the same type as `empty`.
fn from_yaml(source: &str, empty: Value) -> Outcome {
    match yaml::parse(source).map_err(|_| Stop::Fails)?.first().map(|document| decoded(&document.value)) {
        None => Ok(empty),
        Some(value) if std::mem::discriminant(&value) == std::mem::discriminant(&empty) => Ok(value),
        Some(_) => Err(Stop::Fails),
    }
}

/// YAML as Kubernetes' library writes it. A list or a map that is not empty starts with a line break.
fn to_yaml(value: &Value, margin: &str) -> String {
    let deeper = format!("{margin}  ");
    match value {
        Value::List(items) if !items.is_empty() => {
            items.iter().map(|item| format!("\n{margin}- {}", to_yaml(item, &deeper).trim_start())).collect()
        }
        Value::Map(entries) if !entries.is_empty() => {
            let entry = |(key, value): (&std::sync::Arc<str>, &Value)| {
                let written = to_yaml(value, if matches!(value, Value::List(_)) { margin } else { &deeper });
                let space = if written.starts_with('\n') { "" } else { " " };
                format!("\n{margin}{}:{space}{written}", yaml_scalar(key))
            };
            entries.iter().map(entry).collect()
        }
        Value::String(lines) if fits_a_block(lines) => {
            let margin = if margin.is_empty() { "  " } else { margin };
            let indented = |line: &str| if line.is_empty() { "\n".into() } else { format!("\n{margin}{line}") };
            let header = if lines.ends_with('\n') { "|" } else { "|-" };
            format!("{header}{}", lines.lines().map(indented).collect::<String>())
        }
        Value::String(line) => yaml_scalar(line),
        Value::Float(number) if !is_whole(*number) => shown(value),
        other => to_json(other).to_string(),
    }
}

fn fits_a_block(lines: &str) -> bool {
    let has_odd_ends = lines.starts_with([' ', '\n']) || lines.ends_with("\n\n") || lines.ends_with(' ');
    let has_control = lines.contains(|c: char| c.is_control() && c != '\n');
    lines.contains('\n') && !has_odd_ends && !has_control && !lines.contains(" \n")
}

fn yaml_scalar(line: &str) -> String {
    if !matches!(yaml::plain(line), objects::Value::Text(_)) || line.contains(char::is_control) {
        return serde_json::Value::from(line).to_string();
    }
    if yaml::needs_no_quotes(line) { line.into() } else { format!("'{}'", line.replace('\'', "''")) }
}
