//! What sources, Kustomizations and HelmReleases wait for.

use analysis::Context;
use analysis::waits::{Awaited, Deploys};
use objects::text::{mentions, names};
use objects::{Kind, Object, ObjectRef};

use super::applied::appliers;
use super::controllers;
use super::kinds::{FINALIZER, FLUX_RELEASE, is_applier, is_flux_kind};
use super::messages::{awaited_objects, missing_config, unknown_kind};
use super::release::FluxRelease;
use super::view::Flux;
use crate::kubernetes::{
    BUDGET, CLAIM, FailureLog, Finalizers, JOB, Message, POD, SECRET, makers_of_secret, named_in_failures,
    product_word, providers, terminating,
};

pub(super) const DEPLOYS: Deploys = Deploys {
    stuck_on: |cx, applier| stuck_on(cx, Flux(applier)),
    members: |cx, applier| {
        let chart = Flux(applier).own_chart();
        Flux(applier).applied(cx).iter().chain(&chart).filter_map(|id| cx.object(id)).collect()
    },
    target_namespace: |_, applier| Flux(applier).target_namespace().filter(|_| Flux(applier).is_local()),
    claimed_health: |applier| applier.when("Ready").map(|_| "Ready").or(Some("reconciling")),
};

/// Conditions other than the failure itself outlive their cause, as `Released` does while a new attempt runs.
pub(super) const FAILURES: FailureLog = FailureLog {
    messages: |_, object| {
        let failure = Flux(object).failure().filter(|_| !Flux(object).is_suspended());
        Vec::from_iter(
            failure.map(|one| Message { field: format!("status.conditions[{}]", one.name()), text: one.message() }),
        )
    },
    is_local: |_, object| Flux(object).is_local(),
    // Flux may not try again for a whole interval, or at all. Only a release with attempts left is retried soon.
    is_history: |object| object.kind() != FLUX_RELEASE || Flux(object).is_stalled(),
};

pub(super) const FINALIZERS: Finalizers = Finalizers {
    waits_for: |cx, object, finalizer| {
        (finalizer == FINALIZER && is_flux_kind(object.kind())).then(|| controllers::down(cx, object))
    },
    ..Finalizers::NONE
};

/// A Kustomization that is ready goes on using the last artifact of a source that fails, and sees no new commit. So it
/// waits for that source too.
pub(super) fn applier<'a>(cx: &Context<'a>, flux: Flux<'a>) -> Awaited<'a> {
    if flux.is_suspended() {
        return Vec::new();
    }
    let matters = |member: &&'a Object| match member.kind() {
        // A budget that holds a drain is doing what it was declared for.
        BUDGET => false,
        kind if cx.registry.extension_of::<Deploys>(kind).is_some() => cx.is_failing(member) || !cx.is_unready(member),
        _ => cx.is_failing(member),
    };
    let members = flux.members(cx).into_iter().filter(matters);
    let sources = flux.sources(cx).into_iter().filter(|source| cx.is_failing(source));
    stuck_on(cx, flux).into_iter().chain(sources).chain(members).collect()
}

pub(super) fn source<'a>(cx: &Context<'a>, flux: Flux<'a>) -> Awaited<'a> {
    if flux.is_suspended() {
        return Vec::new();
    }
    // An ExternalArtifact names the object of another controller that publishes it.
    let publisher =
        Some(flux.at("spec.sourceRef")).filter(|_| controllers::name_for(flux.0).is_none()).and_then(|by| {
            let namespace = by.text("namespace").unwrap_or(flux.namespace());
            cx.lookup(Kind::of(by.str("apiVersion"), by.text("kind")?), namespace, by.str("name")).found()
        });
    let inputs = flux.inputs().into_iter().filter_map(|id| cx.find(&id).found());
    let inputs = inputs.filter(|input| flux.waits_for_source() || cx.is_failing(input));
    controllers::down(cx, flux.0).into_iter().chain(publisher).chain(inputs).chain(config_producer(cx, flux)).collect()
}

/// A deleted applier waits for what it is deleting, and for the hooks of an uninstall.
pub(super) fn deleted_applier<'a>(cx: &Context<'a>, flux: Flux<'a>) -> Awaited<'a> {
    [terminating(flux.members(cx)), hooks(cx, flux)].concat()
}

/// What accounts for the state of an applier, as opposed to all that it consists of.
fn stuck_on<'a>(cx: &Context<'a>, flux: Flux<'a>) -> Awaited<'a> {
    let live = |ids: Vec<ObjectRef>| ids.iter().filter_map(|id| cx.find(id).found()).collect::<Awaited<'a>>();
    let mut awaited = match () {
        () if flux.waits_for_dependency() => live(flux.dependencies().collect()),
        () if flux.waits_for_source() => live(flux.inputs()),
        () if flux.fails_health_checks() || flux.is_checking_health() => unhealthy(cx, flux),
        () if FluxRelease(flux.0).has_waited_in_vain() || FluxRelease(flux.0).running_action().is_some() => {
            awaited_by_helm(cx, flux)
        }
        () => [Vec::from_iter(config_producer(cx, flux)), future_providers(cx, flux)].concat(),
    };
    awaited.retain(|object| cx.is_unready(object) || cx.pending(object).is_some());
    [awaited, controllers::down(cx, flux.0), named_in_failures(cx, flux.0)].concat()
}

