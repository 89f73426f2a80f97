//! The gates that a release sets before the next minor update, and an administrator's acknowledgements of them.

use analysis::reduction::{Derived, DerivedFor};
use analysis::upgrade::Upgrade;
use analysis::{Context, Lookup};
use api::readiness::Release;
use objects::mask::scrub;
use objects::{Object, Value};

use crate::kubernetes::CONFIG_MAP;

const GATES_AT: (&str, &str) = ("openshift-config-managed", "admin-gates");
pub(super) const ACKS_AT: (&str, &str) = ("openshift-config", "admin-acks");

/// The text of each gate, or the gates that are acknowledged. Nothing else is kept of the two ConfigMaps.
pub(crate) const GATES: Derived = Derived {
    name: "gates",
    subjects: DerivedFor::Kind(CONFIG_MAP),
    value: |map| {
        let entries = map.get("data").as_map().iter().filter(|(name, _)| name.starts_with("ack-"));
        match (map.namespace(), map.name()) {
            GATES_AT => {
                Value::map(entries.map(|(name, text)| (name.clone(), scrub(text.as_str()).as_ref().into())).collect())
            }
            ACKS_AT => entries.filter(|(_, value)| value.as_str() == "true").map(|(name, _)| name).collect(),
            _ => Value::Null,
        }
    },
};

pub(super) struct Gate<'a> {
    pub(super) map: &'a Object,
    pub(super) name: &'a str,
    pub(super) text: &'a str,
}

/// The gates that are known to lack their acknowledgement. A gate applies to the minor version in its name, which is
/// the one that the cluster leaves.
pub(super) fn closed<'a>(cx: &Context<'a>, upgrade: &Upgrade, from: &Release) -> Vec<Gate<'a>> {
    let read = |(namespace, name)| match upgrade.is_minor() {
        Some(false) => Lookup::Unknown,
        _ => upgrade.whole(cx, CONFIG_MAP, namespace, name),
    };
    let Some(map) = read(GATES_AT).found() else { return Vec::new() };
    let prefix = format!("ack-{}.{}-", from.major, from.minor);
    let applying = map.at("refloat.gates").as_map().iter().filter(|(name, _)| name.starts_with(&prefix));
    let mut gates: Vec<Gate<'a>> = applying.map(|(name, text)| Gate { map, name, text: text.as_str() }).collect();
    if !gates.is_empty() {
        match read(ACKS_AT) {
            Lookup::Found(acks) => gates.retain(|gate| acks.strings("refloat.gates").all(|name| name != gate.name)),
            Lookup::Absent => {}
            Lookup::Unknown => gates.clear(),
        }
    }
    gates
}
