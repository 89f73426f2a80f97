//! What an error of any AWS service means for a sweep.

use std::fmt;

use aws_sdk_ec2::error::{BuildError, ProvideErrorMetadata, SdkError};
use model::text::brief;

/// Something still depends on it, or AWS asks for patience beyond the SDK's own retries.
const LATER: [&str; 21] = [
    "DependencyViolation",
    "ResourceInUse",
    "VolumeInUse",
    "FileSystemInUse",
    "IncorrectState",
    "InvalidSnapshot.InUse",
    "InvalidIPAddress.InUse",
    "InvalidNetworkInterface.InUse",
    "InvalidPlacementGroup.InUse",
    "DeleteConflict",
    "BucketNotEmpty",
    "HostedZoneNotEmpty",
    "InvalidChangeBatch",
    "RequestLimitExceeded",
    "Throttling",
    "ThrottlingException",
    "ThrottledException",
    "TooManyRequestsException",
    "PriorRequestNotComplete",
    "SlowDown",
    "RequestTimeout",
];

/// Each holds the code, a colon and the message, where AWS gave any.
#[derive(Clone, Debug)]
pub(crate) enum Failure {
    Gone(String),
    Later(String),
    Final(String),
}

impl Failure {
    pub(super) fn of(code: &str, message: &str) -> Self {
        // What follows is hundreds of characters that only `sts decode-authorization-message` can read.
        let text =
            format!("{code}: {}", brief(message.split(" Encoded authorization").next().unwrap_or_default(), 300));
        match code {
            _ if LATER.contains(&code) => Failure::Later(text),
            _ if code.ends_with("NotFound") || code.starts_with("NoSuch") || code == "InvalidAMIID.Unavailable" => {
                Failure::Gone(text)
            }
            _ => Failure::Final(text),
        }
    }

    pub(super) fn is(&self, code: &str) -> bool {
        self.to_string().split(':').next() == Some(code)
    }

    /// For a code that means "not yet" only for one call.
    pub(super) fn later_if(self, code: &str) -> Self {
        if self.is(code) { Failure::Later(self.to_string()) } else { self }
    }
}

/// For a call on the way to a delete, whose object being gone does not finish the step.
pub(super) fn unless_gone<T>(result: Result<T, impl Into<Failure>>) -> Result<Option<T>, Failure> {
    match result.map_err(Into::into) {
        Err(Failure::Gone(_)) => Ok(None),
        other => other.map(Some),
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Failure::Gone(text) | Failure::Later(text) | Failure::Final(text)) = self;
        f.write_str(text)
    }
}

impl<E: ProvideErrorMetadata + std::error::Error + 'static> From<SdkError<E>> for Failure {
    fn from(error: SdkError<E>) -> Self {
        let status = error.raw_response().map(|response| response.status().as_u16());
        let innermost = model::text::root_cause(&error);
        match (error.code(), status) {
            (_, Some(status @ 500..)) => {
                Failure::Later(format!("{}: HTTP {status}", error.code().unwrap_or("ServerError")))
            }
            (Some(code), _) => Failure::of(code, error.message().unwrap_or_default()),
            (None, Some(status)) => Failure::Final(format!("HTTP {status}, {innermost}")),
            (None, None) => Failure::Later(innermost),
        }
    }
}

impl From<BuildError> for Failure {
    fn from(error: BuildError) -> Self {
        Failure::Final(error.to_string())
    }
}
