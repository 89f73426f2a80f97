//! What stays although it belongs to the target, and what keeps the whole plan from running.

use model::kinds::*;
use model::ownership::{self, Method};
use model::packages::GITOPS;
use model::text::enumerate;
use model::views::{App, Csv, Pod, Subscription};
use model::{Inventory, Object, ObjectRef, platform};

use super::Target;
use super::gather::{Members, csvs};

type Reasons<'a> = Vec<(&'a ObjectRef, String)>;
type Judge = for<'a> fn(&Members<'_, 'a>, &'a Object) -> Option<String>;

/// The plainest reasons first, since what stays for one of them may undo the need for another.
pub(super) fn staying<'a>(members: &Members<'_, 'a>) -> Reasons<'a> {
    let judged = |judge: Judge| -> Reasons<'a> {
        members.all.iter().filter_map(|(id, member)| Some((*id, judge(members, member.object)?))).collect()
    };
    [by_nature as Judge, in_use, as_data]
        .into_iter()
        .map(judged)
        .find(|reasons| !reasons.is_empty())
        .unwrap_or_default()
}

/// Why an object in an app's list is not the app's to delete. Argo CD lists whatever has a declared name.
pub(super) fn foreign(inventory: &Inventory<'_>, app: App<'_>, object: &Object) -> Option<String> {
    let instance = app.instance_name();
    let is_tracked = match object.annotation("argocd.argoproj.io/tracking-id").and_then(|id| id.split_once(':')) {
        Some((name, rest)) => name == instance && rest.ends_with(&format!("/{}", object.name())),
        None => object.labels().as_map().iter().any(|(_, value)| value.as_str() == instance),
    };
    let home = inventory.get(NAMESPACE, "", object.namespace());
    let is_platforms =
        home.is_some_and(|home| home.name() != "default" && platform::owns(home)) || object.name() == "cluster";
    match () {
        // Argo CD marks no CRD, and an app that was applied by hand may manage itself.
        () if object.kind() == CRD || object.id() == app.id() => None,
        () if !is_tracked => Some(format!("{} declares it, but has never applied it", app.title())),
        () if is_platforms && object.created() < app.created() && object.kind().group != APPLICATION.group => {
            Some(format!("it was there before {}, which only took it over", app.title()))
        }
        () => None,
    }
}

/// The mark by which Git asks for an object to stay.
pub(super) fn mark<'a>(members: &Members<'_, 'a>, object: &'a Object) -> Option<&'static str> {
    let app = members.all.get(object.id()).and_then(|member| members.inventory.find(member.app?).found());
    let own = object.annotation("argocd.argoproj.io/sync-options").unwrap_or_default().split(',').map(str::trim);
    let options: Vec<_> =
        own.chain(app.into_iter().flat_map(|app| app.strings("spec.syncPolicy.syncOptions"))).collect();
    let first = |key: &str| options.iter().find(|option| option.starts_with(key)).copied();
    match () {
        () if first("Delete=") == Some("Delete=false") => Some("Delete=false"),
        () if object.annotation("helm.sh/resource-policy") == Some("keep") => Some("Helm's keep policy"),
        () if matches!(members.target, Target::Pruned(_)) && first("Prune=") == Some("Prune=false") => {
            Some("Prune=false")
        }
        () => None,
    }
}

fn by_nature<'a>(members: &Members<'_, 'a>, object: &'a Object) -> Option<String> {
    match object.kind() {
        _ if platform::owns(object) => Some("it belongs to the platform".into()),
        _ if let Some(mark) = mark(members, object) => Some(format!("it is marked with {mark}")),
        CRD if !members.options.crds => Some("CRDs stay without --crds".into()),
        VOLUME if !members.options.volumes => Some("volumes stay without --volumes".into()),
        APPLICATION if !App(object).deploys_to(members.inventory) => {
            Some(format!("it deploys to {}, where refloat cannot order the removal", App(object).destination()))
        }
        _ => None,
    }
}

/// The apps that go on running.
fn survivors<'a>(members: &Members<'_, 'a>) -> Vec<App<'a>> {
    members.inventory.all(APPLICATION).filter(|app| !members.has(app)).map(App).collect()
}

