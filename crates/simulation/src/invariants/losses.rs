//! Nothing is lost that a confirmed plan did not show.
//!
//! This judges by what really disappears from the cluster, cascades included. It shares no code with refloat's own
//! forecast of losses.

use std::collections::BTreeSet;

use serde_json::Value;
use testbed::stand_ins::{is_deleted, items, text};

use super::owners::is_from_git;
use super::violation::Violation;
use crate::controllers::DATA_KINDS;
use crate::store::{Actor, Change, Key};

#[derive(Clone, Default)]
pub(super) struct Losses {
    shown_deleted: BTreeSet<Key>,
    shown_erased: BTreeSet<Key>,
    /// The Kustomizations and HelmReleases that a plan has let prune. Flux does not tell what that will delete, so no
    /// plan can list it. Their data is held to the same promise as any.
    let_prune: BTreeSet<Key>,
    /// The UIDs of the objects that a person made or Git declares. A controller makes any other again by itself.
    valued: BTreeSet<String>,
    /// The UIDs of the objects whose deletion has begun. A plan that shows an object covers its dependents.
    doomed: BTreeSet<String>,
}

impl Losses {
    /// Takes in the tasks of a plan, as JSON.
    pub(super) fn accept(&mut self, tasks: &Value) {
        for step in items(tasks).iter().flat_map(|task| items(&task["steps"])) {
            let named = |field: &str| items(&step[field]).iter().map(Key::of_reference);
            if matches!(text(&step["action"]), "delete" | "remove") {
                self.shown_deleted.insert(Key::of_reference(&step["object"]));
            }
            if matches!(text(&step["action"]), "reconcile" | "resume") {
                self.let_prune.insert(Key::of_reference(&step["object"]));
            }
            self.shown_deleted.extend(named("extras").chain(named("takesAlong")));
            self.shown_erased.extend(named("erases"));
        }
    }

    pub(super) fn forget_plans(&mut self) {
        self.shown_deleted.clear();
        self.shown_erased.clear();
        self.let_prune.clear();
    }

    pub(super) fn check(&mut self, change: &Change) -> Result<(), Violation> {
        let Some(object) = change.after.as_ref().or(change.before.as_ref()) else { return Ok(()) };
        let uid = text(&object["metadata"]["uid"]);
        if is_from_git(object) || (change.before.is_none() && change.actor != Actor::Controller) {
            self.valued.insert(uid.into());
        }
        let is_going = change.after.as_ref().is_none_or(|after| is_deleted(after));
        if !is_going || !self.doomed.insert(uid.into()) || change.actor == Actor::Person {
            return Ok(());
        }
        self.check_data(&change.key, object)?;
        self.check_object(change, object)
    }

    fn check_data(&self, key: &Key, object: &Value) -> Result<(), Violation> {
        let Some(kind) = DATA_KINDS.iter().find(|kind| kind.kind == key.kind) else { return Ok(()) };
        let claim = kind.claim_of(object);
        let is_shown = self.shown_erased.contains(&claim) || self.shown_erased.contains(key);
        if is_shown { Ok(()) } else { Err(Violation::Erased(claim)) }
    }

    fn check_object(&self, change: &Change, object: &Value) -> Result<(), Violation> {
        let (key, metadata) = (&change.key, &object["metadata"]);
        // Each sync replaces its hooks, a Job with a time to live asks to be deleted, and OLM makes its plans anew.
        let is_passing = !metadata["annotations"]["argocd.argoproj.io/hook"].is_null()
            || !object["spec"]["ttlSecondsAfterFinished"].is_null()
            || key.kind == "InstallPlan";
        let is_data = DATA_KINDS.iter().any(|kind| kind.kind == key.kind);
        let follows_owner =
            items(&metadata["ownerReferences"]).iter().any(|owner| self.doomed.contains(text(&owner["uid"])));
        let is_valued = change.actor == Actor::Refloat || self.valued.contains(text(&metadata["uid"]));
        let is_pruned = change.actor == Actor::Controller
            && self.let_prune.iter().any(|applier| {
                let label = |part: &str| &metadata["labels"][format!("{}/{part}", applier.group)];
                *label("name") == applier.name && *label("namespace") == applier.namespace
            });
        let is_excused = key.is_refloats() || is_pruned || is_passing || is_data || follows_owner || !is_valued;
        if is_excused || self.shown_deleted.contains(key) { Ok(()) } else { Err(Violation::Lost(key.clone())) }
    }
}
