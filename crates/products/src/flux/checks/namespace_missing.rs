use std::collections::{BTreeMap, BTreeSet};

use super::absence::is_slip;
use crate::flux::declared::BOOTSTRAP;
use crate::flux::kinds::{FLUX_RELEASE, is_flux_kind};
use crate::kubernetes::rollout::{CheckFinding, CheckRule, Item, Occasion, RestsOn, Rollout};
use crate::kubernetes::{NAMESPACE, is_platform_namespace};

pub(super) const RULE: CheckRule = CheckRule {
    id: "flux-namespace-missing",
    title: "Nothing creates a namespace that Flux deploys to",
    detects: "Objects or a release in a namespace that the cluster's tree does not declare, and that no release \
              creates. It is an error if the name is a slip for that of a declared one.",
    why: "Flux creates no namespace by itself, so every apply into it fails unless it was made by hand.",
    repair: "Declare the Namespace, or correct the name.",
    rests_on: RestsOn::Object,
    check,
};

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let Some(reconciler) = rollout.tree.reconciler.as_ref().filter(|one| one.is_cluster) else { return Vec::new() };
    let creating = rollout.all(FLUX_RELEASE).filter(|release| release.flag("spec.install.createNamespace"));
    let created = creating.filter_map(|release| release.manifest.text("spec.targetNamespace"));
    let declared: BTreeSet<_> =
        rollout.all(NAMESPACE).map(|one| one.manifest.name()).chain(created).chain([BOOTSTRAP]).collect();
    let mut users: BTreeMap<&str, Vec<(Item<'_>, &str)>> = BTreeMap::new();
    let is_local = |item: &Item<'_>| {
        !item.has("spec.kubeConfig") && rollout.app_of(*item).is_some_and(|app| !app.has("spec.kubeConfig"))
    };
    for item in super::followed(rollout).filter(is_local) {
        // A kind that is not known may be cluster-scoped.
        if is_flux_kind(item.kind()) || rollout.names.get(item.kind()).is_some() {
            users.entry(item.manifest.namespace()).or_default().push((item, "/metadata/namespace"));
        }
        if let Some(target) = item.manifest.text("spec.targetNamespace").filter(|_| item.kind() == FLUX_RELEASE) {
            users.entry(target).or_default().push((item, "/spec/targetNamespace"));
        }
    }
    let missing = |(name, users): (&str, Vec<(Item<'_>, &str)>)| {
        let file = reconciler.declared.get(&format!("Namespace {name}")).and_then(|files| files.first());
        let may_be_unread = reconciler.has_unread_repository || (file.is_some() && reconciler.has_unread_folder);
        let meant = declared.iter().find(|other| is_slip(name, other)).filter(|_| file.is_none());
        if name.is_empty()
            || declared.contains(name)
            || is_platform_namespace(name)
            || rollout.scripts_mention(name)
            || (may_be_unread && meant.is_none())
        {
            return None;
        }
        let hint = match (meant, file) {
            (Some(meant), _) => format!("; did you mean {meant}?"),
            (None, Some(file)) => format!(", which does not apply {file}"),
            (None, None) => String::new(),
        };
        let (item, pointer) = users.first()?;
        let summary = format!("namespace {name} of {} is created by nothing in the tree{hint}", item.title());
        let finding =
            CheckFinding::at(*item, pointer, summary, format!("declare Namespace {name}, or correct the name"));
        // A remote base may hold the Namespace.
        let is_partial =
            |(user, _): &(Item<'_>, &str)| rollout.tree.apps.get(user.place.0).is_some_and(|app| app.is_partial);
        match meant {
            Some(_) => Some(finding.error_if(true)),
            None => (!users.iter().any(is_partial)).then(|| finding.only_for(Occasion::FreshInstall)),
        }
    };
    users.into_iter().filter_map(missing).collect()
}
