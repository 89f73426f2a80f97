//! Commits and pushes with the user's own Git: its identity, hooks, signing and credentials.
//!
//! A commit is made in a scratch work tree, and the checkout follows only once the remote has it. So a rejected push
//! or a killed run leaves the checkout as it was.

mod base;
mod error;
mod export;
mod forge;
mod start;

use std::path::{Path, PathBuf};
use std::time::Duration;

use objects::address::is_same_repository;
use objects::mask::scrub;
use objects::text::brief;
use tokio::process::Command;

use crate::process::{self, ProcessError};
use crate::{Checkout, Draft};
pub use base::{changed_files, merge_base};
pub use error::Error;
pub use export::{Export, export};
pub use forge::Forge;
pub use start::{Deployed, Start, draft_at, resolve};

/// The time allowed for one Git command. It is long, because a person may have to unlock a key.
const DEADLINE: Duration = Duration::from_secs(300);

/// The branch that is checked out, with no uncommitted change.
pub struct Branch {
    top: PathBuf,
    /// The branch's name in the checkout.
    local_name: String,
    /// The commit that the branch was at when it was opened. The checkout may move while a person reads the plan.
    base: String,
    pub remote: String,
    /// The branch's name on the remote.
    pub name: String,
}

impl Branch {
    pub async fn of(checkout: &Checkout) -> Result<Self, Error> {
        let top = &checkout.top;
        let changed = git(top, &["status", "--porcelain", "--untracked-files=no"]).await;
        let changed = changed.map_err(|source| Error::NotACheckout { folder: top.clone(), source })?;
        if !changed.is_empty() {
            let files = changed.lines().filter_map(|line| line.get(3..)).map(String::from).collect();
            return Err(Error::Uncommitted { files });
        }
        let local_name = git(top, &["symbolic-ref", "--short", "HEAD"]).await.map_err(Error::DetachedHead)?;
        let setting = async |key| git(top, &["config", "--get", &format!("branch.{local_name}.{key}")]).await.ok();
        let upstream = setting("merge").await;
        let name = upstream.map_or(local_name.clone(), |name| name.trim_start_matches("refs/heads/").into());
        let remote = setting("remote").await.unwrap_or("origin".into());
        let base = git(top, &["rev-parse", "--verify", "HEAD"]).await;
        let base = base.map_err(|source| Error::NoCommit { branch: local_name.clone(), source })?;
        Ok(Branch { top: top.clone(), local_name, base, remote, name })
    }

    /// Commits the draft's edits and returns the commit. No branch is moved.
    pub async fn commit(&self, draft: &Draft, message: &str) -> Result<String, Error> {
        let scratch = tempfile::tempdir().map_err(Error::Scratch)?;
        let place = scratch.path().join("work");
        git(&self.top, &["worktree", "add", "--quiet", "--detach", &place.to_string_lossy(), &self.base]).await?;
        let commit = self.commit_in(&place, draft, message).await;
        _ = git(&self.top, &["worktree", "remove", "--force", &place.to_string_lossy()]).await;
        commit
    }

    async fn commit_in(&self, work_tree: &Path, draft: &Draft, message: &str) -> Result<String, Error> {
        for (path, before, text) in draft.edits() {
            if before.is_some() && !work_tree.join(path).is_file() {
                return Err(Error::Untracked(path.into()));
            }
            std::fs::write(work_tree.join(path), text).map_err(Error::Scratch)?;
            if before.is_none() {
                git(work_tree, &["add", "--", &path.to_string_lossy()]).await.map_err(Error::Commit)?;
            }
        }
        // A relative `core.hooksPath`, such as Husky's, would lead to nothing in the scratch work tree.
        let hooks = self.top.join(git(&self.top, &["rev-parse", "--git-path", "hooks"]).await.map_err(Error::Commit)?);
        let hooks = format!("core.hooksPath={}", hooks.display());
        git(work_tree, &["-c", &hooks, "commit", "--quiet", "--all", "--message", message])
            .await
            .map_err(Error::Commit)?;
        git(work_tree, &["rev-parse", "HEAD"]).await.map_err(Error::Commit)
    }

    /// Checks that a push would go to `revision` of the repository at `url`.
    pub async fn leads_to(&self, checkout: &Checkout, url: &str, revision: &str) -> Result<(), Error> {
        let remote = &self.remote;
        let remote_url = git(&self.top, &["config", "--get", &format!("remote.{remote}.url")]).await;
        let remote_url = remote_url.map_err(|source| Error::NoRemote { remote: remote.clone(), source })?;
        let is_mapped = checkout.options.maps.iter().any(|(mapped, _)| is_same_repository(mapped, url));
        if !is_mapped && !is_same_repository(&remote_url, url) {
            let (deployed, url) = (scrub(url).into_owned(), scrub(&remote_url).into_owned());
            return Err(Error::OtherRepository { deployed, remote: remote.clone(), url });
        }
        let listed = git(&self.top, &["ls-remote", "--symref", "--", remote, "HEAD"]).await?;
        let default = objects::text::between(&listed, "ref: ", "\tHEAD").filter(|_| matches!(revision, "" | "HEAD"));
        let deployed = default.unwrap_or(revision).trim_start_matches("refs/heads/");
        if !["", "HEAD", &self.name].contains(&deployed) {
            return Err(Error::OtherBranch { deployed: deployed.into(), branch: self.name.clone() });
        }
        Ok(())
    }

