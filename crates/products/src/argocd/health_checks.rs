//! The Lua health checks that an Argo CD was given, in its ConfigMap or in the operator's ArgoCD resource.

use std::collections::BTreeSet;

use analysis::Inventory;
use analysis::health::{Heeds, Say};
use analysis::health_checks::{Check, DeclaresChecks, Program};
use objects::{Object, Value};

use super::app::App;
use super::indexes::apps_listing;
use super::kinds::{APPLICATION, ARGO_CD};
use crate::kubernetes::CONFIG_MAP;

pub(super) const IN_SETTINGS: DeclaresChecks = DeclaresChecks {
    kind: CONFIG_MAP,
    find: |settings| {
        if settings.name() == "argocd-cm" { in_settings(settings, settings.get("data")) } else { Vec::new() }
    },
};

pub(super) const IN_INSTANCE: DeclaresChecks = DeclaresChecks { kind: ARGO_CD, find: in_instance };

pub(super) const HEEDS: Heeds = Heeds(say);

/// The namespaces of the instances that have apps.
struct Instances(BTreeSet<String>);

/// Whether the object tells Argo CD to leave it out of its app's health.
pub(super) fn is_health_ignored(object: &Object) -> bool {
    object.annotation("argocd.argoproj.io/ignore-healthcheck") == Some("true")
}

fn say<'a>(inventory: &Inventory<'a>, object: &'a Object, instance: &str) -> Option<Say> {
    let apps = apps_listing(inventory, object);
    if is_health_ignored(object) {
        return None;
    }
    if !apps.is_empty() {
        return apps.iter().any(|app| App(app).control_plane() == instance).then_some(Say::Decides);
    }
    let instances = inventory.remember(String::new(), || {
        Instances(inventory.all(APPLICATION).map(|app| App(app).control_plane().into()).collect())
    });
    let is_known =
        [object.namespace(), "argocd", "openshift-gitops"].contains(&instance) || instances.0.contains(instance);
    is_known.then_some(Say::Advises)
}

fn in_instance(instance: &Object) -> Vec<Check> {
    let listed = instance
        .list("spec.resourceHealthChecks")
        .iter()
        .map(|entry| check(instance, format!("{}/{}", entry.str("group"), entry.str("kind")), entry.str("check")));
    let mut checks = in_settings(instance, instance.at("spec.extraConfig"));
    checks.extend(listed.chain(in_one_text(instance, instance.str("spec.resourceCustomizations"))));
    checks
}

/// A key of its own overrides an entry of `resource.customizations`, and so comes first.
fn in_settings(origin: &Object, settings: &Value) -> Vec<Check> {
    let by_key = settings.as_map().iter().filter_map(|(key, script)| {
        let kinds = key.strip_prefix("resource.customizations.health.")?;
        Some(check(origin, if kinds == "all" { "*/*".into() } else { kinds.replace('_', "/") }, script.as_str()))
    });
    by_key.chain(in_one_text(origin, settings.get("resource.customizations").as_str())).collect()
}

fn in_one_text(origin: &Object, yaml: &str) -> Vec<Check> {
    let overrides: Value = serde_saphyr::from_str(yaml).unwrap_or_default();
    let scripts = overrides.as_map().iter().map(|(kinds, entry)| (kinds, entry.get("health.lua").as_str()));
    scripts
        .filter(|(_, script)| !script.is_empty())
        .map(|(kinds, script)| check(origin, kinds.to_string(), script))
        .collect()
}

/// The scope is the namespace of the instance.
fn check(origin: &Object, kinds: String, script: &str) -> Check {
    Check { kinds, labels: Value::Null, scope: origin.namespace().into(), program: Program::Lua(script.into()) }
}
