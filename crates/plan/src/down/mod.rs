//! `down`: removal in reverse dependency order, each step gone before the next.
//!
//! ```text
//! target ─gather─► members ⇄ keep ─► stop what recreates ─► retain data ─► stages in order ─► release
//! ```

mod data;
mod flux;
mod gather;
mod keep;
mod members;
mod notes;
mod stages;
mod stop;
mod target;

use analysis::Inventory;
use api::Risk;
use api::change::{Action, Plan, Stored, Task, Teardown};
use objects::ObjectRef;
use products::argocd::{APP_PROJECT, APPLICATION, APPLICATION_SET, App};
use products::kubernetes::NAMESPACE;
use products::openshift::POOL;

pub use target::{Target, roots, surviving};

use crate::Policy;
use crate::reasons::{Obstacle, Refusal};
use members::Members;

/// The ids of the first and the last task, where there is a need for them.
pub const STOP: &str = "stop";
pub const RELEASE: &str = "release";

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub crds: bool,
    pub volumes: bool,
    /// Whether someone answers Argo CD's question for what is marked with `Delete=confirm` or `Prune=confirm`.
    pub confirms: bool,
}

/// The plan, and the record from which a later run can finish it. Nothing may run of a plan with a refusal.
pub fn plan(
    inventory: &Inventory<'_>,
    target: &Target,
    options: Options,
    stored: &Stored,
    policy: &Policy,
) -> (Plan, Teardown) {
    let begun = stored.teardowns.iter().find(|teardown| teardown.target == target.to_string());
    let members = gather::members(inventory, target, options, policy.allow, begun, &stored.stacks);
    let mut plan = Plan::default();
    for (id, why) in &members.kept {
        match members.named.contains(id) {
            true => plan.refuse(&id.path(), id, Obstacle::MustStay(why.clone())),
            false => plan.leave(&id.path(), id, why.clone()),
        }
    }
    for (id, why) in &members.obstacles {
        plan.refuse(&id.path(), id, why.clone());
    }
    if policy.allow < Risk::Destructive {
        for (provider, losses) in members.losses() {
            let why = Refusal::TakesOutsiders(losses.into_iter().cloned().collect());
            plan.refuse(&provider.path(), provider, why);
        }
    }

    let (stop, release) = stop::tasks(&members, stored, &mut plan);
    let mut stages = stages::tasks(&members, &mut plan);
    let (loss, retain) = data::safeguard(&members, &mut stages, &mut plan);
    let first: Vec<Task> = stop.into_iter().chain(retain).collect();
    for stage in stages.iter_mut().filter(|stage| stage.needs.is_empty()) {
        stage.needs = first.iter().map(|task| task.id.clone()).collect();
    }
    plan.tasks = first.into_iter().chain(stages).collect();
    let bars = plan.tasks.iter().filter_map(|task| Some((task.object.clone(), policy.bars(inventory, task)?)));
    let mut told = Vec::new();
    for (object, why) in bars.collect::<Vec<_>>() {
        if !told.contains(&why) {
            told.push(why.clone());
            plan.refuse(&object.path(), &object, why);
        }
    }
    refuse_machine_configs(&members, policy, &mut plan);
    plan.tasks.extend(release);
    notes::add(&members, &loss, &mut plan);
    (plan, Teardown { has_deleted: begun.is_some_and(|begun| begun.has_deleted), ..members.record() })
}

/// A MachineConfig has no step of its own, so the setting `namespaces` would not see it go with its app.
fn refuse_machine_configs(members: &Members<'_, '_>, policy: &Policy, plan: &mut Plan) {
    let for_nodes = members.all.keys().filter(|id| !policy.namespaces.is_empty() && id.group == POOL.group);
    for &id in for_nodes {
        if plan.left.iter().all(|left| left.object != *id) {
            plan.refuse(&id.path(), id, Refusal::CascadeOutsideNamespaces);
        }
    }
}

/// The apps that the plan takes down although they have been deployed, and so may be in use.
pub fn deployed(inventory: &Inventory<'_>, plan: &Plan) -> Vec<ObjectRef> {
    let removed = plan.writes().filter(|step| matches!(step.action, Action::Remove { .. }));
    let apps = removed.filter_map(|step| inventory.object(&step.object)).filter(|app| app.kind() == APPLICATION);
    let is_deployed = |app: &App<'_>| {
        let only_groups =
            app.resources().all(|row| matches!(row.kind(), APPLICATION | APPLICATION_SET | APP_PROJECT | NAMESPACE));
        !only_groups && app.has_been_deployed()
    };
    apps.map(App).filter(is_deployed).map(|app| app.id().clone()).collect()
}
