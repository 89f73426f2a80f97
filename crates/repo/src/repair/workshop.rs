//! A scratch copy of a commit, on which attempts are made until one is proven.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use api::report::Location;
use objects::field::FieldPath;
use objects::{ObjectRef, Value};
use products::argocd::sources;
use products::kubernetes::rollout::{Rendered, Tree};

use super::obstacle::Obstacle;
use super::proof::{Effects, Proof, Unstable, unstable};
use super::rendered::Objects;
use super::secrecy::holds_secret;
use super::sources::{SourceFiles, is_defaults};
use super::wish::{AppId, Past, Rewrite, Wish, first_change};
use super::world::{Wanted, World, app_at, manifest_in};
use super::{additions, in_place, line, overrides, unseen};
use crate::git::draft_at;
use crate::{Checkout, Draft, Options};

pub struct Workshop<'a> {
    real: &'a Checkout,
    draft: Draft,
    world: World,
    /// Whether an edit may change other apps in the same way.
    may_share: bool,
    unstable: Unstable,
    /// For how many of the roots `unstable` is known.
    rendered_twice: usize,
    pasts: BTreeMap<(AppId, String), Arc<Past>>,
    progress: Progress,
}

#[derive(Clone, Default)]
struct Progress {
    /// The roots as they render with the edits so far. It is empty before the first.
    trees: Vec<Tree>,
    /// What each file held before it was written, in the order of the writes.
    undo: Vec<(PathBuf, Option<String>)>,
    /// The index of each wish that has been granted, and where its edit is.
    granted: BTreeMap<usize, Location>,
    /// The other apps that have changed in the same way.
    alike: BTreeSet<String>,
}

/// A state of the workshop to go back to.
pub struct Mark(Progress);

enum Verdict {
    Proven,
    Missed,
    /// The wish is granted, but more has changed.
    Refused(Obstacle),
}

impl<'a> Workshop<'a> {
    pub fn open(
        real: &'a Checkout,
        commit: &str,
        roots: &[PathBuf],
        may_share: bool,
    ) -> Result<Self, crate::git::Error> {
        let draft = draft_at(real, commit)?;
        let world = World::of(&draft.checkout, roots)?;
        let (unstable, rendered_twice, pasts, progress) = Default::default();
        Ok(Workshop { real, draft, world, may_share, unstable, rendered_twice, pasts, progress })
    }

    /// The app that deploys an object. All apps must be found before the first wish is granted.
    pub fn find(&mut self, wanted: Wanted<'_>) -> Result<AppId, Obstacle> {
        let id = self.world.find(&self.draft.checkout, wanted)?;
        // A chart may make up a password or a certificate each time, and that must not be taken for an edit's doing.
        let has_chart = |app: &Rendered| {
            let own = app.application.iter().flat_map(|application| sources(application)).any(|one| one.has("chart"));
            own || app.manifests.iter().any(|one| one.files.iter().any(|file| file.ends_with("Chart.yaml")))
        };
        if self.rendered_twice < self.world.trees.len() && app_at(&self.world.trees, id).is_some_and(has_chart) {
            let Checkout { folder, top, remotes, options } = &self.draft.checkout;
            let options = Options { cache: None, ..options.clone() };
            let uncached = Checkout { folder: folder.clone(), top: top.clone(), remotes: remotes.clone(), options };
            let again = self.world.render(&uncached);
            let pairs =
                self.world.trees.iter().zip(&again).flat_map(|(first, second)| first.apps.iter().zip(&second.apps));
            self.unstable.extend(pairs.flat_map(|(first, second)| unstable(first, second)));
            self.rendered_twice = again.len();
        }
        Ok(id)
    }

    /// The app that declares the object: this one if it does, or else the only other in its root.
    pub fn declarer(&self, app: AppId, object: &ObjectRef) -> Result<AppId, Obstacle> {
        let apps = self
            .world
            .apps(&self.draft.checkout.top)
            .filter(|(id, own)| id.0 == app.0 && manifest_in(own, object).is_some());
        match apps.map(|(id, _)| id).collect::<Vec<_>>().as_slice() {
            found if found.contains(&app) => Ok(app),
            [other] => Ok(*other),
            _ => Err(Obstacle::Undeclared(object.in_cluster(""))),
        }
    }

    /// The apps of this name that the repository declares.
    pub fn named(&self, name: &str) -> Vec<AppId> {
        let apps = self.world.apps(&self.draft.checkout.top).filter(|(_, app)| app.application.is_some());
        apps.map(|(id, _)| id).filter(|id| self.world.name(*id) == name).collect()
    }

    pub fn name(&self, app: AppId) -> String {
        self.world.name(app)
    }

    /// The app's objects before any edit.
    pub fn original(&self, app: AppId) -> Objects {
        app_at(&self.world.trees, app).map(Objects::of).unwrap_or_default()
    }

    /// The app's objects with the edits so far.
    pub fn objects(&self, app: AppId) -> Objects {
        app_at(self.trees(), app).map(Objects::of).unwrap_or_default()
    }

