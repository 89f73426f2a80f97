//! Stopping whatever would create the target again, and what of that can be undone at the end.

use std::collections::BTreeMap;

use analysis::ownership;
use api::change::{Action, Holder, Plan, Step, Stored, Task};
use objects::text::enumerate;
use objects::{Object, ObjectRef};
use products::argocd;
use products::argocd::{APPLICATION, App};
use products::kubernetes::NAMESPACE;

use super::keep::{declarers, tenants};
use super::members::Members;
use super::{RELEASE, STOP, Target, flux};
use crate::reasons::{Refusal, Skip};

pub(super) fn tasks<'a>(members: &Members<'_, 'a>, stored: &Stored, plan: &mut Plan) -> (Option<Task>, Option<Task>) {
    let (inventory, by) = (members.inventory, format!("down {}", members.target));
    let (mut steps, mut running) = (Vec::new(), BTreeMap::new());
    let mut pause = |plan: &mut Plan, app: App<'a>, by: &str| match argocd::pause(inventory, app, by) {
        Ok(pauses) => steps.extend(pauses),
        Err(why) => plan.refuse(&app.id().path(), app.id(), Refusal::WouldRecreate(why)),
    };

    // These pauses are the user's own, so that a plain `resume` ends them.
    for (app, object) in recreators(members).into_values() {
        let (name, what) = (app.name(), object.title());
        let fate = match app.auto_syncs() || !argocd::pause_holders(inventory, app).is_empty() {
            true => format!("stays paused. Drop it from Git, then run `refloat resume {name}`"),
            false => "creates it again at its next sync".into(),
        };
        plan.notes.push(format!("Git still declares {what}, so Application {name} {fate}."));
        pause(plan, app, "");
        running.insert(app.0.id(), app);
    }
    let pruned = if let Target::Pruned(id) = members.target { inventory.find(id).found().map(App) } else { None };
    // The refresh may show Argo CD more to prune, which it would do in its own order.
    if let Some(app) = pruned.filter(|app| !members.all.is_empty() || app.flag("spec.syncPolicy.automated.prune")) {
        pause(plan, app, &by);
        running.extend((!members.all.is_empty()).then_some((app.0.id(), app)));
    }
    if let Some(app) = pruned.filter(|app| crate::pause::prunes(*app, stored)) {
        let (name, kept) = (app.name(), enumerate(kept_from_pruning(members, app)));
        if !kept.is_empty() && (app.auto_syncs() || !argocd::pause_holders(inventory, app).is_empty()) {
            plan.notes.push(format!(
                "Application {name} stays paused, since its auto-sync would prune {kept}. Put that back into Git or \
                 mark it with Prune=false, or see what `refloat resume {name}` would do."
            ));
            pause(plan, app, "");
        }
    }
    let mut apps: Vec<_> = members.of_kind(APPLICATION).map(App).collect();
    apps.sort_by_cached_key(|app| ownership::of(inventory, app.0).chain.len());
    let mut own = Vec::new();
    for app in apps {
        running.insert(app.0.id(), app);
        if let Some(set) = members.only_empties(app.0) {
            let why = Skip::Regenerated { set: set.title() };
            plan.leave(&app.id().path(), app.id(), why);
            pause(plan, app, "");
        } else if app.auto_syncs() || !argocd::pause_holders(inventory, app).is_empty() {
            let holder = Holder { app: app.id().clone(), height: 0, by: by.clone() };
            if let Some(set) = inventory.parent(app.0).filter(|set| members.has(set)) {
                let action = Action::Pause {
                    holder: Holder { height: 1, ..holder.clone() },
                    generated: Some(app.name().into()),
                };
                own.push(Step::new(set, action, "it would turn auto-sync on again"));
            }
            own.push(Step::new(app.0, Action::Pause { holder, generated: None }, "it would create its objects again"));
        }
    }
    steps.append(&mut own);
    steps.extend(flux::suspensions(members, &by, plan));
    for app in running.into_values().filter(|app| app.has("operation")) {
        steps.push(Step::new(app.0, Action::Terminate { started: app.operation_started() }, "it would go on applying"));
    }
    steps
        .extend(pruned.map(|app| Step::new(app.0, Action::Refresh { hard: false }, "to see all that Git has dropped")));
    // What it has dropped may only have moved to an app that has not seen the commit yet.
    let is_behind = |other: &App<'a>| {
        let origin = |source: &'a objects::Value| [source.str("repoURL"), source.str("targetRevision")];
        pruned.is_some_and(|app| {
            let is_sibling =
                app.sources().iter().any(|own| other.sources().iter().any(|one| origin(one) == origin(own)));
            is_sibling
                && !other.is_skipped()
                && !other.revisions().iter().any(|commit| app.revisions().contains(commit))
        })
    };
    let behind = inventory.all(APPLICATION).map(App).filter(|_| !members.all.is_empty()).filter(is_behind);
    steps.splice(
        0..0,
        behind.map(|app| Step::new(app.0, Action::Refresh { hard: false }, "it may declare what was dropped")),
    );

    let release = releases(members, &steps, stored, &by);
    let task = |id, title, steps: Vec<Step>| Some(Task::new(id, &steps.last()?.object.clone(), title, steps));
    (
        task(STOP, "Stop what would create it again", steps),
        task(RELEASE, "End the pauses that are no longer needed", release),
    )
}

/// What Git has dropped and the teardown keeps, although Argo CD would prune it without a question.
fn kept_from_pruning<'a>(members: &Members<'_, 'a>, app: App<'a>) -> Vec<String> {
    let live = app.dropped().filter_map(|row| app.live(members.inventory, row).found());
    let is_exposed = |object: &&'a Object| {
        members.kept.contains_key(object.id()) && !matches!(app.sync_option(object, "Prune"), Some("false" | "confirm"))
    };
    live.filter(is_exposed).map(Object::title).collect()
}

/// The apps that survive and still want a part of the target, each with one such part.
fn recreators<'a>(members: &Members<'_, 'a>) -> BTreeMap<&'a ObjectRef, (App<'a>, &'a Object)> {
    let mut found = BTreeMap::new();
    for object in members.all.values().map(|member| member.object) {
        found.extend(declarers(members, object).into_iter().map(|app| (app.0.id(), (app, object))));
    }
    for namespace in members.of_kind(NAMESPACE) {
        for app in tenants(members, namespace.name()) {
            let row = app.resources().find(|row| row.namespace() == namespace.name());
            let object = row.and_then(|row| app.live(members.inventory, row).found());
            found.entry(app.0.id()).or_insert((app, object.unwrap_or(namespace)));
        }
    }
    found
}

/// The holds of this teardown, those of an earlier run included, with each app before its parents. Anyone's hold ends
/// once both its app and its object are gone.
fn releases(members: &Members<'_, '_>, steps: &[Step], stored: &Stored, by: &str) -> Vec<Step> {
    let goes = |id: &ObjectRef| match members.inventory.find(id) {
        analysis::Lookup::Found(live) => members.has(live) && members.only_empties(live).is_none(),
        lookup => lookup.is_absent(),
    };
    crate::pause::releases(steps, stored, |holder, object| holder.by == by || (goes(&holder.app) && goes(object)))
}
