//! The folder that a command works on, and the mapping from repository URLs to local folders.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, PoisonError};

use objects::address::normalised;

use crate::given::Given;
use crate::{Error, process};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Each repository's URL, with the folder that holds it.
    pub maps: Vec<(String, PathBuf)>,
    /// Whether renderers may download the remote bases and charts for which there is no local folder.
    pub fetch: bool,
    pub cache: Option<PathBuf>,
    pub given: Given,
    /// It is filled in by the checkout.
    pub history: History,
}

/// What a checkout shares with its scratch copies, which have no Git history of their own.
#[derive(Clone, Debug, Default)]
pub struct History {
    /// The top of the real work tree.
    top: Option<PathBuf>,
    exported: Arc<Mutex<Vec<Exported>>>,
    /// The cache's entries that are not on disk, such as those of fetched charts.
    pub(crate) unstored_builds: Arc<Mutex<BTreeMap<String, Vec<u8>>>>,
}

/// The copy of a repository at a revision that an app names. It lasts as long as the checkout.
#[derive(Debug)]
pub(crate) struct Exported {
    pub(crate) top: PathBuf,
    /// The folder that `top` is a copy of.
    pub(crate) original: PathBuf,
    pub(crate) revision: String,
    pub(crate) _files: Box<dyn std::fmt::Debug + Send>,
}

#[derive(Debug)]
pub struct Checkout {
    pub(crate) folder: PathBuf,
    /// The top of its Git work tree, or else the folder itself.
    pub(crate) top: PathBuf,
    pub(crate) remotes: Vec<String>,
    pub(crate) options: Options,
}

/// Resolves `.` and `..` in a path without looking at the disk, so links are not followed.
pub(crate) fn tidied(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut tidy, part| {
        match part {
            Component::ParentDir => _ = tidy.pop(),
            Component::CurDir => {}
            part => tidy.push(part),
        }
        tidy
    })
}

/// The relative path that leads from the folder `from` to `to`.
pub(crate) fn relative(from: &Path, to: &Path) -> PathBuf {
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    from.components().skip(shared).map(|_| Component::ParentDir).chain(to.components().skip(shared)).collect()
}

fn existing_folder(path: &Path) -> Result<PathBuf, Error> {
    let found = path.canonicalize().map_err(|source| Error::NoFolder { path: path.into(), source })?;
    if found.is_dir() { Ok(found) } else { Err(Error::NotAFolder(path.into())) }
}

/// The normalised URLs of a work tree's remotes. This is safe on a repository that is not trusted, because reading
/// Git's configuration runs none of the programs that it names.
fn remote_urls(top: &Path) -> Vec<String> {
    if !top.join(".git").exists() {
        return Vec::new();
    }
    let mut git = Command::new("git");
    git.arg("-C").arg(top).args(["config", "--local", "--get-regexp", r"^remote\..*\.url$"]);
    let listed = process::output(&mut git).map(|output| output.stdout).unwrap_or_default();
    String::from_utf8_lossy(&listed).lines().filter_map(|line| Some(normalised(line.split_once(' ')?.1))).collect()
}

impl Checkout {
    /// The top of the work tree, and the checked folder.
    pub fn top_and_folder(&self) -> (&Path, &Path) {
        (&self.top, &self.folder)
    }

    pub fn open(folder: &Path, mut options: Options) -> Result<Self, Error> {
        let folder = existing_folder(folder)?;
        for (url, place) in &mut options.maps {
            (*url, *place) = (normalised(url), existing_folder(place)?);
        }
        let mapped = options.maps.iter().map(|(_, place)| place.as_path()).find(|place| folder.starts_with(place));
        let top =
            mapped.or(folder.ancestors().find(|parent| parent.join(".git").exists())).unwrap_or(&folder).to_owned();
        let remotes = remote_urls(&top);
        options.history.top = Some(top.clone());
        Ok(Checkout { folder, top, remotes, options })
    }

    /// The checkout that stands for this one in a copy of its repository at `top`.
    pub(crate) fn moved_to(&self, top: PathBuf) -> Self {
        let moved = |path: &Path| path.strip_prefix(&self.top).map_or(path.to_owned(), |rest| tidied(&top.join(rest)));
        let mut maps: Vec<_> = self.options.maps.iter().map(|(url, folder)| (url.clone(), moved(folder))).collect();
        maps.push((normalised(&self.top.to_string_lossy()), top.clone()));
        let options = Options { maps, ..self.options.clone() };
        Checkout { folder: moved(&self.folder), top, remotes: self.remotes.clone(), options }
    }

