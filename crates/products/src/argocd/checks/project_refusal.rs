use objects::mask::scrub;
use objects::text::glob_matches;

use crate::argocd::app::sources;
use crate::argocd::declared::SyncedRollout;
use crate::argocd::kinds::{APP_PROJECT, ARGO_CD};
use crate::argocd::project::{Project, may_be_widened, takes_apps_from};
use crate::kubernetes::CONFIG_MAP;
use crate::kubernetes::rollout::{CheckFinding, CheckRule, Item, RestsOn, Rollout};

pub(super) const RULE: CheckRule = CheckRule {
    id: "project-refusal",
    title: "An AppProject does not permit an app",
    detects: "A repository, a destination, a kind or a namespace of apps that the app's project, if that is in the \
              tree, does not allow; and as a warning, a project that is not in the tree.",
    why: "Argo CD refuses the whole sync.",
    repair: "Widen the project, or change the app.",
    rests_on: RestsOn::Object,
    check,
};

fn check<'a>(rollout: &Rollout<'a>) -> Vec<CheckFinding> {
    let refused = |(index, app): (usize, Item<'a>)| {
        let name = app.str("spec.project");
        let Some(project) = project_of(rollout, app) else {
            let summary = format!("AppProject {name} of {} is not in the tree", app.title());
            return (name != "default" && rollout.is_whole).then(|| {
                CheckFinding::at(app, "/spec/project", summary, "declare it, or make sure that the cluster has it")
            });
        };
        let (what, field) = violation(rollout, index, app, project)?;
        let summary = format!("{} does not permit {what} for {}", project.title(), app.title());
        let (cure, is_sure) = match field {
            "permitOnlyProjectScopedClusters" => {
                (format!("give the cluster's Secret project: {name}"), !may_be_widened(rollout))
            }
            "sourceRepos" | "destinations" => (format!("add it to {field}"), !may_be_widened(rollout)),
            "sourceNamespaces" => (format!("add it to {field}"), watches_other_namespaces(rollout, project)),
            _ => (format!("add it to {field}"), true),
        };
        Some(CheckFinding::at(project, &format!("/spec/{field}"), summary, cure).error_if(is_sure))
    };
    rollout.indexed_apps().filter_map(refused).collect()
}

/// Whether the app lies beside the project, or in a namespace from which the project takes apps.
fn may_use(app: Item<'_>, project: Item<'_>) -> bool {
    let (own, home) = (app.namespace(), project.namespace());
    own == home || own.is_empty() || home.is_empty() || takes_apps_from(&project, own)
}

/// The project of the app's own instance of Argo CD. Several instances may have one of that name.
fn project_of<'a>(rollout: &Rollout<'a>, app: Item<'a>) -> Option<Item<'a>> {
    let is_beside = |item: &Item<'_>| item.namespace() == app.namespace();
    let mut settings = rollout.all(ARGO_CD).chain(rollout.named(CONFIG_MAP, "argocd-cm"));
    let has_own_instance =
        super::PREINSTALLED.namespaces.contains(&app.namespace()) || settings.any(|one| is_beside(&one));
    let namesakes = rollout.named(APP_PROJECT, app.manifest.str("spec.project"));
    let candidates = namesakes.filter(|project| !has_own_instance || may_use(app, *project));
    candidates.max_by_key(|project| (is_beside(project), may_use(app, *project)))
}

/// Whether the project's instance of Argo CD is known to take apps from outside its own namespace. Otherwise such an
/// app may belong to an instance that the tree does not have.
fn watches_other_namespaces(rollout: &Rollout<'_>, project: Item<'_>) -> bool {
    let mut parameters = rollout.named(CONFIG_MAP, "argocd-cmd-params-cm");
    rollout.all(ARGO_CD).chain([project]).any(|one| one.has("spec.sourceNamespaces"))
        || parameters.any(|one| !one.get("data").get("application.namespaces").as_str().is_empty())
}

fn violation<'a>(
    rollout: &Rollout<'a>,
    index: usize,
    app: Item<'_>,
    project: Item<'a>,
) -> Option<(String, &'static str)> {
    // Any other project may be a global one, which adds its own lists to this project's.
    if rollout.has_global_projects() {
        return None;
    }
    if !may_use(app, project) {
        return Some((format!("apps from namespace {}", app.namespace()), "sourceNamespaces"));
    }
    let (limits, destination) = (Project::of(rollout, project), app.at("spec.destination"));
    let mut urls = sources(&app).iter().filter_map(|source| source.text("repoURL"));
    if let Some(url) = urls.find(|url| !limits.permits_repository(url)) {
        return Some((format!("repository {}", scrub(url)), "sourceRepos"));
    }
    if limits.rules_out_cluster(destination, rollout.is_whole) {
        return Some(("a cluster that is not its own".into(), "permitOnlyProjectScopedClusters"));
    }
    // Argo CD makes no sync task of a test or a `Skip` hook, and so does not hold it against the project.
    let objects = || rollout.items.iter().filter(|item| item.place.0 == index && !item.is_never_applied());
    let is_namespaced = |item: &Item<'_>| rollout.names.get(item.kind()).map(|resource| resource.namespaced);
    let used = objects().filter(|item| is_namespaced(item) == Some(true)).map(|item| item.namespace());
    let used: std::collections::BTreeSet<_> = used.chain(destination.text("namespace")).collect();
    if let Some(namespace) = used.iter().find(|name| !name.is_empty() && !limits.permits_namespace(destination, name)) {
        return Some((format!("namespace {namespace}"), "destinations"));
    }
    objects().find_map(|item| {
        let (allow, deny) = if is_namespaced(item)? {
            ("namespaceResourceWhitelist", "namespaceResourceBlacklist")
        } else {
            ("clusterResourceWhitelist", "clusterResourceBlacklist")
        };
        let lists = |field| {
            project.get("spec").list(field).iter().any(|entry| {
                glob_matches(entry.str("group"), item.kind().group)
                    && glob_matches(entry.str("kind"), item.kind().name)
                    && entry.text("name").is_none_or(|name| glob_matches(name, item.name()))
            })
        };
        let is_allowed = lists(allow) || (allow.starts_with("namespace") && project.get("spec").list(allow).is_empty());
        (!is_allowed || lists(deny)).then(|| (format!("kind {}", item.kind()), if is_allowed { deny } else { allow }))
    })
}
