use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use api::ownership::Route;
use api::{Risk, Severity};
use objects::Object;

use crate::flux::kinds::{ALL_KINDS, full_name};
use crate::flux::pause::holders;
use crate::flux::view::{Flux, short_revision};

pub(super) const RULE: Rule = Rule {
    id: "flux-suspended",
    title: "A suspended object of Flux holds others up",
    detects: "A source, Kustomization or HelmRelease that was suspended before it became ready, or at an older \
              revision than one that depends on it needs. One that nothing waits for is not reported.",
    why: "Flux does not touch a suspended object, so whatever waits for it waits until it is resumed.",
    repair: "Ask whoever suspended it, and then resume it. `fix` never ends a suspension.",
    subjects: Subjects::Unready(&ALL_KINDS),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let flux = Flux(object);
    if flux.is_suspended() {
        let finding = held(cx, flux, "while it is not ready".into());
        return Some(finding.with(object.condition("Ready"), |finding, ready| finding.condition(object, ready)));
    }
    let dependencies = flux.dependencies().filter(|_| flux.waits_for_dependency()).filter_map(|id| cx.object(&id));
    let is_behind = |other: &Flux<'a>| flux.shares_source_with(*other) && other.newer_source(cx).is_some();
    let mut suspended = dependencies.map(Flux).filter(|other| other.is_suspended() && !cx.is_unready(other.0));
    let dependency = suspended.find(|other| is_behind(other) || other.is_unobserved())?;
    let state = match dependency.revision().filter(|_| is_behind(&dependency)) {
        Some(revision) => format!("at {}, which is no longer the revision of its source", short_revision(revision)),
        None => "with a change that it has not applied".into(),
    };
    Some(held(cx, dependency, state).with(flux.failure(), |finding, failure| finding.condition(object, failure)))
}

fn held<'a>(cx: &Context<'a>, flux: Flux<'a>, state: String) -> Finding<'a> {
    let finding = Finding::on(flux.0, format!("{} is suspended {state}, and others wait for it", flux.title()))
        .severity(Severity::Info)
        .only_if_blocking()
        .error_if_blocking()
        .may_settle()
        .field(flux.0, "spec.suspend")
        .by(Route::Person, Risk::Disruptive);
    match holders(cx, flux).first() {
        Some(holder) => {
            let text = format!("Ask {}, who paused it, to resume it", holder.str("by"));
            finding.run(text, cx.refloat(&["resume", &full_name(flux.id())]))
        }
        None => finding.run(
            "Ask whoever suspended it, and then resume it; if Git declares the suspension, end it there",
            cx.patch(flux.id(), r#"{"spec":{"suspend":null}}"#),
        ),
    }
}
