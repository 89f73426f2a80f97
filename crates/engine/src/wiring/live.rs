//! A live cluster and the system's clock, behind the executor's traits.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use analysis::{Snapshot, Want};
use api::change::{Action, Right, Step, Write};
use async_trait::async_trait;
use cluster::live::{ArgoCd, Cluster, Target};
use executor::{Clock, ClusterApi, Connection, Watch};
use jiff::{SignedDuration, Timestamp};
use objects::{Kind, ObjectRef, Resource};
use plan::requests::{ApiError, ReadError, Selector};
use products::argocd::APPLICATION;
use repo::helm::Helm;
use serde_json::Value;

struct SystemClock {
    origin: Instant,
}

#[async_trait]
impl Clock for SystemClock {
    fn now(&self) -> Timestamp {
        Timestamp::now()
    }

    fn monotonic(&self) -> Duration {
        self.origin.elapsed()
    }

    async fn sleep(&self, duration: Duration) {
        tokio::time::sleep(duration).await;
    }
}

/// The other clusters of a fleet, as a run on one of them reads them.
#[async_trait]
pub(crate) trait Neighbours: Send + Sync {
    /// Adds to a new snapshot what is known of the others from the start.
    fn introduce(&self, snapshot: &mut Snapshot);
    async fn fetch(&self, snapshot: &mut Snapshot, wants: &BTreeSet<Want>);
}

pub(crate) struct LiveCluster {
    /// Each reading replaces it with one that knows the server's clock, and where the lists have ended.
    cluster: Mutex<Arc<Cluster>>,
    target: Target,
    /// With it, Applications are changed through Argo CD's API.
    argocd: Option<ArgoCd>,
    neighbours: Option<Arc<dyn Neighbours>>,
}

impl LiveCluster {
    pub(crate) async fn connect(target: &Target, argocd: Option<ArgoCd>) -> Result<Arc<Self>, cluster::Error> {
        LiveCluster::connect_among(target, argocd, None).await
    }

    pub(crate) async fn connect_among(
        target: &Target,
        argocd: Option<ArgoCd>,
        neighbours: Option<Arc<dyn Neighbours>>,
    ) -> Result<Arc<Self>, cluster::Error> {
        let cluster = Mutex::new(Arc::new(Cluster::connect(target).await?));
        Ok(Arc::new(LiveCluster { cluster, target: target.clone(), argocd, neighbours }))
    }

    /// For requests to a cluster that is connected already. It is not meant for running a plan.
    pub(crate) fn of(cluster: &Cluster) -> Arc<Self> {
        Arc::new(LiveCluster {
            cluster: Mutex::new(Arc::new(cluster.clone())),
            target: Target::default(),
            argocd: None,
            neighbours: None,
        })
    }

    pub(crate) fn connection(self: &Arc<Self>) -> Connection {
        Connection { api: self.clone(), clock: Arc::new(SystemClock { origin: Instant::now() }) }
    }

