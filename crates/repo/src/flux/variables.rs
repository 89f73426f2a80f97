//! Fills the variables of a Kustomization's `postBuild` into its objects.

use std::collections::BTreeMap;

use objects::Value;
use products::flux::{Keys, config_keys, provides_config};
use products::kubernetes::CONFIG_MAP;
use products::kubernetes::rollout::{Manifest, VariableFault, below};

use super::envsubst::{self, Lookup};
use crate::yaml;

const SWITCH: &str = "kustomize.toolkit.fluxcd.io/substitute";

/// The variables of one Kustomization.
#[derive(Default)]
pub(super) struct Variables {
    /// A value is `None` if it is secret or encrypted.
    values: BTreeMap<String, Option<String>>,
    /// Whether a source may set further variables.
    is_open: bool,
    /// Whether Flux surely substitutes, which it does not while no variable is set.
    is_sure: bool,
    /// The Kustomization's patches, which may hold variables that its parent was to fill in.
    patches: String,
}

/// Whether an object has opted out of substitution.
pub(super) fn is_exempt(body: &Value) -> bool {
    ["metadata.labels", "metadata.annotations"].iter().any(|place| body.at(place).get(SWITCH).as_str() == "disabled")
}

/// The ConfigMap or Secret that an entry of `substituteFrom` or `valuesFrom` names, or else what makes that Secret.
pub(super) fn provider<'m>(
    all: impl Iterator<Item = &'m Manifest>,
    entry: &Value,
    namespace: &str,
) -> Option<&'m Manifest> {
    all.filter(|one| provides_config(one, entry.str("kind"), namespace, entry.str("name"))).last()
}

impl Variables {
    /// `None` if Flux leaves the Kustomization's objects as they are. `given` has the values that the user has
    /// supplied.
    pub(super) fn of(
        kustomization: &Manifest,
        objects: &[&Manifest],
        given: &BTreeMap<String, String>,
    ) -> Option<Self> {
        let settings = kustomization.at("spec.postBuild");
        let is_sure = settings.str("substituteStrategy") == "Always" || !settings.get("substitute").as_map().is_empty();
        if !is_sure && settings.list("substituteFrom").is_empty() {
            return None;
        }
        let mut variables =
            Variables { is_sure, patches: kustomization.at("spec.patches").to_string(), ..Variables::default() };
        let known = |value: &Value| Some(value.as_str().replace('\n', "")).filter(|text| !text.starts_with("ENC["));
        for entry in settings.list("substituteFrom") {
            let source = provider(objects.iter().copied(), entry, kustomization.namespace());
            let Keys { names, is_complete } = source.map(config_keys).unwrap_or_default();
            variables.is_open |= !is_complete;
            variables.is_sure |= !names.is_empty() || (!is_complete && !entry.flag("optional"));
            let plain = source.filter(|source| source.kind() == CONFIG_MAP);
            let value = |name: &str| known(plain?.get("data").get(name));
            variables.values.extend(names.into_iter().map(|name| (name.to_owned(), value(name))));
        }
        let own = settings.get("substitute").as_map().iter();
        variables.values.extend(own.map(|(name, value)| (name.to_string(), known(value))));
        for (name, value) in given {
            variables.values.entry(name.clone()).or_default().get_or_insert_with(|| value.clone());
        }
        Some(variables)
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.values.keys().map(String::as_str)
    }

    /// The first name that Flux refuses for a variable.
    pub(super) fn invalid_name(&self) -> Option<&str> {
        let is_valid = |name: &str| {
            name.starts_with(|c: char| !c.is_ascii_digit())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        };
        self.names().find(|name| !is_valid(name))
    }

    fn lookup(&self, name: &str) -> Lookup<'_> {
        match self.values.get(name) {
            Some(Some(value)) => Lookup::Value(value),
            Some(None) => Lookup::Hidden,
            None if self.is_open || self.patches.contains(&format!("${{{name}}}")) => Lookup::Unknown,
            None => Lookup::Unset,
        }
    }

    /// The object with its variables filled in, and what is wrong with them, by the JSON pointer of each field.
    pub(super) fn fill(&self, body: &Value) -> (Value, Vec<(String, VariableFault)>) {
        let mut faults = Vec::new();
        let filled = mapped(body, "", &mut |text, pointer| {
            let (value, fault) = self.scalar(text);
            faults.extend(fault.filter(|_| self.is_sure).map(|fault| (pointer.to_owned(), fault)));
            value
        });
        (filled, faults)
    }

    /// Flux writes the object as YAML, fills in the text, and reads it again. So a value that was written without
    /// quotes can turn into a number or a list, or break the YAML.
    fn scalar(&self, text: &str) -> (Value, Option<VariableFault>) {
        let filled = envsubst::fill(text, &|name| self.lookup(name));
        let as_text = Value::from(filled.text.as_str());
        if filled.is_malformed {
            return (as_text, Some(VariableFault::Malformed));
        }
        if let Some(name) = filled.unset {
            let hint = objects::text::did_you_mean(&name, self.names());
            return (as_text, Some(VariableFault::Unset { name, hint }));
        }
        if filled.is_incomplete || filled.text == text || !yaml::needs_no_quotes(text) {
            return (as_text, None);
        }
        match yaml::parse(&format!("value: {}", filled.text)).as_deref() {
            Ok([document]) => (document.value.get("value").clone(), None),
            _ => (as_text, Some(VariableFault::BreaksYaml)),
        }
    }
}

/// The variables in an object that Flux does not fill in, each with the JSON pointer of its field.
pub(super) fn left_in(body: &Value) -> Vec<(String, String)> {
    let mut found = Vec::new();
    mapped(body, "", &mut |text, pointer| {
        let name = envsubst::fill(text, &|_| Lookup::Unset).unset;
        found.extend(name.filter(|_| !text.contains('\n')).map(|name| (pointer.to_owned(), name)));
        Value::Null
    });
    found
}

/// A copy in which each key and each text with a dollar sign is replaced. `change` is also given the JSON pointer.
fn mapped(value: &Value, pointer: &str, change: &mut dyn FnMut(&str, &str) -> Value) -> Value {
    match value {
        Value::Text(text) if text.contains('$') => change(text, pointer),
        Value::List(items) => Value::List(
            items.iter().enumerate().map(|(at, item)| mapped(item, &format!("{pointer}/{at}"), change)).collect(),
        ),
        Value::Map(entries) => {
            let mut changed = Vec::new();
            for (key, value) in entries.iter() {
                let pointer = below(pointer, key);
                let key = if key.contains('$') { change(key, &pointer).as_str().into() } else { key.clone() };
                changed.push((key, mapped(value, &pointer, change)));
            }
            Value::map(changed)
        }
        other => other.clone(),
    }
}
