//! What stays although it belongs to the target, and what keeps the whole plan from running.

use std::collections::BTreeSet;

use analysis::Inventory;
use objects::{Object, ObjectRef};
use products::argocd::{APP_PROJECT, APPLICATION, APPLICATION_SET, ARGO_CD, App, apps_listing, own_sync_option};
use products::flux::{Flux, is_applier};
use products::kubernetes;
use products::kubernetes::loss::Medium;
use products::kubernetes::{CLAIM, CLUSTER_ROLE_BINDING, CRD, NAMESPACE, POD, Pod, STORAGE_CLASS, loss};
use products::olm::packages::GITOPS;
use products::olm::{CATALOG_SOURCE, CLUSTER_EXTENSION, CSV, Csv, OPERATOR_GROUP, SUBSCRIPTION, Subscription};

use super::members::{Members, csvs};
use super::{Target, flux};
use crate::reasons::{Kept, Obstacle};

type Reasons<'a> = Vec<(&'a ObjectRef, Kept)>;
type Judge = for<'a> fn(&Members<'_, 'a>, &'a Object) -> Option<Kept>;

/// The members that have to stay. The plainest reasons are tried first, since what stays for one of them may
/// undo the need for another.
pub(super) fn staying<'a>(members: &Members<'_, 'a>) -> Reasons<'a> {
    let judged = |judge: Judge| -> Reasons<'a> {
        members.all.iter().filter_map(|(id, member)| Some((*id, judge(members, member.object)?))).collect()
    };
    [by_nature as Judge, in_use, as_data, as_owner]
        .into_iter()
        .map(judged)
        .find(|reasons| !reasons.is_empty())
        .unwrap_or_default()
}

/// Why an object in an app's list is not the app's to delete. Argo CD lists whatever has a declared name.
pub(super) fn foreign(inventory: &Inventory<'_>, app: App<'_>, object: &Object) -> Option<Kept> {
    let instance = app.instance_name();
    let is_tracked = match object.annotation("argocd.argoproj.io/tracking-id").and_then(|id| id.split_once(':')) {
        Some((name, rest)) => name == instance && rest.ends_with(&format!("/{}", object.name())),
        None => object.labels().as_map().iter().any(|(_, value)| value.as_str() == instance),
    };
    let home = inventory.get(NAMESPACE, "", object.namespace());
    let is_platforms = home.is_some_and(|home| home.name() != "default" && kubernetes::belongs_to_platform(home))
        || object.name() == "cluster";
    match () {
        // Argo CD marks no CRD, and an app that was applied by hand may manage itself.
        () if object.kind() == CRD || object.id() == app.id() => None,
        () if !is_tracked => Some(Kept::NeverApplied { app: app.title() }),
        () if is_platforms && object.created() < app.created() && object.kind().group != APPLICATION.group => {
            Some(Kept::Adopted { app: app.title() })
        }
        () => None,
    }
}

/// A mark by which Git asks for an object to stay.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mark {
    NoDelete,
    HelmKeep,
    NoPrune,
    SparedByFlux,
    /// Argo CD would wait for a person. The text names the sync option.
    Confirm(&'static str),
}

impl Mark {
    fn reason(self) -> Kept {
        match self {
            Mark::NoDelete => Kept::NoDelete,
            Mark::HelmKeep => Kept::HelmKeep,
            Mark::NoPrune => Kept::NoPrune,
            Mark::SparedByFlux => Kept::SparedByFlux,
            Mark::Confirm(option) => Kept::Unconfirmed { option },
        }
    }
}

/// The mark that the object has, whether or not someone is there to confirm.
pub(super) fn mark<'a>(members: &Members<'_, 'a>, object: &'a Object) -> Option<Mark> {
    let own_app = members.all.get(object.id()).and_then(|member| members.inventory.object(member.app?));
    let app = apps_listing(members.inventory, object).first().copied().or(own_app).map(App);
    let option = |name| app.map_or_else(|| own_sync_option(object, name), |app| app.sync_option(object, name));
    let prune = option("Prune").filter(|_| matches!(members.target, Target::Pruned(_)));
    match (option("Delete"), prune) {
        (Some("false"), _) => Some(Mark::NoDelete),
        _ if object.annotation("helm.sh/resource-policy") == Some("keep") => Some(Mark::HelmKeep),
        _ if flux::is_marked_to_stay(members, object) => Some(Mark::SparedByFlux),
        (_, Some("false")) => Some(Mark::NoPrune),
        (_, Some("confirm")) => Some(Mark::Confirm("Prune")),
        (Some("confirm"), _) => Some(Mark::Confirm("Delete")),
        _ => None,
    }
}

