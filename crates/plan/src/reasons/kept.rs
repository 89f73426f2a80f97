//! Why a teardown keeps an object, and what keeps a whole teardown from running.

use objects::ObjectRef;
use objects::text::enumerate;
use products::kubernetes::loss::Medium;

use super::refusal::Unkept;

/// Why an object stays although it belongs to the target, or came with it. A `title` is an object's kind and name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Kept {
    #[error("{app} declares it, but has never applied it")]
    NeverApplied { app: String },
    #[error("it was there before {app}, which only took it over")]
    Adopted { app: String },
    #[error("it is marked with Delete=false")]
    NoDelete,
    #[error("it is marked with Helm's keep policy")]
    HelmKeep,
    #[error("Git tells Flux not to delete it")]
    SparedByFlux,
    #[error("it is a part of Flux, which has to finalize its own objects; `flux uninstall` removes Flux")]
    FluxItself,
    #[error("{app} lists it, but something else has applied it since")]
    TakenOver { app: String },
    #[error("it is marked with Prune=false")]
    NoPrune,
    #[error(
        "it is marked with {option}=confirm, which --yes does not answer; confirm the plan on a terminal or add \
         --confirm-marked, or once its app is gone, delete it by hand"
    )]
    Unconfirmed { option: &'static str },
    #[error("it belongs to the platform")]
    Platform,
    #[error("CRDs stay without --crds")]
    Crd,
    #[error("{} without {}", staying(*.0), Unkept::flags(*.0))]
    Data(Medium),
    #[error(
        "it keeps the data of {holder}{}",
        if *.is_reusable { "; a new claim can have it once its spec.claimRef is removed" } else { "" }
    )]
    StoresDataOf { holder: ObjectRef, is_reusable: bool },
    #[error("it deploys to {destination}, where refloat cannot order the removal")]
    OtherCluster { destination: String },
    #[error("{0} still uses it")]
    UsedBy(ObjectRef),
    #[error("{user} still uses it for {title}")]
    UsedFor { user: String, title: String },
    #[error("{0} stays, and needs it")]
    NeededBy(ObjectRef),
    #[error("operator {package} still needs it")]
    NeededByOperator { package: String },
    #[error("{app} declares it too")]
    DeclaredToo { app: String },
    #[error("it holds {title}, which stays ({why})")]
    Holds { title: String, why: Box<Kept> },
    #[error("it holds {title}, which stays (take it down first)")]
    HoldsApp { title: String },
    #[error("it owns {title}, which stays ({why})")]
    Owns { title: String, why: Box<Kept> },
    #[error(
        "{user} still uses it, and is not part of the target; `refloat down namespace/{namespace}` removes it with all \
         that is in it"
    )]
    SharedNamespace { namespace: String, user: ObjectRef },
    #[error(
        "it may hold someone else's {kind}, which cannot be listed; `refloat down namespace/{namespace}` removes it \
         with all that is in it"
    )]
    MaybeSharedNamespace { namespace: String, kind: String },
    #[error("no app declares it; `refloat down namespace/NAME` removes it")]
    UndeclaredNamespace,
    #[error("OLM installed it as a dependency, and others may use it")]
    Dependency,
    #[error("it is only OLM's index of the operator's parts")]
    OperatorIndex,
    #[error("deleting it reboots nodes, which refloat leaves to you")]
    RebootsNodes,
}

fn staying(medium: Medium) -> &'static str {
    match medium {
        Medium::Volume => "volumes stay",
        Medium::Snapshot => "snapshots stay",
        Medium::Bucket => "buckets stay",
        Medium::Service | Medium::OtherCluster => "what holds data in a cloud or another service stays",
    }
}

/// What must be settled before any part of a teardown may run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Obstacle {
    #[error("it cannot go: {0}")]
    MustStay(Kept),
    #[error("it cannot be read")]
    Unreadable,
    #[error("Argo CD has not compared it with Git on this cluster, so what was dropped is not known")]
    NotCompared,
    #[error("with deletionOrder: Reverse it would delete its apps itself, in no safe order; remove that first")]
    ReverseDeletionOrder,
    #[error("it takes its CRDs along, so it needs --crds")]
    TakesCrds,
    #[error("it takes {title} along, which has to stay")]
    TakesKeptCrd { title: String },
    #[error("what must go before it is not known, since {} cannot be listed", enumerate(.kinds))]
    UnlistedKinds { kinds: Vec<String> },
    #[error("its data cannot be kept without operator {package}; --volumes gives it up")]
    StrandsVolume { package: String },
    #[error(
        "its data cannot be kept without operator {package}, which stores it; {}",
        if *.is_in_target { "--volumes gives it up" } else { "it lies outside the target" }
    )]
    StrandsClaim { package: String, is_in_target: bool },
}
