//! The objects that stand for data, and where that data really lies.

use std::collections::BTreeMap;

use analysis::packs::Described;
use analysis::{Inventory, Lookup};
use api::change::{Action, Step};
use objects::{Kind, Object, ObjectRef};

use crate::kubernetes::kinds::{
    BUCKET, BUCKET_CLAIM, CLAIM, GROUP_SNAPSHOT, GROUP_SNAPSHOT_CONTENT, OBJECT_BUCKET, OBJECT_BUCKET_CLAIM, POD,
    SNAPSHOT_CONTENT, VOLUME, VOLUME_SNAPSHOT,
};

/// Where data lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Medium {
    Volume,
    Snapshot,
    Bucket,
    /// The data is in a cloud or another service, from which a controller deletes it when its object goes.
    Service,
    /// The data is on the other cluster to which an app deploys.
    OtherCluster,
}

/// The object whose policy decides whether data outlives its holder, such as a PersistentVolume.
#[derive(Clone, Debug)]
pub enum Store<'a> {
    Found(&'a Object),
    /// The holder names this store, which cannot be read.
    Unread(ObjectRef),
    /// The data has no store, or none that is known.
    None,
}

impl<'a> Store<'a> {
    pub fn found(&self) -> Option<&'a Object> {
        if let Store::Found(store) = self { Some(store) } else { None }
    }
}

/// Data that goes with an object, unless its store is set to `Retain`.
#[derive(Clone, Debug)]
pub struct Data<'a> {
    /// The object that stands for the data, such as a claim. Its name is `*` if a whole kind cannot be listed.
    pub holder: ObjectRef,
    pub medium: Medium,
    pub store: Store<'a>,
    /// Whether the holder is sure to be deleted.
    pub is_certain: bool,
    /// The index of the step that erases the data.
    pub cause: usize,
}

impl<'a> Data<'a> {
    pub(crate) fn unread(holder: ObjectRef, cause: usize) -> Self {
        let medium = storage_of(holder.as_kind()).map_or(Medium::Volume, |storage| storage.medium);
        Data { holder, medium, store: Store::None, is_certain: false, cause }
    }

    pub(crate) fn on_other_cluster(holder: ObjectRef, cause: usize) -> Self {
        Data { holder, medium: Medium::OtherCluster, store: Store::None, is_certain: true, cause }
    }

    /// Whether the data outlives its holder as things are.
    pub fn is_retained(&self) -> bool {
        let retains =
            |store: &Object| policy_field(store.kind()).is_some_and(|field| store.get("spec").str(field) == "Retain");
        self.store.found().is_some_and(retains)
    }

    /// The step that makes the data outlive its holder, if it has a store that is not set to `Retain` yet.
    pub fn retention(&self) -> Option<Step> {
        let reason = format!("it would be erased with {}", self.holder);
        match &self.store {
            Store::Found(store) if !self.is_retained() => Some(Step::new(store, Action::Retain, reason)),
            Store::Unread(id) => Some(Step::on_name(id.clone(), Action::Retain, reason)),
            Store::Found(_) | Store::None => None,
        }
    }
}

/// A pair of kinds of which one asks for storage and the other is that storage.
struct Storage {
    medium: Medium,
    holder: Kind<'static>,
    /// The holder's field that names its store.
    bound_to: &'static str,
    store: Kind<'static>,
    /// The store's reference to its holder. It is set before the holder's field is.
    reference: &'static str,
    /// The field of the store's spec that says `Delete` or `Retain`.
    policy: &'static str,
}

const STORAGE: [Storage; 5] = [
    Storage {
        medium: Medium::Volume,
        holder: CLAIM,
        bound_to: "spec.volumeName",
        store: VOLUME,
        reference: "spec.claimRef",
        policy: "persistentVolumeReclaimPolicy",
    },
    Storage {
        medium: Medium::Snapshot,
        holder: VOLUME_SNAPSHOT,
        bound_to: "status.boundVolumeSnapshotContentName",
        store: SNAPSHOT_CONTENT,
        reference: "spec.volumeSnapshotRef",
        policy: "deletionPolicy",
    },
    Storage {
        medium: Medium::Snapshot,
        holder: GROUP_SNAPSHOT,
        bound_to: "status.boundVolumeGroupSnapshotContentName",
        store: GROUP_SNAPSHOT_CONTENT,
        reference: "spec.volumeGroupSnapshotRef",
        policy: "deletionPolicy",
    },
    Storage {
        medium: Medium::Bucket,
        holder: OBJECT_BUCKET_CLAIM,
        bound_to: "spec.objectBucketName",
        store: OBJECT_BUCKET,
        reference: "spec.claimRef",
        policy: "reclaimPolicy",
    },
    Storage {
        medium: Medium::Bucket,
        holder: BUCKET_CLAIM,
        bound_to: "status.bucketName",
        store: BUCKET,
        reference: "spec.bucketClaim",
        policy: "deletionPolicy",
    },
];

/// The ends of the API groups whose every kind stands for something in a cloud.
const CLOUD_GROUPS: [&str; 3] = [".services.k8s.aws", ".cnrm.cloud.google.com", ".upbound.io"];
/// The finalizers by which Crossplane and the Azure Service Operator delete what an object stands for.
const CLOUD_FINALIZERS: [&str; 4] = [
    "finalizer.managedresource.crossplane.io",
    "finalizer.apiextensions.crossplane.io",
    "composite.apiextensions.crossplane.io",
    "serviceoperator.azure.com/finalizer",
];
/// Other kinds whose operator erases data when an object goes, by API group.
const SERVICE_KINDS: [(&str, &str); 6] = [
    ("ceph.rook.io", "CephBlockPool CephFilesystem CephObjectStore"),
    ("jetstream.nats.io", "Stream KeyValue ObjectStore"),
    ("k8s.mariadb.com", "Database"),
    ("kafka.strimzi.io", "KafkaTopic"),
    ("longhorn.io", "Volume Backup BackupVolume"),
    ("rabbitmq.com", "Queue Vhost"),
];

