//! Writes a part of a manifest in the manner of YAML, with `…` for each value that may be secret.

use objects::mask::{is_name_of_secret, mask};
use objects::sensitive::is_sensitive;
use objects::text::{brief, has_word, mentions, pattern};
use objects::{Kind, Value, pointer_segments};
use products::kubernetes::push::without_hash;

use crate::redact::is_plain_key;
use crate::yaml;

const HIDDEN: &str = "…";
/// Below these keys lie Helm's values, or variables that may end up anywhere.
const VALUES: &str = "values valuesObject valuesInline valuesContent substitute";
/// Below these keys lie ciphertext and the contents of files.
const OPAQUE: &str = "encryptedData sops contents userData cloudInitNoCloud cloudInitConfigDrive";
/// How many times YAML may be embedded in a string of other YAML.
const MAX_EMBEDDINGS: usize = 4;
const MAX_LINE_CHARACTERS: usize = 300;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Secrecy {
    /// The field's path and the form of its value decide.
    ByPlace,
    /// Only the values that say what is deployed and where are shown.
    Values,
    Hidden,
}

/// A place in a manifest.
#[derive(Clone)]
pub(super) struct Field {
    /// The keys from the top down, with `0` for any item of a list.
    path: Vec<String>,
    /// The key as it is written, or `None` for an item of a list.
    key: Option<String>,
    secrecy: Secrecy,
    embeddings: usize,
    /// Whether the manifest is a CRD, whose schema names fields and holds no values.
    is_definition: bool,
    is_secret: bool,
}

impl Field {
    pub(super) fn top(kind: Kind<'_>) -> Self {
        let is_definition = kind == products::kubernetes::CRD;
        let is_secret = kind == products::kubernetes::SECRET;
        Field { path: Vec::new(), key: None, secrecy: Secrecy::ByPlace, embeddings: 0, is_definition, is_secret }
    }

    pub(super) fn item(&self) -> Field {
        let mut item = Field { key: None, ..self.clone() };
        item.path.push("0".into());
        item
    }

    /// The field under `key` in `map`, which is the value of this field.
    pub(super) fn entry(&self, map: &Value, key: &str) -> Field {
        let mut entry = Field { key: Some(key.into()), ..self.clone() };
        let is_parameter = self.path.ends_with(&["helm".into(), "parameters".into(), "0".into()]);
        match key {
            // The value of a JSON patch lands where its path says.
            "value" if map.has("op") && map.has("path") => {
                entry.path = pointer_segments(map.str("path")).collect();
                let strictest = entry.path.iter().map(|key| secrecy_below(key)).max();
                entry.secrecy = entry.secrecy.max(strictest.unwrap_or(Secrecy::Hidden));
            }
            "value" if is_parameter => {
                entry.path.extend(map.str("name").split('.').map(String::from));
                entry.secrecy = entry.secrecy.max(Secrecy::Values);
            }
            _ => {
                entry.path.push(key.into());
                let is_requirement = key == "values" && map.has("operator");
                entry.secrecy = entry.secrecy.max(if is_requirement { Secrecy::ByPlace } else { secrecy_below(key) });
            }
        }
        if self.is_secret && !is_harmless_in_secret(&self.path, key) {
            entry.secrecy = Secrecy::Hidden;
        }
        entry
    }

    pub(super) fn no_laxer_than(mut self, other: &Field) -> Field {
        self.secrecy = self.secrecy.max(other.secrecy);
        if other.path != self.path && other.is_hidden() {
            self.secrecy = Secrecy::Hidden;
        }
        self
    }

    pub(super) fn label(&self) -> String {
        brief(&mask(self.key.as_deref().unwrap_or_default()), MAX_LINE_CHARACTERS)
    }

    /// The innermost key that is not an index.
    fn last_key(&self) -> &str {
        self.path.iter().rev().find(|key| key.parse::<usize>().is_err()).map_or("", String::as_str)
    }

    fn is_sensitive(&self) -> bool {
        // A checksum of a Secret is put on pods to restart them, and the Secret could be guessed from it.
        let is_checksum =
            self.path.iter().any(|key| key == "annotations") && mentions(self.last_key(), &["checksum", "hash"]);
        self.secrecy == Secrecy::Hidden || is_sensitive(&self.path) || is_checksum || is_name_of_secret(self.last_key())
    }

    fn is_hidden(&self) -> bool {
        let is_schema = self.is_definition && self.path.iter().any(|key| key == "openAPIV3Schema");
        if is_schema && !has_word("default example", self.last_key()) {
            return false;
        }
        let is_amount = matches!(self.path.as_slice(), [.., above, _] if has_word("limits requests", above))
            && has_word("cpu memory storage", self.last_key());
        self.is_sensitive() || (self.secrecy == Secrecy::Values && !is_plain_key(self.last_key()) && !is_amount)
    }

