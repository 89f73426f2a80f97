//! Renders a chart with `helm template`, and passes the values in the same order as Argo CD.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::capabilities::{Capabilities, is_refusal};
use super::environment::{expanded, expanded_path};
use super::files::{files_under, hint};
use super::program::{self, Ending};
use super::stand_ins::StandIns;
use super::values_schema::refers_outside;
use super::{Object, Output, Renderer, Rendering, Request};
use crate::checkout::tidied;
use crate::failure::{Broken, Failure, Missing, Skipped};
use crate::redact::hide_quoted_values;
use crate::yaml::{self, read_text};
use objects::Value;

/// A file of a chart, and its path within the chart.
type Part = (PathBuf, PathBuf);

/// The start of Helm's command line, up to the values.
fn release_arguments(request: &Request) -> Vec<OsString> {
    let settings = request.source.get("helm");
    let namespace = settings.text("namespace").unwrap_or(&request.namespace);
    let default_release = if request.app.is_empty() { "release" } else { &request.app };
    let release = settings.text("releaseName").unwrap_or(default_release);
    let mut arguments = vec!["template".to_owned(), format!("--name-template={release}")];
    if !namespace.is_empty() {
        arguments.push(format!("--namespace={namespace}"));
    }
    if !settings.flag("skipCrds") {
        arguments.push("--include-crds".into());
    }
    if settings.flag("skipSchemaValidation") {
        arguments.push("--skip-schema-validation".into());
    }
    arguments.into_iter().map(OsString::from).collect()
}

/// The `--set` for one of the app's parameters. As in Argo CD, commas are escaped unless the value is a list in braces.
fn set_argument(parameter: &Value, request: &Request) -> OsString {
    let flag = if parameter.flag("forceString") { "--set-string" } else { "--set" };
    let mut value = expanded(parameter.str("value"), request);
    if !(value.starts_with('{') && value.ends_with('}')) {
        value = value.replace("\\,", ",").replace(',', "\\,");
    }
    format!("{flag}={}={value}", parameter.str("name")).into()
}

/// The arguments that name a chart in a chart repository or an OCI registry.
fn remote_chart_arguments(source: &Value) -> Vec<String> {
    let (url, name) = (source.str("repoURL"), source.str("chart"));
    let version = format!("--version={}", source.str("targetRevision"));
    if url.starts_with("http") {
        vec![format!("--repo={url}"), version, "--".into(), name.into()]
    } else {
        vec![version, format!("oci://{}/{name}", url.trim_start_matches("oci://"))]
    }
}

/// The file in the repository for a path as Helm prints it, which starts with the chart's name.
fn source_file(parts: &[Part], printed: &str) -> Option<PathBuf> {
    let (_, within_chart) = printed.split_once('/')?;
    parts.iter().find(|(_, place)| place == Path::new(within_chart)).map(|(file, _)| file.clone())
}

/// Places Helm's error at the first `file:line` of the chart that it names.
fn helm_failure(message: String, parts: &[Part], cluster: &Capabilities) -> Failure {
    let position = message.split([' ', '(', ')']).find_map(|word| {
        let mut pieces = word.split(':');
        let file = source_file(parts, pieces.next()?)?;
        Some((file, pieces.next().and_then(|line| line.parse().ok()).unwrap_or(1)))
    });
    if cluster.may_explain(&message, position.as_ref()) {
        return Skipped::ClusterUnknown { message }.into();
    }
    Failure::Broken(Broken::Helm { message }, position)
}

/// Runs Helm for the likeliest cluster. If a template refuses that one, the others are tried.
fn run_for(cluster: &Capabilities, run: impl Fn(&[String]) -> Result<Ending, Failure>) -> Result<Ending, Failure> {
    let attempts = cluster.attempts();
    let first = run(attempts.first().map_or(&[], |flags| flags))?;
    if matches!(&first, Ending::Failed { message } if is_refusal(message)) {
        for flags in attempts.iter().skip(1) {
            if let success @ Ending::Succeeded { .. } = run(flags)? {
                return Ok(success);
            }
        }
    }
    Ok(first)
}

