use analysis::rules::{Check, Rule, Subjects};
use analysis::upgrade::Upgrade;
use analysis::{Context, Finding};
use objects::Value;
use objects::text::enumerate;

use super::release::{compare, installed, is_same, is_within_reach};
use crate::openshift::kinds::CLUSTER_VERSION;

pub(super) const RULE: Rule = Rule {
    id: "upgrade-not-recommended",
    title: "The version is not on offer, or only with a known risk",
    detects: "A version that is not among the ClusterVersion's available updates, or is a conditional update that is \
              not `Recommended` for this cluster. It is a warning, since the Cluster Version Operator lets it through.",
    why: "The path is untested or has a known fault, and `oc adm upgrade --to` refuses it without a further flag.",
    repair: "Choose a version that is on offer, or change to the channel that has this one.",
    subjects: Subjects::Every(&[CLUSTER_VERSION]),
    check: Check::Upgrade(|cx, upgrade| Vec::from_iter(check(cx, upgrade))),
};

fn check<'a>(cx: &Context<'a>, upgrade: &Upgrade) -> Option<Finding<'a>> {
    let ((object, from), to) = (installed(cx, upgrade)?, &upgrade.to);
    let is_it = |version: &str| version.parse().is_ok_and(|version| compare(&version, to).is_eq());
    let offered = || object.list("status.availableUpdates").iter().map(|update| update.str("version"));
    if !is_within_reach(from, to) || is_same(from, to) || offered().any(is_it) {
        return None;
    }
    let found = |summary: String| Finding::on(object, summary).warning();
    let list = cx.client(&["adm", "upgrade", "--include-not-recommended"]);
    let conditional =
        object.list("status.conditionalUpdates").iter().filter(|update| is_it(update.str("release.version")));
    if let Some(update) = conditional.max_by_key(|update| recommendation(update).flag("status")) {
        let (verdict, version) = (recommendation(update), update.str("release.version"));
        let risks = enumerate(update.list("risks").iter().map(|risk| risk.str("name")));
        let how = if verdict.str("status") == "False" { "is not recommended" } else { "may not be recommended" };
        return (!verdict.flag("status")).then(|| {
            found(format!(
                "the update to {version} {how} for this cluster: {}",
                verdict.text("message").unwrap_or(&risks)
            ))
            .evidence(object, "status.conditionalUpdates", format!("{version}, with the risks {risks}"))
            .run("Read about the risks, and accept them or choose another version", list)
        });
    }
    let (channel, failure) = (object.str("spec.channel"), object.when_not("RetrievedUpdates"));
    if channel.is_empty() || failure.is_some() {
        let why = failure.map_or("it has no channel", |failure| failure.explanation());
        return Some(
            found(format!("the cluster cannot tell whether the update to {to} is recommended: {why}"))
                .evidence(object, "spec.channel", if channel.is_empty() { "none" } else { channel })
                .with(failure, |finding, failure| finding.condition(object, failure))
                .say(format!(
                    "Look up the path from {from} to {to} in the update graph, or give the cluster a channel"
                )),
        );
    }
    let offers = Some(enumerate(offered())).filter(|offers| !offers.is_empty()).unwrap_or("none".into());
    // A channel such as stable-4.17 has no release of a later minor version.
    let (track, series) = channel.rsplit_once('-').unwrap_or_default();
    let is_behind = series.parse::<api::readiness::Release>().is_ok_and(|series| series.series() < to.series());
    Some(
        found(format!("version {to} is not on offer in the channel {channel}"))
            .evidence(object, "status.availableUpdates", offers)
            .when(is_behind, |finding| {
                let next = format!("{track}-{}.{}", to.major, to.minor);
                finding.run(
                    "Change to the channel of that minor version",
                    cx.client(&["adm", "upgrade", "channel", &next]),
                )
            })
            .run("Choose one of the versions that are on offer", list),
    )
}

fn recommendation(update: &Value) -> &Value {
    update.list("conditions").iter().find(|condition| condition.str("type") == "Recommended").unwrap_or(&Value::Null)
}
