use analysis::rules::{Check, Rule, Subjects};
use analysis::upgrade::Upgrade;
use analysis::{Context, Finding};
use objects::text::after;

use super::release::{compare, installed};
use crate::kubernetes::DEPLOYMENT;
use crate::openshift::kinds::CLUSTER_VERSION;
use crate::openshift::operators::update::Version;

pub(super) const RULE: Rule = Rule {
    id: "upgrade-version-failing",
    title: "The Cluster Version Operator could not carry out the update",
    detects: "A Cluster Version Operator without a ready pod, or one that has already failed to fetch or verify that \
              very release. `Failing` on the ClusterVersion is a warning, unless an operator accounts for it.",
    why: "The update does not begin, or stops at the manifest that cannot be applied today.",
    repair: "Follow the message. An ordinary diagnosis names the cause.",
    subjects: Subjects::Every(&[CLUSTER_VERSION]),
    check: Check::Upgrade(|cx, upgrade| Vec::from_iter(check(cx, upgrade))),
};

fn check<'a>(cx: &Context<'a>, upgrade: &Upgrade) -> Option<Finding<'a>> {
    let (object, _) = installed(cx, upgrade)?;
    let (version, to) = (Version(object), &upgrade.to);
    let operator = cx.get(DEPLOYMENT, "openshift-cluster-version", "cluster-version-operator");
    let finding = if let Some(operator) = operator.filter(|operator| operator.count("status.readyReplicas") == 0) {
        Finding::on(operator, "the Cluster Version Operator has no ready pod, so no update begins")
            .evidence(operator, "status.readyReplicas", "0")
            .when(operator.int("spec.replicas") == Some(0), |finding| {
                finding.run(
                    "Unless whoever stopped it objects, start it",
                    cx.command("scale", operator.id(), &["--replicas=1"]),
                )
            })
    } else if let Some(refusal) = object.when_not("ReleaseAccepted").filter(|refusal| {
        refusal.reason() != "PreconditionChecks"
            && version.target().parse().is_ok_and(|asked| compare(&asked, to).is_eq())
    }) {
        let why = after(refusal.message(), " failure=").unwrap_or(refusal.explanation());
        Finding::on(object, format!("the release {to} was not accepted: {why}")).condition(object, refusal)
    } else {
        let is_explained = version.named_operators(cx).into_iter().any(|operator| cx.is_unready(operator));
        let failure = object.when("Failing").filter(|_| !is_explained && version.unmet_precondition().is_none())?;
        Finding::on(object, format!("the cluster fails to apply its present version: {}", failure.explanation()))
            .warning()
            .condition(object, failure)
    };
    Some(finding.run("Before the update, find the cause", cx.refloat(&["diagnose"])))
}
