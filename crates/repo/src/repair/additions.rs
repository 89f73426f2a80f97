//! Attempts that add whole objects to an app.

use std::path::Path;

use objects::Value;
use objects::field::{FieldPath, Segment};
use products::kubernetes::rollout::Manifest;

use super::overrides::in_own_values;
use super::sources::{SourceFiles, is_defaults};
use super::splice::{document, documents, spliced};
use super::wish::{Rewrite, Wish};

/// The values under which charts take further manifests.
const EXTRAS: [&str; 4] = ["extraObjects", "extraManifests", "extraDeploy", "extraResources"];

/// `neighbour` is the object for whose sake they are added.
pub(super) fn attempts(files: &SourceFiles, neighbour: &Manifest, wishes: &[&Wish]) -> Vec<Rewrite> {
    let stem = wishes.first().map_or("", |wish| wish.object.name.as_str());
    let stem: String = stem.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).collect();
    let name = format!("{stem}.yaml");
    let text = wishes.iter().map(|wish| document(&wish.value)).collect::<Vec<_>>().join("---\n");
    let in_folder =
        |folder: &Path| Some((folder.join(&name), text.clone())).filter(|(file, _)| file.symlink_metadata().is_err());

    if let Some(file) = &files.kustomization {
        let listed = files.text(file).and_then(|own| {
            let count = documents(own, &(0..own.len())).first()?.list("resources").len();
            spliced(own, 0, &FieldPath::of("resources").then(Segment::Index(count)), Some(&name.as_str().into()))
        });
        let both = file.parent().and_then(in_folder).zip(listed);
        return Vec::from_iter(both.map(|(added, listed)| vec![added, (file.clone(), listed)]));
    }
    if !files.is_helm {
        return Vec::from_iter(
            neighbour.file.as_deref().and_then(Path::parent).and_then(in_folder).map(|added| vec![added]),
        );
    }
    let is_values = |file: &Path| files.value_files.iter().any(|own| own == file) || is_defaults(file);
    let values = files.texts.iter().filter(|(file, _)| is_values(file));
    let values: Vec<Value> = values.flat_map(|(_, text)| documents(text, &(0..text.len()))).collect();
    let mut found = Vec::new();
    for key in EXTRAS.into_iter().filter(|key| files.chart.is_none() || values.iter().any(|own| own.has(key))) {
        let count = values.iter().find(|own| own.has(key)).map_or(0, |own| own.list(key).len());
        let items =
            (count..).zip(wishes).map(|(at, wish)| (FieldPath::of(key).then(Segment::Index(at)), wish.value.clone()));
        found.extend(in_own_values(files, &items.collect::<Vec<_>>()));
    }
    found.extend(files.chart.as_ref().and_then(|chart| in_folder(&chart.join("templates"))).map(|added| vec![added]));
    found
}
