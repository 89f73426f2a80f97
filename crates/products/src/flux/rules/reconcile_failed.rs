use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use objects::Object;

use crate::flux::kinds::APPLIERS;
use crate::flux::messages::gist;
use crate::flux::release::FluxRelease;
use crate::flux::view::Flux;

pub(super) const RULE: Rule = Rule {
    id: "flux-reconcile-failed",
    title: "Flux cannot begin to apply a Kustomization or HelmRelease",
    detects: "Any other failure of those kinds: a reference across namespaces that is blocked, an invalid CEL \
              expression, a feature gate that is off, values that cannot be read, another cluster that cannot be \
              reached, or an artifact that cannot be downloaded.",
    why: "Nothing is applied. Where the object is stalled, Flux does not try again until its spec changes.",
    repair: "Correct what the message names.",
    subjects: Subjects::Unready(&APPLIERS),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let (flux, release) = (Flux(object), FluxRelease(object));
    // The rules before this one leave it to the graph whether these states are causes.
    let is_judged = flux.waits_for_dependency()
        || flux.fails_health_checks()
        || release.running_action().or(release.failed_action()).or(release.gave_up()).is_some();
    let failure = flux.failure().filter(|_| !is_judged)?;
    let finding =
        super::failed(flux, failure, format!("Flux cannot reconcile {}: {}", object.title(), gist(failure.message())));
    let is_source_on_its_way = flux.sources(cx).iter().any(|source| cx.pending(source).is_some());
    Some(match failure.reason() {
        "AccessDenied" => {
            finding.change("use a source that the controller lets it use, such as one in its own namespace")
        }
        "InvalidCELExpression" => finding.change("correct the expression in spec.healthCheckExprs or spec.dependsOn"),
        "FeatureGateDisabled" => finding.say("Turn the feature gate on in the controller, or do without the field"),
        "ValuesError" if !failure.message().contains("\" not found") => {
            finding.change("correct spec.valuesFrom, or the values that it names")
        }
        _ if flux.waits_for_source() && is_source_on_its_way => {
            finding.unless_waiting().advancing().say("Wait: Flux is fetching its source")
        }
        _ if flux.waits_for_source() => finding
            .unless_waiting()
            .may_settle()
            .with(flux.source(), |finding, source| finding.one_per(source.to_string()))
            .say(
                "Check that the source has an artifact, and that the other controllers can reach the source controller",
            ),
        _ if !flux.is_local() => finding
            .unless_waiting()
            .may_settle()
            .field(object, "spec.kubeConfig")
            .say("Check the kubeconfig that spec.kubeConfig names, and that its cluster answers"),
        _ => {
            finding.unless_waiting().may_settle().say("Correct what the message names; the controller's log says more")
        }
    })
}
