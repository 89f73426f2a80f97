//! What a person or a script does to a repository before the first apply: filling in variables, and making files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use api::Gap;
use objects::text::{enumerate, mentions};
use products::argocd::APPLICATION;
use products::kubernetes::rollout::{FaultKind, Spot, Tree};
use regex::Regex;

use crate::Checkout;
use crate::instructions::Instructions;
use crate::revision::git;
use crate::walk::Walked;

/// Finds the words in a root that something replaces before it is applied. Argo CD replaces nothing in what it applies
/// itself, so only the root is searched.
pub(super) fn note_variables(tree: &mut Tree, instructions: &Instructions<'_>) {
    static WORD: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let words = r"\$\{\w+[^}]*\}|\$[A-Z]\w+|\{\{[^{}]+\}\}|__\w+__|<[\w-]+>|[%@]\w+[%@]|\b[A-Z][A-Z0-9_-]{4,}\b";
        Regex::new(words).ok()
    });
    let mut words = BTreeSet::new();
    for manifest in tree.apps.first().into_iter().flat_map(|root| &root.manifests) {
        let text = manifest.body.to_string();
        let found = WORD.iter().flat_map(|word| word.find_iter(&text)).map(|word| word.as_str());
        // In a set, braces hold the generator's parameters.
        let found = found.filter(|word| !word.starts_with("{{") || manifest.kind() == APPLICATION);
        words.extend(found.filter(|word| !word.contains("ARGOCD_")).map(String::from));
    }
    words.retain(|word| word.starts_with("{{") || instructions.replace(word));
    for app in tree.apps.iter_mut().filter(|_| !words.is_empty()) {
        let Some(application) = &app.application else { continue };
        let text = application.body.to_string();
        let used: Vec<_> = words.iter().filter(|word| text.contains(*word)).collect();
        app.lacks_values |= !used.is_empty();
        if app.is_partial && !used.is_empty() {
            let why = format!(
                "something fills in {} before the apply; variables in refloat.yaml does that here",
                enumerate(used)
            );
            tree.gaps.push(Gap::new(application.title(), why));
        }
    }
    tree.variables = words;
}

/// The files that a tree lacks, each with the summary and the place of its fault.
pub(super) fn missing_files(walked: &Walked) -> impl Iterator<Item = (PathBuf, String, Spot)> {
    walked.missing.iter().filter(|(_, file)| file.extension().is_some()).filter_map(|(index, file)| {
        let fault = walked.tree.faults.get(*index)?;
        Some((file.clone(), fault.summary.clone(), fault.at.clone()))
    })
}

/// Marks the missing files that the user is meant to make before the first rollout.
pub(super) fn note_unmade_files(
    trees: &mut [Tree],
    missing: &[(PathBuf, String, Spot)],
    checkout: &Checkout,
    instructions: &Instructions<'_>,
) {
    let files: BTreeSet<&Path> = missing.iter().map(|(file, ..)| file.as_path()).collect();
    let ignored = ignored_among(checkout, files.iter().flat_map(|file| file.ancestors().take(2)).collect());
    let is_ignored =
        |file: &Path| ignored.contains(file) && !file.parent().is_some_and(|folder| ignored.contains(folder));
    let unmade: BTreeSet<&Path> =
        files.into_iter().filter(|file| is_ignored(file) || has_example(file) || instructions.write(file)).collect();
    let missing: Vec<_> = missing.iter().filter(|(file, ..)| unmade.contains(file.as_path())).collect();
    for fault in trees.iter_mut().flat_map(|tree| &mut tree.faults) {
        if missing.iter().any(|(_, summary, at)| *summary == fault.summary && *at == fault.at) {
            fault.kind = FaultKind::Unmade;
        }
    }
}

/// Whether a file such as `secret.yaml.example` or `secret.sample.yaml` lies where the file should.
fn has_example(file: &Path) -> bool {
    const MARKS: [&str; 6] = ["example", "sample", "template", ".tpl", ".tmpl", ".dist"];
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    let beside = file.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
    beside
        .map(|entry| entry.file_name().to_string_lossy().into_owned())
        .any(|name| name.strip_prefix(&*stem).is_some_and(|rest| mentions(rest, &MARKS)))
}

/// The paths that Git would ignore. It is asked about many at once, since each start of it is dear.
fn ignored_among(checkout: &Checkout, paths: BTreeSet<&Path>) -> BTreeSet<PathBuf> {
    const PATHS_PER_RUN: usize = 100;
    let is_asked = |path: &&Path| path.starts_with(&checkout.top) && checkout.top.join(".git").exists();
    let paths: Vec<&str> = paths.into_iter().filter(is_asked).filter_map(Path::to_str).collect();
    let ask =
        |some: &[&str]| git(&checkout.top, &[&["-c", "core.quotePath=false", "check-ignore", "--"], some].concat());
    let answers: Vec<String> = paths.chunks(PATHS_PER_RUN).filter_map(ask).collect();
    answers.iter().flat_map(|answer| answer.lines()).map(PathBuf::from).collect()
}
