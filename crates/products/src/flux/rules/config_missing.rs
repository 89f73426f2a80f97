use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use objects::{Object, ObjectRef};

use crate::flux::kinds::ALL_KINDS;
use crate::flux::messages::missing_config;
use crate::flux::release::FluxRelease;
use crate::flux::view::Flux;
use crate::flux::waits::config_producer;

pub(super) const RULE: Rule = Rule {
    id: "flux-config-missing",
    title: "Flux cannot find a Secret or ConfigMap",
    detects: "A source, Kustomization or HelmRelease that has failed because its credentials, decryption key, \
              kubeconfig, variables or values do not exist. If an operator is failing to make that Secret, its fault \
              is the cause instead. All that miss the same one are one cause.",
    why: "Flux looks only in the object's own namespace, and before it applies anything. So a Kustomization cannot \
          bring what it needs itself.",
    repair: "Create it in that namespace, or correct the name.",
    subjects: Subjects::Unready(&ALL_KINDS),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let flux = Flux(object);
    // These messages quote another object, or the API server's answer to what was applied.
    let is_own = !flux.waits_for_source() && FluxRelease(object).failed_action().is_none();
    let failure = flux.failure().filter(|failure| is_own && !failure.message().contains("dry-run failed"))?;
    let (kind, name) = missing_config(failure.message())?;
    let missing = ObjectRef::new(kind, object.namespace(), name);
    let (state, cure) = match cx.object(&missing) {
        Some(_) => ("did not exist at its last attempt", "Wait for Flux to try again".to_owned()),
        None => {
            ("does not exist", format!("Create {missing}, or correct the name where {} is declared", object.title()))
        }
    };
    Some(
        super::failed(flux, failure, format!("{} needs {missing}, which {state}", object.title()))
            .when(config_producer(cx, flux).is_some(), Finding::unless_waiting)
            .may_settle()
            .one_per(missing.to_string())
            .say(cure),
    )
}
