//! Mistakes in a request that the fronts find before they ask the service.

use engine::service::Refusal;

#[derive(Debug, thiserror::Error)]
pub(crate) enum BadRequest {
    #[error("the body is not a JSON object: {0}")]
    Body(#[source] serde_json::Error),
    #[error("{operation}: {source}")]
    Arguments { operation: &'static str, source: serde_json::Error },
    #[error("{operation} has no argument {name}{hint}")]
    UnknownArgument { operation: &'static str, name: String, hint: String },
    #[error("{name} must be {expected}")]
    WrongType { name: String, expected: &'static str },
    #[error("range: {0}")]
    Range(#[source] objects::time::InvalidDuration),
    #[error("version: {0}")]
    Version(#[source] api::readiness::InvalidRelease),
    #[error("give an object or a query, not both")]
    ObjectAndQuery,
    #[error("limit must say at which value the query runs out")]
    NoLimit,
    #[error("there is no prompt {name}")]
    UnknownPrompt { name: String },
}

impl From<BadRequest> for Refusal {
    fn from(mistake: BadRequest) -> Self {
        Refusal::Arguments(mistake.into())
    }
}
