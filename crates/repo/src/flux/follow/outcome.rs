//! Turns what the renderers gave into the objects, faults and gaps of the tree.

use std::path::Path;

use api::Gap;
use objects::Value;
use objects::text::{counted, enumerate};
use products::flux::KUSTOMIZATION;
use products::kubernetes::rollout::{Fault, FaultKind, Manifest, Spot, VariableFault, VariableUse};

use super::Follower;
use crate::failure::{Broken, Failure, Missing, Skipped};
use crate::flux::build::add_common_metadata;
use crate::flux::variables;
use crate::render::{self, Output, Rendering};
use crate::walk::{Walked, manifest, place_in_namespaces};

fn manifests(Output { objects, files, .. }: Output, namespace: &str) -> Vec<Manifest> {
    let like = |object: &render::Object| Manifest {
        files: files.clone(),
        file: object.file.clone(),
        secret: object.secret.clone(),
        digests: object.digests.clone(),
        ..Manifest::default()
    };
    objects.iter().map(|object| manifest(object.body.clone(), namespace, &like(object))).collect()
}

impl Follower<'_> {
    /// Adds a rendering's objects to its app, or notes its failures.
    pub(super) fn absorb(
        &mut self,
        index: usize,
        rendering: Rendering,
        folder: &Path,
        namespace: &str,
        doubt: Option<&str>,
    ) {
        let mut output = rendering.unwrap_or_else(|failures| {
            // A failure without a position lies in the app's settings, so the folder may still build alone.
            let is_own = |one: &Failure| matches!(one, Failure::Broken(_, Some(_)) | Failure::Missing(_, Some(_)));
            self.unrendered.extend(folder.is_absolute().then(|| (folder.to_owned(), failures.iter().any(is_own))));
            Output { failures, ..Output::default() }
        });
        let Some(app) = self.tree.apps.get_mut(index) else { return };
        (app.lacks_values, app.lacks_patches) = (output.lacks_values, output.lacks_patches);
        let declaration = app.application.clone().unwrap_or_default();
        std::mem::take(&mut output.failures).into_iter().for_each(|failure| self.note(index, failure, doubt));
        self.tree
            .gaps
            .extend(doubt.filter(|_| !output.objects.is_empty()).map(|doubt| Gap::new(declaration.title(), doubt)));
        self.read.push(output.files.clone());
        for file in output.files.iter() {
            let folder = file.parent().filter(|folder| {
                file.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("kustomization")) && folder.is_dir()
            });
            self.reached.extend([file.as_path()].into_iter().chain(folder).map(Path::to_owned));
        }
        let spec = declaration.get("spec");
        if ["patches", "images", "values", "postRenderers", "postBuild.substitute"].iter().any(|field| spec.has(field))
        {
            let declaring = self.files.documents(&declaration).into_iter().map(|(file, ..)| file);
            output.files = output.files.iter().cloned().chain(declaring).collect();
        }
        // SOPS can encrypt a whole file, even the kind and the name in it.
        let count = output.objects.len();
        output
            .objects
            .retain(|one| ["kind", "metadata.name"].iter().all(|path| !one.body.str(path).starts_with("ENC[")));
        if output.objects.len() < count {
            self.reconciler.has_unread_repository = true;
            self.note(index, Skipped::Encrypted.into(), None);
        }
        for object in &mut output.objects {
            // What bootstraps a cluster may fill in variables too.
            if declaration.files.is_empty() {
                object.body = self.renderer.checkout.options.given.filled(&object.body);
            }
            add_common_metadata(&mut object.body, spec);
            if spec.has("decryption") && object.body.has("sops") {
                object.body =
                    Value::map(object.body.as_map().iter().filter(|(key, _)| key != "sops").cloned().collect());
            }
        }
        self.add(index, manifests(output, namespace));
    }

    /// Records a failure as a fault or a gap. With a `doubt` about the source's files, a missing file is no fault.
    pub(super) fn note(&mut self, index: usize, failure: Failure, doubt: Option<&str>) {
        let failure = self.renderer.confirmed(failure);
        if let (Failure::Missing(Missing::Entry { entry, .. }, Some((listing, _))), None) = (&failure, doubt) {
            self.missing.push((self.tree.faults.len(), crate::checkout::tidied(&listing.with_file_name(entry))));
        }
        let Some(app) = self.tree.apps.get_mut(index) else { return };
        app.is_partial = true;
        let what = app.application.as_ref().map_or(self.tree.root.clone(), Manifest::title);
        let is_suspended = matches!(failure, Failure::Missing(_, None))
            && app.application.as_ref().is_some_and(|one| one.flag("spec.suspend"));
        let pointer = pointer_of(&failure, app.application.as_ref()).into();
        let (kind, summary, position) = match (failure, doubt.or(is_suspended.then_some("it is suspended"))) {
            (Failure::Skipped(Skipped::RemoteChart { .. }), _) => {
                return self.remote_releases.extend(app.application.as_ref().map(|one| one.name().to_owned()));
            }
            (Failure::Skipped(why), _) => return self.tree.gaps.push(Gap::new(what, why.to_string())),
            (Failure::Missing(why, _), Some(doubt)) => {
                return self.tree.gaps.push(Gap::new(what, format!("{doubt}: {why}")));
            }
            (Failure::Missing(why, position), None) => (FaultKind::Missing, why.to_string(), position),
            (Failure::Broken(why, position), _) => (why.kind_or(FaultKind::Build), why.to_string(), position),
        };
        let declared = app.parent.filter(|_| app.application.as_ref().is_some_and(|one| !one.files.is_empty()));
        let (summary, at) = match (position, declared) {
            (Some((file, line)), _) => (summary, Spot::Line(file, line)),
            (None, Some(place)) => (format!("{what}: {summary}"), Spot::Field { place, pointer, line: None }),
            (None, None) => (format!("{what}: {summary}"), Spot::Line(self.root.into(), 1)),
        };
        self.tree.faults.push(Fault { kind, summary, app: index, at });
    }

    /// Notes the variables that other Kustomizations set, in the objects of one that substitutes none.
    fn note_unfilled_variables(&mut self) {
        for (index, app) in self.tree.apps.iter().enumerate() {
            let is_plain =
                |one: &Manifest| one.kind() == KUSTOMIZATION && !one.has("spec.postBuild") && !one.files.is_empty();
            if self.variable_names.is_empty() || !app.application.as_ref().is_some_and(is_plain) {
                continue;
            }
            for (at, one) in app.manifests.iter().enumerate().filter(|(_, one)| !variables::is_exempt(one)) {
                let left =
                    variables::left_in(&one.body).into_iter().filter(|(_, name)| self.variable_names.contains(name));
                let unfilled = |(pointer, name)| VariableUse {
                    place: (index, at),
                    pointer,
                    fault: VariableFault::NotSubstituted { name },
                };
                self.reconciler.variables.extend(left.map(unfilled));
            }
        }
    }

    pub(super) fn finish(mut self, is_finished: bool) -> Walked {
        self.note_unfilled_variables();
        if !is_finished {
            self.reconciler.has_unread_repository = true;
            self.tree.gaps.push(Gap::new(&self.tree.root, "its Kustomizations keep declaring new ones"));
        }
        if !self.remote_releases.is_empty() {
            self.remote_releases.sort();
            let what = format!("{} of {}", counted(self.remote_releases.len(), "HelmRelease"), self.tree.root);
            let why = format!("the charts of {} are remote; --fetch fetches them", enumerate(&self.remote_releases));
            self.tree.gaps.push(Gap::new(what, why));
        }
        self.tree.reconciler = Some(self.reconciler);
        place_in_namespaces(&mut self.tree);
        Walked {
            tree: self.tree,
            reached: self.reached,
            read: self.read,
            unrendered: self.unrendered,
            missing: self.missing,
        }
    }
}

/// The field of an app's declaration at which a failure without a position is reported.
fn pointer_of(failure: &Failure, declaration: Option<&Manifest>) -> &'static str {
    let has = |field| declaration.is_some_and(|one| one.has(field));
    match failure {
        Failure::Missing(Missing::Component { .. }, _) => "/spec/components",
        Failure::Missing(Missing::ValueFile { .. }, _) => "/spec/chart/spec/valuesFiles",
        Failure::Broken(Broken::PostRenderer { .. }, _) => "/spec/postRenderers",
        Failure::Broken(Broken::Syntax { .. }, _) => "/spec/valuesFrom",
        Failure::Broken(Broken::Helm { .. }, _) if has("spec.values") => "/spec/values",
        Failure::Broken(Broken::Kustomize { .. }, _) if has("spec.patches") => "/spec/patches",
        _ if has("spec.chart") => "/spec/chart/spec/chart",
        _ => "/spec/path",
    }
}
