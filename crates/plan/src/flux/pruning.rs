//! Guards data against a prune by Flux, which never tells beforehand what a revision drops.

use analysis::Inventory;
use api::change::{Plan, Step};
use objects::text::enumerate_up_to;
use products::flux::Flux;

use crate::reasons::{Refusal, Skip};
use crate::safeguard::{self, GivenUp};

/// The steps that retain all data which the applier could prune, and then `steps`. The first of those lets Flux act,
/// and so says what has been given up instead.
pub(super) fn guard<'a>(
    inventory: &Inventory<'a>,
    flux: Flux<'a>,
    mut steps: Vec<Step>,
    given_up: GivenUp,
    plan: &mut Plan,
) -> Result<Vec<Step>, Refusal> {
    let (mut retentions, mut erased) = (Vec::<Step>::new(), Vec::new());
    for data in flux.exposed_data(inventory) {
        let is_given_up = given_up.covers(data.medium);
        match data.retention().filter(|_| data.store.found().is_some()) {
            // Data that may not even be the applier's is retained whatever the flags say.
            Some(step) if !is_given_up || !data.is_certain => {
                if retentions.iter().all(|other| other.object != step.object) {
                    plan.leave(&step.object.name, &step.object, Skip::KeepsData(data.holder.clone()));
                    retentions.push(Step { reason: format!("Flux may prune {}", data.holder), ..step });
                }
            }
            _ if is_given_up => erased.push(data.holder),
            _ => return Err(Refusal::MayPruneData { why: safeguard::why_not_kept(&data), holder: data.holder }),
        }
    }
    if let Some(first) = steps.first_mut().filter(|_| !erased.is_empty()) {
        let holders = enumerate_up_to(usize::MAX, erased.iter().map(ToString::to_string));
        *first =
            Step { erases: erased, ..first.clone().losing(format!("the data of {holders}, if Git has dropped it")) };
    }
    Ok([retentions, steps].concat())
}
