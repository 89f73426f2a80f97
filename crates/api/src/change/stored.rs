//! All the records that a cluster holds.

use objects::ObjectRef;

use super::{Hold, Journal, Stack, Teardown, UnusableRecord, Upgrade};

/// The records of the state namespace.
#[derive(Clone, Debug, Default)]
pub struct Stored {
    pub holds: Vec<Hold>,
    pub journals: Vec<Journal>,
    pub stacks: Vec<Stack>,
    pub teardowns: Vec<Teardown>,
    pub upgrades: Vec<Upgrade>,
    pub silences: Vec<crate::silence::Silence>,
    /// The ConfigMaps that could not be used, each with the reason.
    pub unusable: Vec<(ObjectRef, UnusableRecord)>,
}
