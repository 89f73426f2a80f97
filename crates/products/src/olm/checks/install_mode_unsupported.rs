use crate::kubernetes::rollout::{CheckFinding, CheckRule, Item, RestsOn, Rollout};
use crate::olm::kinds::{OPERATOR_GROUP, SUBSCRIPTION};
use crate::olm::packages;

pub(super) const RULE: CheckRule = CheckRule {
    id: "install-mode-unsupported",
    title: "An operator does not fit its OperatorGroup",
    detects: "An operator that is known to watch only some namespaces under a group for all, or the reverse.",
    why: "Its CSV fails with UnsupportedOperatorGroup.",
    repair: "Change the group's `targetNamespaces`, or move the operator.",
    rests_on: RestsOn::WholeApp,
    check,
};

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let misfit = |subscription: Item<'_>| {
        let (package, namespace) = (subscription.str("spec.name"), subscription.namespace());
        let (can_all, can_some) = packages::install_modes(package)?;
        let group = rollout.all(OPERATOR_GROUP).find(|group| group.namespace() == namespace);
        let is_for_all = match group {
            Some(group) => {
                group.list("spec.targetNamespaces").is_empty() && group.at("spec.selector").as_map().is_empty()
            }
            None => (namespace == "openshift-operators").then_some(true)?,
        };
        let (why, cure) = match is_for_all {
            true if !can_all => (
                "cannot watch all namespaces",
                "give it a namespace of its own, with an OperatorGroup that targets only that",
            ),
            false if !can_some => ("must watch all namespaces", "remove targetNamespaces from its OperatorGroup"),
            _ => return None,
        };
        let (item, pointer) =
            group.map_or((subscription, "/metadata/namespace"), |group| (group, "/spec/targetNamespaces"));
        Some(
            CheckFinding::at(item, pointer, format!("{package} {why}, unlike the OperatorGroup of {namespace}"), cure)
                .error_if(true),
        )
    };
    rollout.all(SUBSCRIPTION).filter_map(misfit).collect()
}
