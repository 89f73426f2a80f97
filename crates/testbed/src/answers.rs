//! Keeps the answers to a stand-in's reads until etcd reports a change to their resource, as an informer would.
//!
//! Stand-ins read all that they care about in each pass. Without this, that is most of the work of a test.

use std::collections::HashMap;

use anyhow::Result;
use serde_json::Value;

use crate::changes::Changes;

/// The resources whose keys in etcd do not hold their plural.
const STORED_UNDER_OTHER_NAMES: [&str; 3] = ["ingresses", "nodes", "replicationcontrollers"];

pub(crate) struct Answers {
    changes: Changes,
    /// By the resource's plural, and then by the path. `None` is a 404.
    kept: HashMap<String, HashMap<String, Option<Value>>>,
}

impl Answers {
    pub(crate) fn new(etcd_url: &str) -> Result<Self> {
        Ok(Answers { changes: Changes::watch(etcd_url)?, kept: HashMap::new() })
    }

    /// The answer that is kept for `path`, or else that of `ask`. A change that is made meanwhile is reported later,
    /// and then discards it.
    pub(crate) fn read(
        &mut self,
        plural: &str,
        path: &str,
        ask: impl FnOnce() -> Result<Option<Value>>,
    ) -> Result<Option<Value>> {
        match self.changes.take_keys() {
            Some(keys) => keys.iter().for_each(|key| self.note_change(key)),
            None => self.kept.clear(),
        }
        if let Some(answer) = self.kept.get(plural).and_then(|answers| answers.get(path)) {
            return Ok(answer.clone());
        }
        let answer = ask()?;
        // A list is missing for a moment after its kind has been defined, and nothing is written when that ends.
        if !STORED_UNDER_OTHER_NAMES.contains(&plural) && (answer.is_some() || !path.ends_with(plural)) {
            self.kept.entry(plural.into()).or_default().insert(path.into(), answer.clone());
        }
        Ok(answer)
    }

    /// Forgets the resources that a key of etcd or a path of the API may be about.
    pub(crate) fn note_change(&mut self, key: &str) {
        if key.contains("/customresourcedefinitions") {
            self.kept.clear();
        }
        key.split(['/', '?']).for_each(|part| drop(self.kept.remove(part)));
    }
}