/// The objects that fail the health checks of a Kustomization. Flux also waits for what is normal elsewhere, such as a
/// running Job or a claim that no pod has asked for yet.
pub(super) fn unhealthy<'a>(cx: &Context<'a>, flux: Flux<'a>) -> Awaited<'a> {
    let named = awaited_objects(flux.failure().map_or("", |failure| failure.message()));
    let live = |id: ObjectRef| {
        let is_named = named.iter().any(|(one, _)| one.is(&id));
        let object = if is_named { cx.find(&id).found() } else { cx.object(&id) }?;
        let is_awaited = is_named || named.is_empty();
        let is_unready = cx.is_unready(object) || cx.pending(object).is_some();
        (object.kind() != BUDGET && (cx.is_failing(object) || (is_awaited && is_unready))).then_some(object)
    };
    flux.health_checked(cx).into_iter().filter_map(live).collect()
}

fn awaited_by_helm<'a>(cx: &Context<'a>, flux: Flux<'a>) -> Awaited<'a> {
    let is_awaited = |member: &&'a Object| match member.kind() {
        JOB | CLAIM => true,
        kind => kind != BUDGET && cx.is_failing(member),
    };
    flux.members(cx).into_iter().filter(is_awaited).chain(hooks(cx, flux)).collect()
}

/// The Jobs and pods that Helm runs as hooks of a release. They are in no inventory, and may have no label.
fn hooks<'a>(cx: &Context<'a>, flux: Flux<'a>) -> Awaited<'a> {
    let Some(namespace) = flux.target_namespace().filter(|_| flux.kind() == FLUX_RELEASE && flux.is_local()) else {
        return Vec::new();
    };
    let message = flux.failure().map_or("", |failure| failure.message());
    let is_its = |hook: &&'a Object| match hook.label("app.kubernetes.io/instance").or(hook.label("release")) {
        _ if flux.has_marked(hook) || names(message, hook.name()) => true,
        Some(release) => release == FluxRelease(flux.0).release_name(),
        None => mentions(message, &["hook", "failed pre-", "failed post-"]),
    };
    let runs = cx.within(JOB, namespace).chain(cx.within(POD, namespace));
    runs.filter(|run| run.annotation("helm.sh/hook").is_some() && cx.is_unready(run)).filter(is_its).collect()
}

/// What should be making the Secret that the object misses, and is failing to.
pub(super) fn config_producer<'a>(cx: &Context<'a>, flux: Flux<'a>) -> Option<&'a Object> {
    let (_, name) = missing_config(flux.failure()?.message()).filter(|(kind, _)| *kind == SECRET)?;
    makers_of_secret(cx, flux.0.namespace(), name).into_iter().find(|producer| cx.is_unready(producer))
}

/// What is failing to install the CRD of a kind that the applier needs. Nothing says which applier would bring it, so
/// one counts if it is named after the kind's API group.
pub(super) fn future_providers<'a>(cx: &Context<'a>, flux: Flux<'a>) -> Awaited<'a> {
    let lacked_by = |flux: Flux<'a>| flux.failure().and_then(|failure| unknown_kind(failure.message()));
    let Some(kind) = lacked_by(flux).filter(|_| flux.is_local()) else { return Vec::new() };
    let brings_it = |other: &&'a Object| {
        product_word(kind.group).is_some_and(|word| other.name().contains(word))
            && lacked_by(Flux(other)).is_none()
            && !Flux(other).waits_for_dependency()
            && !Flux(other).applied(cx).contains(flux.id())
    };
    let candidates = appliers(cx).filter(brings_it).chain(providers(cx, kind));
    candidates.filter(|provider| cx.is_failing(provider)).collect()
}

/// The appliers that must be ready before this one can be.
pub(super) fn prerequisites<'a>(cx: &Context<'a>, flux: Flux<'a>) -> Awaited<'a> {
    let checks = flux.fails_health_checks() || flux.is_checking_health();
    let checked = if checks { flux.health_checked(cx) } else { Vec::new() };
    let ids = flux.dependencies().filter(|_| flux.waits_for_dependency()).chain(checked);
    let live = ids.filter(|id| is_applier(id.as_kind())).filter_map(|id| cx.object(&id));
    live.filter(|other| other.when("Ready").is_none() && !Flux(other).is_suspended()).collect()
}
