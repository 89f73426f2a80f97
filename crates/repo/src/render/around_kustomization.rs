//! Builds all that is local in a kustomization whose remote bases, charts or plugins are not at hand.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use objects::Value;

use super::references::{Listing, PLUGINS};
use super::syntax::syntax_error;
use super::{Output, Renderer, Rendering};
use crate::checkout::tidied;
use crate::failure::{Broken, Failure, blames_yaml};
use crate::yaml::{self, read_text};

type Listings = [(PathBuf, Arc<Listing>)];

const GENERATORS: [&str; 2] = ["configMapGenerator", "secretGenerator"];
/// What may need a field or an object of the part that is absent.
const EDITS: [&str; 6] = ["replacements", "vars", "patches", "patchesJson6902", "transformers", "validators"];
/// Phrases in kustomize's errors that would be there whatever the absent part holds.
const OWN_MISTAKES: [&str; 4] =
    ["invalid Kustomization", "missing metadata.name", "missing kind in object", "already registered id"];

impl Renderer<'_> {
    /// `failures` are those of the listings, and stay part of the result.
    pub(super) fn around_kustomization(&self, listings: &Listings, mut failures: Vec<Failure>) -> Rendering {
        let manifests = listings.iter().flat_map(|(_, listing)| listing.manifests.iter().chain(&listing.patches));
        let errors = manifests.filter_map(|file| syntax_error(file)).map(|error| self.confirmed(error));
        let mut errors: Vec<_> = errors.filter(|error| !error.is_skipped()).collect();
        if !errors.is_empty() || listings.iter().any(|(_, listing)| listing.files.is_empty()) {
            failures.append(&mut errors);
            return Err(failures);
        }
        let has_objects = |listing: &Listing| {
            !listing.manifests.is_empty()
                || GENERATORS.iter().any(|key| listing.value.has(key))
                || !without_holes(listing, "helmCharts").is_empty()
        };
        if !listings.iter().any(|(_, listing)| has_objects(listing)) {
            let files = listings.iter().flat_map(|(_, listing)| listing.files.clone()).collect();
            return Ok(Output { files, failures, ..Output::default() });
        }
        let lacks_edits = listings.iter().any(|(_, listing)| {
            ["components", "transformers"]
                .iter()
                .any(|key| without_holes(listing, key).len() < listing.value.list(key).len())
        });
        for keeps_edits in [true, false] {
            let loosen = |(folder, listing): &(PathBuf, Arc<Listing>)| {
                let value = loosened(folder, listing, listings, keeps_edits);
                (folder.clone(), Arc::new(Listing { value, fetches: false, ..Listing::clone(listing) }))
            };
            match self.build(&listings.iter().map(loosen).collect::<Vec<_>>(), listings.len()) {
                Ok(output) => return Ok(Output { failures, lacks_patches: lacks_edits || !keeps_edits, ..output }),
                Err(failure) if is_own_mistake(&failure) => {
                    failures.push(failure);
                    break;
                }
                Err(_) => {}
            }
        }
        Err(failures)
    }
}

fn is_own_mistake(failure: &Failure) -> bool {
    match failure {
        Failure::Broken(Broken::Kustomize { message }, _) => {
            blames_yaml(message) || OWN_MISTAKES.iter().any(|phrase| message.contains(phrase))
        }
        other => matches!(other, Failure::Broken(Broken::Syntax { .. }, _)),
    }
}

/// The entries of one of the kustomization's lists that need nothing absent.
fn without_holes(listing: &Listing, key: &str) -> Vec<Value> {
    let is_hole = |entry: &Value| {
        let mut names = [entry.as_str(), entry.str("path"), entry.str("valuesFile")]
            .into_iter()
            .chain(entry.strings("additionalValuesFiles"));
        names.any(|name| listing.holes.contains(name))
            || (key == "helmCharts" && listing.holes.contains(entry.str("name")))
    };
    listing.value.list(key).iter().filter(|entry| !is_hole(entry)).cloned().collect()
}

/// The kustomization without what is absent, and without what kustomize would refuse for want of it.
fn loosened(folder: &Path, listing: &Listing, all: &Listings, keeps_edits: bool) -> Value {
    let mut result = listing.value.clone();
    let lists = ["resources", "bases", "components", "crds", "configurations", "helmCharts"];
    for key in lists.into_iter().chain(PLUGINS).chain(EDITS) {
        result.set(key, Value::List(without_holes(listing, key).into()));
    }
    let merges = without_holes(listing, "patchesStrategicMerge").into_iter().map(|entry| {
        let key = if entry.as_str().contains('\n') { "patch" } else { "path" };
        Value::record([(key, entry)])
    });
    let patches = merges.chain(without_holes(listing, "patches")).flat_map(|patch| targeted(folder, patch));
    result.set("patches", Value::List(patches.collect()));
    for key in GENERATORS {
        let generators = listing.value.list(key).iter().filter(|one| keeps_edits || !one.has("behavior"));
        result.set(key, Value::List(generators.map(|one| standing_alone(one, key, listing, all)).collect()));
    }
    let is_dropped = |key: &str| {
        ["patchesStrategicMerge", "replicas", "helmChartInflationGenerator", "openapi"].contains(&key)
            || (!keeps_edits && EDITS.contains(&key))
    };
    let kept = result.as_map().iter().filter(|(key, value)| !is_dropped(key) && *value != Value::List([].into()));
    let mut result = Value::map(kept.cloned().collect());
    // Kustomize refuses a kustomization that says nothing at all.
    if !result.has("resources") {
        result.set("resources", Value::List([].into()));
    }
    result
}

/// Gives each document of a patch its object as a target. Kustomize fails on a patch whose object is absent, unless the
/// patch has a target.
fn targeted(folder: &Path, patch: Value) -> Vec<Value> {
    if patch.has("target") {
        return vec![patch];
    }
    let text = match patch.text("path") {
        Some(path) => read_text(&tidied(&folder.join(path))).unwrap_or_default(),
        None => patch.str("patch").into(),
    };
    let Ok(documents) = yaml::parse_values(&text) else { return vec![patch] };
    let with_target = |document: &Value| {
        let name = regex::escape(document.text("metadata.name")?);
        let target = Value::record([("kind", document.get("kind").clone()), ("name", name.as_str().into())]);
        Some(Value::record([("patch", document.to_string().as_str().into()), ("target", target)]))
    };
    documents.iter().filter_map(with_target).collect()
}

/// A generator without its absent files. If it adds to an object that no local generator makes, it makes that object.
fn standing_alone(generator: &Value, key: &str, listing: &Listing, all: &Listings) -> Value {
    let mut result = generator.clone();
    for list in ["files", "envs"].into_iter().filter(|list| generator.has(list)) {
        result.set(list, generator.strings(list).filter(|file| !listing.holes.contains(*file)).collect());
    }
    if listing.holes.contains(generator.str("env")) {
        result.set("env", Value::Null);
    }
    let is_first =
        |other: &Value| other.get("name") == generator.get("name") && matches!(other.str("behavior"), "" | "create");
    if !all.iter().any(|(_, listing)| listing.value.list(key).iter().any(is_first)) {
        result.set("behavior", "create".into());
    }
    result
}
