use analysis::rules::{Check, Rule, Subjects};
use analysis::upgrade::Upgrade;
use analysis::{Context, Finding};
use api::Severity;

use super::release::{installed, is_same};
use crate::openshift::kinds::CLUSTER_VERSION;
use crate::openshift::operators::update::Version;

pub(super) const RULE: Rule = Rule {
    id: "upgrade-under-way",
    title: "The last update has not finished",
    detects: "A ClusterVersion that is still on its way to a version. It is an error for a minor update, and a warning \
              for a change of the target within one minor version. If the cluster has the version that is asked about, \
              or is on its way there, that is `info`.",
    why: "From 4.19 on, the Cluster Version Operator refuses a minor update meanwhile. Earlier releases would take \
          some operators across two minor versions.",
    repair: "Let the update finish. If it has stalled, an ordinary diagnosis names the cause.",
    subjects: Subjects::Every(&[CLUSTER_VERSION]),
    check: Check::Upgrade(|cx, upgrade| Vec::from_iter(check(cx, upgrade))),
};

fn check<'a>(cx: &Context<'a>, upgrade: &Upgrade) -> Option<Finding<'a>> {
    let (object, from) = installed(cx, upgrade)?;
    let is_there = is_same(from, &upgrade.to);
    let Some(progress) = object.when("Progressing").filter(|_| Version(object).is_updating()) else {
        return is_there.then(|| {
            Finding::on(object, format!("the cluster is at version {from} already"))
                .severity(Severity::Info)
                .field(object, "status.desired.version")
                .run("See which later versions are on offer", cx.client(&["adm", "upgrade"]))
        });
    };
    let severity = if is_there { Severity::Info } else { upgrade.if_minor().max(Severity::Warning) };
    Some(
        Finding::on(object, format!("the update to {from} has not finished: {}", progress.explanation()))
            .severity(severity)
            .since(progress.since())
            .condition(object, progress)
            .run("Let it finish, and see whether something holds it", cx.refloat(&["diagnose"])),
    )
}
