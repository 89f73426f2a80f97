//! The rules of `check` about Subscriptions, their groups and their catalogs.

mod catalog_floats;
mod catalog_missing;
mod install_mode_unsupported;
mod manual_approval_shared;
mod operator_group_duplicate;
mod operator_group_missing;
mod plan_awaiting_approval;
mod script_deletes_csvs;

use super::kinds::SUBSCRIPTION;
use crate::kubernetes::rollout::{CheckRules, Item, Rollout};

pub(super) const RULES: CheckRules = CheckRules(&[
    &script_deletes_csvs::RULE,
    &operator_group_missing::RULE,
    &operator_group_duplicate::RULE,
    &install_mode_unsupported::RULE,
    &plan_awaiting_approval::RULE,
    &manual_approval_shared::RULE,
    &catalog_missing::RULE,
    &catalog_floats::RULE,
]);

/// The OperatorGroup that OpenShift, or OLM's own manifests, put into a namespace.
fn built_in_group(rollout: &Rollout<'_>, namespace: &str) -> Option<&'static str> {
    match namespace {
        "openshift-operators" => Some("global-operators"),
        "openshift-monitoring" => Some("openshift-cluster-monitoring"),
        "openshift-operator-lifecycle-manager" => Some("olm-operators"),
        "operators" if is_for_plain_olm(rollout) => Some("global-operators"),
        "olm" if is_for_plain_olm(rollout) => Some("olm-operators"),
        _ => None,
    }
}

/// Whether the tree is for OLM as its own manifests install it, which keep the catalogs in the namespace `olm`.
fn is_for_plain_olm(rollout: &Rollout<'_>) -> bool {
    let uses = |namespace| rollout.all(SUBSCRIPTION).any(|one| one.str("spec.sourceNamespace") == namespace);
    let declares_namespace = || rollout.named(crate::kubernetes::NAMESPACE, "operators").next().is_some();
    rollout.tree.platform.openshift.is_none()
        && (uses("olm") || !(uses("openshift-marketplace") || declares_namespace()))
}

fn manual<'a>(rollout: &Rollout<'a>) -> impl Iterator<Item = Item<'a>> {
    rollout.all(SUBSCRIPTION).filter(|subscription| subscription.str("spec.installPlanApproval") == "Manual")
}
