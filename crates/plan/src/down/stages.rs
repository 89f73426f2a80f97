//! The members in groups that can go together, and the order of those.

use std::collections::{BTreeMap, BTreeSet};

use api::change::{Action, Plan, Step, Task, Until};
use objects::text::{counted, enumerate};
use objects::{GroupKind, Kind, Object, ObjectRef};
use products::argocd::{APP_PROJECT, APPLICATION, APPLICATION_SET, ARGO_CD, App, apps_listing, kind_order};
use products::flux::{FLUX_RELEASE, Flux, KUSTOMIZATION, is_applier, is_source};
use products::kubernetes::{
    API_SERVICE, CLUSTER_ROLE, CLUSTER_ROLE_BINDING, CRD, CRON_JOB, JOB, KindRole, MUTATING_WEBHOOKS, NAMESPACE, POD,
    VALIDATING_WEBHOOKS, providers,
};
use products::metal3::HOST;
use products::olm::packages::GITOPS;
use products::olm::{CLUSTER_CATALOG, CLUSTER_EXTENSION, CSV, Csv, SUBSCRIPTION, Subscription};
use products::openshift::{MACHINE_CONFIG, POOL};
use products::openshift_ai::DSC;

use super::flux;
use super::keep::{Mark, empowers, mark};
use super::members::{Member, Members};
use crate::order::Order;
use crate::reasons::Kept;

/// The order of deletion within one namespace or app, from first to last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Tier {
    /// What makes other things: ApplicationSets, CronJobs and Jobs.
    Makers,
    Hosts,
    Resources,
    /// Those that a plain workload serves. Without it they would refuse the rest of the plan.
    OwnWebhooks,
    Workloads,
    Subscriptions,
    Operators,
    Webhooks,
    Settings,
    Definitions,
    Namespaces,
    Apps,
    Projects,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Key<'a> {
    tier: Tier,
    /// Whether Argo CD needs it to let go of an app.
    is_last: bool,
    /// The object's namespace. For a Namespace, it is its own name.
    namespace: &'a str,
    app: Option<&'a ObjectRef>,
    wave: i64,
    kind: Option<Kind<'a>>,
    /// The member that owns the object. For a kind that is never grouped, it is the object itself.
    anchor: Option<&'a ObjectRef>,
}

struct Group<'a> {
    key: Key<'a>,
    first: &'a Object,
    objects: Vec<&'a Object>,
    provides: Vec<GroupKind>,
    /// Whether some finalizer in it is of a controller that cannot be told from any other workload.
    has_unknown_controller: bool,
}

pub(super) fn tasks<'a>(members: &Members<'_, 'a>, plan: &mut Plan) -> Vec<Task> {
    let groups = groups(members, plan);
    let apps: Vec<_> = members.of_kind(APPLICATION).map(App).collect();
    let mut needs: BTreeSet<_> =
        products::argocd::prerequisites(members.inventory, &apps).iter().map(|need| (need.app, need.on)).collect();
    for applier in members.appliers() {
        let dependencies = applier.dependencies().filter_map(|id| members.inventory.object(&id));
        needs.extend(dependencies.map(|other| (applier.0.id(), other.id())));
    }
    let pairs = groups.iter().flat_map(|one| groups.iter().map(move |other| (one, other)));
    let pairs = pairs.filter(|(one, other)| one.key != other.key);
    let mut edges: Vec<_> = pairs
        .filter_map(|(one, other)| Some((rank(members, &needs, one, other)?, other.first.id(), one.first.id())))
        .collect();
    edges.sort();
    let mut order = Order::new(edges.iter().map(|&(_, later, earlier)| (later, earlier)));
    edges.iter().for_each(|&(_, later, earlier)| _ = order.add(later, earlier));

    let (nearest, mut depths) = (order.nearest(), BTreeMap::<_, usize>::new());
    let earlier = |id| nearest.get(id).map_or(&[][..], Vec::as_slice);
    for id in order.sorted() {
        depths.insert(id, earlier(id).iter().filter_map(|one| depths.get(one)).max().map_or(0, |depth| depth + 1));
    }
    let mut sorted: Vec<_> = groups.iter().collect();
    sorted.sort_by_key(|group| depths.get(group.first.id()).copied().unwrap_or_default());
    let task = |group: &Group<'a>| Task {
        needs: earlier(group.first.id()).iter().map(ToString::to_string).collect(),
        ..Task::new(group.first.to_string(), group.first.id(), title(group), steps(members, group))
    };
    sorted.into_iter().map(task).collect()
}

