//! Real readiness. Argo CD has no health check for most operators' kinds, so an app is followed to all that it
//! deploys.

use std::collections::BTreeSet;

use analysis::{HUB, Inventory, Lookup, Spoke, health};
use objects::text::brief;
use objects::{Object, ObjectRef};
use products::argocd::{APPLICATION, APPLICATION_SET, App, Row, is_only_out_of_sync};
use products::flux::{Flux, is_applier};
use products::kubernetes::{BUDGET, KindRole};
use products::openshift::MACHINE_CONFIG;

/// How far to follow an app.
#[derive(Clone, Copy)]
pub struct Reach<'r> {
    pub child_apps: bool,
    /// What counts as ready whatever its state: an app that is left out, or a Job that has been seen Complete.
    pub excused: &'r BTreeSet<ObjectRef>,
}

/// The first thing that keeps an object from being ready, its child apps included.
pub fn lacks<'a>(inventory: &Inventory<'a>, object: &'a Object) -> Option<String> {
    lacks_within(inventory, object, Reach { child_apps: true, excused: &BTreeSet::new() })
}

pub fn lacks_within<'a>(inventory: &Inventory<'a>, object: &'a Object, reach: Reach<'_>) -> Option<String> {
    let (mut pending, mut seen) = (vec![object], BTreeSet::new());
    // The search goes on past a spoke that has yet to be read, so that all of them are read at once.
    let mut unread = None;
    while let Some(next) = pending.pop() {
        if !seen.insert(next.id()) {
            continue;
        }
        // Whether an applier is up to date shows only beside its source.
        let applier = Some(Flux(next)).filter(|applier| is_applier(applier.kind()));
        let source = applier.and_then(|applier| inventory.find(&applier.source()?).found());
        let app = Some(App(next)).filter(|app| app.kind() == APPLICATION);
        let own = match app {
            Some(app) => verdict(inventory, app, reach).or_else(|| {
                // To a diagnosis, an app that nobody has synced yet is no fault.
                let is_new = app.id() == object.id() && app.operation_phase().is_empty();
                let is_lacking = is_new && declared(inventory, app, reach).into_iter().any(Row::is_out_of_sync);
                is_lacking.then(|| format!("the first sync of {}", app.name()))
            }),
            None => health_lack(inventory, next, next.id() == object.id()),
        };
        if own.is_some() {
            return own;
        }
        if let Some(applier) = applier {
            pending.extend(source.filter(|_| !applier.is_suspended()));
            match applied(inventory, applier, reach) {
                Ok(objects) => pending.extend(objects),
                Err(absent) => return Some(format!("{} {} to exist", absent.kind, absent.name)),
            }
        }
        if next.kind() == APPLICATION_SET && reach.child_apps {
            pending
                .extend(inventory.list(APPLICATION, next.namespace()).into_iter().filter(|app| is_made_by(app, next)));
        }
        // What a child that is synced by hand has not deployed is not its parent's to wait for.
        let is_deploying = |app: &App<'_>| app.id() == object.id() || app.auto_syncs() || app.sync_status() == "Synced";
        let Some(app) = app.filter(|app| !app.is_skipped()).filter(is_deploying) else { continue };
        if !app.deploys_to(inventory) {
            match inventory.spoke_of(app.id()).map(|spoke| lacks_on(spoke, app)) {
                Some(Some(lack)) => return Some(lack),
                None if inventory.links.reads_on_demand => unread = Some(format!("cluster {}", app.destination())),
                _ => {}
            }
            continue;
        }
        for row in declared(inventory, app, reach) {
            match row.kind() {
                // A budget at its limit is doing what its app asked for.
                BUDGET => {}
                APPLICATION if !reach.child_apps => {}
                // A TTL may have removed a finished Job.
                kind if kind.is_workload() || kind == MACHINE_CONFIG => {
                    pending.extend(app.live(inventory, row).found())
                }
                // Settings have no state worth a request.
                kind if kind.is_inert() => pending.extend(inventory.get(kind, row.namespace_in(inventory), row.name())),
                _ => match app.live(inventory, row) {
                    Lookup::Found(live) => pending.push(live),
                    Lookup::Absent => return Some(format!("{} to exist", row.title())),
                    Lookup::Unknown => {}
                },
            }
        }
    }
    unread
}

