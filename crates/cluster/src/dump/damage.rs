//! Why a dump, one of its files, or one document in a file cannot be read.

use std::io;

use granit_parser::ScanError;
use objects::mask::root_cause;
use objects::reduce::Malformed;

use crate::stored::FormatError;

/// How deep YAML may be nested. `serde_json` has the same limit.
pub(super) const MAX_DEPTH: usize = 128;
/// How many archives and compressions may be wrapped around a file. A `.tar.gz` has two, and one inside a zip has three.
pub(super) const MAX_LAYERS: usize = 4;

/// Damage to one part of a dump becomes a gap in the report. It is an error only if nothing else could be read.
#[derive(Debug, thiserror::Error)]
pub enum Damage {
    #[error("{}", root_cause(.0))]
    Io(#[from] io::Error),
    #[error("it is a terminal; pipe a dump in")]
    Terminal,
    #[error("it is a link, and links are not followed")]
    Link,
    #[error("it is compressed with {0}; unpack it first")]
    UnknownCompression(&'static str),
    #[error("it is packed more than {MAX_LAYERS} layers deep")]
    TooManyLayers,
    #[error("the archive is cut off or damaged ({})", root_cause(.0.as_ref()))]
    Archive(#[source] Box<dyn std::error::Error + Send + Sync>),

    #[error("it is empty")]
    Empty,
    #[error("it is a table; run `get` again with -o yaml or -o json")]
    Table,
    #[error("it is larger than 8 GiB")]
    JsonTooLarge,
    #[error("it is over 1 GiB of YAML; dump it as JSON, or as several files")]
    YamlTooLarge,
    #[error("{}", describe_json_error(.0))]
    Json(#[from] serde_json::Error),
    #[error("line {}: invalid YAML, {}", .0.marker().line(), .0.info())]
    Yaml(#[source] Box<ScanError>),
    #[error("line {line}: invalid YAML")]
    UnexpectedYaml { line: usize },
    #[error("the YAML ends too early")]
    YamlCutOff,
    #[error("line {line}: nested more than {MAX_DEPTH} levels deep")]
    TooDeep { line: usize },
    #[error("line {line}: an alias refers to itself or to a list of objects")]
    UnknownAlias { line: usize },
    #[error("line {line}: its aliases expand to more than 64 MiB")]
    TooManyAliases { line: usize },

    #[error("it is an error from the API server: {message}")]
    ServerError { message: String },
    #[error("its list has no `kind`, which is written last: the file seems to be cut off")]
    ListCutOff,
    #[error("the answer is not a list")]
    NotAList,
    #[error("the answer's protobuf is cut off or damaged")]
    Protobuf,
    #[error("{place}{} was skipped: {why}", .kind.as_ref().map(|kind| format!(" ({kind})")).unwrap_or_default())]
    NotAnObject { place: Place, kind: Option<String>, why: Malformed },
    #[error(transparent)]
    Snapshot(#[from] FormatError),

    #[error("a snapshot cannot be read together with other dumps; name it alone")]
    SnapshotAmongDumps,
    #[error("it holds only empty lists")]
    OnlyEmptyLists,
    #[error(
        "it holds no Kubernetes objects; expected a must-gather, a snapshot, or the output of `get -o yaml` or `-o json`"
    )]
    NoObjects,
    /// The damage is in one file of a folder or an archive.
    #[error("{path}: {source}")]
    InMember { path: String, source: Box<Damage> },
}

/// Where an object is in its file. JSON is read as a stream, so its lines are not known.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum Place {
    #[error("the object at line {0}")]
    Line(usize),
    #[error("item {0}")]
    Item(usize),
    #[error("the object")]
    WholeFile,
}

fn describe_json_error(error: &serde_json::Error) -> String {
    let text = error.to_string();
    let cause = text.split(" at line ").next().unwrap_or_default();
    match cause {
        _ if error.is_io() => root_cause(error),
        _ if error.is_eof() => format!("the JSON is cut off at line {}", error.line()),
        "recursion limit exceeded" => format!("line {}: nested more than {MAX_DEPTH} levels deep", error.line()),
        // The parser's own message would quote the value, which may be a secret.
        _ if error.is_data() => format!("line {}: expected an object or a list of objects", error.line()),
        _ => format!("line {}, column {}: invalid JSON, {cause}", error.line(), error.column()),
    }
}
