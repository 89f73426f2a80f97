//! The updates of the cluster, and the configurations that were rendered for its pools.

use std::collections::BTreeSet;

use analysis::Inventory;
use analysis::history::Chronicle;
use analysis::reduction::{Derived, DerivedFor};
use api::history::{Change, ChangeKind, ChangeState, Difference, How};
use objects::reduce::DERIVED;
use objects::{Object, Value, fingerprint};

use super::kinds::{CLUSTER_VERSION, MACHINE_CONFIG, POOL};
use super::machine_config::{McoNode, Pool};
use crate::kubernetes::{NODE, Node};

pub(super) const CHRONICLE: Chronicle = Chronicle {
    own: |inventory, object| match object.kind() {
        CLUSTER_VERSION => updates(object),
        POOL => configurations(inventory, object),
        _ => Vec::new(),
    },
    around,
    want: |inventory, namespace| {
        if namespace.is_empty() && inventory.has_any(POOL) {
            inventory.want_if_served(MACHINE_CONFIG, "");
        }
    },
};

pub(super) const RENDERED: Derived =
    Derived { name: "rendered", subjects: DerivedFor::Kind(MACHINE_CONFIG), value: rendered_parts };

/// A fingerprint of each file, unit and setting of a rendered configuration. Files hold pull secrets and keys.
fn rendered_parts(config: &Object) -> Value {
    if !config.name().starts_with("rendered-") || config.has(DERIVED) {
        return Value::Null;
    }
    let files = config.list("spec.config.storage.files").iter().map(|one| (format!("file {}", one.str("path")), one));
    let units = config.list("spec.config.systemd.units").iter().map(|one| (format!("unit {}", one.str("name")), one));
    let settings = ["osImageURL", "kernelArguments", "kernelType", "extensions", "fips", "config.passwd"];
    let settings = settings.map(|path| (path.to_owned(), config.get("spec").at(path)));
    let parts = files.chain(units).chain(settings).filter(|(_, value)| !value.is_null());
    Value::map(parts.map(|(name, value)| (name.as_str().into(), fingerprint::of(&name, value))).collect())
}

fn differences(old: &Object, new: &Object) -> Vec<Difference> {
    let (old, new) = (old.at("refloat.rendered"), new.at("refloat.rendered"));
    let names: BTreeSet<_> = old.as_map().iter().chain(new.as_map()).map(|(name, _)| name.as_str()).collect();
    let differing = names.into_iter().filter(|name| !old.is_null() && !new.is_null() && old.get(name) != new.get(name));
    differing.map(|name| Difference::new(name, How::of(!old.get(name).is_null(), !new.get(name).is_null()))).collect()
}

fn updates(version: &Object) -> Vec<Change> {
    let history = version.list("status.history");
    let change = |(index, entry): (usize, &Value)| {
        let from = history.get(index + 1).and_then(|older| older.text("version"));
        let update = Change::new(ChangeKind::ClusterUpdate, version.id(), entry.time("startedTime")?);
        // An older entry that is partial was given up for the next.
        let if_partial = if index == 0 { ChangeState::Unfinished } else { ChangeState::Failed };
        let state = (entry.str("state") != "Completed").then_some(if_partial);
        Some(Change { ended: entry.time("completionTime"), state, ..update.between(from, entry.text("version")) })
    };
    history.iter().enumerate().filter_map(change).collect()
}

fn configurations<'a>(inventory: &Inventory<'a>, pool: &'a Object) -> Vec<Change> {
    let mut rendered: Vec<&Object> = inventory.dependents(pool).to_vec();
    rendered.retain(|config| config.kind() == MACHINE_CONFIG && config.name().starts_with("rendered-"));
    rendered.sort_by_key(|config| config.created());
    let change = |from: Option<&str>, to: Option<&str>, at| {
        let [old, new] = [from, to].map(|name| inventory.get(MACHINE_CONFIG, "", name?));
        let differences = old.zip(new).map(|(old, new)| differences(old, new)).unwrap_or_default();
        Change { differences, ..Change::new(ChangeKind::MachineConfig, pool.id(), at).between(from, to) }
    };
    let (mut changes, mut previous) = (Vec::new(), None);
    for config in rendered {
        let from = previous.replace(config.name());
        changes.extend(config.created().map(|at| change(from, Some(config.name()), at)));
    }
    let (target, reached) = (pool.text("spec.configuration.name"), pool.text("status.configuration.name"));
    let since = |condition| pool.when(condition).and_then(|condition| condition.since());
    // The target was not read, or is an old configuration to which the pool has gone back.
    if target.is_some() && target != previous {
        let at = if target == reached { None } else { since("Updating") };
        changes.extend(at.map(|at| change(reached, target, at)));
    }
    if let Some(latest) = changes.last_mut().filter(|latest| latest.to.as_deref() == target) {
        latest.state = (Pool(pool).has_work() && target != reached).then_some(ChangeState::Unfinished);
    }
    changes
}

/// A cluster update replaces all of the platform, and a new configuration drains and reboots a pool's nodes.
fn around<'a>(inventory: &Inventory<'a>, object: &'a Object) -> Vec<Change> {
    let is_node = object.kind() == NODE;
    let is_platform = is_node
        || object.namespace().starts_with("openshift-")
        || (object.namespace().is_empty() && object.kind().group.ends_with(".openshift.io"));
    let mut changes: Vec<_> = inventory.all(CLUSTER_VERSION).filter(|_| is_platform).flat_map(updates).collect();
    if let Some(pool) = is_node.then(|| Node(object).pool(inventory)).flatten() {
        changes.extend(configurations(inventory, pool.0));
    }
    // The install is no change to a cluster.
    changes.retain(|change| change.from.is_some());
    changes
}
