//! Walks an object and its schema side by side.

use std::collections::HashSet;

use objects::Value;
use objects::schema::{Misfit, Mismatch, Origin, Verdict, holds_unfilled, is_unfilled};
use objects::sensitive::is_sensitive;
use objects::text::{brief, did_you_mean, enumerate_up_to, has_word, is_slip};
use sandbox::Variables;

use crate::hints::{self, Level};
use crate::schema::{Field, Presence, Schema, Shape};
use crate::{built_in, rules};

#[derive(Clone, Copy)]
enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

struct Walk<'a> {
    verdict: Verdict,
    kubernetes: Option<u32>,
    path: Vec<Step<'a>>,
    levels: Vec<Level<'a>>,
    /// How many of the enclosing lists are replaced as a whole when they are applied.
    atomic_lists: usize,
    /// How many values were refused so far. The rules above such a value are not run.
    refusals: usize,
}

pub(crate) fn judge(object: &Value, schema: &Schema, origin: Origin, kubernetes: Option<u32>) -> Verdict {
    let verdict = Verdict { origin, ..Verdict::default() };
    let mut walk = Walk { verdict, kubernetes, path: Vec::new(), levels: Vec::new(), atomic_lists: 0, refusals: 0 };
    walk.value(object, schema);
    walk.verdict
}