    /// The roots with the edits so far.
    pub fn trees(&self) -> &[Tree] {
        if self.progress.trees.is_empty() { &self.world.trees } else { &self.progress.trees }
    }

    pub fn draft(&self) -> &Draft {
        &self.draft
    }

    pub fn into_draft(self) -> Draft {
        self.draft
    }

    /// Where the edit for the wish with this index is.
    pub fn edit_of(&self, wish: usize) -> Option<&Location> {
        self.progress.granted.get(&wish)
    }

    /// The other apps that the edits change in the same way.
    pub fn sharers(&self) -> &BTreeSet<String> {
        &self.progress.alike
    }

    /// The app as it was at another commit.
    pub fn past(&mut self, app: AppId, commit: &str) -> Result<Arc<Past>, Obstacle> {
        if let Some(known) = self.pasts.get(&(app, commit.into())) {
            return Ok(known.clone());
        }
        let draft = draft_at(self.real, commit)?;
        let rendered = self.world.render_app(&draft.checkout, app).filter(|app| !app.manifests.is_empty());
        let why = || format!("it is missing or broken at commit {}", objects::text::short_commit(commit));
        let rendered = rendered.ok_or_else(|| Obstacle::Unrendered { app: self.name(app), why: why() })?;
        let past = Arc::new(Past { objects: Objects::of(&rendered), draft });
        self.pasts.insert((app, commit.into()), past.clone());
        Ok(past)
    }

    /// The line that decides a field, or the nearest one if the object lacks the field.
    pub fn locate(&self, app: AppId, object: &ObjectRef, field: &FieldPath) -> Option<Location> {
        line::locate(&self.world, &self.draft, self.trees().get(app.0)?, app, object, field)
    }

    pub fn mark(&self) -> Mark {
        Mark(self.progress.clone())
    }

    pub fn go_back(&mut self, Mark(earlier): Mark) -> Result<(), crate::Error> {
        self.undo(earlier.undo.len())?;
        self.progress = earlier;
        Ok(())
    }

    fn undo(&mut self, writes: usize) -> Result<(), crate::Error> {
        for (file, text) in self.progress.undo.split_off(writes).into_iter().rev() {
            match text {
                Some(text) => self.draft.write(&file, &text)?,
                None => self.draft.remove(&file)?,
            }
        }
        Ok(())
    }

    /// Adds the objects of the wishes with these indexes, beside `neighbour`.
    pub fn add(&mut self, wishes: &[Wish], own: &[usize], neighbour: &ObjectRef) -> Result<(), Obstacle> {
        let added: Vec<&Wish> = own.iter().filter_map(|&index| wishes.get(index)).collect();
        let Some(first) = added.first() else { return Ok(()) };
        let nowhere = || Obstacle::NoPlaceToAdd(first.object.clone());
        let app = app_at(self.trees(), first.app).ok_or_else(nowhere)?;
        let manifest = manifest_in(app, neighbour).map(|(_, own)| own).or(app.manifests.first()).ok_or_else(nowhere)?;
        let files = SourceFiles::of(&self.draft, app, manifest);
        for rewrite in additions::attempts(&files, manifest, &added) {
            if let Verdict::Proven = self.attempt(&files, &rewrite, wishes, own)? {
                return Ok(());
            }
        }
        Err(nowhere())
    }

    /// Edits the draft so that the wish with this index is granted. The edit may grant others of `wishes` as well, so a
    /// base is edited if all the apps that share it have the fault.
    pub fn grant(&mut self, wishes: &[Wish], index: usize) -> Result<(), Obstacle> {
        let Some(wish) = wishes.get(index).filter(|wish| !wish.is_met(&self.objects(wish.app))) else { return Ok(()) };
        let undeclared = || Obstacle::Undeclared(wish.object.clone());
        let app = app_at(self.trees(), wish.app).ok_or_else(undeclared)?;
        let files = SourceFiles::of(&self.draft, app, manifest_in(app, &wish.object).ok_or_else(undeclared)?.1);
        let object: Value = self.objects(wish.app).0.remove(&wish.object).ok_or_else(undeclared)?;
        let old = wish.field.get(&object);

        let mut attempts = in_place::by_text(&files, wish, old);
        attempts.extend(in_place::by_history(&files, wish, &self.draft.checkout.top));
        // The other attempts write the whole value, so they would copy a password that is part of it.
        if !holds_secret(&wish.field.set(&object, &wish.value), &wish.field) {
            attempts.extend(overrides::by_image_entry(&files, wish, old));
            attempts.extend(in_place::by_structure(&files, wish, old));
            attempts.extend(overrides::by_patch(&files, wish, &object));
            attempts.extend(overrides::by_usual_values(&files, wish, old));
        }
        let (mut tried, mut refusal) = (BTreeSet::new(), None);
        attempts.reverse();
        while let Some(rewrite) = attempts.pop() {
            if !tried.insert(rewrite.clone()) {
                continue;
            }
            let mark = self.mark();
            let verdict = self.attempt(&files, &rewrite, wishes, &[index])?;
            let own = || overrides::like_shared_edit(&files, &rewrite);
            match verdict {
                Verdict::Missed => {}
                Verdict::Proven if self.is_only_a_default(&rewrite, wishes, &mark) => {
                    // The app's own values are the place for what only this app needs.
                    self.go_back(mark)?;
                    for rewrite in own().iter().chain([&rewrite]) {
                        if let Verdict::Proven = self.attempt(&files, rewrite, wishes, &[index])? {
                            return Ok(());
                        }
                    }
                }
                Verdict::Proven => return Ok(()),
                Verdict::Refused(obstacle) => {
                    attempts.extend(own().into_iter().rev());
                    refusal.get_or_insert(obstacle);
                }
            }
        }
        Err(refusal.unwrap_or(Obstacle::NoPlace))
    }

