//! Why a command could not run. Each error is one sentence for the user.

use std::path::PathBuf;

use objects::ObjectRef;
use objects::image::Image;
use objects::text::{enumerate, enumerate_up_to};
use plan::reasons::BadRequest;
use plan::requests::{ApiError, ReadError};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Cluster(#[from] cluster::Error),
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error(transparent)]
    Run(#[from] executor::Error),
    #[error(transparent)]
    BadRequest(#[from] BadRequest),
    #[error(transparent)]
    Command(#[from] CommandError),
    #[error(transparent)]
    Repository(#[from] repo::Error),
    #[error(transparent)]
    Git(#[from] repo::git::Error),
    #[error(transparent)]
    GitFix(Box<dyn std::error::Error + Send + Sync>),
    #[error(transparent)]
    Registry(#[from] repo::registry::Error),
    #[error(transparent)]
    Image(#[from] objects::image::InvalidImage),
}

/// What a command finds wrong with its input before it plans anything. A `hint` is empty, or suggests a name.
#[derive(Debug, thiserror::Error)]
pub enum CommandError {
    #[error("there is no rule {id}{}", if .hint.is_empty() { "; `refloat explain` lists them" } else { .hint })]
    NoRule { id: String, hint: String },
    #[error("the dump holds nothing that has a state to diagnose, such as Applications, Subscriptions or pods")]
    NothingToDiagnose,
    #[error("these are manifests, not a dump: no object has a status; use the output of `get -o yaml`")]
    NotADump,
    #[error("namespace {name} was not found{hint}")]
    NoNamespace { name: String, hint: String },
    #[error("none of the {count} contexts could be diagnosed; {context}: {source}")]
    NoContext { count: usize, context: String, source: Box<Error> },
    #[error("the snapshot to compare with is from {then:.0}, which is later than {now:.0}; name the earlier one")]
    ComparedWithLater { then: jiff::Timestamp, now: jiff::Timestamp },
    #[error("the snapshot to compare with is of another cluster, {0}")]
    ComparedWithOther(String),
    #[error("the snapshot cannot be anonymized: {0}")]
    NotAnonymized(#[source] cluster::anonymous::Unreadable),
    #[error("there is no cause {id}{}", if .hint.is_empty() { "; give the same -n as to `diagnose`" } else { .hint })]
    NoCause { id: String, hint: String },
    #[error("namespace {namespace} stores no silence of {id}; `refloat silence list` shows all")]
    NoSilence { id: String, namespace: String },
    #[error("a silence needs a reason")]
    NoReason,
    #[error("a silence needs an expiry in the future")]
    NoFutureExpiry,
    #[error("--spoke: {given} is neither a context of the kubeconfig nor a file or folder{hint}")]
    NoSpoke { given: String, hint: String },
    #[error("the spoke {name} is given twice")]
    SpokeTwice { name: String },
    #[error("{} is a dump, and this command needs live spokes", .0.display())]
    SpokeNotLive(PathBuf),
    #[error("it was not read within {}, which is twice --request-timeout", objects::time::age(*.0))]
    SpokeTooSlow(std::time::Duration),
    #[error("reading it stopped unexpectedly")]
    SpokeAborted,
    #[error("it has not been read yet")]
    SpokeNotYetRead,
    #[error("the fleet has no cluster {name}{hint}")]
    NoCluster { name: String, hint: String },
    #[error("{name} is on the clusters {}; choose one with --on", enumerate(.clusters))]
    OnSeveralClusters { name: String, clusters: Vec<String> },
    #[error("{name} was not found, but cluster {cluster} was not read: {why}")]
    MaybeOnUnread { name: String, cluster: String, why: String },
    #[error("only a live cluster can be watched")]
    NotLive,
    #[error("an update concerns the whole cluster, so --upgrade-to cannot be used with -n or --app")]
    UpgradeOfAPart,
    #[error("cannot read {}: {why}", enumerate(.kinds))]
    KindUnreadable { kinds: Vec<String>, why: String },
    #[error(
        "{name} was not found among the {}{}{hint}",
        enumerate(.kinds),
        .namespace.as_ref().map(|namespace| format!(" in namespace {namespace}")).unwrap_or_default()
    )]
    NoObject { name: String, kinds: Vec<String>, namespace: Option<String>, hint: String },
    #[error(
        "{name} is ambiguous: it could be {}; add -n, or the kind's group",
        enumerate(.candidates.iter().map(|id| format!("{} {}", id.as_kind(), id.path())))
    )]
    AmbiguousObject { name: String, candidates: Vec<ObjectRef> },

    /// `gap` is the first part that could not be rendered, with the reason.
    #[error(
        "nothing was found to check in {}: {}",
        .folder.display(),
        .gap.as_ref().map_or(
            "it has no Application, no kustomization and no manifest; --root names a chart or a folder".into(),
            |gap| format!("{}: {}", gap.what, gap.why)
        )
    )]
    NothingToCheck { folder: PathBuf, gap: Option<api::Gap> },
    #[error("cannot write {}: {source}", .path.display())]
    SettingsUnwritten { path: PathBuf, source: std::io::Error },
    #[error("ignore names {rule}, which is no rule of check{hint}")]
    NoIgnoredRule { rule: String, hint: String },
    #[error("cannot read the CRDs in {}: {source}", .path.display())]
    CrdsUnreadable { path: PathBuf, source: Box<dyn std::error::Error + Send + Sync> },
    #[error("{} holds no CustomResourceDefinition", .0.display())]
    NoCrds(PathBuf),
    #[error("cannot list the cluster's CRDs: {0}")]
    CrdsNotListed(#[source] ApiError),
    #[error("cannot use {}: {source}", .path.display())]
    Baseline { path: PathBuf, source: BaselineError },
    #[error("cannot write {}: {source}", .path.display())]
    NotWritten { path: PathBuf, source: std::io::Error },

    #[error("the state namespace {0:?} is not a valid name for a namespace")]
    StateNamespace(String),
    #[error("stopped before the cluster was read; nothing was changed")]
    StoppedEarly,
    #[error("nothing is changed while {} cannot be read: {}", .0.what, .0.why)]
    CentralKind(api::Gap),

    #[error("root {root} cannot be rendered: {}", enumerate_up_to(1, .faults))]
    RootUnrendered { root: String, faults: Vec<String> },
    #[error("Flux deploys {0}, and this command is for Argo CD only")]
    RootOfFlux(String),
    #[error("no root with an Application was found; --root names one")]
    NoRoot,
    #[error("choose one of the roots with --root: {}", enumerate_up_to(12, .0))]
    SeveralRoots(Vec<String>),

    #[error("this cluster does not deploy the operator from {}; --root names the cluster's overlay", enumerate(.0))]
    OtherRoot(Vec<String>),
    #[error("this cluster may be {}; choose with --root", enumerate(.0))]
    AmbiguousRoot(Vec<String>),
    #[error("{source} (--repo names the checkout that deploys {package})")]
    WrongCheckout { package: String, source: Box<Error> },
    #[error("{0} has no image")]
    NoImage(ObjectRef),
    #[error("{0} has no spec.image")]
    NoDeclaredImage(ObjectRef),
    #[error("{0} has no tag to follow; name one with --to")]
    NoTag(Image),
    #[error("{0} is pinned, so a fresh pull changes nothing; --to moves it")]
    Pinned(ObjectRef),
    #[error("{root} does not declare {catalog}; without a catalog of its own, use --channel")]
    CatalogUndeclared { root: String, catalog: ObjectRef },
    #[error("{}", joined(.0))]
    Unresolved(Vec<Unpullable>),
    #[error("the cluster would pull {digest} from {}, and it is not there", enumerate(.places))]
    DigestAbsent { digest: String, places: Vec<String> },
    #[error("the cluster's mirror sets let it pull {name} only by tag; pinned, it needs an ImageDigestMirrorSet")]
    OnlyByTag { name: String },
    #[error("where the cluster pulls images from is not known, since its {kind}s cannot be listed: {source}")]
    MirrorsUnknown { kind: String, source: ApiError },
}

#[derive(Debug, thiserror::Error)]
pub enum BaselineError {
    #[error("{0}; --update-baseline writes one")]
    Unreadable(Box<dyn std::error::Error + Send + Sync>),
    #[error("it is no baseline: {0}")]
    NotJson(#[source] serde_json::Error),
    #[error("its format version is {found}, and this refloat reads {known}")]
    Newer { found: u64, known: u64 },
    #[error("it is no baseline: that has the number formatVersion and the list findings")]
    Shape,
}

/// Why one place does not give a build that the cluster could pull.
#[derive(Debug, thiserror::Error)]
pub enum Unpullable {
    #[error(transparent)]
    Registry(repo::registry::Error),
    /// `doubts` are the failures of those `homes` that could not be asked. With none, all have said that they lack it.
    #[error(
        "{place} is {digest}, but the cluster would pull that from {}, and {}",
        enumerate(.homes),
        if .doubts.is_empty() { "it is not there".into() } else { joined(.doubts) }
    )]
    Elsewhere { place: Image, digest: String, homes: Vec<String>, doubts: Vec<repo::registry::Error> },
    #[error("an ImageDigestMirrorSet would let it pull from the mirror")]
    NoDigestMirror,
    #[error("the cluster's mirror sets let it pull {name} only by digest")]
    OnlyByDigest { name: String },
}

fn joined(failures: &[impl ToString]) -> String {
    failures.iter().map(ToString::to_string).collect::<Vec<_>>().join("; ")
}
