use analysis::rules::{Check, Rule, Subjects};
use analysis::upgrade::Upgrade;
use analysis::{Context, Extension, Finding};
use objects::text::{mentions, names};
use objects::{Condition, Object};

use super::gates::closed;
use super::release::{OPENSHIFT, held_update, installed};
use crate::openshift::kinds::{CLUSTER_OPERATOR, CLUSTER_VERSION, POOL};
use crate::openshift::machine_config::Pool;
use crate::openshift::operators::update::Version;

pub(super) const RULE: Rule = Rule {
    id: "upgrade-held-back",
    title: "The platform says that it is not upgradeable",
    detects: "`Upgradeable=False` on a ClusterOperator, or on the ClusterVersion, for a reason that no other rule \
              reports. It is an error for a minor update, and `info` for a patch update.",
    why: "The Cluster Version Operator refuses a minor update meanwhile.",
    repair: "Do what the message asks.",
    subjects: Subjects::Every(&[CLUSTER_OPERATOR, CLUSTER_VERSION]),
    check: Check::Upgrade(check),
};

/// Tells whether a rule of another product reports what is behind an operator's `Upgradeable=False`.
pub(crate) struct ExplainsHold(pub(crate) fn(&Context<'_>, &Upgrade, Condition<'_>) -> bool);
impl Extension for ExplainsHold {}

fn check<'a>(cx: &Context<'a>, upgrade: &Upgrade) -> Vec<Finding<'a>> {
    if !upgrade.is_of(&OPENSHIFT) {
        return Vec::new();
    }
    let found = |object: &'a Object, hold: Condition<'a>, why: &str| {
        Finding::on(object, format!("{} holds back {}: {why}", object.title(), held_update(upgrade)))
            .severity(upgrade.if_minor())
            .since(hold.since())
            .condition(object, hold)
            .when(mentions(hold.reason(), &["adminack"]), |finding| {
                finding
                    .say("Do what the message asks, and acknowledge it in the ConfigMap admin-acks of openshift-config")
            })
            .when(!mentions(hold.reason(), &["adminack"]), |finding| finding.say("Do what the message asks"))
    };
    let holding = |operator: &'a Object| Some((operator, operator.when_not("Upgradeable")?));
    let holds: Vec<_> = upgrade.list(cx, CLUSTER_OPERATOR).into_iter().filter_map(holding).collect();
    let is_explained = |hold: Condition<'a>| {
        (hold.reason() == "DegradedPool" && cx.all(POOL).any(|pool| Pool(pool).degradation().is_some()))
            || cx.registry.extensions().any(|ExplainsHold(explains)| explains(cx, upgrade, hold))
    };
    let own = holds.iter().filter(|(_, hold)| !is_explained(*hold));
    let mut findings: Vec<_> = own.map(|&(operator, hold)| found(operator, hold, hold.explanation())).collect();

    let Some((version, from)) = installed(cx, upgrade) else { return findings };
    let Some(hold) = version.when_not("Upgradeable") else { return findings };
    let gates = closed(cx, upgrade, from);
    let has_overrides = version.list("spec.overrides").iter().any(|one| one.flag("unmanaged"));
    let is_reported = |reason: &str| {
        let is_of = |(operator, own): &(&Object, Condition<'_>)| {
            reason.contains(own.explanation())
                || (mentions(reason, &["cluster operator"]) && names(reason, operator.name()))
        };
        let is_about_gates = hold.reason() == "AdminAckRequired" || gates.iter().any(|gate| reason.contains(gate.text));
        holds.iter().any(is_of)
            || (is_about_gates && !gates.is_empty())
            || (has_overrides && mentions(reason, &["overrides"]))
            || (Version(version).is_updating() && mentions(reason, &["already in progress"]))
    };
    let rest: Vec<&str> = reasons(hold).filter(|reason| !is_reported(reason)).collect();
    findings.extend((!rest.is_empty()).then(|| found(version, hold, &rest.join(" "))));
    findings
}

/// The ClusterVersion lists several reasons under a heading, each after an asterisk. Such lists may nest.
fn reasons(hold: Condition<'_>) -> impl Iterator<Item = &str> {
    let is_list = hold.explanation().contains("\n* ");
    let items = hold.explanation().split("\n* ").skip(usize::from(is_list)).map(str::trim);
    items.filter(move |item| !(is_list && item.ends_with(':')))
}
