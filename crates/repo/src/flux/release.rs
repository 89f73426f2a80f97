//! Renders a HelmRelease: its chart, with the values that Flux composes, through its post-renderers.

use std::path::Path;

use objects::Value;
use products::kubernetes::CONFIG_MAP;
use products::kubernetes::rollout::{Manifest, Tree};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::build::{extended, with_failures};
use super::sources::{self, Locator};
use super::variables::provider;
use crate::failure::{Broken, Failure, Skipped};
use crate::render::{Renderer, Rendering, Request, merged};
use crate::yaml::{self, is_manifest_name, read_text};

/// What stands for a single value that is secret. Like any variable that is not known, it is not judged.
const HIDDEN: &str = "${valuesFrom}";
const MAX_NAME: usize = 53;

/// What is needed to render a release.
pub(super) struct Release {
    pub(super) request: Request,
    /// Whether the values are all in the repository, so that a failure of the chart is the repository's fault.
    pub(super) has_all_values: bool,
    pub(super) doubt: Option<String>,
}

pub(super) fn prepare(tree: &Tree, locator: &mut Locator<'_>, release: &Manifest) -> Result<Release, Failure> {
    let (values, has_all_values) = values_of(tree, release)?;
    let spec = release.get("spec");
    let declared = sources::source(tree, spec.get("chartRef"), release.namespace());
    let by_chart = declared.filter(|source| source.id.kind == "HelmChart");
    let (chart, namespace) =
        by_chart.map_or((spec.at("chart.spec"), release.namespace()), |one| (one.get("spec"), one.namespace()));
    let reference = if chart.is_null() { spec.get("chartRef") } else { chart.get("sourceRef") };
    let source = sources::source(tree, reference, namespace);
    let url = source.map_or("", |source| source.str("spec.url"));
    let mut helm = json!({
        "releaseName": release_name(release),
        "valuesObject": values,
        "skipCrds": spec.str("install.crds") == "Skip" || spec.flag("install.skipCRDs"),
        "skipSchemaValidation": spec.flag("install.disableSchemaValidation"),
    });
    let (mut top, mut doubt) = (None, None);
    let origin = match reference.str("kind") {
        "HelmRepository" => {
            let (name, version) = (chart.text("chart").unwrap_or(release.name()), chart.text("version").unwrap_or("*"));
            json!({"repoURL": url, "chart": name, "targetRevision": version})
        }
        "OCIRepository" => {
            let (registry, name) = url.rsplit_once('/').unwrap_or((url, release.name()));
            let version = source.and_then(|source| source.text("spec.ref.semver").or(source.text("spec.ref.tag")));
            json!({"repoURL": registry, "chart": name, "targetRevision": version.unwrap_or("*")})
        }
        _ => {
            let path = chart.str("chart");
            if path.contains("${") {
                return Err(Skipped::UnknownVariable { text: path.into() }.into());
            }
            let artifact = locator.artifact(tree, reference, namespace, path)?;
            if path.ends_with(".tgz") && artifact.top.join(path).is_file() {
                return Err(Skipped::PackagedChart { path: path.into() }.into());
            }
            let files = chart.strings("valuesFiles").chain(chart.text("valuesFile"));
            helm["valueFiles"] = files.map(|file| format!("/{}", file.trim_start_matches('/'))).collect();
            helm["ignoreMissingValueFiles"] = chart.flag("ignoreMissingValuesFiles").into();
            (top, doubt) = (Some(artifact.top), artifact.doubt);
            json!({"path": path})
        }
    };
    let mut settings: Value = serde_json::from_value(origin).unwrap_or_default();
    if top.is_none() && (url.is_empty() || url.contains("${")) {
        return Err(Skipped::RemoteChart { chart: settings.str("chart").into() }.into());
    }
    settings.set("helm", serde_json::from_value(helm).unwrap_or_default());
    let namespace = spec.text("targetNamespace").unwrap_or(release.namespace()).into();
    let request = Request { source: settings, top, app: release.name().into(), namespace, ..Request::default() };
    let has_all_values = has_all_values && (request.top.is_some() || !chart.has("valuesFiles"));
    Ok(Release { request, has_all_values, doubt })
}

