//! Reads the files in folders and archives. Nothing is extracted, and no link is followed.

use std::fs::File;
use std::io::{self, Cursor, IsTerminal, Read, Seek, SeekFrom};
use std::path::Path;

use analysis::logs::TAIL_BYTES;
use flate2::read::MultiGzDecoder;

use super::collector::Collector;
use super::damage::{Damage, MAX_LAYERS};
use super::layout::{self, Role};
use super::text;

/// Reads the path that the user named. It is treated as a dump whatever its name is.
pub(super) fn open(collector: &mut Collector, path: &Path, name: &str) -> Result<(), Damage> {
    let budget = collector.budget.clone();
    if path == Path::new("-") {
        if io::stdin().is_terminal() {
            return Err(Damage::Terminal);
        }
        return unpack(collector, name, &mut budget.count_packed(io::stdin().lock()), 0, Role::Named);
    }
    if !path.is_dir() {
        return unpack(collector, name, &mut budget.count_packed(File::open(path)?), 0, Role::Named);
    }
    let entries = walkdir::WalkDir::new(path).sort_by_file_name().into_iter();
    for entry in entries.filter_entry(|entry| entry.file_name() != ".git") {
        match entry {
            Ok(entry) if entry.file_type().is_file() => {
                let relative =
                    entry.path().strip_prefix(path).unwrap_or(entry.path()).to_string_lossy().replace('\\', "/");
                let read = folder_member(collector, entry.path(), &relative);
                note_if_damaged(collector, &relative, read)?;
            }
            Ok(entry) if entry.path_is_symlink() && entry.depth() > 0 => {
                let relative = entry.path().strip_prefix(path).unwrap_or(entry.path());
                collector.damaged(&relative.to_string_lossy(), Damage::Link);
            }
            Ok(_) => {}
            Err(error) if error.depth() == 0 => return Err(Damage::Io(error.into())),
            Err(error) => {
                let member = error.path().unwrap_or(path).to_string_lossy().into_owned();
                collector.damaged(&member, Damage::Io(error.into()));
            }
        }
    }
    Ok(())
}

fn folder_member(collector: &mut Collector, path: &Path, relative: &str) -> Result<(), Damage> {
    let role = layout::role(relative);
    if role == Role::Irrelevant {
        return Ok(());
    }
    let mut file = File::open(path)?;
    if matches!(role, Role::Log(_)) {
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(TAIL_BYTES as u64)))?;
    }
    let budget = collector.budget.clone();
    member(collector, relative, &mut budget.count_packed(file), 0)
}

/// Records an unreadable file as a gap, so that the rest is still read. If the file has used up the budget of the whole
/// dump, that is an error.
fn note_if_damaged(collector: &mut Collector, path: &str, read: Result<(), Damage>) -> Result<(), Damage> {
    collector.budget.check()?;
    if let Err(damage) = read {
        collector.damaged(path, damage);
    }
    Ok(())
}

/// Reads one file of a folder or archive, going by its path.
pub(super) fn member(
    collector: &mut Collector,
    path: &str,
    content: &mut dyn Read,
    layers: usize,
) -> Result<(), Damage> {
    match layout::role(path) {
        Role::Irrelevant => {}
        Role::Timestamp => collector.captured(layout::capture_time(&String::from_utf8_lossy(&tail(content)?))),
        Role::Log(source) => collector.log(path, &source, &tail(content)?),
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

/// Unpacks or parses a file. Its format is recognised by its first bytes, because file names are often wrong.
fn unpack(
    collector: &mut Collector,
    path: &str,
    content: &mut dyn Read,
    layers: usize,
    role: Role,
) -> Result<(), Damage> {
    let mut head = Vec::new();
    content.take(512).read_to_end(&mut head)?;
    let is_tar = head.get(257..262) == Some(b"ustar");
    let (is_gzip, is_zip) =
        (head.starts_with(&[0x1f, 0x8b]), head.starts_with(b"PK\x03\x04") || head.starts_with(b"PK\x05\x06"));
    let others: [(&[u8], &str); 3] = [(b"\xfd7zXZ", "xz"), (b"\x28\xb5\x2f\xfd", "zstd"), (b"BZh9", "bzip2")];
    if let Some((_, format)) = others.iter().find(|(magic, _)| head.starts_with(magic)) {
        return Err(Damage::UnknownCompression(format));
    }
    if (is_tar || is_gzip || is_zip) && layers >= MAX_LAYERS {
        return Err(Damage::TooManyLayers);
    }
    let mut content = Cursor::new(head).chain(content);
    let budget = collector.budget.clone();
    if is_gzip {
        unpack(collector, path, &mut budget.count_unpacked(MultiGzDecoder::new(content)), layers + 1, role)
    } else if is_tar {
        let cut_off = |error: io::Error| budget.check().err().map_or(Damage::Archive(error.into()), Damage::Io);
        for entry in tar::Archive::new(content).entries()? {
            let mut entry = entry.map_err(cut_off)?;
            if entry.header().entry_type().is_file() {
                let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
                let read = member(collector, &name, &mut entry, layers + 1);
                note_if_damaged(collector, &name, read)?;
            }
        }
        Ok(())
    } else if is_zip {
        // A zip's index is at its end, so the stream is first copied to a file in which the reader can seek.
        let mut spool = tempfile::tempfile()?;
        io::copy(&mut content, &mut spool)?;
        let mut archive = zip::ZipArchive::new(spool).map_err(|error| Damage::Archive(error.into()))?;
        for index in 0..archive.len() {
            let entry = archive.by_index(index).map_err(io::Error::other)?;
            if entry.is_file() {
                let name = String::from_utf8_lossy(entry.name_raw()).replace('\\', "/");
                let read = member(collector, &name, &mut budget.count_unpacked(entry), layers + 1);
                note_if_damaged(collector, &name, read)?;
            }
        }
        Ok(())
    } else {
        text::read(collector, path, &mut content, &role)
    }
}
