//! Which fields of a manifest may hold a secret, going by their place alone. Their values are never shown.

use crate::Value;
use crate::mask::scrub;

/// Everything below these keys is the content of a Secret or a ConfigMap.
const CONTENTS: [&str; 5] =
    ["data", "stringData", "binaryData", "literals", "kubectl.kubernetes.io/last-applied-configuration"];
/// These hold a program's environment or arguments.
const INPUTS: [&str; 8] = ["env", "envVars", "extraEnv", "extraEnvVars", "environment", "args", "extraArgs", "command"];
const SECRET_WORDS: [&str; 7] = ["passw", "passphrase", "pwd", "secret", "token", "credential", "connectionstring"];
const SECRET_ENDINGS: [&str; 4] = ["key", "pass", "auth", "dsn"];
/// A key with such an ending tells where a secret is kept, and does not hold it.
const REFERENCE_ENDINGS: [&str; 7] = ["name", "namespace", "kind", "type", "ref", "refs", "generator"];

/// Shorter values are more often plain words than secrets.
const MIN_LENGTH: usize = 6;

fn ends_with_any(key: &str, endings: &[&str]) -> bool {
    let key = key.to_lowercase();
    endings.iter().any(|ending| key.ends_with(ending))
}

fn names_a_secret(key: &str) -> bool {
    let has_word = crate::text::mentions(key, &SECRET_WORDS) || ends_with_any(key, &SECRET_ENDINGS);
    has_word && !ends_with_any(key, &REFERENCE_ENDINGS)
}

/// Whether the scalar at this path of a manifest may be secret. In the path, an item of a list has its index for a key.
pub fn is_sensitive(path: &[String]) -> bool {
    let has = |keys: &[&str]| path.iter().any(|key| keys.contains(&key.as_str()));
    let mut upwards = path.iter().rev().map(String::as_str);
    let (own, parent) = (upwards.next().unwrap_or_default(), upwards.next().unwrap_or_default());
    if has(&CONTENTS) {
        return true;
    }
    if ["name", "namespace", "kind"].contains(&own) || parent.ends_with("Ref") {
        return false;
    }
    let is_named_value = own == "value" && parent.parse::<usize>().is_ok();
    is_named_value || has(&INPUTS) || path.iter().any(|key| names_a_secret(key))
}

/// Like [`is_sensitive`], for a path that is given as a JSON pointer.
pub fn is_sensitive_at(pointer: &str) -> bool {
    is_sensitive(&crate::value::pointer_segments(pointer).collect::<Vec<_>>())
}

/// Masks a text that was made from a whole object, and hides the values of its spec that may be secret, and the
/// passwords in its status.
pub fn hide_in(text: &str, whole: &Value) -> String {
    let mut hidden = text.to_owned();
    hide_values(whole.get("spec"), &mut Vec::new(), &mut hidden);
    scrub(&without(&hidden, &passwords(whole.get("status")))).into_owned()
}

/// The object's status with the passwords of its spec hidden, if that has any.
pub(crate) fn status_without_passwords(whole: &Value) -> Option<Value> {
    fn rewrite(value: &Value, passwords: &[&str]) -> Value {
        match value {
            Value::Text(text) => without(text, passwords).as_str().into(),
            Value::List(items) => Value::List(items.iter().map(|item| rewrite(item, passwords)).collect()),
            Value::Map(entries) => {
                Value::map(entries.iter().map(|(key, inner)| (key.clone(), rewrite(inner, passwords))).collect())
            }
            other => other.clone(),
        }
    }
    let passwords = passwords(whole.get("spec"));
    (!passwords.is_empty() && whole.has("status")).then(|| rewrite(whole.get("status"), &passwords))
}

/// The values that surely are secrets, and not the name of one. A message may well have to name the others.
fn passwords(value: &Value) -> Vec<&str> {
    const ENDINGS: [&str; 8] =
        ["password", "passwd", "passphrase", "token", "apikey", "connectionstring", "dsn", "clientsecret"];
    let in_entries = value.as_map().iter().flat_map(|(key, inner)| match inner {
        Value::Text(text) if text.len() >= MIN_LENGTH && ends_with_any(key, &ENDINGS) => vec![text.as_str()],
        _ => passwords(inner),
    });
    in_entries.chain(value.as_list().iter().flat_map(passwords)).collect()
}

fn without(text: &str, passwords: &[&str]) -> String {
    passwords.iter().fold(text.to_owned(), |text, password| text.replace(password, "…"))
}

fn hide_values(value: &Value, path: &mut Vec<String>, text: &mut String) {
    let listed = value.as_list().iter().enumerate().map(|(index, item)| (index.to_string(), item));
    for (key, inner) in listed.chain(value.as_map().iter().map(|(key, inner)| (key.to_string(), inner))) {
        path.push(key);
        hide_values(inner, path, text);
        path.pop();
    }
    let own = value.as_str();
    if own.len() >= MIN_LENGTH && text.contains(own) && is_sensitive(path) {
        *text = text.replace(own, "…");
    }
}
