//! Opens a pull request with the user's own `gh` or `glab`, and so with the login that those have.

use objects::address::normalised;
use objects::mask::scrub;
use tokio::process::Command;

use super::{DEADLINE, Error, Start, answer};
use crate::process;
use crate::render::find_program;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Forge {
    GitHub,
    GitLab,
}

impl Forge {
    fn program(self) -> &'static str {
        match self {
            Forge::GitHub => "gh",
            Forge::GitLab => "glab",
        }
    }

    /// The forge that was named, or else the one that the remote's host tells, or else the one whose program is there.
    pub fn of(start: &Start, named: Option<Forge>) -> Result<Self, Error> {
        let url = normalised(&start.url()?);
        let host = url.split('/').next().unwrap_or_default();
        let forges = [("github", Forge::GitHub), ("gitlab", Forge::GitLab)];
        let told = named.or(forges.iter().find(|(word, _)| host.contains(word)).map(|(_, forge)| *forge));
        let installed =
            forges.into_iter().map(|(_, forge)| forge).filter(|forge| find_program(forge.program()).is_some());
        match (told, installed.collect::<Vec<_>>().as_slice()) {
            (Some(forge), installed) if installed.contains(&forge) => Ok(forge),
            (Some(forge), _) => Err(Error::NoForge(forge.program())),
            (None, []) => Err(Error::NoForge("gh or glab")),
            (None, [forge]) => Ok(*forge),
            (None, _) => Err(Error::UnknownForge(start.remote.clone())),
        }
    }

    /// Asks to merge a pushed branch into the one that it started from. Returns the request's address.
    pub async fn open(self, start: &Start, branch: &str, message: &str) -> Result<String, Error> {
        let (title, body) = message.split_once("\n\n").unwrap_or((message, ""));
        let (command, [from, into, text]): (&[&str], _) = match self {
            Forge::GitHub => (&["pr", "create"], ["head", "base", "body"]),
            Forge::GitLab => (&["mr", "create", "--yes"], ["source-branch", "target-branch", "description"]),
        };
        let program = self.program();
        let mut create = Command::new(find_program(program).ok_or(Error::NoForge(program))?);
        create.current_dir(&start.top).args(command).arg(format!("--repo={}", start.url()?));
        create.arg(format!("--{from}={branch}")).args(start.branch.as_ref().map(|base| format!("--{into}={base}")));
        create.arg(format!("--title={title}")).arg(format!("--{text}={body}"));
        let printed = process::output_within(&mut create, DEADLINE).await.and_then(answer);
        let printed = printed.map_err(|source| Error::PullRequest { branch: branch.into(), program, source })?;
        let address = printed.split_whitespace().rfind(|word| word.starts_with("http"));
        Ok(scrub(address.unwrap_or_default()).into_owned())
    }
}
