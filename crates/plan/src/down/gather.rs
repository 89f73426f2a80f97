//! Gathers all that has to go with the target of a teardown.

use std::collections::BTreeSet;

use analysis::{Inventory, Lookup};
use api::Risk;
use api::change::{Stack, Teardown};
use objects::{Kind, Object, ObjectRef, Value};
use products::argocd::{APPLICATION, APPLICATION_SET, App, Row, apps_listing};
use products::flux::{FLUX_RELEASE, Flux, is_applier};
use products::kubernetes;
use products::kubernetes::loss::Loss;
use products::kubernetes::{
    API_SERVICE, Backend, CLAIM, CRD, JOB, KindRole, MUTATING_WEBHOOKS, NAMESPACE, POD, Pod, SECRET, SERVICE,
    STATEFUL_SET, VALIDATING_WEBHOOKS, Webhook, loss,
};
use products::metal3::HOST;
use products::olm::packages::GITOPS;
use products::olm::{CLUSTER_EXTENSION, CSV, Csv, SUBSCRIPTION, Subscription};
use products::openshift_ai::DSCI;

use super::members::{Member, Members, csvs};
use super::{Options, Target, keep};
use crate::reasons::{Kept, Obstacle};
use crate::safeguard::GivenUp;

pub(super) fn members<'i, 'a>(
    inventory: &'i Inventory<'a>,
    target: &'i Target,
    options: Options,
    allow: Risk,
    begun: Option<&Teardown>,
    stacks: &[Stack],
) -> Members<'i, 'a> {
    let (all, kept, named, obstacles, foreign, strangers) = Default::default();
    let given_up = GivenUp { volumes: options.volumes, allow };
    let mut members = Members { inventory, target, options, given_up, all, kept, named, obstacles, foreign, strangers };
    // When an object has to stay, all that was gathered only through it leaves the plan, and more may have to stay. So
    // the members are gathered again until nothing changes.
    loop {
        (members.all, members.obstacles) = Default::default();
        members.start(stacks);
        begun.inspect(|begun| members.go_on(begun));
        members.find_strangers();
        members.add_namespace_contents();
        members.add_operated();
        let staying = keep::staying(&members);
        if staying.is_empty() {
            break;
        }
        members.kept.extend(staying);
    }
    members.add_backends();
    members.obstacles.extend(keep::obstacles(&members));
    members
}

