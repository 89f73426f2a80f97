//! Folders and archives. Nothing is extracted, and no link is followed.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Cursor, IsTerminal, Read, Seek, SeekFrom};
use std::path::Path;
use std::rc::Rc;

use flate2::read::MultiGzDecoder;
use model::clues::TAIL_BYTES;

use super::collector::Collector;
use super::layout::{self, Role};
use super::text;
use crate::root_cause;

/// A `.tar.gz` is two layers; one inside a zip, three.
const MAX_LAYERS: usize = 4;
/// Real dumps compress 10 to 50 times.
const MAX_GROWTH: u64 = 300;
const GROWTH_ALLOWANCE: u64 = 128 << 20;

/// Bounds what compressed input may grow to.
#[derive(Clone, Default)]
pub(super) struct Budget {
    packed: Rc<Cell<u64>>,
    unpacked: Rc<Cell<u64>>,
}

impl Budget {
    fn check(&self) -> io::Result<()> {
        if self.unpacked.get() > GROWTH_ALLOWANCE + self.packed.get().saturating_mul(MAX_GROWTH) {
            return Err(io::Error::other(format!(
                "it unpacks to over {MAX_GROWTH} times its size, which no dump does"
            )));
        }
        Ok(())
    }

    fn meter<R: Read>(&self, counter: &Rc<Cell<u64>>, inner: R) -> Metered<R> {
        Metered { inner, counter: counter.clone(), budget: self.clone() }
    }
}

struct Metered<R> {
    inner: R,
    counter: Rc<Cell<u64>>,
    budget: Budget,
}

impl<R: Read> Read for Metered<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.counter.set(self.counter.get() + count as u64);
        self.budget.check().map(|()| count)
    }
}

/// Reads what the user named. Whatever it is called, it is meant to be a dump.
pub(super) fn open(collector: &mut Collector, path: &Path, name: &str) -> io::Result<()> {
    let budget = collector.budget.clone();
    if path == Path::new("-") {
        if io::stdin().is_terminal() {
            return Err(io::Error::other("it is a terminal; pipe a dump in"));
        }
        return unpack(collector, name, &mut budget.meter(&budget.packed, io::stdin().lock()), 0, Role::Named);
    }
    if !path.is_dir() {
        return unpack(collector, name, &mut budget.meter(&budget.packed, File::open(path)?), 0, Role::Named);
    }
    let entries = walkdir::WalkDir::new(path).sort_by_file_name().into_iter();
    for entry in entries.filter_entry(|entry| entry.file_name() != ".git") {
        match entry {
            Ok(entry) if entry.file_type().is_file() => {
                let relative =
                    entry.path().strip_prefix(path).unwrap_or(entry.path()).to_string_lossy().replace('\\', "/");
                let read = folder_member(collector, entry.path(), &relative);
                survive(collector, &relative, read)?;
            }
            Ok(entry) if entry.path_is_symlink() && entry.depth() > 0 => {
                let relative = entry.path().strip_prefix(path).unwrap_or(entry.path());
                collector.damaged(&relative.to_string_lossy(), "it is a link, and links are not followed");
            }
            Ok(_) => {}
            Err(error) if error.depth() == 0 => return Err(error.into()),
            Err(error) => collector.damaged(&error.path().unwrap_or(path).to_string_lossy(), root_cause(&error)),
        }
    }
    Ok(())
}

fn folder_member(collector: &mut Collector, path: &Path, relative: &str) -> io::Result<()> {
    let role = layout::role(relative);
    if role == Role::Irrelevant {
        return Ok(());
    }
    let mut file = File::open(path)?;
    if matches!(role, Role::Log(_)) {
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(TAIL_BYTES as u64)))?;
    }
    let budget = collector.budget.clone();
    member(collector, relative, &mut budget.meter(&budget.packed, file), 0)
}

/// One unreadable member is a gap, unless it has used up the budget of the whole.
fn survive(collector: &mut Collector, path: &str, read: io::Result<()>) -> io::Result<()> {
    collector.budget.check()?;
    if let Err(error) = read {
        collector.damaged(path, root_cause(&error));
    }
    Ok(())
}

/// Reads one file of a folder or archive, going by its path.
pub(super) fn member(collector: &mut Collector, path: &str, content: &mut dyn Read, layers: usize) -> io::Result<()> {
    match layout::role(path) {
        Role::Irrelevant => {}
        Role::Timestamp => collector.captured(layout::capture_time(&String::from_utf8_lossy(&tail(content)?))),
        Role::Log(key) => collector.log(key, &tail(content)?),
        role => unpack(collector, path, content, layers, role)?,
    }
    Ok(())
}

fn tail(content: &mut dyn Read) -> io::Result<Vec<u8>> {
    let mut kept = Vec::new();
    while content.take(1 << 20).read_to_end(&mut kept)? > 0 {
        kept.drain(..kept.len().saturating_sub(TAIL_BYTES));
    }
    Ok(kept)
}

/// Goes by content, since names lie.
fn unpack(collector: &mut Collector, path: &str, content: &mut dyn Read, layers: usize, role: Role) -> io::Result<()> {
    let mut head = Vec::new();
    content.take(512).read_to_end(&mut head)?;
    let is_tar = head.get(257..262) == Some(b"ustar");
    let (is_gzip, is_zip) =
        (head.starts_with(&[0x1f, 0x8b]), head.starts_with(b"PK\x03\x04") || head.starts_with(b"PK\x05\x06"));
    let others: [(&[u8], &str); 3] = [(b"\xfd7zXZ", "xz"), (b"\x28\xb5\x2f\xfd", "zstd"), (b"BZh9", "bzip2")];
    if let Some((_, format)) = others.iter().find(|(magic, _)| head.starts_with(magic)) {
        return Err(io::Error::other(format!("it is compressed with {format}; unpack it first")));
    }
    if (is_tar || is_gzip || is_zip) && layers >= MAX_LAYERS {
        return Err(io::Error::other(format!("it is packed more than {MAX_LAYERS} layers deep")));
    }
    let mut content = Cursor::new(head).chain(content);
    let budget = collector.budget.clone();
    if is_gzip {
        unpack(collector, path, &mut budget.meter(&budget.unpacked, MultiGzDecoder::new(content)), layers + 1, role)
    } else if is_tar {
        let cut_off = |error: io::Error| {
            budget.check().err().unwrap_or(io::Error::other(format!("the archive is cut off or damaged ({error})")))
        };
        for entry in tar::Archive::new(content).entries()? {
            let mut entry = entry.map_err(cut_off)?;
            if entry.header().entry_type().is_file() {
                let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
                let read = member(collector, &name, &mut entry, layers + 1);
                survive(collector, &name, read)?;
            }
        }
        Ok(())
    } else if is_zip {
        // A zip's index is at its end.
        let mut spool = tempfile::tempfile()?;
        io::copy(&mut content, &mut spool)?;
        let mut archive = zip::ZipArchive::new(spool)
            .map_err(|error| io::Error::other(format!("the archive is cut off or damaged ({error})")))?;
        for index in 0..archive.len() {
            let entry = archive.by_index(index).map_err(io::Error::other)?;
            if entry.is_file() {
                let name = String::from_utf8_lossy(entry.name_raw()).replace('\\', "/");
                let read = member(collector, &name, &mut budget.meter(&budget.unpacked, entry), layers + 1);
                survive(collector, &name, read)?;
            }
        }
        Ok(())
    } else {
        text::read(collector, path, &mut content, &role)
    }
}
