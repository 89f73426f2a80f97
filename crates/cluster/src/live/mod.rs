//! Reads and writes a live cluster. Only the modules `write` and `argocd` change anything, and only the executor uses
//! them to change objects that users own.
//!
//! A snapshot starts with a few paged lists, called the base. The diagnosis then says what else it needs, and that is
//! fetched in batches. So the number of requests grows with the number of kinds, not with the number of objects.

mod argocd;
mod client;
mod connect;
mod custom;
mod discovery;
mod listing;
mod logs;
mod protobuf;
mod queries;
mod reading;
mod reviews;
mod wants;
mod watch;
mod write;

use std::sync::Arc;

use api::Layers;
use jiff::{SignedDuration, Timestamp};

use crate::Error;
use crate::health_checks::Checks;
pub use argocd::{ArgoCd, ArgoCdSetupError, ArgoCdTarget};
use client::Api;
pub use client::Failure;
pub use connect::{KnownContext, KubeconfigError, Target, known_contexts};
use listing::Listing;
pub use logs::LogError;
pub use reviews::User;
pub use watch::{Update, Watch};

#[derive(Clone)]
pub struct Cluster {
    api: Api,
    /// The kubeconfig context that the user named, if any.
    context: Option<String>,
    context_in_use: Option<String>,
    default_namespace: String,
    /// The server's clock minus the local one. Ages are measured on the server's.
    clock_skew: SignedDuration,
    /// The base lists, each with the resource version from which a watch can go on.
    followed: Vec<(Listing, String)>,
    /// The custom kinds that had no objects to judge, and so are not watched.
    polled: Vec<Listing>,
    checks: Arc<Checks>,
    layers: Layers,
    answers: queries::Cache,
}

impl Cluster {
    pub async fn connect(target: &Target) -> Result<Self, Error> {
        let (api, default_namespace, context_in_use) = connect::connect(target).await?;
        Ok(Cluster {
            api,
            context: target.context.clone(),
            context_in_use,
            default_namespace,
            clock_skew: SignedDuration::ZERO,
            followed: Vec::new(),
            polled: Vec::new(),
            checks: Arc::default(),
            layers: target.layers.clone(),
            answers: queries::Cache::default(),
        })
    }

    /// The namespace of the kubeconfig's context.
    pub fn default_namespace(&self) -> &str {
        &self.default_namespace
    }

    /// The context that was connected to. It does not follow later changes of the kubeconfig's current context.
    pub fn context_in_use(&self) -> Option<&str> {
        self.context_in_use.as_deref()
    }

    pub fn server(&self) -> &str {
        &self.api.server
    }

    pub fn now(&self) -> Timestamp {
        let now = Timestamp::now();
        now.checked_add(self.clock_skew).unwrap_or(now)
    }
}
