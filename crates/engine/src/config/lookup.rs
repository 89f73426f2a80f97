//! Merges the file that `--config` names with the settings files in the repository. Anyone who can commit may have
//! written the latter, so they can restrict refloat but cannot give it more power.
//!
//! | The setting | Is taken from |
//! |---|---|
//! | Restricts refloat | Every file. No other file can lift it. |
//! | Gives refloat more power | Only the named file |
//! | Does neither | The named file. Without one, the nearest file that has it. |

use std::path::{Path, PathBuf};

use api::layers::Fallback;
use packs::Trust;
use repo::Given;

use super::{Config, DEFAULT_GRACE, PackFile, Settings, SettingsError, files, given};

/// How the keys that let plugins run are called in [`Unheeded`].
const PLUGINS: &str = "the permission to run plugins";

/// Where a command looks for its settings.
#[derive(Debug, Default)]
pub struct Lookup<'a> {
    /// The file that the user has named.
    pub named: Option<&'a Path>,
    /// The repository that the command is given, besides the working folder.
    pub repository: Option<&'a Path>,
    /// The roots that are named within that repository.
    pub roots: &'a [PathBuf],
    pub changes_cluster: bool,
}

/// The settings in force, and the keys that were ignored because `--config` does not name their file.
#[derive(Debug)]
pub struct Loaded {
    pub settings: Settings,
    pub unheeded: Vec<Unheeded>,
}

#[derive(Debug)]
pub struct Unheeded {
    pub file: PathBuf,
    pub key: &'static str,
    /// Whether only `serve` has a use for the key.
    pub is_for_service: bool,
}

impl Unheeded {
    /// Whether the key matters to a command that changes nothing too.
    pub fn is_for_rendering(&self) -> bool {
        self.key == PLUGINS
    }
}

/// The settings for `check` that one version of a repository holds.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Committed {
    pub(crate) given: Given,
    pub(crate) ignore: Vec<String>,
    pub(crate) production: Vec<String>,
}

struct File {
    path: PathBuf,
    config: Config,
    /// What this file would mean by itself.
    settings: Settings,
}

impl File {
    fn read(path: &Path) -> Result<Self, SettingsError> {
        let text =
            cluster::dump::read_text(path).map_err(|source| SettingsError::Unreadable { path: path.into(), source })?;
        let in_file = |source| SettingsError::InFile { path: path.into(), source };
        let config = Config::parse(&text).map_err(in_file)?;
        let mut settings = config.settings().map_err(in_file)?;
        for pack in &mut settings.packs {
            pack.path = path.with_file_name("").join(&pack.path);
        }
        Ok(File { path: path.into(), settings, config })
    }
}

