//! Why a source or an ApplicationSet could not be rendered. Each failure becomes a finding or a gap in the report.
//!
//! Failures are cached and shared between apps, so their sources are behind an `Arc`. A `hint` is empty, or suggests a
//! similar name. A `message` is another program's own text, masked.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use objects::text::brief;
use products::kubernetes::rollout::FaultKind;

use crate::yaml::{self, Node, ReadError, SyntaxError};

/// A file, and a line in it.
pub(crate) type Position = (PathBuf, usize);

/// A failure without a position is reported at the app's `source`.
#[derive(Clone, Debug)]
pub(crate) enum Failure {
    Missing(Missing, Option<Position>),
    Broken(Broken, Option<Position>),
    Skipped(Skipped),
}

/// The repository names a file or a folder that is not there.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Missing {
    #[error("path {path} does not exist{hint}")]
    SourcePath { path: String, hint: String },
    #[error("{folder} has no kustomization file")]
    Kustomization { folder: String },
    #[error("folder {entry} has no kustomization file")]
    IncludedKustomization { entry: String },
    #[error("{entry} is not a file")]
    File { entry: String },
    #[error("{entry} does not exist{hint}")]
    Entry { entry: String, hint: String },
    #[error("{folder} has no Chart.yaml")]
    Chart { folder: String },
    #[error("value file {name} does not exist{hint}")]
    ValueFile { name: String, hint: String },
    #[error("value files {pattern} match nothing")]
    ValueFiles { pattern: String },
    #[error("component {entry} does not exist below its path")]
    Component { entry: String },
    #[error("its source leaves out {path}, by .sourceignore, spec.ignore or Flux's default")]
    Ignored { path: String },
}

