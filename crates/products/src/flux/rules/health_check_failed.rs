use analysis::health::{self, State};
use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use api::Risk;
use api::ownership::{Method, Route};
use objects::text::enumerate;
use objects::{Kind, Object};

use crate::flux::actions::{reconcile_step, sync_command};
use crate::flux::health_checks::objection;
use crate::flux::kinds::KUSTOMIZATION;
use crate::flux::messages::{Named, awaited_objects, gist};
use crate::flux::view::Flux;

pub(super) const RULE: Rule = Rule {
    id: "flux-health-check-failed",
    title: "The health checks of a Kustomization fail, and no fault lies behind that",
    detects: "A Kustomization whose health checks name an object that does not exist, that refloat cannot see or \
              judge, that only its `healthCheckExprs` call unready, or that has become ready since. If the object \
              is unready, its fault is the cause instead.",
    why: "The Kustomization and all that depends on it stay unready until an attempt passes, and the next may be a \
          whole interval away.",
    repair: "Correct a check that names nothing. If the objects are ready by now, `fix` asks Flux to try again, unless \
             that could prune.",
    subjects: Subjects::Unready(&[KUSTOMIZATION]),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let flux = Some(Flux(object)).filter(|flux| flux.fails_health_checks())?;
    // While Flux runs the checks again, only an Event still says what they failed on.
    let event = flux.failure().is_none().then(|| cx.event(object, "HealthCheckFailed")).flatten();
    let message = flux.failure().map(|failure| failure.message()).or(event.map(|event| event.str("message")));
    let (named, checked) = (awaited_objects(message.unwrap_or_default()), flux.health_checked(cx));
    let live = |one: &Named<'_>| checked.iter().find(|id| one.is(id)).and_then(|id| cx.find(id).found());
    let finding = |summary: String| match flux.failure() {
        Some(failure) => super::failed(flux, failure, summary),
        None => Finding::on(object, summary)
            .with(object.when("Reconciling"), |finding, work| finding.condition(object, work))
            .with(event, |finding, event| finding.event(object, event)),
    };

    let absent = named.iter().filter(|(one, verdict)| *verdict == "NotFound" && live(one).is_none());
    let absent = enumerate(absent.map(|(one, _)| one.title()));
    if !absent.is_empty() {
        let cure = match object.flag("spec.wait") {
            true => "find what deletes it after each apply, or stop declaring it",
            false => "correct the kind, name and namespace in spec.healthChecks",
        };
        let summary = format!("{} checks the health of {absent}, which does not exist", object.title());
        return Some(finding(summary).field(object, "spec.healthChecks").change(cure));
    }
    let is_ready = |live: &'a Object| health::is_judged(cx, live) && health::of(cx, live).state == State::Ready;
    let mut ready = checked.iter().filter_map(|id| cx.object(id)).filter(|live| is_ready(live));
    if let Some((held, verdict)) = ready.find_map(|live| Some((live, objection(flux, live)?))) {
        let (title, status) = (held.title(), verdict.status());
        return Some(
            finding(format!(
                "The healthCheckExprs of {} call {title} {status}, although it looks ready",
                object.title()
            ))
            .unless_waiting()
            .may_settle()
            .evidence(held, "verdict of spec.healthCheckExprs", [status, verdict.message()].join(" ").trim_end())
            .run("See whether the expressions are right", cx.command("describe", held.id(), &[]))
            .change(format!("if they are not, correct those for {} in spec.healthCheckExprs", held.kind().name)),
        );
    }
    if !named.is_empty() && named.iter().all(|(one, _)| live(one).is_some_and(is_ready)) {
        let titles = enumerate(named.iter().map(|(one, _)| one.title()));
        if named.iter().filter_map(|(one, _)| live(one)).any(|live| has_unseen_verdict(object, live.kind())) {
            return Some(
                finding(format!("{} failed its healthCheckExprs on {titles}, where no fault shows", object.title()))
                    .unless_waiting()
                    .may_settle()
                    .field(object, "spec.healthCheckExprs")
                    .change("correct spec.healthCheckExprs, or make the object meet them")
                    .run("If it meets them by now, have Flux check again", sync_command(cx, object)),
            );
        }
        return Some(
            finding(format!("{} failed its health check of {titles}, where no fault shows now", object.title()))
                .unless_waiting()
                .may_settle()
                .by(Route::Through(Method::Flux), Risk::Safe)
                .automate(reconcile_step(cx, flux, "what it waited for looks ready now"))
                .run(
                    "Have Flux check again; if it is only slow to start, raise spec.timeout",
                    sync_command(cx, object),
                ),
        );
    }
    let why = message.map(|message| format!(": {}", gist(message))).unwrap_or_default();
    let place = if flux.is_local() { "" } else { ", on the cluster that spec.kubeConfig names" };
    Some(
        finding(format!("{} fails its health checks{why}", object.title()))
            .unless_waiting()
            .stuck()
            .symptom()
            .say(format!("Look at the objects that it waits for{place}; if they are only slow, raise spec.timeout")),
    )
}

/// Whether Flux judges the kind by an expression that refloat does not run, which it does only on custom resources.
fn has_unseen_verdict(kustomization: &Object, kind: Kind<'_>) -> bool {
    kind.is_built_in()
        && kustomization
            .list("spec.healthCheckExprs")
            .iter()
            .any(|entry| Kind::of(entry.str("apiVersion"), entry.text("kind").unwrap_or(kind.name)) == kind)
}
