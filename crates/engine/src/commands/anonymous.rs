//! `snapshot --anonymize`.

use std::path::Path;

use analysis::{Options, Snapshot, diagnose};

use super::diagnose::{read_for_storing, store};
use crate::error::{CommandError, Error};
use crate::wiring::request::Request;
use crate::wiring::source::Source;

pub struct Anonymized {
    pub snapshot: Snapshot,
    /// Whether it gives the same causes as the original. A rule may have depended on a name that was replaced.
    pub is_faithful: bool,
}

/// Like [`super::snapshot`], with stand-ins for host names, addresses and domains.
pub async fn anonymous_snapshot(source: &Source, request: &Request, path: &Path) -> Result<Anonymized, Error> {
    let original = read_for_storing(source, request, path).await?;
    let snapshot = cluster::anonymous::anonymize(&original).map_err(CommandError::NotAnonymized)?;
    store(&snapshot, path)?;
    let causes = |snapshot: &Snapshot| {
        let causes = diagnose(snapshot, &Options::default()).report.causes.into_iter();
        let mut gists =
            Vec::from_iter(causes.map(|cause| (cause.rule, cause.severity, cause.object.kind, cause.blocks.len())));
        gists.sort();
        gists
    };
    Ok(Anonymized { is_faithful: causes(&original) == causes(&snapshot), snapshot })
}
