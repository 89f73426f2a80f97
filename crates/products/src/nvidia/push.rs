//! What NVIDIA's operators do when a push changes a driver.

use crate::kubernetes::push::{Change, Effect, Foresees, OBJECTS};

pub(super) const EFFECTS: Foresees = Foresees(|change| Vec::from_iter(driver(change)));

fn driver(change: &Change<'_>) -> Option<Effect> {
    let kind = change.kind();
    let (noun, path) = match (kind.group, kind.name) {
        ("nvidia.com", "ClusterPolicy") => ("GPU", "spec.driver.version"),
        ("nvidia.com", "NVIDIADriver") => ("GPU", "spec.version"),
        ("mellanox.com", "NicClusterPolicy") => ("network", "spec.ofedDriver.version"),
        _ => return None,
    };
    let step = change.step(path)?;
    let text =
        format!("Takes the {noun} driver of {OBJECTS} {step}. The pods that use it must leave each node in turn");
    Some(Effect::disruptive("driver", text))
}
