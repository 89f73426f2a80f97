//! Plans `pause` and `resume`, which turn an app's auto-sync off and on again. Flux's suspensions end here too.

use std::collections::BTreeSet;

use analysis::Inventory;
use api::change::{Action, Hold, Holder, Plan, Step, Stored, Task};
use objects::ObjectRef;
use objects::text::enumerate;
use products::argocd;
use products::argocd::{App, Row};
use products::flux::{Flux, is_applier};

use crate::Policy;
use crate::names::app_name;
use crate::reasons::{Refusal, Skip};
use crate::safeguard::{self, GivenUp};

pub fn pause<'a>(inventory: &Inventory<'a>, apps: &[App<'a>], policy: &Policy) -> Plan {
    let mut plan = Plan::default();
    for &app in apps {
        let (id, path) = (app.id(), app.id().path());
        let state = if app.auto_syncs() { "syncs automatically" } else { "is paused already" };
        let running = if app.has("operation") { ", and its running sync will go on" } else { "" };
        let title = format!("Application {} {state}{running}", app.name());
        match argocd::pause(inventory, app, "") {
            Ok(steps) if steps.is_empty() => plan.leave(&path, id, Skip::NothingToPause),
            Ok(steps) => policy.admit(&mut plan, inventory, Task::new(path, id, title, steps)),
            Err(why) => plan.refuse(&path, id, Refusal::CannotPause(why)),
        }
    }
    plan
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Whether the holds of other users and of unfinished repairs end too.
    pub everyone: bool,
    /// Whether the data of the claims that auto-sync then prunes is given up.
    pub volumes: bool,
}

pub fn resume(
    inventory: &Inventory<'_>,
    apps: &[ObjectRef],
    stored: &Stored,
    options: Options,
    policy: &Policy,
) -> Plan {
    let mut plan = Plan::default();
    for app in apps {
        let holder_for = |hold: &'_ Hold| hold.holders.iter().find(|holder| &holder.app == app).cloned();
        let mut holds: Vec<_> = stored.holds.iter().filter_map(|hold| Some((holder_for(hold)?, hold))).collect();
        // The app first: were its owner resumed before it, that would undo the pause in a way of its own.
        holds.sort_by_key(|(holder, _)| holder.height);
        let Some((_, own)) = holds.first() else {
            leave_unheld(&mut plan, inventory, app, stored);
            continue;
        };
        let holders = enumerate(own.holders.iter().filter(|holder| &holder.app == app).map(|holder| &holder.by));
        let given_up = GivenUp { volumes: options.volumes, allow: policy.allow };
        let guarded = |(holder, hold): &(Holder, &Hold)| {
            let step = release(holder, hold, options.everyone);
            before_pruning(inventory, step, hold, given_up, policy, &mut plan)
        };
        let steps = match holds.iter().map(guarded).collect::<Result<Vec<_>, _>>() {
            Ok(steps) => steps.concat(),
            Err(why) => {
                let wrap = if is_applier(app.as_kind()) { Refusal::StaysPaused } else { Refusal::ResumeWouldPrune };
                plan.refuse(&app_name(app), app, wrap(Box::new(why)));
                continue;
            }
        };
        let parents = holds.iter().skip(1).filter_map(|(_, hold)| inventory.object(&hold.object));
        let behind = parents.map(App).find(|parent| parent.has_newer_commit() && parent.sync_status() == "OutOfSync");
        let caveat = behind
            .map(|parent| format!("; it may sync before {} has applied what Git says of it since", parent.name()));
        let title = format!("{} {} is paused by {holders}{}", app.kind, app.name, caveat.unwrap_or_default());
        policy.admit(&mut plan, inventory, Task::new(app_name(app), app, title, steps));
    }
    for (record, why) in &stored.unusable {
        plan.refuse(&record.name, record, why.to_string());
    }
    plan
}

/// Whether auto-sync of the app prunes, or will once its pause has ended.
pub fn prunes(app: App<'_>, stored: &Stored) -> bool {
    let holds = || stored.holds.iter().filter(|hold| hold.object == *app.id());
    app.flag("spec.syncPolicy.automated.prune") || holds().any(|hold| hold.original["prune"] == true)
}

