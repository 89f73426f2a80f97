//! The files that a source leaves out of its artifact, by `.sourceignore`, `spec.ignore` or default.

use std::path::{Path, PathBuf};

use crate::yaml::read_text;

const ALWAYS: &str = ".git/ .gitignore .gitmodules .gitattributes";
/// These hold only as long as the source has no pattern of its own.
const BY_DEFAULT: &str = "*.jpg *.jpeg *.gif *.png *.wmv *.flv *.tar.gz *.zip .github/ .circleci/ .travis.yml \
                          .gitlab-ci.yml appveyor.yml .drone.yml cloudbuild.yaml codeship-services.yml \
                          codeship-steps.yml .goreleaser.yml .sops.yaml .flux.yaml";

/// One line in the syntax of `.gitignore`.
struct Pattern {
    /// The folder below which it holds.
    home: PathBuf,
    matches: Box<dyn Fn(&str) -> bool + Send + Sync>,
    /// Whether it is matched against paths from `home`, rather than against names at any depth.
    is_anchored: bool,
    is_for_folders: bool,
    is_exception: bool,
}

impl Pattern {
    fn of(home: &Path, line: &str) -> Option<Self> {
        let line = Some(line.trim_end()).filter(|line| !line.is_empty() && !line.starts_with('#'))?;
        let body = line.strip_prefix('!').unwrap_or(line).trim_end_matches('/');
        Some(Pattern {
            home: home.into(),
            matches: Box::new(objects::text::glob(body.trim_start_matches('/'), true)),
            is_anchored: body.contains('/'),
            is_for_folders: line.ends_with('/'),
            is_exception: line.starts_with('!'),
        })
    }

    /// Whether it matches the file or a folder above it.
    fn covers(&self, file: &Path) -> bool {
        let Ok(below) = file.strip_prefix(&self.home) else { return false };
        let mut paths = below.ancestors().skip(usize::from(self.is_for_folders));
        paths.any(|path| {
            let compared = path.file_name().map(|name| if self.is_anchored { path.as_os_str() } else { name });
            compared.is_some_and(|compared| (self.matches)(&compared.to_string_lossy()))
        })
    }
}

pub(super) struct Ignore(Vec<Pattern>);

impl Ignore {
    /// `files` are the `.sourceignore` files that may lie below `top`, and `own` is the source's `spec.ignore`.
    pub(super) fn of(top: &Path, files: &[PathBuf], own: &str) -> Self {
        let first = top.join(".sourceignore");
        let mut files: Vec<_> = files.iter().filter(|file| file.starts_with(top) && **file != first).collect();
        files.sort_by_key(|file| file.components().count());
        let mut custom = Vec::new();
        for file in [&first].into_iter().chain(files) {
            let (home, text) = (file.parent().unwrap_or(top), read_text(file).unwrap_or_default());
            custom.extend(text.lines().filter_map(|line| Pattern::of(home, line)));
        }
        custom.extend(own.lines().filter_map(|line| Pattern::of(top, line)));
        let usual = ALWAYS.split(' ').chain(BY_DEFAULT.split_whitespace().filter(|_| custom.is_empty()));
        let usual: Vec<_> = usual.filter_map(|line| Pattern::of(top, line)).collect();
        Ignore(usual.into_iter().chain(custom).collect())
    }

    /// The last pattern that covers a file decides. Unlike in Git, it can bring back a file of an ignored folder.
    pub(super) fn hides(&self, file: &Path) -> bool {
        self.0.iter().rev().find(|pattern| pattern.covers(file)).is_some_and(|pattern| !pattern.is_exception)
    }
}
