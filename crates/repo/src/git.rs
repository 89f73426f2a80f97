//! Commits and pushes with the user's own Git: its identity, hooks, signing and credentials.
//!
//! A commit is made in a scratch work tree, and the checkout follows only once the remote has it. So a rejected push
//! or a killed run leaves the checkout as it was.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use model::reduce::scrub;
use model::text::{brief, enumerate_up_to, short_commit};
use tokio::process::Command;

use crate::{Checkout, Draft};

/// Long enough for a person to unlock a key.
const DEADLINE: Duration = Duration::from_secs(300);

/// The branch that is checked out, with no uncommitted change.
pub struct Branch {
    top: PathBuf,
    own: String,
    /// The commit that it was at. The checkout may move while a person reads the plan.
    base: String,
    pub remote: String,
    /// Its name on the remote.
    pub name: String,
}

impl Branch {
    pub async fn of(checkout: &Checkout) -> Result<Self, String> {
        let top = &checkout.top;
        let changed = git(top, &["status", "--porcelain", "--untracked-files=no"]).await;
        let changed = changed.map_err(|why| format!("{} is no Git checkout: {why}", top.display()))?;
        if !changed.is_empty() {
            let files = enumerate_up_to(5, changed.lines().filter_map(|line| line.get(3..)));
            return Err(format!("the working tree has changes to {files}; commit or stash them first"));
        }
        let own = git(top, &["symbolic-ref", "--short", "HEAD"]).await.map_err(|_| "no branch is checked out")?;
        let setting = async |key| git(top, &["config", "--get", &format!("branch.{own}.{key}")]).await.ok();
        let name = setting("merge").await.map_or(own.clone(), |name| name.trim_start_matches("refs/heads/").into());
        let remote = setting("remote").await.unwrap_or("origin".into());
        let base = git(top, &["rev-parse", "--verify", "HEAD"]).await.map_err(|_| format!("{own} has no commit"))?;
        Ok(Branch { top: top.clone(), own, base, remote, name })
    }

    /// Moves no branch, and returns the commit.
    pub async fn commit(&self, draft: &Draft, message: &str) -> Result<String, String> {
        let scratch = tempfile::tempdir().map_err(|error| format!("there is no room for a work tree: {error}"))?;
        let place = scratch.path().join("work");
        git(&self.top, &["worktree", "add", "--quiet", "--detach", &place.to_string_lossy(), &self.base]).await?;
        let made = async {
            for (path, _, text) in draft.edits() {
                if !place.join(path).is_file() {
                    return Err(format!("{} is not in Git yet", path.display()));
                }
                std::fs::write(place.join(path), text).map_err(|error| error.to_string())?;
            }
            // A relative `core.hooksPath`, such as Husky's, would lead to nothing in the scratch work tree.
            let hooks = self.top.join(git(&self.top, &["rev-parse", "--git-path", "hooks"]).await?);
            let hooks = format!("core.hooksPath={}", hooks.display());
            git(&place, &["-c", &hooks, "commit", "--quiet", "--all", "--message", message]).await?;
            git(&place, &["rev-parse", "HEAD"]).await
        };
        let made = made.await.map_err(|why| format!("the commit failed: {why}"));
        _ = git(&self.top, &["worktree", "remove", "--force", &place.to_string_lossy()]).await;
        made
    }

    /// Whether a push would go to `revision` of the repository at `url`.
    pub async fn leads_to(&self, checkout: &Checkout, url: &str, revision: &str) -> Result<(), String> {
        let remote = &self.remote;
        let own = git(&self.top, &["config", "--get", &format!("remote.{remote}.url")])
            .await
            .map_err(|_| format!("there is no remote {remote}"))?;
        let is_mapped = checkout.options.maps.iter().any(|(mapped, _)| model::address::is_same_repository(mapped, url));
        if !is_mapped && !model::address::is_same_repository(&own, url) {
            return Err(format!(
                "Argo CD deploys {}, and {remote} is {}; if they are the same, say so with --map",
                scrub(url),
                scrub(&own)
            ));
        }
        let listed = git(&self.top, &["ls-remote", "--symref", "--", remote, "HEAD"]).await?;
        let default = model::text::between(&listed, "ref: ", "\tHEAD").filter(|_| matches!(revision, "" | "HEAD"));
        let deployed = default.unwrap_or(revision).trim_start_matches("refs/heads/");
        if !["", "HEAD", &self.name].contains(&deployed) {
            return Err(format!("Argo CD deploys {deployed}, and the checkout is on {}", self.name));
        }
        Ok(())
    }

    /// Whether a push would bring just what is committed on top of the checkout.
    pub async fn is_level(&self) -> Result<(), String> {
        let branch = format!("refs/heads/{}", self.name);
        let listed = git(&self.top, &["ls-remote", "--", &self.remote, &branch]).await?;
        match listed.lines().any(|line| line == format!("{}\t{branch}", self.base)) {
            true => Ok(()),
            false => Err(format!("the checkout is not at {} of {}; pull or push first", self.name, self.remote)),
        }
    }

    /// Returns a warning if the remote has it and the checkout could not follow.
    pub async fn push(&self, commit: &str) -> Result<Option<String>, String> {
        let target = format!("{commit}:refs/heads/{}", self.name);
        let pushed = git(&self.top, &["push", "--quiet", "--", &self.remote, &target]).await;
        // The reply may be what was lost.
        match pushed {
            Err(why) if !self.is_pushed(commit).await => {
                Err(format!("the push to {} of {} failed: {why}", self.name, self.remote))
            }
            _ => Ok(self
                .advance(commit)
                .await
                .err()
                .map(|why| format!("the commit is pushed, but the checkout needs a pull: {why}"))),
        }
    }

