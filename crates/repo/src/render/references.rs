//! Finds everything that a kustomization reads. This is done before kustomize runs, because kustomize would fetch
//! remote references by itself.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use objects::Value;
use objects::mask::scrub;

use super::Renderer;
use super::files::{files_under, hint};
use super::syntax::kustomize_accepts;
use super::values_schema::{is_packed, refers_outside};
use crate::checkout::tidied;
use crate::failure::{Broken, Failure, Missing, RemoteInput, Skipped, documents_of};
use crate::yaml::{self, Node, read_text};

const NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
pub(super) const PLUGINS: [&str; 3] = ["generators", "transformers", "validators"];
/// The fields of a kustomization that lead to a file or a program, and such fields within their entries.
const OUTER_FIELDS: &str = "resources bases components crds configurations patches patchesJson6902 \
    patchesStrategicMerge replacements configMapGenerator secretGenerator openapi generators transformers validators \
    helmCharts helmGlobals helmChartInflationGenerator";
const INNER_FIELDS: &str = "path paths files env envs targetFilePath replacements name releaseName repo version \
    valuesFile additionalValuesFiles chartHome configHome";

/// What one kustomization names.
#[derive(Clone, Debug, Default)]
pub(crate) struct Listing {
    pub(crate) value: Value,
    /// All files that it reads, its own first. It is empty if the kustomization cannot be parsed.
    pub(crate) files: Vec<PathBuf>,
    /// Those of the files that are its resources, and those that are its patches.
    pub(crate) manifests: Vec<PathBuf>,
    pub(crate) patches: Vec<PathBuf>,
    pub(crate) folders: Vec<PathBuf>,
    /// Each remote base for which there is a local folder, with that folder.
    pub(super) mapped: Vec<(String, PathBuf)>,
    pub(super) fetches: bool,
    pub(super) runs_plugins: bool,
    /// The entries, as they are written, and the names of the charts that are missing or not at hand.
    pub(super) holes: BTreeSet<String>,
    pub(crate) failures: Vec<Failure>,
}

pub(crate) fn kustomization_in(folder: &Path) -> Option<PathBuf> {
    NAMES.iter().map(|name| folder.join(name)).find(|path| path.is_file())
}

/// Kustomize tries anything that could be a Git URL as one, even if a folder has that name.
fn is_remote(entry: &str) -> bool {
    let first = entry.split('/').next().unwrap_or_default();
    entry.contains("://")
        || entry.starts_with("git::")
        || first.contains('@')
        || first.to_lowercase().starts_with("github.com")
}

/// Kustomize reads a field in capitals too. What such a field names would escape the listing, so nothing is built.
fn unusual_key(settings: &Value, fields: &'static str) -> Option<Skipped> {
    settings.as_map().iter().find_map(|(key, value)| {
        let capitals = key.to_uppercase();
        let field = fields.split_whitespace().find(|field| field.eq_ignore_ascii_case(&capitals))?;
        if field != key.as_str() {
            return Some(Skipped::UnusualKey { written: key.to_string(), field });
        }
        value.as_list().iter().chain([value]).find_map(|entry| unusual_key(entry, INNER_FIELDS))
    })
}

