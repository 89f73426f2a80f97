//! Why a caller of the service gets no answer.

use std::collections::BTreeSet;
use std::sync::Arc;

use api::change::Right;
use api::incident::UnusableIncident;
use objects::ObjectRef;
use objects::text::enumerate;
use plan::requests::ApiError;

use crate::{Error, MeasuringError, SettingsError};

/// The sort of a refusal, from which the HTTP front picks a status code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RefusalKind {
    Invalid,
    Unauthenticated,
    Forbidden,
    NotFound,
    /// The cluster has changed since the caller last looked.
    Stale,
    Unavailable,
}

/// Each message is one sentence, and tells nothing that the caller may not read.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    /// The front could not make sense of the request.
    #[error(transparent)]
    Arguments(Box<dyn std::error::Error + Send + Sync>),
    #[error("name the namespace of {target}")]
    NoNamespace { target: String },
    #[error("that spans too many namespaces to check your rights in; name one")]
    TooManyReviews,
    #[error("standard input carries the protocol; name a file")]
    StandardInput,
    #[error("the summary is empty")]
    EmptySummary,
    #[error("{0} reported incidents are open; delete some first")]
    TooManyReports(usize),
    #[error("{0} is no node, workload or pod")]
    NotMeasurable(Box<ObjectRef>),
    #[error(transparent)]
    Measuring(#[from] MeasuringError),
    #[error(transparent)]
    Log(#[from] cluster::live::LogError),
    #[error(transparent)]
    Command(Box<Error>),

    #[error("send a token for the cluster, as `Authorization: Bearer TOKEN`")]
    NoToken,
    #[error("the cluster does not accept this token")]
    TokenRejected,

    #[error("you may not {}", enumerate(.0.iter().map(ToString::to_string).collect::<BTreeSet<_>>()))]
    MissingRights(Vec<Right>),
    #[error("the plan is not shown: it involves objects that you may not read")]
    PlanWithheld,
    /// `reason` is the plan's own `refusal`, as the caller was shown it.
    #[error("{reason}")]
    PlanRefused { reason: String },
    #[error("only helm knows which rights a rollback needs; run `refloat fix` yourself")]
    HelmRollback,
    #[error("the person did not approve the plan; nothing was changed")]
    NotApproved,
    #[error("there is no node or workload whose metrics you may read")]
    NoVisibleMetrics,

    /// A cause that the caller may not read gets this answer too.
    #[error("there is no cause with the id {id}, or it has gone; a diagnosis lists the present ones")]
    NoCause { id: String },
    #[error("there is no incident {name}")]
    NoIncident { name: String },
    #[error("there is no workflow {id}")]
    NoWorkflow { id: String },
    #[error("namespace {name} was not found")]
    UnknownNamespace { name: String },
    #[error("{0} was not found")]
    NoObject(Box<ObjectRef>),
    #[error("no cluster {name} is watched, or it cannot be read just now")]
    NoSpoke { name: String },
    /// A search by name found nothing. Its message may suggest a similar name.
    #[error(transparent)]
    NotFound(Box<Error>),

    #[error("plan {id} is stale or was never shown: it has no cause now; ask for the present plan")]
    PlanHasNoCause { id: String },
    #[error("plan {id} is stale or was never shown: its cause now calls for another; ask for the present plan")]
    PlanChanged { id: String },
    #[error("another plan for this cause is under way")]
    OtherPlanRunning,

    #[error(transparent)]
    NoDiagnosis(Staleness),
    #[error("nothing is changed while the cluster cannot be read")]
    ClusterUnreadable,
    /// The reason is only logged: it may name the service's own account, and the caller is not yet known.
    #[error("the token could not be reviewed; the service's log says why")]
    TokenNotReviewed,
    #[error("the API server could not be asked about you: {0}")]
    RightsNotReviewed(#[source] ApiError),
    #[error("Incident {name} cannot be written: {source}")]
    IncidentNotWritten { name: String, source: StoreError },
    #[error("no Prometheus is set; start refloat with --prometheus URL")]
    NoPrometheus,
    #[error(transparent)]
    Settings(#[from] SettingsError),
    #[error("the work on the answer stopped unexpectedly: {0}")]
    Crashed(#[from] tokio::task::JoinError),
}

/// Why an Incident could not be stored.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error(transparent)]
    Request(#[from] ApiError),
    /// What the API server stored cannot be read back.
    #[error(transparent)]
    Unusable(#[from] UnusableIncident),
}

/// Why the service has no diagnosis, or only an old one.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Staleness {
    #[error(transparent)]
    ReadFailed(Arc<Error>),
    #[error("the API server does not answer in time")]
    Overdue,
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Refusal::Command(error.into())
    }
}

impl Refusal {
    pub fn kind(&self) -> RefusalKind {
        use Refusal::*;
        match self {
            Command(error) if matches!(**error, Error::Cluster(_) | Error::Read(_) | Error::Run(_)) => {
                RefusalKind::Unavailable
            }
            Arguments(_) | NoNamespace { .. } | TooManyReviews | EmptySummary | TooManyReports(_) => {
                RefusalKind::Invalid
            }
            StandardInput | NotMeasurable(_) | Measuring(_) | Log(_) | Command(_) => RefusalKind::Invalid,
            NoToken | TokenRejected => RefusalKind::Unauthenticated,
            MissingRights(_) | PlanWithheld | PlanRefused { .. } | HelmRollback | NotApproved | NoVisibleMetrics => {
                RefusalKind::Forbidden
            }
            NoCause { .. } | NoIncident { .. } | NoWorkflow { .. } => RefusalKind::NotFound,
            UnknownNamespace { .. } | NoSpoke { .. } | NoObject(_) | NotFound(_) => RefusalKind::NotFound,
            PlanHasNoCause { .. } | PlanChanged { .. } | OtherPlanRunning => RefusalKind::Stale,
            NoDiagnosis(_) | ClusterUnreadable | TokenNotReviewed | RightsNotReviewed(_) => RefusalKind::Unavailable,
            IncidentNotWritten { .. } | NoPrometheus | Settings(_) | Crashed(_) => RefusalKind::Unavailable,
        }
    }
}
