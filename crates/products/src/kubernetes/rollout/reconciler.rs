//! What is known of a tree that is reconciled all the time, as by Flux, and not synced in phases and waves.

use std::collections::BTreeMap;
use std::sync::Arc;

#[derive(Clone, Debug, Default)]
pub struct Reconciler {
    /// Whether the root is all that a cluster is given, so that what the tree lacks is not on the cluster either.
    pub is_cluster: bool,
    /// The files that declare each object anywhere in the repository, by the object's kind and name.
    pub declared: Arc<BTreeMap<String, Vec<String>>>,
    /// Whether a folder of the repository could not be built, so that any object of `declared` may be in the tree.
    pub has_unread_folder: bool,
    /// Whether the tree has a part that could hold any object, such as another repository of the same owner.
    pub has_unread_repository: bool,
    pub variables: Vec<VariableUse>,
}

/// A field whose variables do not give what was meant.
#[derive(Clone, Debug)]
pub struct VariableUse {
    /// The index of the app, and of the manifest in it.
    pub place: (usize, usize),
    pub pointer: String,
    pub fault: VariableFault,
}

#[derive(Clone, Debug)]
pub enum VariableFault {
    /// No source of the app sets the variable. `hint` is empty, or suggests a similar name.
    Unset {
        name: String,
        hint: String,
    },
    /// Other apps set the variable, but this one substitutes none.
    NotSubstituted {
        name: String,
    },
    InvalidName {
        name: String,
    },
    Malformed,
    /// With the value filled in, the object is no valid YAML.
    BreaksYaml,
}