impl Renderer<'_> {
    pub(crate) fn listing(&self, folder: &Path) -> Arc<Listing> {
        self.listings.get(&folder.to_string_lossy(), || {
            let Some(file) = kustomization_in(folder) else { return Arc::default() };
            if !self.checkout.holds(&file) {
                let entry = self.checkout.shown(&file);
                return Arc::new(Listing {
                    failures: vec![Broken::EntryOutside { entry }.into()],
                    ..Listing::default()
                });
            }
            Arc::new(match documents_of(&file, "the kustomization") {
                Ok(documents) => self.list(folder, &file, &documents.into_iter().next().unwrap_or_default()),
                Err(failure) => Listing { failures: vec![failure], ..Listing::default() },
            })
        })
    }

    /// The listings of a folder and of all that it includes, outermost first.
    pub(crate) fn closure(&self, folder: &Path, first: Arc<Listing>) -> Vec<(PathBuf, Arc<Listing>)> {
        let (mut all, mut seen) = (vec![(folder.to_owned(), first)], BTreeSet::from([folder.to_owned()]));
        let mut next = 0;
        while let Some(listing) = all.get(next).map(|(_, listing)| listing.clone()) {
            all.extend(
                listing
                    .folders
                    .iter()
                    .rev()
                    .filter(|folder| seen.insert((*folder).clone()))
                    .map(|folder| (folder.clone(), self.listing(folder))),
            );
            next += 1;
        }
        all
    }

    pub(super) fn list(&self, folder: &Path, file: &Path, kustomization: &Node) -> Listing {
        if let Some(why) = unusual_key(&kustomization.value, OUTER_FIELDS) {
            return Listing { value: kustomization.value.clone(), failures: vec![why.into()], ..Listing::default() };
        }
        let mut lister = Lister {
            renderer: self,
            folder,
            file,
            listing: Listing { value: kustomization.value.clone(), files: vec![file.into()], ..Listing::default() },
        };
        for key in ["patches", "patchesJson6902", "replacements"] {
            kustomization.items(key).filter_map(|patch| patch.child("path")).for_each(|path| lister.add(path, false));
        }
        for key in ["patchesStrategicMerge", "crds", "configurations"] {
            kustomization
                .items(key)
                .filter(|entry| !entry.value.as_str().contains('\n'))
                .for_each(|entry| lister.add(entry, false));
        }
        lister.listing.patches = lister.listing.files.iter().skip(1).cloned().collect();
        ["configMapGenerator", "secretGenerator"]
            .into_iter()
            .flat_map(|key| kustomization.items(key))
            .chain(kustomization.child("openapi"))
            .for_each(|settings| lister.add_inputs(settings));
        for generator in kustomization.items("secretGenerator") {
            generator.items("envs").chain(generator.child("env")).for_each(|file| lister.check_variables(file));
        }
        let before = lister.listing.files.len();
        for entry in ["resources", "bases", "components"].into_iter().flat_map(|key| kustomization.items(key)) {
            lister.add(entry, true);
        }
        lister.listing.manifests = lister.listing.files.iter().skip(before).cloned().collect();
        for entry in PLUGINS.into_iter().flat_map(|key| kustomization.items(key)) {
            let before = lister.listing.failures.len();
            lister.add_plugin(entry);
            if lister.listing.failures.len() > before {
                lister.listing.holes.insert(entry.value.as_str().into());
            }
        }
        for chart in kustomization.items("helmCharts") {
            lister.add_chart(chart, kustomization.value.text("helmGlobals.chartHome").unwrap_or("charts"));
        }
        if kustomization.value.has("helmChartInflationGenerator") {
            lister.remote(RemoteInput::InflatedChart);
        }
        lister.listing
    }
}

struct Lister<'a> {
    renderer: &'a Renderer<'a>,
    folder: &'a Path,
    file: &'a Path,
    listing: Listing,
}

