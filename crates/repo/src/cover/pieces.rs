//! Builds the kustomizations and charts that no root leads to.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use objects::text::has_word;
use products::kubernetes::rollout::{Tree, Usage};
use rayon::prelude::*;

use super::Cover;
use crate::given::ChartValues;
use crate::look::{Look, is_named_as_values, is_template};
use crate::render::{blank_values, kustomization_in};
use crate::walk::walk_alone;
use crate::yaml::read_text;

/// The names of kustomizations that are there to be built on, even if nothing in the repository does so.
const BASES: &str = "base bases _base common template";

impl Cover<'_> {
    /// Builds the outermost kustomizations, which covers all that they include. The bases of one that fails follow in
    /// the next round.
    pub(super) fn add_kustomizations(&mut self) {
        let mut pending: Vec<_> =
            self.survey.kustomizations.iter().filter(|folder| self.is_buildable(folder)).collect();
        loop {
            let is_done = |folder: &Path| {
                self.tally.has_failed(folder) || kustomization_in(folder).is_none_or(|file| self.tally.has_read(&file))
            };
            pending.retain(|folder| !is_done(folder));
            let included: BTreeSet<_> =
                pending.iter().flat_map(|folder| self.renderer.listing(folder).folders.clone()).collect();
            let (inner, mut outermost): (Vec<_>, Vec<_>) = pending.into_iter().partition(|it| included.contains(*it));
            pending = inner;
            // Kustomizations that include each other have no outermost one.
            if outermost.is_empty() {
                outermost.extend(pending.pop());
            }
            if outermost.is_empty() {
                return;
            }
            let build = |folder: &&PathBuf| walk_alone(self.renderer, &[(*folder).clone()], None);
            for (walked, folder) in outermost.par_iter().map(build).collect::<Vec<_>>().into_iter().zip(outermost) {
                let is_base = self.unused.listed.contains(folder)
                    || folder.file_name().is_some_and(|name| has_word(BASES, &name.to_string_lossy()));
                self.add(walked, None, self.usage_of(folder, if is_base { Usage::Part } else { Usage::Alone }));
            }
        }
    }

    /// A Component only changes what includes it, so its files are checked one by one. Other files of this name are
    /// empty, are templates, or hold one of Flux's Kustomizations.
    fn is_buildable(&self, folder: &Path) -> bool {
        let (listing, Some(file)) = (self.renderer.listing(folder), kustomization_in(folder)) else { return false };
        let says_something = listing.value.as_map().iter().any(|(key, value)| {
            !matches!(key.as_str(), "apiVersion" | "kind" | "metadata" | "spec") && !value.is_null()
        });
        let is_unreadable = listing.files.is_empty();
        (self.is_wanted)(folder)
            && (says_something || is_unreadable)
            && listing.value.str("kind") != "Component"
            && !is_template(Path::new(&self.checkout.shown(&file)), &read_text(&file).unwrap_or_default())
    }

    /// The usage of a piece, which is `otherwise` unless there is a sign that nothing deploys it.
    pub(super) fn usage_of(&self, path: &Path, otherwise: Usage) -> Usage {
        let is_commented_out = self.unused.commented_out_in(path).is_some();
        match () {
            () if self.unused.is_archived(path) || (is_commented_out && path.is_file()) => Usage::Retired,
            () if is_commented_out || self.unused.is_example(path) || self.patterns.excludes(path) => Usage::Unused,
            () if self.settled.iter().any(|folder| path.starts_with(folder)) => Usage::Unused,
            () => otherwise,
        }
    }

    /// Renders each chart with its defaults, and once more with each further file of values in its folder.
    pub(super) fn add_charts(&mut self) {
        let mut runs = Vec::new();
        for chart in self.survey.charts.iter().filter(|chart| (self.is_wanted)(chart)) {
            let description = chart.join("Chart.yaml");
            let is_subchart = chart.parent().filter(|above| above.ends_with("charts")).and_then(Path::parent);
            let is_subchart = is_subchart.is_some_and(|outer| self.survey.charts.contains(outer));
            let is_scaffold = is_template(
                Path::new(&self.checkout.shown(&description)),
                &read_text(&description).unwrap_or_default(),
            );
            if is_subchart || is_scaffold || self.tally.has_read(&description) || self.tally.has_failed(chart) {
                continue;
            }
            let is_given = self.checkout.options.given.charts.contains_key(&self.checkout.shown(chart));
            let further = if is_given { Vec::new() } else { self.further_values(chart) };
            runs.push((chart, None));
            runs.extend(further.into_iter().map(|file| (chart, Some(file))));
        }
        let render = |(chart, file): &(&PathBuf, Option<String>)| {
            // Argo CD prefers a kustomization in the same folder, unless the source has settings for Helm.
            let values = file.clone().or(kustomization_in(chart).map(|_| "values.yaml".into()));
            let values = values.map(|file| ChartValues { files: vec![file], ..ChartValues::default() });
            walk_alone(self.renderer, &[(*chart).clone()], values.as_ref())
        };
        for (walked, (chart, _)) in runs.par_iter().map(render).collect::<Vec<_>>().into_iter().zip(runs) {
            self.add(walked, Some(chart), self.usage_of(chart, Usage::Alone));
        }
    }

    /// The files of values beside a chart's own, or in a folder beside it that is named for them.
    fn further_values(&self, chart: &Path) -> Vec<String> {
        let below = self.survey.files.range(chart.to_owned()..).take_while(|(file, _)| file.starts_with(chart));
        let names =
            below.filter(|(_, look)| **look == Look::Other).filter_map(|(file, _)| file.strip_prefix(chart).ok());
        let is_further = |name: &&Path| {
            is_named_as_values(name)
                && *name != Path::new("values.yaml")
                && name.iter().count() <= 2
                && !name.starts_with("templates")
        };
        names.filter(is_further).map(|name| name.to_string_lossy().into_owned()).collect()
    }

    /// Notes what is not known of a chart that no app deploys: its namespace, and the values that it is given.
    pub(super) fn note_unknown_installer(&mut self, tree: &mut Tree, chart: &Path) {
        let (shown, is_alone) = (self.checkout.shown(chart), tree.apps.len() == 1);
        let Some(root) = tree.apps.first_mut() else { return };
        // Helm's own namespace is `default`, which the template has not asked for.
        for manifest in root.manifests.iter_mut().filter(|manifest| is_alone && manifest.namespace() == "default") {
            let template = manifest.file.as_deref().and_then(|file| read_text(file).ok());
            if template.is_some_and(|text| !text.contains("namespace: default")) {
                manifest.id.namespace.clear();
            }
        }
        if self.checkout.options.given.charts.contains_key(&shown) {
            return;
        }
        let blanks = blank_values(chart);
        root.lacks_values |= !blanks.is_empty()
            || self.patterns.leads_to(chart)
            || !self.further_values(chart).is_empty()
            || self.instructions.give_values(chart);
        if root.lacks_values {
            self.blank_values.insert(shown, blanks);
        }
    }
}
