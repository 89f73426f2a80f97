//! `fix` on a fleet: one run for each spoke that has something to repair, and then one for the hub.
//!
//! Each run has its own plan, consent, locks and journal, and writes to no cluster but its own. The hub comes last,
//! since an app is worth syncing again only once its spoke is repaired.

use std::collections::BTreeSet;
use std::sync::Arc;

use analysis::Snapshot;
use api::outcome::{Ending, Outcome, Progress, Verdict};
use api::report::{Cause, Report};
use objects::ObjectRef;
use plan::workflow::fix::Fix;

use crate::error::{CommandError, Error};
use crate::fleet::{self, AsHub, AsSpoke, Atlas, Interest, Place, Route};
use crate::wiring::change::{Backend, Change};
use crate::wiring::request::{Request, check_namespace};
use crate::wiring::source::{Reading, Source};

struct Survey {
    hub: Snapshot,
    routes: Vec<Route>,
    report: Report,
}

async fn survey(request: &Request) -> Result<Survey, Error> {
    let source = Source::Live(request.fleet.target.clone());
    let Reading { snapshot: mut hub, cluster } =
        source.read(products::registry().always_read(), request.namespace.as_deref()).await?;
    let (options, routes) = fleet::gather(cluster.as_ref(), &mut hub, request, false).await?;
    let report = analysis::diagnose_fleet(&hub, &options).report;
    Ok(Survey { hub, routes, report })
}

pub(in crate::commands) async fn fix(change: &Change<'_>, request: &Request, ids: &[String]) -> Result<Outcome, Error> {
    let atlas = Atlas::new(&request.fleet, true)?;
    if let Some(path) = atlas.dump() {
        return Err(CommandError::SpokeNotLive(path.into()).into());
    }
    let Survey { hub, routes, mut report } = survey(request).await?;
    let is_named = |cause: &Cause| ids.contains(&cause.id);
    let mut chosen: Vec<&Cause> = Vec::new();
    for cause in &report.causes {
        let has_repair = |one: &Cause| !one.remedy.plan.is_empty() || one.remedy.refusal.is_some();
        let is_due = |one: &Cause| ids.is_empty() && !one.needs_request() && (has_repair(one) || one.is_own_record());
        chosen.extend(cause.on_each_cluster().iter().filter(|one| is_named(cause) || is_named(one) || is_due(one)));
    }
    let ids_on = |cluster: &str| -> Vec<String> {
        chosen.iter().filter(|cause| cause.place_of_repair() == cluster).map(|cause| cause.id.clone()).collect()
    };
    // The hub's run refuses an id that names nothing, and must get to do so before anything is changed.
    let is_known =
        |id: &&String| report.causes.iter().any(|cause| cause.id == **id) || chosen.iter().any(|one| one.id == **id);
    let other_ids: Vec<String> = ids.iter().filter(|id| !is_known(id)).cloned().collect();
    let on_hub = [ids_on(""), other_ids.clone()].concat();
    let hub_has_namespace = request.namespace.as_ref().is_none_or(|name| check_namespace(&hub, name).is_ok());

    let mut runs: Vec<Option<&Route>> =
        routes.iter().filter(|route| !ids_on(&route.hub.spoke).is_empty()).map(Some).collect();
    if !other_ids.is_empty() {
        runs.insert(0, None);
    } else if hub_has_namespace && (ids.is_empty() || !on_hub.is_empty()) {
        runs.push(None);
    }
    let mut whole = Outcome { reached: true, ..Outcome::default() };
    for run in runs {
        let named = |own: Vec<String>| if ids.is_empty() { Vec::new() } else { own };
        match run {
            Some(route) => match on_spoke(change, request, route, &named(ids_on(&route.hub.spoke))).await {
                Ok(outcome) => add(&mut whole, outcome, &route.hub.spoke),
                Err(error) => {
                    change.front.progress(Progress::Warning(format!("cluster {}: {error}", route.hub.spoke)));
                    whole.reached = false;
                }
            },
            None => {
                let hub = AsHub::new(atlas.clone(), Interest::Spokes(troubled_spokes(&hub, &report)));
                let driver = change.through(change.backend.among(Arc::new(hub)).await?).driver(request).await?;
                add(&mut whole, driver.drive(Fix::new(&named(on_hub.clone()))).await?, "");
            }
        }
        if whole.ending == Ending::Interrupted {
            return Ok(whole);
        }
    }

    let named: BTreeSet<String> = chosen.iter().map(|cause| cause.id.clone()).collect();
    if whole.tasks.iter().any(|task| task.verdict != Verdict::Planned) {
        match survey(request).await {
            Ok(after) => report = after.report,
            Err(error) => {
                change.front.progress(Progress::Warning(format!("what is left is not known: {error}")));
                return Ok(whole);
            }
        }
    }
    let started: BTreeSet<&String> =
        whole.tasks.iter().filter(|task| task.verdict == Verdict::Started).map(|task| &task.task.id).collect();
    let is_left = |one: &Cause| (ids.is_empty() || named.contains(&one.id)) && !started.contains(&one.id);
    report.causes.retain(|cause| cause.on_each_cluster().iter().any(is_left));
    Ok(Outcome { report: Some(report), ..whole })
}

/// The spokes that could be read, and one of whose apps a cause involves.
fn troubled_spokes(hub: &Snapshot, report: &Report) -> BTreeSet<String> {
    let involved = report.causes.iter().flat_map(Cause::objects).filter_map(|id| hub.links.spoke_of(id));
    involved.filter(|spoke| spoke.snapshot.is_ok()).map(|spoke| spoke.name().into()).collect()
}

async fn on_spoke(change: &Change<'_>, request: &Request, route: &Route, ids: &[String]) -> Result<Outcome, Error> {
    let (Place::Live(target), Backend::Live { audit_store, .. }) = (&route.place, &change.backend) else {
        return Err(CommandError::NotLive.into());
    };
    let backend = Backend::Live { target: target.clone(), argocd: None, audit_store: *audit_store };
    let change = change.through(backend.among(Arc::new(AsSpoke(route.clone()))).await?);
    // The apps that were asked for may lie above those that this spoke knows.
    let on_spoke = Request { apps: Vec::new(), ..request.clone() };
    Ok(change.driver_for(&on_spoke, Some(route.asked_for.clone())).await?.drive(Fix::new(ids)).await?)
}

/// Adds the outcome of one run. `spoke` is empty for the hub.
fn add(whole: &mut Outcome, mut part: Outcome, spoke: &str) {
    let rename = |id: &mut ObjectRef| *id = analysis::seen_from_hub(spoke, id);
    for result in part.tasks.iter_mut().filter(|_| !spoke.is_empty()) {
        let steps = result.task.steps.iter_mut().chain(result.written.iter_mut().map(|written| &mut written.step));
        steps.map(|step| &mut step.object).chain([&mut result.task.object]).for_each(rename);
    }
    part.left.iter_mut().filter(|_| !spoke.is_empty()).for_each(|left| rename(&mut left.object));
    let place = if spoke.is_empty() { String::new() } else { format!(", on cluster {spoke}") };
    whole.missing_rights.extend(part.missing_rights.iter().map(|right| format!("{right}{place}")));
    whole.tasks.append(&mut part.tasks);
    whole.left.append(&mut part.left);
    whole.reached &= part.reached;
    if whole.ending == Ending::Finished || part.ending == Ending::Interrupted {
        whole.ending = part.ending;
    }
}
