//! Why the settings cannot be used.

use std::path::PathBuf;

use objects::text::brief;
use serde_saphyr::{Error as YamlError, UserMessageFormatter};

#[derive(Debug, thiserror::Error)]
pub enum SettingsError {
    #[error("cannot use {}: {source}", .path.display())]
    Unreadable { path: PathBuf, source: cluster::dump::TextError },
    #[error("cannot use {}: {source}", .path.display())]
    InFile { path: PathBuf, source: Mistake },
    /// The mistake shows only once the files are merged.
    #[error(transparent)]
    Merged(#[from] Mistake),
    #[error("the folder {} has no pack; only the .yaml and .yml files directly in it count", .0.display())]
    NoPacks(PathBuf),
    #[error("cannot use the pack {0}")]
    Pack(#[from] packs::PackError),
    #[error("{} and {} differ; choose one with --config", .0.display(), .1.display())]
    ConflictingFiles(PathBuf, PathBuf),
}

/// What is wrong in the text of a settings file. A `key` is a whole path, such as `remediation.level`.
#[derive(Debug, thiserror::Error)]
pub enum Mistake {
    #[error("{}", explain_yaml_error(.0.without_snippet()))]
    Yaml(#[source] Box<YamlError>),
    #[error("{}unknown key {key}{hint}", line_prefix(*.line))]
    UnknownKey { key: String, line: Option<u64>, hint: String },
    /// `key` is empty for the file as a whole.
    #[error("{key}{}expected {expected}", if key.is_empty() { "" } else { ": " })]
    WrongType { key: String, expected: Expected },
    #[error(transparent)]
    Deserialize(#[from] serde_json::Error),
    #[error("{key}: {source}")]
    Duration { key: &'static str, source: objects::time::InvalidDuration },
    #[error("{key}: {:?} is not a valid pattern: {source}", brief(.pattern, 100))]
    Pattern { key: &'static str, pattern: String, source: Box<dyn std::error::Error + Send + Sync> },
    #[error(
        "remediation.mco_integration.create_configs: refloat never writes a MachineConfig, since each one drains and \
         reboots a whole pool; commit it to Git instead"
    )]
    CreatesMachineConfigs,
    #[error("{key}: {source}")]
    Version { key: &'static str, source: BadVersion },
    #[error("silence {number}: {source}")]
    Silence { number: usize, source: super::silences::BadSilence },
    #[error("incidents.keep_at_most: it must be at least 1")]
    KeepsNoIncidents,
}

#[derive(Debug, thiserror::Error)]
#[error("{given:?} is not a version such as {example}")]
pub struct BadVersion {
    pub(super) given: String,
    pub(super) example: &'static str,
}

/// The type of value that a key takes.
#[derive(Debug, thiserror::Error)]
pub enum Expected {
    #[error("at least one name; for no limit, leave the key out")]
    SomeName,
    #[error("lines of `key: value`")]
    Map,
    #[error("a list of names")]
    List,
    #[error("a list of entries, each of which starts with `- `")]
    Entries,
    #[error("one value")]
    Scalar,
    #[error("true or false")]
    Boolean,
    #[error("a whole number")]
    Integer,
    #[error("{} or {last}", .others.join(", "))]
    OneOf { others: Vec<String>, last: String },
}

fn line_prefix(line: Option<u64>) -> String {
    line.map(|line| format!("line {line}: ")).unwrap_or_default()
}

/// The parser's own messages for these two mistakes are meant for programmers, and name its options.
fn explain_yaml_error(error: &YamlError) -> String {
    let line = line_prefix(error.location().map(|location| location.line()));
    match error {
        YamlError::DuplicateMappingKey { key: Some(key), .. } => {
            format!("{line}the key {} is there twice; merge the two", brief(key, 100))
        }
        YamlError::MultipleDocuments { .. } => {
            format!("{line}a second YAML document begins; the settings must be one, so remove the `---` before it")
        }
        _ => error.render_with_formatter(&UserMessageFormatter),
    }
}
