use crate::argocd::SyncedRollout;
use crate::kubernetes::rollout::{CheckFinding, CheckRule, Item, RestsOn, Rollout};
use crate::olm::kinds::OPERATOR_GROUP;

pub(super) const RULE: CheckRule = CheckRule {
    id: "operator-group-duplicate",
    title: "A namespace gets two OperatorGroups",
    detects: "Two OperatorGroups in one namespace, counting the one that OpenShift brings in `openshift-operators` and \
              a few others.",
    why: "OLM then installs and upgrades nothing there.",
    repair: "Remove one.",
    rests_on: RestsOn::WholeApp,
    check,
};

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let second = |group: Item<'_>| {
        let earlier = rollout
            .all(OPERATOR_GROUP)
            .take_while(|other| other.place != group.place)
            .filter(|other| other.namespace() == group.namespace() && rollout.shares_cluster(group, *other));
        let other = super::built_in_group(rollout, group.namespace())
            .into_iter()
            .chain(earlier.map(|other| other.manifest.name()))
            .find(|name| *name != group.name())?;
        let summary = format!("{} lands in namespace {}, which already has {other}", group.title(), group.namespace());
        Some(
            CheckFinding::at(
                group,
                "/metadata/namespace",
                summary,
                "remove it, or give its operator a namespace of its own",
            )
            .error_if(true),
        )
    };
    rollout.all(OPERATOR_GROUP).filter(|group| !group.namespace().is_empty()).filter_map(second).collect()
}
