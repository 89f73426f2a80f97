//! The files that steer a rendering and are no manifests: kustomizations, patches and Helm's values.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use products::kubernetes::rollout::{KeyInFile, Rendered, RepeatedKey, Tree};

use crate::look::is_named_as_values;
use crate::render::Renderer;
use crate::yaml;

/// The files of each of an app's sources.
pub(crate) fn file_lists(app: &Rendered) -> Vec<&[PathBuf]> {
    let mut lists = Vec::from_iter(app.manifests.iter().map(|manifest| &*manifest.files));
    lists.dedup_by(|one, other| std::ptr::eq(*one, *other));
    lists
}

fn is_kustomization(file: &Path) -> bool {
    file.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("kustomization"))
}

/// The value files among the files of a source. Those that an app names stand before the chart's own files.
pub(crate) fn value_files(files: &[PathBuf]) -> Vec<&PathBuf> {
    let Some(chart) = files.iter().position(|file| file.ends_with("Chart.yaml")) else { return Vec::new() };
    let named = if files.first().is_some_and(|first| is_kustomization(first)) { 0 } else { chart };
    let is_values = |at: usize, file: &Path| {
        let is_template = file.components().any(|part| part.as_os_str() == "templates");
        yaml::is_manifest_name(file) && (at < named || (is_named_as_values(file) && !is_template))
    };
    files.iter().enumerate().filter(|(at, file)| is_values(*at, file)).map(|(_, file)| file).collect()
}

/// Notes the repeated keys that kustomize and Helm take in silence.
pub(crate) fn note_repeated_keys(renderer: &Renderer<'_>, trees: &mut [Tree]) {
    let mut known = HashMap::new();
    for tree in trees {
        let mut inputs = BTreeSet::new();
        for (app, rendered) in tree.apps.iter().enumerate() {
            for files in file_lists(rendered) {
                inputs.extend(value_files(files).into_iter().map(|file| (app, file.clone(), true)));
                for file in files.iter().filter(|file| is_kustomization(file)) {
                    let listing = renderer.listing(file.parent().unwrap_or(file));
                    let own = listing.files.first().into_iter().chain(&listing.patches);
                    inputs.extend(own.map(|file| (app, file.clone(), false)));
                }
            }
        }
        for (app, file, is_values) in inputs {
            let keys: &Vec<(RepeatedKey, usize)> =
                known.entry(file.clone()).or_insert_with(|| yaml::repeated_keys(&file));
            let placed =
                keys.iter().cloned().map(|(key, line)| KeyInFile { app, file: file.clone(), line, key, is_values });
            tree.repeated_keys.extend(placed);
        }
    }
}
