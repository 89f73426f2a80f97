//! Changes the scratch copy of a chart, so that Helm renders it without its remote dependencies and without the values
//! that its installer would give.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use objects::Value;
use regex::Regex;

use super::program;
use crate::failure::Failure;
use crate::yaml::{self, read_text};

/// What is printed in place of a value that is not known.
const UNKNOWN: &str = "unknown";

static REQUIRED: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"\brequired\s+("(?:[^"\\]|\\.)*"|`[^`]*`)"#).ok());
static VALUE: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"\.Values((?:\.\w+)+)").ok());
static PRINTED: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"\{\{(-?)\s*\$?\.Values((?:\.\w+)+)\s*(?:\|\s*s?quote\s*)?(-?)\}\}").ok());

#[derive(Debug, Default)]
pub(super) struct StandIns {
    /// The templates that are parsed, but not rendered.
    pub(super) skipped: BTreeSet<PathBuf>,
    /// Whether a value that is absent must not stop a template.
    pub(super) lacks_values: bool,
    /// Whether a word is printed for each value that is blank.
    pub(super) fills_blanks: bool,
}

impl StandIns {
    /// `parts` are the files of the chart, each with its path within `copy`.
    pub(super) fn apply(&self, parts: &[(PathBuf, PathBuf)], copy: &Path) -> Result<(), Failure> {
        let mut values = document(&copy.join("values.yaml"));
        for (file, place) in parts {
            let path = copy.join(place);
            match place.file_name().and_then(|name| name.to_str()).unwrap_or_default() {
                "Chart.yaml" | "requirements.yaml" => program::write(&path, self_contained(&path).to_string())?,
                "values.schema.json" if self.lacks_values => program::write(&path, "{}")?,
                // Helm parses a template whose name starts with an underscore, and does not render it.
                name if self.skipped.contains(file) => {
                    _ = std::fs::rename(&path, path.with_file_name(format!("_{name}")))
                }
                _ if self.lacks_values && place.starts_with("templates") => {
                    let Ok(text) = read_text(file) else { continue };
                    for found in VALUE.iter().flat_map(|value| value.captures_iter(&text)) {
                        add_parents(&mut values, found[1].trim_start_matches('.'));
                    }
                    program::write(&path, self.undemanding(&text))?;
                }
                _ => {}
            }
        }
        if self.lacks_values && !values.is_null() {
            program::write(&copy.join("values.yaml"), values.to_string())?;
        }
        Ok(())
    }

    fn undemanding(&self, template: &str) -> String {
        let (Some(required), Some(printed)) = (&*REQUIRED, &*PRINTED) else { return template.into() };
        let text = required.replace_all(template, format!("default \"{UNKNOWN}\""));
        match self.fills_blanks {
            true => printed.replace_all(&text, format!("{{{{$1 .Values$2 | default \"{UNKNOWN}\" $3}}}}")).into_owned(),
            false => text.into_owned(),
        }
    }
}

fn document(file: &Path) -> Value {
    let documents = read_text(file).ok().and_then(|text| yaml::parse(&text).ok()).unwrap_or_default();
    documents.into_iter().next().unwrap_or_default().value
}

/// A chart's description without the dependencies that are not beside it. A library becomes an ordinary chart.
fn self_contained(file: &Path) -> Value {
    let mut description = document(file);
    let beside = file.with_file_name("charts").read_dir().into_iter().flatten().flatten();
    let beside: Vec<_> = beside.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    let is_there = |dependency: &&Value| beside.iter().any(|name| name.starts_with(dependency.str("name")));
    let dependencies = description.list("dependencies").iter().filter(is_there).cloned().collect();
    description.set("dependencies", Value::List(dependencies));
    // Written as JSON, a version such as 1.10 would be read as a number.
    for key in ["version", "appVersion"] {
        description.set(key, description.str(key).into());
    }
    if description.has("type") {
        description.set("type", "application".into());
    }
    description
}

/// Adds an empty map for each absent key that leads to a value, since Helm fails on a key below nothing.
fn add_parents(values: &mut Value, path: &str) {
    let Some((key, rest)) = path.split_once('.') else { return };
    if matches!(values, Value::Null | Value::Map(_)) && values.get(key).is_null() {
        values.set(key, Value::map(Vec::new()));
    }
    values.get_mut(key).into_iter().for_each(|below| add_parents(below, rest));
}

/// The values that a chart's templates print or require, and for which it has no default.
pub(crate) fn blank_values(chart: &Path) -> BTreeSet<String> {
    let (defaults, mut blanks) = (document(&chart.join("values.yaml")), BTreeSet::new());
    for entry in walkdir::WalkDir::new(chart.join("templates")).into_iter().flatten() {
        let text = read_text(entry.path()).unwrap_or_default();
        let printed = PRINTED.iter().flat_map(|printed| printed.captures_iter(&text)).filter_map(|found| found.get(2));
        let demanding = text.lines().filter(|line| line.contains("required ") || line.contains("printf "));
        let demanded = demanding.flat_map(|line| VALUE.iter().flat_map(move |value| value.captures_iter(line)));
        let paths =
            printed.chain(demanded.filter_map(|found| found.get(1))).map(|it| it.as_str().trim_start_matches('.'));
        let is_blank = |path: &&str| {
            let default = defaults.at(path);
            let is_empty = !matches!(default, Value::Map(_) | Value::List(_)) && default.as_str().is_empty();
            is_empty || products::kubernetes::rollout::placeholder_in(default.as_str()).is_some()
        };
        blanks.extend(paths.filter(is_blank).map(String::from));
    }
    blanks
}
