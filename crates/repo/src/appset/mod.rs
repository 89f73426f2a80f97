//! The Applications that an ApplicationSet generates.

mod functions;
mod generators;

use std::path::PathBuf;

use model::Value;
use model::text::brief;

use crate::render::{Failure, merged};
use crate::yaml;
pub use functions::execute_template;

/// Far above any fleet that one set manages.
const MAX_APPS: usize = 10_000;

pub(crate) struct Expansion<'a> {
    pub(crate) set: &'a Value,
    /// The Secrets of the tree that register a cluster.
    pub(crate) clusters: &'a [Value],
    /// The folder of a repository, given a path that it should have.
    pub(crate) folder_of: &'a dyn Fn(&str, &str) -> Option<PathBuf>,
}

fn broken(why: impl Into<String>) -> Failure {
    Failure::Broken(why.into(), None)
}

impl Expansion<'_> {
    fn is_go(&self) -> bool {
        self.set.flag("spec.goTemplate")
    }

    /// The apps, and what kept some generators from giving theirs.
    pub(crate) fn applications(&self) -> (Vec<Value>, Vec<Failure>) {
        let (mut apps, mut failures) = (Vec::new(), Vec::new());
        for generator in self.set.list("spec.generators") {
            let own = generator
                .as_map()
                .iter()
                .map(|(_, settings)| settings.get("template"))
                .find(|template| !template.is_null());
            let template = own.map_or(self.set.at("spec.template").clone(), |own| {
                merged(self.set.at("spec.template"), &without_blanks(own))
            });
            let generated = self
                .parameters(generator, 0, &Value::Null)
                .and_then(|all| all.iter().map(|parameters| self.application(&template, parameters)).collect());
            match generated {
                Ok::<Vec<_>, _>(mut more) => apps.append(&mut more),
                Err(failure) => failures.push(failure),
            }
        }
        (apps, failures)
    }

    fn application(&self, template: &Value, parameters: &Value) -> Result<Value, Failure> {
        let mut app = self.filled(template, parameters)?;
        if let Some(patch) = self.set.text("spec.templatePatch") {
            let patch = yaml::parse(&self.text(patch, parameters)?)
                .map_err(|(_, why)| broken(format!("its templatePatch gives {why}")))?;
            let project = app.at("spec.project").clone();
            app = patch.iter().fold(app, |app, patch| merged(&app, &patch.value));
            app.get_mut("spec").into_iter().for_each(|spec| spec.set("project", project.clone()));
        }
        app.set("apiVersion", "argoproj.io/v1alpha1".into());
        app.set("kind", "Application".into());
        Ok(app)
    }

    /// Each text and each key is a template of its own.
    fn filled(&self, template: &Value, parameters: &Value) -> Result<Value, Failure> {
        Ok(match template {
            Value::Text(text) => self.text(text, parameters)?.as_str().into(),
            Value::List(items) => {
                Value::List(items.iter().map(|item| self.filled(item, parameters)).collect::<Result<_, _>>()?)
            }
            Value::Map(entries) => {
                let entry = |(key, value): &(_, Value)| {
                    Ok((self.text(AsRef::<str>::as_ref(key), parameters)?.into(), self.filled(value, parameters)?))
                };
                Value::map(entries.iter().map(entry).collect::<Result<_, Failure>>()?)
            }
            scalar => scalar.clone(),
        })
    }

    fn text(&self, template: &str, parameters: &Value) -> Result<String, Failure> {
        if !template.contains("{{") {
            return Ok(template.into());
        }
        if self.is_go() {
            let is_strict = self.set.strings("spec.goTemplateOptions").any(|option| option == "missingkey=error");
            return execute_template(template, parameters, is_strict).map_err(|why| {
                match model::text::between(&why, "function \"", "\" not defined") {
                    Some(name)
                        if template.contains(&format!(".{name}"))
                            || template.contains(&format!("{name} "))
                            || template.contains('|') =>
                    {
                        Failure::Gap(format!("its template uses the function {name}, which refloat does not have"))
                    }
                    _ => broken(format!("its template {} fails: {}", brief(template, 60), brief(&why, 200))),
                }
            });
        }
        // A key that is not there stays as it is written.
        let mut pieces = template.split("{{");
        let first = pieces.next().unwrap_or_default().to_owned();
        Ok(pieces.fold(first, |text, piece| {
            match piece.split_once("}}").map(|(key, rest)| (parameters.get(key.trim()), rest)) {
                Some((value, rest)) if !value.is_null() => format!("{text}{value}{rest}"),
                _ => format!("{text}{{{{{piece}"),
            }
        }))
    }
}

/// A generator's template must have all required fields, and those that it leaves empty do not override.
fn without_blanks(value: &Value) -> Value {
    let filled = value
        .as_map()
        .iter()
        .filter(|(_, value)| *value != "".into())
        .map(|(key, value)| (key.clone(), without_blanks(value)));
    if matches!(value, Value::Map(_)) { Value::map(filled.collect()) } else { value.clone() }
}

/// A name as Argo CD makes it fit for an object.
fn normalised(name: &str) -> String {
    let fit = name
        .to_lowercase()
        .chars()
        .map(|c| if c.is_ascii_alphanumeric() || c == '.' { c } else { '-' })
        .take(253)
        .collect::<String>();
    fit.trim_matches(['-', '.']).into()
}