    /// Checks that the branch is at the same commit as on the remote, so that a push adds only refloat's own commit.
    pub async fn is_level(&self) -> Result<(), Error> {
        let branch = format!("refs/heads/{}", self.name);
        let listed = git(&self.top, &["ls-remote", "--", &self.remote, &branch]).await?;
        match listed.lines().any(|line| line == format!("{}\t{branch}", self.base)) {
            true => Ok(()),
            false => Err(Error::OutOfStep { branch: self.name.clone(), remote: self.remote.clone() }),
        }
    }

    /// Pushes the commit and moves the checkout to it. If only moving the checkout fails, that error is returned as
    /// `Ok(Some(_))`, to be shown as a warning.
    pub async fn push(&self, commit: &str) -> Result<Option<Error>, Error> {
        let target = format!("{commit}:refs/heads/{}", self.name);
        let pushed = git(&self.top, &["push", "--quiet", "--", &self.remote, &target]).await;
        // A push can succeed and still report an error, if only the remote's reply was lost.
        if let Err(source) = pushed
            && !self.is_pushed(commit).await
        {
            return Err(Error::Push { branch: self.name.clone(), remote: self.remote.clone(), source });
        }
        Ok(self.advance(commit).await.err())
    }

    /// Moves the checkout to a commit that an earlier run has pushed. Returns false if the remote lacks the commit, or
    /// the checkout cannot be moved.
    pub async fn follow(&mut self, commit: &str) -> bool {
        let has_followed = self.is_pushed(commit).await && self.advance(commit).await.is_ok();
        if has_followed {
            self.base = commit.into();
        }
        has_followed
    }

    async fn is_pushed(&self, commit: &str) -> bool {
        is_commit(commit)
            && git(&self.top, &["fetch", "--quiet", "--", &self.remote, &self.name]).await.is_ok()
            && git(&self.top, &["merge-base", "--is-ancestor", commit, "FETCH_HEAD"]).await.is_ok()
    }

    async fn advance(&self, commit: &str) -> Result<(), Error> {
        if !git(&self.top, &["symbolic-ref", "--short", "HEAD"]).await.is_ok_and(|now| now == self.local_name) {
            return Err(Error::PushedButSwitched { branch: self.local_name.clone() });
        }
        git(&self.top, &["merge", "--quiet", "--ff-only", commit]).await.map(drop).map_err(Error::PushedButNotMerged)
    }

    /// Creates the branch `name` at the commit. An existing branch with the same content is accepted. No existing
    /// branch is moved, since someone may have added to it.
    pub async fn fork(&self, name: &str, commit: &str) -> Result<(), Error> {
        let differences = git(&self.top, &["diff", "--name-only", &format!("refs/heads/{name}"), commit, "--"]).await;
        match differences {
            Ok(files) if files.is_empty() => Ok(()),
            _ => git(&self.top, &["branch", "--", name, commit]).await.map(drop).map_err(Error::Git),
        }
    }

    pub async fn has(&self, commit: &str) -> bool {
        is_commit(commit) && git(&self.top, &["merge-base", "--is-ancestor", commit, "HEAD"]).await.is_ok()
    }

    /// Undoes one commit's changes in the draft, and keeps what has been committed since. The commit need not be an
    /// ancestor, because a review may have squashed it into another. Nothing is done if the checkout does not have the
    /// commit.
    pub async fn revert(&self, commit: &str, draft: &mut Draft) -> Result<(), Error> {
        if !is_commit(commit) || git(&self.top, &["cat-file", "-e", commit]).await.is_err() {
            return Ok(());
        }
        let parent = format!("{commit}^");
        let scratch = tempfile::tempdir().map_err(Error::Scratch)?;
        let files =
            git(&self.top, &["diff", "-z", "--name-only", "--no-renames", "--diff-filter=M", &parent, commit, "--"])
                .await?;
        for path in files.split('\0').filter(|path| !path.is_empty()) {
            let file = draft.checkout.top.join(path);
            let version =
                async |commit| output(&self.top, &["cat-file", "--filters", &format!("{commit}:{path}")]).await;
            let texts =
                [("now", draft.read(&file)?), ("after", version(commit).await?), ("before", version(&parent).await?)];
            for (name, text) in texts {
                std::fs::write(scratch.path().join(name), text).map_err(Error::Scratch)?;
            }
            let merged = output(scratch.path(), &["merge-file", "--stdout", "now", "after", "before"]).await;
            let merged =
                merged.map_err(|source| Error::RevertConflict { commit: commit.into(), path: path.into(), source })?;
            draft.write(&file, &merged)?;
        }
        Ok(())
    }
}

