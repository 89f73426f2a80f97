//! Where in a must-gather each object and log lies.

use std::collections::BTreeMap;

use objects::{Object, ObjectRef};

use crate::logs::Source;

/// The files of a must-gather that its objects and logs were read from.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Files {
    /// Each with the resource version that the file has.
    pub(crate) objects: BTreeMap<ObjectRef, (Option<i64>, String)>,
    pub(crate) logs: BTreeMap<Source, String>,
}

impl Files {
    /// Of two files with one object, that with the newer version counts, whatever order they are read in.
    pub fn add_object(&mut self, object: &Object, path: &str) {
        let new = (object.int("metadata.resourceVersion"), path.to_owned());
        let known = self.objects.entry(object.id().clone()).or_default();
        if *known < new {
            *known = new;
        }
    }

    pub fn add_log(&mut self, source: &Source, path: &str) {
        self.logs.insert(source.clone(), path.into());
    }
}
