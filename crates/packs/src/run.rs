//! Evaluates the expressions and texts of packs for one object, and remembers those that gave no answer.

use std::collections::BTreeMap;

use objects::Value;
use objects::sensitive::hide_in;
use objects::text::brief;
use sandbox::{Error, Variables};

use crate::source::{Cel, Text};

/// An `each` looks at no more items than this.
const MAX_ITEMS: usize = 256;
const MAX_NAME_CHARACTERS: usize = 253;

pub(crate) struct Run<'a> {
    object: &'a Value,
    variables: Variables,
    /// The file whose expressions are being evaluated.
    pub(crate) path: &'a str,
    /// Why each expression gave no answer, by its file and line. A missing field is among these, and is no failure.
    pub(crate) unanswered: BTreeMap<(&'a str, u64), Error>,
}

impl<'a> Run<'a> {
    pub(crate) fn new(object: &'a Value) -> Self {
        let mut variables = Variables::default();
        variables.set("self", object);
        let complete = |condition: &Value| {
            let blanks = ["reason", "message"].map(|key| (key.into(), Value::from("")));
            let given = condition.as_map().iter().filter(|(_, value)| !value.is_null()).cloned();
            (condition.str("type").into(), Value::map(blanks.into_iter().chain(given).collect()))
        };
        variables.set("conditions", &Value::map(object.list("status.conditions").iter().map(complete).collect()));
        Run { object, variables, path: "", unanswered: BTreeMap::new() }
    }

    /// The expressions that failed, each with where it is and why.
    pub(crate) fn failures(&self) -> impl Iterator<Item = (String, String)> {
        let failed = self.unanswered.iter().filter(|(_, why)| !matches!(why, Error::MissingField(_)));
        failed.map(|((path, line), why)| {
            (format!("the expression at {path}:{line}"), hide_in(&why.to_string(), self.object))
        })
    }

    fn note<T>(&mut self, cel: &Cel, result: Result<T, Error>) -> Option<T> {
        result.map_err(|why| _ = self.unanswered.insert((self.path, cel.source.line), why)).ok()
    }

    fn has_been_stopped(&self, cel: &Cel) -> bool {
        let earlier = self.unanswered.get(&(self.path, cel.source.line));
        matches!(earlier, Some(Error::TooGreedy | Error::TooManySteps | Error::TooSlow))
    }

    fn value(&mut self, cel: &Cel) -> Option<Value> {
        let result = (!self.has_been_stopped(cel)).then(|| cel.compiled()?.evaluate(&self.variables))?;
        self.note(cel, result)
    }

    /// The answer of a condition, if it has one.
    pub(crate) fn answer(&mut self, cel: &Cel) -> Option<bool> {
        let result = (!self.has_been_stopped(cel)).then(|| cel.compiled()?.holds(&self.variables))?;
        self.note(cel, result)
    }

    /// A text to show to a person.
    pub(crate) fn message(&mut self, text: &Text) -> String {
        let mut message = String::new();
        for (literal, expression) in &text.parts {
            message += literal;
            message += &expression.as_ref().and_then(|cel| self.value(cel)).unwrap_or_default().to_string();
        }
        hide_in(message.trim().trim_end_matches(':'), self.object)
    }

    /// A text that names something. It has no value if any part of it is missing.
    pub(crate) fn name(&mut self, text: &Text) -> Option<String> {
        let mut name = String::new();
        for (literal, expression) in &text.parts {
            name += literal;
            if let Some(cel) = expression {
                name += self.value(cel)?.as_str();
            }
        }
        Some(brief(&objects::mask::mask(&name), MAX_NAME_CHARACTERS)).filter(|name| !name.is_empty())
    }

    /// What `make` gives for each item for which `when` holds, up to `limit` results. Without `each` there is one item.
    pub(crate) fn for_each<T>(
        &mut self,
        (each, when): (&Option<Cel>, &Option<Cel>),
        limit: usize,
        mut make: impl FnMut(&mut Self) -> Option<T>,
    ) -> Vec<T> {
        let items: Vec<Option<Value>> = match each.as_ref().map(|each| self.value(each).unwrap_or_default()) {
            None => vec![None],
            Some(Value::Map(entries)) => {
                let pair = |(key, value): &(_, Value)| {
                    Value::map(vec![("key".into(), Value::Text(Clone::clone(key))), ("value".into(), value.clone())])
                };
                entries.iter().map(pair).map(Some).collect()
            }
            Some(list) => list.as_list().iter().cloned().map(Some).collect(),
        };
        let mut results = Vec::new();
        for item in items.into_iter().take(MAX_ITEMS) {
            if let Some(item) = item {
                self.variables.set("item", &item);
            }
            if when.as_ref().is_none_or(|when| self.answer(when) == Some(true)) {
                results.extend(make(self));
            }
            if results.len() == limit {
                break;
            }
        }
        results
    }
}
