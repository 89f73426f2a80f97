//! Sends requests to an API server and logs them. A GET has a deadline and a few retries, and only a few run at once.

use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use http::header::{ACCEPT, DATE, RETRY_AFTER, USER_AGENT};
use http::{Method, Request, Response, StatusCode};
use jiff::Timestamp;
use kube::Client;
use kube::client::Body;
use objects::Value;
use objects::mask::scrub;
use objects::reduce::Malformed;
use tokio::sync::Semaphore;

use super::protobuf;
use crate::dump::Damage;
use crate::{Error, root_cause};

pub(super) const JSON: &str = "application/json";
const CONCURRENT_REQUESTS: usize = 8;
const ATTEMPTS: u32 = 4;
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const MAX_PAUSE: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub(super) struct Api {
    client: Client,
    pub(super) server: String,
    proxy: Option<String>,
    pub(super) timeout: Duration,
    permits: Arc<Semaphore>,
}

/// Why a request to the API server gave nothing that can be used.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("the credentials were refused")]
    Unauthorized,
    #[error("forbidden")]
    Forbidden,
    #[error("not found")]
    NotFound,
    /// A paged list took so long that its revision is gone. The server may offer a token that continues from the same
    /// place in newer data.
    #[error("the list kept expiring before its end")]
    Expired(Option<String>),
    #[error("a request got no answer within {}", objects::time::age(*.0))]
    TimedOut(Duration),
    /// The request or its answer did not get through.
    #[error("{}", root_cause(.0.as_ref()))]
    Transport(#[source] Box<dyn std::error::Error + Send + Sync>),
    /// The server answered with an error. Its `message`, if it gave one, is masked and shortened.
    #[error("{}", .message.clone().unwrap_or_else(|| status.to_string()))]
    Status { status: StatusCode, message: Option<String> },
    #[error("its answer is not JSON; is it a Kubernetes API server?")]
    NotJson(#[source] serde_json::Error),
    #[error("it lists no kinds; is it a Kubernetes API server?")]
    NoKinds,
    #[error("{0}")]
    NotAnObject(Malformed),
    #[error(transparent)]
    DamagedList(#[from] Damage),
    #[error("the list does not end")]
    EndlessList,
    #[error("it has over {0} objects")]
    TooMany(usize),
    #[error("the node no longer has it")]
    LogGone,
    #[error("reading it stopped unexpectedly: {0}")]
    Aborted(#[from] tokio::task::JoinError),
}

impl Failure {
    pub(super) fn transport(error: impl std::error::Error + Send + Sync + 'static) -> Self {
        Failure::Transport(Box::new(error))
    }

    /// Whether a connection that failed this way would fail again, or has cost a whole timeout already.
    fn is_lasting(&self) -> bool {
        match self {
            Failure::Transport(source) => {
                let cause = root_cause(source.as_ref());
                objects::text::mentions(&cause, &["certificate", "elapsed", "timed out", "credentials"])
            }
            other => matches!(other, Failure::Unauthorized),
        }
    }
}

/// One request for the debug log, which never sees a header or a body. It is logged when it is dropped, so that a
/// request that fails or runs into its deadline is logged too.
struct LoggedRequest<'a> {
    server: &'a str,
    method: Method,
    uri: http::Uri,
    started: Instant,
    status: Option<StatusCode>,
}

impl Drop for LoggedRequest<'_> {
    fn drop(&mut self) {
        let LoggedRequest { server, method, uri, .. } = &*self;
        let ms = self.started.elapsed().as_millis();
        match self.status {
            Some(status) => {
                tracing::debug!(server, %method, path = %uri, status = status.as_u16(), ms, "sent a request")
            }
            None => tracing::debug!(server, %method, path = %uri, ms, "a request got no answer"),
        }
    }
}

pub(super) struct Answer {
    pub(super) body: Bytes,
    pub(super) server_time: Option<Timestamp>,
}

impl Answer {
    pub(super) fn json(&self) -> Result<Value, Failure> {
        self.parse()
    }

    pub(super) fn parse<T: serde::de::DeserializeOwned>(&self) -> Result<T, Failure> {
        serde_json::from_slice(&self.body).map_err(Failure::NotJson)
    }
}

impl Api {
    pub(super) fn new(client: Client, server: String, proxy: Option<String>, timeout: Duration) -> Self {
        Api { client, server, proxy, timeout, permits: Arc::new(Semaphore::new(CONCURRENT_REQUESTS)) }
    }

    /// The error for a failure after which nothing more can be read.
    pub(super) fn fatal(&self, failure: Failure) -> Error {
        let server = self.server.clone();
        match failure {
            Failure::Unauthorized => Error::Unauthorized { server },
            Failure::Forbidden => Error::DiscoveryForbidden { server },
            Failure::NotFound => Error::NotKubernetes { server },
            source => Error::Unreachable { server, proxy: self.proxy.clone(), source },
        }
    }

    /// Sends a request and returns as soon as the headers are in.
    pub(super) async fn open(&self, path: &str, accept: &str) -> Result<Response<Body>, Failure> {
        self.start(Request::get(path).header(ACCEPT, accept), Vec::new()).await
    }

    pub(super) async fn start(
        &self,
        request: http::request::Builder,
        body: Vec<u8>,
    ) -> Result<Response<Body>, Failure> {
        let agent = concat!("refloat/", env!("CARGO_PKG_VERSION"));
        let request = request.header(USER_AGENT, agent).body(if body.is_empty() { Body::empty() } else { body.into() });
        let request = request.map_err(Failure::transport)?;
        let (server, method, uri) = (self.server.as_str(), request.method().clone(), request.uri().clone());
        tracing::trace!(server, %method, path = %uri, "starting a request");
        let mut logged = LoggedRequest { server, method, uri, started: Instant::now(), status: None };
        let response = self.client.send(request).await.map_err(|error| match error {
            kube::Error::Auth(_) => Failure::Unauthorized,
            error => Failure::transport(error),
        })?;
        logged.status = Some(response.status());
        Ok(response)
    }

    pub(super) async fn get(&self, path: &str, accept: &str) -> Result<Answer, Failure> {
        let _permit = self.permits.acquire().await;
        let mut attempt = 1;
        loop {
            // A request that has timed out is not repeated, since that would multiply the wait.
            let outcome = tokio::time::timeout(self.timeout, self.attempt(path, accept)).await;
            match outcome.map_err(|_| Failure::TimedOut(self.timeout))? {
                Err((failure, Retry::Never)) => return Err(failure),
                Err((failure, _)) if attempt == ATTEMPTS => return Err(failure),
                Err((_, Retry::After(pause))) => tokio::time::sleep(pause.min(MAX_PAUSE)).await,
                Err((_, Retry::Soon)) => tokio::time::sleep(FIRST_PAUSE * 2_u32.pow(attempt - 1)).await,
                Ok(answer) => return Ok(answer),
            }
            attempt += 1;
        }
    }

    async fn attempt(&self, path: &str, accept: &str) -> Result<Answer, (Failure, Retry)> {
        let response = self.open(path, accept).await.map_err(|failure| {
            let retry = if failure.is_lasting() { Retry::Never } else { Retry::Soon };
            (failure, retry)
        })?;
        let (head, body) = response.into_parts();
        let body = body.collect_bytes().await.map_err(|error| (Failure::transport(error), Retry::Soon))?;
        let header = |name| head.headers.get(name).and_then(|value| value.to_str().ok());
        if head.status.is_success() {
            let server_time =
                header(DATE).and_then(|date| jiff::fmt::rfc2822::parse(date).ok()).map(|time| time.timestamp());
            return Ok(Answer { body, server_time });
        }
        let status: Value = match protobuf::is_protobuf(&body) {
            true => protobuf::status(&body).unwrap_or_default(),
            false => serde_json::from_slice(&body).unwrap_or_default(),
        };
        let message = status.text("message").map(|message| objects::text::brief(&scrub(message), 300));
        let other = || Failure::Status { status: head.status, message };
        Err(match head.status {
            StatusCode::UNAUTHORIZED => (Failure::Unauthorized, Retry::Never),
            StatusCode::FORBIDDEN => (Failure::Forbidden, Retry::Never),
            StatusCode::NOT_FOUND => (Failure::NotFound, Retry::Never),
            // Only the later pages of a list can expire.
            StatusCode::GONE if !path.contains("continue=") => (other(), Retry::Soon),
            StatusCode::GONE => (Failure::Expired(status.text("metadata.continue").map(String::from)), Retry::Never),
            code if code == StatusCode::TOO_MANY_REQUESTS || code.is_server_error() => {
                let pause = header(RETRY_AFTER).and_then(|seconds| seconds.parse().ok()).map(Duration::from_secs);
                (other(), pause.map_or(Retry::Soon, Retry::After))
            }
            _ => (other(), Retry::Never),
        })
    }
}

enum Retry {
    Never,
    Soon,
    After(Duration),
}
