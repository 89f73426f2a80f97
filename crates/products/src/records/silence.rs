//! What is kept of a silence that the cluster stores.

use analysis::reduction::{Derived, DerivedFor};
use api::change::{RECORD_LABEL, Record};
use api::silence::Silence;
use objects::mask::mask;
use objects::{Object, Value};

use crate::kubernetes::CONFIG_MAP;

pub(super) const SILENCE: Derived =
    Derived { name: "silence", subjects: DerivedFor::Kind(CONFIG_MAP), value: |one| read(one).unwrap_or_default() };

/// A record that cannot be used silences nothing.
fn read(config_map: &Object) -> Option<Value> {
    config_map.label(RECORD_LABEL).filter(|kind| *kind == Silence::KIND)?;
    let mut silence = Silence::from_config_map(&serde_json::to_value(&**config_map).ok()?).ok()?;
    silence.reason = mask(&silence.reason).into_owned();
    serde_json::to_value(silence).and_then(serde_json::from_value).ok()
}