/// The URL of `origin`, without any password in it.
pub async fn origin(checkout: &Checkout) -> Option<String> {
    let url = git(&checkout.top, &["config", "--local", "--get", "remote.origin.url"]).await.ok()?;
    Some(without_login(url))
}

fn without_login(url: String) -> String {
    match url.split_once("://").and_then(|(scheme, rest)| Some((scheme, rest.split_once('@')?.1))) {
        Some((scheme, rest)) if scheme.starts_with("http") => format!("{scheme}://{rest}"),
        _ => url,
    }
}

/// Whether the text is a commit's hash. The text comes from a record in the cluster, so it must not be able to pass for
/// an option of Git.
fn is_commit(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

async fn git(folder: &Path, arguments: &[&str]) -> Result<String, ProcessError> {
    Ok(output(folder, arguments).await?.trim_end_matches('\n').into())
}

async fn output(folder: &Path, arguments: &[&str]) -> Result<String, ProcessError> {
    let mut git = Command::new("git");
    git.arg("-C").arg(folder).args(arguments).env("LC_ALL", "C");
    answer(process::output_within(&mut git, DEADLINE).await?)
}

/// What a program has printed, or why it has failed.
fn answer(output: std::process::Output) -> Result<String, ProcessError> {
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    let said = [output.stderr, output.stdout].map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).concat();
    let lines = said.lines().filter(|line| !line.starts_with("hint:") && !line.starts_with("To ")).map(str::trim);
    Err(ProcessError::Failed { message: brief(&scrub(&lines.collect::<Vec<_>>().join(" ")), 300) })
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn run(folder: &Path, line: &str) -> String {
        git(folder, &Vec::from_iter(line.split(' '))).await.unwrap()
    }

    /// Makes a checkout that is in step with its remote, and a draft that changes its one file.
    async fn drafted(home: &Path) -> (PathBuf, Branch, Draft) {
        let top = home.join("checkout");
        run(home, "init --bare remote").await;
        run(home, "clone remote checkout").await;
        std::fs::write(top.join("a"), "old").unwrap();
        for line in
            ["config user.name a", "config user.email a@a.example", "switch -c main", "add a", "commit -m start"]
        {
            run(&top, line).await;
        }
        run(&top, "push origin main").await;
        let checkout = Checkout::open(&top, crate::Options::default()).unwrap();
        let (branch, mut draft) = (Branch::of(&checkout).await.unwrap(), Draft::of(&checkout).unwrap());
        draft.write(&draft.checkout.top.join("a"), "new").unwrap();
        branch.is_level().await.unwrap();
        (top, branch, draft)
    }

    #[tokio::test]
    async fn what_is_committed_while_the_plan_is_read_is_not_pushed() {
        let home = tempfile::tempdir().unwrap();
        let (top, branch, draft) = drafted(home.path()).await;
        run(&top, "switch -c wip").await;
        run(&top, "commit --allow-empty -m wip").await;
        let warning = branch.push(&branch.commit(&draft, "edit").await.unwrap()).await.unwrap();
        assert_eq!(run(&top, "log --format=%s origin/main").await, "edit\nstart");
        assert!(warning.unwrap().to_string().ends_with("it is no longer on main"));
    }

    #[tokio::test]
    async fn what_is_pulled_while_the_plan_is_read_is_not_undone() {
        let home = tempfile::tempdir().unwrap();
        let (top, branch, draft) = drafted(home.path()).await;
        std::fs::write(top.join("a"), "a colleague's").unwrap();
        run(&top, "commit --all -m theirs").await;
        run(&top, "push origin main").await;
        assert!(branch.push(&branch.commit(&draft, "edit").await.unwrap()).await.is_err());
        assert_eq!(run(&top, "show origin/main:a").await, "a colleague's");
    }

    #[tokio::test]
    async fn a_push_that_would_miss_what_is_deployed_or_bring_more_is_refused() {
        let home = tempfile::tempdir().unwrap();
        let (top, branch, _) = drafted(home.path()).await;
        let checkout = Checkout::open(&top, crate::Options::default()).unwrap();
        let url = run(&top, "remote get-url origin").await;
        branch.leads_to(&checkout, &url, "main").await.unwrap();
        let elsewhere = branch.leads_to(&checkout, &url, "prod").await.unwrap_err();
        assert_eq!(elsewhere.to_string(), "Argo CD deploys prod, and the checkout is on main");
        run(&top, "commit --allow-empty -m unpushed").await;
        let ahead = Branch::of(&checkout).await.unwrap();
        assert!(matches!(ahead.is_level().await, Err(Error::OutOfStep { .. })));
    }

    #[cfg(unix)]
    #[tokio::test]
    async fn hooks_outside_git_can_refuse_the_commit() {
        let home = tempfile::tempdir().unwrap();
        let (top, branch, draft) = drafted(home.path()).await;
        std::fs::create_dir(top.join(".hooks")).unwrap();
        std::os::unix::fs::symlink("/usr/bin/false", top.join(".hooks/pre-commit")).unwrap();
        run(&top, "config core.hooksPath .hooks").await;
        assert!(matches!(branch.commit(&draft, "edit").await, Err(Error::Commit(_))));
    }
}
