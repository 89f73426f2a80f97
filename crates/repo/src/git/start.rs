//! A new branch that starts from what the cluster deploys. The working tree, the index and other branches play no part.

use std::path::{Path, PathBuf};
use std::process::Command;

use objects::address::is_same_repository;

use super::{Branch, Error, answer, git, is_commit, without_login};
use crate::process::{self, ProcessError};
use crate::{Checkout, Draft};

/// What an app takes from the repository.
#[derive(Clone, Copy)]
pub struct Deployed<'a> {
    pub url: &'a str,
    /// The app's `targetRevision`.
    pub target: &'a str,
    /// The commit that it has synced last.
    pub commit: Option<&'a str>,
}

/// The commit on which a repair is made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Start {
    pub(super) top: PathBuf,
    pub commit: String,
    /// The branch that is at this commit. It is missing if the app is pinned to a tag or a commit.
    pub branch: Option<String>,
    pub remote: String,
}

/// A Git command that asks no remote and writes nothing into the repository.
pub(super) fn offline(top: &Path) -> Command {
    let mut git = Command::new("git");
    git.arg("-C").arg(top).args(["--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "core.splitIndex=false"]);
    git.env("LC_ALL", "C").env("GIT_ALLOW_PROTOCOL", "none");
    git
}

pub(super) fn ask(top: &Path, arguments: &[&str], index: Option<&Path>) -> Result<String, ProcessError> {
    let mut git = offline(top);
    git.args(arguments).envs(index.map(|index| ("GIT_INDEX_FILE", index)));
    let output = process::output(&mut git).map_err(|source| ProcessError::Start { program: "git".into(), source })?;
    Ok(answer(output)?.trim_end_matches('\n').into())
}

pub(super) fn commit_of(top: &Path, name: &str) -> Option<String> {
    ask(top, &["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{name}^{{commit}}")], None).ok()
}

/// The commit that a name such as `HEAD~2` stands for.
pub fn resolve(checkout: &Checkout, name: &str) -> Result<String, Error> {
    commit_of(&checkout.top, name).ok_or_else(|| Error::UnknownRevision(name.into()))
}

/// A scratch copy of the repository at a commit, for editing. Unlike an export, it has the files as the user's Git
/// checks them out, which is the form in which they are committed again.
pub fn draft_at(real: &Checkout, revision: &str) -> Result<Draft, Error> {
    let commit = commit_of(&real.top, revision).ok_or_else(|| Error::UnknownCommit(revision.into()))?;
    let draft = Draft::empty(real)?;
    let (top, index) = (&draft.checkout.top, draft.checkout.top.with_file_name("index"));
    std::fs::create_dir(top).map_err(Error::Scratch)?;
    ask(&real.top, &["read-tree", "--no-sparse-checkout", &commit], Some(&index))?;
    ask(&real.top, &["checkout-index", "--all", &format!("--prefix={}/", top.display())], Some(&index))?;
    Ok(draft)
}

impl Start {
    /// Without an app to say otherwise, the start is the commit that is checked out.
    pub fn of(checkout: &Checkout, deployed: Option<Deployed<'_>>) -> Result<Self, Error> {
        let top = &checkout.top;
        let read = |arguments: &[&str]| ask(top, arguments, None);
        read(&["rev-parse", "--resolve-git-dir", ".git"])
            .map_err(|source| Error::NotACheckout { folder: top.clone(), source })?;
        let remotes = read(&["config", "--local", "--get-regexp", r"^remote\..*\.url$"]).unwrap_or_default();
        let remote = remotes.lines().find_map(|line| {
            let (key, url) = line.split_once(' ')?;
            key.strip_prefix("remote.")?
                .strip_suffix(".url")
                .filter(|_| deployed.is_some_and(|app| is_same_repository(app.url, url)))
        });
        let remote = remote.unwrap_or("origin").to_owned();
        let current = read(&["symbolic-ref", "--quiet", "--short", "HEAD"]).ok();
        let start = |commit, branch| Start { top: top.clone(), commit, branch, remote: remote.clone() };
        let Some(deployed) = deployed else {
            let commit = commit_of(top, "HEAD").ok_or_else(|| Error::UnknownRevision("HEAD".into()))?;
            return Ok(start(commit, current));
        };

        // The remote's branch comes first, so that the new branch takes along no commit that was never pushed.
        let tips = |name: &str| -> Vec<String> {
            let references = [format!("refs/remotes/{remote}/{name}"), format!("refs/heads/{name}")];
            references.iter().filter_map(|reference| commit_of(top, reference)).collect()
        };
        let name = match deployed.target {
            "" | "HEAD" => {
                let prefix = format!("refs/remotes/{remote}/");
                let default = read(&["symbolic-ref", "--quiet", &format!("{prefix}HEAD")]).ok();
                let usual = || ["main", "master"].into_iter().find(|name| !tips(name).is_empty()).map(String::from);
                default.map(|name| name.replacen(&prefix, "", 1)).or_else(usual).or(current).unwrap_or("HEAD".into())
            }
            target => target.trim_start_matches("refs/heads/").trim_start_matches("refs/tags/").into(),
        };
        let tips = tips(&name);
        if tips.is_empty() {
            let pinned = commit_of(top, &format!("refs/tags/{name}"));
            let pinned =
                pinned.or_else(|| commit_of(top, Some(&name).filter(|name| is_commit(name) || *name == "HEAD")?));
            return pinned.map(|commit| start(commit, None)).ok_or(Error::UnknownRevision(name));
        }
        let synced = deployed.commit.filter(|commit| is_commit(commit));
        let has_it =
            |tip: &String| synced.is_none_or(|commit| read(&["merge-base", "--is-ancestor", commit, tip]).is_ok());
        match tips.into_iter().find(has_it) {
            Some(tip) => Ok(start(tip, Some(name))),
            None => Err(Error::Behind { branch: name, commit: synced.unwrap_or_default().into() }),
        }
    }

    /// Checks that a repair may go on a branch of this name.
    pub fn admits(&self, branch: &str) -> Result<(), Error> {
        let is_valid = ask(&self.top, &["check-ref-format", &format!("refs/heads/{branch}")], None).is_ok();
        if !is_valid || branch.starts_with('-') || matches!(branch, "HEAD" | "@") {
            return Err(Error::BranchName(branch.into()));
        }
        if self.branch.as_deref() == Some(branch) { Err(Error::BranchDeployed(branch.into())) } else { Ok(()) }
    }

    /// The remote's URL, without any password in it.
    pub fn url(&self) -> Result<String, Error> {
        let url = ask(&self.top, &["config", "--get", &format!("remote.{}.url", self.remote)], None);
        url.map(without_login).map_err(|source| Error::NoRemote { remote: self.remote.clone(), source })
    }

    /// Commits the draft on a new branch, and returns the commit. A branch that holds this very edit is taken as it is,
    /// so that a run can be repeated after a push has failed.
    pub async fn commit(&self, draft: &Draft, message: &str, branch: &str) -> Result<String, Error> {
        let Start { top, commit: base, remote, .. } = self.clone();
        let scratch = Branch { top, local_name: String::new(), base, remote, name: branch.into() };
        let commit = scratch.commit(draft, message).await?;
        let Some(existing) = commit_of(&self.top, &format!("refs/heads/{branch}")) else {
            git(&self.top, &["branch", "--no-track", "--", branch, &commit]).await?;
            return Ok(commit);
        };
        let content = async |commit: &str| {
            git(&self.top, &["log", "-1", "--no-show-signature", "--format=%T %P", commit, "--"]).await
        };
        match content(&existing).await? == content(&commit).await? {
            true => Ok(existing),
            false => Err(Error::BranchExists(branch.into())),
        }
    }

    /// Creates the branch on the remote. One that is there already is never moved.
    pub async fn push(&self, branch: &str) -> Result<(), Error> {
        // A lease on an empty value holds only if the remote has no such branch.
        let only_if_new = format!("--force-with-lease=refs/heads/{branch}:");
        let target = format!("refs/heads/{branch}:refs/heads/{branch}");
        let pushed = git(&self.top, &["push", "--no-follow-tags", &only_if_new, "--", &self.remote, &target]).await;
        let failed = |source| Error::BranchNotPushed { branch: branch.into(), remote: self.remote.clone(), source };
        pushed.map(drop).map_err(failed)
    }
}
