//! Dumps as people save them: must-gather, `oc adm inspect`, `kubectl cluster-info dump`, `kubectl get`, and
//! refloat's own snapshots, as files, folders, archives or standard input.
//!
//! ```text
//! container (folder, tar, zip, gzip) ─► text (encoding, prompts) ─► json | yaml ─► document ─► collector
//! ```

mod collector;
mod container;
mod document;
pub(crate) mod json;
mod layout;
mod text;
mod yaml;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use model::Snapshot;

use crate::Error;
use collector::Collector;
pub(crate) use document::Document;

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
pub fn read_text(path: &Path) -> Result<String, String> {
    const MAX_BYTES: u64 = 1 << 20;
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|mut file| text::decode(&mut file)?.take(MAX_BYTES).read_to_end(&mut bytes));
    match read.map_err(|error| crate::root_cause(&error))? as u64 {
        MAX_BYTES => Err("it is larger than 1 MiB".into()),
        _ => Ok(String::from_utf8_lossy(&bytes).into_owned()),
    }
}
