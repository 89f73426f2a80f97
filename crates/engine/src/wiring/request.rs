//! The part of a cluster that a user asks about, checked against what is there.

use std::collections::BTreeSet;
use std::time::Duration;

use analysis::{Options, Scope, Snapshot, health};
use api::readiness::Release;
use objects::Object;
use objects::text::did_you_mean;
use plan::names::{all_apps, find_app};
use products::argocd::APPLICATION;
use products::kubernetes::NAMESPACE;

use super::spokes::Fleet;
use crate::error::{CommandError, Error};

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub namespace: Option<String>,
    /// Each is `name` or `namespace/name`.
    pub apps: Vec<String>,
    pub grace: Duration,
    /// The version of the cluster to which an update is asked about.
    pub upgrade_to: Option<Release>,
    pub fleet: Fleet,
}

/// Refuses a dump that holds no state. No fault would be found in it, and calling it healthy would be wrong.
pub(crate) fn check_dump(snapshot: &Snapshot) -> Result<(), Error> {
    let is_from_a_cluster = |object: &Object| {
        object.has("status") || object.has("metadata.uid") || object.created().is_some() || object.is_terminating()
    };
    let mut judged = snapshot.objects().filter(|object| health::is_judged(snapshot, object)).peekable();
    if judged.peek().is_none() {
        return Err(CommandError::NothingToDiagnose.into());
    }
    if !judged.any(is_from_a_cluster) {
        return Err(CommandError::NotADump.into());
    }
    Ok(())
}

pub(crate) fn options(snapshot: &Snapshot, request: &Request) -> Result<Options, Error> {
    if request.upgrade_to.is_some() && (request.namespace.is_some() || !request.apps.is_empty()) {
        return Err(CommandError::UpgradeOfAPart.into());
    }
    if let Some(namespace) = &request.namespace {
        check_namespace(snapshot, namespace)?;
    }
    let known = all_apps(snapshot).map(Object::id).collect();
    let apps = request.apps.iter().map(|name| find_app(snapshot, &known, name)).collect::<Result<_, _>>()?;
    Ok(Options {
        grace: request.grace,
        scope: Scope { namespace: request.namespace.clone(), apps },
        looks_closer: false,
        upgrade_to: request.upgrade_to.clone(),
    })
}

/// Refuses a namespace that does not exist, since a misspelt one would be reported as having no faults.
pub(crate) fn check_namespace(snapshot: &Snapshot, namespace: &str) -> Result<(), Error> {
    let is_destination = snapshot.all(APPLICATION).any(|app| app.str("spec.destination.namespace") == namespace)
        || products::flux::appliers(snapshot).any(|applier| applier.str("spec.targetNamespace") == namespace);
    let is_seen = snapshot.get(NAMESPACE, "", namespace).is_some()
        || snapshot.contents(namespace).next().is_some()
        || is_destination;
    let is_unknowable = snapshot.facts.origin == analysis::Origin::Live && !snapshot.is_complete(NAMESPACE, "");
    if (is_seen || is_unknowable) && !namespace.is_empty() {
        return Ok(());
    }
    let known =
        snapshot.objects().map(|object| if object.kind() == NAMESPACE { object.name() } else { object.namespace() });
    let known: BTreeSet<_> = known.collect();
    Err(CommandError::NoNamespace { name: namespace.into(), hint: did_you_mean(namespace, known) }.into())
}
