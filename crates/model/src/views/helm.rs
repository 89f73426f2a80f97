//! Helm's records of a release, of which only the labels are read.

use crate::kinds::SECRET;
use crate::readiness::is_helm_release;
use crate::{Object, Snapshot};

#[derive(Clone, Copy, Debug)]
pub struct HelmRevision<'a> {
    pub record: &'a Object,
    pub release: &'a str,
    pub number: u64,
    pub status: &'a str,
}

impl<'a> HelmRevision<'a> {
    pub fn of(record: &'a Object) -> Option<Self> {
        is_helm_release(record).then_some(())?;
        let number = record.label("version")?.parse().ok()?;
        Some(HelmRevision { record, release: record.label("name")?, number, status: record.label("status")? })
    }

    pub fn newest(snapshot: &'a Snapshot, namespace: &str, release: &str) -> Option<Self> {
        Self::history(snapshot, namespace, release).max_by_key(|revision| revision.number)
    }

    /// The number of the last revision before this one that Helm deployed.
    pub fn last_good(self, snapshot: &'a Snapshot) -> Option<u64> {
        Self::history(snapshot, self.record.namespace(), self.release)
            .filter(|older| older.number < self.number && matches!(older.status, "deployed" | "superseded"))
            .map(|older| older.number)
            .max()
    }

    fn history(snapshot: &'a Snapshot, namespace: &str, release: &str) -> impl Iterator<Item = Self> {
        snapshot.within(SECRET, namespace).filter_map(Self::of).filter(move |revision| revision.release == release)
    }
}
