//! GET requests with a deadline, a few retries and a bound on how many run at once.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::header::{ACCEPT, DATE, RETRY_AFTER, USER_AGENT};
use http::{Request, Response, StatusCode};
use jiff::Timestamp;
use kube::Client;
use kube::client::Body;
use model::Value;
use model::reduce::scrub;
use tokio::sync::Semaphore;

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

#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error("the credentials were refused")]
    Unauthorized,
    #[error("forbidden")]
    Forbidden,
    #[error("not found")]
    NotFound,
    /// With the token, if the server offers one, that goes on from the same place in newer data.
    #[error("the list kept expiring before its end")]
    Expired(Option<String>),
    #[error("a request got no answer within {}", model::time::age(*.0))]
    TimedOut(Duration),
    #[error("{0}")]
    Other(String),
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
        serde_json::from_slice(&self.body)
            .map_err(|_| Failure::Other("its answer is not JSON; is it a Kubernetes API server?".into()))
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
            Failure::Forbidden => {
                Error::Unreadable { server, why: "even discovery is forbidden (403); log in, or check --as".into() }
            }
            Failure::NotFound => {
                Error::Unreadable { server, why: "it has no /api; is it a Kubernetes API server?".into() }
            }
            failure => {
                let through = self.proxy.as_ref().map(|proxy| format!(" (through proxy {proxy})")).unwrap_or_default();
                Error::Unreachable { server, why: format!("{failure}{through}") }
            }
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
        let request = request.map_err(|error| Failure::Other(root_cause(&error)))?;
        self.client.send(request).await.map_err(|error| match error {
            kube::Error::Auth(_) => Failure::Unauthorized,
            error => Failure::Other(root_cause(&error)),
        })
    }

    pub(super) async fn get(&self, path: &str, accept: &str) -> Result<Answer, Failure> {
        let _permit = self.permits.acquire().await;
        let mut attempt = 1;
        loop {
            // A deadline that has passed once is not waited for again.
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
            let is_lasting =
                model::text::mentions(&failure.to_string(), &["certificate", "elapsed", "timed out", "credentials"]);
            (failure, if is_lasting { Retry::Never } else { Retry::Soon })
        })?;
        let (head, body) = response.into_parts();
        let body = body.collect_bytes().await.map_err(|error| (Failure::Other(root_cause(&error)), Retry::Soon))?;
        let header = |name| head.headers.get(name).and_then(|value| value.to_str().ok());
        if head.status.is_success() {
            let server_time =
                header(DATE).and_then(|date| jiff::fmt::rfc2822::parse(date).ok()).map(|time| time.timestamp());
            return Ok(Answer { body, server_time });
        }
        let status: Value = serde_json::from_slice(&body).unwrap_or_default();
        let other = || {
            Failure::Other(
                status
                    .text("message")
                    .map_or(head.status.to_string(), |message| model::text::brief(&scrub(message), 300)),
            )
        };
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
