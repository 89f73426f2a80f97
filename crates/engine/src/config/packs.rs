//! Puts the built-in packs and the user's in force.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use packs::{Pack, PackSet, Trust};

use super::SettingsError;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PackFile {
    /// A file, or a folder of them.
    pub path: PathBuf,
    pub trust: Trust,
}

impl PackFile {
    pub fn named(path: &Path) -> Self {
        PackFile { path: path.into(), trust: Trust::Full }
    }
}

/// Reads the packs, and has every object that is read from now on described by them. A file that is given twice counts
/// the first time.
pub fn load_packs(files: &[PackFile]) -> Result<&'static PackSet, SettingsError> {
    let registry = products::registry();
    let (mut packs, mut seen) = (Vec::new(), BTreeSet::new());
    for PackFile { path, trust } in files {
        for path in members(path)?.into_iter().filter(|path| seen.insert(path.canonicalize().unwrap_or(path.clone()))) {
            let text = cluster::dump::read_text(&path)
                .map_err(|source| SettingsError::Unreadable { path: path.clone(), source })?;
            packs.push(Pack::read(&path.display().to_string(), &text, *trust, registry)?);
        }
    }
    let in_code = analysis::rules::all(registry).map(|rule| rule.id).chain(products::kubernetes::rollout::rule_ids());
    let set = PackSet::new(packs, registry, &Vec::from_iter(in_code))?;
    registry.use_packs(set);
    Ok(set)
}

/// The file itself, or the YAML files in a folder.
fn members(path: &Path) -> Result<Vec<PathBuf>, SettingsError> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let listed = path.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut files: Vec<PathBuf> =
        listed.map_err(|why| SettingsError::Unreadable { path: path.into(), source: why.into() })?;
    files.retain(|file| file.extension().is_some_and(|ending| ending == "yaml" || ending == "yml"));
    files.sort();
    if files.is_empty() { Err(SettingsError::NoPacks(path.into())) } else { Ok(files) }
}
