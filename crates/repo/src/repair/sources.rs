//! The files that go into one object of one app.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use products::kubernetes::rollout::{Manifest, Rendered};

use crate::Draft;
use crate::render::kustomization_in;

pub(super) struct SourceFiles {
    /// Each file that can be edited, with its text. Those that override others come first.
    pub(super) texts: Vec<(PathBuf, String)>,
    /// The app's own kustomization.
    pub(super) kustomization: Option<PathBuf>,
    /// The folder of the app's chart, if that is in the repository.
    pub(super) chart: Option<PathBuf>,
    pub(super) is_helm: bool,
    /// The files of values that the app names.
    pub(super) value_files: Vec<PathBuf>,
    /// The files that go into the app's Application.
    pub(super) declaration: Vec<PathBuf>,
    pub(super) app_name: String,
}

/// Whether the file holds the defaults of a chart.
pub(super) fn is_defaults(file: &Path) -> bool {
    file.ends_with("values.yaml") && file.with_file_name("Chart.yaml").is_file()
}

impl SourceFiles {
    pub(super) fn of(draft: &Draft, app: &Rendered, manifest: &Manifest) -> Self {
        let first = manifest.files.first();
        let kustomization =
            first.filter(|file| file.parent().and_then(kustomization_in).as_ref() == Some(*file)).cloned();
        let descriptions = manifest.files.iter().filter(|file| file.ends_with("Chart.yaml") && kustomization.is_none());
        let chart = descriptions.min_by_key(|file| file.components().count()).and_then(|file| file.parent());
        let sources = app.application.as_ref().map_or(&[][..], |app| products::argocd::sources(app));
        let is_helm = kustomization.is_none() && (chart.is_some() || sources.iter().any(|source| source.has("chart")));
        // The renderer lists the files of values before those of the chart, which are sorted by their names.
        let named: usize = sources.iter().map(|source| source.list("helm.valueFiles").len()).sum();
        let value_files = manifest.files.iter().take(named).filter(|file| {
            let is_listed_twice = || manifest.files.iter().filter(|other| other == file).count() > 1;
            is_helm && !is_defaults(file) && chart.is_none_or(|chart| !file.starts_with(chart) || is_listed_twice())
        });
        let value_files: Vec<_> = value_files.cloned().collect();

        let app_name = app.application.as_ref().map_or("", Manifest::name).to_owned();
        let declaring = app.application.iter().flat_map(|app| app.files.iter());
        let is_about_app = |file: &&PathBuf| {
            draft.read(file).is_ok_and(|text| text.contains(&app_name) || text.contains("ApplicationSet"))
        };
        let declaration: Vec<_> = declaring.filter(is_about_app).cloned().collect();
        let is_plain = !is_helm && kustomization.is_none();
        let own = manifest.files.iter().filter(|file| !is_plain || manifest.file.as_ref() == Some(*file));
        let mut seen = BTreeSet::new();
        let files = declaration.iter().chain(own).filter(|file| seen.insert(*file));
        let texts = files.filter_map(|file| Some((file.clone(), draft.read(file).ok()?))).collect();
        SourceFiles {
            texts,
            kustomization,
            chart: chart.map(PathBuf::from),
            is_helm,
            value_files,
            declaration,
            app_name,
        }
    }

    pub(super) fn text(&self, file: &Path) -> Option<&str> {
        self.texts.iter().find(|(own, _)| own == file).map(|(_, text)| text.as_str())
    }
}
