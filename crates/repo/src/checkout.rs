//! The folder that a command works on, and the mapping from repository URLs to local folders.

use std::path::{Component, Path, PathBuf};
use std::process::Command;

use objects::address::normalised;

use crate::{Error, process};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Each repository's URL, with the folder that holds it.
    pub maps: Vec<(String, PathBuf)>,
    /// Whether renderers may download the remote bases and charts for which there is no local folder.
    pub fetch: bool,
    pub cache: Option<PathBuf>,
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
    pub fn open(folder: &Path, mut options: Options) -> Result<Self, Error> {
        let folder = existing_folder(folder)?;
        for (url, place) in &mut options.maps {
            (*url, *place) = (normalised(url), existing_folder(place)?);
        }
        let mapped = options.maps.iter().map(|(_, place)| place.as_path()).find(|place| folder.starts_with(place));
        let top =
            mapped.or(folder.ancestors().find(|parent| parent.join(".git").exists())).unwrap_or(&folder).to_owned();
        let remotes = remote_urls(&top);
        Ok(Checkout { folder, top, remotes, options })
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
        real.starts_with(&self.top) || self.options.maps.iter().any(|(_, folder)| real.starts_with(folder))
    }

    /// The path as reports show it: relative to the checked folder, with forward slashes.
    pub fn shown(&self, path: &Path) -> String {
        Some(relative(&self.folder, path).to_string_lossy().replace('\\', "/"))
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
