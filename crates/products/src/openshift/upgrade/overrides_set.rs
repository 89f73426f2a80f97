use analysis::rules::{Check, Rule, Subjects};
use analysis::upgrade::Upgrade;
use analysis::{Context, Finding};
use api::{Risk, Severity};
use objects::text::enumerate;

use super::release::installed;
use crate::openshift::kinds::CLUSTER_VERSION;

/// The first version that lets a patch update through.
const LENIENT_FROM: (u32, u32) = (4, 22);

pub(super) const RULE: Rule = Rule {
    id: "upgrade-overrides-set",
    title: "Parts of the platform are unmanaged",
    detects: "An entry of the ClusterVersion's `spec.overrides` with `unmanaged: true`. From 4.22 on, it is only a \
              warning for a patch update.",
    why: "The Cluster Version Operator refuses the update, since it could not update those objects.",
    repair: "Remove the overrides. The operator then undoes all changes to those objects.",
    subjects: Subjects::Every(&[CLUSTER_VERSION]),
    check: Check::Upgrade(|cx, upgrade| Vec::from_iter(check(cx, upgrade))),
};

fn check<'a>(cx: &Context<'a>, upgrade: &Upgrade) -> Option<Finding<'a>> {
    let (object, from) = installed(cx, upgrade)?;
    let unmanaged = object.list("spec.overrides").iter().filter(|one| one.flag("unmanaged"));
    let names = enumerate(unmanaged.map(|one| format!("{} {}", one.str("kind"), one.str("name"))));
    let (severity, effect) = match upgrade.is_minor() == Some(false) && from.series() >= LENIENT_FROM {
        true => (Severity::Warning, "leaves it at its old version"),
        false => (Severity::Error, "is refused"),
    };
    (!names.is_empty()).then(|| {
        Finding::on(object, format!("the ClusterVersion marks {names} as unmanaged, so the update {effect}"))
            .severity(severity)
            .evidence(object, "spec.overrides", &names)
            .risk(Risk::Disruptive)
            .say("Remove spec.overrides from the ClusterVersion, once the changes to those objects may be undone")
    })
}
