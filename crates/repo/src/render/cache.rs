//! Caches rendered objects under a hash of all their inputs. The cache can be deleted at any time.
//!
//! Neither a key nor an entry depends on where the repository lies. So an export of another revision, or a fresh clone
//! in a pipeline, finds the builds that it has in common with the checkout.

use std::path::{Path, PathBuf};
use std::sync::PoisonError;
use std::time::Duration;

use api::Sealed;
use objects::Value;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Object, Renderer};
use crate::failure::Failure;

/// The version of the entries' format. It is part of every key, so that entries in another format are never read.
const FORMAT: &str = "4";
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 3600);

/// An object as an entry has it.
#[derive(Serialize, Deserialize)]
struct Stored {
    object: Object,
    /// The index of the object's file among the build's inputs.
    input: Option<usize>,
    /// For a Secret, the sealed digests of its values.
    digests: Value,
}

impl Renderer<'_> {
    /// The path as keys have it: from the top of the repository, if it lies in that or in a copy of another revision.
    pub(super) fn portable(&self, path: &Path) -> PathBuf {
        let within = |path: &Path| path.strip_prefix(&self.checkout.top).ok().map(PathBuf::from);
        within(path).or_else(|| within(&self.checkout.origin(path)?.0)).unwrap_or_else(|| path.into())
    }

    /// Returns the cached result, or else calls `build`. `settings` must hold everything that `build` depends on
    /// besides the files. The result is stored on disk only if `is_lasting`.
    pub(super) fn cached(
        &self,
        program: &Path,
        settings: &str,
        files: &[PathBuf],
        is_lasting: bool,
        build: impl FnOnce() -> Result<Vec<Object>, Failure>,
    ) -> Result<Vec<Object>, Failure> {
        let inputs = self.hash_of_inputs(program, settings, files);
        let key = format!("{:x}", inputs.clone().chain_update("\0name").finalize());
        self.built.get(&key, || {
            let Some(folder) = &self.checkout.options.cache else { return build() };
            let (file, pad) = (folder.join(&key), inputs.chain_update("\0pad"));
            let unstored =
                || self.checkout.options.history.unstored_builds.lock().unwrap_or_else(PoisonError::into_inner);
            let kept = unstored().get(&key).cloned();
            let kept = kept.or_else(|| is_lasting.then(|| std::fs::read(&file).ok()).flatten());
            if let Some(entry) = kept.and_then(|bytes| serde_json::from_slice(&bytes).ok()) {
                return Ok(objects_of(entry, files, &pad));
            }
            let mut objects = build()?;
            let Ok(bytes) = serde_json::to_vec(&entry_of(&objects, files, &pad)) else { return Ok(objects) };
            // An entry has each number in one form, such as 420 for `0644`, and a fresh build must not differ from it.
            let entry: Vec<Stored> = serde_json::from_slice(&bytes).unwrap_or_default();
            objects.iter_mut().zip(entry).for_each(|(object, stored)| object.body = stored.object.body);
            if !is_lasting || store(&file, &bytes).is_err() {
                unstored().insert(key.clone(), bytes);
            }
            Ok(objects)
        })
    }

    fn hash_of_inputs(&self, program: &Path, settings: &str, files: &[PathBuf]) -> Sha256 {
        let mut settings = settings.to_owned();
        // Helm's arguments name the files of values.
        for file in files {
            let name = file.to_string_lossy();
            if settings.contains(&*name) {
                settings = settings.replace(&*name, &format!("\0{}", self.portable(file).display()));
            }
        }
        let version = program.metadata().ok().map(|metadata| (metadata.len(), metadata.modified().ok()));
        let mut hash = Sha256::new_with_prefix(format!("{FORMAT} {program:?} {version:?} {settings}"));
        for file in files {
            hash.update(format!("\0{}\0", self.portable(file).display()));
            let content = || Sha256::digest(std::fs::read(file).unwrap_or_default()).into();
            hash.update(self.digests.get(&file.to_string_lossy(), content));
        }
        hash
    }
}

fn entry_of(objects: &[Object], files: &[PathBuf], pad: &Sha256) -> Vec<Stored> {
    let stored = |(index, object): (usize, &Object)| {
        let input = object.file.as_ref().and_then(|own| files.iter().position(|file| file == own));
        let digests = object.digests.as_ref().and_then(|own| serde_json::from_value(own.open().clone()).ok());
        let digests = digests.map(|own| padded(&own, pad, index)).unwrap_or_default();
        Stored { object: Object { file: None, ..object.clone() }, input, digests }
    };
    objects.iter().enumerate().map(stored).collect()
}

fn objects_of(entry: Vec<Stored>, files: &[PathBuf], pad: &Sha256) -> Vec<Object> {
    let restored = |(index, Stored { object, input, digests }): (usize, Stored)| Object {
        file: input.and_then(|input| files.get(input).cloned()),
        digests: (!digests.is_null()).then(|| Sealed::new(&padded(&digests, pad, index))),
        ..object
    };
    entry.into_iter().enumerate().map(restored).collect()
}

/// A digest of each value of a Secret, under `data/KEY` or `stringData/KEY`.
pub(super) fn digests_of(secret: &Value) -> Sealed {
    let of_part = |part: &'static str| {
        secret.get(part).as_map().iter().map(move |(key, value)| {
            let digest = number(Sha256::new_with_prefix(value.to_string()));
            (format!("{part}/{key}").into(), Value::from(format!("{digest:x}").as_str()))
        })
    };
    Sealed::new(&Value::map(of_part("data").chain(of_part("stringData")).collect()))
}

fn number(hash: Sha256) -> u128 {
    hash.finalize().iter().take(16).fold(0, |number, byte| (number << 8) | u128::from(*byte))
}

/// Seals digests for the disk, or opens them again. A password could be guessed from a plain digest. So each is
/// combined with a pad that only someone who has all the build's inputs, and so the password too, can work out.
fn padded(digests: &Value, pad: &Sha256, index: usize) -> Value {
    let entries = digests.as_map().iter().map(|(key, digest)| {
        let own_pad = number(pad.clone().chain_update(format!("{index} {key}")));
        let digest = u128::from_str_radix(digest.as_str(), 16).unwrap_or_default();
        (key.clone(), Value::from(format!("{:x}", digest ^ own_pad).as_str()))
    });
    Value::map(entries.collect())
}

fn store(entry: &Path, bytes: &[u8]) -> std::io::Result<()> {
    let folder = entry.parent().unwrap_or(entry);
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    std::io::Write::write_all(&mut file, bytes)?;
    file.persist(entry).map(drop).map_err(Into::into)
}

/// Deletes the entries that are older than [`KEPT_FOR`].
pub(super) fn prune(folder: Option<&Path>) {
    for entry in folder.and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten() {
        let age = entry.metadata().and_then(|metadata| metadata.modified()).ok().and_then(|time| time.elapsed().ok());
        if age.is_some_and(|age| age > KEPT_FOR) {
            _ = std::fs::remove_file(entry.path());
        }
    }
}