/// The surviving apps that would create the object again.
pub(super) fn declarers<'a>(members: &Members<'_, 'a>, object: &'a Object) -> Vec<App<'a>> {
    let wants = |app: &App<'a>| {
        let mut rows = app.resources().filter(|row| !row.is_hook() && !row.needs_pruning());
        !members.has(app.0) && rows.any(|row| row.id_in(members.inventory) == *object.id())
    };
    members.inventory.apps_listing(object).iter().map(|app| App(app)).filter(wants).collect()
}

/// The surviving apps that declare something in a namespace.
pub(super) fn tenants<'a>(members: &Members<'_, 'a>, namespace: &str) -> Vec<App<'a>> {
    let is_there = |app: &App<'a>| {
        app.deploys_to(members.inventory)
            && app.resources().any(|row| row.namespace() == namespace && !row.needs_pruning())
    };
    survivors(members).into_iter().filter(is_there).collect()
}

fn in_use<'a>(members: &Members<'_, 'a>, object: &'a Object) -> Option<String> {
    let inventory = members.inventory;
    // Whoever names a namespace or an operator means it, whichever app declares it.
    let spares_others = !matches!(members.target, Target::Namespace(_) | Target::Operator { .. });
    let is_lost = members.all.get(object.id()).is_some_and(|member| member.lost_with.is_some());
    let uses = |user: Option<&Object>| user.map(|user| format!("{user} still uses it"));
    let survivor = |kind, namespace: &str, is_user: &dyn Fn(&'a Object) -> bool| {
        uses(inventory.list(kind, namespace).into_iter().find(|other| !members.takes(other) && is_user(other)))
    };
    if let Some(app) =
        declarers(members, object).first().filter(|_| spares_others && !is_lost && !members.named.contains(object.id()))
    {
        return Some(format!("{} declares it too", app.title()));
    }
    match object.kind() {
        NAMESPACE => {
            let name = object.name();
            let is_kept = |other: &&'a Object| {
                members.kept.contains_key(other.id()) || (!members.has(other) && mark(members, other).is_some())
            };
            let is_foreign = |other: &&'a Object| {
                matches!(other.kind(), APPLICATION | APPLICATION_SET)
                    && (!members.has(other) || members.only_empties(other).is_some())
            };
            let staying = members.contents(name).into_iter().find(|other| is_kept(other) || is_foreign(other));
            let staying = staying.map(|other| format!("it holds {}, which stays", other.title()));
            let is_anothers = |other: &&'a Object| {
                let method = || ownership::of(inventory, other).owner.method;
                matches!(other.kind(), DEPLOYMENT | STATEFUL_SET | DAEMON_SET)
                    && !members.has(other)
                    && matches!(method(), Method::Helm | Method::Flux | Method::Manual)
            };
            let stranger = || members.contents(name).into_iter().find(is_anothers);
            let tenant = || tenants(members, name).first().map(|app| app.0).or_else(stranger);
            staying.or_else(|| uses(spares_others.then(tenant).flatten()))
        }
        SUBSCRIPTION => {
            csvs(inventory, object).find_map(|csv| members.kept.get(csv.id()).cloned().or_else(|| in_use(members, csv)))
        }
        CSV | CLUSTER_EXTENSION | CRD => operator_in_use(members, object, spares_others),
        OPERATOR_GROUP => survivor(SUBSCRIPTION, object.namespace(), &|_| true).or_else(|| {
            uses(inventory.within(SUBSCRIPTION, object.namespace()).find(|one| members.kept.contains_key(one.id())))
        }),
        CATALOG_SOURCE => {
            survivor(SUBSCRIPTION, "", &|one| Subscription(one).catalog() == (object.namespace(), object.name()))
        }
        STORAGE_CLASS => survivor(CLAIM, "", &|claim| claim.str("spec.storageClassName") == object.name()),
        CLAIM => survivor(POD, object.namespace(), &|pod| Pod(pod).claim_names().any(|name| name == object.name())),
        APP_PROJECT | ARGO_CD | CLUSTER_ROLE_BINDING => {
            let needs_it = |app: &App<'a>| match object.kind() {
                APP_PROJECT => app.control_plane() == object.namespace() && app.project() == object.name(),
                ARGO_CD => app.control_plane() == object.namespace(),
                _ => empowers(object, app.control_plane()),
            };
            let staying =
                inventory.all(APPLICATION).filter(|app| !members.has(app) || members.only_empties(app).is_some());
            uses(staying.map(App).find(needs_it).map(|app| app.0))
        }
        _ => None,
    }
}

