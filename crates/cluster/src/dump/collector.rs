//! Gathers documents into a snapshot, and keeps track of what a dump does and does not prove.

use std::borrow::Cow;
use std::collections::BTreeSet;

use analysis::logs::{Source, TAIL_BYTES};
use analysis::{Facts, Snapshot};
use api::{API_VERSION, Gap};
use jiff::Timestamp;
use objects::{GroupKind, Kind};
use products::kubernetes::{CONFIG_MAP, CRD, NAMESPACE, SECRET};

use super::budget::Budget;
use super::damage::Damage;
use super::document::Document;
use super::layout;
use super::wholes::Wholes;
use crate::{Error, stored};

/// Dumps hold a few chosen objects of these kinds, so seeing one says nothing about the rest.
const SAMPLED: [Kind<'static>; 4] = [CONFIG_MAP, CRD, NAMESPACE, SECRET];
const MAX_DAMAGE_REPORTS: usize = 100;

pub(super) struct Collector {
    snapshot: Snapshot,
    pub(super) budget: Budget,
    /// Each kind and namespace of which an undamaged file has shown an object.
    seen: BTreeSet<(GroupKind, String)>,
    /// The whole objects that health checks could judge, which may stand anywhere in the dump.
    wholes: Wholes,
    objects: usize,
    empty_lists: usize,
    snapshots: usize,
    /// What could not be read, each with its file's path.
    damage: Vec<(String, Damage)>,
}

impl Default for Collector {
    fn default() -> Self {
        let (budget, seen, damage) = Default::default();
        Collector {
            snapshot: Snapshot::new(products::registry()),
            budget,
            seen,
            wholes: Wholes::default(),
            objects: 0,
            empty_lists: 0,
            snapshots: 0,
            damage,
        }
    }
}

impl Collector {
    /// Runs `read` for one path that the user named. It is an error if that path yields no objects.
    pub(super) fn source(
        &mut self,
        name: &str,
        read: impl FnOnce(&mut Self) -> Result<(), Damage>,
    ) -> Result<(), Error> {
        let (objects, empty_lists, damaged) = (self.objects, self.empty_lists, self.damage.len());
        let refuse = |source| Err(Error::Dump { path: name.into(), source });
        if let Err(damage) = read(self) {
            return refuse(damage);
        }
        if self.snapshots > 1 || (self.snapshots == 1 && !self.seen.is_empty()) {
            return refuse(Damage::SnapshotAmongDumps);
        }
        if self.objects > objects {
            return Ok(());
        }
        match self.damage.drain(damaged..).next() {
            Some((path, damage)) if path == name => refuse(damage),
            Some((path, damage)) => refuse(Damage::InMember { path, source: damage.into() }),
            None if self.empty_lists == empty_lists => refuse(Damage::NoObjects),
            // An empty list is fine beside an earlier path that had objects.
            None if objects > 0 => Ok(()),
            None => refuse(Damage::OnlyEmptyLists),
        }
    }

    pub(super) fn damaged(&mut self, path: &str, damage: Damage) {
        self.damage.push((path.into(), damage));
    }

    /// Takes in all documents of one file.
    pub(super) fn file(&mut self, path: &str, documents: Vec<Result<Document, Damage>>) {
        let damaged = self.damage.len();
        let mut seen = BTreeSet::new();
        for document in documents {
            match document {
                Ok(document) => self.document(path, document, &mut seen),
                Err(why) => self.damaged(path, why),
            }
        }
        // If a dump shows an object of a kind in a namespace, that kind is taken to have been listed there. A damaged
        // file proves no such thing, since it may have lost objects.
        if self.damage.len() == damaged {
            self.seen.append(&mut seen);
        }
    }

    fn document(&mut self, path: &str, document: Document, seen: &mut BTreeSet<(GroupKind, String)>) {
        let is_snapshot =
            document.header.str("kind") == stored::KIND && document.header.str("apiVersion") == API_VERSION;
        if is_snapshot {
            match stored::facts(&document.header) {
                Ok(facts) => self.adopt(facts),
                Err(why) => return self.damaged(path, why.into()),
            }
        }
        if let Some((kind, namespace)) =
            document.item_kind().zip(layout::list_scope(path)).filter(|_| document.problems.is_empty())
        {
            self.snapshot.facts.mark_listed(kind, namespace);
        }
        self.empty_lists += usize::from(document.is_list && document.count == 0);
        self.objects += document.count - document.problems.len();
        for problem in document.problems {
            self.damaged(path, problem);
        }
        for (index, json) in document.wholes {
            if let Some(object) = document.objects.get(index) {
                self.wholes.add(object, json);
            }
        }
        for object in document.objects {
            if !is_snapshot && !SAMPLED.contains(&object.kind()) {
                seen.insert((object.kind().into(), object.namespace().to_owned()));
            }
            if let Some(file) = layout::in_must_gather(path) {
                self.snapshot.facts.files.add_object(&object, file);
            }
            self.snapshot.insert(object);
        }
    }

    fn adopt(&mut self, facts: Facts) {
        self.snapshots += 1;
        self.snapshot.facts = facts;
    }

    pub(super) fn captured(&mut self, time: Option<Timestamp>) {
        self.snapshot.facts.captured_at = self.snapshot.facts.captured_at.max(time);
    }

    pub(super) fn log(&mut self, path: &str, source: &Source, tail: &[u8]) {
        self.snapshot.facts.files.add_log(source, path);
        self.snapshot.add_log(source, &whole_lines(tail));
    }

    pub(super) fn finish(mut self) -> Snapshot {
        for (kind, namespace) in &self.seen {
            self.snapshot.facts.mark_listed(kind.as_kind(), namespace);
        }
        self.wholes.judge(&mut self.snapshot);
        let mut gaps: Vec<_> = self.damage.iter().map(|(path, damage)| Gap::new(path, damage.to_string())).collect();
        gaps.sort();
        if gaps.len() > MAX_DAMAGE_REPORTS {
            let more = gaps.split_off(MAX_DAMAGE_REPORTS).len();
            gaps.push(Gap::new(format!("{more} more files or objects"), "damaged"));
        }
        self.snapshot.facts.gaps.extend(gaps);
        self.snapshot
    }
}

/// The end of a log as text. If it was cut off, its first line goes, since that may begin in the middle of a secret.
fn whole_lines(tail: &[u8]) -> Cow<'_, str> {
    let line_end = tail.iter().position(|&byte| byte == b'\n').filter(|_| tail.len() >= TAIL_BYTES);
    String::from_utf8_lossy(tail.get(line_end.unwrap_or_default()..).unwrap_or_default())
}
