//! When the service repairs without being asked. Policy applies on top of this, as to any plan.

use std::time::Duration;

use analysis::Inventory;
use api::change::{Action, Step, Task, highest_risk};
use api::incident::{Incident, Stage, Workflow};
use api::ownership::Method;
use api::report::Cause;
use api::{Risk, Severity};
use jiff::Timestamp;
use objects::text::glob_matches;
use objects::time::elapsed;
use products::argocd::{APPLICATION, App};
use products::flux::Flux;
use products::kubernetes::{NODE, Node};
use products::openshift::{CLUSTER_VERSION, McoNode, POOL, Pool};

use crate::reasons::Objection;
use crate::scope::affected_namespace;

const HOUR: Duration = Duration::from_secs(3600);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Automatic {
    pub risk: Risk,
    /// Globs of the namespaces in which it may repair. With none, nothing is repaired.
    pub namespaces: Vec<String>,
    /// The least time between two workflows on one object.
    pub cooldown: Duration,
    pub budget_per_hour: usize,
    pub max_failures: usize,
}

impl Automatic {
    /// Why the cluster's state keeps these tasks from running by themselves.
    pub fn objection(&self, inventory: &Inventory<'_>, cause: &Cause, tasks: &[Task]) -> Option<Objection> {
        if cause.severity != Severity::Error {
            Some(Objection::NoError)
        } else if cause.silenced.is_some() {
            Some(Objection::Silenced)
        } else if cause.needs_request() {
            Some(Objection::NeedsRequest)
        } else if cause.owner.method == Method::Unknown {
            Some(Objection::UnknownOwner)
        } else {
            self.limit(inventory, tasks)
        }
    }

    pub(crate) fn limit(&self, inventory: &Inventory<'_>, tasks: &[Task]) -> Option<Objection> {
        let writes = || tasks.iter().flat_map(Task::writes);
        let risk = writes().next().map(|_| highest_risk(writes()))?;
        let is_listed =
            |name: &str| !name.is_empty() && self.namespaces.iter().any(|pattern| glob_matches(pattern, name));
        let is_outside = |step: &&Step| {
            // A sync applies all of an app, wherever that lies.
            let strays = |app: App<'_>| {
                let mut places = app.resources().map(|row| row.namespace_in(inventory));
                !app.deploys_to(inventory) || places.any(|name| !name.is_empty() && !is_listed(name))
            };
            let applier_strays = |applier| {
                let mut applied = Flux(applier).applied(inventory).into_iter();
                !Flux(applier).is_local() || applied.any(|id| !id.namespace.is_empty() && !is_listed(&id.namespace))
            };
            !is_listed(&affected_namespace(inventory, step))
                || operated_app(inventory, step).is_some_and(strays)
                || inventory.object(&step.object).filter(|_| step.action.asks_flux()).is_some_and(applier_strays)
        };
        if let Some(step) = writes().find(is_outside) {
            Some(Objection::OutsideNamespaces(step.object.clone()))
        } else if let Some(condition) = writes().find_map(|step| step.only_if.as_ref()) {
            Some(Objection::NeedsJudgement { condition: condition.clone() })
        } else if let Some(why) = writes().find_map(|step| is_for_a_person(inventory, step)) {
            Some(why)
        } else if risk > self.risk {
            Some(Objection::TooRisky { risk, allowed: self.risk })
        } else {
            update_under_way(inventory)
        }
    }

    /// Why earlier workflows keep the incident's plan from running by itself. `all` are all incidents, this one
    /// included.
    pub fn restraint<'a>(
        &self,
        incident: &Incident,
        tasks: &[Task],
        all: impl Iterator<Item = &'a Incident> + Clone,
        now: Timestamp,
    ) -> Option<Objection> {
        let workflows = || all.clone().flat_map(|incident| &incident.workflows);
        // A repair after which the fault was soon back has failed too, and a person's approval starts the count anew.
        let mut next = now;
        let was_in_vain = |workflow: &&Workflow| {
            let is_back = elapsed(workflow.ended.unwrap_or(next), next) < self.cooldown.saturating_add(HOUR);
            next = workflow.started;
            workflow.by.is_none() && (is_back || workflow.state == Stage::Failed)
        };
        let failures = incident.workflows.iter().rev().take_while(was_in_vain).count();
        let touches = |workflow: &&Workflow| {
            workflow.steps.iter().any(|step| tasks.iter().flat_map(Task::writes).any(|own| own.object == step.object))
        };
        let is_recent = |workflow: &Workflow| workflow.ended.is_none_or(|ended| elapsed(ended, now) < self.cooldown);
        let spent = workflows().filter(|workflow| workflow.by.is_none() && elapsed(workflow.started, now) < HOUR);
        if failures >= self.max_failures {
            Some(Objection::TooManyFailures { failures })
        } else if incident.workflows.iter().chain(workflows().filter(touches)).any(is_recent) {
            Some(Objection::CoolingDown(self.cooldown))
        } else if spent.count() >= self.budget_per_hour {
            Some(Objection::BudgetSpent { repairs: self.budget_per_hour })
        } else {
            None
        }
    }
}

fn operated_app<'a>(inventory: &Inventory<'a>, step: &Step) -> Option<App<'a>> {
    let app = inventory.get(APPLICATION, &step.object.namespace, &step.object.name).map(App);
    app.filter(|_| matches!(step.action, Action::Sync { .. } | Action::Terminate { .. }))
}

fn is_for_a_person(inventory: &Inventory<'_>, step: &Step) -> Option<Objection> {
    let app = operated_app(inventory, step)?;
    // A pause turns auto-sync off too.
    match (app.auto_syncs(), app.was_stopped()) {
        (false, _) => Some(Objection::SyncedByHand { title: app.title() }),
        (_, true) => Some(Objection::StoppedByHand { title: app.title() }),
        _ => {
            let changed = *app.changed_by_hand(inventory).first()?;
            Some(Objection::ChangedByHand { title: changed.title() })
        }
    }
}

/// While nodes reboot, much looks broken that recovers by itself. So nothing is repaired during an update.
fn update_under_way(inventory: &Inventory<'_>) -> Option<Objection> {
    let cluster = inventory.all(CLUSTER_VERSION).find(|version| version.when("Progressing").is_some());
    let pool = || {
        let mut pools = inventory.all(POOL).filter(|pool| !pool.flag("spec.paused"));
        pools.find(|pool| Pool(pool).has_work() || pool.when("Updating").is_some())
    };
    // The nodes show an update even where the settings keep pools from being read.
    let node = || inventory.all(NODE).find(|node| Node(node).is_updating());
    match cluster.or_else(pool).or_else(node) {
        Some(object) => Some(Objection::Updating { title: object.title() }),
        None => [CLUSTER_VERSION, NODE]
            .into_iter()
            .find(|&kind| !inventory.is_complete(kind, ""))
            .map(|kind| Objection::UpdateUnknown { kind: kind.name }),
    }
}