impl Lister<'_> {
    fn add(&mut self, node: &Node, may_be_folder: bool) {
        let written = node.value.as_str();
        // A generator's file may have its key in front.
        let entry = written
            .split_once('=')
            .filter(|(key, _)| !may_be_folder && !key.contains('/'))
            .map_or(written, |(_, path)| path);
        let checkout = self.renderer.checkout;
        let path = match is_remote(entry).then(|| self.local_copy(entry)) {
            _ if entry.is_empty() => return,
            Some(Some(path)) if may_be_folder => {
                self.listing.mapped.push((entry.into(), path.canonicalize().unwrap_or(path.clone())));
                path
            }
            Some(_) => {
                self.listing.holes.insert(written.into());
                return self.remote(RemoteInput::Entry { url: scrub(entry).into_owned() });
            }
            None => self.folder.join(entry),
        };
        let (entry, at) = (entry.to_owned(), Some((self.file.to_owned(), node.line)));
        let failure = match path.canonicalize() {
            Ok(real) if !checkout.holds(&real) => Failure::Broken(Broken::EntryOutside { entry }, at),
            Ok(real) if real.is_file() => return self.listing.files.push(tidied(&path)),
            Ok(real) if may_be_folder && kustomization_in(&real).is_some() => return self.listing.folders.push(real),
            Ok(_) if may_be_folder => Failure::Missing(Missing::IncludedKustomization { entry }, at),
            Ok(_) => Failure::Missing(Missing::File { entry }, at),
            Err(_) => Failure::Missing(Missing::Entry { entry, hint: hint(&tidied(&path)) }, at),
        };
        self.listing.holes.insert(written.into());
        self.listing.failures.push(failure);
    }

    /// The local path for a remote base, if its repository has a local folder. Each `/` in the URL is tried as the end
    /// of the repository's part.
    fn local_copy(&self, entry: &str) -> Option<PathBuf> {
        let url = entry.split('?').next()?;
        let mut splits = url.match_indices('/').map(|(at, _)| url.split_at(at)).chain([(url, "")]);
        splits.find_map(|(repository, path)| {
            Some(self.renderer.checkout.tied(repository)?.join(path.trim_start_matches('/')))
        })
    }

    fn remote(&mut self, input: RemoteInput) {
        self.listing.fetches = true;
        if !self.renderer.checkout.options.fetch {
            self.listing.failures.push(Skipped::RemoteInput(input).into());
        }
    }

    /// The files that a generator's or a transformer's settings name.
    fn add_inputs(&mut self, settings: &Node) {
        let lists = ["files", "envs", "paths"].into_iter().flat_map(|key| settings.items(key));
        let replacements = settings.items("replacements").filter_map(|replacement| replacement.child("path"));
        let singles = ["env", "path", "targetFilePath"].into_iter().filter_map(|key| settings.child(key));
        lists
            .chain(singles)
            .chain(replacements)
            .filter(|entry| !entry.value.as_str().contains('\n'))
            .for_each(|entry| self.add(entry, false));
    }

    /// Kustomize makes a key of all that stands before a line's `=`, or of the whole line. Where that is the rest of a
    /// value, the key would give the value away.
    fn check_variables(&mut self, entry: &Node) {
        let path = tidied(&self.folder.join(entry.value.as_str()));
        let text = self.listing.files.contains(&path).then(|| read_text(&path).ok()).flatten().unwrap_or_default();
        let is_encrypted = ["ENC[", "$ANSIBLE_VAULT", "-----BEGIN AGE", "\0"].iter().any(|sign| text.contains(sign));
        let is_wrong = |line: &str| {
            let name = line.trim_start_matches('\u{feff}').trim_start().split('=').next().unwrap_or_default();
            !name.starts_with('#')
                && !objects::schema::is_unfilled(name)
                && name.contains(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c))
        };
        if let Some(at) = text.lines().position(is_wrong).filter(|_| !is_encrypted) {
            let broken = Broken::EnvLine { file: entry.value.as_str().into() };
            self.listing.holes.insert(entry.value.as_str().into());
            self.listing.failures.push(Failure::Broken(broken, Some((path, at + 1))));
        }
    }

    fn add_plugin(&mut self, entry: &Node) {
        let (written, files) = (entry.value.as_str(), self.listing.files.len());
        if !written.contains('\n') {
            self.add(entry, true);
        }
        let text = match self.listing.files.get(files) {
            Some(file) => read_text(file).unwrap_or_default(),
            None if written.contains('\n') => written.into(),
            // The plugin's settings come out of another kustomization, so they could refer to anything.
            None => return self.remote(RemoteInput::PluginSettings { entry: written.into() }),
        };
        let documents = yaml::parse(&text);
        if documents.is_err() && kustomize_accepts(&text) {
            let file = self.renderer.checkout.shown(self.file);
            self.listing.failures.push(Skipped::UnusualYaml { file, line: entry.line }.into());
        }
        for mut settings in documents.unwrap_or_default() {
            match (settings.value.str("apiVersion"), settings.value.str("kind")) {
                ("builtin", "HelmChartInflationGenerator") => self.remote(RemoteInput::PluginChart),
                ("builtin", _) => {
                    settings.children.iter_mut().for_each(|(_, child)| child.line = entry.line);
                    self.listing.failures.extend(unusual_key(&settings.value, INNER_FIELDS).map(Failure::from));
                    self.add_inputs(&settings);
                }
                // A plugin may read any file beside its settings.
                _ if self.renderer.checkout.options.given.runs_kustomize_plugins => {
                    self.listing.runs_plugins = true;
                    self.listing.files.extend(files_under(self.renderer.checkout, self.folder));
                }
                (_, kind) => self.listing.failures.push(Skipped::KustomizePlugin { kind: kind.into() }.into()),
            }
        }
    }

    fn add_chart(&mut self, chart: &Node, home: &str) {
        let (name, version) = (chart.value.str("name"), chart.value.str("version"));
        // Kustomize hands both names to Helm as they are, and a flag such as `--post-renderer` runs a program.
        if let Some(flag) = [name, chart.value.str("releaseName")].into_iter().find(|name| name.starts_with('-')) {
            let at = Some((self.file.to_owned(), chart.line));
            self.listing.holes.insert(name.into());
            return self.listing.failures.push(Failure::Broken(Broken::NameIsFlag { name: flag.into() }, at));
        }
        let has_own_folder = chart.value.has("repo") && !version.is_empty();
        let below_home = if has_own_folder { format!("{name}-{version}/{name}") } else { name.into() };
        let folder = tidied(&self.folder.join(home).join(below_home));
        if folder.join("Chart.yaml").is_file() && self.renderer.checkout.holds(&folder) {
            let files = files_under(self.renderer.checkout, &folder);
            if files.iter().any(|file| is_packed(file) && refers_outside(file)) {
                self.listing.holes.insert(name.into());
                self.remote(RemoteInput::Chart { name: name.into() });
            }
            self.listing.files.extend(files);
        } else {
            self.listing.holes.insert(name.into());
            self.remote(RemoteInput::Chart { name: name.into() });
        }
        chart
            .child("valuesFile")
            .into_iter()
            .chain(chart.items("additionalValuesFiles"))
            .for_each(|file| self.add(file, false));
    }
}