impl<'a> Walk<'a> {
    fn keys(&self) -> Vec<String> {
        let key = |step: &Step<'_>| match step {
            Step::Key(key) => (*key).to_owned(),
            Step::Index(index) => index.to_string(),
        };
        self.path.iter().map(key).collect()
    }

    fn is_below(&self, top: &str) -> bool {
        matches!(self.path.first(), Some(Step::Key(key)) if *key == top)
    }

    /// Whether the place is read into the types of Kubernetes, where an empty value is the same as none.
    fn is_native(&self) -> bool {
        self.verdict.origin == Origin::Kubernetes || self.is_below("metadata")
    }

    fn report(&mut self, misfit: Misfit, is_sure: bool) {
        // The API server discards the status of what is applied, once it has read it.
        let is_status = self.is_below("status");
        if is_status && matches!(misfit, Misfit::Missing | Misfit::Defaulted | Misfit::Inconsistent(_)) {
            return;
        }
        self.refusals += usize::from(!is_status && !matches!(misfit, Misfit::Unknown(_) | Misfit::Defaulted));
        let pointer = self.keys().iter().map(|key| format!("/{}", key.replace('~', "~0").replace('/', "~1"))).collect();
        self.verdict.mismatches.push(Mismatch { pointer, misfit, is_sure: is_sure && !is_status });
    }

    /// Reports a scalar that is refused, and shows it unless it may be secret.
    fn refuse(&mut self, value: &Value, demand: &str, is_sure: bool) {
        let text = match value.as_str() {
            shown if shown.is_empty() || is_sensitive(&self.keys()) => demand.into(),
            shown => format!("is {}, and {demand}", brief(shown, 80)),
        };
        self.report(Misfit::Refused(text), is_sure);
    }

    fn at(&mut self, step: Step<'a>, act: impl FnOnce(&mut Self)) {
        self.path.push(step);
        act(self);
        self.path.pop();
    }

    fn value(&mut self, value: &'a Value, schema: &'a Schema) {
        if !schema.shape.fits(value) {
            return self.wrong_shape(value, schema);
        }
        let before = self.refusals;
        match value {
            Value::Map(_) => self.object(value, schema),
            Value::List(items) => self.list(items, schema),
            _ => self.scalar(value, schema),
        }
        let has_more = schema.keywords.is_some() || !schema.rules.is_empty();
        if has_more && self.refusals == before && !self.is_below("status") {
            self.constraints(value, schema);
        }
    }

    fn wrong_shape(&mut self, value: &Value, schema: &Schema) {
        // Without quotes, YAML reads a template's `{{ name }}` as a map within a map.
        if is_unfilled(value.as_str()) || value.as_map().iter().any(|(key, _)| key.starts_with('{')) {
            return;
        }
        match (schema.shape, value) {
            (Shape::Text, Value::Bool(_) | Value::Number(_))
                if schema.options.is_empty() && is_quotable(value, schema) =>
            {
                self.report(Misfit::Unquoted, true);
            }
            (Shape::Text, Value::Number(_)) if schema.options.is_empty() => self.scalar_of_form(value, schema),
            (wanted, _) => {
                let text = format!("is {}, and must be {}", Shape::of(value).noun(), wanted.noun());
                self.report(Misfit::Refused(text), true);
            }
        }
    }

    fn scalar_of_form(&mut self, value: &Value, schema: &Schema) {
        if let Some(form) = schema.form {
            self.refuse(value, &format!("must be {}", form.description), true);
        }
    }

    fn scalar(&mut self, value: &Value, schema: &Schema) {
        let text = value.as_str();
        if text.is_empty() && self.verdict.origin != Origin::DeployedCrd && schema.shape != Shape::NumberOrText {
            return;
        }
        let is_text = matches!(value, Value::Text(_));
        if !schema.options.is_empty() && schema.options.iter().all(|option| option.as_str() != text) {
            if !is_unfilled(text) {
                self.not_an_option(value, schema);
            }
        } else if is_text && schema.form.is_some_and(|form| !(form.accepts)(text)) {
            if !is_unfilled(text) && (!text.is_empty() || schema.shape == Shape::NumberOrText) {
                self.scalar_of_form(value, schema);
            }
        } else if let Some(range) = schema.range.as_ref().filter(|_| !is_text)
            && !objects::number(text).and_then(|number| number.as_i64()).is_some_and(|number| range.contains(&number))
        {
            self.refuse(value, &format!("must be from {} to {}", range.start(), range.end()), true);
        }
    }

    fn not_an_option(&mut self, value: &Value, schema: &Schema) {
        let options = schema.options.iter().map(Value::as_str).filter(|option| !option.is_empty());
        match options.clone().find(|option| is_slip(value.as_str(), option)) {
            Some(meant) => self.refuse(value, &format!("is none of its options; did you mean {meant}?"), true),
            // Another release of an operator may have more options.
            None => {
                let is_sure = self.is_native() || self.verdict.origin == Origin::DeployedCrd;
                self.refuse(value, &format!("must be one of {}", enumerate_up_to(8, options)), is_sure);
            }
        }
    }

    fn list(&mut self, items: &'a [Value], schema: &'a Schema) {
        let Some(inner) = &schema.inner else { return };
        let is_atomic = schema.unique_by.as_ref().is_none_or(Vec::is_empty);
        let mut seen = HashSet::new();
        self.atomic_lists += usize::from(is_atomic);
        for (index, item) in items.iter().enumerate() {
            self.at(Step::Index(index), |walk| {
                match item {
                    Value::Null if walk.is_native() => walk.absent_fields(item, inner),
                    Value::Null if inner.is_nullable || !inner.default.is_null() => {}
                    _ => walk.value(item, inner),
                }
                if let Some(keys) = &schema.unique_by
                    && identity(item, inner, keys).is_some_and(|identity| !seen.insert(identity))
                {
                    let what = if keys.is_empty() { "value".into() } else { keys.join(" and ") };
                    walk.report(Misfit::Refused(format!("has the same {what} as an earlier item")), true);
                }
            });
        }
        self.atomic_lists -= usize::from(is_atomic);
    }

    fn object(&mut self, object: &'a Value, schema: &'a Schema) {
        self.levels.push(Level { schema, depth: self.path.len() });
        for (key, value) in object.as_map() {
            self.at(Step::Key(key), |walk| match (schema.fields.get(key.as_str()), &schema.inner) {
                (Some(field), _) => walk.field(value, field),
                (None, Some(inner)) => {
                    if let Some(form) = schema.form.filter(|form| !(form.accepts)(key) && !is_unfilled(key)) {
                        walk.report(
                            Misfit::Refused(format!("is no valid key, which must be {}", form.description)),
                            true,
                        );
                    } else if !value.is_null() {
                        walk.value(value, inner);
                    }
                }
                (None, None) if let Some(place) = walk.home_without_schema(key, object) => {
                    walk.report(Misfit::Unknown(format!(", which belongs {place}")), false);
                }
                (None, None) if schema.is_open => {}
                (None, None) => walk.unknown(key, object, schema),
            });
        }
        self.absent_fields(object, schema);
        self.levels.pop();
    }

    /// Where a field belongs that has slipped into or out of the metadata, in a kind of which only that is known.
    fn home_without_schema(&self, key: &str, object: &Value) -> Option<&'static str> {
        let is_of_metadata = || has_word("annotations labels namespace finalizers", key);
        match self.path.len() {
            _ if self.verdict.origin != Origin::Nowhere || object.get(key).is_null() => None,
            // A kind without a spec has its own fields at the top, and those may have any name.
            1 if is_of_metadata() && object.has("metadata") && object.has("spec") => Some("under metadata"),
            2 if self.is_below("metadata") && key == "spec" => Some("at the top"),
            2 if self.is_below("metadata") && key.contains('/') => {
                Some("under metadata.annotations or metadata.labels")
            }
            _ => None,
        }
    }

    fn field(&mut self, value: &'a Value, field: &'a Field) {
        if value.is_null() {
            return;
        }
        if self.kubernetes.is_some_and(|minor| minor < field.since) {
            return self.report(Misfit::Unknown(format!(", which came with Kubernetes 1.{}", field.since)), false);
        }
        self.value(value, &field.schema);
    }

    fn absent_fields(&mut self, object: &Value, schema: &'a Schema) {
        for (key, field) in &schema.fields {
            let has_default = !field.schema.default.is_null();
            let is_wanted = match field.presence {
                _ if has_default => self.atomic_lists > 0,
                Presence::Optional => false,
                Presence::Required | Presence::Expected => true,
                Presence::ExpectedUntil(last) => self.kubernetes.is_some_and(|minor| minor <= last),
            };
            if !is_wanted {
                continue;
            }
            let is_required = field.presence == Presence::Required;
            let is_absent = match object.get(key) {
                Value::Null => !field.schema.is_nullable || object.as_map().iter().all(|(own, _)| own != key),
                Value::Text(text) => text.is_empty() && is_required && self.is_native(),
                Value::List(items) => items.is_empty() && is_required && self.is_native(),
                _ => false,
            };
            // A field that is misspelt is reported once, as unknown.
            let is_misspelt = || {
                let is_meant = |own: &str| !schema.fields.contains_key(own) && is_slip(own, key);
                !schema.is_open && object.as_map().iter().any(|(own, _)| is_meant(own))
            };
            if is_absent && has_default {
                self.at(Step::Key(key), |walk| walk.report(Misfit::Defaulted, true));
            } else if is_absent && is_misspelt() {
                self.refusals += 1;
            } else if is_absent {
                self.at(Step::Key(key), |walk| walk.report(Misfit::Missing, is_required));
            }
        }
    }

    fn unknown(&mut self, key: &str, object: &Value, schema: &Schema) {
        let (value, origin, is_top) = (object.get(key), self.verdict.origin, self.path.len() == 1);
        // SOPS removes its own field as it decrypts, and a key with `$` is a directive of a patch.
        if (is_top && key == "sops") || key.starts_with(['$', '{']) || is_unfilled(key) {
            return;
        }
        if let Some(meant) = hints::slip(key, object, schema) {
            return self.report(Misfit::Unknown(format!("; did you mean {meant}?")), true);
        }
        // A file that only looks like a manifest may have any metadata, and a null is dropped unseen.
        if origin == Origin::Nowhere || (value.is_null() && !self.is_native() && !is_top) {
            return;
        }
        let is_fixed = self.is_below("metadata") || (is_top && !key.starts_with(['.', '_']) && !key.starts_with("x-"));
        let is_known_release = origin == Origin::Kubernetes && self.kubernetes.is_some_and(built_in::covers);
        let Some(home) = hints::home(key, value, &self.levels) else {
            let hint = did_you_mean(key, schema.fields.keys().map(String::as_str));
            return self.report(Misfit::Unknown(hint), (is_fixed || is_known_release) && !value.is_null());
        };
        let mut place = self.keys();
        place.truncate(home.depth);
        place.extend(home.below);
        let place = if place.is_empty() { "at the top".into() } else { format!("under {}", place.join(".")) };
        let is_sure = is_fixed || home.is_near || matches!(origin, Origin::Kubernetes | Origin::DeployedCrd);
        self.report(Misfit::Unknown(format!(", which belongs {place}")), is_sure && !value.is_null());
    }

    fn constraints(&mut self, value: &Value, schema: &Schema) {
        let keywords = schema.keywords.as_ref();
        match keywords.and_then(|keywords| keywords.misfit(&schema.settled(value, str::to_owned))) {
            Some(_) if holds_unfilled(value) => return,
            Some(Misfit::Refused(demand)) => return self.refuse(value, &demand, true),
            Some(other) => return self.report(other, true),
            None if schema.rules.is_empty() => return,
            None => {}
        }
        let mut variables = Variables::default();
        variables.set("self", &rules::with_plain_names(&schema.settled(value, rules::escaped)));
        for rule in &schema.rules {
            match rule.holds(&variables) {
                Some(true) => {}
                Some(false) if holds_unfilled(value) => {}
                Some(false) => {
                    self.report(Misfit::Inconsistent(format!("breaks a rule of its CRD: {}", rule.message)), true);
                }
                None => self.verdict.rules_not_run += 1,
            }
        }
    }
}

/// Whether quotes would make the scalar right.
fn is_quotable(value: &Value, schema: &Schema) -> bool {
    matches!(value, Value::Bool(_)) || schema.form.is_none_or(|form| (form.accepts)(value.as_str()))
}

/// What tells an item from the others of its list. `None` if the item does not say.
fn identity<'v>(item: &'v Value, schema: &'v Schema, keys: &[String]) -> Option<Vec<&'v Value>> {
    let part = |key: &String| {
        let default = schema.fields.get(key).map(|field| &field.schema.default);
        [Some(item.get(key)), default].into_iter().flatten().find(|part| !part.as_str().is_empty())
    };
    if keys.is_empty() { Some(vec![item]) } else { keys.iter().map(part).collect() }
}
