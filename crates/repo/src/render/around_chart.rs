//! Checks all that is local in a chart whose dependencies or values are not at hand, and the values for a remote chart.

use std::path::{Path, PathBuf};

use objects::Value;

use super::environment::expanded_path;
use super::stand_ins::StandIns;
use super::syntax::{kustomize_accepts, syntax_error};
use super::{Output, Renderer, Rendering, Request};
use crate::failure::{Broken, Failure, Missing, Skipped};
use crate::yaml::{self, read_text};

/// How often Helm runs on one chart, with one more template left out each time.
const MAX_ATTEMPTS: usize = 10;

/// The `valueFiles` of a source.
#[derive(Default)]
struct ValueFiles {
    /// The entries that are at hand, and their files.
    names: Vec<String>,
    files: Vec<PathBuf>,
    failures: Vec<Failure>,
}

impl Renderer<'_> {
    /// `failure` is why the chart could not be rendered as it is.
    pub(super) fn around_chart(&self, folder: Option<&Path>, request: &Request, failure: Failure) -> Rendering {
        let values = self.value_files(folder, request);
        let own = folder.into_iter().flat_map(|folder| ["Chart.yaml", "values.yaml"].map(|name| folder.join(name)));
        let own = own.filter(|file| self.checkout.holds(file));
        let errors = own.chain(values.files.iter().cloned()).filter_map(|file| syntax_error(&file));
        let mut errors: Vec<_> = errors.map(|error| self.confirmed(error)).filter(|it| !it.is_skipped()).collect();
        errors.extend(inline_error(request.source.str("helm.values")));
        if !errors.is_empty() {
            errors.extend(Some(failure).filter(Failure::is_skipped));
            return Err(errors);
        }
        let Some(folder) = folder else {
            // A value file that is not at hand lies in the remote chart.
            let missing = values.failures.into_iter().filter(|other| !other.is_skipped());
            let failures = if failure.is_skipped() { missing.chain([failure]).collect() } else { vec![failure] };
            return Ok(Output { files: values.files.into(), failures, ..Output::default() });
        };

        let given = &self.checkout.options.given.charts;
        let has_only_defaults = request.app.is_empty() && !given.contains_key(&self.checkout.shown(folder));
        let mut failures = values.failures;
        let lacks_values = has_only_defaults || !failures.is_empty() || uses_values_of_dependency(folder);
        match &failure {
            Failure::Skipped(Skipped::RemoteDependency | Skipped::Fetch { .. }) => failures.push(failure.clone()),
            Failure::Skipped(Skipped::UnmappedValueFile { .. })
            | Failure::Missing(Missing::ValueFile { .. } | Missing::ValueFiles { .. }, _) => {}
            Failure::Broken(Broken::Helm { message }, _) if message.contains("library charts") => {}
            Failure::Broken(why @ (Broken::Helm { .. } | Broken::ChartOutput(_)), _)
                if has_only_defaults && !is_mistake_of_template(why) =>
            {
                failures.push(Skipped::ChartNeedsValues.into());
                // A misspelt value fails in the same way as one that the installer gives.
                failures.extend(why.to_string().contains("nil pointer").then(|| failure.clone()));
            }
            _ => return Err(vec![failure]),
        }
        let mut request = request.clone();
        if let Some(helm) = request.source.get_mut("helm") {
            helm.set("valueFiles", values.names.iter().collect());
        }
        self.with_stand_ins(folder, &request, StandIns { lacks_values, ..StandIns::default() }, failures)
    }

    fn value_files(&self, folder: Option<&Path>, request: &Request) -> ValueFiles {
        let (settings, mut found) = (request.source.get("helm"), ValueFiles::default());
        let is_optional = settings.flag("ignoreMissingValueFiles");
        for name in settings.strings("valueFiles") {
            match self.value_file(&expanded_path(name, request), folder, request, is_optional) {
                Ok(mut files) => {
                    found.names.push(name.into());
                    found.files.append(&mut files);
                }
                Err(failure) => found.failures.push(failure),
            }
        }
        found
    }

    /// Renders as many of the chart's templates as can be, and adds those that are wrong in themselves to `failures`.
    fn with_stand_ins(
        &self,
        folder: &Path,
        request: &Request,
        mut stand_ins: StandIns,
        mut failures: Vec<Failure>,
    ) -> Rendering {
        for _ in 0..MAX_ATTEMPTS {
            let (why, position) = match self.template(Some(folder), request, Some(&stand_ins)) {
                Ok(output) => {
                    let files =
                        output.files.iter().filter(|file| !stand_ins.skipped.contains(*file)).cloned().collect();
                    return Ok(Output { files, failures, lacks_values: stand_ins.lacks_values, ..output });
                }
                Err(Failure::Broken(why, position)) => (why, position),
                Err(other) => {
                    failures.push(other);
                    break;
                }
            };
            // A blank value can spoil the YAML around it, as in `image: :`.
            if why.is_syntax_error() && !why.is_parse_error() && stand_ins.lacks_values && !stand_ins.fills_blanks {
                stand_ins.fills_blanks = true;
                continue;
            }
            let template = position.as_ref().map(|(file, _)| file.clone()).filter(|_| !why.is_parse_error());
            if why.is_syntax_error() {
                failures.push(Failure::Broken(why, position));
            }
            if !template.is_some_and(|template| stand_ins.skipped.insert(template)) {
                break;
            }
        }
        Err(failures)
    }
}

/// Whether the chart would fail in this way with any values.
fn is_mistake_of_template(why: &Broken) -> bool {
    let is_own = |message: &str| message.contains("no template") || message.contains("chart.metadata");
    why.is_parse_error() || matches!(why, Broken::Helm { message } if is_own(message))
}

fn inline_error(values: &str) -> Option<Failure> {
    let source = yaml::parse(values).err().filter(|_| !kustomize_accepts(values))?;
    Some(Broken::Syntax { file: "its helm.values".into(), source }.into())
}

/// Whether the chart's own templates read values whose defaults are in one of its dependencies.
fn uses_values_of_dependency(chart: &Path) -> bool {
    let description = yaml::parse_values(&read_text(&chart.join("Chart.yaml")).unwrap_or_default()).unwrap_or_default();
    let dependencies: Vec<&Value> = description.iter().flat_map(|chart| chart.list("dependencies")).collect();
    let templates = walkdir::WalkDir::new(chart.join("templates")).into_iter().flatten();
    templates.filter_map(|entry| read_text(entry.path()).ok()).any(|text| {
        dependencies.iter().any(|one| {
            let name = one.text("alias").unwrap_or(one.str("name"));
            one.has("import-values")
                || text.contains(&format!(".Values.{name}"))
                || text.contains(&format!(".Values \"{name}\""))
        })
    })
}