impl Lookup<'_> {
    pub fn load(&self) -> Result<Loaded, SettingsError> {
        let named = self.named.map(File::read).transpose()?;
        let found = self.find()?;
        let mut loaded = match named {
            Some(file) => Loaded { settings: file.settings, unheeded: Vec::new() },
            None => self.without_named_file(&found)?,
        };
        for file in &found {
            self.restrict(&mut loaded.settings, file);
            self.add_packs(&mut loaded, file);
        }
        self.add_given(&mut loaded, &found);
        // A dump's own time may be long past, so it must not keep a silence alive.
        let (settings, now) = (&mut loaded.settings, jiff::Timestamp::now());
        settings.layers.silences = settings.silences.iter().filter(|silence| silence.until > now).cloned().collect();
        settings.layers.state_namespace = settings.state_namespace.clone();
        Ok(loaded)
    }

    /// Merges what the files tell about the repository. A nearer file overrides an outer one, and the named file
    /// overrides all. Only that one may let plugins run, so that a pull request cannot run code.
    fn add_given(&self, loaded: &mut Loaded, found: &[File]) {
        let named = std::mem::take(&mut loaded.settings.given);
        for file in found {
            if !file.settings.given.plugins.is_empty() || file.settings.given.runs_kustomize_plugins {
                loaded.unheeded.push(Unheeded { file: file.path.clone(), key: PLUGINS, is_for_service: false });
            }
            if let Some(own) = self.placed_given(file) {
                given::overlay(&mut loaded.settings.given, own);
            }
        }
        given::overlay(&mut loaded.settings.given, named);
    }

    /// What the files at or below `top` say about checking the repository. A file that cannot be read says nothing.
    pub(crate) fn committed(&self, top: &Path) -> Committed {
        let below = |repository: &Path| Vec::from_iter(self.roots.iter().map(|root| repository.join(root)));
        let folders = self.repository.into_iter().flat_map(|it| [vec![it.to_owned()], below(it)].concat());
        let mut paths = Vec::new();
        add_missing(&mut paths, folders.flat_map(|it| files::applying_to(&it)).filter(|path| path.starts_with(top)));
        let found = Vec::from_iter(paths.iter().filter_map(|path| File::read(path).ok()));
        let mut committed = Committed::default();
        for file in &found {
            given::overlay(&mut committed.given, self.placed_given(file).unwrap_or_default());
            committed.ignore.extend(self.placed_ignore(file));
            committed.production.extend(file.settings.production.iter().cloned());
        }
        committed
    }

    /// What a file tells, with its paths relative to the repository. It is `None` if the file does not apply there.
    fn placed_given(&self, file: &File) -> Option<Given> {
        let mut own = file.settings.given.clone();
        let placed = |path: &str| self.in_repository(file, path).or_else(|| self.below_repository(file, path));
        own.exclude = own.exclude.iter().filter_map(|pattern| placed(pattern)).collect();
        own.charts = own.charts.into_iter().filter_map(|(chart, values)| Some((placed(&chart)?, values))).collect();
        placed("*").map(|_| Given { plugins: Default::default(), runs_kustomize_plugins: false, ..own })
    }

    fn placed_ignore(&self, file: &File) -> Vec<String> {
        let placed = |entry: &String| match entry.split_once(':') {
            Some((rule, paths)) => self.in_repository(file, paths).map(|paths| format!("{rule}:{paths}")),
            None => self.in_repository(file, "*").map(|_| entry.clone()),
        };
        file.settings.ignore.iter().filter_map(placed).collect()
    }

    /// Like [`Self::in_repository`], for the file of a root.
    fn below_repository(&self, file: &File, pattern: &str) -> Option<String> {
        let home = file.path.parent()?.strip_prefix(self.repository?.canonicalize().ok()?).ok()?;
        Some(format!("{}/{pattern}", home.display()).trim_end_matches("/.").into())
    }

    /// A pack can call an object ready, which lets a rollout go on. So for a change, one that was merely found may only
    /// mark data and finalizers.
    fn add_packs(&self, loaded: &mut Loaded, file: &File) {
        let trust = if self.changes_cluster { Trust::OnlyGuards } else { Trust::Full };
        loaded.settings.packs.extend(file.settings.packs.iter().map(|pack| PackFile { trust, ..pack.clone() }));
        if self.changes_cluster && !file.settings.packs.is_empty() {
            let key = "all but the data and finalizers of packs";
            loaded.unheeded.push(Unheeded { file: file.path.clone(), key, is_for_service: false });
        }
    }

    /// Reads the files that apply, the outermost first. The named file is left out.
    fn find(&self) -> Result<Vec<File>, SettingsError> {
        let mut folders = vec![PathBuf::from(".")];
        if let Some(repository) = self.repository {
            folders.push(repository.into());
            folders.extend(self.roots.iter().map(|root| repository.join(root)));
        }
        let named = self.named.and_then(|path| path.canonicalize().ok());
        let mut found: Vec<File> = Vec::new();
        for path in folders.iter().flat_map(|folder| files::applying_to(folder)) {
            let is_named = named.is_some() && path.canonicalize().ok() == named;
            if !is_named && found.iter().all(|file| file.path != path) {
                found.push(File::read(&path)?);
            }
        }
        Ok(found)
    }

    fn without_named_file(&self, found: &[File]) -> Result<Loaded, SettingsError> {
        self.refuse_conflicting_files()?;
        let mut config = Config::default();
        for file in found {
            config.take_preferences(&file.config);
        }
        let mut settings = config.settings()?;
        let mut unheeded = Vec::new();
        for file in found {
            unheeded.extend(self.ignored_keys(file, &settings));
            let layers = &file.settings.layers;
            // The guards of a change need owners and pools, so only a read-only command may turn them off.
            if !self.changes_cluster {
                settings.layers.detects_owners &= layers.detects_owners;
                settings.layers.reads_pools &= layers.reads_pools;
            }
        }
        // A fault within the grace period is left alone, so a shorter period would let more be changed.
        if self.changes_cluster {
            settings.grace = settings.grace.max(DEFAULT_GRACE);
        }
        settings.ignore.extend(found.iter().flat_map(|file| self.placed_ignore(file)));
        Ok(Loaded { settings, unheeded })
    }

    /// The keys of a file that would give refloat more power, or that another file overrides.
    fn ignored_keys(&self, file: &File, merged: &Settings) -> Vec<Unheeded> {
        let File { path, config, settings } = file;
        let mut ignored = Vec::new();
        let mut note = |key, is_for_service| ignored.push(Unheeded { file: path.clone(), key, is_for_service });
        if settings.approvable.is_some() {
            note("remediation.level", true);
        }
        if config.incidents.keep_for.is_some() {
            note("incidents.keep_for", true);
        }
        if config.incidents.keep_at_most.is_some() {
            note("incidents.keep_at_most", true);
        }
        if settings.layers.fallback == Fallback::Manual {
            note("remediation.deployment_detection.fallback_strategy", false);
        }
        if self.changes_cluster && settings.grace < DEFAULT_GRACE {
            note("grace", false);
        }
        if config.state_namespace.is_some() && settings.state_namespace != merged.state_namespace {
            note("stateNamespace", false);
        }
        ignored
    }

    /// The working folder and the repository may belong to different teams, with different state namespaces.
    fn refuse_conflicting_files(&self) -> Result<(), SettingsError> {
        let here = Path::new(".");
        let Some(repository) = self.repository.filter(|_| self.changes_cluster) else { return Ok(()) };
        let is_one_checkout = files::checkout_of(here).is_some_and(|top| Some(top) == files::checkout_of(repository));
        match files::in_folder(here).next().zip(files::in_folder(repository).next()) {
            Some((one, other)) if !is_one_checkout && File::read(&one)?.settings != File::read(&other)?.settings => {
                Err(SettingsError::ConflictingFiles(one, other))
            }
            _ => Ok(()),
        }
    }

    fn restrict(&self, settings: &mut Settings, file: &File) {
        let own = &file.settings;
        add_missing(&mut settings.silences, own.silences.iter().cloned());
        add_missing(&mut settings.policy.protected, own.policy.protected.iter().cloned());
        add_missing(&mut settings.policy.namespaces, own.policy.namespaces.iter().cloned());
        add_missing(
            &mut settings.production,
            own.production.iter().filter_map(|roots| self.in_repository(file, roots)),
        );

        let layers = &mut settings.layers;
        add_missing(&mut layers.argocd_marks, own.layers.argocd_marks.iter().cloned());
        layers.repairs &= own.layers.detects_owners;
        layers.acts_through_argocd &= own.layers.acts_through_argocd;
        layers.syncs &= own.layers.syncs;
        layers.acts_on_nodes &= own.layers.acts_on_nodes;
        if own.layers.fallback == Fallback::Conservative {
            layers.fallback = Fallback::Conservative;
        }
    }

    /// Rewrites a file's path pattern so that it is relative to the repository. Returns `None` if it does not apply
    /// there.
    fn in_repository(&self, file: &File, pattern: &str) -> Option<String> {
        let (repository, home) = (self.repository?.canonicalize().ok()?, file.path.parent()?);
        let from_above = repository.strip_prefix(home).ok().and_then(|below| files::relative_to(below, pattern));
        // The working folder's file stands in for a repository that has none.
        let stands_in = || {
            files::in_folder(&repository).next().is_none()
                && Path::new(".").canonicalize().is_ok_and(|here| here == home)
        };
        from_above.or_else(|| stands_in().then(|| pattern.into()))
    }
}

fn add_missing<T: PartialEq>(list: &mut Vec<T>, more: impl Iterator<Item = T>) {
    for item in more {
        if !list.contains(&item) {
            list.push(item);
        }
    }
}
