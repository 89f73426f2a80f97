//! The shop's repository, and a colleague's clone of it. Each commit has a fixed date, and so the same id in every run.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

pub(super) const FILE: &str = "overlays/prod/env.yaml";
/// The line of that file which sets `DB_ADDR`.
pub(super) const LINE: usize = 13;

pub(super) struct History {
    home: PathBuf,
    remote: PathBuf,
    pub(super) checkout: PathBuf,
}

impl History {
    /// Makes the first commit in `remote`, which is an empty repository, and clones it into `home`.
    pub(super) fn begin(home: &Path, remote: &Path) -> Result<Self> {
        let history = History { home: home.into(), remote: remote.into(), checkout: home.join("checkout") };
        std::fs::write(home.join(".gitconfig"), "[user]\nname = Cat\nemail = cat@example.com\n")?;
        let files = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/bad_commit/.");
        ensure!(Command::new("cp").args(["-r", files]).arg(remote).status()?.success(), "cannot copy {files}");
        history.commit("Ann", "Open the shop")?;
        history.git_in(home, &["clone", &format!("file://{}", remote.display()), "checkout"])?;
        Ok(history)
    }

    /// Bob misspells the database, and Ann changes the currency before the next sync. Returns the ids of both.
    pub(super) fn go_wrong(&self) -> Result<[String; 2]> {
        let file = self.remote.join(FILE);
        let replace = |old, new| std::fs::write(&file, std::fs::read_to_string(&file)?.replace(old, new));
        replace("postgres:5432", "postgress:5432")?;
        let bad = self.commit("Bob", "Move the database")?;
        replace("EUR", "CHF")?;
        let last = self.commit("Ann", "Sell in francs")?;
        self.git(&["pull", "--ff-only"])?;
        Ok([bad, last])
    }

    /// Merges a branch that was pushed, as a forge would. Returns the merge commit.
    pub(super) fn merge(&self, branch: &str) -> Result<String> {
        self.git_in(&self.remote, &["merge", "--no-ff", "--no-edit", branch])?;
        self.git_in(&self.remote, &["rev-parse", "HEAD"])
    }

    fn commit(&self, author: &str, subject: &str) -> Result<String> {
        let author = format!("--author={author} <{}@example.com>", author.to_lowercase());
        self.git_in(&self.remote, &["add", "--all"])?;
        self.git_in(&self.remote, &["commit", &author, "--message", subject])?;
        self.git_in(&self.remote, &["rev-parse", "HEAD"])
    }

    /// Runs Git in the clone.
    pub(super) fn git(&self, arguments: &[&str]) -> Result<String> {
        self.git_in(&self.checkout, arguments)
    }

    fn git_in(&self, folder: &Path, arguments: &[&str]) -> Result<String> {
        let mut git = Command::new("git");
        self.equip(git.env_clear()).args(arguments).current_dir(folder);
        let output = git.envs(["AUTHOR", "COMMITTER"].map(|who| (format!("GIT_{who}_DATE"), "1767268800 +0000")));
        let output = output.output()?;
        ensure!(output.status.success(), "git {arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
        Ok(String::from_utf8(output.stdout)?.trim_end().into())
    }

    /// Gives a program the colleague's home, and the test's own programs.
    pub(super) fn equip<'c>(&self, command: &'c mut Command) -> &'c mut Command {
        let path = std::env::var_os("PATH").unwrap_or_default();
        command.env("HOME", &self.home).env("PATH", path).env("GIT_CONFIG_NOSYSTEM", "1")
    }
}
