//! Makes steps that delete fit to be shown: the data behind them is retained where it can be, and each step says
//! what else it loses. The executor takes no step that would lose more than that.

use std::collections::{BTreeMap, BTreeSet};

use analysis::Inventory;
use api::Risk;
use api::change::{Action, Plan, Step};
use objects::text::enumerate_up_to;
use objects::{Object, ObjectRef};
use products::kubernetes::loss::{Data, Loss, Medium, Store};

use crate::reasons::{Refusal, Skip, Unkept};

/// The data that the user has given up on the command line.
#[derive(Clone, Copy, Debug, Default)]
pub struct GivenUp {
    /// Whether `--volumes` was given.
    pub volumes: bool,
    pub allow: Risk,
}

impl GivenUp {
    pub fn covers(self, medium: Medium) -> bool {
        let is_destructive = self.allow == Risk::Destructive;
        match medium {
            Medium::Volume => self.volumes,
            Medium::Snapshot | Medium::Bucket | Medium::Service => self.volumes && is_destructive,
            Medium::OtherCluster => is_destructive,
        }
    }
}

pub struct Safeguards<'a> {
    pub loss: Loss<'a>,
    /// The steps that must run before the deletions, for the data to outlive them.
    pub retentions: Vec<Step>,
    /// The stores that outlive their holders, each with its holder.
    pub kept: Vec<(&'a Object, ObjectRef)>,
    /// The holders whose data can be neither kept nor has been given up, each with the reason.
    pub unkept: Vec<(ObjectRef, Unkept)>,
}

/// Writes into each step what it erases and what it takes along.
pub fn apply<'a>(inventory: &Inventory<'a>, steps: &mut [&mut Step], given_up: GivenUp) -> Safeguards<'a> {
    let loss = Loss::of(inventory, steps.iter().map(|step| &**step));
    let retained = steps.iter().filter(|step| step.action == Action::Retain);
    let mut retained: BTreeSet<_> = retained.map(|step| step.object.clone()).collect();
    let (mut retentions, mut kept, mut unkept) = (Vec::new(), Vec::new(), Vec::new());
    let mut erased: BTreeMap<usize, Vec<ObjectRef>> = BTreeMap::new();
    for data in &loss.data {
        let is_given_up = given_up.covers(data.medium);
        match data.store.found() {
            // Data that may or may not be deleted might be someone else's, so it is retained whatever the flags say.
            Some(store) if data.is_retained() || !is_given_up || !data.is_certain => {
                retentions.extend(data.retention().filter(|step| retained.insert(step.object.clone())));
                kept.push((store, data.holder.clone()));
            }
            _ => {
                erased.entry(data.cause).or_default().push(data.holder.clone());
                unkept.extend((!is_given_up).then(|| (data.holder.clone(), why_not_kept(data))));
            }
        }
    }
    for (cause, holders) in erased {
        let Some(step) = steps.get_mut(cause) else { continue };
        lose(step, format!("the data of {}", enumerate_up_to(usize::MAX, holders.iter().map(ToString::to_string))));
        step.erases = holders;
    }
    for (object, cause) in loss.taken_along() {
        if let Some(step) = steps.get_mut(cause) {
            step.takes_along.push(object.id().clone());
        }
    }
    Safeguards { loss, retentions, kept, unkept }
}

/// The same for the steps of a task whose purpose is not to delete, such as a repair. There a claim that goes is a
/// surprise even if its volume stays, since whatever used it comes back empty. So the step is destructive.
pub fn repair(inventory: &Inventory<'_>, mut steps: Vec<Step>) -> Vec<Step> {
    let safeguards = apply(inventory, &mut steps.iter_mut().collect::<Vec<_>>(), GivenUp::default());
    for data in safeguards.loss.data.iter().filter(|data| data.is_certain) {
        let is_going = inventory.object(&data.holder).is_some_and(Object::is_terminating);
        if let Some((step, store)) = steps.get_mut(data.cause).zip(data.store.found()).filter(|_| !is_going) {
            lose(step, format!("{}, whose data stays in {store}", data.holder));
        }
    }
    insert(steps, safeguards.retentions)
}