/// The repository has a mistake on which Argo CD would fail too.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Broken {
    #[error("{file} cannot be read: {source}")]
    Unreadable { file: String, source: Arc<ReadError> },
    #[error("{file} holds {source}")]
    Syntax { file: String, source: SyntaxError },
    #[error("{file} holds a document with no kind")]
    NoKind { file: String },
    #[error("{file} has a line that is not NAME=value with a valid name, so the API server refuses its Secret")]
    EnvLine { file: String },
    #[error("path {path} lies outside the repository")]
    SourceOutside { path: String },
    #[error("{entry} lies outside the repository")]
    EntryOutside { entry: String },
    #[error("{name} starts with a dash, so Helm would take it for a flag")]
    NameIsFlag { name: String },
    #[error("value file {name} lies outside the repository")]
    ValueFileOutside { name: String },
    #[error("value file {name} names no source with ref: {reference}")]
    UnknownReference { name: String, reference: String },
    #[error("its source has both {0} and {1} settings")]
    TwoRenderers(&'static str, &'static str),
    #[error("{program} did not end within two minutes and 64 MiB of output")]
    Runaway { program: String },
    #[error("kustomize fails: {}", brief(.message, 300))]
    Kustomize { message: String },
    #[error("helm fails: {}", brief(.message, 300))]
    Helm { message: String },
    #[error("the plugin {name} fails: {}", brief(.message, 300))]
    Plugin { name: String, message: String },
    #[error("the chart renders {0}")]
    ChartOutput(#[source] SyntaxError),

    #[error("{file} holds a document with no kind or no name, and Flux applies every YAML file below this path")]
    NoManifest { file: String },
    #[error("the kustomization has helmCharts, which Flux does not build")]
    ChartInFlux,
    #[error("its post-renderer fails: {}", brief(.message, 300))]
    PostRenderer { message: String },

    #[error("a generator is empty")]
    EmptyGenerator,
    #[error("matrix and merge generators nest only one level deep")]
    NestedTooDeep,
    #[error("its elementsYaml holds {0}")]
    ElementsYaml(#[source] SyntaxError),
    #[error("a list element is no map")]
    ElementNotAMap,
    #[error("{key} of a list element is no string, which needs goTemplate: true")]
    ElementNotText { key: String },
    #[error("a matrix generator needs exactly two generators")]
    MatrixSize,
    #[error("both generators of its matrix give {key}")]
    MatrixClash { key: String },
    #[error("a merge generator needs at least two generators, and mergeKeys")]
    EmptyMerge,
    #[error("its merge key {key} is nested, which goTemplate does not look up, so all elements have the same key")]
    NestedMergeKey { key: String },
    #[error("one generator of its merge gives the key {} twice", .key.join(", "))]
    DuplicateMergeKey { key: Vec<String> },
    #[error("its templatePatch gives {0}")]
    TemplatePatch(#[source] SyntaxError),
    #[error("its template {} fails: {}", brief(.template, 60), brief(&.source.to_string(), 200))]
    Template { template: String, source: Arc<dyn std::error::Error + Send + Sync> },
}

/// The repository may be fine, but refloat lacks a program, a plugin or a remote to render it. URLs are masked.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Skipped {
    #[error("helm is not on PATH")]
    NoHelm,
    #[error("none of kustomize, kubectl and oc is on PATH")]
    NoKustomize,
    #[error("{program} cannot be run: {source}")]
    CannotRun { program: String, source: Arc<io::Error> },
    #[error("the temporary folder cannot be written to: {0}")]
    Scratch(#[source] Arc<io::Error>),
    #[error("{file} cannot be read: {source}")]
    Unreadable { file: String, source: Arc<ReadError> },
    #[error("the output of kustomize holds {0}")]
    KustomizeOutput(#[source] SyntaxError),
    #[error("{file} is Jsonnet, which is not rendered")]
    Jsonnet { file: String },
    #[error("{file} holds YAML in line {line} that kustomize takes, and refloat cannot read")]
    UnusualYaml { file: String, line: usize },
    #[error("it spells the field {field} as {written}, which kustomize takes, and refloat does not follow")]
    UnusualKey { written: String, field: &'static str },
    #[error("the chart does not render with its default values; helm in refloat.yaml gives it others")]
    ChartNeedsValues,
    #[error("it needs a plugin, which runs only with --plugin {name}=COMMAND")]
    ArgoCdPlugin { name: String },
    #[error("it needs the plugin {kind}, which runs only with --kustomize-plugins")]
    KustomizePlugin { kind: String },
    #[error("repository {url} is not at hand; --map ties it to a folder")]
    UnmappedRepository { url: String },
    #[error("value file {name} is not at hand; --map ties a repository to a folder")]
    UnmappedValueFile { name: String },
    #[error("chart {chart} is remote; --fetch fetches it")]
    RemoteChart { chart: String },
    #[error("a dependency of its chart is remote; --fetch fetches it")]
    RemoteDependency,
    #[error("{0}; --map ties a repository to a folder, and --fetch fetches")]
    RemoteInput(RemoteInput),
    #[error("fetching failed: {}", brief(.message, 240))]
    Fetch { message: String },
    #[error("fetching failed: {program} did not end within two minutes and 64 MiB of output")]
    FetchStalled { program: String },

    #[error("its source, {title}, is not at hand")]
    UnknownSource { title: String },
    #[error("{text} has a variable whose value is not known; variables in refloat.yaml gives it")]
    UnknownVariable { text: String },
    #[error("chart {path} is an archive, which is not rendered")]
    PackagedChart { path: String },
    #[error("some of its values are not in the repository, and without them: {}", brief(.message, 240))]
    ValuesUnknown { message: String },
    #[error("SOPS has encrypted the kind or the name of some of its objects")]
    Encrypted,

    #[error("it generates more than {0} apps")]
    TooManyApps(usize),
    #[error("its {kind} generator needs a live service")]
    LiveGenerator { kind: String },
    #[error("no cluster that the repository registers matches its selector; clusters in refloat.yaml adds others")]
    NoMatchingCluster,
    #[error("its template uses {name}, which refloat cannot compute")]
    UnknownFunction { name: String },
    #[error("its template reads labels or annotations of a cluster that the repository does not register")]
    UnregisteredCluster,
    #[error("its chart asks for something that only the cluster can tell: {}", brief(.message, 240))]
    ClusterUnknown { message: String },
}

/// Something that kustomize would fetch over the network.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum RemoteInput {
    #[error("{url} is remote")]
    Entry { url: String },
    #[error("chart {name} is remote")]
    Chart { name: String },
    #[error("the chart of its helmChartInflationGenerator is remote")]
    InflatedChart,
    #[error("the chart of a HelmChartInflationGenerator is remote")]
    PluginChart,
    #[error("the plugins that {entry} configures may read something remote")]
    PluginSettings { entry: String },
}

impl From<Missing> for Failure {
    fn from(missing: Missing) -> Self {
        Failure::Missing(missing, None)
    }
}

impl From<Broken> for Failure {
    fn from(broken: Broken) -> Self {
        Failure::Broken(broken, None)
    }
}

impl From<Skipped> for Failure {
    fn from(skipped: Skipped) -> Self {
        Failure::Skipped(skipped)
    }
}

/// Whether a message of kustomize or Helm says that a text is no valid YAML.
pub(crate) fn blames_yaml(message: &str) -> bool {
    ["MalformedYAMLError", " yaml: ", "\"yaml: ", "YAML parse error"]
        .iter()
        .any(|sign| format!(" {message}").contains(sign))
}

impl Broken {
    /// Whether Helm could not even parse a template.
    pub(crate) fn is_parse_error(&self) -> bool {
        matches!(self, Broken::Helm { message } if message.contains("parse error at"))
    }

    pub(crate) fn is_syntax_error(&self) -> bool {
        match self {
            Broken::Kustomize { message } | Broken::Helm { message } => self.is_parse_error() || blames_yaml(message),
            other => matches!(other, Broken::Syntax { .. } | Broken::ChartOutput(_)),
        }
    }

    /// The kind of fault, which is `usual` for all but a syntax error in a source.
    pub(crate) fn kind_or(&self, usual: FaultKind) -> FaultKind {
        if usual == FaultKind::Build && self.is_syntax_error() { FaultKind::Syntax } else { usual }
    }
}

impl Failure {
    pub(crate) fn is_skipped(&self) -> bool {
        matches!(self, Failure::Skipped(_))
    }

    /// Whether the failure is about this entry of the app's `valueFiles`.
    pub(crate) fn is_about_value_file(&self, value_file: &str) -> bool {
        match self {
            Failure::Missing(Missing::ValueFile { name, .. } | Missing::ValueFiles { pattern: name }, _)
            | Failure::Broken(Broken::ValueFileOutside { name } | Broken::UnknownReference { name, .. }, _) => {
                name == value_file
            }
            Failure::Broken(Broken::Helm { message }, _) => message.contains(value_file),
            _ => false,
        }
    }

    /// A syntax error in the file at `path`, which the message calls `name`.
    pub(crate) fn syntax(path: &Path, name: &str, source: SyntaxError) -> Self {
        let position = (path.into(), source.line);
        Failure::Broken(Broken::Syntax { file: name.into(), source }, Some(position))
    }
}

/// The YAML documents of a file that Argo CD needs. A failure's message calls the file `name`.
pub(crate) fn documents_of(path: &Path, name: &str) -> Result<Vec<Node>, Failure> {
    match yaml::read_text(path) {
        Ok(text) => yaml::parse(&text).map_err(|source| Failure::syntax(path, name, source)),
        Err(source) => Err(Failure::Broken(
            Broken::Unreadable { file: name.into(), source: source.into() },
            Some((path.into(), 1)),
        )),
    }
}