fn groups<'a>(members: &Members<'_, 'a>, plan: &mut Plan) -> Vec<Group<'a>> {
    let mut grouped: BTreeMap<Key<'a>, Vec<&'a Object>> = BTreeMap::new();
    let uninstalled: BTreeSet<_> =
        members.of_kind(FLUX_RELEASE).filter(|one| members.is_uninstalled(one)).map(Object::id).collect();
    for member in members.all.values() {
        let (object, key) = (member.object, key(members, member));
        // Custom resources go before the release, whose operator they may need. Helm deletes the rest.
        let is_delicate = matches!(key.tier, Tier::Hosts | Tier::Resources) || is_applier(object.kind());
        if member.app.is_some_and(|app| uninstalled.contains(app)) && !is_delicate {
            continue;
        }
        if object.kind().group == POOL.group {
            leave_to_argocd(members, member, plan);
        } else if members.only_empties(object).is_none() && !goes_with_namespace(members, object) {
            grouped.entry(key).or_default().push(object);
        }
    }
    let group = |(key, objects): (Key<'a>, Vec<&'a Object>)| {
        let is_unknown = |object: &&'a Object| {
            object.finalizers().next().is_some() && providers(members.inventory, object.kind()).is_empty()
        };
        Some(Group {
            key,
            first: objects.first()?,
            provides: objects.iter().flat_map(|object| members.kinds(object)).collect(),
            has_unknown_controller: matches!(key.tier, Tier::Hosts | Tier::Resources) && objects.iter().any(is_unknown),
            objects,
        })
    };
    grouped.into_iter().filter_map(group).collect()
}

/// A mere setting needs no step of its own.
pub(super) fn goes_with_namespace<'a>(members: &Members<'_, 'a>, object: &'a Object) -> bool {
    tier(members, object) == Tier::Settings
        && object.finalizers().next().is_none()
        && members.has_namespace(object.namespace())
}

/// refloat never writes a MachineConfig or a pool.
fn leave_to_argocd<'a>(members: &Members<'_, 'a>, member: &Member<'a>, plan: &mut Plan) {
    let (object, app) = (member.object, member.app.and_then(|app| members.all.get(app)).map(|app| app.object));
    match app
        .filter(|app| App(app).cascades() && members.only_empties(app).is_none() && !must_not_cascade(members, app))
    {
        Some(app) => plan.notes.push(format!("Argo CD deletes {object} with {}, and its nodes reboot.", app.title())),
        None => plan.leave(&object.id().path(), object.id(), Kept::RebootsNodes),
    }
}

fn tier<'a>(members: &Members<'_, 'a>, object: &'a Object) -> Tier {
    match object.kind() {
        APPLICATION_SET | CRON_JOB | JOB => Tier::Makers,
        HOST => Tier::Hosts,
        SUBSCRIPTION => Tier::Subscriptions,
        CSV | CLUSTER_EXTENSION => Tier::Operators,
        MUTATING_WEBHOOKS | VALIDATING_WEBHOOKS | API_SERVICE => {
            let services =
                object.list("webhooks").iter().map(|hook| hook.at("clientConfig")).chain([object.get("spec")]);
            let homes: Vec<_> = services.map(|holder| holder.str("service.namespace")).collect();
            if members.of_kind(CSV).any(|csv| homes.contains(&csv.namespace())) {
                Tier::Webhooks
            } else {
                Tier::OwnWebhooks
            }
        }
        CRD => Tier::Definitions,
        NAMESPACE => Tier::Namespaces,
        FLUX_RELEASE if members.is_uninstalled(object) => Tier::Workloads,
        APPLICATION | KUSTOMIZATION | FLUX_RELEASE => Tier::Apps,
        kind if is_source(kind) => Tier::Settings,
        APP_PROJECT => Tier::Projects,
        kind if kind.is_workload() || kind == POD => Tier::Workloads,
        kind if kind.is_built_in() || kind.group == CSV.group || kind == CLUSTER_CATALOG => Tier::Settings,
        kind if kind.is_inert()
            && object.finalizers().next().is_none()
            && providers(members.inventory, kind).is_empty() =>
        {
            Tier::Settings
        }
        _ => Tier::Resources,
    }
}

fn key<'a>(members: &Members<'_, 'a>, member: &Member<'a>) -> Key<'a> {
    let (object, tier) = (member.object, tier(members, member.object));
    let is_alone = matches!(tier, Tier::Namespaces | Tier::Apps | Tier::Projects) || is_applier(object.kind());
    let owner = members.owners(object).find(|owner| members.has(owner) && tier != Tier::Apps);
    let is_ordered = matches!(tier, Tier::Resources | Tier::Workloads);
    Key {
        tier,
        is_last: is_last(members, object),
        namespace: if tier == Tier::Namespaces { object.name() } else { object.namespace() },
        app: member.app,
        wave: if is_ordered { member.wave } else { 0 },
        kind: (tier == Tier::Resources || object.kind() == APPLICATION_SET).then(|| object.kind()),
        anchor: if is_alone { Some(object.id()) } else { owner.map(Object::id) },
    }
}

