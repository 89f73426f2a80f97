use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use objects::Object;

use crate::flux::kinds::FLUX_RELEASE;
use crate::flux::messages::gist;
use crate::flux::release::FluxRelease;
use crate::flux::view::Flux;

pub(super) const RULE: Rule = Rule {
    id: "flux-release-failed",
    title: "Helm fails on a HelmRelease that Flux still retries",
    detects: "A HelmRelease whose install, upgrade, test, rollback or uninstall has failed, and that has attempts \
              left. If Helm waited for a workload or a hook that is failing, that is the cause instead.",
    why: "A fault in the chart or its values fails every attempt in the same way. One in a template uses up no \
          attempt, so Flux retries for ever, and goes on saying that the action is running.",
    repair: "Correct what the message names. If the release is only slow, raise `spec.timeout`.",
    subjects: Subjects::Unready(&[FLUX_RELEASE]),
    check: Check::One(check),
};

fn check<'a>(_: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let release = FluxRelease(object);
    let failure = release.failed_action().filter(|_| release.gave_up().is_none())?;
    let action = failure.reason().trim_end_matches("Failed").to_lowercase();
    let summary = format!("the {action} of {} has failed: {}", object.title(), gist(failure.message()));
    let finding = super::failed(Flux(object), failure, summary);
    Some(match release.has_waited_in_vain() || failure.message().contains(" webhook") {
        true => finding
            .unless_waiting()
            .stuck()
            .change("cure what Helm waited for; if the release is only slow, raise spec.timeout"),
        false => finding.change("correct the chart or the values, as the message says"),
    })
}
