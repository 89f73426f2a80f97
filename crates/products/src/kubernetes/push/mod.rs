//! What a push will do: which objects it adds, changes, moves and removes, and what follows on the cluster.
//!
//! ```text
//! trees before and after ─► pairs of roots ─► pairs of apps ─► changed objects ─► effects
//! ```

mod access;
mod change;
mod deployer;
mod immutable;
mod removal;
mod roots;
mod side;
mod workloads;

use api::push::{self, Place};
use objects::ObjectRef;
use objects::text::has_word;

use super::kinds::JOB;
use super::rollout::{Item, Manifest};
use side::{App, Side, is_hook};

pub(crate) use change::{Change, Foresees, from_to};
pub use change::{Effect, OBJECTS};
pub(crate) use deployer::{Declared, Fate, Syncs, Update};
pub use roots::{Revision, may_be_deployed};
pub use side::{is_partial, without_hash};

/// The fields of an app that decide when and how it is synced, and not what it renders.
const ONLY_TIMING: &str = "dependsOn ignoreDifferences interval project retryInterval suspend syncPolicy timeout";

/// One object that differs.
#[derive(Debug)]
pub struct Difference<'a> {
    pub place: Place,
    pub change: push::Change,
    pub before: Option<&'a Manifest>,
    pub after: Option<&'a Manifest>,
}

#[derive(Debug, Default)]
pub struct Comparison<'a> {
    pub differences: Vec<Difference<'a>>,
    pub effects: Vec<(Effect, Place)>,
}

pub fn compare<'a>(before: Revision<'a>, after: Revision<'a>) -> Comparison<'a> {
    let mut found = Comparison::default();
    for (old, new) in roots::pairs(before, after) {
        let root = new.or(old).map_or("", |tree| tree.root.as_str());
        let cluster_scoped = side::cluster_scoped(old.into_iter().chain(new));
        let [old, new] =
            [old, new].map(|tree| tree.map(|tree| Side::of(tree, root, &cluster_scoped)).unwrap_or_default());
        let mut sides = Sides { old: &old, new: &new, found: &mut found };
        new.distinct_apps().for_each(|app| sides.compare_app(app));
        old.distinct_apps().for_each(|app| sides.find_removals(app));
    }
    found
}

fn differ(old: &Manifest, new: &Manifest) -> bool {
    old.body != new.body || old.has_other_secrets_than(new)
}

struct Sides<'s, 'a> {
    old: &'s Side<'a>,
    new: &'s Side<'a>,
    found: &'s mut Comparison<'a>,
}

