//! Finds the missing folders that are named in the values of a chart that makes apps, where the chart is not at hand.

use std::path::Path;

use products::kubernetes::rollout::{Fault, FaultKind, Rendered, Spot, Tree, Usage};

use super::Cover;
use crate::look::Look;
use crate::render::hint;
use crate::yaml::{self, Node, read_text};

impl Cover<'_> {
    pub(super) fn add_paths_in_values(&mut self) {
        for (file, look) in &self.survey.files {
            let is_candidate = *look == Look::Other && self.holds_values(file) && (self.is_wanted)(file);
            let faults = if is_candidate { self.missing_paths(file) } else { Vec::new() };
            if !faults.is_empty() {
                let apps = vec![Rendered { is_partial: true, ..Rendered::default() }];
                let (root, usage) = (self.checkout.shown(file), self.usage_of(file, Usage::Part));
                self.trees.push(Tree { root, apps, faults, usage, ..Tree::default() });
            }
        }
    }

    fn missing_paths(&self, file: &Path) -> Vec<Fault> {
        let text = read_text(file).ok().filter(|text| text.contains("source") && text.contains("path"));
        let documents = yaml::parse(&text.unwrap_or_default()).unwrap_or_default();
        let mut sources = Vec::new();
        documents.iter().for_each(|document| collect_sources(document, &mut sources));
        let is_local = |source: &&Node| {
            source.value.text("repoURL").is_none_or(|url| self.checkout.tied(url) == Some(self.checkout.top.as_path()))
                && matches!(source.value.str("targetRevision"), "" | "HEAD" | "main" | "master")
        };
        let paths = sources.into_iter().filter(is_local).filter_map(|source| source.child("path"));
        let paths = paths.filter(|path| is_plain_path(path.value.as_str()));
        let (found, missing): (Vec<_>, Vec<_>) =
            paths.partition(|path| self.checkout.top.join(path.value.as_str()).exists());
        // The repository is mostly given elsewhere. That it is this one shows in the other paths.
        if found.len() < missing.len() {
            return Vec::new();
        }
        let fault = |node: &Node| {
            let path = node.value.as_str();
            let summary = format!("path {path} does not exist{}", hint(&self.checkout.top.join(path)));
            let is_reported = self
                .trees
                .iter()
                .flat_map(|tree| &tree.faults)
                .any(|other| other.kind == FaultKind::Missing && other.summary.contains(&summary));
            let at = Spot::Line(file.to_owned(), node.line);
            (!is_reported).then_some(Fault { kind: FaultKind::Presumed, summary, app: 0, at })
        };
        missing.into_iter().filter_map(fault).collect()
    }
}

/// Whether the text is a path below the top of a repository, without a variable or a pattern.
fn is_plain_path(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphanumeric())
        && !text.contains("..")
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c))
}

/// Collects what stands under the keys `source` and `sources`, except in what is switched off.
fn collect_sources<'n>(node: &'n Node, found: &mut Vec<&'n Node>) {
    if node.value.str("enabled") == "false" {
        return;
    }
    found.extend(node.child("source").into_iter().chain(node.items("sources")));
    node.children.iter().for_each(|(_, child)| collect_sources(child, found));
}
