//! Builds the folder of a Kustomization as Flux does: with a kustomization file that it writes or extends.

use std::path::{Path, PathBuf};

use objects::Value;
use walkdir::WalkDir;

use super::sources::Artifact;
use crate::checkout::tidied;
use crate::failure::{Broken, Failure, Missing, Skipped, documents_of};
use crate::render::{Output, Renderer, Rendering, Request, kustomization_in, merged};
use crate::yaml;

/// The fields of a kustomization file. Flux drops any other from the outermost one.
const FIELDS: &str = "apiVersion kind metadata openapi namePrefix nameSuffix namespace commonLabels labels \
                      commonAnnotations patchesStrategicMerge patchesJson6902 patches images imageTags replacements \
                      replicas vars sortOptions resources components crds bases configMapGenerator secretGenerator \
                      helmGlobals helmCharts helmChartInflationGenerator generatorOptions configurations generators \
                      transformers validators buildMetadata";
/// The fields without any of which a kustomization gives no object.
const INPUTS: [&str; 6] = ["resources", "bases", "components", "configMapGenerator", "secretGenerator", "generators"];

pub(super) fn folder_of(artifact: &Artifact, path: &str) -> PathBuf {
    tidied(&artifact.top.join(path.trim_start_matches('/')))
}

/// Builds the objects of the Kustomization with this spec, before their variables are filled in.
pub(super) fn build(renderer: &Renderer<'_>, artifact: &Artifact, spec: &Value) -> Rendering {
    let (path, checkout) = (spec.str("path"), renderer.checkout);
    if let Some(path) = [path].into_iter().chain(spec.strings("components")).find(|path| path.contains("${")) {
        return Err(vec![Skipped::UnknownVariable { text: path.into() }.into()]);
    }
    let source = Value::record([("path", path.into())]);
    let request = Request { source, top: Some(artifact.top.clone()), ..Request::default() };
    let Some(folder) = folder_of(artifact, path).canonicalize().ok().filter(|one| one.is_dir() && checkout.holds(one))
    else {
        return renderer.render(&request);
    };
    let file = kustomization_in(&folder).filter(|file| !artifact.ignore.hides(file));
    if file.as_ref().is_some_and(|file| !checkout.holds(file)) {
        return Err(renderer.listing(&folder).failures.clone());
    }
    let own = match &file {
        Some(file) => {
            let document = documents_of(file, "the kustomization").map_err(|failure| vec![failure])?.into_iter().next();
            without_foreign_fields(&document.unwrap_or_default().value)
        }
        None => Value::map(vec![("resources".into(), resources_in(renderer, artifact, &folder, path)?)]),
    };
    if own.has("helmCharts") {
        return Err(vec![Failure::Broken(Broken::ChartInFlux, file.map(|file| (file, 1)))]);
    }
    let kustomization = extended(own, spec, &folder).map_err(|failure| vec![failure])?;
    let is_known = |(key, _): &(_, Value)| FIELDS.split_whitespace().any(|field| field == AsRef::<str>::as_ref(key));
    if INPUTS.iter().all(|key| kustomization.get(key).size() == 1 && kustomization.str(key).is_empty())
        && kustomization.as_map().iter().all(is_known)
    {
        return Ok(Output { files: file.into_iter().collect(), ..Output::default() });
    }
    // A failure in the file that Flux writes is reported at the Kustomization.
    let placed = |failure| match failure {
        Failure::Broken(why, Some((file, _))) if !file.exists() => Failure::Broken(why, None),
        other => other,
    };
    let mut output =
        with_failures(renderer.render(&Request { kustomization: Some(kustomization), ..request }), placed)?;
    output.files = output.files.iter().filter(|file| file.exists()).cloned().collect();
    let is_needed = |one: &&PathBuf| file.is_some() || one.parent() != Some(&folder);
    match output.files.iter().filter(is_needed).find(|file| artifact.ignore.hides(file)) {
        Some(hidden) => Err(vec![Missing::Ignored { path: checkout.shown(hidden) }.into()]),
        None => Ok(output),
    }
}

/// The rendering with each of its failures changed, whether it has an output or not.
pub(super) fn with_failures(rendering: Rendering, change: impl Fn(Failure) -> Failure) -> Rendering {
    let changed = |failures: Vec<Failure>| failures.into_iter().map(&change).collect();
    rendering.map(|output| Output { failures: changed(output.failures), ..output }).map_err(changed)
}

/// A slip for a real field is kept, so that kustomize reports it.
fn without_foreign_fields(kustomization: &Value) -> Value {
    let mut entries = kustomization.as_map().to_vec();
    entries.retain(|(key, _)| objects::text::nearest(key, FIELDS.split_whitespace()).is_some());
    Value::map(entries)
}