pub(super) fn render(renderer: &Renderer<'_>, release: &Release, spec: &Value) -> Rendering {
    let excused = |failure| match failure {
        Failure::Broken(Broken::Helm { message }, _) if !release.has_all_values && !message.contains("parse error") => {
            Skipped::ValuesUnknown { message }.into()
        }
        other => other,
    };
    let mut output = with_failures(renderer.render(&release.request), excused)?;
    output.lacks_values |= !release.has_all_values;
    if output.objects.is_empty() {
        return Ok(output);
    }
    for settings in spec.list("postRenderers").iter().map(|one| one.get("kustomize")).filter(|one| one.size() > 1) {
        let patched = extended(Value::Null, settings, Path::new(""))
            .and_then(|changes| renderer.patched(&output.objects, changes));
        output.objects = patched.map_err(|failure| vec![failure])?;
    }
    Ok(output)
}

fn release_name(release: &Manifest) -> String {
    let name = match (release.text("spec.releaseName"), release.text("spec.targetNamespace")) {
        (Some(name), _) => name.to_owned(),
        (None, Some(namespace)) => format!("{namespace}-{}", release.name()),
        (None, None) => release.name().into(),
    };
    if name.contains("${") {
        return "release".into();
    }
    if name.len() <= MAX_NAME {
        return name;
    }
    let hash = format!("{:x}", Sha256::digest(&name));
    format!("{name:.40}-{hash:.12}")
}

/// The release's values, and whether those are all.
fn values_of(tree: &Tree, release: &Manifest) -> Result<(Value, bool), Failure> {
    let (mut values, mut is_all, mut singles) = (Value::map(Vec::new()), true, Vec::new());
    for entry in release.list("spec.valuesFrom") {
        let source = provider(tree.places().map(|(_, one)| one), entry, release.namespace());
        let plain = source.filter(|source| source.kind() == CONFIG_MAP);
        let text = plain.map(|source| source.get("data").get(entry.text("valuesKey").unwrap_or("values.yaml")));
        let text = text.filter(|text| !text.is_null()).map(Value::as_str).filter(|text| !text.contains("ENC["));
        match (entry.text("targetPath"), plain.zip(text)) {
            (Some(path), _) if path.contains('[') => is_all = false,
            (Some(path), _) => singles.push((path, text.map_or(HIDDEN.into(), single_value))),
            (None, Some((source, text))) => match yaml::parse(text) {
                Ok(documents) => values = documents.iter().take(1).fold(values, |all, one| merged(&all, &one.value)),
                // Our parser is stricter than Helm's about indentation and variables.
                Err(_)
                    if broken_file(source).is_none()
                        && (text.contains("${") || crate::render::kustomize_accepts(text)) =>
                {
                    is_all = false
                }
                Err(error) => {
                    let position = broken_file(source);
                    return Err(Failure::Broken(
                        Broken::Syntax { file: format!("the values in {}", source.title()), source: error },
                        position,
                    ));
                }
            },
            (None, None) => is_all = false,
        }
    }
    if release.has("spec.values") {
        values = merged(&values, release.at("spec.values"));
    }
    for (path, value) in singles {
        let keys = path.replace("\\.", "\0");
        let nested =
            keys.rsplit('.').fold(value, |inner, key| Value::map(vec![(key.replace('\0', ".").into(), inner)]));
        values = merged(&values, &nested);
    }
    let text = values.to_string();
    Ok((values, is_all && !text.contains("${") && !text.contains("ENC[")))
}

/// A value as Helm's `--set` reads it.
fn single_value(text: &str) -> Value {
    match text {
        "true" | "false" => Value::Bool(text == "true"),
        _ if text.parse::<i64>().is_ok_and(|number| number.to_string() == text) => Value::Number(text.into()),
        _ => text.trim_matches(['"', '\'']).into(),
    }
}

/// The file with invalid YAML from which a ConfigMap was generated, and the line of the mistake.
fn broken_file(config: &Manifest) -> Option<(std::path::PathBuf, usize)> {
    let is_its = |text: &str| {
        config.get("data").as_map().iter().any(|(_, value)| value.as_str().lines().count() == text.lines().count())
    };
    config.files.iter().filter(|file| is_manifest_name(file)).find_map(|file| {
        let text = read_text(file).ok().filter(|text| is_its(text))?;
        Some((file.clone(), yaml::parse(&text.replace("${", "$(")).err()?.line))
    })
}