impl Renderer<'_> {
    /// `folder` is `None` for a chart from a chart repository.
    pub(super) fn chart(&self, folder: Option<&Path>, request: &Request) -> Rendering {
        match self.template(folder, request, None) {
            Err(failure) if self.is_thorough => self.around_chart(folder, request, failure),
            rendered => rendered.map_err(|failure| vec![failure]),
        }
    }

    pub(super) fn template(
        &self,
        folder: Option<&Path>,
        request: &Request,
        stand_ins: Option<&StandIns>,
    ) -> Result<Output, Failure> {
        let (source, settings) = (&request.source, request.source.get("helm"));
        let (parts, needs_download) =
            folder.map_or(Ok((Vec::new(), true)), |folder| self.parts(folder, Path::new(""), 0))?;
        let needs_download = needs_download && stand_ins.is_none();
        if needs_download && !self.checkout.options.fetch {
            return Err(match source.text("chart") {
                Some(chart) => Skipped::RemoteChart { chart: chart.into() }.into(),
                None => Skipped::RemoteDependency.into(),
            });
        }
        let helm = program::find("helm").ok_or(Skipped::NoHelm)?;
        let mut value_files = Vec::new();
        for name in settings.strings("valueFiles") {
            value_files.extend(self.value_file(
                &expanded_path(name, request),
                folder,
                request,
                settings.flag("ignoreMissingValueFiles"),
            )?);
        }
        let inline = if settings.has("valuesObject") {
            settings.get("valuesObject").to_string()
        } else {
            settings.str("values").into()
        };

        let mut arguments = release_arguments(request);
        arguments.extend(value_files.iter().flat_map(|file| ["--values".into(), file.into()]));
        arguments.push("--values=inline.yaml".into());
        arguments.extend(settings.list("parameters").iter().map(|parameter| set_argument(parameter, request)));
        for parameter in settings.list("fileParameters") {
            for file in self.value_file(&expanded_path(parameter.str("path"), request), folder, request, false)? {
                arguments.push(format!("--set-file={}={}", parameter.str("name"), file.display()).into());
                value_files.push(file);
            }
        }
        let chart = match folder {
            Some(_) => vec![format!("--dependency-update={needs_download}"), "./chart".into()],
            None => remote_chart_arguments(source),
        };
        arguments.extend(chart.into_iter().map(OsString::from));

        let files: Arc<[PathBuf]> =
            value_files.into_iter().rev().chain(parts.iter().map(|(file, _)| file.clone())).collect();
        let platform = self.checkout.options.given.platform;
        let build = || {
            let scratch = program::scratch()?;
            // Helm runs on a copy, so that it follows no link out of the repository and unpacks nothing into it.
            for (file, place) in &parts {
                program::copy(file, &scratch.path().join("chart").join(place))?;
            }
            stand_ins.map_or(Ok(()), |stand_ins| stand_ins.apply(&parts, &scratch.path().join("chart")))?;
            program::write(&scratch.path().join("inline.yaml"), &inline)?;
            let cluster = Capabilities::of(platform, settings, parts.iter().map(|(file, place)| (&**file, &**place)));
            let skip = parts.iter().any(|(file, _)| refers_outside(file)).then_some("--skip-schema-validation");
            let run = |flags: &[String]| {
                let all: Vec<_> = flags.iter().map(String::as_str).chain(skip).map(OsString::from).collect();
                let (verb, rest) = arguments.split_at(1);
                program::run(&helm, &[verb, &all, rest].concat(), scratch.path(), needs_download)
            };
            let message = match run_for(&cluster, run)? {
                Ending::Succeeded { stdout } => return split(&stdout, &parts),
                Ending::Failed { message } => hide_quoted_values(&message, &files, settings),
            };
            if needs_download && !message.contains("template") {
                return Err(Skipped::Fetch { message }.into());
            }
            Err(helm_failure(message, &parts, &cluster))
        };
        let (version, apis) = (settings.get("kubeVersion"), settings.get("apiVersions"));
        let key = format!("{arguments:?} {inline} {platform:?} {version} {apis} {stand_ins:?}");
        let objects = self.cached(&helm, &key, &files, !needs_download, build)?;
        Ok(Output { objects, files, ..Output::default() })
    }

    /// The chart's files, including those of its `file://` dependencies, and whether other dependencies must be
    /// downloaded.
    fn parts(&self, folder: &Path, within: &Path, depth: usize) -> Result<(Vec<Part>, bool), Failure> {
        let own = folder.join("Chart.yaml");
        let description =
            read_text(&own).ok().filter(|_| depth < 8 && self.checkout.holds(folder) && self.checkout.holds(&own));
        let description = description.ok_or_else(|| Missing::Chart { folder: self.checkout.shown(folder) })?;
        let placed = |file: PathBuf| (within.join(file.strip_prefix(folder).unwrap_or(&file)), file);
        let mut parts: Vec<_> =
            files_under(self.checkout, folder).into_iter().map(placed).map(|(place, file)| (file, place)).collect();
        let mut needs_download = false;
        for dependency in
            yaml::parse(&description).unwrap_or_default().iter().flat_map(|chart| chart.value.list("dependencies"))
        {
            let (name, charts) = (dependency.str("name"), within.join("charts"));
            let is_vendored = parts.iter().any(|(_, place)| {
                place.strip_prefix(&charts).is_ok_and(|rest| rest.to_string_lossy().starts_with(name))
            });
            match dependency.str("repository").strip_prefix("file://") {
                _ if is_vendored => {}
                Some(path) if !name.contains(['/', '.']) => {
                    let (mut more, remote) = self.parts(&tidied(&folder.join(path)), &charts.join(name), depth + 1)?;
                    parts.append(&mut more);
                    needs_download |= remote;
                }
                _ => needs_download = true,
            }
        }
        Ok((parts, needs_download))
    }

    /// The files that one entry of `valueFiles` stands for. A pattern may match several.
    pub(super) fn value_file(
        &self,
        name: &str,
        folder: Option<&Path>,
        request: &Request,
        is_optional: bool,
    ) -> Result<Vec<PathBuf>, Failure> {
        let (first, rest) = name.split_once('/').unwrap_or((name, ""));
        let base = match first.strip_prefix('$') {
            _ if name.contains("://") => None,
            Some(reference) => match request.references.iter().find(|(known, _)| known == reference) {
                Some((_, top)) => top.as_ref().map(|top| top.join(rest)),
                None => {
                    return Err(Broken::UnknownReference { name: name.into(), reference: reference.into() }.into());
                }
            },
            None if first.is_empty() => request.top.as_ref().map(|top| top.join(rest)),
            None => folder.map(|folder| folder.join(name)),
        };
        let base = base.ok_or_else(|| Skipped::UnmappedValueFile { name: objects::mask::scrub(name).into_owned() })?;
        let path = tidied(&base);
        if !self.checkout.holds(&path) {
            return Err(Broken::ValueFileOutside { name: name.into() }.into());
        }
        if path.is_file() {
            return Ok(vec![path]);
        }
        if !name.contains('*') {
            return match is_optional {
                true => Ok(Vec::new()),
                false => Err(Missing::ValueFile { name: name.into(), hint: hint(&path) }.into()),
            };
        }
        let matches = objects::text::glob(&path.to_string_lossy(), true);
        let fixed_part = path.ancestors().find(|part| part.is_dir());
        let mut found = fixed_part.map(|folder| files_under(self.checkout, folder)).unwrap_or_default();
        found.retain(|file| matches(&file.to_string_lossy()));
        if found.is_empty() && !is_optional {
            return Err(Missing::ValueFiles { pattern: name.into() }.into());
        }
        Ok(found)
    }
}

/// Splits Helm's output into objects, each with its template. Helm names the template in a comment above each document.
fn split(text: &str, parts: &[Part]) -> Result<Vec<Object>, Failure> {
    let sources: Vec<_> = (1..)
        .zip(text.lines())
        .filter_map(|(number, line): (usize, _)| Some((number, line.strip_prefix("# Source: ")?)))
        .collect();
    let file_at = |line: usize| {
        sources.iter().rev().find(|(number, _)| *number <= line).and_then(|(_, path)| source_file(parts, path))
    };
    let documents = yaml::parse(text).map_err(|error| {
        let position = file_at(error.line).map(|file| (file, 1));
        Failure::Broken(Broken::ChartOutput(error), position)
    })?;
    let objects = documents.iter().flat_map(|document| Object::all_in(document, file_at(document.line).as_deref()));
    Ok(objects.filter(|object| object.body.has("kind") || object.body.has("apiVersion")).collect())
}