/// What keeps a hub's app from being ready on its spoke. If no way to that is known, Argo CD's verdict has to do.
fn lacks_on(spoke: &Spoke, app: App<'_>) -> Option<String> {
    match &spoke.snapshot {
        Ok(snapshot) => {
            let lack = lacks(&Inventory::new(snapshot), snapshot.object(&app.id().in_cluster(HUB))?)?;
            Some(format!("{lack}, on cluster {}", spoke.name()))
        }
        Err(gap) => gap.failed.then(|| format!("cluster {} to answer: {}", spoke.name(), gap.why)),
    }
}

/// The objects of a Kustomization or a HelmRelease that have a state to wait for, or the first of them that is missing.
fn applied<'a>(
    inventory: &Inventory<'a>,
    applier: Flux<'a>,
    reach: Reach<'_>,
) -> Result<Vec<&'a Object>, Box<ObjectRef>> {
    let mut objects = Vec::new();
    for id in applier.applied(inventory).into_iter().filter(|id| !reach.excused.contains(id)) {
        match id.as_kind() {
            BUDGET => {}
            kind if kind.is_workload() || kind == MACHINE_CONFIG => objects.extend(inventory.find(&id).found()),
            kind if kind.is_inert() => objects.extend(inventory.object(&id)),
            _ => match inventory.find(&id) {
                // What someone has suspended is not its parent's to wait for.
                Lookup::Found(live) if is_applier(live.kind()) && Flux(live).is_suspended() => {}
                Lookup::Found(live) => objects.push(live),
                Lookup::Absent if !applier.is_suspended() => return Err(Box::new(id)),
                Lookup::Absent | Lookup::Unknown => {}
            },
        }
    }
    Ok(objects)
}

pub(crate) fn is_made_by(app: &Object, set: &Object) -> bool {
    app.owner_references().iter().any(|owner| owner.str("uid") == set.uid())
}

pub(crate) fn declared<'a>(inventory: &Inventory<'a>, app: App<'a>, reach: Reach<'_>) -> Vec<Row<'a>> {
    let counts = |row: &Row<'_>| reach.excused.is_empty() || !reach.excused.contains(&row.id_in(inventory));
    app.resources().filter(|row| !row.is_hook() && !row.needs_pruning()).filter(counts).collect()
}

/// Argo CD's own word on an app.
fn verdict<'a>(inventory: &Inventory<'a>, app: App<'a>, reach: Reach<'_>) -> Option<String> {
    let is_excused = |row: &Row<'_>| !row.is_hook() && reach.excused.contains(&row.id_in(inventory));
    let is_amiss = |row: &Row<'_>| !row.needs_pruning() && (row.is_out_of_sync() || row.bad_health().is_some());
    // Where health is not stored in the app, a Job that self-heal runs again shows only in the Job.
    let is_unready = |row: &Row<'a>| {
        app.live(inventory, *row).found().is_some_and(|live| health::unready(inventory, live).is_some())
    };
    let (excused, others): (Vec<_>, Vec<_>) = app.resources().partition(is_excused);
    if excused.iter().any(|row| is_amiss(row) || is_unready(row))
        && !others.iter().any(is_amiss)
        && app.awaited().all(|row| is_excused(&row))
        && !app.has_failed()
        && app.errors().next().is_none()
    {
        return None;
    }
    if app.has("operation") {
        return Some(operation(app));
    }
    // On another cluster there is only Argo CD's verdict, which follows the sync a moment later.
    if !app.deploys_to(inventory) && app.time("status.reconciledAt") < app.time("status.operationState.finishedAt") {
        return Some(format!("Argo CD to look at {} again", app.name()));
    }
    let unready = health::unready(inventory, app.0).filter(|unready| unready.holds_rollout)?;
    let has_only_extras = app.resources().all(|row| !row.is_out_of_sync() || row.needs_pruning());
    (!(is_only_out_of_sync(app) && has_only_extras)).then(|| format!("{}: {}", app.0, unready.reason))
}

pub(crate) fn operation(app: App<'_>) -> String {
    match app.operation_message() {
        _ if !app.is_syncing() => format!("Argo CD to start the sync of {}", app.name()),
        "" => format!("the sync of {}", app.name()),
        message => format!("the sync of {}: {}", app.name(), brief(message.trim_start_matches("waiting for "), 160)),
    }
}

/// A state that is normal for a part of an app, such as a running Job, still counts for the object that `is_asked` for.
fn health_lack<'a>(inventory: &Inventory<'a>, object: &'a Object, is_asked: bool) -> Option<String> {
    let health = health::unready(inventory, object).filter(|health| is_asked || health.holds_rollout)?;
    Some(format!("{object}: {}", health.reason))
}
