//! Gathers documents into a snapshot, and keeps track of what a dump does and does not prove.

use std::collections::BTreeSet;
use std::io;

use jiff::Timestamp;
use model::kinds::{CONFIG_MAP, CRD, NAMESPACE, SECRET};
use model::{API_VERSION, Facts, Gap, GroupKind, Kind, Snapshot, clues};

use super::container::Budget;
use super::{Document, layout};
use crate::{Error, root_cause, stored};

/// Dumps hold a few chosen objects of these kinds, so seeing one says nothing about the rest.
const SAMPLED: [Kind<'static>; 4] = [CONFIG_MAP, CRD, NAMESPACE, SECRET];
const MAX_DAMAGE_REPORTS: usize = 100;

#[derive(Default)]
pub(super) struct Collector {
    snapshot: Snapshot,
    pub(super) budget: Budget,
    /// The kinds and namespaces of which the present file has shown an object.
    seen: BTreeSet<(GroupKind, String)>,
    objects: usize,
    empty_lists: usize,
    snapshots: usize,
    damage: Vec<Gap>,
}

impl Collector {
    /// Runs `read` for one path that the user named, which must yield something.
    pub(super) fn source(&mut self, name: &str, read: impl FnOnce(&mut Self) -> io::Result<()>) -> Result<(), Error> {
        let (objects, empty_lists, damaged) = (self.objects, self.empty_lists, self.damage.len());
        let refuse = |path: &str, why: String| Err(Error::Dump { path: path.into(), why });
        if let Err(error) = read(self) {
            return refuse(name, root_cause(&error));
        }
        if self.snapshots > 1 || (self.snapshots == 1 && !self.seen.is_empty()) {
            return refuse(name, "a snapshot cannot be read together with other dumps; name it alone".into());
        }
        match self.damage.get(damaged) {
            _ if self.objects > objects => Ok(()),
            Some(damage) if damage.what == name => refuse(name, damage.why.clone()),
            Some(damage) => refuse(name, format!("{}: {}", damage.what, damage.why)),
            None if self.empty_lists > empty_lists && objects > 0 => Ok(()),
            None if self.empty_lists > empty_lists => refuse(name, "it holds only empty lists".into()),
            None => refuse(
                name,
                "it holds no Kubernetes objects; expected a must-gather, a snapshot, or the output of `get -o yaml` \
                 or `-o json`"
                    .into(),
            ),
        }
    }

    pub(super) fn damaged(&mut self, path: &str, why: impl Into<String>) {
        self.damage.push(Gap::new(path, why));
    }

    /// Takes in all documents of one file.
    pub(super) fn file(&mut self, path: &str, documents: Vec<Result<Document, String>>) {
        let damaged = self.damage.len();
        let mut seen = BTreeSet::new();
        for document in documents {
            match document {
                Ok(document) => self.document(path, document, &mut seen),
                Err(why) => self.damaged(path, why),
            }
        }
        // A kind that a dump shows in a namespace is taken to have been listed there, unless something is lost.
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
                Err(why) => return self.damaged(path, why),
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
        for object in document.objects {
            if !is_snapshot && !SAMPLED.contains(&object.kind()) {
                seen.insert((object.kind().into(), object.namespace().to_owned()));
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

    pub(super) fn log(&mut self, key: String, tail: &[u8]) {
        self.snapshot.facts.clues.entry(key).or_default().extend(clues::find(&String::from_utf8_lossy(tail)));
    }

    pub(super) fn finish(mut self) -> Snapshot {
        for (kind, namespace) in &self.seen {
            self.snapshot.facts.mark_listed(kind.as_kind(), namespace);
        }
        self.damage.sort();
        if self.damage.len() > MAX_DAMAGE_REPORTS {
            let more = self.damage.split_off(MAX_DAMAGE_REPORTS).len();
            self.damage.push(Gap::new(format!("{more} more files or objects"), "damaged"));
        }
        self.snapshot.facts.gaps.extend(self.damage);
        self.snapshot
    }
}
