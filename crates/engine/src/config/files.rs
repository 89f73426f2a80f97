//! Finds the settings files that apply to a folder.

use std::path::{Path, PathBuf};

use objects::text::glob_matches;

const FILE_NAMES: [&str; 2] = ["refloat.yaml", "refloat.yml"];

/// The settings files in one folder. A broken link counts too, so that it is reported: ignoring it would silently drop
/// the file's protections.
pub(crate) fn in_folder(folder: &Path) -> impl Iterator<Item = PathBuf> {
    FILE_NAMES.iter().map(move |name| folder.join(name)).filter(|file| file.symlink_metadata().is_ok())
}

/// The settings files of the folder and of the folders above it, the outermost first.
///
/// The search ends at the top of the Git checkout. Outside a checkout it goes on to the root of the file system.
pub(super) fn applying_to(folder: &Path) -> Vec<PathBuf> {
    let Ok(folder) = folder.canonicalize() else { return Vec::new() };
    let top = checkout_of(&folder);
    let is_within = |above: &&Path| top.as_ref().is_none_or(|top| above.starts_with(top));
    let folders: Vec<_> = folder.ancestors().filter(is_within).collect();
    folders.into_iter().rev().flat_map(in_folder).collect()
}

/// The top of the Git checkout that holds the folder. For a submodule, that is the checkout around it.
pub(super) fn checkout_of(folder: &Path) -> Option<PathBuf> {
    let folder = folder.canonicalize().ok()?;
    folder.ancestors().filter(|above| above.join(".git").exists()).last().map(PathBuf::from)
}

/// Rewrites a settings file's path pattern so that it is relative to `below`, a folder under that file. Returns `None`
/// if the pattern matches nothing in that folder.
pub(super) fn relative_to(below: &Path, pattern: &str) -> Option<String> {
    let folders: Vec<_> = below.iter().map(|name| name.to_string_lossy()).collect();
    let pattern = pattern.trim().trim_end_matches('/');
    if folders.is_empty() {
        return Some(pattern.into());
    }
    if glob_matches(pattern, &folders.join("/")) {
        // A star matches slashes too, so it matches everything further down.
        return Some(if pattern.ends_with('*') { "*" } else { "." }.into());
    }
    let mut rest = pattern;
    for folder in &folders {
        if rest.starts_with('*') {
            return Some(rest.trim_start_matches("*/").into());
        }
        rest = rest.split_once('/').filter(|(first, _)| glob_matches(first, folder))?.1;
    }
    Some(rest.into())
}
