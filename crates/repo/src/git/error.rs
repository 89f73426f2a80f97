//! Why a commit could not be made, pushed or reverted.

use std::io;
use std::path::PathBuf;

use objects::text::{enumerate_up_to, short_commit};

use crate::process::ProcessError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Git(#[from] ProcessError),
    #[error(transparent)]
    Draft(#[from] crate::Error),
    #[error("{} is not a Git checkout: {source}", .folder.display())]
    NotACheckout { folder: PathBuf, source: ProcessError },
    #[error("the working tree has changes to {}; commit or stash them first", enumerate_up_to(5, .files))]
    Uncommitted { files: Vec<String> },
    #[error("no branch is checked out")]
    DetachedHead(#[source] ProcessError),
    #[error("{branch} has no commit")]
    NoCommit { branch: String, source: ProcessError },
    #[error("cannot write to a temporary folder: {0}")]
    Scratch(#[source] io::Error),
    #[error("the commit failed: {} is not in Git yet", .0.display())]
    Untracked(PathBuf),
    #[error("the commit failed: {0}")]
    Commit(#[source] ProcessError),
    #[error("there is no remote {remote}")]
    NoRemote { remote: String, source: ProcessError },
    /// Both URLs are masked.
    #[error("Argo CD deploys {deployed}, and {remote} is {url}; if they are the same, say so with --map")]
    OtherRepository { deployed: String, remote: String, url: String },
    #[error("Argo CD deploys {deployed}, and the checkout is on {branch}")]
    OtherBranch { deployed: String, branch: String },
    #[error("the checkout is not at {branch} of {remote}; pull or push first")]
    OutOfStep { branch: String, remote: String },
    #[error("the push to {branch} of {remote} failed: {source}")]
    Push { branch: String, remote: String, source: ProcessError },
    #[error("the checkout lacks commit {}, which the cluster has deployed; run git fetch", short_commit(.0))]
    UnknownCommit(String),
    #[error("the checkout has no branch, tag or commit {0}; run git fetch")]
    UnknownRevision(String),
    #[error(
        "the checkout lacks the content of {} at {}, as a partial clone does; clone without --filter",
        .path.display(),
        short_commit(.commit)
    )]
    PartialClone { commit: String, path: PathBuf },
    #[error(
        "the clone is shallow, and lacks the commit at which HEAD left {0}; run git fetch --unshallow, or clone with \
         fetch-depth: 0 on GitHub or GIT_DEPTH: 0 on GitLab"
    )]
    Shallow(String),
    #[error("HEAD and {0} have no commit in common")]
    Unrelated(String),
    #[error("{branch} in the checkout lacks the deployed commit {}; run git fetch", short_commit(.commit))]
    Behind { branch: String, commit: String },
    #[error("{0:?} is not a valid name for a branch")]
    BranchName(String),
    #[error("{0} is the branch that is deployed; name a new one")]
    BranchDeployed(String),
    #[error("branch {0} exists with other content, and is never moved; name a new one")]
    BranchExists(String),
    #[error("the commit is on branch {branch}, but the push to {remote} failed: {source}")]
    BranchNotPushed { branch: String, remote: String, source: ProcessError },
    #[error("--pull-request needs {0} on PATH")]
    NoForge(&'static str),
    #[error("the URL of {0} does not tell GitHub from GitLab; say --pull-request=gh or --pull-request=glab")]
    UnknownForge(String),
    #[error("branch {branch} is pushed, but {program} opened no pull request: {source}")]
    PullRequest { branch: String, program: &'static str, source: ProcessError },
    #[error("the commit is pushed, but the checkout needs a pull: it is no longer on {branch}")]
    PushedButSwitched { branch: String },
    #[error("the commit is pushed, but the checkout needs a pull: {0}")]
    PushedButNotMerged(#[source] ProcessError),
    #[error(
        "commit {} cannot be reverted, since {path} was changed there again; revert it by hand, and run this again",
        short_commit(.commit)
    )]
    RevertConflict { commit: String, path: String, source: ProcessError },
}
