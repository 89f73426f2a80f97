//! The arguments of `check`, and those that name a repository.

use std::path::PathBuf;

use clap::Args;

#[derive(Debug, Args)]
pub(crate) struct Check {
    /// The repository
    #[arg(value_name = "DIR", default_value = ".")]
    pub(crate) folder: PathBuf,

    #[command(flatten)]
    pub(crate) tree: Tree,

    #[command(flatten)]
    pub(crate) pipeline: super::pipeline::Pipeline,

    /// A file or folder of CRDs to validate custom resources against; may be repeated
    #[arg(long, value_name = "PATH")]
    pub(crate) crds: Vec<PathBuf>,

    /// Also validate against the CRDs of the current cluster, or of --context
    #[arg(long)]
    pub(crate) cluster_crds: bool,

    /// Leave out the findings that this file lists
    #[arg(long, value_name = "FILE")]
    pub(crate) baseline: Option<PathBuf>,

    /// Write all current findings to the --baseline file
    #[arg(long, requires = "baseline")]
    pub(crate) update_baseline: bool,

    /// Edit the working tree to repair the findings that need no decision
    #[arg(long, group = "writing")]
    pub(crate) fix: bool,

    /// Propose a refloat.yaml from what the repository holds, and write it unless there is one
    #[arg(long, group = "writing", conflicts_with = "baseline")]
    pub(crate) init: bool,

    /// With --fix or --init, only print what would be written
    #[arg(long, requires = "writing", conflicts_with = "update_baseline")]
    pub(crate) dry_run: bool,

    /// Exit with 1 for warnings too, and if anything could not be checked
    #[arg(long)]
    pub(crate) strict: bool,
}

#[derive(Debug, Args)]
pub(crate) struct Sources {
    /// The checkout that the cluster is deployed from; causes then name their source lines, and `fix` edits the files
    #[arg(long, value_name = "DIR")]
    pub(crate) repo: Option<PathBuf>,

    #[command(flatten)]
    pub(crate) tree: Tree,
}

#[derive(Debug, Args)]
pub(crate) struct Tree {
    /// Where the app tree starts, relative to the repository; may be repeated [default: all that are found]
    #[arg(long = "root", value_name = "PATH")]
    pub(crate) roots: Vec<PathBuf>,

    /// The local folder to use for a repository's URL; may be repeated
    #[arg(long = "map", value_name = "URL=DIR", value_parser = parse_map)]
    pub(crate) maps: Vec<(String, PathBuf)>,

    /// Let kustomize and helm fetch remote bases and charts
    #[arg(long)]
    pub(crate) fetch: bool,

    /// The version of Kubernetes that the repository is for, such as 1.31
    #[arg(long, value_name = "VERSION", value_parser = engine::kubernetes_minor)]
    kubernetes_version: Option<u32>,

    /// The version of OpenShift that the repository is for, such as 4.18
    #[arg(long, value_name = "VERSION", value_parser = engine::openshift_minor)]
    openshift_version: Option<u32>,

    /// The value of a variable that something fills in before the apply; may be repeated
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = parse_pair)]
    variables: Vec<(String, String)>,

    /// Files or folders of the repository to leave out; may be repeated
    #[arg(long, value_name = "PATTERN")]
    exclude: Vec<String>,

    /// Render the apps of this Argo CD plugin with a shell command; may be repeated
    #[arg(long = "plugin", value_name = "NAME=COMMAND", value_parser = parse_pair)]
    plugins: Vec<(String, String)>,

    /// Let kustomize run the programs that the repository names as plugins
    #[arg(long)]
    kustomize_plugins: bool,
}

#[derive(Debug, thiserror::Error)]
#[error("write a name, then =, then its value")]
struct NotAPair;

fn parse_pair(text: &str) -> Result<(String, String), NotAPair> {
    let pair = text.split_once('=').filter(|(name, _)| !name.is_empty());
    pair.map(|(name, value)| (name.into(), value.into())).ok_or(NotAPair)
}

#[derive(Debug, thiserror::Error)]
#[error("write it as URL=DIR")]
struct NotAMapping;

fn parse_map(text: &str) -> Result<(String, PathBuf), NotAMapping> {
    let pair = text.split_once('=').filter(|(url, folder)| !url.is_empty() && !folder.is_empty());
    pair.map(|(url, folder)| (url.into(), folder.into())).ok_or(NotAMapping)
}

impl Tree {
    pub(crate) fn repository(&self, folder: &std::path::Path, settings: &engine::Settings) -> engine::Repository {
        let mut given = settings.given.clone();
        given.set_versions(self.kubernetes_version, self.openshift_version);
        given.variables.extend(self.variables.iter().cloned());
        given.exclude.extend(self.exclude.iter().cloned());
        given.plugins.extend(self.plugins.iter().cloned());
        given.runs_kustomize_plugins |= self.kustomize_plugins;
        engine::Repository {
            folder: folder.into(),
            roots: self.roots.clone(),
            maps: self.maps.clone(),
            fetch: self.fetch,
            given,
        }
    }
}

impl Sources {
    pub(crate) fn map(&self, settings: &engine::Settings) -> Result<Option<engine::SourceMap>, engine::Error> {
        self.repo.as_ref().map(|folder| engine::SourceMap::of(&self.tree.repository(folder, settings))).transpose()
    }
}
