//! Keeps track of which files have been checked, and in what way.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use api::report::{Coverage, Unchecked};
use products::kubernetes::rollout::Usage;

use super::Cover;
use crate::look::{Look, is_named_as_values};
use crate::walk::Walked;

#[derive(Default)]
pub(super) struct Tally {
    deployed: HashSet<PathBuf>,
    alone: HashSet<PathBuf>,
    /// The folders whose build has failed on a mistake, and would fail again.
    failed: HashSet<PathBuf>,
    /// The files that count although they do not look like manifests, such as patches and values.
    counted: HashSet<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug, thiserror::Error)]
enum Reason {
    #[error("templates that Helm could not render")]
    Unrendered,
    #[error("templates of another tool")]
    OtherTool,
    #[error("Jsonnet, which is not rendered")]
    Jsonnet,
    #[error("files that could not be read")]
    Unreadable,
}

impl Tally {
    pub(super) fn note(&mut self, walked: &Walked, usage: Usage) {
        let read = if usage == Usage::Deployed { &mut self.deployed } else { &mut self.alone };
        for files in &walked.read {
            // Helm is handed all of a chart's folder, and renders only a part of it.
            let charts = files.iter().filter(|file| file.ends_with("Chart.yaml")).filter_map(|file| file.parent());
            let charts: Vec<_> = charts.collect();
            for file in files.iter() {
                if !read.contains(file) && charts.iter().all(|chart| is_rendered(chart, file)) {
                    read.insert(file.clone());
                }
            }
        }
        self.failed.extend(walked.unrendered.iter().filter(|(_, is_broken)| **is_broken).map(|(it, _)| it.clone()));
        let with_fault = walked.tree.faults.iter().filter_map(|fault| fault.file_with_syntax_error());
        self.alone.extend(with_fault.map(PathBuf::from));
    }

    pub(super) fn read_alone(&mut self, file: PathBuf) {
        self.alone.insert(file);
    }

    pub(super) fn counts(&mut self, files: impl IntoIterator<Item = PathBuf>) {
        self.counted.extend(files);
    }

    pub(super) fn has_read(&self, file: &Path) -> bool {
        self.deployed.contains(file) || self.alone.contains(file)
    }

    pub(super) fn has_failed(&self, folder: &Path) -> bool {
        self.failed.contains(folder)
    }
}

fn is_rendered(chart: &Path, file: &Path) -> bool {
    file.strip_prefix(chart).ok().is_none_or(|within| {
        ["Chart.yaml", "templates", "crds", "charts"].iter().any(|part| within.starts_with(part))
            || is_named_as_values(within)
    })
}

impl Cover<'_> {
    pub(super) fn count(&self, is_excluded: &dyn Fn(&str) -> bool) -> Coverage {
        let (mut coverage, mut unchecked) = (Coverage::default(), BTreeMap::<Reason, Vec<String>>::new());
        for (file, look) in &self.survey.files {
            let is_template = self.is_template_of_chart(file);
            if *look == Look::Other && !is_template && !self.tally.counted.contains(file) {
                continue;
            }
            let chart = file.ancestors().find(|above| self.survey.charts.contains(*above));
            // A chart may fill in any file of its folder with `tpl`.
            let holder =
                chart.filter(|_| *look == Look::Template && !is_template).map(|chart| chart.join("Chart.yaml"));
            let (file_read, shown) = (holder.as_ref().unwrap_or(file), self.checkout.shown(file));
            match () {
                () if is_excluded(&shown) => coverage.excluded += 1,
                () if self.tally.deployed.contains(file_read) => coverage.deployed += 1,
                () if self.tally.alone.contains(file_read) => coverage.alone += 1,
                () if !(self.is_wanted)(file) => {}
                () => {
                    let reason = match look {
                        _ if is_template => Reason::Unrendered,
                        Look::Template | Look::Other => Reason::OtherTool,
                        Look::Jsonnet => Reason::Jsonnet,
                        Look::Manifest => Reason::Unreadable,
                    };
                    coverage.unchecked += 1;
                    unchecked.entry(reason).or_default().push(shown);
                }
            }
        }
        let reasons = unchecked.into_iter().map(|(reason, files)| Unchecked { why: reason.to_string(), files });
        let lacking: BTreeSet<_> = self.trees.iter().flat_map(|tree| &tree.gaps).map(|gap| &gap.what).collect();
        Coverage { reasons: reasons.collect(), incomplete: lacking.len(), ..coverage }
    }
}