/// The mark that keeps the object in this run.
fn binding_mark<'a>(members: &Members<'_, 'a>, object: &'a Object) -> Option<Mark> {
    mark(members, object).filter(|mark| !(members.options.confirms && matches!(mark, Mark::Confirm(_))))
}

fn by_nature<'a>(members: &Members<'_, 'a>, object: &'a Object) -> Option<Kept> {
    match object.kind() {
        _ if kubernetes::belongs_to_platform(object) => Some(Kept::Platform),
        _ if let Some(mark) = binding_mark(members, object) => Some(mark.reason()),
        CRD if !members.options.crds => Some(Kept::Crd),
        kind if loss::is_store(kind) => withheld_data(members, object),
        APPLICATION if !App(object).deploys_to(members.inventory) => {
            Some(Kept::OtherCluster { destination: App(object).destination().to_string() })
        }
        kind if is_applier(kind) && !Flux(object).is_local() => {
            Some(Kept::OtherCluster { destination: "the cluster of its spec.kubeConfig".into() })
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
    apps_listing(members.inventory, object).iter().map(|app| App(app)).filter(wants).collect()
}

/// The surviving apps that declare something in a namespace.
pub(super) fn tenants<'a>(members: &Members<'_, 'a>, namespace: &str) -> Vec<App<'a>> {
    let is_there = |app: &App<'a>| {
        app.deploys_to(members.inventory)
            && app.resources().any(|row| row.namespace() == namespace && !row.needs_pruning())
    };
    survivors(members).into_iter().filter(is_there).collect()
}

fn in_use<'a>(members: &Members<'_, 'a>, object: &'a Object) -> Option<Kept> {
    let inventory = members.inventory;
    // A namespace or an operator that the user has named goes even if a surviving app declares it.
    let spares_others = !matches!(members.target, Target::Namespace(_) | Target::Operator { .. });
    let is_lost = members.all.get(object.id()).is_some_and(|member| member.lost_with.is_some());
    let uses = |user: Option<&Object>| user.map(|user| Kept::UsedBy(user.id().clone()));
    let survivor = |kind, namespace: &str, is_user: &dyn Fn(&'a Object) -> bool| {
        uses(inventory.list(kind, namespace).into_iter().find(|other| !members.takes(other) && is_user(other)))
    };
    if let Some(app) =
        declarers(members, object).first().filter(|_| spares_others && !is_lost && !members.named.contains(object.id()))
    {
        return Some(Kept::DeclaredToo { app: app.title() });
    }
    if let Some(why) = flux::in_use(members, object, spares_others) {
        return Some(why);
    }
    match object.kind() {
        NAMESPACE => {
            let name = object.name();
            let reason_to_stay = |other: &'a Object| {
                let is_app = matches!(other.kind(), APPLICATION | APPLICATION_SET);
                let why = match members.kept.get(other.id()) {
                    Some(why) => why.clone(),
                    None if is_app && (!members.has(other) || members.only_empties(other).is_some()) => {
                        return Some(Kept::HoldsApp { title: other.title() });
                    }
                    None => binding_mark(members, other).filter(|_| !members.has(other))?.reason(),
                };
                Some(Kept::Holds { title: other.title(), why: Box::new(why) })
            };
            let staying = members.contents(name).into_iter().find_map(reason_to_stay);
            staying.or_else(|| spares_others.then(|| shared_because(members, object)).flatten())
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

/// Why a Namespace is not the target's alone.
fn shared_because<'a>(members: &Members<'_, 'a>, namespace: &'a Object) -> Option<Kept> {
    let name = namespace.name();
    if let Some(app) = tenants(members, name).first() {
        return Some(Kept::UsedBy(app.id().clone()));
    }
    let unread = members.stored_kinds().find(|kind| members.inventory.facts.was_refused(*kind, name));
    match (members.strangers.get(name), unread) {
        // The Namespace goes whatever refloat does, and its contents had better go in order.
        _ if namespace.is_terminating() => None,
        (Some(stranger), _) => Some(Kept::SharedNamespace { namespace: name.into(), user: stranger.id().clone() }),
        (None, Some(kind)) => Some(Kept::MaybeSharedNamespace { namespace: name.into(), kind: kind.to_string() }),
        (None, None) => None,
    }
}

/// Whether a binding gives rights to the Argo CD of a namespace.
pub(super) fn empowers(binding: &Object, control_plane: &str) -> bool {
    let is_argocd =
        |subject: &objects::Value| subject.str("namespace") == control_plane && subject.str("name").contains("argocd-");
    binding.list("subjects").iter().any(is_argocd)
}

fn operator_in_use<'a>(members: &Members<'_, 'a>, provider: &'a Object, spares_others: bool) -> Option<Kept> {
    let (inventory, definitions) = (members.inventory, members.definitions(provider));
    let needs_it = |csv: &&'a Object| {
        let relation = if provider.kind() == CRD { &["required", "owned"][..] } else { &["required"] };
        let mut named = relation.iter().flat_map(|relation| csv.at("spec.customresourcedefinitions").list(relation));
        !members.has(csv) && named.any(|crd| definitions.iter().any(|own| own.name() == crd.str("name")))
    };
    if let Some(csv) = inventory.all(CSV).find(needs_it) {
        return Some(Kept::NeededByOperator { package: Csv(csv).package().into() });
    }
    let is_for_apps = provider.kind() == CRD && provider.name().ends_with(".argoproj.io");
    if (is_for_apps || (provider.kind() == CSV && Csv(provider).package() == GITOPS))
        && let Some(app) = survivors(members).first()
    {
        return Some(Kept::UsedBy(app.id().clone()));
    }
    members.operated(provider).into_iter().find_map(|object| {
        let is_lost = members.all.get(object.id()).is_none_or(|member| member.lost_with.is_some());
        let top = members.owners(object).last().filter(|top| is_lost && !members.has(top) && !top.kind().is_built_in());
        let declarer = declarers(members, object).first().map(|app| app.0);
        let declarer = declarer.or_else(|| members.surviving_appliers(object).first().copied());
        match declarer.filter(|_| spares_others && is_lost) {
            _ if members.kept.contains_key(object.id()) => Some(Kept::NeededBy(object.id().clone())),
            Some(app) => Some(Kept::UsedFor { user: app.title(), title: object.title() }),
            None => top.map(|top| Kept::UsedFor { user: top.to_string(), title: object.title() }),
        }
    })
}