/// Whether a binding gives rights to the Argo CD of a namespace.
pub(super) fn empowers(binding: &Object, control_plane: &str) -> bool {
    let is_argocd =
        |subject: &model::Value| subject.str("namespace") == control_plane && subject.str("name").contains("argocd-");
    binding.list("subjects").iter().any(is_argocd)
}

fn operator_in_use<'a>(members: &Members<'_, 'a>, provider: &'a Object, spares_others: bool) -> Option<String> {
    let (inventory, definitions) = (members.inventory, members.definitions(provider));
    let needs_it = |csv: &&'a Object| {
        let relation = if provider.kind() == CRD { &["required", "owned"][..] } else { &["required"] };
        let mut named = relation.iter().flat_map(|relation| csv.at("spec.customresourcedefinitions").list(relation));
        !members.has(csv) && named.any(|crd| definitions.iter().any(|own| own.name() == crd.str("name")))
    };
    if let Some(csv) = inventory.all(CSV).find(needs_it) {
        return Some(format!("operator {} still needs it", Csv(csv).package()));
    }
    let is_for_apps = provider.kind() == CRD && provider.name().ends_with(".argoproj.io");
    if (is_for_apps || (provider.kind() == CSV && Csv(provider).package() == GITOPS))
        && let Some(app) = survivors(members).first()
    {
        return Some(format!("{} still uses it", app.0));
    }
    members.operated(provider).into_iter().find_map(|object| {
        let is_lost = members.all.get(object.id()).is_none_or(|member| member.lost_with.is_some());
        let top = members.owners(object).last().filter(|top| is_lost && !members.has(top) && !top.kind().is_built_in());
        match declarers(members, object).first().filter(|_| spares_others && is_lost) {
            _ if members.kept.contains_key(object.id()) => Some(format!("{object} stays, and needs it")),
            Some(app) => Some(format!("{} still uses it for {}", app.title(), object.title())),
            None => top.map(|top| format!("{top} still uses it for {}", object.title())),
        }
    })
}

/// A claim that goes anyway, with its Namespace or its owner, has its volume retained instead.
fn as_data<'a>(members: &Members<'_, 'a>, object: &'a Object) -> Option<String> {
    let goes_anyway =
        || members.has_namespace(object.namespace()) || members.owners(object).any(|owner| members.has(owner));
    (object.kind() == CLAIM && !members.options.volumes && !goes_anyway())
        .then(|| "volumes stay without --volumes".into())
}

pub(super) fn obstacles(members: &Members<'_, '_>) -> Vec<(ObjectRef, String)> {
    let inventory = members.inventory;
    let mut obstacles = Vec::new();
    for object in members.all.values().map(|member| member.object) {
        let unread: Vec<_> = match object.kind() {
            NAMESPACE => {
                // What has no finalizer of Kubernetes' own cannot be told from what has.
                let delicate =
                    members.stored_kinds().filter(|kind| !kind.is_built_in() || matches!(*kind, CLAIM | POD));
                delicate
                    .filter(|kind| !inventory.is_complete(*kind, object.name()))
                    .map(|kind| kind.to_string())
                    .collect()
            }
            SUBSCRIPTION => {
                (!inventory.is_complete(CSV, object.namespace())).then(|| CSV.to_string()).into_iter().collect()
            }
            _ => {
                let kinds = members.kinds(object).into_iter();
                kinds.filter(|kind| inventory.facts.was_refused(kind.as_kind(), "")).map(String::from).collect()
            }
        };
        let why = match object.kind() {
            APPLICATION_SET if object.str("spec.strategy.deletionOrder") == "Reverse" => {
                "with deletionOrder: Reverse it would delete its apps itself, in no safe order; remove that first"
                    .into()
            }
            CLUSTER_EXTENSION if !members.options.crds => "it takes its CRDs along, so it needs --crds".into(),
            CLUSTER_EXTENSION
                if let Some(crd) = members.definitions(object).into_iter().find(|crd| !members.has(crd)) =>
            {
                format!("it takes {} along, which has to stay", crd.title())
            }
            _ if !unread.is_empty() => {
                format!("what must go before it is not known, since {} cannot be listed", enumerate(unread))
            }
            _ => continue,
        };
        obstacles.push((object.id().clone(), why));
    }
    obstacles
}
