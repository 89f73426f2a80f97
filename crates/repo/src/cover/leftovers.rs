//! Checks the files that no build has read: plain manifests, the parts of builds that failed, patches and values.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use objects::text::{has_word, mentions};
use products::kubernetes::rollout::{Fault, FaultKind, Manifest, Rendered, Spot, Tree, Usage};
use rayon::prelude::*;

use super::Cover;
use crate::failure::Failure;
use crate::look::{Look, is_named_as_values, is_template, is_yaml};
use crate::render::{kustomization_in, syntax_error};
use crate::walk::walk_alone;
use crate::yaml::read_text;

/// The API groups of files that configure a tool, and that are never applied to a cluster.
const GROUPS_OF_TOOLS: &str = "builtin kustomize.config.k8s.io kind.x-k8s.io k3d.io skaffold eksctl.io backstage.io \
    scaffolder.backstage.io kubeadm.k8s.io kubelet.config.k8s.io kubeproxy.config.k8s.io apiserver.config.k8s.io \
    audit.k8s.io kuttl.dev chainsaw.kyverno.io cli.kyverno.io viaduct.ai kpt.dev mirror.openshift.io v1alpha1";

impl Cover<'_> {
    pub(super) fn add_leftovers(&mut self) {
        let (resources, mut fragments) = self.parts_of_kustomizations();
        let mut groups: BTreeMap<(&Path, Usage), Vec<PathBuf>> = BTreeMap::new();
        for (file, look) in &self.survey.files {
            let is_left =
                || !self.tally.has_read(file) && !fragments.contains(file) && !self.is_template_of_chart(file);
            let usage = match look {
                Look::Other if self.holds_values(file) => None,
                _ if resources.contains(file) && is_left() => Some(Usage::Part),
                Look::Manifest if is_left() => self.usage_of_loose(file),
                _ => continue,
            };
            if !(self.is_wanted)(file) {
                continue;
            }
            match usage {
                Some(usage) => {
                    let key = (file.parent().unwrap_or(file), self.usage_of(file, usage));
                    groups.entry(key).or_default().push(file.clone());
                }
                None => _ = fragments.insert(file.clone()),
            }
        }
        self.add_folders(groups.into_iter().collect());
        self.add_fragments(fragments);
    }

    /// The manifests that kustomizations list, and their other files that have to be parsed: patches and the
    /// kustomizations themselves if no build has read them, and values, which kustomize only copies.
    fn parts_of_kustomizations(&mut self) -> (BTreeSet<PathBuf>, BTreeSet<PathBuf>) {
        let (mut resources, mut fragments) = (BTreeSet::new(), BTreeSet::new());
        for folder in &self.survey.kustomizations {
            let (listing, Some(own)) = (self.renderer.listing(folder), kustomization_in(folder)) else { continue };
            self.tally.counts(listing.patches.iter().chain(&listing.manifests).chain([&own]).cloned());
            resources.extend(listing.manifests.iter().cloned());
            let is_of_flux = listing.value.has("spec");
            let unread = listing.patches.iter().chain(Some(&own).filter(|_| !is_of_flux));
            fragments.extend(unread.filter(|file| !self.tally.has_read(file) && (self.is_wanted)(file)).cloned());
            if listing.value.str("kind") == "Component" && !self.tally.has_read(&own) && (self.is_wanted)(folder) {
                let failures = listing.failures.iter().filter(|failure| !failure.is_skipped()).cloned().collect();
                self.add_faults(folder, failures);
            }
        }
        (resources, fragments)
    }

    pub(super) fn is_template_of_chart(&self, file: &Path) -> bool {
        let is_of_chart = |folder: &Path| folder.parent().is_some_and(|chart| self.survey.charts.contains(chart));
        file.ancestors().any(|folder| folder.ends_with("templates") && is_of_chart(folder))
    }

    pub(super) fn holds_values(&self, file: &Path) -> bool {
        let is_beside_chart = || file.parent().is_some_and(|folder| self.survey.charts.contains(folder));
        (is_named_as_values(file) || (is_yaml(file) && (is_beside_chart() || self.patterns.names_values(file))))
            && !self.is_template_of_chart(file)
    }

    /// How a manifest that nothing lists is checked. It is `None` for a patch, of which only the syntax is known.
    fn usage_of_loose(&self, file: &Path) -> Option<Usage> {
        let is_in_chart = file.ancestors().any(|above| self.survey.charts.contains(above));
        match () {
            () if mentions(&self.checkout.shown(file), &["patch"]) || self.unused.listed.contains(file) => None,
            () if self.survey.with_apps.contains(file) => Some(Usage::Unused),
            () if self.unused.is_unlisted(file) && !self.instructions.apply(file) => Some(Usage::Unused),
            () if is_in_chart => Some(Usage::Part),
            () => Some(Usage::Alone),
        }
    }

    /// Checks the manifests of each folder together.
    fn add_folders(&mut self, groups: Vec<((&Path, Usage), Vec<PathBuf>)>) {
        let walked: Vec<_> = groups.par_iter().map(|(_, files)| walk_alone(self.renderer, files, None)).collect();
        for (mut walked, ((folder, mut usage), _)) in walked.into_iter().zip(groups) {
            walked.tree.root = self.checkout.shown(folder);
            let Some(root) = walked.tree.apps.first_mut() else { continue };
            root.manifests.retain(is_for_cluster);
            // Files that declare the same object are alternatives, and are not applied together.
            let mut first_file = BTreeMap::new();
            if root.manifests.iter().any(|one| *first_file.entry(&one.id).or_insert(&one.file) != &one.file) {
                usage = usage.max(Usage::Part);
            }
            self.add(walked, None, usage);
        }
    }

    /// Parses the files of which only the syntax can be known.
    fn add_fragments(&mut self, files: BTreeSet<PathBuf>) {
        let parse = |file: &PathBuf| {
            let shown = self.checkout.shown(file);
            let is_filled_in = is_template(Path::new(&shown), &read_text(file).unwrap_or_default());
            (!is_filled_in).then(|| syntax_error(file).map(|error| self.renderer.confirmed(error)))
        };
        let parsed: Vec<_> = files.par_iter().map(parse).collect();
        for (file, parsed) in files.into_iter().zip(parsed) {
            self.tally.counts([file.clone()]);
            let Some(error) = parsed else { continue };
            self.add_faults(&file, error.into_iter().filter(|error| !error.is_skipped()).collect());
            self.tally.read_alone(file);
        }
    }

    /// Adds a tree that has nothing but faults, each at a line of a file.
    fn add_faults(&mut self, path: &Path, failures: Vec<Failure>) {
        let fault = |failure: Failure| {
            let (kind, summary, position) = match failure {
                Failure::Missing(why, position) => (FaultKind::Missing, why.to_string(), position),
                Failure::Broken(why, position) => (why.kind_or(FaultKind::Build), why.to_string(), position),
                Failure::Skipped(_) => return None,
            };
            position.map(|(file, line)| Fault { kind, summary, app: 0, at: Spot::Line(file, line) })
        };
        let faults: Vec<_> = failures.into_iter().filter_map(fault).collect();
        if !faults.is_empty() {
            let apps = vec![Rendered { is_partial: true, ..Rendered::default() }];
            let (root, usage) = (self.checkout.shown(path), self.usage_of(path, Usage::Part));
            self.trees.push(Tree { root, apps, faults, usage, ..Tree::default() });
        }
    }
}

fn is_for_cluster(manifest: &Manifest) -> bool {
    let group = manifest.str("apiVersion").split('/').next().unwrap_or_default();
    let is_nameless_setting =
        manifest.name().is_empty() && (!manifest.kind().is_built_in() || manifest.id.kind == "Config");
    let is_of_tool =
        has_word(GROUPS_OF_TOOLS, group) || !manifest.annotation("config.kubernetes.io/function").is_empty();
    !is_of_tool && !is_nameless_setting
}
