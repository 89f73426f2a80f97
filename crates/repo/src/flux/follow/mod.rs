//! Follows an entry to all Kustomizations and HelmReleases that it leads to.
//!
//! An app's source and variables may come from any other app. So each round renders the apps that lack the fewest of
//! their inputs, in parallel.

mod outcome;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use objects::{Kind, ObjectRef, Value};
use products::flux::{BOOTSTRAP, FLUX_RELEASE, KUSTOMIZATION};
use products::kubernetes::rollout::{Manifest, Place, Reconciler, Rendered, Tree, VariableFault, VariableUse};
use rayon::prelude::*;
use serde_json::json;

use super::build::{build, folder_of};
use super::entries::Entry;
use super::index::Index;
use super::release;
use super::sources::{self, Artifact, Locator};
use super::variables::{self, Variables};
use crate::Sources;
use crate::failure::Failure;
use crate::render::{self, Output, Renderer, Request};
use crate::walk::{Walked, manifest};

/// These stop a Kustomization that declares a new one each time it is built.
const MAX_ROUNDS: usize = 64;
const MAX_APPS: usize = 10_000;

struct Follower<'a> {
    renderer: &'a Renderer<'a>,
    root: &'a Path,
    locator: Locator<'a>,
    files: Sources<'a>,
    tree: Tree,
    reconciler: Reconciler,
    reached: BTreeSet<PathBuf>,
    /// These three are the fields of [`Walked`].
    read: Vec<Arc<[PathBuf]>>,
    unrendered: BTreeMap<PathBuf, bool>,
    missing: Vec<(usize, PathBuf)>,
    seen: BTreeSet<ObjectRef>,
    /// The names of the variables that any Kustomization has.
    variable_names: BTreeSet<String>,
    /// The releases whose charts are remote.
    remote_releases: Vec<String>,
}

pub(super) fn walk(renderer: &Renderer<'_>, index: &Index, entry: &Entry) -> Walked {
    let checkout = renderer.checkout;
    let (root, platform) = (checkout.shown(&entry.root), checkout.options.given.platform);
    let mut follower = Follower {
        renderer,
        root: &entry.root,
        locator: Locator::new(checkout, index, &entry.root),
        files: Sources::new(checkout),
        tree: Tree { root, apps: vec![Rendered::default()], platform, ..Tree::default() },
        reconciler: Reconciler {
            is_cluster: entry.is_cluster,
            declared: index.titles.clone(),
            ..Reconciler::default()
        },
        reached: BTreeSet::new(),
        read: Vec::new(),
        unrendered: BTreeMap::new(),
        missing: Vec::new(),
        seen: BTreeSet::new(),
        variable_names: BTreeSet::new(),
        remote_releases: Vec::new(),
    };
    follower.start(entry);
    let is_finished = (0..MAX_ROUNDS).any(|_| follower.tree.apps.len() < MAX_APPS && !follower.round());
    follower.finish(is_finished)
}

/// The Kustomization that a bootstrap outside the repository makes for a folder. Its decryption is assumed.
fn implied_kustomization(path: &Path) -> Value {
    let spec = json!({
        "path": format!("./{}", path.display()), "interval": "10m", "prune": true, "decryption": {"provider": "sops"},
        "sourceRef": {"kind": "GitRepository", "name": BOOTSTRAP},
    });
    let (api_version, metadata) =
        (format!("{}/v1", KUSTOMIZATION.group), json!({"name": BOOTSTRAP, "namespace": BOOTSTRAP}));
    let whole = json!({"apiVersion": api_version, "kind": KUSTOMIZATION.name, "metadata": metadata, "spec": spec});
    serde_json::from_value(whole).unwrap_or_default()
}

