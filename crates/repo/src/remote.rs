//! Argo CD deploys the remote, not the checkout. This finds out whether the two differ.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use model::reduce::scrub;
use model::text::{brief, counted, enumerate_up_to, mentions, short_commit};
use model::tree::Tree;
use tokio::process::Command;

use crate::Checkout;
use model::address::normalised;

const DEADLINE: Duration = Duration::from_secs(15);

/// One revision of one repository that the tree deploys from a folder at hand.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remote {
    pub url: String,
    pub revision: String,
    /// What that stands for now.
    pub commit: Option<String>,
    pub needs_credentials: bool,
    pub standing: Standing,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Standing {
    Same,
    Differs(String),
    Unknown(String),
}

pub async fn compare(checkout: &Checkout, tree: &Tree) -> Vec<Remote> {
    let mut used: BTreeMap<(&str, &str), (&Path, BTreeSet<&PathBuf>)> = BTreeMap::new();
    for (app, rendered) in tree.apps.iter().filter_map(|app| Some((app.application.as_ref()?, app))) {
        for source in model::views::sources(app) {
            let (url, revision) = (source.str("repoURL"), source.text("targetRevision").unwrap_or("HEAD"));
            let folder = checkout.tied(url).or_else(|| checkout.guessed(url, source.str("path")));
            let Some(folder) = folder.filter(|_| !url.is_empty() && source.text("chart").is_none()) else { continue };
            let files = rendered.manifests.iter().flat_map(|manifest| manifest.files.iter());
            let entry = used.entry((url, revision)).or_insert((folder, BTreeSet::new()));
            entry.1.extend(files.filter(|file| file.starts_with(folder)));
        }
    }
    let mut remotes = Vec::new();
    for ((url, revision), (folder, files)) in used {
        let mut remote = Remote {
            url: url.into(),
            revision: revision.into(),
            commit: None,
            needs_credentials: url.starts_with("ssh://") || (!url.contains("://") && url.contains('@')),
            standing: Standing::Same,
        };
        remote.standing = standing(&mut remote, folder, &files).await;
        remotes.push(remote);
    }
    remotes
}

async fn standing(remote: &mut Remote, folder: &Path, files: &BTreeSet<&PathBuf>) -> Standing {
    let name = format!("{} of {}", remote.revision, scrub(&remote.url));
    let Ok(head) = git(folder, &["rev-parse", "--verify", "HEAD"]).await else {
        return Standing::Unknown(format!(
            "the folder is no Git checkout with a commit, so it was not compared with {name}"
        ));
    };
    let changed = git(folder, &["ls-files", "-z", "--modified", "--others"]).await.unwrap_or_default()
        + &git(folder, &["diff", "-z", "--name-only", "--relative", "--no-renames", "HEAD"]).await.unwrap_or_default();
    let folders: BTreeSet<_> = files.iter().filter_map(|file| file.parent()).collect();
    let matters = |path: &&str| {
        let file = folder.join(path);
        files.contains(&file) || (!file.exists() && file.parent().is_some_and(|parent| folders.contains(parent)))
    };
    let changed: BTreeSet<_> = changed.split('\0').filter(matters).collect();
    if !changed.is_empty() {
        return Standing::Differs(format!("changes to {} are not committed", enumerate_up_to(5, changed)));
    }
    let fork = fork(folder, &remote.url).await;
    let (commit, is_branch) = match resolve(remote, folder).await {
        Ok(Some(found)) => found,
        Ok(None) => return Standing::Differs(format!("there is no {name}{fork}")),
        Err(why) => {
            return Standing::Unknown(format!("{name} cannot be reached ({why}), so it was not compared{fork}"));
        }
    };
    remote.commit = Some(commit.clone()).filter(|commit| commit.len() >= 40);
    if commit == head {
        return Standing::Same;
    }
    let Ok(differing) = git(folder, &["diff", "-z", "--name-only", "--relative", &commit, "HEAD", "--"]).await else {
        let commit = short_commit(&commit);
        return Standing::Differs(format!("{name} is at {commit}, which the checkout lacks; pull it{fork}"));
    };
    // An app that is pinned to a release is not meant to follow the rest of the repository.
    if !differing.split('\0').any(|path| !path.is_empty() && (is_branch || matters(&path))) {
        return Standing::Same;
    }
    let log = async |range: String| git(folder, &["log", "--format=%h (%s)", &range, "--"]).await.unwrap_or_default();
    let (ahead, behind) = (log(format!("{commit}..HEAD")).await, log(format!("HEAD..{commit}")).await);
    Standing::Differs(match ahead.lines().count() {
        0 => format!("the checkout is {} behind {name}{fork}", counted(behind.lines().count(), "commit")),
        _ => format!("not pushed to {name}: {}{fork}", enumerate_up_to(5, ahead.lines().map(|line| brief(line, 70)))),
    })
}

/// A clause that names the checkout's own remote, if that is another.
async fn fork(folder: &Path, url: &str) -> String {
    let own = git(folder, &["config", "--get", "remote.origin.url"]).await.ok();
    let other = own.filter(|own| normalised(own) != normalised(url));
    other.map(|own| format!("; the checkout is of {}, which the apps do not name", scrub(&own))).unwrap_or_default()
}

/// The commit, and whether the revision is a branch.
async fn resolve(remote: &mut Remote, folder: &Path) -> Result<Option<(String, bool)>, String> {
    let (url, revision) = (&remote.url, &remote.revision);
    let peeled = format!("{revision}^{{}}");
    let ask = ["ls-remote", "--", url, revision, &peeled];
    let listed = match git(folder, &[&["-c", "credential.helper="], &ask[..]].concat()).await {
        Err(why) if mentions(&why, &["could not read Username", "Authentication failed"]) => {
            remote.needs_credentials = true;
            git(folder, &ask).await?
        }
        listed => listed?,
    };
    let at = |name: String| listed.lines().filter_map(|line| line.split_once('\t')).find(|(_, own)| *own == name);
    let tag = || at(format!("refs/tags/{peeled}")).or_else(|| at(format!("refs/tags/{revision}")));
    let branch = at(format!("refs/heads/{revision}")).or_else(|| at(revision.clone()));
    let is_commit = |text: &str| text.len() >= 7 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    match branch.or_else(tag).map(|(commit, _)| commit).or(Some(revision)).filter(|commit| is_commit(commit)) {
        None if revision.contains(['*', '^', '~', '>', '<']) => Err("a range of tags is not resolved".into()),
        commit => Ok(commit.map(|commit| (commit.into(), branch.is_some()))),
    }
}

async fn git(folder: &Path, arguments: &[&str]) -> Result<String, String> {
    let mut git = Command::new("git");
    git.arg("-C").arg(folder).args(["--no-optional-locks", "-c", "core.fsmonitor=false"]).args(arguments);
    // The URL is the repository's to choose, and other protocols run programs.
    git.env("GIT_ALLOW_PROTOCOL", "https:http:ssh:git:file").env("GIT_TERMINAL_PROMPT", "0").env("LC_ALL", "C");
    let output = tokio::time::timeout(DEADLINE, git.stdin(Stdio::null()).kill_on_drop(true).output()).await;
    let output = output.map_err(|_| "no answer".to_owned())?.map_err(|error| format!("git cannot be run: {error}"))?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).trim_end_matches('\n').into());
    }
    let complaint = String::from_utf8_lossy(&output.stderr);
    Err(brief(&scrub(complaint.lines().next().unwrap_or_default().trim_start_matches("fatal: ")), 160))
}