fn is_last<'a>(members: &Members<'_, 'a>, object: &'a Object) -> bool {
    let inventory = members.inventory;
    let homes: BTreeSet<_> =
        inventory.all(APPLICATION).flat_map(|app| [app.namespace(), App(app).control_plane()]).collect();
    let gitops = || inventory.all(CSV).filter(|csv| Csv(csv).package() == GITOPS);
    let is_home = |name: &str| {
        homes.contains(name)
            || gitops().any(|csv| csv.namespace() == name && !products::kubernetes::is_system_namespace(name))
    };
    match object.kind() {
        APPLICATION | APPLICATION_SET | JOB | CRON_JOB => false,
        APP_PROJECT => {
            let parent = |app: &&'a ObjectRef| members.all.get(app)?.app;
            let above = std::iter::successors(members.all.get(object.id()).and_then(|member| member.app), parent);
            above
                .take(members.all.len())
                .filter_map(|app| inventory.find(app).found())
                .any(|app| App(app).project() == object.name())
        }
        NAMESPACE => is_home(object.name()),
        SUBSCRIPTION => Subscription(object).package() == GITOPS,
        CSV => Csv(object).package() == GITOPS,
        CLUSTER_ROLE_BINDING => homes.iter().any(|home| empowers(object, home)),
        CLUSTER_ROLE => members
            .of_kind(CLUSTER_ROLE_BINDING)
            .any(|one| one.str("roleRef.name") == object.name() && is_last(members, one)),
        CRD => {
            object.name().ends_with(".argoproj.io") || gitops().any(|csv| members.definitions(csv).contains(&object))
        }
        kind => is_home(object.namespace()) || gitops().any(|csv| Csv(csv).owned_kinds().any(|owned| owned == kind)),
    }
}

fn has_hook(app: &Object, phase: &str) -> bool {
    app.finalizers().any(|name| name.starts_with(phase))
}

/// How strong the reason is for `one` to go before `other`. Of a cycle, the weakest is dropped.
fn rank<'a>(
    members: &Members<'_, 'a>,
    needs: &BTreeSet<(&ObjectRef, &ObjectRef)>,
    one: &Group<'a>,
    other: &Group<'a>,
) -> Option<u8> {
    let (a, b) = (one.key, other.key);
    let is_app = |key: Key<'_>| key.tier == Tier::Apps;
    let is_owner = members.owners(other.first).any(|owner| one.objects.iter().any(|own| own.id() == owner.id()));
    // Argo CD runs an app's delete hooks when the app is deleted: before all else, or while they have their account.
    let runs_hooks = is_app(a)
        && b.app == a.anchor
        && (has_hook(one.first, "pre-delete")
            || (has_hook(one.first, "post-delete") && matches!(b.tier, Tier::Settings | Tier::Namespaces)));
    let is_listed =
        |object: &&'a Object| apps_listing(members.inventory, object).iter().any(|app| app.id() == other.first.id());
    let is_served = one.objects.iter().any(|object| other.provides.contains(&object.kind().into()));
    let is_near = (!a.namespace.is_empty() && a.namespace == b.namespace)
        || (a.app == b.app && (a.namespace.is_empty() || b.namespace.is_empty()));
    let is_known_order = a
        .kind
        .zip(b.kind)
        .is_some_and(|pair| kind_order().any(|known| known == pair) || (pair.1 == DSC && !a.namespace.is_empty()));
    match () {
        () if is_owner || runs_hooks => Some(0),
        () if is_served || (b.tier == Tier::Namespaces && a.namespace == b.namespace) => Some(1),
        () if flux::goes_before(one.first, other.first) => Some(1),
        () if other.first.kind() == FLUX_RELEASE && a.app == b.anchor => Some(2),
        () if is_app(a) && b.tier == Tier::Projects && App(one.first).project() == other.first.name() => Some(1),
        () if is_app(a) && b.is_last => Some(1),
        () if a.is_last && b.tier == Tier::Projects && a.kind == Some(ARGO_CD) => None,
        () if a.tier == Tier::Projects && b.kind == Some(ARGO_CD) => Some(1),
        () if a.is_last != b.is_last && (a.is_last || is_app(b)) => None,
        () if is_app(b) && (a.app == b.anchor || one.objects.iter().any(is_listed)) => Some(2),
        // Nodes that reboot would hold up whatever is still being finalized.
        () if is_app(b) => {
            let reboots = members.of_kind(MACHINE_CONFIG).any(|config| is_listed(&config));
            (reboots && a.tier <= Tier::Workloads).then_some(5)
        }
        () if a.tier >= Tier::Apps || b.tier >= Tier::Apps => None,
        () if is_known_order || (is_near && a.tier < b.tier && a.is_last == b.is_last) => Some(3),
        () if one.has_unknown_controller && matches!(b.tier, Tier::OwnWebhooks | Tier::Workloads) => Some(3),
        () if is_near && a.tier == b.tier && a.app == b.app && a.wave > b.wave => Some(4),
        () => {
            let uses = a.app.zip(b.app).is_some_and(|pair| needs.contains(&pair));
            (uses && a.tier <= Tier::Workloads && (Tier::Hosts..=Tier::Operators).contains(&b.tier)).then_some(5)
        }
    }
}