/// To resume an app whose auto-sync prunes is to prune what Git has dropped meanwhile. So the step is held to the rules
/// of `sync --prune`, and comes after those that retain data.
fn before_pruning(
    inventory: &Inventory<'_>,
    resume: Step,
    hold: &Hold,
    given_up: GivenUp,
    policy: &Policy,
    plan: &mut Plan,
) -> Result<Vec<Step>, Refusal> {
    let is_last_hold = matches!(&resume.action, Action::Resume { holder, .. }
        if hold.holders.iter().all(|other| other.app == holder.app));
    if let Some(applier) = inventory.object(&hold.object).filter(|live| is_applier(live.kind()) && is_last_hold) {
        return crate::flux::pause::before_pruning(inventory, Flux(applier), resume, given_up, plan);
    }
    let app = inventory.object(&hold.object).filter(|_| hold.original["prune"] == true && is_last_hold).map(App);
    let Some(app) = app.filter(|app| app.dropped().next().is_some()) else { return Ok(vec![resume]) };

    let is_marked_to_stay = |row: &Row<'_>| {
        let live = inventory.find(&row.id_in(inventory)).found().filter(|_| app.deploys_to(inventory));
        live.is_some_and(|live| app.sync_option(live, "Prune") == Some("false"))
    };
    let extras: Vec<_> = app.dropped().filter(|row| !is_marked_to_stay(row)).map(|row| row.id()).collect();
    let sync = Action::Sync { after: None, revisions: Vec::new(), prune: true, extras: extras.clone(), always: false };
    let steps = vec![Step::new(app.0, sync, "").as_asked()];
    let mut steps = safeguard::prune(inventory, steps, given_up, plan)?;
    if let Some(why) = policy.shields_cascade(inventory, &steps) {
        return Err(why);
    }
    if let Some(prune) = steps.last_mut() {
        let takes_along = [extras, std::mem::take(&mut prune.takes_along)].concat();
        let (risk, loses, erases) = (prune.risk, prune.loses.take(), std::mem::take(&mut prune.erases));
        *prune = Step { risk, loses, erases, takes_along, ..resume };
    }
    Ok(steps)
}

fn leave_unheld(plan: &mut Plan, inventory: &Inventory<'_>, app: &ObjectRef, stored: &Stored) {
    let (live, name, is_of_flux) = (inventory.object(app), app_name(app), is_applier(app.as_kind()));
    let is_automatic =
        live.is_some_and(|app| if is_of_flux { !Flux(app).is_suspended() } else { App(app).auto_syncs() });
    match stored.holds.iter().find(|hold| &hold.object == app) {
        Some(hold) => {
            let below: BTreeSet<_> = hold.holders.iter().map(|holder| holder.app.name.to_string()).collect();
            plan.refuse(&name, app, Refusal::PausedForOthers { apps: below.into_iter().collect() });
        }
        None if is_automatic => plan.leave(&name, app, Skip::NotPaused),
        None if is_of_flux => plan.leave(&name, app, Skip::SuspendedByOthers),
        None => plan.leave(&name, app, Skip::NoHold),
    }
}

fn release(holder: &Holder, hold: &Hold, everyone: bool) -> Step {
    let others = enumerate(hold.holders.iter().filter(|other| other.app != holder.app).map(|other| &other.app.name));
    let setting = match hold.generated {
        Some(_) => "its exemption goes".to_owned(),
        None if is_applier(hold.object.as_kind()) => "it was not suspended before".to_owned(),
        None => format!("automated was {}", hold.original),
    };
    let reason =
        if others.is_empty() { setting } else { format!("{setting}, but it stays as it is while needed for {others}") };
    let is_shared = !everyone && hold.holders.iter().filter(|other| other.app == holder.app).count() > 1;
    let reason =
        if is_shared { format!("{reason}; only your own hold ends, and the last one restores it") } else { reason };
    let holder = Holder { by: String::new(), ..holder.clone() };
    let action = Action::Resume { holder, generated: hold.generated.clone(), everyone };
    Step { uid: hold.uid.clone(), ..Step::on_name(hold.object.clone(), action, reason) }
}

/// The steps that end the pauses among `planned`, and the stored ones, that `is_meant` picks.
/// An app is resumed before its parents.
pub(crate) fn releases(planned: &[Step], stored: &Stored, is_meant: impl Fn(&Holder, &ObjectRef) -> bool) -> Vec<Step> {
    let earlier = stored.holds.iter().flat_map(|hold| {
        hold.holders.iter().map(|holder| {
            let action = Action::Pause { holder: holder.clone(), generated: hold.generated.clone() };
            Step::on_name(hold.object.clone(), action, "")
        })
    });
    let mut holds = std::collections::BTreeMap::new();
    for step in earlier.chain(planned.iter().cloned()) {
        if let Action::Pause { holder, .. } = &step.action
            && is_meant(holder, &step.object)
        {
            holds.insert((holder.height, holder.app.clone(), step.object.clone(), holder.by.clone()), step.undoing());
        }
    }
    holds.into_values().flatten().collect()
}
