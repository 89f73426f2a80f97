//! A copy of a repository on which edits are tried and rendered, before any real file is touched.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use products::kubernetes::rollout::Tree;
use tempfile::TempDir;
use walkdir::WalkDir;

use crate::edit::{Changes, File};
use crate::{Checkout, Error, process};

/// Larger files are not copied, since no manifest has such a size.
const MAX_COPIED_BYTES: u64 = 32 << 20;

pub struct Draft {
    pub checkout: Checkout,
    real_top: PathBuf,
    /// The earlier content of each file that was written, by its path from the top of the repository. `None` means that
    /// the file is new.
    originals: BTreeMap<PathBuf, Option<String>>,
    _scratch: TempDir,
}

impl Draft {
    /// A copy of the working tree.
    pub fn of(real: &Checkout) -> Result<Self, Error> {
        let draft = Draft::empty(real)?;
        let is_left_out = |entry: &walkdir::DirEntry| {
            entry.depth() > 0
                && (entry.file_name() == ".git"
                    || entry.file_name() == "node_modules"
                    || entry.path().join("CACHEDIR.TAG").exists())
        };
        for entry in WalkDir::new(&real.top).into_iter().filter_entry(|entry| !is_left_out(entry)).flatten() {
            let place = draft.checkout.top.join(entry.path().strip_prefix(&real.top).unwrap_or(Path::new("")));
            copy(&entry, &place).map_err(Error::ScratchCopy)?;
        }
        Ok(draft)
    }

    /// A draft that stands for the checkout, and has yet to be given its files.
    pub(crate) fn empty(real: &Checkout) -> Result<Self, Error> {
        let scratch = tempfile::tempdir().map_err(Error::ScratchCopy)?;
        let top = scratch.path().canonicalize().map_err(Error::ScratchCopy)?.join("repository");
        let mut checkout = real.moved_to(top);
        checkout.options.cache = Some(scratch.path().join("cache"));
        Ok(Draft { checkout, real_top: real.top.clone(), originals: BTreeMap::new(), _scratch: scratch })
    }

    pub fn tree(&self, root: &str) -> Result<Tree, Error> {
        let mut trees = crate::roots::trees(&self.checkout, &[root.into()])?;
        trees.pop().ok_or_else(|| Error::NoRoot { root: root.into(), folder: self.checkout.folder.clone() })
    }

    /// Reads a file for editing. It must belong to this repository, and must be UTF-8, so that writing it back keeps
    /// every other byte.
    pub(crate) fn read(&self, file: &Path) -> Result<String, Error> {
        let shown = self.checkout.shown(file);
        if !file.canonicalize().is_ok_and(|real| real.starts_with(&self.checkout.top)) {
            return Err(Error::ForeignFile { file: shown });
        }
        std::fs::read_to_string(file).map_err(|source| Error::Uneditable { file: shown, source })
    }

    pub(crate) fn write(&mut self, file: &Path, text: &str) -> Result<(), Error> {
        let failed = |source| Error::Write { file: file.display().to_string(), source };
        let before = file.exists().then(|| self.read(file)).transpose()?;
        let folder = file.ancestors().find_map(|above| above.canonicalize().ok());
        if !folder.is_some_and(|folder| folder.starts_with(&self.checkout.top)) {
            return Err(Error::OutsideRepository { file: self.checkout.shown(file) });
        }
        file.parent().map_or(Ok(()), std::fs::create_dir_all).map_err(failed)?;
        // The file is removed and written anew, so that edits can be tried even if its original is read-only.
        let real = file.canonicalize().unwrap_or(file.into());
        let permissions = real.metadata().map(|old| old.permissions());
        _ = std::fs::remove_file(&real);
        std::fs::write(&real, text).map_err(failed)?;
        permissions.map_or(Ok(()), |old| std::fs::set_permissions(&real, old)).map_err(failed)?;
        self.originals.entry(real.strip_prefix(&self.checkout.top).unwrap_or(&real).into()).or_insert(before);
        Ok(())
    }

    /// Takes away a file that the draft has added.
    pub(crate) fn remove(&mut self, file: &Path) -> Result<(), Error> {
        self.originals.remove(file.strip_prefix(&self.checkout.top).unwrap_or(file));
        std::fs::remove_file(file).map_err(|source| Error::Write { file: self.checkout.shown(file), source })
    }

    /// The files under the folder that Git ignores. Argo CD never sees them, and they may hold secrets.
    pub(crate) fn ignored(&self, folder: &Path) -> Vec<PathBuf> {
        let within = folder.strip_prefix(&self.checkout.top).unwrap_or(folder);
        let mut git = std::process::Command::new("git");
        git.arg("-C").arg(self.real_top.join(within));
        git.args(["-c", "core.fsmonitor=", "ls-files", "-z", "--others", "--ignored", "--exclude-standard"]);
        let listed = process::output(&mut git).map(|output| output.stdout).unwrap_or_default();
        String::from_utf8_lossy(&listed).split_terminator('\0').map(|name| folder.join(name)).collect()
    }

    /// Each changed file: its path from the top of the repository, its old content and its new content.
    pub(crate) fn edits(&self) -> impl Iterator<Item = (&Path, Option<&str>, String)> {
        let now = |path: &Path| std::fs::read_to_string(self.checkout.top.join(path)).unwrap_or_default();
        let all = self.originals.iter().map(move |(path, before)| (path.as_path(), before.as_deref(), now(path)));
        all.filter(|(_, before, after)| *before != Some(after))
    }

    /// The draft's edits as changes to the real checkout, which can be shown and saved.
    pub fn changes(&self) -> Changes {
        let file = |(path, before, after): (&Path, Option<&str>, String)| {
            let tried = self.checkout.top.join(path);
            let (shown, permissions) = (self.checkout.shown(&tried), tried.metadata().ok().map(|it| it.permissions()));
            (self.real_top.join(path), File { shown, before: before.map(String::from), after, permissions })
        };
        Changes { files: self.edits().map(file).collect() }
    }
}

fn copy(entry: &walkdir::DirEntry, place: &Path) -> std::io::Result<()> {
    match entry.file_type() {
        kind if kind.is_dir() => std::fs::create_dir_all(place),
        #[cfg(unix)]
        kind if kind.is_symlink() => std::os::unix::fs::symlink(std::fs::read_link(entry.path())?, place),
        kind if kind.is_file() && entry.metadata()?.len() < MAX_COPIED_BYTES => {
            std::fs::copy(entry.path(), place).map(drop)
        }
        _ => Ok(()),
    }
}