/// A claim that goes anyway, with its Namespace or its owner, has its volume retained instead. So has a snapshot or a
/// bucket. What lies in a cloud cannot be retained from here, and so it keeps its Namespace too.
fn as_data<'a>(members: &Members<'_, 'a>, object: &'a Object) -> Option<Kept> {
    let medium = loss::holds_data(object)?;
    let goes_with_namespace = members.has_namespace(object.namespace()) && medium != Medium::Service;
    let goes_anyway = goes_with_namespace || members.owners(object).any(|owner| members.has(owner));
    withheld_data(members, object).filter(|_| !goes_anyway)
}

/// An owner stays for the sake of a claim or the like that has to, since the garbage collector would take that along.
fn as_owner<'a>(members: &Members<'_, 'a>, object: &'a Object) -> Option<Kept> {
    let (mut pending, mut seen) = (members.inventory.dependents(object).to_vec(), BTreeSet::new());
    while let Some(dependent) = pending.pop() {
        let marked = || binding_mark(members, dependent).map(Mark::reason);
        if loss::holds_data(dependent).is_some()
            && let Some(why) = members.kept.get(dependent.id()).cloned().or_else(marked)
        {
            return Some(Kept::Owns { title: dependent.title(), why: Box::new(why) });
        }
        if seen.insert(dependent.id()) {
            pending.extend(members.inventory.dependents(dependent));
        }
    }
    None
}

/// Why the object stays, if it stands for data that the user has not given up.
fn withheld_data(members: &Members<'_, '_>, object: &Object) -> Option<Kept> {
    loss::holds_data(object).filter(|medium| !members.given_up.covers(*medium)).map(Kept::Data)
}

pub(super) fn obstacles(members: &Members<'_, '_>) -> Vec<(ObjectRef, Obstacle)> {
    let inventory = members.inventory;
    let mut obstacles = Vec::new();
    for object in members.all.values().map(|member| member.object) {
        let unread: Vec<_> = match object.kind() {
            NAMESPACE => {
                // These are the kinds whose objects may have to go in order. One that cannot be listed may hide such an
                // object.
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
            APPLICATION_SET if object.str("spec.strategy.deletionOrder") == "Reverse" => Obstacle::ReverseDeletionOrder,
            CLUSTER_EXTENSION if !members.options.crds => Obstacle::TakesCrds,
            CLUSTER_EXTENSION
                if let Some(crd) = members.definitions(object).into_iter().find(|crd| !members.has(crd)) =>
            {
                Obstacle::TakesKeptCrd { title: crd.title() }
            }
            _ if !unread.is_empty() => Obstacle::UnlistedKinds { kinds: unread },
            _ => continue,
        };
        obstacles.push((object.id().clone(), why));
    }
    obstacles
}