    /// The folder for a URL that is given with `--map`, or that is a remote of the checkout.
    pub(crate) fn tied(&self, url: &str) -> Option<&Path> {
        let url = normalised(url);
        let mapped = self.options.maps.iter().find(|(mapped, _)| *mapped == url).map(|(_, folder)| folder.as_path());
        mapped.or((self.remotes.contains(&url) || url == normalised(&self.top.to_string_lossy())).then_some(&self.top))
    }

    /// Guesses the folder for any other URL, from the fact that the folder contains `path`. This covers a checkout that
    /// has no remote, or that is a fork.
    pub(crate) fn guessed(&self, url: &str, path: &str) -> Option<&Path> {
        let name = |url: &str| url.rsplit('/').next().unwrap_or_default().to_owned();
        let is_namesake = self.remotes.iter().any(|remote| name(remote) == name(&normalised(url)));
        let is_telling = !matches!(path.trim_matches('/'), "" | ".") || is_namesake;
        let folders = [&self.folder, &self.top]
            .into_iter()
            .filter(|folder| is_namesake || self.remotes.is_empty() || **folder != self.top);
        folders.map(PathBuf::as_path).find(|folder| is_telling && folder.join(path.trim_start_matches('/')).is_dir())
    }

    /// Whether an app's source with this URL and path is in this very repository.
    pub fn is_source(&self, url: &str, path: &str) -> bool {
        self.tied(url).or_else(|| self.guessed(url, path)).is_some_and(|folder| folder.starts_with(&self.top))
    }

    /// Whether a path stays inside the checkout or a mapped repository, once its links are followed. Argo CD reads
    /// nothing outside a repository.
    pub(crate) fn holds(&self, path: &Path) -> bool {
        let real = path.canonicalize().unwrap_or_else(|_| tidied(path));
        real.starts_with(&self.top)
            || self.options.maps.iter().any(|(_, folder)| real.starts_with(folder))
            || self.origin(&real).is_some()
    }

    /// The folder in which Git knows the history of this one.
    pub(crate) fn with_history(&self, folder: &Path) -> PathBuf {
        let within = folder.strip_prefix(&self.top).ok().zip(self.options.history.top.as_ref());
        within.map_or(folder.into(), |(within, real)| tidied(&real.join(within)))
    }

    pub(crate) fn keep(&self, exported: Exported) {
        self.options.history.exported.lock().unwrap_or_else(PoisonError::into_inner).push(exported);
    }

    /// For a file in the copy of another revision: its path in the working tree, and that revision.
    pub fn origin(&self, path: &Path) -> Option<(PathBuf, String)> {
        let exported = self.options.history.exported.lock().unwrap_or_else(PoisonError::into_inner);
        exported
            .iter()
            .find_map(|copy| Some((copy.original.join(path.strip_prefix(&copy.top).ok()?), copy.revision.clone())))
    }

    /// Whether there is a file or folder at this path from the checked folder.
    pub fn has(&self, path: &Path) -> bool {
        self.folder.join(path).exists()
    }

    /// A text about this checkout, with the paths that it would have in another copy of the repository.
    pub fn as_if_at(&self, other: &Checkout, text: &str) -> String {
        text.replace(&*self.top.to_string_lossy(), &other.top.to_string_lossy())
    }

    /// The path as reports show it: relative to the checked folder, with forward slashes.
    pub fn shown(&self, path: &Path) -> String {
        let original = self.origin(path).map(|(original, _)| original);
        Some(relative(&self.folder, original.as_deref().unwrap_or(path)).to_string_lossy().replace('\\', "/"))
            .filter(|path| !path.is_empty())
            .unwrap_or(".".into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_repository_has_many_urls() {
        for url in [
            "https://Git.example/Org/repo.git",
            "git@git.example:org/repo",
            "ssh://git@git.example:22/org/repo/",
            "https://u:p@git.example/org/repo",
        ] {
            assert_eq!(normalised(url), "git.example/org/repo", "{url}");
        }
    }
}
