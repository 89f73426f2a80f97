//! The steps that keep a Kustomization or a HelmRelease suspended.

use analysis::{Inventory, ownership};
use api::change::{Action, Hold, Holder, Step};
use api::ownership::Method;
use objects::{ObjectRef, Value};

use super::kinds::is_applier;
use super::view::Flux;
use crate::kubernetes::CONFIG_MAP;

/// Why an applier cannot be suspended: something that is not Flux declares it with `suspend: false`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "{manager} manages {} {} and its spec.suspend, and would resume it; suspend it there",
    .managed.kind, .managed.name
)]
pub struct CannotSuspend {
    manager: String,
    managed: Box<ObjectRef>,
}

/// The steps that suspend an applier in the name of `by`, from the topmost parent down. There are none for one that
/// someone else has suspended.
///
/// A parent leaves alone the fields that it does not declare. So it is suspended too only if the applier has
/// `suspend: false` written out, which Flux itself never writes.
pub fn pause<'a>(inventory: &Inventory<'a>, flux: Flux<'a>, by: &str) -> Result<Vec<Step>, CannotSuspend> {
    let mut steps: Vec<Step> = Vec::new();
    let mut next = Some(flux);
    while let Some(current) = next.filter(|one| !one.is_suspended() || !holders(inventory, *one).is_empty()) {
        let holder = Holder { app: flux.id().clone(), height: steps.len(), by: by.into() };
        let reason = match steps.last() {
            None => "so that nothing is applied meanwhile".to_owned(),
            Some(below) => format!("it would resume {} {}", below.object.kind, below.object.name),
        };
        steps.push(Step::new(current.0, Action::Pause { holder, generated: None }, reason));
        next = resumer(inventory, current)?.filter(|parent| steps.iter().all(|step| step.object != *parent.id()));
    }
    steps.reverse();
    Ok(steps)
}

/// The applier that would end a suspension of this one.
fn resumer<'a>(inventory: &Inventory<'a>, flux: Flux<'a>) -> Result<Option<Flux<'a>>, CannotSuspend> {
    let was_written_out = record(inventory, flux).is_some_and(|record| record.str("original") == "false");
    if flux.str("spec.suspend") != "false" && !was_written_out {
        return Ok(None);
    }
    let owner = ownership::of(inventory, flux.0).owner;
    match (owner.method, owner.object) {
        (Method::Flux, Some(id)) if is_applier(id.as_kind()) => Ok(inventory.find(&id).found().map(Flux)),
        (Method::Argocd | Method::Operator, id) => Err(CannotSuspend {
            manager: id.map_or(owner.method.as_str().into(), |id| id.to_string()),
            managed: Box::new(flux.id().clone()),
        }),
        _ => Ok(None),
    }
}

fn record<'a>(inventory: &Inventory<'a>, flux: Flux<'_>) -> Option<&'a Value> {
    let name = Hold::name_of(flux.id(), None);
    let record = inventory.all(CONFIG_MAP).find(|record| flux.is_suspended() && record.name() == name)?;
    Some(record.at("refloat.record"))
}

/// Who keeps the applier suspended through refloat, each in the form of a [`Holder`].
pub fn holders<'a>(inventory: &Inventory<'a>, flux: Flux<'_>) -> &'a [Value] {
    record(inventory, flux).map_or(&[], |record| record.list("holders"))
}