impl<'a> Sides<'_, 'a> {
    /// Notes what an app of the new side adds, changes and takes over.
    fn compare_app(&mut self, app: &App<'a>) {
        let earlier = self.old.counterpart(app);
        let was_unknown = earlier.map_or_else(|| self.old.may_hide(app, self.new), |old| old.is_blind_beside(app));
        let mut is_synced = false;
        for (id, object) in &app.objects {
            let own = earlier.and_then(|old| old.objects.get(id)).map(|old| old.manifest);
            let (change, before) = match (own, self.old.holder(&app.target.cluster, id)) {
                (Some(old), _) if differ(old, object.manifest) => (push::Change::Changed, Some(old)),
                (Some(_), _) => continue,
                (None, _) if was_unknown => continue,
                (None, Some((holder, old))) if !self.still_has(holder, id) => (push::Change::Moved, Some(old)),
                (None, _) => (push::Change::Added, None),
            };
            is_synced |= !is_hook(object.manifest);
            self.foresee(app, id, before, Some(object.manifest));
            self.found.differences.push(Difference {
                place: app.place(id),
                change,
                before,
                after: Some(object.manifest),
            });
        }
        let drops =
            |old: &App<'_>| !app.is_blind_beside(old) && old.objects.keys().any(|id| !app.objects.contains_key(id));
        if is_synced || earlier.is_some_and(drops) {
            self.note_sync(app);
        }
        self.note_limits(app, earlier);
    }

    /// Whether an app of the old side has the object on the new side too.
    fn still_has(&self, app: &App<'_>, id: &ObjectRef) -> bool {
        self.new.counterpart(app).is_some_and(|now| now.objects.contains_key(id))
    }

    /// Notes what an app of the old side no longer has.
    fn find_removals(&mut self, app: &App<'a>) {
        let later = self.new.counterpart(app);
        if later.map_or_else(|| self.new.may_hide(app, self.old), |new| new.is_blind_beside(app)) {
            // An app that fails to render is not synced, and so prunes nothing.
            if later.is_some_and(|new| !new.has_fault) {
                self.note_possible_losses(app);
            }
            return;
        }
        for (id, object) in &app.objects {
            if self.still_has(app, id) {
                continue;
            }
            let (manifest, place) = (object.manifest, app.place(id));
            let fate = removal::fate(self.old, self.new, app, Some(*object));
            let effect = match self.new.holder(&app.target.cluster, id) {
                // Nothing prunes what was applied by hand, so an app just adopts it.
                Some(_) if app.declaration.is_none() => continue,
                Some((heir, _)) => removal::moved(manifest, fate, app.name(), heir.name()),
                None => {
                    let change = push::Change::Removed;
                    self.found.differences.push(Difference {
                        place: place.clone(),
                        change,
                        before: Some(manifest),
                        after: None,
                    });
                    if !matches!(fate, Fate::Kept(_)) {
                        self.foresee(app, id, Some(manifest), None);
                    }
                    removal::dropped(manifest, fate)
                }
            };
            if !is_hook(manifest) {
                self.found.effects.push((effect, place));
            }
        }
        if later.is_none() && app.is_partial && app.declaration.is_some() {
            self.note(app, removal::unrendered(removal::fate(self.old, self.new, app, None)));
        }
    }

    /// Notes the objects with data that an app of the old side had, and that no app is seen to have now.
    fn note_possible_losses(&mut self, app: &App<'a>) {
        for (id, object) in app.objects.iter().filter(|(_, object)| !is_hook(object.manifest)) {
            if !self.still_has(app, id) && self.new.holder(&app.target.cluster, id).is_none() {
                let effect =
                    removal::out_of_sight(object.manifest, removal::fate(self.old, self.new, app, Some(*object)));
                self.found.effects.extend(effect.map(|effect| (effect, app.place(id))));
            }
        }
    }

    fn foresee(&mut self, app: &App<'a>, id: &ObjectRef, before: Option<&'a Manifest>, after: Option<&'a Manifest>) {
        if let Some(effect) = before.zip(after).and_then(|(old, new)| removal::replaced(app, old, new)) {
            return self.found.effects.push((effect, app.place(id)));
        }
        let Some(object) = after.or(before).filter(|object| !is_hook(object)) else { return };
        let change = Change { before, after, object, app, old_side: self.old, new_side: self.new };
        let mut effects = immutable::effects(&change);
        // A change that is refused, or made by creating the object anew, has none of its usual effects.
        if effects.is_empty() {
            effects = [workloads::effects(&change), access::effects(&change)].concat();
            effects.extend(crate::registry().extensions().flat_map(|Foresees(foresee)| foresee(&change)));
        }
        self.found.effects.extend(effects.into_iter().map(|effect| (effect, app.place(id))));
    }

    /// Notes an effect on the app itself.
    fn note(&mut self, app: &App<'_>, effect: Effect) {
        let folder = || ObjectRef::new(objects::Kind::new("", "folder"), "", &app.target.root);
        self.found.effects.push((effect, app.place(&app.target.app.clone().unwrap_or_else(folder))));
    }

    /// Notes when the sync of a changed app starts, and which hooks it runs.
    fn note_sync(&mut self, app: &App<'a>) {
        let Some((syncs, declaration)) = app.deployer() else { return };
        if let Some(why) = (syncs.waits)(declaration) {
            self.note(app, Effect::note("waits", format!("Nothing happens in {OBJECTS} {why}")));
        }
        for (id, object) in &app.objects {
            let item = Item { place: (0, 0), manifest: object.manifest };
            if item.kind() == JOB && item.is_hook() && item.phase().is_some() {
                self.found.effects.push((Effect::note("hook", format!("Runs the hook {OBJECTS}")), app.place(id)));
            }
        }
    }

    /// Notes what the differences of an app do not show.
    fn note_limits(&mut self, app: &App<'a>, earlier: Option<&App<'a>>) {
        let source = |app: &App<'a>| {
            let fields = app.declaration.map_or(&[][..], |declared| declared.manifest.get("spec").as_map());
            Vec::from_iter(fields.iter().filter(|(key, _)| !has_word(ONLY_TIMING, key)))
        };
        let unseen =
            |when: &str| Some(format!("May change more in {OBJECTS}, which could not be fully rendered{when}"));
        let text = match earlier {
            Some(old) if old.is_partial && !app.is_partial => unseen(" at the base"),
            Some(old) if app.is_partial && (!old.is_partial || source(old) != source(app)) => unseen(""),
            None if app.is_partial && !self.old.may_hide(app, self.new) => {
                Some(format!("Adds {OBJECTS}, whose objects could not all be rendered"))
            }
            _ => None,
        };
        if let Some(text) = text {
            self.note(app, Effect::note("unseen", text));
        }
        if let Some(old) = earlier.filter(|old| old.target.cluster != app.target.cluster) {
            let name = |app: &App<'_>| Some(app.target.cluster.clone()).filter(|name| !name.is_empty());
            let [from, to] = [name(old), name(app)].map(|name| name.unwrap_or("the local cluster".into()));
            let text = format!("Points {OBJECTS} at {to}. What is deployed on {from} is neither moved nor deleted");
            self.note(app, Effect::disruptive("destination", text));
        }
    }
}
