//! `--repo`: ties the causes of a diagnosis to the repository's lines, and turns their patches into edits.

use api::history::Change;
use api::report::{Cause, Patch, Report};
use objects::ObjectRef;
use products::argocd::hook;
use products::kubernetes::rollout::{Edit, EditKind, Place, Spot, Tree, annotation_pointer, below};
use repo::edit::Changes;
use repo::{Checkout, Sources};

use super::blame::{Suspect, Tracer, settings_of};
use super::repository::Repository;
use super::wrong_field;
use crate::error::Error;

/// Why the patch of a cause is not made in the repository.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Unpatched {
    #[error("the repository does not declare {0}")]
    Undeclared(ObjectRef),
    /// The edit would have Argo CD delete something. `effect` says what.
    #[error("{effect}, so that edit is left to you")]
    WouldDelete { effect: String },
    #[error(transparent)]
    Edit(Box<dyn std::error::Error + Send + Sync>),
}

pub struct SourceMap {
    checkout: Checkout,
    trees: Vec<Tree>,
}

impl SourceMap {
    pub fn of(repository: &Repository) -> Result<Self, Error> {
        repository.render().map(|(checkout, trees)| SourceMap { checkout, trees })
    }

    pub(crate) fn new(checkout: Checkout, trees: Vec<Tree>) -> Self {
        SourceMap { checkout, trees }
    }

    pub(crate) fn checkout(&self) -> &Checkout {
        &self.checkout
    }

    /// Where the object is declared. If several roots declare it, the one wins whose app has the path of the cause's
    /// owner.
    fn find(&self, cause: &Cause, id: &ObjectRef) -> Option<(&Tree, Place)> {
        self.find_under(&cause.owner.path, id)
    }

    fn find_under(&self, app_path: &Option<String>, id: &ObjectRef) -> Option<(&Tree, Place)> {
        let is_it = |own: &ObjectRef| {
            own.as_kind() == id.as_kind()
                && own.name == id.name
                && (own.namespace == id.namespace || own.namespace.is_empty() || id.namespace.is_empty())
        };
        let places = self.trees.iter().flat_map(|tree| {
            tree.places().filter(|(_, manifest)| is_it(&manifest.id)).map(move |(place, _)| (tree, place))
        });
        let path = |tree: &Tree, place: Place| {
            let own = || tree.apps.get(place.0)?.application.as_ref()?.text("spec.source.path").map(String::from);
            products::flux::owner_in(tree, place.0).map_or_else(own, |owner| owner.path)
        };
        places.min_by_key(|(tree, place)| path(tree, *place) != *app_path)
    }

    pub fn locate(&self, report: &mut Report) {
        let mut sources = Sources::new(&self.checkout);
        for cause in &mut report.causes {
            let patch =
                cause.remedy.patches.iter().find(|patch| !patch.new && self.find(cause, &patch.object).is_some());
            let pointer = patch
                .and_then(|patch| fields(patch).into_iter().next())
                .map_or("/metadata/name".into(), |(pointer, _)| pointer);
            let found = self.find(cause, patch.map_or(&cause.object, |patch| &patch.object));
            let fault = self.field_at_fault(cause).filter(|_| patch.is_none());
            let spot = match &fault {
                Some(fault) => Some((fault.tree, fault.place, fault.pointer.clone())),
                None => found.map(|(tree, place)| (tree, place, pointer)),
            };
            let settings = found.map(|(tree, place)| settings_of(tree, place)).unwrap_or_default();
            let mut changed_line = None;
            for change in &mut cause.changed {
                let declared = self.find_under(&cause.owner.path, &change.object);
                let mut tracer = Tracer::new(&self.checkout, &mut sources, declared, change);
                changed_line = changed_line.or(fault.as_ref().and_then(|fault| tracer.lead_with(fault)));
                settings.iter().for_each(|setting| _ = tracer.add(setting));
                tracer.finish();
            }
            cause.location = changed_line.or_else(|| {
                spot.and_then(|(tree, place, pointer)| {
                    sources.locate(tree, &Spot::Field { place, pointer, line: None })
                })
            });
        }
        report.comparison.iter_mut().for_each(|comparison| self.trace(&mut comparison.changes));
    }

