//! The commit from which the working tree has branched off, and the files that differ since.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::Error;
use super::export::Export;
use super::start::{ask, commit_of};
use crate::Checkout;

/// The endings of the files that can hold manifests or values.
const ENDINGS: [&str; 7] = ["yaml", "yml", "json", "jsonnet", "libsonnet", "tpl", "env"];

/// The merge base of `HEAD` and the revision. A branch that only `origin` has is found too, as in a fresh clone.
pub fn merge_base(checkout: &Checkout, revision: &str) -> Result<String, Error> {
    let top = &checkout.top;
    ask(top, &["rev-parse", "--resolve-git-dir", ".git"], None)
        .map_err(|source| Error::NotACheckout { folder: top.clone(), source })?;
    let commit = commit_of(top, revision).or_else(|| commit_of(top, &format!("refs/remotes/origin/{revision}")));
    if let Some(base) = commit.as_ref().and_then(|commit| ask(top, &["merge-base", commit, "HEAD"], None).ok()) {
        return Ok(base);
    }
    let is_shallow = ask(top, &["rev-parse", "--is-shallow-repository"], None)? == "true";
    Err(match commit {
        _ if is_shallow => Error::Shallow(revision.into()),
        Some(_) => Error::Unrelated(revision.into()),
        None => Error::UnknownRevision(revision.into()),
    })
}

/// The files below the checked folder that can hold manifests or values, and differ from those of the export. Each is
/// named as reports name it. Hidden files, and those that Git ignores, are left out.
pub fn changed_files(real: &Checkout, export: &Export) -> Result<Vec<String>, Error> {
    let now = ask(&real.folder, &["ls-files", "-z", "--cached", "--others", "--exclude-standard"], None)?;
    let then = ask(&real.folder, &["ls-tree", "-r", "-z", "--name-only", &export.commit], None)?;
    let is_of_note = |name: &&str| {
        let ending = Path::new(name).extension().unwrap_or_default();
        ENDINGS.iter().any(|known| ending == *known) && !name.split('/').any(|part| part.starts_with('.'))
    };
    let names: BTreeSet<_> = now.split('\0').chain(then.split('\0')).filter(is_of_note).collect();
    // Git may have checked a file out with other line endings than it has stored.
    let content = |file: PathBuf| {
        let mut bytes = file.is_file().then(|| std::fs::read(file).ok())??;
        bytes.retain(|byte| *byte != b'\r');
        Some(bytes)
    };
    let differs = |name: &&str| content(real.folder.join(name)) != content(export.checkout.folder.join(name));
    Ok(names.into_par_iter().filter(differs).map(String::from).collect())
}
