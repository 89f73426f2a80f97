//! The Applications that an ApplicationSet generates.

mod generators;

use std::path::PathBuf;

use objects::Value;

use crate::failure::{Broken, Failure, Skipped};
use crate::render::merged;
use crate::template::{TemplateError, execute_template, normalised};
use crate::yaml;

/// The most apps that one generator may make. No real ApplicationSet comes near it.
const MAX_APPS: usize = 10_000;

/// An ApplicationSet, with what is needed to work out its apps.
pub(crate) struct Expansion<'a> {
    pub(crate) set: &'a Value,
    /// The Secrets of the tree that register a cluster.
    pub(crate) clusters: &'a [Value],
    /// Finds the local folder for a repository's URL. The second argument is a path that the repository should contain.
    pub(crate) folder_of: &'a dyn Fn(&str, &str) -> Option<PathBuf>,
}

/// What refloat cannot compute or cannot know is not held against the repository.
fn template_failure(template: &str, parameters: &Value, error: TemplateError) -> Failure {
    let is_unregistered = parameters.has("nameNormalized") && parameters.at("metadata.labels").as_map().is_empty();
    match error {
        TemplateError::Unsupported(name) => Skipped::UnknownFunction { name }.into(),
        _ if is_unregistered && template.contains(".metadata") && error.is_due_to_parameters() => {
            Skipped::UnregisteredCluster.into()
        }
        _ => Broken::Template { template: template.into(), source: std::sync::Arc::new(error) }.into(),
    }
}

impl Expansion<'_> {
    fn is_go(&self) -> bool {
        self.set.flag("spec.goTemplate")
    }

    /// Returns the generated apps, and the failures of the generators that gave none.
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
            let patch = yaml::parse(&self.text(patch, parameters)?).map_err(Broken::TemplatePatch)?;
            let project = app.at("spec.project").clone();
            app = patch.iter().fold(app, |app, patch| merged(&app, &patch.value));
            // Argo CD does not let a patch change the project.
            if let Some(spec) = app.get_mut("spec") {
                spec.set("project", project);
            }
        }
        app.set("apiVersion", "argoproj.io/v1alpha1".into());
        app.set("kind", "Application".into());
        Ok(app)
    }

    /// Fills in the parameters throughout a value. Argo CD treats each string and each key as a separate template.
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
            return execute_template(template, parameters, is_strict)
                .map_err(|error| template_failure(template, parameters, error));
        }
        // Without `goTemplate`, a placeholder whose key is unknown stays as it is written.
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

/// Drops the empty strings from a generator's own template. It has to list all required fields, and Argo CD does not
/// let the empty ones override the set's template.
fn without_blanks(value: &Value) -> Value {
    let filled = value
        .as_map()
        .iter()
        .filter(|(_, value)| *value != "".into())
        .map(|(key, value)| (key.clone(), without_blanks(value)));
    if matches!(value, Value::Map(_)) { Value::map(filled.collect()) } else { value.clone() }
}
