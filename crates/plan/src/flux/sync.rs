//! Plans the sync of appliers: fetch the source, apply it, and wait until all is ready.

use std::collections::{BTreeMap, BTreeSet};

use analysis::{Inventory, health};
use api::change::{Action, Plan, Step, Task};
use objects::{Object, ObjectRef};
use products::flux::{FLUX_RELEASE, Flux, FluxRelease, full_name, short_revision};

use super::pruning;
use crate::Policy;
use crate::order::Order;
use crate::reasons::{Refusal, Skip};
use crate::safeguard::{self, GivenUp};
use crate::sync::Options;

pub(crate) fn add<'a>(
    plan: &mut Plan,
    inventory: &Inventory<'a>,
    appliers: &[Flux<'a>],
    options: Options,
    policy: &Policy,
) {
    let mut tasks: BTreeMap<&ObjectRef, Task> = BTreeMap::new();
    for &flux in appliers {
        let (id, name) = (flux.0.id(), full_name(flux.id()));
        if options.is_sweeping && flux.is_suspended() {
            plan.leave(&name, id, Skip::Suspended);
            continue;
        }
        let mut notes = Plan::default();
        match task(inventory, flux, options, policy, &mut notes) {
            Ok(task) => {
                notes.left.retain(|note| !plan.left.contains(note));
                plan.left.append(&mut notes.left);
                tasks.insert(id, task);
            }
            Err(why) => plan.refuse(&name, id, why),
        }
    }

    let planned: BTreeSet<&ObjectRef> = tasks.keys().copied().collect();
    let mut needs = Vec::new();
    for &flux in appliers.iter().filter(|flux| planned.contains(flux.id())) {
        for other in flux.dependencies().filter_map(|id| inventory.object(&id)) {
            if planned.contains(other.id()) {
                needs.push((flux.0.id(), other.id()));
            } else if health::unready(inventory, other).is_some()
                && plan.left.iter().all(|left| left.object != *other.id())
            {
                let message = "spec.dependsOn names it".into();
                plan.leave(
                    &full_name(other.id()),
                    other.id(),
                    Skip::UnreadyPrerequisite { needed_by: flux.id().clone(), message },
                );
            }
        }
    }
    let mut order = Order::new(needs.iter().copied());
    for (later, earlier) in needs {
        if let Some(task) = tasks.get_mut(later).filter(|_| later != earlier && order.add(later, earlier)) {
            task.needs.push(full_name(earlier));
        }
    }
    plan.tasks.extend(order.sorted().into_iter().chain(planned).filter_map(|id| tasks.remove(id)));
}

fn task<'a>(
    inventory: &Inventory<'a>,
    flux: Flux<'a>,
    options: Options,
    policy: &Policy,
    plan: &mut Plan,
) -> Result<Task, Refusal> {
    let at = inventory.facts.captured_at;
    let request = match flux.kind() {
        FLUX_RELEASE if FluxRelease(flux.0).gave_up().is_some() => Step::new(
            flux.0,
            Action::Reset { at },
            "it has used up its attempts, so a plain reconcile would do nothing",
        ),
        FLUX_RELEASE if options.rerun => Step::new(flux.0, Action::ForceRelease { at }, "so that its hooks run again"),
        _ if flux.prunes() => {
            Step::new(flux.0, Action::Reconcile { at }, "it applies its source, and deletes what that has dropped")
        }
        _ => Step::new(flux.0, Action::Reconcile { at }, "it applies its source"),
    };
    let state = match (health::unready(inventory, flux.0), flux.revision()) {
        (Some(health), _) => format!("is not ready ({})", health.reason),
        (None, Some(revision)) => format!("is at {}", short_revision(revision)),
        (None, None) => "is ready".into(),
    };
    let new = |steps| Task::new(full_name(flux.id()), flux.id(), format!("{} {state}", flux.title()), steps);
    if let Some(why) = policy.bars(inventory, &new(vec![request.clone()])) {
        return Err(why);
    }

    let mut steps = Vec::new();
    for source in flux.sources(inventory).into_iter().rev().filter(|source| can_fetch(source)) {
        let fetch =
            Step::new(source, Action::Reconcile { at }, "to see the newest revision, which all that use it then apply");
        match policy.bars(inventory, &new(vec![fetch.clone()])) {
            Some(why) => {
                plan.leave(&full_name(source.id()), source.id(), Skip::NotFetched { message: why.to_string() })
            }
            None => steps.push(fetch),
        }
    }
    let may_delete = !steps.is_empty() || flux.has_change_to_prune_by(inventory);
    let given_up = GivenUp { volumes: options.volumes, allow: policy.allow };
    steps.push(request);
    if may_delete {
        if !options.prune
            && let Some(data) = flux.exposed_data(inventory).into_iter().next()
        {
            return Err(Refusal::PrunesByItself { holder: data.holder });
        }
        steps = pruning::guard(inventory, flux, steps, given_up, plan)?;
    }
    // An attempt that fails may end in an uninstall.
    let mut steps = safeguard::prune(inventory, steps, given_up, plan)?;
    steps.push(Step::on_name(flux.id().clone(), Action::AWAIT_READY, "Flux waits only for what it was told to check"));
    let task = new(steps);
    policy.bars(inventory, &task).map_or(Ok(task), Err)
}

/// Whether the source controller answers a request. It has nothing to do for a registry of charts, or for an artifact
/// that another controller publishes.
fn can_fetch(source: &Object) -> bool {
    source.str("spec.type") != "oci" && source.kind().name != "ExternalArtifact"
}
