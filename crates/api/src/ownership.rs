//! What `owner` answers: who owns an object, and so through whom it may be changed.

use std::fmt;

use objects::ObjectRef;
use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use crate::Gap;
use crate::kinds::APPLICATION;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    Argocd,
    Flux,
    Helm,
    Operator,
    Mco,
    Manual,
    Unknown,
}

impl Method {
    pub fn as_str(self) -> &'static str {
        match self {
            Method::Argocd => "argocd",
            Method::Flux => "flux",
            Method::Helm => "helm",
            Method::Operator => "operator",
            Method::Mco => "mco",
            Method::Manual => "manual",
            Method::Unknown => "unknown",
        }
    }

    /// How a change to what the owner declares is made.
    pub fn route(self) -> Route {
        match self {
            Method::Argocd | Method::Flux => Route::Git,
            Method::Manual => Route::Direct,
            Method::Unknown => Route::Person,
            Method::Helm | Method::Operator | Method::Mco => Route::Through(self),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Owner {
    pub method: Method,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The owning object: an Application, a CSV, a custom resource, a pool.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub object: Option<ObjectRef>,
    /// The repository's URL.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// The folder or chart in it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// The evidence, in words.
    pub reason: String,
}

impl Owner {
    pub fn new(method: Method, object: Option<ObjectRef>, reason: impl Into<String>) -> Self {
        let name = object.as_ref().map(|object| object.name.to_string());
        Owner { method, name, object, source: None, path: None, reason: reason.into() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct ChainLink {
    #[serde(flatten)]
    pub object: ObjectRef,
    /// What ties the link before it to this one. Empty for the first.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub via: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Ownership {
    pub object: ObjectRef,
    pub owner: Owner,
    /// From the object up to its last owner.
    pub chain: Vec<ChainLink>,
    pub route: Route,
    pub gaps: Vec<Gap>,
}

impl Ownership {
    /// The same with each object under another identity, such as the one that it has outside its cluster.
    pub fn renamed(mut self, rename: impl Fn(&ObjectRef) -> ObjectRef) -> Self {
        let links = self.chain.iter_mut().map(|link| &mut link.object);
        links.chain([&mut self.object]).chain(&mut self.owner.object).for_each(|id| *id = rename(id));
        self
    }

    /// Says where to make a change to the object. `what` is that change, and starts in lower case.
    pub fn advice(&self, what: &str) -> (Route, String) {
        let owner = &self.owner;
        let is_in_git = self.chain.get(1).is_some_and(|link| link.object.as_kind() == APPLICATION);
        match (owner.method, &owner.object, &owner.name) {
            (Method::Argocd | Method::Flux, ..) => (Route::Git, format!("In Git, {what}")),
            (Method::Mco, ..) if is_in_git => (Route::Git, format!("In Git, {what}")),
            (Method::Helm, _, release) => (
                self.route,
                format!("With an upgrade of Helm release {}, {what}", release.as_deref().unwrap_or_default()),
            ),
            (Method::Operator, Some(operator), _) => (self.route, format!("Through {operator}, which owns it, {what}")),
            (Method::Unknown, _, Some(manager)) => (self.route, format!("Through {manager}, which manages it, {what}")),
            (Method::Manual, ..) => (Route::Direct, objects::text::capitalised(what)),
            _ => (self.route, format!("Where {} {} is declared, {what}", self.object.kind, self.object.name)),
        }
    }
}

/// Who or what makes the change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, JsonSchema)]
#[schemars(with = "String")]
pub enum Route {
    Direct,
    Git,
    #[default]
    Person,
    Through(Method),
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Route::Direct => "direct",
            Route::Git => "git",
            Route::Person => "person",
            Route::Through(method) => method.as_str(),
        })
    }
}

impl Serialize for Route {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
