use analysis::Extension;

use crate::argocd::declared::{SyncOptions, SyncedRollout, annotation_path};
use crate::kubernetes::rollout::{CheckFinding, CheckRule, Item, Occasion, RestsOn, Rollout};
use crate::kubernetes::{NAMESPACE, is_platform_kind};

pub(super) const RULE: CheckRule = CheckRule {
    id: "deleted-too-early",
    title: "A namespace or an operator would go before what needs it",
    detects: "A Namespace that is deleted in the same wave as its BareMetalHosts or before them, which is an error; \
              likewise a host's BMC Secret, and an operator's namespace with that operator's resources.",
    why: "Deletion goes from the highest wave down, all of a wave at once. A host cannot deprovision in a \
          namespace that is going, and a resource whose operator has gone keeps its finalizer.",
    repair: "Give it a lower wave, or `Delete=false`.",
    rests_on: RestsOn::WholeApp,
    check,
};

/// An object that another needs until that other has been deleted.
pub(crate) struct Support<'a> {
    pub(crate) item: Item<'a>,
    pub(crate) user: Item<'a>,
    /// A clause about the user, starting with "which" or "whose".
    pub(crate) why: &'static str,
    /// Whether the user's deletion is sure to hang without it.
    pub(crate) is_vital: bool,
}

/// Finds what a product's objects need until they have been deleted.
pub(crate) struct Supports(pub(crate) for<'a> fn(&Rollout<'a>) -> Vec<Support<'a>>);
impl Extension for Supports {}

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let of_products = crate::registry().extensions().flat_map(|Supports(find)| find(rollout));
    let mut findings: Vec<CheckFinding> = Vec::new();
    for Support { item, user, why, is_vital } in of_products.chain(operators_namespaces(rollout)) {
        let is_reported = findings.iter().any(|old| old.place == Some(item.place));
        if is_reported || rollout.is_kept(item) || !rollout.goes_no_later(item, user) {
            continue;
        }
        let summary = format!("{} would be deleted no later than {}, {why}", item.title(), user.title());
        let cure = "give it a lower sync-wave than that, or the sync option Delete=false";
        let lower = user.wave().saturating_sub(1).to_string();
        let edit = (item.place.0 == user.place.0).then(|| item.annotating("sync-wave", &lower));
        findings.push(
            CheckFinding::at(item, &annotation_path("sync-wave"), summary, cure)
                .error_if(is_vital)
                .only_for(Occasion::Teardown)
                .fixed_by(edit),
        );
    }
    findings
}

/// A custom resource needs the namespace in which its operator runs.
fn operators_namespaces<'a>(rollout: &Rollout<'a>) -> Vec<Support<'a>> {
    // Only a deletion that cascades removes anything.
    let is_deleted = |item: &Item<'a>| rollout.app_of(*item).is_some_and(|app| rollout.cascades(app));
    let mut supports = Vec::new();
    for user in rollout.synced().filter(|item| !is_platform_kind(item.kind())).filter(is_deleted) {
        for operator in rollout.operators_of(user.kind()) {
            let namespaces = rollout.named(NAMESPACE, operator.namespace());
            supports.extend(namespaces.map(|item| Support {
                item,
                user,
                why: "whose operator runs there",
                is_vital: false,
            }));
        }
    }
    supports
}
