//! The objects that a pack or the spec of a custom resource names.

use std::collections::BTreeSet;

use analysis::Context;
use analysis::conventions::{spec, words};
use analysis::packs::Described;
use objects::selector::has_all;
use objects::{GroupKind, Kind, Object, ObjectRef, Value};

use crate::kubernetes::installers::product_word;
use crate::kubernetes::kinds::{CLAIM, CONFIG_MAP, SECRET, SERVICE, SERVICE_ACCOUNT, STORAGE_CLASS};
use crate::kubernetes::secret_makers::makers_of_secret;
use crate::kubernetes::views::Backend;
use crate::kubernetes::waits::behind;

/// The kinds of Kubernetes that the end of a key can stand for, as in `tlsSecretName`.
const HINTS: [(&str, Kind<'static>); 8] = [
    ("secret", SECRET),
    ("configmap", CONFIG_MAP),
    ("service", SERVICE),
    ("backend", SERVICE),
    ("serviceaccount", SERVICE_ACCOUNT),
    ("claim", CLAIM),
    ("pvc", CLAIM),
    ("storageclass", STORAGE_CLASS),
];

#[derive(Clone, Copy)]
pub(crate) struct Reference<'a> {
    from: &'a Object,
    entry: &'a Value,
    /// Whether it is from a pack.
    pub(crate) is_described: bool,
}

impl<'a> Reference<'a> {
    pub(crate) fn all_of(from: &'a Object) -> impl Iterator<Item = Reference<'a>> {
        let described = Described::of(from).edges();
        let entries = described.unwrap_or(spec::references(from)).iter();
        entries.map(move |entry| Reference { from, entry, is_described: described.is_some() })
    }

    pub(crate) fn name(self) -> Option<&'a str> {
        self.entry.text("name")
    }

    pub(crate) fn field(self) -> Option<&'a str> {
        self.entry.text("field")
    }

    pub(crate) fn is_required(self) -> bool {
        self.entry.flag("required")
    }

    /// The identities that the object could have, the likeliest first.
    pub(crate) fn candidates(self, cx: &Context<'a>) -> Vec<ObjectRef> {
        let namespace = self.entry.text("namespace").unwrap_or(self.from.namespace());
        let kinds = self.kinds(cx);
        let place = |kind: &Scoped| {
            ObjectRef::new(
                kind.kind.as_kind(),
                if kind.is_namespaced { namespace } else { "" },
                self.name().unwrap_or_default(),
            )
        };
        kinds.iter().map(place).collect()
    }

    /// The objects that it leads to: those that it names, or what should make or serve them.
    pub(super) fn awaited(self, cx: &Context<'a>) -> Vec<&'a Object> {
        let mut awaited = Vec::new();
        for id in self.candidates(cx) {
            if id.as_kind() == SECRET && cx.object(&id).is_none() {
                awaited.extend(makers_of_secret(cx, &id.namespace, &id.name));
            }
            let found = self.matching(cx, &id);
            for &object in &found {
                match object.kind() {
                    SERVICE if !cx.is_unready(object) => awaited.extend(behind(cx, Backend::of(cx, object))),
                    // A claim that waits for its first consumer may be waiting for this very object.
                    CLAIM if !cx.is_failing(object) => {}
                    _ => awaited.push(object),
                }
            }
            if !found.is_empty() {
                break;
            }
        }
        awaited
    }

    fn matching(self, cx: &Context<'a>, id: &ObjectRef) -> Vec<&'a Object> {
        let is_meant = |object: &&Object| {
            (id.name.is_empty() || object.name() == id.name) && has_all(self.entry.get("labels"), object.labels())
        };
        match id.namespace.as_str() {
            "*" => cx.all(id.as_kind()).filter(is_meant).collect(),
            namespace if id.name.is_empty() => cx.within(id.as_kind(), namespace).filter(is_meant).collect(),
            _ => cx.object(id).into_iter().collect(),
        }
    }

    fn kinds(self, cx: &Context<'a>) -> Vec<Scoped> {
        let (own, entry) = (self.from.kind(), self.entry);
        let key =
            format!("{own} {} {} {} {}", entry.str("group"), entry.str("kind"), entry.str("hint"), self.is_described);
        let kinds = cx.remember(key, || {
            let kinds = match (entry.text("group"), entry.text("kind")) {
                (Some(group), Some(name)) => vec![Kind::new(if group == "core" { "" } else { group }, name).into()],
                (None, Some(name)) => match nearest_named(cx, own, name) {
                    // A dump has no trace of a kind without objects.
                    none if none.is_empty() && self.is_described => vec![Kind::new(own.group, name).into()],
                    kinds => kinds,
                },
                (_, None) if entry.str("hint") == "dependsOn" => vec![own.into()],
                (_, None) => hinted_at(cx, own, entry.str("hint")),
            };
            let scoped = |kind: GroupKind| Scoped { is_namespaced: is_namespaced(cx, kind.as_kind()), kind };
            kinds.into_iter().map(scoped).collect::<Vec<Scoped>>()
        });
        Vec::clone(&kinds)
    }
}

#[derive(Clone)]
struct Scoped {
    kind: GroupKind,
    is_namespaced: bool,
}

/// A dump may have no trace of the kind. Then a name such as `ClusterIssuer` is all there is to go by.
fn is_namespaced(cx: &Context<'_>, kind: Kind<'_>) -> bool {
    let is_guessed = cx.serves(kind) != Some(true);
    cx.resource(kind).namespaced && !(is_guessed && kind.name.starts_with("Cluster") && kind.name != "Cluster")
}

fn all_kinds<'a>(cx: &Context<'a>) -> BTreeSet<Kind<'a>> {
    let snapshot = ***cx;
    let served = snapshot.facts.resources.iter().map(|resource| resource.as_kind());
    let mut kinds: BTreeSet<Kind<'a>> = snapshot.kinds().chain(served).collect();
    for kind in snapshot.registry.known_kinds().filter(|kind| kind.is_built_in()) {
        kinds.insert(kind);
    }
    kinds
}

