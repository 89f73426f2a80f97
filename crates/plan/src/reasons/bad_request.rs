//! Why a command cannot be planned at all: what it names does not exist, is ambiguous or cannot be read.

use objects::text::{enumerate, enumerate_up_to};
use objects::{ObjectRef, Resource};

use super::refusal::Refusal;
use crate::requests::ApiError;

/// A `hint` is empty, or suggests a name that is spelt alike.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadRequest {
    #[error("{given} is not KIND/NAME, such as deployment/web")]
    NotKindAndName { given: String },
    #[error("there is no kind {word}{hint}")]
    NoKind { word: String, hint: String },
    #[error("{0} (to wait for one that is not installed yet, add its group)")]
    NoKindYet(Box<BadRequest>),
    #[error("{0} is only a copy; name the original's namespace with -n")]
    OnlyACopy(ObjectRef),
    #[error(
        "{user} is forbidden to {verb} {}; bind it to {} with the rule {{apiGroups: [\"{}\"], resources: [\"{}\"], \
         verbs: [\"{verb}\"]}}",
        .resource.qualified_name(),
        if .namespace.is_empty() { "a ClusterRole".into() } else { format!("a Role in namespace {namespace}") },
        .resource.group,
        .resource.plural
    )]
    Forbidden { user: String, verb: &'static str, resource: Box<Resource>, namespace: String },
    #[error(transparent)]
    Refused(ApiError),
    #[error("{object} cannot be read: {source}")]
    Unreadable { object: ObjectRef, source: ApiError },
    #[error("{resource} cannot be listed")]
    Unlisted { resource: String },

    #[error("Application {name} was not found{hint}")]
    NoApp { name: String, hint: String },
    #[error("Application {name} was not found: no Applications could be read")]
    NoAppReadable { name: String },
    #[error("no Application, Kustomization or HelmRelease {name} was found{hint}")]
    NoAppOrApplier { name: String, hint: String },
    #[error(
        "no Application was found{}",
        .namespace.as_ref().map(|name| format!(" in namespace {name}")).unwrap_or_default()
    )]
    NoApps { namespace: Option<String> },
    #[error("{name} is ambiguous: name one of {}", enumerate(.candidates))]
    AmbiguousApp { name: String, candidates: Vec<String> },
    #[error("{} {} is in namespace {}; here -n names that of the {} itself", .0.kind, .0.name, .0.namespace, .0.kind)]
    AppElsewhere(ObjectRef),

    #[error(
        "there is no cause with the id {id}{}",
        if .hint.is_empty() {
            ": `refloat diagnose` lists the present ones, and an app is named with --app"
        } else {
            .hint
        }
    )]
    NoCause { id: String, hint: String },
    #[error("there is no cause with the id {id}; did you mean {meant} ({rule} on {object})?")]
    NotACauseId { id: String, meant: String, rule: &'static str, object: ObjectRef },

    #[error("there is no Argo CD, and the prerequisites have no Subscription to OpenShift GitOps")]
    NoArgoCd,
    #[error("--skip names {name}, which is no app of the tree{hint}")]
    NoSkippedApp { name: String, hint: String },
    #[error("--clean leaves {root} alone, since it is from another repository, {url}")]
    RootFromElsewhere { root: ObjectRef, url: String },

    #[error("{given} is none of app/NAME, kustomization/NAME, helmrelease/NAME, namespace/NAME and operator/PACKAGE")]
    NotATarget { given: String },
    #[error("--all and --pruned go with an app")]
    FlagNeedsApp,
    #[error("--all and --pruned go with an app of Argo CD; Flux has no root, and does not tell what Git has dropped")]
    FlagNeedsArgoCd,
    #[error("-n names the namespace of the {} itself, which is {}", .0.kind, .0.namespace)]
    TargetElsewhere(ObjectRef),
    #[error("{name} is no root app; the roots are {}", enumerate_up_to(8, .roots))]
    NotARoot { name: String, roots: Vec<String> },
    #[error(
        "--all means one tree, and the roots here are {}; name one, as in `down --all app/NAME`",
        enumerate_up_to(8, .roots)
    )]
    SeveralRoots { roots: Vec<String> },
    #[error("{name} is an ApplicationSet; `down --all app/{name}` takes one that is a root")]
    IsApplicationSet { name: String },
    #[error("operator {package} is installed in {}; choose with -n", enumerate(.namespaces))]
    InstalledTwice { package: String, namespaces: Vec<String> },
    #[error("something keeps creating parts of {target} again; `refloat owner` tells what")]
    KeepsComingBack { target: String },

    #[error("no Subscription to {package} was found{hint}")]
    NoSubscription { package: String, hint: String },
    #[error("{package} is subscribed in {}; choose with -n", enumerate(.namespaces))]
    SubscribedTwice { package: String, namespaces: Vec<String> },
    #[error("{package} is not installed yet; `refloat diagnose` says why")]
    NotInstalled { package: String },
    #[error("{one} and {other} are from different catalogs; upgrade one after the other")]
    DifferentCatalogs { one: String, other: String },
    #[error("the pods of {catalog} cannot be listed: {source}")]
    CatalogPodsUnlisted { catalog: ObjectRef, source: ApiError },
    #[error("the package server does not say what {0} offers; try again")]
    OffersUnknown(ObjectRef),
    #[error("{catalog} has no channel {channel} of {package}, only {}", enumerate(.offered))]
    NoChannel { catalog: ObjectRef, channel: String, package: String, offered: Vec<String> },
    #[error(
        "the head of channel {channel} is {head}, which is older than {running}, and OLM never moves backwards; \
         `refloat rollback {package}` undoes an upgrade"
    )]
    OlderChannel { channel: String, head: String, running: String, package: String },
    #[error(
        "no upgrade edge is seen to lead from {running} to {head}, the head of channel {channel}: the channel does not \
         hold that version, and the head does not skip it; if you know of an edge, pass --trust-channel"
    )]
    NoEdgeShown { channel: String, head: String, running: String },
    #[error("{resource} cannot be backed up: {source}")]
    BackupUnlisted { resource: String, source: ApiError },
    #[error("no upgrade of {package} by refloat is on record, so the way back is not known{hint}")]
    NoUpgrade { package: String, hint: String },
    #[error("{package} was upgraded in {}; choose with -n", enumerate(.namespaces))]
    UpgradedTwice { package: String, namespaces: Vec<String> },
    #[error("{0} is gone, or cannot be read")]
    SubscriptionGone(ObjectRef),
    #[error("{object} is left alone: {why}")]
    LeftAlone { object: ObjectRef, why: Box<Refusal> },
}
