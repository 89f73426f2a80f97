//! The rules of `diagnose` about Flux.

mod apply_failed;
mod build_failed;
mod config_missing;
mod dependency_cycle;
mod dependency_missing;
mod dependency_unmet;
mod down;
mod health_check_failed;
mod immutable_field;
mod not_reconciled;
mod reconcile_failed;
mod release_failed;
mod release_gave_up;
mod source_failed;
mod source_missing;
mod stuck_deleting;
mod suspended;

use analysis::rules::Rules;
use analysis::{Context, Finding};
use objects::text::mentions;
use objects::{Condition, Object, ObjectRef};

use super::actions::sync_command;
use super::messages::cleaned;
use super::release::FluxRelease;
use super::view::Flux;

const LAYER: &str = "Flux";

/// These come before the general rules about finalizers.
pub(super) const FIRST: Rules = Rules { layer: LAYER, rank: 9, rules: &[&down::RULE, &stuck_deleting::RULE] };

/// These come after the rules about dead webhooks, which may be what a message is really about.
pub(super) const RULES: Rules = Rules {
    layer: LAYER,
    rank: 30,
    rules: &[
        &suspended::RULE,
        &dependency_missing::RULE,
        &dependency_cycle::RULE,
        &dependency_unmet::RULE,
        &source_missing::RULE,
        &config_missing::RULE,
        &source_failed::RULE,
        &build_failed::RULE,
        &immutable_field::RULE,
        &apply_failed::RULE,
        &health_check_failed::RULE,
        &release_gave_up::RULE,
        &release_failed::RULE,
        &reconcile_failed::RULE,
    ],
};

/// This comes after Helm's rule, which speaks for a release that Flux is at work on.
pub(super) const LAST: Rules = Rules { layer: LAYER, rank: 52, rules: &[&not_reconciled::RULE] };

/// A finding about a failure, with its message as evidence.
fn failed<'a>(flux: Flux<'a>, failure: Condition<'_>, summary: impl AsRef<str>) -> Finding<'a> {
    let field = format!("status.conditions[{}]", failure.name());
    let evidence = format!("{}: {}", failure.reason(), cleaned(failure.message()));
    Finding::on(flux.0, summary).since(flux.unready_since()).evidence(flux.0, field, evidence)
}

/// Adds that a release has used up its attempts, since it then takes up no cure that lies outside it.
fn with_reset<'a>(cx: &Context<'a>, flux: Flux<'a>, finding: Finding<'a>) -> Finding<'a> {
    finding.with(FluxRelease(flux.0).gave_up(), |finding, stalled| {
        let text = "Flux has used up its attempts. Unless the cure changes the chart or its values, reset the release";
        finding.condition(flux.0, stalled).run(text, sync_command(cx, flux.0))
    })
}

/// The text of the first row of a table that has a phrase which is in the message.
fn first_match<T: Copy>(message: &str, table: &[(&[&str], T)]) -> Option<T> {
    table.iter().find(|(phrases, _)| mentions(message, phrases)).map(|(_, value)| *value)
}

/// What may have been meant by a reference to an object that does not exist, as a clause.
fn lookalike<'a>(missing: &ObjectRef, candidates: impl Iterator<Item = &'a Object> + Clone) -> String {
    let mut namesakes = candidates.clone().filter(|other| other.name() == missing.name);
    let of_same_kind = namesakes.clone().find(|other| other.kind() == missing.as_kind());
    if let Some(other) = namesakes.find(|other| other.namespace() == missing.namespace).or(of_same_kind) {
        return format!("; {other} does");
    }
    let near = candidates.filter(|other| other.kind() == missing.as_kind() && other.namespace() == missing.namespace);
    objects::text::did_you_mean(&missing.name, near.map(Object::name))
}
