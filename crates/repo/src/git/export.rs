//! Writes the files of a commit into a scratch folder.
//!
//! Git only lists the files and prints their stored content. So no hook, filter or attribute takes effect, no remote is
//! asked, and the work tree and `.git` stay as they are.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::{Component, Path, PathBuf};
use std::process::Stdio;

use tempfile::TempDir;

use super::Error;
use super::start::{commit_of, offline};
use crate::Checkout;
use crate::process::{self, LoggedRun, ProcessError};

/// A larger file gets its size but not its content, since no manifest of such a size is read.
const MAX_WRITTEN_BYTES: u64 = 32 << 20;
const LINK_MODE: &str = "120000";
const SUBMODULE_MODE: &str = "160000";
const MAX_LINK_BYTES: u64 = 4096;

/// A repository as it is at one commit. The files are deleted when this is dropped.
#[derive(Debug)]
pub struct Export {
    /// It has the remotes, options and cache of the real checkout, and no Git history.
    pub checkout: Checkout,
    pub commit: String,
    _scratch: TempDir,
}

impl Export {
    /// Gives it other patterns of files to leave out than those that it took over from the real checkout.
    pub fn set_exclude(&mut self, patterns: &[String]) {
        self.checkout.options.given.exclude = patterns.to_vec();
    }
}

/// Exports the commit that `revision` names. The checked folder is made even if the commit lacks it.
pub fn export(real: &Checkout, revision: &str) -> Result<Export, Error> {
    let commit = commit_of(&real.top, revision).ok_or_else(|| Error::UnknownRevision(revision.into()))?;
    let scratch = tempfile::Builder::new().prefix("refloat-").tempdir().map_err(Error::Scratch)?;
    let checkout = real.moved_to(scratch.path().canonicalize().map_err(Error::Scratch)?.join("repository"));
    std::fs::create_dir_all(&checkout.folder).map_err(Error::Scratch)?;
    write_commit(&real.top, &commit, &checkout.top)?;
    Ok(Export { checkout, commit, _scratch: scratch })
}

struct Entry {
    mode: String,
    object: String,
    path: PathBuf,
}

/// Writes a commit of the repository at `top` into the empty folder `place`. A submodule is written too, if it is
/// checked out and has the commit that is asked of it.
pub(crate) fn write_commit(top: &Path, commit: &str, place: &Path) -> Result<(), Error> {
    let (submodules, files): (Vec<_>, Vec<_>) =
        entries(top, commit)?.into_iter().partition(|entry| entry.mode == SUBMODULE_MODE);
    let links = write_files(top, commit, &files, place)?;
    for Entry { object, path, .. } in submodules {
        let own = top.join(&path);
        make_folder(place, &path).map_err(Error::Scratch)?;
        if own.join(".git").exists() && commit_of(&own, &object).is_some() {
            write_commit(&own, &object, &place.join(path))?;
        }
    }
    for (path, target) in links {
        make_folder(place, path.parent().unwrap_or(Path::new(""))).map_err(Error::Scratch)?;
        link(&target, &place.join(path)).map_err(Error::Scratch)?;
    }
    Ok(())
}

fn entries(top: &Path, commit: &str) -> Result<Vec<Entry>, Error> {
    let listed = process::output(offline(top).args(["ls-tree", "-r", "-z", commit])).map_err(not_started)?;
    let entry = |line: &str| {
        let (description, path) = line.split_once('\t')?;
        let mut words = description.split(' ');
        Some(Entry { mode: words.next()?.into(), object: words.nth(1)?.into(), path: path.into() })
    };
    // Git itself refuses to check out any other path, but a commit can be made to hold one.
    let is_plain = |part: Component<'_>| matches!(part, Component::Normal(name) if !name.eq_ignore_ascii_case(".git"));
    let listed = super::answer(listed)?;
    Ok(listed.split_terminator('\0').filter_map(entry).filter(|entry| entry.path.components().all(is_plain)).collect())
}

fn not_started(source: io::Error) -> ProcessError {
    ProcessError::Start { program: "git".into(), source }
}

/// Writes the regular files, and returns each link with its target. Links are made last, so that nothing is written
/// through one.
fn write_files(top: &Path, commit: &str, files: &[Entry], place: &Path) -> Result<Vec<(PathBuf, String)>, Error> {
    let mut wanted = tempfile::tempfile().map_err(Error::Scratch)?;
    let names: String = files.iter().flat_map(|file| [file.object.as_str(), "\n"]).collect();
    wanted.write_all(names.as_bytes()).and_then(|()| wanted.rewind()).map_err(Error::Scratch)?;
    let mut git = offline(top);
    git.args(["cat-file", "--batch", "--buffer"]).stdin(wanted).stdout(Stdio::piped()).stderr(Stdio::null());
    let run = LoggedRun::start(&git);
    let mut child = git.spawn().map_err(not_started)?;
    let mut links = Vec::new();
    let written = child.stdout.take().map(BufReader::new).map_or(Ok(()), |mut contents| {
        for file in files {
            let lacking = || Error::PartialClone { commit: commit.into(), path: file.path.clone() };
            let size = next_size(&mut contents).ok_or_else(lacking)?;
            let target = write_file(&mut contents, size, file, place).map_err(Error::Scratch)?;
            links.extend(target.map(|target| (file.path.clone(), target)));
        }
        Ok(())
    });
    _ = child.wait().map(|status| run.finish(status));
    written.map(|()| links)
}

/// Reads the line that comes before an object's content. `None` means that the repository lacks the object.
fn next_size(contents: &mut impl BufRead) -> Option<u64> {
    let mut header = String::new();
    contents.read_line(&mut header).ok()?;
    header.split_whitespace().nth(2)?.parse().ok()
}

/// Takes one object from `contents`. If it is a link, its target is returned and nothing is written.
fn write_file(contents: &mut impl Read, size: u64, entry: &Entry, place: &Path) -> io::Result<Option<String>> {
    // A line break follows the content.
    let mut object = contents.take(size + 1);
    let mut target = None;
    if entry.mode == LINK_MODE {
        let mut bytes = Vec::new();
        object.by_ref().take(size.min(MAX_LINK_BYTES)).read_to_end(&mut bytes)?;
        target = Some(String::from_utf8_lossy(&bytes).into_owned());
    } else {
        let path = place.join(&entry.path);
        path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        let mut file = File::create(path)?;
        if size > MAX_WRITTEN_BYTES {
            file.set_len(size)?;
        } else {
            io::copy(&mut object.by_ref().take(size), &mut file)?;
        }
        #[cfg(unix)]
        if entry.mode == "100755" {
            file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
        }
    }
    io::copy(&mut object, &mut io::sink())?;
    Ok(target)
}

/// Makes the folder `path` below `place`, unless a link lies on the way.
fn make_folder(place: &Path, path: &Path) -> io::Result<()> {
    if path.ancestors().any(|part| place.join(part).is_symlink()) {
        return Err(io::ErrorKind::NotADirectory.into());
    }
    std::fs::create_dir_all(place.join(path))
}

#[cfg(unix)]
fn link(target: &str, path: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, path)
}

/// Where there are no links, Git too writes the target into a file.
#[cfg(not(unix))]
fn link(target: &str, path: &Path) -> io::Result<()> {
    std::fs::write(path, target)
}
