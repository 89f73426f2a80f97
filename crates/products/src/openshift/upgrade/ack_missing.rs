use analysis::rules::{Check, Rule, Subjects};
use analysis::upgrade::Upgrade;
use analysis::{Context, Finding};
use api::Risk;
use api::ownership::Route;
use objects::ObjectRef;

use super::gates::{ACKS_AT, Gate, closed};
use super::release::installed;
use crate::kubernetes::CONFIG_MAP;

pub(super) const RULE: Rule = Rule {
    id: "upgrade-ack-missing",
    title: "The minor update needs an administrator's acknowledgement",
    detects: "A gate for the cluster's minor version in the ConfigMap `admin-gates`, which is not set to `true` in \
              `admin-acks`. A patch update needs none.",
    why: "The Cluster Version Operator refuses the update. The gate names a change that only a person can check.",
    repair: "Do what the gate asks, and only then acknowledge it.",
    subjects: Subjects::Every(&[CONFIG_MAP]),
    check: Check::Upgrade(check),
};

fn check<'a>(cx: &Context<'a>, upgrade: &Upgrade) -> Vec<Finding<'a>> {
    let Some((_, from)) = installed(cx, upgrade) else { return Vec::new() };
    let acks = ObjectRef::new(CONFIG_MAP, ACKS_AT.0, ACKS_AT.1);
    let found = |Gate { map, name, text }: Gate<'a>| {
        let patch = serde_json::json!({"data": {name: "true"}}).to_string();
        Finding::on(
            cx.object(&acks).unwrap_or(map),
            format!("the update to {} needs the acknowledgement {name}", upgrade.to),
        )
        .one_per(name)
        .evidence(map, format!("data[{name}]"), if text.is_empty() { "no text" } else { text })
        .by(Route::Person, Risk::Safe)
        .run("Do what the gate asks, and then acknowledge it", cx.patch(&acks, &patch))
    };
    closed(cx, upgrade, from).into_iter().map(found).collect()
}
