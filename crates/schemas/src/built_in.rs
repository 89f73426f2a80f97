//! The kinds and types of the built-in tables.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, LazyLock, OnceLock};

use objects::Kind;
use objects::schema::Origin;

use crate::forms;
use crate::notation::Reader;
use crate::schema::{Field, Schema, Shape};

/// A later entry of the same name refines an earlier one.
const TABLES: [(Origin, &str); 6] = [
    (Origin::Kubernetes, include_str!("../types/kubernetes.types")),
    (Origin::Kubernetes, include_str!("../types/kubernetes-refined.types")),
    (Origin::Kubernetes, include_str!("../types/kubernetes-history.types")),
    (Origin::Operator, include_str!("../types/operators.types")),
    (Origin::Operator, include_str!("../types/operators-refined.types")),
    (Origin::Operator, include_str!("../types/openshift.types")),
];

#[derive(Default)]
pub(crate) struct Entry {
    pub(crate) origin: Origin,
    /// The first and the last minor version of Kubernetes that serve it, where those are known.
    pub(crate) first: Option<u32>,
    pub(crate) last: Option<u32>,
    texts: Vec<&'static str>,
    schema: OnceLock<Option<Arc<Schema>>>,
}

/// A kind in one of its versions.
#[derive(Clone, Copy)]
pub(crate) struct Api {
    pub(crate) api_version: &'static str,
    pub(crate) kind: Kind<'static>,
    pub(crate) entry: &'static Entry,
}

pub(crate) static ENTRIES: LazyLock<BTreeMap<&'static str, Entry>> = LazyLock::new(|| {
    let mut entries = BTreeMap::<_, Entry>::new();
    for (origin, table) in TABLES {
        for (names, text) in split(table) {
            let range = text.strip_prefix('@').map(|rest| rest.split_once(char::is_whitespace).unwrap_or((rest, "")));
            for name in names.split(',') {
                let entry = entries.entry(name).or_insert_with(|| Entry { origin, ..Entry::default() });
                if let Some((first, last)) = range.and_then(|(range, _)| range.split_once('-')) {
                    (entry.first, entry.last) = (first.parse().ok(), last.parse().ok());
                }
                entry.texts.push(range.map_or(text, |(_, fields)| fields));
            }
        }
    }
    entries
});

static APIS: LazyLock<HashMap<&'static str, Vec<Api>>> = LazyLock::new(|| {
    let mut by_kind = HashMap::<_, Vec<_>>::new();
    for (name, entry) in ENTRIES.iter() {
        if let Some((api_version, kind)) = name.split_once(':') {
            by_kind.entry(kind).or_default().push(Api { api_version, kind: Kind::of(api_version, kind), entry });
        }
    }
    by_kind
});

/// Each entry's names and text. An entry goes on for as long as its lines are indented.
fn split(table: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut rest = table;
    let entries = std::iter::from_fn(move || {
        let ends = rest.match_indices('\n').map(|(at, _)| at + 1);
        let end = ends.into_iter().find(|at| rest.as_bytes().get(*at) != Some(&b' '))?;
        let entry;
        (entry, rest) = rest.split_at(end);
        entry.split_once(char::is_whitespace)
    });
    entries.filter(|(names, _)| !names.is_empty() && !names.starts_with('#')).map(|(names, text)| (names, text.trim()))
}

/// All APIs that have a kind of this name.
pub(crate) fn apis_of(kind: &str) -> &'static [Api] {
    APIS.get(kind).map_or(&[], Vec::as_slice)
}

pub(crate) fn all_apis() -> impl Iterator<Item = &'static Api> {
    APIS.values().flatten()
}

/// Whether the tables were made from this minor version of Kubernetes.
pub(crate) fn covers(minor: u32) -> bool {
    ENTRIES.get("releases").is_some_and(|all| all.first <= Some(minor) && Some(minor) <= all.last)
}

fn named(name: &str) -> Option<Arc<Schema>> {
    ENTRIES.get(name)?.schema()
}

impl Entry {
    /// `None` if the entry is malformed, which a test rules out.
    pub(crate) fn schema(&self) -> Option<Arc<Schema>> {
        let read = || {
            let mut schema = Schema::of(Shape::Object);
            for text in &self.texts {
                let mut reader = Reader { rest: text, named: &named };
                reader.fields(&mut schema).filter(|()| reader.rest.is_empty())?;
            }
            Some(Arc::new(schema))
        };
        self.schema.get_or_init(read).clone()
    }
}

/// Adds the fields that every object has to the schema of a kind.
pub(crate) fn whole_object(mut schema: Schema, kind: Kind<'_>, origin: Origin) -> Schema {
    let mut metadata = named("meta.ObjectMeta").map(Arc::unwrap_or_clone).unwrap_or_default();
    let name = Schema { form: forms::named(form_of_name(kind)), ..Schema::of(Shape::Text) };
    metadata.fields.insert("name".into(), Field::optional(Arc::new(name)));
    let anything = Field::optional(Arc::new(Schema::of(Shape::Any)));
    schema.fields.extend(["apiVersion", "kind"].map(|key| (key.into(), anything.clone())));
    schema.fields.insert("metadata".into(), Field::optional(Arc::new(metadata)));
    if origin != Origin::Kubernetes {
        schema.fields.entry("status".into()).or_insert(anything);
    }
    schema
}

fn form_of_name(kind: Kind<'_>) -> &'static str {
    const FREE: &str = "rbac.authorization.k8s.io certificates.k8s.io apiregistration.k8s.io policy events.k8s.io \
        authorization.openshift.io image.openshift.io oauth.openshift.io user.openshift.io";
    match (kind.group, kind.name) {
        ("", "Namespace" | "Service") | ("apps", "StatefulSet") => "dns-label",
        ("", "Event") | ("networking.k8s.io", "IPAddress") | ("storage.k8s.io", "CSIDriver") => "segment",
        (group, _) if objects::text::has_word(FREE, group) => "segment",
        _ => "dns-name",
    }
}
