//! Kinds and resources. A kind is always a group and a name, since one name often exists in several groups.

use std::fmt;

use serde::{Deserialize, Serialize};

// Every cluster has these kinds, and the API's own conventions rest on them.
pub const CONFIG_MAP: Kind<'static> = Kind::new("", "ConfigMap");
pub const CRD: Kind<'static> = Kind::new("apiextensions.k8s.io", "CustomResourceDefinition");
pub const EVENT: Kind<'static> = Kind::new("", "Event");
pub const NAMESPACE: Kind<'static> = Kind::new("", "Namespace");
pub const SECRET: Kind<'static> = Kind::new("", "Secret");
pub const SERVICE_ACCOUNT: Kind<'static> = Kind::new("", "ServiceAccount");

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Kind<'a> {
    pub group: &'a str,
    pub name: &'a str,
}

impl<'a> Kind<'a> {
    pub const fn new(group: &'a str, name: &'a str) -> Self {
        Kind { group, name }
    }

    /// The kind that an `apiVersion` and `kind` pair names.
    pub fn of(api_version: &'a str, name: &'a str) -> Self {
        Kind { group: api_version.split_once('/').map_or("", |(group, _)| group), name }
    }

    /// Whether Kubernetes itself defines the kind.
    pub fn is_built_in(self) -> bool {
        const FROM_CRDS: &[&str] = &[
            "app.k8s.io",
            "autoscaling.k8s.io",
            "certmanager.k8s.io",
            "cluster.k8s.io",
            "externaldns.k8s.io",
            "sparkoperator.k8s.io",
            "gateway.networking.k8s.io",
            "snapshot.storage.k8s.io",
            "groupsnapshot.storage.k8s.io",
            "objectstorage.k8s.io",
        ];
        !self.group.contains('.') || (self.group.ends_with(".k8s.io") && !FROM_CRDS.contains(&self.group))
    }
}

/// A [`Kind`] that owns its text, written `Kind.group`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct GroupKind {
    group: String,
    name: String,
}

impl GroupKind {
    pub fn as_kind(&self) -> Kind<'_> {
        Kind::new(&self.group, &self.name)
    }
}

impl From<Kind<'_>> for GroupKind {
    fn from(kind: Kind<'_>) -> Self {
        GroupKind { group: kind.group.into(), name: kind.name.into() }
    }
}

impl From<String> for GroupKind {
    fn from(text: String) -> Self {
        let (name, group) = text.split_once('.').unwrap_or((&text, ""));
        Kind::new(group, name).into()
    }
}

impl From<GroupKind> for String {
    fn from(kind: GroupKind) -> Self {
        kind.as_kind().to_string()
    }
}

impl fmt::Display for Kind<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&qualify(self.name, self.group))
    }
}

/// `name.group`, or the bare name in the core group.
pub fn qualify(name: &str, group: &str) -> String {
    if group.is_empty() { name.to_owned() } else { format!("{name}.{group}") }
}

/// A kind as the API server offers it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Resource {
    pub group: String,
    pub kind: String,
    pub version: String,
    pub plural: String,
    pub namespaced: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub short_names: Vec<String>,
}

impl Resource {
    pub fn as_kind(&self) -> Kind<'_> {
        Kind::new(&self.group, &self.kind)
    }

    pub fn api_version(&self) -> String {
        if self.group.is_empty() { self.version.clone() } else { format!("{}/{}", self.group, self.version) }
    }

    /// The resource in the version that a manifest is written in, which may not be the one that the server prefers.
    pub fn in_version_of(self, manifest: &serde_json::Value) -> Resource {
        let version = manifest["apiVersion"].as_str().and_then(|both| both.rsplit('/').next());
        Resource { version: version.map_or(self.version, String::from), ..self }
    }

    /// `plural.group`, as in RBAC messages and CRD names.
    pub fn qualified_name(&self) -> String {
        qualify(&self.plural, &self.group)
    }

    /// A guess at a kind of which nothing is known: namespaced, in version `v1`, with the usual English plural.
    pub fn guessed(kind: Kind<'_>) -> Resource {
        let singular = kind.name.to_lowercase();
        let plural = match singular.strip_suffix('y') {
            _ if matches!(kind.name, "Endpoints" | "SecurityContextConstraints") => singular,
            Some(stem) if !stem.ends_with(['a', 'e', 'o']) => format!("{stem}ies"),
            _ if singular.ends_with(['s', 'x']) => format!("{singular}es"),
            _ => format!("{singular}s"),
        };
        Resource {
            group: kind.group.into(),
            kind: kind.name.into(),
            version: "v1".into(),
            plural,
            namespaced: true,
            short_names: Vec::new(),
        }
    }

    /// Whether kubectl would take `word` for this resource: a kind, plural or short name, with or without
    /// (part of) its group.
    pub fn answers_to(&self, word: &str) -> bool {
        let word = word.to_lowercase();
        let (name, group) = word.split_once('.').unwrap_or((&word, ""));
        let group = group.strip_prefix(&format!("{}.", self.version)).unwrap_or(group);
        let named = self.kind.eq_ignore_ascii_case(name)
            || self.plural == name
            || self.short_names.iter().any(|short| short == name);
        named && (group.is_empty() || self.group == group || self.group.starts_with(&format!("{group}.")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn resources_answer_to_the_names_kubectl_takes() {
        let widget =
            Resource { short_names: vec!["wd".into()], ..Resource::guessed(Kind::new("tools.example.com", "Widget")) };
        for word in ["wd", "Widget", "widgets.tools", "widgets.v1.tools.example.com"] {
            assert!(widget.answers_to(word), "{word}");
        }
        assert!(!widget.answers_to("widgets.other.example.com"));
    }

    #[test]
    fn plurals_follow_kubernetes() {
        let plurals = ["ClusterPolicy", "StorageClass", "Endpoints", "Gateway"]
            .map(|name| Resource::guessed(Kind::new("", name)).plural);
        assert_eq!(plurals, ["clusterpolicies", "storageclasses", "endpoints", "gateways"]);
    }
}
