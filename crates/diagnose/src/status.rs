//! The cluster on one screen.

use std::collections::{BTreeMap, BTreeSet};

use model::kinds::*;
use model::report::{Cause, Report};
use model::status::{Item, Status};
use model::views::{App, Pool, Subscription};
use model::{Kind, Object, ObjectRef, Severity, Snapshot};

use crate::Scope;
use crate::context::Context;

const LISTED: [Kind<'static>; 7] =
    [NODE, POOL, CLUSTER_VERSION, CLUSTER_OPERATOR, SUBSCRIPTION, CLUSTER_EXTENSION, APPLICATION];

/// `report` is the diagnosis of the same snapshot and scope.
pub fn status(snapshot: &Snapshot, scope: &Scope, report: &Report) -> Status {
    let cx = Context::new(snapshot, std::time::Duration::ZERO);
    let members = scope.members(&cx);
    let mut holders: BTreeMap<&ObjectRef, BTreeSet<&'static str>> = BTreeMap::new();
    let serious = || report.causes.iter().filter(|cause| cause.severity > Severity::Info);
    for cause in serious() {
        for object in cause.objects() {
            holders.entry(object).or_default().insert(cause.rule);
        }
    }
    let item = |object: &Object| {
        let held_by: Vec<_> = holders.get(object.id()).into_iter().flatten().copied().collect();
        let state = cx.unready(object).map_or_else(|| resting_state(snapshot, object), |unready| unready.state.clone());
        let wave = object.annotation("argocd.argoproj.io/sync-wave").and_then(|wave| wave.trim().parse().ok());
        let is_app = object.kind() == APPLICATION;
        let ready = !cx.is_unready(object) && (held_by.is_empty() || !is_app);
        Item { object: object.id().clone(), ready, state, wave: is_app.then(|| wave.unwrap_or(0)), held_by }
    };
    let items = |kinds: &[Kind<'static>]| -> Vec<Item> {
        let objects = kinds.iter().flat_map(|&kind| snapshot.all(kind));
        objects.filter(|object| object.namespace().is_empty() || members.contains(object.id())).map(item).collect()
    };
    let mut applications = items(&[APPLICATION]);
    applications.sort_by_key(|item| item.wave);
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
        causes: serious()
            .filter(|cause| !cause.background && !LISTED.contains(&cause.object.as_kind()))
            .map(as_item)
            .collect(),
        errors: report.count(Severity::Error),
        warnings: report.count(Severity::Warning),
        gaps: report.gaps.clone(),
    }
}

fn as_item(cause: &Cause) -> Item {
    let state = cause.chain.last().map(|link| link.state.clone()).unwrap_or_default();
    Item { object: cause.object.clone(), ready: false, state, wave: None, held_by: vec![cause.rule] }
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
        _ => "ready".into(),
    }
}
