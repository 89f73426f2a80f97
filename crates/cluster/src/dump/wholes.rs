//! Holds a dump's custom resources whole until its end, since the health checks that judge them may come last.

use std::collections::BTreeMap;

use analysis::Snapshot;
use api::Gap;
use objects::{Object, ObjectRef};

use crate::health_checks::Checks;

const MAX_MIB: usize = 128;

#[derive(Default)]
pub(super) struct Wholes {
    /// Each object as JSON, by its identity and resource version.
    held: BTreeMap<(ObjectRef, String), Box<[u8]>>,
    bytes: usize,
}

fn key(object: &Object) -> (ObjectRef, String) {
    (object.id().clone(), object.str("metadata.resourceVersion").into())
}

impl Wholes {
    pub(super) fn add(&mut self, object: &Object, json: Box<[u8]>) {
        self.bytes += json.len();
        if self.bytes <= MAX_MIB << 20 {
            self.held.insert(key(object), json);
        }
    }

    pub(super) fn judge(self, snapshot: &mut Snapshot) {
        let checks = Checks::of(snapshot);
        if checks.is_empty() {
            return;
        }
        if self.bytes > MAX_MIB << 20 {
            let why = format!("they were run on only the first {MAX_MIB} MiB of custom resources");
            snapshot.facts.gaps.insert(Gap::new("the cluster's health checks", why));
        }
        for (own, json) in self.held {
            let is_kept_version = snapshot.object(&own.0).is_some_and(|object| key(object) == own);
            if let (true, Ok(whole)) = (is_kept_version, serde_json::from_slice(&json))
                && let Some(mut object) = snapshot.remove(&own.0)
            {
                checks.judge(&whole, &mut object);
                snapshot.insert(object);
            }
        }
    }
}
