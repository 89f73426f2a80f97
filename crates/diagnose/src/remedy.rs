//! Turns a rule's advice into steps, by who owns what is to be changed.

use model::Object;
use model::kinds::APPLICATION;
use model::ownership::{self, Method};
use model::report::{Remedy, Risk, Route, Step};
use model::views::App;

use crate::context::Context;
use crate::finding::{Advice, Finding};

const MAX_APPS_NAMED: usize = 3;

/// `held` are the Applications whose state the finding explains.
pub(crate) fn of<'a>(cx: &Context<'a>, finding: &Finding<'a>, held: &[App<'a>]) -> Remedy {
    let mut remedy = Remedy { route: Route::Person, risk: finding.risk, steps: Vec::new() };
    let mut owners_route = None;
    let mut resyncs: Vec<App<'a>> = Vec::new();
    for advice in &finding.advice {
        match advice {
            Advice::Do { text, command } => remedy.steps.push(Step { text: text.clone(), command: command.clone() }),
            Advice::Change { object, what } => {
                let (route, step) = change(cx, object, what);
                remedy.steps.push(step);
                owners_route.get_or_insert(route);
                // A running sync keeps the commit it started with, and would never see the change.
                resyncs
                    .extend(ownership::managing_app(cx, object).filter(|app| app.is_syncing() && route == Route::Git));
            }
            Advice::Resync(app) => resyncs.push(*app),
        }
    }
    remedy.route = finding.route.or(owners_route).unwrap_or(Route::Person);
    if remedy.route != Route::Git {
        // Only a new commit wakes an auto-sync that has given up.
        resyncs.extend(held.iter().filter(|app| app.has_failed() && !app.is_terminating()).take(MAX_APPS_NAMED));
    }
    resyncs.sort_by_key(|app| app.0.id());
    resyncs.dedup_by_key(|app| app.0.id());
    for app in resyncs {
        resync(cx, app, &mut remedy);
    }
    remedy
}

fn resync<'a>(cx: &Context<'a>, app: App<'a>, remedy: &mut Remedy) {
    if app.is_syncing() && app.has("operation") {
        let text = format!("End the running sync of {}, which holds the commit it started with", app.name());
        remedy.steps.push(Step { text, command: Some(cx.argocd("terminate-op", app)) });
        if app.awaited().any(|row| row.is_hook() && app.live(cx, row).found().is_some_and(|hook| cx.is_unready(hook))) {
            remedy.risk = remedy.risk.max(Risk::Disruptive);
        }
    }
    if app.failed_results().any(|row| row.is_hook()) {
        remedy.risk = remedy.risk.max(Risk::Disruptive);
    }
    let command = Some(cx.argocd("sync", app));
    // A rule may have put the sync in its own order of steps.
    if remedy.steps.iter().all(|step| step.command != command) {
        remedy.steps.push(Step { text: format!("Sync {} again", app.name()), command });
    }
}

fn change<'a>(cx: &Context<'a>, object: &'a Object, what: &str) -> (Route, Step) {
    let ownership = ownership::of(cx, object);
    let owner = &ownership.owner;
    let is_in_git = ownership.chain.get(1).is_some_and(|link| link.object.as_kind() == APPLICATION);
    let say = |route, text: String| (route, Step { text, command: None });
    match (owner.method, &owner.object) {
        (Method::Argocd | Method::Flux, _) => say(Route::Git, format!("In Git, {what}")),
        (Method::Mco, _) if is_in_git => say(Route::Git, format!("In Git, {what}")),
        (Method::Helm, _) => {
            let release = owner.name.as_deref().unwrap_or_default();
            say(ownership.route, format!("With an upgrade of Helm release {release}, {what}"))
        }
        (Method::Operator, Some(operator)) => {
            say(ownership.route, format!("Through {operator}, which owns it, {what}"))
        }
        (Method::Manual, _) => {
            let mut letters = what.chars();
            say(Route::Direct, letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect())
        }
        _ => say(ownership.route, format!("Where {} is declared, {what}", object.title())),
    }
}