/// The same for steps that prune, which is what the user has asked for. They are refused if they would lose data that
/// was not given up, or what is not the app's to prune. `plan` is told where data stays.
pub(crate) fn prune(
    inventory: &Inventory<'_>,
    mut steps: Vec<Step>,
    given_up: GivenUp,
    plan: &mut Plan,
) -> Result<Vec<Step>, Refusal> {
    let found = apply(inventory, &mut steps.iter_mut().collect::<Vec<_>>(), given_up);
    if let Some((holder, why)) = found.unkept.into_iter().next() {
        return Err(Refusal::PrunesData { holder, why });
    }
    if !found.loss.strangers.is_empty() && given_up.allow < Risk::Destructive {
        return Err(Refusal::PrunesStrangers(found.loss.strangers.iter().map(|one| one.id().clone()).collect()));
    }
    for (store, holder) in found.kept.iter().filter(|(store, holder)| store.id() != holder) {
        plan.leave(store.name(), store.id(), Skip::KeepsData(holder.clone()));
    }
    Ok(insert(steps, found.retentions))
}

/// Puts the retentions before the first write, since even a refresh can have auto-sync start to prune.
fn insert(mut steps: Vec<Step>, retentions: Vec<Step>) -> Vec<Step> {
    let first = steps.iter().position(|step| step.action.writes()).unwrap_or_default();
    steps.splice(first..first, retentions);
    steps
}

fn lose(step: &mut Step, what: String) {
    step.risk = Risk::Destructive;
    step.loses = Some(step.loses.take().map_or(what.clone(), |earlier| format!("{earlier}; and {what}")));
}

pub(crate) fn why_not_kept(data: &Data<'_>) -> Unkept {
    let unread_store = if let Store::Unread(store) = &data.store { Some(store.clone()) } else { None };
    Unkept { medium: data.medium, unread_store }
}

/// All that the steps of a plan showed to be lost.
#[derive(Clone, Debug, Default)]
pub struct Shown {
    erased: BTreeSet<ObjectRef>,
    deleted: BTreeSet<ObjectRef>,
}

/// What a step would now lose beyond what was shown.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Excess {
    #[error("it would now erase the data of {0}, which the plan did not show")]
    Data(ObjectRef),
    #[error("it would now take {0} along, which the plan did not show")]
    Object(ObjectRef),
}

impl Shown {
    pub fn add<'s>(&mut self, steps: impl IntoIterator<Item = &'s Step>) {
        for step in steps.into_iter().filter(|step| products::kubernetes::loss::may_delete(&step.action)) {
            self.erased.extend(step.erases.iter().cloned());
            self.deleted.extend(step.takes_along.iter().chain([&step.object]).cloned());
        }
    }

    pub fn covers(&self, step: &Step) -> bool {
        step.erases.iter().all(|id| self.erased.contains(id))
            && step.takes_along.iter().all(|id| self.deleted.contains(id))
    }

    /// The objects whose manifests the step would delete now, if it loses no more than was shown.
    pub fn check(&self, inventory: &Inventory<'_>, step: &Step) -> Result<Vec<ObjectRef>, Excess> {
        let loss = Loss::of(inventory, [step]);
        match self.excess(&loss) {
            Some(excess) => Err(excess),
            None => Ok(loss.manifests().map(|object| object.id().clone()).collect()),
        }
    }

    pub fn excess(&self, loss: &Loss<'_>) -> Option<Excess> {
        let is_unshown = |data: &&Data<'_>| !data.is_retained() && !self.erased.contains(&data.holder);
        let data = loss.data.iter().find(is_unshown).map(|data| Excess::Data(data.holder.clone()));
        let mut objects = loss.taken_along().map(|(object, _)| object.id());
        data.or_else(|| objects.find(|id| !self.deleted.contains(id)).cloned().map(Excess::Object))
    }
}
