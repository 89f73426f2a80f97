//! What the scripts, pipelines and guides of a repository do to its manifests before they are applied. They are only
//! searched for words, and never run.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use objects::text::names;
use walkdir::WalkDir;

use crate::yaml::read_text;

const MAX_BYTES: u64 = 1 << 20;
const EXTENSIONS: [&str; 10] = ["sh", "bash", "zsh", "ps1", "py", "mk", "just", "tf", "md", "adoc"];
/// Parts of the paths of other files that run commands.
const PLACES: [&str; 13] = [
    "makefile",
    "justfile",
    "taskfile",
    "tiltfile",
    "jenkinsfile",
    "helmfile",
    "skaffold",
    "workflows/",
    "gitlab-ci",
    "ansible",
    "playbook",
    "scripts/",
    "hack/",
];

pub(crate) struct Instructions<'a> {
    top: &'a Path,
    /// Each file with its text, in which continued lines are joined. Most runs never need them.
    files: OnceLock<Vec<(PathBuf, String)>>,
}

impl<'a> Instructions<'a> {
    pub(crate) fn of(top: &'a Path) -> Self {
        Instructions { top, files: OnceLock::new() }
    }

    fn files(&self) -> &[(PathBuf, String)] {
        self.files.get_or_init(|| {
            let is_searched = |entry: &walkdir::DirEntry| {
                !matches!(entry.file_name().to_str(), Some(".git" | "node_modules" | ".venv" | ".terraform"))
            };
            let entries = WalkDir::new(self.top).into_iter().filter_entry(is_searched).flatten();
            let read = |entry: walkdir::DirEntry| {
                let path = entry.path().strip_prefix(self.top).ok()?;
                let is_one = EXTENSIONS.iter().any(|known| path.extension().is_some_and(|own| own == *known))
                    || objects::text::mentions(&path.to_string_lossy(), &PLACES);
                (is_one && entry.file_type().is_file() && entry.metadata().ok()?.len() < MAX_BYTES).then_some(())?;
                let text = read_text(entry.path()).ok()?.replace("\\\n", " ");
                Some((entry.into_path(), text))
            };
            entries.filter_map(read).collect()
        })
    }

    fn lines_with(&self, word: &str) -> impl Iterator<Item = &str> {
        let files = self.files().iter().filter(move |(_, text)| text.contains(word));
        files.flat_map(|(_, text)| text.lines()).filter(move |line| line.contains(word))
    }

    /// Whether a command applies the file or the folder.
    pub(crate) fn apply(&self, path: &Path) -> bool {
        let name = last_name(path);
        self.lines_with(&name).any(|line| {
            let has = |words: [&str; 2]| words.iter().any(|word| names(line, word));
            !line.trim_start().starts_with('#')
                && names(line, &name)
                && has(["kubectl", "oc"])
                && has(["apply", "create"])
        })
    }

    /// Whether a command writes the file.
    pub(crate) fn write(&self, file: &Path) -> bool {
        const WRITERS: [&str; 9] =
            [">", "-o", "-out", "-keyout", "--output", "-w", "tee", "touch", "--sealed-secret-file"];
        let name = last_name(file);
        let is_it = |word: &str| word.trim_matches(['"', '\'', ';', '`']).rsplit('/').next() == Some(name.as_str());
        self.lines_with(&name).any(|line| {
            let spaced = line.replace('>', " > ").replace('=', " ");
            let words: Vec<_> = spaced.split_whitespace().collect();
            words.windows(2).any(|pair| matches!(pair, [writer, target] if WRITERS.contains(writer) && is_it(target)))
                || matches!(words.as_slice(), ["cp", .., target] if is_it(target))
        })
    }

    /// Whether something installs the chart with values of its own.
    pub(crate) fn give_values(&self, chart: &Path) -> bool {
        const WAYS: [&str; 7] = ["--set", "--values", " -f ", "values:", "values =", "set {", "set ="];
        let name = last_name(chart);
        self.files().iter().any(|(file, text)| {
            (file.starts_with(chart) || names(text, &name))
                && (text.contains("helm") || last_name(file).contains("helm"))
                && WAYS.iter().any(|way| text.contains(way))
        })
    }

    /// Whether something replaces a word such as `${DOMAIN}` or `__DOMAIN__` in the manifests.
    pub(crate) fn replace(&self, word: &str) -> bool {
        let name = word.trim_matches(['$', '{', '}']);
        let is_substituted = word.starts_with('$')
            && self.files().iter().any(|(_, text)| text.contains("envsubst") || text.contains("templatefile("));
        is_substituted || self.lines_with(name).any(|line| ["sed", "perl", "replace"].iter().any(|it| names(line, it)))
    }
}

fn last_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
