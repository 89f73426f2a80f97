//! Finds the apps whose `targetRevision` has other content than the working tree, which is what `check` renders.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;

use api::Gap;
use products::kubernetes::rollout::Tree;

use crate::{Checkout, process};

/// How one revision compares with the working tree.
enum Comparison {
    /// It is the branch that is checked out, or there is no Git history to compare with.
    CheckedOut,
    /// The files that differ.
    Compared(BTreeSet<PathBuf>),
    Absent,
}

/// Returns one gap for each app that deploys other files than those that were checked. No remote is asked.
pub fn gaps(checkout: &Checkout, trees: &[Tree]) -> Vec<Gap> {
    let (mut comparisons, mut gaps) = (BTreeMap::new(), Vec::new());
    for rendered in trees.iter().flat_map(|tree| &tree.apps) {
        let Some(app) = &rendered.application else { continue };
        for source in products::argocd::sources(app).iter().filter(|source| source.text("chart").is_none()) {
            let (url, path) = (source.str("repoURL"), source.str("path"));
            let Some(folder) = checkout.tied(url).or_else(|| checkout.guessed(url, path)) else { continue };
            let revision = source.text("targetRevision").unwrap_or("HEAD");
            let own =
                source.text("path").map(|path| crate::checkout::tidied(&folder.join(path.trim_start_matches('/'))));
            let is_used = |file: &PathBuf| {
                own.as_ref().is_some_and(|own| file.starts_with(own))
                    || rendered.manifests.iter().any(|manifest| manifest.files.contains(file))
            };
            let why = match comparisons.entry((folder, revision)).or_insert_with(|| compare(folder, revision)) {
                Comparison::Compared(differing) if differing.iter().any(is_used) => "differs from the working tree",
                Comparison::Absent => "is not in the checkout",
                Comparison::CheckedOut | Comparison::Compared(_) => continue,
            };
            let why = format!("targetRevision {revision} {why}, and was not checked; check it out to check it");
            gaps.push(Gap::new(app.title(), why));
        }
    }
    gaps
}

fn compare(folder: &Path, revision: &str) -> Comparison {
    let commit_of = |name: &str| git(folder, &["rev-parse", "--verify", "--quiet", &format!("{name}^{{commit}}")]);
    let has_history = git(folder, &["ls-tree", "HEAD"]).is_some_and(|files| !files.is_empty());
    // To Argo CD, `HEAD` means the remote's default branch. If the checkout does not know which branch that is, it is
    // assumed to be on it.
    let default = git(folder, &["symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"]);
    let name = match revision {
        "HEAD" => default.as_deref().map(|name| name.trim_start_matches("refs/remotes/origin/")),
        name => Some(name.trim_start_matches("refs/heads/").trim_start_matches("refs/tags/")),
    };
    let branch = git(folder, &["symbolic-ref", "--quiet", "--short", "HEAD"]);
    let Some(name) = name.filter(|name| has_history && Some(*name) != branch.as_deref()) else {
        return Comparison::CheckedOut;
    };
    // The name comes from a manifest, so it reaches Git only behind a prefix or as hexadecimal digits.
    let mut references = ["remotes/origin", "heads", "tags"].map(|kind| format!("refs/{kind}/{name}")).to_vec();
    references.extend(name.bytes().all(|byte| byte.is_ascii_hexdigit()).then(|| name.to_owned()));
    let Some(commit) = references.iter().find_map(|name| commit_of(name)) else { return Comparison::Absent };
    let changed = git(folder, &["diff", "-z", "--name-only", "--relative", "--no-renames", &commit, "--"]);
    let Some(changed) = changed else { return Comparison::Absent };
    let untracked = git(folder, &["ls-files", "-z", "--others", "--exclude-standard"]).unwrap_or_default();
    let names = changed.split_terminator('\0').chain(untracked.split_terminator('\0'));
    Comparison::Compared(names.map(|name| folder.join(name)).collect())
}

pub(crate) fn git(folder: &Path, arguments: &[&str]) -> Option<String> {
    let mut git = Command::new("git");
    git.arg("-C").arg(folder).args(["--no-optional-locks", "-c", "core.fsmonitor=false"]).args(arguments);
    // A partial clone would otherwise fetch what it lacks.
    let output = process::output(git.env("GIT_ALLOW_PROTOCOL", "none")).ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim_end_matches('\n').into())
}
