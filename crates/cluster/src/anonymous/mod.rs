//! Replaces the host names, addresses and domains of a snapshot, each with the same stand-in wherever it occurs.
//!
//! Stand-ins are running numbers, so nothing can be worked out from them. The snapshot is read twice: once to learn
//! which names are private, and once to replace them, also where they are only a part of another name.

mod addresses;
mod domains;
mod hosts;
mod public;

use analysis::{Facts, Snapshot};
use objects::Value;
use objects::reduce::{Malformed, Storing};

use addresses::Addresses;
use domains::Domains;
use hosts::Hosts;

/// A part of the snapshot could not be read back once its names had been replaced.
#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error(transparent)]
    Facts(#[from] serde_json::Error),
    #[error(transparent)]
    Object(#[from] Malformed),
}

pub fn anonymize(snapshot: &Snapshot) -> Result<Snapshot, Unreadable> {
    // A context is named after its server and its user.
    let facts = serde_json::to_value(Facts { context: None, ..snapshot.facts.clone() })?;
    let facts: Value = serde_json::from_value(facts)?;
    let mut storing = Storing::default();
    let items: Vec<Value> = snapshot.objects().map(|object| storing.prepare(object)).collect();

    let (mut addresses, mut domains, mut hosts) = (Addresses::default(), Domains::new(snapshot), Hosts::default());
    for name in hosts::machine_names(snapshot) {
        hosts.add_machine(name);
        domains.learn_machine(name);
    }
    hosts.add_cluster_of(snapshot);
    for value in items.iter().chain([&facts]) {
        visit(value, "", &mut |key, text| {
            addresses.learn(text);
            domains.learn(key, text);
            hosts.learn(key, text);
        });
    }
    let hosts = hosts.numbered();
    let mut replace = |text: &str| {
        let text = domains.replace(&addresses.replace(text), |label| hosts.occurs_in(label));
        hosts.replace(&text)
    };

    let mut anonymous = Snapshot::new(snapshot.registry);
    anonymous.facts = serde_json::from_value(serde_json::to_value(rewrite(&facts, &mut replace))?)?;
    anonymous.facts.layers = snapshot.facts.layers.clone();
    for item in &items {
        let object = snapshot.registry.reduce_stored(rewrite(item, &mut replace))?;
        object.into_iter().for_each(|object| anonymous.insert(object));
    }
    Ok(anonymous)
}

/// Calls `see` with each text and the key that it stands under, and with each key itself under the empty key.
fn visit(value: &Value, key: &str, see: &mut impl FnMut(&str, &str)) {
    match value {
        Value::Text(text) => see(key, text),
        Value::List(items) => items.iter().for_each(|item| visit(item, key, see)),
        Value::Map(entries) => {
            for (key, inner) in entries.iter() {
                see("", key);
                visit(inner, key, see);
            }
        }
        _ => {}
    }
}

fn rewrite(value: &Value, replace: &mut impl FnMut(&str) -> String) -> Value {
    match value {
        Value::Text(text) => replace(text).as_str().into(),
        Value::List(items) => Value::List(items.iter().map(|item| rewrite(item, replace)).collect()),
        Value::Map(entries) => {
            Value::map(entries.iter().map(|(key, inner)| (replace(key).into(), rewrite(inner, replace))).collect())
        }
        other => other.clone(),
    }
}
