//! Compares all that a repository renders before and after an edit, with what was wished for.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use objects::field::{FieldPath, differences, is_reordered};
use objects::{ObjectRef, Value};
use products::argocd::{APPLICATION, APPLICATION_SET, sources};
use products::kubernetes::rollout::{Manifest, Rendered, Tree};

use super::rendered::{Objects, id_of};
use super::splice::is_hollow;
use super::wish::Wish;
use super::world::{World, app_at};

/// The fields that come out differently each time that an app is rendered.
pub(super) type Unstable = BTreeSet<(ObjectRef, FieldPath)>;

/// What an edit has changed besides the fields that were wished for.
#[derive(Default)]
pub(super) struct Effects {
    /// Other fields of the apps that the wishes are for.
    pub(super) fields: BTreeSet<String>,
    /// The other apps that have changed in just the way that was wished for.
    pub(super) alike: BTreeSet<String>,
    /// The other apps that have changed in any other way.
    pub(super) others: BTreeSet<String>,
}

pub(super) struct Proof<'a> {
    pub(super) world: &'a World,
    pub(super) wishes: &'a [Wish],
    pub(super) unstable: &'a Unstable,
}

/// The values of Secrets that differ. A rendering from the cache has none, and was compared when it was made.
fn changed_secrets(before: &Rendered, after: &Rendered) -> Vec<(ObjectRef, FieldPath)> {
    let secrets = |app: &Rendered| -> BTreeMap<ObjectRef, Value> {
        let whole = |one: &Manifest| serde_json::from_value(one.secret.as_ref()?.open().clone()).ok();
        app.manifests.iter().filter_map(|one| Some((id_of(one), whole(one)?))).collect()
    };
    let (new, mut found) = (secrets(after), Vec::new());
    for (id, old) in secrets(before) {
        let Some(new) = new.get(&id) else { continue };
        let compare = |part| differences(&FieldPath::of(part), old.get(part), new.get(part));
        found.extend(["data", "stringData"].into_iter().flat_map(compare).map(|one| (id.clone(), one.field)));
    }
    found
}

pub(super) fn unstable(first: &Rendered, second: &Rendered) -> Unstable {
    let (one, other) = (Objects::of(first), Objects::of(second));
    let fields = one.iter().filter_map(|(id, body)| Some((id, body, other.0.get(id)?))).flat_map(|(id, one, other)| {
        differences(&FieldPath::default(), one, other).into_iter().map(|difference| (id.clone(), difference.field))
    });
    fields.chain(changed_secrets(first, second)).collect()
}

fn is_identical(before: &Rendered, after: &Rendered) -> bool {
    before.is_partial == after.is_partial
        && before.manifests.iter().map(|one| &one.body).eq(after.manifests.iter().map(|one| &one.body))
        && changed_secrets(before, after).is_empty()
}

impl Proof<'_> {
    pub(super) fn effects(&self, top: &Path, trees: &[Tree]) -> Effects {
        let mut effects = Effects::default();
        for (before, after) in self.world.trees.iter().zip(trees) {
            effects
                .fields
                .extend((before.apps.len() != after.apps.len()).then(|| format!("the apps of {}", before.root)));
        }
        for (id, before) in self.world.apps(top) {
            let Some(after) = app_at(trees, id) else { continue };
            let is_own = self.wishes.iter().any(|wish| self.world.is_same_app(wish.app, id));
            // An app that cannot be rendered shows a change only in its Application.
            let application = |app: &Rendered| app.application.as_ref().map(|application| application.body.clone());
            if !is_own && before.is_partial && application(before) != application(after) {
                effects.others.insert(self.world.name(id));
            }
            if is_identical(before, after) {
                continue;
            }
            let unexplained = self.unexplained(before, after, |object, wish| {
                self.world.is_same_app(wish.app, id) && (wish.object == *object || wish.is_addition())
            });
            if unexplained.is_empty() {
                continue;
            }
            let by_kind =
                |object: &ObjectRef, wish: &Wish| wish.object.as_kind() == object.as_kind() && !wish.is_addition();
            match () {
                () if is_own => effects.fields.extend(unexplained),
                () if self.unexplained(before, after, by_kind).is_empty() => {
                    _ = effects.alike.insert(self.world.name(id))
                }
                () => _ = effects.others.insert(self.world.name(id)),
            }
        }
        effects
    }

    /// The changes in one app that no wish accounts for. `applies` tells whether a wish holds for an object.
    fn unexplained(
        &self,
        before: &Rendered,
        after: &Rendered,
        applies: impl Fn(&ObjectRef, &Wish) -> bool,
    ) -> Vec<String> {
        let (old, new) = (Objects::of(before), Objects::of(after));
        let title = |id: &ObjectRef| format!("{} {}", id.kind, id.name);
        let is_unstable = |id: &ObjectRef, field: &FieldPath| self.unstable.contains(&(id.clone(), field.clone()));
        let secrets =
            changed_secrets(before, after).into_iter().filter(|(id, field)| !is_unstable(id, field)).map(|(id, _)| id);
        let gone = old.0.keys().filter(|id| !new.0.contains_key(id)).cloned();
        let mut found: Vec<String> = secrets.chain(gone).map(|id| title(&id)).collect();
        for (id, body) in new.iter() {
            let mut wishes = self.wishes.iter().filter(|wish| applies(id, wish));
            let Some(former) = old.0.get(id) else {
                found.extend((!wishes.any(|wish| wish.is_added_as(id, body))).then(|| title(id)));
                continue;
            };
            let granted = wishes.filter(|wish| !wish.is_addition() && wish.is_met_in(body));
            let expected = granted.fold(former.clone(), |expected, wish| wish.field.set(&expected, &wish.value));
            for difference in differences(&FieldPath::default(), &expected, body) {
                let is_empty = is_hollow(&difference.old) && is_hollow(&difference.new);
                if !is_empty && !is_unstable(id, &difference.field) && !self.is_input(before, id, &difference.field) {
                    found.push(format!("{} of {}", difference.field, title(id)));
                }
            }
            found.extend(is_reordered(former, body).then(|| format!("the order of a list in {}", title(id))));
        }
        found
    }

    /// Whether the field is a setting with which an app is rendered. What comes of that is compared in the app itself.
    fn is_input(&self, parent: &Rendered, id: &ObjectRef, field: &FieldPath) -> bool {
        let is_setting = field.has_key("helm") || field.has_key("kustomize");
        // If the parent follows another branch, an edit on this one would never reach the Application.
        let is_reached = |app: &Rendered| branch(app).zip(branch(parent)).is_none_or(|(own, other)| own == other);
        let mut wished = self.wishes.iter().filter_map(|wish| app_at(&self.world.trees, wish.app));
        match id.as_kind() {
            APPLICATION_SET => is_setting || field.has_key("generators"),
            APPLICATION if is_setting => {
                wished.any(|app| app.application.as_ref().is_some_and(|own| id.name == own.name()) && is_reached(app))
            }
            _ => false,
        }
    }
}

/// The branch that an app follows. The usual names of a default branch count as one.
fn branch(app: &Rendered) -> Option<&str> {
    let source = sources(app.application.as_ref()?).iter().find(|source| !source.has("chart"))?;
    Some(source.text("targetRevision").filter(|name| !matches!(*name, "main" | "master")).unwrap_or("HEAD"))
}
