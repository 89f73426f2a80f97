//! What the files of a repository declare, found without rendering and even in files that are no valid YAML.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use objects::{Kind, Value};
use products::flux::{FLUX_RELEASE, KUSTOMIZATION};
use rayon::prelude::*;
use walkdir::WalkDir;

use crate::Checkout;
use crate::render::kustomization_in;
use crate::yaml::{self, is_manifest_name, read_text};

/// A Kustomization or a HelmRelease as a file has it.
pub(super) struct Declaration {
    pub(super) file: PathBuf,
    pub(super) is_release: bool,
    /// Null if its YAML is not valid.
    pub(super) body: Value,
}

#[derive(Default)]
pub(super) struct Index {
    /// The files that declare each object, by its kind and name, as in `GitRepository fleet`.
    pub(super) titles: Arc<BTreeMap<String, Vec<String>>>,
    pub(super) declarations: Vec<Declaration>,
    /// The paths that the Flux Operator is told to sync, each with the file that says so.
    pub(super) synced_paths: Vec<(PathBuf, String)>,
    pub(super) kustomize_folders: BTreeSet<PathBuf>,
    pub(super) ignore_files: Vec<PathBuf>,
}

#[derive(Default)]
struct Found {
    titles: Vec<String>,
    declarations: Vec<Declaration>,
    synced_paths: Vec<String>,
}

impl Index {
    pub(super) fn of(checkout: &Checkout) -> Self {
        let is_skipped = |entry: &walkdir::DirEntry| {
            let name = entry.file_name().to_string_lossy();
            entry.depth() > 0 && entry.file_type().is_dir() && (name.starts_with('.') || name == "node_modules")
        };
        let entries = WalkDir::new(&checkout.top).sort_by_file_name().into_iter().filter_entry(|one| !is_skipped(one));
        let files: Vec<_> =
            entries.flatten().filter(|one| one.file_type().is_file()).map(|one| one.into_path()).collect();
        let (mut index, mut titles) = (Index::default(), BTreeMap::<_, Vec<_>>::new());
        for (file, found) in files.iter().zip(files.par_iter().map(|file| scan(file)).collect::<Vec<_>>()) {
            found.titles.into_iter().for_each(|title| titles.entry(title).or_default().push(checkout.shown(file)));
            index.declarations.extend(found.declarations);
            index.synced_paths.extend(found.synced_paths.into_iter().map(|path| (file.clone(), path)));
            index.ignore_files.extend(file.ends_with(".sourceignore").then(|| file.clone()));
        }
        let folders: BTreeSet<_> = files.iter().filter_map(|file| file.parent()).collect();
        index.kustomize_folders =
            folders.into_iter().filter(|one| kustomization_in(one).is_some()).map(Path::to_owned).collect();
        Index { titles: Arc::new(titles), ..index }
    }
}

fn scan(file: &Path) -> Found {
    let mut found = Found::default();
    let text = if is_manifest_name(file) { read_text(file).unwrap_or_default() } else { String::new() };
    if yaml::is_template(file, &text) {
        return found;
    }
    for document in text.split("\n---") {
        let written_kind = value_of(document.lines(), "kind:");
        let may_sync =
            document.contains("sync:") && (written_kind == Some("FluxInstance") || document.contains("instance:"));
        let is_worth_parsing =
            may_sync || matches!(written_kind, None | Some("Kustomization")) && document.contains("apiVersion");
        let parsed = is_worth_parsing.then(|| yaml::parse_values(document).ok()?.into_iter().next()).flatten();
        let body = parsed.unwrap_or_default();
        let paths = ["spec.sync.path", "spec.values.instance.sync.path", "instance.sync.path"];
        found
            .synced_paths
            .extend(paths.into_iter().filter(|_| may_sync).filter_map(|path| body.text(path)).map(String::from));

        let Some(kind) = body.text("kind").or(written_kind) else { continue };
        let metadata = document.lines().skip_while(|line| !line.starts_with("metadata:")).map(str::trim_start);
        found
            .titles
            .extend(body.text("metadata.name").or(value_of(metadata, "name:")).map(|name| format!("{kind} {name}")));
        let kind =
            Kind::of(body.text("apiVersion").or(value_of(document.lines(), "apiVersion:")).unwrap_or_default(), kind);
        let is_release = kind == FLUX_RELEASE;
        if is_release || kind == KUSTOMIZATION {
            found.declarations.push(Declaration { file: file.into(), is_release, body });
        }
    }
    found
}

/// The word after the key on the first line that starts with it, without an anchor or quotes.
fn value_of<'t>(mut lines: impl Iterator<Item = &'t str>, key: &str) -> Option<&'t str> {
    let rest = lines.find_map(|line| line.strip_prefix(key))?;
    rest.split_whitespace().find(|word| !word.starts_with('&')).map(|word| word.trim_matches(['"', '\'']))
}