/// Whether two API groups are of one product, as `acme.example.io` and `example.io` are.
fn are_related(one: &str, other: &str) -> bool {
    let domain = |group: &str| group.rsplit('.').take(2).collect::<Vec<_>>().join(".");
    let is_shared = ["io.k8s", "io.x-k8s", "io.openshift", "com.redhat"].contains(&domain(one).as_str());
    one == other
        || (domain(one) == domain(other)
            && (!is_shared || product_word(one) == product_word(other) || one.ends_with(other) || other.ends_with(one)))
}

fn nearest_named(cx: &Context<'_>, own: Kind<'_>, name: &str) -> Vec<GroupKind> {
    let mut kinds: Vec<Kind<'_>> =
        all_kinds(cx).into_iter().filter(|kind| kind.name.eq_ignore_ascii_case(name)).collect();
    let distance =
        |kind: &Kind<'_>| (kind.group != own.group, !kind.is_built_in(), !are_related(kind.group, own.group));
    kinds.sort_by_key(distance);
    kinds.into_iter().map(Into::into).collect()
}

/// The kinds that the start of a key such as `issuerRef` could mean: those of the same product whose name ends so, and
/// a few of Kubernetes.
fn hinted_at(cx: &Context<'_>, own: Kind<'_>, hint: &str) -> Vec<GroupKind> {
    let words = words::split(hint);
    let endings = (0..words.len()).map(|start| words[start..].concat());
    let related: Vec<Kind<'_>> = all_kinds(cx).into_iter().filter(|kind| are_related(kind.group, own.group)).collect();
    for ending in endings {
        let built_in = HINTS.iter().filter(|(word, _)| *word == ending).map(|(_, kind)| *kind);
        let mut custom: Vec<Kind<'_>> = related
            .iter()
            .copied()
            .filter(|kind| ending != "secret" && kind.name.to_lowercase().ends_with(&ending))
            .collect();
        custom.sort_by_key(|kind| (kind.group != own.group, kind.name.len()));
        let kinds: Vec<GroupKind> = built_in.map(Into::into).chain(custom.into_iter().map(Into::into)).collect();
        if !kinds.is_empty() {
            return kinds;
        }
    }
    Vec::new()
}
