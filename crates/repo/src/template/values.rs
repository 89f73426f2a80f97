//! How Go decodes, prints and converts the values of a template.

use std::sync::Arc;

use gotmpl::Value;

const MAX_DEPTH: usize = 200;

/// The value as Go decodes it from JSON or YAML, where every number is a float.
pub(super) fn decoded(value: &objects::Value) -> Value {
    match value {
        objects::Value::Null => Value::Nil,
        objects::Value::Bool(flag) => Value::Bool(*flag),
        objects::Value::Number(text) => {
            Value::Float(objects::number(text).and_then(|n| n.as_f64()).unwrap_or_default())
        }
        objects::Value::Text(text) => Value::String(text.as_str().into()),
        objects::Value::List(items) => Value::List(items.iter().map(decoded).collect()),
        objects::Value::Map(entries) => {
            Value::Map(Arc::new(entries.iter().map(|(key, value)| (key.as_str().into(), decoded(value))).collect()))
        }
    }
}

/// A loop can wrap a list in itself until walking it would overflow the stack.
pub(super) fn is_nested_too_deep(value: &Value, depth: usize) -> bool {
    match value {
        _ if depth > MAX_DEPTH => true,
        Value::List(items) => items.iter().any(|item| is_nested_too_deep(item, depth + 1)),
        Value::Map(entries) => entries.values().any(|value| is_nested_too_deep(value, depth + 1)),
        _ => false,
    }
}

/// The value as Go's `%v` prints it.
pub(super) fn shown(value: &Value) -> String {
    match value {
        Value::Float(number) => shown_float(*number),
        Value::List(items) => format!("[{}]", items.iter().map(shown).collect::<Vec<_>>().join(" ")),
        Value::Map(entries) => {
            let pairs: Vec<_> = entries.iter().map(|(key, value)| format!("{key}:{}", shown(value))).collect();
            format!("map[{}]", pairs.join(" "))
        }
        other => other.to_string(),
    }
}

/// Go uses an exponent from a million up, and below a ten-thousandth.
fn shown_float(number: f64) -> String {
    let scientific = format!("{number:e}");
    match scientific.split_once('e').and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?))) {
        Some((digits, power)) if !(-4..6).contains(&power) => format!("{digits}e{power:+03}"),
        _ => number.to_string(),
    }
}

/// The value as Sprig converts it to an integer. What is no number becomes 0.
pub(super) fn to_int(value: &Value) -> i64 {
    match value {
        Value::Int(number) => *number,
        Value::Float(number) => *number as i64,
        Value::Bool(flag) => i64::from(*flag),
        Value::String(text) => parsed_int(text).unwrap_or_default(),
        _ => 0,
    }
}

/// Reads an integer as Go's source code writes it, so that `010` is 8. Zeros after a decimal point are dropped.
fn parsed_int(text: &str) -> Option<i64> {
    let is_zero = |fraction: &str| !fraction.is_empty() && fraction.bytes().all(|digit| digit == b'0');
    let whole = text.split_once('.').filter(|(_, fraction)| is_zero(fraction)).map_or(text, |(whole, _)| whole);
    let digits = whole.strip_prefix(['-', '+']).unwrap_or(whole).to_lowercase().replace('_', "");
    let prefixes = [("0x", 16), ("0b", 2), ("0o", 8), ("0", 8), ("", 10)];
    let (digits, radix) =
        prefixes.into_iter().find_map(|(prefix, radix)| Some((digits.strip_prefix(prefix)?, radix)))?;
    let size = i64::from_str_radix(digits, radix).ok()?;
    if whole.starts_with('-') { size.checked_neg() } else { Some(size) }
}

pub(super) fn to_float(value: &Value) -> f64 {
    match value {
        Value::Float(number) => *number,
        Value::String(text) => text.parse().unwrap_or_default(),
        other => to_int(other) as f64,
    }
}

/// The texts of a list's items. Anything else counts as a list of itself, and nil is left out.
pub(super) fn to_strings(value: &Value) -> Vec<String> {
    let items = if let Value::List(items) = value { items } else { std::slice::from_ref(value) };
    items.iter().filter(|item| **item != Value::Nil).map(shown).collect()
}

/// The arguments of one of Go's printing functions, with floats as Go shows them. The library shows no exponent.
pub(super) fn for_printing(function: &str, arguments: &[Value]) -> Vec<Value> {
    let as_text = |value: &Value| Value::String(shown(value).into());
    if let ("printf", [format @ Value::String(verbs), rest @ ..]) = (function, arguments) {
        let verbs = verbs.replace("%%", "");
        let are_plain = verbs.split('%').skip(1).map(|verb| verb.starts_with('v')).chain(std::iter::repeat(false));
        let filled =
            rest.iter().zip(are_plain).map(|(one, is_plain)| if is_plain { as_text(one) } else { one.clone() });
        return [format.clone()].into_iter().chain(filled).collect();
    }
    // All but `println` put a space only between two arguments of which neither is a string.
    let (mut all, mut needs_space) = (Vec::new(), false);
    for argument in arguments {
        let is_spaced = function != "println" && !matches!(argument, Value::String(_));
        all.extend((needs_space && is_spaced).then(|| Value::String(" ".into())));
        all.push(if function == "printf" { argument.clone() } else { as_text(argument) });
        needs_space = is_spaced;
    }
    all
}
