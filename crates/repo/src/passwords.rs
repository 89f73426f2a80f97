//! The passwords that Helm's values and Flux's variables spell out. A template can put one into any field, where
//! nothing but the value itself gives it away.

use std::collections::{BTreeSet, HashSet};

use objects::Value;
use objects::mask::is_name_of_secret;
use objects::schema::is_unfilled;
use products::kubernetes::CRD;
use products::kubernetes::rollout::{Tree, placeholder_in};

use crate::inputs::{file_lists, value_files};
use crate::yaml;

/// A shorter value would match by chance.
const MIN_LENGTH: usize = 6;
/// A key with such an ending holds a secret, and not the name of one.
const ENDINGS: [&str; 11] = [
    "password",
    "passwd",
    "passphrase",
    "token",
    "apikey",
    "accesskey",
    "privatekey",
    "clientsecret",
    "connectionstring",
    "dsn",
    "pwd",
];

/// The longest come first, since one may contain another.
pub struct Passwords(Vec<String>);

impl Passwords {
    pub fn of(trees: &[Tree]) -> Self {
        let manifests = || trees.iter().flat_map(Tree::places).map(|(_, manifest)| manifest);
        let mut found = BTreeSet::new();
        manifests().filter(|one| one.kind() != CRD).for_each(|one| collect(&one.body, &mut found));
        let lists = trees.iter().flat_map(|tree| &tree.apps).flat_map(file_lists);
        for file in lists.flat_map(value_files).collect::<HashSet<_>>() {
            collect_in_text(&yaml::read_text(file).unwrap_or_default(), &mut found);
        }
        // A value that is a part of some object's name is no secret, and reports need that name.
        found.retain(|value| !manifests().any(|one| one.name().contains(value.as_str()) || one.namespace() == value));
        let encoded = Vec::from_iter(found.iter().map(|value| data_encoding::BASE64.encode(value.as_bytes())));
        let mut all = Vec::from_iter(found.into_iter().chain(encoded));
        all.sort_by_key(|value| std::cmp::Reverse(value.len()));
        Passwords(all)
    }

    pub fn hide_in(&self, text: &mut String) {
        for password in &self.0 {
            if text.contains(password.as_str()) {
                *text = text.replace(password.as_str(), "…");
            }
        }
    }
}

fn collect_in_text(text: &str, found: &mut BTreeSet<String>) {
    yaml::parse(text).unwrap_or_default().iter().for_each(|document| collect(&document.value, found));
}

fn collect(value: &Value, found: &mut BTreeSet<String>) {
    for (key, inner) in value.as_map() {
        let name = if key.as_str() == "value" { value.str("name") } else { key.as_str() };
        match inner {
            Value::Text(text) if key.as_str() == "values" => collect_in_text(text, found),
            Value::Text(_) | Value::Number(_) if is_password(name, inner.as_str()) => {
                found.insert(inner.as_str().trim().to_owned());
            }
            _ => collect(inner, found),
        }
    }
    value.as_list().iter().for_each(|item| collect(item, found));
}

fn is_password(name: &str, value: &str) -> bool {
    if value.trim().len() < MIN_LENGTH {
        return false;
    }
    let plain = name.to_lowercase().replace(['-', '_'], "");
    let is_variable = !name.contains(char::is_lowercase) && is_name_of_secret(name);
    (is_variable || ENDINGS.iter().any(|ending| plain.ends_with(ending)))
        && !plain.contains(&value.to_lowercase())
        && !is_unfilled(value)
        && placeholder_in(value).is_none()
}
