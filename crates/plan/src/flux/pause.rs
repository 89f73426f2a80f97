//! Plans the suspension of an applier, and guards its end.

use analysis::Inventory;
use api::change::{Plan, Step, Task};
use products::flux::{self, Flux, full_name};

use super::pruning;
use crate::Policy;
use crate::reasons::{Refusal, Skip};
use crate::safeguard::GivenUp;

pub(crate) fn add<'a>(plan: &mut Plan, inventory: &Inventory<'a>, flux: Flux<'a>, policy: &Policy) {
    let (id, name) = (flux.id(), full_name(flux.id()));
    let state = if flux.is_suspended() { "is paused already" } else { "is reconciled by Flux" };
    let is_at_work = flux.when("Reconciling").is_some() && flux.failure().is_none() && !flux.is_suspended();
    let running = if is_at_work { ", and its running attempt will go on" } else { "" };
    match flux::pause(inventory, flux, "") {
        Ok(steps) if steps.is_empty() => plan.leave(&name, id, Skip::SuspendedByOthers),
        Ok(steps) => {
            policy.admit(plan, inventory, Task::new(name, id, format!("{} {state}{running}", flux.title()), steps))
        }
        Err(why) => plan.refuse(&name, id, Refusal::CannotSuspend(why)),
    }
}

/// To resume an applier is to prune by whatever its source has come to hold meanwhile. So the step comes after those
/// that retain data.
pub(crate) fn before_pruning<'a>(
    inventory: &Inventory<'a>,
    flux: Flux<'a>,
    resume: Step,
    given_up: GivenUp,
    plan: &mut Plan,
) -> Result<Vec<Step>, Refusal> {
    if !flux.is_suspended() || !flux.has_change_to_prune_by(inventory) {
        return Ok(vec![resume]);
    }
    let reason = format!("{}; Flux then applies what has changed, and deletes what has been dropped", resume.reason);
    pruning::guard(inventory, flux, vec![Step { reason, ..resume }], given_up, plan)
}
