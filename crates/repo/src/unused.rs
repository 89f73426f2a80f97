//! The signs that nothing deploys a file or a folder: its line in a kustomization is commented out, it lies unlisted
//! among listed files, or it has been moved to an archive.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use objects::text::has_word;

use crate::checkout::tidied;
use crate::render::Renderer;
use crate::yaml::read_text;

const ARCHIVES: &str = "archive archived archives attic graveyard disabled deprecated retired obsolete unused old \
                        testdata fixtures";
const EXAMPLES: &str = "example examples sample samples docs";

pub(crate) struct Unused<'a> {
    folder: &'a Path,
    /// The files and folders that some kustomization lists.
    pub(crate) listed: BTreeSet<PathBuf>,
    /// What is listed only in a comment, each with the kustomization file of that comment.
    commented_out: BTreeMap<PathBuf, PathBuf>,
    /// The folders that hold a listed file.
    with_listed: BTreeSet<PathBuf>,
}

impl<'a> Unused<'a> {
    pub(crate) fn of(renderer: &Renderer<'a>, kustomizations: &BTreeSet<PathBuf>) -> Self {
        let (mut listed, mut commented_out, mut with_listed) = (BTreeSet::new(), BTreeMap::new(), BTreeSet::new());
        for folder in kustomizations {
            let listing = renderer.listing(folder);
            listed.extend(listing.files.iter().skip(1).chain(&listing.folders).cloned());
            with_listed.extend(listing.files.iter().filter_map(|file| file.parent()).map(PathBuf::from));
            let Some(own) = listing.files.first() else { continue };
            for line in read_text(own).unwrap_or_default().lines().filter(|line| line.trim_start().starts_with('#')) {
                let item = line.trim_start_matches(['#', ' ']).strip_prefix('-').unwrap_or_default();
                let entry = item.split_whitespace().find(|word| *word != "path:").unwrap_or_default();
                let path = tidied(&folder.join(entry.trim_matches(['"', '\''])));
                if !folder.starts_with(&path) {
                    commented_out.insert(path, own.clone());
                }
            }
        }
        commented_out.retain(|path: &PathBuf, _| !listed.contains(path));
        Unused { folder: &renderer.checkout.folder, listed, commented_out, with_listed }
    }

    /// The kustomization file in which the path is commented out.
    pub(crate) fn commented_out_in(&self, path: &Path) -> Option<&Path> {
        self.commented_out.get(path).map(PathBuf::as_path)
    }

    /// Whether no kustomization lists the file, although one lists a file beside it.
    pub(crate) fn is_unlisted(&self, file: &Path) -> bool {
        !self.listed.contains(file) && file.parent().is_some_and(|folder| self.with_listed.contains(folder))
    }

    pub(crate) fn is_archived(&self, path: &Path) -> bool {
        self.is_within(path, ARCHIVES)
    }

    pub(crate) fn is_example(&self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        self.is_within(path, EXAMPLES) || (path.is_file() && (name.contains("example") || name.contains("sample")))
    }

    fn is_within(&self, path: &Path, names: &str) -> bool {
        let mut parts = path.strip_prefix(self.folder).into_iter().flat_map(Path::iter);
        parts.any(|part| has_word(names, part.to_string_lossy().to_lowercase().trim_matches(['_', '.'])))
    }
}
