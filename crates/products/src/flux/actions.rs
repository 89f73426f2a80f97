//! What refloat may ask of Flux, and the steps that its repairs take.

use analysis::guard::{Actions, unless};
use analysis::remedy::{Draft, Redeployment};
use analysis::{Context, Inventory, Origin};
use api::change::{Action, Step};
use api::ownership::{Method, Owner};
use objects::{Kind, Object};

use super::kinds::{FLUX_RELEASE, full_name, is_applier, is_flux_kind};
use super::release::FluxRelease;
use super::view::Flux;
use crate::kubernetes::Recovery;

const MAX_RELEASES_NAMED: usize = 3;

pub(super) const ACTIONS: Actions = Actions { rank: 0, offers, objection };

pub(super) const RECOVERY: Recovery = Recovery { method: Method::Flux, step: reconcile_owner };

/// Flux takes up a cure by itself, except in a release that has used up its attempts.
pub(super) const REDEPLOYMENT: Redeployment = Redeployment { plans: |_, _| Vec::new(), finish: advise_resets };

fn offers(action: &Action, kind: Kind<'_>) -> bool {
    match action {
        Action::Reconcile { .. } => is_flux_kind(kind),
        Action::Reset { .. } | Action::ForceRelease { .. } => kind == FLUX_RELEASE,
        Action::Pause { generated: None, .. } | Action::Resume { generated: None, .. } | Action::StopCascade => {
            is_applier(kind)
        }
        _ => false,
    }
}

fn objection<'a>(_: &Inventory<'a>, object: &'a Object, action: &Action) -> Option<String> {
    action.asks_flux().then_some(())?;
    unless(!object.is_terminating(), object, "is being deleted")
        .or_else(|| unless(!Flux(object).is_suspended(), object, "is suspended, so Flux would not act"))
}

/// The step that has Flux make its next attempt now. A repair never prunes, so there is none if that attempt might.
pub(super) fn reconcile_step<'a>(cx: &Context<'a>, flux: Flux<'a>, reason: &str) -> Option<Step> {
    let is_at_work = flux.has_open_request() || FluxRelease(flux.0).running_action().is_some();
    let would_act = !flux.is_suspended() && !flux.is_stalled() && !is_at_work;
    (would_act && !flux.has_change_to_prune_by(cx)).then(|| Step::new(flux.0, Action::Reconcile { at: None }, reason))
}

fn reconcile_owner<'a>(cx: &Context<'a>, workload: &'a Object, owner: Owner) -> Option<Step> {
    let id = owner.object.filter(|_| cx.facts.origin == Origin::Live)?;
    let step = reconcile_step(
        cx,
        Flux(cx.find(&id).found()?),
        "it applies its source again, and undoes changes made by hand",
    )?;
    Some(step.only_if(format!("what Git declares for {} would cure it", workload.title())))
}

/// The command by which a person has Flux fetch the source, apply it, and reset a release that has given up.
pub(super) fn sync_command(cx: &Context<'_>, applier: &Object) -> String {
    cx.refloat(&["sync", &full_name(applier.id())])
}

fn advise_resets<'a>(cx: &Context<'a>, draft: &mut Draft<'_, 'a>) {
    let others = draft.suffering.iter().filter(|object| object.id() != draft.finding.object.id());
    let spent = others.filter(|object| FluxRelease(object).gave_up().is_some() && !Flux(object).is_suspended());
    for release in spent.take(MAX_RELEASES_NAMED) {
        let text = format!(
            "{} has used up its attempts. Unless the cure changes its chart or values, reset it",
            release.title()
        );
        draft.remedy.steps.push(api::report::Step { text, command: Some(sync_command(cx, release)) });
    }
}
