//! One Kubernetes object and its identity.

use std::fmt;
use std::ops::Deref;

use compact_str::CompactString;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Kind, Value};

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub struct ObjectRef {
    /// The name of the object's cluster. It is empty for the cluster at hand, and so within one snapshot.
    #[serde(default, skip_serializing_if = "CompactString::is_empty")]
    #[schemars(with = "String")]
    pub cluster: CompactString,
    #[schemars(with = "String")]
    pub group: CompactString,
    #[schemars(with = "String")]
    pub kind: CompactString,
    /// Empty for a cluster-scoped object.
    #[schemars(with = "String")]
    pub namespace: CompactString,
    #[schemars(with = "String")]
    pub name: CompactString,
}

impl ObjectRef {
    pub fn new(kind: Kind<'_>, namespace: &str, name: &str) -> Self {
        ObjectRef {
            cluster: CompactString::default(),
            group: kind.group.into(),
            kind: kind.name.into(),
            namespace: namespace.into(),
            name: name.into(),
        }
    }

    /// The same object, as it is named from outside its cluster.
    pub fn in_cluster(&self, cluster: &str) -> Self {
        ObjectRef { cluster: cluster.into(), ..self.clone() }
    }

    pub fn as_kind(&self) -> Kind<'_> {
        Kind::new(&self.group, &self.kind)
    }

    /// `namespace/name`, or the bare name of a cluster-scoped object.
    pub fn path(&self) -> String {
        if self.namespace.is_empty() { self.name.to_string() } else { format!("{}/{}", self.namespace, self.name) }
    }
}

impl fmt::Display for ObjectRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind, self.path())?;
        if self.cluster.is_empty() { Ok(()) } else { write!(f, " on cluster {}", self.cluster) }
    }
}

/// An object cut down to the fields that refloat uses. Only [`crate::reduce`] makes one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Object {
    pub(crate) id: ObjectRef,
    pub(crate) body: Value,
}

impl Deref for Object {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.body
    }
}

impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.id.fmt(f)
    }
}

impl Object {
    pub fn id(&self) -> &ObjectRef {
        &self.id
    }

    /// A copy for the snapshot of another cluster, in which its own has this name.
    pub fn in_cluster(&self, cluster: &str) -> Self {
        Object { id: self.id.in_cluster(cluster), body: self.body.clone() }
    }

    pub fn uid(&self) -> &str {
        self.str("metadata.uid")
    }

    /// Shares equal parts with a neighbour to save memory. Replicas follow each other in a list, and are mostly alike.
    pub fn share_with(&mut self, neighbour: &Object) {
        self.body.share_with(&neighbour.body);
    }

    pub fn kind(&self) -> Kind<'_> {
        self.id.as_kind()
    }

    pub fn namespace(&self) -> &str {
        &self.id.namespace
    }

    pub fn name(&self) -> &str {
        &self.id.name
    }

    /// `Kind name`, for sentences in which the namespace is understood.
    pub fn title(&self) -> String {
        format!("{} {}", self.id.kind, self.id.name)
    }

    pub fn labels(&self) -> &Value {
        self.at("metadata.labels")
    }

    pub fn label(&self, key: &str) -> Option<&str> {
        Some(self.labels().get(key)).filter(|value| !value.is_null()).map(Value::as_str)
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        Some(self.at("metadata.annotations").get(key)).filter(|value| !value.is_null()).map(Value::as_str)
    }

    pub fn created(&self) -> Option<Timestamp> {
        self.time("metadata.creationTimestamp")
    }

    pub fn deleted(&self) -> Option<Timestamp> {
        self.time("metadata.deletionTimestamp")
    }

    pub fn is_terminating(&self) -> bool {
        self.has("metadata.deletionTimestamp")
    }

    pub fn finalizers(&self) -> impl Iterator<Item = &str> + Clone {
        self.strings("metadata.finalizers")
    }

    pub fn owner_references(&self) -> &[Value] {
        self.list("metadata.ownerReferences")
    }

    /// The reference to the object's controller, or failing that to its first owner.
    pub fn main_owner_reference(&self) -> Option<&Value> {
        let references = self.owner_references();
        references.iter().find(|reference| reference.flag("controller")).or(references.first())
    }

    pub fn phase(&self) -> &str {
        self.str("status.phase")
    }

    /// Whether the controller has yet to see the present spec.
    pub fn is_unobserved(&self) -> bool {
        let (seen, present) = (self.int("status.observedGeneration"), self.int("metadata.generation"));
        seen.zip(present).is_some_and(|(seen, present)| seen < present)
    }

    pub fn conditions(&self) -> impl Iterator<Item = Condition<'_>> {
        self.list("status.conditions").iter().map(Condition)
    }

    pub fn condition(&self, name: &str) -> Option<Condition<'_>> {
        self.conditions().find(|condition| condition.name() == name)
    }

    /// The condition, if its status is `True`.
    pub fn when(&self, name: &str) -> Option<Condition<'_>> {
        self.condition(name).filter(|condition| condition.is_true())
    }

    /// The condition, if its status is `False`.
    pub fn when_not(&self, name: &str) -> Option<Condition<'_>> {
        self.condition(name).filter(|condition| condition.status().eq_ignore_ascii_case("false"))
    }
}

/// One entry of `status.conditions`.
#[derive(Clone, Copy, Debug)]
pub struct Condition<'a>(&'a Value);

impl<'a> Condition<'a> {
    pub fn name(self) -> &'a str {
        self.0.str("type")
    }

    pub fn status(self) -> &'a str {
        self.0.str("status")
    }

    pub fn is_true(self) -> bool {
        self.0.flag("status")
    }

    pub fn reason(self) -> &'a str {
        self.0.str("reason")
    }

    pub fn message(self) -> &'a str {
        self.0.str("message")
    }

    /// The message, or failing that the reason or the type.
    pub fn explanation(self) -> &'a str {
        self.0.text("message").or(self.0.text("reason")).unwrap_or(self.name())
    }

    pub fn since(self) -> Option<Timestamp> {
        self.0.time("lastTransitionTime")
    }

    pub fn updated(self) -> Option<Timestamp> {
        self.0.time("lastUpdateTime")
    }
}
