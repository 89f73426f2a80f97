//! Dumps as people save them: must-gather, `oc adm inspect`, `kubectl cluster-info dump`, `kubectl get`, and
//! refloat's own snapshots, as files, folders, archives or standard input.
//!
//! ```text
//! container (folder, tar, zip, gzip) ─► text (encoding, prompts) ─► json | yaml ─► document ─► collector
//! ```

mod budget;
mod collector;
mod container;
mod damage;
mod document;
pub(crate) mod json;
mod layout;
mod text;
mod wholes;
mod yaml;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use analysis::Snapshot;

use crate::Error;
use collector::Collector;
pub use damage::{Damage, Place};
pub(crate) use document::{Builder, Document};

/// Why a small text file, such as the settings or a baseline, cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum TextError {
    #[error("{}", crate::root_cause(.0))]
    Io(#[from] std::io::Error),
    #[error("it is larger than 1 MiB")]
    TooLarge,
}

/// Reads the paths into one snapshot. `-` is standard input.
pub fn read(paths: &[PathBuf]) -> Result<Snapshot, Error> {
    let mut collector = Collector::default();
    for path in paths {
        let name = if path == Path::new("-") { "standard input".into() } else { path.display().to_string() };
        collector.source(&name, |collector| container::open(collector, path, &name))?;
    }
    Ok(collector.finish())
}

/// Reads files that are already in memory, as if they were a folder called `name`.
pub fn read_files(name: &str, files: &[(&str, &[u8])]) -> Result<Snapshot, Error> {
    let mut collector = Collector::default();
    collector.source(name, |collector| {
        files.iter().try_for_each(|(path, content)| container::member(collector, path, &mut &content[..], 0))
    })?;
    Ok(collector.finish())
}

/// A small text file in any of the encodings that dumps come in.
pub fn read_text(path: &Path) -> Result<String, TextError> {
    const MAX_BYTES: u64 = 1 << 20;
    let mut bytes = Vec::new();
    match text::decode(&mut File::open(path)?)?.take(MAX_BYTES).read_to_end(&mut bytes)? as u64 {
        MAX_BYTES => Err(TextError::TooLarge),
        _ => Ok(String::from_utf8_lossy(&bytes).into_owned()),
    }
}