fn storage_of(kind: Kind<'_>) -> Option<&'static Storage> {
    STORAGE.iter().find(|storage| storage.holder == kind || storage.store == kind)
}

/// Whether the kind asks for storage or is storage.
pub fn is_storage(kind: Kind<'_>) -> bool {
    storage_of(kind).is_some()
}

/// Whether the kind is storage itself, as a PersistentVolume is.
pub fn is_store(kind: Kind<'_>) -> bool {
    policy_field(kind).is_some()
}

/// The field in the spec of a store that keeps its data when set to `Retain`.
pub fn policy_field(kind: Kind<'_>) -> Option<&'static str> {
    STORAGE.iter().find(|storage| storage.store == kind).map(|storage| storage.policy)
}

/// The kinds of this cluster that ask for storage.
pub(super) fn holder_kinds(inventory: &Inventory<'_>) -> Vec<Kind<'static>> {
    STORAGE.iter().map(|storage| storage.holder).filter(|&kind| inventory.serves(kind) == Some(true)).collect()
}

/// The kinds of this cluster that are known by name to stand for data in a cloud or another service.
pub(super) fn service_kinds<'a>(inventory: &Inventory<'a>) -> Vec<Kind<'a>> {
    let snapshot = **inventory;
    let is_described = |kind| snapshot.registry.packs().is_some_and(|packs| packs.may_hold_data(kind));
    let kinds = snapshot.facts.resources.iter().map(|resource| resource.as_kind());
    kinds.filter(|&kind| is_service_kind(kind) || is_described(kind)).collect()
}

fn is_service_kind(kind: Kind<'_>) -> bool {
    let is_listed =
        |(group, names): &(&str, &str)| *group == kind.group && names.split(' ').any(|one| one == kind.name);
    // A provider's settings are in the same API groups as its resources, but stand for nothing in the cloud.
    let is_in_cloud = CLOUD_GROUPS.iter().any(|end| kind.group.ends_with(end)) && !kind.name.contains("ProviderConfig");
    is_in_cloud || SERVICE_KINDS.iter().any(is_listed)
}

/// The medium of the data that an object stands for, if it stands for any.
pub fn holds_data(object: &Object) -> Option<Medium> {
    let kind = object.kind();
    let is_in_service = (is_service_kind(kind) || object.finalizers().any(|name| CLOUD_FINALIZERS.contains(&name)))
        && !object.has("refloat.orphans");
    let is_in_service = (is_in_service || Described::of(object).holds_data()) && !object.is_terminating();
    storage_of(kind).map(|storage| storage.medium).or(is_in_service.then_some(Medium::Service))
}

/// The stores of each kind by the namespace and name of their holders. A kind is read when it is first needed.
#[derive(Default)]
pub(super) struct Stores<'a>(BTreeMap<Kind<'static>, BTreeMap<(&'a str, &'a str), Vec<&'a Object>>>);

impl<'a> Stores<'a> {
    /// The data behind an object that goes.
    pub(super) fn data_of(&mut self, inventory: &Inventory<'a>, object: &'a Object, cause: usize) -> Vec<Data<'a>> {
        let Some(medium) = holds_data(object) else { return Vec::new() };
        let stores = match storage_of(object.kind()) {
            None => vec![Store::None],
            Some(storage) if storage.store == object.kind() => vec![Store::Found(object)],
            // The volume of a pod's ephemeral claim is scratch space, which is meant to go with the pod.
            Some(_) if object.owner_references().iter().any(|owner| owner.str("kind") == POD.name) => Vec::new(),
            Some(storage) => self.bound_to(inventory, storage, object),
        };
        let data = |store| Data { holder: object.id().clone(), medium, store, is_certain: true, cause };
        stores.into_iter().map(data).collect()
    }

    fn bound_to(&mut self, inventory: &Inventory<'a>, storage: &Storage, holder: &'a Object) -> Vec<Store<'a>> {
        let by_holder = self.0.entry(storage.store).or_insert_with(|| {
            let mut by_holder: BTreeMap<_, Vec<_>> = BTreeMap::new();
            for store in inventory.list(storage.store, "") {
                let reference = store.at(storage.reference);
                by_holder.entry((reference.str("namespace"), reference.str("name"))).or_default().push(store);
            }
            by_holder
        });
        if let Some(name) = holder.text(storage.bound_to) {
            return match inventory.lookup(storage.store, "", name) {
                Lookup::Found(store) => vec![Store::Found(store)],
                Lookup::Unknown => vec![Store::Unread(ObjectRef::new(storage.store, "", name))],
                Lookup::Absent => Vec::new(),
            };
        }
        // A store with another UID in its reference was left by an earlier holder of the same name.
        let is_its =
            |store: &&&'a Object| store.at(storage.reference).text("uid").is_none_or(|uid| uid == holder.uid());
        let stores = by_holder.get(&(holder.namespace(), holder.name())).into_iter().flatten();
        stores.filter(is_its).map(|store| Store::Found(store)).collect()
    }
}
