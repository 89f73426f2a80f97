//! Where and how a command makes its changes, and the driver that is set up for that.

use std::sync::Arc;
use std::time::Duration;

use api::outcome::Progress;
use cluster::live::{ArgoCd, ArgoCdTarget, Target};
use executor::{AuditDestination, Driver, Environment, Front, Reflector, Stop};
use objects::ObjectRef;
use objects::text::stable_hash;
use plan::Policy;
use plan::workflow::Settings;
use tokio::sync::watch;

use super::audit_files::AuditFiles;
use super::live::{LiveCluster, Neighbours};
use super::protection;
use super::request::{Request, options};
use crate::error::{CommandError, Error};

/// The cluster that a command runs against.
#[derive(Clone)]
pub enum Backend {
    /// With `argocd`, Applications are changed through Argo CD's API.
    Live { target: Target, argocd: Option<ArgoCdTarget>, audit_store: AuditStore },
    /// The caller's own cluster, clock and audit log, such as those of a simulation.
    Given(Environment),
}

/// Where a run keeps its audit log and its backups.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AuditStore {
    /// Under the user's home folder.
    Files,
    /// In the state namespace. The service cannot tell whether its disk will outlive it, so it trusts none.
    Secrets,
}

pub struct Change<'a> {
    pub backend: Backend,
    pub state_namespace: String,
    pub policy: Policy,
    pub dry_run: bool,
    /// Whether to wait for the last change of each task to take effect.
    pub wait: bool,
    /// Time spent on a question does not count.
    pub timeout: Duration,
    /// Turns true to end the run in good order.
    pub interrupt: watch::Receiver<bool>,
    pub front: &'a dyn Front,
    /// The person on whose word the service acts, for the audit trail.
    pub asked_by: Option<String>,
}

impl Backend {
    pub(crate) async fn environment(&self) -> Result<Environment, Error> {
        self.connect(None).await
    }

    /// The same cluster, as one of a fleet.
    pub(crate) async fn among(&self, neighbours: Arc<dyn Neighbours>) -> Result<Backend, Error> {
        self.connect(Some(neighbours)).await.map(Backend::Given)
    }

    async fn connect(&self, neighbours: Option<Arc<dyn Neighbours>>) -> Result<Environment, Error> {
        let (target, argocd, audit_store) = match self {
            Backend::Given(environment) => return Ok(environment.clone()),
            Backend::Live { target, argocd, audit_store } => (target, argocd, audit_store),
        };
        let argocd = match argocd {
            Some(argocd) => Some(ArgoCd::new(argocd, target.request_timeout).await?),
            None => None,
        };
        let cluster = LiveCluster::connect_among(target, argocd, neighbours).await?.connection();
        let audit = match audit_store {
            AuditStore::Files => AuditDestination::Local(Arc::new(AuditFiles)),
            AuditStore::Secrets => AuditDestination::Secrets,
        };
        let run_id = stable_hash([cluster.clock.now().to_string().as_str(), &std::process::id().to_string()]);
        Ok(Environment { cluster, audit, run_id })
    }
}

impl<'a> Change<'a> {
    /// The same change on another cluster.
    pub(crate) fn through(&self, backend: Backend) -> Self {
        let (state_namespace, policy) = (self.state_namespace.clone(), self.policy.clone());
        let (interrupt, asked_by) = (self.interrupt.clone(), self.asked_by.clone());
        Change { backend, state_namespace, policy, interrupt, asked_by, ..*self }
    }

    /// Reads the cluster, and returns the driver that runs the command's workflow on it.
    pub(crate) async fn driver(&self, request: &Request) -> Result<Driver<'a>, Error> {
        self.driver_for(request, None).await
    }

    /// The same, with `apps` in place of those that the request names.
    pub(crate) async fn driver_for(
        &self,
        request: &Request,
        apps: Option<Vec<ObjectRef>>,
    ) -> Result<Driver<'a>, Error> {
        if !is_namespace_name(&self.state_namespace) {
            return Err(CommandError::StateNamespace(self.state_namespace.clone()).into());
        }
        let environment = self.backend.environment().await?;
        let stop = Stop::new(environment.cluster.clock.clone(), self.interrupt.clone(), self.timeout);
        let reflector = tokio::select! {
            biased;
            reflector = Reflector::open(environment.cluster.clone(), request.namespace.as_deref()) => reflector?,
            () = stop.reached() => return Err(CommandError::StoppedEarly.into()),
        };
        if let Some(gap) = reflector.snapshot.facts.gaps.iter().find(|gap| gap.critical) {
            return Err(CommandError::CentralKind(gap.clone()).into());
        }
        for warning in protection::warnings(&reflector.snapshot, &self.policy) {
            self.front.progress(Progress::Warning(warning));
        }
        let mut diagnosis = options(&reflector.snapshot, request)?;
        diagnosis.scope.apps = apps.unwrap_or(diagnosis.scope.apps);
        let settings = Settings {
            policy: self.policy.clone(),
            state_namespace: self.state_namespace.clone(),
            dry_run: self.dry_run,
            wait: self.wait,
            is_attended: self.front.is_attended(),
            diagnosis,
        };
        Ok(Driver::new(environment, reflector, settings, stop, self.front).on_behalf_of(self.asked_by.clone()))
    }

    /// The same for a command that is about the whole cluster.
    pub(crate) async fn driver_with_grace(&self, grace: Duration) -> Result<Driver<'a>, Error> {
        self.driver(&Request { grace, ..Request::default() }).await
    }
}

pub(crate) fn is_namespace_name(name: &str) -> bool {
    let has_valid_characters = name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
    has_valid_characters && name.trim_matches('-') == name && (1..=63).contains(&name.len())
}