/// What Flux lists for a folder without a kustomization file: all YAML below it, and each folder that has such a file.
fn resources_in(
    renderer: &Renderer<'_>,
    artifact: &Artifact,
    folder: &Path,
    path: &str,
) -> Result<Value, Vec<Failure>> {
    let (mut resources, mut failures, mut has_file) = (Vec::new(), Vec::new(), false);
    let mut walk = WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter();
    while let Some(Ok(entry)) = walk.next() {
        let found = entry.path();
        if entry.file_type().is_dir() {
            let is_built = kustomization_in(found).is_some_and(|file| !artifact.ignore.hides(&file));
            if is_built || entry.file_name() == ".git" {
                walk.skip_current_dir();
            }
            if !is_built {
                continue;
            }
        } else if artifact.ignore.hides(found) || !entry.file_type().is_file() {
            continue;
        } else if found.extension().is_some_and(|extension| extension == "yaml" || extension == "yml") {
            let failure = check_manifests(found, &renderer.checkout.shown(found)).err();
            failures.extend(failure.map(|one| renderer.confirmed(one)).filter(|one| !one.is_skipped()));
        } else {
            has_file = true;
            continue;
        }
        resources
            .push(format!("./{}", found.strip_prefix(folder).unwrap_or(found).to_string_lossy().replace('\\', "/")));
    }
    if resources.is_empty() && !has_file && artifact.ignore.hides(&folder.join("any.yaml")) {
        failures.push(Missing::Ignored { path: path.into() }.into());
    }
    if failures.is_empty() { Ok(resources.into_iter().collect()) } else { Err(failures) }
}

/// Unlike Argo CD, Flux fails on a file that holds anything but manifests.
fn check_manifests(file: &Path, name: &str) -> Result<(), Failure> {
    for document in documents_of(file, name)? {
        let is_empty = matches!(&document.value, Value::Map(entries) if entries.is_empty());
        if !is_empty && yaml::objects(document.value).iter().any(|one| !one.has("kind") || !one.has("metadata.name")) {
            return Err(Failure::Broken(Broken::NoManifest { file: name.into() }, Some((file.into(), document.line))));
        }
    }
    Ok(())
}

/// The kustomization with the settings of a Kustomization, or of a post-renderer.
pub(super) fn extended(mut kustomization: Value, spec: &Value, folder: &Path) -> Result<Value, Failure> {
    for (field, key) in [("targetNamespace", "namespace"), ("namePrefix", "namePrefix"), ("nameSuffix", "nameSuffix")] {
        spec.text(field).into_iter().for_each(|value| kustomization.set(key, value.into()));
    }
    let mut components = Vec::new();
    for component in spec.strings("components") {
        if folder.join(component).exists() && !component.starts_with('/') {
            components.push(component.into());
        } else if !spec.flag("ignoreMissingComponents") {
            return Err(Missing::Component { entry: component.into() }.into());
        }
    }
    // Older versions of the API give these two kinds of patch as objects, where kustomize takes text.
    let as_text = |patch: &Value| Value::from(patch.to_string().as_str());
    let patch =
        |one: &Value| Value::record([("patch", as_text(one.get("patch"))), ("target", one.get("target").clone())]);
    let additions = [
        ("components", components),
        ("patches", spec.list("patches").iter().chain(spec.list("patchesJson6902")).map(patch).collect()),
        (
            "patchesStrategicMerge",
            spec.list("patchesStrategicMerge").iter().map(|one| format!("{one}\n").as_str().into()).collect(),
        ),
    ];
    for (key, added) in additions.into_iter().filter(|(_, added)| !added.is_empty()) {
        kustomization.set(key, Value::List([kustomization.list(key), &added].concat().into()));
    }
    for image in spec.list("images") {
        let mut images = kustomization.list("images").to_vec();
        match images.iter_mut().find(|old| old.get("name") == image.get("name")) {
            Some(old) if image.has("newTag") || image.has("digest") => {
                *old = merged(&Value::record([("newName", old.get("newName").clone())]), image)
            }
            Some(old) => *old = merged(old, image),
            None => images.push(image.clone()),
        }
        kustomization.set("images", Value::List(images.into()));
    }
    Ok(kustomization)
}

/// Sets the labels and annotations of `commonMetadata` on an object.
pub(super) fn add_common_metadata(body: &mut Value, spec: &Value) {
    let common = spec.get("commonMetadata");
    let common = Value::record(["labels", "annotations"].map(|key| (key, common.get(key).clone())));
    if !common.as_map().is_empty() {
        body.set("metadata", merged(body.get("metadata"), &common));
    }
}
