//! The snapshot file: a List of reduced objects, with what is known about how they were read.

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

use analysis::{Facts, Snapshot};
use api::{API_VERSION, Gap};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use objects::Value;
use objects::mask::mask;
use objects::reduce::Storing;

use crate::Error;

pub(crate) const KIND: &str = "Snapshot";
/// The version is raised only when an older refloat would misread the file. Every earlier version stays readable.
const FORMAT_VERSION: i64 = 1;

/// Why a file that calls itself a snapshot cannot be read as one.
#[derive(Debug, thiserror::Error)]
pub enum FormatError {
    #[error("it is a snapshot of format {0}, and this refloat reads up to {FORMAT_VERSION}: use a newer one")]
    TooNew(i64),
    #[error("it is a snapshot with no valid formatVersion")]
    NoVersion,
    #[error("the snapshot's facts are damaged: {0}")]
    Facts(#[from] serde_json::Error),
}

/// Writes one object a line, so that a snapshot can be searched and compared before it is shared.
pub fn write(snapshot: &Snapshot, out: impl Write) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    write!(out, r#"{{"apiVersion":"{API_VERSION}","kind":"{KIND}","formatVersion":{FORMAT_VERSION},"#)?;
    out.write_all(b"\n\"facts\":")?;
    serde_json::to_writer(&mut out, &snapshot.facts)?;
    out.write_all(b",\n\"items\":[")?;
    let mut storing = Storing::default();
    for (index, object) in snapshot.objects().enumerate() {
        out.write_all(if index == 0 { b"\n" } else { b",\n" })?;
        serde_json::to_writer(&mut out, &storing.prepare(object))?;
    }
    out.write_all(b"\n]}\n")?;
    out.flush()
}

/// Refuses to replace anything but an empty file or an earlier snapshot.
pub fn check_destination(path: &Path) -> Result<(), Error> {
    let mut head = Vec::new();
    if let Ok(file) = File::open(path) {
        let text: Box<dyn Read> = if is_compressed(path) { Box::new(GzDecoder::new(file)) } else { Box::new(file) };
        // A file that cannot be read is not recognised as a snapshot, and so is not overwritten.
        _ = text.take(64).read_to_end(&mut head);
    }
    let is_snapshot = String::from_utf8_lossy(&head).contains(&format!(r#""kind":"{KIND}""#));
    match path.metadata() {
        Ok(existing) if !existing.is_file() || (existing.len() > 0 && !is_snapshot) => {
            Err(Error::WouldOverwrite { path: path.display().to_string() })
        }
        _ => Ok(()),
    }
}

fn is_compressed(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "gz")
}

/// Writes the file whole or not at all, compressed if its name ends in `.gz`.
pub fn save(snapshot: &Snapshot, path: &Path) -> Result<(), Error> {
    check_destination(path)?;
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let attempt = || -> io::Result<()> {
        folder.metadata()?;
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        if is_compressed(path) {
            let mut encoder = GzEncoder::new(&mut draft, Compression::default());
            write(snapshot, &mut encoder)?;
            encoder.finish()?;
        } else {
            write(snapshot, &mut draft)?;
        }
        draft.as_file().sync_all()?;
        draft.persist(path).map(drop).map_err(|failure| failure.error)
    };
    attempt().map_err(|source| Error::Write { path: path.display().to_string(), source })
}

/// The facts in a snapshot file's top-level fields.
pub(crate) fn facts(header: &Value) -> Result<Facts, FormatError> {
    match header.int("formatVersion") {
        Some(FORMAT_VERSION) => {}
        Some(newer) if newer > FORMAT_VERSION => return Err(FormatError::TooNew(newer)),
        _ => return Err(FormatError::NoVersion),
    }
    let mut facts: Facts = serde_json::to_value(header.get("facts")).and_then(serde_json::from_value)?;
    // Gaps quote the server's errors. They are masked again, since the release that wrote the file may have masked
    // less.
    facts.gaps = facts.gaps.into_iter().map(|gap| Gap { why: mask(&gap.why).into_owned(), ..gap }).collect();
    Ok(facts)
}