    /// The field that the cause's rule has found wrong, if the manifest has it.
    fn field_at_fault(&self, cause: &Cause) -> Option<Suspect<'_>> {
        cause.remedy.corrections.iter().find_map(|correction| {
            let (tree, place) = self.find(cause, &correction.object)?;
            let manifest = tree.manifest(place)?;
            let field = wrong_field::of(manifest, &correction.edit)?;
            let pointer = field.steps_in(manifest).iter().fold(String::new(), |pointer, step| below(&pointer, step));
            let name = format!("{field} of {}", manifest.title());
            (!field.get(manifest).is_null()).then_some(Suspect { tree, place, pointer, name })
        })
    }

    /// Adds commits and source lines to the changes of a timeline.
    pub fn trace(&self, changes: &mut [Change]) {
        let mut sources = Sources::new(&self.checkout);
        for change in changes.iter_mut().filter(|change| change.synced().is_some()) {
            // Several roots may declare the object, so the app that synced it tells which of them is meant.
            let app = change.via.as_ref().and_then(|via| self.find_under(&None, &via.object));
            let path = app.and_then(|(tree, place)| tree.manifest(place)?.text("spec.source.path").map(String::from));
            Tracer::new(&self.checkout, &mut sources, self.find_under(&path, &change.object), change).finish();
        }
    }

    /// The edits for all causes that have patches, and for each of those that cannot be made, why not.
    pub(crate) fn edits(&self, report: &Report) -> (Changes, Vec<(String, Unpatched)>) {
        let (mut sources, mut changes, mut refused) = (Sources::new(&self.checkout), Changes::default(), Vec::new());
        for cause in report
            .causes
            .iter()
            .filter(|cause| !cause.remedy.patches.is_empty() && cause.severity > api::Severity::Info)
            .filter(|cause| cause.silenced.is_none())
        {
            let mut edit = |patch: &Patch| {
                let anchor = if patch.new { &cause.object } else { &patch.object };
                let (tree, place) = self.find(cause, anchor).ok_or_else(|| Unpatched::Undeclared(anchor.clone()))?;
                let edits: Vec<_> = match patch.new {
                    true => {
                        vec![Edit { place, pointer: String::new(), change: EditKind::Beside(patch.manifest.clone()) }]
                    }
                    false => {
                        fields(patch).into_iter().map(|(pointer, value)| setting(tree, place, pointer, value)).collect()
                    }
                };
                if let Some(effect) = edits.iter().find_map(|edit| products::argocd::armed_deletion(tree, edit)) {
                    return Err(Unpatched::WouldDelete { effect: effect.to_string() });
                }
                changes.add(&mut sources, tree, &edits).map_err(|why| Unpatched::Edit(why.into()))
            };
            refused
                .extend(cause.remedy.patches.iter().try_for_each(&mut edit).err().map(|why| (cause.id.clone(), why)));
        }
        (changes, refused)
    }
}

/// A diagnosis cannot know which sync options Git declares, so its own is added to them.
fn setting(tree: &Tree, place: Place, pointer: String, value: serde_json::Value) -> Edit {
    let declared = tree.manifest(place).filter(|_| pointer == annotation_pointer(hook::SYNC_OPTIONS));
    let options = declared.zip(value.as_str()).map(|(declared, option)| hook::options_with(declared, option).into());
    Edit { place, pointer, change: EditKind::Set(options.unwrap_or(value)) }
}

/// What a patch sets, besides the fields that only name its object.
fn fields(patch: &Patch) -> Vec<(String, serde_json::Value)> {
    fn leaves(pointer: String, value: &serde_json::Value, into: &mut Vec<(String, serde_json::Value)>) {
        match value.as_object() {
            Some(entries) => entries.iter().for_each(|(key, value)| leaves(below(&pointer, key), value, into)),
            None => into.push((pointer, value.clone())),
        }
    }
    let mut all = Vec::new();
    leaves(String::new(), &patch.manifest, &mut all);
    all.retain(|(pointer, _)| {
        !["/apiVersion", "/kind", "/metadata/name", "/metadata/namespace"].contains(&pointer.as_str())
    });
    all
}