    pub(crate) fn cluster(&self) -> Arc<Cluster> {
        self.cluster.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub(crate) fn replace(&self, cluster: Arc<Cluster>) {
        *self.cluster.lock().unwrap_or_else(PoisonError::into_inner) = cluster;
    }

    async fn read_kinds(
        &self,
        kinds: &[Kind<'static>],
        namespace: Option<&str>,
    ) -> Result<(Snapshot, Arc<Cluster>), ReadError> {
        let mut cluster = Cluster::clone(&self.cluster());
        let mut snapshot = cluster.read(kinds, namespace).await.map_err(|error| match error {
            cluster::Error::Unauthorized { .. } => ReadError::Unauthorized(error.to_string()),
            error => ReadError::Unreachable(error.to_string()),
        })?;
        self.neighbours.iter().for_each(|neighbours| neighbours.introduce(&mut snapshot));
        let cluster = Arc::new(cluster);
        self.replace(cluster.clone());
        Ok((snapshot, cluster))
    }

    fn helm(&self) -> Helm {
        let Target { kubeconfig, as_user, as_groups, .. } = &self.target;
        Helm::new(kubeconfig.as_deref(), self.cluster().context_in_use(), as_user.as_deref(), as_groups)
    }
}

#[async_trait]
impl ClusterApi for LiveCluster {
    fn server(&self) -> String {
        self.cluster().server().into()
    }

    fn context(&self) -> Option<String> {
        self.cluster().context_in_use().map(String::from)
    }

    fn default_namespace(&self) -> String {
        self.cluster().default_namespace().into()
    }

    fn clock_skew(&self) -> SignedDuration {
        self.cluster().now().duration_since(Timestamp::now())
    }

    async fn discover(&self) -> Result<Snapshot, ReadError> {
        Ok(self.read_kinds(&[], None).await?.0)
    }

    async fn read(&self, namespace: Option<&str>) -> Result<(Snapshot, Box<dyn Watch>), ReadError> {
        let (mut snapshot, cluster) = self.read_kinds(products::registry().always_read(), namespace).await?;
        cluster.forget_unwatched(&mut snapshot);
        Ok((snapshot, Box::new(LazyWatch { cluster, watch: None })))
    }

    async fn fetch(&self, snapshot: &mut Snapshot, wants: &BTreeSet<Want>) {
        self.cluster().fetch(snapshot, wants).await;
        if let Some(neighbours) = &self.neighbours {
            neighbours.fetch(snapshot, wants).await;
        }
    }

    async fn get(&self, resource: &Resource, id: &ObjectRef) -> Result<Option<Value>, ApiError> {
        self.cluster().get(resource, id).await
    }

    async fn list(&self, resource: &Resource, namespace: &str, selector: &Selector) -> Result<Vec<Value>, ApiError> {
        let cluster = self.cluster();
        match selector {
            Selector::All => cluster.list(resource, namespace, &[]).await,
            Selector::Label(label) => cluster.list(resource, namespace, &[("labelSelector", label)]).await,
            Selector::Name(name) => {
                cluster.list(resource, namespace, &[("fieldSelector", &format!("metadata.name={name}"))]).await
            }
        }
    }

    async fn write(&self, resource: &Resource, id: &ObjectRef, write: &Write) -> Result<Value, ApiError> {
        self.cluster().write(resource, id, write).await
    }

    fn has_gateway(&self) -> bool {
        self.argocd.is_some()
    }

    async fn write_step(
        &self,
        resource: &Resource,
        step: &Step,
        live: Option<&Value>,
        write: &Write,
    ) -> Result<Value, ApiError> {
        let is_on_app = step.object.as_kind() == APPLICATION && step.action.is_on_app();
        match self.argocd.as_ref().zip(live).filter(|_| is_on_app) {
            Some((argocd, live)) => argocd.perform(&step.object, live, &step.action, write).await,
            None => self.write(resource, &step.object, write).await,
        }
    }

    async fn check_program(&self, _: &Step) -> Result<(), ApiError> {
        self.helm().check().await.map_err(|error| ApiError::Refused(error.to_string()))
    }

    async fn run_program(&self, step: &Step) -> Result<(), ApiError> {
        let Action::HelmRollback { release, to, .. } = &step.action else {
            return Err(ApiError::Refused(format!("no program carries out the action {}", step.action.name())));
        };
        let rolled_back = self.helm().roll_back(&step.object.namespace, release, *to).await;
        rolled_back.map_err(|error| ApiError::Refused(error.to_string()))
    }

    async fn may(&self, right: &Right) -> Result<bool, ApiError> {
        match (right, &self.argocd) {
            (Right::ArgoCd { .. }, Some(argocd)) => argocd.may(right).await,
            _ => self.cluster().may(right).await,
        }
    }

    /// An old server cannot tell who the user is. The name that is impersonated, or the local one, then stands in.
    async fn user(&self) -> String {
        let local = || ["USER", "USERNAME"].iter().find_map(|name| std::env::var(name).ok());
        self.cluster().user().await.or(self.target.as_user.clone()).or_else(local).unwrap_or("unknown".into())
    }

    async fn pull_secret(&self, namespace: &str, name: &str) -> Option<String> {
        self.cluster().pull_secret(namespace, name).await
    }

    async fn follow_log(
        &self,
        pod: &ObjectRef,
        container: &str,
        on_line: &(dyn Fn(String) + Sync),
    ) -> Result<(), ApiError> {
        let followed = self.cluster().follow_log(&pod.namespace, &pod.name, container, on_line).await;
        followed.map_err(|error| ApiError::Unanswered(error.source.to_string()))
    }
}

/// Opens its watches when they are first needed, which in a dry run is never.
struct LazyWatch {
    cluster: Arc<Cluster>,
    watch: Option<cluster::live::Watch>,
}

#[async_trait]
impl Watch for LazyWatch {
    async fn apply(&mut self, snapshot: &mut Snapshot, quiet: Duration, patience: Duration) -> bool {
        self.watch.get_or_insert_with(|| self.cluster.watch()).apply(snapshot, quiet, patience).await
    }

    fn is_lost(&self) -> bool {
        self.watch.as_ref().is_some_and(cluster::live::Watch::is_lost)
    }
}
