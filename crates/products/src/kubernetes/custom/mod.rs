//! What a custom resource waits for, as far as packs and conventions tell.

mod controllers;
mod mentioned;
mod references;
mod suppliers;

use analysis::Context;
use analysis::health::State;
use analysis::waits::{Deploys, Ground, Guess, WaitsFor};
use objects::Object;

use super::kinds::JOB;
use super::waits::parts;
pub(super) use controllers::{controllers_of, named_by_packs};
pub(super) use references::Reference;
pub(super) use suppliers::makers_of_config;

/// How many objects without a status may lie between an owner and a failing part.
const MAX_SILENT_OWNERS: usize = 3;

pub(super) fn guesses<'a>(cx: &Context<'a>, object: &'a Object) -> Vec<Guess<'a>> {
    let Some(health) = cx.unready(object).filter(|_| !object.is_terminating()) else { return Vec::new() };
    let because = |ground| move |target| Guess { target, ground };
    if let Some(deploys) = cx.registry.extension_of::<Deploys>(object.kind()) {
        return quiet_members(cx, object, deploys).into_iter().map(because(Ground::RefersTo)).collect();
    }
    if object.kind().is_built_in() {
        return suppliers::of(cx, object).into_iter().map(because(Ground::SuppliedBy)).collect();
    }
    if !is_left_to_guesses(cx, object) || health.state == State::Suspended {
        return Vec::new();
    }
    let mut guesses: Vec<Guess<'a>> = unready_parts(cx, object, 0).into_iter().map(because(Ground::Owns)).collect();
    if !cx.registry.leaves_to_convention(object.kind()) {
        return guesses;
    }
    for reference in Reference::all_of(object) {
        let ground = if reference.is_described { Ground::Described } else { Ground::RefersTo };
        guesses.extend(reference.awaited(cx).into_iter().map(because(ground)));
    }
    guesses.extend(mentioned::in_messages(cx, object).into_iter().map(because(Ground::Says)));
    guesses.extend(
        controllers::failing(cx, object, health.state == State::Failed).into_iter().map(because(Ground::RunBy)),
    );
    guesses
}

/// Whether the object is a custom resource of which no product says what it waits for.
pub(super) fn is_left_to_guesses(cx: &Context<'_>, object: &Object) -> bool {
    !object.kind().is_built_in() && cx.registry.extension_of::<WaitsFor>(object.kind()).is_none()
}

fn unready_parts<'a>(cx: &Context<'a>, owner: &'a Object, depth: usize) -> Vec<&'a Object> {
    let mut found = Vec::new();
    for part in parts(cx, owner) {
        let is_custom = !part.kind().is_built_in();
        match cx.unready(part) {
            Some(health) if health.is_failing() => found.push(part),
            Some(health) if health.state != State::Suspended && (is_custom || part.kind() == JOB) => found.push(part),
            None if cx.is_unknown(part) && depth < MAX_SILENT_OWNERS => {
                found.extend(unready_parts(cx, part, depth + 1))
            }
            _ => {}
        }
    }
    found
}

/// What could keep an app unhealthy although nothing that it deploys is failing: a custom resource that is still on its
/// way, or the dead operator of one that has no status yet.
fn quiet_members<'a>(cx: &Context<'a>, deployer: &'a Object, deploys: &Deploys) -> Vec<&'a Object> {
    if !matches!((deploys.claimed_health)(deployer), Some("Progressing" | "Degraded")) {
        return Vec::new();
    }
    let members = (deploys.members)(cx, deployer);
    let has_failing = members.iter().any(|member| cx.is_failing(member));
    let mut found = Vec::new();
    for member in members.into_iter().filter(|member| is_left_to_guesses(cx, member)) {
        match cx.unready(member) {
            Some(health) if health.state == State::Progressing && !has_failing => found.push(member),
            None if cx.is_unknown(member) => found.extend(controllers::failing(cx, member, true)),
            _ => {}
        }
    }
    found
}
