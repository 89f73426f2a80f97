//! The edits that rules propose for what Git declares. `fix --branch` finds their place in a repository.

use jiff::Timestamp;
use objects::field::FieldPath;
use objects::{ObjectRef, Value};
use schemars::JsonSchema;
use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Correction {
    pub object: ObjectRef,
    pub edit: Edit,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Edit {
    Set(Setting),
    Readdress(WrongAddress),
    /// Take back what a sync changed in these fields, if the fault began with it.
    SetBack(Suspects),
    Adopt(Hotfix),
}

/// A field that has a wrong value. Without one right value, the field is set back, or else the user is asked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Setting {
    pub field: FieldPath,
    pub form: Form,
    /// The value on the cluster, if that can be compared with the one in Git.
    pub live: Option<String>,
    pub answer: Answer,
    /// When the revision was made that still works beside the failing one.
    pub worked_at: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    Right(String),
    /// The values that might be right. There may be none to name.
    Open(Vec<String>),
}

impl Answer {
    /// The one value that fits is the right one. Several leave the question open.
    pub fn sole(fitting: Vec<String>) -> Self {
        match <[String; 1]>::try_from(fitting) {
            Ok([value]) => Answer::Right(value),
            Err(several) => Answer::Open(several),
        }
    }
}

/// What sort of value a field takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Form {
    Address,
    Count,
    Image,
    Labels,
    Memory,
    Path,
    Port,
    Word,
}

impl Form {
    /// The sort of value, for a question or a complaint.
    pub fn describe(self) -> &'static str {
        match self {
            Form::Address => "an address, as HOST or HOST:PORT",
            Form::Count => "a whole number above 0",
            Form::Image => "an image, or only its tag or digest",
            Form::Labels => "labels, as KEY=VALUE,KEY=VALUE",
            Form::Memory => "an amount of memory, such as 512Mi",
            Form::Path => "a path, such as /healthz",
            Form::Port => "a port's number or name",
            Form::Word => "one word",
        }
    }
}

/// An address within a value, of which nothing else is known.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WrongAddress {
    pub holder: Holder,
    pub host: String,
    pub port: Option<u16>,
    /// Each value is `HOST` or `HOST:PORT`.
    pub answer: Answer,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Holder {
    Variable(String),
    Argument,
    /// A key of a ConfigMap.
    Key(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Suspects {
    pub fields: Vec<FieldPath>,
    /// Whether the ConfigMaps that those fields name are suspect too.
    pub with_config_maps: bool,
    /// If this is set, only a change that brought this name in is suspect.
    pub naming: Option<String>,
    /// When the revision was made that still works beside the failing one.
    pub worked_at: Option<Timestamp>,
}

/// An object that someone has changed by hand.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hotfix {
    /// Those of its live fields that can hold no secret.
    pub live: Value,
    /// The other fields that are known to have been changed.
    pub withheld: Vec<FieldPath>,
}

/// The app that deploys the object of a cause.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Deployer {
    pub app: ObjectRef,
    /// As much of the app's manifest as it takes to render it, for an app that the repository does not declare.
    pub manifest: Value,
    /// Whether the app has values or patches of its own, which `manifest` lacks since they may be secret.
    pub has_own_values: bool,
    /// The sources whose commits `syncs` names.
    pub sources: Vec<Value>,
    /// The newest comes first.
    pub syncs: Vec<Deployment>,
}

/// One sync of an app.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Deployment {
    /// One for each source.
    pub revisions: Vec<String>,
    pub started: Option<Timestamp>,
}