impl<'a> Members<'_, 'a> {
    fn start(&mut self, stacks: &[Stack]) {
        let inventory = self.inventory;
        let named: Vec<_> = match self.target {
            Target::App(id) => inventory.find(id).found().into_iter().collect(),
            Target::Pruned(id) => {
                let Some(app) = inventory.find(id).found().map(App) else { return };
                // Without a comparison Argo CD lists everything as dropped.
                if !matches!(app.sync_status(), "Synced" | "OutOfSync") || !app.deploys_to(inventory) {
                    self.obstacles.insert(id.clone(), Obstacle::NotCompared);
                    return;
                }
                return app.dropped().for_each(|row| self.add_row(app, row));
            }
            Target::Namespace(name) => inventory.lookup(NAMESPACE, "", name).found().into_iter().collect(),
            Target::Operator { package, namespace } => {
                let place = namespace.as_deref().unwrap_or_default();
                let subscriptions = inventory.list(SUBSCRIPTION, place).into_iter();
                let installed = inventory.list(CSV, place).into_iter().filter(|csv| Csv(csv).package() == package);
                subscriptions.filter(|one| Subscription(one).package() == package).chain(installed).collect()
            }
            Target::Tree { roots, .. } => roots.iter().filter_map(|id| inventory.find(id).found()).collect(),
        };
        for object in named {
            self.named.insert(object.id());
            self.add(Member { object, app: None, wave: 0, lost_with: None });
        }
        // What `up` recorded comes after the apps, so that what an app declares is known as that app's.
        for stack in stacks {
            let Target::Tree { roots, with_argocd } = self.target else { break };
            let prerequisites = stack.prerequisites.iter().filter(|_| *with_argocd);
            for id in stack.created.iter().chain(prerequisites).filter(|_| !stack.roots.is_disjoint(roots)) {
                self.add_named(&inventory.placed(id), None, 0);
            }
        }
    }

    fn go_on(&mut self, begun: &Teardown) {
        for (kind, places) in &begun.members {
            for (namespace, uids) in places {
                let live = self.inventory.list(kind.as_kind(), namespace).into_iter();
                for object in live.filter(|object| uids.contains(object.uid())) {
                    self.add(Member { object, app: None, wave: 0, lost_with: None });
                }
            }
        }
    }

    fn add_row(&mut self, app: App<'a>, row: Row<'a>) {
        let id = row.id_in(self.inventory);
        let live = self.inventory.find(&id).found();
        if let Some((live, why)) = live.and_then(|live| Some((live, keep::foreign(self.inventory, app, live)?))) {
            self.foreign.insert(live.id(), why);
            return;
        }
        // The row of an object that Git has dropped has no wave.
        let own = live.filter(|_| row.needs_pruning()).and_then(|live| live.annotation("argocd.argoproj.io/sync-wave"));
        let wave = own.and_then(|wave| wave.parse().ok()).unwrap_or(row.wave());
        self.add_named(&id, Some(app.0.id()), wave);
        // The object may have been added before, through another member that knew nothing of its app.
        if let Some(member) = self.all.get_mut(&id).filter(|_| id != *app.id()) {
            (member.app, member.wave) = (Some(app.0.id()), wave);
        }
    }

    fn add_applied(&mut self, applier: Flux<'a>) {
        let inventory = self.inventory;
        let bookkeeping = applier.bookkeeping(inventory).into_iter().map(|object| object.id().clone());
        for id in applier.all_applied(inventory).into_iter().chain(bookkeeping).filter(|id| id != applier.id()) {
            let is_anothers = |live: &&Object| applier.kind() != FLUX_RELEASE && !applier.has_marked(live);
            if let Some(live) = inventory.find(&id).found().filter(is_anothers) {
                self.foreign.insert(live.id(), Kept::TakenOver { app: applier.title() });
                continue;
            }
            self.add_named(&id, Some(applier.0.id()), 0);
            // The object may have been added before, through another member that knew nothing of its applier.
            if let Some(member) = self.all.get_mut(&id) {
                member.app = Some(applier.0.id());
            }
        }
    }

    fn add_named(&mut self, id: &ObjectRef, app: Option<&'a ObjectRef>, wave: i64) {
        match self.inventory.find(id) {
            Lookup::Found(object) => self.add(Member { object, app, wave, lost_with: None }),
            Lookup::Absent => {}
            Lookup::Unknown => _ = self.obstacles.insert(id.clone(), Obstacle::Unreadable),
        }
    }

    fn add(&mut self, member: Member<'a>) {
        let (inventory, object) = (self.inventory, member.object);
        if self.kept.contains_key(object.id()) || self.has(object) {
            return;
        }
        self.all.insert(object.id(), member);
        let along: Vec<&'a Object> = match object.kind() {
            APPLICATION => {
                let app = App(object);
                let rows = app.resources().chain(app.results().filter(|row| row.is_hook()));
                return rows.filter(|_| app.deploys_to(inventory)).for_each(|row| self.add_row(app, row));
            }
            kind if is_applier(kind) && self.follows(Flux(object)) => return self.add_applied(Flux(object)),
            APPLICATION_SET => inventory.dependents(object).to_vec(),
            JOB => self.made_by(member),
            SUBSCRIPTION => csvs(inventory, object).collect(),
            CSV | CLUSTER_EXTENSION => self.definitions(object),
            kind if kind.is_workload() && self.options.volumes => self.claims_of(object),
            _ => Vec::new(),
        };
        along.into_iter().for_each(|object| self.add(Member { object, ..member }));
    }

    /// Finds the objects in the Namespaces that are not the target's. This must run before the contents of the
    /// Namespaces join, while the members are only the target's own.
    fn find_strangers(&mut self) {
        // What an app merely lists is not its own, and a CRD's objects are judged with its operator.
        let own = self.all.values().map(|member| member.object);
        let own = own.filter(|object| {
            !matches!(object.kind(), APPLICATION | APPLICATION_SET | CRD) && !is_applier(object.kind())
        });
        let own = own.filter(|object| object.kind() != NAMESPACE || !kubernetes::belongs_to_platform(object));
        let strangers = Loss::of_objects(self.inventory, own).strangers.into_iter().rev();
        let strangers = strangers.filter(|object| !self.has(object));
        self.strangers = strangers.map(|object| (object.namespace(), object)).collect();
    }

    fn add_namespace_contents(&mut self) {
        let namespaces = self.all.values().filter(|member| member.object.kind() == NAMESPACE);
        for namespace in
            namespaces.filter(|member| !kubernetes::belongs_to_platform(member.object)).copied().collect::<Vec<_>>()
        {
            for object in self.to_finalize(namespace.object.name()) {
                self.add(Member { object, ..namespace });
            }
        }
    }

    /// The objects that a Job has created. One that is older than the Job's app was only changed by it.
    fn made_by(&self, job: Member<'a>) -> Vec<&'a Object> {
        let Some(app) = job.app.and_then(|app| self.inventory.find(app).found()) else { return Vec::new() };
        let live = |made: &Value| {
            let id =
                ObjectRef::new(Kind::new(made.str("group"), made.str("kind")), made.str("namespace"), made.str("name"));
            self.inventory.find(&self.inventory.placed(&id)).found().filter(|live| live.created() >= app.created())
        };
        job.object.list("refloat.makes").iter().filter_map(live).collect()
    }

    fn claims_of(&self, workload: &'a Object) -> Vec<&'a Object> {
        let pods = self.inventory.within(POD, workload.namespace());
        let own = pods.filter(|pod| self.owners(pod).any(|owner| owner.id() == workload.id()));
        let claims = own.flat_map(|pod| Pod(pod).claim_names());
        // A claim that the workload only mounts may be anyone's, so only those from a StatefulSet's templates count.
        let claims =
            claims.filter(|name| workload.kind() == STATEFUL_SET && name.contains(&format!("-{}-", workload.name())));
        claims.filter_map(|name| self.inventory.get(CLAIM, workload.namespace(), &name)).collect()
    }

    /// What a Namespace would delete with no regard to order, each with its topmost owner there.
    fn to_finalize(&self, namespace: &str) -> Vec<&'a Object> {
        // The Secret of a Certificate joins the record, or a later run would take it for a stranger.
        let neighbours = self.all.values().filter(|member| member.object.namespace() == namespace);
        let made: BTreeSet<_> = neighbours.flat_map(|member| member.object.strings("refloat.secrets")).collect();
        let is_delicate = |object: &&Object| match object.kind() {
            SECRET if made.contains(object.name()) => true,
            APPLICATION | APPLICATION_SET => false,
            SUBSCRIPTION | CSV | HOST => true,
            POD if Pod(object).claim_names().next().is_some() => true,
            _ => object.finalizers().next().is_some() || loss::holds_data(object).is_some(),
        };
        let delicate = self.contents(namespace).into_iter().filter(is_delicate);
        let with_top = |object: &'a Object| {
            let top = self.owners(object).take_while(|owner| owner.namespace() == namespace).last();
            // A pod goes with its workload, and is waited for there.
            top.into_iter().chain((object.kind() != POD || top.is_none()).then_some(object))
        };
        delicate.flat_map(with_top).collect()
    }

    /// Adds the custom resources of each operator that goes, since they must be deleted while it still runs.
    fn add_operated(&mut self) {
        let is_provider = |member: &&Member<'a>| match member.object.kind() {
            CSV | CLUSTER_EXTENSION => true,
            kind => kind == CRD && self.options.crds,
        };
        let mut providers: Vec<_> = self.all.values().filter(is_provider).copied().collect();
        providers.sort_by_key(|provider| provider.object.kind() == CRD);
        for provider in providers {
            let mut operated = self.operated(provider.object);
            operated.sort_by_key(|object| self.owners(object).count());
            for object in operated {
                if self.has(object)
                    || self.kept.contains_key(object.id())
                    || matches!(object.kind(), APPLICATION | APPLICATION_SET)
                {
                    continue;
                }
                let is_inside = self.takes(object) || self.is_operators_own(provider.object, object);
                let lost_with = (!is_inside).then_some(provider.object.id());
                self.all.insert(object.id(), Member { object, lost_with, ..provider });
            }
        }
    }

    /// Whether a resource that nothing declares is the operator's own setting, rather than a tenant's.
    fn is_operators_own(&self, provider: &'a Object, object: &'a Object) -> bool {
        let home = provider.namespace();
        let is_at_home =
            object.namespace().is_empty() || (object.namespace() == home && !kubernetes::is_system_namespace(home));
        // These operators make their first resources themselves.
        let is_gitops = provider.kind() == CSV && Csv(provider).package() == GITOPS;
        let is_default = object.kind() == DSCI || (is_gitops && ["", "openshift-gitops"].contains(&object.namespace()));
        let is_named = matches!(self.target, Target::Operator { .. }) && provider.kind() == CSV;
        (is_named && is_at_home) || (is_default && apps_listing(self.inventory, object).is_empty())
    }

    /// The webhooks and APIServices that would be left without a server.
    fn add_backends(&mut self) {
        let inventory = self.inventory;
        let server = |reference: &Value| {
            let (namespace, name) = (reference.text("namespace")?, reference.str("name"));
            let service = inventory.get(SERVICE, namespace, name);
            let workloads: Vec<_> =
                service.into_iter().flat_map(|service| Backend::workloads(inventory, service)).collect();
            let is_lost = self.has_namespace(namespace)
                || service.is_some_and(|service| self.takes(service))
                || (!workloads.is_empty() && workloads.iter().all(|workload| self.takes(workload)));
            let mut near = self.all.values().filter(|member| member.object.namespace() == namespace);
            let home = self.all.get(&ObjectRef::new(NAMESPACE, "", namespace));
            near.clone()
                .find(|member| member.object.kind() == CSV)
                .or(near.next())
                .or(home)
                .copied()
                .filter(|_| is_lost)
        };
        let mut found = Vec::new();
        for object in
            [MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS, API_SERVICE].into_iter().flat_map(|kind| inventory.all(kind))
        {
            let references = Webhook::of(object)
                .map(Webhook::service)
                .chain(object.has("spec.service").then(|| object.at("spec.service")));
            let servers: Option<Vec<_>> = references.map(server).collect();
            let is_free =
                !self.has(object) && !self.kept.contains_key(object.id()) && !kubernetes::belongs_to_platform(object);
            if let Some(first) = servers.and_then(|servers| servers.first().copied()).filter(|_| is_free) {
                found.push((object.id(), Member { object, lost_with: None, ..first }));
            }
        }
        self.all.extend(found);
    }
}
