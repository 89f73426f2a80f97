//! One object that a push changes, and the effects that a product foresees for it.

use analysis::Extension;
use api::push::Impact;
use objects::{Kind, Value};

use super::side::{App, Side};
use crate::kubernetes::rollout::Manifest;

/// Where an effect's sentence names its objects.
pub const OBJECTS: &str = "<objects>";

/// Equal effects on several objects are told in one sentence, so `text` must fit one object as well as many.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Effect {
    pub impact: Impact,
    pub id: &'static str,
    /// A sentence without its full stop, with [`OBJECTS`] in it. It holds no value that may be secret.
    pub text: String,
}

impl Effect {
    pub(crate) fn new(impact: Impact, id: &'static str, text: impl Into<String>) -> Self {
        Effect { impact, id, text: text.into() }
    }

    pub(crate) fn note(id: &'static str, text: impl Into<String>) -> Self {
        Effect::new(Impact::Note, id, text)
    }

    pub(crate) fn disruptive(id: &'static str, text: impl Into<String>) -> Self {
        Effect::new(Impact::Disruptive, id, text)
    }
}

/// A product's knowledge of what follows from a change to one of its objects.
pub(crate) struct Foresees(pub(crate) fn(&Change<'_>) -> Vec<Effect>);
impl Extension for Foresees {}

pub(crate) struct Change<'a> {
    pub(crate) before: Option<&'a Manifest>,
    pub(crate) after: Option<&'a Manifest>,
    /// The object as it is after the push, or else as it was.
    pub(crate) object: &'a Manifest,
    pub(super) app: &'a App<'a>,
    pub(super) old_side: &'a Side<'a>,
    pub(super) new_side: &'a Side<'a>,
}

impl<'a> Change<'a> {
    pub(crate) fn kind(&self) -> Kind<'a> {
        self.object.kind()
    }

    /// Whether the object is there before and after.
    pub(crate) fn is_edit(&self) -> bool {
        self.before.is_some() && self.after.is_some()
    }

    /// A field before and after. It is null on a side that lacks the object.
    pub(crate) fn values(&self, path: &str) -> (&'a Value, &'a Value) {
        static NULL: Value = Value::Null;
        let field = |side: Option<&'a Manifest>| side.map_or(&NULL, |manifest| manifest.body.at(path));
        (field(self.before), field(self.after))
    }

    pub(crate) fn differs(&self, path: &str) -> bool {
        let (old, new) = self.values(path);
        old != new && without_blanks(old) != without_blanks(new)
    }

    /// Whether a field differs in an object that is there before and after.
    pub(crate) fn edits(&self, path: &str) -> bool {
        self.is_edit() && self.differs(path)
    }

    /// `from a to b`, if a scalar of an object that is there before and after differs.
    pub(crate) fn step(&self, path: &str) -> Option<String> {
        let (old, new) = self.values(path);
        (self.is_edit() && old.as_str() != new.as_str()).then(|| from_to(old.as_str(), new.as_str()))
    }

    /// All objects that are on the same cluster after the push.
    pub(crate) fn neighbours(&self) -> impl Iterator<Item = &'a Manifest> + use<'a> {
        let cluster = &self.app.target.cluster;
        let apps = self.new_side.distinct_apps().filter(move |app| app.target.cluster == *cluster);
        apps.flat_map(|app| app.objects.values()).map(|object| object.manifest)
    }
}

pub(crate) fn from_to(old: &str, new: &str) -> String {
    let shown = |text: &str| match text.split_once("sha256:") {
        _ if text.is_empty() => "the default".to_owned(),
        Some((name, digest)) => format!("{name}sha256:{}", digest.get(..12).unwrap_or(digest)),
        None => text.to_owned(),
    };
    format!("from {} to {}", shown(old), shown(new))
}

/// The value without the nulls, empty lists and empty maps in it, which mostly mean the same as nothing.
pub(super) fn without_blanks(value: &Value) -> Value {
    match value {
        Value::Map(entries) => {
            let entries = entries.iter().map(|(key, inner)| (key.clone(), without_blanks(inner)));
            let entries: Vec<_> = entries.filter(|(_, inner)| !inner.is_null()).collect();
            if entries.is_empty() { Value::Null } else { Value::map(entries) }
        }
        Value::List(items) if items.is_empty() => Value::Null,
        Value::List(items) => Value::List(items.iter().map(without_blanks).collect()),
        scalar => scalar.clone(),
    }
}
