use crate::argocd::SyncOptions;
use crate::kubernetes::NAMESPACE;
use crate::kubernetes::rollout::{CheckFinding, CheckRule, Item, RestsOn, Rollout, Usage};
use crate::olm::kinds::{OPERATOR_GROUP, SUBSCRIPTION};

pub(super) const RULE: CheckRule = CheckRule {
    id: "operator-group-missing",
    title: "A Subscription has no OperatorGroup",
    detects: "A Subscription in a namespace with no OperatorGroup, or with one in a later wave. It is a warning if the \
              namespace itself comes from outside the tree.",
    why: "OLM then does nothing, and says nothing.",
    repair: "Add one OperatorGroup to the namespace.",
    rests_on: RestsOn::Neighbours,
    check,
};

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let mut seen = std::collections::BTreeSet::new();
    let without = |subscription: Item<'_>| {
        let namespace = subscription.namespace();
        let groups: Vec<_> =
            rollout.all(OPERATOR_GROUP).filter(|group| [namespace, ""].contains(&group.namespace())).collect();
        let finding = |why: &str, cure: String| {
            CheckFinding::at(
                subscription,
                "/metadata/namespace",
                format!("{} in namespace {namespace} {why}", subscription.title()),
                cure,
            )
        };
        if !groups.is_empty() {
            let is_late = groups.iter().all(|group| rollout.holds_back(subscription, *group));
            return is_late.then(|| {
                finding(
                    "waits for an OperatorGroup of a later wave",
                    "give the OperatorGroup an earlier sync-wave".into(),
                )
                .error_if(true)
            });
        }
        // A group without a namespace says too little, since nearly every operator's folder has one.
        if rollout
            .neighbours(OPERATOR_GROUP)
            .any(|(usage, group)| usage < Usage::Unused && group.namespace() == namespace)
        {
            return None;
        }
        let is_ours = rollout.all(NAMESPACE).any(|declared| declared.name() == namespace)
            || rollout.app_of(subscription).is_some_and(|app| {
                app.str("spec.destination.namespace") == namespace && app.has_app_option("CreateNamespace=true")
            });
        let why =
            if is_ours { "has no OperatorGroup" } else { "has no OperatorGroup, nor that namespace, in the tree" };
        let is_known = rollout.covers(namespace) && !rollout.scripts_mention("OperatorGroup");
        (is_known || is_ours).then(|| {
            finding(why, format!("add one OperatorGroup to namespace {namespace}")).error_if(is_ours && is_known)
        })
    };
    let placed = rollout
        .all(SUBSCRIPTION)
        .filter(|one| !one.namespace().is_empty() && super::built_in_group(rollout, one.namespace()).is_none());
    placed.filter(|one| seen.insert(one.manifest.namespace())).filter_map(without).collect()
}
