//! What Argo CD reads from the manifests in a repository.

use objects::Value;
use objects::text::glob_matches;

use super::app::{App, auto_syncs};
use super::hook;
use super::kinds::{APPLICATION, APPLICATION_SET, ARGO_CD};
use crate::kubernetes::CONFIG_MAP;
use crate::kubernetes::rollout::{Deployer, Edit, EditKind, Item, Manifest, Rollout, annotation_pointer};

pub(super) const DEPLOYER: Deployer = Deployer {
    app_kind: APPLICATION,
    generator_kind: APPLICATION_SET,
    awaits: super::awaited::is_awaited,
    health_checks: |item| {
        let is_settings = item.kind() == ARGO_CD || (item.kind() == CONFIG_MAP && item.name() == "argocd-cm");
        if is_settings { health_checks(&item) } else { Vec::new() }
    },
    applies_on_server: |rollout, item| {
        let is_apps_way = rollout.app_of(item).is_some_and(|app| app.has_app_option("ServerSideApply=true"));
        (is_apps_way || item.has_option("ServerSideApply=true")) && !item.has_option("ServerSideApply=false")
    },
};

/// The names of the kinds for which an ArgoCD object or `argocd-cm` defines a health check.
fn health_checks(settings: &Value) -> Vec<String> {
    let listed = settings.list("spec.resourceHealthChecks").iter().map(|check| check.str("kind").to_owned());
    let entries = settings.get("data").as_map().iter().chain(settings.at("spec.extraConfig").as_map());
    let keyed = entries.filter_map(|(key, _)| {
        Some(key.strip_prefix("resource.customizations.health.")?.rsplit('_').next()?.to_owned())
    });
    let older =
        [settings.str("spec.resourceCustomizations"), settings.get("data").get("resource.customizations").as_str()];
    let older = older
        .into_iter()
        .filter(|text| text.contains("health.lua"))
        .flat_map(str::lines)
        .filter_map(|line| Some(line.strip_suffix(':')?.rsplit_once('/')?.1.to_owned()));
    listed.chain(keyed).chain(older).collect()
}

/// The JSON pointer of one of Argo CD's annotations, by its short name.
pub(crate) fn annotation_path(name: &str) -> String {
    annotation_pointer(&format!("argocd.argoproj.io/{name}"))
}

#[easy_ext::ext(SyncOptions)]
pub(crate) impl Item<'_> {
    fn has_option(self, option: &str) -> bool {
        self.annotation("argocd.argoproj.io/sync-options").split(',').any(|own| own.trim() == option)
    }

    /// Whether an Application has a sync option for all its objects.
    fn has_app_option(self, option: &str) -> bool {
        self.strings("spec.syncPolicy.syncOptions").any(|own| own == option)
    }

    fn heals(self) -> bool {
        self.flag("spec.syncPolicy.automated.selfHeal") && auto_syncs(self.manifest)
    }

    /// Whether the app has Argo CD's finalizer, with which deleting it deletes its objects.
    fn cascades(self) -> bool {
        self.strings("metadata.finalizers").any(|name| name.starts_with(App::CASCADE))
    }

    fn adding_option(self, option: &str) -> Edit {
        self.annotating("sync-options", &hook::options_with(self.manifest, option))
    }

    /// The edit that sets one of Argo CD's annotations.
    fn annotating(self, name: &str, value: &str) -> Edit {
        Edit { place: self.place, pointer: annotation_path(name), change: EditKind::Set(value.into()) }
    }
}

#[easy_ext::ext(SyncedRollout)]
pub(crate) impl<'a> Rollout<'a> {
    /// Whether deleting an app deletes its objects. A set gives its apps that finalizer unless it is told not to.
    fn cascades(&self, app: Item<'_>) -> bool {
        let set = self.tree.manifest(app.place).filter(|set| set.kind() == APPLICATION_SET);
        let is_by_default = |set: &Manifest| !set.flag("spec.syncPolicy.preserveResourcesOnDeletion");
        app.cascades() || (!app.has("metadata.finalizers") && set.is_some_and(is_by_default))
    }

    /// Whether the item is marked to outlive its app.
    fn is_kept(&self, item: Item<'_>) -> bool {
        item.has_option("Delete=false")
            || item.annotation("helm.sh/resource-policy") == "keep"
            || self.app_of(item).is_some_and(|app| app.has_app_option("Delete=false"))
    }

    fn has_global_projects(&self) -> bool {
        let settings: Vec<_> = self.all(ARGO_CD).chain(self.named(CONFIG_MAP, "argocd-cm")).collect();
        // The settings may be in an app that was not rendered, or may be installed apart from the tree.
        let are_hidden = !self.is_library && (settings.is_empty() || !self.is_whole);
        settings.iter().any(|one| one.body.to_string().contains("globalProjects"))
            || (are_hidden && self.tree.may_have_global_projects)
    }

    /// The cluster on which the item lands. It is empty for Argo CD's own.
    fn cluster_of(&self, item: Item<'_>) -> &'a str {
        let named = self.app_of(item).and_then(|app| {
            let fields = ["spec.destination.server", "spec.destination.name", "spec.kubeConfig.secretRef.name"];
            fields.into_iter().find_map(|field| app.manifest.text(field))
        });
        named.filter(|name| *name != "in-cluster" && !name.contains("kubernetes.default.svc")).unwrap_or_default()
    }

    fn shares_cluster(&self, one: Item<'_>, other: Item<'_>) -> bool {
        self.cluster_of(one) == self.cluster_of(other)
    }

    /// Whether deleting the whole tree would remove `one` together with `other`, or before it.
    fn goes_no_later(&self, one: Item<'a>, other: Item<'a>) -> bool {
        let mut meetings = self
            .lineage(one)
            .filter_map(|mine| Some((mine, self.lineage(other).find(|theirs| theirs.place.0 == mine.place.0)?)));
        let is_removed = |top: Item<'a>| {
            let mut below = self.lineage(one).take_while(|item| item.place.0 > top.place.0);
            below.all(|item| self.app_of(item).is_some_and(|app| self.cascades(app)))
        };
        meetings.next().is_some_and(|(mine, theirs)| {
            self.is_synced(mine) && !mine.is_hook() && is_removed(mine) && mine.wave() >= theirs.wave()
        })
    }

    /// Whether the item's app has an `ignoreDifferences` entry that could cover a path with `field` in it.
    fn ignores_differences(&self, item: Item<'_>, field: &str) -> bool {
        let covers = |entry: &Value| {
            glob_matches(entry.str("kind"), item.kind().name)
                && (entry.has("managedFieldsManagers") || entry.to_string().contains(field))
        };
        self.app_of(item).is_some_and(|app| app.list("spec.ignoreDifferences").iter().any(covers))
    }
}
