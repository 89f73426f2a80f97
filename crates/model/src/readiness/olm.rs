use super::{Unready, unready};
use crate::Severity::{Error, Warning};
use crate::kinds::CSV;
use crate::views::{Csv, Plan, Subscription};
use crate::{Inventory, Lookup, Object};

/// Ready means that the installed CSV is the target and has succeeded. `AtLatestKnown` says nothing of the sort.
pub(super) fn subscription<'a>(inventory: &Inventory<'a>, subscription: Subscription<'a>) -> Option<Unready> {
    let since = match subscription.installed() {
        Some(_) => subscription.time("status.lastUpdated"),
        None => subscription.created(),
    };
    let failures = ["ResolutionFailed", "InstallPlanFailed", "BundleUnpackFailed"];
    if let Some(failure) = failures.iter().find_map(|name| subscription.when(name)) {
        return unready(Error, failure.name(), since);
    }
    let Some(installed) = subscription.installed() else {
        let state = if subscription.awaits_approval(inventory) { "waiting for approval" } else { "not installed" };
        return unready(Error, state, since);
    };
    match inventory.lookup(CSV, subscription.namespace(), installed) {
        Lookup::Found(live) if live.phase() != "Succeeded" || live.is_terminating() => {
            return unready(Error, "operator not running", None);
        }
        Lookup::Absent => return unready(Error, "CSV gone", since),
        Lookup::Unknown
            if subscription.target() == Some(installed) && subscription.str("status.state") == "UpgradePending" =>
        {
            return unready(Error, "CSV gone", since);
        }
        _ => {}
    }
    let upgrading = subscription.target().is_some_and(|target| target != installed)
        || subscription.when("BundleUnpacking").is_some();
    if upgrading && !subscription.is_pinned(inventory) { unready(Error, "upgrading", since) } else { None }
}

pub(super) fn plan<'a>(inventory: &Inventory<'a>, plan: Plan<'a>) -> Option<Unready> {
    let is_a_pin = || plan.awaits_approval() && !plan.holds_first_install(inventory);
    if plan.phase() == "Complete" || !plan.is_current(inventory) || is_a_pin() {
        return None;
    }
    unready(Error, plan.text("status.phase").unwrap_or("no status"), plan.created())
}

pub(super) fn csv(csv: Csv<'_>) -> Option<Unready> {
    match (csv.phase(), csv.reason()) {
        ("Succeeded", _) => None,
        ("", _) => unready(Error, "no status", csv.created()),
        (phase, "") => unready(Error, phase, csv.unsettled_since()),
        (phase, reason) => unready(Error, format!("{phase} ({reason})"), csv.unsettled_since()),
    }
}

/// The connection's times move with every attempt, so they do not date a failure.
pub(super) fn catalog(catalog: &Object) -> Option<Unready> {
    match catalog.str("status.connectionState.lastObservedState") {
        "READY" | "IDLE" => None,
        "" => unready(Warning, catalog.text("status.reason").unwrap_or("never connected"), catalog.created()),
        state => unready(Warning, state, None),
    }
}

/// ClusterExtension and ClusterCatalog rest at `Progressing=True` with reason `Succeeded`.
pub(super) fn version_one(object: &Object) -> Option<Unready> {
    let serving = object.condition("Serving").or(object.condition("Installed"));
    if serving.is_some_and(|serving| serving.reason() == "UserSpecifiedUnavailable") {
        return None;
    }
    let is_up = serving.is_some_and(|serving| serving.is_true());
    let impact = if object.kind() == crate::kinds::CLUSTER_CATALOG { Warning } else { Error };
    match object.condition("Progressing").filter(|progress| progress.reason() != "Succeeded") {
        Some(progress) => unready(impact, progress.reason(), progress.since()),
        None if is_up => None,
        None => unready(impact, "not available", serving.and_then(|serving| serving.since()).or(object.created())),
    }
}
