use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use api::Risk;
use api::ownership::Route;
use objects::Object;
use objects::text::between;

use crate::flux::kinds::{APPLIERS, KUSTOMIZATION};
use crate::flux::messages::{gist, refused_object, unknown_kind};
use crate::flux::release::FluxRelease;
use crate::flux::view::Flux;
use crate::flux::waits::future_providers;
use crate::kubernetes::{Denial, admission_denial, named_in_failures};

pub(super) const RULE: Rule = Rule {
    id: "flux-apply-failed",
    title: "The API server refuses what Flux applies or prunes",
    detects: "A Kustomization whose dry run, apply or pruning has failed, or a HelmRelease that was refused: by RBAC, \
              by admission, by a schema, or for a kind or a namespace that does not exist. If a webhook is dead, or \
              what would bring the kind is failing, that is the cause instead.",
    why: "A Kustomization tries all its objects first, so one refusal holds back the others. That includes a \
          HelmRelease which would have brought the missing kind.",
    repair: "Correct the object, or grant the right. Put objects of a new kind into a Kustomization of their own that \
             depends on the one which installs the CRD.",
    subjects: Subjects::Unready(&APPLIERS),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let flux = Flux(object);
    let failure = match object.kind() {
        KUSTOMIZATION => flux.failure_for(&["ReconciliationFailed", "PruneFailed"])?,
        _ => FluxRelease(object).failed_action().or(flux.failure_for(&["StateError"]))?,
    };
    let message = failure.message();
    let verb = if failure.reason() == "PruneFailed" { "prune" } else { "apply" };
    let what = refused_object(message).map_or("its objects".into(), |named| named.title());
    let refused = |why: String| super::failed(flux, failure, format!("{} cannot {verb} {what}: {why}", object.title()));
    let in_git = |finding: Finding<'a>, cure: &str| finding.by(Route::Git, Risk::Safe).say(format!("In Git, {cure}"));
    let finding = if let Some(kind) = unknown_kind(message) {
        let finding = refused(format!("the cluster has no kind {kind} in that version")).may_settle();
        let cure = "correct the apiVersion, or install the CRD first: from another Kustomization or HelmRelease, which \
                    spec.dependsOn names";
        in_git(finding, cure).when(!future_providers(cx, flux).is_empty(), Finding::unless_waiting)
    } else if let Some(denial) = Denial::parse(message) {
        let place = denial.namespace.map_or("cluster-wide".into(), |name| format!("in namespace {name}"));
        refused(format!("{} is forbidden to {} {place}", denial.user, denial.action())).say(format!(
            "Grant {} the rule {} {place}, or name another spec.serviceAccountName",
            denial.user,
            denial.rule()
        ))
    } else if let Some((judge, why)) = admission_denial(message) {
        in_git(refused(format!("{judge} denies it: {}", gist(why))), "change the object so that the policy admits it")
    } else if let Some(name) = between(message, "namespaces \"", "\" not found") {
        let finding = refused(format!("namespace {name} does not exist")).may_settle();
        in_git(finding, &format!("declare Namespace {name}, or depend on what declares it"))
    } else if message.contains("namespace not specified") {
        in_git(refused("it has no namespace".into()), "give the object a namespace, or set spec.targetNamespace")
    } else if refused_object(message).is_some() || verb == "prune" {
        let why =
            message.split_once(" failed").map_or(message, |(_, why)| why.split_once(": ").map_or(why, |(_, why)| why));
        let is_about_server = message.contains(" webhook");
        in_git(refused(gist(why)), "correct what the message names")
            .when(is_about_server, Finding::may_settle)
            .when(named_in_failures(cx, object).iter().any(|server| cx.is_unready(server)), Finding::unless_waiting)
    } else {
        return None;
    };
    Some(super::with_reset(cx, flux, finding))
}
