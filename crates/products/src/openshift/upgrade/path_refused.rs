use analysis::rules::{Check, Rule, Subjects};
use analysis::upgrade::Upgrade;
use analysis::{Context, Finding};

use super::release::{OPENSHIFT, compare, installed, is_within_reach};
use crate::openshift::kinds::CLUSTER_VERSION;

pub(super) const RULE: Rule = Rule {
    id: "upgrade-path-refused",
    title: "OpenShift cannot go to that version in one step",
    detects: "A version that is lower than the cluster's, or more than one minor version ahead. Going back to the \
              previous version within one minor version is a warning, since that alone is let through.",
    why: "The Cluster Version Operator refuses it. Older releases do not check, and do not support it either.",
    repair: "Update one minor version at a time. That holds between two EUS releases too.",
    subjects: Subjects::Every(&[CLUSTER_VERSION]),
    check: Check::Upgrade(|cx, upgrade| Vec::from_iter(check(cx, upgrade))),
};

fn check<'a>(cx: &Context<'a>, upgrade: &Upgrade) -> Option<Finding<'a>> {
    if upgrade.is_of(&OPENSHIFT) && upgrade.from.is_none() {
        upgrade.cannot_tell("the cluster's version", "no ClusterVersion gives it");
    }
    let ((object, from), to) = (installed(cx, upgrade)?, &upgrade.to);
    if is_within_reach(from, to) {
        return None;
    }
    let found = |summary: String| Finding::on(object, summary).field(object, "status.desired.version");
    if compare(to, from).is_gt() {
        let next = format!("{}.{}", from.major, from.minor.saturating_add(1));
        let summary = format!("the cluster cannot go from {from} to {to} in one step");
        return Some(found(summary).run(
            "Update one minor version at a time, and ask again before each",
            cx.refloat(&["diagnose", "--upgrade-to", &next]),
        ));
    }
    let mut history = object.list("status.history").iter().map(|entry| entry.str("version"));
    let previous = history.find(|version| *version != from.to_string());
    Some(match previous == Some(&to.to_string()) && to.series() == from.series() {
        true => found(format!("going back from {from} to {to} is let through, but is not supported"))
            .warning()
            .say("Prefer a later release that has the fix, and ask support before you go back"),
        false => found(format!("the cluster cannot go back from {from} to {to}"))
            .run("Choose one of the later versions that are on offer", cx.client(&["adm", "upgrade"])),
    })
}
