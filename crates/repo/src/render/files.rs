//! Looks at the files of a checkout, for both renderers.

use std::path::{Path, PathBuf};

use objects::text::did_you_mean;
use walkdir::WalkDir;

use crate::Checkout;

/// All files under a folder. A link is followed only if it stays within the repositories.
pub(super) fn files_under(checkout: &Checkout, folder: &Path) -> Vec<PathBuf> {
    let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let inside = walk.filter_entry(|entry| {
        entry.file_name() != ".git" && (!entry.path_is_symlink() || checkout.holds(entry.path()))
    });
    inside.flatten().filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path).collect()
}

/// Suggests a similar name for the first component of the path that does not exist. Empty if there is none.
pub(crate) fn hint(missing: &Path) -> String {
    let Some(first) = missing.ancestors().take_while(|path| !path.exists()).last() else { return String::new() };
    let entries = first.parent().and_then(|parent| parent.read_dir().ok()).into_iter().flatten().flatten();
    let names: Vec<_> = entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    did_you_mean(&first.file_name().unwrap_or_default().to_string_lossy(), names.iter().map(String::as_str))
}