/// Whether Argo CD would delete something with the app that has to stay, or to go later.
fn must_not_cascade<'a>(members: &Members<'_, 'a>, app: &'a Object) -> bool {
    let live = App(app).resources().filter_map(|row| App(app).live(members.inventory, row).found());
    let mut deleted = live.filter(|object| object.kind() != CRD && object.id() != app.id());
    let is_spared = |object: &'a Object| matches!(mark(members, object), Some(Mark::NoDelete | Mark::HelmKeep));
    // Argo CD would never take its finalizer off an app that it is told to skip.
    has_hook(app, "pre-delete")
        || App(app).is_skipped()
        || deleted.any(|object| {
            let is_later =
                is_last(members, object) || (has_hook(app, "post-delete") && tier(members, object) >= Tier::Settings);
            if members.has(object) { is_later } else { !is_spared(object) }
        })
}

fn steps<'a>(members: &Members<'_, 'a>, group: &Group<'a>) -> Vec<Step> {
    let mut steps = Vec::new();
    for &object in &group.objects {
        if object.finalizers().any(|name| name == App::HOOK_FINALIZER) {
            let action = Action::RemoveFinalizer { finalizer: App::HOOK_FINALIZER.into() };
            steps.push(Step::new(object, action, "its sync has ended, so Argo CD never will"));
        }
        if object.kind() == APPLICATION && App(object).cascades() && must_not_cascade(members, object) {
            steps.push(
                Step::new(object, Action::StopCascade, "it would delete what has to stay, or to go later").as_asked(),
            );
        }
        if is_applier(object.kind())
            && Flux(object).cascades()
            && !object.is_terminating()
            && group.key.tier == Tier::Apps
        {
            steps.push(Step::new(object, Action::StopCascade, "Flux then deletes nothing along with it").as_asked());
        }
        let removal =
            Step::new(object, Action::Remove { orphan: object.kind() == APPLICATION_SET }, "it is part of the target");
        steps.push(match members.all.get(object.id()).and_then(|member| member.lost_with) {
            Some(provider) => Step {
                reason: format!("it cannot outlive {provider}"),
                ..removal.losing("an object outside the target")
            },
            None => removal.as_asked(),
        });
    }
    let gone = |object: &'a Object| {
        Step::new(object, Action::Await { until: Until::Gone }, "what follows may be needed until then")
    };
    let mut awaited = group.objects.clone();
    let is_uninstalled = |part: &&Member<'a>| {
        group.first.kind() == FLUX_RELEASE && part.app == Some(group.first.id()) && part.object.kind().is_workload()
    };
    awaited.extend(
        members
            .all
            .values()
            .filter(is_uninstalled)
            .map(|part| part.object)
            .filter(|_| group.key.tier == Tier::Workloads),
    );
    // The group's pods are waited for too, since no driver is unloaded and no claim is free while they run.
    let mut below = if group.key.tier < Tier::Subscriptions { awaited.clone() } else { Vec::new() };
    while let Some(owner) = below.pop() {
        let sole = members.inventory.dependents(owner).iter().filter(|one| one.owner_references().len() == 1);
        let running: Vec<_> =
            sole.filter(|one| (one.kind() == POD || one.kind().is_workload()) && !awaited.contains(one)).collect();
        below.extend(running.iter().copied());
        awaited.extend(running);
    }
    steps.into_iter().chain(awaited.into_iter().map(gone)).collect()
}

fn title(group: &Group<'_>) -> String {
    let [_, _, ..] = group.objects.as_slice() else { return group.first.to_string() };
    let kinds: BTreeSet<_> = group.objects.iter().map(|object| object.kind().name).collect();
    let place =
        if group.key.namespace.is_empty() { String::new() } else { format!(" in namespace {}", group.key.namespace) };
    format!("{}{place} ({})", counted(group.objects.len(), "object"), enumerate(kinds))
}
