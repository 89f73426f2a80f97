//! The folder that is checked, and which URLs stand for it or for other folders.

use model::address::normalised;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Each repository's URL, with the folder that holds it.
    pub maps: Vec<(String, PathBuf)>,
    /// Whether renderers may fetch what no folder stands for.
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

/// Without `.` and `..`, and without a look at the disk.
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

pub(crate) fn relative(from: &Path, to: &Path) -> PathBuf {
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    from.components().skip(shared).map(|_| Component::ParentDir).chain(to.components().skip(shared)).collect()
}

impl Checkout {
    pub fn open(folder: &Path, mut options: Options) -> Result<Self, String> {
        let existing = |path: &Path| match path.canonicalize() {
            Ok(found) if found.is_dir() => Ok(found),
            Ok(_) => Err(format!(
                "{} is a file, not a folder; to check one root, name the repository and pass --root",
                path.display()
            )),
            Err(_) => Err(format!("there is no folder {}", path.display())),
        };
        let folder = existing(folder)?;
        for (url, place) in &mut options.maps {
            (*url, *place) = (normalised(url), existing(place)?);
        }
        let mapped = options.maps.iter().map(|(_, place)| place.as_path()).find(|place| folder.starts_with(place));
        let top =
            mapped.or(folder.ancestors().find(|parent| parent.join(".git").exists())).unwrap_or(&folder).to_owned();
        // Reading the configuration runs nothing that it names.
        let mut git = Command::new("git");
        git.arg("-C").arg(&top).args(["config", "--local", "--get-regexp", r"^remote\..*\.url$"]).stdin(Stdio::null());
        let listed = top
            .join(".git")
            .exists()
            .then(|| git.output().ok())
            .flatten()
            .map(|output| output.stdout)
            .unwrap_or_default();
        let remotes = String::from_utf8_lossy(&listed)
            .lines()
            .filter_map(|line| Some(normalised(line.split_once(' ')?.1)))
            .collect();
        Ok(Checkout { folder, top, remotes, options })
    }

    /// The folder that a URL is known to stand for.
    pub(crate) fn tied(&self, url: &str) -> Option<&Path> {
        let url = normalised(url);
        let mapped = self.options.maps.iter().find(|(mapped, _)| *mapped == url).map(|(_, folder)| folder.as_path());
        mapped.or((self.remotes.contains(&url) || url == normalised(&self.top.to_string_lossy())).then_some(&self.top))
    }

    /// The folder that a URL seems to stand for, since it has `path`: the checkout has no remote, or is a fork.
    pub(crate) fn guessed(&self, url: &str, path: &str) -> Option<&Path> {
        let name = |url: &str| url.rsplit('/').next().unwrap_or_default().to_owned();
        let is_namesake = self.remotes.iter().any(|remote| name(remote) == name(&normalised(url)));
        let is_telling = !matches!(path.trim_matches('/'), "" | ".") || is_namesake;
        let folders = [&self.folder, &self.top]
            .into_iter()
            .filter(|folder| is_namesake || self.remotes.is_empty() || **folder != self.top);
        folders.map(PathBuf::as_path).find(|folder| is_telling && folder.join(path.trim_start_matches('/')).is_dir())
    }

    /// Whether a path, with its links followed, stays in the repositories at hand. Argo CD reads nothing else.
    pub(crate) fn holds(&self, path: &Path) -> bool {
        let real = path.canonicalize().unwrap_or_else(|_| tidied(path));
        real.starts_with(&self.top) || self.options.maps.iter().any(|(_, folder)| real.starts_with(folder))
    }

    /// The path as reports give it.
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