impl Follower<'_> {
    fn start(&mut self, entry: &Entry) {
        if entry.parts.is_empty() {
            let path = entry.root.strip_prefix(&self.renderer.checkout.top).unwrap_or(&entry.root);
            self.add(0, vec![manifest(implied_kustomization(path), "", &Manifest::default())]);
        }
        for part in &entry.parts {
            let request = Request { top: Some(part.clone()), source: Value::map(Vec::new()), ..Request::default() };
            let rendering = if part.is_file() { render::file(part) } else { self.renderer.render(&request) };
            self.reconciler.has_unread_folder |= rendering.is_err();
            self.absorb(0, rendering, part, "", None);
            self.reached.insert(part.clone());
        }
    }

    /// Renders the next apps, and tells whether there were any.
    fn round(&mut self) -> bool {
        let (kustomizations, is_own) = self.next_kustomizations();
        if kustomizations.is_empty() {
            let releases = self.pending(FLUX_RELEASE, |_| true);
            let first = self.declare(&releases);
            self.render_releases(first);
            return !releases.is_empty();
        }
        let first = self.declare(&kustomizations);
        self.render_kustomizations(first);
        if is_own {
            self.take_over_root(first);
        }
        true
    }

    /// The declarations that have not been followed. Of two of one object, that in an app counts, not that in the root.
    fn pending(&self, kind: Kind<'_>, is_wanted: impl Fn(Place) -> bool) -> Vec<Place> {
        let mut all: Vec<_> =
            self.tree.places().filter(|(place, one)| one.kind() == kind && is_wanted(*place)).collect();
        all.sort_by_key(|(place, _)| place.0 == 0);
        let mut ids = BTreeSet::new();
        all.into_iter()
            .filter(|(_, one)| !self.seen.contains(&one.id) && ids.insert(&one.id))
            .map(|(place, _)| place)
            .collect()
    }

    /// The Kustomizations of the next round, and whether that is the one by which Flux manages the root.
    fn next_kustomizations(&self) -> (Vec<Place>, bool) {
        let mut pending = self.pending(KUSTOMIZATION, |_| true);
        let is_own = |place: &&Place| {
            let (Some(one), Ok(root)) =
                (self.tree.manifest(**place), self.root.strip_prefix(&self.renderer.checkout.top))
            else {
                return false;
            };
            one.name() == BOOTSTRAP
                || root == crate::checkout::tidied(Path::new(one.str("spec.path").trim_start_matches('/')))
        };
        if let Some(own) = pending.iter().find(is_own).filter(|_| self.tree.apps.len() == 1) {
            return (vec![*own], true);
        }
        let lacks = |place: &Place| self.tree.manifest(*place).map_or(0, |one| self.lacking_inputs(one));
        let fewest = pending.iter().map(lacks).min();
        pending.retain(|place| Some(lacks(place)) == fewest);
        (pending, false)
    }

    /// A Secret counts for less than a source or a ConfigMap, since it is often made by hand and so never turns up.
    fn lacking_inputs(&self, kustomization: &Manifest) -> usize {
        let (reference, namespace) = (kustomization.at("spec.sourceRef"), kustomization.namespace());
        let has_source =
            reference.str("name") == BOOTSTRAP || sources::source(&self.tree, reference, namespace).is_some();
        let is_lacking =
            |entry: &&Value| variables::provider(self.tree.places().map(|(_, one)| one), entry, namespace).is_none();
        let lacking = kustomization.list("spec.postBuild.substituteFrom").iter().filter(is_lacking);
        lacking.map(|entry| if entry.str("kind") == "Secret" { 1 } else { 4 }).sum::<usize>()
            + if has_source { 0 } else { 16 }
    }

    /// Adds an empty app for each declaration, and returns the index of the first.
    fn declare(&mut self, places: &[Place]) -> usize {
        let first = self.tree.apps.len();
        for place in places {
            let application = self.tree.manifest(*place).cloned();
            self.seen.extend(application.as_ref().map(|one| one.id.clone()));
            self.tree.apps.push(Rendered { application, parent: Some(*place), ..Rendered::default() });
        }
        first
    }

    fn declarations_from(&self, first: usize) -> Vec<(usize, Manifest)> {
        self.tree
            .apps
            .iter()
            .enumerate()
            .skip(first)
            .filter_map(|(index, app)| Some((index, app.application.clone()?)))
            .collect()
    }

    /// Once Flux manages the root, its own rendering of the root's objects counts. That may even change the
    /// Kustomization itself, as when a patch gives it decryption or variables.
    fn take_over_root(&mut self, own: usize) {
        let Some([root, app]) = self.tree.apps.get_mut(..=own) else { return };
        let Some(declaration) = app.application.clone() else { return };
        let is_managed = |old: &Manifest| {
            old.name().contains("${")
                || app.manifests.iter().any(|new| new.kind() == old.kind() && new.name() == old.name())
        };
        let Some(again) = app.manifests.iter().find(|one| one.id == declaration.id).cloned() else { return };
        root.manifests.retain(|old| !is_managed(old));
        app.parent = Some((0, root.manifests.len()));
        root.manifests.push(again.clone());
        if again.get("spec") != declaration.get("spec") {
            // The first rendering stays in the root meanwhile, since it has the source and the variables.
            let kept = root.manifests.len();
            root.manifests.append(&mut app.manifests);
            app.application = Some(again);
            self.reconciler.variables.clear();
            self.render_kustomizations(own);
            self.tree.apps.iter_mut().take(1).for_each(|root| root.manifests.truncate(kept));
        }
    }

    fn render_kustomizations(&mut self, first: usize) {
        let mut jobs = Vec::new();
        for (index, one) in self.declarations_from(first) {
            let reference = one.at("spec.sourceRef");
            match self.locator.artifact(&self.tree, reference, one.namespace(), one.str("spec.path")) {
                Ok(artifact) => jobs.push((index, one, artifact)),
                Err(why) => {
                    let source = sources::source(&self.tree, reference, one.namespace());
                    self.reconciler.has_unread_repository |= self.locator.may_be_own(&self.tree, source);
                    self.note(index, why.into(), None);
                }
            }
        }
        let renderer = self.renderer;
        let renderings: Vec<_> =
            jobs.par_iter().map(|(_, one, artifact)| build(renderer, artifact, one.get("spec"))).collect();
        for ((index, one, artifact), rendering) in jobs.iter().zip(renderings) {
            let is_whole = |output: &Output| !output.lacks_patches && output.failures.iter().all(Failure::is_skipped);
            self.reconciler.has_unread_folder |= !rendering.as_ref().is_ok_and(is_whole);
            self.mark_reached(artifact, one.str("spec.path"));
            self.absorb(*index, rendering, &folder_of(artifact, one.str("spec.path")), "", artifact.doubt.as_deref());
        }
        // All are built before any is filled in, since one may hold its own variables, or those of another.
        jobs.iter().for_each(|(index, one, _)| self.fill_in(*index, one));
    }

    /// A folder counts as reached even if its build fails, so that the failure is reported once.
    fn mark_reached(&mut self, artifact: &Artifact, path: &str) {
        let folder = folder_of(artifact, path);
        if self.renderer.checkout.holds(&folder) {
            let closure = self.renderer.closure(&folder, self.renderer.listing(&folder));
            self.reached.extend(closure.into_iter().map(|(folder, _)| folder));
        }
    }

    fn render_releases(&mut self, first: usize) {
        let mut jobs = Vec::new();
        for (index, one) in self.declarations_from(first) {
            match release::prepare(&self.tree, &mut self.locator, &one) {
                Ok(release) => jobs.push((index, one, release)),
                Err(failure) => self.note(index, failure, None),
            }
        }
        let renderer = self.renderer;
        let renderings: Vec<_> =
            jobs.par_iter().map(|(_, one, release)| release::render(renderer, release, one.get("spec"))).collect();
        for ((index, _, release), rendering) in jobs.iter().zip(renderings) {
            let request = &release.request;
            let folder = request.top.as_ref().map(|top| crate::checkout::tidied(&top.join(request.source.str("path"))));
            self.reached.extend(folder.clone());
            self.absorb(*index, rendering, &folder.unwrap_or_default(), &request.namespace, release.doubt.as_deref());
        }
    }

    fn add(&mut self, index: usize, manifests: Vec<Manifest>) {
        self.tree.apps.get_mut(index).into_iter().for_each(|app| app.manifests.extend(manifests.iter().cloned()));
    }

    fn fill_in(&mut self, index: usize, kustomization: &Manifest) {
        let all: Vec<_> = self.tree.places().map(|(_, one)| one).collect();
        let Some(variables) = Variables::of(kustomization, &all, &self.renderer.checkout.options.given.variables)
        else {
            return;
        };
        let Some(app) = self.tree.apps.get_mut(index) else { return };
        self.variable_names.extend(variables.names().map(String::from));
        if let Some((name, place)) = variables.invalid_name().zip(app.parent) {
            let fault = VariableFault::InvalidName { name: name.into() };
            self.reconciler.variables.push(VariableUse { place, pointer: "/spec/postBuild".into(), fault });
        }
        for (at, old) in app.manifests.iter_mut().enumerate().filter(|(_, one)| !variables::is_exempt(one)) {
            let (body, faults) = variables.fill(&old.body);
            *old = manifest(body, "", old);
            let uses = faults.into_iter().map(|(pointer, fault)| VariableUse { place: (index, at), pointer, fault });
            self.reconciler.variables.extend(uses);
        }
    }
}
