//! Finds the commit behind a sync in the checkout's own history. No remote is asked.

use api::history::Commit;
use api::report::Location;
use objects::mask::scrub;
use objects::text::brief;

use crate::Checkout;
use crate::revision::git;

/// The hashes in a revision as a deployment tool writes it, such as `main@sha1:4f2a…` or one hash for each source.
/// The text is from a cluster, so only hexadecimal digits reach Git.
fn hashes(revision: &str) -> impl Iterator<Item = &str> {
    let words = revision.split([',', ' ', ':', '/', '@']);
    words.filter(|word| word.len() >= 40 && word.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

/// The first of the revision's commits that the checkout has.
pub(crate) fn known_commit<'r>(checkout: &Checkout, revision: &'r str) -> Option<&'r str> {
    hashes(revision).find(|hash| git(&checkout.folder, &["cat-file", "-e", &format!("{hash}^{{commit}}")]).is_some())
}

/// The commit that a sync from one revision to another is put down to. A sync may bring many, so it is the one that
/// last changed `line`, if the sync brought that one, and else the one that was synced.
pub fn behind_sync(checkout: &Checkout, from: Option<&str>, to: &str, line: Option<&Location>) -> Option<Commit> {
    let run = |arguments: &[&str]| git(&checkout.folder, arguments);
    let (before, synced) = (from.and_then(|from| known_commit(checkout, from)), known_commit(checkout, to)?);
    let contains = |later: &str, commit: &str| run(&["merge-base", "--is-ancestor", commit, later]).is_some();
    let blamed = line.and_then(|Location { file, line, .. }| {
        let blame = run(&["blame", "--porcelain", "--no-textconv", "-L", &format!("{line},{line}"), "--", file])?;
        let commit = hashes(blame.lines().next()?).next()?.to_owned();
        (contains(synced, &commit) && !before.is_some_and(|before| contains(before, &commit))).then_some(commit)
    });
    let id = blamed.as_deref().unwrap_or(synced);
    let shown = run(&["log", "-1", "--no-show-signature", "--format=%an%n%s", id, "--"])?;
    let (author, subject) = shown.split_once('\n').unwrap_or((&shown, ""));
    Some(Commit { id: id.into(), author: brief(author, 80), subject: brief(&scrub(subject), 160) })
}
