//! The cluster on one screen. Its sections are fixed by the JSON of `status`, so this module names their kinds.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use analysis::{Context, Scope, Snapshot, Spoke};
use api::Severity;
use api::report::{Cause, Report};
use api::status::{Item as StatusItem, Status};
use objects::text::counted;
use objects::{Kind, Object, ObjectRef};

use crate::argocd::{APPLICATION, App, SYNC_WAVE};
use crate::flux::{self, FLUX_RELEASE, Flux, KUSTOMIZATION, SOURCES};
use crate::kubernetes::NODE;
use crate::olm::{CLUSTER_EXTENSION, SUBSCRIPTION, Subscription};
use crate::openshift::{CLUSTER_OPERATOR, CLUSTER_VERSION, POOL, Pool};

const LISTED: [Kind<'static>; 7] =
    [NODE, POOL, CLUSTER_VERSION, CLUSTER_OPERATOR, SUBSCRIPTION, CLUSTER_EXTENSION, APPLICATION];

/// The status of the cluster. `report` must be the diagnosis of the same snapshot and scope.
pub fn status(snapshot: &Snapshot, scope: &Scope, report: &Report) -> Status {
    let cx = Context::new(snapshot, Duration::ZERO);
    let members = scope.members(&cx);
    let mut holders: BTreeMap<&ObjectRef, Vec<&Cause>> = BTreeMap::new();
    let serious = || report.causes.iter().filter(|cause| cause.severity > Severity::Info);
    for cause in serious() {
        cause.objects().for_each(|object| holders.entry(object).or_default().push(cause));
    }
    let item = |object: &Object| {
        let causes = holders.get(object.id()).map_or(&[][..], Vec::as_slice);
        let health = cx.unready(object).or(cx.pending(object));
        let state = health.map_or_else(|| resting_state(snapshot, object), |unready| unready.reason.clone());
        let wave = object.annotation(SYNC_WAVE).and_then(|wave| wave.trim().parse().ok());
        let is_app = object.kind() == APPLICATION;
        let ready = health.is_none() && (causes.is_empty() || !(is_app || flux::is_applier(object.kind())));
        StatusItem { ready, wave: is_app.then(|| wave.unwrap_or(0)), ..held(object.id().clone(), state, causes) }
    };
    let items = |kinds: &[Kind<'static>]| -> Vec<StatusItem> {
        let objects = kinds.iter().flat_map(|&kind| snapshot.all(kind));
        objects.filter(|object| object.namespace().is_empty() || members.contains(object.id())).map(item).collect()
    };
    let mut applications = items(&[APPLICATION]);
    applications.sort_by_key(|item| item.wave);
    let in_order = |kind| {
        let (mut items, depths) = (items(&[kind]), flux::depths(snapshot, kind));
        items.sort_by_key(|item| depths.get(&item.object).copied());
        items
    };
    Status {
        version: snapshot
            .all(CLUSTER_VERSION)
            .find_map(|version| version.text("status.desired.version"))
            .map(String::from),
        nodes: items(&[NODE]),
        pools: items(&[POOL]),
        platform: items(&[CLUSTER_VERSION, CLUSTER_OPERATOR]),
        operators: items(&[SUBSCRIPTION, CLUSTER_EXTENSION]),
        applications,
        kustomizations: in_order(KUSTOMIZATION),
        releases: in_order(FLUX_RELEASE),
        sources: items(&SOURCES),
        spokes: snapshot.links.spokes.iter().map(|spoke| as_spoke(spoke, report)).collect(),
        causes: serious().filter(|cause| !(cause.background || is_listed(&cause.object))).map(as_item).collect(),
        errors: report.count(Severity::Error),
        warnings: report.count(Severity::Warning),
        silenced: report.silenced(),
        gaps: report.gaps.clone(),
    }
}

fn is_listed(object: &ObjectRef) -> bool {
    let kind = object.as_kind();
    object.cluster.is_empty() && (LISTED.contains(&kind) || flux::is_applier(kind) || flux::is_source(kind))
}

/// One row for a whole spoke.
fn as_spoke(spoke: &Spoke, report: &Report) -> StatusItem {
    let object = ObjectRef::new(Kind::new("", "Cluster"), "", spoke.name()).in_cluster(spoke.name());
    let is_there = |cause: &&Cause| {
        cause.severity > Severity::Info
            && cause.fleet.iter().flat_map(|spread| &spread.affected).any(|one| one.cluster == spoke.name())
    };
    let causes: Vec<_> = report.causes.iter().filter(is_there).collect();
    let mut facts = vec![counted(spoke.hub.apps.len(), "app")];
    match &spoke.snapshot {
        Ok(snapshot) => {
            let nodes = snapshot.all(NODE);
            let (ready, all) = (nodes.clone().filter(|node| node.when("Ready").is_some()).count(), nodes.count());
            facts.extend((all > 0).then(|| format!("{ready} of {} ready", counted(all, "node"))));
            let version = snapshot.all(CLUSTER_VERSION).find_map(|version| version.text("status.desired.version"));
            facts.extend(version.map(|version| format!("OpenShift {version}")));
        }
        Err(_) => facts.push("not read".into()),
    }
    StatusItem { ready: spoke.snapshot.is_ok() && causes.is_empty(), ..held(object, facts.join(", "), &causes) }
}

/// The row of an object that these causes keep from being ready.
fn held(object: ObjectRef, state: String, causes: &[&Cause]) -> StatusItem {
    let rules: BTreeSet<_> = causes.iter().map(|cause| cause.rule).collect();
    let silenced = !causes.is_empty() && causes.iter().all(|cause| cause.silenced.is_some());
    StatusItem { object, ready: false, state, wave: None, held_by: rules.into_iter().collect(), silenced }
}

fn as_item(cause: &Cause) -> StatusItem {
    let state = cause.chain.last().map(|link| link.state.clone()).unwrap_or_default();
    held(cause.object.clone(), state, &[cause])
}

fn resting_state(snapshot: &Snapshot, object: &Object) -> String {
    match object.kind() {
        APPLICATION if App(object).is_skipped() => "skip-reconcile".into(),
        APPLICATION => format!("{}, {}", App(object).sync_status(), App(object).health()),
        SUBSCRIPTION if Subscription(object).is_pinned(snapshot) => {
            format!("{}, {} on offer", object.str("status.installedCSV"), object.str("status.currentCSV"))
        }
        SUBSCRIPTION => object.str("status.installedCSV").into(),
        CLUSTER_EXTENSION => object.str("status.install.bundle.name").into(),
        POOL => Pool(object).progress(),
        kind if flux::is_flux_kind(kind) => flux::resting_state(Flux(object)),
        _ => "ready".into(),
    }
}