    /// The YAML or JSON that a string holds, with the field that stands for it.
    pub(super) fn embedded(&self, value: &Value) -> Option<(Field, Value)> {
        let text = value.as_str().trim();
        let is_structured =
            text.contains('\n') || text.starts_with(['{', '[']) || has_word("patch values", self.last_key());
        if !is_structured || self.embeddings >= MAX_EMBEDDINGS || self.is_sensitive() || self.is_definition {
            return None;
        }
        // In Helm's values, any text may be a secret that only happens to parse, and then its keys would show.
        if self.secrecy == Secrecy::Values && !has_word(VALUES, self.last_key()) {
            return None;
        }
        let [document] = <[_; 1]>::try_from(yaml::parse(value.as_str()).ok()?).ok()?;
        let is_word = |key: &str| !key.contains(' ');
        let is_data = document.value.size() > 1 && document.value.as_map().iter().all(|(key, _)| is_word(key));
        is_data.then(|| (Field { embeddings: self.embeddings + 1, ..self.clone() }, document.value))
    }

    /// A scalar, with its line breaks.
    pub(super) fn scalar(&self, value: &Value) -> String {
        let text = match value {
            Value::Null => return "null".into(),
            Value::Bool(_) => return value.as_str().into(),
            _ => value.as_str(),
        };
        // A template that cannot be parsed may hold a whole Secret, or values under any name.
        let hides_more = text.contains("PRIVATE KEY")
            || has_word("patch templatePatch", self.last_key())
            || pattern!(r"(?m)^[\s-]*(?:data|stringData|env|args|values):").is_match(text);
        match text {
            "" => "\"\"".into(),
            _ if self.is_hidden() || hides_more => HIDDEN.into(),
            _ if self.last_key().to_lowercase().ends_with("name") => without_hash(&mask(text)),
            _ if matches!(value, Value::Text(_)) && (text.parse::<f64>().is_ok() || has_word("true false", text)) => {
                format!("\"{text}\"")
            }
            _ => mask(text).into_owned(),
        }
    }

    /// The field with its value: `key: value`, or `- value` for an item of a list.
    pub(super) fn lines(&self, value: &Value) -> Vec<String> {
        let lead = if self.key.is_some() { format!("{}:", self.label()) } else { "-".into() };
        let indented = |lines: Vec<String>| lines.into_iter().map(|line| format!("  {line}"));
        let inner: Vec<_> = match value {
            Value::Map(entries) if entries.is_empty() => return vec![format!("{lead} {{}}")],
            Value::List(items) if items.is_empty() => return vec![format!("{lead} []")],
            Value::Map(entries) => {
                entries.iter().flat_map(|(key, inner)| self.entry(value, key).lines(inner)).collect()
            }
            Value::List(items) => items.iter().flat_map(|item| self.item().lines(item)).collect(),
            scalar => {
                if let Some((field, parsed)) = self.embedded(scalar) {
                    return field.lines(&parsed);
                }
                let lines: Vec<_> = self.scalar(scalar).lines().map(shortened).collect();
                if let [line] = lines.as_slice() {
                    return vec![format!("{lead} {line}")];
                }
                return std::iter::once(format!("{lead} |")).chain(indented(lines)).collect();
            }
        };
        let mut lines: Vec<_> = indented(inner).collect();
        match lines.first_mut().filter(|_| self.key.is_none()) {
            Some(first) => first.replace_range(..1, "-"),
            None => lines.insert(0, lead),
        }
        lines
    }
}

/// A slip in a name or in the indentation can put a Secret's values anywhere, so only these fields are shown.
fn is_harmless_in_secret(above: &[String], key: &str) -> bool {
    match above {
        [] => has_word("apiVersion kind metadata type immutable", key),
        [_] => has_word("name generateName namespace labels annotations finalizers", key),
        [_, part] if part == "labels" => true,
        _ => mentions(key, &["argoproj.io/", "helm.sh/", "fluxcd.io/"]),
    }
}

fn secrecy_below(key: &str) -> Secrecy {
    match key {
        _ if has_word(OPAQUE, key) => Secrecy::Hidden,
        _ if has_word(VALUES, key) => Secrecy::Values,
        _ => Secrecy::ByPlace,
    }
}

fn shortened(line: &str) -> String {
    if line.len() > MAX_LINE_CHARACTERS { brief(line, MAX_LINE_CHARACTERS) } else { line.into() }
}
