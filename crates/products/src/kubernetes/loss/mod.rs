//! What a deletion can lose, cascades included. Every command asks this when it plans, and the executor asks again
//! just before each write.
//!
//! ```text
//! steps ─► what they delete ─► what that owns ─► what lies in its Namespaces and CRDs ─► the data behind all of it
//! ```

mod contents;
mod data;
mod deletions;
mod hooks;
mod owners;

use std::collections::{BTreeMap, BTreeSet};

use analysis::{Inventory, Lookup};
use api::change::Step;
use deletions::Deletion;
use hooks::{is_applier, loss_hooks};
use objects::{Kind, Object, ObjectRef};

use super::kinds::{CLAIM, CRD, NAMESPACE, POD};
use super::views::{Pod, is_hook};

pub use contents::stored_kinds;
pub(crate) use contents::{is_among, want_all};
pub use data::{Data, Medium, Store, holds_data, is_storage, is_store, policy_field};
pub use deletions::may_delete;
pub(crate) use hooks::{Deleted, LossHooks};
pub(crate) use owners::could_erase_data;

/// An object that is deleted.
#[derive(Clone, Copy, Debug)]
struct Going<'a> {
    object: &'a Object,
    /// The index of the step, or of the object, whose deletion takes it.
    cause: usize,
}

#[derive(Debug, Default)]
pub struct Loss<'a> {
    going: BTreeMap<&'a ObjectRef, Going<'a>>,
    /// What the steps themselves name.
    named: BTreeSet<&'a ObjectRef>,
    /// The deleted objects that leave in place what they own or deploy.
    orphaning: BTreeSet<&'a ObjectRef>,
    /// The namespaces in which the deleted objects may own others. The empty name stands for all.
    reach: BTreeMap<&'a str, Reach<'a>>,
    /// The objects that are deleted only because their Namespace or CRD is, and that no other deleted object has made.
    pub strangers: Vec<&'a Object>,
    /// The data behind the deleted objects.
    pub data: Vec<Data<'a>>,
}

/// What the deletions in one namespace could take along unseen.
#[derive(Debug, Default)]
struct Reach<'a> {
    /// The first deletion there that could own an object of any kind, as an operator can and a hook's Job cannot.
    open_ended: Option<usize>,
    /// The custom resources that go there, whose operators may clean up after them.
    operated: Vec<Going<'a>>,
}