    /// Whether the edit that was just made is to a chart's defaults, for the sake of a single app.
    fn is_only_a_default(&self, rewrite: &Rewrite, wishes: &[Wish], Mark(before): &Mark) -> bool {
        let new = self.progress.granted.keys().filter(|index| !before.granted.contains_key(index));
        let apps: BTreeSet<_> = new.filter_map(|&index| Some(self.name(wishes.get(index)?.app))).collect();
        !self.may_share && apps.len() == 1 && rewrite.iter().any(|(file, _)| is_defaults(file))
    }

    /// Makes a rewrite, and takes it back unless it is proven to grant the wishes with these indexes.
    fn attempt(
        &mut self,
        files: &SourceFiles,
        rewrite: &Rewrite,
        wishes: &[Wish],
        own: &[usize],
    ) -> Result<Verdict, Obstacle> {
        let (writes, cached) = (self.progress.undo.len(), self.cached());
        let verdict = self.judge(files, rewrite, wishes, own)?;
        if !matches!(verdict, Verdict::Proven) {
            self.undo(writes)?;
            // The cache has no values of Secrets, so a rendering may come from there only if it has been proven.
            self.cached().difference(&cached).for_each(|entry| _ = std::fs::remove_file(entry));
        }
        Ok(verdict)
    }

    fn cached(&self) -> BTreeSet<PathBuf> {
        let entries = self.draft.checkout.options.cache.iter().filter_map(|folder| folder.read_dir().ok());
        entries.flatten().flatten().map(|entry| entry.path()).collect()
    }

    fn judge(
        &mut self,
        files: &SourceFiles,
        rewrite: &Rewrite,
        wishes: &[Wish],
        own: &[usize],
    ) -> Result<Verdict, Obstacle> {
        let first = own.first().and_then(|&index| wishes.get(index));
        let Some(((file, text), first)) = rewrite.first().zip(first) else { return Ok(Verdict::Missed) };
        for (file, text) in rewrite {
            self.progress.undo.push((file.clone(), self.draft.read(file).ok()));
            self.draft.write(file, text)?;
        }
        let trees = self.world.render_if(&self.draft.checkout, first.app, |app| first.is_met(&Objects::of(app)));
        let is_met = |index: &usize| {
            wishes
                .get(*index)
                .is_some_and(|wish| app_at(&trees, wish.app).is_some_and(|app| wish.is_met(&Objects::of(app))))
        };
        let shown = self.draft.checkout.shown(file);
        if !own.iter().chain(self.progress.granted.keys()).all(is_met) {
            tracing::debug!(file = shown, "an edit did not have the effect that is wished for");
            return Ok(Verdict::Missed);
        }
        let proof = Proof { world: &self.world, wishes, unstable: &self.unstable };
        let Effects { fields, mut alike, others } = proof.effects(&self.draft.checkout.top, &trees);
        alike.extend(unseen::users(&self.world, &self.draft, files, file, wishes));
        // Each root may have an Application of its own, and an edit of one of those might miss the cluster.
        let mut twins = Vec::new();
        for wish in own.iter().filter_map(|&index| wishes.get(index)) {
            let all = self.world.twins(&self.draft.checkout.top, wish.app);
            if all.iter().filter_map(|&twin| app_at(&trees, twin)).any(|twin| !wish.is_met(&Objects::of(twin))) {
                twins.extend(all.iter().filter_map(|(root, _)| Some(trees.get(*root)?.root.clone())));
            }
        }
        let obstacle = match () {
            () if !twins.is_empty() => Obstacle::SeveralRoots { roots: twins },
            () if !fields.is_empty() => Obstacle::Spills { file: shown, fields: fields.into_iter().collect() },
            () if !others.is_empty() => Obstacle::Spills { file: shown, fields: others.into_iter().collect() },
            () if !alike.is_empty() && !self.may_share => {
                Obstacle::Shared { file: shown, others: alike.into_iter().collect() }
            }
            () => {
                let before = files.text(file).unwrap_or_default();
                let location = Location { file: shown, line: first_change(before, text), snippet: String::new() };
                for index in (0..wishes.len()).filter(is_met).collect::<Vec<_>>() {
                    self.progress.granted.entry(index).or_insert_with(|| location.clone());
                }
                self.progress.alike.extend(alike);
                self.progress.trees = trees;
                return Ok(Verdict::Proven);
            }
        };
        tracing::debug!(%obstacle, "an edit changed too much");
        Ok(Verdict::Refused(obstacle))
    }
}
