use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use api::Risk;
use api::change::{Action, Step};
use api::ownership::{Method, Route};
use objects::Object;

use crate::flux::actions::sync_command;
use crate::flux::kinds::FLUX_RELEASE;
use crate::flux::messages::gist;
use crate::flux::release::FluxRelease;
use crate::flux::view::Flux;
use crate::kubernetes::KindRole;

pub(super) const RULE: Rule = Rule {
    id: "flux-release-gave-up",
    title: "A HelmRelease has used up its attempts",
    detects: "A HelmRelease that is stalled with `RetriesExceeded` or `MissingRollbackTarget`. If Helm waited for a \
              workload or a hook that is still failing, that is the cause instead.",
    why: "Flux tries again only after a change to the spec, the chart or the values. A plain reconcile does nothing, \
          even when the fault has long gone.",
    repair: "Reset its count of failures. `fix` does so unasked only if Helm had timed out on workloads that are ready \
             by now. That is disruptive, since hooks run again, and destructive if the upgrade or another failure \
             could delete a claim.",
    subjects: Subjects::Unready(&[FLUX_RELEASE]),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let (flux, release) = (Flux(object), FluxRelease(object));
    let (stalled, failure) = (release.gave_up()?, flux.failure()?);
    let remediation = object.when("Remediated");
    let is_timeout = release.has_waited_in_vain();
    let workloads: Vec<_> = flux.members(cx).into_iter().filter(|member| member.kind().is_workload()).collect();
    // After a rollback it is the old version that runs, which says nothing about the new one. Nor do the workloads say
    // anything about a hook or a test.
    let has_recovered = release.has_applied_its_chart()
        && !workloads.is_empty()
        && workloads.iter().all(|workload| !cx.is_unready(workload) && cx.pending(workload).is_none());
    let aftermath = match remediation.map(|done| done.reason()) {
        Some("RollbackSucceeded") => " and rolled it back",
        Some("UninstallSucceeded") => " and uninstalled it",
        _ if has_recovered => ", although its workloads are ready by now",
        _ => "",
    };
    let summary = format!(
        "Flux has used up its attempts on {}{aftermath}: {}: {}",
        object.title(),
        failure.reason(),
        gist(failure.message())
    );
    let risk = match () {
        () if release.uninstalls_on_failure() => "; another failure uninstalls it",
        () if release.prunes_on_reset() => ", and deletes what the new chart has dropped",
        () => "",
    };
    let reset = Step::new(object, Action::Reset { at: None }, format!("Helm then runs again, hooks included{risk}"));
    let reset = if has_recovered { reset } else { reset.only_if("what made it fail has been changed") };
    let cure = match is_timeout {
        true => "find why the release did not become ready in time; if it is only slow, raise spec.timeout",
        false => "correct the chart or the values, as the message says",
    };
    Some(
        super::failed(flux, failure, summary)
            .when(is_timeout || failure.message().contains(" webhook"), Finding::unless_waiting)
            .condition(object, stalled)
            .with(remediation, |finding, done| finding.condition(object, done))
            .when(has_recovered, |finding| finding.by(Route::Through(Method::Flux), Risk::Disruptive))
            .when(!has_recovered, |finding| finding.change(cure))
            .automate((!flux.has_open_request()).then_some(reset))
            .run("Unless the chart or its values change, reset the release", sync_command(cx, object)),
    )
}