impl<'a> Loss<'a> {
    /// The loss if all the steps run.
    pub fn of<'s>(inventory: &Inventory<'a>, steps: impl IntoIterator<Item = &'s Step>) -> Self {
        let steps: Vec<_> = steps.into_iter().collect();
        let mut loss = Loss::default();
        let deletions = deletions::of_steps(inventory, &steps, &mut loss.data);
        loss.follow(inventory, &deletions);
        loss
    }

    /// The loss if all the objects are deleted.
    pub fn of_objects(inventory: &Inventory<'a>, objects: impl IntoIterator<Item = &'a Object>) -> Self {
        let deletion = |(cause, object)| Deletion { object, cause, is_named: true, cascades: true };
        let mut loss = Loss::default();
        loss.follow(inventory, &objects.into_iter().enumerate().map(deletion).collect::<Vec<_>>());
        loss
    }

    /// The loss of one object as far as what has been read shows it. A diagnosis uses this for its advice, since a
    /// search of every kind would be too dear there. The plan that carries the advice out makes that search.
    pub fn at_a_glance(inventory: &Inventory<'a>, object: &'a Object) -> Self {
        let contents = (object.kind() == NAMESPACE).then(|| (**inventory).contents(object.name()));
        let deleted = contents.into_iter().flatten().chain([object]).map(|object| Going { object, cause: 0 });
        let mut loss = Loss { going: deleted.map(|going| (going.object.id(), going)).collect(), ..Loss::default() };
        loss.add_dependents(inventory, loss.going.values().copied().collect());
        loss.add_data(inventory, BTreeMap::new());
        loss
    }

    /// Every deleted object that has been read, the ones that the steps name included.
    pub fn objects(&self) -> impl Iterator<Item = &'a Object> + '_ {
        self.going.values().map(|going| going.object)
    }

    /// What goes with no step of its own and was not made by something else that goes, each with the index of the
    /// step that takes it. A plan shows these, and a run stops if there come to be more.
    pub fn taken_along(&self) -> impl Iterator<Item = (&'a Object, usize)> + '_ {
        let strangers: BTreeSet<_> = self.strangers.iter().map(|object| object.id()).collect();
        let is_shown = move |going: &&Going<'a>| {
            let object = going.object;
            let is_independent = object.owner_references().is_empty() && !contents::is_incidental(object);
            !self.named.contains(object.id())
                && !object.is_terminating()
                && (is_independent || strangers.contains(object.id()))
        };
        self.going.values().filter(is_shown).map(|going| (going.object, self.first_cause(going)))
    }

    /// The index of the first step that takes the object. An app's objects may go with their Namespace before the app
    /// itself goes.
    fn first_cause(&self, going: &Going<'a>) -> usize {
        let home = self.going.get(&ObjectRef::new(NAMESPACE, "", going.object.namespace()));
        home.map_or(going.cause, |home| home.cause.min(going.cause))
    }

    /// The objects that are worth a backup, which is all that are deleted except those that Kubernetes would make
    /// again.
    pub fn manifests(&self) -> impl Iterator<Item = &'a Object> + '_ {
        self.objects().filter(|object| self.named.contains(object.id()) || !contents::is_generated(object))
    }

    /// The namespaces in which objects may go with their owners. The empty name stands for all. With each comes
    /// whether what is deleted there could own an object of any kind.
    pub fn reach(&self) -> impl Iterator<Item = (&'a str, bool)> + '_ {
        self.reach.iter().map(|(namespace, reach)| (*namespace, reach.open_ended.is_some()))
    }

    /// Whether the object goes or may go. It may be of a kind that was read only after the loss was worked out.
    pub fn may_take(&self, inventory: &Inventory<'a>, object: &'a Object) -> bool {
        self.going.contains_key(object.id()) || self.suspected_cause(inventory, object).is_some()
    }

    fn follow(&mut self, inventory: &Inventory<'a>, deletions: &[Deletion<'a>]) {
        for deletion in deletions {
            let Deletion { object, cause, .. } = *deletion;
            self.going.entry(object.id()).or_insert(Going { object, cause });
            self.named.extend(deletion.is_named.then(|| object.id()));
            self.orphaning.extend((!deletion.cascades).then(|| object.id()));
        }
        let deleted: Vec<_> = self.going.values().copied().collect();
        let mut containers = self.add_dependents(inventory, deleted);
        // Only now is it known what the deleted objects own, and so what else lies in their Namespaces.
        while !containers.is_empty() {
            let swept = self.add_contents(inventory, &containers);
            containers = self.add_dependents(inventory, swept);
        }
        let suspects = self.search_for_holders(inventory);
        self.add_data(inventory, suspects);
    }

    /// Adds all that goes with the `pending` objects as their dependents. Returns the Namespaces and CRDs among both.
    fn add_dependents(&mut self, inventory: &Inventory<'a>, mut pending: Vec<Going<'a>>) -> Vec<Going<'a>> {
        let mut containers = Vec::new();
        while let Some(owner) = pending.pop() {
            if matches!(owner.object.kind(), NAMESPACE | CRD) {
                containers.push(owner);
            }
            if self.orphaning.contains(owner.object.id()) {
                continue;
            }
            let dependents = if loss_hooks().any(|hooks| (hooks.never_cascades)(owner.object)) {
                self.orphaning.insert(owner.object.id());
                inventory.dependents(owner.object).to_vec()
            } else {
                self.extend_reach(owner);
                self.dependents(inventory, owner)
            };
            for object in dependents {
                if !self.going.contains_key(object.id()) {
                    let going = Going { object, cause: owner.cause };
                    self.going.insert(object.id(), going);
                    pending.push(going);
                }
            }
        }
        containers
    }

    fn dependents(&mut self, inventory: &Inventory<'a>, owner: Going<'a>) -> Vec<&'a Object> {
        let mut dependents = inventory.dependents(owner.object).to_vec();
        for hooks in loss_hooks() {
            dependents.extend((hooks.cascade)(inventory, owner.object, owner.cause, &mut self.data));
        }
        // A claim that is being deleted waits only for its last pod.
        if owner.object.kind() == POD {
            let claims = Pod(owner.object).claim_names();
            let claims = claims.filter_map(|name| inventory.get(CLAIM, owner.object.namespace(), &name));
            dependents.extend(claims.filter(|claim| claim.is_terminating()));
        }
        dependents
    }

    fn extend_reach(&mut self, owner: Going<'a>) {
        if !owners::may_own(owner.object) {
            return;
        }
        let reach = self.reach.entry(owners::reach(owner.object)).or_default();
        if owners::is_open_ended(owner.object.kind()) {
            reach.open_ended.get_or_insert(owner.cause);
        }
        // A hook is deleted at every sync, so its operator does not take claims along.
        if owners::is_operated(owner.object.kind()) && !is_hook(owner.object) {
            reach.operated.push(owner);
        }
    }

    /// Adds what lies in the Namespaces and is of the CRDs, and returns what of that is new.
    fn add_contents(&mut self, inventory: &Inventory<'a>, containers: &[Going<'a>]) -> Vec<Going<'a>> {
        let by_products = contents::by_products(inventory, self.objects());
        let mut swept = Vec::new();
        for container in containers {
            let (objects, unread) = contents::of(inventory, container.object);
            self.data.extend(unread.into_iter().map(|id| Data::unread(id, container.cause)));
            for object in objects {
                if !self.going.contains_key(object.id()) {
                    let going = Going { object, cause: container.cause };
                    self.going.insert(object.id(), going);
                    swept.push(going);
                }
            }
        }
        let is_stranger = |object: &&'a Object| {
            !by_products.contains(object.id())
                && !contents::is_incidental(object)
                && !object.is_terminating()
                && !self.is_dependent(inventory, object)
        };
        let strangers: Vec<_> = swept.iter().map(|going| going.object).filter(is_stranger).collect();
        self.strangers.extend(strangers);
        swept
    }

    /// Whether the garbage collector takes the object anyway, since each of its owners goes or has gone.
    fn is_dependent(&self, inventory: &Inventory<'a>, object: &'a Object) -> bool {
        let goes = |reference| match owners::find(inventory, object, reference) {
            Lookup::Found(owner) => self.going.contains_key(owner.id()),
            lookup => lookup.is_absent(),
        };
        !object.owner_references().is_empty() && object.owner_references().iter().all(goes)
    }

    /// Asks for the kinds whose objects may be dependents to be read. Returns the holders of data among them that may
    /// be deleted.
    fn search_for_holders(&mut self, inventory: &Inventory<'a>) -> BTreeMap<&'a ObjectRef, Going<'a>> {
        let mut suspects = BTreeMap::new();
        for (namespace, reach) in &self.reach {
            // Dependents of any kind belong in the backup. Across all namespaces that would mean reading the whole
            // cluster, so there only the kinds that hold data are searched.
            if reach.open_ended.is_some() && !namespace.is_empty() {
                contents::want_all(inventory, namespace);
            }
            let mut kinds: Vec<Kind<'a>> = data::holder_kinds(inventory);
            if reach.operated.iter().any(|going| is_applier(going.object.kind())) {
                kinds.extend(data::service_kinds(inventory));
            }
            for kind in kinds {
                for object in inventory.list(kind, namespace) {
                    if let Some(cause) = self.suspected_cause(inventory, object) {
                        suspects.insert(object.id(), Going { object, cause });
                    }
                }
            }
            if let Some(cause) = reach.open_ended.filter(|_| contents::is_unread(inventory, CLAIM, namespace)) {
                self.data.push(Data::unread(ObjectRef::new(CLAIM, namespace, "*"), cause));
            }
        }
        suspects
    }

    fn add_data(&mut self, inventory: &Inventory<'a>, mut holders: BTreeMap<&'a ObjectRef, Going<'a>>) {
        holders.extend(self.going.iter().map(|(id, going)| (*id, *going)));
        let mut stores = data::Stores::default();
        for Going { object, cause } in holders.into_values() {
            let is_certain = self.going.contains_key(object.id());
            let behind = stores.data_of(inventory, object, cause);
            self.data.extend(behind.into_iter().map(|data| Data { is_certain, ..data }));
        }
    }

    /// The deletion that may take an object along although no chain of owner references shows it.
    fn suspected_cause(&self, inventory: &Inventory<'a>, object: &'a Object) -> Option<usize> {
        let cause_of = |id: &ObjectRef| self.going.get(id).map(|going| going.cause);
        let chain = owners::chain(inventory, object);
        let by_owner = chain.owners.iter().filter(|id| !self.orphaning.contains(id)).find_map(cause_of);
        let open_ended = || ["", object.namespace()].iter().find_map(|place| self.reach.get(place)?.open_ended);
        by_owner
            .or_else(|| open_ended().filter(|_| chain.is_incomplete))
            .or_else(|| self.operated_by(object).filter(|_| object.kind() == CLAIM))
    }

    /// The deletion of a custom resource that seems to be the claim's. An operator may delete its claims itself, with
    /// no owner reference to show that.
    fn operated_by(&self, claim: &Object) -> Option<usize> {
        let is_its = |resource: &&Going<'a>| {
            let name = resource.object.name();
            claim.name().contains(name) || claim.labels().as_map().iter().any(|(_, value)| value.as_str() == name)
        };
        self.reach.get(claim.namespace())?.operated.iter().find(is_its).map(|resource| resource.cause)
    }
}
