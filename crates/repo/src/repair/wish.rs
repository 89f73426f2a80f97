//! What is asked of an edit, and an attempt at it.

use std::path::PathBuf;
use std::sync::Arc;

use objects::field::{FieldPath, is_same, is_scalar, scalars};
use objects::{ObjectRef, Value};

use super::rendered::Objects;
use crate::Draft;

/// The index of a root, and of an app in its tree.
pub type AppId = (usize, usize);

/// An app as it was at an earlier commit.
pub struct Past {
    pub(super) draft: Draft,
    pub objects: Objects,
}

/// A field of a rendered object, and the value that it is to have.
#[derive(Clone)]
pub struct Wish {
    pub app: AppId,
    pub object: ObjectRef,
    /// Empty for an object that is to be added.
    pub field: FieldPath,
    /// Null removes the field.
    pub value: Value,
    /// Whether the field may take the value along with another, and need not.
    pub is_optional: bool,
    /// The commit that the value is from. Its lines may be put back as they were.
    pub past: Option<Arc<Past>>,
}

/// The new text of each file that an attempt changes or adds. The first file has the edit proper.
pub(super) type Rewrite = Vec<(PathBuf, String)>;

/// The number of the first line in which two texts differ.
pub(super) fn first_change(old: &str, new: &str) -> usize {
    old.lines().zip(new.lines()).take_while(|(old, new)| old == new).count() + 1
}

impl Wish {
    pub fn new(app: AppId, object: &ObjectRef, field: FieldPath, value: Value) -> Self {
        Wish { app, object: object.clone(), field, value, is_optional: false, past: None }
    }

    pub fn is_addition(&self) -> bool {
        self.field.0.is_empty()
    }

    pub(super) fn is_met_in(&self, body: &Value) -> bool {
        let now = self.field.get(body);
        is_same(now, &self.value) || (self.value.is_null() && !is_scalar(now) && now.size() == 1)
    }

    /// Whether a rendered object is the one to add. An overlay may have given it labels, and put words around its name.
    pub(super) fn is_added_as(&self, id: &ObjectRef, body: &Value) -> bool {
        let fits = |(field, wanted): (FieldPath, &Value)| match field.to_string().as_str() {
            "metadata.name" | "roleRef.name" => field.get(body).as_str().contains(wanted.as_str()),
            _ => is_same(field.get(body), wanted),
        };
        self.is_addition() && id.as_kind() == self.object.as_kind() && scalars(&self.value).into_iter().all(fits)
    }

    pub fn is_met(&self, objects: &Objects) -> bool {
        match self.is_addition() {
            true => objects.iter().any(|(id, body)| self.is_added_as(id, body)),
            false => objects.0.get(&self.object).is_some_and(|body| self.is_met_in(body)),
        }
    }
}
