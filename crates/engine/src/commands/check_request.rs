//! What `check` is asked to do.

use std::path::PathBuf;

use api::report::Cause;
use objects::text::glob_matches;

use crate::wiring::repository::Repository;

#[derive(Clone, Debug, Default)]
pub struct CheckRequest {
    pub repository: Repository,
    pub crds: Vec<PathBuf>,
    /// The CRDs that were read from a cluster.
    pub cluster_crds: Vec<objects::Value>,
    /// Globs of the roots that are for production.
    pub production: Vec<String>,
    /// Each `RULE` or `RULE:GLOB`, with a glob of files.
    pub ignore: Vec<String>,
    pub baseline: Option<PathBuf>,
    pub update_baseline: bool,
    /// The revision to compare with.
    pub base: Option<String>,
    pub fix: bool,
    pub dry_run: bool,
}

/// Whether an entry of the setting `ignore` covers the finding.
pub(super) fn ignores(entry: &str, cause: &Cause) -> bool {
    let file = cause.location.as_ref().map_or("", |location| &location.file);
    entry
        .split_once(':')
        .map_or(entry == cause.rule, |(rule, files)| rule == cause.rule && glob_matches(files.trim(), file))
}
