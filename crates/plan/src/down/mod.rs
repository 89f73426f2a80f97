//! `down`: removal in reverse dependency order, each step gone before the next.
//!
//! ```text
//! target ─gather─► members ⇄ keep ─► stop what recreates ─► volumes ─► stages in order ─► release
//! ```

mod gather;
mod keep;
mod notes;
mod stages;
mod stop;
mod target;
mod unplanned;
mod volumes;

use model::change::{Plan, Stored, Task, Teardown};
use model::kinds::*;
use model::report::Risk;
use model::text::enumerate_up_to;
use model::{Inventory, ObjectRef};

pub use target::{Target, roots, surviving};

use crate::Policy;
use gather::Members;

/// The ids of the first and the last task, where there is a need for them.
pub const STOP: &str = "stop";
pub const RELEASE: &str = "release";

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub crds: bool,
    pub volumes: bool,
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
    let members = Members::find(inventory, target, options, begun, &stored.stacks);
    let mut plan = Plan::default();
    for (id, why) in &members.kept {
        match members.named.contains(id) {
            true => plan.refuse(&id.path(), id, format!("it cannot go: {why}")),
            false => plan.leave(&id.path(), id, why),
        }
    }
    for (id, why) in &members.obstacles {
        plan.refuse(&id.path(), id, why);
    }
    if policy.allow < Risk::Destructive {
        for (provider, losses) in members.losses() {
            let what = enumerate_up_to(8, losses.iter().map(ToString::to_string));
            let why = format!("{what} would go with it, outside the target; --allow destructive accepts that");
            plan.refuse(&provider.path(), provider, why);
        }
    }

    let (stop, release) = stop::tasks(&members, stored, &mut plan);
    let retain = volumes::task(&members, policy, &mut plan);
    let first: Vec<Task> = stop.into_iter().chain(retain).collect();
    let mut stages = stages::tasks(&members, &mut plan);
    for stage in stages.iter_mut().filter(|stage| stage.needs.is_empty()) {
        stage.needs = first.iter().map(|task| task.id.clone()).collect();
    }
    plan.tasks = first.into_iter().chain(stages).collect();
    let bars = plan.tasks.iter().filter_map(|task| Some((task.object.clone(), policy.bars(inventory, task)?)));
    for (object, why) in bars.collect::<Vec<_>>() {
        plan.refuse(&object.path(), &object, why);
    }
    unplanned::refuse(&members, policy, &mut plan);
    plan.tasks.extend(release);
    notes::add(&members, &mut plan);
    (plan, Teardown { has_deleted: begun.is_some_and(|begun| begun.has_deleted), ..members.record() })
}

/// The apps that `--clean` would take down although they work.
pub fn healthy(inventory: &Inventory<'_>, plan: &Plan) -> Vec<ObjectRef> {
    let removed = plan.writes().filter(|step| matches!(step.action, model::change::Action::Remove { .. }));
    let apps = removed.filter_map(|step| inventory.find(&step.object).found()).filter(|app| app.kind() == APPLICATION);
    let works = |app: &model::views::App<'_>| {
        let deploys =
            app.resources().any(|row| !matches!(row.kind(), APPLICATION | APPLICATION_SET | APP_PROJECT | NAMESPACE));
        deploys && app.health() == "Healthy" && (app.sync_status() == "Synced" || app.operation_phase() == "Succeeded")
    };
    apps.map(model::views::App).filter(works).map(|app| app.id().clone()).collect()
}