    /// Whether the remote has the commit. If so, the checkout is brought up to it.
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

    async fn advance(&self, commit: &str) -> Result<(), String> {
        if !git(&self.top, &["symbolic-ref", "--short", "HEAD"]).await.is_ok_and(|now| now == self.own) {
            return Err(format!("it is no longer on {}", self.own));
        }
        git(&self.top, &["merge", "--quiet", "--ff-only", commit]).await.map(drop)
    }

    /// Never moves a branch that someone may have added to.
    pub async fn fork(&self, name: &str, commit: &str) -> Result<(), String> {
        let differences = git(&self.top, &["diff", "--name-only", &format!("refs/heads/{name}"), commit, "--"]).await;
        match differences {
            Ok(files) if files.is_empty() => Ok(()),
            _ => git(&self.top, &["branch", "--", name, commit]).await.map(drop),
        }
    }

    pub async fn has(&self, commit: &str) -> bool {
        is_commit(commit) && git(&self.top, &["merge-base", "--is-ancestor", commit, "HEAD"]).await.is_ok()
    }

    /// Takes one commit's changes out of the draft, whatever has been committed since. A review may have squashed it
    /// into another, so it need not be an ancestor. Does nothing if the checkout does not know it.
    pub async fn revert(&self, commit: &str, draft: &mut Draft) -> Result<(), String> {
        if !is_commit(commit) || git(&self.top, &["cat-file", "-e", commit]).await.is_err() {
            return Ok(());
        }
        let (parent, short) = (format!("{commit}^"), short_commit(commit));
        let scratch = tempfile::tempdir().map_err(|error| error.to_string())?;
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
                std::fs::write(scratch.path().join(name), text).map_err(|error| error.to_string())?;
            }
            let merged = output(scratch.path(), &["merge-file", "--stdout", "now", "after", "before"]).await;
            let merged = merged.map_err(|_| {
                format!(
                    "commit {short} cannot be reverted, since {path} was changed there again; revert it by hand, and \
                     run this again"
                )
            })?;
            draft.write(&file, &merged)?;
        }
        Ok(())
    }
}

/// The URL of `origin`, without any password in it.
pub async fn origin(checkout: &Checkout) -> Option<String> {
    let url = git(&checkout.top, &["config", "--local", "--get", "remote.origin.url"]).await.ok()?;
    Some(match url.split_once("://").and_then(|(scheme, rest)| Some((scheme, rest.split_once('@')?.1))) {
        Some((scheme, rest)) if scheme.starts_with("http") => format!("{scheme}://{rest}"),
        _ => url,
    })
}

/// The files under the folder that are ignored, by their paths from it. None outside a checkout.
pub(crate) fn ignored(folder: &Path) -> Vec<String> {
    let mut git = std::process::Command::new("git");
    git.arg("-C").arg(folder).args(["-c", "core.fsmonitor=", "ls-files", "-z", "--others", "--ignored"]);
    let listed = git.arg("--exclude-standard").stdin(Stdio::null()).output().map(|output| output.stdout);
    String::from_utf8_lossy(&listed.unwrap_or_default()).split_terminator('\0').map(String::from).collect()
}

/// A record is input like any other, and must not become an option.
fn is_commit(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

async fn git(folder: &Path, arguments: &[&str]) -> Result<String, String> {
    Ok(output(folder, arguments).await?.trim_end_matches('\n').into())
}

async fn output(folder: &Path, arguments: &[&str]) -> Result<String, String> {
    let mut git = Command::new("git");
    git.arg("-C").arg(folder).args(arguments).env("LC_ALL", "C").stdin(Stdio::null()).kill_on_drop(true);
    let output = tokio::time::timeout(DEADLINE, git.output()).await.map_err(|_| "git does not answer")?;
    let output = output.map_err(|error| format!("git cannot be run: {error}"))?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    let said = [output.stderr, output.stdout].map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).concat();
    let lines = said.lines().filter(|line| !line.starts_with("hint:") && !line.starts_with("To ")).map(str::trim);
    Err(brief(&scrub(&lines.collect::<Vec<_>>().join(" ")), 300))
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn run(folder: &Path, line: &str) -> String {
        git(folder, &Vec::from_iter(line.split(' '))).await.unwrap()
    }

    /// A checkout that is level with its remote, and a draft that changes its one file.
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
        assert!(warning.unwrap().ends_with("it is no longer on main"));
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
        assert_eq!(elsewhere, "Argo CD deploys prod, and the checkout is on main");
        run(&top, "commit --allow-empty -m unpushed").await;
        let ahead = Branch::of(&checkout).await.unwrap();
        assert!(ahead.is_level().await.unwrap_err().ends_with("pull or push first"));
    }

    #[cfg(unix)]
    #[tokio::test]
    async fn hooks_outside_git_can_refuse_the_commit() {
        let home = tempfile::tempdir().unwrap();
        let (top, branch, draft) = drafted(home.path()).await;
        std::fs::create_dir(top.join(".hooks")).unwrap();
        std::os::unix::fs::symlink("/usr/bin/false", top.join(".hooks/pre-commit")).unwrap();
        run(&top, "config core.hooksPath .hooks").await;
        assert!(branch.commit(&draft, "edit").await.unwrap_err().starts_with("the commit failed"));
    }
}
