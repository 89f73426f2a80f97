//! Finds the apps and kinds that the words on a command line stand for.

use std::collections::BTreeSet;

use analysis::Snapshot;
use objects::text::did_you_mean;
use objects::{Kind, Object, ObjectRef, Resource};
use products::argocd::APPLICATION;
use products::flux::{self, APPLIERS};

use crate::reasons::BadRequest;

/// All that a command line calls an app: Argo CD's Applications, and Flux's Kustomizations and HelmReleases.
pub fn all_apps(snapshot: &Snapshot) -> impl Iterator<Item = &Object> + Clone {
    snapshot.all(APPLICATION).chain(flux::appliers(snapshot))
}

/// The name of an app that no other has. It is also the id of its task.
pub fn app_name(app: &ObjectRef) -> String {
    if app.as_kind() == APPLICATION { app.path() } else { flux::full_name(app) }
}

/// The kind of app that a word such as `hr` stands for.
pub(crate) fn app_kind(word: &str) -> Option<Kind<'static>> {
    [APPLICATION].into_iter().chain(APPLIERS).find(|&kind| products::registry().resource(kind).answers_to(word))
}

/// The app among `known` that `name` or `namespace/name` means. Either may have `kind/` in front.
pub fn find_app(snapshot: &Snapshot, known: &BTreeSet<&ObjectRef>, name: &str) -> Result<ObjectRef, BadRequest> {
    let named = |name: &str, kind: Option<Kind<'_>>| -> Vec<ObjectRef> {
        let of_kind = known.iter().copied().filter(|app| kind.is_none_or(|kind| app.as_kind() == kind));
        of_kind.filter(|app| app.name == name || app.path() == name).cloned().collect()
    };
    let with_kind = name.split_once('/').and_then(|(word, rest)| Some(named(rest, Some(app_kind(word)?))));
    // An Application may deploy an object of Flux that shares its name, and a namespace may be called `apps`.
    let readings = [named(name, Some(APPLICATION)), named(name, None), with_kind.unwrap_or_default()];
    let mut candidates = readings.into_iter().find(|found| !found.is_empty()).unwrap_or_default();
    if candidates.len() > 1 {
        return Err(BadRequest::AmbiguousApp {
            name: name.into(),
            candidates: candidates.iter().map(app_name).collect(),
        });
    }
    if let Some(app) = candidates.pop() {
        return Ok(app);
    }
    let hint = did_you_mean(name, known.iter().map(|app| app.name.as_str()));
    if known.iter().any(|app| app.as_kind() != APPLICATION) {
        return Err(BadRequest::NoAppOrApplier { name: name.into(), hint });
    }
    if !snapshot.is_complete_everywhere(APPLICATION) && !snapshot.has_any(APPLICATION) {
        return Err(BadRequest::NoAppReadable { name: name.into() });
    }
    Err(BadRequest::NoApp { name: name.into(), hint })
}

/// The resources that answer to a word. As in kubectl, a built-in kind wins over a custom one of the same name.
pub fn resources_named(snapshot: &Snapshot, word: &str) -> Result<Vec<Resource>, BadRequest> {
    let all = snapshot.resources();
    let named: Vec<_> = all.iter().filter(|resource| resource.answers_to(word)).cloned().collect();
    if let Some(built_in) = named.iter().find(|resource| resource.as_kind().is_built_in()) {
        return Ok(vec![built_in.clone()]);
    }
    if named.is_empty() {
        let kinds: Vec<_> = all.iter().map(|resource| resource.kind.to_lowercase()).collect();
        let hint = did_you_mean(&word.to_lowercase(), kinds.iter().map(String::as_str));
        return Err(BadRequest::NoKind { word: word.into(), hint });
    }
    Ok(named)
}

/// Splits `KIND/NAME`.
pub fn kind_and_name(given: &str) -> Result<(&str, &str), BadRequest> {
    let parts = given.split_once('/').filter(|(word, name)| !word.is_empty() && !name.is_empty());
    parts.ok_or_else(|| BadRequest::NotKindAndName { given: given.into() })
}
