//! The installs and updates of operators. A CSV tells of the latest, and InstallPlans of those before it.

use analysis::Inventory;
use analysis::history::Chronicle;
use api::history::{Change, ChangeKind, ChangeState};
use objects::Object;

use super::kinds::{CSV, INSTALL_PLAN, SUBSCRIPTION};
use super::views::{Csv, Plan, Subscription};

/// OLM keeps this many of a CSV's transitions.
const MAX_TRANSITIONS: usize = 20;

pub(super) const CHRONICLE: Chronicle = Chronicle {
    own: |inventory, object| match object.kind() {
        CSV => Vec::from_iter(of_csv(inventory, object)),
        INSTALL_PLAN => of_plan(inventory, object),
        _ => Vec::new(),
    },
    around,
    ..Chronicle::NONE
};

fn of_csv<'a>(inventory: &Inventory<'a>, csv: &'a Object) -> Option<Change> {
    let transitions = csv.list("status.conditions");
    let is_whole = transitions.len() < MAX_TRANSITIONS;
    let success = transitions.iter().find(|transition| transition.str("phase") == "Succeeded");
    let replaced = csv.text("spec.replaces");
    let is_replacing = replaced.is_some_and(|name| inventory.get(CSV, csv.namespace(), name).is_some());
    let has_never_run = is_replacing || (is_whole && success.is_none() && !transitions.is_empty());
    // An update takes over the Deployments of the version before it.
    let has_taken_over =
        inventory.dependents(csv).iter().any(|part| part.created().is_some() && part.created() < csv.created());
    Some(Change {
        ended: success.filter(|_| is_whole).and_then(|success| success.time("lastTransitionTime")),
        state: (csv.phase() != "Succeeded" && has_never_run).then_some(ChangeState::Unfinished),
        // A first install names what it replaces too, so that is shown only if it is known to have been there.
        ..Change::new(ChangeKind::OperatorUpdate, csv.id(), csv.created()?).between(
            replaced.filter(|name| is_replacing || has_taken_over || was_planned(inventory, csv, name)),
            Some(csv.name()),
        )
    })
}

fn was_planned(inventory: &Inventory<'_>, neighbour: &Object, name: &str) -> bool {
    let mut plans = inventory.within(INSTALL_PLAN, neighbour.namespace()).filter(|plan| plan.phase() == "Complete");
    plans.any(|plan| Plan(plan).csv_names().any(|planned| planned == name))
}

/// The updates of a plan that has run, as far as their CSVs are gone or were never made.
fn of_plan(inventory: &Inventory<'_>, plan: &Object) -> Vec<Change> {
    let state = match plan.phase() {
        "Complete" => None,
        "Failed" => Some(ChangeState::Failed),
        _ => return Vec::new(),
    };
    let ran = plan.condition("Installed").and_then(|installed| installed.since()).or(plan.created());
    let change = |name: &str| {
        let bundle = plan.list("status.bundleLookups").iter().find(|bundle| bundle.str("identifier") == name);
        let from = bundle.and_then(|bundle| bundle.text("replaces")).filter(|old| was_planned(inventory, plan, old));
        Some(Change { state, ..Change::new(ChangeKind::OperatorUpdate, plan.id(), ran?).between(from, Some(name)) })
    };
    let gone = Plan(plan).csv_names().filter(|name| inventory.get(CSV, plan.namespace(), name).is_none());
    gone.filter_map(change).collect()
}

/// A Subscription and a plan depend on their CSVs, and a custom resource on the operator that runs it.
fn around<'a>(inventory: &Inventory<'a>, object: &'a Object) -> Vec<Change> {
    let named = |name| inventory.get(CSV, object.namespace(), name);
    let csvs: Vec<&Object> = match object.kind() {
        SUBSCRIPTION => Vec::from_iter(Subscription(object).target().and_then(named)),
        INSTALL_PLAN => Plan(object).csv_names().filter_map(named).collect(),
        kind if kind.is_built_in() => Vec::new(),
        kind => inventory.all(CSV).filter(|csv| Csv(csv).owned_kinds().any(|owned| owned == kind)).collect(),
    };
    csvs.into_iter().filter_map(|csv| of_csv(inventory, csv)).collect()
}
