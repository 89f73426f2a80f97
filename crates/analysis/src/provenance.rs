//! Where a report comes from: which cluster, and which files of a must-gather.

use api::ClusterInfo;
use api::report::Evidence;
use objects::Object;
use objects::text::{between, brief};

use crate::finding::MAX_EVIDENCE_CHARACTERS;
use crate::logs::{Digest, Source};
use crate::{Extension, Inventory, Snapshot};

/// Tells which cluster a snapshot is of, unless it is not of this distribution. The lowest rank is asked first.
pub struct Identifies {
    pub rank: i8,
    pub identify: fn(&Snapshot) -> Option<ClusterInfo>,
}

impl Extension for Identifies {
    fn rank(&self) -> i8 {
        self.rank
    }
}

/// What is known of the snapshot's cluster, if anything.
pub fn identify(snapshot: &Snapshot) -> Option<ClusterInfo> {
    let known = snapshot.registry.extensions::<Identifies>().find_map(|one| (one.identify)(snapshot));
    let info = ClusterInfo { captured_at: snapshot.facts.captured_at, ..known.unwrap_or_default() };
    Some(info).filter(|info| *info != ClusterInfo::default())
}

/// The file in which a person finds this evidence.
pub(crate) fn file_of(inventory: &Inventory<'_>, evidence: &Evidence) -> Option<String> {
    let files = &inventory.facts.files;
    let object = inventory.object(&evidence.object).filter(|_| !files.objects.is_empty())?;
    let of_object = |object: &Object| files.objects.get(object.id()).map(|(_, path)| path.clone());
    if evidence.is_from_event() {
        let events = inventory.events_about(object);
        let reason = between(&evidence.field, "[", "]");
        let event = events.iter().find(|event| Some(event.str("reason")) == reason).or(events.first());
        return of_object(event?);
    }
    if evidence.is_from_log() {
        let first = Source::new(object.namespace(), object.name(), "", false);
        let is_own = |source: &Source| source.namespace == object.namespace() && source.pod == object.name();
        let own: Vec<_> = files.logs.range(first..).take_while(|(source, _)| is_own(source)).collect();
        let digest = |source: &Source| inventory.facts.logs.get(&source.key());
        let quoted = own.iter().find(|(source, _)| digest(source).is_some_and(|log| has_line(log, &evidence.value)));
        // A line that no log has is from a termination message, or is a known phrase of the pod's only log.
        let only = own.first().filter(|_| own.len() == 1 && !object.has("refloat.endings"));
        if let Some((_, path)) = quoted.or(only) {
            return Some((*path).clone());
        }
    }
    of_object(object)
}

/// Evidence is shortened, and the pod's own secrets are hidden in it, so only its start is compared.
fn has_line(log: &Digest, evidence: &str) -> bool {
    let start = evidence.split('…').next().unwrap_or_default();
    let mut lines = log.ending.iter().chain(&log.recurring).flat_map(|trouble| &trouble.lines).chain(&log.last_line);
    lines.any(|line| brief(line, MAX_EVIDENCE_CHARACTERS).starts_with(start))
}
